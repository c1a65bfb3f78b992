"""A study and its comparison in plain words, for the terminal and the page alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from bnsoc.core.names import listing
from bnsoc.studies.design import Outcome

if TYPE_CHECKING:
    from bnsoc.studies.study import Study


def _counted(counts: set[int], noun: str) -> str:
    span = f"{min(counts):,}" + (f" to {max(counts):,}" if len(counts) > 1 else "")
    return f"{span} {noun}" + "s" * (counts != {1})


def size_in_words(study: Study) -> str:
    variants = study.variants
    parts = [
        _counted({variant.population.size for variant in variants}, "agent"),
        _counted({variant.steps for variant in variants}, "step"),
        _counted({variant.replicates for variant in variants}, "replicate"),
    ]
    if study.sweep:
        parts.append(_counted({len(variants) // len(study.policy_names)}, "point") + " of the sweep")
    if study.uncertainty:
        parts.append(_counted({study.uncertainty.draws}, "draw") + " of the CPTs")
    return listing([*parts, f"seed {study.seed}"])


def outcome_in_words(outcome: Outcome) -> str:
    return f"{outcome.measure} {'averaged over all steps' if outcome.over == 'mean' else 'at the last step'}"


def verdict(study: Study, comparison: pd.DataFrame) -> str:
    assert study.outcome
    outcome, maximise = outcome_in_words(study.outcome), study.outcome.goal == "max"
    if comparison["mean"].isna().any():
        return f"{outcome} has no value in some runs, so the policies cannot be ranked."
    best = comparison.loc[comparison["mean"].idxmax() if maximise else comparison["mean"].idxmin()]
    if len(comparison) == 1:
        return f"{outcome} is {best['mean']:.4g}."
    level = comparison["policy"][comparison["mean"] == best["mean"]]
    extreme = f"the {'highest' if maximise else 'lowest'} {outcome}, {best['mean']:.4g}"
    if len(level) > 1:
        return f"The policies {listing(level)} tie for {extreme}."
    if pd.isna(best["low"]):
        return f"The policy {best['policy']} has {extreme}, but one run cannot say how sure that is."
    sure = "over 99%" if best["p_best"] > 0.99 else f"{best['p_best']:.0%}"
    basis = "given the doubt about the CPTs" if study.uncertainty else "taking the model's numbers as exact"
    return f"The policy {best['policy']} has {extreme}. Its chance of being best is {sure}, {basis}."
