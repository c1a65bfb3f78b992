"""Tracked nodes, against exact chains, closed forms and plain loops."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import bnsoc
from bnsoc import graphs
from bnsoc.simulation import reasoner
from tests.support import means, refusal, yes_no

YES_NO = ["yes", "no"]
WEIGHTS = np.array([[2, 1, 0.5, 0], [0, 0, 2, 1], [1.5, 0, 0, 0], [0.1, 0.2, 0.7, 3]])


def run(network, steps, replicates=1, graph=None, **keys):
    rule = {key: keys.pop(key) for key in ("tracked", "roots", "memory", "peers", "messages") if key in keys}
    keys = {"graphs": {} if graph is None else {"g": graph}, "record": {"agents": True}, **keys}
    return bnsoc.Study(rule=bnsoc.Diffusion(network=network, **rule), steps=steps, replicates=replicates, **keys).run()


def last(result, node, state="yes"):
    """(replicates, agents)."""
    table = result.agents()
    return (table[node] == state).to_numpy().reshape(table["replicate"].max() + 1, -1)


def first(agents, state="yes"):
    return [{"state": state, "target": agents}]


def assert_has_law(states, law):
    """`states` has a row of agents for each replicate, and `law` a chance for each row, read as a binary number."""
    counts = np.bincount(states @ 2 ** np.arange(states.shape[1])[::-1], minlength=len(law))
    assert not counts[law < 1e-12].any()
    assert stats.chisquare(counts[law >= 1e-12], law[law >= 1e-12] * len(states)).pvalue > 0.001


@pytest.mark.parametrize("tabulated", [True, False])
@pytest.mark.parametrize("kind", ["count", "share", "contact", "peers"])
def test_four_agents_follow_their_exact_markov_chain(kind, tabulated, monkeypatch):
    monkeypatch.setattr(reasoner, "MAX_TABULATED", reasoner.MAX_TABULATED * tabulated)
    chances, others = np.array([[0.9, 0.7], [0.6, 0.05]]), WEIGHTS * (1 - np.eye(4))
    edge = {"count": 1, "share": 0.3}.get(kind)
    near = {"states": YES_NO, "cpt": {"table": [0.5, 0.5]}, "bands": edge and {"no": 0, "yes": edge}}
    network = yes_no(Was=0.5, Near=near, X=(["Was", "Near"], chances))
    root = {kind: {"X": "yes"}, "over": "g"} | ({"rate": 0.4, "state": "yes"} if kind == "contact" else {})
    keys = {"peers": {"Near": {"node": "X", "over": "g"}}} if kind == "peers" else {"roots": {"Near": root}}
    tracked = {"X": {"start": "no", "seeds": first([1])}}
    result = run(network, 3, 40_000, graphs.Gamma(matrix=WEIGHTS), tracked=tracked, memory={"Was": "X"}, **keys)

    worlds, chain = np.array(list(itertools.product([0, 1], repeat=4))), []
    for world in worlds:
        near = {
            "count": others @ world >= 1 - 1e-9,
            "share": others @ world / others.sum(axis=1) >= 0.3 - 1e-9,
            "contact": 1 - 0.6 ** (others @ world),
            "peers": WEIGHTS @ world / WEIGHTS.sum(axis=1),
        }[kind]
        chance = near * chances[1 - world, 0] + (1 - near) * chances[1 - world, 1]
        chain.append(np.where(worlds, chance, 1 - chance).prod(axis=1))
    assert_has_law(last(result, "X"), np.linalg.matrix_power(np.array(chain), 3)[0b0100])


@pytest.mark.parametrize(
    "graph", [graphs.SmallWorld(degree=6, rewire=0.2), graphs.Concentric(rings=20), graphs.ScaleFree(degree=4)]
)
def test_a_threshold_cascade_equals_a_plain_loop_agent_by_agent(graph):
    network = bnsoc.load("complex_contagion")
    keys = {"tracked": {"Adopts": {"start": "no", "keeps": "yes", "seeds": [{"state": "yes", "agents": 12}]}}}
    keys |= {
        "roots": {"Neighbours": {"count": {"Adopts": "yes"}, "over": "g"}},
        "record": {"agents": True, "history": True},
    }
    result = run(network, 12, 3, graph, agents=200, **keys)
    for replicate, rows in result.history().query("state == 'yes'").groupby("replicate"):
        sources = [set(result.agent(agent, replicate=replicate).contacts["g"].index) for agent in range(200)]
        when = dict.fromkeys(rows.query("step == 0")["agent"], 0)
        assert len(when) == 12
        for step in range(1, 13):
            when |= {
                agent: step for agent in range(200) if agent not in when and len(sources[agent] & when.keys()) >= 2
            }
        assert len(when) > 20
        assert dict(zip(rows["agent"], rows["step"], strict=True)) == when


def epidemic(recovery):
    well = np.array([[[0, 1, 0], [1, 0, 0]], [[1, 0, 0], [1, 0, 0]]])[::-1].transpose(1, 0, 2)
    table = np.stack([well, np.tile([0, 1 - recovery, recovery], (2, 2, 1)), np.tile([0, 0, 1], (2, 2, 1))])
    states = ["well", "ill", "immune"]
    health = {"states": states, "parents": ["Was", "Exposed", "Jab"], "cpt": {"table": table}}
    return yes_no(Was={"states": states}, Exposed=0.5, Jab=0, Health=health, outputs=["Health"])


def outbreak(rate, seeds, jabs=()):
    return {
        "tracked": {
            "Health": {"start": "well", "seeds": [{"state": "ill", "agents": seeds}]},
            "Jab": {"start": "no", "keeps": "yes", "seeds": jabs},
        },
        "memory": {"Was": "Health"},
        "roots": {"Exposed": {"contact": {"Health": "ill"}, "over": "g", "rate": rate, "state": "yes"}},
    }


@pytest.mark.parametrize(("graph", "rate"), [(graphs.Random(degree=10), 0.2), (graphs.Random(), 2 / 50_000)])
def test_an_epidemic_has_its_final_size(graph, rate):
    """Ill for one step, each infects two others at first: Reed and Frost's model, or percolation on the graph."""
    result = run(epidemic(1), 60, 4, graph, agents=50_000, record={}, **outbreak(rate, "1%"))
    size = optimize.brentq(lambda share: 1 - 0.99 * np.exp(-2 * share) - share, 0.1, 1)
    assert means(result, "Health=immune").iloc[0, -1] == pytest.approx(size, abs=0.006)


