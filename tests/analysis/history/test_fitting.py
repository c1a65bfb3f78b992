import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import bnsoc
from bnsoc import fit_history
from tests.analysis.history.villages import (
    adopt,
    adoption,
    adoption_nodes,
    counts_of,
    long,
    node,
    study_of,
    village,
    wide,
)

TRUTH = np.array([[0.02, 0.1, 0.3], [0.06, 0.15, 0.2]])
YES_NO = ["yes", "no"]


@pytest.mark.parametrize("seed", range(3))
def test_the_cases_are_those_of_a_plain_simulator(seed):
    times, counts = adopt(*village(300, seed), TRUTH, 8, np.random.default_rng(seed))
    fit = fit_history(adoption(), wide(times))
    np.testing.assert_allclose(counts_of(fit, "Adopted"), counts, atol=1e-8)
    assert fit.rows()["cases"].tolist() == counts.sum(axis=-1).ravel().tolist()
    for name in ("Old", "Friends"):
        assert fit.network.tables[name] is fit.learnt.before.tables[name]


def test_known_cpts_are_recovered_from_the_history_of_a_run_with_drawn_people_and_ties():
    drawn = {"survey": None, "agents": 3000, "traits": {"Old": {"shares": {"yes": 0.4, "no": 0.6}}}, "replicates": 4}
    drawn |= {"graphs": {"ties": {"kind": "random", "degree": 4}}, "record": {"history": True}, "seed": 5}
    seeds = [{"agents": 30, "state": "yes"}]
    history = adoption(adoption_nodes(TRUTH), drawn, seeds).run().history()
    table = fit_history(adoption(changes=drawn, seeds=seeds), history).network.tables["Adopted"]
    errors = (table.probabilities[..., 0] - TRUTH) / np.sqrt(TRUTH * (1 - TRUTH) / table.confidence)
    assert table.confidence.min() > 2000 and np.abs(errors).max() < 3.5


def test_only_the_steps_up_to_until_are_fitted_and_later_ones_are_left_out(caplog):
    old, ties = village(200, 0)
    (times, _), (_, counts) = (adopt(old, ties, TRUTH, steps, np.random.default_rng(0)) for steps in (11, 5))
    np.testing.assert_allclose(counts_of(fit_history(adoption(), wide(times), until=5, runs=5), "Adopted"), counts)
    assert f"Left out: {(times > 8).sum()} changes after the study's last step, 8." in caplog.text


def epidemic(ties, catching, ending, jabbing, rng, steps=8):
    """Ill given Was, Exposed and Jab. The agents 0 to 9 are given the jab at step 3."""
    ill, jab = [rng.random(len(ties)) < 0.15], [np.zeros(len(ties), bool)]
    for step in range(1, steps + 1):
        exposed = rng.random(len(ties)) < 1 - 0.7 ** (ties @ ill[-1])
        jab.append(jab[-1] | (rng.random(len(ties)) < jabbing) | ((step == 3) & (np.arange(len(ties)) < 10)))
        ill.append(rng.random(len(ties)) < np.where(ill[-1], 1 - ending, catching[1 - exposed, 1 - jab[-1]]))
    return np.array(ill), np.array(jab)


def epidemic_study():
    nodes = {"Was": node(), "Exposed": node(), "Jab": node([], 0.5, 2)}
    nodes["Ill"] = node(["Was", "Exposed", "Jab"], np.full((2, 2, 2), 0.5), 2)
    seeds = [{"target": list(range(100, 110)), "state": "yes", "at": 3}]
    return study_of(
        nodes,
        tracked={"Ill": {"start": "no"}, "Jab": {"start": "no", "keeps": "yes", "seeds": seeds}},
        memory={"Was": "Ill"},
        roots={"Exposed": {"contact": {"Ill": "yes"}, "over": "ties", "rate": 0.3, "state": "yes"}},
    )


CATCHING = np.array([[0.3, 0.7], [0.02, 0.05]])


