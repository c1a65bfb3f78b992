"""From what agents hear and see to the states that they are in and what they believe."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from bnsoc.bayes.outputs import outputs_of
from bnsoc.bayes.relevance import arcs_of, beyond
from bnsoc.core.arrays import Array, Floats
from bnsoc.rules.diffusion.campaign import Campaign
from bnsoc.rules.diffusion.carriers import Carriers
from bnsoc.rules.diffusion.neighbours import Neighbours
from bnsoc.rules.diffusion.selection import Selection
from bnsoc.rules.diffusion.senses import Banded, Calendar, Contact, Echo, Hearing, Recall, Sense
from bnsoc.rules.diffusion.starting import lasting_entries, start_tracks
from bnsoc.rules.diffusion.wiring import Loop, Reader, Wiring
from bnsoc.simulation.agent_network import switch_name
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.causes import earlier_name
from bnsoc.simulation.entries import Known, Mixed
from bnsoc.simulation.measures import Expected, Measure
from bnsoc.simulation.reducing import Reducer
from bnsoc.simulation.sampling import posterior_of
from bnsoc.simulation.streams import Streams


class Minds:
    def __init__(
        self, wiring: Wiring, messages: Sequence[Carriers], campaigns: Mapping[str, Sequence[Campaign]], rng: Streams
    ) -> None:
        self.wiring, self.world, self.step = wiring, wiring.world, 0
        world = self.world
        self.hearing = {wiring.messages[one.name][0]: Hearing(one, wiring.messages[one.name][1]) for one in messages}
        self.lasting = lasting_entries(wiring, world, rng)
        self.tracks = start_tracks(
            wiring, campaigns, messages, lambda: self._read(self.hearing, rng, None), self.lasting, rng
        )
        self.previous = {name: track.previous for name, track in self.tracks.items()}
        self.free = [track for name, track in self.tracks.items() if name not in world.population.set_nodes]
        self.model = world.agent_network(switched=frozenset(self.tracks))
        self.neighbours: dict[tuple[Selection, str], Neighbours] = {}
        self.senses: dict[str, Sense] = {
            **self.hearing,
            **{root: self._looping(root, loop) for root, loop in wiring.loops.items()},
            **{root: self._reading(root, reader) for root, reader in wiring.readers.items()},
        }
        self.drawing = [world.reasoner(self.model, track.outputs, self.lasting) for track in self.free]
        # Without a standing observation below it, a node that is set later says nothing of one that is drawn earlier.
        self.set_early = beyond(arcs_of(world.network.nodes), world.causes.standing) & self.tracks.keys()
        outputs = [*wiring.measures.values(), *wiring.fed_back]
        outputs = outputs or [*outputs_of(wiring.nodes, world.network.order[:1]).values()]
        self.thinking = world.reasoner(self.model, outputs, self.lasting, checked=())
        self.roots = self._read(self.senses, rng, None)
        self._beliefs: Beliefs | None = None

    @property
    def beliefs(self) -> Beliefs:
        """Worked out when first asked for, which must be before the next step changes what agents have entered."""
        if self._beliefs is None:
            self._beliefs = Beliefs(self.thinking, self._entries(len(self.free), self.thinking.needed))
        return self._beliefs

    def all_entered(self) -> Beliefs:
        return Beliefs(self.thinking, self._entries(len(self.free), None))

    def settle(self) -> None:
        """The states become those of the step before."""
        for neighbours in self.neighbours.values():
            neighbours.update()
        for track in self.free:
            track.settle()

    def update(self, rng: Streams, before: Beliefs | None) -> None:
        self.step = rng.step
        only_hears = len(self.senses) == len(self.hearing) and not self.free
        if only_hears and not any(hearing.may_have_changed() for hearing in self.hearing.values()):
            return
        self.roots, self._beliefs = self._read(self.senses, rng, before), None
        for track in self.free:
            track.seed(rng, self.previous)
        shown = self.world.script(rng.step)
        for number, (track, reasoner) in enumerate(zip(self.free, self.drawing, strict=True)):
            if track.name in shown:
                track.follow(shown[track.name], rng)
            else:
                track.draw(Beliefs(reasoner, self._entries(number, reasoner.needed), checked=False), rng)
        if self.world.causes.standing:  # an observation may have become impossible, at a step that nobody records
            _ = self.beliefs

    def measures(self) -> Iterator[tuple[str, Measure]]:
        for name, output in self.wiring.measures.items():
            yield name, Expected(self.beliefs, output)
        for name in self.wiring.tracked:
            yield from self.tracks[name].measures()

    @staticmethod
    def _read(senses: Mapping[str, Sense], rng: Streams, before: Beliefs | None) -> dict[str, Known | Mixed]:
        return {root: sense.read(rng, before) for root, sense in senses.items()}

    def _entries(self, drawn: int, needed: Collection[str] | None) -> dict[str, Known | Mixed]:
        """The roots, the first `drawn` tracked nodes, and those of the rest that are set. All are set at step 0."""
        entries = dict(self.roots)
        for number, track in enumerate(self.free):
            early = number > drawn and track.name in self.set_early
            if number < drawn:
                entries[track.name] = Known(track.states)
            elif early:
                given = (
                    track.previous if track.forced is None else np.where(track.forced < 0, track.previous, track.forced)
                )
                entries[track.name] = Known(np.where(track.is_set(), given, np.int8(-1)), blanks=True)
            if (number < drawn or early) and (needed is None or switch_name(track.name) in needed):
                is_set = track.is_set() if self.step else np.ones(track.states.shape, bool)
                entries[switch_name(track.name)] = Known(is_set.view(np.int8), cut=True)
        return entries

    def _looping(self, root: str, loop: Loop) -> Sense:
        world, track = self.world, self.tracks.get(loop.node)
        if track and loop.graph is None:
            return Recall(track, [state.weights.index(1) for state in loop.states])
        first: Floats = world.prior(root).T[..., None]
        if root in self.model.reading.copied:  # the answers below it count once, here
            first = posterior_of(world, self.model, earlier_name(root), self.lasting, {}, (world.runs, world.agents))
        return Echo(loop.states, track, None if loop.graph is None else world.graphs[loop.graph], first, world)

    def _reading(self, name: str, reader: Reader) -> Sense:
        world, (root, selection, graphs) = self.world, reader
        if selection is None:
            node = self.wiring.nodes[name]
            return Calendar({step: node.position(state) for step, state in (root.schedule or {}).items()}, world)
        for graph in graphs:
            if (selection, graph) not in self.neighbours:
                self.neighbours[selection, graph] = Neighbours(selection, world.graphs[graph], self.tracks, world)
        sources = {written: self.neighbours[selection, graph] for graph, written in graphs.items()}
        if root.kind == "contact":
            return Contact(name, root, sources, world)
        scales = np.ones((1, 1))
        if not sources:
            reducer, previous = Reducer(world), self.previous
            return Banded(name, root, lambda: reducer.mean(name, selection.mask(previous, world)).T, scales, world)
        if root.kind == "share":
            weights = (
                one.graph.by_run(one.graph.in_weights - one.graph.diagonal, world.runs) for one in sources.values()
            )
            totals = sum(weights, np.zeros((1, world.agents)))
            scales = np.divide(1, totals, out=np.zeros(totals.shape), where=totals > 0)
        return Banded(name, root, lambda: _total(list(sources.values())), scales, world)


def _total(sources: Sequence[Neighbours]) -> Array:
    return sources[0].totals if len(sources) == 1 else sum((one.totals for one in sources), np.zeros(1))