def test_a_vaccination_after_the_last_infection_changes_nothing_and_an_early_one_does():
    policies = {"none": {}} | {
        name: {"rule.tracked.Jab.seeds": [{"state": "yes", "agents": "60%", "at": at}]}
        for name, at in (("after", 90), ("early", 1))
    }
    keys = {"agents": 500, "policies": policies, "outcome": {"measure": "Health=immune", "over": "final"}}
    result = run(epidemic(0.5), 100, 10, graphs.Random(degree=8), **keys, **outbreak(0.2, 5))
    assert means(result, "Health=ill").loc["none", 89] == 0
    assert_array_equal(*(result.agents(policy)["Health"] for policy in ("none", "after")))
    assert result.compare()["difference"][1] == 0 > 0.3 + result.compare()["difference"][2]


def test_the_voter_model_fixes_with_the_share_of_degree_that_it_starts_with():
    graph = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (2, 5)])
    network = yes_no(Heard=0.5, Vote=(["Heard"], [1, 0]))
    keys = {
        "tracked": {"Vote": {"start": "no", "seeds": first([2, 4])}},
        "peers": {"Heard": {"node": "Vote", "over": "g"}},
    }
    votes = last(
        run(network, 400, 6000, graphs.from_networkx(graph), record={"agents": True, "every": 400}, **keys), "Vote"
    )
    assert (votes.all(axis=1) | ~votes.any(axis=1)).all()
    assert votes.mean() == pytest.approx(5 / 12, abs=3.5 * 0.5 / 6000**0.5)


def test_two_tracked_nodes_with_a_hidden_cause_are_drawn_jointly_and_tell_of_it():
    network = yes_no(Hidden=0.4, A=(["Hidden"], [0.9, 0.2]), B=(["Hidden"], [0.8, 0.1]), outputs=["Hidden"])
    result = run(network, 2, agents=60_000, tracked={"A": {"start": "no"}, "B": {"start": "no"}})
    joint = np.einsum("h,ha,hb->hab", [0.4, 0.6], [[0.1, 0.9], [0.8, 0.2]], [[0.2, 0.8], [0.9, 0.1]])
    pairs = np.column_stack([last(result, node)[0] for node in "AB"])
    assert_has_law(pairs, joint.sum(axis=0).ravel())
    assert_allclose(result.agents()["Hidden=yes"], (joint[0] / joint.sum(axis=0))[tuple(pairs.T * 1)])
    assert result.table["Hidden=yes"][0] == pytest.approx(0.4)  # the starts are set, so they tell nothing


