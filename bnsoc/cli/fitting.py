"""The fit command: a network to a table of cases, or a study to a history."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import bnsoc
from bnsoc.cli.arguments import (
    Confidence,
    EitherArgument,
    Force,
    Format,
    FormatOption,
    Plugins,
    Scheduler,
    Workers,
    kind_of_file,
    load_network,
    load_study,
)
from bnsoc.cli.case_files import Columns, Missing, Sheet, read_cases, table_options
from bnsoc.cli.output import for_people, note, say, show
from bnsoc.cli.running import command_line
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import fold
from bnsoc.files.bundled import find_file
from bnsoc.files.disk import refuse_to_overwrite, write_files
from bnsoc.runs.folder import FORECAST, REPORT

if TYPE_CHECKING:
    import pandas as pd

    from bnsoc import Network
    from bnsoc.api.history import HistoryFit

_PANEL = "For a study and a history"


def fit(
    reference: EitherArgument,
    table: Annotated[
        Path,
        typer.Argument(metavar="CASES|HISTORY", help="For a network, a case a row; for a study, who changed when."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the new files go.")],
    confidence: Confidence = None,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="How many cases each row stands for.")] = None,
    columns: Columns = None,
    missing: Missing = None,
    sheet: Sheet = None,
    until: Annotated[
        int | None, typer.Option(metavar="STEP", help="Fit up to here, and forecast the rest.", rich_help_panel=_PANEL)
    ] = None,
    times: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The step at which each agent entered --state.", rich_help_panel=_PANEL),
    ] = None,
    state: Annotated[
        list[str] | None, typer.Option(metavar="Node=state", help="One for each --times.", rich_help_panel=_PANEL)
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="dotted.key=VALUE", help="Change a key of the study.", rich_help_panel=_PANEL),
    ] = None,
    runs: Annotated[int, typer.Option(help="Of the forecast.", rich_help_panel=_PANEL)] = 1000,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    force: Force = False,
    format: FormatOption = Format.table,
) -> None:
    """Update CPTs from a table of cases, or from a study's history, with the present rows as the prior."""
    for_a_study = bool(until is not None or times or state or settings)
    if kind_of_file(reference, "studies" if for_a_study else "networks") == "networks":
        from bnsoc.analysis.history.layouts import looks_like_history
        from bnsoc.core.columns import column_named

        if for_a_study:
            raise BnsocError(f"--until, --times, --state and --set are for a study, and {reference} is a network")
        network = load_network(reference)
        cases = read_cases(table, network, columns, missing, sheet, weight)
        is_history = looks_like_history(cases, network.nodes)
        if not (is_history and _names_a_tracking_study(reference)):
            if is_history and not any(column_named(cases, node) for node in network.nodes):
                raise BnsocError(f"{table} is a history, which is replayed on a study, and {reference} is a network")
            return _fit_network(network, cases, out, confidence, weight, force, format)
    from bnsoc.api.history import fit_history

    if weight:
        raise BnsocError("--weight is for a table of cases: in a history each agent counts once")
    if len(times or ()) != len(state or ()) or len({*(times or ())}) < len(times or ()):
        raise BnsocError("give --times COLUMN and --state Node=state together, once for each column")
    fitted = fit_history(
        load_study(reference, settings, plugins),
        table,
        until=until,
        times=dict(zip(times or (), state or (), strict=True)),
        confidence=confidence,
        reading=table_options(columns, missing, sheet),
        runs=runs,
        out=out,
        force=force,
        workers=workers,
        scheduler=scheduler,
        progress=True,
        command=command_line(),
    )
    return _summarise(fitted, out, format)


def _names_a_tracking_study(reference: str) -> bool:
    """A study and its network often share a name."""
    from bnsoc.files.yaml_reader import read_yaml

    path = find_file(reference, "studies") if kind_of_file(reference, "studies") == "studies" else None
    rules = [rule for key, rule in read_yaml(path).items() if fold(key) == "rule"] if path else []
    return any(isinstance(rule, dict) and "tracked" in map(fold, rule) for rule in rules)


def _fit_network(
    network: Network,
    cases: pd.DataFrame,
    out: Path,
    confidence: float | None,
    weight: str | None,
    force: bool,
    format: Format,
) -> None:
    from bnsoc.files.formats.yaml_writer import project_files

    if not force:
        refuse_to_overwrite(*project_files(network, out, {}))
    fitted = bnsoc.fit(network, cases, confidence, progress=True, weight=weight)
    files = project_files(fitted.network, out, fitted.cases)
    write_files(files, force)
    method = f"{fitted.rounds:,} rounds of EM, since some values are missing" if fitted.rounds else "counting"
    total = "1 case" if fitted.total == 1 else f"{fitted.total:,.10g} cases"
    note(f"Fitted {total} by {method}. Wrote {next(iter(files))} and its CPTs.")
    show(fitted.rows(), format)


def _summarise(fitted: HistoryFit, out: Path, format: Format) -> None:
    from bnsoc.studies.writing import study_name

    say(fitted.learnt.in_words(fitted.until), format)
    rows = fitted.rows()
    show(rows.round({"cases": 0}).astype({"cases": int}) if for_people(format) else rows, format)
    if fitted.forecast is not None:
        from bnsoc.reports.history_page import forecast_in_words

        say(f"\n{forecast_in_words(fitted.forecast, fitted.until)}", format)
        note(f"The report is {out / REPORT}, with {FORECAST} beside it.")
    note(f"Wrote the network, its CPTs and a study. Next: bnsoc run {out / study_name(fitted.study)}")
