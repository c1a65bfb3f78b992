import numpy as np
import pandas as pd
import pytest

import bnsoc
from bnsoc.reports.finding import finding
from bnsoc.reports.forecast_section import held_in_words
from bnsoc.reports.wording import remarks, verdict, what_is_counted
from tests.analysis.offers import campaign
from tests.support import yes_no

RATE, SEEDS = "rule.messages.Offer.rate", "rule.messages.Offer.seeds"
SURVEY = {"traits": None, "survey": {"table": pd.DataFrame({"Age": ["young", "old"] * 50})}}


@pytest.mark.parametrize(
    ("changes", "counted", "given"),
    [
        ({}, "chance and the random graphs", "the CPTs, the rule's numbers and the model's structure"),
        ({"graphs.g.fixed": True}, "chance;", "the fixed graphs"),
        (SURVEY, "chance and the random graphs;", "the survey"),
        (SURVEY | {"uncertainty": {}}, "the survey's sampling error", "the other CPT rows"),
        (SURVEY | {"uncertainty": {}, "agents": None}, "the CPT rows that have a confidence;", "the survey"),
        ({"uncertainty": {"confidence": 5}}, "doubt about the CPTs", "they take the rule's numbers"),
        ({"uncertainty.parameters": {RATE: {"between": [0, 1]}}}, "1 uncertain parameter", "the rule's other numbers"),
        ({"uncertainty": {}, "replicates": 1}, "all the chance of a single run", "the model's structure"),
    ],
)
def test_a_sentence_says_what_is_counted_and_what_is_not(changes, counted, given):
    first, second = what_is_counted(campaign(changes)).split(";")
    assert counted in f"{first};" and given in second


@pytest.mark.parametrize("uncertainty", [None, {"draws": 20}])
def test_one_replicate_gives_no_chance_of_being_best(uncertainty):
    result = campaign({"replicates": 1, "uncertainty": uncertainty}).run()
    assert result.compare()["p_best"].isna().all()
    assert verdict(result).endswith("too few runs to say how sure that is: `replicates` must be 2 or more.")
    assert ("no intervals" in what_is_counted(result.study)) == (uncertainty is None)


def test_two_replicates_that_vary_never_name_a_winner_without_a_hedge():
    lucky, exact = (campaign({"replicates": 2, RATE: rate}).run() for rate in (0.01, 0))
    assert lucky.compare()["p_best"].max() > 0.975
    assert "may agree by luck" in verdict(lucky) and "probably" in finding(lucky).headline
    assert verdict(exact).endswith("is over 99%.") and "probably" not in finding(exact).headline


@pytest.mark.parametrize("worth", [None, 7])
def test_differences_within_rounding_are_ties(worth):
    policies = {
        name: {"cpts.Buys.table.unheard.yes": chance}
        for name, chance in {"low": 0.1, "a": 0.3, "b": 0.3 + 1e-14}.items()
    }
    result = campaign({"policies": policies, "outcome.worth": worth}).run()
    assert result.outcomes(1).mean() != result.outcomes(2).mean()
    assert result.compare()["p_best"].tolist() == [0, 0.5, 0.5]
    assert verdict(result).startswith("The policies a, b tie")
    assert "which tie" in finding(result).headline


@pytest.mark.parametrize(
    ("policy", "remark"),
    [
        ({RATE: 0.5}, "The policy other changes nothing: its outcome is that of none in every run."),
        ({"cost": 5}, "The policy other changes nothing but the cost: its outcome is that of none in every run."),
        ({SEEDS: 1, "steps": 9}, "The policies run for different numbers of steps: none 3, other 9."),
        (
            {SEEDS: [{"agents": 70, "target": {"Age": "old"}}]},
            "Under other, the seeding of Offer reached 50 agents on average, not 70.",
        ),
    ],
)
def test_remarks_name_what_a_reader_might_miss(policy, remark):
    assert remarks(campaign({"policies": {"none": {}, "other": policy}}).run()) == [remark]


def test_a_sound_study_has_no_remarks():
    assert remarks(campaign({RATE: 0.1}).run()) == []


@pytest.mark.parametrize("worth", ["null", "100"])
@pytest.mark.parametrize(("draws", "judged"), [(4, False), (10, True)])
def test_the_printed_table_has_a_chance_of_being_best_only_where_the_verdict_does(cli, draws, judged, worth):
    settings = [f"uncertainty.draws={draws}", "replicates=3", "agents=100", f"outcome.worth={worth}"]
    printed = cli("run", "vaccine", *(f"--set={one}" for one in settings)).stdout
    assert ("p_best" in printed) == ("too few runs" not in printed) == judged


