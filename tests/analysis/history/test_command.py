import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnsoc
from bnsoc import fit_history
from tests.analysis.history.villages import adopt, adoption, adoption_nodes, village, wide
from tests.support import ROOT

KOREA = ROOT / "studies/data/korea"
TIMES = "--times", "adopted", "--state", "Adopted=yes"


def test_the_korean_history_gives_the_counts_that_were_made_directly(cli):
    printed = cli("fit", "family_planning", KOREA / "women.csv", *TIMES, "--out", "out", "--format", "csv").stdout
    rows = pd.read_csv(io.StringIO(printed))
    assert rows["cases"].tolist() == [1457, 716, 986, 1732, 760, 1452]
    np.testing.assert_allclose(rows["Adopted=yes"] * rows["confidence"] - 1, [37, 37, 87, 173, 107, 232])
    assert "# 1457 cases" in Path("out/cpts/family_planning/Adopted.yaml").read_text()
    shutil.move("out", "elsewhere")
    assert bnsoc.Study.load("elsewhere/studies/family_planning.yaml").uncertainty.draws == 200
    assert Path("elsewhere/studies/data/korea/LICENSE.md").read_bytes() == (KOREA / "LICENSE.md").read_bytes()


def test_a_copy_has_its_licence_and_cautions_and_its_forecast_holds_the_last_four_years(cli):
    cli("copy", "family_planning", ".")
    assert "do not prove influence" in Path("studies/data/korea/README.md").read_text()
    assert "Thomas W. Valente" in Path("studies/data/korea/LICENSE.md").read_text()
    command = "fit", "family_planning", "studies/data/korea/women.csv", *TIMES, "--until", 6
    assert "is an input" in cli(*command, "--out", ".", "--force", status=1).stderr
    assert "holds 4 of the 4 points kept back after step 6" in cli(*command, "--out", "out").stdout
    forecast = pd.read_csv("out/forecast.csv")
    assert list(forecast) == ["step", "measure", "low", "median", "high", "observed"]
    assert forecast["observed"][7:].round(3).tolist() == [0.487, 0.538, 0.607, 0.643]
    assert "holds 4 of the 4 points" in Path("out/report.html").read_text("utf-8")
    assert not Path("out/studies/data").exists()
    assert "what differs: until" in cli(*command[:-1], 5, "--out", "out", status=1).stderr


def test_a_shared_name_means_the_study_for_a_history_and_the_network_for_cases(cli, write):
    pd.read_csv(KOREA / "women.csv").rename(columns={"adopted": "Adopted=yes"}).to_csv("wide.csv")
    assert "7,103 cases" in cli("fit", "family_planning", "wide.csv", "--out", "a").stdout
    cases = write("cases.csv", "Sons,Friends,Adopted\n1,0,yes\n")
    assert "Fitted 1 case " in cli("fit", "family_planning", cases, "--out", "b", "--confidence", 1).stderr
    assert "is a network" in cli("fit", "networks/family_planning", "wide.csv", *TIMES, "--out", "c", status=1).stderr
    assert "none under `tracked`" in cli("fit", "studies/gene_meme", "wide.csv", "--out", "c", status=1).stderr
    assert not Path("c").exists()


def test_each_village_has_its_most_named_woman_on_the_list():
    women, named = pd.read_csv(KOREA / "women.csv"), pd.read_csv(KOREA / "ties.csv")["source"].value_counts()
    best = women.loc[women["id"].map(named).fillna(0).groupby(women["village"]).idxmax(), "id"]
    (seeds,) = bnsoc.Study.load("family_planning").variants[-1].rule.tracked["Adopted"].seeds
    assert sorted(map(int, seeds.target)) == sorted(best)


def assert_written_study_is_the_fitted_one(fit, path, monkeypatch):
    path, expected = Path(path).resolve(), fit.study.replace(uncertainty={"draws": 3}).run().table
    monkeypatch.chdir(Path.cwd().parent)
    found = bnsoc.Study.load(path, {"uncertainty.draws": 3}).run().table
    pd.testing.assert_frame_equal(found.select_dtypes("number"), expected.select_dtypes("number"))


def test_the_written_study_finds_every_file_and_does_not_undo_the_fit(write, monkeypatch):
    times, _ = adopt(*village(60, 0), np.full((2, 3), 0.1), 4, np.random.default_rng(0))
    bnsoc.save(bnsoc.Network(adoption_nodes()), "own net.yaml")
    bnsoc.save(bnsoc.Network(adoption_nodes(np.array([[0.5, 0.2, 0.2], [0.2, 0.2, 0.2]]))), "other.yaml")
    write("few.csv", "source,target\n100,101\n")
    study = """
        title: "yes: #1 [and] 'more'"
        Survey: {Path: ../people.csv, id: id}
        graphs: {network: {kind: file, path: ../ties.csv, directed: true}}
        rule:
          kind: diffusion
          network: ../own net.yaml
          tracked: {Adopted: {start: no, keeps: yes}}
          roots: {Friends: {count: {Adopted: yes}, over: network}}
        cpts: {Adopted.table.yes.none: [0.9, 0.1]}
        policies:
          base:
          lonely: {graphs.network: {kind: file, path: ../few.csv, directed: true}}
          other: {rule.network: ../other.yaml}
        sweep: {graphs.network.path: [../ties.csv, ../few.csv]}
        steps: 4
    """
    fit = fit_history(bnsoc.Study.load(write("mine/s.yaml", study)), wide(times), out="deep/out")
    base, _, other = (variant.network.tables["Adopted"].probabilities for variant in fit.study.first_point)
    assert base[0, 0, 0] < 0.3 and other[0, :2, 0].tolist() == [0.9, 0.2]
    assert bnsoc.Study.load("deep/out/studies/s.yaml").title == "yes: #1 [and] 'more'"
    assert_written_study_is_the_fitted_one(fit, "deep/out/studies/s.yaml", monkeypatch)


def test_a_study_made_of_python_objects_is_written_too(monkeypatch):
    times, _ = adopt(*village(60, 1), np.full((2, 3), 0.1), 8, np.random.default_rng(1))
    rule = adoption().rule.replace(tracked={"Adopted": bnsoc.Tracked(start="no", keeps="yes")})
    graphs = {"ties": bnsoc.graphs.File(path=Path("ties.csv"), directed=True)}
    study = bnsoc.Study(
        survey=bnsoc.Survey(table=pd.read_csv("people.csv"), id="id"), graphs=graphs, rule=rule, steps=8
    )
    fit = fit_history(study, wide(times), out="out")
    assert_written_study_is_the_fitted_one(fit, "out/studies/study.yaml", monkeypatch)


@pytest.mark.parametrize("until", [0, 10, 11])
def test_until_must_leave_steps_on_both_sides(cli, until):
    result = cli("fit", "family_planning", KOREA / "women.csv", *TIMES, "--until", until, "--out", "out", status=1)
    assert f"before the study's last, 10, not {until}" in result.stderr
