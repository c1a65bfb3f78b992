from types import SimpleNamespace

import pandas as pd
import pytest

import bnsoc
from bnsoc.reports.policy_words import policy_sentences

VACCINE = bnsoc.Study.load("vaccine")
SEEDS = "rule.messages.Advice.seeds"
GIVES = "Gives 'Exposure to the campaign' to"


def plain(sentences):
    return " ".join(sentences).replace("\u201c", "'").replace("\u201d", "'")


def told(changes, study=VACCINE):
    """The words are made from the written keys, so the policy is not resolved."""
    policy = study.policy_names[0]
    spec = study.spec.model_copy(update={"policies": {policy: changes}})
    return plain(policy_sentences(SimpleNamespace(spec=spec, first_point=study.first_point[:1]))[policy])


def test_the_tutorials_policies():
    assert {policy: plain(said) for policy, said in policy_sentences(VACCINE).items()} == {
        "no_campaign": f"{GIVES} nobody.",
        "mailing": f"{GIVES} 25% of all agents, chosen at random, at step 8.",
        "well_connected": f"{GIVES} 80 agents, the best connected, at step 4.",
        "low_trust": f"{GIVES} 40 agents, chosen among those for whom 'Trust in the health service' is low, "
        "at each step from 3 to 11.",
    }


def test_a_baseline_is_told_by_the_defaults_that_the_others_change():
    said = policy_sentences(bnsoc.Study.load("outbreak"))
    assert plain(said["any_clue"]) == "Leaves the way of choosing what to tell at 'random'."


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("RULE.Messages.advice.Seeds", 1, f"{GIVES} 1 agent, chosen at random, at the start."),
        (SEEDS, [], f"{GIVES} nobody."),
        ("rule.tracked.Vaccinated.seeds", [], "Sets 'Is vaccinated' for nobody."),
        (SEEDS, {"target": ["a", "b"], "at": 2}, f"{GIVES} the agents a and b at step 2."),
        (
            f"{SEEDS}.0",
            {"agents": 5, "fresh": True, "cost": 2.5},
            f"{GIVES} 5 agents, chosen at random, at the start, passing over those who already have it, "
            "at a cost of 2.5 each.",
        ),
        (
            "rule.tracked.Uptake.seeds",
            [{"state": "yes", "agents": "5%", "until": 3, "when": {"measure": "Worry=yes", "above": 0.1}}],
            "Sets 'Is ready to go' to yes for 5% of all agents, chosen at random, at each of 4 steps, "
            "starting once 'Fears side effects' goes above 10 per 100.",
        ),
        (f"{SEEDS}.0.at", 4, "Sets the step at which 'Exposure to the campaign' is given to 4."),
        (
            "rule.messages.Rumour",
            {"over": ["friends", "media"], "rate": 0.1},
            "Spreads 'Exposure to the rumour' over the graphs 'friends' and 'media'. "
            "Sets the rate at which 'Exposure to the rumour' spreads to 0.1.",
        ),
        ("rule.messages.Rumour", None, "Leaves out the message 'Exposure to the rumour'."),
        ("traits.access", "easy", "Sets 'Getting to a clinic' to easy for everyone."),
        (
            "traits.Access",
            {"shares": {"easy": 0.9, "hard": "10%"}},
            "Sets 'Getting to a clinic' to easy for 90% and hard for 10% of agents.",
        ),
        (
            "cpts.Uptake.table.yes.hard.yes",
            "0.8",
            "Sets the chance that 'Is ready to go' is yes, where 'Means to be vaccinated' is yes and "
            "'Getting to a clinic' is hard, to 80%.",
        ),
        ("cpts.Access.table", [0.9, 0.1], "Sets the chances of 'Getting to a clinic' to 90% easy and 10% hard."),
        (
            "cpts.Benefit.ladder.weights.Advice",
            2,
            "Sets the weight of 'Exposure to the campaign' on 'Sees a benefit' to 2.",
        ),
        ("cost", 12000, "Costs 12,000."),
        ("cost", "300000", "Costs 300,000."),
        (
            "graphs.friends",
            bnsoc.graphs.SmallWorld(degree=4),
            "Sets the graph 'friends' to small world (with degree 4).",
        ),
        ("survey", pd.DataFrame({"Age": ["old"]}), "Sets the survey to one given in Python."),
        ("rule.any_part.odd_key", 3, "Sets the odd key of the any part to 3."),
    ],
)
def test_a_key_is_told_in_words(key, value, expected):
    assert told({key: value}) == expected


def test_a_row_is_read_in_the_order_of_its_own_file():
    rows = {"b1": {"a1": [0.5, 0.5], "a2": [0.5, 0.5]}, "b2": {"a1": [0.5, 0.5], "a2": [0.5, 0.5]}}
    cpt = {"given": ["B", "A"], "states": ["no", "yes"], "table": rows}
    nodes = {"A": {"states": ["a1", "a2"]}, "B": {"states": ["b1", "b2"]}}
    network = bnsoc.Network(nodes | {"C": {"states": ["yes", "no"], "parents": ["A", "B"], "cpt": cpt}})
    study = bnsoc.Study(agents=1, rule=bnsoc.Diffusion(network=network), steps=0)
    assert told({"cpts.C.table.b2.a1": [0.9, 0.1]}, study) == (
        "Sets the chances of 'C', where 'B' is b2 and 'A' is a1, to 90% no and 10% yes."
    )
