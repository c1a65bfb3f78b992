"""Set the keys of CPTs: once, for a new network, or to a number for each of many runs."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bnsoc.bayes.compact import LadderForm
from bnsoc.bayes.cpt import Cpt, read_row, rescaled, row_fault
from bnsoc.bayes.keys import CptKey, cells_under, form_rows_under, parse_key
from bnsoc.bayes.network import Network
from bnsoc.bayes.resolving import resolve_cpt
from bnsoc.bayes.table import Written
from bnsoc.bayes.written import own_document, written_cpt
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, Place, Problem, Problems
from bnsoc.core.located import LocatedDict
from bnsoc.core.names import clears
from bnsoc.core.numbers import as_number

Numbers = Mapping[Any, Any]
"""From keys that are numbers, as text or `CptKey`, to a value for each run."""

_ROUNDING = 1e-9


def with_keys(network: Network, settings: Iterable[tuple[str | CptKey, Any, Place | None]]) -> Network:
    """Set keys in turn. Entries of one row all hold, and the rest of that row keep their proportions."""
    held: dict[CptKey | None, dict[CptKey, float]] = {}
    for text, value, place in settings:
        with _setting(text, place):
            key = parse_key(network, text)
            written = written_cpt(network, key.node)
            value = None if clears(value) else value
            if key.kind == "entry":
                held.setdefault(key.row, {})[key] = as_number(value)
                entries = {entry: _checked(entry, number, 1) for entry, number in held[key.row].items()}
                written = _with_row(written, key.path[:-1], CptByRun(written, 1).entries_set(entries)[0], place)
            else:
                held = {row: entries for row, entries in held.items() if row and not key.holds(row)}
                if key.kind == "row" and value is not None:
                    written = _with_row(written, key.path, _read(written, value), place)
                else:
                    written = _rewritten(written, key, value, place)
            node = network.nodes[key.node].model_copy(update={"cpt": written.table()})
            network = network.with_nodes({**network.nodes, key.node: node}, network.order)
    return network


@contextmanager
def _setting(key: str | CptKey, place: Place | None) -> Iterator[None]:
    try:
        yield
    except BnsocError as error:
        problems = [Problem(f"cannot set cpts.{key}: {found.message}", place) for found in error.problems]
        raise type(error)(problems) from None


def _read(written: Written, value: Any) -> Floats:
    listed = written.listed or written.states
    row = read_row(value, listed)
    scaled, bad, _ = rescaled(row)
    if bad:
        raise BnsocError(f"the row {row_fault(row)}")
    return scaled[[*map(listed.index, written.states)]]


def _find_row(written: Written, path: Sequence[str]) -> tuple[int | None, int]:
    """The number of the written row at `path`, or None and the cell, if that is one that a compact form makes."""
    if path[0] != "table":
        return next(form_rows_under(written, path)), -1
    (cell,) = cells_under(written, path[1:])
    found = np.flatnonzero(written.cells == cell)
    return written.first_plain + int(found[0]) if len(found) else None, int(cell)


def _with_row(written: Written, path: Sequence[str], row: Floats, place: Place | None) -> Written:
    number, cell = _find_row(written, path)
    if number is None:
        return dataclasses.replace(written, reset={**written.reset, cell: row})
    rows = written.rows.copy()
    places = np.full(len(rows), None, object) if written.places is None else written.places.copy()
    rows[number], places[number] = row, place or places[number]
    return dataclasses.replace(written, rows=rows, places=places, is_default=False)


def _rewritten(written: Written, key: CptKey, value: Any, place: Place | None) -> Written:
    """As if the file had been edited and read again."""
    path, reset = key.path, dict(written.reset)
    if not path:
        document, reset = value, {}
    else:
        document = own_document(dataclasses.replace(written, reset={}))
        if path[0] == "table":
            gone = set(cells_under(written, path[1:]).tolist())
            reset = {cell: row for cell, row in reset.items() if cell not in gone}
        elif path[0] in ("ladder", "noisy_max") and path[0] not in document:
            # The old rows would override every row of the new form.
            document, reset = _without(document, "table", "ladder", "noisy_max"), {}
        document = _put(written, document, key, 0, value, place)
    new = resolve_cpt(Cpt.model_validate(document), written.node, written.states, written.parents, Problems())
    if path[:1] == ("table",) and written.form and new.form:
        new = _sharing_luck(new, written)
    reset = {**reset, **new.reset} if new.form else {}
    return dataclasses.replace(new, reset=reset, wiring=written.wiring, place=new.place or place)


def _sharing_luck(new: Written, old: Written) -> Written:
    """Rows that newly override a form's keep the form's luck."""
    kept = np.isin(new.overridden, old.overridden)
    rows = np.concatenate([np.ones(new.first_plain, bool), kept])
    reset = dict(zip(new.overridden[~kept].tolist(), new.rows[~rows], strict=True))
    places = None if new.places is None else new.places[rows]
    return dataclasses.replace(new, rows=new.rows[rows], places=places, overridden=new.overridden[kept], reset=reset)


def _without(entries: Mapping[str, Any], *keys: str) -> LocatedDict:
    kept = LocatedDict(getattr(entries, "place", None))
    for key in (key for key in entries if key not in keys):
        kept.put(key, entries[key], getattr(entries, "places", {}).get(key))
    return kept


def _put(written: Written, data: Any, key: CptKey, depth: int, value: Any, place: Place | None) -> Any:
    if depth == len(key.path):
        return value
    above, name = key.path[:depth], key.path[depth]
    if key.kind == "confidence" and "confidence" in above and not isinstance(data, Mapping | list):
        data = _spread(written, above, data)
    if isinstance(data, list) and above[0] == "ladder":
        data[int(name)] = _put(written, data[int(name)], key, depth + 1, value, place)
        return data
    inner = _put(written, (data or {}).get(name), key, depth + 1, value, place)
    entries = _without(data or {}, name)
    if inner is not None:
        own = getattr(data, "places", {}).get(name)
        entries.put(name, inner, place if depth + 1 == len(key.path) else own)
    return entries


def _spread(written: Written, above: Sequence[str], cases: Any) -> Any:
    """One confidence for many rows, written out a level further."""
    if above[0] == "confidence":
        return dict.fromkeys(written.parents[(written.given or tuple(written.parents))[len(above) - 1]], cases)
    if above[0] == "ladder":
        return [cases] * written.first_plain
    assert written.form
    depth = len(above) - 1
    return {path[depth]: cases for path in written.form.paths() if path[1:depth] == tuple(above[2:])}


def _checked(key: CptKey, values: Any, runs: int) -> Floats:
    if not key.is_number:
        raise BnsocError("it is not one number: name an entry of a row, a ladder's weight or a confidence")
    values, (least, most) = np.broadcast_to(np.asarray(values, float), (runs,)), key.bounds
    if (bad := ~(np.isfinite(values) & (least <= values) & (values <= most))).any():
        wanted = {"entry": "a probability, from 0 to 1", "weight": "finite", "confidence": "a number of cases above 0"}
        raise BnsocError(f"it must be {wanted[key.kind]}, not {values[bad][0]:g}")
    return values


def numbers_at(network: Network, key: CptKey) -> dict[str, float]:
    """A row or an entry's row, by state; or a ladder's weight, by its parent. Nothing for any other key."""
    written = written_cpt(network, key.node)
    if key.kind in ("entry", "row"):
        number, cell = _find_row(written, (key.row or key).path)
        row = CptByRun(written, 1).cells()[0, cell] if number is None else written.rows[number]
        return dict(zip(written.states, row.tolist(), strict=True))
    if key.kind == "weight" and isinstance(written.form, LadderForm):
        return {key.path[-1]: float(written.form.weights[list(written.parents).index(key.path[-1])])}
    return {}


class CptByRun:
    """One CPT's written numbers, with a first axis for the runs."""

    def __init__(self, written: Written, runs: int) -> None:
        self.written, self.runs = written, runs
        self.rows, self.cell_confidence, self.form_confidence = (
            np.broadcast_to(values, (runs, *values.shape))
            for values in (written.rows, written.cell_confidence, written.form_confidence)
        )
        self.weights: Floats | None = None
        self.reset = dict(written.reset)
        self.held_rows: list[int] = []
        self.held_cells: list[int] = []
        """These hold a parameter, and are not drawn."""

    def cells(self) -> Floats:
        return self.written.expand(self.rows, self.weights, self.reset)

    def entries_set(self, entries: Mapping[CptKey, Floats]) -> Floats:
        """(runs, states): the row with these entries."""
        number, cell = _find_row(self.written, next(iter(entries)).path[:-1])
        rows = self.cells()[:, cell] if number is None else self.rows[:, number]
        return with_entries(rows, {self.written.states.index(key.path[-1]): one for key, one in entries.items()})

    def set(self, numbers: Mapping[CptKey, Floats], held: bool) -> None:
        written, by_row = self.written, dict[CptKey, dict[CptKey, Floats]]()
        for key in sorted(numbers, key=lambda key: len(key.path)):
            if key.row:
                by_row.setdefault(key.row, {})[key] = numbers[key]
            elif key.kind == "weight":
                assert isinstance(written.form, LadderForm)
                if self.weights is None:
                    self.weights = np.tile(written.form.weights, (self.runs, 1))
                self.weights[:, list(written.parents).index(key.path[-1])] = numbers[key]
            elif key.path[0] == "confidence":
                self.cell_confidence = self.cell_confidence.copy()
                self.cell_confidence[:, cells_under(written, key.path[1:])] = numbers[key][:, None]
            else:
                path = ("ladder", "rows", *key.path[2:]) if key.path[0] == "ladder" else ("noisy_max", *key.path[2:])
                self.form_confidence = self.form_confidence.copy()
                self.form_confidence[:, list(form_rows_under(written, path))] = numbers[key][:, None]
        if self.weights is not None and not self.weights.any(axis=-1).all():
            raise BnsocError(f"at least one weight of the ladder of {written.node} must differ from 0")
        # A form's own rows come first, since an entry of the table keeps the proportions that they give it.
        for row in sorted(by_row, key=lambda row: row.path[0] == "table"):
            (number, cell), (first, *others) = _find_row(written, row.path), by_row[row]
            if held and others:
                raise BnsocError(f"cpts.{first} and cpts.{others[0]} are in one row, which can hold one parameter")
            with _setting(first, None):
                values = self.entries_set(by_row[row])
            if number is None:
                self.reset[cell] = values
                self.held_cells += [cell] * held
            else:
                self.rows = self.rows.copy()
                self.rows[:, number] = values
                self.held_rows += [number] * held


