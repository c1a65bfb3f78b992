"""How each kind of root is set at a step: by a message, by neighbours, by the calendar, or from the step before."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from bnsoc.bayes.bands import EDGE_TOLERANCE, OUTSIDE, Bands
from bnsoc.bayes.outputs import Output
from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.kernels import inlined, kernel
from bnsoc.core.random_bits import Keys, bits, uniform
from bnsoc.graphs.influence import Influence
from bnsoc.rules.diffusion.carriers import Carriers
from bnsoc.rules.diffusion.message import Levels
from bnsoc.rules.diffusion.neighbours import Neighbours
from bnsoc.rules.diffusion.rates import hazard_of, rate_over
from bnsoc.rules.diffusion.roots import Root
from bnsoc.rules.diffusion.track import Track
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.entries import Known, Mixed
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.world import World

_STRETCH = 256
_FEW = 24


class Sense(Protocol):
    def read(self, rng: Streams, before: Beliefs | None) -> Known | Mixed:
        """The root's entry at this step. `before` is None at step 0, and where nothing is fed back."""


class Hearing:
    def __init__(self, carriers: Carriers, levels: Levels) -> None:
        self.carriers, energies = carriers, carriers.energy_by_age
        at = levels.blend_at if carriers.message.blend else lambda energy: levels.state_at(energy)[None]
        self.by_age, self.absent = at(energies), at(np.zeros(1))[:, 0]
        self.turning_ages = frozenset((np.flatnonzero((np.diff(self.by_age) != 0).any(axis=(0, 1))) + 1).tolist())
        self.settled_by = max(self.turning_ages, default=0)

    def may_have_changed(self) -> bool:
        carriers, launch = self.carriers, self.carriers.launch
        if launch is None or launch.seeds.when:
            return carriers.step - carriers.last_change <= self.settled_by
        return carriers.step == carriers.last_change or carriers.step - launch.seeds.at in self.turning_ages

    def read(self, rng: Streams, before: Beliefs | None) -> Known | Mixed:
        carriers, clock = self.carriers, self.carriers.spread.clock
        levels = zip(self.by_age, self.absent, strict=True)
        if carriers.message.blend:
            return Mixed([carriers.of_each(*own, not self.settled_by) for own in levels])
        if carriers.step > carriers.agents:
            return Known(carriers.of_each(*next(levels), not self.settled_by), cut=True)
        return Known(clock, cut=True, lookup=carriers.by_clock(*next(levels), not self.settled_by))


class Calendar:
    def __init__(self, states: Mapping[int, int], world: World) -> None:
        self.steps, self.states = sorted(states), states
        self.nothing = np.zeros((world.runs, world.agents), np.int8)

    def read(self, rng: Streams, before: Beliefs | None) -> Known:
        latest = self.steps[bisect.bisect(self.steps, rng.step) - 1]
        return Known(self.nothing, cut=True, lookup=np.array([[self.states[latest]]]))


class Banded:
    """A number for each agent, or for each run, through the root's bands."""

    def __init__(self, name: str, root: Root, numbers: Callable[[], Array], scales: Floats, world: World) -> None:
        self.name, self.root, self.numbers, self.scales = name, root, numbers, scales
        self.node, self.shape = world.network.nodes[name], (world.runs, world.agents)
        self.bands: Bands = self.node.banding  # type: ignore[assignment]

    def read(self, rng: Streams, before: Beliefs | None) -> Known:
        numbers, (lows, positions, top) = self.numbers(), self.bands
        codes = np.empty(numbers.shape, positions.dtype)
        cuts = np.append(lows - EDGE_TOLERANCE, math.nextafter(top + EDGE_TOLERANCE, math.inf))
        _band(numbers, self.scales, cuts, np.array([OUTSIDE, *positions, OUTSIDE], positions.dtype), codes)
        if codes.min() == OUTSIDE:
            with self.root.about(self.root.kind):
                self.node.position((numbers * self.scales)[codes == OUTSIDE][0], self.name)
        return Known(codes if codes.shape == self.shape else codes.repeat(self.shape[1], axis=1), cut=True)


class Contact:
    def __init__(self, name: str, root: Root, sources: Mapping[str, Neighbours], world: World) -> None:
        """`sources` are by the graphs' names as the root writes them."""
        self.name, self.sources, self.shape = name, list(sources.values()), (world.runs, world.agents)
        self.hazards = [hazard_of(rate_over(root.rate, graph))[:, None] for graph in sources]
        state = world.network.nodes[name].position(root.state)
        self.lookup, self.by_count = np.array([[1 - state, state]]), None
        if len(sources) == 1 and self.sources[0].totals.dtype.kind == "u":
            self.by_count = -np.expm1(-self.hazards[0] * np.arange(self.sources[0].most + 1))

    def read(self, rng: Streams, before: Beliefs | None) -> Known:
        keys, met = rng.keys(f"contact {self.name}"), np.empty(self.shape, np.int8)
        if self.by_count is not None:
            _meet_by_count(self.sources[0].totals, self.by_count, keys, met)
        else:
            _meet_by_dose(self.doses(), keys, met)
        return Known(met, cut=True, lookup=self.lookup)

    def doses(self) -> Floats:
        """Each agent escapes contact with the chance exp(-dose)."""
        doses = [hazard * sources.totals for hazard, sources in zip(self.hazards, self.sources, strict=True)]
        return sum(doses[1:], doses[0])


