"""What is asked of the engine, and the plans that answer it. A plan holds no probabilities."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from bnsoc.bayes.node import Node
from bnsoc.bayes.relevance import arcs_of, beyond


class Question(NamedTuple):
    """Everything about a batch of cases that its plan depends on. No `targets` asks for derivatives."""

    targets: tuple[str, ...]
    observed: tuple[str, ...]
    blanks: frozenset[str]
    weighted: tuple[tuple[str, bool], ...]
    """Each node with likelihoods, and whether they differ between cases."""
    cut: frozenset[str]
    cases: int
    together: bool = False
    """Whether the cases must share a plan."""

    def relevant(self, nodes: Mapping[str, Node]) -> list[str]:
        """The nodes that it names and all that they descend from, in the network's order."""
        named = {*self.targets, *self.observed, *dict(self.weighted)}
        named |= beyond(arcs_of(nodes, self.cut), named)
        return [name for name in nodes if name in named]


class Leaf(NamedTuple):
    kind: Literal["table", "indicator", "weights", "one"]
    node: str = ""


class Operand(NamedTuple):
    """How to arrange a factor as (shared, summed, own, variants)."""

    slot: int
    order: tuple[int, ...]
    shape: tuple[int, int, int, int]
    alone: int
    """The size of the leading variables that only this factor has, which are summed out first."""


class Step(NamedTuple):
    slot: int
    left: Operand
    right: Operand
    shape: tuple[int, ...]
    last_use: list[int]


class Lookup(NamedTuple):
    """How to arrange a folded factor as (hidden variables..., combinations of evidence)."""

    slot: int
    order: tuple[int, ...]
    shape: tuple[int, ...]
    digits: tuple[tuple[str, int], ...]
    """Each node whose state picks the column, with its stride."""
    offset: int
    """Moves BLANK, which is -1, to the first position of its axis."""


class Readout(NamedTuple):
    """Where a target's joint with the evidence, or the derivative by a node's table, ends up."""

    node: str
    slot: int
    hidden: tuple[str, ...]


class Plan(NamedTuple):
    """A straight list of pairwise products that every case shares."""

    leaves: list[Leaf]
    folds: list[Step]
    lookups: list[Lookup]
    steps: list[Step]
    readouts: list[Readout]
    total: int
    """The slot of the probability of the evidence, perhaps still split by a target's states."""
    cost: float
    bytes: float
    chunk: int


class CasewisePlan(NamedTuple):
    """For cases whose blanks differ: each drops what it observes, or does not need, from one order of elimination."""

    question: Question
    order: list[str]
    budget: float
    """What the kernel may spend on a case. With 0 there are too few cases to repay loading it."""
    by_pattern: bool
    """Whether the cases that it leaves undone get a plan for each pattern of blanks, or share one."""
    chunk: int
