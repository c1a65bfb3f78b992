"""What a page says of costs, of net benefit, and of what it would be worth to know more."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from bnsoc.analysis.information import ALL
from bnsoc.analysis.results import Results
from bnsoc.core.names import counted
from bnsoc.reports import panels, wording
from bnsoc.reports.canvas import GREY, INK, NARROW, Line, chart, colour, main_height, wrapped
from bnsoc.reports.finding import when_measured
from bnsoc.reports.intervals import Interval, intervals
from bnsoc.reports.measure_words import MeasureWords, capitalised, measure_words, node_label, policy_label, quoted
from bnsoc.reports.page import Section
from bnsoc.reports.result_figures import lines_of, main_plot, net_benefit_figure, shown_variants
from bnsoc.reports.result_tables import cost_table, net_benefit_table
from bnsoc.reports.settings_words import Key
from bnsoc.reports.wording import money
from bnsoc.studies.resolution import ResolvedStudy

WORTHS = 101
MAX_SOURCES = 8
ROUGH = 0.2
"""The standard error, as a share of a value of information, above which it is no bound on research."""
MAX_REACH = 10
"""Times the stated worth. A policy that pays only beyond that would squeeze the rest of the figure."""


def cost_section(result: Results) -> Section:
    study, outcome = result.study, result.study.spec.outcome
    if not outcome or not (outcome.worth or "cost_per_unit" in result.compare()):
        return Section()
    words = measure_words(study, str(main_plot(result).measure))
    section, rows = Section("Is it worth the cost?"), len(study.variants)
    gained = ("agent" if words.share else "unit") + (" gained" if outcome.goal == "max" else " fewer")
    each = f"each {gained}, counting {quoted(words.label)} {when_measured(study)}"
    each += " and summing over the agents" * (not words.share)
    if not outcome.worth:
        section.say(f"The study puts no worth on {each}, so costs do not enter its ranking.")
    elif outcome.goal == "max":
        section.say(f"The study puts a worth of {money(outcome.worth)} on {each}. Net benefit is that, less the cost.")
    else:
        section.say(
            f"The study puts a worth of {money(outcome.worth)} on {each}. "
            "Net benefit counts both the outcome and the cost as losses, so the least loss is best."
        )
    if "cost_per_unit" in result.compare():
        section.folded_if_long("The cost of each policy", rows).table(cost_table(result, gained), rows=rows)
    is_choice = len(study.policy_names) > 1 and not study.spec.sweep
    if outcome.worth:
        if is_choice:
            caption = "A dot is the estimate, and its bar the 95% interval."
            section.figure(partial(net_benefit_figure, result), "Net benefit against the baseline", caption)
        section.folded_if_long("The net benefit of each policy", rows).table(net_benefit_table(result), rows=rows)
    if is_choice and wording.has_costs_to_weigh(result) and (steps := wording.best_by_worth(result)):
        section.say(wording.worth_words(steps, lambda policy: quoted(policy_label(study, policy))))
        _add_acceptability(section, result, [worth for worth, _ in steps], f"worth of one {gained}")
    return section


def _add_acceptability(section: Section, result: Results, switches: Sequence[float], across: str) -> None:
    assert result.study.spec.outcome
    stated = result.study.spec.outcome.worth or 0
    top = 2 * max([stated, *(worth for worth in switches if not stated or worth < MAX_REACH * stated)])
    if not top or not wording.enough_runs(result.study):
        return
    # Where there is little doubt, a curve rises within a hair of a switch.
    near = np.outer([worth for worth in switches if worth < top], 1 + np.array([-1e-2, -1e-3, 0, 1e-3, 1e-2]))
    worths = np.unique([*np.linspace(0, top, WORTHS), *near.ravel(), stated])[1:]
    chances = result.acceptability(worths.tolist()).pivot(index="worth", columns="policy", values="p_best")
    if chances.notna().all(axis=None):
        shown = chances[[result.study.policy_names[number] for number in shown_variants(result)]]
        caption = "How often each policy has the highest net benefit, had the study stated another worth."
        caption += " The upright line is the study's own." * bool(stated)
        figure = partial(_acceptability_figure, shown, lines_of(result), across, stated)
        section.figure(figure, "Each policy's chance of being best, against the worth of the outcome", caption)


def _acceptability_figure(
    chances: pd.DataFrame, lines: Sequence[Line], across: str, stated: float, width: float
) -> Figure:
    def draw(axes: Axes) -> None:
        for line, (_, column) in zip(lines, chances.items(), strict=True):
            axes.plot(chances.index, column.to_numpy(), **line.style)
        if stated:
            axes.axvline(stated, color=GREY, linewidth=1, zorder=1)
        axes.set(xlim=(0, chances.index[-1]), ylim=(-0.02, 1.02), xlabel=wrapped(across, panels.room(axes) - 0.8))
        axes.xaxis.set_major_locator(MaxNLocator(8 if width > 1.5 * NARROW else 4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda worth, _: money(worth)))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
        panels.set_title(axes, "Chance of being best")

    return chart(draw, width, 0.8 * main_height(width), lines)


def information_section(result: Results) -> Section:
    study, table = result.study, wording.information_to_show(result)
    if table is None or not study.spec.outcome:
        return Section()
    section, values = Section("Is it worth finding out more?"), table.set_index("source")["value"]
    whole, parts = values[ALL], values.drop(ALL)
    if not whole:
        section.say("These runs show no gain from knowing what is uncertain before choosing.")
        return section
    priced, words = bool(study.spec.outcome.worth), measure_words(study, str(main_plot(result).measure))
    words = MeasureWords("net benefit") if priced else words
    what = words.label if priced else quoted(words.label)

    def amount(value: float) -> str:
        return money(value) if priced else words.amount(value)

    error = table["standard_error"].iloc[0]
    if error > ROUGH * whole:
        bound = f"That is rough, with a standard error of {amount(error)}: more draws and replicates would firm it up. "
    else:
        bound = "No research on these numbers can be worth more than about that. " * priced
    section.say(
        f"Knowing all that is uncertain before choosing would improve {what} by {amount(whole)}, on average. {bound}"
        + (f"Most is gained by knowing {_source_words(study, parts.index[0])}." if parts.any() else "")
    )
    shown = {ALL: whole, **parts[parts > 0].head(MAX_SOURCES)}
    bars = [
        Interval(
            f"{capitalised(_source_words(study, source))}: {amount(value)}",
            value * words.factor,
            np.nan,
            np.nan,
            INK if source == ALL else colour(0),
            source == ALL,
        )
        for source, value in shown.items()
    ]
    caption = "What the best choice would gain, were one thing known exactly. The parts need not add up to the whole."
    if idle := int((parts == 0).sum()):
        caption += f" These draws show no gain from {counted(idle, 'other source')}, taken alone."
    across = f"gain in {what} {words.suffix and f'({words.suffix})'}"
    section.figure(partial(intervals, bars, across), "The value of knowing each source", caption)
    return section


def _source_words(study: ResolvedStudy, source: str) -> str:
    first = study.variants[0]
    if source == ALL:
        return "everything"
    if any(source in variant.dials for variant in study.first_point):
        return Key(source, first).noun
    return f"the CPT of {quoted(node_label(first.network, source))}"
