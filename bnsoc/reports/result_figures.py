"""A result's figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bnsoc.analysis.reader import group_names
from bnsoc.analysis.results import Results
from bnsoc.core.arrays import Array, Floats
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import find, match
from bnsoc.reports import panels
from bnsoc.reports.canvas import MAX_PANELS, NARROW, WIDE, Line, Panel, chart, colour, dashes, grid_of, main_height
from bnsoc.reports.curves import Curve, curves_of
from bnsoc.reports.intervals import Interval, intervals
from bnsoc.reports.measure_words import measure_words, of_node, policy_label, quoted
from bnsoc.reports.settings_words import point_words
from bnsoc.reports.standing import standings, usual_leaders
from bnsoc.reports.wording import money
from bnsoc.simulation.figures import Frequencies, Profiles, Shifts
from bnsoc.studies.spec import Plot

MAX_LINES = 10


def shown_variants(result: Results) -> list[int]:
    """The policies at the sweep's first point, or of many the baseline and the best. Without policies, a few points."""
    study, names = result.study, result.study.policy_names
    if len(names) == 1:
        return list(range(len(study.variants) if len(study.variants) <= MAX_LINES else 1))
    if len(names) <= MAX_LINES or not study.spec.outcome:
        return list(range(min(len(names), MAX_LINES)))
    first = standings(result)[0]
    ranked = dict.fromkeys([names[0], *usual_leaders(result), *first.leaders, *first.others])
    return sorted(map(names.index, list(ranked)[:MAX_LINES]))


def lines_of(result: Results) -> list[Line]:
    """The leading policies are stressed, or else the first line. A policy keeps its colour whoever leads."""
    study = result.study
    variants = [study.variants[number] for number in shown_variants(result)]
    if len(study.policy_names) == 1:
        names = [point_words(study, variant, brief=True) or policy_label(study, variant.policy) for variant in variants]
        return [Line(name, colour(at), dashes(at - 1) if at else (), at == 0) for at, name in enumerate(names)]
    leaders = usual_leaders(result) if study.spec.outcome else []
    stressed = [at for at, variant in enumerate(variants) if variant.policy in leaders]
    if len(stressed) in (0, len(variants)):
        stressed = [0]
    return [
        Line(policy_label(study, variant.policy), colour(at), () if at == stressed[0] else dashes(at), at in stressed)
        for at, variant in enumerate(variants)
    ]


def main_plot(result: Results) -> Plot:
    """Of the outcome; else of the first measure in `plots`, the network's last output, or the first measure."""
    study, measures = result.study, result.reader.names("means")
    listed = [
        plot.replace(measure=name)
        for plot in study.figures or ()
        if plot.measure and (name := find(plot.measure, measures))
    ]
    if study.spec.outcome:
        name = match(study.spec.outcome.measure, measures, "a measure of this study")
        return next((plot for plot in listed if plot.measure == name), Plot(measure=name))
    network = study.variants[0].network
    outputs = [
        name for node in reversed(network.outputs if network else ()) for name in measures if name.split("=")[0] == node
    ]
    return listed[0] if listed else Plot(measure=[*outputs, *measures][0])


def distinct_measures(result: Results) -> list[str]:
    """A node whose one state scores 1 and the rest 0 has that state's share as its score, so one of the two will do."""
    network, main = result.study.variants[0].network, main_plot(result).measure
    kept: dict[object, str] = {}
    for name in result.reader.names("means"):
        words = of_node(network, name) if network else None
        meaning = (name.split("=")[0], words) if words else name
        if meaning not in kept or name == main:
            kept[meaning] = name
    return list(kept.values())


def chosen_plots(result: Results, measures: Sequence[str] = ()) -> list[Plot]:
    """Those named or, if none are, the main one and then the study's others."""
    study, names = result.study, result.reader.names("means")
    plots = (
        [study.plot_named(measure) for measure in measures]
        or study.figures
        or [Plot(measure=name) for name in distinct_measures(result)[:MAX_PANELS]]
    )
    exact = []
    for plot in plots:
        with plot.about("measure"):
            exact.append(plot.measure and match(plot.measure, names, "a measure of this study"))
    plots = [plot.replace(measure=name) for plot, name in zip(plots, exact, strict=True)]
    if measures:
        return plots
    main = main_plot(result)
    return [main, *(plot for plot in plots if (plot.measure, plot.scale) != (main.measure, main.scale))]


