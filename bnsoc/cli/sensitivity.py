"""The sensitivity command."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from bnsoc.cli.output import for_people, note, say, show
from bnsoc.cli.running import command_line, run_with_progress
from bnsoc.files.disk import recording
from bnsoc.runs.folder import REPORT, ResultsFolder

if TYPE_CHECKING:
    from bnsoc import Sensitivity, Study

_TABLE = "sensitivity.csv"


def sensitivity(
    reference: EitherArgument,
    output: Annotated[str | None, typer.Option(metavar="NODE[=STATE]", help="On a network: what to follow.")] = None,
    policy: Annotated[str | None, typer.Option(metavar="NAME", help="On a study: whose advantage to follow.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="On a study: over which policy; by default the baseline.")
    ] = None,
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
    """Rank written CPT entries by how far they move an output, or a policy's advantage."""
    is_study = kind_of_file(reference, "studies" if policy or against else "networks") == "studies"
    if (is_study and output) or ((policy or against) and not is_study):
        raise typer.BadParameter("--output is for a network, and --policy and --against for a study")
    if is_study:
        study = load_study(reference, settings, plugins)
        found = _of_study(study, policy, against, confidence, workers, scheduler, out, force)
    else:
        found = _of_network(reference, output, settings, confidence, out, force)
    if out is not None:
        note(f"The report is {out / REPORT}.\n")
    _show_sensitivity(found, top, format)


def _of_study(
    study: Study, policy: str | None, against: str | None, confidence: float | None, workers: int | None,
    scheduler: str | None, out: Path | None, force: bool,
) -> Sensitivity:  # fmt: skip
    from bnsoc.analysis.reruns import policy_pair
    from bnsoc.api.saving import study_folder

    against, policy = (one.policy for one in policy_pair(study, policy, against))  # a slip should not cost a run
    running: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": True}
    find = partial(bnsoc.study_sensitivity, study, policy, confidence, against=against, **running)
    if out is None:
        return find()
    from bnsoc.reports.choice import choice_sensitivity
    from bnsoc.reports.study_page import study_page

    rival = {} if against == study.policy_names[0] else {"against": against}
    also = {_TABLE: {"policy": policy, "confidence": confidence, **rival}}
    with study_folder(study, out, force, command_line(), also) as folder:
        result, found = run_with_progress(study, workers, scheduler, folder), find()
        folder.write_table(_TABLE, [found.table])
        folder.write(REPORT, study_page(result, found, choice_sensitivity(result, found, **running)))
    return found


def _of_network(
    reference: str, output: str | None, settings: list[str] | None, confidence: float | None, out: Path | None,
    force: bool,
) -> Sensitivity:  # fmt: skip
    hashes: dict[Path, str] = {}
    with recording(hashes):
        network = load_network(reference)
    evidence = node_settings(network, settings)
    found = bnsoc.network_sensitivity(network, output, evidence, confidence)
    if out is not None:
        from bnsoc.reports.page import render
        from bnsoc.reports.sensitivity_section import sensitivity_section
        from bnsoc.runs.manifest import manifest_of_work

        work = {"network": network, "output": found.output, "evidence": evidence, "confidence": confidence}
        manifest = manifest_of_work(work, command_line(), hashes)
        with ResultsFolder(out, manifest, [_TABLE, REPORT], force, hashes) as folder:
            folder.write_table(_TABLE, [found.table])
            page = render(f"What moves {found.output}?", network.description, [sensitivity_section(found)])
            folder.write(REPORT, page)
    return found


def _show_sensitivity(found: Sensitivity, top: int, format: Format) -> None:
    if not for_people(format):
        show(found.table, format)
        return
    say(f"{found.output}: {found.value:.6g}. Its change per unit of each entry, steepest first:", format)
    show(found.table.head(top), format)
    if remarks := found.remarks():
        say("\n" + "\n".join(remarks), format)
    rows = found.rows_to_ask_about().drop(columns="key")
    if rows.empty:
        say("\nNo row that is in doubt moves it.", format)
    else:
        say("\nThe rows most worth asking an expert about; doubt is the SD that a row gives the output.", format)
        if found.net:
            say(f"The net columns are of the difference in net benefit, now {found.net.value:,.6g}.", format)
        rows["confidence"] = rows["confidence"].map("{:g}".format)
        if found.policies:
            rows["flips"] = rows["flips"].map({True: "yes", False: "no"})
        show(rows, format)
