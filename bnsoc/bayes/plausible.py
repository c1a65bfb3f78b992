"""The range that a confidence implies for one probability, and the confidence that a range implies."""

import numpy as np
from numpy.typing import ArrayLike

from bnsoc.bayes.doubts import PLAUSIBLE
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError

MAX_CONFIDENCE = 1e9


def plausible_range(probability: ArrayLike, confidence: ArrayLike) -> tuple[Floats, Floats]:
    """The central 95% of one entry of a row that is drawn from Dirichlet(confidence x row).

    Args:
        probability: The entry, or an array of entries.
        confidence: The cases that its row is worth.
    """
    from scipy.special import betaincinv

    share, cases = np.asarray(probability, float), np.asarray(confidence, float)
    low, high = (betaincinv(cases * share, cases * (1 - share), end) for end in PLAUSIBLE)
    certain = (share == 0) | (share == 1)
    return np.where(certain, share, low), np.where(certain, share, high)


def confidence_for_range(probability: float, low: float, high: float) -> float:
    """The largest confidence whose `plausible_range` is as wide as the one given.

    A confidence is one number, so it can match the width of a range, but not also where each end lies.

    Args:
        probability: The best guess.
        low: The least plausible value.
        high: The greatest plausible value.
    """
    from scipy.optimize import brentq

    if not 0 < probability < 1:
        raise BnsocError(f"a probability of {probability:g} is certain, so it can have no range")
    if not 0 <= low <= probability <= high <= 1 or low == high:
        raise BnsocError(f"the range must run from below {100 * probability:.4g}% to above it, within 0% to 100%")

    def excess(log_cases: ArrayLike) -> Floats:
        least, most = plausible_range(probability, np.exp(log_cases))
        return most - least - (high - low)

    # Near 0 or 1 the width rises and then falls with the confidence, so find the last crossing first.
    logs = np.linspace(0, np.log(MAX_CONFIDENCE), 100)
    (wide_enough,) = np.nonzero((excesses := excess(logs)) >= 0)
    if not len(wide_enough):
        widest = 100 * (excesses.max() + high - low)
        raise BnsocError(
            f"around {100 * probability:.4g}% a range can be {widest:.2g} points wide: move the best guess"
        )
    if (last := wide_enough[-1]) == len(logs) - 1:
        return MAX_CONFIDENCE
    return float(np.exp(brentq(excess, logs[last], logs[last + 1])))
