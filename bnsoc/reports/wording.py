"""A study and its comparison in plain words, for the terminal and the page alike."""

import itertools
import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from bnsoc.analysis.comparison import costs_of, frontier, is_unchanged, leaders
from bnsoc.analysis.results import Results
from bnsoc.bayes.uncertainty import moved_means
from bnsoc.core.names import counted, listing
from bnsoc.reports.cautions import cautions
from bnsoc.reports.measure_words import capitalised, in_series, rounded
from bnsoc.rules.diffusion import Diffusion
from bnsoc.studies.drawn_graphs import Recipe
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.spec import Outcome

MIN_TO_JUDGE = 10
"""Draws."""
_OF_A_CHOICE = (
    *(f"{name}{end}" for name in ("difference", "net_difference") for end in ("", "_low", "_high")),
    "cost_per_unit",
    "p_best",
)
_OVER = {"mean": "averaged over all steps", "final": "at the last step", "max": "at its peak"}


def _counted(counts: set[int], noun: str) -> str:
    return f"{min(counts):,} to " * (len(counts) > 1) + counted(max(counts), noun)


def size_in_words(study: ResolvedStudy) -> str:
    variants = study.variants
    parts = [
        _counted({variant.population.size for variant in variants}, "agent"),
        _counted({variant.steps for variant in variants}, "step"),
        _counted({variant.replicates for variant in variants}, "replicate"),
    ]
    if study.spec.sweep:
        parts.append(counted(len(variants) // len(study.policy_names), "point") + " of the sweep")
    if study.spec.uncertainty:
        parts.append(counted(study.spec.uncertainty.draws, "draw") + " of the posterior" * calibrated(study))
    return listing([*parts, f"seed {study.spec.seed}"])


def calibrated(study: ResolvedStudy) -> bool:
    return bool(study.spec.uncertainty and study.spec.uncertainty.posterior is not None)


def outcome_in_words(outcome: Outcome) -> str:
    return f"{outcome.measure} {_OVER[outcome.over]}"


def what_is_counted(study: ResolvedStudy) -> str:
    """One sentence on what the intervals and the chance of being best take in, and what they take as given."""
    variants, uncertainty = study.first_point, study.spec.uncertainty
    single = variants[0].replicates == 1 and "replicates" not in study.spec.sweep
    if single and not uncertainty:
        return "One replicate gives no intervals: it cannot tell how much of this is chance."
    tables = [table for one in variants if one.network for table in one.network.tables.values()]
    stated = [~np.isnan(table.confidence) for table in tables]
    all_rows = bool(uncertainty and (uncertainty.confidence or all(rows.all() for rows in stated)))
    some_rows = bool(tables and uncertainty and (all_rows or any(rows.any() for rows in stated)))
    parameters = len(uncertainty.parameters) if uncertainty else 0
    surveyed = any(one.population.answers for one in variants)
    kinds = [graph.kind for one in variants for graph in one.graphs.values() if isinstance(graph, Recipe)]
    counts = {
        "all the chance of a single run" if single else "chance": True,
        "the random graphs": any(one.random_graphs for one in variants),
        "doubt about the CPTs" if all_rows else "the CPT rows that have a confidence": some_rows,
        counted(parameters, "uncertain parameter"): parameters,
        "the survey's sampling error": any(one.reweights for one in variants),
    }
    given = {
        "the other CPT rows" if some_rows else "the CPTs": tables and not all_rows,
        f"the rule's {'other ' * bool(parameters)}numbers": True,
        "the survey": surveyed and not any(one.reweights for one in variants),
        "the fixed graphs": any(getattr(kind, "fixed", False) for kind in kinds),
        "the worth": study.spec.outcome and study.spec.outcome.worth,
        "the model's structure": True,
    }
    after = ", as calibrated to the data" * calibrated(study)
    doubted, exact = (in_series([phrase for phrase in phrases if phrases[phrase]]) for phrases in (counts, given))
    return f"The intervals count {doubted}{after}; they take {exact} as exact."


def remarks(result: Results) -> list[str]:
    """What a reader of the comparison should know: idle policies, likely slips, and seedings that fell short."""
    study = result.study
    said = _idle_policies(result) if study.spec.outcome and len(study.policy_names) > 1 else []
    said += cautions(study)
    said += [f"{capitalised(line)}." for line in study.unequal_steps()]
    if (network := study.variants[0].network) and study.spec.uncertainty and not calibrated(study):
        said += [f"Note that {moved.message}." for moved in moved_means(network, study.spec.uncertainty.confidence)]
    seedings = result.seedings()
    short = seedings[seedings["reached"] < seedings["asked"]]
    for (policy, key), rows in short.groupby(["policy", "seeding"], sort=False):
        whose = f"Under {policy}, the" if study.spec.policies else "The"
        reached, asked = rows["reached"].mean(), rows["asked"].mean()
        counts = [_plain(count, beside=[10 * (asked - reached)]) for count in (reached, asked)]
        points = len(study.variants) // len(study.policy_names)
        where = f", at {len(rows):,} of {points:,} points" * (points > 1)
        said.append(
            f"{whose} seeding of {seeded_name(key)} reached {counts[0]} agents on average, not {counts[1]}{where}."
        )
    return said + _never_triggered(result, seedings)


def _never_triggered(result: Results, seedings: pd.DataFrame) -> list[str]:
    rules, said = {variant.policy: variant.base_rule for variant in result.study.first_point}, []
    for (policy, key), asked in seedings.groupby(["policy", "seeding"], sort=False)["asked"].max().items():
        if not asked and isinstance(rule := rules[policy], Diffusion) and key in rule.triggered():
            whose = f"Under {policy}, the" if result.study.spec.policies else "The"
            said.append(f"{whose} seeding of {seeded_name(key)} waits for its `when`, and began in no replicate.")
    return said


def _idle_policies(result: Results) -> list[str]:
    baseline, *others = result.study.policy_names
    same = np.concatenate([[is_unchanged(one.outcomes), is_unchanged(one.costs)] for one in result.payoffs()], axis=1)
    return [
        f"The policy {policy} changes nothing{'' if cost else ' but the cost'}: "
        f"its outcome is that of {baseline} in every run."
        for policy, (outcome, cost) in zip(others, np.transpose(same.all(axis=1))[1:], strict=True)
        if outcome
    ]


def _plain(value: float, beside: Iterable[float] = ()) -> str:
    text = rounded(value, beside)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def money(value: float, beside: Iterable[float] = ()) -> str:
    """A cost, a worth or a net benefit, none of which has a named unit."""
    return _plain(value, beside)


def money_between(low: float, high: float) -> str:
    return " to ".join(money(end, [10 * (high - low)]) for end in (low, high))


def chance_words(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def enough_runs(study: ResolvedStudy) -> bool:
    """Whether the verdict trusts a chance of being best, where the comparison has one."""
    return (study.variants[0].draws or MIN_TO_JUDGE) >= MIN_TO_JUDGE


def may_agree_by_luck(replicates: int, rows: pd.DataFrame) -> bool:
    """Where a spread either dies out or takes off, two replicates favour one of two equal policies 1 time in 8."""
    return replicates == 2 and bool((rows["high"] > rows["low"]).any())


def leading_chance(study: ResolvedStudy, rows: pd.DataFrame, level: list[str]) -> float:
    """That one of the policies that lead is best, at one point; NaN where the runs are too few to say."""
    if not level or not enough_runs(study):
        return np.nan
    return float(rows["p_best"].to_numpy()[rows["policy"].isin(level)].sum())


def hedged_chance(chance: float, replicates: int, rows: pd.DataFrame) -> str:
    return chance_words(chance) + ", though two replicates may agree by luck" * may_agree_by_luck(replicates, rows)


def seeded_name(key: str) -> str:
    """From a seeding's dotted key to its message or node and, after the first seeding, its number."""
    if not (found := re.fullmatch(r"rule\.[^.]+\.(.+)\.seeds\.(\d+)", key)):
        return key  # a rule of one's own may have any key
    name, number = found.groups()
    return name if number == "0" else f"{name} (number {int(number) + 1})"


def verdict(result: Results) -> str:
    """Of a study without a sweep."""
    study, comparison = result.study, result.compare()
    assert study.spec.outcome
    outcome, maximise = outcome_in_words(study.spec.outcome), study.spec.outcome.goal == "max"
    level = leaders(comparison, maximise)
    if not level:
        return f"{outcome} has no value in some runs, so the policies cannot be ranked."
    best, priced = comparison[comparison["policy"] == level[0]].iloc[0], "net_benefit" in comparison
    if len(comparison) == 1:
        return f"{outcome} is {best['mean']:.4g}" + (
            f", for a net benefit of {money(best['net_benefit'])}." if priced else "."
        )
    if not priced:
        extreme = f"the {'highest' if maximise else 'lowest'} {outcome}, {best['mean']:.4g}"
    else:
        lead = f", which is {money(best['net_difference'])} more than with {study.policy_names[0]}"
        extreme = f"the highest net benefit, {money(best['net_benefit'])}{lead * (study.policy_names[0] not in level)}"
    if len(level) > 1:
        said = f"The policies {listing(level)} tie for {extreme}."
    else:
        said = f"The policy {level[0]} has {extreme}."
    chance = leading_chance(study, comparison, level)
    if np.isnan(chance):
        needed = "`replicates` must be 2" if enough_runs(study) else f"`draws` must be {MIN_TO_JUDGE}"
        return f"{said}\nThere are too few runs to say how sure that is: {needed} or more."
    if len(level) == len(comparison):
        return said
    whose = "The chance that one of them is best" if len(level) > 1 else "Its chance of being best"
    said += f"\n{whose} is {hedged_chance(chance, study.variants[0].replicates, comparison)}."
    likeliest = comparison.iloc[comparison["p_best"].argmax()]
    if likeliest["policy"] not in level and likeliest["p_best"] > chance + 0.01:
        higher = chance_words(likeliest["p_best"])
        said += f" That of {likeliest['policy']} is higher, {higher}, but it does less well on average."
    return said


def best_by_worth(result: Results) -> list[tuple[float, str]]:
    """At the first point: as the worth rises from 0, the worth at which each policy in turn becomes the best."""
    first = next(result.payoffs())
    benefits, costs = (runs[0].mean(axis=(1, 2)) for runs in (first.benefits, first.costs))
    steps = [] if np.isnan(benefits).any() else frontier(benefits, costs)
    return [(worth, result.study.policy_names[policy]) for worth, policy in steps]


def worth_words(steps: list[tuple[float, str]], name: Callable[[str], str] = str) -> str:
    """A sentence from `best_by_worth`."""
    if len(steps) == 1:
        return f"Whatever the outcome is worth, {name(steps[0][1])} has the highest net benefit."
    spans = [f"{name(steps[0][1])} up to a worth of {money(steps[1][0])}"]
    spans += [f"{name(policy)} from there to {money(end)}" for (_, policy), (end, _) in itertools.pairwise(steps[1:])]
    return f"Net benefit is highest with {in_series([*spans, f'{name(steps[-1][1])} above that'], most=len(steps))}."


def has_costs_to_weigh(result: Results) -> bool:
    """Whether there is a choice between policies that differ in cost."""
    count = len(result.study.policy_names)
    return bool(result.study.spec.outcome and np.ptp(costs_of(result.compare()).reshape(-1, count), axis=1).any())


def judgement(result: Results) -> str:
    """The verdict, what it counts, and the remarks, a sentence a line."""
    spec, said = result.study.spec, []
    if not spec.sweep:
        said.append(verdict(result))
    if has_costs_to_weigh(result):
        if spec.outcome and not spec.outcome.worth:
            said.append("Costs do not enter this ranking until the study gives `outcome.worth`.")
        if not spec.sweep and (steps := best_by_worth(result)):
            said.append(worth_words(steps))
    return "\n".join([*said, what_is_counted(result.study), *remarks(result)])


def information_to_show(result: Results) -> pd.DataFrame | None:
    """The value of information, for a study of one choice under uncertainty."""
    spec = result.study.spec
    if not (spec.outcome and spec.uncertainty and len(spec.policy_names) > 1) or spec.sweep:
        return None
    return None if (table := result.value_of_information())["value"].isna().any() else table


def short_keys(study: ResolvedStudy) -> dict[str, str]:
    """Swept keys without the beginning that says least, where they stay distinct."""
    short = {
        key: key.removeprefix("rule.").removeprefix("messages.") if key.count(".") > 1 else key
        for key in study.spec.sweep
    }
    return short if len(set(short.values())) == len(short) else {}


def for_reading(table: pd.DataFrame, study: ResolvedStudy) -> pd.DataFrame:
    """With swept values as typed, under short headings, and without a lone policy's difference from itself."""
    idle = [name for name in _OF_A_CHOICE if name in table and len(study.policy_names) == 1]
    swept = {key: table[key].astype(object) for key in study.spec.sweep if key in table}
    return table.assign(**swept).drop(columns=idle).rename(columns=short_keys(study))
