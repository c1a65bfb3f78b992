"""Keep the open study's answer up to date, in a thread whose work a newer edit cancels."""

import contextlib
import dataclasses
import functools
import logging
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from bnsoc.api.result import Result
from bnsoc.bayes.keys import parse_key
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import counted
from bnsoc.files.editing.checked_network import CheckedNetwork
from bnsoc.files.editing.cpt import RowKey
from bnsoc.reports.choice import choice_sensitivity
from bnsoc.reports.live import comparison_svg, finding, outcome_svg
from bnsoc.reports.measure_words import measure_words, policy_label, quoted
from bnsoc.workbench.opening import Version
from bnsoc.workbench.session import Session

ROWS_TO_ASK_ABOUT = 6
PAUSE = 0.7
"""Seconds without an edit before the slower work starts."""
_PROGRESS_EVERY = 0.15
_LONGEST_WAIT = 20
_MAX_WAITING = 8
_FIGURES: list[tuple[Callable[..., str | None], str, str]] = [
    (comparison_svg, "A dot is the estimate, and its bar the 95% interval.", " Hollow marks are the saved version."),
    (outcome_svg, "A line is the mean over runs, and a band their spread.", " Faint lines are the saved version."),
]


class _Superseded(Exception):
    """A newer edit has made this work pointless."""


@dataclasses.dataclass(frozen=True, eq=False)
class _Outcome:
    result: Result
    saved: Result | None
    number: int
    figures: dict[int, list[tuple[str, str]]] = dataclasses.field(default_factory=dict)

    def drawn(self, width: int) -> list[tuple[str, str]]:
        if width not in self.figures:
            self.figures[width] = [
                (caption + of_saved * (self.saved is not None), svg)
                for draw, caption, of_saved in _FIGURES
                if (svg := draw(self.result, self.saved, width))
            ]
        return self.figures[width]


class Decider:
    def __init__(self, session: Session) -> None:
        self.session, self.news = session, threading.Condition()
        self.state: dict[str, Any] = {"stamp": 0, "running": True, "progress": 0, "revision": -1}
        self.outcome: _Outcome | None = None
        self.stopped, self._told, self._requests, self._is_watched = False, 0.0, 0, False
        self._results: dict[Version, Result] = {}
        self._asked = weakref.WeakKeyDictionary[Result, dict[str, Any]]()
        self._thread = threading.Thread(target=self._follow, name="study", daemon=True)
        session.listeners.append(lambda: self._tell(running=True, progress=0))
        self._thread.start()

    def stop(self) -> None:
        self.stopped = True
        self._tell()

    def answer(self, stamp: int, drawn: int, width: int) -> dict[str, Any]:
        """Waits until there is something newer than `stamp`. Figures come only if they are not those `drawn`.

        A `width` of 0 asks for the words alone.
        """
        width = width and min(max(width, 320), 1200)

        def key() -> int:
            return self.outcome.number * 10_000 + width if self.outcome and width else -1

        with self.news:
            self._requests, self._is_watched = self._requests + 1, width > 0
            given_up_at = self._requests + _MAX_WAITING  # the page abandons requests, and each holds a thread
            self.news.notify_all()
            self.news.wait_for(
                lambda: self.state["stamp"] != stamp or key() != drawn or self.stopped or self._requests > given_up_at,
                _LONGEST_WAIT,
            )
            state, outcome, now = self.state, self.outcome, key()
        return state | {"drawn": now, "figures": outcome.drawn(width) if outcome and width and now != drawn else None}

    def _tell(self, **changes: Any) -> None:
        with self.news:
            self.state = self.state | changes | {"stamp": self.state["stamp"] + 1}
            self.news.notify_all()

    def _is_over(self, revision: int) -> bool:
        return self.session.revision != revision or self.stopped

    def _follow(self) -> None:
        done = -1
        while True:
            with self.news:
                self.news.wait_for(functools.partial(self._is_over, done))
            if self.stopped:
                return
            with self.session.lock:
                done, version, saved = (
                    self.session.revision,
                    self.session.version,
                    self.session.saved or self.session.first,
                )
            try:
                self._decide(done, version, saved)
            except _Superseded:
                continue
            except Exception as error:  # a plugin's rule may raise anything, and the next edit deserves a try
                if not isinstance(error, BnsocError):
                    logging.getLogger("bnsoc").exception("The study failed.")
                self._tell(running=False, revision=done, error=str(error) or repr(error))

    def _progress(self, revision: int, tell: Callable[[float], None]) -> Callable[[float], None]:
        def report(share: float) -> None:
            if self._is_over(revision):
                raise _Superseded
            if time.monotonic() > self._told + _PROGRESS_EVERY:
                self._told = time.monotonic()
                tell(share)

        self._told = time.monotonic() + _PROGRESS_EVERY
        return report

    def _run(self, revision: int, version: Version) -> Result:
        if version not in self._results:
            assert version.study
            study = version.study.study(_finished(version))
            self._results[version] = study.run(
                progress=self._progress(revision, lambda share: self._tell(progress=share))
            )
        return self._results[version]

    def _decide(self, revision: int, version: Version, saved: Version) -> None:
        kept = [saved, version, *list(self._results)[-2:]]
        self._results = {one: result for one, result in self._results.items() if one in kept}
        result, before = self._run(revision, version), None
        if version is not saved:
            with contextlib.suppress(BnsocError):  # the saved version may be unfinished
                before = self._run(revision, saved)
        headline, details = finding(result, before)
        with self.news:
            self.outcome = _Outcome(result, before, self.state["stamp"])
            words = {"headline": headline, "details": details, "change": details[-1] if before else "", "error": ""}
            self._tell(running=False, revision=revision, asking=self._asked.get(result, {"progress": 0}), **words)
            self.news.wait_for(lambda: self._is_over(revision), PAUSE)
            self.news.wait_for(lambda: self._is_over(revision) or self._is_watched)
        if result not in self._asked and not self._is_over(revision):
            progress = self._progress(revision, lambda share: self._tell(asking={"progress": share}))
            try:
                self._asked[result] = _rows_to_ask_about(result, version.network.checked, progress)
            except BnsocError as error:
                self._asked[result] = {"error": str(error)}
            self._tell(asking=self._asked[result])


