"""The slope of a policy's advantage for every written CPT entry, through the simulation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnsoc.analysis.reruns import Tables, Workers, exact_derivatives, policy_pair, rerun_edited
from bnsoc.analysis.residue import RESIDUE, zeroed
from bnsoc.bayes.doubts import NEGLIGIBLE
from bnsoc.bayes.sensitivity import Sensitivity
from bnsoc.bayes.slopes import Source, direction, slopes_from, sources_of, standard_error, summarised
from bnsoc.bayes.uncertainty import require_confidence
from bnsoc.core.arrays import Floats
from bnsoc.core.progress import Progress, tracking
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.variants import Variant

MAX_NUDGE = 0.05
MIN_NUDGE = 1e-4
NUDGE_SHARE = 0.25
"""Of an entry's distance from 0 or 1: a hazard acts through its multiples, so a small one needs a small step."""
_ASSUMED_HAZARD = 0.01


class _Nudge(NamedTuple):
    source: Source
    row: int
    state: int
    moves: tuple[float, float]


class _Lead(NamedTuple):
    """The policy's outcome, less a multiple of its rival's, and less a multiple of its extra spending on seedings."""

    rival: float = 1.0
    spending: float = 0.0

    def of(self, outcomes: Floats, spent: Floats) -> Floats:
        lead = outcomes[1] - self.rival * outcomes[0] - self.spending * (spent[1] - spent[0])
        return zeroed(lead, RESIDUE * np.abs(outcomes[1]))


def study_sensitivity(
    study: ResolvedStudy,
    policy: str | None = None,
    confidence: float | None = None,
    *,
    against: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | bool = False,
) -> Sensitivity:
    """The slopes of a policy's difference from the baseline, or from another policy.

    They are exact for the simulated runs where beliefs do not feed back, and otherwise central differences on shared
    random numbers. Where the outcome has a `worth`, the choice flips where the net benefits are equal. Slopes are
    taken at the centre of the study's uncertain parameters, or of its posterior.

    Args:
        study: A study with an `outcome`, two or more policies and no sweep.
        policy: The policy to hold against its rival. It may be left out where there is only one other.
        confidence: The cases that a row is worth where it states none; by default the study's.
        against: The rival; by default the baseline.
        workers: The number of threads; by default as many as help.
        scheduler: The address of a Dask scheduler to run on.
        progress: True for a bar, or a function that is told the share of the work that is done.
    """
    require_confidence(confidence)
    pair = policy_pair(study, policy, against)
    networks, names = [one.network for one in pair if one.network], (pair[0].policy, pair[1].policy)
    # Both policies may change a CPT, so neither's network need be the one under which the traits were answered.
    earlier = [one.causes.earlier for one in pair if one.causes.earlier][:1]
    sources = sources_of([*networks, *earlier], [*names, *["the world before the study"] * len(earlier)])
    with tracking(progress, "Moving each entry") as tell:
        follow = _follower(pair, sources, Workers(workers, scheduler, tell))
    outcome = study.spec.outcome
    assert outcome
    confidence = confidence or (study.spec.uncertainty.confidence if study.spec.uncertainty else None)

    def sensitivity(what: str, values: Floats, slopes: Sequence[Floats]) -> Sensitivity:
        error = standard_error(values)
        return Sensitivity(
            networks[0],
            f"{names[1]} minus {names[0]}, in {what}",
            float(values.mean()),
            [summarised(source, own) for source, own in zip(sources, slopes, strict=True)],
            confidence,
            names,
            None if error is None else float(error),
        )

    found = sensitivity(str(pair[0].recording.outcome), *follow(_Lead()))
    if not outcome.worth:
        return found
    # Net benefit is followed in units of the policy's outcome, the scale on which slopes are told from rounding.
    rival, other = pair
    unit = (1 if outcome.goal == "max" else -1) * outcome.worth * other.population.size
    values, slopes = follow(_Lead(rival.population.size / other.population.size, 1 / unit))
    net = sensitivity("net benefit", unit * values - (other.cost - rival.cost), [unit * own for own in slopes])
    return replace(found, break_even=float((other.cost - rival.cost) / unit + (found.value - values.mean())), net=net)


def _follower(
    pair: Sequence[Variant], sources: Sequence[Source], pool: Workers
) -> Callable[[_Lead], tuple[Floats, list[Floats]]]:
    """After one round of runs, a function from a lead to independent samples of it and of each source's slopes."""
    if exact := exact_derivatives(pair, pool):
        rival, other = exact

        def exactly(lead: _Lead) -> tuple[Floats, list[Floats]]:
            signed = [{node: -lead.rival * one for node, one in rival.by_entry.items()}, other.by_entry]
            values = lead.of(np.stack([rival.outcome, other.outcome]), np.stack([rival.spent, other.spent]))
            return values, [slopes_from(source, signed) for source in sources]

        return exactly
    nudges = [nudge for source in sources for nudge in _nudges(source)]
    edits = [_edit(nudge, move) for nudge in nudges for move in nudge.moves]
    outcomes, spent = rerun_edited(pair, [[{}, {}, {}], *edits], pool)

    def by_differences(lead: _Lead) -> tuple[Floats, list[Floats]]:
        found = lead.of(outcomes, spent)
        return found[0], _central_differences(sources, nudges, found[1:])

    return by_differences


def _nudges(source: Source) -> Iterator[_Nudge]:
    """Of two states only the first, whose slope is the second's with its sign changed."""
    rows = source.written.rows
    room, states = np.minimum(rows, 1 - rows), rows.shape[-1]
    # An entry of 0 or 1 has no scale of its own, so it takes the finest in its CPT.
    finest = room[room > 0].min() if room.any() else _ASSUMED_HAZARD
    steps = np.clip(NUDGE_SHARE * np.where(room > 0, room, finest), MIN_NUDGE, MAX_NUDGE)
    for row in source.numbers:
        for state in range(states if states > 2 else states - 1):
            value, step = rows[row, state], steps[row, state]
            yield _Nudge(source, row, state, (-min(step, value), min(step, 1 - value)))


def _edit(nudge: _Nudge, move: float) -> list[Tables]:
    """The tables of each network with one written entry moved, wherever it is used."""
    row = nudge.source.written.rows[nudge.row]
    # What was possible stays so, however slightly, or an agent's evidence could become impossible.
    moved = np.maximum(row + move * direction(row, nudge.state), 1e-100 * row)
    tables: list[dict[str, Floats]] = [{}, {}, {}]
    for use in nudge.source.uses:
        if (own := use.own[use.shared == nudge.row]).size:
            rows = use.written.rows.copy()
            rows[own] = moved
            tables[use.network][use.node] = use.written.arranged(use.written.expand(rows))
    return list(tables)


def _central_differences(sources: Sequence[Source], nudges: Sequence[_Nudge], found: Floats) -> list[Floats]:
    """`found` has each replicate's lead, at the two ends of each nudge in turn."""
    samples = {source: np.zeros((found.shape[1], *source.written.rows.shape)) for source in sources}
    for (source, row, state, (down, up)), low, high in zip(nudges, found[::2], found[1::2], strict=True):
        samples[source][:, row, state] = (high - low) / (up - down)
        if len(source.written.states) == 2:
            samples[source][:, row, 1] = -samples[source][:, row, 0]
    return [zeroed(own, NEGLIGIBLE) for own in samples.values()]