@pytest.mark.parametrize(("observed", "verb"), [(0.5, "holds"), (0.9, "misses")])
def test_a_forecast_of_one_point(observed, verb):
    forecast = pd.DataFrame({"step": [3], "measure": "x", "low": 0.4, "median": 0.5, "high": 0.6, "observed": observed})
    assert held_in_words(forecast, 2) == f"The 95% forecast {verb} the one point kept back after step 2."


def test_what_no_chance_touches_has_no_interval_and_no_spread():
    """Nobody passes the offer on, so replicates differ only in the order in which agents are summed."""
    result = campaign({"agents": 1000, "outcome.worth": 7}).run()
    assert 0 < np.ptp(result.outcomes(2)) < 1e-14
    rows = result.compare()
    for start in ("", "difference_", "net_difference_"):
        assert rows[f"{start}low"].tolist() == rows[f"{start}high"].tolist()
    assert "interval" not in " ".join(finding(result).details)
    spread = campaign({"agents": 1000, "uncertainty": {"draws": 5}}).run().spread()
    assert not spread[["sd_chance", "standard_error"]].any(axis=None) and spread["sd_cpts"].all()


def test_a_policy_that_is_likelier_to_be_best_than_the_leader_is_named():
    key = "cpts.Buys.table.unheard.yes"
    priors = {"draws": 1000, "parameters": {key: {"between": [0.001, 1], "scale": "log"}}}
    result = campaign({"policies": {"gamble": {}, "safe": {key: 0.1}}, "uncertainty": priors}).run()
    assert result.compare()["p_best"].tolist() == pytest.approx([1 / 3, 2 / 3], abs=0.05)
    assert verdict(result).startswith("The policy gamble") and "That of safe is higher" in verdict(result)


def test_a_policy_that_drops_the_outbreak_is_named_and_can_add_to_it_instead():
    jabs = {"state": "immune", "agents": "10%"}
    policies = {
        "none": {},
        "replaced": {"rule.tracked.Health.seeds": [jabs]},
        "added": {"rule.tracked.Health.seeds.1": jabs},
        "held": {"traits.Health": {"shares": {"immune": 0.1, "well": 0.9}}},
    }
    result = bnsoc.Study.load("flu", {"agents": 200, "steps": 2, "replicates": 2, "policies": policies}).run()
    starts = result.table.query("step == 0").groupby("policy", observed=True)[["Health=ill", "Health=immune"]].mean()
    assert starts.to_numpy()[:3] == pytest.approx(np.array([[0.05, 0], [0, 0.1], [0.05, 0.1]]))
    replaced, held = (line for line in remarks(result) if line.startswith("Under"))
    assert "replaced, the study's seeding of Health as ill is replaced" in replaced and "Health.seeds.1" in replaced
    assert "held, each agent is held in one state of Health at every step" in held


@pytest.mark.parametrize(("supported", "is_said"), [(120, True), (44, False)])
def test_a_baseline_that_a_policy_takes_far_from_the_survey_is_named(supported, is_said):
    network = yes_no(Heavy=0.5, Support=(["Heavy"], [0.2, 0.2]), outputs=["Support"])
    survey = pd.DataFrame({"Support": ["yes"] * supported + ["no"] * (200 - supported)})
    policies = {"now": {}, "outreach": {"cpts.Support.table.yes.yes": 0.5}}
    said = remarks(bnsoc.Study(survey=survey, rule=bnsoc.Diffusion(network=network), policies=policies, steps=0).run())
    assert [line.partition(":")[0] for line in said] == [
        "The traits have Support=yes for 60%, but the baseline for 20%"
    ] * is_said


@pytest.mark.parametrize(
    "changes",
    [
        {"uncertainty": {"draws": 5, "parameters": {"cpts.Support.table.no.yes": {"between": [0.55, 0.65]}}}},
        {
            "cpts.Support.table.no": [0.6, 0.4],
            "policies": {"all": {"traits.Heavy": "yes"}, "none": {"traits.Heavy": "no"}},
        },
    ],
    ids=["a prior that fits the answers", "a first policy that moves the node"],
)
def test_a_gap_that_is_not_the_networks_is_not_blamed_on_it(changes):
    network = yes_no(Heavy=0, Support=(["Heavy"], [0.2, 0.2]), outputs=["Support"])
    survey = pd.DataFrame({"Support": ["yes"] * 120 + ["no"] * 80})
    policies = {"now": {}, "outreach": {"cpts.Support.table.yes.yes": 0.5}}
    study = bnsoc.Study(survey=survey, rule=bnsoc.Diffusion(network=network), policies=policies, steps=0)
    assert remarks(study.run()) and not remarks(study.override(changes).run())


def test_a_sweep_of_the_outbreak_is_no_policy_that_drops_it():
    keys = {"agents": 100, "steps": 1, "replicates": 2, "sweep": {"rule.tracked.Health.seeds.0.agents": [0, 10]}}
    assert not any("replaced" in line for line in remarks(bnsoc.Study.load("flu", keys).run()))