def test_a_kept_or_seeded_state_tells_nothing_of_its_causes():
    network = yes_no(Hidden=0.4, A=(["Hidden"], [0.9, 0.2]), B=(["Hidden"], [1, 0]), outputs=["Hidden"])
    seeded = {"start": "no", "seeds": [{"state": "yes", "agents": "100%", "until": 2}]}
    for held in (seeded, {"start": "yes", "keeps": "yes"}):
        result = run(network, 2, agents=20_000, tracked={"A": held, "B": {"start": "no"}})
        assert last(result, "A").all()
        assert last(result, "B").mean() == pytest.approx(0.4, abs=0.012)


def test_glauber_dynamics_reaches_its_gibbs_distribution():
    ties, coupling, field = [(0, 2), (0, 3), (1, 2), (1, 3), (1, 4)], 0.4, 0.1
    graph, ups, degrees = nx.empty_graph(5), np.arange(4), np.array([1, 2, 3])
    graph.add_edges_from(ties)
    up = 1 / (1 + np.exp(-2 * (coupling * (2 * ups - degrees[:, None]) + field)))
    chances = np.empty((2, 2, 2, 3, 4))
    for turn, side, was in itertools.product(range(2), repeat=3):
        chances[turn, side, was] = up if turn == side else 1 - was
    network = yes_no(
        Turn={"states": ["left", "right"]},
        Side={"states": ["left", "right"]},
        Was=0.5,
        Degree={"states": ["1", "2", "3"]},
        Ups={"states": list("abcd"), "bands": dict(zip("abcd", range(4), strict=True))},
        Up=(["Turn", "Side", "Was", "Degree", "Ups"], chances),
    )
    survey = pd.DataFrame(
        {"id": range(5), "Side": ["left"] * 2 + ["right"] * 3, "Degree": [degree for _, degree in graph.degree]}
    )
    roots = {
        "Turn": {"schedule": {step: ["left", "right"][step % 2] for step in range(31)}},
        "Ups": {"count": {"Up": "yes"}, "over": "g"},
    }
    keys = {
        "survey": {"table": survey, "id": "id"},
        "tracked": {"Up": {"start": "no"}},
        "memory": {"Was": "Up"},
        "roots": roots,
    }
    result = run(network, 30, 20_000, graphs.from_networkx(graph), **keys)
    spins = np.array(list(itertools.product([-1, 1], repeat=5)))
    weights = np.exp(coupling * sum(spins[:, a] * spins[:, b] for a, b in ties) + field * spins.sum(axis=1))
    assert_has_law(last(result, "Up"), weights / weights.sum())


FRAIL = yes_no(Frail=0.3, Ill=(["Frail"], [0.5, 0.001]), Weak=(["Frail"], [0.9, 0.2]), outputs=["Ill"])
FALLS_ILL = {"Ill": {"start": "no", "keeps": "yes"}}


def ill_by_step_20(chance_of_frailty):
    return 1 - chance_of_frailty * 0.5**20 - (1 - chance_of_frailty) * 0.999**20


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"tracked": FALLS_ILL}, 1 - (1 - 0.3 * 0.5 - 0.7 * 0.001) ** 20),
        ({"tracked": FALLS_ILL | {"Frail": {"start": "drawn", "keeps": YES_NO}}}, ill_by_step_20(0.3)),
        (
            {"tracked": FALLS_ILL, "survey": pd.DataFrame({"Frail": ["yes", None, None, "no"], "N": list("abcd")})},
            ill_by_step_20(0.4),
        ),
        (
            {"tracked": FALLS_ILL | {"Frail": {"start": "drawn", "keeps": YES_NO}}, "traits": {"Weak": "yes"}},
            ill_by_step_20(0.27 / 0.41),
        ),
    ],
    ids=["new at every step", "tracked", "a blank is drawn once", "a drawn start heeds the answers"],
)
def test_what_lasts_and_what_is_new_at_every_step(keys, expected):
    result = run(FRAIL, 20, agents=40_000, **keys)
    assert last(result, "Ill").mean() == pytest.approx(expected, abs=0.008)
    named = "new at every step, though a tracked node lies below: Frail" in result.study.bindings()
    assert named == (list(keys) == ["tracked"] and len(keys["tracked"]) == 1)


