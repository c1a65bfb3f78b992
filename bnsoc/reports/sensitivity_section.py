"""What a page says of a sensitivity: whether a plausible change flips the choice, and which rows to ask about."""

import re
from functools import partial
from typing import Any

import pandas as pd

from bnsoc.bayes.network import Network
from bnsoc.bayes.sensitivity import Sensitivity
from bnsoc.core.names import counted
from bnsoc.reports.canvas import colour
from bnsoc.reports.intervals import Interval, intervals
from bnsoc.reports.measure_words import (
    NET_BENEFIT,
    MeasureWords,
    measure_words,
    node_label,
    of_node,
    policy_label,
    quoted,
    spaced,
)
from bnsoc.reports.page import Estimate, Section, without_home
from bnsoc.reports.result_tables import frame
from bnsoc.studies.resolution import ResolvedStudy

MAX_RANGES = 8
MAX_SLOPES = 12


def sensitivity_section(found: Sensitivity, study: ResolvedStudy | None = None, aside: bool = False) -> Section:
    """The study, where there is one, gives the outcome its words. `aside` is for two policies that are not its best."""
    words, names = _words(found, study), _names(found, study)
    deciding, units = (found.net, NET_BENEFIT) if found.net else (found, words)
    rows = _rows(deciding)
    title = "Could other numbers change the choice?" if names else "Which numbers matter"
    section = Section(f"Which numbers matter to {names[1]} against {names[0]}" if aside else title)
    section.finding(sensitivity_headline(found, study), _details(found, words, names, rows))
    if len(rows):
        bars = [_range(deciding, row, units.factor) for row in rows.itertuples()]
        across = f"{names[1]} against {names[0]}" if names else words.label
        across += " (net benefit)" if found.net else f" ({words.suffix})" * bool(words.suffix)
        caption = (
            "The dot is the present value. A bar is where it goes as one row moves through its plausible (95%) range, "
        )
        caption += "estimated from the slope at the present numbers." + " The choice flips at the tick." * bool(names)
        section.figure(
            partial(intervals, bars, across, mark=deciding.break_even * units.factor if names else None, stems=False),
            "How far each row moves it",
            caption,
        )
        section.fold("Where these rows are written").table(_places(deciding, units, rows))
    for remark in found.remarks():
        section.say(remark, "note")
    _add_slopes(section, found, words)
    return section


def sensitivity_headline(found: Sensitivity, study: ResolvedStudy | None = None) -> str:
    words, names, rows = _words(found, study), _names(found, study), found.rows_to_ask_about(1)
    if not names:
        if rows.empty:
            return f"No row that is in doubt moves {quoted(words.label)}."
        return f"{quoted(words.label)} rests most on one row: {_row_words(found.network, next(rows.itertuples()))}."
    choice = f"the choice between {names[1]} and {names[0]}"
    deciding = found.net or found
    if abs(deciding.value - deciding.break_even) <= 2 * (deciding.value_error or 0):
        return f"Even with the present numbers, these runs do not settle {choice}."
    if flips := len(found.flips()):
        return (
            f"A plausible change to {'any one of ' * (flips > 1)}{counted(flips, 'row')} of the model flips {choice}."
        )
    exact = f" {found.exact_rows:,} of its {found.rows:,} rows count as exact." * bool(found.exact_rows)
    return f"No plausible change to a single row of the model flips {choice}.{exact}"


def _words(found: Sensitivity, study: ResolvedStudy | None) -> MeasureWords:
    if study and study.spec.outcome:
        return measure_words(study, study.spec.outcome.measure)
    return of_node(found.network, found.output) or MeasureWords(found.output)


def _names(found: Sensitivity, study: ResolvedStudy | None) -> list[str]:
    """Of the rival and the policy; none for a network."""
    return [quoted(policy_label(study, name) if study else name) for name in found.policies or ()]


