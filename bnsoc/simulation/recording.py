"""Run a batch and reduce it, as it goes, to what the study asked for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.errors import BnsocError, Place, at
from bnsoc.core.kernels import kernel, summing_kernel
from bnsoc.core.names import match
from bnsoc.simulation.beliefs import Expected, Measure, Measures, Tallied
from bnsoc.simulation.rule import Rule, optional, trajectory
from bnsoc.simulation.world import World

Record = dict[tuple[str, str], Array]
"""Arrays by section and name. All but a snapshot lead with (networks or 1, runs).

mean: (.., steps). outcome: (..). group: (.., steps, groups). members: (.., groups). trait and agent: (.., agents).
observed and weighted: each agent's inputs to its network; cut: empty. snapshot: (1, runs, steps, agents).
"""


@dataclass(frozen=True)
class Recording:
    steps: Collection[int]
    by: str | None = None
    agents: bool = False
    outcome: str | None = None
    outcome_place: Place | None = None
    outcome_over_all_steps: bool = False
    snapshot_steps: Collection[int] = ()
    snapshot_replicates: int = 0


def simulate(
    rule: Rule[Any],
    world: World,
    recording: Recording,
    networks: tuple[Network, ...] = (),
    tick: Callable[[], None] = lambda: None,
) -> Record:
    """`Expected` measures are worked out under each of `networks`."""
    reducer, outcome, total = Reducer(world, networks, recording.by), None, np.zeros((1, 1))
    series: dict[tuple[str, str], Array] = {}
    recorded = snapshots = 0
    kept_runs = sum(replicate < recording.snapshot_replicates for replicate in world.replicates)

    def store(section: str, name: str, position: int, length: int, values: Array) -> None:
        if position == 0:
            series[section, name] = np.empty((length, *values.shape), values.dtype)
        series[section, name][position] = values

    for step, state in trajectory(rule, world):
        wanted = step in recording.steps
        if wanted or recording.outcome_over_all_steps:
            measures, means = rule.observe(state), {}
            if step == 0:
                names, outcome = measures.keys(), outcome_name(recording, measures)
            elif measures.keys() != names:
                raise BnsocError(f"{type(rule).__name__}.observe must give the same measures at every step")
            for name in measures if wanted else ():
                means[name] = reducer.mean(name, measures[name])
                store("mean", name, recorded, len(recording.steps), means[name])
                if recording.by:
                    store("group", name, recorded, len(recording.steps), reducer.by_group(name, measures[name]))
            recorded += wanted
            if outcome and (recording.outcome_over_all_steps or step == world.steps):
                total = total + (means[outcome] if wanted else reducer.mean(outcome, measures[outcome]))
        if kept_runs and step in recording.snapshot_steps:
            for name, values in optional(rule, "agent_columns", {}, state).items():
                store("snapshot", name, snapshots, len(recording.snapshot_steps), values[None, :kept_runs])
            snapshots += 1
        tick()
    record = {key: np.moveaxis(values, 0, 2) for key, values in series.items()}
    if outcome:
        record["outcome", outcome] = total / (world.steps + 1 if recording.outcome_over_all_steps else 1)
    if recording.by:
        record["members", recording.by] = reducer.members()[None]
    return record | (_last_state(rule, state, measures, reducer) if recording.agents else {})


def outcome_name(recording: Recording, measures: Measures) -> str | None:
    with at(recording.outcome_place, "outcome.measure: "):
        return recording.outcome and match(recording.outcome, measures, "a measure of this rule")


class Reducer:
    """From a measure to arrays that lead with (networks or 1, runs)."""

    def __init__(self, world: World, networks: tuple[Network, ...], by: str | None) -> None:
        self.world, self.networks, self.weights = world, networks, world.population.weights
        if by is not None:
            self.group_count = len(world.population.states[by]) + world.population.has_blanks(by)
            self.groups = world.traits[by].astype(np.int32) % self.group_count  # blanks are the last group

    def per_agent(self, name: str, measure: Measure) -> Array:
        """(networks or 1, runs, agents), or without the last axis for a measure of the whole population."""
        if isinstance(measure, Expected):
            return measure.beliefs.checked(self._table(measure)[:, measure.beliefs.index])
        values = np.asanyarray(measure.values() if isinstance(measure, Tallied) else measure)
        shape = self.world.runs, self.world.agents
        if values.shape not in (shape, shape[:1]) or values.dtype.kind not in "biuf":
            raise BnsocError(
                f"the measure {name!r} must be numbers of shape (runs, agents) = {shape} or (runs,), "
                f"not {values.dtype} of shape {values.shape}"
            )
        return values[None]

    def mean(self, name: str, measure: Measure) -> Floats:
        if isinstance(measure, Expected):
            return self._expected(measure, grouped=False)
        if isinstance(measure, Tallied) and self.weights is None:
            return measure.mean[None]
        values = self.per_agent(name, measure)
        if values.ndim == 2:
            return values.astype(float)
        if self.weights is None and not np.ma.isMaskedArray(values):
            return np.add.reduce(values, axis=2, dtype=float) / self.world.agents
        return self._of_array(values[0], None)[..., 0]

    def by_group(self, name: str, measure: Measure) -> Floats:
        if isinstance(measure, Expected):
            return self._expected(measure, grouped=True)
        values = self.per_agent(name, measure)
        if values.ndim == 2:
            return np.repeat(values[..., None].astype(float), self.group_count, axis=2)
        return self._of_array(values[0], self.groups)

    def members(self) -> Ints:
        cells = self.groups + self.group_count * np.arange(self.world.runs)[:, None]
        return np.bincount(cells.ravel(), minlength=self.world.runs * self.group_count).reshape(self.world.runs, -1)

    def _table(self, measure: Expected) -> Floats:
        answers = measure.beliefs.answers
        return answers.under(self.networks or (answers.network,))[measure.output]

    def _expected(self, measure: Expected, grouped: bool) -> Floats:
        beliefs, key = measure.beliefs, (measure.output, grouped)
        if key not in beliefs.means:
            table = self._table(measure)
            if grouped:
                beliefs.means[key] = self._weighted(table, beliefs.index, self.groups, None)
            elif self.weights is None:
                beliefs.means[key] = np.empty((len(table), self.world.runs))
                _plain_means(table, beliefs.index, beliefs.means[key])
                beliefs.checked(beliefs.means[key])
            else:
                beliefs.means[key] = beliefs.checked(self._weighted(table, beliefs.index, None, None)[..., 0])
        return beliefs.means[key]

    def _of_array(self, values: Array, groups: Ints | None) -> Floats:
        masked = np.ma.getmaskarray(values) if np.ma.isMaskedArray(values) else None
        return self._weighted(np.require(np.ma.getdata(values), float, "CW").reshape(1, -1), None, groups, masked)

    def _weighted(self, table: Floats, index: Ints | None, groups: Ints | None, masked: Array | None) -> Floats:
        means = np.zeros((len(table), self.world.runs, 1 if groups is None else self.group_count))
        _weighted_means(table, index, groups, self.weights, masked, self.world.agents, means)
        return means


@summing_kernel
def _plain_means(table: Floats, index: Ints, means: Floats) -> None:
    for run in range(len(index)):
        for network in range(len(table)):
            total = 0.0
            for agent in range(index.shape[1]):
                total += table[network, index[run, agent]]
            means[network, run] = total / index.shape[1]


@kernel
def _weighted_means(
    table: Floats, index: Any, groups: Any, weights: Any, masked: Any, agents: int, means: Floats
) -> None:
    """`index`, `groups`, `weights` and `masked` may each be None. An empty group's mean is NaN."""
    totals = np.empty(means.shape[2])
    for network in range(len(table)):
        for run in range(means.shape[1]):
            totals[:] = 0
            for agent in range(agents):
                if masked is not None and masked[run, agent]:
                    continue
                case = run * agents + agent if index is None else index[run, agent]
                group = 0 if groups is None else groups[run, agent]
                weight = 1.0 if weights is None else weights[agent]
                means[network, run, group] += weight * table[network, case]
                totals[group] += weight
            for group in range(len(totals)):
                means[network, run, group] /= totals[group]


def _last_state(rule: Rule[Any], state: Any, measures: Mapping[str, Measure], reducer: Reducer) -> Record:
    world = reducer.world
    record: Record = {("trait", name): codes[None] for name, codes in world.traits.items()}
    for name, measure in measures.items():
        if (values := reducer.per_agent(name, measure)).ndim == 3:
            record["agent", name] = np.ma.filled(values.astype(float), np.nan)
    record |= {("agent", name): values[None] for name, values in optional(rule, "agent_columns", {}, state).items()}
    beliefs = optional(rule, "beliefs", None, state)
    if beliefs is None:
        return record | {("observed", node): codes[None] for node, codes in world.evidence.items()}
    cases, shape = beliefs.answers.cases.take(beliefs.index.ravel()), (1, world.runs, world.agents)
    record |= {("observed", node): codes.reshape(shape) for node, codes in cases.observed.items()}
    record |= {("weighted", node): rows.reshape(*shape, -1) for node, rows in cases.weights.items()}
    return record | {("cut", node): np.empty((1, world.runs, 0)) for node in cases.cut}
