"""Add, rename, reorder and remove nodes and arcs."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bnsoc.bayes.assembly import require_room
from bnsoc.bayes.cases import encode, grid
from bnsoc.bayes.relevance import descendants
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, TooLargeError
from bnsoc.core.names import counted, listing, match
from bnsoc.files.editing.change import Change, new_name, reordered
from bnsoc.files.editing.checked_network import cpt_of
from bnsoc.files.editing.checking import subject
from bnsoc.files.editing.cpt import EditableCpt, RowKey, as_text
from bnsoc.files.editing.forms import expand
from bnsoc.files.editing.nests import blank, copied, lookup, rekey
from bnsoc.files.editing.patching import Renamed

MAX_ROWS = 100_000


def require_rows(node: str, sizes: Sequence[int], states: int) -> None:
    require_room(node, len(sizes), math.prod(sizes) * states, None)
    if math.prod(sizes) > MAX_ROWS:
        raise TooLargeError(f"{node} would have {math.prod(sizes):,} rows; an edit may make {MAX_ROWS:,}")


def add_node(change: Change, name: str, states: Sequence[str], parents: Sequence[str], label: str) -> None:
    name, names = new_name(name, change.before.states, "a node"), list[str]()
    for state in [states] if isinstance(states, str) else states:
        names.append(new_name(state, names, "a state"))
    if not names:
        raise BnsocError("list at least one state")
    parents = list(dict.fromkeys(map(change.any_node, [parents] if isinstance(parents, str) else parents)))
    require_rows(name, [len(change.states(parent)) for parent in parents], len(names))
    change.nodes[name] = {"states": names}
    change.put_in_node(name, "label", label.strip())
    change.put_in_node(name, "parents", parents)
    clear_cpt(change, name)


def clear_cpt(change: Change, name: str) -> None:
    source = lookup(change.nodes[name], ("cpt", "source"))
    change.replace_cpt(name, {"source": source} if isinstance(source, str) else {})
    states = {parent: change.states(parent) for parent in change.nodes[name].get("parents") or ()}
    cpt_of(name, change.entry(name), states).clear()


def rename_node(change: Change, old: str, new: str) -> None:
    new = new_name(new, change.before.states.keys() - {old}, "a node")

    def renamed(name: str) -> str:
        return Renamed.of(name, new) if name == old else name

    for cpt in list(change.cpts_of([old, *change.children(old)])):
        for mapping in cpt.by_parent():
            rekey(mapping, renamed)
        if cpt.entry.get("given"):
            cpt.entry["given"] = list(map(renamed, cpt.given))
    for child in change.children(old):
        change.entry(child)["parents"] = list(map(renamed, change.nodes[child]["parents"]))
    rekey(change.nodes, renamed)
    for key in (key for key in ("inputs", "outputs") if change.document.get(key)):
        change.document[key] = list(map(renamed, change.document[key]))
    for part in (change.document.get("parts") or {}).values():
        if part.get("connect"):
            part["connect"] = {root: renamed(ours) for root, ours in part["connect"].items()}


def describe_node(change: Change, name: str, words: Mapping[str, str | None]) -> None:
    for key, text in words.items():
        if text is not None:
            change.put_in_node(name, key, text.strip())


def set_role(change: Change, name: str, role: str, wanted: bool) -> None:
    names = list(getattr(change.before.network, role))
    if wanted != (name in names):
        if names == [name]:
            raise BnsocError(f"{name} is the only one of the {role}: first choose another")
        change.put(role, [*names, name] if wanted else [other for other in names if other != name])


def reorder_nodes(change: Change, order: Sequence[str]) -> None:
    change.nodes.update({name: change.nodes.pop(name) for name in reordered(order, list(change.nodes), "the nodes")})


def remove_node(change: Change, name: str) -> None:
    for part, entry in (change.document.get("parts") or {}).items():
        if name in (entry.get("connect") or {}).values():
            raise BnsocError(f"the part {part} is connected to {name}: change its `connect` in the network file first")
    for child in change.children(name):
        remove_arc(change, child, name, None)
    del change.nodes[name]
    for key in ("inputs", "outputs"):
        if name in (change.document.get(key) or ()):
            change.put(key, [other for other in change.document[key] if other != name])


def add_arc(change: Change, child: str, parent: str, rows_hold_for: str | None) -> None:
    parent = change.any_node(parent)
    parents, states = change.nodes[child].get("parents") or [], change.states(parent)
    if parent in parents:
        raise BnsocError(f"{parent} is already a parent of {child}")
    if parent in descendants(change.before.network.nodes, child):
        raise BnsocError(f"an arc from {parent} to {child} would make a cycle, since {child} already leads to {parent}")
    require_rows(child, [len(change.states(one)) for one in (*parents, parent)], len(change.states(child)))
    holding = states if rows_hold_for is None else [change.state(parent, rows_hold_for)]
    for cpt in change.cpts_of([child]):
        if rows_hold_for is not None:
            expand(change, cpt)
        for key in cpt.written_keys():
            if key.kind == "table":
                cpt.set_row(key, {state: copied(cpt.row(key)) if state in holding else None for state in states})
        if cpt.form == "ladder":
            cpt.entry["ladder"]["weights"][parent] = None
        elif cpt.form == "noisy_max":
            cpt.entry["noisy_max"]["causes"][parent] = blank([states[:-1]])
        if cpt.form == "table" or cpt.entry.keys() & {"given", "table", "confidence"}:
            cpt.put("given", [*cpt.given, parent])
    change.put_in_node(child, "parents", [*parents, parent])


def reorder_parents(change: Change, name: str, order: Sequence[str]) -> None:
    order = reordered(order, change.nodes[name].get("parents") or [], f"the parents of {name}")
    for cpt in change.cpts_of([name]):
        if order != cpt.given:  # even without a table, since any study's keys may name rows in this order
            cpt.put("given", cpt.given)
    change.put_in_node(name, "parents", order)


def remove_arc(change: Change, child: str, parent: str, keep: str | None) -> None:
    keep = keep and match(keep, change.states(parent), f"a state of {parent}")
    for cpt in change.cpts_of([child]):
        weights = lookup(cpt.entry, ("ladder", "weights"))
        has_others = len(cpt.parents) > 1 and (not weights or _any_weight(weights, parent))
        if keep or not has_others:
            expand(change, cpt)
        _merge_rows(change, cpt, parent, keep)
    change.put_in_node(child, "parents", [other for other in change.nodes[child]["parents"] if other != parent])
    if not change.has_cpt(child):  # or it would pass for a uniform root
        clear_cpt(change, child)


def _any_weight(weights: dict[str, str | None], leaving_out: str) -> bool:
    return any((weight or "1").strip("+-0.%") for parent, weight in weights.items() if parent != leaving_out)


def _merge_rows(change: Change, cpt: EditableCpt, parent: str, keep: str | None) -> None:
    """Write, for each combination of the other parents, one row in place of those for the states of `parent`."""
    old, checked, axis = cpt.copy(), change.before.nodes[cpt.node].cpt, list(cpt.parents).index(parent)
    states, depth = [keep] if keep else old.parents[parent], old.given.index(parent)
    for field in cpt.entry.keys() & {"table", "confidence"}:
        cpt.entry[field] = _without_level(cpt.entry[field], depth, states[0])
    for mapping in list(cpt.by_parent()):
        mapping.pop(parent, None)
    cpt.parents = {other: names for other, names in old.parents.items() if other != parent}
    if cpt.entry.get("given"):
        cpt.put("given", [other for other in old.given if other != parent])
    shares = functools.cache(lambda: _shares(change, parent, list(cpt.parents)))
    averaged, evenly, left_out = list[RowKey](), False, 0
    for number, key in enumerate(cpt.table_keys()):
        every = [RowKey("table", (*key.at[:axis], state, *key.at[axis:])) for state in states]
        filled = [not np.isnan(checked.row(one)).any() for one in every]
        # With nothing to average, the row that was begun is the one to go on with.
        begun = [one for one in every if any(old.cells(one))] or every
        merged = list(itertools.compress(every, filled)) or begun[:1]
        left_out += len(every) - len(merged)
        worth = np.nan_to_num([checked.table.confidence[checked.position(one)] for one in merged], nan=np.inf)
        cpt.set_confidence(key, old.confidence(merged[worth.argmin()]))
        if all(old.is_written(one) and old.cells(one) == old.cells(merged[0]) for one in merged):
            cpt.set_row(key, old.row(merged[0]))
        elif not any(map(old.is_written, merged)):
            cpt.drop_row(key)
        else:
            weights = shares()[filled, number]
            if not weights.sum() > 0:
                weights, evenly = np.ones(len(merged)), True
            cpt.set_cells(key, [*map(as_text, np.average([checked.row(one) for one in merged], 0, weights))])
            if cpt.form != "table" and np.isfinite(worth.min()):  # an override does not have the form's confidence
                cpt.set_confidence(key, as_text(worth.min()))
            averaged.append(key)
    cpt.tidy()
    if cpt.form != "table":
        change.remarks.append(f"{parent} was dropped from the {cpt.form.replace('_max', '-MAX')} of {cpt.node}.")
    if averaged:
        how = f", equally where the probabilities of {parent} do not say how" * evenly
        overrides = listing((subject(cpt, key) for key in averaged), 3)
        which = f"rows of {cpt.node}" if cpt.form == "table" else f"rows that override it ({overrides})"
        change.remarks.append(f"The {which} were averaged over the states of {parent}{how}.")
    if left_out and cpt.form == "table" and not np.isnan(checked.probabilities).all():
        change.remarks.append(f"{counted(left_out, 'unfilled or wrong row')} of {cpt.node} did not count.")


def _without_level(nest: Any, depth: int, keep: str) -> Any:
    if not isinstance(nest, dict):
        return nest
    return {key: _without_level(inner, depth - 1, keep) for key, inner in nest.items()} if depth else nest.get(keep)


def _shares(change: Change, parent: str, others: Sequence[str]) -> Floats:
    """(states, rows): P(parent | the other parents), or its plain probability where those cannot occur together.

    NaN where that too depends on what is unfilled.
    """
    before, sizes = change.before, {other: len(change.states(other)) for other in others}
    nodes = before.network.nodes
    given = before.posteriors(encode(nodes, math.prod(sizes.values()), grid(sizes)), (parent,))[parent]
    return np.where(np.isnan(given), before.posteriors(encode(nodes, 1, {}), (parent,))[parent], given)