def _rows(found: Sensitivity) -> pd.DataFrame:
    """Those that flip the choice first."""
    rows = pd.concat([found.flips(), found.rows_to_ask_about(MAX_RANGES)])
    return rows.drop_duplicates(["node", "row"]).head(MAX_RANGES)


def _details(found: Sensitivity, words: MeasureWords, names: list[str], rows: pd.DataFrame) -> list[str]:
    top = next(rows.itertuples(), None)
    if not names:
        span = f" Plausible numbers for that row give from {words.between(top.low, top.high)}." if top else ""
        return [f"It is now {words.amount(found.value, [10 * (top.high - top.low)] if top else [])}.{span}"]
    beside = [found.value - found.break_even]
    gap = words.change(found.value, beside) if found.value else "no different"
    details = [f"With the present numbers, {quoted(words.label)} is {gap} with {names[1]} than with {names[0]}."]
    if found.break_even:
        details.append(f"Given what they cost, the two break even at {words.change(found.break_even, beside)}.")
    if top:
        what, units = (f"the net benefit with {names[1]}", NET_BENEFIT) if found.net else ("that", words)
        than = f" than with {names[0]}" if found.net else ""
        details.append(
            f"The row most worth asking an expert about is {_row_words(found.network, top)}. "
            f"It alone could make {what} anything from {units.changes(top.low, top.high)}{than}."
        )
    return [*details, "This tries one row at a time, and only these two policies."]


def _row_words(network: Network, row: Any) -> str:
    """A row's name has PARENT=STATE for each of its conditions."""
    conditions = {
        f"{parent}={state}": f"{quoted(node_label(network, parent))} is {spaced(state)}"
        for parent, states in (network.parent_states(row.node) if row.node in network.nodes else {}).items()
        for state in states
    }
    label, name = quoted(node_label(network, row.node)), row.row
    if name.startswith(tuple(conditions)):
        label += " where"
    elif name:
        label += ","
    if conditions:
        pattern = "|".join(map(re.escape, sorted(conditions, key=len, reverse=True)))
        name = re.sub(pattern, lambda found: conditions[found[0]], name.replace("effect of ", "the effect when "))
    return f"{label} {name}".strip()


def _range(found: Sensitivity, row: Any, factor: float) -> Interval:
    flips = bool(found.policies and row.flips)
    name = _row_words(found.network, row) + ": can flip the choice" * flips
    return Interval(name, found.value * factor, row.low * factor, row.high * factor, colour(int(flips)), flips)


def _places(found: Sensitivity, words: MeasureWords, rows: pd.DataFrame) -> pd.DataFrame:
    return frame(
        [
            ("Row", [f"{row.node}: {row.row}".removesuffix(": ") for row in rows.itertuples()]),
            ("Worth, in cases", [Estimate(f"{cases:,.4g}") for cases in rows["confidence"]]),
            ("Plausible range", [Estimate(words.between(row.low, row.high)) for row in rows.itertuples()]),
            ("File and line", [without_home(place) for place in rows["where"]]),
        ]
    )


def _add_slopes(section: Section, found: Sensitivity, words: MeasureWords) -> None:
    table = found.table
    # The two entries of a two-state row say the same thing.
    twofold = table.groupby(["node", "row"])["state"].transform("size") == 2
    table = table[~(twofold & table.duplicated(["node", "row"])) & (table["slope"] != 0)].head(MAX_SLOPES)
    per_tenth, bars = words.factor / 10, []
    for entry in table.itertuples():
        slope, margin = entry.slope * per_tenth, 1.96 * getattr(entry, "standard_error", 0) * per_tenth
        name = f"{_row_words(found.network, entry)}: {spaced(entry.state)}"
        bars.append(Interval(name, slope, slope - margin, slope + margin, colour(0)))
    if bars:
        across = f"change {words.suffix and f'({words.suffix}) '}when the entry rises by 0.1"
        caption = "However sure the experts are of them. The rest of an entry's row keep their proportions."
        fold = section.fold("The entries with the steepest effect")
        fold.figure(partial(intervals, bars, across), "The steepest CPT entries", caption)
