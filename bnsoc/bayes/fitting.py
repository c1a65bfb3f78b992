"""Update CPTs from cases, with the expert's rows as the prior."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnsoc.bayes import pgmpy_bridge
from bnsoc.bayes.cases import BLANK, Cases, encode_frame
from bnsoc.bayes.network import Network
from bnsoc.bayes.relevance import arcs_of, beyond
from bnsoc.bayes.table import row_name, row_subject
from bnsoc.bayes.uncertainty import require_confidence
from bnsoc.bayes.written import in_own_orders
from bnsoc.core.arrays import Floats, Ints
from bnsoc.core.columns import weight_column, weights_in
from bnsoc.core.errors import MAX_REPORTED, BnsocError, notify
from bnsoc.core.names import counted, listing
from bnsoc.core.progress import Progress, silent, tracking

MAX_ROUNDS = 1000
SETTLED = 1e-8


class Tally(NamedTuple):
    """Distinct cases that cut the same nodes, and how many times each was seen."""

    cases: Cases
    seen: Floats


class Fit(NamedTuple):
    """What `fit` returns."""

    network: Network
    """Each row's confidence has grown by the cases in which the node and all its parents were observed."""
    cases: Mapping[str, Floats]
    """The cases behind each row: an expected number where there were blanks."""
    rounds: int
    """Of EM; 0 where every case was complete."""
    observed: Mapping[str, Floats]
    """Those of the cases behind each row that raised its confidence."""
    total: float
    """How many cases there were, by weight."""

    def rows(self) -> pd.DataFrame:
        """Each CPT row, with the cases behind it and its new confidence."""
        records = [
            (node, row_name(self.network.parent_states(node), row), self.cases[node][row], table.confidence[row])
            for node, table in self.network.tables.items()
            for row in table.rows()
        ]
        return pd.DataFrame(records, columns=["node", "row", "cases", "confidence"])

    def unraised(self) -> list[str]:
        """The rows whose confidence is as it was, since no case shows their node together with all its parents."""
        names = []
        for node, observed in self.observed.items():
            parents = self.network.parent_states(node)
            if parents and not observed.any():
                names.append(f"every row of {node}")
            else:
                names += [row_subject(node, parents, row) for row in np.argwhere(observed == 0)]
        return names


def fit(
    network: Network,
    cases: pd.DataFrame,
    confidence: float | None = None,
    progress: Progress | bool = False,
    *,
    weight: str | None = None,
) -> Fit:
    """Update every CPT from cases: each row becomes (confidence x row + counts) / (confidence + cases).

    Args:
        network: Its rows are the prior.
        cases: A case a row and a node a column. A blank is unobserved.
        confidence: The cases that a row is worth, where it states none.
        progress: True for a bar, or a function that is told the share done.
        weight: The column that says how many cases each row stands for; by default `NumCases` or `_weight`, if any.
    """
    weights = None
    if column := weight_column(cases, weight, network.nodes):
        weights, cases = weights_in(cases[column]), cases.drop(columns=column)
        notify("Each row counts as many cases as its %s says: %s in all.", column, f"{weights.sum():,.10g}")
    columns = encode_frame(network.nodes, cases)
    if not columns or cases.empty:
        raise BnsocError("there are no cases to learn from: the table needs rows, and columns named as nodes")
    with tracking(progress, "Fitting") as tell:
        fitted = fit_encoded(network, [tallied(columns, weights)], confidence, progress=tell)
    if flattened := [node for node in network.nodes if _has_form(network, node) > _has_form(fitted.network, node)]:
        notify("Each row of %s is fitted alone, so a table replaces the ladder or noisy-MAX.", listing(flattened))
    if fitted.rounds and (unraised := fitted.unraised()):
        more = f"; and {len(unraised) - MAX_REPORTED:,} more" * (len(unraised) > MAX_REPORTED)
        notify(
            "The data could not raise the confidence of these rows, as no case shows the node and its parents: %s.",
            "; ".join(unraised[:MAX_REPORTED]) + more,
        )
    return fitted


