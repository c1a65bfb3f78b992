"""Bind a design's traits to the nodes of its network."""

from collections.abc import Mapping, Sequence

from bnsoc.bayes.cases import Nodes, bind_columns
from bnsoc.bayes.network import Network
from bnsoc.bayes.relevance import arcs_of, beyond
from bnsoc.core.errors import BnsocError, Problems
from bnsoc.core.names import find
from bnsoc.simulation.population import Binding, Intervention, Population
from bnsoc.simulation.traits import Trait
from bnsoc.studies.design import Design
from bnsoc.studies.overrides import misspelt
from bnsoc.studies.survey import Respondents


def with_traits(
    size: int,
    design: Design,
    described: Mapping[str, Trait | None],
    survey: Respondents | None,
    network: Network | None,
    problems: Problems,
) -> Population:
    nodes = network.nodes if network else {}
    generated = {name: own for name, trait in design.traits.items() if (own := described.get(name, trait))}
    answers = {name: codes for name, codes in survey.answers.items() if not find(name, generated)} if survey else {}
    states = {name: survey.states[name] for name in answers} if survey else {}
    bindings = {name: bound for name, bound in survey.bindings.items() if name in answers} if survey else {}
    for name, trait in generated.items():
        with problems.gather(), design.about("traits", name):
            states[name] = trait.names
            if survey and not find(name, [*survey.answers, *nodes]) and (close := misspelt(name, answers)):
                raise BnsocError(f"the survey has no column {name!r}; did you mean {close!r}?")
            # All the names go in, since a near miss is harmless where another trait has the exact name.
            others = [other for other in (*answers, *generated) if other != name and find(other, nodes)]
            for named, bound in bind_columns([*others, name], nodes, "trait").items():
                if bound == name:
                    bindings[name] = _binding(nodes, named, trait.names)
    answered, interventions = {node for node, _ in bindings.values()}, {}
    telling = beyond(arcs_of(network.nodes), answered) if network else set()
    for written in described:
        with problems.gather(), design.about("traits", written):
            trait, node = design.traits[written], find(written, nodes)
            name = find(written, states) or written
            if name not in states and not node and (close := misspelt(written, [*states, *nodes])):
                raise BnsocError(f"no trait or node is named {written!r}; did you mean {close!r}?")
            known = states.get(name, ())
            states[name] = (*known, *(state for state in trait.names if not find(state, known)))
            if node:
                bindings[name] = _binding(nodes, node, states[name])
            positions = tuple(states[name].index(str(find(state, states[name]))) for state in trait.names)
            tells = node in answered and bool(nodes[node].parents or node in telling)
            interventions[name] = Intervention(trait, positions, paired=not tells)
    replaced = tuple(name for name in generated if survey and find(name, survey.answers))
    return Population(
        size, states, generated, answers, bindings=bindings, replaced=replaced, interventions=interventions
    )


def _binding(nodes: Nodes, node: str, states: Sequence[str]) -> Binding:
    return Binding(node, tuple(nodes[node].position(state, node) for state in states))
