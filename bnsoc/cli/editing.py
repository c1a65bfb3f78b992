"""Commands for those who edit networks: convert, diff, pool and draw."""

import json
from pathlib import Path
from typing import Annotated

import typer

import bnsoc
from bnsoc.cli.arguments import (
    EitherArgument,
    EitherSettings,
    Force,
    Format,
    FormatOption,
    Plugins,
    kind_of_file,
    load_study,
    load_versions,
    mention_own_copy,
    node_settings,
)
from bnsoc.cli.output import for_people, note, say, show
from bnsoc.cli.running import run_with_progress
from bnsoc.core.names import counted, listing
from bnsoc.files.disk import label, refuse_to_overwrite, write_files, writing


def convert(
    reference: Annotated[str, typer.Argument(metavar="IN", help=".yaml, .xlsx, .xdsl, .bif, .net, .dne or XMLBIF.")],
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help=".yaml, .xlsx, .xdsl, .bif, or a folder for networks/ and cpts/.")
    ],
    force: Force = False,
) -> None:
    """Write a network, finished or not, in another format or back to its folder of CPTs."""
    from bnsoc.files.editing import converting

    mention_own_copy(reference)
    written, unfilled, remarks = converting.convert(reference, out, force)
    removed = [path for path in written if not path.exists()]
    for verb, paths in (("Wrote", [path for path in written if path not in removed]), ("Removed", removed)):
        if paths:
            note(f"{verb} {listing(map(label, paths), 8)}.")
    for remark in remarks:
        note(remark)
    if not written:
        note("The files already say all this.")
    if unfilled:
        note(f"Still to fill in: {counted(len(unfilled), 'row')}.")


def pool(
    references: Annotated[list[str], typer.Argument(metavar="A B ...", help="Each expert's version of one network.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For networks/, cpts/ and disagreements.csv.")],
    weights: Annotated[
        list[float] | None, typer.Option("--weight", help="How much an expert counts; give one for each, in order.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Rows in the printed table; csv and json have all.")] = 20,
    force: Force = False,
    format: FormatOption = Format.table,
) -> None:
    """Merge several experts' versions, lower a row's confidence where they disagree, and list those rows."""
    from bnsoc.bayes import pooling
    from bnsoc.files.csv_writer import write_csv
    from bnsoc.files.editing.converting import load_with_blanks
    from bnsoc.files.editing.opening import edit

    if len(set(references)) < len(references):
        raise typer.BadParameter("a version is given twice: --weight makes one count for more")
    for reference in references:
        mention_own_copy(reference)
    network, rows, remarks = pooling.pool({one: load_with_blanks(one)[0] for one in references}, weights)
    merged, listed = edit(network, out), out / "disagreements.csv"
    if not force:
        refuse_to_overwrite(*merged.files, listed)
    merged.save(force=force)
    with writing(listed) as file:
        write_csv([rows], file)
    for remark in remarks:
        note(remark)
    note(f"Wrote {label(merged.origin.path)}, its CPTs and {label(listed)}.")
    ending = "." if rows.empty else ":" if len(rows) <= top else ", most on these:"
    say(f"The experts differ on {counted(len(rows), 'row')}{ending}", format)
    if not (rows.empty and for_people(format)):
        show(rows.head(top) if for_people(format) else rows, format)


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    top: Annotated[int, typer.Option(min=1, help="How many scenarios to show.")] = 10,
    study: Annotated[
        str | None, typer.Option("--study", metavar="STUDY", help="Say whether its best policy changes.")
    ] = None,
    plugins: Plugins = None,
    format: FormatOption = Format.table,
) -> None:
    """Show which rows changed between two versions of a network, and which scenarios moved most."""
    from bnsoc.reports.text import json_records

    networks = load_versions(old, new)
    remarks, rows, scenarios = bnsoc.diff(*networks, top)
    if for_people(format) and not rows["confidence"].any():
        rows = rows.drop(columns="confidence")
    tables = {"rows": ("Changed rows", rows), "scenarios": ("The scenarios that moved most", scenarios)}
    if study is not None:
        from bnsoc.analysis.revision import compare_versions

        revision = compare_versions(
            load_study(study, None, plugins), *networks, lambda one: run_with_progress(one, None, None)
        )
        tables["policies"] = revision.verdict, revision.table
    if format == Format.json:
        records = {key: json.loads("".join(json_records([table]))) for key, (_, table) in tables.items()}
        print(json.dumps({"remarks": remarks, **records}, indent=1))
        return
    for remark in remarks:
        say(remark, format)
    if rows.empty:
        say("No row changed." if not remarks else "No other row changed.", format)
    for key, (heading, table) in tables.items():
        if for_people(format) and not table.empty:
            say("\n" * (key != "rows") + f"{heading}:", format)
            show(table, format)
    if format == Format.csv:
        show(rows, format)
        if study is not None:
            note(f"{revision.verdict}.")


def draw(
    reference: EitherArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help=".svg or .png.")],
    settings: EitherSettings = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Draw a network with its posteriors, or a study's graphs by who was reached and when."""
    from bnsoc.reports.canvas import image, image_kind

    kind = image_kind(out)
    if not force:
        refuse_to_overwrite(out)
    if kind_of_file(reference, "networks") == "studies":
        figure = bnsoc.draw_study(load_study(reference, settings, plugins))
    else:
        from bnsoc.files.editing.converting import load_with_blanks

        mention_own_copy(reference)
        network, unfinished = load_with_blanks(reference)
        figure = bnsoc.draw_network(unfinished or network, node_settings(network, settings))
    write_files({out: image(figure, kind)}, force)
    note(f"Wrote {out}.")
