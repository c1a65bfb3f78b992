"""Intervals and chances of being best, held to their word across many seeds."""

import numpy as np
import pandas as pd
import pytest

import bnsoc
from bnsoc.analysis.comparison import compare
from bnsoc.analysis.payoffs import Payoffs
from bnsoc.studies.spec import Outcome
from tests.analysis.offers import OFFER

ENDS = {"mean": ("low", "high"), "difference": ("difference_low", "difference_high")}
GRAPHS = [
    {"kind": "random", "degree": 4},
    {"kind": "small_world", "degree": 4, "rewire": 0.2},
    {"kind": "scale_free", "degree": 4},
    {"kind": "hub_and_spoke", "spokes": 9, "bridges": 1},
    {"kind": "groups", "by": "Village", "ties": {"a": {"a": 3, "b": 1}, "b": {"a": 0.5, "b": 2}}},
]


def margin(count):
    """Three standard errors of a share of 1 in 20."""
    return 3 * np.sqrt(0.05 * 0.95 / count)


def coverage(rows, column, truth):
    low, high = ENDS[column]
    return np.mean((rows[low] <= truth) & (truth <= rows[high]))


def certain(p_best):
    """The share of studies, a row each, that call some policy certain to be best."""
    return (np.max(p_best, axis=1) > 0.975).mean()


def compared(outcomes, over_draws):
    """Of an array (studies, policies, draws, replicates)."""
    ones = np.ones((*outcomes.shape[:2], 1, 1))
    return compare(Payoffs(outcomes, np.zeros(outcomes.shape), ones, Outcome(measure="x")), over_draws)


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph["kind"])
def test_intervals_cover_the_mean_over_all_graphs(graph):
    seeds = 200
    study = bnsoc.Study(
        agents=100,
        traits={"Village": {"balanced": ["a", "b"]}},
        graphs={"g": graph},
        rule=bnsoc.Diffusion(messages={"M": {"over": "g", "rate": 0.3, "seeds": 4}}),
        policies={"at_random": {}, "hubs": {"rule.messages.M.seeds": [{"agents": 2, "target": "hubs"}]}},
        outcome={"measure": "M.reached"},
        steps=3,
        replicates=12,
    )
    truth = study.override({"replicates": 6000, "seed": seeds}).run().compare().iloc[1]
    rows = study.override({"sweep": {"seed": list(range(seeds))}}).run().compare().query("policy == 'hubs'")
    for column in ENDS:
        assert coverage(rows, column, truth[column]) == pytest.approx(0.95, abs=margin(seeds))


def test_intervals_cover_where_the_true_cpts_and_the_survey_are_drawn_afresh():
    chances = np.array([[0.8, 0.4], [0.3, 0.1]])  # of buying: heard or not, by young or old
    cpt = {"table": np.stack([chances, 1 - chances], axis=-1), "confidence": 60}
    buys = {"states": ["yes", "no"], "scores": [1, 0], "parents": ["Offer", "Age"], "cpt": cpt}
    network = bnsoc.Network(
        {"Offer": {"states": ["heard", "unheard"]}, "Age": {"states": ["young", "old"]}, "Buys": buys}
    )
    offer = {"over": "all", "rate": 0.2, "seeds": 1, "levels": {"unheard": 0, "heard": 1}}
    rng, rows, truths, seeds, ages = np.random.default_rng(0), [], [], 300, np.array([0.4, 0.6])
    for seed in range(seeds):
        study = bnsoc.Study(
            agents=60,
            survey={"table": pd.DataFrame({"Age": rng.choice(["young", "old"], 40, p=ages)})},
            graphs={"all": "random"},
            rule=bnsoc.Diffusion(network=network, messages={"Offer": offer}),
            policies={"one": {}, "five": {"rule.messages.Offer.seeds": 5}},
            outcome={"measure": "Buys", "over": "final"},
            uncertainty={"draws": 50},
            steps=1,
            replicates=4,
            seed=seed,
        )
        rows.append(study.run(workers=1).compare().iloc[1])
        heard, unheard = rng.beta(60 * chances, 60 * (1 - chances)) @ ages
        one, five = (unheard + (heard - unheard) * (1 - (60 - told) / 60 * 0.8**told) for told in (1, 5))
        truths.append((five, five - one))
    for column, truth in zip(ENDS, np.transpose(truths), strict=True):
        assert coverage(pd.DataFrame(rows), column, truth) == pytest.approx(0.95, abs=margin(seeds))


@pytest.mark.parametrize("uncertainty", [None, {"draws": 40}], ids=["chance", "uncertainty"])
def test_one_of_two_equal_campaigns_is_seldom_called_certain(uncertainty):
    seeds, replicates = 200, [2, 3, 20]
    offer = {"over": "g", "rate": 0.1, "seeds": 0, "levels": {"unheard": 0, "heard": 1}}
    study = bnsoc.Study(
        agents=60,
        traits={"Half": {"balanced": ["a", "b"]}},
        graphs={"g": {"kind": "random", "degree": 6}},
        rule=bnsoc.Diffusion(network=OFFER, messages={"Offer": offer}),
        policies={half: {"rule.messages.Offer.seeds": [{"agents": 3, "target": {"Half": half}}]} for half in "ab"},
        outcome={"measure": "Buys", "over": "final"},
        uncertainty=uncertainty,
        steps=2,
        sweep={"replicates": replicates, "seed": list(range(seeds))},
    )
    for p_best in study.run().compare()["p_best"].to_numpy().reshape(len(replicates), seeds, 2):
        assert certain(p_best) <= 0.05 + margin(seeds)


@pytest.mark.parametrize("replicates", [2, 3, 20])
@pytest.mark.parametrize("policies", [2, 5])
@pytest.mark.parametrize("kind", ["normal", "counts"])
def test_equal_policies_are_called_certain_at_most_once_in_20(kind, policies, replicates):
    rng, shape = np.random.default_rng(0), (2000, policies, 1, replicates)
    outcomes = rng.normal(size=shape) if kind == "normal" else rng.binomial(20, 0.3, shape) / 20
    share = certain(compared(outcomes, False)["p_best"])
    assert share <= 0.05 + margin(2000)
    assert share >= 0.05 - margin(2000) or (kind, policies) != ("normal", 2)


@pytest.mark.parametrize("draws", [2, 5, 20, 40, 60])
@pytest.mark.parametrize("chance", [0, 1, 10])
def test_few_draws_still_give_95_percent(draws, chance):
    rng, studies = np.random.default_rng(0), 1000
    outcomes = rng.normal(size=(studies, 1, draws, 1)) + chance * rng.normal(size=(studies, 1, 1, 5))
    found = coverage(compared(outcomes, True), "mean", rng.normal(size=(studies, 1)))
    assert found >= 0.95 - margin(studies)
    assert found <= 0.99 or draws == 2  # the sum of two t's, one with a single degree of freedom, errs on the wide side


def test_with_one_replicate_the_interval_holds_a_new_run_and_no_chance_of_being_best_is_given():
    rng, studies = np.random.default_rng(0), 1000
    columns = compared(rng.normal(size=(studies, 2, 50, 1)), True)
    assert coverage(columns, "mean", rng.normal(size=(studies, 2))) == pytest.approx(0.95, abs=margin(studies))
    assert np.isnan(columns["p_best"]).all()
