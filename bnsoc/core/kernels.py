"""The decorators for compiled loops. Kernels release the GIL, so batches run on threads."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    return cast(F, numba.njit(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """For a helper in an inner loop. It cannot allocate, and so need not count references to the arrays it is given."""
    return cast(F, numba.njit(_nrt=False, forceinline=True, **_OPTIONS)(function))


def summing_kernel(function: F) -> F:
    """For a loop whose sums may be taken in any order, so that they vectorise."""
    return cast(F, numba.njit(fastmath={"reassoc"}, **_OPTIONS)(function))
