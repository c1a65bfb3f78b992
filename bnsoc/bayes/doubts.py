"""How far each written row's uncertainty moves an output, to first order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bnsoc.bayes.slopes import Slopes
from bnsoc.core.arrays import Floats, Ints

PLAUSIBLE = (0.025, 0.975)
NEGLIGIBLE = 1e-12
_NORMAL_ENDS = np.array([-1.959964, 1.959964])


def row_doubts(by_source: Sequence[Slopes], confidences: Sequence[Floats]) -> pd.DataFrame:
    """For each row, the standard deviation that it gives the output, and the changes `low` and `high` at its ends."""
    parts = [_of_source(number, *own) for number, own in enumerate(zip(by_source, confidences, strict=True))]
    columns = ["source", "number", "confidence", "doubt", "doubt_error", "low", "high"]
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
    alike: dict[tuple[str, str, tuple[str, ...], bool], list[tuple[int, Floats]]] = {}
    for row in doubts[doubts["source"].isin(repeated) & (doubts["doubt"] > NEGLIGIBLE)].itertuples():
        written, gains = by_source[row.source].source.written, _gains(by_source[row.source], row.number)
        if is_drawn := row.number in written.drawn:
            by_luck = (written.drawn[row.number] - written.rows[row.number]) @ gains
        else:  # each state has its own luck, and moves the row by about the root of its chance
            by_luck = gains * np.sqrt(written.rows[row.number] / (row.confidence + 1))
        key = estimates[row.source], written.names[row.number], written.states, is_drawn
        alike.setdefault(key, []).append((row.Index, by_luck))
    for (*_, is_drawn), members in ((key, own) for key, own in alike.items() if len(own) > 1):
        (first, *others), changes = [row for row, _ in members], np.sum([own for _, own in members], axis=0)
        doubt = changes.std() if is_drawn else np.linalg.norm(changes)
        ends = np.quantile(changes, PLAUSIBLE) if is_drawn else doubt * _NORMAL_ENDS
        error = np.linalg.norm(doubts.loc[[first, *others], "doubt_error"])
        doubts.loc[first, ["doubt", "doubt_error", "low", "high"]] = doubt, error, *ends
        doubts.loc[others, ["doubt", "doubt_error", "low", "high"]] = 0.0