def with_entries(rows: Floats, entries: Mapping[int, Any]) -> Floats:
    """The rest of each row keep their proportions or, where they are all 0, share what is left equally."""
    free = ~np.isin(np.arange(rows.shape[-1]), list(entries))
    left = 1 - np.asarray(sum(entries.values()))[..., None]
    if (wrong := (left < -_ROUNDING) | ((left > _ROUNDING) & (not free.any()))).any():
        raise BnsocError(f"the entries set in this row sum to {1 - left[wrong][0]:.6g}, not 1")
    rest = np.where(free, rows, 0)
    rest = np.where(rest.any(axis=-1, keepdims=True), rest, free)
    changed = rest / (rest.sum(axis=-1, keepdims=True) if free.any() else 1) * np.maximum(left, 0)
    for state, values in entries.items():
        changed[..., state] = values
    # Setting an entry to what it is must change nothing, not even by rounding.
    return np.where((changed == rows)[..., ~free].all(axis=-1, keepdims=True), rows, changed)


def set_by_run(network: Network, runs: int, settings: Numbers | None, swept: Numbers | None) -> dict[str, CptByRun]:
    """The CPTs that these numbers change. A row with one of `settings` is held, and one that is `swept` is not."""
    changed: dict[str, CptByRun] = {}
    for numbers, held in ((swept, False), (settings, True)):
        by_node: dict[str, dict[CptKey, Floats]] = {}
        for text, values in (numbers or {}).items():
            with _setting(text, None):
                key = parse_key(network, text)
                if key in by_node.setdefault(key.node, {}):
                    raise BnsocError("it is given twice")
                by_node[key.node][key] = _checked(key, values, runs)
        for node, own in by_node.items():
            changed.setdefault(node, CptByRun(written_cpt(network, node), runs)).set(own, held)
    return changed


def set_tables(network: Network, numbers: Numbers) -> dict[str, Floats]:
    """For each node that the keys name, (runs, *its table): `with_keys` for many values at once, with nothing drawn."""
    runs = max((np.size(values) for values in numbers.values()), default=0)
    return {node: cpt.written.arranged(cpt.cells()) for node, cpt in set_by_run(network, runs, None, numbers).items()}
