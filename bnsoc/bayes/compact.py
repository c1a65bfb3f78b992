"""Whole tables from a few rows."""

from collections.abc import Sequence

import numpy as np

from bnsoc.core.arrays import Floats


def ladder_table(sizes: Sequence[int], weights: Sequence[float], rungs: Floats) -> Floats:
    """Interpolate between evenly spaced `rungs` at the weighted mean of the parents' ranks."""
    position = np.zeros(sizes)
    for rank, size, weight in zip(np.indices(sizes, sparse=True), sizes, weights, strict=True):
        scaled = rank / max(size - 1, 1)
        position += abs(weight) * (scaled if weight >= 0 else 1 - scaled)
    # Rounding lands a position that is on a rung exactly there, so that the rung's zeros stay zeros.
    height = np.round(position / np.abs(weights).sum() * (len(rungs) - 1), 12)
    below = np.minimum(height.astype(int), len(rungs) - 2)
    share = (height - below)[..., None]
    return (1 - share) * rungs[below] + share * rungs[below + 1]


def noisy_max_table(leak: Floats, effects: Sequence[Floats]) -> Floats:
    """The strongest of independent effects, where the first state is the strongest and the last is absent.

    `effects` has an array for each parent, with a row for each of its states.
    """
    at_most = _at_most(leak)
    for effect in effects:
        at_most = at_most[..., None, :] * _at_most(effect)
    return np.maximum(-np.diff(at_most, append=0), 0)


def _at_most(rows: Floats) -> Floats:
    return rows[..., ::-1].cumsum(axis=-1)[..., ::-1]
