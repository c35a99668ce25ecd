"""Choosing a few numeric columns for a weighted sum."""

import numpy as np

from dtengine.runtime.compiled import Array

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
    root = np.sqrt(weight)
    rest, residual = values * root[:, None], outcome * root
    chosen, errors = list[int](), [float(residual @ residual)]
    for _ in range(min(most, values.shape[1])):
        squares = np.einsum("ij,ij->j", rest, rest)
        is_new = squares > COLLINEAR * weight.sum()
        if not is_new.any():
            break
        falls = np.where(is_new, (residual @ rest) ** 2 / np.where(is_new, squares, 1), -1)
        chosen.append(int(np.argmax(falls >= falls.max() * (1 - 1e-10))))
        direction = rest[:, chosen[-1]] / np.sqrt(squares[chosen[-1]])
        residual = residual - direction * (direction @ residual)
        rest -= np.outer(direction, direction @ rest)
        errors.append(float(residual @ residual))
    return chosen, errors