class Recall:
    """The agent's own last state of a tracked node."""

    def __init__(self, track: Track, positions: Sequence[int]) -> None:
        """`positions` are those of the root's states among the node's."""
        self.track = track
        self.lookup = None if list(positions) == sorted(positions) else np.argsort(positions)[None]

    def read(self, rng: Streams, before: Beliefs | None) -> Known:
        return Known(self.track.previous, cut=True, lookup=self.lookup)


class Echo:
    """A posterior of the step before: the agent's own, or the mean over its sources on a graph.

    `first` is the root's distribution where there is none, as an array (states, runs or 1, agents or 1).
    """

    def __init__(
        self, states: Sequence[Output], track: Track | None, graph: Influence | None, first: Floats, world: World
    ) -> None:
        self.states, self.track, self.graph = states, track, graph
        self.first = np.broadcast_to(first, (len(states), world.runs, world.agents))
        self.alone = (
            None
            if graph is None
            else np.nonzero(np.broadcast_to(graph.by_run(graph.in_weights == 0, world.runs), self.first.shape[1:]))
        )

    def read(self, rng: Streams, before: Beliefs | None) -> Mixed:
        own: Callable[[Output], Array]
        if track := self.track:
            own = lambda state: track.previous == state.weights.index(1)  # noqa: E731
        elif before is None:
            return Mixed([*self.first.copy()])
        else:
            own = before.__getitem__
        shares = [own(state) for state in self.states[:-1]]
        shares = shares if self.graph is None else [*map(self.graph.mean_of_sources, shares)]
        rest = np.ones(self.first.shape[1:])
        for share in shares:
            rest -= share
        shares.append(np.maximum(rest, 0, out=rest))
        for share, first in zip(shares, self.first, strict=True) if self.graph else ():
            share[self.alone] = first[self.alone]
        return Mixed(shares)


@kernel
def _band(numbers: Array, scales: Floats, cuts: Floats, positions: Ints, codes: Ints) -> None:
    """`scales` is (runs or 1, agents or 1). One pass for each cut vectorises."""
    scaled = np.empty(_STRETCH)
    for run in range(len(numbers)):
        own = scales[min(run, len(scales) - 1)]
        for first in range(0, numbers.shape[1], _STRETCH):
            part, found = numbers[run, first : first + _STRETCH], codes[run, first : first + _STRETCH]
            factors = own[first : first + _STRETCH]
            for agent in range(len(part)):
                scaled[agent] = part[agent] * (own[0] if len(own) == 1 else factors[agent])
                found[agent] = positions[0]
            for number in range(len(cuts)):
                cut, position = cuts[number], positions[number + 1]
                for agent in range(len(part)):
                    found[agent] = position if scaled[agent] >= cut else found[agent]


@kernel
def _meet_by_count(counts: Ints, chances: Floats, keys: Keys, met: Ints) -> None:
    """Draws nothing for a stretch of agents who have no such source."""
    leads, bounds = np.empty(_STRETCH, np.uint16), np.empty(_STRETCH, np.uint16)
    for run in range(len(keys)):
        by_count, key = chances[min(run, len(chances) - 1)], keys[run]
        for first in range(0, counts.shape[1], _STRETCH):
            part, found = counts[run, first : first + _STRETCH], met[run, first : first + _STRETCH]
            most = part[0]
            for agent in range(len(part)):
                most, found[agent] = max(most, part[agent]), 0
            if not most or (most <= _FEW and _meet_by_leads(part, most, by_count, key, first, leads, bounds, found)):
                continue
            for agent in range(len(part)):
                found[agent] = uniform(key, first + agent) < by_count[part[agent]]


@inlined
def _meet_by_leads(
    counts: Ints, most: int, chances: Floats, key: Any, first: int, leads: Ints, bounds: Ints, met: Ints
) -> bool:
    """Compares the leading 16 bits of each draw and chance, with no lookup, so it vectorises. False if a pair ties."""
    for agent in range(len(counts)):
        leads[agent], bounds[agent] = bits(key, first + agent) >> np.uint64(48), 0
    for count in range(1, most + 1):
        bound, own = np.uint16(min(chances[count] * 2**16, 2**16 - 1)), np.uint8(count)
        for agent in range(len(counts)):
            bounds[agent] |= bound * (np.uint8(counts[agent]) == own)
    tied = False
    for agent in range(len(counts)):
        met[agent] = leads[agent] < bounds[agent]
        tied |= leads[agent] == bounds[agent]
    return not tied


@kernel
def _meet_by_dose(doses: Floats, keys: Keys, met: Ints) -> None:
    for run in range(len(keys)):
        for agent in range(doses.shape[1]):
            draw, dose = uniform(keys[run], agent), doses[run, agent]
            met[run, agent] = draw < dose and draw < -math.expm1(-dose)
