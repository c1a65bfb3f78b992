"""Cut a study into batches, and run one. The cut depends on the study alone, never on the workers."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnsoc.simulation.recording import Record, simulate
from bnsoc.simulation.rule import optional
from bnsoc.studies.variants import Variant

MOST_LOAD = 2**20
"""Agents x effort in a batch: large enough to hide Python's cost per step, small enough to stay in the cache."""
LEAST_LOAD = 2**18
LONG_JOB = 2**27
MOST_ROWS = 2**21
MOST_AGENT_DRAWS = 2**25
FEWEST_JOBS = 8


class Job(NamedTuple):
    variant: int
    draws: range
    replicates: range
    work: float

    @property
    def name(self) -> str:
        spans = (f"{span.start}-{span.stop}" for span in (self.draws, self.replicates))
        return "_".join([str(self.variant), *spans])


def rows_per_run(variant: Variant) -> int:
    recording, population = variant.recording, variant.population
    groups = 1 + (len(population.states[recording.by]) if recording.by else 0)
    return len(recording.steps) * groups + population.size * recording.agents


def plan_jobs(variants: Sequence[Variant], batch_size: int | None = None) -> Iterator[Job]:
    """In the order of the results: by variant, then draw, then replicate."""
    for number, variant in enumerate(variants):
        agents, replicates, draws = variant.population.size, variant.replicates, variant.draws or 1
        load, rows = agents * optional(variant.rule, "effort", 1, variant.world()), rows_per_run(variant)
        runs = min(MOST_LOAD // load, MOST_ROWS // rows, replicates)
        least = min(LEAST_LOAD // load, LONG_JOB // (load * (variant.steps + 1)))
        runs = int(max(min(runs, max(least, -(-replicates * len(variants) // FEWEST_JOBS))), 1))
        runs = batch_size or -(-replicates // -(-replicates // runs))
        # Without feedback, one spread of the messages serves many draws of the CPTs.
        together = (
            1
            if variant.has_feedback
            else max(min(MOST_ROWS // (rows * replicates), MOST_AGENT_DRAWS // max(agents * runs, LEAST_LOAD)), 1)
        )
        for first_draw in range(0, draws, together):
            for first in range(0, replicates, runs):
                batch, drawn = (
                    range(first, min(first + runs, replicates)),
                    range(first_draw, min(first_draw + together, draws)),
                )
                yield Job(number, drawn, batch, load * len(batch) * (variant.steps + 1) * (1 + len(drawn) // 8))


def run_job(variants: Sequence[Variant], job: Job, advance: Callable[[float], None]) -> Record:
    variant = variants[job.variant]
    networks = variant.drawn_networks(job.draws)
    world, per_step = variant.world(job.replicates, next(iter(networks), None)), job.work / (variant.steps + 1)
    record = simulate(variant.rule, world, variant.recording, networks, lambda: advance(per_step))
    return {key: np.asarray(values) for key, values in record.items() if key[0] != "snapshot" or job.draws.start == 0}
