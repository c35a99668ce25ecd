"""Forward selection of a few numeric features, for oblique splits and for linear leaves."""

import numpy as np

from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    kernel,
)

COLLINEAR = 1e-8


def standardise(
    values: FloatArray, weight: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Scale each feature to mean 0 and variance 1, and put missing values at the mean.

    Returns the scaled values, the means and the scales.
    """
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
    values: FloatArray, outcome: FloatArray, weight: FloatArray, most: int
) -> tuple[list[int], list[float]]:
    """The columns that least squares adds in turn, and the squared error before and after each.

    `values` and `outcome` must be centred.
    """
    root, most = np.sqrt(weight), min(most, values.shape[1])
    rest = np.multiply(values.T, root, order="C")
    chosen = np.empty(most, int)
    errors = np.empty(most + 1)
    least = COLLINEAR * float(weight.sum())
    scratch = np.empty((2, len(rest)))
    count = _select(rest, outcome * root, least, scratch, chosen, errors)
    return chosen[:count].tolist(), errors[: count + 1].tolist()


@helper
def _dot(one: FloatArray, other: FloatArray) -> float:
    """A dot product. It keeps four sums, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    end = len(one) & ~3
    for block in range(end >> 2):
        ones, others = one[4 * block :], other[4 * block :]
        a, b = a + ones[0] * others[0], b + ones[1] * others[1]
        c, d = c + ones[2] * others[2], d + ones[3] * others[3]
    for place in range(end, len(one)):
        a += one[place] * other[place]
    return a + b + c + d


@helper
def _take_out(direction: FloatArray, squares: float, values: FloatArray) -> None:
    """Subtract from `values` their projection on `direction`, whose squared length is `squares`."""
    factor = _dot(direction, values) / squares
    for place in range(len(values)):
        values[place] -= factor * direction[place]


@kernel
def _select(
    rest: FloatArray,
    residual: FloatArray,
    least: float,
    scratch: FloatArray,
    chosen: IndexArray,
    errors: FloatArray,
) -> int:
    """Forward selection by Gram-Schmidt orthogonalisation. Returns how many features it chose.

    Reads `rest` (features × rows) and `residual`, and projects each chosen feature out of both.
    Writes the features into `chosen`, and the squared error before and after each into `errors`.
    Requires `errors` to be one longer than `chosen`, and `scratch` to be 2 × features.
    """
    squares = scratch[0]
    decreases = scratch[1]
    errors[0] = _dot(residual, residual)
    for column in range(len(rest)):
        squares[column] = np.inf
    for count in range(len(chosen)):
        best = -1.0
        for column in range(len(rest)):
            decreases[column] = -1.0
            if squares[column] > least:
                squares[column] = _dot(rest[column], rest[column])
            if squares[column] > least:
                decreases[column] = _dot(residual, rest[column]) ** 2 / squares[column]
                best = decreases[column] if decreases[column] > best else best
        if best < 0:
            return count
        winner = 0
        while not decreases[winner] >= best * (1 - 1e-10):
            winner += 1
        _take_out(rest[winner], squares[winner], residual)
        for column in range(len(rest)):
            if column != winner and squares[column] > least:
                _take_out(rest[winner], squares[winner], rest[column])
        chosen[count] = winner
        errors[count + 1] = _dot(residual, residual)
        squares[winner] = 0.0
    return len(chosen)
