"""How far each written row's uncertainty moves an output, to first order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnsoc.bayes.slopes import Slopes
from bnsoc.core.arrays import Floats, Ints

PLAUSIBLE = (0.025, 0.975)
NEGLIGIBLE = 1e-12
_NORMAL_ENDS = np.array([-1.959964, 1.959964])
MAX_SAMPLED, SAMPLES = 12, 2000
"""So many pairs of rows, those of most doubt, get their ranges from so many draws. The rest are taken as normal."""
_MOVED = ["doubt", "doubt_error", "low", "high"]


class _Row(NamedTuple):
    position: int
    chances: Floats
    confidence: float
    gains: Floats
    changes: Floats | None
    """Of the output, at each draw of a prior or a posterior."""


def row_doubts(by_source: Sequence[Slopes], confidences: Sequence[Floats]) -> pd.DataFrame:
    """For each row, the standard deviation that it gives the output, and the changes `low` and `high` at its ends."""
    parts = [_of_source(number, *own) for number, own in enumerate(zip(by_source, confidences, strict=True))]
    columns = ["source", "number", "confidence", *_MOVED]
    doubts = pd.DataFrame(np.concatenate(parts), columns=columns).astype({"source": int, "number": int})
    _pair(doubts, by_source)
    return doubts


def _gains(slopes: Slopes, rows: int | Ints) -> Floats:
    """What the output would gain, to first order, were the row certain of each state."""
    return slopes.means[rows] * (1 - slopes.source.written.rows[rows])


def _of_source(number: int, slopes: Slopes, confidence: Floats) -> Floats:
    source, _, errors = slopes
    rows, gains = source.written.rows[source.numbers], _gains(slopes, source.numbers)
    noise = np.zeros(rows.shape) if errors is None else errors[source.numbers] * (1 - rows)
    doubt, error = (np.sqrt((rows * one**2).sum(axis=-1) / (confidence + 1)) for one in (gains, noise))
    possible, moved, ends = np.where(rows > 0, gains, 0), doubt > NEGLIGIBLE, np.zeros((2, len(rows)))
    if moved.any():
        ends[:, moved] = _plausible(possible[moved].min(axis=-1), possible[moved].max(axis=-1), doubt[moved])
    for at in np.flatnonzero(np.isin(source.numbers, list(source.written.drawn))):
        changes = (source.written.drawn[source.numbers[at]] - rows[at]) @ gains[at]
        doubt[at], ends[:, at] = changes.std(), np.quantile(changes, PLAUSIBLE)
    return np.stack([np.full(len(rows), number), source.numbers, confidence, doubt, error, *ends], axis=-1)


def _plausible(least: Floats, most: Floats, deviation: Floats) -> Floats:
    """(2, rows): the 95% range of a change with mean 0, as a beta between its extremes. Exact for two states."""
    from scipy.special import betaincinv

    span = most - least
    mean = np.clip(-least / span, 1e-15, 1 - 1e-15)
    cases = np.maximum(mean * (1 - mean) * (span / deviation) ** 2 - 1, 1e-9)
    return least + span * betaincinv(mean * cases, (1 - mean) * cases, np.array(PLAUSIBLE)[:, None])


def _pair(doubts: pd.DataFrame, by_source: Sequence[Slopes]) -> None:
    """A row and a policy's numbers for it share their luck in a study's draws, so they are one doubt, the first's."""
    estimates = [one.written.wiring.estimate if one.written.wiring else one.node for one, _, _ in by_source]
    repeated = np.flatnonzero(pd.Series(estimates).duplicated(keep=False))
    alike: dict[object, list[_Row]] = {}
    for row in doubts[doubts["source"].isin(repeated) & (doubts["doubt"] > NEGLIGIBLE)].itertuples():
        written, gains = by_source[row.source].source.written, _gains(by_source[row.source], row.number)
        drawn, order = written.drawn.get(row.number), np.argsort(written.states)
        key = estimates[row.source], frozenset(written.names[row.number].split(", ")), frozenset(written.states)
        changes = None if drawn is None else (drawn - written.rows[row.number]) @ gains
        own = _Row(row.Index, written.rows[row.number][order], row.confidence, gains[order], changes)
        alike.setdefault((key, drawn is None), []).append(own)
    groups = sorted((rows for rows in alike.values() if len(rows) > 1), key=_joint_doubt, reverse=True)
    numbers = doubts[_MOVED].to_numpy(copy=True)
    for rank, rows in enumerate(groups):
        positions = [row.position for row in rows]
        if rank < MAX_SAMPLED or rows[0].changes is not None:
            changes = np.sum([_sampled(row) if row.changes is None else row.changes for row in rows], axis=0)
            doubt, ends = changes.std(), np.quantile(changes, PLAUSIBLE)
        else:
            ends = (doubt := _joint_doubt(rows)) * _NORMAL_ENDS
        error = np.linalg.norm(numbers[positions, 1])
        numbers[positions] = 0
        numbers[positions[0]] = doubt, error, *ends
    doubts[_MOVED] = numbers


def _joint_doubt(rows: Sequence[_Row]) -> float:
    """Each state has its own luck, and moves a row by about the root of its chance."""
    if rows[0].changes is not None:
        return 0.0
    return float(np.linalg.norm(sum(row.gains * np.sqrt(row.chances / (row.confidence + 1)) for row in rows)))


def _sampled(row: _Row) -> Floats:
    """The output's changes over draws of the row that are made as a study's are, from the same luck for every row."""
    from bnsoc.bayes.dirichlet import rows_at

    luck = np.random.default_rng(0).random((SAMPLES, len(row.chances)))
    drawn = rows_at(luck, np.broadcast_to(row.chances, luck.shape), np.array(row.confidence))
    return (drawn - row.chances) @ row.gains
