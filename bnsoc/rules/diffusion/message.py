"""A message's parameters."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from bnsoc.core.arrays import Floats, Ints
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import as_name, brief, find, fold, listing, match
from bnsoc.core.numbers import as_count, as_number
from bnsoc.core.parameters import (
    Count,
    Name,
    Names,
    NonNegative,
    Parameters,
    PositiveCount,
    Probability,
    as_list,
    plain,
)

_DEFAULT_LEVELS = {"low": 1 / 3, "medium": 2 / 3, "high": 1.0}
_ROUNDING = 1e-12


def _amount(value: Any) -> int | str:
    if isinstance(value, str) and value.strip().endswith("%"):
        if not 0 <= as_number(value) <= 1:
            raise BnsocError(f"must be from 0% to 100%, not {value}")
        return value
    if not as_number(value).is_integer() or as_number(value) < 0:
        raise BnsocError(f"must be a count, or a percentage such as 5%, not {value}")
    return as_count(value)


def _target(value: Any) -> str | dict[str, str] | tuple[str, ...]:
    if isinstance(value, str):
        return match(value, ("random", "hubs", "innermost"), "a target, {Trait: state} or a list of ids")
    if isinstance(value, Mapping) and value:
        return {as_name(trait): as_name(state) for trait, state in value.items()}
    if isinstance(value, Sequence | np.ndarray) and len(value):
        return tuple(dict.fromkeys(map(as_name, value)))
    raise BnsocError(f"expected random, hubs, innermost, {{Trait: state}} or a list of ids, not {brief(value)}")


def _rate(value: Any) -> float | dict[str, float]:
    rates = {as_name(graph): as_number(rate) for graph, rate in value.items()} if isinstance(value, Mapping) else None
    for rate in rates.values() if rates is not None else [as_number(value)]:
        if not 0 <= rate <= 1:
            raise BnsocError(f"must be a chance from 0 to 1, not {rate:g}")
    return as_number(value) if rates is None else rates


class Seeds(Parameters):
    """Agents given the message at step `at` or, with `until`, at each step up to that one."""

    agents: Annotated[int | str | None, plain(_amount, int | str)] = None
    at: Count = 0
    until: Count | None = None
    target: Annotated[Any, plain(_target, str | dict[str, Any] | list[Any])] = "random"

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"agents": written} if isinstance(written, str | int | float) else written

    def validate_together(self) -> None:
        if self.agents is None and isinstance(self.target, str):
            raise self.error("agents", "say how many, as a count or a percentage")
        if self.until is not None and self.until < self.at:
            raise self.error("until", f"must not come before `at`, {self.at}")

    @property
    def steps(self) -> range:
        return range(self.at, (self.at if self.until is None else self.until) + 1)

    def count(self, population: int) -> int:
        """A percentage is of all agents, so that campaigns with different targets are of one size."""
        if isinstance(self.agents, str):
            return int(as_number(self.agents) * population + 0.5)
        return population if self.agents is None else self.agents


class Levels(NamedTuple):
    """A node's states from the weakest to the strongest, each with the most energy that it stands for."""

    positions: Ints
    bounds: Floats
    states: int

    def state_at(self, energy: Floats) -> Ints:
        return self.positions[np.searchsorted(self.bounds + _ROUNDING, energy)]

    def blend_at(self, energy: Floats) -> Floats:
        """Evenly spaced from the weakest state at 0 to the strongest at 1, and linear between."""
        height = energy[:, None] * (len(self.positions) - 1)
        shares = np.zeros((len(energy), self.states))
        shares[:, self.positions] = np.maximum(1 - np.abs(height - np.arange(len(self.positions))), 0)
        return shares


class Message(Parameters):
    """How one message spreads and wanes. It sets the network's root of the same name."""

    over: Annotated[Names, Field(min_length=1)]
    rate: Annotated[Any, plain(_rate, float | str | dict[str, float | str])] = None
    contacts: NonNegative | None = None
    seeds: Annotated[
        tuple[Seeds, ...], BeforeValidator(as_list, json_schema_input_type=list[Seeds] | Seeds | int | str)
    ]
    energy: NonNegative = 1
    waning: Probability = 1
    wanes_from: Literal["receipt", "launch"] = "receipt"
    shares_for: PositiveCount | None = None
    shared_if: Annotated[dict[Name, Name], Field(min_length=1)] | None = None
    levels: Annotated[dict[Name, NonNegative], Field(min_length=1)] | None = None
    blend: bool = False

    def validate_together(self) -> None:
        if (self.rate is None) == (self.contacts is None):
            raise self.error("rate", "give `rate` or `contacts`, and not both")
        if self.shared_if and len(self.shared_if) > 1:
            raise self.error("shared_if", "name one node and its state")
        starts = {step for seeds in self.seeds for step in (seeds.steps[0], seeds.steps[-1])}
        if self.wanes_from == "launch" and len(starts) > 1:
            raise self.error("wanes_from", "`launch` needs a single seeding step; use `receipt`")
        if self.blend and self.energy > 1:
            raise self.error("energy", "must be at most 1 with `blend`, where 1 is the strongest state")
        for graph in self.over:
            if isinstance(self.rate, Mapping) and find(graph, self.rate) is None:
                raise self.error("rate", f"has no rate for {graph}")

    def rate_over(self, graph: str) -> float:
        return self.rate[find(graph, self.rate)] if isinstance(self.rate, Mapping) else self.rate

    def levels_of(self, node: str, states: Sequence[str]) -> Levels:
        with self.about("levels"):
            if self.levels is None and sorted(map(fold, states)) != sorted(_DEFAULT_LEVELS):
                raise BnsocError(f"give the most energy that each state of {node} stands for: {listing(states)}")
            levels = sorted((self.levels or _DEFAULT_LEVELS).items(), key=lambda level: level[1])
            positions = [states.index(match(state, states, f"a state of {node}")) for state, _ in levels]
            bounds = [bound for _, bound in levels]
            if len(set(bounds)) < len(bounds) or len(set(positions)) < len(positions):
                raise BnsocError("each state needs one bound, different from the others'")
            if not self.blend and self.energy > bounds[-1] + _ROUNDING:
                raise BnsocError(f"the energy, {self.energy:g}, is above the highest bound, {bounds[-1]:g}")
        return Levels(np.array(positions, np.uint32), np.array(bounds), len(states))
