"""Exhaustive scenario tables."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from bnsoc.bayes.cases import Cases, EngineName, NodeNames, Nodes, Settings, encode, grid
from bnsoc.bayes.outputs import named_output, outputs_of
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, TooLargeError, notify
from bnsoc.core.names import listing

MAX_SCENARIOS = 20_000_000
TIE = 1e-9


class Answering(Protocol):
    """What a scenario table needs of a network."""

    nodes: Nodes
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def node_names(self, names: NodeNames, default: Iterable[str] = ()) -> tuple[str, ...]: ...

    def posteriors(self, cases: Cases, nodes: tuple[str, ...], engine: EngineName) -> dict[str, Floats]: ...

    def impossible(self, cases: Cases, case: int) -> BnsocError: ...


def scenario_table(
    network: Answering,
    evidence: Settings,
    vary: NodeNames,
    outputs: NodeNames,
    probabilities: bool,
    best: int | None,
    worst: int | None,
    by: str | None,
    engine: EngineName,
) -> pd.DataFrame:
    nodes = network.nodes
    fixed = encode(nodes, 1, {}, evidence).observed
    inputs = network.node_names(vary, network.inputs)
    sizes = {name: len(nodes[name].states) for name in inputs if name not in fixed}
    count = math.prod(sizes.values())
    if count > MAX_SCENARIOS:
        raise TooLargeError(
            f"the {len(sizes)} inputs make {count:,} scenarios; the limit is {MAX_SCENARIOS:,}. "
            "Fix some with --set, or choose a few with --vary"
        )
    shown = outputs_of(nodes, network.node_names(outputs, network.outputs), probabilities)
    if by is not None:
        by, shown[by] = named_output(nodes, by)
    if not shown:
        raise BnsocError("name at least one output")
    # To observe a root is to set it, which also has an answer where its prior rules the state out.
    roots = (name for name in (*sizes, *fixed) if not nodes[name].parents)
    levers = [name for name in roots if not nodes[name].table.probabilities[fixed.get(name, ...)].all()]
    if levers:
        notify("The prior of %s gives a state probability 0. Its rows show what setting it would do.", listing(levers))
    cases = replace(encode(nodes, count, grid(sizes), evidence), cut=frozenset(levers))
    posteriors = network.posteriors(cases, tuple(dict.fromkeys(output.node for output in shown.values())), engine)
    columns = {name: pd.Categorical.from_codes(cases.observed[name], nodes[name].states) for name in (*inputs, *fixed)}
    results = {
        f"{name} score" if name in columns else name: out.of(posteriors[out.node]) for name, out in shown.items()
    }
    if empty := int(np.isnan(next(iter(results.values()))).sum()):
        if fixed and empty == count:
            raise network.impossible(encode(nodes, 1, {}, evidence), 0)
        notify("%s of %s scenarios are impossible and were left empty.", f"{empty:,}", f"{count:,}")
    table = pd.DataFrame(columns | results, copy=False)
    if best is None and worst is None:
        if by is not None:
            raise BnsocError("`by` ranks the table: give `best` or `worst` too")
        return table
    if by is None and len(results) > 1:
        raise BnsocError(f"say which output to rank by (--by): {listing(results)}")
    return _ranked(table, list(results)[list(shown).index(by) if by else 0], best, worst)


def _ranked(table: pd.DataFrame, by: str, best: int | None, worst: int | None) -> pd.DataFrame:
    """Tied rows share a `rank` and keep their order; `tied` counts them, shown or not."""
    count = best if worst is None else worst
    if (best is not None and worst is not None) or count is None or count < 1:
        raise BnsocError("give `best` or `worst`, as a number of rows above 0")
    table = table.dropna(subset=by)
    scores = table[by].to_numpy() * (1 if best is None else -1)
    order = np.argsort(scores, kind="stable")
    group = np.concatenate([[0], np.cumsum(np.diff(scores[order]) > TIE)])
    chosen = np.lexsort((order, group))[:count]
    tied = np.bincount(group)
    ranked = table.iloc[order[chosen]].reset_index(drop=True)
    ranked.insert(0, "rank", (np.cumsum(tied) - tied + 1)[group[chosen]], allow_duplicates=True)
    ranked.insert(len(ranked.columns), "tied", tied[group[chosen]], allow_duplicates=True)
    return ranked
