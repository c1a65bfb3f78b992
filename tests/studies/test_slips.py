"""Slips that once passed in silence."""

import tracemalloc

import pandas as pd
import pytest

import bnsoc
from bnsoc.runs.batches import Plan
from bnsoc.runs.manifest import manifest_of
from tests.support import refusal, yes_no

NETWORK = yes_no(Old=0.5, Ill=(["Old"], [1, 0]))


def test_each_frame_gives_its_own_result_however_python_reuses_memory():
    study = bnsoc.Study(survey=pd.DataFrame({"Old": ["no"]}), rule=bnsoc.Diffusion(network=NETWORK), steps=0)
    for old in range(40):
        frame = pd.DataFrame({"Old": ["yes"] * old + ["no"] * (40 - old)})
        assert study.override({"survey": frame}).run().table["Ill=yes"][0] == pytest.approx(old / 40)
    before = study.override({"survey": frame})
    frame.loc[:, "Old"] = "no"
    assert before.replace(steps=1).run().table["Ill=yes"][0] == pytest.approx(39 / 40)
    assert before.override({"survey": frame}).run().table["Ill=yes"][0] == 0


def test_a_derived_study_and_its_parent_each_know_their_own_files(write):
    first, second = (write(name, "Old\nyes\nno\n") for name in ("first.csv", "second.csv"))
    study = bnsoc.Study(survey=first, rule=bnsoc.Diffusion(network=NETWORK), steps=0)
    fingerprint, derived = manifest_of(study, None)["fingerprint"], study.override({"survey": second})
    assert manifest_of(study, None)["fingerprint"] == fingerprint
    assert (list(study.inputs.hashes), list(derived.inputs.hashes)) == ([first], [second])


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("policies.mailing.graphs.freinds", {"kind": "random"}, "no graph is named 'freinds'; did you mean 'friends'?"),
        ("policies.mailing.graphs.freinds.degree", 3, "did you mean 'friends'?"),
        ("graphs.freinds", {"kind": "random"}, "did you mean 'friends'?"),
        ("policies.mailing.traits.Acess", "easy", "no trait or node is named 'Acess'; did you mean 'Access'?"),
        ("policies.mailing.traits.Aera", "north", "did you mean 'Area'?"),
        ("traits.Aera", "north", "did you mean 'Area'?"),
        ("policies.mailng.steps", 3, "no policy is named 'mailng'; did you mean 'mailing'?"),
    ],
)
def test_a_misspelt_name_is_no_new_thing(key, value, message):
    assert message in refusal(bnsoc.Study.load, "vaccine", {key: value})


def test_a_like_name_that_is_used_or_numbered_is_meant():
    policy = {"graphs.friend": {"kind": "random"}, "rule.messages.Rumour.over": "friend"}
    assert bnsoc.Study.load("vaccine", {"policies.mailing_2": policy}).policy_names[-1] == "mailing_2"


def test_two_traits_may_each_replace_a_column(cli):
    printed = cli("check", "vaccine", "--set", "traits.Trust=high", "--set", "traits.Access=easy").stdout
    assert "traits that replace the survey's answers: Trust, Access" in printed


def test_a_study_says_which_policies_change_nothing_or_the_steps():
    said = bnsoc.Study.load(
        "vaccine", {"policies": {"a": {}, "b": {"rule.messages.Advice.seeds": 0}, "c": {"steps": 9}}}
    ).bindings()
    assert "the policy changes nothing: it says what the baseline does (in b)" in said
    assert "the policies run for different numbers of steps: a 30, b 30, c 9" in said


def test_check_refuses_what_a_run_would(cli, write):
    said = cli("check", "gene_meme", "--set", "steps=1000000", "--set", "replicates=1000000", status=1).stderr
    assert "the limit is 5,000,000,000" in said
    write("people.csv", "Old,Ill,weight\nyes,yes,1000000\nyes,no,1\n")
    bnsoc.save(NETWORK, "mind.yaml")
    write(
        "s.yaml",
        "agents: 5\nsurvey: {path: people.csv, weight: weight}\nrule: {kind: diffusion, network: mind.yaml}\nsteps: 1",
    )
    assert "impossible (probability 0): Old=yes, Ill=no" in cli("check", "s.yaml", status=1).stderr


def test_checking_many_steps_and_points_takes_little_memory(cli, write):
    rule = "{kind: diffusion, messages: {M: {over: g, rate: 0.1, seeds: 1}}}"
    write("s.yaml", f"graphs: {{g: random}}\nrule: {rule}\nsteps: 1000000\nsweep: {{agents: {list(range(10, 110))}}}")
    cli("check", "s.yaml", "--set", "sweep.agents=[10]")
    tracemalloc.start()
    cli("check", "s.yaml")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6


def test_batches_shrink_with_the_states_and_are_not_listed():
    def largest(states):
        rule = bnsoc.Diffusion(network=bnsoc.Network({"A": {"states": list(range(states))}}))
        plan = Plan(bnsoc.Study(agents=1000, rule=rule, steps=10, replicates=10_000_000).variants)
        return len(next(iter(plan)).replicates)

    assert largest(2) > 100 * largest(1000)


def test_no_state_is_guessed_for_an_outcome_that_names_a_node_without_scores():
    message = refusal(bnsoc.Study.load("flu", {"outcome.measure": "health", "replicates": 1}).run)
    assert "name one of its states, as in Health=well, Health=ill" in message


def test_a_study_named_as_bundled_takes_the_bundled_network():
    shipped = bnsoc.load("gene_meme")
    bnsoc.save(shipped.with_cpt("Loc", {"table": [1, 0, 0]}), "gene_meme.yaml")
    own, bundled = (bnsoc.Study.load(name).variants[0].network for name in ("gene_meme", "bundled/gene_meme"))
    assert own.cpt("Loc").iloc[0, 0] == 1
    assert bundled.cpt("Loc").equals(shipped.cpt("Loc"))


TWO = {"state": "yes", "agents": 2}


@pytest.mark.parametrize(("seeds", "number"), [(None, 0), ([], 0), (TWO, 1), ([TWO], 1)])
def test_the_next_number_adds_a_seeding_and_removes_none(seeds, number):
    study = bnsoc.Study.load("flu", {"policies": None, "rule.tracked.Jab.seeds": seeds})
    key = f"rule.tracked.Jab.seeds.{number}"
    added = study.override({key: {"state": "yes", "agents": 7}})
    assert [one.agents for one in added.rule.tracked["Jab"].seeds] == [2] * number + [7]
    assert f"a whole item at {number} is added" in refusal(study.override, {key: None})