def test_a_start_from_the_survey_is_also_an_answer_and_start_serves_the_blanks():
    network = yes_no(Frail=0.3, Ill=(["Frail"], [0.5, 0.1]), outputs=["Frail"])
    survey = pd.DataFrame({"Ill": ["yes", "no", None], "N": list("abc")})
    table = run(network, 0, survey=survey, tracked={"Ill": {"start": "yes"}}).agents()
    assert table["Ill"].tolist() == ["yes", "no", "yes"]
    assert_allclose(table["Frail=yes"], [0.15 / 0.22, 0.15 / 0.78, 0.3])


def test_starts_by_shares_and_drawn_starts_follow_the_seeds_and_messages_of_step_0():
    network = yes_no(Told=0.5, A=0.5, B=(["A", "Told"], [[1, 1], [0.5, 0]]))
    told = {"over": "g", "rate": 0, "seeds": [{"target": {"T": "a"}}], "levels": {"no": 0, "yes": 1}}
    tracked = {
        "B": {"start": "drawn"},
        "A": {"start": {"shares": {"yes": 0.2, "no": 0.8}}, "seeds": [{"state": "yes", "agents": "30%"}]},
    }
    keys = {"agents": 40_000, "traits": {"T": {"balanced": ["a", "b"]}}, "messages": {"Told": told}, "tracked": tracked}
    table = run(network, 0, graph="random", **keys).agents()
    assert (table["A"] == "yes").mean() == pytest.approx(0.5, abs=0.008)
    assert_allclose(table.pivot_table("B=yes", "A", "T", observed=True), [[1, 1], [0.5, 0]], atol=0.02)


def test_a_policys_trait_holds_a_tracked_node_at_every_step():
    network = yes_no(A=0.5, B=(["A"], [0.9, 0.1]))
    keys = {"tracked": {"A": {"start": "no"}, "B": {"start": "drawn"}}, "policies": {"held": {"traits.A": "yes"}}}
    table = run(network, 3, agents=20_000, **keys).table
    assert (table["A=yes"] == 1).all()
    assert_allclose(table["B=yes"], 0.9, atol=0.008)


def test_a_standing_observation_below_heeds_who_is_set():
    network = yes_no(A=0.5, B=0.5, Either=(["A", "B"], [[1, 1], [1, 0]]))
    keys = {"agents": 30_000, "traits": {"Either": "yes"}, "standing": ["Either"]}
    for tracked, expected in (({"start": "yes"}, 2 / 3), ({"start": "no", "keeps": "no"}, 1)):
        result = run(network, 1, tracked={"A": {"start": "yes"}, "B": tracked}, **keys)
        assert last(result, "A").mean() == pytest.approx(expected, abs=0.01)


def test_tracking_or_seeding_one_node_leaves_the_luck_and_the_means_of_others_alone():
    network = yes_no(A=0.3, B=0.6, C=(["B"], [0.9, 0.2]), outputs=["C"])
    policies = {
        "plain": {},
        "tracked": {"rule.tracked.B": {"start": "no"}},
        "seeded": {"rule.tracked.B": {"start": "no", "seeds": [{"state": "yes", "agents": 9, "at": 2}]}},
    }
    result = run(network, 2, agents=30_000, tracked={"A": {"start": "no"}}, policies=policies)
    for policy in ("tracked", "seeded"):
        assert_array_equal(result.agents(policy)["A"], result.agents("plain")["A"])
    assert_allclose(means(result, "C=yes")[1], 0.62, atol=0.006)


def test_roots_read_the_step_before_a_schedule_this_step_and_the_population_by_weight():
    banded = {"states": YES_NO, "bands": {"no": 0, "yes": 0.7}}
    network = yes_no(Season=0.5, Most=banded, A=(["Season", "Own"], [[1, 0], [0, 0]]), Own=0.5, B=(["Most"], [1, 0]))
    survey = {"table": pd.DataFrame({"Own": ["yes", "no"], "w": [7, 3]}), "weight": "w"}
    roots = {"Season": {"schedule": {0: "no", 2: "yes", 3: "no"}}, "Most": {"share": {"A": "yes"}}}
    table = run(network, 4, survey=survey, tracked={"A": {"start": "no"}, "B": {"start": "no"}}, roots=roots).table
    assert_allclose(table[["A=yes", "B=yes"]].T, [[0, 0, 0.7, 0, 0], [0, 0, 0, 1, 0]])


