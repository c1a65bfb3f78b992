"""What the policies at one point move, taken together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnsoc.bayes.keys import parse_key
from bnsoc.bayes.network import Network
from bnsoc.core.names import listing
from bnsoc.simulation.causes import Causes
from bnsoc.studies.dials import CptDial
from bnsoc.studies.drafts import Draft


def causes_of(drafts: Sequence[Draft]) -> list[Causes]:
    """One for each policy, the baseline first. All read a trait alike, but for a root that only some of them set."""
    variants = [draft.variant for draft in drafts]
    if not any(variant.population.answered for variant in variants):
        return [variant.causes for variant in variants]
    moves = [variant.behaviour.moves(variant.world()) if variant.network else {} for variant in variants]
    rewritten = [_rewritten(draft) for draft in drafts]
    own = [
        {*moved, *changed, *one.population.set_nodes}
        for moved, changed, one in zip(moves, rewritten, variants, strict=True)
    ]
    # A changed row leaves the node's other rows alone, which shows only if every policy draws the node anew.
    redrawn = {
        node
        for one, changed in zip(variants, rewritten, strict=True)
        for node in changed
        if one.network and one.network.nodes[node].parents
    }
    driven = frozenset().union(*moves)
    absent = {node: state for moved in moves for node, state in moved.items() if state is not None}
    causes = []
    for draft, moved, changed in zip(drafts, own, rewritten, strict=True):
        unanswered = driven.difference(draft.variant.population.answered)
        earlier, dropped = _earlier(draft) if changed else (None, set())
        causes.append(
            replace(
                draft.variant.causes,
                moved=frozenset().union(*own),
                driven=driven,
                rewritten=frozenset(changed | redrawn),
                replaced=unanswered.union(moved, redrawn, dropped),
                before={node: state for node, state in absent.items() if node in unanswered},
                earlier=earlier,
                other_model=_is_other_model(draft),
            )
        )
    return causes


def _rewritten(draft: Draft) -> set[str]:
    """The nodes whose CPTs the policy changes."""
    now, before = draft.variant.network, draft.own_network
    if now is None or before is None or now is before or _is_other_model(draft):
        return set()
    named = {parse_key(now, key).node for key in draft.design.cpts}
    # A swept or uncertain number differs from the policy's, though the file's may not.
    changed = {dial.key.node for dial in draft.variant.dials.values() if isinstance(dial, CptDial) and dial.overridden}
    for name in [name for name in now.nodes if name in before.nodes]:
        node, old = now.nodes[name], before.nodes[name]
        if node.states != old.states:
            raise draft.design.error(
                "rule",
                f"the network of the policy {draft.variant.policy} lists the states of {name} in another order than "
                f"the study's: list them as {listing(old.states)}, so that the agents' answers hold for both",
            )
        same = node.parents == old.parents and np.array_equal(node.table.probabilities, old.table.probabilities)
        # In another network's file, a root's prior stands in for the blanks, and does not undo the answers.
        if not same and (node.parents or name in named or name not in draft.variant.population.answered):
            changed.add(name)
    return changed


def _is_other_model(draft: Draft) -> bool:
    """A network in which a node has other states has its own past."""
    now, before = draft.variant.network, draft.own_network
    if now is None or before is None or now is before:
        return False
    return any({*now.nodes[name].states} != {*before.nodes[name].states} for name in now.nodes.keys() & before.nodes)


def _earlier(draft: Draft) -> tuple[Network, set[str]]:
    """The study's network with the nodes that the policy's adds, and the nodes that the policy's lacks."""
    now, before = draft.variant.network, draft.own_network
    assert now and before
    added = {name: now.nodes[name] for name in now.order if name not in before.nodes}
    whole = before.with_nodes({**before.nodes, **added}, (*before.order, *added)) if added else before
    return whole, before.nodes.keys() - now.nodes.keys()
