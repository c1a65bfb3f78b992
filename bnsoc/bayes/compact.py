"""The compact forms, which make a whole table from a few rows.

A form takes rows (..., `count`, states) to (..., cells, states), where a cell is one combination of the parents'
states, in the order of the flattened table. What it makes is affine in each of its rows.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnsoc.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class LadderForm:
    """Interpolates between evenly spaced rows at the weighted mean of the parents' ranks."""

    count: int
    weights: Floats
    """One for each parent."""
    ranks: Sequence[Floats]
    """For each parent, the rank of each of its states, from 0 to 1."""

    def paths(self) -> Iterator[tuple[str, ...]]:
        """Where each row stands in a CPT file."""
        return (("ladder", "rows", str(number)) for number in range(self.count))

    def names(self) -> Iterator[str]:
        return (f"ladder row {number + 1}" for number in range(self.count))

    def expand(self, rows: Floats, weights: Floats | None = None) -> Floats:
        """`weights` (..., parents) replace the ladder's own."""
        weights = self.weights if weights is None else weights
        position = np.zeros((*weights.shape[:-1], 1))
        for parent, rank in enumerate(self.ranks):
            weight = weights[..., parent, None]
            part = np.abs(weight) * np.where(weight >= 0, rank, 1 - rank)
            position = (position[..., None] + part[..., None, :]).reshape(
                *weights.shape[:-1], position.shape[-1] * len(rank)
            )
        height = (position / np.abs(weights).sum(axis=-1, keepdims=True) * (self.count - 1))[..., None]
        # A position that is on a row lands exactly there, so that the row's zeros stay zeros.
        height = np.where(np.abs(height - height.round()) < 1e-12, height.round(), height)
        height = height.reshape((1,) * (rows.ndim - height.ndim) + height.shape)
        below = np.minimum(height.astype(int), self.count - 2)
        lower, upper = (np.take_along_axis(rows, below + step, axis=-2) for step in (0, 1))
        return (1 - (height - below)) * lower + (height - below) * upper


@dataclass(frozen=True, eq=False)
class NoisyMaxForm:
    """The strongest of independent effects. Its rows are the leak, then an effect for each state of each parent."""

    parents: Mapping[str, Sequence[str]]
    strongest_first: Ints
    """The node's states, down to the absent one."""

    @property
    def count(self) -> int:
        return 1 + sum(map(len, self.parents.values()))

    def paths(self) -> Iterator[tuple[str, ...]]:
        """Where each row stands in a CPT file."""
        yield "noisy_max", "leak"
        for parent, states in self.parents.items():
            yield from (("noisy_max", "causes", parent, state) for state in states)

    def names(self) -> Iterator[str]:
        return (f"effect of {path[2]}={path[3]}" if path[2:] else "leak" for path in self.paths())

    def expand(self, rows: Floats, weights: None = None) -> Floats:
        ends = np.cumsum([1, *map(len, self.parents.values())])[:-1]
        leak, *effects = np.split(rows[..., self.strongest_first], ends, axis=-2)
        table = noisy_max_table(leak[..., 0, :], effects)
        cells = math.prod(map(len, self.parents.values()))
        return table.reshape(*rows.shape[:-2], cells, rows.shape[-1])[..., np.argsort(self.strongest_first)]


Form = LadderForm | NoisyMaxForm


def noisy_max_table(leak: Floats, effects: Sequence[Floats]) -> Floats:
    """(..., an axis per parent, states), where the first state is the strongest and the last is absent.

    `leak` is (..., states), and `effects` has an array (..., the parent's states, states) for each parent.
    """
    at_most = _at_most(leak)
    for earlier, effect in enumerate(effects):
        at_most = at_most[..., None, :] * np.expand_dims(_at_most(effect), tuple(range(-2 - earlier, -2)))
    return np.maximum(-np.diff(at_most, append=0), 0)


def _at_most(rows: Floats) -> Floats:
    return rows[..., ::-1].cumsum(axis=-1)[..., ::-1]
