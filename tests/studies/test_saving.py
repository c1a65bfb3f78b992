"""A saved study gives the table of the one in memory, from any folder."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bnsoc
from bnsoc import graphs
from bnsoc.files.bundled import bundled
from tests.analysis.calibration.models import REACHED, curve
from tests.support import files_here, refusal, yes_no


def assert_saved_whole(study, monkeypatch, force=False):
    study.save(path := Path("kept/study.yaml"), force)
    path = path.resolve()
    monkeypatch.chdir(Path.cwd().parent)
    found, expected = (one.run().table for one in (bnsoc.Study.load(path), study))
    swept = list(study.sweep)
    pd.testing.assert_frame_equal(found.drop(columns=swept), expected.drop(columns=swept))


def spread(graph, **keys):
    message = bnsoc.Message(over="g", rate=0.3, seeds=2)
    return bnsoc.Study(graphs={"g": graph}, rule=bnsoc.Diffusion(messages={"News": message}), steps=4, **keys)


@pytest.mark.parametrize("name", bundled("studies"))
def test_a_bundled_study(name, monkeypatch):
    assert_saved_whole(bnsoc.Study.load(name, {"replicates": 2, "steps": 2}), monkeypatch)


@pytest.mark.parametrize("directed", [True, False])
def test_a_study_of_python_objects(directed, monkeypatch):
    ties = nx.relabel_nodes(nx.gnm_random_graph(30, 40, seed=1, directed=directed), lambda node: f"é {7 * node % 30}")
    nx.set_edge_attributes(ties, {edge: 1 + number / 3 for number, edge in enumerate(ties.edges)}, "weight")
    survey = pd.DataFrame({"id": sorted(ties), "Old": ["yes", "no", None] * 10, "w": np.linspace(0.1, 1, 30)})
    network = yes_no(News=0.5, Old=0.3, Buys=(["News", "Old"], [[0.9, 0.5], [0.2, 0.1]]))
    study = spread(graphs.from_networkx(ties), survey=bnsoc.Survey(table=survey, id="id", weight="w"), replicates=3)
    policies = {
        "usual": {},
        "other": {"rule.network": network.with_cpt("Old", {"table": [0.8, 0.2]})},
        "dense": {"graphs.g": graphs.Gamma(matrix=np.tri(30))},
    }
    changes = {"rule.network": network, "rule.messages.News.levels": {"no": 0, "yes": 1}, "policies": policies}
    assert_saved_whole(study.override(changes | {"sweep": {"rule.messages.News.rate": np.arange(2) / 4}}), monkeypatch)


@pytest.mark.parametrize("stored", [True, False])
def test_a_calibrated_study(stored, monkeypatch):
    priors = {"draws": 20, "parameters": {"rule.messages.News.rate": {"between": [0.1, 0.5]}}}
    study = spread(graphs.from_networkx(nx.cycle_graph(40)), uncertainty=priors)
    found = bnsoc.calibrate(study, curve(study, REACHED), out="fit" if stored else None)
    assert_saved_whole(study.replace(uncertainty={"posterior": "fit"}) if stored else found.study, monkeypatch)


def test_nothing_is_replaced_unasked_and_what_a_file_cannot_hold_is_named():
    study = bnsoc.Study.load("vaccine")
    for name in ("one.yaml", "two.yaml"):
        study.save(name)
    before = files_here()
    assert "already exists" in refusal(study.replace(steps=1).save, "one.yaml")
    assert "ends in .yaml" in refusal(study.save, "one")
    assert "has its own `save`" in refusal(bnsoc.save, study, "three.yaml")
    assert "graphs.g has no ids" in refusal(spread(graphs.Random().build(5)).save, "three.yaml")
    by_position = study.override({"cpts.Uptake.table": np.full((2, 2, 2), 0.5)})
    assert "a file names its rows" in refusal(by_position.save, "three.yaml")
    assert files_here() == before


def test_saving_over_a_studys_own_file_keeps_the_files_that_it_still_reads(monkeypatch):
    first, second = (graphs.from_networkx(nx.gnm_random_graph(30, 60, seed=seed)) for seed in (1, 2))
    spread(first).save("kept/study.yaml")
    changed = bnsoc.Study.load("kept/study.yaml").replace(policies={"old": {}, "new": {"graphs.g": second}})
    assert_saved_whole(changed, monkeypatch, force=True)


@pytest.mark.parametrize(
    "changes",
    [
        {"cpts.Uptake.confidence": None, "uncertainty": {"draws": 3}},
        {"sweep": {"rule.messages.Rumour.shares_for": [None, 1], "cost": pd.Series([1.5, 2])}},
        {"sweep": {"cpts.Access.table": np.array([[0.9, 0.1], [0.2, 0.8]])}},
        {"cpts.Benefit.ladder.rows": np.array([[0.9, 0.1], [0.2, 0.8]])},
        {
            "survey": bnsoc.Survey(table=pd.DataFrame({"Trust": "low", "X": [1, 2, np.nan]}), path=None),
            "record.by": "X",
        },
    ],
)
def test_values_that_python_writes_its_own_way(changes, monkeypatch):
    assert_saved_whole(bnsoc.Study.load("vaccine", {"replicates": 2, "steps": 3} | changes), monkeypatch)
