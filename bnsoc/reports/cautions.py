"""What a study does as it is written, and its author may well not have meant."""

import contextlib
from collections.abc import Iterable, Iterator

import numpy as np

from bnsoc.bayes.outputs import state_output
from bnsoc.bayes.relevance import arcs_of, beyond, turned
from bnsoc.core.errors import ImpossibleEvidenceError
from bnsoc.core.names import find, fold, listing
from bnsoc.rules.diffusion import Diffusion, Seeds
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.world import World
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.variants import Variant

LEAST_GAP = 0.05
"""Between the share who gave an answer and the share that the network gives it, for that to be said."""


def cautions(study: ResolvedStudy) -> list[str]:
    lost = (line for variant in study.first_point for line in _lost_seedings(study, variant))
    return [*_unheeded_answers(study.variants[0]), *lost]


def _unheeded_answers(baseline: Variant) -> Iterator[str]:
    """To move a node in one policy is to take it from the network in all, where the baseline alone kept the answers."""
    network, population, causes = baseline.network, baseline.population, baseline.causes
    if network is None or not causes.moved:
        return
    driven = causes.driven | beyond(turned(arcs_of(network.nodes)), causes.driven)
    moved = causes.reading(network, population.answered).earlier - driven - population.set_nodes
    for node in sorted(moved):
        with contextlib.suppress(ImpossibleEvidenceError):  # the rule may pass over a start that no step could give
            yield from _unheeded(baseline.world(), node)


def _unheeded(world: World, node: str) -> Iterator[str]:
    population, states, answers = world.population, world.network.nodes[node].states, world.evidence[node][0]
    weights = (answers >= 0) * (1.0 if population.weights is None else population.weights)
    if not weights.any():
        return
    outputs = [state_output(world.network.nodes, node, state) for state in states]
    beliefs = Beliefs.of_agents(world, outputs)
    given = np.bincount(answers + 1, weights, len(states) + 1)[1:] / weights.sum()
    modelled = np.array([np.average(beliefs[output][0], weights=weights) for output in outputs])
    count = min(np.count_nonzero(weights), np.inf if population.drawn_by is None else len(population.drawn_by))
    state = int(np.argmax(given - modelled))
    share, expected = given[state], modelled[state]
    if share - expected > max(LEAST_GAP, 3 * np.sqrt(expected * (1 - expected) / count)):
        yield (
            f"The traits have {node}={states[state]} for {share:.0%}, but the baseline for {expected:.0%}: since a "
            f"policy moves {node}, every policy takes it from the network. If that is not meant, fit its CPT to the "
            "answers first."
        )


def _lost_seedings(study: ResolvedStudy, variant: Variant) -> Iterator[str]:
    own, rule = study.spec.rule, variant.base_rule
    if not (isinstance(own, Diffusion) and isinstance(rule, Diffusion) and variant.network):
        return
    for name, tracked in rule.tracked.items():
        before = own.tracked[known].seeds if (known := find(name, own.tracked)) else ()
        node = variant.network.node_names(name)[0]
        if node in variant.population.set_nodes:
            trait = next(trait for trait, binding in variant.population.bindings.items() if binding.node == node)
            if tracked.seeds or variant.population.shares(trait).max() < 1:
                yield (
                    f"Under {variant.policy}, each agent is held in one state of {node} at every step, and nobody is "
                    f"seeded. To set only the start, use rule.tracked.{name}.start."
                )
        elif tracked.seeds and (lost := _states(before) - _states(tracked.seeds)):
            yield (
                f"Under {variant.policy}, the study's seeding of {node} as {listing(sorted(lost))} is replaced, and "
                f"does not happen. To add a seeding to it, use rule.tracked.{name}.seeds.{len(before)}."
            )


def _states(seedings: Iterable[Seeds]) -> set[str]:
    return {fold(seeds.state) for seeds in seedings if seeds.agents != 0}
