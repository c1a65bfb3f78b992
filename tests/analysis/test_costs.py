import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnsoc
from bnsoc.analysis.comparison import frontier
from bnsoc.analysis.revision import compare_versions
from bnsoc.reports.cost_section import cost_section, information_section
from bnsoc.reports.finding import finding
from bnsoc.reports.page import render
from bnsoc.reports.sensitivity_section import sensitivity_section
from bnsoc.reports.wording import judgement, verdict
from tests.analysis.offers import OFFER, campaign
from tests.support import refusal


def test_costs_are_added_up_and_held_against_the_extra_outcome():
    table = campaign().run().compare()
    assert_allclose(table["cost"], [0, 20, 140])
    assert_allclose(table["cost_per_unit"], [np.nan, 20 / 5, 140 / 20])
    assert "net_benefit" not in table
    assert table["p_best"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(("worth", "best"), [(3, [1, 0, 0]), (4, [0.5, 0.5, 0]), (6, [0, 1, 0]), (9, [0, 0, 1])])
def test_net_benefit_decides_the_chance_of_being_best(worth, best):
    result = campaign({"outcome.worth": worth}).run()
    table = result.compare()
    assert_allclose(table["net_benefit"], worth * np.array([10, 15, 30]) - [0, 20, 140])
    assert table["p_best"].tolist() == best
    assert result.acceptability([worth])["p_best"].tolist() == best
    pd.testing.assert_frame_equal(campaign().run().compare(worth=worth), table)


def test_an_outcome_to_lower_is_negated():
    harm = {"cpts.Buys.table.heard": [0.4, 0.6], "cpts.Buys.table.unheard": [0.9, 0.1]}
    table = campaign(harm | {"outcome.goal": "min", "outcome.worth": 6}).run().compare()
    assert_allclose(table["net_benefit"], -6 * np.array([90, 85, 70]) - [0, 20, 140])
    assert_allclose(table["cost_per_unit"], [np.nan, 4, 7])
    assert table["p_best"].tolist() == [0, 1, 0]


def test_only_agents_who_were_really_seeded_cost():
    seeds = [
        {"agents": 40, "cost": 3, "target": {"Age": "old"}},
        {"agents": 40, "cost": 1, "target": {"Age": "old"}, "at": 1, "fresh": True},
    ]
    result = campaign({"policies": {"none": {}, "old": {"rule.messages.Offer.seeds": seeds}}}).run()
    assert result.compare()["cost"].tolist() == [0, 40 * 3 + 10 * 1]


def test_a_swept_cost_keeps_its_own_column():
    result = campaign({"sweep": {"cost": [0, 50]}, "policies.none.cost": 0, "outcome.worth": 6}).run()
    table = result.compare()
    assert table["cost"].tolist() == [0, 0, 0, 50, 50, 50]
    assert table["cost_"].tolist() == [0, 20, 140, 0, 70, 140]
    assert "\u201cfew\u201d when that is 0; \u201cnone\u201d when that is 50" in finding(result).headline


def test_the_interval_of_net_benefit_is_the_paired_t_interval():
    result = campaign({"rule.messages.Offer.rate": 0.1, "outcome.worth": 4}).run()
    bought = result.table.query("step == 3").pivot_table("Buys", "replicate", "policy", observed=True)
    test = stats.ttest_rel(400 * bought["many"] - 140, 400 * bought["none"])
    row = result.compare().iloc[2]
    assert_allclose(row[["net_difference_low", "net_difference_high"]].astype(float), test.confidence_interval())


@pytest.mark.parametrize("uncertainty", [None, {"draws": 5}])
@pytest.mark.parametrize("over", ["mean", "final", "max"])
def test_another_measure_is_compared_as_if_the_study_had_named_it(over, uncertainty):
    keys = {"sweep": {"rule.messages.Offer.rate": [0.1, 0.3]}, "uncertainty": uncertainty}
    outcome = {"measure": "offer.reached", "over": over, "goal": "min"}
    found = campaign(keys | {"outcome.worth": 5}).run().compare(**outcome)
    pd.testing.assert_frame_equal(found, campaign(keys | {"outcome": outcome}).run().compare())


def test_a_mean_over_steps_that_were_not_kept_is_refused():
    every = campaign({"rule.messages.Offer.rate": 0.2, "outcome.over": "mean"})
    whole, some = every.run(), every.override({"record.every": 2}).run()
    assert "`record.every` kept only some" in refusal(some.compare, "Offer.reached")
    assert "`record.every` kept only some" in refusal(some.compare, over="max")
    for keys in ({"measure": "buys", "goal": "min"}, {"measure": "Offer.reached", "over": "final"}):
        pd.testing.assert_frame_equal(some.compare(**keys), whole.compare(**keys))


def test_slips_in_a_comparison_are_named():
    result = campaign({"outcome": None}).run()
    assert "no `outcome`" in refusal(result.compare)
    assert "Buys" in refusal(result.compare, "Byus")
    assert "final" in refusal(result.compare, "Buys", over="last")
    assert "worth" in refusal(campaign, {"outcome.worth": -1})
    assert result.compare("Buys")["p_best"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(("worth", "best"), [(3, "none"), (6, "few"), (9, "many")])
def test_every_verdict_names_the_policy_of_the_highest_net_benefit(worth, best):
    result = campaign({"outcome.worth": worth}).run()
    assert verdict(result).startswith(f"The policy {best} has the highest net benefit")
    assert finding(result).headline.startswith(f"The net benefit is highest with \u201c{best}\u201d")
    assert "none up to a worth of 4, few from there to 8 and many above that" in judgement(result)


def test_the_frontier_is_where_the_best_policy_changes():
    rng = np.random.default_rng(0)
    for benefits, costs in rng.normal(size=(50, 2, 6)):
        switches, policies = zip(*frontier(benefits, costs), strict=True)
        for worth in rng.lognormal(0, 2, 20):
            assert policies[np.searchsorted(switches, worth) - 1] == (worth * benefits - costs).argmax()


def test_the_chance_against_worth_is_that_of_a_comparison_at_each_worth():
    result = campaign({"uncertainty": {"draws": 50}, "sweep": {"rule.messages.Offer.rate": [0, 0.1]}}).run()
    curve = result.acceptability([2, 5, 8])
    for worth, rows in curve.groupby("worth"):
        assert_allclose(rows["p_best"], result.compare(worth=worth)["p_best"], atol=0.002)
    assert curve["p_best"].between(0.05, 0.95).any()


def test_an_edit_changes_the_best_policy_by_net_benefit():
    weaker = OFFER.with_probabilities({"Buys": np.array([[0.3, 0.7], [0.1, 0.9]])})
    priced, plain = (
        compare_versions(campaign(keys), OFFER, weaker, bnsoc.Study.run) for keys in ({"outcome.worth": 6}, {})
    )
    assert (priced.verdict, plain.verdict) == ("The best policy changes from few to none", "The best policy stays many")
    assert_allclose(priced.table["new_net_benefit"], [60, 52, -32])


@pytest.mark.parametrize("changes", [{}, {"outcome.goal": "min"}, {"policies.few.agents": 120}])
def test_sensitivity_breaks_even_where_the_net_benefits_are_equal(changes):
    study = campaign({"outcome.worth": 5} | changes)
    found, agents = bnsoc.study_sensitivity(study, "few"), study.variants[1].population.size
    sign = -1 if "outcome.goal" in changes else 1
    assert sign * 5 * agents * (0.1 + found.break_even) - 20 == pytest.approx(sign * 5 * 100 * 0.1)
    assert bool(len(found.flips())) == (not changes)
    assert bnsoc.study_sensitivity(campaign(), "few").flips().empty


@pytest.mark.parametrize(
    "changes",
    [
        {"uncertainty": {"draws": 50}},
        {"uncertainty": {"draws": 50}, "replicates": 1, "outcome.goal": "min"},
        {"sweep": {"rule.messages.Offer.rate": [0, 0.1]}},
        {"policies": None},
        {"outcome.worth": None},
    ],
)
def test_the_report_has_a_section_on_costs(changes):
    result = campaign({"outcome.worth": 6, "plots": ["Buys"]} | changes).run()
    sections = [cost_section(result), information_section(result)]
    page = render("", "", sections)
    assert "Is it worth the cost?" in page and "nan" not in re.sub(r'"data:[^"]*"', "", page)
    has_curve = not {"replicates", "sweep", "policies"} & set(changes)
    assert ("chance of being best, against the worth" in page) == has_curve
    assert ("Is it worth finding out more?" in page) == ("uncertainty" in changes)
    assert not cost_section(campaign({"policies": None}).run()).blocks


def test_the_command_prints_net_benefit_and_the_value_of_information(cli, write):
    nodes = "{Buys: {states: [yes, no], scores: [1, 0], cpt: {table: [0.5, 0.5], confidence: 8}}}"
    write("shop.yaml", f"nodes: {nodes}")
    policies = "{none: {cpts.Buys.table: [0, 1]}, open: {cost: 4000}}"
    write(
        "study.yaml",
        "agents: 1000\nsteps: 0\nreplicates: 3\nrule: {kind: diffusion, network: shop.yaml}\n"
        "uncertainty: {draws: 400}\n"
        f"policies: {policies}\noutcome: {{measure: Buys, worth: 10}}",
    )
    shown = cli("run", "study.yaml", "--out", "out").stdout
    assert "The policy open has the highest net benefit" in shown
    exact = stats.beta(4, 4).expect(lambda share: 4000 - 10_000 * share, ub=0.4)
    assert float(re.search(r"^Buys +([\d.]+) +[\d.]+$", shown, re.MULTILINE)[1]) == pytest.approx(exact, rel=0.3)
    assert pd.read_csv("out/comparison.csv")["cost"].tolist() == [0, 4000]


@pytest.mark.parametrize("over", ["final", "max"])
@pytest.mark.parametrize("seeds", [0, 10])
def test_a_row_flips_the_choice_between_populations_of_two_sizes(seeds, over):
    """Without seeds, no row moves the difference in outcome at all."""
    told = {"rule.messages.Offer.seeds": seeds}
    policies = {"small": told, "big": told | {"agents": 500, "cost": 300}}
    study = campaign({"policies": policies, "outcome.worth": 10, "outcome.over": over})
    found = bnsoc.study_sensitivity(study)
    (row,) = found.flips().itertuples()
    assert row.key == "cpts.Buys.table.unheard" and found.net.value == pytest.approx(100)
    for chance, end in zip(stats.beta(3, 27).ppf([0.025, 0.975]), (row.net_low, row.net_high), strict=True):
        edited = study.override({row.key: [chance, 1 - chance]}).run().compare()
        assert end == pytest.approx(edited["net_difference"][1])
    assert row.net_low < 0 < row.net_high
    assert "A plausible change to 1 row flips" in found.remarks()[-1]
    assert "1 row of the model flips" in render("", "", [sensitivity_section(found, study)])


def test_a_row_that_moves_only_the_cost_of_a_seeding_can_flip_the_choice():
    ill = {"states": ["yes", "no"], "cpt": {"table": [0.45, 0.55], "confidence": 10}}
    seeds = [{"agents": 40, "cost": 10, "when": {"measure": "Ill=yes", "above": 0.47}}]
    study = campaign(
        {"policies": {"none": {}, "ready": {"rule.messages.Offer.seeds": seeds, "cost": -50}}}
        | {"outcome": {"measure": "Ill=yes", "worth": 1}},
        bnsoc.Network({"Offer": {"states": ["heard", "unheard"]}, "Ill": ill}),
    )
    low, high = (
        study.override({"cpts.Ill.table": [chance, 1 - chance]}).run().compare()["net_difference"][1]
        for chance in (0.4, 0.5)
    )
    found = bnsoc.study_sensitivity(study)
    assert (low, high) == (50, -350) and not found.table["slope"].any()
    assert found.net.slopes["Ill"][0] == pytest.approx((high - low) / 0.1)
    assert found.flips()["node"].tolist() == ["Ill"]


def test_a_lead_is_told_from_a_break_even_point_close_by():
    study = campaign({"outcome.worth": 7.1})
    page = render("", "", [sensitivity_section(bnsoc.study_sensitivity(study, "many"), study)])
    assert "is 20.00 more per 100" in page and f"break even at {140 / 7.1:.2f} more per 100" in page


@pytest.mark.parametrize(
    ("cost", "said"), [(1, "cheaper for no loss"), (5, "no difference"), (9, "dearer for no gain")]
)
def test_the_cost_table_tells_a_saving_from_a_waste(cost, said):
    result = campaign({"policies": {"usual": {"cost": 5}, "other": {"cost": cost}}}).run()
    assert said in render("", "", [cost_section(result)])
