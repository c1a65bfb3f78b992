"""A state must last under all of a study's policies, or under none.

An agent who draws a state anew at each step meets every state in time, and that is no effect of a policy.
"""

from collections.abc import Sequence

from bnsoc.core.errors import BnsocError
from bnsoc.studies.dials import CptDial
from bnsoc.studies.spec import StudySpec
from bnsoc.studies.variants import Variant


def require_same_lasting(variants: Sequence[Variant], spec: StudySpec) -> None:
    """`variants` are the policies at one point."""
    tracking = [one for one in variants if one.network and getattr(one.base_rule, "tracked", None)]
    if len({(frozenset(one.population.answered), one.population.set_nodes) for one in tracking}) < 2:
        return
    from bnsoc.rules.diffusion import Diffusion
    from bnsoc.rules.diffusion.wiring import Wiring

    wirings = {one: Wiring(one.rule, one.world()) for one in tracking if isinstance(one.rule, Diffusion)}
    lasting = {node: one.policy for one, wiring in wirings.items() for node in wiring.lasting_differences()}
    for variant, wiring in wirings.items():
        policy, varied = variant.policy, [dial.key.node for dial in variant.dials.values() if isinstance(dial, CptDial)]
        for node in sorted(wiring.drawn_anew(varied) & lasting.keys()):
            raise BnsocError(
                f"each agent keeps one state of {node} under {lasting[node]}, and draws it anew at every step under "
                f"{policy}, so the tracked nodes below would differ even at equal shares. If {node} lasts, give every "
                f"policy that trait, through the study, or track it; if not, let a policy change `cpts.{node}`",
                spec.place("policies", lasting[node] if policy == spec.policy_names[0] else policy),
            )
