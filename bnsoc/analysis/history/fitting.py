"""Update the CPTs from the cases of a replay."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnsoc.analysis.history.bearing import Bearing
from bnsoc.analysis.history.reading import Observation
from bnsoc.analysis.history.replay import cases_in, recorded_people, replayed
from bnsoc.analysis.history.timeline import History, certain_starts
from bnsoc.bayes.fitting import fit_encoded
from bnsoc.bayes.information import with_learnt_confidence
from bnsoc.bayes.network import Network
from bnsoc.bayes.table import Table, monotonicity_breaches, row_name
from bnsoc.bayes.written import in_own_orders
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, Place, Problem
from bnsoc.core.names import counted, fold, listing
from bnsoc.core.progress import Progress
from bnsoc.studies.spec import StudySpec


class Learnt(NamedTuple):
    before: Network
    network: Network
    cases: Mapping[str, Floats]
    """Behind each row of the nodes that were fitted."""
    total: float
    summed_out: Sequence[str]
    notes: Sequence[str]

    def in_words(self, until: int) -> str:
        summed_out = f", summing out {listing(self.summed_out)}" * bool(self.summed_out)
        return f"Fitted {listing(self.cases)} on {counted(self.total, 'case')} from steps 1 to {until}{summed_out}."

    def rows(self) -> pd.DataFrame:
        records = []
        for node, cases in self.cases.items():
            table, states = self.network.tables[node], self.network.nodes[node].states
            for row in table.rows():
                chances = {f"{node}={state}": one for state, one in zip(states, table.probabilities[row], strict=True)}
                named = {"node": node, "row": row_name(self.network.parent_states(node), row)}
                records.append(named | {"cases": cases[row], "confidence": table.confidence[row]} | chances)
        return pd.DataFrame(records)


def learn(
    spec: StudySpec,
    observation: Observation,
    until: int,
    confidence: float | None,
    seed: int | None,
    progress: Progress,
) -> Learnt:
    """`seed` is that of the run which recorded the history, if that is known."""
    variant, histories = observation
    _require_own_network(spec, variant.policy)
    _, minds = next(replayed(variant, histories[0], 0))
    bearing = Bearing(variant, minds, histories[0].timelines)
    notes = _about_people(spec, bearing, histories[0], seed)
    bearing.require_exact(spec)
    notes += [*_about_starts(bearing, histories[0]), *_about_steps(histories, variant.steps, until)]
    tallies = cases_in(histories, bearing, until, lambda share: progress(share / 2))
    if not tallies:
        raise BnsocError("there are no cases to learn from: no agent was ever free to change", Place(histories[0].file))
    free = [node for node in bearing.fitted if any(node not in cases.cut for cases, _ in tallies)]
    held = bearing.network.nodes.keys() - {*free}
    fit = fit_encoded(bearing.network, tallies, confidence, held, lambda share: progress((1 + share) / 2))
    fitted, before = with_learnt_confidence(fit, tallies, free), minds.world.network
    nodes = dict(before.nodes)
    for name in free:
        table, broken = _without_broken_promises(fitted, name)
        nodes[name] = nodes[name].model_copy(update={"cpt": in_own_orders(table, before, name)})
        notes += [f"The fit breaks the `monotone` of {name} in {parent}, so that is dropped." for parent in broken]
    if hidden := [name for name in free if name in bearing.hidden]:
        notes.append(
            f"The history does not show {listing(hidden)}, so it tells more of the fitted rows together than of each. "
            "A study draws each apart, so its intervals will be too wide; `bnsoc calibrate` keeps them together."
        )
    if bearing.held:
        notes.append(f"The CPTs of {listing(bearing.held)} stay as they are, since they say what a trait means.")
    if unshown := [track.name for track in minds.free if track.name not in bearing.shown]:
        notes.append(f"The history does not show {listing(unshown)}, which is not fitted.")
    summed_out = [*bearing.hidden, *tallies[0].cases.weights]
    cases = {name: fit.cases[name] for name in free}
    return Learnt(before, before.with_nodes(nodes, before.order), cases, fit.total, summed_out, notes)


def _require_own_network(spec: StudySpec, policy: str) -> None:
    for key in spec.policies.get(policy, ()):
        if fold(key).split(".")[0] == "cpts" or fold(key) in ("rule", "rule.network"):
            raise BnsocError(
                f"the history is of the policy {policy}, whose {key} would take the place of what is fitted: "
                "move that from the policy into the study itself",
                spec.place("policies", policy, key),
            )
    if spec.uncertainty and spec.uncertainty.posterior is not None:
        raise spec.uncertainty.error("posterior", "its draws are of the CPTs before the fit: fit first, then calibrate")


def _about_people(spec: StudySpec, bearing: Bearing, history: History, seed: int | None) -> list[str]:
    """People and ties that are drawn are known only for a history that this very study recorded."""
    variant, drawn = bearing.variant, bearing.drawn_by_replicate(spec)
    made_up = bearing.made_up_graphs()
    if drawn and history.replicate is None:
        mend = "A history that this study itself recorded can be replayed, if it keeps its `replicate` column."
        raise BnsocError([*drawn, Problem(mend)])
    if not (drawn or made_up):
        return []
    if history.replicate is None:
        return [f"The graph {name} is drawn at random, once. The fit takes it for the real one." for name in made_up]
    if seed not in (None, variant.seed) or not _starts_alike(bearing, history):
        cause = "other starts or another seed" if seed in (None, variant.seed) else f"the seed {seed}"
        raise BnsocError(
            f"the history comes from a run with {cause}, so this study, with the seed {variant.seed}, would draw "
            "other people and ties than it had: fit it with the study that recorded it",
            Place(history.file),
        )
    return [f"Each replicate is replayed on the people and ties that the study draws for it with seed {variant.seed}."]


def _starts_alike(bearing: Bearing, history: History) -> bool:
    """Starts that luck has placed are a mark of the seed."""
    variant, people = bearing.variant, recorded_people(bearing.variant, history, 1)
    if people is None or any(own.drawn for own in bearing.wiring.tracked.values()) or variant.dials:
        return True
    world = dataclasses.replace(variant.world(), cohort=people, graphs=variant.graphs_of(people, variant.graphs))
    starts = variant.behaviour.states(variant.behaviour.start(world, world.streams()))
    return all(
        not np.ptp(starts[name]) or (starts[name] == one.starts).all() for name, one in history.timelines.items()
    )


def _about_starts(bearing: Bearing, history: History) -> Iterator[str]:
    """The fitted study keeps its own starts, so its baseline need not be what was observed."""
    world, rule = bearing.variant.world(), bearing.variant.behaviour
    starts = rule.states(rule.start(world, world.streams()))
    for name, timeline in history.timelines.items():
        states = world.network.nodes[name].states
        seen, own = (
            np.bincount(one, minlength=len(states)) / world.agents for one in (timeline.starts, starts[name][0])
        )
        variance = (seen + own) * (1 - (seen + own) / 2) / world.agents
        is_certain = (certain_starts(bearing.wiring, name) == starts[name][0]).all()
        if (np.abs(seen - own) > (0 if is_certain else 4 * np.sqrt(variance))).any():
            shares = ", ".join(f"{state}: {share:.2%}" for state, share in zip(states, seen, strict=True))
            yield (
                f"The fitted study keeps its own start of {name}, which is not the history's. For a baseline that is "
                f"like what was observed, give the survey a column {name}, or set `start: {{shares: {{{shares}}}}}`."
            )


def _about_steps(histories: Sequence[History], last: int, until: int) -> list[str]:
    steps = np.concatenate([timeline.steps for history in histories for timeline in history.timelines.values()])
    later, latest = int((steps > last).sum()), steps.max(initial=0)
    if later and later == len(steps):
        raise BnsocError(
            f"the first change is at step {steps.min()}, after the study's last step, {last}. "
            "Count steps from 0, the start, and not by the calendar",
            Place(histories[0].file),
        )
    if later:
        return [f"Left out: {counted(later, 'change')} after the study's last step, {last}."]
    if latest < until:
        return [
            f"Nobody changes after step {latest}, and the fit counts steps {latest + 1} to {until} as seen. "
            "If the record ends sooner, say so with `steps` or --until."
        ]
    return []


def _without_broken_promises(network: Network, node: str) -> tuple[Table, list[str]]:
    table, parents = network.tables[node], network.parent_states(node)
    kept = {
        parent: way
        for parent, way in table.monotone.items()
        if not any(monotonicity_breaches(node, parents, dataclasses.replace(table, monotone={parent: way})))
    }
    broken = [parent for parent in table.monotone if parent not in kept]
    return dataclasses.replace(table, monotone=kept) if broken else table, broken