def test_a_contact_root_is_summed_out_and_seeds_are_no_cases():
    _, ties = village(500, 1)
    ill, jab = epidemic(ties, CATCHING, 0.4, 0.1, np.random.default_rng(1))
    fit = fit_history(epidemic_study(), long({"Ill": 1 - ill, "Jab": 1 - jab}, {"Ill": YES_NO, "Jab": YES_NO}))
    free = ~jab[:-1]
    free[2, :10] = False
    np.testing.assert_allclose(counts_of(fit, "Jab"), [(free & jab[1:]).sum(), (free & ~jab[1:]).sum()])
    met, own = 1 - 0.7 ** (ill[:-1] @ ties.T), ~ill[:-1] & ~jab[1:]

    def misfit(logits):
        chances = special.expit(logits)
        falls = (met * chances[0] + (1 - met) * chances[1])[own]
        return -np.log(np.where(ill[1:][own], falls, 1 - falls)).sum() - np.log(chances * (1 - chances)).sum()

    best = special.expit(optimize.minimize(misfit, [0, 0], method="Nelder-Mead", tol=1e-10).x)
    np.testing.assert_allclose(fit.network.tables["Ill"].probabilities[1, :, 1, 0], best, atol=1e-5)


def test_a_row_below_a_hidden_root_gets_a_confidence_that_covers_the_truth():
    (_, ties), rng, errors = village(400, 2), np.random.default_rng(2), []
    study = epidemic_study()
    for _ in range(40):
        ill, jab = epidemic(ties, CATCHING, 0.4, 0.1, rng)
        fit = fit_history(study, long({"Ill": 1 - ill, "Jab": 1 - jab}, {"Ill": YES_NO, "Jab": YES_NO}))
        table = fit.network.tables["Ill"]
        found, confidence = table.probabilities[1, 0, :, 0], table.confidence[1, 0]
        assert (confidence > 50).all() and (confidence < 0.8 * fit.learnt.cases["Ill"][1, 0]).all()
        errors.append((found - CATCHING[0]) / np.sqrt(found * (1 - found) / confidence))
    assert 0.8 < np.sqrt(np.mean(np.square(errors))) < 1.2


def test_a_hidden_node_that_two_tracked_nodes_share_is_summed_out_of_both_together(caplog):
    rng, (old, _) = np.random.default_rng(3), village(600, 3)
    keen = rng.random((8, 600)) < np.where(old, 0.2, 0.6)
    buys = np.vstack([np.zeros(600, bool), rng.random(keen.shape) < np.where(keen, 0.9, 0.1)])
    joins = np.vstack([np.zeros(600, bool), rng.random(keen.shape) < np.where(keen, 0.3, 0.02)]).cumsum(axis=0) > 0
    prior = np.array([0.4, 0.5, 0.8, 0.2, 0.4, 0.1])
    nodes = {"Old": node(), "Keen": node(["Old"], prior[:2], 5), "Buys": node(["Keen"], prior[2:4], 5)}
    tracked = {"Buys": {"start": "no"}, "Joins": {"start": "no", "keeps": "yes"}}
    study = study_of(nodes | {"Joins": node(["Keen"], prior[4:], 5)}, tracked=tracked)
    fit = fit_history(study, long({"Buys": 1 - buys, "Joins": 1 - joins}, {"Buys": YES_NO, "Joins": YES_NO}))

    def misfit(logits):
        chances, total = special.expit(logits), 0
        for state, weight in enumerate([chances[1 - old], 1 - chances[1 - old]]):
            buying, joining = chances[2 + state], chances[4 + state]
            joined = np.where(joins[:-1], 1, np.where(joins[1:], joining, 1 - joining))
            total += weight * np.where(buys[1:], buying, 1 - buying) * joined
        return -np.log(total).sum() - 5 * (prior * np.log(chances) + (1 - prior) * np.log(1 - chances)).sum()

    best = special.expit(optimize.minimize(misfit, special.logit(prior), jac="3-point", tol=1e-7).x)
    found = np.concatenate([fit.network.tables[name].probabilities[:, 0] for name in ("Keen", "Buys", "Joins")])
    np.testing.assert_allclose(found, best, atol=1e-4)
    assert fit.learnt.cases["Joins"].sum() == pytest.approx((~joins[:-1]).sum())
    assert "does not show Keen" in caplog.text and "too wide" in caplog.text


