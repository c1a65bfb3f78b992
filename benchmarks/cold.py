"""The first question put to a large network that has just been loaded, against pyAgrum."""

import copy
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import bnsoc
from benchmarks.agrum import engine_of, evidence_of, model_of
from benchmarks.measuring import LARGE_NETWORKS, Figure, against, bnlearn_file, in_turns, timed, times
from benchmarks.sampling import question, sample

SLOW = 1.0
"""Seconds, above which pyAgrum is timed once, on all cores. Below, the two take turns, and it gets the better of one
thread and all."""


def _pyagrum(model: Any, nodes: list[str], threads: int, evidence: dict[str, int]) -> np.ndarray:
    kind, target = ("VariableElimination", nodes[0]) if len(nodes) == 1 else ("LazyPropagation", None)
    engine = engine_of(model, kind, target, threads)
    engine.setEvidence(evidence)
    return np.concatenate([engine.posterior(node).toarray() for node in nodes])


def _one(network: bnsoc.Network, everything: bool) -> tuple[float, float]:
    (target, leaves), model, cores = question(network), model_of(network), os.cpu_count() or 1
    nodes, case = list(network.nodes) if everything else [target], sample(network, 1, 0, leaves)
    states, (codes,) = case.iloc[0].to_dict(), evidence_of(case)
    ours, answers = timed(lambda fresh: fresh.query(nodes, states), lambda _: copy.copy(network))
    start = time.perf_counter()
    expected = _pyagrum(model, nodes, cores, codes)
    theirs = time.perf_counter() - start
    if theirs < SLOW:
        works = [lambda _, threads=threads: _pyagrum(model, nodes, threads, codes) for threads in {1, cores}]
        ours, *both = in_turns([lambda _: copy.copy(network).query(nodes, states), *works], 3, 3)
        theirs = min(both)
    np.testing.assert_allclose(np.concatenate(list(answers.values())), expected, atol=1e-9)
    return ours, theirs


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        networks = {name: bnsoc.load(bnlearn_file(name, folder)) for name in LARGE_NETWORKS}
    for job, everything in (("one cold query", False), ("all marginals", True)):
        results = {name: _one(network, everything) for name, network in networks.items()}
        mean = statistics.geometric_mean(theirs / ours for ours, theirs in results.values())
        yield Figure(f"{job}: geometric mean", "", "pyAgrum", times(mean))
        yield from (against(f"{job}, {name}", ours, "pyAgrum", theirs) for name, (ours, theirs) in results.items())
