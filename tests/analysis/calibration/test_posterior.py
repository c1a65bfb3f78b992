"""The posterior against exact ones, and as the uncertainty of a study."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnsoc
from tests.analysis.calibration.models import JOINED, RATE, REACHED, SPREAD, curve, joined_curve, joining
from tests.support import refusal

ASKED, AGREES = "cpts.Asked.table.yes", "cpts.Agrees.table.yes"
QUANTILES = [0.05, 0.5, 0.95]


def last_shares(study, policy="baseline"):
    table = study.run().table
    return table.loc[(table["step"] == study.steps) & (table["policy"] == policy), JOINED].to_numpy()


def test_a_row_with_a_confidence_gets_the_conjugate_posterior_and_the_forecast_its_predictions():
    study = joining({"table": [1, 0]}, {"table": [0.3, 0.7], "confidence": 10}, agents=200, steps=3)
    observed = pd.DataFrame({"step": [1, 2], JOINED: np.array([41, 71]) / 200})
    found = bnsoc.calibrate(study.replace(uncertainty={"draws": 1000}), observed)
    exact = stats.beta(3 + 71, 7 + 159 + 129)
    assert list(found.posterior) == [AGREES, "cpts.Agrees.table.no"]
    assert found.posterior[AGREES].quantile(QUANTILES).tolist() == pytest.approx(exact.ppf(QUANTILES), abs=0.005)
    predicted = stats.binom(200, 1 - (1 - exact.rvs(20_000, random_state=0)) ** 3).rvs(random_state=1) / 200
    last = found.forecast.iloc[-1][["low", "median", "high"]].tolist()
    assert last == pytest.approx(np.quantile(predicted, [0.025, 0.5, 0.975]), abs=0.015)


def test_a_sample_of_a_nodes_states_counts_once_however_many_of_them_are_given():
    priors = {"draws": 1000, "parameters": {AGREES: {"between": [0, 1]}}}
    study = joining({"table": [1, 0]}, {"table": [0.3, 0.7]}, agents=5000, steps=1, uncertainty=priors)
    observed = pd.DataFrame({"step": [1], JOINED: 12 / 40, "Joined=no": 28 / 40, "sample": 40})
    found = bnsoc.calibrate(study, observed)
    assert found.posterior[AGREES].quantile(QUANTILES).tolist() == pytest.approx(
        stats.beta(13, 29).ppf(QUANTILES), abs=0.015
    )
    predicted = stats.betabinom(40, 13, 29).ppf([0.025, 0.975]) / 40
    assert found.forecast.iloc[1][["low", "high"]].tolist() == pytest.approx(predicted, abs=0.026)


@pytest.fixture(scope="module")
def confounded(tmp_path_factory):
    """The data fix the product of a parameter and a drawn row, at 0.2."""
    priors = {"parameters": {ASKED: {"between": [0.2, 1]}}}
    study = joining({"table": [0.5, 0.5]}, {"table": [0.4, 0.6], "confidence": 12}, uncertainty=priors)
    folder = tmp_path_factory.mktemp("fit")
    return study, bnsoc.calibrate(study, joined_curve(0.2), out=folder), folder


def test_the_report_draws_one_entry_of_a_learned_row():
    study = joining({"table": [1, 0]}, {"table": [0.3, 0.7], "confidence": 10}, uncertainty={"draws": 50})
    page = bnsoc.calibrate(study, joined_curve(0.2)).report()
    assert "Agrees \u203a table \u203a yes" in page
    assert "Agrees \u203a table \u203a no" not in page


def test_drawn_rows_stay_with_their_parameters(confounded):
    study, found, folder = confounded
    products = found.posterior[ASKED] * found.posterior[AGREES]
    assert found.posterior[ASKED].std() > 0.1
    assert (products.median(), products.std()) == (pytest.approx(0.2, abs=0.005), pytest.approx(0, abs=0.012))
    shares = last_shares(found.study)
    assert (shares.mean(), shares.std()) == (pytest.approx(1 - 0.8**5, abs=0.01), pytest.approx(0, abs=0.03))
    assert last_shares(study).std() > 0.15
    stored = study.replace(uncertainty={"posterior": folder})
    pd.testing.assert_frame_equal(stored.run().table, found.study.run().table, check_exact=True)
    assert stored.run().table.groupby("draw")[ASKED].first().tolist() == found.posterior[ASKED].tolist()


def test_a_policy_or_a_sweep_that_sets_a_calibrated_row_keeps_its_departure_and_one_that_sets_a_parameter_wins(
    confounded,
):
    _, found, _ = confounded
    asked, agrees = found.posterior[ASKED], found.posterior[AGREES]
    study = found.study.override({"agents": 1000, "steps": 1, "replicates": 20, "uncertainty.draws": 40})
    odds = agrees / (1 - agrees) * (0.8 / 0.2) / (0.4 / 0.6)

    def by_draw(changed, query):
        return changed.run().table.query(f"step == 1 and {query}").groupby("draw")[JOINED].mean().to_numpy()

    policies = study.replace(policies={"baseline": {}, "keener": {AGREES: 0.8}, "all": {ASKED: 1}})
    keener = by_draw(policies, "policy == 'keener'")
    assert keener == pytest.approx((asked * odds / (1 + odds))[:40], abs=0.015)
    assert by_draw(policies, "policy == 'all'") == pytest.approx(agrees[:40], abs=0.015)
    assert by_draw(study.replace(sweep={AGREES: [0.4, 0.8]}), f"`{AGREES}` == 0.8") == pytest.approx(keener)


def test_a_drawn_surveys_weights_are_learned_and_kept():
    survey = pd.DataFrame({"Asked": ["yes"] * 20 + ["no"] * 20})
    study = joining({"table": [0.5, 0.5]}, {"table": [1, 0]}, steps=1, agents=4000, survey=survey, uncertainty={})
    found = bnsoc.calibrate(study, pd.DataFrame({"step": [1], JOINED: [0.6013]}), out="fit")
    shares = last_shares(study.replace(uncertainty={"posterior": "fit"}))
    assert last_shares(study).std() > 0.06
    assert (shares.mean(), shares.std()) == (pytest.approx(0.6013, abs=0.004), pytest.approx(0.0108, abs=0.003))
    assert "differs in seed (0 there, 1 here)" in refusal(found.study.replace, seed=1)
    assert "differs in survey" in refusal(found.study.replace, survey=survey[1:])


@pytest.fixture(scope="module")
def calibrated_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spread")
    (folder / "prior.yaml").write_text(SPREAD)
    (folder / "study.yaml").write_text(SPREAD.partition("uncertainty:")[0] + "uncertainty: {posterior: fit}\n")
    study = bnsoc.Study.load(folder / "prior.yaml")
    bnsoc.calibrate(study, curve(study, REACHED), out=folder / "fit")
    return folder


@pytest.fixture
def calibrated(calibrated_once, tmp_path):
    """A copy, since a study and its posterior may be moved."""
    shutil.copytree(calibrated_once, tmp_path / "moved")
    return "moved/study.yaml"


@pytest.mark.parametrize(
    "changes",
    [
        {"policies": {"as_now": {}, "more": {"rule.messages.News.seeds": 30, "cost": 5}}},
        {"steps": 40, "replicates": 3, "seed": 8, "cost": 2, "title": "Later", "record.by": "Age"},
        {"outcome": {"measure": REACHED}},
        {"rule.messages.News.seeds": [{"agents": 6, "cost": 3}]},
        {
            "rule.messages.News.seeds": [{"agents": 6}],
            "uncertainty.parameters.rule.messages.News.seeds.0.cost": {"between": [1, 2]},
        },
        {RATE: 0.5, "rule.messages.News.waning": 1, "graphs.ties.degree": "6.0"},
        {f"uncertainty.parameters.{RATE}": {"between": [0.02, 0.2]}},
        {"sweep": {"rule.messages.News.seeds": [6, 12]}},
    ],
)
def test_what_is_no_part_of_the_model_may_change(calibrated, changes):
    table = bnsoc.Study.load(calibrated, changes).run().table
    assert table.groupby("draw")[RATE].first().tolist() == pytest.approx(pd.read_csv("moved/fit/posterior.csv")[RATE])


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"agents": 400}, "agents (300 there, 400 here)"),
        ({"graphs.ties.degree": 7}, "graphs.ties.degree (6 there, 7 here)"),
        ({"rule.messages.News.shares_for": 2}, "rule.messages.News.shares_for (not given there, 2 here)"),
        ({"traits.Age": "young"}, "traits.Age"),
        ({f"uncertainty.parameters.{RATE}": {"between": [0.02, 0.3]}}, f"the prior of {RATE}"),
        (
            {"uncertainty.parameters.rule.messages.News.seeds": {"between": [1, 9]}},
            "the prior of rule.messages.News.seeds",
        ),
        ({"rule.messages": {"Other": {"over": "ties", "rate": 0.1, "seeds": 1}}}, f"its parameters ({RATE})"),
    ],
)
def test_a_posterior_from_another_study_is_refused_with_its_place(calibrated, changes, said):
    message = refusal(bnsoc.Study.load, calibrated, changes)
    assert message.startswith("moved/study.yaml:10: uncertainty.posterior: it is from another study, which differs in")
    assert said in message


def test_another_cpt_makes_another_study(confounded):
    assert "differs in cpts.Agrees" in refusal(confounded[1].study.override, {AGREES: 0.5})


def test_the_posteriors_files_are_inputs_of_the_study(calibrated, cli):
    cli("run", calibrated, "--out", "results")
    inputs = json.loads(Path("results/manifest.json").read_text())["inputs"]
    assert {"moved/fit/posterior.csv", "moved/fit/posterior.json"} <= set(inputs)
    pd.read_csv("moved/fit/posterior.csv")[:50].to_csv("moved/fit/posterior.csv", index=False)
    assert "holds the results of another study" in cli("run", calibrated, "--out", "results", status=1).stderr
    assert bnsoc.Study.load(calibrated).run().table["draw"].nunique() == 50


def test_a_posterior_that_is_missing_damaged_or_too_small_is_refused(calibrated, write):
    assert "there is no moved/nowhere/posterior.csv" in refusal(
        bnsoc.Study.load, calibrated, {"uncertainty.posterior": "nowhere"}
    )
    assert "draws: the posterior has 200" in refusal(bnsoc.Study.load, calibrated, {"uncertainty.draws": 201})
    assert "starts from the prior" in refusal(bnsoc.calibrate, calibrated, pd.DataFrame())
    write("moved/fit/posterior.csv", f"{RATE}\n0.1\n0.7\n")
    assert refusal(bnsoc.Study.load, calibrated).startswith(f"moved/fit/posterior.csv:3: {RATE} is '0.7', and must be")
    write("moved/fit/posterior.json", "[1, 2")
    assert refusal(bnsoc.Study.load, calibrated).startswith("moved/fit/posterior.json: the file is damaged")


def test_a_calibration_can_be_pickled(confounded):
    back = pickle.loads(pickle.dumps(found := confounded[1]))
    pd.testing.assert_frame_equal(back.study.run().table, found.study.run().table)
    assert back.report() == found.report()
