"""The networks and studies that ship with bnsoc."""

from pathlib import Path
from typing import Literal

from bnsoc.core.errors import BnsocError
from bnsoc.core.names import advice, find
from bnsoc.files.disk import beside

Kind = Literal["networks", "studies"]

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def bundled(kind: Kind) -> dict[str, Path]:
    return {path.stem: path for path in sorted((ROOT / kind).glob("*.yaml"))}


def find_file(reference: str | Path, kind: Kind, folder: Path = Path()) -> Path | None:
    """A path from `folder`; or a bundled name; or a file that lacks only its ".yaml" or its `kind` folder."""
    path, bare = beside(folder, reference), str(reference).removeprefix(f"{kind}/")
    name = find(bare, bundled(kind))
    shipped = [bundled(kind)[name]] if name else []
    nearby = [beside(top, f"{reference}.yaml") for top in (folder / kind, folder / ".." / kind, folder)]
    candidates = [path, *shipped, *nearby] if bare == str(reference) else [path, *nearby, *shipped]
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def locate_file(reference: str | Path, kind: Kind, folder: Path = Path()) -> Path:
    path = find_file(reference, kind, folder)
    if path is None and not Path(reference).suffix:
        what = "network" if kind == "networks" else "study"
        raise BnsocError(f"{str(reference)!r} is not a file or a bundled {what}{advice(reference, bundled(kind))}")
    return path or beside(folder, reference)
