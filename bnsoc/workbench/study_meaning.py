"""Check that a rename or a reorder has left each policy the same model, by resolving the study before and after it."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from bnsoc.bayes.assembly import SAME_STATES
from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError
from bnsoc.simulation.traits import Trait
from bnsoc.studies.variants import Variant
from bnsoc.workbench.opening import Version

_CAUSES = "which nodes the policies count as moving, as when a policy's own network no longer matches this one"


class Renaming(NamedTuple):
    """Of a node, or of a state of the node `of`. By default of nothing."""

    old: str = ""
    new: str = ""
    of: str | None = None

    def undone(self, names: Collection[str], of: str | None = None) -> list[str]:
        """A network that the edit did not reach, as a policy's own may be, still has the old name."""
        applies = of == self.of and self.old not in names
        return [self.old if applies and name == self.new else name for name in names]


def require_same_meaning(before: Version, after: Version, renaming: Renaming) -> None:
    assert before.study and after.study
    way_out = "Make the change in the files, to the study and every network and survey that it names"
    way_out += ", or choose a name that none of them uses" * bool(renaming.new)
    try:
        then = before.study.study(before.network.checked.network).variants
    except BnsocError:
        return  # it has no meaning to keep, and this edit may be what mends it
    try:
        now = after.study.study(after.network.checked.network).variants
    except BnsocError as error:
        if renaming.of and all(SAME_STATES in problem.message for problem in error.problems):
            return  # a node and its memory are renamed one after the other, and the page says what is left to do
        raise BnsocError(f"the study could not follow that edit: {error.problems[0]}. {way_out}") from None
    # The variants of a family differ only in numbers that are swept, so one stands for all.
    pairs = {(old.policy, old.family): (old, new) for old, new in zip(then, now, strict=True)}
    unfilled, changes = before.network.checked.gaps.keys(), list[tuple[str, str]]()
    for old, new in pairs.values():
        was, facts = _facts(old, Renaming(), unfilled), _facts(new, renaming, unfilled)
        changes += [(old.policy, fact) for fact in was | facts if not _same(was.get(fact), facts.get(fact))]
    if changes:
        policy, fact = min(changes, key=lambda change: change[1] == _CAUSES)  # that one mostly follows from another
        raise BnsocError(f"in the policy {policy}, that would change {fact}. {way_out}")


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old.shape == new.shape and np.allclose(old, new, 1e-9, 1e-12, equal_nan=True)
    return type(old) is type(new) and old == new


def _facts(variant: Variant, renaming: Renaming, unfilled: Collection[str]) -> dict[str, Any]:
    """By what to call each, in the names from before the edit and in no order that an edit can change."""
    if (network := variant.network) is None:
        return {}
    names = dict(zip(network.nodes, renaming.undone(network.nodes), strict=True))
    states = {node: renaming.undone(one.states, node) for node, one in network.nodes.items()}
    population, facts = variant.population, dict[str, Any]()
    for trait in population.states:
        if trait not in population.bindings:
            facts[f"whether the column or trait {trait} is evidence"] = False
            continue
        node, positions = population.bindings[trait]
        called = dict(zip(population.states[trait], (states[node][at] for at in positions), strict=True))
        ranks = np.array([*map(sorted(states[node]).index, called.values()), -1])
        set_to = population.interventions[trait].trait if trait in population.interventions else None
        facts[f"the evidence on {names[node]}"] = (
            ranks[population.answers[trait]] if trait in population.answers else None,
            _shares(population.generated.get(trait), called),
            _shares(set_to, called),
        )
    for node in (node for node in network.nodes if names[node] not in unfilled):  # stand-ins go by position
        facts[f"the table of {names[node]} (cpts.{names[node]})"] = _table(network, node, names, states)
    causes = variant.causes
    moved = tuple({names.get(node, node) for node in one} for one in (causes.moved, causes.rewritten, causes.standing))
    return facts | {_CAUSES: moved}


def _shares(trait: Trait | None, called: Mapping[str, str]) -> dict[str, float]:
    shares = zip(trait.names, trait.chances, strict=True) if trait else ()
    return {called.get(state, state): share for state, share in shares}


def _table(network: Network, node: str, names: Mapping[str, str], states: Mapping[str, list[str]]) -> tuple[Any, ...]:
    parents, table = network.nodes[node].parents, network.tables[node]
    ordered = sorted(parents, key=names.__getitem__)
    axes, at = [*map(parents.index, ordered)], [np.argsort(states[one]) for one in (*ordered, node)]
    return (
        [(names[one], sorted(states[one])) for one in (*ordered, node)],
        table.probabilities.transpose(*axes, len(axes))[np.ix_(*at)],
        np.array(table.confidence.transpose(axes)[np.ix_(*at[:-1])]),
    )
