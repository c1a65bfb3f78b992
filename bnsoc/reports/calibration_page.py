"""What a calibration found, in sentences and as a page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bnsoc.analysis.calibration.calibrating import Findings
from bnsoc.analysis.calibration.learning import NOT_LEARNED
from bnsoc.analysis.calibration.misfit import MisfitError
from bnsoc.analysis.forecast import group_column
from bnsoc.core.names import counted
from bnsoc.reports.calibration_words import calibration_remarks
from bnsoc.reports.canvas import FAINT, MAX_PANELS, Line, Panel, colour, log_scale
from bnsoc.reports.forecast_section import forecast_section
from bnsoc.reports.measure_words import capitalised, measure_words, rounded
from bnsoc.reports.model_sections import method_section
from bnsoc.reports.page import Estimate, Section, render
from bnsoc.reports.panels import set_title
from bnsoc.studies.draws import Prior
from bnsoc.studies.resolution import ResolvedStudy

MAX_DRAWN_ENTRIES = 6
_PRIOR, _POSTERIOR = Line("prior", FAINT, stressed=True), Line("posterior", colour(0), stressed=True)


def finding_section(findings: Findings) -> Section:
    section, (headline, *details) = Section(), calibration_remarks(findings)
    section.finding(headline, details)
    return section


def posterior_section(findings: Findings) -> Section:
    section, table, priors = Section("Prior and posterior"), findings.learning, findings.posterior.parameters
    parameters, entries = table[: len(priors)], table[len(priors) :]
    kept = (entries["high"] - entries["low"]) / (entries["prior_high"] - entries["prior_low"])
    order = kept[entries["note"] != NOT_LEARNED].round(6).sort_values(kind="stable").index
    by_row = dict[str, str]()  # one entry of each row, since a row's two entries would only mirror each other
    for key in entries.loc[order, "parameter"]:
        by_row.setdefault(key.rpartition(".")[0], key)
    moved = list(by_row.values())[:MAX_DRAWN_ENTRIES]
    keys = [*priors, *moved][:MAX_PANELS]
    panels = [_histograms(key, findings.prior[key], findings.posterior.table[key], priors.get(key)) for key in keys]
    section.gallery(panels, [_PRIOR, _POSTERIOR], "Each shape has the same area.")
    if len(parameters):
        section.table(_intervals(parameters))
    if len(entries):
        section.folded_if_long("The CPT entries that have a confidence", len(entries)).table(_intervals(entries))
    if len(table):
        section.say("Medians, with 90% intervals in small type.", "note")
    return section


def _intervals(table: pd.DataFrame) -> pd.DataFrame:
    def estimates(side: str) -> list[Estimate]:
        found = []
        for row in table[[f"{side}low", f"{side}median", f"{side}high"]].to_numpy():
            whole = (row % 1 == 0).all()
            low, median, high = (f"{one:,.0f}" if whole else rounded(one, [row[2] - row[0]]) for one in row)
            found.append(Estimate(median, f"{low} to {high}"))
        return found

    sides = {"Prior": estimates("prior_"), "Posterior": estimates("")}
    return pd.DataFrame({"Key": table["parameter"], **sides, "Note": table["note"]}, index=table.index)


def _histograms(key: str, before: pd.Series, after: pd.Series, prior: Prior | None) -> Panel:
    def draw(axes: Axes) -> None:
        is_log, is_count = bool(prior and prior.scale == "log"), before.dtype.kind == "i"
        low, high = prior.between if prior else (min(before.min(), after.min()), max(before.max(), after.max()))
        spreads = [np.std(np.log(values) if is_log else values.to_numpy()) for values in (before, after)]
        bins = np.clip(10 * spreads[0] / (spreads[1] or 1e-9), 16, 80)  # fine enough for the posterior, and no finer
        edges = (np.geomspace if is_log else np.linspace)(low, high, int(bins) + 1)
        if is_count:
            edges = np.unique([*(np.ceil(edges[:-1]) - 0.5), high + 0.5])
        widths = np.diff(np.log(edges) if is_log else edges)
        for values, line, alpha in ((before, _PRIOR, 1), (after, _POSTERIOR, 0.7)):
            heights = np.histogram(values, edges)[0] / len(values) / widths
            axes.stairs(heights, edges, fill=True, color=line.colour, alpha=alpha)
        if is_log:
            log_scale(axes, "x")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=is_count, steps=[1, 2, 5, 10]))
        axes.set(yticks=[], xlabel="log scale" * is_log)
        axes.spines["left"].set_visible(False)
        set_title(axes, key.partition(".")[2].replace(".", " \u203a "))

    return draw


def _title(study: ResolvedStudy) -> str:
    return f"Calibration: {study.spec.title}" if study.spec.title else "A bnsoc calibration"


def calibration_page(study: ResolvedStudy, findings: Findings, manifest: Mapping[str, Any] | None) -> str:
    """Without a manifest, it is a piece for a notebook."""
    sections = [
        finding_section(findings),
        forecast_section(study, findings.forecast, findings.until),
        posterior_section(findings),
    ]
    if manifest:
        method = (
            f"{counted(len(findings.posterior.table), 'draw')} from {findings.runs:,} runs of the prior, by "
            "approximate Bayesian computation with a regression adjustment"
        )
        points = [method, "every run has its own chance and its own random graphs"]
        points += [f"the observed policy is {study.policy_names[0]}"] * (len(study.policy_names) > 1)
        sections.append(method_section(manifest, points))
    return render(_title(study), study.spec.description, sections, whole=bool(manifest))


def misfit_page(study: ResolvedStudy, error: MisfitError, manifest: Mapping[str, Any]) -> str:
    opening, section = Section(), Section("The nearest curve")
    headline, _, details = str(error).partition(" The nearest curve")[0].partition(". ")
    opening.finding(capitalised(headline) + ".", [details])
    curves = error.nearest.groupby(["measure", *filter(None, [group_column(error.nearest)])], sort=False, dropna=False)
    section.gallery([_nearest(study, key, rows) for key, rows in curves][:MAX_PANELS], caption="Dots are the data.")
    section.folded_if_long("At each step", len(error.nearest)).table(error.nearest)
    return render(_title(study), study.spec.description, [opening, section, method_section(manifest, [])])


def _nearest(study: ResolvedStudy, key: tuple[Any, ...], rows: pd.DataFrame) -> Panel:
    def draw(axes: Axes) -> None:
        words = measure_words(study, key[0])
        axes.plot(rows["step"], rows["nearest"] * words.factor, color=colour(0), marker="s", markersize=3)
        axes.plot(rows["step"], rows["observed"] * words.factor, "o", color=colour(1), markersize=4)
        set_title(axes, ", ".join([words.label, *(group for group in key[1:] if isinstance(group, str))]))
        axes.set(xlabel="step", ylabel=words.axis)

    return draw
