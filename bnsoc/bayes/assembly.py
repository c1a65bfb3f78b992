"""From declared nodes and parts to a checked DAG with a table for each node."""

import dataclasses
import graphlib
import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bnsoc.bayes.cpt import Cpt
from bnsoc.bayes.node import Node
from bnsoc.bayes.relevance import arcs_of
from bnsoc.bayes.resolving import resolve_cpt
from bnsoc.bayes.table import Parents, Table, Wiring, Written
from bnsoc.core.errors import BnsocError, Place, Problems, TooLargeError
from bnsoc.core.names import find, listing, match

MAX_NODES = 20_000
MAX_PARENTS = 30
MAX_ENTRIES = 20_000_000
SAME_STATES = "must have the same states"


class Component(NamedTuple):
    """The nodes of a part, and which of its roots stand for which of ours."""

    nodes: Mapping[str, Node]
    connect: Mapping[str, str]
    place: Place | None


class Assembly(NamedTuple):
    nodes: dict[str, Node]
    order: tuple[str, ...]
    notes: Problems


def assemble(declared: Mapping[str, Node], parts: Mapping[str, Component], broken: Collection[str] = ()) -> Assembly:
    """Every node comes back with exact parent names and a `Table`. Faults of `broken` nodes are already known."""
    problems, notes = Problems(), Problems()
    if len(declared) + sum(len(part.nodes) for part in parts.values()) > MAX_NODES:
        raise TooLargeError(f"a network may have {MAX_NODES:,} nodes, and this one has more")
    nodes = {**declared, **_included(declared, parts, problems)}
    if not nodes and not broken:
        problems.add("a network needs at least one node")
    linked = {}
    for name, node in nodes.items():
        with problems.gather(node.place("parents"), f"the parents of {name}: "):
            if not any(find(parent, nodes) is None and find(parent, broken) for parent in node.parents):
                linked[name] = _with_exact_parents(node, nodes)
    order = _ordered(linked, problems)
    _require_room(linked, nodes)
    for name, node in linked.items():
        if name not in broken:
            with problems.gather(node.place()):
                nodes[name] = node.model_copy(update={"cpt": _table(name, node, nodes, notes)})
    problems.raise_any()
    return Assembly(nodes, order, notes)


def _with_exact_parents(node: Node, nodes: Mapping[str, Node]) -> Node:
    parents = tuple(match(parent, nodes, "a node") for parent in node.parents)
    if len(set(parents)) < len(parents):
        raise BnsocError("a parent is listed twice")
    return node if parents == node.parents else node.model_copy(update={"parents": parents})


def _ordered(nodes: Mapping[str, Node], problems: Problems) -> tuple[str, ...]:
    try:
        return tuple(graphlib.TopologicalSorter(arcs_of(nodes)).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1]
        message = f"the parents form a cycle: {' -> '.join(cycle)}. Remove one of these links"
        problems.add(message, nodes[cycle[0]].place("parents"))
        return ()


def _require_room(linked: Mapping[str, Node], nodes: Mapping[str, Node]) -> None:
    entries = 0
    for name, node in linked.items():
        entries += math.prod(len(nodes[parent].states) for parent in node.parents) * len(node.states)
        require_room(name, len(node.parents), entries, node.place("parents"))


def require_room(node: str, parents: int, entries: int, place: Place | None) -> None:
    if parents > MAX_PARENTS:
        raise TooLargeError(f"{node} has {parents} parents; the limit is {MAX_PARENTS}", place)
    if entries > MAX_ENTRIES:
        raise TooLargeError(f"{node} takes the tables to {entries:,} numbers; the limit is {MAX_ENTRIES:,}", place)


def _table(name: str, node: Node, nodes: Mapping[str, Node], notes: Problems) -> Table:
    parents = {parent: nodes[parent].states for parent in node.parents}
    if isinstance(node.cpt, Cpt):
        return table_of(node.cpt, name, node.states, parents, notes)
    if node.cpt is None and parents:
        raise BnsocError(f"{name} has parents but no CPT")
    if node.cpt is None:
        uniform = np.full((1, len(node.states)), 1 / len(node.states))
        return Written(name, node.states, {}, uniform, np.array([np.nan]), place=node.place(), is_default=True).table()
    if node.cpt.probabilities.shape != (*map(len, parents.values()), len(node.states)):
        raise BnsocError(f"the table of {name} does not fit its states and parents")
    return node.cpt


