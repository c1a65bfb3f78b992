"""What changed between two versions of a network."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bnsoc.bayes.network import Network
from bnsoc.bayes.outputs import outputs_of
from bnsoc.bayes.scenarios import MAX_SCENARIOS
from bnsoc.bayes.table import row_name, shown
from bnsoc.core.arrays import Array
from bnsoc.core.names import listing

UNCHANGED = 1e-12


class Difference(NamedTuple):
    """What `diff` found."""

    remarks: list[str]
    """Changes other than to rows, and what could not be compared."""
    rows: pd.DataFrame
    """Rows whose numbers or `confidence` changed, the largest change first."""
    scenarios: pd.DataFrame
    """The scenarios that moved most."""


def diff(old: Network, new: Network, scenarios: int = 10) -> Difference:
    """What changed. States and parents are matched by name, so that a change of order alone is no change.

    Args:
        old: The earlier network.
        new: The later network.
        scenarios: How many of the scenarios that moved most to give.
    """
    remarks = [f"{name} was removed" for name in old.nodes if name not in new.nodes]
    remarks += [f"{name} was added" for name in new.nodes if name not in old.nodes]
    alike = [name for name in new.nodes if name in old.nodes and {*old.nodes[name].states} == {*new.nodes[name].states}]
    records = []
    for name in (name for name in new.nodes if name in old.nodes):
        before, after = old.nodes[name], new.nodes[name]
        for key in ("states", "parents"):
            was, now = getattr(before, key), getattr(after, key)
            if set(was) != set(now):
                remarks.append(f"the {key} of {name} changed from [{listing(was)}] to [{listing(now)}]")
        if name not in alike:
            continue
        if _scores(old, name) != _scores(new, name):
            remarks.append(f"the scores of {name} changed from {before.scores} to {after.scores}")
        if set(before.parents) == set(after.parents) and all(parent in alike for parent in after.parents):
            table = new.tables[name]
            was = _aligned(old.tables[name].probabilities, old, new, (*before.parents, name), (*after.parents, name))
            change = np.abs(table.probabilities - was).max(axis=-1)
            worth = _aligned(old.tables[name].confidence, old, new, before.parents, after.parents)
            reweighed = ~np.isclose(worth, table.confidence, equal_nan=True)
            for row in map(tuple, np.argwhere((change > UNCHANGED) | reweighed)):
                numbers = shown(was[row]), shown(table.probabilities[row]), change[row] * (change[row] > UNCHANGED)
                cases = f"{_cases(worth[row])} to {_cases(table.confidence[row])}" if reweighed[row] else ""
                where = str(table.place_of(row) or "")
                records.append((name, row_name(new.parent_states(name), row), *numbers, where, cases))
    rows = pd.DataFrame(records, columns=["node", "row", "old", "new", "change", "where", "confidence"])
    rows = rows.sort_values("change", ascending=False, kind="stable", ignore_index=True)
    return Difference(remarks, rows, _moved(old, new, alike, scenarios, remarks))


def _cases(confidence: float) -> str:
    return "none" if np.isnan(confidence) else f"{confidence:.6g}"


def _scores(network: Network, name: str) -> dict[str, float] | None:
    node = network.nodes[name]
    return None if node.scores is None else dict(zip(node.states, node.scores, strict=True))


def _aligned(values: Array, old: Network, new: Network, was: tuple[str, ...], now: tuple[str, ...]) -> Array:
    positions = [[old.nodes[node].states.index(state) for state in new.nodes[node].states] for node in now]
    return values.transpose([was.index(node) for node in now])[np.ix_(*positions)]


def _moved(old: Network, new: Network, alike: list[str], count: int, remarks: list[str]) -> pd.DataFrame:
    inputs = [name for name in new.inputs if name in alike]
    outputs = [name for name in new.outputs if name in alike and name not in inputs]
    columns = [name for name in outputs_of(new.nodes, outputs) if name in outputs_of(old.nodes, outputs, True)]
    combinations = np.prod([float(len(new.nodes[name].states)) for name in inputs])
    if not columns:
        return pd.DataFrame(columns=["output", "old", "new", "change"])
    if combinations * len(columns) > MAX_SCENARIOS:
        remarks.append(f"the inputs make {combinations:.3g} scenarios, so only the one without evidence is compared")
        inputs = []
    after = new.scenarios(vary=inputs, outputs=outputs)
    before = old.scenarios(vary=inputs, outputs=outputs, probabilities=True)
    rows = _aligned(
        np.arange(len(before)).reshape([len(old.nodes[n].states) for n in inputs]), old, new, *[(*inputs,)] * 2
    )
    was, now = before[columns].to_numpy()[np.ravel(rows)], after[columns].to_numpy()
    size = np.where(np.isnan(was) != np.isnan(now), np.inf, np.nan_to_num(np.abs(now - was)))
    column = size.round(12).argmax(axis=1)
    largest = size[np.arange(len(size)), column]
    top = [row for row in np.argsort(-largest.round(12), kind="stable")[:count] if largest[row] > UNCHANGED]
    cells = top, column[top]
    moves = {"output": np.array(columns)[column[top]], "old": was[cells], "new": now[cells]}
    moves["change"] = now[cells] - was[cells]
    return pd.concat([after[inputs].iloc[top].reset_index(drop=True), pd.DataFrame(moves)], axis=1)
