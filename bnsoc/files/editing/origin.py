"""The files that a network was read from, and the files that an edited document makes of them."""

import codecs
import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError, Place, Problems, at
from bnsoc.core.located import LocatedDict
from bnsoc.core.names import fold
from bnsoc.files.bundled import locate_file
from bnsoc.files.disk import beside, decode, label, recording
from bnsoc.files.editing.documents import cpt_document, network_document, respell_cpts
from bnsoc.files.editing.nests import Entry, put
from bnsoc.files.editing.patching import dumped, first_name, patched
from bnsoc.files.editing.saving import Snapshot
from bnsoc.files.formats.yaml_network import cpt_files, outline, require_given, require_one_cpt
from bnsoc.files.formats.yaml_writer import FILE_NAME
from bnsoc.files.networks import NetworkLoader
from bnsoc.files.yaml_reader import parse_text

Guard = Callable[[Path], object]
"""Called with each path before it is read. It may raise."""


class Source(NamedTuple):
    name: str
    text: str
    document: Entry


class Edited(NamedTuple):
    source: Source | None
    document: Entry

    def text(self) -> str:
        return patched(self.source.text, self.source.document, self.document) if self.source else dumped(self.document)


@dataclasses.dataclass(frozen=True)
class Origin:
    path: Path
    """Where the network file is, or will be."""
    text: str = ""
    document: Entry = dataclasses.field(default_factory=dict)
    """As that file says it: without the CPTs of `cpts`."""
    cpts: Mapping[str, Source] = dataclasses.field(default_factory=dict)
    parts: Mapping[str, Network] = dataclasses.field(default_factory=dict)

    def folder(self, document: Entry) -> Path | None:
        return (
            None if document.get("cpts") is None else Path(os.path.normpath(beside(self.path.parent, document["cpts"])))
        )

    def require_file_name(self, node: str) -> None:
        if first_name(node) in self.cpts and not FILE_NAME.fullmatch(node):
            raise BnsocError(
                f"{node!r} cannot be the name of its file on every system: use only letters, digits, spaces and _.+- "
                "here, and put the rest in its label"
            )

    def files(self, document: Entry) -> dict[Path, Edited]:
        """Each CPT stays where it was. A new one gets a file, if there is a folder and its name can be a file's."""
        folder, files, nodes, taken = self.folder(document), {}, {}, {fold(self.path)}
        for name, entry in document["nodes"].items():
            nodes[name], source = entry, self.cpts.get(first_name(name))
            was_inline = self.document.get("nodes", {}).get(first_name(name), {}).get("cpt") is not None
            if entry.get("cpt") is None or folder is None or was_inline:
                continue
            stays = source and fold(Path(source.name).stem) == fold(name)
            path = folder / (source.name if source and stays else f"{name}.yaml")
            if (stays or FILE_NAME.fullmatch(name)) and fold(path) not in taken:
                taken.add(fold(path))
                files[path] = Edited(source, entry["cpt"])
                nodes[name] = _without_cpt(entry)
        return {
            self.path: Edited(Source(self.path.name, self.text, self.document), document | {"nodes": nodes}),
            **files,
        }


def _without_cpt(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key != "cpt" or value is None}


def placed(origin: Origin, document: Entry, path: Path) -> tuple[Origin, Entry]:
    """For a network file at `path`, with its CPTs in cpts/ beside networks/, or else beside the file."""
    document = dict(document)
    folder = f"{'../' * (path.parent.name == 'networks')}cpts/{path.stem}"
    put(document, "cpts", folder, ("format", "name", "description", "cpts", "nodes", "parts"))
    return dataclasses.replace(origin, path=path), document


def read_source(path: Path, guard: Guard, snapshot: Snapshot) -> tuple[str, LocatedDict]:
    """A file's text, with its byte-order mark if it has one, and what it says."""
    guard(path)
    data = snapshot.read(path)
    text = decode(data, path)
    return "\ufeff" * data.startswith(codecs.BOM_UTF8) + text, parse_text(text, path)


def read_network(path: Path, guard: Guard, snapshot: Snapshot) -> tuple[Origin, Entry]:
    (text, written), problems, parts, cpts = read_source(path, guard, snapshot), Problems(), {}, {}
    file = outline(written, path)
    for name, part in file.parts.items():
        with at(part.place("network"), f"parts.{name}: "):
            parts[name] = _read_part(
                locate_file(part.network, "networks", path.parent, [path.resolve()]), guard, snapshot
            )
    document = network_document(written, parts)
    nodes = document["nodes"]
    if folder := Origin(path).folder(document):
        guard(folder)
        snapshot.folders[folder] = path
    for name, cpt_path in cpt_files(folder, nodes, path, problems).items() if folder else ():
        with problems.gather(Place(label(cpt_path))):
            require_one_cpt(name, nodes[name].get("cpt"), file.place("nodes", name, "cpt"))
            cpt_text, cpt_written = read_source(cpt_path, guard, snapshot)
            cpt = cpt_document(cpt_written)
            require_given(cpt.get("given"), cpt.get("table"), nodes[name].get("parents") or ())
            cpts[name] = Source(cpt_path.name, cpt_text, cpt)
    problems.raise_any()
    whole = document | {
        "nodes": {
            name: entry | {"cpt": cpts[name].document} if name in cpts else entry for name, entry in nodes.items()
        }
    }
    respell_cpts(whole, parts)
    return Origin(path, text, document, cpts, parts), whole


def _read_part(path: Path, guard: Guard, snapshot: Snapshot) -> Network:
    guard(path)
    read: dict[Path, str] = {}
    with recording(read):
        network = NetworkLoader().load(path, Path())
    for one in read:
        guard(one)
        snapshot.watch(one)
    return network
