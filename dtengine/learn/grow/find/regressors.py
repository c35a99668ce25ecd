"""Choosing a few numeric columns for a weighted sum."""

import numpy as np

from dtengine.runtime.compiled import Array, helper, kernel

COLLINEAR = 1e-8


def standardise(values: Array, weight: Array) -> tuple[Array, Array, Array]:
    """The values at mean 0 and variance 1, with gaps at the mean; their means; their scales."""
    is_known = np.isfinite(values)
    known_weight = np.maximum(weight @ is_known, 1e-300)
    centres = weight @ np.where(is_known, values, 0) / known_weight
    offsets = np.where(is_known, values - centres, 0)
    largest = np.abs(offsets).max(axis=0, initial=0)
    is_constant = largest <= np.abs(centres) * 1e-13
    largest[is_constant] = np.inf
    offsets /= largest  # first, so that squares cannot overflow
    spreads = np.where(is_constant, 1, np.sqrt(weight @ offsets**2 / known_weight))
    return offsets / spreads, centres, largest * spreads


def forward_selection(
    values: Array, outcome: Array, weight: Array, most: int
) -> tuple[list[int], list[float]]:
    """The columns that least squares adds in turn, and the squared error before and after each.

    `values` and `outcome` must be centred.
    """
    root, most = np.sqrt(weight), min(most, values.shape[1])
    rest, chosen, errors = (
        np.multiply(values.T, root, order="C"),
        np.empty(most, int),
        np.empty(most + 1),
    )
    least, scratch = COLLINEAR * float(weight.sum()), np.empty((2, len(rest)))
    count = _select(rest, outcome * root, least, scratch, chosen, errors)
    return chosen[:count].tolist(), errors[: count + 1].tolist()


@helper
def _dot(one: Array, other: Array) -> float:
    """In four sums, so that no addition waits for the last."""
    a = b = c = d = 0.0
    end = len(one) & ~3
    for block in range(end >> 2):
        mine, its = one[4 * block :], other[4 * block :]
        a, b = a + mine[0] * its[0], b + mine[1] * its[1]
        c, d = c + mine[2] * its[2], d + mine[3] * its[3]
    for place in range(end, len(one)):
        a += one[place] * other[place]
    return a + b + c + d


@helper
def _take_out(direction: Array, squares: float, values: Array) -> None:
    factor = _dot(direction, values) / squares
    for place in range(len(values)):
        values[place] -= factor * direction[place]


@kernel
def _select(
    rest: Array, residual: Array, least: float, scratch: Array, chosen: Array, errors: Array
) -> int:
    """By Gram and Schmidt. `rest` is columns × rows: what the chosen columns leave of each."""
    squares, falls, errors[0] = scratch[0], scratch[1], _dot(residual, residual)
    for column in range(len(rest)):
        squares[column] = np.inf
    for count in range(len(chosen)):
        best = -1.0
        for column in range(len(rest)):
            falls[column] = -1.0
            if squares[column] > least:
                squares[column] = _dot(rest[column], rest[column])
            if squares[column] > least:
                falls[column] = _dot(residual, rest[column]) ** 2 / squares[column]
                best = falls[column] if falls[column] > best else best
        if best < 0:
            return count
        winner = 0
        while not falls[winner] >= best * (1 - 1e-10):
            winner += 1
        _take_out(rest[winner], squares[winner], residual)
        for column in range(len(rest)):
            if column != winner and squares[column] > least:
                _take_out(rest[winner], squares[winner], rest[column])
        chosen[count], errors[count + 1], squares[winner] = winner, _dot(residual, residual), 0.0
    return len(chosen)
