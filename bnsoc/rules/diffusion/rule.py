"""The diffusion rule."""

import collections
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnsoc.core.arrays import Array, Ints
from bnsoc.core.descriptions import internal
from bnsoc.core.errors import Problems
from bnsoc.core.names import find, match
from bnsoc.rules.diffusion.campaign import Campaign
from bnsoc.rules.diffusion.carriers import Carriers
from bnsoc.rules.diffusion.keys import DiffusionKeys
from bnsoc.rules.diffusion.minds import Minds
from bnsoc.rules.diffusion.rates import graphs_named
from bnsoc.rules.diffusion.seeds import Seeds
from bnsoc.rules.diffusion.wiring import Wiring
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.causes import Moves
from bnsoc.simulation.measures import Measures
from bnsoc.simulation.quantities import Quantity
from bnsoc.simulation.reducing import Reducer
from bnsoc.simulation.rule import Rule, Seeded, trajectory
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.world import World


@dataclass
class State:
    messages: list[Carriers]
    minds: Minds | None
    campaigns: dict[str, Campaign]
    """By their dotted keys."""
    watcher: Reducer | None


class Diffusion(DiffusionKeys, Rule):
    """Messages set the roots of each agent's network, and agents take lasting states that their neighbours see."""

    def start(self, world: World, rng: Streams) -> State:
        campaigns = {key: self._campaigns(key, world) for key in self._seedings()}
        messages = [Carriers(name, one, campaigns["messages", name], world) for name, one in self.messages.items()]
        minds = None
        if self.network is None:
            for carriers in messages:
                carriers.seed(rng, {})
        else:
            wiring = Wiring(self, world)
            by_node = {node: campaigns["tracked", own.written] for node, own in wiring.tracked.items()}
            minds = Minds(wiring, messages, by_node, rng)
        by_key = {
            _dotted(key, number): campaign for key, own in campaigns.items() for number, campaign in enumerate(own)
        }
        watched = any(campaign.seeds.when for campaign in by_key.values())
        return self._watched(State(messages, minds, by_key, Reducer(world) if watched else None), 0)

    def step(self, state: State, world: World, rng: Streams) -> State:
        minds = state.minds
        before = minds.beliefs if minds and minds.wiring.fed_back else None
        if minds:
            minds.settle()
        for carriers in state.messages:
            if minds and before and (shared_if := minds.wiring.shared_if.get(carriers.name)):
                carriers.pass_on(rng, before.table[shared_if][0], before.index)
            else:
                carriers.pass_on(rng)
            carriers.seed(rng, minds.previous if minds else {})
        if minds:
            minds.update(rng, before)
        return self._watched(state, rng.step)

    def observe(self, state: State) -> Measures:
        measures = {name: measure for carriers in state.messages for name, measure in carriers.measures()}
        return measures | dict(state.minds.measures() if state.minds else ())

    def agent_columns(self, state: State) -> Mapping[str, Array]:
        clocks = {f"{carriers.name}.since": carriers.spread.clock for carriers in state.messages}
        if state.minds:
            written = state.minds.wiring.tracked
            clocks |= {f"{written[name].written}.changed": one.first_change for name, one in state.minds.tracks.items()}
        return {name: np.where(clock > 0, clock - 1.0, np.nan) for name, clock in clocks.items()}

    def states(self, state: State) -> Mapping[str, Ints]:
        return {name: state.minds.tracks[name].states for name in state.minds.wiring.tracked} if state.minds else {}

    def seedings(self, state: State) -> Mapping[str, Seeded]:
        return {key: campaign.seeded() for key, campaign in state.campaigns.items()}

    def beliefs(self, state: State) -> Beliefs | None:
        return state.minds.all_entered() if state.minds else None

    def moves(self, world: World) -> Moves:
        return {} if self.network is None else Wiring(self, world).moves()

    @internal
    def triggered(self) -> list[str]:
        """The dotted keys of the seedings that wait for a `when`."""
        return [_dotted(key, at) for key, own in self._seedings().items() for at, one in enumerate(own) if one.when]

    def has_feedback(self) -> bool:
        shared = any(message.shared_if for message in self.messages.values())
        return bool(self.memory or self.peers or self.tracked or shared or self.triggered())

    def varies_by_run(self) -> bool:
        return True

    def effort(self, world: World) -> float:
        mixed = len(self.peers) + sum(message.blend for message in self.messages.values())
        mixed += sum(find(node, self.tracked) is None for node in self.memory.values())
        return 16 if mixed else 1 + len(self.tracked)

    def channels(self) -> Mapping[str, Sequence[str]]:
        watched = [(node, root.over) for root in self.roots.values() for node in getattr(root, root.kind)]
        watched += [(peers.node, (peers.over,)) for peers in self.peers.values()]
        changes = {
            f"{name}.changed": [*dict.fromkeys(graph for node, over in watched if find(node, [name]) for graph in over)]
            for name in self.tracked
        }
        return {f"{name}.since": message.over for name, message in self.messages.items()} | changes

    def quantities(self, world: World) -> Mapping[str, Quantity]:
        words = {}
        for name in self.messages:
            nodes = {} if self.network is None else world.network.nodes
            label = (nodes and nodes[match(name, nodes, "a node")].label) or name
            words[f"{name}.reached"] = Quantity(f"{label}: reached", share=True)
            words[f"{name}.energy"] = Quantity(f"{label}: mean strength")
        return words

    def check(self, world: World) -> None:
        problems = Problems()
        for key in self._seedings():
            with problems.gather():
                for campaign in self._campaigns(key, world):
                    campaign.require_reachable_trigger()
                if key[0] == "messages":
                    self.messages[key[1]].require_meaning_of_weights(world)
        if self.network is not None:
            with problems.gather():
                Wiring(self, world)
        problems.raise_any()

    def explain(self, world: World) -> Iterator[str]:
        for (_, name), own in self._seedings().items():
            if late := [seeds.at for seeds in own if seeds.at > world.steps]:
                yield f"the seeding of {name} at step {late[0]} comes after the last step, so it never happens"
            for seeds in own:
                if isinstance(seeds.agents, str) and seeds.counts(10**9).any() and not seeds.counts(world.agents).any():
                    yield f"{seeds.agents} of the agents rounds to nobody, so {name} is not seeded at step {seeds.at}"
        if self.network is not None:
            yield from Wiring(self, world).explain()

    def diagnose(self, world: World) -> Iterator[str]:
        """A tracked CPT is a chance per step, which adds up faster than one expects."""
        if any(tracked.keeps for tracked in self.tracked.values()):
            _, state = collections.deque(trajectory(self, world), maxlen=1).pop()
            measures, reducer = self.observe(state), Reducer(world)
            for name, track in state.minds.tracks.items():
                for measure in (f"{name}={track.node.states[kept]}" for kept in np.flatnonzero(track.kept)):
                    share = reducer.mean(measure, measures[measure]).mean()
                    yield f"{share:.1%} are in the kept state {measure} by step {world.steps}, in one replicate"

    def _seedings(self) -> dict[tuple[str, str], Sequence[Seeds]]:
        seedings = {("messages", name): message.seeds for name, message in self.messages.items()}
        return {**seedings, **{("tracked", name): tracked.seeds for name, tracked in self.tracked.items()}}

    def _campaigns(self, key: tuple[str, str], world: World) -> list[Campaign]:
        (kind, name), graphs = key, sorted(world.graphs)
        tracked = [node for written in self.tracked if (node := find(written, world.network.nodes))]
        if kind == "messages":
            message = self.messages[name]
            graphs = list(graphs_named(message, message.over, message.rate, world))
        with self.about(kind, name, "seeds"):
            return Campaign.all_of(self._seedings()[key], name, graphs, tracked, world)

    def _watched(self, state: State, step: int) -> State:
        if state.watcher:
            measures = self.observe(state)
            for campaign in state.campaigns.values():
                if when := campaign.seeds.when:
                    with when.about("measure"):
                        name = match(when.measure, measures, "a measure of this rule")
                    campaign.watch(step, state.watcher.mean(name, measures[name])[0])
        return state


def _dotted(key: tuple[str, str], number: int) -> str:
    return f"rule.{key[0]}.{key[1]}.seeds.{number}"
