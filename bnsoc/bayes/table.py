"""A conditional probability table in numbers, and the rows that were written to make it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bnsoc.bayes.compact import Form, NoisyMaxForm
from bnsoc.core.arrays import Array, Bools, Floats, Ints, frozen
from bnsoc.core.errors import Place, Problem

Row = tuple[int, ...]
Parents = Mapping[str, Sequence[str]]
MONOTONE_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Table:
    """`probabilities` has an axis per parent, then the node's own states. `confidence` is NaN for an exact row."""

    probabilities: Floats
    confidence: Floats
    source: str = ""
    monotone: Mapping[str, str] = field(default_factory=dict)
    """The promises that can be put in terms of the network's order of states."""
    place: Place | None = None
    row_places: Array | None = None
    origin: Written | None = field(default=None, init=False)
    """What made the table. `dataclasses.replace` drops it, since other numbers were not made that way."""

    def __post_init__(self) -> None:
        frozen(self.probabilities)
        frozen(self.confidence)

    def rows(self) -> Iterator[Row]:
        return np.ndindex(self.probabilities.shape[:-1])

    def place_of(self, row: Row) -> Place | None:
        return (None if self.row_places is None else self.row_places[row]) or self.place

    def confidence_or(self, default: float | None) -> Floats:
        return self.confidence if default is None else np.where(np.isnan(self.confidence), default, self.confidence)

    def written(self, node: str, states: Sequence[str], parents: Parents) -> Written:
        """Its `origin`; without one, each of its rows counts as written."""
        if self.origin:
            return self.origin
        rows, places = self.probabilities.reshape(-1, len(states)), self.row_places
        return Written(
            node, tuple(states), parents, rows, self.confidence.ravel(), self.source, self.monotone, self.place,
            None if places is None else places.ravel(),
        )  # fmt: skip


@dataclass(frozen=True)
class Wiring:
    """How a part's node stands in the network that uses it."""

    estimate: str
    """What the copies of a part have in common: they are one estimate, so they are drawn as one."""
    node: str
    """Its name in the network."""
    cells: Ints
    """For each row of the table, with an axis per parent, the cell of the part's own table."""
    parents: Mapping[str, tuple[str, tuple[int, ...]]]
    """For each parent in the part: its name in the network, and the part's position of each of its states."""


