"""Run a study's batches, and write what `--out` holds."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from bnsoc.core.errors import BnsocError, TooLargeError, notify
from bnsoc.files.csv_writer import write_csv
from bnsoc.files.disk import write_files, writing
from bnsoc.studies.execution import Progress, execute
from bnsoc.studies.jobs import plan_jobs, rows_per_run, run_job
from bnsoc.studies.manifest import manifest_of
from bnsoc.studies.rehearsal import rehearse
from bnsoc.studies.result import Result
from bnsoc.studies.store import FolderStore, Store, open_folder

if TYPE_CHECKING:
    from bnsoc.studies.study import Study

MOST_ROWS_IN_MEMORY = 20_000_000
MOST_ROWS = 5_000_000_000


def run_study(
    study: Study,
    workers: int | None,
    out: str | Path | None,
    force: bool,
    scheduler: str | None,
    batch_size: int | None,
    progress: Progress,
    command: str | None,
) -> Result:
    if batch_size is not None and batch_size < 1:
        raise BnsocError(f"batch_size must be 1 or more, not {batch_size}")
    rows = sum(rows_per_run(variant) * variant.replicates * (variant.draws or 1) for variant in study.variants)
    if rows > MOST_ROWS:
        raise TooLargeError(f"the results would have {rows:,} rows; the limit is {MOST_ROWS:,}. Record fewer steps")
    jobs = list(plan_jobs(study.variants, batch_size))
    store: Store
    if out is None:
        store = Store() if rows <= MOST_ROWS_IN_MEMORY else FolderStore.temporary()
    else:
        rehearse(study)  # a slip must not claim the folder, nor show only when the report is drawn
        store = open_folder(Path(out), manifest_of(study, command), study.inputs.hashes, force)
    pending = [job for job in jobs if job not in store]
    if len(pending) < len(jobs):
        notify("Resuming: %s of %s batches were already finished.", f"{len(jobs) - len(pending):,}", f"{len(jobs):,}")
    if pending:
        execute(run_job, study.variants, pending, store.put, workers, scheduler, progress)
    result = Result(study, jobs, store, command)
    if out is not None:
        _write(result, Path(out))
    return result


def _write(result: Result, folder: Path) -> None:
    tables = {"results.csv": result.chunks()}
    if result.study.outcome:
        tables["comparison.csv"] = iter([result.compare()])
    if result.study.record.agents:
        tables["agents.csv"] = result.agent_chunks()
    for name, chunks in tables.items():
        with writing(folder / name) as file:
            write_csv(chunks, file)
    write_files({folder / "report.html": result.report()}, force=True)
