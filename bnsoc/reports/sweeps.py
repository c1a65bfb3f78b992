"""How a study's main measure moves across its sweep."""

from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from bnsoc.analysis.residue import span
from bnsoc.analysis.results import Results
from bnsoc.reports import panels
from bnsoc.reports.canvas import MAX_PANELS, Panel, chart, main_height
from bnsoc.reports.curves import last_means
from bnsoc.reports.measure_words import NET_BENEFIT, measure_words, policy_label
from bnsoc.reports.result_figures import lines_of, main_plot, shown_variants
from bnsoc.reports.settings_words import Key, swept_words


class Effect(NamedTuple):
    """How far one key moves the mean under one policy, on average over the other keys."""

    key: str
    policy: str
    range: float
    by_value: pd.Series


class Sweep:
    """Of the outcome or, in a study without one, of the main measure at the last step. `net` is for net benefit."""

    def __init__(self, result: Results, net: bool = False) -> None:
        study, measure = result.study, str(main_plot(result).measure)
        self.result, self.words = result, NET_BENEFIT if net else measure_words(study, measure)
        self.nouns = {key: Key(key, study.variants[0]).noun for key in study.spec.sweep}
        shown = shown_variants(result)[: len(study.policy_names)]
        self.policies, self.lines = [study.policy_names[at] for at in shown], lines_of(result)[: len(shown)]
        if net:
            self.means = result.reader.labels.assign(mean=result.compare()["net_benefit"])
        elif study.spec.outcome:
            self.means = result.compare()
        else:
            lasts = [last_means(result, number, [measure])[measure] for number in range(len(study.variants))]
            self.means = result.reader.labels.assign(mean=lasts)
        effects = [
            Effect(key, str(policy), span(column), column.dropna())
            for key in self.nouns
            for policy, column in self._table(self.means, key, "policy").items()
            if column.notna().any()
        ]
        self.effects = sorted(effects, key=lambda effect: -effect.range)

    def _table(self, rows: pd.DataFrame, index: str, columns: str, values: str = "mean") -> pd.DataFrame:
        table = rows.pivot_table(values, index, columns, observed=True, dropna=False)
        for axis, key in enumerate((index, columns)):
            if key in self.nouns and table.axes[axis].dtype.kind not in "iuf":
                names = [swept_words(self.result.study, key, label) for label in table.axes[axis]]
                table = table.set_axis(names, axis=axis)
        return table

    def by_key(self) -> list[Panel]:
        """A panel for each key, on one scale, from the key that matters most."""
        factor, lines = self.words.factor, self.lines
        keys = list(dict.fromkeys(effect.key for effect in self.effects))
        ends = [
            self._table(self.means, keys[0], "policy", end) * factor for end in ("low", "high") if self.has_intervals
        ]
        values = pd.concat([*(effect.by_value * factor for effect in self.effects), *(end.stack() for end in ends)])
        return [
            panels.by_value(
                self.words.label,
                self.nouns[key],
                self.words.axis,
                self._table(self.means, key, "policy")[self.policies] * factor,
                lines,
                (values.min(), values.min() + span(values)),
                ends,
            )
            for key in keys
        ]

    @property
    def has_intervals(self) -> bool:
        """A mean over other keys has none."""
        return len(self.nouns) == 1 and "low" in self.means and bool(self.means["low"].notna().any())

    def main_figure(self, width: float) -> Figure:
        return chart(self.by_key()[0], width, main_height(width), self.lines)

    def heat_maps(self) -> list[Panel]:
        """One for each policy, where two keys are swept."""
        if len(self.nouns) != 2:
            return []
        (across, up), study = self.nouns, self.result.study
        means = self.means.assign(mean=self.means["mean"] * self.words.factor)
        return [
            panels.heat_map(
                policy_label(study, policy) if study.spec.policies else self.words.label,
                self.words.axis or self.words.label,
                self._table(rows, up, across).rename_axis(index=self.nouns[up], columns=self.nouns[across]),
                (means["mean"].min(), means["mean"].max()),
            )
            for policy, rows in list(means.groupby("policy", observed=True))[:MAX_PANELS]
        ]
