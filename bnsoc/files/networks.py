"""Load and save networks, in the format that the file's ending names."""

import importlib
from pathlib import Path
from types import ModuleType

from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError, Place, TooLargeError
from bnsoc.core.names import listing
from bnsoc.files.bundled import locate_file
from bnsoc.files.compression import ending
from bnsoc.files.disk import label, write_files
from bnsoc.files.formats.yaml_network import NetworkReading

MAX_NESTING = 100

READERS = {
    ".yaml": "yaml_network",
    ".yml": "yaml_network",
    ".xlsx": "workbook",
    ".xdsl": "xdsl",
    ".bif": "bif",
    ".net": "hugin",
    ".dne": "netica",
    ".dnet": "netica",
    ".xml": "xmlbif",
    ".bifxml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".xbif": "xmlbif",
}
WRITERS = {".yaml": "yaml_writer", ".yml": "yaml_writer", ".xlsx": "workbook_writer", ".xdsl": "xdsl", ".bif": "bif"}
_CLOSED = {
    ".neta": "this is Netica's binary format, which only Netica reads: save it there as .dne",
    ".hkb": "this is Hugin's binary format, which only Hugin reads: save it there as .net",
    ".oobn": "bnsoc does not read Hugin's classes: in Hugin, save the runtime domain as .net",
    ".dsl": "this is GeNIe's old format: open it there and save it as .xdsl",
    ".xls": "this is Excel's old format: save it as .xlsx",
    ".ods": "bnsoc reads workbooks in Excel's format: save it as .xlsx",
}


def load(reference: str | Path) -> Network:
    """The network in a file of any readable format, or the bundled one of that name.

    Args:
        reference: A path, whose ending names the format, or a bundled name.
    """
    return NetworkLoader().load(reference, Path())


def save(network: Network, path: str | Path, force: bool = False) -> None:
    """Write one self-contained .yaml, .xlsx, .xdsl or .bif file.

    Args:
        network: What to write.
        path: Where; its ending names the format.
        force: Replace a file that is already there.
    """
    if not isinstance(network, Network):
        raise BnsocError(f"this saves a Network, not a {type(network).__name__}. A study has its own `save`")
    path = Path(path)
    write_files({path: _format(path, path.suffix.lower(), WRITERS, "write").write(network)}, force)


def _format(path: Path, suffix: str, modules: dict[str, str], verb: str) -> ModuleType:
    if verb == "read" and suffix in _CLOSED:
        raise BnsocError(_CLOSED[suffix], Place(label(path)))
    if suffix not in modules:
        raise BnsocError(f"bnsoc can {verb} networks in files that end in {listing(modules)}", Place(label(path)))
    return importlib.import_module(f"bnsoc.files.formats.{modules[suffix]}")


class NetworkLoader:
    """Reads each file once, however often it is named."""

    def __init__(self) -> None:
        self._loaded: dict[Path, Network] = {}
        self._open: list[Path] = []

    def load(self, reference: str | Path, folder: Path) -> Network:
        path = locate_file(reference, "networks", folder, excluding=self._open)
        key = path.resolve()
        if key in self._open:
            chain = " -> ".join(label(one) for one in (*self._open[self._open.index(key) :], key))
            raise BnsocError(f"a part includes itself: {chain}")
        if len(self._open) > MAX_NESTING:
            raise TooLargeError(f"parts are nested more than {MAX_NESTING} deep, which is the limit")
        if key not in self._loaded:
            self._open.append(key)
            try:
                native = READERS.get(ending(path)) == "yaml_network"
                self._loaded[key] = (
                    self.reading(path).network() if native else _format(path, ending(path), READERS, "read").read(path)
                )
            finally:
                self._open.pop()
        return self._loaded[key]

    def reading(self, path: Path) -> NetworkReading:
        return NetworkReading(path, self.load)
