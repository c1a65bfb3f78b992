"""A network's CPTs as they were written: to read, to group by estimate, and to write out again."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bnsoc.bayes.assembly import table_of
from bnsoc.bayes.compact import LadderForm, NoisyMaxForm
from bnsoc.bayes.cpt import Cpt
from bnsoc.bayes.network import Network
from bnsoc.bayes.table import Table, Written
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, Place, Problem, Problems, notify
from bnsoc.core.located import LocatedDict, LocatedList
from bnsoc.core.names import listing


def written_cpt(network: Network, node: str) -> Written:
    table = network.tables[node]
    return table.origin or table.written(node, network.nodes[node].states, network.parent_states(node))


def estimates(network: Network) -> dict[str, list[str]]:
    """The nodes that share each CPT, under the first of their names in the alphabet. Only a part's copies share one."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for node, table in network.tables.items():
        wiring = table.origin and table.origin.wiring
        groups.setdefault(("part", wiring.estimate) if wiring else (node,), []).append(node)
    return {min(nodes): nodes for nodes in groups.values()}


def row_path(written: Written, row: int) -> tuple[str, ...]:
    """Where a written row stands in its CPT file."""
    if written.form and row < written.form.count:
        return list(written.form.paths())[row]
    return _cell_path(written, written.cells[row - written.first_plain])


def _cell_path(written: Written, cell: int) -> tuple[str, ...]:
    positions = dict(zip(written.parents, map(int, np.unravel_index(cell, written.shape)), strict=True))
    return "table", *(written.parents[parent][positions[parent]] for parent in written.given or written.parents)


def leans_on(written: Written) -> list[str]:
    """The nodes whose order of states a ladder, a noisy-MAX or `monotone` goes by."""
    form, names = written.form, set(written.monotone)
    if isinstance(form, LadderForm):
        names |= {parent for parent, weight in zip(written.parents, form.weights, strict=True) if weight}
    if written.monotone or isinstance(form, NoisyMaxForm):
        names.add(written.node)
    family = {**written.parents, written.node: written.states}
    return [name for name, states in family.items() if name in names and len(states) > 1]


def in_own_orders(table: Table, network: Network, node: str) -> Table:
    """Other numbers for a node, nested as its CPT is, so that dotted keys keep their meaning."""
    old = written_cpt(network, node)
    if old.wiring or not (old.given or old.listed):
        return table
    written = table.written(node, old.states, old.parents)
    return dataclasses.replace(written, given=old.given, listed=old.listed).table()


def remarks(network: Network) -> Iterator[Problem]:
    """What the network leaves unsaid: roots without a CPT, and orders of states that a CPT relies on."""
    if roots := [node for node in network.nodes if written_cpt(network, node).is_default]:
        yield Problem(f"uniform for want of a CPT: {listing(roots)}")
    for node in estimates(network):
        written, mends = written_cpt(network, node), []
        family = {**written.parents, written.node: written.states}
        if written.has_lists and not written.listed and np.ptp(written.rows, axis=-1).any():
            mends.append(f"`states: [{', '.join(written.states)}]`")
        if unstated := [name for name in leans_on(written) if name not in written.order]:
            orders = ", ".join(f"{name}: [{', '.join(family[name])}]" for name in unstated)
            mends.append(f"`order: {{{orders}}}`")
        if mends and (not written.place or written.place.file.lower().endswith((".yaml", ".yml"))):
            message = f"the CPT of {written.node} would change its meaning if the network's states were reordered"
            yield Problem(f"{message}: add {' and '.join(mends)}", written.place)


def as_document(written: Written) -> LocatedDict:
    """What the node's CPT file would hold in a network without parts. It reads back with the same draws."""
    if not (wiring := written.wiring):
        return own_document(written)
    outer = {own: name for own, (name, _) in wiring.parents.items()}
    if wiring.cells.ndim < len(outer):
        # Two of the part's parents are one node here, so only the rows in which they agree can be written.
        parents: dict[str, list[str]] = {}
        for own, (name, positions) in wiring.parents.items():
            parents.setdefault(name, [written.parents[own][position] for position in positions])
        return own_document(dataclasses.replace(written.table()).written(wiring.node, written.states, parents))
    document = own_document(written.renamed(wiring.node, outer))
    names = {name: own for own, name in outer.items() if name != own}
    document["estimate"] = {"name": wiring.estimate} | ({"parents": names} if names else {})
    return document


