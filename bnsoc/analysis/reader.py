"""A study's finished batches, read back as arrays."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.runs.batches import Batch, Plan
from bnsoc.runs.store import Store
from bnsoc.simulation.record import BatchRecord, Section
from bnsoc.studies.variants import Variant

BLANK_GROUP = "(blank)"
MAX_LOADED = 16
MAX_STACKED = 2**20
"""Numbers that are read together, where they are of several variants."""

Reduction = Callable[[Variant, BatchRecord], Mapping[str, Array]]
"""From a batch, and a variant of its family, to arrays that lead with (points, draws or 1, replicates)."""


class Block(NamedTuple):
    """Arrays that lead with (draws or 1, replicates)."""

    variant: int
    draws: range
    replicates: range
    record: BatchRecord


class Layout(NamedTuple):
    """How many numbers are read of each run, and whatever else variants must share to be stacked."""

    numbers: int = 1
    meaning: object = None


class Changes(NamedTuple):
    """Each start and change of one tracked node. `state` is a position among the node's states."""

    node: str
    draw: Ints
    replicate: Ints
    agent: Ints
    step: Ints
    state: Ints


class BatchReader:
    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.variants, self.store = plan, plan.variants, store
        self._load = lru_cache(MAX_LOADED)(store.get)
        self._names: dict[Section, list[str]] = {}

    def __reduce__(self) -> tuple[type, tuple[Plan, Store]]:
        """A pickle holds the batches themselves, since their files may be gone when it is read."""
        held = Store()
        for batch in self.plan:
            held.put(batch, self.store.get(batch, *get_args(Section)))
        return BatchReader, (self.plan, held)

    @cached_property
    def coded_labels(self) -> dict[str, tuple[Array, tuple[str, ...] | None]]:
        """The policy and each swept key: for each variant a number, or a position among some names."""
        swept = {key: _column([variant.point[key] for variant in self.variants]) for key in self.variants[0].point}
        return {"policy": _column([variant.policy for variant in self.variants]), **swept}

    @cached_property
    def label_columns(self) -> dict[str, Any]:
        return {
            key: values if names is None else pd.Categorical.from_codes(values, names, validate=False)
            for key, (values, names) in self.coded_labels.items()
        }

    @property
    def labels(self) -> pd.DataFrame:
        return pd.DataFrame(self.label_columns)

    def names(self, section: Section) -> list[str]:
        if section not in self._names:
            firsts = (number for number, position in enumerate(self.plan.positions) if not position)
            found = (self.store.names(next(self.plan.batches_of(first)), section) for first in firsts)
            self._names[section] = list(dict.fromkeys(itertools.chain.from_iterable(found)))
        return list(self._names[section])

    def stretches(self, layout: Callable[[Variant], Layout] = lambda _: Layout(), whole: int = 1) -> Iterator[range]:
        """Neighbouring variants that can be stacked, since they have as many runs and the same `layout`.

        A stretch is never cut within a set of `whole` variants, such as the policies at one point.
        """
        kinds = {family: (own[0].replicates, layout(own[0])) for family, own in self.plan.families.items()}
        start, draws = 0, self.variants[0].draws or 1
        for (replicates, own), group in itertools.groupby(self.variants, lambda variant: kinds[variant.family]):
            stop = start + len(list(group))
            size = whole * max(MAX_STACKED // (whole * draws * replicates * max(own.numbers, 1)), 1)
            yield from (range(first, min(first + size, stop)) for first in range(start, stop, size))
            start = stop

    def stack(self, variants: range, sections: Sequence[Section], reduce: Reduction) -> dict[str, Array]:
        """Arrays that lead with (variants, draws, replicates), read a batch at a time. What a variant lacks is NaN."""
        first, stacked = self.variants[variants.start], dict[str, Array]()
        shape = len(variants), first.draws or 1, first.replicates
        for numbers in self._sharing_batches(variants):
            rows = np.subtract(numbers, variants.start)
            points = np.array([self.plan.positions[number] for number in numbers])
            for batch in self.plan.batches_of(numbers[0]):
                runs = (slice(span.start, span.stop) for span in (batch.draws, batch.replicates))
                place = rows, *runs
                for name, values in reduce(self.variants[numbers[0]], self._record(batch, *sections)).items():
                    if name not in stacked:
                        stacked[name] = np.full((*shape, *values.shape[3:]), np.nan)
                    stacked[name][place] = values[points - batch.points.start]
        return stacked

    def _sharing_batches(self, variants: range) -> Iterable[list[int]]:
        groups: dict[tuple[int, int], list[int]] = {}
        for number in variants:
            family = self.variants[number].family
            groups.setdefault((family, self.plan.positions[number] // self.plan.cuts[family].points), []).append(number)
        return groups.values()

    def gather(self, variant: int, section: Section, step: int | slice = slice(None)) -> dict[str, Floats]:
        """For each name of a section, an array that leads with (draws, replicates)."""
        stacked = self.stack(range(variant, variant + 1), [section], at_step(section, step))
        return {name: values[0] for name, values in stacked.items()}

    def means(self, section: Section, step: int = -1) -> dict[str, Floats]:
        """For each name of a section, each variant's mean over its runs."""
        means = {name: np.full(len(self.variants), np.nan) for name in self.names(section)}
        for variants in self.stretches(lambda _: Layout(len(means))) if means else ():
            for name, values in self.stack(variants, [section], at_step(section, step)).items():
                means[name][variants.start : variants.stop] = values.mean(axis=(1, 2))
        return means

    def batch_groups(self, variant: int) -> Iterator[list[Batch]]:
        """In the order of draw, then replicate; so batches that share several draws come together."""
        for draws, group in itertools.groupby(self.plan.batches_of(variant), lambda batch: batch.draws):
            batches = list(group)
            yield from [batches] if len(draws) > 1 else ([batch] for batch in batches)

    def blocks(self, variant: int, *sections: Section) -> Iterator[Block]:
        """One for each of `batch_groups`."""
        for batches in self.batch_groups(variant):
            records = [self.own_part(variant, batch, *sections) for batch in batches]
            replicates = range(batches[0].replicates.start, batches[-1].replicates.stop)
            yield Block(variant, batches[0].draws, replicates, records[0] if len(records) == 1 else _joined(records))

    def own_part(self, variant: int, batch: Batch, *sections: Section) -> BatchRecord:
        """Of a batch that may hold several points of the sweep."""
        record, point = self._record(batch, *sections), self.plan.positions[variant] - batch.points.start
        return BatchRecord(
            **{one: {name: values[point] for name, values in record.section(one).items()} for one in sections}
        )

    def changes(self, variant: int, batch: Batch) -> Iterator[Changes]:
        """The variant's part of a batch's history, a tracked node at a time."""
        shape = len(batch.points), len(batch.draws), len(batch.replicates)
        first = (self.plan.positions[variant] - batch.points.start) * shape[1] * shape[2]
        for node, rows in self._record(batch, "history").history.items():
            run, agent, step, state = rows[:, (rows[0] >= first) & (rows[0] < first + shape[1] * shape[2])]
            _, draw, replicate = np.unravel_index(run, shape)
            yield Changes(node, batch.draws.start + draw, batch.replicates.start + replicate, agent, step, state)

    def _record(self, batch: Batch, *sections: Section) -> BatchRecord:
        return (self._load if len(batch.points) > 1 else self.store.get)(batch, *sections)

    def snapshots(self, variant: int) -> dict[str, Array]:
        """For each of the rule's agent columns, an array (first few replicates, snapshots, agents)."""
        kept = self.variants[variant].recording.snapshot_replicates
        pictured = itertools.takewhile(
            lambda one: not one.draws.start and one.replicates.start < kept, self.plan.batches_of(variant)
        )
        records = [self.store.get(batch, "snapshots").snapshots for batch in pictured]
        return {key: np.concatenate([record[key] for record in records]) for key in (records[0] if records else ())}


def group_names(variant: Variant) -> tuple[str, ...]:
    population, by = variant.population, variant.recording.by
    return () if by is None else (*population.states[by], *[BLANK_GROUP] * population.has_blanks(by))


def at_step(section: Section, step: int | slice = slice(None)) -> Reduction:
    """A section's arrays, at one recorded step where they have steps."""
    return lambda _, record: {
        name: values[:, :, :, step] if values.ndim > 3 else values for name, values in record.section(section).items()
    }


def _joined(records: Sequence[BatchRecord]) -> BatchRecord:
    return BatchRecord.from_entries(
        (alike[0][0], alike[0][1], np.concatenate([values for _, _, values in alike], axis=1))
        for alike in zip(*(record.entries() for record in records), strict=True)
    )


def _column(values: list[Any]) -> tuple[Array, tuple[str, ...] | None]:
    if all(isinstance(value, int | float) for value in values):
        return np.array(values), None
    positions: dict[str, int] = {}
    return np.array([positions.setdefault(str(value), len(positions)) for value in values]), tuple(positions)
