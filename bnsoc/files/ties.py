"""Influence graphs from files: edge lists, matrices, and the formats that networkx reads."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnsoc.bayes.cases import place_of_row
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, Place, at, notify
from bnsoc.core.names import fold, listing, nearest
from bnsoc.core.numbers import is_number
from bnsoc.files import tables
from bnsoc.files.disk import label, read_bytes
from bnsoc.files.formats.markup import parse_xml
from bnsoc.graphs.edge_list import EdgeList

MOST_MEGABYTES = 256
_SOURCE, _TARGET, _WEIGHT = ("source", "from"), ("target", "to"), ("weight",)


def read_ties(path: Path, directed: bool | None) -> EdgeList:
    if path.suffix.lower() in (".graphml", ".gexf", ".gml"):
        return _through_networkx(path, directed)
    if directed is None:
        raise BnsocError("say `directed: true` (the source influences the target) or `directed: false` (both ways)")
    frame = tables.read_table(path, (*_SOURCE, *_TARGET, *_WEIGHT))
    ends = [frame[tables.required_column(frame, *names)] for names in (_SOURCE, _TARGET)]
    if frame.empty:
        raise BnsocError("the edge list has no rows", Place(frame.attrs["file"]))
    for column in ends:
        tables.require_filled(column)
    weight = tables.column_named(frame, *_WEIGHT)
    if others := [name for name in frame.columns if name not in (ends[0].name, ends[1].name, weight)]:
        if weight is None and (close := nearest("weight", others)):
            raise BnsocError(f"the column {close!r} nearly matches `weight`: spell it so", Place(frame.attrs["file"]))
        notify("%s: only source, target and weight are read, not %s.", frame.attrs["file"], listing(others))
    names = [column.cat.categories for column in ends]
    positions, ids = pd.factorize(names[0].append(names[1]))
    positions = positions.astype(np.int32)
    source, target = positions[: len(names[0])][ends[0].array.codes], positions[len(names[0]) :][ends[1].array.codes]
    weights = None if weight is None else tables.weights_in(frame[weight])
    return EdgeList(ids, source, target, weights, directed, frame.attrs["file"], frame.index.to_numpy())


def _through_networkx(path: Path, directed: bool | None) -> EdgeList:
    import networkx as nx

    data, place, kind = read_bytes(path, MOST_MEGABYTES), Place(label(path)), path.suffix.lower()
    if kind != ".gml":
        parse_xml(data, place.file)  # refuses entities, and gives a fault its line
    try:
        graph: Any = _gml(data) if kind == ".gml" else getattr(nx, f"read_{kind[1:]}")(io.BytesIO(data))
    except Exception as error:  # networkx's readers raise many kinds, RecursionError among them
        raise BnsocError(f"cannot read this as {kind[1:].upper()}: {str(error)[:200]}", place) from None
    if directed is not None and directed != graph.is_directed():
        raise BnsocError(f"the file says `directed` is {str(not directed).lower()}: leave that key out", place)
    with at(place):
        return EdgeList.from_networkx(graph, place.file)


def _gml(data: bytes) -> Any:
    import networkx as nx

    graph = nx.parse_gml(data.decode("utf-8-sig"), label=None)
    labels = dict(graph.nodes(data="label"))
    named = None not in labels.values() and len(set(map(str, labels.values()))) == len(labels)
    return nx.relabel_nodes(graph, labels) if named else graph


def read_matrix(path: Path) -> tuple[Floats, pd.Index | None]:
    """A square of numbers, and the ids where it has them along its top and its side."""
    file = label(path)
    rows = [(number, [cell.strip() for cell in row]) for number, row in enumerate(tables.read_grid(path), 1)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    if not rows:
        raise BnsocError("the file holds no matrix", Place(file))
    used = [column for column, cell in enumerate(rows[-1][1]) if cell]
    while len(used) > 1 and len(rows) > 1 and sum(map(bool, rows[0][1])) < max(len(used) - 1, 2):
        rows.pop(0)  # a title
    rows = [(number, cells[used[0] :] + [""] * (used[-1] + 1 - len(cells))) for number, cells in rows]
    top = [cell for cell in rows[0][1] if cell]
    ids = None
    if not is_number(rows[0][1][0]) and len(rows) == len(used) > 1:
        (_, header), *rows = rows
        ids = [cells[0] for _, cells in rows]
        if [fold(name) for name in header[1:] if name] != [fold(name) for name in ids]:
            raise BnsocError("the names along the top and down the side must be the same, in one order", Place(file))
        rows = [(number, cells[1:]) for number, cells in rows]
    elif len(rows) == len(used) + 1 and not any(map(is_number, top)):
        ids, rows = top, rows[1:]
    for number, cells in rows:
        if any(cells[len(rows) :]) or len(cells) < len(rows):
            message = f"the matrix has {len(rows)} rows, so this row needs {len(rows)} numbers"
            raise BnsocError(f"{message}, not {sum(map(bool, cells))}", Place(file, number))
    numbers = np.repeat([number for number, _ in rows], len(rows))
    column = pd.Series([cell or None for _, cells in rows for cell in cells[: len(rows)]], numbers, name="a weight")
    column.attrs["file"] = file
    if ids and len(set(ids)) < len(ids):
        raise BnsocError("a name is given twice", place_of_row(column, 0))
    return tables.weights_in(column).reshape(len(rows), len(rows)), ids and pd.Index(ids)
