"""Fitting a study to a history, as users call it."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from bnsoc.analysis.history.fitting import Learnt, learn
from bnsoc.analysis.history.forecasting import forecast_from
from bnsoc.analysis.history.layouts import ID_COLUMNS, STEP_COLUMNS
from bnsoc.analysis.history.reading import LABELS, read_histories, wiring_of
from bnsoc.api.study import Study
from bnsoc.bayes.network import Network
from bnsoc.core.columns import column_named
from bnsoc.core.errors import BnsocError, Place, Problem, notify
from bnsoc.core.names import fold
from bnsoc.core.progress import Progress, tracking
from bnsoc.files.disk import label, recording
from bnsoc.files.formats.yaml_writer import project_files
from bnsoc.files.tables import read_frame
from bnsoc.files.tables.options import TableOptions
from bnsoc.runs.folder import FORECAST, REPORT, ResultsFolder
from bnsoc.runs.ledger import MANIFEST
from bnsoc.runs.manifest import manifest_of
from bnsoc.studies.draws import MAX_DRAWS, Uncertainty
from bnsoc.studies.writing import study_files, study_name


@dataclass(frozen=True, eq=False)
class HistoryFit:
    """What `fit_history` returns."""

    study: Study
    """The study with the fitted network, and with `uncertainty`."""
    forecast: pd.DataFrame | None = field(repr=False)
    """With `until`: `step`, `measure`, `low`, `median`, `high` (95% of what would be observed) and `observed`."""
    until: int
    """The last step that was fitted."""
    learnt: Learnt = field(repr=False)
    """The counts and notes behind `rows()` and the report."""
    manifest: Mapping[str, Any] = field(repr=False)
    """The versions, inputs and settings, as in a results folder's manifest."""

    @property
    def network(self) -> Network:
        """The network with the fitted CPTs."""
        return self.learnt.network

    def rows(self) -> pd.DataFrame:
        """Each row of the fitted CPTs: the cases behind it, its new confidence, and a column for each state."""
        return self.learnt.rows()

    def report(self) -> str:
        """One HTML page: the forecast, if any, and what each row learnt."""
        from bnsoc.reports.history_page import history_page

        return history_page(self.study, self.learnt, self.until, self.forecast, self.manifest)


def fit_history(
    study: Study,
    history: pd.DataFrame | str | Path,
    *,
    until: int | None = None,
    times: Mapping[str, str] | None = None,
    confidence: float | None = None,
    reading: Mapping[str, Any] | TableOptions | None = None,
    runs: int = 1000,
    out: str | Path | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | bool = False,
    command: str | None = None,
) -> HistoryFit:
    """Replay a history on the study's own people and graphs, and update the CPTs from every step of every agent.

    Args:
        study: One with tracked nodes. Its CPTs are the prior, and its baseline is the policy that was observed.
        history: A table or its file. Long, as `Result.history()` is; or wide, with the ids and a column `Node=state`
            that has the step at which each agent entered that state.
        until: Fit the steps up to this one, and forecast the rest.
        times: For columns of such steps that are called otherwise, `{column: "Node=state"}`.
        confidence: The cases that a row is worth, where it states none; by default `uncertainty.confidence`.
        reading: `columns`, `missing` and `sheet`, as for a survey.
        runs: Of the forecast.
        out: A folder for the network, its CPTs and the study; with `until`, for the forecast and a report too.
        force: Start afresh in `out`, though it holds other results or edited files under the same names.
        workers: The number of threads for the forecast; by default all cores, where that pays.
        scheduler: The address of a Dask scheduler, to forecast on its cluster.
        progress: True for a bar in a terminal or a notebook, or a function that is told each stage's share done.
        command: What the report gives as the way to run it again.
    """
    if not isinstance(study, Study):
        raise BnsocError(f"a history is replayed on a Study, not on a {type(study).__name__}: see `Study.load`")
    plain = study.override({"sweep": None}) if study.spec.sweep else study
    source, times = history if isinstance(history, pd.DataFrame) else Path(history), dict(times or {})
    with recording(read := dict[Path, str]()):
        frame = _table(study, source, times, TableOptions.model_validate(reading or {}))
    variant, histories = observation = read_histories(plain, frame, times)
    last = _last_fitted(variant.steps, until, runs)
    if (end := min((one.end for one in histories if one.end is not None), default=last)) < last:
        message = f"the panel ends at step {end}, and the fit would run to {last}: give `--until {end}` or fewer steps"
        raise BnsocError(message, Place(histories[0].file))
    if confidence is None and study.spec.uncertainty:
        confidence = study.spec.uncertainty.confidence
    work = {"history": frame, "times": times, "until": until, "confidence": confidence, "runs": runs}
    manifest = manifest_of(study, command, work)
    manifest["inputs"] |= {label(path): digest for path, digest in read.items()}
    with contextlib.ExitStack() as stack:
        if out is not None:
            names = [*_files(study, wiring_of(variant).world.network, {}, out), *[FORECAST, REPORT] * bool(until)]
            folder = stack.enter_context(ResultsFolder(out, manifest, names, force, [*study.inputs.hashes, *read]))
        with tracking(progress, "Fitting") as tell:
            learnt = learn(plain.spec, observation, last, confidence, _recorded_seed(source), tell)
        if until and len(histories) > 1:
            learnt = learnt._replace(notes=[*learnt.notes, "All replicates are fitted, and the first is forecast."])
        for note in learnt.notes:
            notify("%s", note)
        fitted, forecast = _with_network(study, learnt.network), None
        if until:
            forecast = forecast_from(fitted, variant.policy, histories[0], until, runs, workers, scheduler, progress)
        result = HistoryFit(fitted, forecast, last, learnt, manifest)
        if out is not None:
            files = _files(fitted, learnt.network, learnt.cases, out) | ({REPORT: result.report()} if until else {})
            for name, content in files.items():
                folder.write(name, content)
            if forecast is not None:
                folder.write_table(FORECAST, [forecast])
    return result


