"""One node's CPT as the page's grid shows it: each cell's text, range and problem, and each row as a question."""

import itertools
import math
import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bnsoc.bayes.assembly import MAX_PARENTS
from bnsoc.bayes.network import Network
from bnsoc.bayes.plausible import plausible_range
from bnsoc.bayes.written import written_cpt
from bnsoc.core.names import match
from bnsoc.files.editing.checking import CheckedCpt, number_problem
from bnsoc.files.editing.cpt import EditableCpt, RowKey, numbers_in
from bnsoc.files.editing.nests import lookup
from bnsoc.reports.measure_words import in_series, quoted
from bnsoc.workbench.opening import Version
from bnsoc.workbench.study_keys import CptSetting
from bnsoc.workbench.study_marks import mark, notes_on, settings_of

PAGE = 50
_LONGEST_TEXT = 8


def table_view(
    version: Version, node: str, among: Mapping[str, str], start: int, show: RowKey | None
) -> dict[str, Any]:
    """The page of rows from `start`, or the one that holds `show`, among those with these states of parents."""
    checked = version.network.checked
    network = checked.network
    node = match(node, network.nodes, "a node")
    is_part = node not in checked.nodes
    found = _of_part(network, node) if is_part else checked.nodes[node].cpt
    settings = settings_of(version, node)
    cpt, rows = found.cpt, _Rows(network, found, settings)
    levels = [[among[name]] if among.get(name) in states else states for name, states in cpt.parents.items()]
    matching = math.prod(map(len, levels))
    if show and show.kind == "table" and len(show.at) == len(levels) and all(map(operator.contains, levels, show.at)):
        start = (
            int(np.ravel_multi_index([*map(operator.indexOf, levels, show.at)], [*map(len, levels)])) if levels else 0
        )
    start = max(min(start, matching - 1), 0) // PAGE * PAGE
    keys = [RowKey("table", at) for at in itertools.islice(itertools.product(*levels), start, start + PAGE)]
    sections = [] if found.faults else rows.sections(keys)
    notes = ["This node comes from a part. Open that network to edit it."] * is_part
    if not is_part and not cpt.parents and checked.nodes[node].entry.get("cpt") is None:
        notes.append("No probabilities are given, so the states count as equally likely.")
    return {
        "node": node,
        "states": cpt.states,
        "parents": [{"name": name, "states": states} for name, states in cpt.parents.items()],
        "form": "table" if found.faults else cpt.form,
        "part": is_part,
        "read_only": is_part or bool(found.faults),
        "faults": found.faults,
        "notes": [*notes, *found.notes[:3]],
        "study_notes": notes_on(settings),
        "source": found.table.source,
        "sections": sections,
        "weights": [_weight(found, parent) for parent in cpt.parents if cpt.form == "ladder" and not found.faults],
        "row_count": found.table.confidence.size,
        "matching": matching,
        "start": start,
        "page": PAGE,
        "unfilled": len(found.unfilled),
        "problems": len(found.problems) + len(found.breaches),
        "first_open": found.first_open,
    }


def _of_part(network: Network, node: str) -> CheckedCpt:
    """With no text of its own, so that every row shows as made from something else."""
    cpt = EditableCpt(node, network.nodes[node].states, network.parent_states(node), {})
    return CheckedCpt(cpt, network.tables[node], network.tables[node].probabilities)


def _weight(found: CheckedCpt, parent: str) -> dict[str, Any]:
    cpt, weights = found.cpt, lookup(found.cpt.entry, ("ladder", "weights"))
    return {
        "parent": parent,
        "text": weights.get(parent, "0") or "",
        "problems": [
            problem for key, problem in found.problems.items() if key.kind in ("weight", "rank") and key.at[0] == parent
        ],
        "ranks": list(cpt.ranks(parent).items()),
    }


def _in_100(share: float) -> str:
    return np.format_float_positional(100 * share, 2 if share < 0.095 else 3, fractional=False, trim="-")


def _range_ends(low: float, high: float) -> list[str]:
    digits = 0 if high - low > 0.05 else min(max(1 - math.floor(math.log10(100 * (high - low) + 1e-9)), 1), 6)
    return [f"{100 * end:.{digits}f}" for end in (low, high)]


