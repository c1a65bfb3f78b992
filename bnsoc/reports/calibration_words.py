"""What a calibration found, in sentences."""

import numpy as np

from bnsoc.analysis.calibration.calibrating import Findings
from bnsoc.analysis.calibration.learning import AT_LEAST, AT_MOST, NOT_LEARNED
from bnsoc.reports.measure_words import in_series

MIN_CORRELATION = 0.7


def _learned_together(findings: Findings) -> dict[tuple[str, str], float]:
    keys = list(findings.posterior.parameters)
    correlations = findings.posterior.table[keys].corr("spearman", min_periods=50).to_numpy()
    strong = np.argwhere(np.triu(np.abs(correlations) > MIN_CORRELATION, 1))
    return {(keys[first], keys[second]): correlations[first, second] for first, second in strong}


def calibration_warnings(findings: Findings) -> list[str]:
    """What nobody should use the posterior without knowing, the worst first."""
    priors, notes, said = findings.posterior.parameters, findings.learning.set_index("parameter")["note"], []
    if findings.misfit.misses:
        said.append(
            "The model misses the data, so its intervals are too narrow. The data lie further from its runs than 99% "
            f"of those lie from their nearest neighbour; the best is off by {findings.misfit.error:.1%} of the "
            "observed range (RMS)."
        )
    pairs = _learned_together(findings)
    for key in (key for key in priors if notes[key] == NOT_LEARNED and any(key in pair for pair in pairs)):
        said.append(f"{key} is not learned on its own: its posterior is much the prior.")
    if idle := [key for key in priors if notes[key] == NOT_LEARNED and not any(key in pair for pair in pairs)]:
        names = in_series(idle, most=20) + (" is" if len(idle) == 1 else " are")
        said.append(f"{names} not learned: the data tell next to nothing, and the posterior is much the prior.")
    for key, prior in priors.items():
        if notes[key] in (AT_LEAST, AT_MOST):
            side, bound = ("lower", prior.between[0]) if notes[key] == AT_LEAST else ("upper", prior.between[1])
            said.append(
                f"The posterior of {key} piles up at its prior's {side} edge, {bound:g}: "
                "if it could lie beyond that, widen the prior."
            )
    return said


def calibration_remarks(findings: Findings) -> list[str]:
    """The warnings, and all else that is to be said. A miss comes first, and else how the forecast did."""
    from bnsoc.reports.forecast_section import held_in_words  # brings matplotlib

    priors, said = list(findings.posterior.parameters), calibration_warnings(findings)
    said.insert(findings.misfit.misses, held_in_words(findings.forecast, findings.until))
    for (first, second), correlation in _learned_together(findings).items():
        said.append(
            f"The data tell more of {first} and {second} together than of either alone "
            f"(their correlation is {correlation:.2f})."
        )
    if len(entries := findings.learning["note"][len(priors) :]):
        moved = (entries != NOT_LEARNED).sum()
        said.append(
            f"Of the {len(entries):,} CPT entries that have a confidence, the data moved {moved or 'none'} taken "
            "alone. They may tell more of the entries together."
        )
    return said
