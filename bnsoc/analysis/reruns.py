"""What sensitivity asks of the simulation: two policies' outcomes and spending under edited tables, or derivatives."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnsoc.analysis.centring import centred
from bnsoc.bayes.network import Network
from bnsoc.bayes.sensitivity import derivatives
from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import listing, match
from bnsoc.core.progress import Progress
from bnsoc.runs.batches import Batch, Plan, cut_of, stretches
from bnsoc.runs.executors import Advance, execute
from bnsoc.simulation.agent_network import Versions
from bnsoc.simulation.causes import present_name
from bnsoc.simulation.measures import Expected
from bnsoc.simulation.recording import outcome_name, simulate
from bnsoc.simulation.reducing import Reducer
from bnsoc.simulation.rule import trajectory
from bnsoc.simulation.world import World
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.staging import with_versions
from bnsoc.studies.variants import Variant

MAX_GROUPS = 5

Tables = Mapping[str, Floats]
"""Probabilities for some nodes of a network; the other nodes keep theirs."""


class Workers(NamedTuple):
    threads: int | None
    scheduler: str | None
    progress: Progress


class Derivatives(NamedTuple):
    """Of one policy's mean outcome. The first axis is over equally weighted, independent groups of replicates."""

    outcome: Floats
    spent: Floats
    """On seedings. Without feedback no entry moves it."""
    by_entry: dict[str, Floats]


class _Rerun(NamedTuple):
    variant: int
    numbers: range
    replicates: range
    edits: Sequence[Sequence[Tables]]
    work: float


def policy_pair(study: ResolvedStudy, policy: str | None, against: str | None = None) -> list[Variant]:
    """A rival, by default the baseline, and the policy that is held against it, recording nothing but the outcome."""
    names = study.policy_names
    if not study.spec.outcome or len(names) < 2:
        raise BnsocError("sensitivity needs a study with an `outcome` and at least two policies")
    if study.spec.sweep:
        raise BnsocError("sensitivity is taken at one point: set the values that you want, with --set sweep=null")
    rival = match(against or names[0], names, "a policy")
    others = [name for name in names if name != rival]
    if policy is None and len(others) > 1:
        raise BnsocError(f"say which policy to hold against {rival} (--policy): {listing(others)}")
    policy = match(policy or others[0], others, f"a policy other than {'the baseline, ' * (rival == names[0])}{rival}")
    pair = [study.variants[names.index(name)] for name in (rival, policy)]
    if pair[0].network is None or pair[1].network is None:
        raise BnsocError(f"sensitivity needs {rival} and {policy} to use a network")
    kept = {"by": None, "agents": False, "history": False, "snapshot_replicates": 0}
    return [
        replace(centred(one), recording=replace(one.recording, steps=[one.steps], **kept))  # type: ignore[arg-type]
        for one in pair
    ]


def rerun_edited(pair: Sequence[Variant], edits: Sequence[Sequence[Tables]], workers: Workers) -> Floats:
    """The outcomes, and what the seedings cost, each as (the two policies, edits, replicates).

    An edit has tables for each of the two, and then for the world before the study.
    """
    reruns, found = [], np.zeros((2, 2, len(edits), pair[0].replicates))
    for number, variant in enumerate(pair):
        cut = cut_of(variant, len(edits), 2 * len(edits), versioned=True)
        for own, replicates in itertools.product(
            stretches(len(edits), cut.points), stretches(variant.replicates, cut.replicates)
        ):
            work = cut.load * len(own) * len(replicates) * (variant.steps + 1)
            reruns.append(_Rerun(number, own, replicates, edits[own.start : own.stop], work))

    def keep(rerun: _Rerun, parts: Floats) -> None:
        for whole, part in zip(found, parts, strict=True):
            whole[rerun.variant][np.ix_(rerun.numbers, rerun.replicates)] = part

    execute(_outcome_and_spent, pair, reruns, keep, *workers)
    return found


def exact_derivatives(pair: Sequence[Variant], workers: Workers) -> list[Derivatives] | None:
    """For each of the two, by every entry of its network as if it were free. None where beliefs feed back."""
    if any(one.has_feedback or one.causes.earlier or one.recording.outcome_over == "max" for one in pair):
        return None
    replicates, batches = pair[0].replicates, list(Plan(pair))
    parts: dict[Batch, Derivatives] = {}
    execute(_exact, pair, batches, parts.__setitem__, *workers)
    sizes = np.bincount(_groups(range(replicates), replicates))

    def mean_of(sums: Iterable[Floats]) -> Floats:
        means = sum(sums, np.zeros(1)) * len(sizes) / replicates
        # What a group lacks is made up at the mean, so that its size is no error.
        return means + np.multiply.outer(1 - sizes * len(sizes) / replicates, means.mean(axis=0))

    by_policy = [[parts[batch] for batch in batches if batch.family == variant.family] for variant in pair]
    return [
        Derivatives(
            mean_of(part.outcome for part in own),
            mean_of(part.spent for part in own),
            {node: mean_of(part.by_entry[node] for part in own) for node in own[0].by_entry},
        )
        for own in by_policy
    ]