def overview(result: Results, measures: Sequence[str] = ()) -> Figure:
    plots = chosen_plots(result, measures)
    read_ahead(result, plots)
    drawn = [panel for plot in plots for panel in panels_of(result, plot)]
    if all(shows_agents(result, plot) for plot in plots):
        return grid_of(drawn, size=(2.8, 2.3))
    return grid_of(drawn, lines_of(result))


def read_ahead(result: Results, plots: Sequence[Plot]) -> None:
    """So that the batches are read once for all the plots."""
    for number in shown_variants(result):
        curves_of(result, number, [plot.measure for plot in plots if plot.measure])


def shows_agents(result: Results, plot: Plot) -> bool:
    """Whether its lines are agents, and not policies."""
    return isinstance(result.study.variants[0].behaviour.figures().get(plot.kind), Profiles)


def _drawn(result: Results, measure: str, factor: float, lines: Sequence[Line]) -> list[tuple[Line, Curve]]:
    found = [curves_of(result, number, [measure])[0] for number in shown_variants(result)]
    return [(line, curve.times(factor)) for line, curve in zip(lines, found, strict=True) if curve]


def main_figure(result: Results, plot: Plot, width: float = WIDE, saved: Results | None = None) -> Figure:
    """One measure's curves, large. Another result's are drawn faintly behind them."""
    measure, lines = str(plot.measure), lines_of(result)
    words, longest = measure_words(result.study, measure), max(len(line.name) for line in lines)
    named = 1 < len(lines) <= MAX_LINES and width > max(1.5 * NARROW, 28 * longest)  # names take a quarter at most
    drawn = _drawn(result, measure, words.factor, lines)
    ghosts = _drawn(saved, measure, words.factor, lines_of(saved)) if saved else []
    panel = panels.curves(words.label, words.axis, drawn, log=plot.scale == "log", named=named, ghosts=ghosts)
    return chart(panel, width, main_height(width), () if named else lines)


def comparison_figure(result: Results, width: float = WIDE, saved: Results | None = None) -> Figure:
    """Each policy's difference from the baseline, at the sweep's first point. Another result's are hollow marks."""
    study, standing = result.study, standings(result)[0]
    words, lines = measure_words(study, str(main_plot(result).measure)), lines_of(result)
    before = standings(saved)[0].rows["difference"] if saved and saved.study.spec.outcome else {}
    rows = []
    for line, (policy, row) in zip(lines[1:], standing.rows.iloc[shown_variants(result)[1:]].iterrows(), strict=True):
        gap = row["difference"]
        said = "no value" if np.isnan(gap) else words.change(gap) if gap else "no difference"
        value, low, high = row[["difference", "difference_low", "difference_high"]].to_numpy(float) * words.factor
        earlier = before.get(policy, np.nan) * words.factor
        rows.append(Interval(f"{line.name}: {said}", value, low, high, line.colour, line.stressed, earlier))
    better = f"{'right' if standing.maximise else 'left'} is better"
    return intervals(rows, f"against {quoted(lines[0].name)}; {better}", width)


def net_benefit_figure(result: Results, width: float = WIDE, saved: Results | None = None) -> Figure:
    """As `comparison_figure`, for an outcome that has a worth."""
    standing, lines = standings(result)[0], lines_of(result)
    before = standings(saved)[0].rows.get("net_difference", {}) if saved and saved.study.spec.outcome else {}
    rows = []
    for line, (policy, row) in zip(lines[1:], standing.rows.iloc[shown_variants(result)[1:]].iterrows(), strict=True):
        gap, low, high = row[["net_difference", "net_difference_low", "net_difference_high"]].to_numpy(float)
        change = f"{money(abs(gap))} {'more' if gap > 0 else 'less'}"
        name = f"{line.name}: {'no value' if np.isnan(gap) else change if gap else 'no difference'}"
        rows.append(Interval(name, gap, low, high, line.colour, line.stressed, before.get(policy, np.nan)))
    return intervals(rows, f"net benefit against {quoted(lines[0].name)}; right is better", width)