def _finished(version: Version) -> Any:
    network = version.network
    if problems := network.problems:
        raise BnsocError(problems[:5])
    if unfilled := network.unfilled:
        raise BnsocError(f"{counted(len(unfilled), 'row')} to fill first.")
    return network.network()


def _rows_to_ask_about(result: Result, checked: CheckedNetwork, progress: Callable[[float], None]) -> dict[str, Any]:
    study, found = result.study, choice_sensitivity(result, workers=1, progress=progress)
    assert study.spec.outcome and found.policies
    second, best = found.policies
    rows, words = (
        (found.net or found).rows_to_ask_about(ROWS_TO_ASK_ABOUT),
        measure_words(study, study.spec.outcome.measure),
    )
    lines = [
        {
            "node": row.node,
            "key": _row_key(checked, row.key),
            "words": f"{row.node}: {row.row}" if row.row else row.node,
            "share": row.doubt / rows["doubt"].max(),
            "flips": bool(row.flips),
        }
        for row in rows.itertuples()
        if row.node in checked.network.nodes
    ]
    remarks = [remark.partition(" --confidence")[0] for remark in found.remarks()]
    lead = f"the lead of {policy_label(study, best)} over {policy_label(study, second)}"
    about = f"By how far each row's uncertainty moves {lead}"
    what = "net benefit" if found.net else quoted(words.label)
    return {"rows": lines, "about": f"{about}, in {what}. {' '.join(remarks)}"}


def _row_key(checked: CheckedNetwork, dotted: str) -> RowKey | None:
    with contextlib.suppress(BnsocError, KeyError):  # a part's row, or one of another policy's network
        key = parse_key(checked.network, dotted.removeprefix("cpts."))
        cpt = checked.nodes[key.node].cpt.cpt
        return next((row for row in cpt.written_keys() if tuple(map(str, cpt.path(row))) == key.path), None)
    return None
