"""The page on a fit to a history: whether its forecast held, and what each row learnt."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from bnsoc.analysis.forecast import held
from bnsoc.analysis.history.fitting import Learnt
from bnsoc.bayes.plausible import plausible_range
from bnsoc.bayes.table import row_name
from bnsoc.reports.forecast_section import forecast_section, held_in_words
from bnsoc.reports.measure_words import node_label, quoted
from bnsoc.reports.model_sections import method_section, network_section
from bnsoc.reports.page import MAX_ROWS, Estimate, Section, render
from bnsoc.studies.resolution import ResolvedStudy

MIN_HELD = 0.9
_MISSED = "That is fewer than a 95% forecast should hold, so the model's intervals may be too narrow."


def forecast_in_words(forecast: pd.DataFrame, until: int) -> str:
    if held(forecast, until, kept_back=True).points:
        return held_in_words(forecast, until)
    return f"The history shows no change after step {until:,}, so it is taken to end there. The forecast is untested."


def history_page(
    study: ResolvedStudy, learnt: Learnt, until: int, forecast: pd.DataFrame | None, manifest: Mapping[str, Any]
) -> str:
    finding, sections = Section(), []
    if forecast is None:
        finding.finding(learnt.in_words(until), learnt.notes)
    else:
        inside, points = held(forecast, until, kept_back=True)
        missed = [_MISSED] * (inside < MIN_HELD * points)
        finding.finding(forecast_in_words(forecast, until), [*missed, learnt.in_words(until), *learnt.notes])
        sections.append(forecast_section(study, forecast, until))
        sections[0].say(
            f"Every run follows the history up to step {until:,}, so the band has no width there. It then goes on "
            "with its own draw of the CPTs and its own chance.",
            "note",
        )
    sections += [_rows_section(learnt), network_section(learnt.network), method_section(manifest, [])]
    title = f"Fit to a history{': ' * bool(study.spec.title)}{study.spec.title}"
    return render(title, study.spec.description, [finding, *sections])


def _rows_section(learnt: Learnt) -> Section:
    def estimate(chance: float, confidence: float) -> Estimate:
        if not 0 < chance < 1:
            return Estimate(f"{chance:.0%}")
        low, high = plausible_range(chance, confidence)
        return Estimate(f"{chance:.1%}", f"{low:.1%} to {high:.1%}")

    section = Section("What the history taught")
    section.say(
        "A case is one agent at one step at which it was free to change. Each chance is per step, with its 95% "
        "interval. It shows what went together in this history, which need not be cause and effect."
    )
    for node, cases in learnt.cases.items():
        table, parents = learnt.network.tables[node], learnt.network.parent_states(node)
        states = list(enumerate(learnt.network.nodes[node].states))
        rows = list(table.rows())[:MAX_ROWS]
        columns: dict[str, Sequence[object]] = {
            "Given": [row_name(parents, row) for row in rows],
            "Cases": [round(cases[row]) for row in rows],
        }
        for position, state in states:
            before = learnt.before.tables[node].probabilities
            columns[f"{state}: before"] = [Estimate(f"{before[row][position]:.1%}") for row in rows]
            columns[f"{state}: fitted"] = [
                estimate(table.probabilities[row][position], table.confidence[row]) for row in rows
            ]
        place = section.folded_if_long(node, cases.size)
        place.say(f"{quoted(node_label(learnt.network, node))}:")
        place.table(pd.DataFrame(columns), rows=cases.size)
    return section
