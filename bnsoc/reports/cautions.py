"""What a study does as it is written, and its author may well not have meant."""

import contextlib
from collections.abc import Iterable, Iterator

import numpy as np

from bnsoc.analysis.centring import centred
from bnsoc.bayes.outputs import state_output
from bnsoc.bayes.relevance import arcs_of, beyond, turned
from bnsoc.core.arrays import Floats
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
    return [*_unheeded_answers(study), *lost]


def _unheeded_answers(study: ResolvedStudy) -> Iterator[str]:
    """To move a node in one policy is to take it from the network in all, where the baseline alone kept the answers."""
    baseline, uncertainty = study.variants[0], study.spec.uncertainty
    network, population, causes = baseline.network, baseline.population, baseline.causes
    if network is None or not isinstance(baseline.base_rule, Diffusion) or population.set_nodes or causes.earlier:
        return  # a gap could be the doing of the rule, or of the first policy
    driven = causes.driven | beyond(turned(arcs_of(network.nodes)), causes.driven)
    moved = sorted(causes.reading(network, population.answered).earlier - driven)
    is_drawn = bool(uncertainty and (uncertainty.parameters or uncertainty.posterior))
    if not moved or (is_drawn and study.spec.sweep):
        return
    world, nodes = (centred(baseline) if is_drawn else baseline).world(), network.nodes
    outputs = {node: [state_output(nodes, node, state) for state in nodes[node].states] for node in moved}
    with contextlib.suppress(ImpossibleEvidenceError):  # the rule may pass over a start that no step could give
        beliefs = Beliefs.of_agents(world, [output for own in outputs.values() for output in own])
        for node, own in outputs.items():
            if gap := _gap(world, node, np.array([beliefs[output][0] for output in own])):
                yield (
                    f"The traits have {gap}{' at the first point' * bool(study.spec.sweep)}: since a policy moves "
                    f"{node}, every policy takes it from the network. If that is not meant, fit its CPT to the answers."
                )


def _gap(world: World, node: str, chances: Floats) -> str | None:
    """In words, where it is more than a sample's error. `chances` is (states, agents)."""
    population, answers = world.population, world.evidence[node][0]
    weights = (answers >= 0) * (1.0 if population.weights is None else population.weights)
    if not weights.any():
        return None
    given = np.bincount(answers + 1, weights, len(chances) + 1)[1:] / weights.sum()
    modelled = np.average(chances, axis=1, weights=weights).clip(0, 1)
    count = min(np.count_nonzero(weights), np.inf if population.drawn_by is None else len(population.drawn_by))
    state = int(np.argmax(given - modelled))
    share, expected = given[state], modelled[state]
    if share - expected <= max(LEAST_GAP, 3 * np.sqrt(expected * (1 - expected) / count)):
        return None
    return f"{node}={world.network.nodes[node].states[state]} for {share:.0%}, but the baseline for {expected:.0%}"


def _lost_seedings(study: ResolvedStudy, variant: Variant) -> Iterator[str]:
    own, rule = study.spec.rule, variant.base_rule
    if not (isinstance(own, Diffusion) and isinstance(rule, Diffusion) and variant.network):
        return
    keys = {fold(key) for key in study.spec.policies.get(variant.policy, ())}
    for name, tracked in rule.tracked.items():
        before = own.tracked[known].seeds if (known := find(name, own.tracked)) else ()
        node, key = variant.network.node_names(name)[0], fold(f"rule.tracked.{name}")
        # To set the seeds to none is plainly meant.
        replaces = key in keys or "rule.tracked" in keys or (f"{key}.seeds" in keys and _states(tracked.seeds))
        if node in variant.population.set_nodes:
            trait = next(trait for trait, binding in variant.population.bindings.items() if binding.node == node)
            if tracked.seeds or variant.population.shares(trait).max() < 1:
                yield (
                    f"Under {variant.policy}, each agent is held in one state of {node} at every step, and nobody is "
                    f"seeded. To set only the start, use rule.tracked.{name}.start."
                )
        elif replaces and (lost := _states(before) - _states(tracked.seeds)):
            yield (
                f"Under {variant.policy}, the study's seeding of {node} as {listing(sorted(lost))} is replaced, and "
                f"does not happen. To add a seeding to it, use rule.tracked.{name}.seeds.{len(before)}."
            )


def _states(seedings: Iterable[Seeds]) -> set[str]:
    return {fold(seeds.state) for seeds in seedings if seeds.agents != 0}
