"""Rows from Dirichlet(confidence x row), with luck that is tied to names.

Rows are (draws, rows, states) and confidence is (draws, rows). A draw changes smoothly with both.
"""

import math
from typing import Any

import numpy as np
from scipy import special

from bnsoc.core.arrays import Array, Floats, Ints
from bnsoc.core.kernels import inlined, kernel
from bnsoc.core.random_bits import bits, uniform

LEAST = 1e-100
"""What was possible stays possible, or an agent's evidence could become impossible."""
_MAX_DEPTH = 60


def independent_rows(rows: Floats, confidence: Floats, keys: Array, draws: Ints) -> Floats:
    """Each entry has a key, and is the quantile of its own gamma distribution."""
    quantiles = np.empty(rows.shape)
    _fill_quantiles(keys, draws, quantiles)
    return rows_at(quantiles, rows, confidence)


def rows_at(quantiles: Floats, rows: Floats, confidence: Floats) -> Floats:
    """The draws whose entries lie at these quantiles of their gamma distributions."""
    alpha = rows * confidence[..., None]
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        logs = np.log(special.gammaincinv(alpha, quantiles))
        # For a small alpha the quantile underflows. There the distribution function is x^alpha / Gamma(alpha + 1).
        small = ~(logs > -200)
        logs[small] = (np.log(quantiles[small]) + special.gammaln(alpha[small] + 1)) / alpha[small]
        return with_zeros_of(rows, np.exp(logs - logs.max(axis=-1, keepdims=True)))


def bound_rows(rows: Floats, confidence: Floats, keys: Array, draws: Ints) -> Floats:
    """Rows with one key share a Dirichlet process G, and each cumulative probability p becomes G(p).

    G never falls, so rows of equal confidence keep their stochastic order, and each is still its own Dirichlet.
    """
    cumulative = rows.cumsum(axis=-1)
    cumulative /= cumulative[..., -1:]
    _apply_processes(keys, draws, np.ascontiguousarray(confidence), cumulative)
    return with_zeros_of(rows, np.diff(cumulative, prepend=0))


def with_zeros_of(rows: Floats, drawn: Floats) -> Floats:
    """`drawn`, summing to 1, and 0 exactly where `rows` are."""
    drawn = np.where(rows > 0, np.maximum(drawn, LEAST), 0)
    return drawn / drawn.sum(axis=-1, keepdims=True)


@kernel
def _fill_quantiles(keys: Array, draws: Ints, quantiles: Floats) -> None:
    for number in range(len(draws)):
        for row in range(keys.shape[0]):
            for state in range(keys.shape[1]):
                quantiles[number, row, state] = max(uniform(bits(keys[row, state], 0), draws[number]), 2.0**-54)


@inlined
def _process(key: Any, confidence: float, point: float) -> float:
    """G(point), by halving: a span's two halves share its mass by Beta(a, a), where a is confidence x their width."""
    below, mass, span = 0.0, 1.0, 1
    for _ in range(_MAX_DEPTH):
        if point <= 0 or point >= 1 or mass < 1e-17 * below or mass < LEAST:
            break
        confidence /= 2
        # Beta(a, a) is (1 + t / sqrt(1 + t^2)) / 2, where t sqrt(2a) is Student's t, here by the polar method.
        radius = math.sqrt(math.expm1(-math.log(1 - uniform(key, 2 * span)) / confidence))
        t = radius * math.cos(2 * math.pi * uniform(key, 2 * span + 1))
        root = math.sqrt(1 + t * t)
        lesser = 0.5 / (root * (root + abs(t)))
        left, right = (lesser, 1 - lesser) if t < 0 else (1 - lesser, lesser)
        point, span = 2 * point, 2 * span
        if point >= 1:
            below, mass, point, span = below + mass * left, mass * right, point - 1, span + 1
        else:
            mass *= left
    return below + mass * point


@kernel
def _apply_processes(keys: Array, draws: Ints, confidence: Floats, cumulative: Floats) -> None:
    for number in range(len(draws)):
        for row in range(len(keys)):
            key = bits(bits(keys[row], 0), draws[number])
            for state in range(cumulative.shape[2]):
                cumulative[number, row, state] = _process(key, confidence[number, row], cumulative[number, row, state])