def _table(study: Study, source: pd.DataFrame | Path, times: Mapping[str, str], options: TableOptions) -> pd.DataFrame:
    wiring = wiring_of(study.variants[0])
    timed = [f"{name}={state}" for name in wiring.tracked for state in wiring.nodes[name].states]
    ids = [*ID_COLUMNS, *([survey.id] if (survey := study.spec.survey) and survey.id else [])]
    if isinstance(source, pd.DataFrame) and source.index.name is not None and source.index.name != "row":
        source = source.reset_index(allow_duplicates=True)
    expected = [*STEP_COLUMNS, "node", "state", *timed, *times, *wiring.tracked]
    frame = read_frame(source, expected, options, [*ids, *LABELS])
    if isinstance(source, pd.DataFrame):
        frame.attrs["file"] = "the history"
    for key in (key for key in study.spec.sweep if column_named(frame, key)):
        message = f"the history comes from a sweep: keep the rows of one value of {key}, leave that column out, and set"
        raise BnsocError(f"{message} the key to that value", Place(frame.attrs["file"]))
    return frame


def _last_fitted(steps: int, until: int | None, runs: int) -> int:
    if not steps:
        raise BnsocError("the study has no steps to learn from: set `steps` to the last one that the history covers")
    if until is not None and not (isinstance(until, int) and 0 < until < steps):
        raise BnsocError(
            f"`until` must be a step from 1 that lies before the study's last, {steps:,}, not {until}. "
            "To forecast further, raise `steps`"
        )
    if not 0 < runs <= MAX_DRAWS:
        raise BnsocError(f"`runs` must be from 1 to {MAX_DRAWS:,}, not {runs}")
    return until or steps


def _recorded_seed(source: pd.DataFrame | Path) -> int | None:
    """Of the run whose results folder the history lies in."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        if isinstance(source, Path) and source.name == "history.csv":
            return int(json.loads(source.with_name(MANIFEST).read_bytes())["seed"])
    return None


def _with_network(study: Study, network: Network) -> Study:
    """The study's own `cpts` are in the fitted network, so only a policy that has another network still needs them."""
    changes: dict[str, Any] = {"rule.network": network, **({"cpts": None} if study.spec.cpts else {})}
    if study.spec.uncertainty is None:
        changes["uncertainty"] = {"draws": Uncertainty().draws}
    for variant in study.first_point if study.spec.cpts else ():
        own = study.spec.policies.get(variant.policy, {})
        if not {"rule", "rule.network"}.isdisjoint(map(fold, own)):  # it keeps the study's keys that held for it
            kept = {f"cpts.{key}": value for key, value in study.spec.cpts.items() if key not in variant.outdone}
            changes[f"policies.{variant.policy}"] = kept | {**own}
    try:
        return study.override(changes)
    except BnsocError as error:
        cause = Problem("The study does not go with the fitted network, in whose CPTs each row stands alone:")
        raise BnsocError([cause, *error.problems]) from None


def _files(study: Study, network: Network, cases: Mapping[str, Any], out: str | Path) -> dict[str, str | bytes]:
    own = {path.as_posix(): text for path, text in project_files(network, Path(), cases).items()}
    files = study_files(study, Path(out, study_name(study)), {network: Path(out, next(iter(own)))})
    return {path.relative_to(out).as_posix(): content for path, content in files.items()} | own
