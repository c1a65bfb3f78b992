"""The calibrate command."""

from pathlib import Path
from typing import Annotated

import typer

import bnsoc
from bnsoc.cli.arguments import Force, Format, FormatOption, Plugins, Scheduler, StudySettings, Workers, load_study
from bnsoc.cli.case_files import Columns, Missing, Sheet, table_options
from bnsoc.cli.output import note, say, show
from bnsoc.cli.running import command_line
from bnsoc.runs.folder import REPORT


def calibrate(
    reference: Annotated[str, typer.Argument(metavar="STUDY", help="Its `uncertainty` is the prior.")],
    observed: Annotated[
        Path, typer.Argument(metavar="OBSERVED", help="A table with `step` and a column for each measure.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Write the posterior, a forecast and a report; resume here.")
    ],
    until: Annotated[int | None, typer.Option(metavar="STEP", min=0, help="Keep later rows back, as a test.")] = None,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Runs of the prior; by default 10 a draw, and at least 2,000.")
    ] = None,
    settings: StudySettings = None,
    columns: Columns = None,
    missing: Missing = None,
    sheet: Sheet = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    force: Force = False,
    format: FormatOption = Format.table,
) -> None:
    """Hold a study to observed curves, and forecast from it."""
    study, options = load_study(reference, settings, plugins, quiet=True), table_options(columns, missing, sheet)
    if lines := list(filter(None, [study.title, *study.bindings()])):
        note("\n".join(lines) + "\n")
    calibration = bnsoc.calibrate(
        study,
        observed,
        until,
        runs=runs,
        workers=workers,
        out=out,
        force=force,
        scheduler=scheduler,
        progress=True,
        columns=options.columns,
        missing=options.missing,
        sheet=options.sheet,
        command=command_line(),
    )
    for remark in calibration.remarks():
        say(remark, format)
    if len(summary := calibration.summary()):
        say("\nMedians and 90% intervals:", format)
        show(summary, format)
    note(
        f"\nThe report is {out / REPORT}, with the tables beside it. "
        f'To run the policies on these draws, add --set "uncertainty={{posterior: {out}}}" to `bnsoc run`.'
    )
