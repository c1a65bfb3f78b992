"""A study's finished batches, read back a block at a time as arrays and as tables."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Array, Floats
from bnsoc.simulation.recording import Record
from bnsoc.studies.jobs import Job
from bnsoc.studies.store import Store
from bnsoc.studies.variants import Variant

BLANK_GROUP = "(blank)"
Columns = dict[str, Any]


class Block(NamedTuple):
    """Arrays that lead with (draws or 1, replicates)."""

    variant: int
    draws: range
    replicates: range
    record: Record


class Batches:
    def __init__(self, variants: Sequence[Variant], jobs: Sequence[Job], store: Store) -> None:
        self.variants, self.store = variants, store
        self.jobs = [list(group) for _, group in itertools.groupby(jobs, lambda job: job.variant)]
        labels = [{"policy": variant.policy, **variant.point} for variant in variants]
        self.labels = pd.DataFrame({key: _column([label[key] for label in labels]) for key in labels[0]})

    def blocks(self, variant: int, *sections: str) -> Iterator[Block]:
        """In the order of draw, then replicate; so batches that share several draws are joined."""
        for draws, group in itertools.groupby(self.jobs[variant], lambda job: job.draws):
            jobs = list(group)
            for joined in [jobs] if len(draws) > 1 else ([job] for job in jobs):
                records = [self.store.get(job, *sections) for job in joined]
                record = (
                    records[0]
                    if len(records) == 1
                    else {key: np.concatenate([one[key] for one in records], axis=1) for key in records[0]}
                )
                yield Block(variant, draws, range(joined[0].replicates.start, joined[-1].replicates.stop), record)

    def names(self, section: str) -> list[str]:
        return list(dict.fromkeys(name for jobs in self.jobs for name in self.store.names(jobs[0], section)))

    def gather(
        self, variant: int, section: str, name: str | None = None, step: int | slice = slice(None)
    ) -> dict[str, Floats]:
        """For each name of a section, or for one, an array that leads with (draws, replicates)."""
        whole, gathered = self.variants[variant], dict[str, Floats]()
        for block in self.blocks(variant, section):
            for (_, key), values in block.record.items():
                if name in (None, key):
                    values = values[:, :, step] if values.ndim > 2 else values
                    if key not in gathered:
                        gathered[key] = np.empty((whole.draws or 1, whole.replicates, *values.shape[2:]))
                    gathered[key][
                        block.draws.start : block.draws.stop, block.replicates.start : block.replicates.stop
                    ] = values
        return gathered

    def snapshots(self, variant: int) -> dict[str, Array]:
        """For each of the rule's agent columns, an array (first few replicates, snapshots, agents)."""
        kept = self.variants[variant].recording.snapshot_replicates
        jobs = [job for job in self.jobs[variant] if job.draws.start == 0 and job.replicates.start < kept]
        records = [self.store.get(job, "snapshot") for job in jobs]
        return {
            key[1]: np.concatenate([record[key][0] for record in records]) for key in (records[0] if records else ())
        }

    def group_names(self, variant: int) -> tuple[str, ...]:
        population, by = self.variants[variant].population, self.variants[variant].recording.by
        return () if by is None else (*population.states[by], *[BLANK_GROUP] * population.has_blanks(by))

    def measure_columns(self) -> Iterator[Columns]:
        measures, by = self.names("mean"), self.variants[0].recording.by
        for number, variant in enumerate(self.variants):
            steps, groups = np.array(sorted(variant.recording.steps)), self.group_names(number)
            section = "group" if by else "mean"
            for block in self.blocks(number, section, "members"):
                shape = len(block.draws), len(block.replicates), len(steps), *([len(groups)] if by else [])
                columns = self._labels(block, shape) | {"step": _along(steps, 2, shape)}
                if by:
                    columns[_unused(by, columns)] = _coded(_along(np.arange(len(groups)), 3, shape), groups)
                    members = next(values for key, values in block.record.items() if key[0] == "members")
                    columns[_unused("agents", columns)] = _flat(members[:, :, None], shape)
                for name in measures:
                    columns[_unused(name, columns)] = _flat(block.record.get((section, name), np.nan), shape)
                yield columns

    def agent_columns(self, variants: Sequence[int]) -> Iterator[Columns]:
        traits, own = self.names("trait"), self.names("agent")
        for number in variants:
            population = self.variants[number].population
            for block in self.blocks(number, "trait", "agent"):
                shape = len(block.draws), len(block.replicates), population.size
                positions = _along(np.arange(population.size), 2, shape)
                columns = self._labels(block, shape)
                columns["agent"] = positions if population.ids is None else _coded(positions, population.ids)
                for name in traits:
                    codes = _flat(block.record.get(("trait", name), -1), shape)
                    columns[_unused(name, columns)] = _coded(codes, population.states.get(name, ()))
                for name in own:
                    columns[_unused(name, columns)] = _flat(block.record.get(("agent", name), np.nan), shape)
                yield columns

    def _labels(self, block: Block, shape: tuple[int, ...]) -> Columns:
        rows = int(np.prod(shape))
        columns = {
            key: column.array[block.variant : block.variant + 1].repeat(rows) for key, column in self.labels.items()
        }
        if self.variants[block.variant].draws:
            columns["draw"] = _along(np.arange(block.draws.start, block.draws.stop), 0, shape)
        return columns | {"replicate": _along(np.arange(block.replicates.start, block.replicates.stop), 1, shape)}


def as_frame(blocks: Sequence[Columns]) -> pd.DataFrame:
    def joined(parts: list[Any]) -> Any:
        if all(isinstance(part, pd.Categorical) for part in parts):
            return pd.api.types.union_categoricals(parts)
        return np.concatenate(parts)

    return pd.DataFrame({name: joined([block[name] for block in blocks]) for name in blocks[0]}, copy=False)


def _column(values: list[Any]) -> Any:
    if all(isinstance(value, int | float) for value in values):
        return np.array(values)
    texts = list(map(str, values))
    return pd.Categorical(texts, categories=list(dict.fromkeys(texts)))


def _flat(values: Any, shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(values, shape).reshape(-1)


def _along(values: Array, axis: int, shape: tuple[int, ...]) -> Array:
    return _flat(values.reshape(-1, *[1] * (len(shape) - axis - 1)), shape)


def _coded(codes: Array, names: Sequence[str] | pd.Index) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


def _unused(name: str, columns: Mapping[str, Any]) -> str:
    """A measure or a trait may be named like a column before it, such as `policy`."""
    return _unused(f"{name}_", columns) if name in columns else name
