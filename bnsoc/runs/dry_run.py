"""Find, before a long run, the faults that show only once a rule has started."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from bnsoc.bayes.outputs import outputs_of
from bnsoc.core.errors import Problems
from bnsoc.core.names import match
from bnsoc.runs.batches import Plan
from bnsoc.runs.executors import interruptibly
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.recording import outcome_name
from bnsoc.simulation.reducing import Reducer
from bnsoc.simulation.rule import trajectory
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.staging import staged
from bnsoc.studies.variants import Variant


def dry_run(study: ResolvedStudy, steps: int = 0) -> None:
    """Take one run of each family so many steps, and hold the outcome and the plots against its measures."""
    problems, names = Problems(), dict[str, None]()

    def attempt(variant: Variant) -> None:
        rule, world = staged([variant], [0], [0])
        with problems.gather():
            _meet_every_respondent(variant)
            for _step, state in itertools.islice(trajectory(rule, world), steps + 1):
                measures, reducer = rule.observe(state), Reducer(world)
                names.update(dict.fromkeys(measures))
                outcome_name(variant.recording, measures)
                for name, measure in measures.items():
                    reducer.mean(name, measure)
            if variant.recording.history and not rule.states(state):
                raise study.spec.record.error("history", "the rule has no tracked node, so there is no history to keep")

    for variants in Plan(study.variants).families.values():
        interruptibly(partial(attempt, variants[0]))
    problems.raise_any()
    for plot in (plot for plot in study.figures or () if plot.measure and study.spec.plots):
        with problems.gather(study.spec.place("plots"), "plots: "):
            match(plot.measure, names, "a measure of this study")
    problems.raise_any()


def _meet_every_respondent(variant: Variant) -> None:
    """One whose answers are impossible may not be drawn until a late replicate."""
    population, network = variant.population, variant.network
    if network and population.drawn_by is not None and population.answered:
        drawn = np.flatnonzero(population.drawn_by)
        answers = {name: codes[drawn] for name, codes in population.answers.items()}
        everyone = replace(variant, population=replace(population, size=len(drawn), answers=answers, drawn_by=None))
        Beliefs.of_agents(everyone.world(), [*outputs_of(network.nodes, network.outputs or network.order[:1]).values()])
