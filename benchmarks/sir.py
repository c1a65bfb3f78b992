"""Starsim as a peer: infection and recovery on a given graph."""

import os
from typing import Any

import numpy as np

import bnsoc

Ends = tuple[np.ndarray, np.ndarray]


def ends_of(graph: bnsoc.Influence) -> Ends:
    """Each tie once."""
    sources, targets, _ = graph.edges()
    return sources[sources < targets].astype(np.int64), targets[sources < targets].astype(np.int64)


def starsim() -> Any:
    os.environ["STARSIM_INSTALL_FONTS"] = "0"
    import starsim

    return starsim


def simulation(ends: Ends, agents: int, steps: int, rate: float, recovery: float, seeded: float, seed: int) -> Any:
    ss, rng = starsim(), np.random.default_rng(seed)

    class Illness(ss.SIR):
        def set_progression(self, uids: Any) -> None:
            """Starsim lets agents recover before they infect, so the step of infection does not count."""
            self.ti_recovered[uids] = self.ti + rng.geometric(recovery, len(uids)) + self.sim.initialized

    class Ties(ss.Network):
        def step(self) -> None:
            pass

    ties = Ties(p1=ends[0], p2=ends[1], beta=np.ones(len(ends[0]), np.float32))
    illness = Illness(beta=ss.prob(rate, unit=ss.years(1)), init_prev=ss.bernoulli(seeded))
    return ss.Sim(
        n_agents=agents, diseases=illness, networks=ties, dur=steps - 1, rand_seed=seed, verbose=0, copy_inputs=False
    )
