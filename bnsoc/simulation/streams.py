"""Named random streams.

A draw is a hash of (seed, replicate, stream name, step, position), so it does not depend on the policy, the batch,
the worker or on what else was drawn.
"""

import hashlib
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnsoc.core.arrays import Floats, Ints, code_type
from bnsoc.core.kernels import inlined, kernel

Keys = NDArray[np.uint64]
Shape = int | tuple[int, ...] | None


@kernel
def bits(key: Any, position: Any) -> Any:
    """64 random bits: SplitMix64's output at `position` of the sequence that starts at `key`."""
    z = np.uint64(key) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(key: Any, position: Any) -> float:
    """In [0, 1)."""
    return np.int64(bits(key, position) >> np.uint64(11)) * 2.0**-53  # type: ignore[return-value]


@kernel
def normal(key: Any, position: Any) -> float:
    """Uses the draws at 2 * position and the next."""
    radius = math.sqrt(-2 * math.log(1 - uniform(key, 2 * position)))
    return radius * math.cos(2 * math.pi * uniform(key, 2 * position + 1))


class Streams:
    """Each method returns an array (runs, agents), or (runs, *shape). One name gives one array within a step."""

    def __init__(self, seed: int, replicates: Sequence[int], agents: int) -> None:
        self.seed, self.replicates, self.agents = seed, np.array(replicates, np.int64), agents
        self.step = 0

    def keys(self, name: str) -> Keys:
        """A key per run, from which a kernel draws with `uniform(key, position)`."""
        keys = np.empty(len(self.replicates), np.uint64)
        _derive(_root(self.seed, name), self.replicates, self.step, keys)
        return keys

    def uniform(self, name: str, shape: Shape = None) -> Floats:
        draws = self._empty(shape, float)
        _fill_uniform(self.keys(name), draws.reshape(len(draws), -1))
        return draws

    def normal(self, name: str, shape: Shape = None) -> Floats:
        draws = self._empty(shape, float)
        _fill_normal(self.keys(name), draws.reshape(len(draws), -1))
        return draws

    def integers(self, name: str, high: int, shape: Shape = None) -> Ints:
        """From 0 to high - 1."""
        return (self.uniform(name, shape) * high).astype(np.intp)

    def choice(self, name: str, weights: Sequence[float] | Floats, shape: Shape = None) -> Ints:
        """Positions in `weights`, in proportion to them."""
        cumulative = np.cumsum(weights, dtype=float)
        draws = self._empty(shape, code_type(len(cumulative)))
        _fill_choice(self.keys(name), cumulative[:-1] / cumulative[-1], draws.reshape(len(draws), -1))
        return draws

    def _empty(self, shape: Shape, kind: Any) -> Any:
        shape = self.agents if shape is None else shape
        return np.empty((len(self.replicates), *(shape if isinstance(shape, tuple) else (shape,))), kind)


@lru_cache(maxsize=1024)
def _root(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:8], signed=True)


@kernel
def _derive(root: int, replicates: Ints, step: int, keys: Keys) -> None:
    for run in range(len(keys)):
        keys[run] = bits(bits(root, replicates[run]), step)


@kernel
def _fill_uniform(keys: Keys, draws: Floats) -> None:
    for run in range(len(keys)):
        key = keys[run]
        for position in range(draws.shape[1]):
            draws[run, position] = uniform(key, position)


@kernel
def _fill_normal(keys: Keys, draws: Floats) -> None:
    for run in range(len(keys)):
        for position in range(draws.shape[1]):
            draws[run, position] = normal(keys[run], position)


@inlined
def count_at_most(cumulative: Floats, length: int, value: float) -> int:
    """How many of the first `length` ascending numbers are at most `value`, without a branch on the data."""
    first = 0
    while length > 1:
        half = length >> 1
        first += half * (cumulative[np.uint64(first + half - 1)] <= value)
        length -= half
    return first + (length > 0 and cumulative[np.uint64(first)] <= value)


@kernel
def _fill_choice(keys: Keys, cuts: Floats, draws: Ints) -> None:
    for run in range(len(keys)):
        key = keys[run]
        for position in range(draws.shape[1]):
            draws[run, position] = count_at_most(cuts, len(cuts), uniform(key, position))


@inlined
def shuffle_front(key: Any, items: Any, length: int, count: int) -> None:
    """Make the first `count` of `length` items a random sample in random order. A larger count extends a smaller."""
    for position in range(min(count, length)):
        other = np.uint64(position + int(uniform(key, position) * (length - position)))
        items[position], items[other] = items[other], items[position]
