"""An influence graph: W[i, j] is the influence of j on i."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.descriptions import internal
from bnsoc.core.errors import BnsocError, TooLargeError
from bnsoc.core.names import as_name
from bnsoc.graphs import storage
from bnsoc.graphs.storage import Pairs, Sources, Ties

if TYPE_CHECKING:
    import networkx as nx

MAX_TIES = 400_000_000


class Influence:
    """An influence graph: W[i, j] is the influence of j on i. Arrays of values lead with (runs, agents).

    A rule that varies by run gets one with several copies, a random graph for each replicate. Its totals then lead
    with that axis, and `copy(run)` is one graph that can be listed.
    """

    @internal
    def __init__(
        self, bounds: Ints, incoming: Ties, diagonal: Floats, symmetric: bool = False, ids: pd.Index | None = None
    ) -> None:
        self.bounds, self.incoming, self.diagonal, self.symmetric, self.ids = bounds, incoming, diagonal, symmetric, ids
        self.size = len(diagonal)
        self.grouped = len(bounds) - 1 < self.size
        self.copies = (len(incoming.starts) - 1) // (len(bounds) - 1)

    @classmethod
    def from_matrix(cls, matrix: Any, ids: Iterable[Any] | None = None) -> Influence:
        """A graph from a square of weights: an array, nested lists, or a DataFrame, whose labels are then the ids.

        Args:
            matrix: A row for each agent who is influenced, a column for each source: the transpose of networkx's.
            ids: The agents' ids, in that order.
        """
        if isinstance(matrix, pd.DataFrame):
            if matrix.index.astype(str).tolist() != matrix.columns.astype(str).tolist():
                raise BnsocError("the matrix needs the same labels on its rows and its columns, in one order")
            ids = matrix.index if ids is None else ids
        matrix = _weights(matrix)
        ids = None if ids is None else pd.Index([as_name(one) for one in ids])
        if ids is not None and (len(ids) != len(matrix) or ids.has_duplicates):
            raise BnsocError(f"a matrix of {len(matrix):,} rows needs as many distinct ids")
        rows, columns = np.nonzero((matrix != 0) & ~np.eye(len(matrix), dtype=bool))
        ties = storage.ties_from_sorted(storage.pack(rows, columns), matrix[rows, columns], len(matrix))
        return cls(np.arange(len(matrix) + 1, dtype=np.int32), ties, matrix.diagonal().copy(), ids=ids)

    @classmethod
    @internal
    def from_pairs(
        cls, copies: Sequence[Pairs], diagonal: Floats, both_ways: bool, ids: pd.Index | None = None
    ) -> Influence:
        """From each copy's distinct ties between different agents. A row's ties keep the order that they come in."""
        size, ends = len(diagonal), sum(len(copy.sources) for copy in copies) * (1 + both_ways)
        weights = np.empty(0 if copies[0].weights is None else ends)
        ties = Ties(np.zeros(len(copies) * size + 1, np.int32), np.empty(ends, np.uint32), weights)
        for number, (sources, targets, own) in enumerate(copies):
            storage.fill_rows(targets, sources, weights if own is None else own, both_ways, ties, number * size, size)
        return cls(np.arange(size + 1, dtype=np.int32), ties, diagonal, both_ways, ids)

    def copy(self, run: int) -> Influence:
        """The one graph that a run is on.

        Args:
            run: Its position in the batch.
        """
        if self.copies == 1:
            return self
        starts, blocks, weights = self.incoming
        starts = starts[run % self.copies * self.size :][: self.size + 1]
        own = slice(starts[0], starts[-1])
        return Influence(
            self.bounds, Ties(starts - starts[0], blocks[own], weights[own]), self.diagonal, self.symmetric
        )

    def __repr__(self) -> str:
        return f"<Influence: {self.size:,} agents>"

    @cached_property
    @internal
    def outgoing(self) -> Ties:
        return self.incoming if self.symmetric else Ties(*storage.transposed(*self.incoming, len(self.bounds) - 1))

    @cached_property
    @internal
    def sources(self) -> Sources:
        block_of = np.arange(len(self.bounds) - 1, dtype=np.uint32)
        block_of = np.repeat(block_of, np.diff(self.bounds)) if self.grouped else block_of
        return Sources(self.bounds, block_of, *self.incoming, self.diagonal)

    @cached_property
    def in_weights(self) -> Floats:
        """Each agent's total weight on its sources, itself included."""
        return _totals(self.sources)

    @cached_property
    def out_weights(self) -> Floats:
        """Each agent's total influence, that on itself included."""
        return _totals(self.targets)

    @cached_property
    def source_counts(self) -> Ints:
        """How many others influence each agent."""
        return _totals(self.sources._replace(weights=np.empty(0), diagonal=np.zeros(self.size))).astype(np.int64)

    @property
    @internal
    def targets(self) -> Sources:
        return Sources(self.bounds, self.sources.block_of, *self.outgoing, self.diagonal)

    @internal
    def by_run(self, by_copy: Array, runs: int) -> Array:
        """From a row for each copy to rows that broadcast to (runs, agents)."""
        return by_copy if self.copies in (1, runs) else np.tile(by_copy, (runs // self.copies, 1))

    def sum_of_sources(self, values: Array) -> Floats:
        """Sum over j of W[i, j] * values[run, j, ...].

        Args:
            values: An array that leads with (runs, agents).
        """
        if np.ndim(values) < 2 or values.shape[1] != self.size:
            raise ValueError(f"expected an array that leads with (runs, {self.size}), not {np.shape(values)}")
        return _sums(self.sources, values)

    def sum_of_others(self, values: Array) -> Floats:
        """As `sum_of_sources`, without each agent's own value.

        Args:
            values: An array that leads with (runs, agents).
        """
        return _sums(self.sources._replace(diagonal=np.zeros(self.size)), values)

    def mean_of_sources(self, values: Array) -> Floats:
        """The weighted mean. An agent without sources keeps its own value.

        Args:
            values: An array that leads with (runs, agents).
        """
        totals = self.by_run(self.in_weights, len(values)).reshape(-1, self.size, *[1] * (values.ndim - 2))
        return np.divide(self.sum_of_sources(values), totals, out=np.array(values, float), where=totals > 0)

    def pick_source(self, uniform: Floats) -> Ints:
        """A source for each agent, by weight. One without sources picks itself.

        Args:
            uniform: Draws from 0 to 1, as an array (runs, agents).
        """
        targets = uniform * self.by_run(self.in_weights, len(uniform))
        picks = np.empty(targets.shape, np.intp)
        storage.picked_sources(self.sources, targets, picks)
        return picks

    def sources_of(self, agent: int) -> pd.Series:
        """The weight of each agent who influences this one, by position.

        Args:
            agent: Its position.
        """
        return self._row(self.sources, agent)

    def out_neighbours(self, agent: int) -> pd.Series:
        """This agent's weight on each agent whom it influences, by position.

        Args:
            agent: Its position.
        """
        return self._row(self.targets, agent)

    def _row(self, graph: Sources, agent: int) -> pd.Series:
        agent = range(self.size)[agent]
        others, _, weights = _edges(graph, agent, agent + 1, self.size)
        return pd.Series(weights, others.astype(int), name="weight").sort_index()

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """Sources, targets and weights of all ties, by target, with the diagonal's."""
        count = int(self.source_counts.sum() + np.count_nonzero(self.diagonal))
        if count > MAX_TIES // 4:
            raise TooLargeError(f"this graph has {count:,} ties, and at most {MAX_TIES // 4:,} can be listed")
        return _edges(self.sources, 0, self.size, count)

    def matrix(self) -> Floats:
        """W, with a row for each agent who is influenced and a column for each source."""
        sources, targets, weights = self.edges()
        matrix = np.zeros((self.size, self.size))
        matrix[targets, sources] = weights
        return matrix

    def to_networkx(self) -> nx.DiGraph:
        """Each edge runs from the source to the agent whom it influences, and has a `weight`."""
        import networkx as nx

        names = np.arange(self.size) if self.ids is None else self.ids.to_numpy()
        sources, targets, weights = self.edges()
        graph = nx.DiGraph()
        graph.add_nodes_from(names.tolist())
        graph.add_weighted_edges_from(
            zip(names[sources].tolist(), names[targets].tolist(), weights.tolist(), strict=True)
        )
        return graph


def _weights(matrix: Any) -> Floats:
    try:
        weights = np.asarray(matrix, float)
    except (TypeError, ValueError):
        raise BnsocError("expected a full square of numbers; give a sparse graph to `graphs.from_networkx`") from None
    if weights.ndim != 2 or not 0 < len(weights) == weights.shape[1]:
        raise BnsocError(f"the matrix must be square, not of shape {weights.shape}")
    if not 0 <= weights.min() <= weights.max() < np.inf:
        raise BnsocError("each weight of the matrix must be a finite number of 0 or more")
    return weights


def _sums(graph: Sources, values: Array) -> Floats:
    flat = np.require(values, float, ["C", "W"]).reshape(*values.shape[:2], -1)
    sums = np.empty(flat.shape)
    (storage.pooled_sums if len(graph.bounds) <= len(graph.diagonal) else storage.sparse_sums)(graph, flat, sums)
    return sums.reshape(values.shape)


def _totals(graph: Sources) -> Floats:
    agents = len(graph.diagonal)
    if len(graph.bounds) > agents and not len(graph.weights):
        totals = np.diff(graph.starts).reshape(-1, agents) + graph.diagonal
    else:
        totals = _sums(graph, np.ones(((len(graph.starts) - 1) // (len(graph.bounds) - 1), agents)))
    return totals[0] if len(totals) == 1 else totals


def _edges(graph: Sources, first: int, last: int, most: int) -> tuple[Ints, Ints, Floats]:
    sources, targets, weights = np.empty(most, np.uint32), np.empty(most, np.uint32), np.empty(most)
    count = storage.list_edges(graph, first, last, sources, targets, weights)
    return sources[:count], targets[:count], weights[:count]
