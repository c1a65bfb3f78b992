"""How much better the choice of policy would be, were some of what is drawn known before choosing."""

from collections.abc import Mapping, Sequence

import numpy as np

from bnsoc.analysis.regression import explain
from bnsoc.analysis.residue import TIE
from bnsoc.bayes.network import Network
from bnsoc.bayes.written import estimates
from bnsoc.core.arrays import Floats
from bnsoc.studies.variants import Variant

ALL = "all"
MIN_DRAWS = 10
MAX_DRAWS = 20_000
MAX_NUMBERS = 2**24
"""Draws x entries of the CPTs. Beyond these limits, the regression uses the first draws alone."""


def information_values(merits: Floats, policies: Sequence[Variant]) -> dict[str, tuple[float, float]]:
    """The value and its standard error: for all that is drawn, then each source, from the most valuable.

    `merits` is (policies, draws, replicates).
    """
    draws, uncertain = merits.shape[1], policies[0].uncertain
    assert uncertain
    probe = sources_of(policies, min(draws, MIN_DRAWS))
    if draws < MIN_DRAWS or np.isnan(merits).any():
        return dict.fromkeys([ALL, *probe], (np.nan, np.nan))
    best = merits.mean(axis=(1, 2)).argmax()
    rounding = TIE * np.abs(merits).max()
    rivals = [number for number, own in enumerate(merits) if (own - merits[best]).mean(axis=1).max() > rounding]
    if not rivals:
        return dict.fromkeys([ALL, *probe], (0.0, np.nan))
    columns = sum(one.shape[1] for one in probe.values())
    count = min(draws, MAX_DRAWS, max(MAX_NUMBERS // max(columns, 1), MIN_DRAWS))
    sources = sources_of(policies, count)
    gains = {name: np.zeros(count) for name in (ALL, *probe, *sources)}
    choices = {name: np.full(count, best) for name in gains}
    for rival in rivals:
        lead = merits[rival] - merits[best]
        by_source, whole = explain(lead[:count], sources)
        if uncertain.is_joint:  # then to know one source is to know something of the others
            alone = (explain(lead[:count], {name: own}).by_source for name, own in sources.items())
            by_source = {name: part for found in alone for name, part in found.items()}
        for name, departures in {ALL: whole, **by_source}.items():
            choices[name][lead.mean() + departures > gains[name]] = rival
            gains[name] = np.maximum(gains[name], lead.mean() + departures)
    values = {
        name: (float(gain.mean()), _standard_error(merits[choices[name], np.arange(count)] - merits[best, :count]))
        if gain.any()
        else (0.0, np.nan)
        for name, gain in gains.items()
    }
    values[ALL] = max(values.values(), key=lambda pair: pair[0])  # to know more cannot be worth less
    return dict(sorted(values.items(), key=lambda item: -item[1][0]))


def _standard_error(gained: Floats) -> float:
    """Of the mean of what the informed choices gained, by (draws, replicates). The draws share their replicates."""
    (draws, replicates), by_draw = gained.shape, gained.mean(axis=1)
    variance = by_draw.var(ddof=1) / draws
    if replicates > 1:
        luck = gained - by_draw[:, None]
        # What differs from draw to draw is in the first variance already.
        variance += max(luck.mean(axis=0).var(ddof=1) - luck.var(axis=0, ddof=1).mean() / draws, 0) / replicates
    return float(np.sqrt(variance))


def sources_of(policies: Sequence[Variant], count: int) -> dict[str, Floats]:
    """(draws, columns) for each parameter, and for each CPT whose written rows are drawn under any policy."""
    first = policies[0]
    assert first.uncertain
    values = first.uncertain.values(first.seed, range(count))
    entries: dict[str, dict[bytes, Floats]] = {}
    for variant in {variant.base_network: variant for variant in policies if variant.base_network}.values():
        assert variant.base_network
        names = {node: name for name, nodes in estimates(variant.base_network).items() for node in nodes}
        for node, rows in _rows(variant, variant.base_network, values, count).items():
            # A row's last entry follows from the others.
            for column in rows[..., :-1].reshape(count, -1).T:
                if np.ptp(column) > TIE:
                    entries.setdefault(names[node], {})[column.tobytes()] = column
    cpts = {f"cpts.{ALL}" if name == ALL else name: np.column_stack([*own.values()]) for name, own in entries.items()}
    return cpts | {key: own[:, None].astype(float) for key, own in values.items()}


def _rows(variant: Variant, network: Network, values: Mapping[str, Floats], count: int) -> dict[str, Floats]:
    """With each parameter held still, since a row that holds one varies by that parameter and not by its CPT."""
    assert variant.uncertain
    still = {key: float(own.mean()) for key, own in values.items()} | dict(variant.swept)
    parameters, swept = variant.cpt_numbers({key: np.full(count, value) for key, value in still.items()})
    return variant.uncertain.rows(network, variant.seed, range(count), parameters, swept)
