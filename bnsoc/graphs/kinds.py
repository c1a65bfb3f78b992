"""The kinds of influence graph that a study can name."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from bnsoc.core.arrays import Floats, frozen
from bnsoc.core.errors import BnsocError, TooLargeError, at
from bnsoc.core.located import locate
from bnsoc.core.numbers import as_number
from bnsoc.core.parameters import NonNegative, Parameters, Positive, PositiveCount, Probability, plain
from bnsoc.graphs import generators, storage
from bnsoc.graphs.edge_list import sparse_graph
from bnsoc.graphs.influence import MOST_TIES, Influence


class Generated(Parameters):
    """A graph made for any number of agents. `inertia` is each agent's weight on itself."""

    inertia: NonNegative = 0

    def build(self, agents: int, seed: Any = 0) -> Influence:
        self.require_fit(agents)
        diagonal = np.full(agents, self.inertia) if self.inertia else np.zeros(agents)
        return self._build(diagonal, np.random.default_rng(seed))

    def require_fit(self, agents: int) -> None:
        degree = getattr(self, "degree", None) or 0
        if degree > agents - 1:
            raise self.error("degree", f"must be below the number of agents, {agents:,}, not {degree:g}")
        self._require_room("degree", degree * agents)

    def _require_room(self, key: str, ends: float) -> None:
        if ends > MOST_TIES:
            raise TooLargeError(f"this graph would have over {MOST_TIES // 2:,} ties, the limit", self.place(key))

    def _build(self, diagonal: Floats, rng: np.random.Generator) -> Influence:
        raise NotImplementedError


def _rings(rings: int, diagonal: Floats) -> Influence:
    bounds = -(-np.arange(rings + 1) * len(diagonal) // rings)
    ring = np.arange(rings)
    keys = np.sort(np.concatenate([storage.pack(ring, ring), storage.pack(ring[1:], ring[:-1])]))
    return Influence(
        bounds.astype(np.int32), storage.ties_from_sorted(keys, None, rings), diagonal, symmetric=rings == 1
    )


class Random(Generated):
    """Everyone can reach everyone or, with `degree`, ties at random with that mean number per agent."""

    kind: Literal["random"] = "random"
    degree: NonNegative | None = None

    def _build(self, diagonal: Floats, rng: np.random.Generator) -> Influence:
        if self.degree is None:
            return _rings(1, diagonal)
        pairs = generators.random_pairs(len(diagonal), round(len(diagonal) * self.degree / 2), rng)
        return sparse_graph(*pairs, None, diagonal, both_ways=True)


class Concentric(Generated):
    """Agent i is in ring i * rings // n, and is influenced by its own ring and the next inner one."""

    kind: Literal["concentric"] = "concentric"
    rings: PositiveCount

    def require_fit(self, agents: int) -> None:
        if self.rings > agents:
            raise self.error("rings", f"{self.rings:,} rings need as many agents, and there are {agents:,}")

    def _build(self, diagonal: Floats, rng: np.random.Generator) -> Influence:
        return _rings(self.rings, diagonal)


class HubAndSpoke(Generated):
    """Clusters of a hub and then its `spokes`. Hubs form a cycle, with `bridges` more random ties per hub."""

    kind: Literal["hub_and_spoke"] = "hub_and_spoke"
    spokes: PositiveCount
    bridges: NonNegative = 0
    weak_tie: NonNegative = 1

    def _build(self, diagonal: Floats, rng: np.random.Generator) -> Influence:
        cluster = min(self.spokes + 1, len(diagonal))
        hubs = -(-len(diagonal) // cluster)
        spokes = len(diagonal) - hubs
        hub = np.arange(hubs if hubs > 2 else hubs - 1, dtype=np.int32)
        between: list[generators.Pairs] = [(hub, (hub + 1) % hubs)]
        if bridges := min(round(self.bridges * hubs), hubs * (hubs - 1) // 2 - len(hub)):
            self._require_room("bridges", 2 * bridges)
            between.append(generators.random_pairs(hubs, bridges, rng, taken=between[0]))
        sources, targets = np.empty((2, spokes + bool(self.weak_tie) * sum(len(a) for a, _ in between)), np.int32)
        generators.fill_spokes(cluster, sources[:spokes], targets[:spokes])
        if self.weak_tie:
            sources[spokes:], targets[spokes:] = np.hstack(between) * cluster
        weights = None if self.weak_tie == 1 else np.where(np.arange(len(sources)) < spokes, 1, self.weak_tie)
        return sparse_graph(sources, targets, weights, diagonal, both_ways=True)


class SmallWorld(Generated):
    """A ring in which each agent knows its `degree` nearest, and each tie moves with chance `rewire`."""

    kind: Literal["small_world"] = "small_world"
    degree: PositiveCount
    rewire: Probability = 0.1

    def validate_together(self) -> None:
        if self.degree % 2:
            raise self.error("degree", f"must be even, half on each side of an agent, not {self.degree}")

    def _build(self, diagonal: Floats, rng: np.random.Generator) -> Influence:
        pairs = generators.small_world_pairs(len(diagonal), self.degree, self.rewire, rng)
        return sparse_graph(*pairs, None, diagonal, both_ways=True)


class ScaleFree(Generated):
    """Preferential attachment, with a mean of about `degree` ties per agent."""

    kind: Literal["scale_free"] = "scale_free"
    degree: Annotated[Positive, Field(ge=2)]

    def _build(self, diagonal: Floats, rng: np.random.Generator) -> Influence:
        return sparse_graph(
            *generators.scale_free_pairs(len(diagonal), self.degree, rng), None, diagonal, both_ways=True
        )


def _square(rows: Any) -> Floats:
    if not isinstance(rows, list | tuple | np.ndarray) or not len(rows):
        raise BnsocError("expected a list of rows, one for each agent")
    matrix = np.empty((len(rows), len(rows)))
    for number, row in enumerate(rows):
        with at(locate(rows, number), f"row {number + 1} of the matrix: "):
            if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(rows):
                raise BnsocError(f"a matrix of {len(rows)} rows needs {len(rows)} numbers in each")
            matrix[number] = row if isinstance(row, np.ndarray) else [as_number(weight) for weight in row]
            if not (np.isfinite(matrix[number]) & (matrix[number] >= 0)).all():
                raise BnsocError(f"a weight must be 0 or more, not {matrix[number].min():g}")
    return frozen(matrix)


class Gamma(Parameters):
    """Any non-negative square matrix, used as it is: a row per learner, a column per source."""

    kind: Literal["gamma"] = "gamma"
    matrix: Annotated[Any, plain(_square, list[list[float | str]])] = None
    path: Path | None = None

    def validate_together(self) -> None:
        if (self.matrix is None) == (self.path is None):
            raise self.error("", "give `matrix` or `path`, and not both")


class File(Parameters):
    """An edge list with `source`, `target` and perhaps `weight`, or a GraphML, GEXF or GML file."""

    kind: Literal["file"] = "file"
    path: Path
    directed: bool | None = None


GraphKind = Random | Concentric | HubAndSpoke | SmallWorld | ScaleFree | Gamma | File