class _Rows:
    def __init__(self, network: Network, found: CheckedCpt, settings: Sequence[CptSetting]) -> None:
        self.network, self.found, self.cpt, self.unfilled = network, found, found.cpt, set(found.unfilled)
        self.settings = settings
        self.form_keys = [] if found.faults else found.cpt.form_keys()

    def sections(self, keys: Sequence[RowKey]) -> list[dict[str, Any]]:
        table = {"kind": "table", "title": "", "rows": list(map(self._row, keys))}
        if not self.form_keys:
            return [table]
        title, headings = ("The ladder", ["Row"]) if self.cpt.form == "ladder" else ("Each cause on its own", ["Cause"])
        form = {
            "kind": self.cpt.form,
            "title": title,
            "headings": headings,
            "rows": list(map(self._row, self.form_keys)),
        }
        return [form, table | {"title": "The table that it makes. Type in a row to override it"}]

    def _row(self, key: RowKey) -> dict[str, Any]:
        cpt, found = self.cpt, self.found
        derived = key.kind == "table" and not (cpt.entry and cpt.is_written(key)) and key not in self.unfilled
        if derived:
            numbers = found.row(key)
            texts = ["" if math.isnan(number) else f"{number:.4g}" for number in numbers]
        else:
            numbers = numbers_in(texts := cpt.cells(key))
        problem = found.problems.get(key) or re.sub(
            r"(?s)^.* (?=breaks `monotone)", "this row ", found.breaches.get(key, "")
        )
        sound = not np.isnan(numbers).any() and key not in found.problems
        cases = self._cases(key)
        ranges = zip(*plausible_range(numbers, cases), strict=True) if sound and cases > 0 and not derived else None
        cells = []
        for text, number, ends in zip(texts, numbers.tolist(), ranges or itertools.repeat(None), strict=False):
            cell: dict[str, Any] = {"text": text, "problem": number_problem(text), "answer": ""}
            if not math.isnan(number) and not cell["problem"]:
                short = text if len(text) <= _LONGEST_TEXT else f"{number:.6g}"
                cell |= {"text": short, "share": number, "answer": _in_100(number)}
            if ends and ends[0] < ends[1]:
                cell["ends"] = _range_ends(*ends)
                cell["range"] = "{}\u2013{}%".format(*cell["ends"])
                cell["answer"] += ", plausibly {} to {}".format(*cell["ends"])
            cells.append(cell)
        status = "problem" if problem else "unfilled" if key in self.unfilled else "derived" if derived else "filled"
        stated = "" if derived else cpt.confidence(key)
        overrides = key.kind == "table" and bool(self.form_keys) and not derived
        return {
            "key": key,
            "labels": self._labels(key),
            "status": "override" if overrides and status == "filled" else status,
            "overrides": overrides,
            "set_elsewhere": mark(self.settings, cpt, key),
            "problem": problem,
            "can_scale": key in found.problems and abs(float(numbers.sum()) - 1) > 1e-9,
            "cells": cells,
            "sum": "" if np.isnan(numbers).all() else f"{np.nansum(numbers):.4g}",
            "confidence": {
                "text": stated,
                "placeholder": "" if derived else f"{cases:.4g}" if cases > 0 else "exact",
                "problem": problem.startswith("the confidence"),
            },
            "takes_range": not derived,
            "question": self._question(key),
        }

    def _cases(self, key: RowKey) -> float:
        if key.kind == "table":
            return float(self.found.table.confidence[self.found.position(key)])
        return float(written_cpt(self.network, self.cpt.node).confidence[self.form_keys.index(key)])

    def _labels(self, key: RowKey) -> Sequence[str]:
        if key.kind == "ladder":
            number, last = int(key.at[0]), len(self.form_keys) - 1
            return [f"{number + 1}" + {0: " (first)", last: " (last)"}.get(number, "")]
        return key.at if key.kind == "table" else [" = ".join(key.at) or "None (the leak)"]

    def _called(self, node: str) -> str:
        label = self.network.nodes[node].label
        return quoted(label) if label else node

    def _where(self, pairs: Any) -> str:
        return in_series([f"{self._called(parent)} is {state}" for parent, state in pairs], most=MAX_PARENTS)

    def _question(self, key: RowKey) -> str:
        """It ends where the state goes."""
        if key.kind == "table":
            situation = self._where(zip(self.cpt.parents, key.at, strict=True)) if key.at else ""
        elif key.kind == "ladder":
            situation = self._on_ladder(int(key.at[0]) / (len(self.form_keys) - 1))
        else:
            situation = f"{self._where([key.at])} and nothing else is at work" if key.at else "no cause is at work"
        return f"Of 100 cases{f' where {situation}' * bool(situation)}, in how many is {self._called(self.cpt.node)}"

    def _on_ladder(self, height: float) -> str:
        if 0 < height < 1:
            way = "halfway" if height == 0.5 else f"{height:.0%} of the way"
            return f"the parents stand {way} from the first row to the last"
        weights = self.cpt.entry["ladder"]["weights"]
        signs = dict(zip(weights, numbers_in(list(weights.values())), strict=True))
        return self._where(
            (one, self._state_at(one, float((sign < 0) != height))) for one, sign in signs.items() if sign != 0
        )

    def _state_at(self, parent: str, rank: float) -> str:
        """Where no state has the rank of a ladder's end, that row is about none of them."""
        ranks = self.cpt.ranks(parent)
        gaps = np.nan_to_num(np.abs(numbers_in(list(ranks.values())) - rank), nan=np.inf)
        return "more extreme than " * bool(gaps.min() > 0) + list(ranks)[gaps.argmin()]