def test_the_share_among_peers_is_a_mixture():
    (_, ties), rng = village(400, 4), np.random.default_rng(4)
    votes, shares = [rng.random(400) < 0.3], []
    for _ in range(8):
        shares.append(np.where(ties.any(axis=1), ties @ votes[-1] / np.maximum(ties.sum(axis=1), 1), 0.25))
        votes.append(rng.random(400) < 0.1 + 0.7 * shares[-1])
    nodes = {"Heard": node([], 0.25), "Vote": node(["Heard"], [0.5, 0.5], 2)}
    study = study_of(nodes, tracked={"Vote": {"start": "no"}}, peers={"Heard": {"node": "Vote", "over": "ties"}})
    fit = fit_history(study, long({"Vote": 1 - np.array(votes)}, {"Vote": YES_NO}))

    def misfit(logits):
        chances = special.expit(logits)
        mixed = chances[1] + (chances[0] - chances[1]) * np.array(shares)
        return -np.log(np.where(votes[1:], mixed, 1 - mixed)).sum() - np.log(chances * (1 - chances)).sum()

    best = special.expit(optimize.minimize(misfit, [0, 0], method="Nelder-Mead", tol=1e-10).x)
    np.testing.assert_allclose(fit.network.tables["Vote"].probabilities[:, 0], best, atol=1e-5)


def test_a_schedule_and_a_message_to_listed_agents_are_known():
    village(4, 0, degree=3)
    nodes = {"Winter": node(), "Letter": node(), "Adopted": node(["Winter", "Letter"], np.full((2, 2), 0.5), 2)}
    letter = {"over": "ties", "rate": 0, "seeds": [{"target": [100, 101], "at": 2}], "levels": {"no": 0, "yes": 1}}
    study = adoption(nodes, steps=4, messages={"Letter": letter}, roots={"Winter": {"schedule": {0: "no", 3: "yes"}}})
    counts = counts_of(fit_history(study, wide([2, 4, 1, np.nan])), "Adopted")
    np.testing.assert_allclose(counts, [[[1, 1], [0, 2]], [[1, 1], [1, 4]]], atol=1e-9)


def test_a_trait_below_a_hidden_node_informs_it_and_does_not_count_at_every_step(caplog):
    old, _ = village(500, 5)
    times, _ = adopt(old, np.zeros((500, 500)), TRUTH * 3, 8, np.random.default_rng(5))
    nodes = {"Era": node(), "Frail": node(["Era"], [0.5, 0.5], 2), "Old": node(["Frail"], [0.9, 0.1], 2)}
    fit = fit_history(adoption(nodes | {"Adopted": node(["Frail"], [0.5, 0.5], 2)}, roots={}), wide(times))
    assert list(fit.learnt.cases) == ["Adopted"] and "The CPTs of Frail stay as they are" in caplog.text
    by_age = np.array([[0.9, 0.1], [0.1, 0.9]]) @ fit.network.tables["Adopted"].probabilities[:, 0]
    hazards = [(times[own] > 0).sum() / np.nan_to_num(times[own], nan=8).sum() for own in (old, ~old)]
    np.testing.assert_allclose(by_age, hazards, atol=0.003)


