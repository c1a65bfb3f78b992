"""Where finished batches are kept: in memory, or in a folder from which a run resumes."""

import json
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bnsoc.core.errors import BnsocError
from bnsoc.files.disk import label, refuse_to_overwrite, write_files, writing
from bnsoc.simulation.recording import Record
from bnsoc.studies.jobs import Job

OUTPUTS = ("manifest.json", "results.csv", "comparison.csv", "agents.csv", "sensitivity.csv", "report.html")


class Store:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}

    def __contains__(self, job: Job) -> bool:
        return job.name in self._records

    def put(self, job: Job, record: Record) -> None:
        self._records[job.name] = record

    def get(self, job: Job, *sections: str) -> Record:
        return {key: values for key, values in self._records[job.name].items() if key[0] in sections}

    def names(self, job: Job, section: str) -> list[str]:
        return [name for _, name in self.get(job, section)]


class FolderStore(Store):
    def __init__(self, folder: Path, fingerprint: str = "") -> None:
        self._folder, self._prefix = folder.resolve(), fingerprint[:12]

    @classmethod
    def temporary(cls) -> "FolderStore":
        store = cls(Path(tempfile.mkdtemp(prefix="bnsoc-")))
        weakref.finalize(store, shutil.rmtree, store._folder, ignore_errors=True)
        return store

    def _path(self, job: Job) -> Path:
        return self._folder / f"{self._prefix}_{job.name}.npz"

    def __contains__(self, job: Job) -> bool:
        return zipfile.is_zipfile(self._path(job))

    def put(self, job: Job, record: Record) -> None:
        with writing(self._path(job)) as file:
            np.savez(file, *record.values(), keys=json.dumps(list(record)), allow_pickle=False)

    def get(self, job: Job, *sections: str) -> Record:
        try:
            with np.load(self._path(job)) as arrays:
                keys = enumerate(json.loads(arrays["keys"].item()))
                return {
                    (section, name): arrays[f"arr_{number}"] for number, (section, name) in keys if section in sections
                }
        except (OSError, ValueError, KeyError, zipfile.BadZipFile):
            raise BnsocError(
                f"the batch {label(self._path(job))} is missing or damaged: delete it and run again"
            ) from None


def open_folder(folder: Path, manifest: Mapping[str, Any], inputs: Collection[Path], force: bool) -> FolderStore:
    """The manifest is written first, so that even a killed run's folder says whose it is."""
    outputs, batches, fingerprint = [folder / name for name in OUTPUTS], folder / "batches", manifest["fingerprint"]
    if folder.is_file():
        raise BnsocError(f"{label(folder)} is a file, and the results need a folder")
    if clash := [path for path in outputs if path.resolve() in inputs]:
        raise BnsocError(f"the study reads {label(clash[0])}, a name that results have too: choose another folder")
    try:
        held = json.loads(outputs[0].read_bytes())["fingerprint"]
    except (OSError, ValueError, LookupError, TypeError):
        held = None
    if held != fingerprint and not force:
        if held is not None:
            raise BnsocError(
                f"{label(folder)} holds the results of another study, or of this one with other files or settings: "
                "choose another folder, or give --force to replace them"
            )
        refuse_to_overwrite(*outputs)
    stale = [*folder.glob(".*.partial"), *batches.glob(".*.partial")]
    if force and held is not None:
        stale += [*outputs[1:], *batches.glob(f"{'[0-9a-f]' * 12}_*.npz")]
    write_files({outputs[0]: json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"}, force=True)
    for path in stale:
        path.unlink(missing_ok=True)
    return FolderStore(batches, fingerprint)
