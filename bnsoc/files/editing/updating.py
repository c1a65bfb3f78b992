"""Make a network say what another version of it says, leaving alone whatever agrees or is blank there.

A blank is never taken for a deletion, since most formats cannot tell it from what they have no place for.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.bayes.node import Node
from bnsoc.bayes.table import Written
from bnsoc.core.arrays import Bools
from bnsoc.core.errors import BnsocError
from bnsoc.files.editing.change import Change
from bnsoc.files.editing.checked_network import CheckedNetwork, CheckedNode
from bnsoc.files.editing.checking import CheckedCpt
from bnsoc.files.editing.cpt import EditableCpt, RowKey, as_text
from bnsoc.files.editing.forms import expand
from bnsoc.files.editing.nests import copied
from bnsoc.files.editing.nodes import reorder_parents
from bnsoc.files.editing.states import reorder_states

_UNCHANGED = 1e-12


def _agree(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.isclose(old, new, rtol=_UNCHANGED, atol=_UNCHANGED, equal_nan=True)


def _layout(checked: CheckedNode) -> tuple[object, ...]:
    return checked.node.states, [(name, list(states)) for name, states in checked.cpt.cpt.parents.items()]


def _filled(checked: CheckedNode) -> Bools:
    return np.asarray(~np.isnan(checked.cpt.probabilities).any(axis=-1) & (checked.entry.get("cpt") is not None))


def reorderings(ours: CheckedNetwork, other: CheckedNetwork) -> Iterator[tuple[Callable[..., None], str, list[str]]]:
    """The edits that give our nodes the other's order of states and parents, so that rows meet one to one."""
    for name in (name for name in ours.nodes if name in other.nodes):
        family = (node for one, node in ours.nodes.items() if name in (one, *node.node.parents))
        if not any(node.cpt.faults for node in family):
            for edit, field in ((reorder_states, "states"), (reorder_parents, "parents")):
                old, new = (list(getattr(one.nodes[name].node, field)) for one in (ours, other))
                if old != new and sorted(old) == sorted(new):
                    yield edit, name, new


def update_from(change: Change, other: CheckedNetwork, is_native: bool) -> None:
    before = change.before
    inside = before.network.nodes.keys() - before.nodes.keys() if before.parts else set()
    for name in inside & other.nodes.keys():
        old, new = before.network.tables[name].probabilities, other.nodes[name].cpt.probabilities
        if old.shape != new.shape or not _agree(old, new).all():
            raise BnsocError(f"{name} was changed, but comes from a part: change it in that network")
    for name in before.nodes.keys() - other.network.nodes.keys():
        del change.nodes[name]
    for name, theirs in other.nodes.items():
        if name in before.nodes:
            _update_node(change, name, before.nodes[name], theirs)
        elif name not in inside:
            change.nodes[name] = copied(theirs.entry)
    if other.network.description not in ("", (before.document.get("description") or "").strip()):
        change.put("description", other.network.description)
    unstated = Network(other.network.nodes)
    for key in ("inputs", "outputs"):
        names = getattr(other.network, key)
        is_stated = is_native and other.document.get(key)
        if names == getattr(unstated, key) and not is_stated:  # all that a format without such lists can give
            change.put(key, [name for name in before.document.get(key) or () if name in other.network.nodes])
        elif not before.provisional or names != getattr(before.network, key):
            change.put(key, list(names))


def _update_node(change: Change, name: str, ours: CheckedNode, theirs: CheckedNode) -> None:
    for field in (field for field in Node.model_fields if field != "cpt"):
        old, new = getattr(ours.node, field), getattr(theirs.node, field)
        may_stay = field != "parents" and (isinstance(old, str) or ours.node.states == theirs.node.states)
        differs = (old.strip() != new.strip()) if isinstance(old, str) else old != new
        if differs and (new or not may_stay):
            change.put_in_node(name, field, copied(theirs.entry.get(field)))
    old_cpt, new_cpt = ours.cpt, theirs.cpt
    if _layout(ours) != _layout(theirs) or old_cpt.faults:
        _replace_cpt(change, name, ours, theirs)
        return
    moved = _filled(theirs) & ~_agree(old_cpt.probabilities, new_cpt.probabilities).all(axis=-1)
    doubted = ~np.isnan(new_cpt.table.confidence) & ~_agree(old_cpt.table.confidence, new_cpt.table.confidence)
    is_whole = (_filled(theirs) | ~_filled(ours)).all()
    if new_cpt.cpt.form != "table" and is_whole and not _only_overrides(old_cpt, new_cpt, moved, doubted):
        _replace_cpt(change, name, ours, theirs)
        return
    _update_rows(change, name, old_cpt, new_cpt, moved, doubted)
    if new_cpt.table.source.strip() not in ("", old_cpt.table.source.strip()):
        change.cpt(name).put("source", new_cpt.table.source)
    if dict(new_cpt.table.monotone) not in ({}, dict(old_cpt.table.monotone)):
        cpt = change.cpt(name)
        if cpt.entry.get("order"):
            expand(change, cpt)
        cpt.put("order", copied(new_cpt.cpt.entry.get("order")))
        cpt.put("monotone", copied(new_cpt.cpt.entry.get("monotone")))


