"""A results folder: locked while in use, and never the cause of a lost file."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from bnsoc.core.errors import BnsocError, notify
from bnsoc.core.names import listing
from bnsoc.files.disk import label, writing_errors
from bnsoc.runs.ledger import JOURNAL, MANIFEST, Ledger

if TYPE_CHECKING:
    import pandas as pd

LOCK, REPORT, FORECAST = ".bnsoc.lock", "report.html", "forecast.csv"
_UNLISTED_OUTPUTS = ("results.csv", "comparison.csv", "agents.csv", "sensitivity.csv", "report.html")
"""What a folder may hold whose manifest has no list of files."""


class ResultsFolder:
    """Entering it takes the lock and refuses what would be refused later; nothing changes before the first write.

    Args:
        path: The folder, which is made if need be.
        manifest: What the work is, with a `fingerprint`. Files are kept only from work with the same one.
        names: The files that the work will write, so that a clash shows before the work and not after it.
        force: Start afresh: remove bnsoc's own unedited files, and replace whatever has a name that is written.
        inputs: The files that the work reads, which not even `force` replaces or removes.
        settings: For a file that depends on more than the fingerprint, on what.
    """

    def __init__(
        self,
        path: str | Path,
        manifest: Mapping[str, Any],
        names: Iterable[str],
        force: bool = False,
        inputs: Collection[Path] = (),
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.path, self.fingerprint = Path(os.path.realpath(path)), manifest["fingerprint"]
        self._manifest, self._force = manifest, force
        self._inputs = {_identity(one) for one in inputs if one.exists()}
        self._settings: dict[str, Any] = json.loads(json.dumps(settings or {}))
        self._names = [*names, *self._settings]
        self._verified: set[str] = set()
        self._has_begun = False

    def __enter__(self) -> Self:
        from filelock import FileLock, Timeout

        if os.path.lexists(self.path) and not self.path.is_dir():
            raise BnsocError(f"{label(self.path)} is a file, and the results need a folder")
        for name in (LOCK, JOURNAL):
            if (self.path / name).is_symlink():
                raise BnsocError(f"{self._label(name)} is a link: remove it, or choose another folder")
        if not (self.path / LOCK).exists():
            self._inspect()  # so that a folder which is refused is left without even a lock
        with ExitStack() as stack:
            with writing_errors(self.path):
                self._is_new = not self.path.exists()
                self.path.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(self.path / LOCK, timeout=0))
                except Timeout:
                    raise BnsocError(
                        f"another run is using {label(self.path)}: wait for it, or choose another folder"
                    ) from None
            self._inspect()
            self._unlock = stack.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # Where the manifest cannot be written, as on a full disk, the journal stays and serves.
        with self._unlock, suppress(*[BnsocError] if failure else []):
            if self._has_begun:
                self._ledger.replay()  # an interrupt can fall between a file's taking its name and its being listed
                self._save()
            elif self._is_new:
                with suppress(OSError):
                    (self.path / LOCK).unlink()
                    self.path.rmdir()

    def holds(self, name: str) -> bool:
        """Whether this work has written that file, now or earlier. Refuses one that it could not replace."""
        if name not in self._verified and not self._force and self._ledger.is_own(name):
            self._verified.add(name)
        if name not in self._verified:
            self._refuse_to_lose(name)
        return name in self._verified

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """A file that takes its name, and its place in the manifest, once it is complete."""
        self._refuse_to_lose(name)
        if not self._has_begun:
            self._begin()
        with self._ledger.writing(name) as file:
            yield file
            self._refuse_to_lose(name)  # a long table gives time for a file to be edited meanwhile
        self._verified.add(name)

    def write(self, name: str, content: str | bytes) -> None:
        with self.writing(name) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def write_table(self, name: str, chunks: Iterable[pd.DataFrame]) -> None:
        from bnsoc.files.csv_writer import write_csv

        with self.writing(name) as file:
            write_csv(chunks, file)

    def _inspect(self) -> None:
        self._ledger = ledger = Ledger(self.path)
        held = ledger.manifest or {}
        self._held_settings: dict[str, Any] = held.get("settings", {}) if ledger.is_intact else {}
        self._refuse_inputs(MANIFEST)
        if not self._force:
            if held and "checksum" not in held:
                raise self._refusal(f"{label(self.path)} holds an earlier bnsoc's results, which cannot be resumed")
            if held and not ledger.is_intact:
                raise self._refusal(f"{self._label(MANIFEST)} has been edited since bnsoc wrote it")
            if not held:
                self._refuse_to_lose(MANIFEST)
            if ledger.hashes and held["fingerprint"] != self.fingerprint:
                others = [name for name in ledger.hashes if name not in self._names and not name.startswith("batches")]
                raise self._refusal(
                    f"{label(self.path)} holds the results of another study, or of this one with other files, "
                    f"settings or code{_changes(held, self._manifest)}",
                    f", which also removes {listing(others, 8)}" * bool(others),
                )
            for name, settings in self._settings.items():
                if name in ledger.hashes and self._held_settings.get(name) != settings:
                    raise self._refusal(f"{self._label(name)} was made with other settings")
        for name in self._names:
            self._refuse_to_lose(name)

    def _refuse_to_lose(self, name: str) -> None:
        path = self.path / name
        if detour := self._ledger.detour(name):
            what = "a link, which bnsoc does not follow" if detour.is_symlink() else "a file, where a folder is needed"
            raise BnsocError(f"{self._label(detour)} is {what}: move it, or choose another folder")
        if not os.path.lexists(path):
            return
        self._refuse_inputs(name)
        if path.is_dir() and not path.is_symlink():
            raise BnsocError(f"{self._label(name)} is a folder, where a file is needed: move it, or choose another")
        if not self._force and not self._ledger.is_own(name):
            cause = "has changed since bnsoc wrote it" if name in self._ledger.hashes else "already exists"
            raise BnsocError(f"{self._label(name)} {cause}: move it, choose another folder, or give --force")

    def _refuse_inputs(self, name: str) -> None:
        if self._is_input(name):
            raise BnsocError(f"{self._label(name)} is an input, and results have that name too: choose another folder")

    def _is_input(self, name: str) -> bool:
        path = self.path / name
        return path.exists() and _identity(path) in self._inputs

    def _begin(self) -> None:
        """The manifest is written first, so that even a killed run's folder says whose it is."""
        ledger = self._ledger
        with writing_errors(self.path):
            ledger.remove_drafts()
            if self._force:
                self._clear()
        self._save()
        self._has_begun = True

    def _clear(self) -> None:
        ledger, left = self._ledger, list[str]()
        for name in list(ledger.hashes):
            if ledger.is_own(name) and not self._is_input(name):
                (self.path / name).unlink()
            else:
                left.append(name)
        if ledger.manifest and not ledger.is_intact:
            left = [name for name in (*_UNLISTED_OUTPUTS, "batches") if (self.path / name).exists()]
        if left := [name for name in left if name not in self._names]:
            notify("Left in %s from earlier work, and no part of this: %s.", label(self.path), listing(left))
        ledger.hashes.clear()
        self._held_settings = {}

    def _save(self) -> None:
        settings = self._held_settings | self._settings
        self._ledger.save({**self._manifest, **({"settings": settings} if settings else {})})

    def _label(self, name: str | Path) -> str:
        """Of the name itself, even where it is a link."""
        path = self.path / name
        return str(Path(label(path.parent), path.name))

    @staticmethod
    def _refusal(cause: str, more: str = "") -> BnsocError:
        return BnsocError(f"{cause}: choose another folder, or give --force to replace what is there{more}")


def _identity(path: Path) -> tuple[int, int]:
    """The same under every name of a file, in any case of letters."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _changes(held: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    """Which keys, files, libraries or modules differ between two manifests."""
    changed = []
    for part in ("study", "work", "inputs", "versions", "code"):
        old, new = held.get(part, {}), json.loads(json.dumps(wanted.get(part, {})))
        keys = [key for key in new if key in old] if part == "inputs" else {**old, **new}
        changed += [key for key in keys if old.get(key) != new.get(key)]
    return f" (what differs: {listing(dict.fromkeys(changed), 8)})" if changed else ""
