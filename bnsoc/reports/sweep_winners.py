"""Which policy is best where in a sweep, in words."""

import itertools
from collections.abc import Sequence

from bnsoc.analysis.results import Results
from bnsoc.core.names import counted
from bnsoc.reports.measure_words import capitalised, in_series, policy_label, quoted
from bnsoc.reports.settings_words import Key, point_words, swept_words
from bnsoc.reports.standing import standings
from bnsoc.studies.resolution import ResolvedStudy

Winners = tuple[str, ...]
"""The policies that share the lead at one point; none where it is not known, or where all tie."""


def winners_words(result: Results, measure: str) -> str:
    """`measure` is what decides, in words."""
    study, points = result.study, standings(result)
    whole = f"the sweep's {counted(len(points), 'point')}"
    ahead = [tuple(point.leaders) if point.others else () for point in points]
    if not any(point.others for point in points):
        return f"The choice of policy makes no difference to {measure} at any of {whole}."
    if any(ahead) and not any(point.chance >= 0 for point in points):
        return f"Too few runs to name a winner. So far, {_winners(study, ahead, measure, whole)}"
    clear = [own if point.is_clear(among=len(points)) else () for own, point in zip(ahead, points, strict=True)]
    if not any(clear):
        return f"No policy is clearly best for {measure} at any of {whole}."
    said = _winners(study, clear, measure, whole)
    if unclear := clear.count(()):
        said += f" At the other {counted(unclear, 'point')}, none is clearly best."
    return capitalised(said)


def _winners(study: ResolvedStudy, winners: Sequence[Winners], measure: str, whole: str) -> str:
    names = {
        own: in_series(quoted(policy_label(study, name)) for name in own) + " (tied)" * (len(own) > 1)
        for own in winners
        if own
    }
    key = next((key for key in study.spec.sweep if _decides(study, key, winners)), None)
    points = study.variants[:: len(study.policy_names)]
    examples = {own: f"as when {point_words(study, points[winners.index(own)])}" for own in names}
    if len(names) == 1:
        ((own, name),) = names.items()
        if all(winners):
            where = f"at every one of {whole}"
        elif key:
            where = f"when {Key(key, study.variants[0]).noun} is {_values(study, key, winners, own)}"
        else:
            where = f"at {winners.count(own):,} of {whole}, {examples[own]}"
        return f"{name} {'are' if len(own) > 1 else 'is'} best for {measure} {where}."
    if key:
        parts = [f"{name} when that is {_values(study, key, winners, own)}" for own, name in names.items()]
        how = f"with {Key(key, study.variants[0]).noun}"
    else:
        how = f"across {whole}"
        parts = [f"{name} at {counted(winners.count(own), 'point')}, {examples[own]}" for own, name in names.items()]
    return f"the best policy for {measure} changes {how}: {'; '.join(parts)}."


def _labels(study: ResolvedStudy, key: str) -> list[float | str]:
    return [variant.point[key] for variant in study.variants[:: len(study.policy_names)]]


def _decides(study: ResolvedStudy, key: str, winners: Sequence[Winners]) -> bool:
    """Whether this key's value alone tells who wins."""
    labels = _labels(study, key)
    return len(set(zip(labels, winners, strict=True))) == len(set(labels))


def _values(study: ResolvedStudy, key: str, winners: Sequence[Winners], own: Winners) -> str:
    """Three or more neighbouring numbers are given as a range."""
    pairs = list(dict(zip(_labels(study, key), winners, strict=True)).items())
    numeric, said = all(isinstance(label, int | float) for label, _ in pairs), []
    for found, group in itertools.groupby(sorted(pairs) if numeric else pairs, lambda pair: pair[1]):
        if found == own:
            values = [swept_words(study, key, label) for label, _ in group]
            said += [f"from {values[0]} to {values[-1]}"] if numeric and len(values) > 2 else values
    return in_series(said, "or")
