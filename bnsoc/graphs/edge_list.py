"""Ties between named agents, before they are given positions."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Bools, Floats, Ints
from bnsoc.core.errors import MAX_REPORTED, BnsocError, Place, Problems, at
from bnsoc.core.kernels import kernel
from bnsoc.core.names import as_name, listing
from bnsoc.core.numbers import as_number, is_number
from bnsoc.graphs import storage
from bnsoc.graphs.given import Repeats
from bnsoc.graphs.influence import Influence

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class EdgeList:
    """`sources` and `targets` are positions in `ids`. `rows` says where in `file` each tie stands."""

    ids: pd.Index
    sources: Ints
    targets: Ints
    weights: Floats | None
    directed: bool
    file: str = ""
    rows: Ints | None = None
    repeats: Repeats | None = None
    marks: tuple[int, ...] = ()
    """The ids, such as NA, that look like a mark for no value, and so are an error unless a survey has them."""
    node_attributes: tuple[str, ...] = ()
    """Where else its file may hold the ids."""

    @classmethod
    def from_networkx(cls, graph: nx.Graph, file: str = "") -> EdgeList:
        position = {node: index for index, node in enumerate(graph)}
        ids = pd.Index([as_name(node if isinstance(node, str) else str(node)) for node in graph])
        if ids.has_duplicates or ids.empty:
            raise BnsocError(
                f"two nodes are both {ids[ids.duplicated()][0]!r} as text" if len(ids) else "the graph is empty"
            )
        edges = list(graph.edges(data="weight", default=graph.graph.get("edge_default", {}).get("weight", 1)))
        ends = [np.array([position[edge[end]] for edge in edges], np.int32) for end in (0, 1)]
        weights = np.empty(len(edges))
        for index, (source, target, weight) in enumerate(edges):
            if not isinstance(weight, int | float) or not 0 <= weight < np.inf:
                with at(None, f"the weight from {source} to {target}: "):
                    if (weight := as_number(weight)) < 0:
                        raise BnsocError(f"must be 0 or more, not {weight:g}")
            weights[index] = weight
        return cls(ids, ends[0], ends[1], weights, graph.is_directed(), file)

    @property
    def size(self) -> int:
        return len(self.ids)

    def _place(self, tie: int) -> Place | None:
        return Place(self.file, None if self.rows is None else int(self.rows[tie])) if self.file else None

    def influence(self, ids: pd.Index | None = None, roster: str = "") -> Influence:
        """With agents in the order of `ids`, which `roster` names, and which must hold all of this list's.

        A survey's ids have the name of their column, and those that were gathered from graphs have none.
        """
        ids = self.ids if ids is None else ids
        ties = storage.Pairs(self.sources, self.targets, self.weights)
        if ids.name is None:
            self._refuse_ids(np.array(self.marks, int), "a survey")
        if ids is not self.ids and not ids.equals(self.ids):
            positions = ids.get_indexer(self.ids).astype(np.int32)
            self._refuse_ids(np.flatnonzero(positions < 0), roster)
            ties = storage.Pairs(positions[self.sources], positions[self.targets], self.weights)
        sources, targets, weights = self._distinct(ties)
        diagonal, own = np.zeros(len(ids)), sources == targets
        diagonal[sources[own]] = 1 if weights is None else weights[own]
        keep = ~own if weights is None else ~own & (weights > 0)
        if not keep.all():
            sources, targets, weights = sources[keep], targets[keep], None if weights is None else weights[keep]
        weights = None if weights is None or (weights == 1).all() else weights
        return Influence.from_pairs([storage.Pairs(sources, targets, weights)], diagonal, not self.directed, ids)

    def _refuse_ids(self, unknown: Ints, roster: str) -> None:
        problems = Problems()
        for agent in unknown[:MAX_REPORTED]:
            ties, id_ = np.flatnonzero((self.sources == agent) | (self.targets == agent)), self.ids[agent]
            mend = ""
            if agent in self.marks or (id_.startswith("-") and is_number(id_)):
                mend = f": if it stands for nobody, say `missing: [{json.dumps(id_)}]` in the graph"
            elif self.node_attributes and agent == unknown[0]:
                mend = f": the graph's `id` can name the attribute that holds the ids: {listing(self.node_attributes)}"
            problems.add(
                f"the id {id_!r} is not in {roster}{mend}", self._place(ties[0]) if len(ties) else Place(self.file)
            )
        problems.add_rest(len(unknown), f"ids are not in {roster}")
        problems.raise_any()

    def _keys(self, sources: Ints, targets: Ints) -> Ints:
        keys = storage.pack(targets, sources)
        if not self.directed:
            _larger_first(keys)
        return keys

    def _distinct(self, ties: storage.Pairs) -> storage.Pairs:
        """Each tie once, and sorted, so that the order of a file's rows changes nothing."""
        keys, weights = self._keys(ties.sources, ties.targets), ties.weights
        if weights is not None:
            weights = weights[np.argsort(keys)]
        keys.sort()
        if (again := keys[1:] == keys[:-1]).any():
            starts = np.flatnonzero(np.append(True, ~again))
            if self.repeats is None and not self._is_both_ways(weights, again):
                self._refuse_repeats(np.unique(keys[1:][again]), self._keys(ties.sources, ties.targets))
            counts = np.diff(starts, append=len(keys)).astype(float)
            if weights is None:
                weights = counts if self.repeats == "sum" else None
            elif self.repeats in ("sum", "mean"):
                weights = np.add.reduceat(weights, starts) / (counts if self.repeats == "mean" else 1)
            else:
                weights = np.maximum.reduceat(weights, starts)
            keys = keys[starts]
        return storage.Pairs(
            keys.astype(np.int32), np.right_shift(keys, 32, out=np.empty(len(keys), np.int32)), weights
        )

    def _is_both_ways(self, weights: Floats | None, again: Bools) -> bool:
        """Whether an undirected list gives every tie between two agents just once each way, with one weight."""
        if self.directed or (weights is not None and (weights[1:][again] != weights[:-1][again]).any()):
            return False
        if 2 * again.sum() != (self.sources != self.targets).sum():
            return False
        as_given = np.sort(storage.pack(self.sources, self.targets))
        return not (as_given[1:] == as_given[:-1]).any()

    def _refuse_repeats(self, repeated: Ints, keys: Ints) -> None:
        problems = Problems()
        for key in repeated[:MAX_REPORTED]:
            first, second = np.flatnonzero(keys == key)[:2]
            earlier = "" if self.rows is None else f" (first on row {self.rows[first]})"
            pair = f"{self.ids[self.sources[second]]} to {self.ids[self.targets[second]]}"
            mend = "keep one" if self.sources[first] == self.sources[second] else "keep one, or say `directed: true`"
            mend += ", or merge them with `repeats: sum`, `max` or `mean`" if self.file else ""
            problems.add(f"the tie from {pair} is given twice{earlier}; {mend}", self._place(second))
        problems.add_rest(len(repeated), "ties are given twice")
        problems.raise_any()