def _has_form(network: Network, node: str) -> bool:
    written = network.tables[node].origin
    return bool(written and written.form)


def tallied(columns: Mapping[str, Ints], weights: Floats | None = None) -> Tally:
    frame = pd.DataFrame(columns)
    tally = pd.Series(1.0 if weights is None else weights, frame.index).groupby([frame[node] for node in frame]).sum()
    tally = tally[tally > 0]
    observed = {node: tally.index.get_level_values(level).to_numpy() for level, node in enumerate(columns)}
    return Tally(Cases.of(len(tally), observed), tally.to_numpy(float))


def fit_encoded(
    network: Network,
    tallies: Sequence[Tally],
    confidence: float | None = None,
    held: Collection[str] = (),
    progress: Progress = silent,
) -> Fit:
    """As `fit`. The tables of `held` nodes, and of those that all cases cut, stay and need no confidence."""
    require_confidence(confidence)
    fixed = frozenset.intersection(*(cases.cut for cases, _ in tallies)).union(held)
    free = {node: table for node, table in network.tables.items() if node not in fixed}
    total = float(sum(seen.sum() for _, seen in tallies))
    worth = {node: table.confidence_or(confidence) for node, table in free.items()}
    if unstated := [node for node, rows in worth.items() if np.isnan(rows).any()]:
        raise BnsocError(f"rows of {listing(unstated)} state no confidence: say what one is worth with --confidence N")
    if not total or not free:
        raise BnsocError("there are no cases to learn from: every weight is 0" if free else "no table is left to fit")
    prior = {node: table.probabilities * worth[node][..., None] for node, table in free.items()}
    observed = {node: np.sum([_observed(network, node, *tally) for tally in tallies], axis=0) for node in free}
    (cases, seen), *others = tallies
    if len(free) == len(cases.observed) == len(network.nodes) and not (others or cases.blanks):
        probabilities, rounds = pgmpy_bridge.bayesian_estimate(network.nodes, cases, seen, prior), 0
        fitted = network.with_probabilities(probabilities)
    else:
        fitted, rounds = _expectation_maximisation(network, tallies, prior, progress)
    counts = {node: values.sum(axis=-1).round(6) for node, values in expected_counts(fitted, tallies)[0].items()}
    nodes, updated_from = dict(network.nodes), f"Updated from {counted(total, 'case')}."
    informed = {node for cases, _ in tallies for node in _informed(network, cases)}
    for name in free:
        table, touched = fitted.tables[name], counts[name].any() and name in informed
        if not touched and not np.isnan(network.tables[name].confidence).any():
            continue  # a ladder that learnt nothing stays one, and is still drawn as its few rows
        source = f"{table.source.strip().removesuffix('.')}. {updated_from}".lstrip(". ") if touched else table.source
        updated = dataclasses.replace(table, confidence=np.asarray(worth[name] + observed[name]), source=source)
        nodes[name] = network.nodes[name].model_copy(update={"cpt": in_own_orders(updated, network, name)})
    kept = {key: getattr(network, key) for key in ("name", "description", "inputs", "outputs")}
    return Fit(Network(nodes, **kept), counts, rounds, observed, total)


def _informed(network: Network, cases: Cases) -> set[str]:
    """The nodes whose tables the cases say anything about: those that some case shows, and their ancestors."""
    informed = {node for node, codes in cases.observed.items() if node not in cases.blanks or (codes != BLANK).any()}
    informed.update(cases.weights)
    return informed | beyond(arcs_of(network.nodes, cases.cut), informed)