def test_only_the_promise_that_the_fit_breaks_is_dropped(caplog):
    times, _ = adopt(*village(600, 6), np.array([[0.02, 0.1, 0.3], [0.1, 0.25, 0.5]]), 8, np.random.default_rng(6))
    nodes = adoption_nodes(monotone={"Old": "same", "Friends": "opposite"})
    network = fit_history(adoption(nodes), wide(times), out="out").network
    assert "breaks the `monotone` of Adopted in Old" in caplog.text
    for one in (network, bnsoc.load("out/networks/network.yaml")):
        assert one.tables["Adopted"].monotone == {"Friends": "opposite"} and not one.monotonicity_breaches()


def test_a_tracked_node_that_bears_on_nothing_shown_may_be_left_out(caplog):
    times, counts = adopt(*village(100, 7), TRUTH, 8, np.random.default_rng(7))
    tracked = {"Adopted": {"start": "no", "keeps": "yes"}, "Glad": {"start": "drawn"}}
    fit = fit_history(
        adoption(adoption_nodes() | {"Glad": node(["Adopted"], [0.9, 0.2])}, tracked=tracked), wide(times)
    )
    np.testing.assert_allclose(counts_of(fit, "Adopted"), counts, atol=1e-8)
    assert "does not show Glad" in caplog.text


def test_forecast_bands_cover_what_happens_across_truths_from_the_prior():
    (old, ties), rng, prior = village(250, 8), np.random.default_rng(8), TRUTH / 2 + 0.02
    study, forecasts = adoption(adoption_nodes(prior, 30)), []
    for seed in range(150):
        times, _ = adopt(old, ties, rng.beta(30 * prior, 30 * (1 - prior)), 8, rng)
        forecast = fit_history(study.replace(seed=seed), wide(times), until=2, runs=200, workers=1).forecast
        np.testing.assert_allclose(forecast["observed"], [(times <= step).mean() for step in range(9)])
        np.testing.assert_allclose(forecast[["low", "high"]][:3].T, [forecast["observed"][:3]] * 2)
        forecasts.append(forecast[3:])
    later = pd.concat(forecasts)
    covered = later["observed"].between(later["low"] - 1e-9, later["high"] + 1e-9).groupby(later["step"]).mean()
    assert covered.min() > 0.9 and 0.92 < covered.mean() < 0.985  # 150 truths: a standard error of 0.018


def test_a_forecast_keeps_the_people_and_ties_of_a_recorded_run_whatever_the_workers():
    drawn = {"survey": None, "agents": 200, "traits": {"Old": {"shares": {"yes": 0.7, "no": 0.3}}}, "replicates": 3}
    drawn |= {"graphs": {"ties": {"kind": "random", "degree": 3}}, "record": {"history": True}}
    certain = adoption_nodes([[0, 1, 1], [0, 0, 1]], 1e12)
    study = adoption(certain, drawn, [{"agents": 4, "state": "yes"}])
    history = study.run().history().query("replicate == 2")
    one, two = (fit_history(study, history, until=1, runs=40, workers=count).forecast for count in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one["observed"].nunique() > 4
    np.testing.assert_allclose(one[["low", "high"]].T, [one["observed"]] * 2)


def test_a_forecast_past_the_end_of_the_record_observes_nothing():
    times, _ = adopt(*village(100, 9), TRUTH, 5, np.random.default_rng(9))
    fit = fit_history(adoption(), wide(times), until=5, runs=50)
    assert fit.forecast["observed"].isna().tolist() == [False] * 6 + [True] * 3
    assert "The forecast is untested" in fit.report()


def test_a_history_that_starts_otherwise_than_the_study_says_so(caplog):
    times, _ = adopt(*village(200, 0), TRUTH, 8, np.random.default_rng(0))
    fit_history(adoption(), wide(times))
    assert "keeps its own start" not in caplog.text
    times[:20] = 0
    by_shares = {"Adopted": {"start": {"shares": {"yes": 0.1, "no": 0.9}}, "keeps": "yes"}}
    fit_history(adoption(tracked=by_shares), wide(times))
    assert "keeps its own start" not in caplog.text
    fit_history(adoption(), wide(times))
    assert "or set `start: {shares: {yes: 10.00%, no: 90.00%}}`" in caplog.text