def restored(network: Network, documents: Mapping[str, Any]) -> Network:
    """The network with these CPTs as written, as far as they still make the tables that the network has."""
    nodes, outdated = dict(network.nodes), []
    for name, document in documents.items():
        node = network.nodes[name]
        try:
            table = table_of(Cpt.model_validate(document), name, node.states, network.parent_states(name), Problems())
        except BnsocError:
            table = None
        if table and (written := _brought_up_to(table, node.table)):
            written = dataclasses.replace(written, source=node.table.source, place=node.table.place)
            nodes[name] = node.model_copy(update={"cpt": written.table()})
        else:
            outdated.append(name)
    if outdated:
        notify("The tables of %s have changed since bnsoc wrote them, so each row now stands alone.", listing(outdated))
    return network.with_nodes(nodes, network.order)


def _brought_up_to(old: Table, new: Table) -> Written | None:
    """`old` as written, with the rows that differ in `new` as overrides of its form. None where that cannot say it."""
    written = old.origin
    moved = ~np.isclose(old.probabilities, new.probabilities, rtol=1e-9, atol=1e-15).all(axis=-1).ravel()
    moved |= ~np.isclose(old.confidence, new.confidence, equal_nan=True).ravel()
    if not written or old.monotone != new.monotone:
        return None
    if not moved.any():
        return written
    if not written.form or written.wiring or moved.all():
        return None
    cells = np.union1d(written.overridden, np.flatnonzero(moved))
    count, at = written.form.count, list(new.rows())
    return dataclasses.replace(
        written,
        rows=np.concatenate([written.rows[:count], new.probabilities.reshape(len(moved), -1)[cells]]),
        places=np.fromiter([None] * count + [new.place_of(at[cell]) for cell in cells], object),
        overridden=cells,
        cell_confidence=np.where(moved, new.confidence.ravel(), written.cell_confidence),
        form_confidence=written.confidence[:count],
    )


def own_document(written: Written) -> LocatedDict:
    """What the CPT's own file would hold, with every order stated and each row in its place."""
    given, listed, form = written.given or tuple(written.parents), written.listed or written.states, written.form
    family, columns = {**written.parents, written.node: written.states}, [*map(written.states.index, listed)]
    order = {name: list(written.order.get(name, family[name])) for name in [*leans_on(written), *written.order]}
    spaced = {name: dict(ranks) for name, ranks in written.ranks.items()}
    document = LocatedDict(written.place)
    heading = {"source": written.source, "given": list(given), "states": list(listed), "order": order | spaced}
    document.update({key: value for key, value in (heading | {"monotone": dict(written.monotone)}).items() if value})
    rows = written.rows[:, columns].tolist()
    if isinstance(form, LadderForm):
        weights = dict(zip(written.parents, form.weights.tolist(), strict=True))
        _put(document, ("ladder", "weights"), weights, written.place)
        document["ladder"]["rows"] = LocatedList(written.place)
        for number in range(form.count):
            document["ladder"]["rows"].add(rows[number], written.place_of(number))
        if not np.isnan(own := written.form_confidence).all():
            document["ladder"]["confidence"] = _cases(own[0]) if _alike(own) else list(map(_cases, own))
    elif form:
        _put(document, ("noisy_max", "causes"), LocatedDict(written.place), written.place)
        for number, (path, cases) in enumerate(zip(form.paths(), written.form_confidence, strict=True)):
            if not written.implied[number]:
                _put(document, path, rows[number], written.place_of(number))
            if not np.isnan(cases):
                below = () if _alike(written.form_confidence) else path[1:]
                _put(document, ("noisy_max", "confidence", *below), _cases(cases), None)
    plain = [(cell, rows[at], written.place_of(at)) for at, cell in enumerate(written.cells, written.first_plain)]
    plain += [(cell, row[columns].tolist(), written.place) for cell, row in written.reset.items()]
    for cell, row, place in plain:
        _put(document, _cell_path(written, cell), row, place)
    if not np.isnan(written.cell_confidence).all():
        by_given = written.cell_confidence.reshape(written.shape).transpose([*map(list(family).index, given)])
        document["confidence"] = _nested(by_given, [family[parent] for parent in given])
    return document


def _put(document: LocatedDict, path: Sequence[str], value: Any, place: Place | None) -> None:
    for key in path[:-1]:
        if key not in document:
            document.put(key, LocatedDict(place), place)
        document = document[key]
    document.put(path[-1], value, place)


def _alike(confidence: Floats) -> bool:
    return len(np.unique(confidence)) == 1


def _cases(confidence: float) -> float | None:
    return None if np.isnan(confidence) else float(confidence)


def _nested(confidence: Floats, states: Sequence[Sequence[str]]) -> Any:
    if _alike(confidence):
        return _cases(confidence.flat[0])
    inner = {state: _nested(below, states[1:]) for state, below in zip(states[0], confidence, strict=True)}
    return {state: cases for state, cases in inner.items() if cases is not None}
