"""Arguments that several commands share."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bnsoc
from bnsoc.core.errors import BnsocError, Place, notify
from bnsoc.core.located import LocatedDict
from bnsoc.core.names import advice, find
from bnsoc.files.bundled import Kind, bundled, find_file, is_bundled, kind_in
from bnsoc.files.disk import label


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"


class Engine(StrEnum):
    compiled = "compiled"
    pgmpy = "pgmpy"


if TYPE_CHECKING:
    from bnsoc import Network, Study

NetworkArgument = Annotated[str, typer.Argument(metavar="NETWORK", help="A network file, or a bundled name.")]
EitherArgument = Annotated[
    str, typer.Argument(metavar="NETWORK|STUDY", help="networks/NAME or studies/NAME says which.")
]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="csv and json have full precision.")
]
EngineOption = Annotated[Engine, typer.Option(case_sensitive=False, help="pgmpy is the slow reference.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that are already there.")]
Evidence = Annotated[list[str] | None, typer.Option("--set", metavar="NODE=STATE", help="Observe a state.")]
StudySettings = Annotated[
    list[str] | None, typer.Option("--set", metavar="dotted.key=VALUE", help="Change a key of a study; VALUE is YAML.")
]
EitherSettings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="NODE=STATE for a network, dotted.key=YAML for a study."),
]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="A file of your own rules.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Threads; by default all cores, where that pays.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Confidence = Annotated[
    float | None, typer.Option(min=1e-9, help="The cases that a row is worth, where it states none.")
]


def _pair(text: str, shape: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise typer.BadParameter(f"expected {shape}, not {text!r}")
    return key.strip(), value


def node_settings(network: Network, texts: list[str] | None, numbers: bool = False) -> dict[str, Any]:
    from bnsoc.bayes.outputs import split_setting

    settings: dict[str, Any] = {}
    for text in texts or ():
        _pair(text, "NODE=w1,w2,.." if numbers else "NODE=STATE")
        node, value = split_setting(text, network.nodes)
        if node in settings:
            raise BnsocError(f"{node} is set twice")
        settings[node] = value.strip("[] ").split(",") if numbers else value
    return settings


def mention_own_copy(reference: str) -> None:
    path = find_file(reference, "networks")
    if path and not is_bundled(path) and find(reference, bundled("networks")):
        notify("Using %s. For the bundled network, say bundled/%s.", label(path), reference)


def load_network(reference: str) -> Network:
    mention_own_copy(reference)
    return bnsoc.load(reference)


def load_versions(old: str, new: str) -> tuple[Network, Network]:
    """Beside the path of the user's own copy, its bare name can only mean the original."""
    references = [old, new]
    first, second = (find_file(one, "networks") for one in references)
    if first and second and old != new and first.samefile(second):
        references = [str(find_file(one, "networks", excluding=[first.resolve()]) or one) for one in references]
    return load_network(references[0]), load_network(references[1])


def load_study(reference: str, settings: list[str] | None, plugins: list[Path] | None, quiet: bool = False) -> Study:
    """Says which files it took, unless it is `quiet` because the command prints all its `bindings`."""
    from bnsoc.files.sources import describe_sources
    from bnsoc.files.yaml_reader import parse_value

    overrides = LocatedDict()
    for key, value in (_pair(text, "dotted.key=VALUE") for text in settings or ()):
        overrides.put(key, parse_value(value, "--set"), Place("--set"))
    for plugin in plugins or ():
        bnsoc.load_plugin(plugin)
    study = bnsoc.Study.load(reference, overrides)
    for line in () if quiet else describe_sources(study.inputs.file, study.inputs.hashes):
        notify("%s", line)
    return study


def kind_of_file(reference: str, preferred: Kind) -> Kind:
    """Whether a reference that may be either is a network or a study."""
    kinds: tuple[Kind, Kind] = ("studies", "networks") if preferred == "studies" else ("networks", "studies")
    paths = [path for kind in kinds if (path := find_file(reference, kind))]
    if paths:
        path = min(paths, key=is_bundled)  # the user's own file, of either kind, before a bundled one
        return (path.suffix.lower() in (".yaml", ".yml") and kind_in(path)) or "networks"
    if Path(reference).suffix:
        return "networks"
    names = dict.fromkeys([*bundled("studies"), *bundled("networks")])
    raise BnsocError(f"{reference!r} is not a file, or a bundled network or study{advice(reference, names)}")