def test_a_root_counts_a_trait_in_several_states_over_several_graphs():
    count = {
        "states": list("abcdefghijk"),
        "bands": {state: at / 2 for at, state in enumerate("abcdefghijk")},
        "scores": np.arange(11) / 2,
    }
    network = bnsoc.Network({"Count": {**count, "scores": count["scores"].tolist()}})
    ties = {"w": graphs.Gamma(matrix=np.floor(WEIGHTS * 2) / 2), "all": graphs.Random(inertia=5)}
    survey, roots = pd.DataFrame({"T": list("xyzx")}), {"Count": {"count": {"T": ["x", "y"]}, "over": ["w", "all"]}}
    result = run(network, 0, graphs=ties, survey=survey, roots=roots)
    assert_allclose(result.agents()["Count"], ((np.floor(WEIGHTS * 2) / 2 + 1) * (1 - np.eye(4))) @ [1, 1, 0, 1])


def test_the_history_replays_to_every_steps_shares_and_the_last_states():
    changes = {"agents": 300, "replicates": 3, "steps": 25, "record": {"history": True, "agents": True}}
    result = bnsoc.Study.load(
        "flu", changes | {"sweep": {"rule.roots.Exposed.rate": [0.05, 0.1]}, "uncertainty": {"draws": 2}}
    ).run()
    history, labels = result.history(), ["policy", "rule.roots.Exposed.rate", "draw", "replicate"]
    assert list(history.columns) == [*labels, "agent", "step", "node", "state"]
    health = (
        history.query("node == 'Health'").pivot(index=[*labels, "agent"], columns="step", values="state").astype(object)
    )
    health = health.reindex(columns=range(26)).ffill(axis=1)
    shares = (health == "ill").groupby(labels, observed=True).mean()
    assert_allclose(shares, result.table.pivot(index=labels, columns="step", values="Health=ill"))
    assert_array_equal(health[25], result.agents().set_index([*labels, "agent"])["Health"].sort_index())


def test_the_peak_is_taken_over_all_steps():
    study = bnsoc.Study.load("flu", {"agents": 500, "replicates": 4})
    peaks = (
        study.run()
        .table.groupby(["policy", "replicate"], observed=True)["Health=ill"]
        .max()
        .groupby("policy", observed=True)
        .mean()
    )
    assert_allclose(study.override({"record.every": 50}).run().compare()["mean"], peaks)


def test_shortcuts_speed_a_simple_contagion_and_stop_a_complex_one():
    table = bnsoc.Study.load("complex_contagion", {"replicates": 20}).run().compare()
    simple, needs_two = (table["mean"][table["policy"] == name] for name in ("simple", "complex"))
    assert simple.is_monotonic_increasing and needs_two.is_monotonic_decreasing
    assert needs_two.iloc[0] > 0.5 > 0.02 > needs_two.iloc[-1]


def test_in_the_tutorial_nobody_becomes_unvaccinated():
    history = bnsoc.Study.load("vaccine", {"replicates": 2, "record": {"history": True}}).run().history()
    assert set(history.query("step > 0")["state"]) == {"yes"}


def test_nobody_is_seeded_where_a_policy_holds_the_node():
    tracked = {"A": {"start": "no", "keeps": "yes", "seeds": first([0, 1])}}
    result = run(yes_no(A=0), 2, agents=10, tracked=tracked, policies={"free": {}, "held": {"traits.A": "no"}})
    assert_allclose(means(result, "A=yes"), [[0.2] * 3, [0] * 3])


@pytest.mark.parametrize("policy", [{"traits.Poor": "no"}, {"cpts.Frail.table.yes": [0.2, 0.8]}])
def test_a_trait_that_only_a_policy_moves_still_lasts(policy):
    network = yes_no(Poor=0.5, Frail=(["Poor"], [0.4, 0.2]), Ill=(["Frail"], [0.5, 0.001]))
    keys = {"agents": 40_000, "traits": {"Frail": {"shares": {"yes": 0.3, "no": 0.7}}}, "tracked": FALLS_ILL}
    result = run(network, 20, policies={"base": {}, "relief": policy}, **keys)
    assert_allclose(means(result, "Ill=yes")[20], [ill_by_step_20(0.3), ill_by_step_20(0.2)], atol=0.008)
    assert not any("new at every step" in line and "Frail" in line for line in result.study.bindings())


