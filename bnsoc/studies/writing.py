"""Write a study into another folder, so that it runs from there."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError, Place
from bnsoc.core.located import dotted, locate
from bnsoc.core.names import clears, fold
from bnsoc.core.parameters import Parameters, kind_of
from bnsoc.files.bundled import ROOT, is_bundled, locate_file
from bnsoc.files.copying import with_credits
from bnsoc.files.formats import yaml_writer
from bnsoc.simulation.rule import is_rule
from bnsoc.studies.resolution import ResolvedStudy

_FILE_KEY = re.compile(r"(policies\..+\.|sweep\.)?(survey|survey\.path|graphs\..+\.path|rule\.network)")
_SURVEY_TABLE = re.compile(r"(policies\..+\.|sweep\.)?survey\.table")


def study_name(study: ResolvedStudy) -> str:
    return f"studies/{study.inputs.file.stem if study.inputs.file else 'study'}.yaml"


def study_files(study: ResolvedStudy, folder: Path, networks: Mapping[Network, str]) -> dict[str, str | bytes]:
    """By their names within `folder`, where `networks` are written already.

    The user's own files stay where they are, so that no survey is passed on unawares. Bundled ones are copied.
    """
    writer = _Writer(study, Path(os.path.realpath(folder)) / "studies", dict(networks))
    document = writer.plain(study.spec.written, "", None)
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110, default_flow_style=None)
    return {study_name(study): text, **writer.files}


class _Writer:
    def __init__(self, study: ResolvedStudy, home: Path, networks: dict[Network, str]) -> None:
        self.inputs, self.home, self.networks = study.inputs, home, networks
        self.files: dict[str, str | bytes] = {}

    def plain(self, value: Any, key: str, place: Place | None) -> Any:
        if isinstance(value, Parameters):
            has_kind = "kind" in type(value).model_fields or is_rule(value)
            return ({"kind": kind_of(type(value))} if has_kind else {}) | self.plain(value.written, key, place)
        if isinstance(value, Mapping):
            entries = {}
            for name, inner in value.items():
                own = fold(dotted([key, name]))
                if inner is not None or key.startswith(("policies", "survey", "graphs", "sweep")):
                    written = str(name)[:-5] + "path" if _SURVEY_TABLE.fullmatch(own) else str(name)
                    entries[written] = self.plain(inner, own, locate(value, name))
            return entries
        if isinstance(value, list | tuple | range | np.ndarray):
            items = value.tolist() if isinstance(value, np.ndarray) else value
            return [self.plain(inner, key, locate(value, number) or place) for number, inner in enumerate(items)]
        if isinstance(value, str | Path) and _FILE_KEY.fullmatch(key) and not clears(value):
            return self._reference(value, key, place)
        if value is None or isinstance(value, str | int | float | np.generic):
            return value if value is None else str(value)
        return self._object(value, key)

    def _reference(self, written: str | Path, key: str, place: Place | None) -> str:
        if key.endswith("network"):
            path = locate_file(written, "networks", self.inputs.folder_of(written, place)).resolve()
            if is_bundled(path):
                return f"bundled/{path.stem}"
        elif is_bundled(path := self.inputs.path(Path(written), place).resolve()):
            self.files |= {one.relative_to(ROOT).as_posix(): one.read_bytes() for one in with_credits(path)}
            path = self.home.parent / path.relative_to(ROOT)
        return Path(os.path.relpath(path, self.home) if path.drive == self.home.drive else path).as_posix()

    def _object(self, value: Any, key: str) -> str:
        """What a study holds in Python alone."""
        if isinstance(value, type):
            return kind_of(value)
        if isinstance(value, Network):
            if value not in self.networks:
                self.networks[value] = f"studies/networks/{len(self.networks)}.yaml"
                self.files[self.networks[value]] = yaml_writer.write(value)
            return Path(os.path.relpath(self.networks[value], "studies")).as_posix()
        if isinstance(value, pd.DataFrame):
            name = f"data/survey_{len(self.files) + 1}.parquet"
            self.files[f"studies/{name}"] = value.astype("string").rename(columns=str).to_parquet(index=False)
            return name
        raise BnsocError(f"{key} is a Python object, which a study's file cannot hold: give a file, or leave `out` out")


class _Dumper(yaml.SafeDumper):
    """Every value is text as typed, so nothing needs quotes for looking like a number or like `yes`."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def represent_data(self, data: Any) -> Any:
        if data is None:
            return self.represent_str("")
        if isinstance(data, str) and (not data or "\u00a0" in data):
            return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')
        node = super().represent_data(data)
        if isinstance(node, yaml.MappingNode) and None in data.values():
            node.flow_style = False  # only there does an empty value stay without quotes
        return node
