"""Write a network that may be unfinished: to one file, or back to networks/ and cpts/."""

import contextlib
from pathlib import Path

from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import find, listing
from bnsoc.files.bundled import locate_file
from bnsoc.files.disk import beside, label, refuse_to_overwrite
from bnsoc.files.editing.network import EditableNetwork
from bnsoc.files.editing.opening import edit, is_native, open_file
from bnsoc.files.formats.yaml_writer import file_stem
from bnsoc.files.networks import WRITERS, load, save
from bnsoc.files.yaml_reader import read_yaml

_WITH_BLANKS = (".yaml", ".yml", ".xlsx")


def load_with_blanks(reference: str | Path) -> tuple[Network, EditableNetwork | None]:
    """With NaN for what is unfilled, and then also as it is written. What is filled must be right."""
    try:
        return load(reference), None
    except BnsocError as error:
        try:
            editable = edit(reference)
        except BnsocError:
            raise error from None
        if editable.problems or not editable.unfilled:
            raise
        return editable.checked.with_blanks(), editable


def _network_file(out: Path, name: str) -> Path | None:
    """The network file of the folders that `out` stands for; None if it stands for one self-contained file."""
    if out.parent.name == "cpts" and out.suffix.lower() not in WRITERS:
        return out.parent.parent / "networks" / f"{out.name}.yaml"
    if out.is_dir() or not out.suffix:
        return (out.parent if out.name in ("cpts", "networks") else out) / "networks" / f"{file_stem(name)}.yaml"
    folder = _cpt_folder(out) if is_native(out) else None
    return out if folder and not _is_shared(folder, out) else None


def _cpt_folder(path: Path) -> Path | None:
    with contextlib.suppress(BnsocError):
        document = read_yaml(path) if path.is_file() else {}
        if isinstance(folder := document.get(find("cpts", document)), str):
            return beside(path.parent, folder).resolve()
    return None


def _is_shared(folder: Path, path: Path) -> bool:
    """Whether a network file beside this one uses the same folder of CPTs."""
    others = (other for other in path.parent.iterdir() if is_native(other) and other.name != path.name)
    return any(_cpt_folder(other) == folder for other in others)


def convert(reference: str | Path, out: Path, force: bool) -> tuple[list[Path], list[str], tuple[str, ...]]:
    """The files that were written or removed, what is unfilled in them, and what was rescaled or dropped on the way."""
    network, source = load_with_blanks(reference)
    unfilled = source.unfilled if source else []
    if path := _network_file(out, network.name):
        if not force:
            refuse_to_overwrite(path)
        source = source or edit(reference if is_native(locate_file(reference, "networks")) else network)
        if not path.exists():
            return (edit(network) if source.origin.parts else source).moved_to(path).save(force=force), unfilled, ()
        saved = open_file(path, path.absolute().parent.parent, lambda _: None)
        if any(find(name, saved.checked.nodes) for name in network.nodes):
            updated = saved.updated_from(source)
            return updated.save(), updated.unfilled, (*map(str, network.notes), *updated.remarks)
        if path != out:  # a file that is named outright is replaced, and leaves its folder as it is
            raise BnsocError(f"{label(path)} has none of these nodes, and would lose its CPTs: give a new name")
    if unfilled and out.suffix.lower() not in _WITH_BLANKS:
        raise BnsocError(f"only {listing(_WITH_BLANKS)} can hold unfilled rows, such as {listing(unfilled, 3)}")
    save(network, out, force)
    return [out], unfilled, ()
