"""What bears on the changes that a history shows, and whether the history and the study between them show it.

A step's likelihood is exact, with all else summed out, if what is hidden is new at each step and for each agent.
Whatever is hidden and lasts ties steps or agents together, and is refused.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from bnsoc.analysis.history.timeline import agent_name, is_fixed
from bnsoc.bayes.relevance import Requisite, arcs_of, beyond, requisite
from bnsoc.core.errors import BnsocError, Problem
from bnsoc.core.names import counted, find, fold, listing
from bnsoc.rules.diffusion.minds import Minds
from bnsoc.rules.diffusion.senses import Contact, Echo
from bnsoc.simulation.causes import earlier_name, present_name
from bnsoc.studies.dials import CptDial
from bnsoc.studies.drawn_graphs import Recipe
from bnsoc.studies.spec import StudySpec
from bnsoc.studies.variants import Variant


class Bearing:
    """`minds` are those of any run of the variant, at step 0."""

    def __init__(self, variant: Variant, minds: Minds, shown: Collection[str]) -> None:
        self.variant, self.minds, self.wiring = variant, minds, minds.wiring
        self.shown = [name for name in minds.tracks if name in shown]
        self.network = minds.world.agent_network().network
        """With the earlier world."""
        cut = {*minds.senses, *(node for node, entry in minds.lasting.items() if entry.cut)}
        self._parents = arcs_of(self.network.nodes, cut)
        values, self._tables = self._requisite(self.shown)
        self.entered = [node for node in (*minds.lasting, *minds.senses) if node in values]
        """What a case holds beside the tracked nodes."""
        self._evidence = [node for node in self.entered if node in self._tables and node not in cut]
        self.cut = frozenset(self.entered) - {*self._evidence}
        # A trait is given once, and would count at every step towards the CPTs above it.
        above_traits = {present_name(node) for node in (*self._evidence, *beyond(self._parents, self._evidence))}
        self.hidden = [node for node in minds.world.network.nodes if node in self._tables - {*self.entered, *shown}]
        hidden = {node for node in self.hidden if self._parents[node]}
        self.held = sorted(hidden & above_traits)
        """The hidden nodes that keep their CPTs, though they are no roots."""
        self.fitted = [
            name
            for name in minds.world.network.nodes
            if name in self.shown or (name in hidden - above_traits and name not in variant.population.answered)
        ]

    def _requisite(self, targets: Collection[str], also_observed: Collection[str] = ()) -> Requisite:
        blanks = {node for node, entry in self.minds.lasting.items() if entry.blanks}
        observed = {*self.minds.lasting, *self.minds.senses, *also_observed} - blanks
        return requisite(self._parents, targets, observed, blanks)

    @cached_property
    def _echoes(self) -> dict[str, Requisite]:
        """For each root that bears and takes a posterior, what that posterior rests on."""
        found: dict[str, Requisite] = {}
        waiting = list(self.entered)
        while waiting:
            root = waiting.pop()
            if root not in found and isinstance(echo := self.minds.senses.get(root), Echo):
                nodes = [] if echo.track else [self.wiring.loops[root].node]
                if earlier_name(root) in self._parents and (nodes or (echo.alone and len(echo.alone[0]))):
                    nodes.append(earlier_name(root))
                found[root] = self._requisite(nodes, self.minds.tracks)
                waiting += found[root].values
        return found

    @cached_property
    def sources(self) -> list[str]:
        """The entries, and those that reach the tracked nodes by way of a root that takes a posterior."""
        further = {node for one in self._echoes.values() for node in one.values}
        return [node for node in self.network.nodes if node in further or node in self.entered]

    @cached_property
    def messages(self) -> dict[str, str]:
        """Each one's name, by its root."""
        return {root: name for name, (root, _) in self.wiring.messages.items() if root in self.sources}

    @cached_property
    def graphs(self) -> dict[str, str]:
        """With a root that reads each."""
        loops = {loop.graph: root for root, loop in self.wiring.loops.items() if loop.graph and root in self.sources}
        readers = ((root, reader) for root, reader in self.wiring.readers.items() if root in self.sources)
        return loops | {graph: root for root, reader in readers for graph in reader.graphs}

    @cached_property
    def traits(self) -> list[str]:
        lasting = {present_name(node) for node in self.sources if node in self.minds.lasting}
        bound = [trait for trait, (node, _) in self.variant.population.bindings.items() if node in lasting]
        return list(dict.fromkeys([*bound, *self._watched(tracked=False)]))

    def _watched(self, tracked: bool) -> dict[str, str]:
        """What the roots count, each with one such root."""
        selections = ((root, one.selection) for root, one in self.wiring.readers.items() if root in self.sources)
        return {one.name: root for root, one in selections if one and one.tracked == tracked}

    def drawn_by_replicate(self, spec: StudySpec) -> list[Problem]:
        """The people and the ties that the study makes up anew for each replicate."""
        population, found = self.variant.population, []
        for graph, root in self.graphs.items():
            if graph in self.variant.random_graphs:
                message = f"{root} reads the graph {graph}, which is drawn at random, so it is not known whose ties "
                found.append(Problem(message + "are whose: give the real ties in a file", spec.place("graphs", graph)))
        for trait in (trait for trait in self.traits if not is_fixed(population, trait)):
            if trait in population.generated or trait in population.interventions:
                message = f"the trait {trait} is drawn at random, so it is not known whose it is: give it in a `survey`"
                found.append(Problem(message, spec.place("traits", trait)))
            else:
                message = f"the agents are drawn from the survey, so their {trait} is not known: leave `agents` out"
                found.append(Problem(message, spec.place("agents")))
        return found

    def made_up_graphs(self) -> list[str]:
        """Those that are drawn at random, but only once."""
        recipes = {name: self.variant.graphs[name] for name in self.graphs}
        return [name for name, one in recipes.items() if isinstance(one, Recipe) and one.kind.fixed]

    def require_exact(self, spec: StudySpec) -> None:
        checks = self._unshown(), self._blanks(spec), self._answers(spec), self._posteriors(), self._parameters(spec)
        if problems := [problem for check in checks for problem in check]:
            raise BnsocError(problems)

    def _unshown(self) -> Iterator[Problem]:
        loops = {loop.node for root, loop in self.wiring.loops.items() if root in self.sources}
        read = {*self._tables, *self.sources, *loops, *self._watched(tracked=True)}
        for track in self.minds.free:
            if track.name in read and track.name not in self.shown:
                yield Problem(
                    f"the history does not show {track.name}, which is tracked and bears on {listing(self.shown)}. "
                    "A hidden state that lasts cannot be summed out step by step: add it to the history",
                    self.wiring.rule.place("tracked", self.wiring.tracked[track.name].written),
                )

    def _blanks(self, spec: StudySpec) -> Iterator[Problem]:
        population, lasting = self.variant.population, self.minds.lasting
        for node in self.sources:
            name = present_name(node)
            if node in self.wiring.moved_once():
                yield Problem(
                    f"a policy moves {name}, so each run draws it once in place of the answer, and it cannot be "
                    "summed out step by step: fit the study without that policy, and add the policy to the result",
                    spec.place("policies"),
                )
            elif name in population.blanks and node in lasting and not (lasting[node].blanks or lasting[node].cut):
                blank = self.minds.world.evidence[name][0] < 0
                yield Problem(
                    f"{name} is blank for {counted(blank.sum(), 'agent')}, such as "
                    f"{agent_name(population, int(blank.argmax()))}. A blank is drawn once and lasts, so it cannot be "
                    "summed out step by step: fill it in, or give the node a state such as `unknown` for it",
                    spec.place("survey"),
                )

    def _answers(self, spec: StudySpec) -> Iterator[Problem]:
        """Evidence whose meaning would change with the CPTs that are being fitted."""
        for node in self._evidence:
            above, name = {node, *beyond(self._parents, [node])} & self._tables, present_name(node)
            if moving := [one for one in sorted(above) if one in self.minds.tracks or self._is_contact(one)]:
                message = f"{name} is a standing observation below {listing(moving)}, which no count of steps can "
                yield Problem(message + "allow for: take it out of `standing`", spec.place("standing"))
            elif before := [one for one in self.shown if earlier_name(one) in above]:
                yield Problem(_read_by_fitted(name, before, "the hidden nodes above it"), spec.place("survey"))

    def _posteriors(self) -> Iterator[Problem]:
        for root, (values, tables) in self._echoes.items():
            loop = self.wiring.loops[root]
            place = self.wiring.rule.place("memory" if loop.graph is None else "peers", root)
            unknown = [node for node in self.fitted if node in tables] + sorted(filter(self._is_contact, values))
            if unknown:
                yield Problem(
                    f"{root} takes the posterior of {loop.node}, which rests on {listing(unknown)}, and so is not "
                    f"known before the fit: track {loop.node} and add it to the history, or leave {root} out",
                    place,
                )
            elif before := [node for node in self.fitted if earlier_name(node) in tables]:
                answered = [present_name(node) for node in sorted(values) if node in self.minds.lasting]
                below = [node for node in answered if node in self.variant.causes.moved] or answered
                yield Problem(_read_by_fitted(listing(below), before, root), place)
        for name in self.shown:
            for seeds in self.wiring.tracked[name].keys.seeds:
                if seeds.when and find(seeds.when.measure, self.wiring.measures):
                    message = f"a seeding of {name} waits for {seeds.when.measure}, a posterior that the history does "
                    yield Problem(message + "not show: give its step as `at`", seeds.place("when"))

    def _parameters(self, spec: StudySpec) -> Iterator[Problem]:
        named: Mapping[str, Collection[str]] = {"roots": self.sources, "messages": self.messages.values()}
        for key, dial in self.variant.dials.items():
            if isinstance(dial, CptDial):
                bears = dial.key.node in self.fitted
            elif dial.path[0] == "graphs":
                bears = dial.path[1] in self.graphs
            elif dial.path[1:2] == ("tracked",) and dial.path[3:4] == ("seeds",) and len(dial.path) > 5:
                # The history itself shows whom a seeding at step 0 reached.
                seeds = self.wiring.rule.tracked[dial.path[2]].seeds[dial.path[4]]
                later = seeds.last or seeds.when or dial.path[5] != "agents"
                bears = bool(later and find(dial.path[2], self.shown))
            else:
                bears = len(dial.path) > 2 and find(dial.path[2], named.get(str(dial.path[1]), ())) is not None
            if bears and not fold(key).endswith(".cost"):
                yield Problem(
                    f"{key} is uncertain, and the fit would hold for one value of it alone. Take it out of "
                    "`uncertainty.parameters`, or learn it from the curves with `bnsoc calibrate`",
                    spec.place("uncertainty", "parameters", key),
                )

    def _is_contact(self, node: str) -> bool:
        return isinstance(self.minds.senses.get(node), Contact)


def _read_by_fitted(answer: str, nodes: Collection[str], subject: str) -> str:
    return (
        f"what the answer {answer} says of {subject} depends on the CPT of {listing(nodes)}, which is to be fitted. "
        "Leave that column out of the survey; the history gives the starts"
    )
