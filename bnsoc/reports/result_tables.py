"""A result's tables with a reader's headings and units."""

from typing import Any

import numpy as np
import pandas as pd

from bnsoc.analysis.comparison import costs_of
from bnsoc.analysis.residue import span
from bnsoc.analysis.results import Results
from bnsoc.reports.canvas import MAX_PANELS
from bnsoc.reports.curves import last_means
from bnsoc.reports.measure_words import MeasureWords, capitalised, measure_words, policy_label, rounded
from bnsoc.reports.page import MAX_ROWS, Estimate
from bnsoc.reports.result_figures import distinct_measures, main_plot
from bnsoc.reports.settings_words import Key, swept_words, value_words
from bnsoc.reports.sweeps import Sweep
from bnsoc.reports.wording import chance_words, enough_runs, money, money_between

Columns = list[tuple[str, list[Any]]]


def frame(columns: Columns) -> pd.DataFrame:
    """Headings may repeat."""
    return pd.concat([pd.Series(values, dtype=object, name=name) for name, values in columns], axis=1)


def numbers(values: Any) -> list[Estimate]:
    """With the digits that tell the greatest from the least."""
    column = list(values)
    beside = [10 * span(column)]
    return [Estimate("" if np.isnan(value) else rounded(value, beside)) for value in column]


def _labels(result: Results) -> Columns:
    study = result.study
    variants = study.variants[:MAX_ROWS]
    swept = [
        (capitalised(Key(key, variants[0]).noun), [swept_words(study, key, one.point[key]) for one in variants])
        for key in study.spec.sweep
    ]
    return [*swept, *[("Policy", [policy_label(study, one.policy) for one in variants])] * bool(study.spec.policies)]


def _estimates(words: MeasureWords, rows: pd.DataFrame, figures: int, beside: list[float]) -> list[Estimate]:
    """From columns of values and the two ends of their intervals."""
    return [
        Estimate(text, f"{low} to {high}" if row[2] > row[1] else "")
        for row in rows.to_numpy(float)
        for text, low, high in [[words.number(value, beside, figures) for value in row]]
    ]


def comparison_table(result: Results) -> pd.DataFrame:
    study, rows = result.study, result.compare().head(MAX_ROWS)
    words = measure_words(study, str(main_plot(result).measure))
    finest = [(rows["high"] - rows["low"]).median(), span(rows["mean"])]
    columns = [*_labels(result), (words.heading, _estimates(words, rows[["mean", "low", "high"]], 3, finest))]
    if len(study.policy_names) > 1:
        finest = [(rows["difference_high"] - rows["difference_low"]).max(), rows["difference"].abs().max()]
        gaps = _estimates(words, rows[["difference", "difference_low", "difference_high"]], 1, finest)
        gaps[:: len(study.policy_names)] = [Estimate("baseline")] * len(gaps[:: len(study.policy_names)])
        columns.append(("Difference", gaps))
    return frame(columns if "net_benefit" in rows else [*columns, *_chances(result, rows)])


def cost_table(result: Results, unit: str) -> pd.DataFrame:
    """`unit` is what one more of the outcome, summed over agents, is called."""
    rows, count = result.compare().head(MAX_ROWS), len(result.study.policy_names)
    columns = [*_labels(result), ("Cost", [Estimate(money(cost)) for cost in costs_of(rows)])]
    return frame([*columns, (f"Extra cost for each {unit}", _cost_per_unit(result, rows))] if count > 1 else columns)


def net_benefit_table(result: Results) -> pd.DataFrame:
    rows, count = result.compare().head(MAX_ROWS), len(result.study.policy_names)
    columns = [*_labels(result), ("Net benefit", [Estimate(money(value)) for value in rows["net_benefit"]])]
    gaps = [
        Estimate(money(gap), money_between(low, high) * (high > low)) if at % count else Estimate("baseline")
        for at, (gap, low, high) in enumerate(rows.filter(regex="^net_difference").to_numpy().tolist())
    ]
    return frame([*columns, ("Difference", gaps), *_chances(result, rows)] if count > 1 else columns)


def _cost_per_unit(result: Results, rows: pd.DataFrame) -> list[Estimate]:
    """A ratio misleads unless both its parts are positive, so the other cases are put in words."""
    count, cells = len(result.study.policy_names), []
    costs = costs_of(rows)
    for at, ratio in enumerate(rows["cost_per_unit"]):
        extra = costs[at] - costs[at - at % count]
        if at % count == 0 or np.isnan(rows["difference"][at]):
            cells.append(Estimate("" if at % count else "baseline"))
        elif np.isnan(ratio) and not span([costs[at], costs[at - at % count]]):
            cells.append(Estimate("no difference"))
        elif np.isnan(ratio):
            cells.append(Estimate("dearer for no gain" if extra > 0 else "cheaper for no loss"))
        elif ratio == 0:
            cells.append(Estimate("same cost"))
        elif ratio < 0:
            cells.append(Estimate("dearer and worse" if extra > 0 else "cheaper and better"))
        else:
            cells.append(Estimate(money(ratio), "saved for each one lost" * bool(extra < 0)))
    return cells


def _chances(result: Results, rows: pd.DataFrame) -> Columns:
    if len(result.study.policy_names) < 2 or not enough_runs(result.study) or rows["p_best"].isna().all():
        return []
    return [("Chance of being best", [Estimate("" if np.isnan(one) else chance_words(one)) for one in rows["p_best"]])]


def spread_table(result: Results) -> pd.DataFrame:
    rows, words = result.spread().head(MAX_ROWS), measure_words(result.study, str(main_plot(result).measure))
    unit = f" ({words.suffix})" if words.suffix else ""
    headings = {
        "sd_cpts": f"SD from the model's numbers{unit}",
        "sd_chance": f"SD from chance in one run{unit}",
        "standard_error": f"Standard error left by the replicates{unit}",
    }
    shares = [Estimate("" if np.isnan(share) else f"{share:.0%}") for share in rows["share_cpts"]]
    columns = [(heading, numbers(rows[name] * words.factor)) for name, heading in headings.items()]
    return frame([*_labels(result), *columns, ("Share from the model's numbers", shares)])


def effects_table(sweep: Sweep) -> pd.DataFrame:
    study, effects = sweep.result.study, sweep.effects
    columns: Columns = [("Setting", [capitalised(sweep.nouns[effect.key]) for effect in effects])]
    if len(study.policy_names) > 1:
        columns.append(("Policy", [policy_label(study, effect.policy) for effect in effects]))
    columns += [
        (
            f"Moves it by {sweep.words.suffix and f'({sweep.words.suffix})'}",
            numbers(one.range * sweep.words.factor for one in effects),
        ),
        ("Lowest at", [value_words(effect.by_value.idxmin()) for effect in effects]),
        ("Highest at", [value_words(effect.by_value.idxmax()) for effect in effects]),
    ]
    return frame(columns)


def last_step_table(result: Results) -> pd.DataFrame:
    """A row for each policy and point, or for each measure where there is only one of those."""
    study, measures = result.study, distinct_measures(result)
    measures = measures if len(study.variants) == 1 else measures[:MAX_PANELS]
    means = [last_means(result, number, measures) for number in range(min(len(study.variants), MAX_ROWS))]
    words = {name: measure_words(study, name) for name in measures}
    columns: Columns = [
        (words[name].heading, numbers(row[name] * words[name].factor for row in means)) for name in measures
    ]
    if len(means) == 1:
        return frame([("Measure", [name for name, _ in columns]), ("Mean", [values[0] for _, values in columns])])
    return frame([*_labels(result), *columns])