def test_an_answer_below_a_drawn_start_does_not_block_a_policy_on_its_cpt():
    keys = {"agents": 40_000, "traits": {"Weak": "yes"}, "tracked": {"Frail": {"start": "drawn", "keeps": YES_NO}}}
    result = run(FRAIL, 1, policies={"base": {}, "fewer": {"cpts.Frail.table": [0.05, 0.95]}}, **keys)
    assert_allclose(means(result, "Frail=yes")[1], [0.27 / 0.41, 0.05], atol=0.008)


def test_a_start_that_needs_the_message_is_only_a_start():
    network = yes_no(Told=0.5, Keen=0.3, Has=(["Told", "Keen"], [[0.6, 0.1], [0, 0]]), outputs=["Keen"])
    told = {"Told": {"over": "g", "rate": 0, "seeds": 0, "levels": {"no": 0, "yes": 1}}}
    keys = {"graph": "random", "messages": told, "survey": pd.DataFrame({"Has": YES_NO})}
    table = run(network, 1, tracked={"Has": {"keeps": "yes"}}, **keys).agents()
    assert table["Has"].tolist() == YES_NO
    assert_allclose(table["Keen=yes"], 0.3)
    assert "was answered before the study, with no message" in refusal(lambda: run(network, 1, **keys))


@pytest.mark.parametrize("seed", range(8))
def test_a_policy_without_a_causal_path_makes_no_difference_but_by_chance(seed):
    """Tracked nodes are drawn jointly, so one that shares a cause with the policy's node has other luck."""
    rng = np.random.default_rng(seed)
    children = {name: (["Cause"], rng.uniform(0.05, 0.95, 2)) for name in ("Set", "Tracked", "Believed", "Asked")}
    tracked = {
        name: {"start": rng.choice(["no", "drawn"]), "keeps": YES_NO[: rng.integers(2)]} for name in ("Set", "Tracked")
    }
    keys = {"agents": 500, "traits": {"Asked": {"balanced": YES_NO}}, "policies": {"a": {}, "b": {"traits.Set": "yes"}}}
    table = run(yes_no(Cause=0.4, **children), 3, 100, tracked=tracked, **keys).table.query("step == 3")
    for measure in ("Tracked=yes", "Believed=yes"):
        difference = table.pivot_table(measure, "replicate", "policy", observed=True).eval("b - a")
        assert abs(difference.mean()) < 4 * difference.sem() + 1e-12


def test_a_state_that_lasts_under_one_policy_alone_is_refused_and_each_way_out_gives_its_closed_form():
    def ill(policy, **keys):
        keys = {"agents": 40_000, "tracked": FALLS_ILL, "policies": {"base": {}, "more": policy}} | keys
        return means(run(FRAIL, 20, **keys), "Ill=yes")[20]

    half, usual = ({"shares": {"yes": share, "no": 1 - share}} for share in (0.5, 0.3))
    survey = pd.DataFrame({"Frail": YES_NO})
    for policy in ({"traits.Frail": half}, {"survey": survey}):
        assert "one state of Frail under more, and draws it anew at every step under base" in refusal(ill, policy)
    assert "one state of Frail under base" in refusal(ill, {"traits.Frail": None}, traits={"Frail": usual})
    lever = ill({"traits.Frail": half}, cpts={"Frail.table": "no"})
    assert_allclose(lever, [ill_by_step_20(0), ill_by_step_20(0.5)], atol=0.008)
    for keys in ({"traits": {"Frail": usual}}, {"tracked": FALLS_ILL | {"Frail": {"start": "drawn", "keeps": YES_NO}}}):
        assert_allclose(ill({"traits.Frail": half}, **keys), [ill_by_step_20(0.3), ill_by_step_20(0.5)], atol=0.008)
    swept = {"cpts": {"Frail.table": [0, 1]}, "sweep": {"cpts.Frail.table.yes": [0, 0.3]}}
    assert "one state of Frail under more" in refusal(ill, {"traits.Frail": half}, **swept)
    anew = [1 - (1 - 0.5 * share - 0.001 * (1 - share)) ** 20 for share in (0.3, 0.1)]
    assert_allclose(ill({"cpts.Frail.table": [0.1, 0.9]}), anew, atol=0.008)
