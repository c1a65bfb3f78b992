import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnsoc
from bnsoc.analysis import comparison
from bnsoc.analysis.plausible import Estimates
from tests.bayes.written_cpts import doubted
from tests.support import refusal, sample_network


@pytest.mark.parametrize("name", ["gene_meme", "vaccine", "outbreak"])
@pytest.mark.parametrize("uncertainty", [None, {"draws": 3, "confidence": 10}])
def test_a_policy_that_changes_nothing_differs_by_exactly_zero(name, uncertainty):
    policies = {"a": {}, "b": {"graphs.unused": {"kind": "random", "degree": 2}}}
    table = bnsoc.Study.load(name, {"policies": policies, "replicates": 5, "uncertainty": uncertainty}).run().compare()
    assert (table[["difference", "difference_low", "difference_high"]] == 0).all(axis=None)
    assert table["p_best"].tolist() == [0.5, 0.5]


def test_intervals_are_scipys_t_intervals():
    result = bnsoc.Study.load(
        "gene_meme", {"replicates": 12, "outcome": {"measure": "React", "over": "mean", "goal": "min"}}
    ).run()
    outcomes, table = (
        result.table.pivot_table("React", "replicate", "policy", observed=True),
        result.compare().set_index("policy"),
    )
    assert list(table.columns) == ["mean", "low", "high", "difference", "difference_low", "difference_high", "p_best"]
    row = table.loc["concentric"]
    assert_allclose(row[["low", "high"]], stats.ttest_1samp(outcomes["concentric"], 0).confidence_interval())
    assert_allclose(
        row[["difference_low", "difference_high"]],
        stats.ttest_rel(outcomes["concentric"], outcomes["random"]).confidence_interval(),
    )
    assert table["p_best"].tolist() == [0, 0, 1]


def test_one_replicate_leaves_the_intervals_blank():
    table = bnsoc.Study.load("gene_meme", {"replicates": 1}).run().compare()
    assert table[["low", "high", "difference_low", "difference_high"]].isna().all(axis=None)


def test_intervals_cover_a_known_truth_95_times_in_100():
    rule = bnsoc.Diffusion(messages={"M": {"over": "all", "rate": 0.1, "seeds": 2}})
    study = bnsoc.Study(
        agents=200,
        graphs={"all": "random"},
        rule=rule,
        steps=1,
        replicates=10,
        outcome={"measure": "M.reached", "over": "final"},
        policies={"low": {}, "high": {"rule.messages.M.rate": 0.2}},
        sweep={"seed": list(range(600))},
    )
    rows = study.run().compare().query("policy == 'high'")
    truth, difference = (2 + 198 * (1 - 0.8**2)) / 200, 198 * (0.9**2 - 0.8**2) / 200
    for low, high, value in (("low", "high", truth), ("difference_low", "difference_high", difference)):
        assert ((rows[low] <= value) & (value <= rows[high])).mean() == pytest.approx(
            0.95, abs=3 * (0.95 * 0.05 / 600) ** 0.5
        )


def test_the_chance_of_being_best_of_two_is_the_paired_t_tests():
    runs = np.random.default_rng(0).normal([[0], [0.5]], 1, (2, 5))
    found = Estimates.of(runs[:, None], np.zeros((2, 0))).chance_of_best(0)
    assert found[0] == pytest.approx(stats.ttest_rel(runs[1], runs[0], alternative="greater").pvalue, abs=0.01)


def test_the_spread_is_split_between_cpts_and_chance():
    rng = np.random.default_rng(0)
    outcomes = 3 * rng.normal(size=(1, 2000, 1)) + rng.normal(size=(1, 1, 2000)) + 2 * rng.normal(size=(1, 2000, 2000))
    found = comparison.spread(outcomes)
    assert_allclose([found[key][0] for key in ("sd_cpts", "sd_chance", "share_cpts")], [3, 5**0.5, 9 / 14], rtol=0.05)


def test_with_uncertainty_the_interval_is_the_betas_own():
    rule = bnsoc.Diffusion(network=doubted(), messages={"M": {"over": "all", "rate": 0, "seeds": 0}})
    study = bnsoc.Study(
        agents=1,
        graphs={"all": "random"},
        rule=rule,
        steps=0,
        replicates=2,
        outcome={"measure": "E=a"},
        policies={"quiet": {}, "told": {"rule.messages.M.seeds": 1}},
        uncertainty={"draws": 4000},
    )
    result, law = study.run(), stats.beta(5.6, 2.4)
    told = result.compare().iloc[1]
    assert_allclose(law.cdf(told[["low", "high"]].to_numpy(float)), [0.025, 0.975], atol=0.01)
    assert told["p_best"] == pytest.approx(law.sf(0.2), abs=0.003)
    assert (result.table.query("policy == 'told'")["E=c"] == 0).all()
    assert_allclose(result.table.query("policy == 'quiet'")["E=a"], 0.2)
    assert result.spread()["sd_cpts"][1] == pytest.approx(law.std(), rel=0.05)


@pytest.mark.parametrize("name", ["gene_meme", "vaccine"])
def test_a_draw_equals_a_plain_run_on_the_drawn_network(name):
    study = bnsoc.Study.load(name, {"replicates": 3, "steps": 14, **({"agents": None} if name == "vaccine" else {})})
    table = study.override({"uncertainty": {"draws": 3, "confidence": 20}}).run(batch_size=2).table
    alone = study.override({"rule.network": sample_network(study.variants[0].network, study.seed, 2, 20)}).run().table
    pd.testing.assert_frame_equal(
        table[table["draw"] == 2].drop(columns="draw").reset_index(drop=True), alone, check_exact=True
    )


def test_uncertainty_needs_some_confidence():
    assert "no CPT row states a `confidence`" in refusal(bnsoc.Study.load, "gene_meme", {"uncertainty": {"draws": 5}})
