"""Array types."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

A = TypeVar("A", bound=Array)
K = TypeVar("K")


def frozen(array: A) -> A:
    array.flags.writeable = False
    return array


def code_type(states: int) -> np.dtype[Any]:
    """The smallest signed type that holds a state's position, or -1 for a blank."""
    return np.min_scalar_type(-states - 1)


def allocate(layouts: Mapping[K, tuple[tuple[int, ...], np.dtype[Any]]]) -> dict[K, Array]:
    """Empty arrays from one block. NumPy gives a large block huge pages, which are several times quicker to fill."""
    sizes = {key: math.prod(shape) * kind.itemsize for key, (shape, kind) in layouts.items()}
    block, start, arrays = np.empty(sum(sizes.values()) + 64 * len(sizes), np.uint8), 0, {}
    for key, (shape, kind) in layouts.items():
        arrays[key] = block[start : start + sizes[key]].view(kind).reshape(shape)
        start += -(-sizes[key] // 64) * 64
    return arrays
