"""Open any network for editing: its own files, a bundled one as a copy, another format, or nothing yet."""

import os
from pathlib import Path

from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError, Place, at
from bnsoc.core.parameters import FORMAT
from bnsoc.files.bundled import is_bundled, locate_file
from bnsoc.files.compression import ending, unpacked_name
from bnsoc.files.disk import label
from bnsoc.files.editing.checked_network import CheckedNetwork
from bnsoc.files.editing.documents import network_document, plain, respell_cpts
from bnsoc.files.editing.nests import Entry, level, put
from bnsoc.files.editing.network import EditableNetwork
from bnsoc.files.editing.origin import Guard, Origin, placed, read_network
from bnsoc.files.editing.saving import Snapshot
from bnsoc.files.formats import yaml_writer
from bnsoc.files.formats.yaml_writer import file_stem
from bnsoc.files.networks import load
from bnsoc.files.yaml_reader import parse_text

UNTITLED = "untitled"


def edit(reference: str | Path | Network | None = None, folder: str | Path = ".") -> EditableNetwork:
    """Open a network to edit, finished or not. Nothing is written until its `save`.

    Args:
        reference: A file of any readable format, a bundled name or a `Network`. By default an empty network.
        folder: Where `networks/` and `cpts/` go, unless the network is in YAML files of your own.
    """
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (links are kept)
    if reference is None:
        return new_network(folder / "networks" / f"{UNTITLED}.yaml")
    if isinstance(reference, Network):
        return _imported(parse_text(yaml_writer.write(reference), folder), folder, reference.name)
    return open_file(locate_file(reference, "networks"), folder, lambda _: None)


def new_network(path: Path) -> EditableNetwork:
    return _made(*placed(Origin(path), {"format": str(FORMAT), "name": path.stem, "nodes": {}}, path), Snapshot())


def is_native(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def open_file(path: Path, folder: Path, guard: Guard) -> EditableNetwork:
    path = Path(os.path.abspath(path))  # noqa: PTH100
    if is_native(path):
        snapshot = Snapshot()
        with at(Place(label(path))):
            opened = _made(*read_network(path, guard, snapshot), snapshot)
        copy = folder / "networks" / path.name
        return opened.moved_to(copy) if is_bundled(path) and copy.resolve() != path.resolve() else opened
    guard(path)
    try:
        written: Entry = parse_text(yaml_writer.write(load(path)), path)
    except BnsocError:
        if ending(path) != ".xlsx":
            raise
        from bnsoc.files.formats.workbook import read_document

        written = read_document(path)
    with at(Place(label(path))):
        return _imported(written, folder, unpacked_name(path).stem)


def _imported(written: Entry, folder: Path, name: str) -> EditableNetwork:
    document = {"format": str(FORMAT), **network_document(written, {})}
    for key in ("nodes", "inputs", "outputs"):
        put(document, key, document.pop(key, None), ("nodes", "inputs", "outputs"))
    for entry in document["nodes"].values():
        if (cpt := entry.get("cpt")) and entry.get("parents"):
            entry["cpt"] = {"source": cpt.get("source"), "given": list(entry["parents"]), **plain(cpt)}
        for mapping in (entry, *level(entry.get("cpt"), 0)):
            for key in [key for key, value in mapping.items() if not value and key != "table"]:
                del mapping[key]
    respell_cpts(document, {})
    path = folder / "networks" / f"{file_stem(name)}.yaml"
    return _made(*placed(Origin(path), document, path), Snapshot())


def _made(origin: Origin, document: Entry, snapshot: Snapshot) -> EditableNetwork:
    return EditableNetwork(CheckedNetwork(document, origin.parts, None, origin.path.stem), origin, snapshot)
