"""What a run was: the resolved study, the versions, and the hashes of its inputs."""

from __future__ import annotations

import hashlib
import inspect
import json
import platform
from collections.abc import Mapping
from importlib import metadata
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.core.parameters import FORMAT, Parameters, kind_of
from bnsoc.files.disk import label
from bnsoc.files.formats import yaml_writer
from bnsoc.graphs.influence import Influence

if TYPE_CHECKING:
    from bnsoc.studies.study import Study

_PACKAGES = ("bnsoc", "numpy", "numba", "pandas", "pgmpy")
_WORDS_ONLY = ("title", "description")


def manifest_of(study: Study, command: str | None) -> dict[str, Any]:
    """Runs with one `fingerprint` give the same numbers, so one can take up the other's batches."""
    resolved = _plain(study)
    versions = {"python": platform.python_version(), **{name: metadata.version(name) for name in _PACKAGES}}
    named = {
        path: digest
        for path, digest in study.inputs.hashes.items()
        if path != (study.inputs.file and study.inputs.file.resolve())
    }
    code = sorted({_code_of(type(variant.rule)) for variant in study.variants})
    essence = [{key: value for key, value in resolved.items() if key not in _WORDS_ONLY}, list(named.values()), code]
    return {
        "format": FORMAT,
        "fingerprint": _digest(json.dumps([*essence, versions["bnsoc"]]).encode()),
        "command": command,
        "seed": study.seed,
        "versions": versions,
        "inputs": {label(path): digest for path, digest in study.inputs.hashes.items()},
        "bindings": study.bindings(),
        "study": resolved,
    }


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else part)
    return digest.hexdigest()


def _code_of(rule: type) -> str:
    """Of a rule from outside bnsoc: its file where it has one, or else its methods."""
    if rule.__module__.startswith("bnsoc."):
        return rule.__name__
    try:
        return _digest(inspect.getsource(inspect.getmodule(rule) if rule.__module__ != "__main__" else rule).encode())  # type: ignore[arg-type]
    except (OSError, TypeError):
        return _digest(
            *(cloudpickle.dumps(method.__code__) for method in vars(rule).values() if inspect.isfunction(method))
        )


def _plain(value: Any) -> Any:
    if isinstance(value, Parameters):
        fields = {name: _plain(getattr(value, name)) for name in type(value).model_fields}
        kind = {"kind": kind_of(type(value))} if hasattr(value, "observe") else {}
        return kind | {name: field for name, field in fields.items() if field is not None}
    if isinstance(value, Network):
        return {"name": value.name, "sha256": _digest(yaml_writer.write(value).encode())}
    if isinstance(value, Influence):
        ids = b"" if value.ids is None else "\n".join(value.ids).encode()
        return {"agents": value.size, "sha256": _digest(value.bounds, *value.incoming, value.diagonal, ids)}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist()) if value.size <= 10_000 else {"sha256": _digest(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in getattr(value, "names", value)]
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "as_posix"):
        return value.as_posix()
    return {"object": getattr(value, "__name__", type(value).__name__), "sha256": _digest(cloudpickle.dumps(value))}
