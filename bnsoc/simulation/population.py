"""Who the agents are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Floats, Ints
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.traits import Trait, draw_traits


class Binding(NamedTuple):
    """A trait that is evidence on a node. `positions` has the node's position for each of the trait's states."""

    node: str
    positions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Population:
    size: int
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of every trait, generated or surveyed."""
    generated: Mapping[str, Trait] = field(default_factory=dict)
    answers: Mapping[str, Ints] = field(default_factory=dict)
    """Each respondent's position among a surveyed trait's states, or -1 for a blank."""
    drawn_by: Floats | None = None
    """The respondents' weights, where each replicate draws its agents from them."""
    weights: Floats | None = None
    """Each agent's weight in population means, where the respondents themselves are the agents."""
    ids: pd.Index | None = None
    bindings: Mapping[str, Binding] = field(default_factory=dict)
    replaced: tuple[str, ...] = ()
    """The generated traits that stand in place of a column of the survey."""

    def draw(self, rng: Streams) -> dict[str, Ints]:
        """For each trait an array (runs, agents)."""
        if self.drawn_by is None:
            shape = len(rng.replicates), self.size
            surveyed = {name: np.tile(codes, shape[0]).reshape(shape) for name, codes in self.answers.items()}
        else:
            respondents = rng.choice("respondents", self.drawn_by)
            surveyed = {name: codes.take(respondents) for name, codes in self.answers.items()}
        traits = surveyed | draw_traits(self.generated, rng)
        return {name: traits[name] for name in self.states}

    def has_blanks(self, trait: str) -> bool:
        return trait in self.answers and bool((self.answers[trait] < 0).any())
