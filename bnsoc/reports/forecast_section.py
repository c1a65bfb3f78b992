"""The data on the fit, and how many of the points that were kept back the forecast holds."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bnsoc.analysis.forecast import group_column, held, is_held
from bnsoc.core.names import counted
from bnsoc.reports.canvas import GREY, INK, MAX_PANELS, Panel, chart, colour, main_height
from bnsoc.reports.measure_words import MeasureWords, measure_words, spaced
from bnsoc.reports.page import Section
from bnsoc.reports.panels import set_title
from bnsoc.studies.resolution import ResolvedStudy


def held_in_words(forecast: pd.DataFrame, until: int | None) -> str:
    inside, points = held(forecast, until, kept_back=True)
    if points == 1:
        return f"The 95% forecast {'holds' if inside else 'misses'} the one point kept back after step {until:,}."
    if points:
        return f"The 95% forecast holds {inside:,} of the {counted(points, 'point')} kept back after step {until:,}."
    inside, points = held(forecast, until, kept_back=False)
    return (
        f"The 95% range holds {inside:,} of the {counted(points, 'point')} that it was fitted to. "
        "None was kept back, so the forecast is untested."
    )


def forecast_section(study: ResolvedStudy, forecast: pd.DataFrame, until: int | None) -> Section:
    section, by = Section("The data on the fit"), group_column(forecast)
    panels = []
    for (measure, *group), rows in forecast.groupby(["measure", *filter(None, [by])], sort=False, dropna=False):
        words = measure_words(study, str(measure))
        among = "".join(f", {spaced(by)} {spaced(state)}" for state in group if isinstance(state, str))
        panels.append(_panel(words.label + among, words, rows, until))
    caption = "The line is the median, and the band holds 95% of what would be observed. Dots are the data"
    caption += "; hollow ones were kept back." if held(forecast, until, kept_back=True).points else "."
    caption += " Orange ones lie outside the band." * bool((forecast["observed"].notna() & ~is_held(forecast)).any())
    if len(panels) == 1:
        section.figure(partial(_alone, panels[0]), "The data on the fit", caption)
    else:
        more = f" These are the first {MAX_PANELS} of {len(panels):,} curves." * (len(panels) > MAX_PANELS)
        section.gallery(panels[:MAX_PANELS], caption=caption + more)
    section.fold("The forecast at each step").table(forecast)
    return section


def _alone(panel: Panel, width: int) -> Figure:
    return chart(panel, width, main_height(width))


def _panel(title: str, words: MeasureWords, rows: pd.DataFrame, until: int | None) -> Panel:
    def draw(axes: Axes) -> None:
        steps, inside = rows["step"], is_held(rows)
        low, median, high, seen = (rows[name] * words.factor for name in ("low", "median", "high", "observed"))
        later = steps > (steps.max() if until is None else until)
        axes.fill_between(steps, low, high, color=colour(0), alpha=0.2, linewidth=0)
        axes.plot(steps, median, color=colour(0), linewidth=1.7)
        size = 5.5 if seen.count() <= 40 else 3.5
        for ink, some in ((INK, inside), (colour(1), ~inside)):
            for face, shown in ((ink, some & ~later), ("white", some & later)):
                axes.plot(steps[shown], seen[shown], "o", color=ink, markerfacecolor=face, markersize=size)
        if until is not None and later.any():
            axes.axvline(until + 0.5, color=GREY, linewidth=1, linestyle=(0, (3, 3)))
        set_title(axes, title)
        axes.set(xlabel="step", ylabel=words.axis)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.grid(axis="y")

    return draw
