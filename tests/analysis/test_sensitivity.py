import dataclasses
import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnsoc
from tests.analysis import offers
from tests.bayes.written_cpts import LADDER, LEVELS, PLAIN, network
from tests.support import with_key, yes_no


def difference_after_editing(path, old, new, study, policy, changes):
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))
    table = bnsoc.Study.load(study, changes).run().compare().set_index("policy")
    path.write_text(text)
    return table.loc[policy, "difference"]


@pytest.mark.parametrize("changes", [{}, {"rule.messages.HAdv.blend": True, "outcome.over": "final", "steps": 4}])
def test_study_slopes_equal_editing_the_file_and_rerunning(cli, tmp_path, changes):
    cli("copy", "gene_meme", ".")
    changes, study = changes | {"replicates": 6}, "studies/gene_meme.yaml"
    settings = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    table = pd.read_csv(
        io.StringIO(cli("sensitivity", study, "--policy", "concentric", *settings, "--format", "csv").stdout)
    )
    assert list(table.columns) == ["node", "row", "state", "value", "slope", "standard_error"]
    slope = table.set_index(["node", "row", "state"]).loc[("AdReact", "SocEco=medium, Ad=low", "low"), "slope"]
    path, old = tmp_path / "cpts/gene_meme/AdReact.yaml", "[0.1, 0.2, 0.7]"
    ends = [
        difference_after_editing(path, old, new, study, "concentric", changes) for new in (old, "[0.05, 0.1, 0.85]")
    ]
    assert slope == pytest.approx((ends[1] - ends[0]) / 0.15, rel=1e-7)
    assert slope != 0


def test_with_feedback_the_slope_is_a_central_difference(cli, tmp_path):
    cli("copy", "vaccine", ".")
    changes, study = {"replicates": 4, "agents": 400, "steps": 16, "outcome.measure": "Uptake"}, "studies/vaccine.yaml"
    found = bnsoc.study_sensitivity(bnsoc.Study.load(study, changes), "mailing")
    path, old = tmp_path / "cpts/vaccine/Worry.yaml", "[0.85, 0.15]"
    low, same, high = (
        difference_after_editing(path, old, new, study, "mailing", changes)
        for new in ("[0.8125, 0.1875]", old, "[0.8875, 0.1125]")
    )
    assert found.value == pytest.approx(same)
    assert_allclose(found.slopes["Worry"][1, 0], np.array([1, -1]) * (high - low) / 0.075, rtol=1e-7)
    assert (found.table.query("node == 'Worry'")["standard_error"] > 0).all()
    assert all(re.fullmatch(r"cpts/vaccine/\w+\.yaml:\d+", where) for where in found.rows_to_ask_about()["where"])
    assert len(found.rows_to_ask_about()) == 5


def campaign(one, measure="Y=bad", replicates=4, rule=None, policies=None, **more):
    messages = {"A": {"over": "all", "rate": 0.02, "seeds": 0}}
    return bnsoc.Study(
        agents=60,
        graphs={"all": "random"},
        rule=bnsoc.Diffusion(network=one, messages=messages, **(rule or {})),
        replicates=replicates,
        outcome={"measure": measure, "over": "final"},
        policies=policies or {"quiet": {}, "told": {"rule.messages.A.seeds": 5}},
        **{"steps": 3, **more},
    )


def test_a_written_row_is_moved_in_each_policy_that_has_it():
    def study(one):
        told = {"rule.messages.A.seeds": 5, "rule.network": with_key(one, "Y.ladder.rows.2", [0.2, 0.2, 0.6])}
        return campaign(one, policies={"quiet": {}, "told": told})

    one = network(ladder=LADDER)
    found = bnsoc.study_sensitivity(study(one))
    entries = found.table.query("node == 'Y' and state == 'mild'").set_index("row")
    assert sorted(entries.index) == ["ladder row 1", "ladder row 2", "ladder row 3", "ladder row 3 (in told)"]
    for number in range(3):
        entry = entries.loc[f"ladder row {number + 1}"]
        edited = with_key(one, f"Y.ladder.rows.{number}.mild", entry["value"] + 0.1)
        assert entry["slope"] == pytest.approx((study(edited).run().compare()["difference"][1] - found.value) / 0.1)


