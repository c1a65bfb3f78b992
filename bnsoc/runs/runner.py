"""Run those of a study's batches that are not yet in its store."""

import itertools
from collections.abc import Callable, Iterable
from typing import TypeVar

from bnsoc.core.errors import notify
from bnsoc.core.progress import Progress, silent
from bnsoc.runs.batches import Batch, Plan, run_batch
from bnsoc.runs.dry_run import dry_run
from bnsoc.runs.executors import WORTH_THREADS, Advance, execute, one_blas_thread
from bnsoc.runs.folder import ResultsFolder
from bnsoc.runs.store import FolderStore, Store, TemporaryStore
from bnsoc.simulation.record import BatchRecord
from bnsoc.studies.resolution import ResolvedStudy

MAX_NUMBERS_IN_MEMORY = 160_000_000

S = TypeVar("S")


def run_study(
    study: ResolvedStudy,
    workers: int | None,
    folder: ResultsFolder | None,
    scheduler: str | None,
    batch_size: int | None,
    progress: Progress | bool,
) -> tuple[Plan, Store]:
    plan = Plan(study.variants, batch_size)
    store: Store
    if folder is None:
        store = Store() if plan.numbers <= MAX_NUMBERS_IN_MEMORY else TemporaryStore()
    else:
        dry_run(study)  # a slip must not claim the folder, nor show only when the report is drawn
        store = FolderStore(folder)
    if folder is None and scheduler is None and progress is False and workers in (None, 1) and _is_brief(plan):
        with one_blas_thread():
            for batch in plan:
                store.put(batch, run_batch(plan, batch, silent))
    else:
        finish_batches(run_batch, plan, plan, store, workers, scheduler, progress)
    return plan, store


def _is_brief(plan: Plan) -> bool:
    """Whether Ctrl-C can wait for its kernels, so that it need not move to another thread and that core's cold cache.

    Only a built-in rule's effort can be trusted to tell.
    """
    if not all(type(own[0].base_rule).__module__.startswith("bnsoc.") for own in plan.families.values()):
        return False
    return all(work <= WORTH_THREADS for work in itertools.accumulate(batch.work for batch in plan))


def finish_batches(
    function: Callable[[S, Batch, Advance], BatchRecord],
    shared: S,
    batches: Iterable[Batch],
    store: Store,
    workers: int | None,
    scheduler: str | None,
    progress: Progress | bool,
) -> None:
    """Put into the store those batches that it lacks. `batches` is gone through twice, and never listed."""
    count, finished, work = 0, 0, 0.0
    for batch in batches:
        count += 1
        if batch in store:
            finished += 1
        else:
            work += batch.work
    if finished:
        notify("Resuming: %s of %s batches were already finished.", f"{finished:,}", f"{count:,}")
    if finished < count:
        pending = (batch for batch in batches if batch not in store)
        execute(function, shared, pending, store.put, workers, scheduler, progress, work)
