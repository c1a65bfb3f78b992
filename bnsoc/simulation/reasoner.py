"""One question, put to every agent's network at every step.

Where it pays, the network is summed out once for each combination of the entries that bear on the question. A step is
then a lookup, or a short weighted sum where roots are set to distributions. Otherwise each agent is a case of its own.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnsoc.bayes.cases import Cases, grid
from bnsoc.bayes.network import Network
from bnsoc.bayes.outputs import Output
from bnsoc.bayes.relevance import arcs_of, beyond, requisite
from bnsoc.core.arrays import Floats, Ints, code_type
from bnsoc.core.kernels import summing_kernel
from bnsoc.simulation.agent_network import VERSION, AgentNetwork
from bnsoc.simulation.entries import Entries, Known, Mixed, add_digit, cases_of, distinct_rows

MAX_TABULATED = 2**22
MAX_TABULATED_NUMBERS = 2**25
MAX_GRID = 2**16
"""Up to this many cases, a table has every profile of traits that could occur, and so serves every batch."""
MAX_MIXED = 256
MIN_WORTH_TABULATING = 512
_STRETCH = 136
"""Agents mixed at a time; no power of two, so that rows do not share their place in the cache."""


class PosteriorTable:
    """Some outputs in some cases. `values` is (outputs, versions, cases), with NaN for an impossible case.

    It has more than one version only where every run stands for all versions of the CPTs.
    """

    def __init__(self, outputs: Sequence[Output], values: Floats, cases: Callable[[], Cases], lasts: bool) -> None:
        self.outputs, self.values, self.cases = outputs, values, cases
        self.lasts = lasts
        """Whether it serves every step. If not, it has a case for each agent."""

    def __getitem__(self, output: Output) -> Floats:
        return self.values[self.outputs.index(output)]

    @cached_property
    def impossible(self) -> Ints:
        return np.flatnonzero(np.isnan(self.values[0, 0]))

    @cached_property
    def cumulative(self) -> Floats:
        """(outputs, cases), where the outputs are the chances of a node's states. The last is exactly 1."""
        sums = self.values[:, 0].cumsum(axis=0)
        return sums / sums[-1]

    @cached_property
    def certain(self) -> Ints:
        """In each case, the position of the one output that is not 0, or -1. Empty unless the table `lasts`."""
        possible = self.values[:, 0, : None if self.lasts else 0] != 0
        return np.where(possible.sum(axis=0) == 1, possible.argmax(axis=0), -1).astype(code_type(len(possible)))


class _Layout(NamedTuple):
    """How an agent's case is numbered: its profile of lasting entries, and then a digit for each that moves."""

    base: Ints | None
    strides: Mapping[str, int]
    kind: np.dtype
    table: PosteriorTable
    mixtures: Floats | None
    """(versions, cases, outputs and perhaps a weight, combinations of the mixed roots' states)."""


