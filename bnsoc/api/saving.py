"""What a study's results folder holds beside its batches."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bnsoc.api.result import Result
from bnsoc.runs.folder import REPORT, ResultsFolder
from bnsoc.runs.manifest import manifest_of
from bnsoc.studies.resolution import ResolvedStudy


def _tables(study: ResolvedStudy) -> dict[str, Callable[[Result], Iterable[pd.DataFrame]]]:
    tables: dict[str, Callable[[Result], Iterable[pd.DataFrame]]] = {"results.csv": Result.chunks}
    if study.spec.outcome:
        tables["comparison.csv"] = lambda result: [result.compare()]
    if study.spec.record.agents:
        tables["agents.csv"] = Result.agent_chunks
    if study.spec.record.history:
        tables["history.csv"] = Result.history_chunks
    return tables


def study_folder(
    study: ResolvedStudy,
    out: str | Path,
    force: bool = False,
    command: str | None = None,
    also: Mapping[str, Any] | None = None,
) -> ResultsFolder:
    """The folder for a run. `also` names further files, each with the settings that it depends on."""
    return ResultsFolder(out, manifest_of(study, command), [*_tables(study), REPORT], force, study.inputs.hashes, also)


def save_result(result: Result, folder: ResultsFolder) -> None:
    for name, chunks in _tables(result.study).items():
        folder.write_table(name, chunks(result))
    folder.write(REPORT, result.report())
