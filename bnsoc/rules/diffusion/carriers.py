"""Who carries one message, in a batch of runs."""

from collections.abc import Iterator

import numpy as np

from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.rules.diffusion import kernels
from bnsoc.rules.diffusion.message import Message
from bnsoc.rules.diffusion.seeding import audiences
from bnsoc.simulation.beliefs import Measure, Tallied
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.world import World

_CERTAIN = 1e30
"""The hazard of a rate of 1: finite, so that no carriers times this is still 0."""


class Carriers:
    def __init__(self, name: str, message: Message, world: World) -> None:
        self.name, self.message, self.agents, self.step = name, message, world.agents, 0
        self.graphs = [world.graphs[graph] for graph in message.over]
        self.audiences = [audiences(seeds, self.graphs, world) for seeds in message.seeds]
        runs, agents = world.runs, world.agents
        # One spare entry lets the kernels write each candidate down before they know whether it heard.
        self.spread = kernels.Spread(
            np.zeros((runs, agents), np.int32), np.empty((runs, agents + 1), np.uint32), np.zeros(runs, np.int64)
        )
        self.queues = {
            channel: kernels.Queue(
                np.empty((runs, agents), np.uint32), np.zeros(runs, np.int64), np.zeros(runs, np.int64)
            )
            for channel, graph in enumerate(self.graphs)
            if not graph.grouped
        }
        self.scales: list[Floats | None] = [None] * len(self.graphs)
        if message.contacts is not None:
            # A carrier's contacts are shared among all its graphs.
            told = np.sum([graph.out_weights for graph in self.graphs], axis=0)
            self.scales = [np.divide(1, told, out=np.zeros(agents), where=told > 0)] * len(self.graphs)
        self.plain_hazards = self.hazards(np.ones(1))
        self.energy_by_age = message.energy * message.waning ** np.arange(world.steps + 2.0)
        self.launch = min((seeds.at for seeds in message.seeds), default=0) if message.wanes_from == "launch" else None
        self.total_energy = np.zeros(runs)
        self.last_change = 0

    def hazards(self, sharing: Floats) -> list[Floats]:
        """On each graph, for carriers who share with each of these chances."""
        if self.message.contacts is not None:
            return [self.message.contacts * sharing] * len(self.graphs)
        chances = (np.minimum(self.message.rate_over(graph) * sharing, 1) for graph in self.message.over)
        with np.errstate(divide="ignore"):
            return [np.fmin(-np.log1p(-chance), _CERTAIN) for chance in chances]

    def pass_on(self, rng: Streams, hazards: list[Floats], cases: Ints | None) -> None:
        spread, before = self.spread, self.spread.reached.copy()
        step = self.step = rng.step
        last_chance = 0 if self.message.shares_for is None else max(step + 1 - self.message.shares_for, 0)
        oldest = max(last_chance, 1)
        for channel, graph in enumerate(self.graphs):
            chances = hazards[channel], cases, self.scales[channel], rng.keys(f"{self.name} heard {channel}")
            if graph.grouped:
                kernels.between_blocks(spread, graph.bounds, graph.incoming, *chances, step, oldest)
            else:
                kernels.along_ties(
                    spread, self.queues[channel], before, graph.outgoing, *chances, step, oldest, last_chance
                )
        heard = spread.reached - before
        self.total_energy = self.total_energy * self.message.waning + heard * self.energy_by_age[self.age_of(step + 1)]
        if heard.any():
            self.last_change = step

    def seed(self, rng: Streams) -> None:
        for number, seeds in enumerate(self.message.seeds):
            if rng.step in seeds.steps:
                self.last_change = rng.step
                for mask, count in self.audiences[number]:
                    keys = rng.keys(f"{self.name} seeds {number}")
                    if kernels.seed(self.spread, mask, count, keys, rng.step, self.energy_by_age, self.total_energy):
                        for queue in self.queues.values():
                            queue.length[:] = queue.joined[:] = 0

    def age_terms(self) -> tuple[int, int]:
        """A carrier's age is the first less the second times its clock."""
        return (self.step + 1, 1) if self.launch is None else (max(self.step - self.launch, 0), 0)

    def age_of(self, clock: int | Ints) -> int | Ints:
        now, per_tick = self.age_terms()
        return now - per_tick * clock

    def by_age(self, values: Array, absent: Array | float) -> Array:
        """Each agent's entry of `values`, by the age of its message."""
        clock = self.spread.clock
        ages = np.where(clock > 0, self.age_of(clock), len(values))
        return np.concatenate([values, [absent]]).take(ages, axis=0)

    def measures(self) -> Iterator[tuple[str, Measure]]:
        yield f"{self.name}.reached", Tallied(self.spread.reached / self.agents, lambda: self.spread.clock > 0)
        yield (
            f"{self.name}.energy",
            Tallied(self.total_energy / self.agents, lambda: self.by_age(self.energy_by_age, 0)),
        )
