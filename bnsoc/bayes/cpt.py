"""A CPT as an expert writes it, and the reading of one row."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from bnsoc.bayes.table import shown
from bnsoc.core.arrays import Bools, Floats
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import as_name, brief, counted, find, fold, listing, match
from bnsoc.core.numbers import as_number
from bnsoc.core.parameters import Format, Name, Names, Number, Parameters, plain

SUM_TOLERANCE = 0.01
_ROUNDING = 1e-12


class Ladder(Parameters):
    """Rows interpolated between `rows` at the weighted mean of the parents' ranks."""

    weights: dict[Name, Number]
    """How much each parent counts. A negative weight reverses the order of its states."""
    rows: Any
    """Two or more evenly spaced rows, from all parents in their first state to all in their last."""
    confidence: Any = None
    """The cases that the ladder's rows are worth: one number, or a list with one for each. By default the CPT's."""


class NoisyMax(Parameters):
    """Independent causes, of which the strongest effect shows. The node's last state is "absent"."""

    causes: Any
    """`{Parent: {state: row}}`: the effect of each cause on its own. A state that is not listed has none."""
    leak: Any = None
    """The row for when no cause is at work. By default the node is then absent."""
    confidence: Any = None
    """The cases that the leak and causes are worth: one number, or nested as they are. By default the CPT's."""


class Estimate(Parameters):
    """Marks the copies of a part's node in a network that is written out in full, so that they are drawn as one."""

    name: Name
    """The same in each copy."""
    parents: dict[Name, Name] = {}
    """What the part calls each parent of this copy."""


def _order(written: Any) -> tuple[str, ...] | dict[str, float]:
    if isinstance(written, Mapping):
        ranks = {as_name(state): as_number(rank) for state, rank in written.items()}
        if not all(0 <= rank <= 1 for rank in ranks.values()):
            raise BnsocError("a rank is a number from 0 to 1")
        return dict(sorted(ranks.items(), key=lambda item: item[1]))
    if not isinstance(written, list | tuple):
        raise BnsocError(f"expected a list of states such as [high, low], not {brief(written)}")
    return tuple(map(as_name, written))


class Cpt(Parameters):
    """One node's probabilities."""

    format: Format = 1
    """The version of the file format."""
    given: Names | None = None
    """The parents, in the order in which `table` and `confidence` nest them. By default as the node lists them."""
    states: Names | None = None
    """The order of the numbers in a row that is a list. By default as the node lists its states."""
    order: dict[Name, Annotated[Any, plain(_order, list[Any] | dict[str, Any])]] = {}
    """For a parent or the node itself, the order of states that a ladder, a noisy-MAX and `monotone` go by. By default
    as the network lists them. `{state: rank}` also spaces a parent's states on a ladder, from 0 to 1."""
    table: Any = None
    """Rows nested by the parents' states, or in Python a NumPy array with an axis per parent. Beside a ladder or a
    noisy-MAX, the rows that override theirs."""
    ladder: Ladder | None = None
    """Makes every row from a few."""
    noisy_max: NoisyMax | None = None
    """Makes every row from the effects of independent causes."""
    source: str = ""
    """Where the numbers come from."""
    confidence: Any = None
    """How many observed cases a row is worth: one number, or nested like `table`. Without it a row is exact."""
    monotone: dict[Name, Annotated[Literal["same", "opposite"], BeforeValidator(fold)]] = {}
    """A promise that the node moves with, or against, the order of a parent's states."""
    estimate: Estimate | None = None
    """Written by bnsoc, for a node that came from a part."""

    def validate_together(self) -> None:
        if self.ladder and self.noisy_max:
            raise self.error("noisy_max", "use `ladder` or `noisy_max`, not both")
        if self.table is None and not (self.ladder or self.noisy_max):
            raise self.error("", "a CPT needs `table`, `ladder` or `noisy_max`")


def rescaled(rows: Floats) -> tuple[Floats, Bools, Bools]:
    """The rows summing to 1, which of them are not distributions, and which were changed."""
    sums = rows.sum(axis=-1)
    off = np.abs(sums - 1)
    bad = ~(off <= SUM_TOLERANCE + _ROUNDING) | (rows < 0).any(axis=-1)
    changed = (off > _ROUNDING) & ~bad
    return rows / np.where(changed, sums, 1)[..., None], bad, changed


def row_fault(row: Floats) -> str:
    fault = "has a negative number" if (row < 0).any() else f"sums to {row.sum():.6g}, not 1"
    return f"{fault}: {shown(row)}" + ". Write percentages with %, as in 70%" * bool(2 <= row.max() <= 100)


def read_row(written: Any, states: Sequence[str]) -> Floats:
    """A number per state, from a list, a mapping from state to number, or the name of the one certain state."""
    row = np.zeros(len(states))
    if isinstance(written, Mapping) or hasattr(written, "to_dict"):
        if glued := [key for key, number in written.items() if number is None and ":" in str(key)]:
            raise BnsocError(f"put a space after the colon in {glued[0]!r}")
        named = [states.index(match(state, states, "one of its states")) for state, _ in written.items()]
        if len(set(named)) < len(named):
            raise BnsocError("a state is given twice")
        row[named] = [as_number(number) for _, number in written.items()]
    elif isinstance(written, list | tuple | np.ndarray):
        if len(written) != len(states):
            hint = "Write decimals with a point" if len(written) > len(states) else "Put a comma between numbers"
            raise BnsocError(
                f"{counted(len(written), 'number')} for the {len(states)} states {listing(states)}. {hint}"
            )
        row[:] = [as_number(number) for number in written]
    elif written is None:
        raise BnsocError(f"the row is empty: give a probability for each of {listing(states)}")
    elif isinstance(written, str) and "," in written and find(written, states) is None:
        raise BnsocError(f"put the row in square brackets: [{written}]")
    else:
        row[states.index(match(written, states, "a list of numbers or one of its states"))] = 1
    return row