@kernel
def _larger_first(keys: Ints) -> None:
    for tie in range(len(keys)):
        keys[tie] = max(keys[tie], keys[tie] >> 32 | (keys[tie] & 0xFFFFFFFF) << 32)


def numbered(ids: Ints) -> tuple[Ints, Ints]:
    """As `pd.factorize`, but several times quicker where the ids are small whole numbers, as they nearly always are."""
    if not len(ids) or ids.min() < 0 or (largest := int(ids.max())) > 4 * len(ids):
        positions, distinct = pd.factorize(ids)
        return positions.astype(np.int32), distinct
    positions, distinct = np.empty(len(ids), np.int32), np.empty(min(largest + 1, len(ids)), np.int64)
    return positions, distinct[: _number(ids, np.full(largest + 1, -1, np.int32), positions, distinct)]


@kernel
def _number(ids: Ints, position_of: Ints, positions: Ints, distinct: Ints) -> int:
    count = 0
    for entry in range(len(ids)):
        if position_of[ids[entry]] < 0:
            position_of[ids[entry]], distinct[count] = count, ids[entry]
            count += 1
        positions[entry] = position_of[ids[entry]]
    return count


def from_networkx(graph: nx.Graph) -> Influence:
    """An influence graph whose agents keep the graph's order of nodes, with their names, as text, for ids.

    Args:
        graph: An edge from u to v is the influence of u on v, by its `weight`.
    """
    return EdgeList.from_networkx(graph).influence()
