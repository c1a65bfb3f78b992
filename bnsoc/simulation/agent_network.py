"""The one network that holds all that a batch's agents reason with.

To the study's network it adds the earlier world, a switch above each node that can be set, and a root that says which
version of the CPTs a run has. Everything that differs between agents or runs is then plain evidence.
"""

import graphlib
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.bayes.node import Node
from bnsoc.bayes.relevance import arcs_of
from bnsoc.bayes.table import Table
from bnsoc.core.arrays import Floats
from bnsoc.core.cache import Cache
from bnsoc.simulation.causes import Causes, Reading, earlier_name

VERSION = "the CPTs "  # no user's name ends in a space


def switch_name(node: str) -> str:
    return f"{node} is set "


def is_added(node: str) -> bool:
    return node.endswith(" ")


class Versions(NamedTuple):
    """CPTs that differ within a batch. Each array leads with the versions."""

    number: int
    tables: Mapping[str, Floats]
    earlier: Mapping[str, Floats]
    """Those of the earlier world."""
    shared: bool = False
    """Whether every run stands for all versions. If not, the runs are dealt to them in equal stretches."""


class AgentNetwork(NamedTuple):
    network: Network
    reading: Reading
    versions: Versions | None
    tables: Cache
    """Posterior tables that hold for any batch."""


class _Family(NamedTuple):
    states: tuple[str, ...]
    parents: tuple[str, ...]
    probabilities: Floats


def agent_network(
    network: Network,
    causes: Causes,
    reading: Reading,
    versions: Versions | None,
    switched: Collection[str] = (),
    unchanged: Collection[str] = (),
) -> AgentNetwork:
    """A `switched` node is cut from its parents where its switch is on. An `unchanged` one is as it was before."""
    earlier = causes.earlier or network
    present_tables, earlier_tables = (versions.tables, versions.earlier) if versions else ({}, {})
    families: dict[str, _Family] = {}
    if versions:
        families[VERSION] = _root(
            tuple(map(str, range(versions.number))), np.full(versions.number, 1 / versions.number)
        )
    for name in (name for name in earlier.order if name in reading.copied):
        node, state = earlier.nodes[name], causes.before.get(name)
        parents = [earlier_name(parent) if parent in reading.copied else parent for parent in node.parents]
        families[earlier_name(name)] = (
            _family(node, parents, earlier_tables.get(name))
            if state is None
            else _root(node.states, np.eye(len(node.states))[state])
        )
    for name in (name for name in network.order if name in {*switched, *unchanged, *present_tables}):
        node = network.nodes[name]
        families[name] = _family(node, node.parents, present_tables.get(name))
        if name in unchanged and name in reading.copied:
            families[name] = _Family(node.states, (earlier_name(name),), np.eye(len(node.states)))
        if name in switched:
            _, parents_now, rows = families[name]
            either = np.stack([rows, np.full(rows.shape, 1 / len(node.states))])
            families[switch_name(name)] = _root(("no", "yes"), np.array([1.0, 0.0]))
            families[name] = _Family(node.states, (switch_name(name), *parents_now), either)
    return AgentNetwork(_with_families(network, families) if families else network, reading, versions, Cache())


def _root(states: tuple[str, ...], prior: Floats) -> _Family:
    return _Family(states, (), prior)


def _family(node: Node, parents: Sequence[str], versions: Floats | None) -> _Family:
    if versions is None:
        return _Family(node.states, tuple(parents), node.table.probabilities)
    return _Family(node.states, (VERSION, *parents), versions)


def _with_families(network: Network, families: Mapping[str, _Family]) -> Network:
    nodes = dict(network.nodes)
    for name, (states, parents, probabilities) in families.items():
        table = Table(probabilities.view(), np.full(probabilities.shape[:-1], np.nan))
        nodes[name] = Node.model_construct(states=states, parents=parents, cpt=table)
    order = graphlib.TopologicalSorter(arcs_of(nodes)).static_order()
    return network.with_nodes(nodes, tuple(order))
