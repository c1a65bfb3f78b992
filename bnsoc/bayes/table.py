"""A conditional probability table, resolved to numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bnsoc.core.arrays import Array, Floats, frozen
from bnsoc.core.errors import Place, Problem

Row = tuple[int, ...]
Parents = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Table:
    """`probabilities` has an axis per parent, then the node's own states. `confidence` is NaN for an exact row."""

    probabilities: Floats
    confidence: Floats
    source: str = ""
    monotone: Mapping[str, str] = field(default_factory=dict)
    place: Place | None = None
    row_places: Array | None = None
    shared_as: str | None = None
    """What the copies of a part have in common: they are one estimate, so they are doubted as one."""

    def __post_init__(self) -> None:
        frozen(self.probabilities)
        frozen(self.confidence)

    @classmethod
    def uniform(cls, states: int, place: Place | None) -> "Table":
        return cls(np.full(states, 1 / states), np.array(np.nan), place=place)

    def rows(self) -> Iterator[Row]:
        return np.ndindex(self.probabilities.shape[:-1])

    def place_of(self, row: Row) -> Place | None:
        return (None if self.row_places is None else self.row_places[row]) or self.place

    def confidence_or(self, default: float | None) -> Floats:
        return self.confidence if default is None else np.where(np.isnan(self.confidence), default, self.confidence)


def row_name(parents: Parents, row: Iterable[Any]) -> str:
    return ", ".join(f"{parent}={states[state]}" for (parent, states), state in zip(parents.items(), row, strict=False))


def row_subject(node: str, parents: Parents, row: Iterable[Any]) -> str:
    given = row_name(parents, row)
    return f"{node} given {given}" if given else node


def shown(numbers: Iterable[float]) -> str:
    return "[" + ", ".join(f"{number:.6g}" for number in numbers) + "]"


def monotonicity_breaches(node: str, parents: Parents, table: Table) -> Iterator[Problem]:
    """Neighbouring rows that are not in the stochastic order that `monotone` promises."""
    cumulative = table.probabilities.cumsum(axis=-1)
    for parent, direction in table.monotone.items():
        axis = list(parents).index(parent)
        towards_first = np.diff(cumulative, axis=axis) * (1 if direction == "same" else -1)
        for position in np.argwhere(towards_first.max(axis=-1) > 1e-9):
            before = tuple(position)
            after = (*before[:axis], before[axis] + 1, *before[axis + 1 :])
            yield Problem(
                f"{row_subject(node, parents, after)} breaks `monotone: {{{parent}: {direction}}}`: it is "
                f"{shown(table.probabilities[after])} after {shown(table.probabilities[before])} for "
                f"{parent}={parents[parent][before[axis]]}. Change one of the two rows, or drop the promise",
                table.place_of(after),
            )
