import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnsoc
from bnsoc.runs import runner
from bnsoc.runs.batches import Plan
from tests.runs.support import DRIFT
from tests.support import refusal

SOFT = {"replicates": 6, "agents": 400, "steps": 8, "rule.messages.Rumour.blend": True, "uncertainty": {"draws": 2}}


def same(found, expected):
    pd.testing.assert_frame_equal(found.table, expected.table, check_exact=True)
    pd.testing.assert_frame_equal(found.compare(), expected.compare(), check_exact=True)


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local:
        yield local


def test_threads_and_dask_give_one_table_though_a_worker_is_lost(cli, cluster, tmp_path, write):
    cli("copy", "vaccine", "mine")
    study = bnsoc.Study.load("mine/studies/vaccine.yaml", SOFT)
    bnsoc.load_plugin(write("mine/rules.py", DRIFT))
    (tmp_path / "mine").rename(tmp_path / "gone")
    expected = study.run(workers=1, batch_size=2)
    same(study.run(workers=2, batch_size=2), expected)
    victim, killed = next(iter(cluster.workers.values())).pid, threading.Event()

    def kill_once(_):
        if not killed.is_set():
            killed.set()
            os.kill(victim, 9)

    same(study.run(scheduler=cluster.scheduler_address, batch_size=2, progress=kill_once), expected)
    assert killed.is_set()
    drift = bnsoc.Study(agents=2, rule={"kind": "drift", "speed": 2}, steps=1)
    assert drift.run(scheduler=cluster.scheduler_address).table["place"].tolist() == [0, 2]


def test_tracked_states_are_alike_on_dask_and_after_resuming(cluster):
    changes = {"agents": 200, "replicates": 4, "steps": 25, "record.history": True, "uncertainty": {"draws": 2}}
    study = bnsoc.Study.load("flu", changes)
    expected = study.run(workers=1)
    study.run(out="out", batch_size=1)
    for path in sorted(Path("out/batches").iterdir())[::2]:
        path.unlink()
    for found in (study.run(scheduler=cluster.scheduler_address, batch_size=3), study.run(out="out", batch_size=1)):
        same(found, expected)
        pd.testing.assert_frame_equal(found.history(), expected.history())
    assert len(pd.read_csv("out/history.csv")) == len(expected.history())


