"""What a rule sees of a study."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.core.arrays import Ints, code_type
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import match
from bnsoc.graphs.influence import Influence
from bnsoc.simulation.population import Population
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.traits import recoded


class Graphs(Mapping[str, Influence]):
    """The study's graphs by name. One that no rule asks for is never built."""

    def __init__(self, names: Collection[str], build: Callable[[str], Influence]) -> None:
        self._names, self._build = names, build
        self._built: dict[str, Influence] = {}

    def exact(self, name: str) -> str:
        return match(name, self._names, "one of the study's graphs")

    def __getitem__(self, name: str) -> Influence:
        if name not in self._built:
            self._built[name] = self._build(self.exact(name))
        return self._built[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class World:
    """One batch of replicates: `runs` populations of `agents` agents, which share the graphs and the network."""

    def __init__(
        self,
        population: Population,
        graphs: Graphs,
        network: Network | None,
        steps: int,
        seed: int,
        replicates: Sequence[int],
    ) -> None:
        self.population, self.graphs, self.steps = population, graphs, steps
        self.agents, self.runs = population.size, len(replicates)
        self.seed, self.replicates, self._network = seed, replicates, network

    def streams(self) -> Streams:
        return Streams(self.seed, self.replicates, self.agents)

    @property
    def network(self) -> Network:
        """The network that the rule's `network` names, with this run's CPTs."""
        if self._network is None:
            raise BnsocError("the rule names no `network`")
        return self._network

    @cached_property
    def traits(self) -> Mapping[str, Ints]:
        """For each trait an array (runs, agents) of positions in `population.states[trait]`; -1 is a blank."""
        return self.population.draw(self.streams())

    @cached_property
    def evidence(self) -> Mapping[str, Ints]:
        """The traits that are evidence, by node, as positions among the node's own states."""
        evidence = {}
        for trait, (node, positions) in self.population.bindings.items():
            evidence[node] = self.traits[trait]
            if positions != tuple(range(len(positions))):
                evidence[node] = recoded(evidence[node], np.array([positions], code_type(max(positions))))
        return evidence

    @cached_property
    def blanks(self) -> frozenset[str]:
        """The nodes of `evidence` that some respondent left blank."""
        bindings = self.population.bindings.items()
        return frozenset(binding.node for trait, binding in bindings if self.population.has_blanks(trait))
