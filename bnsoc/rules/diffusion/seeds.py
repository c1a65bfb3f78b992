"""A seeding's parameters."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from bnsoc.core.arrays import Ints
from bnsoc.core.descriptions import internal
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import as_name, brief, listing, match
from bnsoc.core.numbers import as_count, as_number
from bnsoc.core.parameters import Count, Name, NonNegative, Number, Parameters, Scalar, as_list, checked, plain
from bnsoc.simulation.by_run import BY_RUN, ByRun, by_run


def _amount(value: Any) -> int | str:
    if isinstance(value, str) and value.strip().endswith("%"):
        if not 0 <= as_number(value) <= 1:
            raise BnsocError(f"must be from 0% to 100%, not {value}")
        return value
    if not as_number(value).is_integer() or as_number(value) < 0:
        raise BnsocError(f"must be a count, or a percentage such as 5%, not {value}")
    return as_count(value)


def _target(value: Any) -> str | dict[str, tuple[str, ...]] | tuple[str, ...]:
    if isinstance(value, str):
        return match(value, ("random", "hubs", "cluster", "innermost"), "a target, {Trait: state} or a list of ids")
    if isinstance(value, Mapping) and value:
        return {as_name(trait): tuple(map(as_name, as_list(states) or [None])) for trait, states in value.items()}
    if isinstance(value, Sequence | np.ndarray) and len(value):
        return tuple(dict.fromkeys(map(as_name, value)))
    raise BnsocError(
        f"expected random, hubs, cluster, innermost, {{Trait: state}} or a list of ids, not {brief(value)}"
    )


class Trigger(Parameters):
    """Fires once in each replicate, when a measure passes a value from the other side."""

    measure: Name
    """One of the rule's measures."""
    above: ByRun[Number | None] = None
    """Fires when the measure is over this, even at step 0."""
    below: ByRun[Number | None] = None
    """Fires when the measure is under this, once it has not been."""

    def validate_together(self) -> None:
        if (self.above is None) == (self.below is None):
            raise self.error("", "give `above` or `below`, and not both")


class Seeds(Parameters):
    """Agents who are given a message, or put in a state, at one step or at each of several."""

    agents: Annotated[int | str | None, plain(_amount, int | str), BY_RUN] = None
    """A count, or a percentage of all agents. Without it, the whole of the target."""
    at: Count = 0
    """The step."""
    until: Count | None = None
    """Seeds that many at every step from `at` to this one."""
    target: Annotated[Any, plain(_target, str | dict[str, Any] | list[Any])] = "random"
    """`random`, `hubs`, `cluster`, `innermost`, `{Trait or tracked node: state}`, or a list of ids."""
    state: Name | None = None
    """For a tracked node, the state that the agents are put in."""
    fresh: bool = False
    """For a message, whether its carriers are passed over."""
    when: Trigger | None = None
    """`at` and `until` then count from the first step after this fires."""
    cost: ByRun[NonNegative] = 0
    """For each agent that is really seeded."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"agents": written} if isinstance(written, Scalar) else written

    def validate_together(self) -> None:
        if self.agents is None and isinstance(self.target, str):
            raise self.error("agents", "say how many, as a count or a percentage")
        if self.until is not None and self.until < self.at:
            raise self.error("until", f"must not come before `at`, {self.at}")

    @property
    @internal
    def last(self) -> int:
        return self.at if self.until is None else self.until

    @internal
    def counts(self, population: int) -> Ints:
        """(runs or 1,). A percentage is of all agents, so that campaigns with different targets are of one size."""
        amount = as_number(self.agents) if isinstance(self.agents, str) else self.agents
        amounts = by_run(population if amount is None else amount)[:, 0]
        return (amounts * population + 0.5 if amounts.dtype.kind == "f" else amounts).astype(np.int64)


def _seedings(written: Any) -> Any:
    seedings = as_list(written)
    is_several = isinstance(seedings, Sequence | np.ndarray) and len(seedings) > 1
    if is_several and all(isinstance(one, Scalar) for one in seedings):
        ids = listing(seedings, 5)
        raise BnsocError(f"write {{target: [{ids}]}} for the agents with these ids, or one number of random agents")
    return seedings


Seedings = Annotated[
    tuple[Seeds, ...], BeforeValidator(checked(_seedings), json_schema_input_type=list[Seeds] | Seeds | int | str)
]
