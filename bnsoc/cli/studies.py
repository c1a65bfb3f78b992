"""From runs to a decision: run and sensitivity."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import bnsoc
from bnsoc.cli.arguments import (
    Confidence,
    EitherArgument,
    EitherSettings,
    Force,
    Format,
    FormatOption,
    Plugins,
    Scheduler,
    Workers,
    kind_of_file,
    load_network,
    load_study,
    node_settings,
)
from bnsoc.cli.output import for_people, note, progress_bar, say, show, stream
from bnsoc.files.disk import refuse_to_overwrite, write_files, writing

if TYPE_CHECKING:
    import pandas as pd

    from bnsoc import Result, Sensitivity, Study

MOST_SHOWN = 60


def _command() -> str:
    return shlex.join(["bnsoc", *(word for word in sys.argv[1:] if word != "--force")])


def run_with_progress(
    study: Study, workers: int | None, scheduler: str | None, out: Path | None = None, force: bool = False
) -> Result:
    with progress_bar("Running") as progress:
        return study.run(workers, out=out, force=force, scheduler=scheduler, progress=progress, command=_command())


def run(
    reference: Annotated[str, typer.Argument(metavar="STUDY", help="A study file, or a bundled name.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="dotted.key=VALUE", help="Change a key; VALUE is YAML.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the results and a report; resume here.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    force: Force = False,
    format: FormatOption = Format.table,
) -> None:
    """Run a study and print a summary, or with --format csv or json its whole table."""
    from bnsoc.studies.wording import size_in_words

    study = load_study(reference, settings, plugins)
    note("\n".join(filter(None, [study.title, size_in_words(study), *study.bindings()])) + "\n")
    result = run_with_progress(study, workers, scheduler, out, force)
    if out is not None:
        note(f"The report is {out / 'report.html'}, with the tables beside it.\n")
    if for_people(format):
        _summarise(result, format)
    else:
        stream(result.chunks(), format)


def _summarise(result: Result, format: Format) -> None:
    from bnsoc.studies.wording import for_reading, outcome_in_words, verdict

    study = result.study

    def part(heading: str, table: pd.DataFrame) -> None:
        more = f" (the first {MOST_SHOWN} of {len(table):,} rows)" if len(table) > MOST_SHOWN else ""
        say(f"{heading}{more}:", format)
        show(for_reading(table, study).head(MOST_SHOWN), format)

    if not study.outcome:
        part("Means at the last step", result.summary())
        return
    if study.sweep:
        part("How far each swept key moves the outcome", result.sweep_effects())
    else:
        part("The outcome, and means at the last step", result.summary())
    if study.uncertainty:
        part("\nWhere the spread comes from, in the baseline's outcome and in each difference from it", result.spread())
    if not study.sweep:
        say(f"\n{verdict(result)}", format)
    part(f"\n{outcome_in_words(study.outcome)}, with 95% intervals", result.compare())


def sensitivity(
    reference: EitherArgument,
    output: Annotated[str | None, typer.Option(metavar="NODE[=STATE]", help="On a network: what to follow.")] = None,
    policy: Annotated[str | None, typer.Option(metavar="NAME", help="On a study: whose advantage to follow.")] = None,
    settings: EitherSettings = None,
    confidence: Confidence = None,
    top: Annotated[int, typer.Option(min=1, help="Entries in the printed table; csv and json have all.")] = 15,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write sensitivity.csv and a report.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    force: Force = False,
    format: FormatOption = Format.table,
) -> None:
    """Rank CPT entries by how far they move an output, or a policy's advantage."""
    is_study = kind_of_file(reference, "studies" if policy else "networks") == "studies"
    if (is_study and output) or (policy and not is_study):
        raise typer.BadParameter("--output is for a network, and --policy for a study")
    result = None
    if is_study:
        from bnsoc.studies.sensitivity import policy_pair

        study = load_study(reference, settings, plugins)
        policy_pair(study, policy)  # a slip in the name should not cost a run
        result = None if out is None else run_with_progress(study, workers, scheduler, out, force)
        with progress_bar("Moving each entry") as progress:
            found = bnsoc.study_sensitivity(
                study, policy, confidence, workers=workers, scheduler=scheduler, progress=progress
            )
    else:
        if out is not None and not force:
            refuse_to_overwrite(out / "sensitivity.csv", out / "report.html")
        network = load_network(reference)
        found = bnsoc.network_sensitivity(network, output, node_settings(network, settings), confidence)
    if out is not None:
        _write(found, result, out)
    _show_sensitivity(found, top, format)


def _write(found: Sensitivity, result: Result | None, out: Path) -> None:
    from bnsoc.files.csv_writer import write_csv
    from bnsoc.reports.page import render, sensitivity_section

    with writing(out / "sensitivity.csv") as file:
        write_csv([found.table], file)
    if result is None:
        page = render(f"What moves {found.output}?", found.network.description, [sensitivity_section(found)])
    else:
        page = result.report(found)
    write_files({out / "report.html": page}, force=True)
    note(f"The report is {out / 'report.html'}.\n")


def _show_sensitivity(found: Sensitivity, top: int, format: Format) -> None:
    from bnsoc.bayes.sensitivity import ASSUMED_CONFIDENCE

    if not for_people(format):
        show(found.table, format)
        return
    say(f"{found.output}: {found.value:.6g}. Its change per unit of each entry, steepest first:", format)
    show(found.table.head(top), format)
    rows = found.rows_to_ask_about()
    if rows.empty:
        say("\nNo row that is in doubt moves it.", format)
        return
    assumed = f" No row states a confidence, so each counts as {ASSUMED_CONFIDENCE:g} cases." * found.assumes_confidence
    say(f"\nThe rows most worth asking an expert about; doubt is the SD that a row gives the output.{assumed}", format)
    show(rows.assign(confidence=rows["confidence"].map("{:g}".format)), format)