def test_a_small_hazard_gets_a_small_step():
    table = {"ill": dict.fromkeys(LEVELS, "ill"), "well": {"high": "well", "medium": "well", "low": [0.01, 0.99]}}
    health = {"states": ["ill", "well"], "parents": ["Was", "A"], "cpt": {"table": table}}
    one = bnsoc.Network(
        {"A": {"states": LEVELS}, "Was": {"states": ["ill", "well"], "cpt": {"table": "well"}}, "Y": health}
    )
    policies = {"none": {"steps": 0}, "long": {}}
    study = campaign(one, "Y=ill", 1, {"memory": {"Was": "Y"}}, policies, steps=99)
    found = bnsoc.study_sensitivity(study)
    assert found.value == pytest.approx(0.99 - 0.99**100)
    assert found.slopes["Y"][1, 2, 0] == pytest.approx(100 * 0.99**99 - 1, rel=0.015)
    assert "With one replicate, the error of this ranking is unknown." in found.remarks()


@pytest.mark.parametrize(("chance", "flips"), [(0.55, True), (0.9, False)])
def test_a_row_flips_the_choice_if_its_interval_reaches_the_other_policy(chance, flips):
    cpt = {"table": {"high": [chance, 1 - chance], "medium": "bad", "low": [0.5, 0.5]}, "confidence": {"high": 20}}
    one = bnsoc.Network({"A": {"states": LEVELS}, "Y": {"states": ["bad", "good"], "parents": ["A"], "cpt": cpt}})
    found = bnsoc.study_sensitivity(campaign(one, steps=0))
    assert found.policies == ("quiet", "told")
    assert found.flips()["key"].tolist() == ["cpts.Y.table.high"] * flips
    low = found.rows_to_ask_about()["low"][0]
    assert low == pytest.approx((stats.beta(20 * chance, 20 * (1 - chance)).ppf(0.025) - 0.5) * 5 / 60)
    assert ("A plausible change to 1 row flips" in found.remarks()[-1]) == flips
    assert len(dataclasses.replace(found, break_even=found.value).flips()) == 1


def test_the_error_of_a_doubt_is_its_spread_across_seeds():
    cpt = {"table": {"high": [0.7, 0.3], "medium": "bad", "low": [0.5, 0.5]}, "confidence": {"high": 20}}
    one = bnsoc.Network({"A": {"states": LEVELS}, "Y": {"states": ["bad", "good"], "parents": ["A"], "cpt": cpt}})
    rows = pd.concat(
        bnsoc.study_sensitivity(campaign(one, replicates=7, seed=seed, steps=1)).rows_to_ask_about()
        for seed in range(100)
    )
    assert np.sqrt((rows["doubt_error"] ** 2).mean()) == pytest.approx(rows["doubt"].std(), rel=0.2)


def test_a_rival_that_changes_a_cpt_leaves_the_world_before_the_study_alone():
    def study(chance):
        seen = {"table": {"yes": [chance, 1 - chance], "no": [0.2, 0.8]}}
        nodes = {
            "Cause": {"states": ["yes", "no"], "cpt": {"table": [0.4, 0.6]}},
            "Seen": {"states": ["yes", "no"], "parents": ["Cause"], "scores": [1, 0], "cpt": seen},
        }
        return bnsoc.Study(
            agents=2,
            traits={"Seen": "yes"},
            rule=bnsoc.Diffusion(network=bnsoc.Network(nodes)),
            policies={"as_is": {}, "some": {"cpts.Seen.table.no": [0.5, 0.5]}, "all": {"cpts.Seen.table.no": "yes"}},
            outcome={"measure": "Seen"},
            steps=0,
        )

    low, high = (study(chance).run().compare()["mean"].diff()[2] for chance in (0.45, 0.55))
    found = bnsoc.study_sensitivity(study(0.5), "all", against="some")
    assert found.policies == ("some", "all")
    assert found.slopes["Seen"][0, 0] == pytest.approx((high - low) / 0.1) and high != low


def test_a_row_that_holds_a_parameter_has_its_priors_mean_and_range():
    key = "cpts.Buys.table.heard.yes"
    study = offers.campaign({"uncertainty.parameters": {key: {"between": [0, 0.4], "best": 0.1}}})
    found, prior = bnsoc.study_sensitivity(study, "few"), stats.beta(2, 4, scale=0.4)
    (row,) = found.rows_to_ask_about().query("row == 'Offer=heard'").itertuples()
    assert found.value == pytest.approx(0.1 * (prior.mean() - 0.1), abs=3e-4)
    assert row.doubt == pytest.approx(0.1 * prior.std(), rel=0.04) and row.flips


