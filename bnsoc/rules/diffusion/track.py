"""Each agent's state of one tracked node, in a batch of runs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bnsoc.bayes.node import Node
from bnsoc.bayes.outputs import Output
from bnsoc.core.arrays import Bools, Floats, Ints
from bnsoc.core.kernels import inlined, kernel
from bnsoc.core.random_bits import Keys, uniform
from bnsoc.rules.diffusion.campaign import FIRST, LAST, PASSED_OVER, Campaign
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.measures import Measure, Tallied
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.traits import recoded

FREE = -1
_STRETCH = 2048


class _Ledger(NamedTuple):
    """What a step's changes are written to."""

    states: Ints
    changed: Ints
    """Positions in the flattened states."""
    members: Ints
    """(runs, states)."""
    first_change: Ints
    """The step plus 1, or 0 for never."""


class Track:
    def __init__(
        self, name: str, node: Node, keeps: Sequence[int], campaigns: Sequence[Campaign], starts: Ints, steps: int
    ) -> None:
        self.name, self.node, self.campaigns = name, node, campaigns
        self.kept = np.array([state in keeps for state in range(len(node.states))])
        self.states = self.previous = starts
        self.forced: Ints | None = None
        """The state that a seeding puts each agent in at this step, or FREE."""
        self.first_change = np.zeros(starts.shape, np.min_scalar_type(steps + 1))
        self.changed: Ints = np.empty(0, np.uint32)
        self.order = np.argsort(node.states).astype(starts.dtype)  # luck goes to the states by name
        self.outputs = [Output.of_state(name, position, len(node.states)) for position in self.order.tolist()]
        self._started, self._luck, self._nobody = False, f"state of {name}", np.empty((1, 0), starts.dtype)

    def seed(self, rng: Streams, states: Mapping[str, Ints]) -> None:
        """Choose this step's seeds, from the `states` of the step before. At step 0 they take effect at once."""
        self.forced = None
        for campaign in self.campaigns:
            if not campaign.is_due(rng.step):
                continue
            state = self.node.position(campaign.seeds.state)
            by_state = np.where(self.kept, PASSED_OVER, np.where(np.arange(len(self.kept)) == state, LAST, FIRST))
            tiers = recoded(self.previous, by_state[None].astype(np.int8))
            if self.forced is None:
                self.forced = np.full(self.states.shape, FREE, self.states.dtype)
            else:
                tiers *= self.forced == FREE
            agents, lengths = campaign.pick(rng, states, tiers)
            runs, ranks = np.nonzero(np.arange(agents.shape[1]) < lengths[:, None])
            self.forced[runs, agents[runs, ranks]] = state
        if not self._started and self.forced is not None:
            self.states = np.where(self.forced == FREE, self.previous, self.forced)
            self.first_change[self.states != self.previous] = 1

    def begin(self) -> None:
        """The states are those of step 0."""
        self.previous, self._started = self.states.copy(), True
        members = _counted(self.states, len(self.kept))
        self._ledger = _Ledger(self.states, np.empty(self.states.size, np.uint32), members, self.first_change)
        self._memberships = [
            (f"{self.name}={state}", partial(np.equal, self.states, position))
            for position, state in enumerate(self.node.states)
        ]

    def settle(self) -> None:
        """The states become those of the step before."""
        _copy_at(self.changed, self.states, self.previous)
        self.changed = self.changed[:0]

    def draw(self, beliefs: Beliefs, rng: Streams) -> None:
        table, forced = beliefs.table, self._nobody if self.forced is None else self.forced
        drawn = beliefs.index, table.cumulative, table.certain, self.order, self.kept
        count = _transition(*drawn, forced, rng.keys(self._luck), rng.step, *self._ledger)
        if count < 0:
            raise beliefs.impossible(-count - 1)
        self.changed = self._ledger.changed[:count]

    def follow(self, entered: Ints, rng: Streams) -> None:
        """In place of a draw: each agent takes the state that it `entered`, or stays where that is FREE."""
        no_cases, all_kept = np.zeros(entered.shape, np.uint16), np.ones_like(self.kept)
        nothing_drawn = no_cases, np.ones((1, 1)), self._nobody[0], self.order, all_kept
        count = _transition(*nothing_drawn, entered, rng.keys(""), rng.step, *self._ledger)
        self.changed = self._ledger.changed[:count]

    def is_set(self) -> Bools:
        """Who was kept or seeded at this step, and so not drawn."""
        kept = recoded(self.previous, self.kept[None])
        return kept if self.forced is None else kept | (self.forced != FREE)

    def measures(self) -> Iterator[tuple[str, Measure]]:
        shares, states, scores = self._ledger.members.T / self.states.shape[1], self.states, self.node.scores
        if scores is not None:
            mean = Output(self.name, scores).of(shares)
            yield self.name, Tallied(mean, lambda: recoded(states, np.array([scores], float)))
        for position, (name, members) in enumerate(self._memberships):
            yield name, Tallied(shares[position], members)