def table_of(cpt: Cpt, node: str, states: Sequence[str], parents: Parents, notes: Problems) -> Table:
    written = resolve_cpt(cpt, node, states, parents, notes)
    if cpt.estimate:
        with cpt.estimate.about("parents"):
            own = {match(parent, parents, f"a parent of {node}"): name for parent, name in cpt.estimate.parents.items()}
            own = {parent: own.get(parent, parent) for parent in parents}
            if len({node, *own.values()}) <= len(own):
                raise BnsocError("each parent needs a name of its own")
        written = written.renamed(node, own)
        written = dataclasses.replace(written, wiring=_unconnected(written, cpt.estimate.name, tuple(parents)))
    return written.table()


def _unconnected(written: Written, estimate: str, parents: Sequence[str]) -> Wiring:
    sizes = zip(written.parents, parents, written.shape, strict=True)
    cells = np.arange(len(written.cell_confidence)).reshape(written.shape)
    return Wiring(estimate, written.node, cells, {own: (parent, tuple(range(size))) for own, parent, size in sizes})


def _estimate_name(written: Written) -> str:
    """The same whenever a part is read, from whichever folder, and not the same for a like node of another part."""
    place = written.place and (Path(written.place.file).resolve().parts[-2:], written.place.line)
    digest = hashlib.sha256(repr((place, dict(written.parents), written.states)).encode() + written.rows.tobytes())
    return f"{written.node}-{digest.hexdigest()[:10]}"


def _included(declared: Mapping[str, Node], parts: Mapping[str, Component], problems: Problems) -> dict[str, Node]:
    """The parts' nodes under their full names, with each connected root replaced by the node that it stands for."""
    connections: dict[str, dict[str, str]] = {}
    available = dict(declared)
    for prefix, part in parts.items():
        roots = [name for name, node in part.nodes.items() if not node.parents]
        connections[prefix] = {}
        for root, ours in part.connect.items():
            with problems.gather(part.place, f"parts.{prefix}.connect: "):
                connections[prefix][match(root, roots, "a root of the part")] = ours
        for name, node in part.nodes.items():
            if name not in connections[prefix] and available.setdefault(f"{prefix}.{name}", node) is not node:
                problems.add(f"two nodes are named {prefix}.{name}", part.place)
    included = {}
    for prefix, part in parts.items():
        renamed = {name: (f"{prefix}.{name}", list(range(len(node.states)))) for name, node in part.nodes.items()}
        for root, ours in connections[prefix].items():
            with problems.gather(part.place, f"parts.{prefix}.connect: "):
                ours = match(ours, available, "a node")
                renamed[root] = ours, state_positions(ours, available[ours].states, root, part.nodes[root].states)
        for name in part.nodes:
            if name not in connections[prefix]:
                included[f"{prefix}.{name}"] = _rewired(name, part.nodes, renamed)
    problems.raise_any()
    return included


def state_positions(node: str, states: Collection[str], other: str, others: tuple[str, ...]) -> list[int]:
    """Where each state of `node` stands among those of `other`, which must be the same states."""
    found = [find(state, others) for state in states]
    if len(states) != len(others) or set(found) != set(others):
        raise BnsocError(f"{node} and {other} {SAME_STATES}, not [{listing(states)}] and [{listing(others)}]")
    return [others.index(str(state)) for state in found]


def _rewired(name: str, part: Mapping[str, Node], renamed: Mapping[str, tuple[str, list[int]]]) -> Node:
    """Two roots connected to one node become one parent, so the rows kept are those where they agree."""
    node = part[name]
    written = node.table.written(name, node.states, {parent: part[parent].states for parent in node.parents})
    inner = written.wiring or _unconnected(written, _estimate_name(written), node.parents)
    sizes = {renamed[parent][0]: len(renamed[parent][1]) for parent in node.parents}
    grid = dict(zip(sizes, np.indices(tuple(sizes.values()), sparse=True), strict=True))
    rows: Any = (*(np.array(renamed[parent][1])[grid[renamed[parent][0]]] for parent in node.parents), Ellipsis)
    parents = {
        own: (renamed[parent][0], tuple(positions[state] for state in renamed[parent][1]))
        for own, (parent, positions) in inner.parents.items()
    }
    table = dataclasses.replace(
        written, wiring=Wiring(inner.estimate, renamed[name][0], inner.cells[rows], parents)
    ).table()
    return node.model_copy(update={"parents": tuple(sizes), "cpt": table})
