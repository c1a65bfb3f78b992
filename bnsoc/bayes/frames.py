"""CPTs and posteriors as the DataFrames that users hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnsoc.bayes.cases import Cases, Nodes, Settings, encode, encode_frame
from bnsoc.core.arrays import Floats
from bnsoc.core.columns import place_of_row
from bnsoc.core.errors import BnsocError, ImpossibleEvidenceError, Place, notify
from bnsoc.core.names import find, listing


def cpt_frame(nodes: Nodes, name: str) -> pd.DataFrame:
    node = nodes[name]
    labels = [nodes[parent].states for parent in node.parents]
    rows = pd.MultiIndex.from_product(labels, names=list(node.parents)) if labels else None
    rows = rows.get_level_values(0) if rows is not None and len(labels) == 1 else rows
    return pd.DataFrame(node.table.probabilities.reshape(-1, len(node.states)), rows, list(node.states), copy=True)


def cpt_from_frame(nodes: Nodes, name: str, frame: pd.DataFrame) -> dict[str, Any]:
    """An edited `cpt_frame`, with all else that the node's CPT says."""
    labels, old = cpt_frame(nodes, name), nodes[name].table
    parents, named = list(nodes[name].parents), [find(level, nodes) for level in frame.index.names]
    if len(parents) > 1 and sorted(map(str, named)) == sorted(parents):
        frame = frame.reorder_levels([*map(named.index, parents)])
    elif any(own and [own] != parents[at : at + 1] for at, own in enumerate(named)):
        raise BnsocError(f"the rows of the table must be by {listing(parents) or 'no node'}, and its columns by {name}")
    if isinstance(frame.index, pd.MultiIndex) and frame.index.nlevels == 1:
        frame = frame.set_axis(frame.index.get_level_values(0))
    if set(frame.index) != set(labels.index) or set(frame.columns) != set(labels.columns) or frame.size != labels.size:
        raise BnsocError(f"the table must have the rows and columns of `cpt({name!r})`")
    rows = frame.reindex_like(labels).to_numpy(float).reshape(old.probabilities.shape)
    return {"table": rows, "confidence": old.confidence, "source": old.source, "monotone": old.monotone}


def cases_from_frame(
    nodes: Nodes, frame: pd.DataFrame, evidence: Settings, do: Settings, likelihood: Settings, distribution: Settings
) -> Cases:
    if not isinstance(frame, pd.DataFrame):
        raise BnsocError("`cases` must be a DataFrame; `query` answers a single case")
    for rows in (rows for given in (likelihood, distribution) for rows in (given or {}).values()):
        if isinstance(rows, pd.DataFrame) and not rows.index.equals(frame.index):
            raise BnsocError("a DataFrame of weights must have the index of `cases`, in the same order")
    return encode(nodes, len(frame), encode_frame(nodes, frame), evidence, do, likelihood, distribution)


def posterior_frame(
    nodes: Nodes, frame: pd.DataFrame, cases: Cases, posteriors: Mapping[str, Floats], strict: bool
) -> pd.DataFrame:
    """A row for each of `frame`. An impossible one is refused if `strict`, and otherwise left empty."""
    parts = list(posteriors.values())
    values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    empty = np.isnan(values[0])
    if empty.any():
        if strict:
            first = int(empty.argmax())
            raise impossible_case(nodes, cases, first, place_of_row(frame, first))
        notify("%s of %s cases are impossible and were left empty.", f"{empty.sum():,}", f"{len(frame):,}")
    names = [f"{node}={state}" for node in posteriors for state in nodes[node].states]
    return pd.DataFrame(values.T, frame.index, names, copy=False)


def impossible_case(nodes: Nodes, cases: Cases, case: int, place: Place | None = None) -> ImpossibleEvidenceError:
    return ImpossibleEvidenceError(f"the evidence is impossible (probability 0): {cases.describe(nodes, case)}", place)
