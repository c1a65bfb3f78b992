"""The loops of diffusion.

An agent's `clock` is 0 until it has the message, and then the step of receipt plus 1. `arrivals` lists the first
`reached` agents of each run in order of receipt. A carrier's hazard h reaches a contact with chance 1 - exp(-W h).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bnsoc.core.arrays import Bools, Floats, Ints
from bnsoc.core.kernels import inlined, kernel
from bnsoc.graphs.storage import Ties, weight_of
from bnsoc.simulation.streams import Keys, shuffle_front, uniform


class Spread(NamedTuple):
    clock: Ints
    arrivals: Ints
    reached: Ints


class Queue(NamedTuple):
    """The carriers who may still reach someone on one graph, and how many arrivals have joined them."""

    carriers: Ints
    length: Ints
    joined: Ints


@inlined
def _hazard(hazards: Floats, cases: Any, scales: Any, run: int, agent: int) -> float:
    """`cases` is None where belief plays no part, and `scales` where the rate is per contact."""
    hazard = hazards[0] if cases is None else hazards[cases[run, agent]]
    return hazard if scales is None else hazard * scales[agent]


@kernel
def seed(spread: Spread, eligible: Bools, count: int, keys: Keys, step: int, energies: Floats, totals: Floats) -> bool:
    """Also keeps each run's total energy right, and says whether any carrier's clock was restarted."""
    clock, arrivals, reached = spread
    pool, restarted = np.empty(clock.shape[1] + 1, np.uint32), False
    for run in range(len(clock)):
        mask, size = eligible[min(run, len(eligible) - 1)], 0
        for agent in range(len(mask)):
            pool[np.uint64(size)] = agent
            size += mask[agent]
        shuffle_front(keys[run], pool, size, count)
        for agent in pool[: min(count, size)]:
            if clock[run, agent]:
                totals[run] -= energies[step + 1 - clock[run, agent]]
                restarted = True
            else:
                arrivals[run, reached[run]] = agent
                reached[run] += 1
            clock[run, agent] = step + 1
            totals[run] += energies[0]
    return restarted


@kernel
def along_ties(
    spread: Spread, queue: Queue, before: Ints, ties: Ties, hazards: Floats, cases: Any, scales: Any, keys: Keys,
    step: int, oldest: int, last_chance: int,
) -> None:  # fmt: skip
    """On a sparse graph: visit the ties of the carriers alone, and drop those with nothing left to do."""
    starts, targets, weights = ties
    chance = hazard = 0.0
    for run in range(len(keys)):
        clock, arrivals, carriers, key = spread.clock[run], spread.arrivals[run], queue.carriers[run], keys[run]
        length, reached, kept = queue.length[run], spread.reached[run], 0
        for arrival in range(queue.joined[run], before[run]):
            carriers[length] = arrivals[arrival]
            length += 1
        for position in range(length):
            carrier = carriers[position]
            if clock[carrier] < oldest:
                continue
            own = _hazard(hazards, cases, scales, run, carrier)
            if own != hazard:
                hazard, chance = own, -math.expm1(-own)
            waiting = 0
            for tie in range(np.uint64(starts[carrier]), np.uint64(starts[carrier + 1])):
                target, draw = targets[tie], uniform(key, tie)
                since = clock[target]
                if len(weights):
                    exposure = weights[tie] * hazard
                    heard = since == 0 and draw < exposure and draw < -math.expm1(-exposure)
                else:
                    heard = (since == 0) & (draw < chance)
                clock[target] = since + heard * (step + 1)
                arrivals[np.uint64(reached)] = target
                reached += heard
                waiting += (since == 0) ^ heard
            carriers[np.uint64(kept)] = carrier
            kept += (waiting > 0) & (clock[carrier] > last_chance)
        queue.length[run], queue.joined[run], spread.reached[run] = kept, before[run], reached


@kernel
def between_blocks(
    spread: Spread,
    bounds: Ints,
    ties: Ties,
    hazards: Floats,
    cases: Any,
    scales: Any,
    keys: Keys,
    step: int,
    oldest: int,
) -> None:
    """On a well-mixed or concentric graph: pool each block's hazard, then draw once for each agent."""
    pooled = np.empty(len(bounds) - 1)
    for run in range(len(keys)):
        clock, arrivals, reached, key = spread.clock[run], spread.arrivals[run], spread.reached[run], keys[run]
        if reached == len(clock):
            continue
        for block in range(len(pooled)):
            total, carriers = 0.0, 0
            for agent in range(np.uint64(bounds[block]), np.uint64(bounds[block + 1])):
                sharing = (clock[agent] >= oldest) & (clock[agent] <= step)
                if cases is None and scales is None:
                    carriers += sharing
                else:
                    total += sharing * _hazard(hazards, cases, scales, run, agent)
            pooled[block] = total + carriers * hazards[0] if carriers else total
        for block in range(len(pooled)):
            exposure = 0.0
            for tie in range(ties.starts[block], ties.starts[block + 1]):
                exposure += weight_of(ties.weights, tie) * pooled[ties.blocks[tie]]
            if exposure > 0:
                chance = -math.expm1(-exposure)
                for agent in range(np.uint64(bounds[block]), np.uint64(bounds[block + 1])):
                    heard = (clock[agent] == 0) & (uniform(key, agent) < chance)
                    clock[agent] += heard * (step + 1)
                    arrivals[np.uint64(reached)] = agent
                    reached += heard
        spread.reached[run] = reached


@kernel
def add_digit(base: Ints, clock: Ints, digits: Ints, absent: int, now: int, per_tick: int, index: Ints) -> None:
    """index = base + the digit for each agent's age, which is now - per_tick * clock."""
    base, clock, index = base.reshape(-1), clock.reshape(-1), index.reshape(-1)
    for agent in range(len(clock)):
        since = clock[agent]
        digit = digits[np.uint32(now - per_tick * since)]
        index[agent] = base[agent] + (digit if since else np.uint32(absent))