def _groups(replicates: range, of: int) -> Ints:
    return np.array(replicates) * min(MAX_GROUPS, of) // of


def _outcome_and_spent(pair: Sequence[Variant], rerun: _Rerun, advance: Advance) -> Floats:
    """(2, edits, replicates)."""
    variant = pair[rerun.variant]
    world, before = variant.world([*rerun.replicates] * len(rerun.edits)), variant.causes.earlier
    present = _stacked(world.network, [edit[rerun.variant] for edit in rerun.edits])
    earlier = _stacked(before, [edit[-1] for edit in rerun.edits]) if before else present
    world = with_versions(world, Versions(len(rerun.edits), present, earlier))
    record = simulate(variant.behaviour, world, variant.recording, lambda: advance(rerun.work / (variant.steps + 1)))
    shape = len(rerun.edits), len(rerun.replicates)
    spent = sum(record.spent.values(), np.zeros((1, world.runs)))
    return np.stack([next(iter(record.outcome.values())).reshape(shape), spent.reshape(shape)])


def _stacked(network: Network, edits: Sequence[Tables]) -> dict[str, Floats]:
    nodes = dict.fromkeys(node for edit in edits for node in edit)
    return {node: np.stack([edit.get(node, network.tables[node].probabilities) for edit in edits]) for node in nodes}


class _Occupancy:
    """The agent-steps that each group spends in each case of an `Expected` measure, and the derivatives that follow."""

    def __init__(self, world: World, groups: Ints, count: int) -> None:
        weights = world.population.weights
        self.world, self.weights = world, None if weights is None else np.tile(weights / weights.mean(), world.runs)
        self.first, self.groups = groups[0], (groups - groups[0])[:, None]
        tables = world.network.tables.items()
        self.gradient = {node: np.zeros((count, *table.probabilities.shape)) for node, table in tables}
        self.last: Expected | None = None
        self.counts: Array = np.zeros(0)
        self.totals: Floats = np.zeros(0)

    def add(self, measure: Expected) -> None:
        beliefs = measure.beliefs
        if self.last is None or self.last.beliefs.table is not beliefs.table:
            self.settle()
            self.cases = beliefs.table.cases()
            self.totals = np.zeros((self.groups.item(-1) + 1) * self.cases.count)
        if self.last is None or self.last.beliefs is not beliefs:
            cells = beliefs.index + self.groups * self.cases.count
            self.counts = np.bincount(cells.ravel(), self.weights, len(self.totals))
        self.last = measure
        self.totals += self.counts

    def settle(self) -> None:
        if self.last is None:
            return
        occupied, network = np.flatnonzero(self.totals), self.last.beliefs.reasoner.network
        (groups, cases), shares = np.divmod(occupied, self.cases.count), self.totals[occupied] / self.world.agents
        for node, part in derivatives(network, self.cases.take(cases), shares, self.last.output, groups).items():
            # A node of the world before the study has the same CPT, unless it is a root without its message.
            if node == present_name(node) or self.world.causes.before.get(present_name(node)) is None:
                self.gradient[present_name(node)][self.first : self.first + len(part)] += part


def _exact(pair: Sequence[Variant], batch: Batch, advance: Advance) -> Derivatives:
    """Summed over the replicates that one batch has of each group."""
    variant = next(one for one in pair if one.family == batch.family)
    world, recording = variant.world(batch.replicates), variant.recording
    steps = range(variant.steps + 1) if recording.outcome_over == "mean" else [variant.steps]
    groups, count = _groups(batch.replicates, variant.replicates), min(MAX_GROUPS, variant.replicates)
    reducer, occupancy, total, name = Reducer(world), _Occupancy(world, groups, count), np.zeros(world.runs), None
    for step, state in trajectory(variant.behaviour, world):
        advance(batch.work / (variant.steps + 1))
        if step in steps:
            measures = variant.behaviour.observe(state)
            name = name or str(outcome_name(recording, measures))
            total += reducer.mean(name, measures[name])[0]
            if isinstance(measure := measures[name], Expected):
                occupancy.add(measure)
    occupancy.settle()
    by_entry = {node: part / len(steps) for node, part in occupancy.gradient.items()}
    spent = sum((seeded.spent for seeded in variant.behaviour.seedings(state).values()), np.zeros(world.runs))
    outcomes, spending = (np.bincount(groups, runs, count).astype(float) for runs in (total, spent))
    return Derivatives(outcomes / len(steps), spending, by_entry)
