"""The open model: its history of edits, and how it stands to its files."""

import dataclasses
import threading
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, validate_call

from bnsoc.core.errors import BnsocError
from bnsoc.core.names import counted, match
from bnsoc.files.editing.cpt_edits import CptEdits
from bnsoc.files.editing.network import EditableNetwork
from bnsoc.files.editing.opening import UNTITLED
from bnsoc.files.editing.patching import same
from bnsoc.files.editing.saving import Conflict
from bnsoc.files.editing.structure_edits import StructureEdits
from bnsoc.files.formats.yaml_writer import file_stem
from bnsoc.workbench.following import followed
from bnsoc.workbench.opening import Opening, Version

MAX_UNDO = 500
EDITS = [name for edits in (StructureEdits, CptEdits) for name in vars(edits) if not name.startswith("_")]
"""The methods of EditableNetwork that the page may call. None of them takes a path."""


class Step(NamedTuple):
    version: Version
    words: str = ""
    merge: str | None = None


@cache
def _checked_edit(name: str) -> Callable[..., EditableNetwork]:
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(getattr(EditableNetwork, name))


class Session:
    """Hold `lock` to call anything that changes it. Versions are immutable, so reading one needs no lock."""

    def __init__(self, opening: Opening) -> None:
        self.opening, self.lock = opening, threading.RLock()
        self.steps, self.position, self.revision = [Step(opening.read())], 0, 0
        self.first = self.version
        self.listeners: list[Callable[[], None]] = []
        self.reloaded_at = -1
        self._saved: dict[Path, Version] = {}
        self._note_as_read(self.version)

    @property
    def version(self) -> Version:
        return self.steps[self.position].version

    @property
    def saved(self) -> Version | None:
        """What this version's files held when they were last read or written, be that later in the history."""
        return self._saved.get(self.version.path)

    @property
    def is_unnamed(self) -> bool:
        return self.opening.path is None and self.saved is None and self.version.network.name == UNTITLED

    def _note_as_read(self, version: Version) -> None:
        if not version.origin and version.path in version.network.snapshot.contents:
            self._saved[version.path] = version

    def unsaved(self) -> list[Path]:
        now, before = self.version.documents, self.saved.documents if self.saved else {}
        changed = [path for path in now if path not in before or not same(before[path].document, now[path].document)]
        return [*changed, *(path for path in before if path not in now)]

    def has_work_to_lose(self) -> bool:
        return bool(self.unsaved()) and (self.saved is not None or self.version is not self.first)

    def _changed(self) -> None:
        self.revision += 1
        for listener in self.listeners:
            listener()

    def _push(self, step: Step, after: int) -> None:
        self.steps = [*self.steps[: after + 1], step][-MAX_UNDO - 1 :]
        self.position = len(self.steps) - 1
        self._changed()

    def edit(self, name: str, parameters: Mapping[str, Any], merge: str | None = None) -> str:
        """An edit with the `merge` key of the last one takes its place, as the digits of one number do."""
        name = match(name, EDITS, "an edit")
        merges = merge is not None and self.position > 0 and self.steps[self.position].merge == merge
        after = self.position - (merges and self.version is not self.saved)
        before = self.steps[after].version
        network = _checked_edit(name)(before.network, **parameters)
        remarks = " ".join(network.remarks)
        if name == "rename" and self.saved is None and not before.study and self._may_move():
            network = network.moved_to(self.opening.folder / "networks" / f"{file_stem(network.name)}.yaml")
        version = followed(before, network, name, parameters)
        subject = next((parameters[key] for key in ("node", "child", "name") if key in parameters), "")
        self._push(Step(version, f"{name.replace('_', ' ')} ({subject})".removesuffix(" ()"), merge), after)
        return remarks

    def _may_move(self) -> bool:
        """A path that the user gave for a new network stays."""
        return self.opening.path != self.version.network.origin.path

    def undo(self) -> str:
        return self._travel(-1, f"Undid: {self.steps[self.position].words}.")

    def redo(self) -> str:
        return self._travel(1, f"Redid: {self.steps[min(self.position + 1, len(self.steps) - 1)].words}.")

    def _travel(self, steps: int, remark: str) -> str:
        if not 0 <= self.position + steps < len(self.steps):
            return ""
        self.position += steps
        self._changed()
        return remark

    def save(self, overwrite: Collection[Conflict] = ()) -> str:
        version, files = self.version, self.version.files()
        network = version.network
        for path in (*files, *network.snapshot.contents, *network.folders, *self.unsaved()):
            self.opening.require_inside(path)
        written = network.snapshot.save(files, network.folders, overwrite, self.unsaved())
        self._saved[version.path] = version
        self._changed()
        return f"Saved {counted(len(written), 'file')}." if written else "There is nothing to save."

    def reload(self) -> str:
        """Undo brings back what was here."""
        if self.saved is None and not self.version.path.exists():
            raise BnsocError("there are no files to load yet")
        version = dataclasses.replace(self.opening, path=self.version.path).read()
        if version.origin:
            raise BnsocError(f"{self.version.path.name} is gone, or no longer names the network that is open")
        self._note_as_read(version)
        self._push(Step(version, "load the files"), self.position)
        return "Loaded the files. Undo brings back what was here."

    def watch(self) -> list[Path]:
        """The files that changed elsewhere. They are loaded instead, if no edit is lost by it."""
        changed = self.version.network.snapshot.changed_elsewhere()
        if changed and self.saved and not self.unsaved() and self.position == len(self.steps) - 1:
            self.reload()
            self.reloaded_at = self.revision
            return []
        return changed
