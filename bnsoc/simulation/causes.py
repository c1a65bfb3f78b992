"""What a study moves, and so how it reads each trait.

A trait below anything that moves was answered before the study. It is evidence on a copy of its node in that earlier
world, which has no message and no policy, and shares with the present all that nothing moves.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bnsoc.bayes.network import Network
from bnsoc.bayes.relevance import arcs_of, beyond, turned
from bnsoc.core.cache import Cache

Moves = Mapping[str, int | None]
"""The nodes that a rule sets, each with the position of its state before the study, or None if it followed its CPT."""
_EARLIER = " (before the study)"


def earlier_name(node: str) -> str:
    return node + _EARLIER


def present_name(node: str) -> str:
    return node.removesuffix(_EARLIER)


class Reading(NamedTuple):
    below: set[str]
    """The nodes below one that moves."""
    earlier: set[str]
    """The answered nodes whose answers are from before the study."""
    copied: set[str]
    """The nodes of which the earlier world needs its own."""


@dataclass(frozen=True, eq=False)
class Causes:
    moved: frozenset[str] = frozenset()
    """By any policy, or by any policy's rule."""
    driven: frozenset[str] = frozenset()
    """Those of `moved` that a rule sets, and so may change from step to step."""
    rewritten: frozenset[str] = frozenset()
    """Those of `moved` that follow their CPTs anew, under this policy, whatever they were before."""
    replaced: frozenset[str] = frozenset()
    """Those of `moved` that are not as they were before, under this policy."""
    before: Moves = field(default_factory=dict)
    standing: frozenset[str] = frozenset()
    """Nodes whose traits are observed throughout, whatever moves."""
    earlier: Network | None = None
    """The baseline's network, where this policy has other CPTs."""
    other_model: bool = False
    """Whether this policy's network gives a node other states, and so shares no past with the baseline's."""
    cache: Cache = field(default_factory=Cache)

    def reading(self, network: Network, answered: Collection[str], also_moved: Collection[str] = ()) -> Reading:
        then, moved = arcs_of((self.earlier or network).nodes), self.moved.union(also_moved)
        below = beyond(turned(arcs_of(network.nodes)), moved) | beyond(turned(then), moved)
        split = below.union(self.replaced, also_moved)
        earlier = {node for node in answered if node in split and node not in self.standing}
        return Reading(below, earlier, (earlier | beyond(then, earlier)) & split)