def test_after_a_calibration_slopes_are_those_of_the_calibrated_model():
    rate = "rule.messages.Offer.rate"
    keys = {
        "agents": 2000,
        "rule.messages.Offer.seeds": 100,
        "policies": {"few": {}, "none": {"rule.messages.Offer.seeds": 0}},
    }
    truth = offers.campaign(keys | {rate: 0.3, "cpts.Buys.table.heard.yes": 0.75, "replicates": 1, "seed": 7})
    observed = truth.run().table.query("policy == 'few'")[["step", "Offer.reached", "Buys"]]
    study = offers.campaign(keys | {"uncertainty.parameters": {rate: {"between": [0, 0.4]}}})
    calibration = bnsoc.calibrate(study, observed)
    found, entry = bnsoc.study_sensitivity(calibration.study), calibration.posterior["cpts.Buys.table.heard.yes"]
    assert found.value == pytest.approx(calibration.study.run().compare()["difference"][1], rel=0.03)
    assert abs(found.value) > 1.5 * abs(bnsoc.study_sensitivity(study).value)
    (row,) = found.rows_to_ask_about().query("row == 'Offer=heard'").itertuples()
    assert row.doubt == pytest.approx(abs(found.slopes["Buys"][0, 0]) * entry.std(ddof=0))


def spread_of_the_difference(study):
    return study.run().spread()["sd_cpts"][1]


@pytest.mark.parametrize(
    ("cpt", "key"),
    [({"ladder": LADDER}, "cpts.Y.table.high.no.bad"), ({"table": PLAIN}, "cpts.Y.table.high.no.mild")],
    ids=["in a row that a ladder makes", "one of three states"],
)
def test_the_doubt_of_a_parameter_is_the_spread_of_the_runs(cpt, key):
    priors = {"draws": 4000, "parameters": {key: {"between": [0.05, 0.9]}}}
    study = campaign(network(**cpt), steps=0, uncertainty=priors)
    (row,) = bnsoc.study_sensitivity(study).rows_to_ask_about().itertuples()
    assert row.row == "A=high, B=no" and row.doubt == pytest.approx(spread_of_the_difference(study), rel=0.01)
    assert [row.low, row.high] == pytest.approx(
        study.run().compare().loc[1, ["difference_low", "difference_high"]].tolist(), abs=0.02 * row.doubt
    )


@pytest.mark.parametrize("chance", [0.22, 0.02])
def test_a_row_and_a_policys_numbers_for_it_are_one_doubt_as_in_the_runs(chance):
    one = bnsoc.Network({"Y": {"states": ["bad", "good"], "cpt": {"table": [0.25, 0.75], "confidence": 10}}})
    policies = {"usual": {}, "helped": {"cpts.Y.table.bad": chance}}
    keys = {"outcome": {"measure": "Y=bad"}, "uncertainty": {"draws": 4000}, "replicates": 2}
    study = bnsoc.Study(agents=2, steps=0, rule=bnsoc.Diffusion(network=one), policies=policies, **keys)
    (row,) = bnsoc.study_sensitivity(study).rows_to_ask_about().itertuples()
    ends = study.run().compare().loc[1, ["difference_low", "difference_high"]].tolist()
    assert not row.flips and row.doubt == pytest.approx(spread_of_the_difference(study), rel=0.06)
    assert [row.low, row.high] == pytest.approx(ends, abs=0.25 * row.doubt)


def test_the_calibrated_weights_of_a_survey_count():
    one = yes_no(Old=0.5, Told=0.5, Buys=(["Told", "Old"], [[1, 0], [0, 0]]), outputs=["Buys"])
    study = bnsoc.Study(
        agents=4000,
        survey=pd.DataFrame({"Old": ["yes"] * 3 + ["no"] * 7}),
        rule=bnsoc.Diffusion(network=one),
        policies={"told": {"traits.Told": "yes"}, "untold": {"traits.Told": "no"}},
        outcome={"measure": "Buys=yes"},
        steps=0,
        replicates=5,
        uncertainty={},
    )
    calibrated = bnsoc.calibrate(study, pd.DataFrame({"step": [0], "Buys=yes": [0.5013]})).study
    assert bnsoc.study_sensitivity(calibrated).value == pytest.approx(-0.5, abs=0.015)
