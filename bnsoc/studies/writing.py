"""Write a study as a file that runs from where it is put."""

import hashlib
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
from bnsoc.graphs.influence import Influence
from bnsoc.simulation.rule import is_rule
from bnsoc.studies.draws import Posterior
from bnsoc.studies.posterior import DRAWS_FILE, ORIGIN_FILE, origin_text
from bnsoc.studies.resolution import ResolvedStudy

_FILE_KEY = re.compile(
    r"(policies\..+\.|sweep\.)?(survey|survey\.path|graphs\..+\.path|rule(\.model)?\.network)|uncertainty\.posterior"
)
_NONE_COUNTS = ("policies", "survey", "graphs", "sweep", "cpts")
_SURVEY_TABLE = re.compile(r"(policies\..+\.|sweep\.)?survey\.table")


def study_name(study: ResolvedStudy) -> str:
    return f"studies/{study.inputs.file.stem if study.inputs.file else 'study'}.yaml"


def study_files(study: ResolvedStudy, path: Path, networks: Mapping[Network, Path]) -> dict[Path, str | bytes]:
    """The study at `path`, and a file for each of its objects but `networks`, which are written already.

    The user's own files stay where they are, so that no survey is passed on unawares. Bundled ones are copied.
    """
    writer = _Writer(study, path, dict(networks))
    document = writer.plain(study.spec.written, "", None)
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110, default_flow_style=None)
    return {path: text, **writer.files}


class _Writer:
    def __init__(self, study: ResolvedStudy, path: Path, networks: dict[Network, Path]) -> None:
        self.inputs, self.path, self.networks = study.inputs, path, networks
        self.files: dict[Path, str | bytes] = {}

    def plain(self, value: Any, key: str, place: Place | None) -> Any:
        if isinstance(value, Parameters) and not isinstance(value, Posterior):
            has_kind = "kind" in type(value).model_fields or is_rule(value)
            return ({"kind": kind_of(type(value))} if has_kind else {}) | self.plain(value.written, key, place)
        if isinstance(value, Mapping):
            return self._entries(value, key)
        if isinstance(value, np.ndarray) and value.ndim > 1 and "cpts" in key.split(".") and not key.endswith(".rows"):
            raise BnsocError(f"{key} is an array, and a file names its rows: nest them by the parents' states")
        if isinstance(value, list | tuple | range | np.ndarray):
            items = (self.plain(inner, key, locate(value, number) or place) for number, inner in enumerate(value))
            return ["null" if item is None else item for item in items]
        if isinstance(value, str | Path) and _FILE_KEY.fullmatch(key) and not clears(value):
            return self._reference(value, key, place)
        if value is None or isinstance(value, str | int | float | np.generic):
            return value if value is None else str(value)
        return self._object(value, key)

    def _entries(self, mapping: Mapping[Any, Any], key: str) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name, inner in mapping.items():
            own = fold(dotted([key, name]))
            written = str(name)[:-5] + "path" if _SURVEY_TABLE.fullmatch(own) else str(name)
            if key == "sweep" and isinstance(inner, np.ndarray | pd.Series | pd.Index):
                inner = list(inner)
            if inner is not None or (key.startswith(_NONE_COUNTS) and written not in entries):
                entries[written] = self.plain(inner, own, locate(mapping, name))
        return entries

    def _reference(self, written: str | Path, key: str, place: Place | None) -> str:
        if key.endswith("network"):
            path = locate_file(written, "networks", self.inputs.folder_of(written, place)).resolve()
            if is_bundled(path):
                return f"bundled/{path.stem}"
        elif key.endswith("posterior"):
            draws = Path(written) if Path(written).name == DRAWS_FILE else Path(written, DRAWS_FILE)
            path = self.inputs.path(draws, place).resolve().parent
        elif is_bundled(path := self.inputs.path(Path(written), place).resolve()):
            home = ROOT / "studies"
            self.files |= {self.path.parent / one.relative_to(home): one.read_bytes() for one in with_credits(path)}
            return path.relative_to(home).as_posix()
        return self._from_here(path)

    def _from_here(self, path: Path) -> str:
        path, home = Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(self.path.parent))
        return Path(os.path.relpath(path, home) if path.drive == home.drive else path).as_posix()

    def _own_file(self, name: str, content: str | bytes, mark: str | bytes | None = None) -> Path:
        """Named by what it holds, so that it never takes the place of another which a study still reads."""
        marked = mark or content
        digest = hashlib.sha256(marked.encode() if isinstance(marked, str) else marked).hexdigest()[:10]
        path = self.path.with_name(f"{self.path.stem}_files") / name.format(digest)
        self.files[path] = content
        return path

    def _object(self, value: Any, key: str) -> Any:
        """What a study holds in Python alone."""
        if isinstance(value, type):
            return kind_of(value)
        if isinstance(value, Network):
            if value not in self.networks:
                self.networks[value] = self._own_file("network_{}.yaml", yaml_writer.write(value))
            return self._from_here(self.networks[value])
        if isinstance(value, pd.DataFrame):
            numbers = [name for name, kind in value.dtypes.items() if kind.kind in "iuf" and "Sparse" not in str(kind)]
            texts = {name: "string" for name in value.columns if name not in numbers}
            table = value.astype(texts).rename(columns=str).to_parquet(index=False)
            return self._from_here(self._own_file("survey_{}.parquet", table))
        if isinstance(value, Posterior):
            draws, origin = value.table.to_csv(index=False), origin_text(value)
            self._own_file(f"posterior_{{}}/{ORIGIN_FILE}", origin, draws + origin)
            return self._from_here(self._own_file(f"posterior_{{}}/{DRAWS_FILE}", draws, draws + origin).parent)
        if isinstance(value, Influence) and value.ids is not None:
            return {"kind": "file", "path": self._from_here(self._own_file("graph_{}.graphml", _graphml(value)))}
        if isinstance(value, Influence):
            raise BnsocError(f"{key} has no ids, which a graph's file needs: give its kind, or a `graphs.Gamma`")
        raise BnsocError(f"{key} holds a {type(value).__name__}, which a study's file cannot")


def _graphml(graph: Influence) -> str:
    """Unlike a list of ties, it keeps the order of the agents, and those who have none."""
    import networkx as nx

    ties = graph.to_networkx()
    return "\n".join(nx.generate_graphml(ties.to_undirected() if graph.symmetric else ties))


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