def _only_overrides(old: CheckedCpt, new: CheckedCpt, moved: Bools, doubted: Bools) -> bool:
    """Whether all that differs is in rows that override a form which both have."""
    ours, theirs = old.table.origin, new.table.origin
    if not (ours and theirs and ours.form and theirs.form and old.is_finished and new.is_finished):
        return not (moved | doubted).any()
    was, now = (one.confidence[: one.first_plain] for one in (ours, theirs))
    if _form(ours) != _form(theirs):
        return not (moved | doubted).any()
    if not (np.isnan(now) | _agree(was, now)).all():
        return False
    moved = moved | doubted
    is_promised_anew = moved.any() and dict(theirs.monotone) not in ({}, dict(ours.monotone))
    changed = (key for key in new.cpt.table_keys() if moved[new.position(key)])
    return not (moved.all() or is_promised_anew) and all(map(new.cpt.is_written, changed))


def _form(written: Written) -> tuple[object, ...]:
    return type(written.form), written.rows[: written.first_plain].round(12).tolist()


def _cells(checked: CheckedCpt, key: RowKey) -> list[str]:
    return checked.cpt.cells(key) if checked.cpt.is_written(key) else [*map(as_text, checked.row(key))]


def _update_rows(change: Change, name: str, old: CheckedCpt, new: CheckedCpt, moved: Bools, doubted: Bools) -> None:
    begun = {
        key for key in new.unfilled if key.kind == "table" and any(new.cpt.cells(key)) and not any(_cells(old, key))
    }
    if not (moved.any() or doubted.any() or begun):
        return
    cpt, worth = change.cpt(name), np.where(doubted, new.table.confidence, old.table.confidence)
    if cpt.form != "table" and (moved | doubted).all():
        expand(change, cpt)
    if cpt.form != "table":  # only a row of its own can have a confidence of its own
        moved = moved | doubted
    for key in cpt.table_keys():
        if moved[at := old.position(key)] or key in begun:
            cpt.set_cells(key, _cells(new, key))
        if doubted[at] or (moved[at] and cpt.form != "table"):
            cpt.set_confidence(key, as_text(worth[at]))


def _replace_cpt(change: Change, name: str, ours: CheckedNode, theirs: CheckedNode) -> None:
    """Theirs as it is written, with its blanks filled from ours wherever a row has the same name and meaning."""
    old, new, entry = ours.cpt, theirs.cpt, copied(theirs.entry.get("cpt"))
    cpt = EditableCpt(name, new.cpt.states, new.cpt.parents, entry or {})
    if entry is None and not cpt.parents:
        change.entry(name).pop("cpt", None)
        return
    if entry is None:
        cpt.clear()
    change.replace_cpt(name, cpt.entry)
    if old.faults or new.faults:
        return
    cpt.put("source", cpt.entry.get("source") or old.cpt.entry.get("source"))
    if _layout(ours) == _layout(theirs) and not cpt.entry.keys() & {"monotone", "order"}:
        cpt.put("monotone", dict(old.table.monotone))
    if isinstance(everywhere := old.cpt.entry.get("confidence"), str) and np.isnan(new.table.confidence).all():
        cpt.put("confidence", everywhere)
    if cpt.form_keys() == old.cpt.form_keys() and np.isnan(new.table.confidence).all():
        for key in cpt.form_keys():
            cpt.set_confidence(key, old.cpt.confidence(key))
    for key, was in _rows_in_common(cpt, old.cpt):
        if cpt.states == old.cpt.states and key in new.unfilled and _filled(ours)[old.position(was)]:
            cpt.set_cells(key, _cells(old, was))
        if np.isnan(new.table.confidence[new.position(key)]) and (cpt.is_written(key) or not _has_confidence(cpt)):
            cpt.set_confidence(key, as_text(old.table.confidence[old.position(was)]))


def _has_confidence(cpt: EditableCpt) -> bool:
    return bool(cpt.entry[cpt.form].get("confidence"))


def _rows_in_common(new: EditableCpt, old: EditableCpt) -> Sequence[tuple[RowKey, RowKey]]:
    if new.parents.keys() != old.parents.keys():
        return []
    known = {frozenset(zip(old.parents, key.at, strict=True)): key for key in old.table_keys()}
    found = ((key, known.get(frozenset(zip(new.parents, key.at, strict=True)))) for key in new.table_keys())
    return [(key, was) for key, was in found if was]