class Reasoner:
    """`lasting` entries hold throughout; those that move must be of the same kinds at every step.

    `uses` is about how many agent-steps a table could serve. The `checked` entries are held to be possible even where
    they bear on no output.
    """

    def __init__(
        self,
        model: AgentNetwork,
        outputs: Sequence[Output],
        lasting: Mapping[str, Known],
        shape: tuple[int, int],
        uses: float,
        checked: Collection[str] = (),
    ) -> None:
        self.model, self.network, self.outputs = model, model.network, tuple(dict.fromkeys(outputs))
        self.lasting, self.shape, self.uses, self.checked = lasting, shape, uses, checked
        self.shared = model.versions.number if model.versions and model.versions.shared else 0
        self.needed: set[str] | None = None
        """The moving entries that bear on the outputs. After the first answer, no others need be given."""

    def answer(self, moving: Entries) -> tuple[PosteriorTable, Ints]:
        """A table, and each agent's case in it."""
        if self.needed is None:
            self._prepare(moving)
        if self._layout is None:
            cases = self.cases(moving)
            return PosteriorTable(self.outputs, self._values(cases), lambda: cases, lasts=False), self._everyone
        index, layout = self._layout.base, self._layout
        for node, stride in layout.strides.items():
            base, index, entry = index, np.empty(self.shape, layout.kind), moving[node]
            assert isinstance(entry, Known)
            add_digit(base, entry, stride, index)
        index = np.zeros(self.shape, layout.kind) if index is None else index
        if layout.mixtures is None:
            return layout.table, index
        shares = [entry.shares for node in self._mixed if isinstance(entry := moving[node], Mixed)]
        sizes, stacked = (
            np.array([len(rows) for rows in shares]),
            tuple(row.ravel() for rows in shares for row in rows),
        )
        values = np.empty((len(self.outputs), len(layout.mixtures), index.size))
        for version, mixtures in enumerate(layout.mixtures):
            _mix(index.ravel(), mixtures, stacked, sizes, values, version)
        return PosteriorTable(self.outputs, values, lambda: self.cases(moving), lasts=False), self._everyone

    def cases(self, moving: Entries) -> Cases:
        """Each agent's entries, of those that bear on the outputs."""
        entries = {**self._lasting, **{node: moving[node] for node in moving if node in (self.needed or ())}}
        cases = cases_of(entries, math.prod(self.shape))
        cases.cut = self._cut
        return cases

    @cached_property
    def _everyone(self) -> Ints:
        return np.arange(math.prod(self.shape), dtype=np.uint32).reshape(self.shape)

    def _prepare(self, moving: Entries) -> None:
        entries: dict[str, Known | Mixed] = {**self.lasting, **moving}
        known = {node: entry for node, entry in entries.items() if isinstance(entry, Known)}
        cut = {node for node in entries if node not in known or known[node].cut}
        parents = arcs_of(self.network.nodes, cut)
        blanks = {node for node, entry in known.items() if entry.blanks}
        targets = {output.node for output in self.outputs}
        values, tables = requisite(parents, targets, known.keys() - blanks, blanks, self.checked)
        self._by_version = bool(self.shared) and VERSION in values
        self.needed = values & moving.keys()
        self._lasting = {node: known[node] for node in self.lasting if node in values and node not in moving}
        kept = [node for node in entries if node in values]
        # Evidence whose own CPT has no bearing is cut loose, or what was left out above it might make it impossible.
        self._cut = frozenset(node for node in kept if node in cut or not (node in tables or node in blanks))
        self._blanks, self._mixed = frozenset(blanks & values), [node for node in kept if node not in known]
        self._weighs = not beyond(parents, {*kept} - self._cut).isdisjoint(self._mixed)
        self._layout = self._tabulate([node for node in moving if node in known and node in values])

    def _sizes(self, nodes: Collection[str]) -> dict[str, int]:
        return {node: len(self.network.nodes[node].states) + (node in self._blanks) for node in nodes}

    def _tabulate(self, digits: Sequence[str]) -> _Layout | None:
        lasting, moving, mixed = self._sizes(self._lasting), self._sizes(digits), self._sizes(self._mixed)
        each, profiles = math.prod(moving.values()) * math.prod(mixed.values()), math.prod(lasting.values())
        versions = lasting.get(VERSION, 1)
        room = min(MAX_TABULATED, MAX_TABULATED_NUMBERS // len(self.outputs)) // max(self.shared, 1)
        room = min(room, versions * max(MIN_WORTH_TABULATING, int(self.uses / 2)))
        if each > room or math.prod(mixed.values()) > MAX_MIXED:
            return None
        whole = not lasting or profiles * each <= min(room, versions * MAX_GRID)
        if whole:
            rows = {node: codes - (node in self._blanks) for node, codes in grid(lasting).items()}
        else:
            columns = {node: entry.states().ravel() for node, entry in self._lasting.items()}
            numbers, rows = distinct_rows(columns, lasting)
            if (profiles := len(next(iter(rows.values())))) * each > room:
                return None
        count = profiles * math.prod(moving.values())
        kind, strides, stride = np.dtype(np.uint16 if count < 2**16 else np.uint32), {}, count
        for node, size in (lasting if whole else {"": profiles}).items():
            strides[node] = stride = stride // size
        base = None if whole else (numbers * stride).astype(kind).reshape(self.shape)
        for node in lasting if whole else ():
            before, base = base, np.empty(self.shape, kind)
            add_digit(before, self._lasting[node], strides[node], base)
        for node, size in moving.items():
            strides[node] = stride = stride // size
        key = self.outputs, tuple(lasting), tuple(moving), tuple(mixed), self._cut, self._blanks
        found = self.model.tables.get(key) if whole else None
        if found is None:
            found = self._table(rows, profiles, moving, mixed)
            self.model.tables.update({key: found} if whole and profiles * each <= MAX_GRID else {})
        return _Layout(base, {node: strides[node] for node in moving}, kind, *found)

    def _table(
        self, rows: Mapping[str, Ints], profiles: int, moving: Mapping[str, int], mixed: Mapping[str, int]
    ) -> tuple[PosteriorTable, Floats | None]:
        def cases_over(sizes: Mapping[str, int], open_roots: Sequence[str] = ()) -> Cases:
            each = math.prod(sizes.values())
            observed = {node: codes.repeat(each) for node, codes in rows.items()}
            observed |= {node: np.tile(codes - (node in self._blanks), profiles) for node, codes in grid(sizes).items()}
            flat = {node: np.ones((1, mixed[node])) for node in open_roots}
            return Cases(profiles * each, observed, flat, self._cut, self._blanks)

        cases = cases_over({**moving, **mixed})
        table = PosteriorTable(self.outputs, self._values(cases), lambda: cases, lasts=True)
        if not mixed:
            return table, None
        values = table.values
        if self._weighs:
            # How likely each combination makes the evidence: its posterior from a flat prior, by the chain rule.
            weight, roots = np.ones((values.shape[1], 1, 1)), list(mixed)
            for number, root in enumerate(roots):
                before = cases_over({**moving, **{node: mixed[node] for node in roots[:number]}}, roots[number:])
                found = np.moveaxis(self._posteriors(before, (root,))[root], 0, -1)
                weight = weight.reshape(len(weight), -1, 1) * np.nan_to_num(found)
            weight = weight.reshape(1, len(weight), -1)
            values = np.concatenate([np.nan_to_num(values) * weight, weight])
        by_case = values.reshape(*values.shape[:2], -1, math.prod(mixed.values())).transpose(1, 2, 0, 3)
        return table, np.ascontiguousarray(by_case)

    def _values(self, cases: Cases) -> Floats:
        posteriors = self._posteriors(cases, tuple(dict.fromkeys(output.node for output in self.outputs)))
        return np.stack([output.of(posteriors[output.node]) for output in self.outputs])

    def _posteriors(self, cases: Cases, nodes: tuple[str, ...]) -> dict[str, Floats]:
        """For each node an array (states, versions, cases)."""
        versions = self.shared if self._by_version else 1
        if self._by_version:
            cases = _under_each_version(cases, self.network)
        return {
            node: found.reshape(len(found), versions, -1)
            for node, found in self.network.posteriors(cases, nodes).items()
        }


def _under_each_version(cases: Cases, network: Network) -> Cases:
    versions = len(network.nodes[VERSION].states)
    observed = {node: np.tile(codes, versions) for node, codes in cases.observed.items()}
    observed[VERSION] = np.arange(versions, dtype=code_type(versions)).repeat(cases.count)
    weights = {node: rows if len(rows) == 1 else np.tile(rows, (versions, 1)) for node, rows in cases.weights.items()}
    return Cases(cases.count * versions, observed, weights, cases.cut | {VERSION}, cases.blanks)


@summing_kernel
def _mix(index: Ints, mixtures: Floats, shares: tuple[Floats, ...], sizes: Ints, values: Floats, version: int) -> None:
    """Each agent's outputs over the combinations of its mixed roots' states. A last, spare column is their weight."""
    combinations, outputs = mixtures.shape[2], len(values)
    chances = np.empty((combinations, _STRETCH))
    for first in range(0, len(index), _STRETCH):
        length, filled, row = min(_STRETCH, len(index) - first), 1, 0
        chances[0] = 1
        for size in sizes:
            for combination in range(filled * size - 1, -1, -1):
                own, before = shares[row + combination % size][first : first + length], chances[combination // size]
                if combination:
                    for agent in range(length):
                        chances[combination, agent] = before[agent] * own[agent]
                else:
                    for agent in range(length):
                        before[agent] *= own[agent]
            filled, row = filled * size, row + size
        for agent in range(length):
            case, scale = index[first + agent], 1.0
            for column in range(mixtures.shape[1] - 1, -1, -1):
                total = 0.0
                for combination in range(combinations):
                    total += chances[combination, agent] * mixtures[case, column, combination]
                if column == outputs:
                    scale = 1 / total
                else:
                    values[column, version, first + agent] = total * scale
