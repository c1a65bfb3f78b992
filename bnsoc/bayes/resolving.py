"""Check a CPT against its node, and turn it into written rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnsoc.bayes.compact import Form, LadderForm, NoisyMaxForm
from bnsoc.bayes.cpt import Cpt, Ladder, NoisyMax, read_row, rescaled, row_fault
from bnsoc.bayes.table import Parents, Row, Written, row_subject
from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.errors import MAX_PROBLEMS, BnsocError, Place, Problems
from bnsoc.core.located import locate
from bnsoc.core.names import brief, counted, fold, is_null, listing, match
from bnsoc.core.numbers import as_number

_MAX_NOTES = 20
_ABSENT = ("absent", "none", "no", "false", "never")


class _Compact(NamedTuple):
    form: Form
    rows: list[Floats]
    places: list[Place | None]
    confidence: Floats


def resolve_cpt(cpt: Cpt, node: str, states: Sequence[str], parents: Parents, notes: Problems) -> Written:
    """Raises every fault at once. What is accepted but deserves a look is added to `notes`."""
    return _Resolution(cpt, node, states, parents, notes).written()


def read_confidence(cases: Any) -> float:
    """NaN for none."""
    if is_null(cases) or (isinstance(cases, str) and not cases):
        return np.nan
    if not as_number(cases) > 0 or "%" in str(cases):
        raise BnsocError(f"must be a number of cases above 0, such as 20, not {cases}")
    return as_number(cases)


class _Resolution:
    """Works in the CPT's own order of parents and states, and turns to the node's order at the end."""

    def __init__(self, cpt: Cpt, node: str, states: Sequence[str], parents: Parents, notes: Problems) -> None:
        self.cpt, self.node, self.node_states, self.parents, self.notes = cpt, node, states, parents, notes
        self.problems, self.has_lists = Problems(), False
        self.given = {name: parents[name] for name in self._reordering("given", list(parents), "parents")}
        self.states = self._reordering("states", states, "states")
        self.ranks: dict[str, dict[str, float]] = {}
        self.order = self._order()
        self.problems.raise_any()
        self.shape = tuple(len(states) for states in self.given.values())

    def written(self) -> Written:
        cpt = self.cpt
        compact = self._ladder(cpt.ladder) if cpt.ladder else self._noisy_max(cpt.noisy_max) if cpt.noisy_max else None
        if isinstance(cpt.table, np.ndarray):
            compact = None  # an array overrides every row
        rows, places, present = map(self._by_cell, self._plain_rows(complete=not compact))
        confidence, monotone = self._by_cell(self._confidence()), self._monotone()
        self.problems.raise_any()
        place, beside_form = cpt.place("table"), {}
        if compact:
            cells, place = np.flatnonzero(present), cpt.place("ladder" if cpt.ladder else "noisy_max")
            rows = np.concatenate([compact.rows, rows[cells]])
            places = np.fromiter([*compact.places, *places[cells]], object)
            beside_form = {"form": compact.form, "form_confidence": compact.confidence, "overridden": cells}
            if np.isnan(compact.confidence).any() and len(np.unique(np.delete(confidence, cells))) > 1:
                key = "ladder" if cpt.ladder else "noisy_max"
                self.notes.add(
                    f"each row under `{key}` takes the least confidence among the rows of {self.node} that it helps "
                    f"to make. Give `{key}` a `confidence` to say what each is worth",
                    cpt.place("confidence"),
                )
        rows = rows.take(_positions(self.node_states, self.states), axis=-1)
        return Written(
            self.node, tuple(self.node_states), self.parents, rows, confidence, cpt.source, monotone, place, places,
            order=self.order, ranks=self.ranks, given=tuple(self.given), listed=cpt.states and tuple(self.states),
            has_lists=self.has_lists, **beside_form,  # type: ignore[arg-type]
        )  # fmt: skip

    def _by_cell(self, values: Any) -> Any:
        """An array with an axis per parent, flattened in the node's order of parents."""
        if values is None:
            return None
        axes = [list(self.given).index(parent) for parent in self.parents]
        values = values.transpose(*axes, *range(len(axes), values.ndim))
        return values.reshape(math.prod(self.shape), *values.shape[len(axes) :])

    def _reordering(self, key: str, expected: Sequence[str], what: str) -> Sequence[str]:
        with self.problems.gather(self.cpt.place(key), f"{key}: "):
            return _reordered(getattr(self.cpt, key), expected, f"{what} of {self.node}")
        return expected

    def _order(self) -> dict[str, tuple[str, ...]]:
        family, order = {**self.parents, self.node: self.node_states}, {}
        for written, states in self.cpt.order.items():
            with self.problems.gather(self.cpt.place("order", written), "order: "):
                name = match(written, family, f"{self.node} or one of its parents")
                if name in order:
                    raise BnsocError(f"{name} is given twice; keep one")
                order[name] = tuple(_reordered(states, family[name], f"states of {name}"))
                if isinstance(states, Mapping):
                    self.ranks[name] = dict(zip(order[name], states.values(), strict=True))
        return order

    def _monotone(self) -> dict[str, str]:
        monotone: dict[str, str] = {}
        for parent, direction in self.cpt.monotone.items():
            with self.problems.gather(self.cpt.place("monotone", parent), "monotone: "):
                monotone[match(parent, self.given, f"a parent of {self.node}")] = direction
        return monotone

    def _plain_rows(self, complete: bool) -> tuple[Floats, Array | None, Array]:
        """With an axis per parent: the rows of `table`, their places, and which of them it has."""
        cpt, shape, present = self.cpt, (*self.shape, len(self.states)), np.zeros(self.shape, bool)
        if isinstance(cpt.table, np.ndarray):
            if cpt.table.shape != shape:
                raise BnsocError(f"the table of {self.node} has shape {cpt.table.shape}, not {shape}", cpt.place())
            return self._checked(cpt.table.astype(float), None), None, present
        rows, places = np.full(shape, 1 / len(self.states)), np.full(self.shape, None, object)
        if cpt.table is not None:
            for row, written, place in self._entries(cpt.table, (), cpt.place("table"), complete):
                if len(row) < len(self.shape):
                    subject, parent = row_subject(self.node, self.given, row), list(self.given)[len(row)]
                    mend = f"name each, as in `{self.given[parent][0]}: [...]`"
                    self.problems.add(
                        f"{subject} needs a row for each state of {parent}, not {brief(written)}: {mend}", place
                    )
                    continue
                places[row], present[row] = place, True
                try:
                    rows[row] = self._read(written)
                except BnsocError:  # to name every row beforehand would take as long as to read it
                    with self.problems.gather(place, f"{row_subject(self.node, self.given, row)}: "):
                        raise
        return self._checked(rows, places), places, present

    def _read(self, written: Any) -> Floats:
        self.has_lists |= isinstance(written, list | tuple | np.ndarray)
        return read_row(written, self.states)

    def _checked(self, rows: Floats, places: Any) -> Floats:
        scaled, bad, changed = rescaled(rows)
        for flags, found, ending in ((bad, self.problems, ""), (changed, self.notes, "; it was rescaled")):
            most = MAX_PROBLEMS - 1 if found is self.problems else _MAX_NOTES
            for row in map(tuple, np.argwhere(flags)[:most]):
                place = (None if places is None else places[row]) or self.cpt.place("table")
                found.add(f"{row_subject(self.node, self.given, row)} {row_fault(rows[row])}{ending}", place)
            if (more := int(flags.sum()) - most) > 0:
                found.add(f"{self.node} has {counted(more, 'more row')} not summing to 1", self.cpt.place("table"))
        return scaled

    def _entries(
        self, nest: Any, row: Row, place: Place | None, complete: bool
    ) -> Iterator[tuple[Row, Any, Place | None]]:
        """The leaves of a mapping nested by the parents' states."""
        if len(row) == len(self.shape) or not isinstance(nest, Mapping):
            yield row, nest, place
            return
        parent, states = list(self.given.items())[len(row)]
        positions, seen = {state: position for position, state in enumerate(states)}, set()
        for key, inner in nest.items():
            here = locate(nest, key) or place
            with self.problems.gather(here, f"{row_subject(self.node, self.given, row)}: "):
                position = positions[match(key, positions, f"a state of {parent}")]
                if position in seen:
                    raise BnsocError(f"{parent}={states[position]} is given twice; keep one")
                seen.add(position)
                yield from self._entries(inner, (*row, position), here, complete)
        for position in range(len(states) if complete else 0):
            if position not in seen:
                subject = row_subject(self.node, self.given, (*row, position))
                self.problems.add(f"{subject} is missing: add it, with its numbers", place)

    def _confidence(self) -> Floats:
        written = self.cpt.confidence
        confidence = np.full(self.shape, np.nan)
        if isinstance(written, np.ndarray) and written.shape == self.shape and not (written <= 0).any():
            confidence[...] = written
        elif written is not None:
            for row, cases, place in self._entries(written, (), self.cpt.place("confidence"), complete=False):
                confidence[row] = self._cases(cases, row_subject(self.node, self.given, row), place)
        return confidence

    def _cases(self, written: Any, subject: str, place: Place | None) -> float:
        with self.problems.gather(place, f"the confidence of {subject}: "):
            cases = read_confidence(written)
            if cases < 1:
                self.notes.add(f"a confidence of {written} is under one case: almost complete doubt", place)
            return cases
        return np.nan

    def _one_row(self, written: Any, subject: str, place: Place | None) -> Floats:
        with self.problems.gather(place, f"{subject}: "):
            row = self._read(written)
            scaled, bad, changed = rescaled(row)
            if bad:
                raise BnsocError(row_fault(row))
            if changed:
                self.notes.add(f"{subject} {row_fault(row)}; it was rescaled", place)
            return scaled
        return np.full(len(self.states), 1 / len(self.states))

    def _ladder(self, ladder: Ladder) -> _Compact:
        if not isinstance(ladder.rows, list | tuple | np.ndarray) or len(ladder.rows) < 2:
            raise ladder.error("rows", "list at least two rows")
        if not any(ladder.weights.values()):
            raise ladder.error("weights", "at least one weight must differ from 0")
        weights, count = {}, len(ladder.rows)
        for parent, weight in ladder.weights.items():
            with self.problems.gather(ladder.place("weights", parent), "ladder.weights: "):
                name = match(parent, self.given, f"a parent of {self.node}")
                if name in weights:
                    self.notes.add(f"{name} has two weights, and the last counts", ladder.place("weights", parent))
                weights[name] = weight
        for parent in (parent for parent in self.given if parent not in weights):
            self.notes.add(f"{parent} has no weight, so it does not move {self.node}", ladder.place("weights"))
        each = ladder.confidence if isinstance(ladder.confidence, list | tuple) else [ladder.confidence] * count
        if len(each) != count or isinstance(ladder.confidence, Mapping):
            raise ladder.error("confidence", f"give one number, or a list with one for each of the {count} rows")
        subjects = [f"row {number + 1} of the ladder of {self.node}" for number in range(count)]
        places = [ladder.place("rows", number) for number in range(count)]
        ranks = [
            np.array([self.ranks[parent][state] for state in states])
            if parent in self.ranks
            else _positions(states, self.order.get(parent, states)) / max(len(states) - 1, 1)
            for parent, states in self.parents.items()
        ]
        return _Compact(
            LadderForm(count, np.array([weights.get(parent, 0) for parent in self.parents], float), ranks),
            list(map(self._one_row, ladder.rows, subjects, places)),
            places,
            np.array(list(map(self._cases, each, subjects, [ladder.place("confidence")] * count))),
        )

    def _noisy_max(self, noisy: NoisyMax) -> _Compact:
        if not isinstance(noisy.causes, Mapping) or not all(isinstance(one, Mapping) for one in noisy.causes.values()):
            raise noisy.error("causes", "expected {Parent: {state: row}}")
        ranked = self.order.get(self.node, self.node_states)
        if fold(ranked[0]) in _ABSENT and fold(ranked[-1]) not in _ABSENT:
            where = "in `order`" if self.node in self.order else "where the node is declared, or in `order`"
            raise BnsocError(
                f'noisy_max takes the last state of {self.node}, {ranked[-1]!r}, for "absent": '
                f"{where}, list its states from the strongest down to {ranked[0]!r}",
                self.cpt.place("noisy_max"),
            )
        form = NoisyMaxForm(self.parents, _positions(ranked, self.node_states))
        numbers = {path[1:]: number for number, path in enumerate(form.paths())}
        rows, places = [read_row(ranked[-1], self.states)] * form.count, [noisy.place()] * form.count
        seen = set()
        for written, effects in noisy.causes.items():
            for state, row in effects.items():
                place = noisy.place("causes", written, state)
                with self.problems.gather(place, "noisy_max.causes: "):
                    parent = match(written, self.given, f"a parent of {self.node}")
                    number = numbers["causes", parent, match(state, self.given[parent], f"a state of {parent}")]
                    if number in seen:
                        self.notes.add(f"{parent}={state} has two effects, and the last counts", place)
                    seen.add(number)
                    rows[number] = self._one_row(row, f"the effect of {parent}={state} on {self.node}", place)
                    places[number] = place
        if noisy.leak is not None:
            places[0] = noisy.place("leak")
            rows[0] = self._one_row(noisy.leak, f"the leak of {self.node}", places[0])
        confidence = np.full(form.count, np.nan)
        self._spread(noisy.confidence, numbers, confidence, noisy.place("confidence"))
        return _Compact(form, rows, places, confidence)

    def _spread(self, written: Any, rows: Mapping[tuple[str, ...], int], cases: Floats, place: Place | None) -> None:
        """A noisy-MAX's confidence, given at any depth, to the `rows` below."""
        if not isinstance(written, Mapping) or () in rows:
            cases[list(rows.values())] = self._cases(written, f"the noisy-MAX of {self.node}", place)
            return
        for key, inner in written.items():
            here = locate(written, key) or place
            with self.problems.gather(here, "noisy_max.confidence: "):
                name = match(key, dict.fromkeys(path[0] for path in rows), "a key at this depth")
                self._spread(inner, {path[1:]: row for path, row in rows.items() if path[0] == name}, cases, here)


def _reordered(written: Sequence[str] | None, expected: Sequence[str], what: str) -> Sequence[str]:
    if written is None:
        return expected
    names = [match(name, expected, f"one of the {what}") for name in written]
    if sorted(names) != sorted(expected):
        raise BnsocError(f"list each of the {what} once: {listing(expected)}")
    return names


def _positions(states: Sequence[str], among: Sequence[str]) -> Ints:
    positions = {state: position for position, state in enumerate(among)}
    return np.array([positions[state] for state in states])