@kernel
def _counted(states: Ints, count: int) -> Ints:
    members = np.zeros((len(states), count), np.int64)
    for run in range(len(states)):
        for state in range(count):
            own, total = states[run], 0
            for agent in range(len(own)):
                total += own[agent] == state
            members[run, state] = total
    return members


@kernel
def _copy_at(positions: Ints, states: Ints, previous: Ints) -> None:
    now, before = states.reshape(-1), previous.reshape(-1)
    for position in positions:
        before[position] = now[position]


@inlined
def _may_move(kept: Bools, stays: Ints, case: int, state: int) -> bool:
    return not kept[np.uint64(state)] if not len(stays) else (not kept[np.uint64(state)]) & (stays[case] != state)


@inlined
def _as_bits(kept: Bools, stays: Ints) -> int:
    """`_may_move` for each case and state, or 0 if over 32 of them. A shift vectorises, and a lookup does not."""
    bits = 0
    for cell in range(len(stays) * len(kept) if len(stays) * len(kept) <= 32 else 0):
        bits |= _may_move(kept, stays, cell // len(kept), cell % len(kept)) << cell
    return bits


@inlined
def _mark(states: Ints, cases: Ints, kept: Bools, stays: Ints, bits: int, marks: Ints) -> None:
    if bits:
        for agent in range(len(states)):
            cell = np.uint32(cases[agent] * len(kept) + states[agent]) & np.uint32(31)
            marks[agent] = np.uint32(np.uint32(bits) >> cell) & np.uint32(1)
    else:
        for agent in range(len(states)):
            marks[agent] = _may_move(kept, stays, cases[agent], states[agent])


@inlined
def _marked(marks: Ints, words: Ints, length: int, busy: Ints, waiting: Ints) -> int:
    """List the marked ones of the first `length`, passing over eight at a time where none is. It takes no branch."""
    for spare in range(length, (length + 7) // 8 * 8):
        marks[spare] = 0
    count, listed = np.uint64(0), np.uint64(0)
    for word in range((length + 7) // 8):
        busy[count] = word
        count += np.uint64(words[word] != 0)
    for word in busy[:count]:
        for agent in range(np.uint32(8 * word), np.uint32(8 * word + 8)):
            waiting[listed] = agent
            listed += marks[agent]
    return int(np.int64(listed))


@kernel
def _transition(
    index: Ints, cuts: Floats, certain: Ints, order: Ints, kept: Bools, forced: Ints, keys: Keys, step: int,
    all_states: Ints, changed: Ints, members: Ints, first_change: Ints,
) -> int:  # fmt: skip
    """Returns how many agents changed or, if a case is impossible, -1 - that agent's position.

    `cuts` are each case's cumulative chances. An agent whose case is `certain` to leave it where it is draws nothing.
    `certain` and `forced` may be empty.
    """
    stays = np.empty(len(certain), order.dtype)
    for case in range(len(certain)):
        stays[case] = order[certain[case]] if certain[case] >= 0 else FREE
    agents, count, bits = index.shape[1], 0, _as_bits(kept, stays)
    busy, waiting, entered = np.empty((3, _STRETCH), np.uint32)
    marks, draws = np.empty(_STRETCH, np.uint8), np.empty(_STRETCH)
    words = marks.view(np.uint64)
    for run in range(len(keys)):
        key, tally = keys[run], members[run]
        for first in range(0, agents, _STRETCH):
            part = slice(first, first + _STRETCH)
            states, cases, since = all_states[run, part], index[run, part], first_change[run, part]
            given = forced[min(run, len(forced) - 1), part]
            _mark(states, cases, kept, stays, bits, marks)
            for agent in range(len(given)):
                marks[agent] |= given[agent] != FREE
            length, moved = _marked(marks, words, len(states), busy, waiting), np.uint64(0)
            for number in range(length):
                draws[number] = uniform(key, first + waiting[number])
            for number in range(length):
                agent, draw, rank = waiting[number], draws[number], np.uint64(0)
                for row in range(len(cuts) - 1):
                    rank += np.uint64(cuts[row, cases[agent]] <= draw)
                new = order[rank]
                if len(given) and given[agent] != FREE:
                    new = given[agent]
                elif not cuts[0, cases[agent]] >= 0:
                    return -1 - (run * agents + first + agent)
                waiting[moved], entered[moved] = agent, new
                moved += np.uint64(new != states[agent])
            for change in range(moved):
                agent, state = waiting[change], entered[change]
                tally[np.uint64(states[agent])] -= 1
                tally[state] += 1
                states[agent], changed[np.uint64(count)], count = state, run * agents + first + agent, count + 1
                since[agent] += (since[agent] == 0) * (step + 1)
    return count