def subgroup_panels(result: Results, measure: str) -> tuple[list[Panel], dict[str, list[float]]]:
    """A panel for each subgroup, all on one scale, and each line's last value there."""
    study, lines = result.study, lines_of(result)
    words, drawn = measure_words(study, measure), dict[str, dict[Line, Curve]]()
    for line, number in zip(lines, shown_variants(result), strict=True):
        if curve := curves_of(result, number, [measure], "groups")[0]:
            for at, group in enumerate(group_names(study.variants[number])):
                drawn.setdefault(group, {})[line] = curve.of_group(at).times(words.factor)
    lasts = {group: [own[line].mean[-1] if line in own else np.nan for line in lines] for group, own in drawn.items()}
    filled = [(group, own) for group, own in drawn.items() if np.isfinite(lasts[group]).any()][:MAX_PANELS]
    extents = [curve[1:] if line.stressed else [curve.mean] for _, own in filled for line, curve in own.items()]
    values = np.concatenate([[], *(part for extent in extents for part in extent)])
    low, high = (values[np.isfinite(values)].min(), values[np.isfinite(values)].max()) if filled else (0, 1)
    margin = 0.05 * (high - low) or 0.5
    limits = low - margin, high + margin
    return [panels.curves(group, words.axis, list(own.items()), limits=limits) for group, own in filled], lasts


def panels_of(result: Results, plot: Plot) -> list[Panel]:
    lines, shown = lines_of(result), shown_variants(result)
    if plot.measure is not None:
        words = measure_words(result.study, plot.measure)
        drawn = _drawn(result, plot.measure, words.factor, lines)
        return [panels.curves(words.label, words.axis, drawn, log=plot.scale == "log")]
    snapshots = [result.reader.snapshots(number) for number in shown]
    declared: list[Any] = [result.study.variants[number].behaviour.figures().get(plot.kind) for number in shown]
    if not (all(snapshots) and all(declared)):
        raise BnsocError(f"the {plot.kind} figure must be one of each policy's rule, and be listed in `plots`")
    pairs = list(zip(declared, snapshots, strict=True))
    if isinstance(declared[0], Frequencies):
        return [panels.frequencies(lines, [columns[figure.column][:, -1] for figure, columns in pairs])]
    if isinstance(declared[0], Shifts):
        return [panels.shifts(lines, [_shift(_stacked(columns, figure.columns)) for figure, columns in pairs])]
    return _profiles(declared[0], snapshots[0], sorted(result.study.variants[0].recording.snapshot_steps))


def _stacked(columns: Mapping[str, Array], names: Iterable[str]) -> Array:
    return np.stack([columns[name] for name in names], axis=-1)


def _profiles(figure: Profiles, columns: Mapping[str, Array], steps: Sequence[int]) -> list[Panel]:
    first, labels = _stacked(columns, figure.columns.values())[0], []
    if first.dtype.kind == "U":
        distinct, codes = np.unique(first, return_inverse=True)
        first, labels = codes.reshape(first.shape), ["none" if name == "0" else name for name in distinct.tolist()]
    limits = first.min(), first.max()
    return [panels.profiles(f"step {step:,}", first[at], figure, limits, labels) for at, step in enumerate(steps)]


def _shift(knowledge: Array) -> Floats:
    """Each agent's distance from its start to the group's final mean; for labels, how many it changed."""
    if knowledge.dtype.kind == "U":
        return (knowledge[:, 0] != knowledge[:, -1]).sum(axis=-1).mean(axis=0)
    return np.linalg.norm(knowledge[:, 0] - knowledge[:, -1].mean(axis=1, keepdims=True), axis=-1).mean(axis=0)
