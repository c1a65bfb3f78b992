"""Which nodes bear on which, from the arcs alone."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from bnsoc.bayes.node import Node

Arcs = Mapping[str, Sequence[str]]
"""Each node's parents or, turned round, its children."""


def arcs_of(nodes: Mapping[str, Node], cut: Collection[str] = ()) -> Arcs:
    """Each node's parents. One that is `cut` has none, as when it is set."""
    return {name: () if name in cut else node.parents for name, node in nodes.items()}


def turned(arcs: Arcs) -> dict[str, list[str]]:
    others: dict[str, list[str]] = {node: [] for node in arcs}
    for node, ends in arcs.items():
        for end in ends:
            others[end].append(node)
    return others


def beyond(arcs: Arcs, nodes: Iterable[str]) -> set[str]:
    """All that one or more arcs lead to from `nodes`: their ancestors by parents, their descendants by children."""
    found, waiting = set[str](), [end for node in nodes for end in arcs.get(node, ())]
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += arcs[node]
    return found


def descendants(nodes: Mapping[str, Node], name: str) -> set[str]:
    """With the node itself."""
    return {name} | beyond(turned(arcs_of(nodes)), [name])


class Requisite(NamedTuple):
    values: set[str]
    """The nodes at which an observation can matter."""
    tables: set[str]
    """The nodes whose CPTs can."""


def requisite(
    parents: Arcs,
    targets: Iterable[str],
    observed: Collection[str],
    perhaps: Collection[str],
    checked: Iterable[str] = (),
) -> Requisite:
    """Shachter's Bayes-ball. `perhaps` are observed in some cases; the probability of `checked` ones is wanted too."""
    children, visited, upwards, downwards = turned(parents), set[str](), set[str](), set[str]()
    waiting = [(node, True) for node in targets] + [(node, False) for node in checked]
    while waiting:
        node, from_child = waiting.pop()
        visited.add(node)
        hidden = node not in observed
        if node not in upwards and (hidden if from_child else not hidden or node in perhaps):
            upwards.add(node)
            waiting += [(parent, True) for parent in parents[node]]
        if node not in downwards and hidden:
            downwards.add(node)
            waiting += [(child, False) for child in children[node]]
    return Requisite(visited, upwards)
