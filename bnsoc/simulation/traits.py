"""How a trait is spread over the agents."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from bnsoc.bayes.cpt import rescaled, row_fault
from bnsoc.core.arrays import Array, Floats, Ints, code_type
from bnsoc.core.kernels import kernel
from bnsoc.core.parameters import Name, Names, NonNegative, Number, Parameters, Positive, Scalar
from bnsoc.core.random_bits import Keys, uniform
from bnsoc.simulation.streams import Streams


class Normal(Parameters):
    """A normal variable."""

    mean: Number = 0
    """Its mean."""
    sd: Positive = 1
    """Its standard deviation."""


class Trait(Parameters):
    """One state for all; `shares` of states; equal numbers of the `balanced` states; or a `normal` cut into states."""

    shares: dict[Name, NonNegative] | None = None
    """Each agent's state is drawn by these shares."""
    balanced: Names | None = None
    """Equal numbers of these states, crossed with the other balanced traits and placed at random."""
    normal: Normal | None = None
    """A normal variable, to be cut into `states`."""
    states: Names | None = None
    """With `normal`, from the lowest to the highest."""
    cuts: tuple[Number, ...] | None = None
    """With `normal`, the values between the states."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"shares": {written: 1}} if isinstance(written, Scalar) else written

    def validate_together(self) -> None:
        if [self.shares, self.balanced, self.normal].count(None) != 2 or not self.names:
            raise self.error("", "give a state, or one of `shares`, `balanced` and `normal`, with its states")
        if self.normal is None and (self.states or self.cuts):
            raise self.error("states" if self.states else "cuts", "goes with `normal` only")
        if self.normal and (len(self.cuts or ()) != len(self.names) - 1 or (np.diff(self.cuts or ()) <= 0).any()):
            raise self.error("cuts", f"{len(self.names)} states need {len(self.names) - 1} cuts, in rising order")
        if self.shares and rescaled(shares := np.array(list(self.shares.values())))[1]:
            raise self.error("shares", row_fault(shares))

    @property
    def names(self) -> tuple[str, ...]:
        """Its states."""
        return tuple(self.shares or self.balanced or self.states or ())

    @property
    def chances(self) -> Floats:
        """Of each of `names`."""
        if self.normal:
            return np.diff([0, *map(NormalDist(self.normal.mean, self.normal.sd).cdf, self.cuts or ()), 1])
        weights = np.array(list(self.shares.values())) if self.shares else np.ones(len(self.names))
        return weights / weights.sum()


def draw_traits(
    traits: Mapping[str, Trait], rng: Streams, crossed: Mapping[str, Trait] | None = None
) -> dict[str, Ints]:
    """Each agent's position among each trait's `names`. Balanced ones are dealt after those that are `crossed`."""
    own = {name: trait for name, trait in sorted(traits.items()) if trait.balanced}
    dealt = _balanced(dict(sorted((crossed or {}).items())) | own, rng) if own else {}
    return {name: dealt[name] if trait.balanced else _by_chance(name, trait, rng) for name, trait in traits.items()}


def _by_chance(name: str, trait: Trait, rng: Streams) -> Ints:
    """Luck goes to the states by name, unless they have an order of their own."""
    if len(trait.names) == 1:
        return np.zeros((len(rng.replicates), rng.agents), code_type(1))
    order = np.arange(len(trait.names)) if trait.normal else np.argsort(trait.names)
    ranks = rng.choice(f"trait {name}", trait.chances[order])
    return ranks if (np.diff(order) > 0).all() else recoded(ranks, order[None].astype(ranks.dtype))


def _balanced(traits: Mapping[str, Trait], rng: Streams) -> dict[str, Ints]:
    """Deal the combinations in an order whose every beginning is as even as it can be, then shuffle the agents."""
    sizes = {name: len(trait.names) for name, trait in traits.items()}
    period = min(math.prod(sizes.values()), rng.agents)
    places = np.empty((len(rng.replicates), rng.agents), np.min_scalar_type(period))
    _deal(rng.keys("balanced traits"), period, places)
    drawn, dealt, before = {}, np.arange(period), 1
    for name, size in sizes.items():
        # Each time the earlier combinations and this trait's states come round together, shift this trait by one.
        within = dealt % min(before * size, period)
        states = (within + within // min(math.lcm(before, size), period)) % size
        # Turning the states at random decides who gets the odd agents.
        turned = (states + rng.integers(f"trait {name}", size, 1)) % size
        drawn[name] = recoded(places, np.argsort(traits[name].names).astype(code_type(size))[turned])
        before *= size
    return drawn


@kernel
def _deal(keys: Keys, period: int, places: Ints) -> None:
    for run in range(len(keys)):
        place = 0
        for agent in range(places.shape[1]):
            places[run, agent] = place
            place = place + 1 if place + 1 < period else 0
            other = np.uint64(int(uniform(keys[run], agent) * (agent + 1)))
            places[run, agent], places[run, other] = places[run, other], places[run, agent]


def recoded(codes: Ints, tables: Array) -> Array:
    """tables[run, codes[run, agent]], or the last past the end. NumPy would first copy `codes` to 64 bits."""
    found = np.empty(codes.shape, tables.dtype)
    _look_up(codes, tables, found)
    return found


@kernel
def _look_up(codes: Ints, tables: Ints, found: Ints) -> None:
    for run in range(len(codes)):
        table = tables[min(run, len(tables) - 1)]
        for agent in range(codes.shape[1]):
            found[run, agent] = table[min(np.int64(codes[run, agent]), len(table) - 1)]