def _observed(network: Network, node: str, cases: Cases, seen: Floats) -> Floats:
    """Expected counts mostly echo the prior where values are missing, so only these may add to a row's confidence."""
    family, totals = (*network.nodes[node].parents, node), np.zeros(network.tables[node].probabilities.shape)
    if node not in cases.cut and all(member in cases.observed for member in family):
        codes = np.array([cases.observed[member] for member in family])
        complete = (codes != BLANK).all(axis=0)
        np.add.at(totals, tuple(codes[:, complete]), seen[complete])
    return totals.sum(axis=-1)


def expected_counts(network: Network, tallies: Sequence[Tally]) -> tuple[dict[str, Floats], Floats]:
    """The expected cases at each entry (the entry times the log-likelihood's derivative), and each log P(case)."""
    counts, logs = {node: np.zeros(table.probabilities.shape) for node, table in network.tables.items()}, []
    for cases, seen in tallies:
        derivatives, own = network.engine.log_derivatives(cases, seen)
        logs.append(own)
        # Above a node that is cut, the counts of a hidden one would only echo its table.
        for node in _informed(network, cases) - cases.cut if cases.cut else counts:
            counts[node] += network.tables[node].probabilities * derivatives[node][0]
    return counts, np.concatenate(logs)


def _expectation_maximisation(
    network: Network, tallies: Sequence[Tally], prior: Mapping[str, Floats], progress: Progress
) -> tuple[Network, int]:
    """After every two rounds it leaps along their path, and keeps the leap if that does no harm (SQUAREM)."""
    seen = np.concatenate([tally.seen for tally in tallies])
    ends = np.cumsum([rows.size for rows in prior.values()])[:-1]
    pseudo_counts = np.concatenate([rows.ravel() for rows in prior.values()])

    def as_network(entries: Floats) -> Network:
        parts = zip(prior.items(), np.split(entries, ends), strict=True)
        return network.with_probabilities({node: part.reshape(rows.shape) for (node, rows), part in parts})

    def improve(entries: Floats) -> tuple[Floats, float]:
        """The entries after one round, and the log posterior of those before it."""
        counts, logs = expected_counts(as_network(entries), tallies)
        totals = (prior[node] + counts[node] for node in prior)
        improved = np.concatenate([(total / total.sum(axis=-1, keepdims=True)).ravel() for total in totals])
        return improved, seen @ np.where(beyond_help, 0, logs) + pseudo_counts @ np.log(
            np.where(pseudo_counts > 0, entries, 1)
        )

    entries = np.concatenate([network.tables[node].probabilities.ravel() for node in prior])
    if impossible := seen[np.isinf(expected_counts(network, tallies)[1])].sum():
        # EM never leaves a zero, so it would ignore the very cases that contradict the expert.
        notify("The present tables make %s impossible, so their zeros may move.", counted(impossible, "case"))
        entries = 0.99 * entries + 0.01 / np.concatenate(
            [np.full(rows.size, rows.shape[-1]) for rows in prior.values()]
        )
    beyond_help = np.isinf(expected_counts(as_network(entries), tallies)[1])  # impossible under a table that is held
    for rounds in range(2, MAX_ROUNDS, 3):
        once, _ = improve(entries)
        twice, merit = improve(once)
        change = np.abs(twice - once).max()
        if change < SETTLED:
            return as_network(twice), rounds
        progress(max(np.log(change) / np.log(SETTLED), rounds / MAX_ROUNDS))
        step, bend = once - entries, twice - 2 * once + entries
        length = min(max(np.linalg.norm(step) / (np.linalg.norm(bend) or np.inf), 1), 100)
        while length > 1.1 and (entries + 2 * length * step + length**2 * bend < twice / 1000).any():
            length = (length + 1) / 2
        leapt, merit_of_leap = improve(entries + 2 * length * step + length**2 * bend if length > 1.1 else twice)
        entries = leapt if merit_of_leap >= merit else twice
    notify("EM stopped after %s rounds, with entries still moving by %.2g a round.", f"{MAX_ROUNDS:,}", change)
    return as_network(entries), MAX_ROUNDS
