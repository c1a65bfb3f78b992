"""Policies intervene, and answers below what moves come from before the study."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc.bayes.relevance import arcs_of, beyond, requisite
from tests.support import by_pgmpy, random_network, refusal, sample, yes_no


def outcomes(network, policies, measure, rule=(), **keys):
    study = bnsoc.Study(
        **{
            "graphs": {"all": "random"},
            "steps": 1,
            "replicates": 2,
            **({} if "survey" in keys else {"agents": 4}),
            **keys,
        },
        rule=bnsoc.Diffusion(network=network, **dict(rule)),
        policies=policies,
        outcome={"measure": measure, "over": "final"},
    )
    return study.run().compare().set_index("policy")


def with_outputs(network, *outputs):
    return bnsoc.Network(network.nodes, outputs=outputs)


def test_a_treatment_that_goes_to_the_worst_cases_is_still_found_to_help():
    network = yes_no(
        Severe=0.3, Treated=(["Severe"], [0.9, 0.1]), Dies=(["Severe", "Treated"], [[0.2, 0.4], [0.01, 0.02]])
    )
    table = outcomes(network, {"all": {"traits.Treated": "yes"}, "none": {"traits.Treated": "no"}}, "Dies=yes")
    assert_allclose(table["mean"], [0.3 * 0.2 + 0.7 * 0.01, 0.3 * 0.4 + 0.7 * 0.02])


def test_a_studys_own_traits_and_its_sweep_describe_and_do_not_intervene():
    network = yes_no(
        Severe=0.3, Treated=(["Severe"], [0.9, 0.1]), Dies=(["Severe", "Treated"], [[0.2, 0.4], [0.01, 0.02]])
    )
    table = outcomes(network, {}, "Dies=yes", sweep={"traits.Treated": ["yes", "no"]})
    assert_allclose(
        table["mean"], [by_pgmpy(network.to_pgmpy(), "Dies", {"Treated": state})[0] for state in ("yes", "no")]
    )


def test_what_was_answered_for_a_node_that_a_policy_sets_still_tells_of_its_causes():
    network = yes_no(Rich=0.3, Credit=(["Rich"], [0.9, 0.1]), Installs=(["Rich"], [0.6, 0.05]), outputs=["Installs"])
    survey = pd.DataFrame({"Credit": ["yes", "yes", "no", "no", "no"]})
    table = outcomes(network, {"nothing": {}, "credit": {"traits.Credit": "yes"}}, "Installs=yes", survey=survey)
    assert_allclose(table["mean"], network.predict(survey, "Installs")["Installs=yes"].mean())
    assert table["difference"].tolist() == [0, 0]


WORRY = yes_no(
    Leaflet=0.5,
    Anxious=0.5,
    Worried=(["Anxious", "Leaflet"], [[0.4, 0.8], [0.1, 0.2]]),
    Attends=(["Worried"], [0.3, 0.9]),
)
LEAFLET = {"messages": {"Leaflet": {"over": "all", "rate": 0, "seeds": 0, "levels": {"no": 0, "yes": 1}}}}
SENT = {"nothing": {}, "sent": {"rule.messages.Leaflet.seeds": [{"agents": "100%", "at": 1}]}}


def test_an_answer_does_not_block_a_campaign_unless_it_is_standing():
    survey = pd.DataFrame({"Worried": ["yes", "yes"]})
    assert_allclose(outcomes(WORRY, SENT, "Attends=yes", LEAFLET, survey=survey)["mean"], [0.492, 0.696])
    assert_allclose(outcomes(WORRY, SENT, "Attends=yes", LEAFLET, survey=survey, standing="worried")["mean"], 0.3)


def test_a_run_says_how_it_read_each_trait_and_an_agent_reasons_so():
    keys = {"agents": 2, "graphs": {"all": "random"}, "steps": 1, "policies": SENT, "record": {"agents": True}}
    study = bnsoc.Study(rule=bnsoc.Diffusion(network=WORRY, **LEAFLET), traits={"Worried": "yes"}, **keys)
    assert "traits that are answers from before the study, and pin nothing: Worried" in study.bindings()
    assert any("standing observations" in line for line in study.replace(standing=["Worried"]).bindings())
    agent = study.run().agent(0, "sent")
    assert agent.evidence == {"Leaflet": "yes"}
    assert_allclose([agent.query()[node]["yes"] for node in ("Anxious", "Attends")], [0.8, 0.696])
    assert list(agent.query()) == list(WORRY.nodes)
    assert "'Calm' is not a trait" in refusal(study.replace, standing=["Calm"])


@pytest.mark.parametrize(
    "loop", [{"memory": {"Before": "Believes"}}, {"peers": {"Before": {"node": "Believes", "over": "all"}}}]
)
def test_one_answer_is_counted_once(loop):
    network = yes_no(
        Before=0.5, Believes=(["Before"], [0.99, 0.01]), Answer=(["Believes"], [0.6, 0.4]), outputs=["Believes"]
    )
    rule = bnsoc.Diffusion(network=network, **loop)
    study = bnsoc.Study(agents=3, graphs={"all": "random"}, traits={"Answer": "yes"}, rule=rule, steps=20)
    assert_allclose(study.run().table["Believes=yes"], 0.5 + 0.098 * 0.98 ** np.arange(1, 22))


@pytest.mark.parametrize("seed", range(25))
def test_without_traits_a_policy_equals_a_query_with_do(seed):
    rng, network = np.random.default_rng(seed), random_network(seed, zeros=0.2)
    target, *chosen = rng.permutation(list(network.nodes))[:3].tolist()
    do = {node: rng.choice(network.nodes[node].states).item() for node in chosen}
    measure = f"{target}={network.nodes[target].states[0]}"
    policies = {"none": {}, "set": {f"traits.{node}": state for node, state in do.items()}}
    expected = [network.query(target, do=given, engine="pgmpy")[target].iloc[0] for given in ({}, do)]
    assert_allclose(outcomes(with_outputs(network, target), policies, measure)["mean"], expected, atol=1e-12)


def twin_posterior(network, answers, moved, do, target):
    """By pgmpy, on a second copy of all that lies below `moved`, and of what `do` sets."""
    split = {name for name in network.nodes if beyond(arcs_of(network.nodes), [name]) & moved} | set(do)
    nodes = dict(network.nodes)
    for name in split:
        parents = [f"{parent}'" if parent in split else parent for parent in network.nodes[name].parents]
        nodes[f"{name}'"] = {
            "states": nodes[name].states,
            "parents": parents,
            "cpt": {"table": network.tables[name].probabilities},
        }
    evidence = {f"{name}'" if name in split else name: state for name, state in answers.dropna().items()}
    return bnsoc.Network(nodes).query(target, evidence, do=do, engine="pgmpy")[target].iloc[0]


@pytest.mark.parametrize("seed", range(25))
def test_with_answers_a_policy_equals_a_twin_network_and_needs_a_causal_path(seed):
    rng, network = np.random.default_rng(seed), random_network(seed)
    target, node = rng.permutation(list(network.nodes))[:2].tolist()
    survey = sample(network, 4, seed, blanks=0.2)[rng.permutation(list(network.nodes))[:4].tolist()]
    survey["id"], state = list("abcd"), network.nodes[node].states[-1]
    policies, measure = {"none": {}, "set": {f"traits.{node}": state}}, f"{target}={network.nodes[target].states[0]}"
    table = outcomes(with_outputs(network, target), policies, measure, survey={"table": survey, "id": "id"})
    rows = [row for _, row in survey.drop(columns="id").iterrows()]
    expected = [
        np.mean([twin_posterior(network, row, {node}, do, target) for row in rows]) for do in ({}, {node: state})
    ]
    assert_allclose(table["mean"], expected, atol=1e-12)
    if node not in beyond(arcs_of(network.nodes), [target]):
        assert table["difference"].tolist() == [0, 0]


def test_a_policy_that_sets_shares_is_a_randomised_trial():
    network = yes_no(
        Severe=0.5, Treated=(["Severe"], [0.9, 0.1]), Dies=(["Severe", "Treated"], [[0.8, 0.1], [0.1, 0.1]])
    )
    halves = {"shares": {"yes": 0.5, "no": 0.5}}
    table = outcomes(
        network,
        {"seen": {}, "tried": {"traits.Treated": halves}},
        "Dies=yes",
        traits={"Treated": halves},
        agents=100_000,
    )
    assert_allclose(table["mean"], [0.1 + 0.7 * 0.45, 0.1 + 0.7 * 0.25], atol=0.003)


def test_a_policy_that_changes_a_cpt_leaves_the_past_as_it_was():
    network = yes_no(Frail=0.5, Ill=(["Frail"], [0.8, 0.2]), Off=(["Ill"], [1, 0]))
    policies = {"none": {}, "care": {"cpts.Ill.table.yes.yes": 0.4}, "clinics": {"cpts.Frail.table": [0, 1]}}
    for uncertainty in (None, {"draws": 3, "confidence": 1e12}):
        table = outcomes(network, policies, "Off=yes", traits={"Ill": "yes"}, uncertainty=uncertainty)
        assert_allclose(table["mean"], [0.8 * 0.8 + 0.2 * 0.2, 0.8 * 0.4 + 0.2 * 0.2, 0.2], atol=1e-5)


def test_another_networks_prior_does_not_undo_an_answer():
    networks = [yes_no(Old=prior, Ill=(["Old"], [0.8, 0.2])) for prior in (0.5, 0.1)]
    table = outcomes(networks[0], {"a": {}, "b": {"rule.network": networks[1]}}, "Ill=yes", traits={"Old": "yes"})
    assert_allclose(table["mean"], 0.8)


def test_slopes_pass_through_the_world_before_the_study():
    keys = {"agents": 2, "graphs": {"all": "random"}, "steps": 1, "policies": SENT, "traits": {"Worried": "yes"}}
    study = bnsoc.Study(
        rule=bnsoc.Diffusion(network=WORRY, **LEAFLET), outcome={"measure": "Attends=yes", "over": "final"}, **keys
    )
    table = bnsoc.study_sensitivity(study).table.set_index(["node", "row", "state"])
    low, high = (
        study.override({"cpts.Worried.table.no.no.yes": 0.2 + move}).run().compare()["difference"][1]
        for move in (-1e-5, 1e-5)
    )
    assert table.loc[("Worried", "Anxious=no, Leaflet=no", "yes"), "slope"] == pytest.approx(
        (high - low) / 2e-5, rel=1e-5
    )


@pytest.mark.parametrize("seed", range(20))
def test_evidence_that_is_not_requisite_changes_no_posterior(seed):
    network = random_network(seed, size=9)
    target, *observed = np.random.default_rng(seed).permutation(list(network.nodes))[:5].tolist()
    evidence = {node: network.nodes[node].states[0] for node in observed}
    needed = requisite(arcs_of(network.nodes), [target], observed, ()).values
    kept = {node: state for node, state in evidence.items() if node in needed}
    assert_allclose(by_pgmpy(network.to_pgmpy(), target, kept), by_pgmpy(network.to_pgmpy(), target, evidence))


def test_the_true_world_of_an_exchange_follows_what_all_agents_share():
    network = yes_no(
        Wet=0.1, H=(["Wet"], [0.8, 0.1]), Own=(["H"], [0.5, 0.5]), **{f"E{at}": (["H"], [0.8, 0.2]) for at in range(4)}
    )
    rule = bnsoc.Exchange(network=network, over="g", hypothesis={"H": "yes"}, evidence=[f"E{at}" for at in range(4)])
    keys = {"agents": 20, "graphs": {"g": "random"}, "rule": rule, "steps": 6, "replicates": 3000}
    policies = {"silent": {"rule.chattiness": 0}, "talking": {}, "dry": {"traits.Wet": "no"}}
    study = bnsoc.Study(traits={"Wet": "yes", "Own": {"balanced": ["yes", "no"]}}, policies=policies, **keys)
    assert_allclose(study.run().summary()["belief"], [0.8, 0.8, 0.1], atol=0.02)
    said = "\n".join(study.bindings())
    assert "given what all agents share: Wet" in said and "not the true world: Own" in said


def test_a_blank_does_not_end_what_an_exchanges_agents_share():
    network = yes_no(Wet=0.1, H=(["Wet"], [0.8, 0.1]), **{f"E{at}": (["H"], [0.95, 0.05]) for at in range(4)})
    rule = bnsoc.Exchange(network=network, over="g", hypothesis={"H": "yes"}, evidence=[f"E{at}" for at in range(4)])
    survey = pd.DataFrame({"Wet": [None] + ["yes"] * 19, "N": "n"})
    study = bnsoc.Study(survey=survey, graphs={"g": "random"}, rule=rule, steps=6, replicates=3000)
    assert_allclose(study.run().summary()["belief"], 0.8, atol=0.025)


def test_the_order_of_the_policies_does_not_change_the_world_before_the_study():
    network = yes_no(Leaflet=0.5, Anxious=0.5, Worried=(["Leaflet", "Anxious"], [[0.1, 0.1], [0.9, 0.1]]), Ad=0.5)
    everyone = {"over": "all", "rate": 0, "seeds": "100%", "levels": {"no": 0, "yes": 1}}
    policies, rule = {"none": {}, "leaflet": {"rule.messages.Leaflet": everyone}}, {"messages": {"Ad": everyone}}
    for listed in (policies, dict(reversed(policies.items()))):
        found = outcomes(network, listed, "Worried=yes", rule, traits={"Worried": "yes"})["mean"]
        assert_allclose(found[["none", "leaflet"]], [0.5 * 0.1 + 0.5 * (0.9 * 0.9 + 0.1 * 0.1), 0.1])


def test_a_policy_that_restores_a_swept_entry_moves_its_node():
    key, network = "cpts.Y.table.yes.yes", yes_no(X=0.5, Y=(["X"], [0.9, 0.1]))
    keys = {"traits": {"Y": "yes"}, "sweep": {key: [0.1, 0.5]}}
    found = outcomes(network, {"base": {}, "fix": {key: 0.9}}, "Y=yes", **keys)
    before = np.array([0.1 / 0.2, 0.5 / 0.6])  # the chance of X, given the answer
    assert_allclose(found.loc["fix", "mean"], before * 0.9 + (1 - before) * 0.1)
