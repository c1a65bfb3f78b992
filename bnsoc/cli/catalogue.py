"""What ships with bnsoc: list, copy and schema."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bnsoc.cli.arguments import Force, Format, FormatOption
from bnsoc.cli.output import say, show
from bnsoc.core.names import match
from bnsoc.files.bundled import Kind, bundled

_KINDS: tuple[Kind, Kind] = ("networks", "studies")


class FileKind(StrEnum):
    network = "network"
    cpt = "cpt"
    study = "study"


def list_bundled(format: FormatOption = Format.table) -> None:
    """List the bundled networks and studies."""
    import pandas as pd

    from bnsoc.files.yaml_reader import read_yaml

    kinds = zip(_KINDS, ("network", "study"), ("description", "title"), strict=True)
    rows = [(word, name, read_yaml(path).get(key)) for kind, word, key in kinds for name, path in bundled(kind).items()]
    show(pd.DataFrame(rows, columns=["kind", "name", "about"]), format)


def copy(
    name: Annotated[str, typer.Argument(help="A bundled study or network; networks/NAME says which.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    force: Force = False,
) -> None:
    """Make an editable copy of a bundled network or study, with the files that it needs."""
    from bnsoc.files.copying import copy_bundled

    plain = {one: (kind, one) for kind in _KINDS for one in bundled(kind)}
    names = {f"{kind}/{one}": (kind, one) for kind in _KINDS for one in bundled(kind)} if "/" in name else plain
    kind, name = names[match(name, names, "a bundled network or study")]
    files = copy_bundled(kind, name, folder, force)
    say("\n".join([*map(str, files), f"\nNext: bnsoc {'run' if kind == 'studies' else 'scenarios'} {files[0]}"]))


def schema(kind: FileKind) -> None:
    """Print the JSON Schema with which an editor completes and checks that kind of file."""
    from bnsoc.studies.schemas import schema as schema_of

    print(json.dumps(schema_of(kind.value), indent=1))
