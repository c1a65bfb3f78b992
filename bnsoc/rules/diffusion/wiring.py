"""A diffusion rule's names, resolved against the network and the study."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from bnsoc.bayes.assembly import state_positions
from bnsoc.bayes.outputs import Output, outputs_of, state_output
from bnsoc.bayes.relevance import arcs_of, beyond, turned
from bnsoc.core.errors import BnsocError, Problems
from bnsoc.core.names import find, fold, listing, match
from bnsoc.rules.diffusion.keys import DiffusionKeys
from bnsoc.rules.diffusion.message import Levels
from bnsoc.rules.diffusion.rates import graphs_named
from bnsoc.rules.diffusion.roots import Root
from bnsoc.rules.diffusion.selection import Selection
from bnsoc.rules.diffusion.tracked import DRAWN, Tracked
from bnsoc.simulation.causes import Moves
from bnsoc.simulation.world import World


class Loop(NamedTuple):
    """A root that takes a node's posterior of the step before: the agent's own, or its sources' on `graph`."""

    states: tuple[Output, ...]
    graph: str | None

    @property
    def node(self) -> str:
        return self.states[0].node


class Reader(NamedTuple):
    root: Root
    selection: Selection | None
    graphs: Mapping[str, str]
    """Exact names, each with the name as written."""


class Lasting(NamedTuple):
    """A tracked node. `starts` has the node's position for each state of its `start`."""

    written: str
    keys: Tracked
    keeps: tuple[int, ...]
    starts: tuple[int, ...]
    drawn: bool


