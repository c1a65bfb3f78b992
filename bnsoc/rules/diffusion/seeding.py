"""Whom a campaign reaches first."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Bools
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import match
from bnsoc.graphs.influence import Influence
from bnsoc.rules.diffusion.message import Seeds
from bnsoc.simulation.world import World


def audiences(seeds: Seeds, graphs: Sequence[Influence], world: World) -> list[tuple[Bools, int]]:
    """Masks (runs or 1, agents), each with how many of its agents to pick at random."""
    count = seeds.count(world.agents)
    if count > world.agents:
        raise seeds.error("agents", f"{count:,} seeds is more than the {world.agents:,} agents")
    with seeds.about("target"):
        if seeds.target == "hubs":
            return _hubs(graphs, count)
        if isinstance(seeds.target, Mapping):
            return [(np.all([_having(world, *wanted) for wanted in seeds.target.items()], axis=0), count)]
        mask = np.full((1, world.agents), seeds.target == "random")
        if seeds.target == "innermost":
            ringed = [graph for graph in graphs if graph.grouped]
            if not ringed:
                raise BnsocError("`innermost` needs a concentric graph in `over`")
            mask[0, : min(graph.bounds[1] for graph in ringed)] = True
        elif seeds.target != "random":
            mask[0, _positions(world, seeds.target)] = True
    if seeds.agents is not None and count > mask.sum():
        raise seeds.error("agents", f"{count:,} seeds is more than the {mask.sum():,} agents of the target")
    return [(mask, count)]


def _hubs(graphs: Sequence[Influence], count: int) -> list[tuple[Bools, int]]:
    """Those with the most influence on others; ties at the cut are broken at random."""
    influence = np.sum([graph.out_weights - graph.diagonal for graph in graphs], axis=0)[None].round(9)
    cut = np.partition(influence[0], -count)[-count] if count else np.inf
    above = int((influence > cut).sum())
    return [(influence > cut, above), (influence == cut, count - above)]


def _having(world: World, trait: str, state: str) -> Bools:
    trait = match(trait, world.population.states, "a trait")
    states = world.population.states[trait]
    return world.traits[trait] == states.index(match(state, states, f"a state of {trait}"))


def _positions(world: World, ids: Sequence[str]) -> Sequence[int]:
    if world.population.ids is not None:
        positions = world.population.ids.get_indexer(pd.Index(ids)).tolist()
        hint = ""
    else:
        positions = [int(one) if one.isdecimal() and len(one) < 12 and int(one) < world.agents else -1 for one in ids]
        hint = f": these agents are numbered from 0 to {world.agents - 1}"
    if -1 in positions:
        raise BnsocError(f"no agent has the id {ids[positions.index(-1)]!r}{hint}")
    return positions