@dataclass(frozen=True, eq=False)
class Written:
    """A CPT as the expert wrote it: a few rows, and how they make the table.

    The rows are those of the compact `form`, if any, and then the plain ones. A cell is one combination of the parents'
    states, numbered as in the flattened table. A part's node keeps the names and orders that it has in the part.
    """

    node: str
    states: tuple[str, ...]
    parents: Parents
    rows: Floats
    """(written rows, states)."""
    cell_confidence: Floats
    """What `confidence` says of each cell; NaN where it says nothing."""
    source: str = ""
    monotone: Mapping[str, str] = field(default_factory=dict)
    place: Place | None = None
    places: Array | None = None
    """Of each written row."""
    form: Form | None = None
    form_confidence: Floats = field(default_factory=lambda: np.empty(0))
    """What the form's own `confidence` says of each of its rows."""
    overridden: Ints = field(default_factory=lambda: np.empty(0, int))
    """The cells of the plain rows beside a form."""
    reset: Mapping[int, Floats] = field(default_factory=dict)
    """Cells that the form makes, and that a key has since set. They go on sharing the luck of the form's rows."""
    order: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The orders of states that the CPT gives by name."""
    ranks: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Those of the orders that are given with a rank for each state."""
    given: tuple[str, ...] | None = None
    listed: tuple[str, ...] | None = None
    """The CPT's own `states`: the order of the numbers in its lists."""
    has_lists: bool = False
    is_default: bool = False
    """A root that is uniform for want of a CPT."""
    wiring: Wiring | None = None
    drawn: Mapping[int, Floats] = field(default_factory=dict)
    """For sensitivity: the draws of the rows that a prior or a posterior gives, whose means are in `rows`."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.parents.values()))

    @property
    def first_plain(self) -> int:
        return self.form.count if self.form else 0

    @cached_property
    def cells(self) -> Ints:
        """The cell of each plain row."""
        return self.overridden if self.form else np.arange(len(self.rows))

    @cached_property
    def names(self) -> list[str]:
        """Of each written row, such as "Trust=low, Rumour=high", "ladder row 1" or "leak"."""
        plain = np.indices(self.shape).reshape(len(self.shape), math.prod(self.shape)).T[self.cells].tolist()
        return [*(self.form.names() if self.form else ()), *(row_name(self.parents, row) for row in plain)]

    @cached_property
    def implied(self) -> Bools:
        """The rows that need no writing: a noisy-MAX's leak and causes that have no effect."""
        implied = np.zeros(len(self.rows), bool)
        if isinstance(self.form, NoisyMaxForm):
            implied[: self.form.count] = self.rows[: self.form.count, self.form.strongest_first[-1]] == 1
        return implied

    @cached_property
    def confidence(self) -> Floats:
        """Of each written row; NaN where it is exact."""
        return self.row_confidence(self.cell_confidence, self.form_confidence)

    def row_confidence(self, of_cells: Floats, of_form: Floats) -> Floats:
        """A form's row with no confidence of its own takes the least among the cells that it helps to make."""
        if not self.form:
            return of_cells
        if np.array_equal(of_cells, np.broadcast_to(of_cells[..., :1], of_cells.shape), equal_nan=True):
            least = of_cells[..., :1]
        else:
            least = np.stack([_least(of_cells, made) for made in self._makes], axis=-1)
        return np.concatenate([np.where(np.isnan(of_form), least, of_form), of_cells[..., self.cells]], axis=-1)

    @cached_property
    def _makes(self) -> Bools:
        """(the form's rows, cells): whether a row helps to make a cell."""
        assert self.form
        ones, numbers = np.ones((self.form.count, len(self.states))), np.arange(self.form.count)[:, None]
        whole = self.form.expand(ones)
        makes = np.array([(self.form.expand(ones * (numbers != row)) != whole).any(axis=-1) for row in numbers])
        makes[:, self.overridden] = False
        return makes

    def place_of(self, row: int) -> Place | None:
        return (None if self.places is None else self.places[row]) or self.place

    def ranked(self, name: str) -> Ints:
        """The positions of the states of a parent or of the node, in the order that this CPT means."""
        states = self.parents.get(name, self.states)
        return np.array([states.index(state) for state in self.order.get(name, states)])

    def expand(self, rows: Floats, weights: Any = None, reset: Mapping[int, Floats] | None = None) -> Floats:
        """From (..., written rows, states) to (..., cells, states), perhaps with other ladder weights and resets."""
        if not self.form:
            return rows
        cells = self.form.expand(rows[..., : self.form.count, :], weights)
        cells[..., self.overridden, :] = rows[..., self.form.count :, :]
        for cell, row in (self.reset if reset is None else reset).items():
            cells[..., cell, :] = row
        return cells

    def arranged(self, cells: Array) -> Array:
        """From (..., cells, states) to the table as the network has it, with an axis per parent."""
        if self.wiring:
            return cells.take(self.wiring.cells, axis=-2)
        return np.ascontiguousarray(cells).reshape(*cells.shape[:-2], *self.shape, cells.shape[-1])

    def renamed(self, node: str, parents: Mapping[str, str]) -> Written:
        """The same CPT under other names."""
        names = {self.node: node, **parents}
        changes: dict[str, Any] = {
            key: {names[name]: value for name, value in getattr(self, key).items()}
            for key in ("parents", "monotone", "order", "ranks")
        }
        if isinstance(self.form, NoisyMaxForm):
            changes["form"] = replace(self.form, parents=changes["parents"])
        return replace(self, node=node, given=self.given and tuple(names[name] for name in self.given), **changes)

    def table(self) -> Table:
        confidence, places = self.cell_confidence, self.places
        if self.form and not np.isnan(self.form_confidence).all():
            own = _least(np.where(self.implied[: self.form.count], np.nan, self.form_confidence), self._makes.T)
            confidence = np.where(np.isnan(own), confidence, own)
        if self.form and self.places is not None:
            places = np.full(len(confidence), None, object)
            places[self.overridden] = self.places[self.form.count :]
        table = Table(
            self.arranged(self.expand(self.rows)),
            self.arranged(confidence[:, None])[..., 0],
            self.source,
            dict(self._declared_promises()),
            self.place,
            None if places is None else self.arranged(places[:, None])[..., 0],
        )
        object.__setattr__(table, "origin", self)
        return table

    def _declared_promises(self) -> Iterator[tuple[str, str]]:
        if self.wiring and self.wiring.cells.ndim < len(self.parents):
            return
        for parent, way in self.monotone.items():
            name, positions = self.wiring.parents[parent] if self.wiring else (parent, slice(None))
            ranks = np.argsort(self.ranked(parent))[np.r_[positions] if self.wiring else positions]
            if sign := _direction(ranks) * _direction(self.ranked(self.node)):
                yield name, "same" if (sign > 0) == (way == "same") else "opposite"


def _direction(ranks: Ints) -> int:
    steps = np.diff(ranks)
    return 1 if (steps > 0).all() else -1 if (steps < 0).all() else 0


def _least(values: Floats, among: Bools) -> Floats:
    return np.fmin.reduce(np.where(among, values, np.nan), axis=-1)


def row_name(parents: Parents, row: Iterable[Any]) -> str:
    return ", ".join(f"{parent}={states[state]}" for (parent, states), state in zip(parents.items(), row, strict=False))


def row_subject(node: str, parents: Parents, row: Iterable[Any]) -> str:
    given = row_name(parents, row)
    return f"{node} given {given}" if given else node


def shown(numbers: Iterable[float]) -> str:
    return "[" + ", ".join(f"{number:.6g}" for number in numbers) + "]"


def monotonicity_breaches(node: str, parents: Parents, table: Table) -> Iterator[Problem]:
    """Neighbouring rows that are not in the stochastic order that `monotone` promises."""
    written = table.written(node, tuple(map(str, range(table.probabilities.shape[-1]))), parents)
    if not written.monotone:
        return
    parents, rows = written.parents, written.expand(written.rows).reshape(*written.shape, -1)
    cumulative = rows[..., written.ranked(written.node)].cumsum(axis=-1)
    plain = dict(zip(written.cells.tolist(), range(written.first_plain, len(written.rows)), strict=True))
    for parent, direction in written.monotone.items():
        axis, ranked = list(parents).index(parent), written.ranked(parent)
        towards_first = np.diff(cumulative.take(ranked, axis), axis=axis) * (1 if direction == "same" else -1)
        for position in np.argwhere(towards_first.max(axis=-1) > MONOTONE_TOLERANCE):
            before, after = ((*position[:axis], ranked[position[axis] + up], *position[axis + 1 :]) for up in (0, 1))
            number = plain.get(int(np.ravel_multi_index(after, written.shape)))
            yield Problem(
                f"{row_subject(node, parents, after)} breaks `monotone: {{{parent}: {direction}}}`: it is "
                f"{shown(rows[after])} after {shown(rows[before])} for "
                f"{parent}={parents[parent][before[axis]]}. Change one of the two rows, or drop the promise",
                written.place if number is None else written.place_of(number),
            )
