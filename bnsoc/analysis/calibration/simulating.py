"""A policy's curves at many draws, each with its own chance and its own random graph."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bnsoc.analysis.forecast import Series
from bnsoc.analysis.reader import group_names
from bnsoc.core.arrays import Floats
from bnsoc.core.progress import Progress
from bnsoc.runs.batches import Batch, cut_of, stretches
from bnsoc.runs.executors import Advance, interruptibly
from bnsoc.runs.runner import finish_batches
from bnsoc.runs.store import Store
from bnsoc.simulation.record import BatchRecord
from bnsoc.simulation.recording import Recording
from bnsoc.simulation.reducing import Reducer
from bnsoc.simulation.rule import trajectory
from bnsoc.studies.drawn_graphs import GraphCache
from bnsoc.studies.staging import staged
from bnsoc.studies.variants import Variant


class Machines(NamedTuple):
    """Where runs are made and kept."""

    store: Store
    workers: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True, eq=False)
class Curves:
    """What to simulate. The variant's `uncertain` says what each draw is."""

    variant: Variant
    series: tuple[Series, ...]
    by: str | None
    steps: Sequence[int]

    def simulate(self, draws: range, machines: Machines, progress: Progress | bool = False) -> Floats:
        """(draws, series, steps)."""
        assert self.variant.uncertain
        variant = replace(
            self.variant,
            replicates=1,
            recording=Recording(self.steps, self.by),
            uncertain=self.variant.uncertain.changed(draws=len(draws)),
        )
        cut = cut_of(variant, 1, 1)
        batches = [
            Batch(0, range(1), draws[part.start : part.stop], range(1), cut.load * len(part) * (self.steps[-1] + 1))
            for part in stretches(len(draws), cut.draws)
        ]
        store, workers, scheduler = machines
        finish_batches(_run_batch, replace(self, variant=variant), batches, store, workers, scheduler, progress)
        return np.concatenate([store.get(batch, "means").means["curves"] for batch in batches])


def _run_batch(curves: Curves, batch: Batch, advance: Advance) -> BatchRecord:
    variant, steps = curves.variant, curves.steps
    if variant.random_graphs:  # no other run will use them, so the study must not keep them
        variant = replace(variant, built=GraphCache())
    rule, world = staged([variant], batch.draws, batch.replicates)
    reducer, groups = Reducer(world, curves.by), group_names(variant)
    found, filled = np.empty((world.runs, len(curves.series), len(steps))), 0
    for step, state in itertools.islice(trajectory(rule, world), steps[-1] + 1):
        if step == steps[filled]:
            measures, split = rule.observe(state), dict[str, Floats]()
            for position, (name, group) in enumerate(curves.series):
                if group is None:
                    found[:, position, filled] = reducer.mean(name, measures[name])[0]
                    continue
                if name not in split:
                    split[name] = reducer.by_group(name, measures[name])[0]
                found[:, position, filled] = split[name][:, groups.index(group)]
            filled += 1
        advance(batch.work / (steps[-1] + 1))
    return BatchRecord(means={"curves": found})


def measure_names(variant: Variant) -> list[str]:
    def start() -> list[str]:
        rule, world = staged([variant], [0], [0])
        return list(rule.observe(next(trajectory(rule, world))[1]))

    return interruptibly(start)
