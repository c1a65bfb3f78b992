"""Run a batch and reduce it, as it goes, to what the study asked for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.core.arrays import Array, allocate
from bnsoc.core.errors import BnsocError, Place, at
from bnsoc.core.names import match
from bnsoc.simulation.beliefs import Measure, Measures
from bnsoc.simulation.reducing import Reducer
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


class _Series:
    """The same arrays at each of several steps."""

    def __init__(self, length: int) -> None:
        self.length, self.filled, self.arrays = length, 0, Record()

    def add(self, values: Record) -> None:
        if not self.filled:
            self.arrays = allocate({key: ((self.length, *one.shape), one.dtype) for key, one in values.items()})
        for key, one in values.items():
            self.arrays[key][self.filled] = one
        self.filled += 1

    def record(self) -> Record:
        return {key: np.moveaxis(values, 0, 2) for key, values in self.arrays.items()}


def simulate(
    rule: Rule[Any],
    world: World,
    recording: Recording,
    networks: tuple[Network, ...] = (),
    tick: Callable[[], None] = lambda: None,
) -> Record:
    """`Expected` measures are worked out under each of `networks`."""
    reducer, outcome, total = Reducer(world, networks, recording.by), None, np.zeros((1, 1))
    series, snapshots, names = _Series(len(recording.steps)), _Series(len(recording.snapshot_steps)), None
    pictured_runs = max(recording.snapshot_replicates - world.replicates[0], 0)
    for step, state in trajectory(rule, world):
        if step in recording.steps or recording.outcome_over_all_steps:
            measures = rule.observe(state)
            if names is None:
                names, outcome = set(measures), outcome_name(recording, measures)
            elif measures.keys() != names:
                raise BnsocError(f"{type(rule).__name__}.observe must give the same measures at every step")
            if step in recording.steps:
                means = {("mean", name): reducer.mean(name, measure) for name, measure in measures.items()}
                grouped = measures.items() if recording.by else ()
                series.add(means | {("group", name): reducer.by_group(name, measure) for name, measure in grouped})
            if outcome and (recording.outcome_over_all_steps or step == world.steps):
                total = total + (
                    means["mean", outcome] if step in recording.steps else reducer.mean(outcome, measures[outcome])
                )
        if pictured_runs and step in recording.snapshot_steps:
            columns = optional(rule, "agent_columns", {}, state)
            snapshots.add({("snapshot", name): values[None, :pictured_runs] for name, values in columns.items()})
        tick()
    record = series.record() | snapshots.record()
    if outcome:
        record["outcome", outcome] = total / (world.steps + 1 if recording.outcome_over_all_steps else 1)
    if recording.by:
        record["members", recording.by] = reducer.groups.members[None]
    return record | (_last_state(rule, state, measures, reducer) if recording.agents else {})


def outcome_name(recording: Recording, measures: Measures) -> str | None:
    with at(recording.outcome_place, "outcome.measure: "):
        return recording.outcome and match(recording.outcome, measures, "a measure of this rule")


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
