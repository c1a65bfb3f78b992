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
    """A path from `folder`, which may leave out ".yaml", or else a bundled name, which may start with its kind."""
    path = beside(folder, reference)
    for candidate in (path, Path(f"{path}.yaml")):
        if candidate.is_file():
            return candidate
    name = find(str(reference).removeprefix(f"{kind}/"), bundled(kind))
    return bundled(kind)[name] if name else None


def locate_file(reference: str | Path, kind: Kind, folder: Path = Path()) -> Path:
    path = find_file(reference, kind, folder)
    if path is None and not Path(reference).suffix:
        what = "network" if kind == "networks" else "study"
        raise BnsocError(f"{str(reference)!r} is not a file or a bundled {what}{advice(reference, bundled(kind))}")
    return path or beside(folder, reference)