class Wiring:
    def __init__(self, rule: DiffusionKeys, world: World) -> None:
        self.rule, self.world, self.nodes, problems = rule, world, world.network.nodes, Problems()
        bindings = world.population.bindings
        self.setters = {binding.node: f"the trait {trait}" for trait, binding in bindings.items()}
        self.tracked: dict[str, Lasting] = {}
        self.messages: dict[str, tuple[str, Levels]] = {}
        self.shared_if: dict[str, Output] = {}
        self.loops: dict[str, Loop] = {}
        self.readers: dict[str, Reader] = {}
        # Each comes after its ancestors, and otherwise by name, so that luck does not follow the order of a list.
        self.tracked_names = [node for name in rule.tracked if (node := find(name, self.nodes))]
        self.tracked_names.sort(key=lambda node: (len(beyond(arcs_of(world.network.nodes), [node])), node))
        for name, keys in rule.tracked.items():
            with problems.gather(), rule.about("tracked", name):
                self._track(name, keys)
        for name, message in rule.messages.items():
            with problems.gather():
                root = self._claim("messages", name)
                self.messages[name] = root, message.levels_of(root, self.nodes[root].states)
            for node, state in (message.shared_if or {}).items():
                with problems.gather(), message.about("shared_if"):
                    self.shared_if[name] = state_output(self.nodes, node, state)
        for name, node in rule.memory.items():
            with problems.gather(), rule.about("memory", name):
                self._loop(self._claim("memory", name), node, None)
        for name, peers in rule.peers.items():
            with problems.gather(), rule.about("peers", name):
                self._loop(self._claim("peers", name), peers.node, world.graphs.exact(peers.over))
        for name, keys_of_root in rule.roots.items():
            with problems.gather(), rule.about("roots", name):
                self._read(self._claim("roots", name), keys_of_root)
        problems.raise_any()
        self.measures = outputs_of(self.nodes, [node for node in world.network.outputs if node not in self.tracked])
        self.fed_back = [
            *self.shared_if.values(),
            *(state for loop in self.loops.values() if loop.node not in self.tracked for state in loop.states[:-1]),
        ]

    def moves(self) -> Moves:
        absent = {root: int(levels.positions[0]) for root, levels in self.messages.values()}
        return {**absent, **dict.fromkeys([*self.loops, *self.readers, *self.tracked])}

    def moved_once(self) -> set[str]:
        """The traits above a tracked node that only policies move. They last, though their answers no longer hold."""
        world, arcs = self.world, arcs_of(self.world.network.nodes)
        earlier, driven = world.causes.reading(world.network, world.population.answered).earlier, world.causes.driven
        fleeting = beyond(turned(arcs), driven).union(self.moves(), world.population.set_nodes)
        return (earlier & beyond(arcs, self.tracked)) - fleeting

    def explain(self) -> Iterator[str]:
        for name, (root, _) in self.messages.items():
            yield f"message {name} sets {root}"
        for root, loop in self.loops.items():
            yield f"{'memory' if loop.graph is None else 'the mean over peers'} of {loop.node} sets {root}"
        for root, (keys, selection, graphs) in self.readers.items():
            watched = f"{selection.name}={listing(*getattr(keys, keys.kind).values())}" if selection else ""
            where = f"over {listing(graphs)}" if graphs else "in the population"
            what = {"schedule": "a schedule", "contact": f"contact with {watched} {where}"}
            yield f"{what.get(keys.kind, f'the {keys.kind} of {watched} {where}')} sets {root}"
            if selection and not selection.tracked and self.world.population.has_blanks(selection.name):
                yield f"for {root}, those who left {selection.name} blank do not count as {watched}"
        if self.tracked:
            yield f"each agent is in one state of: {listing(self.tracked)}"
        if started := [node for node in self.tracked if node in self.world.population.answered]:
            yield f"tracked nodes that start as their traits say: {listing(started)}"
        bound = self._bound()
        if free := [name for name, node in self.nodes.items() if not node.parents and name not in bound]:
            yield f"left at the prior: {listing(free)}"
        if fleeting := self._fleeting():
            yield f"new at every step, though a tracked node lies below: {listing(fleeting)}"

    def lasting_differences(self) -> set[str]:
        """The nodes of which a trait gives each agent a state of its own, for good."""
        population, bound = self.world.population, self._bound()
        shared_out = (trait for trait in population.bindings if population.shares(trait).max() < 1)
        starts = self.tracked.keys() - population.set_nodes
        return {population.bindings[trait].node for trait in shared_out} & (bound - starts)

    def drawn_anew(self, varied: Collection[str]) -> set[str]:
        """The nodes above a tracked one that are left to chance at every step. The CPTs of `varied` may do so."""
        fleeting, drawn = self._fleeting(), set[str]()
        for name in (name for name in self.world.network.order if name in fleeting):
            node = self.nodes[name]
            if name in varied or node.table.probabilities.max(axis=-1).min() < 1 or drawn & {*node.parents}:
                drawn.add(name)
        return drawn

    def _bound(self) -> set[str]:
        """The nodes that are set or observed."""
        population, moves = self.world.population, self.moves()
        earlier = self.world.causes.reading(self.world.network, population.answered).earlier
        return {*moves, *population.set_nodes, *self.moved_once(), *(set(population.answered) - earlier)}

    def _fleeting(self) -> list[str]:
        bound = self._bound()
        above = beyond(arcs_of(self.nodes, bound - {*self.tracked}), self.tracked)
        return [name for name in self.nodes if name in above and name not in bound]

    def _claim(self, key: str, name: str) -> str:
        candidates = [name for name, node in self.nodes.items() if not node.parents]
        with self.rule.about(key, name):
            if (node := find(name, self.nodes)) and node not in candidates:
                raise BnsocError(f"{node} has parents, so it is not a root. Choose from: {listing(candidates)}")
            root = match(name, candidates, f"a root of the network {self.world.network.name}")
            if root in self.setters:
                raise BnsocError(f"{root} is already set by {self.setters[root]}: keep one of the two")
        self.setters[root] = f"{key}.{name}"
        return root

    def _track(self, written: str, keys: Tracked) -> None:
        name, population = match(written, self.nodes, "a node"), self.world.population
        node, start = self.nodes[name], keys.start
        if name in self.tracked:
            raise BnsocError(f"{name} is tracked twice")
        self.setters[name] = f"tracked.{written}"
        if name in self.world.causes.standing:
            raise BnsocError(f"{name} is tracked, so its trait is its start: take it out of `standing`")
        if (
            start is None
            and name not in population.set_nodes
            and (name not in population.answered or name in population.blanks)
        ):
            whom = "those who left it blank" if name in population.blanks else "the agents"
            raise keys.error(
                "start", f"say where {whom} start: one of {listing(node.states)}; {{shares: ...}}; or drawn"
            )
        drawn = start is not None and list(map(fold, start.names)) == [DRAWN] and not find(DRAWN, node.states)
        with keys.about("start"):
            starts = () if start is None or drawn else tuple(node.position(state, name) for state in start.names)
        with keys.about("keeps"):
            keeps = tuple(node.position(state, name) for state in keys.keeps)
        for seeds in keys.seeds:
            with seeds.about("state"):
                node.position(seeds.state, name)
        self.tracked[name] = Lasting(written, keys, keeps, starts, drawn and name not in population.set_nodes)

    def _loop(self, root: str, node: str, graph: str | None) -> None:
        node = match(node, self.nodes, "a node")
        state_positions(root, self.nodes[root].states, node, self.nodes[node].states)
        self.loops[root] = Loop(
            tuple(state_output(self.nodes, node, state) for state in self.nodes[root].states), graph
        )

    def _read(self, name: str, root: Root) -> None:
        node, selection = self.nodes[name], None
        for step, state in (root.schedule or {}).items():
            with root.about("schedule", str(step)):
                node.position(state, name)
        if root.kind != "schedule":
            with root.about(root.kind):
                ((watched, states),) = getattr(root, root.kind).items()
                selection = Selection.named(watched, states, self.tracked_names, self.world)
                self._require_present(selection)
        if root.kind == "contact":
            if len(node.states) != 2:
                raise root.error(
                    "contact", f"{name} must have two states, for contact and none, not {len(node.states)}"
                )
            with root.about("state"):
                node.position(root.state, name)
        if root.kind in ("count", "share") and node.bands is None:
            raise root.error(
                root.kind,
                f"{name} needs `bands`, the least number that each state stands for, where it is declared"
                f"{f' ({place})' if (place := node.place()) else ''}: 0 for the state that stands for fewest, "
                f"in bands: {{{listing(f'{state}: ...' for state in node.states)}}}",
            )
        self.readers[name] = Reader(root, selection, graphs_named(root, root.over, root.rate, self.world))

    def _require_present(self, selection: Selection) -> None:
        """An answer from before the study would keep the root as it was, whatever a policy did."""
        world, population = self.world, self.world.population
        if selection.tracked or not (bound := population.bindings.get(selection.name)):
            return
        if bound.node in world.causes.reading(world.network, population.answered).earlier - population.set_nodes:
            raise BnsocError(
                f"{selection.name} lies below what the study moves, so the trait is an answer from before it. To read "
                f"the present state, list {bound.node} under `tracked`; to read the answer, give it a name of no node"
            )