def test_a_killed_run_resumes_to_the_same_files(cli, tmp_path):
    settings = ["--set", "uncertainty={draws: 12}", "--set", "record.every=30", "--set", "agents=4000"]
    batches = tmp_path / "killed/batches"
    with subprocess.Popen(
        [sys.executable, "-m", "bnsoc", "run", "vaccine", *settings, "--out", "killed"], stderr=subprocess.DEVNULL
    ) as process:
        while len(list(batches.glob("*.npz"))) < 3 and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    finished = {path: path.stat().st_mtime_ns for path in batches.glob("*.npz")}
    count = len(list(Plan(bnsoc.Study.load("vaccine", {"uncertainty": {"draws": 12}, "agents": 4000}).variants)))
    assert 3 <= len(finished) < count
    assert f"Resuming: {len(finished)} of {count}" in cli("run", "vaccine", *settings, "--out", "killed").stderr
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    cli("run", "vaccine", *settings, "--out", "whole", "--workers", "1")
    for name in ("results.csv", "comparison.csv"):
        assert Path("killed", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_full_disk_loses_no_finished_batch(monkeypatch, tmp_path, caplog):
    study, save, room = bnsoc.Study.load("gene_meme", {"replicates": 4, "steps": 3}), np.savez, [2]

    def save_while_there_is_room(file, *arrays, **options):
        file.write(b"" if room[0] else b"half")
        if not room[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        room[0] -= 1
        save(file, *arrays, **options)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", save_while_there_is_room)
        assert "No space left on device" in refusal(study.run, 1, out="out", batch_size=2)
    assert len(list((tmp_path / "out/batches").iterdir())) == 2
    same(study.run(out="out", batch_size=2), study.run())
    assert "2 of 6 batches" in caplog.text


def test_a_folder_is_not_taken_from_another_study_or_from_a_user(cli, write, tmp_path):
    small = ["--set", "replicates=2", "--set", "steps=2", "--set", "plots=Act"]
    cli("copy", "gene_meme", ".")
    cli("run", "studies/gene_meme.yaml", *small, "--out", "out")
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert (manifest["study"]["replicates"], len(manifest["inputs"])) == (2, 6)
    before = Path("out/results.csv").read_bytes()
    path = tmp_path / "cpts/gene_meme/AdReact.yaml"
    path.write_text(path.read_text().replace("[0.0, 0.1, 0.9]", "[0.1, 0.1, 0.8]"))
    assert "another study" in cli("run", "studies/gene_meme.yaml", *small, "--out", "out", status=1).stderr
    assert Path("out/results.csv").read_bytes() == before
    cli("run", "studies/gene_meme.yaml", *small, "--out", "out", "--force")
    assert Path("out/results.csv").read_bytes() != before
    notes = write("theirs/results.csv", "my own")
    assert "already exists" in cli("run", "gene_meme", "--out", "theirs", status=1).stderr
    assert notes.read_text() == "my own"


def test_a_slip_in_the_outcome_does_not_claim_the_folder(cli, tmp_path):
    said = cli("run", "gene_meme", "--set", "outcome.measure=Acts", "--out", "out", status=1).stderr
    assert "did you mean 'Act'?" in said
    assert not (tmp_path / "out").exists()


def test_large_results_go_to_disk_and_stream_back(monkeypatch):
    study = bnsoc.Study.load("gene_meme", {"replicates": 5, "steps": 4, "uncertainty": {"draws": 3, "confidence": 9}})
    expected = study.run()
    monkeypatch.setattr(runner, "MAX_NUMBERS_IN_MEMORY", 0)
    result = study.run(batch_size=2)
    same(result, expected)
    pd.testing.assert_frame_equal(pd.concat(result.chunks(), ignore_index=True), expected.table)


@pytest.mark.parametrize(
    "line",
    [
        "factor: ClassVar[float] = {}",
        "_factor: float = {}\n    factor = property(lambda self: self._factor)",
        "factor = cached_property(lambda self: {})",
        "held: ClassVar = [Lock(), {{'a', 'b'}}, Enum('Mood', {{'calm': {}}})]",
    ],
)
def test_a_run_does_not_resume_after_a_constant_of_a_notebooks_class_has_changed(line):
    def study(number):
        script = {"__name__": "__main__"}
        exec("from enum import Enum; from functools import *; from threading import *; from typing import *", script)
        exec(DRIFT.replace("    def start", f"    {line.format(number)}\n\n    def start"), script)
        return bnsoc.Study(agents=1, rule=script["Drift"](speed=1), steps=1)

    study(1).run(out="out")
    study(1).run(out="out")
    assert "another study" in refusal(study(5).run, out="out")


def test_a_run_does_not_resume_after_a_scripts_global_has_changed():
    script = {"__name__": "__main__", "FACTOR": 1}
    exec(DRIFT.replace("self.speed", "FACTOR * self.speed"), script)
    study = bnsoc.Study(agents=1, rule=script["Drift"](speed=1), steps=1)
    study.run(out="out")
    study.run(out="out")
    script["FACTOR"] = 5
    assert "another study" in refusal(study.run, out="out")


def test_a_brief_run_on_the_callers_thread_gives_the_table_of_any_other(monkeypatch):
    study = bnsoc.Study.load("gene_meme", {"replicates": 4})
    expected = study.run(workers=2).table
    monkeypatch.setattr("threading.Thread", None)
    assert study.run().table.equals(expected)


@pytest.mark.parametrize("out", [None, "out"])
def test_a_pickled_result_needs_none_of_its_files(out):
    changes = {"agents": 50, "replicates": 3, "steps": 4, "record": {"history": True, "agents": True}}
    result = bnsoc.Study.load("flu", changes).run(out=out, batch_size=2)
    pickled, history = pickle.dumps(result), result.history()
    shutil.rmtree("out", ignore_errors=True)
    back = pickle.loads(pickled)
    same(back, result.study.run())
    pd.testing.assert_frame_equal(back.history(), history)
    assert "<h2" in back.report()
