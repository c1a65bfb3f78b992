"""The run command."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsoc.cli.arguments import (
    Force,
    Format,
    FormatOption,
    Plugins,
    Scheduler,
    StudySettings,
    Workers,
    load_study,
)
from bnsoc.cli.output import for_people, note, say, show, stream
from bnsoc.runs.folder import REPORT, ResultsFolder

if TYPE_CHECKING:
    import pandas as pd

    from bnsoc import Result, Study

MAX_SHOWN = 60
MIN_WHOLE = 100


def command_line() -> str:
    """How to run this again."""
    return shlex.join(["bnsoc", *(word for word in sys.argv[1:] if word != "--force")])


def run_with_progress(
    study: Study,
    workers: int | None,
    scheduler: str | None,
    out: Path | ResultsFolder | None = None,
    force: bool = False,
) -> Result:
    return study.run(workers, out=out, force=force, scheduler=scheduler, progress=True, command=command_line())


def run(
    reference: Annotated[str, typer.Argument(metavar="STUDY", help="A study file, or a bundled name.")],
    settings: StudySettings = None,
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
    from bnsoc.reports.wording import size_in_words

    study = load_study(reference, settings, plugins, quiet=True)
    note("\n".join(filter(None, [study.title, size_in_words(study), *study.bindings()])) + "\n")
    result = run_with_progress(study, workers, scheduler, out, force)
    if out is not None:
        note(f"The report is {out / REPORT}, with the tables beside it.\n")
    if for_people(format):
        _summarise(result, format)
    else:
        stream(result.chunks(), format)


def _summarise(result: Result, format: Format) -> None:
    from bnsoc.reports.wording import (
        enough_runs,
        for_reading,
        information_to_show,
        judgement,
        outcome_in_words,
        remarks,
    )

    study = result.study

    def part(heading: str, table: pd.DataFrame) -> None:
        more = f" (the first {MAX_SHOWN} of {len(table):,} rows)" if len(table) > MAX_SHOWN else ""
        say(f"{heading}{more}:", format)
        show(for_reading(table, study).head(MAX_SHOWN), format)

    if not study.spec.outcome:
        part("Means at the last step", result.summary())
        for line in remarks(result):
            say(line, format)
        return
    if study.spec.sweep:
        part("How far each swept key moves the outcome", result.sweep_effects())
    else:
        part("The outcome, and means at the last step", result.summary())
    if study.spec.uncertainty:
        part("\nWhere the spread comes from, in the baseline's outcome and in each difference from it", result.spread())
    if (information := information_to_show(result)) is not None and information["value"].any():
        unit = "net benefit" if study.spec.outcome.worth else study.spec.outcome.measure
        part(f"\nWhat knowing each source before choosing would add, in {unit}", _whole_if_large(information))
    say(f"\n{judgement(result)}", format)
    rows = result.compare().drop(columns=[] if enough_runs(study) else "p_best")
    after = rows.columns[rows.columns.get_loc("difference_high") + 1 :]
    costs = [name for name in after if name != "p_best" or "net_benefit" in rows]
    part(f"\n{outcome_in_words(study.spec.outcome)}, with 95% intervals", rows.drop(columns=costs))
    if costs:
        labels = rows.iloc[:, : 1 + len(study.spec.sweep)]
        heading = "Net benefit, with 95% intervals" if "net_benefit" in rows else "Costs"
        part(f"\n{heading}", labels.join(_whole_if_large(rows[costs])))


def _whole_if_large(table: pd.DataFrame) -> pd.DataFrame:
    """Sums of money need no four decimals."""
    sums = table.select_dtypes(float).drop(columns="p_best", errors="ignore")
    whole = [name for name, column in sums.items() if MIN_WHOLE <= column.abs().max() < 1e15]
    whole += ["standard_error"] * ("value" in whole)
    return table.round(dict.fromkeys(whole, 0)).astype(dict.fromkeys(whole, "Int64"))
