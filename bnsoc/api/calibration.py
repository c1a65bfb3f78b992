"""Calibrating a study, and the Calibration."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bnsoc.analysis.calibration.calibrating import Findings, calibrate_study, fitted_part, require_prior, runs_for
from bnsoc.analysis.calibration.misfit import MisfitError
from bnsoc.analysis.calibration.observed import read_observed
from bnsoc.analysis.calibration.simulating import Machines, measure_names
from bnsoc.api.study import Study
from bnsoc.core.descriptions import internal
from bnsoc.core.errors import BnsocError, at, notify
from bnsoc.core.numbers import as_count
from bnsoc.core.progress import Progress, tracking
from bnsoc.files.disk import label, recording
from bnsoc.files.tables.options import TableOptions
from bnsoc.reports.calibration_words import calibration_remarks, calibration_warnings
from bnsoc.reports.measure_words import measure_words
from bnsoc.runs.folder import FORECAST, REPORT, ResultsFolder
from bnsoc.runs.manifest import manifest_of
from bnsoc.runs.store import FolderStore, Store
from bnsoc.studies.posterior import DRAWS_FILE, ORIGIN_FILE, origin_text

NEAREST_FILE = "nearest.csv"


class Calibration:
    """What `calibrate` found."""

    @internal
    def __init__(self, prior: Study, findings: Findings, manifest: Callable[[], Mapping[str, Any]]) -> None:
        self._prior, self._findings, self._manifest = prior, findings, manifest

    @property
    def posterior(self) -> pd.DataFrame:
        """A row per draw, equally weighted, and a column per parameter and per drawn CPT entry, by dotted key."""
        return self._findings.posterior.table.copy()

    @property
    def forecast(self) -> pd.DataFrame:
        """For each `step` and `measure`: `low`, `median` and `high` (95% of what would be observed), and `observed`."""
        return self._findings.forecast.copy()

    @cached_property
    def study(self) -> Study:
        """The study, with the posterior as its uncertainty."""
        return self._prior.override({"uncertainty": {"posterior": self._findings.posterior}})

    @property
    def misses(self) -> bool:
        """Whether the data lie so far from the model's runs that the intervals are too narrow."""
        return self._findings.misfit.misses

    def summary(self) -> pd.DataFrame:
        """For each parameter, its median and 90% interval before and after, and a `note` where one is due."""
        return self._findings.learning[: len(self._findings.posterior.parameters)].copy()

    def remarks(self) -> list[str]:
        """How well the model fits and forecasts, and which parameters are not learned or lie at an edge."""
        return calibration_remarks(self._findings)

    def report(self) -> str:
        """The report, as one self-contained HTML page."""
        from bnsoc.reports.calibration_page import calibration_page

        return calibration_page(self._prior, self._findings, self._manifest())

    def _repr_html_(self) -> str:
        from bnsoc.reports.calibration_page import calibration_page

        return calibration_page(self._prior, self._findings, None)

    def __repr__(self) -> str:
        return f"<Calibration: {len(self._findings.posterior.table):,} draws from {self._findings.runs:,} runs>"


def calibrate(
    study: Study | str | Path,
    observed: pd.DataFrame | str | Path,
    until: int | None = None,
    *,
    runs: int | None = None,
    workers: int | None = None,
    out: str | Path | None = None,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | bool = False,
    columns: Mapping[str, Any] | None = None,
    missing: Sequence[str | float] | str | float = (),
    sheet: str | None = None,
    command: str | None = None,
) -> Calibration:
    """Hold a study's baseline policy to observed curves. Raises `MisfitError` where no run comes near them.

    Args:
        study: A study, its file or its bundled name. Its `uncertainty` is the prior, and says how many draws to keep.
        observed: A table or its file: `step`, a column per measure, and perhaps the study's `by` trait and `sample`.
        until: The last step to fit. Later rows are kept back, to test the forecast.
        runs: How many runs of the prior; by default 10 for each draw, and at least 2,000. More give narrower intervals.
        workers: The number of threads; by default all cores, where that pays. The results do not depend on it.
        out: A folder for the posterior, the forecast, the report and the finished batches, from which a call resumes.
        force: Start afresh in `out`, though it holds other results or edited files under the results' names.
        scheduler: The address of a Dask scheduler, to run on its cluster.
        progress: True for a bar in a terminal or a notebook, or a function that is told the share done, 0 to 1.
        columns: As for `read_table`: by new name, a column of `observed`, or None to leave that column out.
        missing: Values that stand for a gap.
        sheet: Which sheet of a workbook to read.
        command: What the report gives as the way to run it again.
    """
    study = study if isinstance(study, Study) else Study.load(study)
    require_prior(study)
    if not isinstance(observed, pd.DataFrame | str | PathLike):
        raise BnsocError(f"observed must be a DataFrame or a file's path, not a {type(observed).__name__}")
    until, count = _count("until", until), runs_for(study, _count("runs", runs))
    unswept, files = study.override({"sweep": None}) if study.spec.sweep else study, dict[Path, str]()
    if study.spec.sweep:
        notify("The sweep is left aside: what was observed is the study as it stands.")
    measures = measure_names(unswept.variants[0])
    shares = [name for name in measures if measure_words(unswept, name).share]
    options = TableOptions.model_validate({"columns": columns, "missing": missing, "sheet": sheet})
    with recording(files):
        source = observed if isinstance(observed, pd.DataFrame) else Path(observed)
        data = read_observed(source, unswept.variants[0], measures, shares, options)
    fitted_part(data, until)
    table = pd.DataFrame([data.steps, *data.values, *data.sample])
    work = {"observed": [data.series, table], "until": until, "runs": count}
    manifest = partial(_manifest, unswept, command, work, files)
    names, inputs = [DRAWS_FILE, ORIGIN_FILE, FORECAST, NEAREST_FILE, REPORT], [*study.inputs.hashes, *files]
    with nullcontext() if out is None else ResultsFolder(out, manifest(), names, force, inputs) as folder:
        machines = Machines(FolderStore(folder) if folder else Store(), workers, scheduler)
        try:
            with tracking(progress, "Calibrating") as tell:
                findings = calibrate_study(unswept, data, until, count, machines, tell)
        except MisfitError as error:
            if folder:
                from bnsoc.reports.calibration_page import misfit_page

                folder.write_table(NEAREST_FILE, [error.nearest])
                folder.write(REPORT, misfit_page(unswept, error, manifest()))
            raise
        calibration = Calibration(study, findings, manifest)
        if folder:
            folder.write(ORIGIN_FILE, origin_text(findings.posterior))
            folder.write_table(DRAWS_FILE, [findings.posterior.table])
            folder.write_table(FORECAST, [findings.forecast])
            folder.write(REPORT, calibration.report())
    if command is None:  # a command prints them with its other remarks
        for warning in calibration_warnings(findings):
            notify("%s", warning)
    return calibration


def _manifest(study: Study, command: str | None, work: Mapping[str, Any], files: Mapping[Path, str]) -> dict[str, Any]:
    made = manifest_of(study, command, work)
    return made | {"inputs": made["inputs"] | {label(path): digest for path, digest in files.items()}}


def _count(name: str, value: Any) -> int | None:
    with at(None, f"{name}: "):
        return None if value is None else as_count(value)
