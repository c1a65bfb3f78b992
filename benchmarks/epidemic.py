"""Infection and recovery as a tracked node, against Starsim on the same random graph."""

from typing import Any

import numpy as np

import bnsoc
from benchmarks import sir
from benchmarks.measuring import Figure, against, in_new_process, in_turns, peak_gigabytes, require_same_mean

STEPS, DEGREE, RATE, RECOVERY, SEEDED = 60, 10, 0.06, 0.2, 0.005
STATES = ["well", "ill", "immune"]


def study(graph: Any, agents: int, seed: int) -> bnsoc.Study:
    recovering = [0, 1 - RECOVERY, RECOVERY]
    table = {
        "well": {"yes": "ill", "no": "well"},
        "ill": {"yes": recovering, "no": recovering},
        "immune": {"yes": "immune", "no": "immune"},
    }
    nodes = {
        "Was": {"states": STATES},
        "Exposed": {"states": ["yes", "no"]},
        "Health": {"states": STATES, "parents": ["Was", "Exposed"], "cpt": {"table": table}},
    }
    rule = bnsoc.Diffusion(
        network=bnsoc.Network(nodes),
        tracked={"Health": {"start": "well", "seeds": [{"state": "ill", "agents": round(SEEDED * agents)}]}},
        memory={"Was": "Health"},
        roots={"Exposed": {"contact": {"Health": "ill"}, "over": "ties", "rate": RATE, "state": "yes"}},
    )
    return bnsoc.Study(agents=agents, graphs={"ties": graph}, rule=rule, steps=STEPS, seed=seed)


def _ours(graph: Any, agents: int, seed: int) -> float:
    return 1 - study(graph, agents, seed).run().table["Health=well"].iloc[-1]


def _starsim(ends: sir.Ends, agents: int, seed: int) -> float:
    sim = sir.simulation(ends, agents, STEPS, RATE, RECOVERY, SEEDED, seed)
    return 1 - sim.run().results.illness.n_susceptible[-1] / agents


def _one(agents: int, turns: int, repeats: int) -> list[Figure]:
    graph = bnsoc.graphs.Random(degree=DEGREE).build(agents)
    ends = sir.ends_of(graph)
    sizes: tuple[list[float], list[float]] = [], []
    works = [
        lambda seed: sizes[0].append(_ours(graph, agents, seed)),
        lambda seed: sizes[1].append(_starsim(ends, agents, seed)),
        lambda seed: _ours({"kind": "random", "degree": DEGREE}, agents, seed),
    ]
    ours, theirs, drawing = in_turns(works, turns, repeats)
    require_same_mean(*sizes)
    job = f"an epidemic among {agents:,} agents (final size {np.mean(sizes[0]):.3f}; Starsim's {np.mean(sizes[1]):.3f})"
    return [
        against(job, ours, "Starsim", theirs),
        against("the same, if bnsoc alone also draws the graph", drawing, "Starsim", theirs),
    ]


def _largest(agents: int) -> Figure:
    assert _ours({"kind": "random", "degree": DEGREE}, agents, 0) > 0.5
    return Figure(f"an epidemic among {agents:,} agents, with its graph: memory", f"{peak_gigabytes():.2f} GB", "", "")


def measure() -> list[Figure]:
    return [*_one(20_000, 9, 11), *_one(1_000_000, 3, 1), in_new_process(_largest, 10_000_000)]
