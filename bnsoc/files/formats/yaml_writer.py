"""Write networks and CPTs as YAML that is pleasant to edit: a row a line."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from bnsoc.bayes.assembly import require_room
from bnsoc.bayes.bands import shown_bands
from bnsoc.bayes.network import Network
from bnsoc.bayes.table import Parents
from bnsoc.bayes.written import written_cpt
from bnsoc.core.arrays import Floats
from bnsoc.core.names import fold
from bnsoc.core.parameters import FORMAT
from bnsoc.files.formats.compact import compact_document

FILE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)\w[\w .+-]{0,99}(?<![. ])", re.IGNORECASE)


def write(network: Network) -> str:
    return _network_file(network, None, set(), {})


def project_files(network: Network, folder: Path, cases: Mapping[str, Floats]) -> dict[Path, str]:
    """A network file and a CPT file per node, with the `cases` behind each row beside it."""
    name = file_stem(network.name)
    folded = Counter(map(fold, network.nodes))
    # A node whose name cannot be a file's, on every system, keeps its CPT inline.
    apart = {node for node in network.nodes if FILE_NAME.fullmatch(node) and folded[fold(node)] == 1}
    files = {folder / "cpts" / name / f"{node}.yaml": _text(_cpt(network, node, cases)) for node in sorted(apart)}
    cpts = f"../cpts/{name}" if apart else None
    return {folder / "networks" / f"{name}.yaml": _network_file(network, cpts, apart, cases), **files}


def skeleton(node: str, states: Sequence[str], parents: Parents) -> str:
    rows = math.prod(map(len, parents.values()))
    require_room(node, len(parents), rows * len(states), None)
    blank = f"  # [{', '.join(states)}]"
    heading = [f"# After each row's name, write the probabilities of {node}, in square brackets.", "source:"]
    layout = [f"given: {_list(parents)}", f"states: {_list(states)}"]
    return _text([*heading, *layout, *_nested("table", parents, itertools.repeat(blank, rows))])


@cache
def scalar(text: str) -> str:
    if re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", text) and yaml.safe_load(text) == text:
        return text
    return in_quotes(text)


def in_quotes(text: str) -> str:
    quoted = yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf)
    return quoted.strip().replace("\u00a0", "\\_")


def file_stem(name: str) -> str:
    return name if FILE_NAME.fullmatch(name) else "network"


def _list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, names))}]"


def _numbers(values: Iterable[float]) -> str:
    """NaN is a number not yet filled in."""
    texts = ['""' if math.isnan(value) else repr(value) for value in values]
    return "" if set(texts) == {'""'} else f"[{', '.join(texts)}]"


def _text(lines: Iterable[str]) -> str:
    return "\n".join(lines) + "\n"


def _nested(key: str, parents: Parents, rows: Iterable[str]) -> Iterator[str]:
    states = [[scalar(state) for state in states] for states in parents.values()]
    if not states:
        yield f"{key}: {next(iter(rows))}".rstrip()
        return
    yield f"{key}:"
    before: tuple[str, ...] = ("",) * len(states)
    for names, row in zip(itertools.product(*states), rows, strict=True):
        changed = next(level for level, name in enumerate(names) if name != before[level])
        for level in range(changed, len(names) - 1):
            yield f"{'  ' * (level + 1)}{names[level]}:"
        yield f"{'  ' * len(names)}{names[-1]}: {row}".rstrip()
        before = names


def _flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{scalar(key)}: {_flow(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow, value))}]"
    return scalar(value) if isinstance(value, str) else repr(float(value))


def _block(entries: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """A line for each list of numbers or names."""
    for key, value in entries.items():
        inner = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
        if isinstance(value, list) and None in value:
            yield f"{indent}{scalar(key)}:"
            yield from (f"{indent}  -" + ("" if one is None else f" {_flow(one)}") for one in value)
        elif not any(isinstance(one, Mapping | list | tuple) for one in inner):
            yield f"{indent}{scalar(key)}: {_flow(value)}"
        else:
            yield f"{indent}{scalar(key)}:"
            rows = (f"{indent}  - {_flow(row)}" for row in inner)
            yield from _block(value, f"{indent}  ") if isinstance(value, Mapping) else rows


def _cpt(network: Network, name: str, cases: Mapping[str, Floats]) -> Iterator[str]:
    if document := compact_document(network, name):
        yield from _block(document)
        return
    table, written = network.tables[name], written_cpt(network, name)
    # Dotted keys go by the CPT's own orders, so those are kept.
    parents = {parent: written.parents[parent] for parent in written.given or written.parents}
    states, axes = written.listed or written.states, [*map(list(written.parents).index, parents)]
    if table.source:
        yield f"source: {scalar(table.source)}"
    if parents:
        yield f"given: {_list(parents)}"
    yield f"states: {_list(states)}"
    if table.monotone:
        order = {**{parent: parents[parent] for parent in table.monotone}, name: written.states}
        yield from _block({"order": order, "monotone": table.monotone})
    numbers = table.probabilities.transpose([*axes, len(axes)])[..., [*map(written.states.index, states)]]
    rows = [_numbers(row) for row in numbers.reshape(-1, len(states)).tolist()]
    if name in cases:
        counts = np.transpose(cases[name], axes).ravel()
        rows = [
            f"{row}  # {count:.6g} case{'' if count == 1 else 's'}" for row, count in zip(rows, counts, strict=True)
        ]
    yield from _nested("table", parents, rows)
    worth = ["" if np.isnan(value) else f"{value:.15g}" for value in np.transpose(table.confidence, axes).ravel()]
    if any(worth):
        yield from _nested("confidence", parents if len(set(worth)) > 1 else {}, worth)


def _network_file(network: Network, cpts: str | None, apart: set[str], cases: Mapping[str, Floats]) -> str:
    top = {"name": network.name, "description": network.description, "cpts": cpts}
    lines = [f"format: {FORMAT}", *(f"{key}: {scalar(text)}" for key, text in top.items() if text), "nodes:"]
    for name, node in network.nodes.items():
        lines.append(f"  {scalar(name)}:")
        lines += [f"    {key}: {scalar(getattr(node, key))}" for key in ("label", "description") if getattr(node, key)]
        lines += [f"    {key}: {_list(getattr(node, key))}" for key in ("states", "parents") if getattr(node, key)]
        if node.scores is not None:
            lines.append(f"    scores: {_numbers(node.scores)}")
        if node.bands is not None:
            bands = (f"{scalar(state)}: {band}" for state, band in shown_bands(node.bands).items())
            lines.append(f"    bands: {{{', '.join(bands)}}}")
        if name not in apart and not written_cpt(network, name).is_default:
            lines += ["    cpt:", *(f"      {line}" for line in _cpt(network, name, cases))]
    return _text([*lines, f"inputs: {_list(network.inputs)}", f"outputs: {_list(network.outputs)}"])
