"""Update CPTs from cases, with the expert's rows as the prior."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnsoc.bayes import pgmpy_bridge
from bnsoc.bayes.cases import Cases, encode_frame
from bnsoc.bayes.network import Network
from bnsoc.bayes.table import row_name
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, notify
from bnsoc.core.names import listing

MOST_ROUNDS = 1000
SETTLED = 1e-8


class Fit(NamedTuple):
    network: Network
    """Each row's confidence has grown by its number of cases."""
    cases: Mapping[str, Floats]
    """The cases behind each row: an expected number where there were blanks."""
    rounds: int
    """Of EM; 0 where every case was complete."""

    def rows(self) -> pd.DataFrame:
        records = [
            (node, row_name(self.network.parent_states(node), row), self.cases[node][row], table.confidence[row])
            for node, table in self.network.tables.items()
            for row in table.rows()
        ]
        return pd.DataFrame(records, columns=["node", "row", "cases", "confidence"])


def fit(network: Network, cases: pd.DataFrame, confidence: float | None = None) -> Fit:
    """Each row becomes (confidence x row + counts) / (confidence + cases). `confidence` serves rows that state none."""
    if confidence is not None and not 0 < confidence < np.inf:
        raise BnsocError(f"confidence must be a number of cases above 0, not {confidence}")
    worth = {node: table.confidence_or(confidence) for node, table in network.tables.items()}
    if unstated := [node for node, rows in worth.items() if np.isnan(rows).any()]:
        raise BnsocError(f"rows of {listing(unstated)} state no confidence: say what one is worth with --confidence N")
    columns = encode_frame(network.nodes, cases)
    if not columns or cases.empty:
        raise BnsocError("there are no cases to learn from: the table needs rows, and columns named as nodes")
    tally = pd.DataFrame(columns).value_counts(sort=False)
    distinct = Cases.of(len(tally), {node: tally.index.get_level_values(node).to_numpy() for node in columns})
    seen = tally.to_numpy(float)
    prior = {node: table.probabilities * worth[node][..., None] for node, table in network.tables.items()}
    if len(columns) == len(network.nodes) and not distinct.blanks:
        fitted, rounds = network.with_probabilities(pgmpy_bridge.bayesian_estimate(network, distinct, seen, prior)), 0
    else:
        fitted, rounds = _expectation_maximisation(network, distinct, seen, prior)
    counts = {node: values.sum(axis=-1).round(6) for node, values in _counts(fitted, distinct, seen).items()}
    nodes = {}
    for name, table in fitted.tables.items():
        source = f"{table.source} Updated from {len(cases):,} cases.".strip()
        updated = dataclasses.replace(table, confidence=np.asarray(worth[name] + counts[name]), source=source)
        nodes[name] = network.nodes[name].model_copy(update={"cpt": updated})
    kept = {key: getattr(network, key) for key in ("name", "description", "inputs", "outputs")}
    return Fit(Network(nodes, **kept), counts, rounds)


def _counts(network: Network, cases: Cases, seen: Floats) -> dict[str, Floats]:
    """The expected number of cases at each entry is the entry times the log-likelihood's derivative by it."""
    derivatives, _ = network.engine.log_derivatives(cases, seen)
    return {node: table.probabilities * derivatives[node] for node, table in network.tables.items()}


def _expectation_maximisation(
    network: Network, cases: Cases, seen: Floats, prior: Mapping[str, Floats]
) -> tuple[Network, int]:
    impossible = seen[np.isinf(network.engine.log_derivatives(cases, seen)[1])].sum()
    if impossible:
        # EM never leaves a zero, so it would ignore the very cases that contradict the expert.
        notify("%s cases are impossible under the present tables, so their zeros may move.", f"{impossible:,.0f}")
        rows = {node: table.probabilities for node, table in network.tables.items()}
        network = network.with_probabilities({node: 0.99 * old + 0.01 / old.shape[-1] for node, old in rows.items()})
    for rounds in range(1, MOST_ROUNDS + 1):
        totals = {node: prior[node] + counts for node, counts in _counts(network, cases, seen).items()}
        rows = {node: total / total.sum(axis=-1, keepdims=True) for node, total in totals.items()}
        change = max(np.abs(rows[node] - table.probabilities).max() for node, table in network.tables.items())
        network = network.with_probabilities(rows)
        if change < SETTLED:
            return network, rounds
    notify("EM stopped after %s rounds, with entries still moving by %.2g a round.", f"{MOST_ROUNDS:,}", change)
    return network, MOST_ROUNDS
