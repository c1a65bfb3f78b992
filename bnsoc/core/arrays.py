"""Array types."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

A = TypeVar("A", bound=Array)


def frozen(array: A) -> A:
    array.flags.writeable = False
    return array


def code_type(states: int) -> np.dtype[Any]:
    """The smallest signed type that holds a state's position, or -1 for a blank."""
    return np.min_scalar_type(-states - 1)
