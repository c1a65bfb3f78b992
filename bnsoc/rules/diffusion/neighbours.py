"""The total weight of each agent's sources who are in some state, kept up to date from the changes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.kernels import kernel
from bnsoc.graphs.influence import Influence
from bnsoc.rules.diffusion.selection import Selection
from bnsoc.rules.diffusion.track import Track
from bnsoc.simulation.world import World


class Neighbours:
    """`totals` is (runs, agents): whole numbers on a sparse graph without weights. An agent never counts itself."""

    def __init__(self, selection: Selection, graph: Influence, tracks: Mapping[str, Track], world: World) -> None:
        self.selection, self.graph, self.world = selection, graph, world
        self.track = tracks[selection.name] if selection.tracked else None
        self.states = {name: track.states for name, track in tracks.items()}
        self.chosen = np.array(selection.chosen, np.int8)
        if graph.grouped:
            self._recount()
            return
        self.ties, shape = graph.outgoing, (world.runs, world.agents)
        if len(self.ties.weights):
            # On a grid this coarse every sum is exact, so what is added and taken away again leaves no trace.
            grid = 2 * np.spacing(graph.in_weights.max())
            self.ties, self.most = self.ties._replace(weights=np.round(self.ties.weights / grid) * grid), 0
            self.totals: Array = np.zeros(shape)
        else:
            self.most = int(np.diff(graph.incoming.starts).max())
            self.totals = np.zeros(shape, np.min_scalar_type(self.most))
        members = np.flatnonzero(selection.mask(self.states, world)).astype(np.uint32)
        _pass_changes(members, None, selection.codes(self.states, world), self.chosen, self.totals, *self.ties)

    def update(self) -> None:
        """Take in the last step's changes, before the track settles."""
        if (track := self.track) and len(track.changed):
            if self.graph.grouped:
                self._recount()
            else:
                _pass_changes(track.changed, track.previous, track.states, self.chosen, self.totals, *self.ties)

    def _recount(self) -> None:
        self.totals = self.graph.sum_of_others(self.selection.mask(self.states, self.world))


@kernel
def _pass_changes(
    changed: Ints, previous: Any, states: Ints, chosen: Ints, totals: Array, starts: Ints, targets: Ints,
    weights: Floats,
) -> None:  # fmt: skip
    """`changed` holds ascending positions in the flattened states. Without `previous`, nobody was counted before."""
    agents, run, own, first = states.shape[1], 0, totals[0], 0
    for position in changed:
        if position >= (run + 1) * agents:
            run = position // agents
            own, first = totals[run], run * agents % (len(starts) - 1)
        agent = np.uint64(position - run * agents)
        change = chosen[states[run, agent]] - (0 if previous is None else chosen[previous[run, agent]])
        if change:
            row = np.uint64(first) + agent
            for tie in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])):
                if len(weights):
                    own[targets[tie]] += change * weights[tie]
                else:
                    own[targets[tie]] += change
