"""Which model the workbench opens, and the one folder that it keeps to."""

import dataclasses
import os
from functools import cached_property
from pathlib import Path

from bnsoc.core.errors import BnsocError
from bnsoc.files.bundled import Kind, is_bundled, locate_file
from bnsoc.files.copying import with_credits
from bnsoc.files.disk import label
from bnsoc.files.editing.documents import plain
from bnsoc.files.editing.network import EditableNetwork
from bnsoc.files.editing.opening import UNTITLED, is_native, new_network, open_file
from bnsoc.files.editing.origin import Edited, Source, read_source
from bnsoc.files.editing.saving import Snapshot
from bnsoc.workbench.study_file import StudyFile

_KEPT_TO = "to which the workbench keeps"


class OutsideError(BnsocError):
    """A file lies outside the workbench's folder."""


@dataclasses.dataclass(frozen=True, eq=False)
class Version:
    """The model at one point of its history."""

    network: EditableNetwork
    study: StudyFile | None = None
    origin: str = ""
    """In words, for a model that is saved somewhere other than where it was read."""

    @property
    def path(self) -> Path:
        return self.study.path if self.study else self.network.origin.path

    @cached_property
    def documents(self) -> dict[Path, Edited]:
        return {**self.network.documents, **({self.study.path: self.study.file} if self.study else {})}

    def files(self) -> dict[Path, bytes]:
        study = {self.study.path: self.study.file.text().encode(), **self.study.data} if self.study else {}
        return {**self.network.files, **study}


@dataclasses.dataclass(frozen=True)
class Opening:
    path: Path | None
    kind: Kind
    folder: Path

    @classmethod
    def of(cls, reference: str | None, kind: Kind) -> "Opening":
        """The folder is the current one if that holds the model's own, and else the model's own."""
        here = Path.cwd()
        if reference is None:
            return cls(None, "networks", here)
        path = Path(os.path.abspath(locate_file(reference, kind)))  # noqa: PTH100 (links are kept, and then guarded)
        home = path.parent.parent if path.parent.name in ("networks", "studies") else path.parent
        return cls(path, kind, here if is_bundled(path) or home.is_relative_to(here) else home)

    def require_inside(self, path: Path) -> None:
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.folder)):
            raise OutsideError(
                f"{label(path)} lies outside {self.folder}, {_KEPT_TO}. Start it from a folder that "
                "holds all of the model's files"
            )

    def require_readable(self, path: Path) -> None:
        if not is_bundled(path):
            self.require_inside(path)

    def read(self) -> Version:
        if self.path is None:
            return Version(new_network(self.folder / "networks" / f"{UNTITLED}.yaml"))
        if self.kind == "studies":
            return self._study(self.path)
        if is_native(self.path) and not os.path.lexists(self.path):
            self.require_inside(self.path)
            return Version(new_network(self.path), origin=f"There is no file {label(self.path)} yet. Saving makes it.")
        network = open_file(self.path, self.folder, self.require_readable)
        return Version(network, origin=self._origin(self.path, network.origin.path))

    def _origin(self, read: Path, saved: Path) -> str:
        what = f"the bundled {read.stem}" if is_bundled(read) else read.name
        return f"This is a copy of {what}. Saving writes it under {self.folder}." * (read != saved)

    def _study(self, path: Path) -> Version:
        own = Snapshot()
        text, written = read_source(path, self.require_readable, own)
        study = StudyFile.of(path, Source(path.name, text, plain(written)), self.require_readable)
        named = Path(os.path.abspath(study.network_file()))  # noqa: PTH100
        network = open_file(named, self.folder, self.require_readable)
        try:
            study = dataclasses.replace(study, inputs=study.study(network.checked.network).inputs)
        except BnsocError as error:  # any other fault is shown in the page, where an edit may mend it
            if outside := [problem for problem in error.problems if _KEPT_TO in problem.message]:
                raise OutsideError(outside) from None
        data, copy = study.inputs.hashes.keys() - {path.resolve()}, self.folder / "studies" / path.name
        if is_bundled(path) and copy.resolve() != path.resolve():
            home = path.resolve().parent
            needed = (one for file in data if file.is_relative_to(home) for one in with_credits(file))
            taken = {copy.parent / one.relative_to(home): one.read_bytes() for one in needed}
            study = dataclasses.replace(study, path=copy, data=taken)
        else:
            network.snapshot.include(own)
            for one in data:
                network.snapshot.watch(one)
        if network.origin.path != named or study.path != path:
            study = study.pointing_at(network.origin.path)
        return Version(network, study, self._origin(path, study.path) or self._origin(named, network.origin.path))
