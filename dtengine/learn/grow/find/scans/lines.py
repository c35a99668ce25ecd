"""Finds a feature's best threshold in a model tree, by fitting a regression on each side.

`find.linear` calls the kernel once for each node and feature.
"""

import math

import numpy as np

from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
    kernel,
)

CUTS_AT_ONCE = 24
JITTER = 1e-9  # keeps the equations solvable where columns repeat or are constant


@helper
def _add_rows(design: FloatArray, terms: IndexArray, rows: IndexArray, gram: FloatArray) -> None:
    """Add the rows' cross-products to the upper triangle of the Gram matrix."""
    for row in rows:
        values = design[row]
        for one in range(len(terms)):
            value, products = values[terms[one]], gram[one]
            for other in range(one, len(terms)):
                products[other] += value * values[terms[other]]


@helper
def _combine(one: FloatArray, other: FloatArray, sign: float, out: FloatArray) -> None:
    for row in range(len(out)):
        for column in range(row, len(out)):
            out[row, column] = one[row, column] + sign * other[row, column]


@helper
def _error(gram: FloatArray) -> float:
    """The residual sum of squares of the regression. The elimination overwrites `gram`."""
    last, jitter = len(gram) - 1, JITTER * gram[0, 0]
    for pivot in range(last):
        for row in range(pivot + 1, len(gram)):
            factor = gram[pivot, row] / (gram[pivot, pivot] + jitter)
            for column in range(row, len(gram)):
                gram[row, column] -= factor * gram[pivot, column]
    return gram[last, last] if gram[last, last] > 0 else 0.0


@helper
def _clear(gram: FloatArray) -> None:
    for row in range(len(gram)):
        for column in range(len(gram)):
            gram[row, column] = 0.0


@kernel
def best_cut(
    design: FloatArray,
    terms: IndexArray,
    order: IndexArray,
    ranks: IndexArray,
    size: FloatArray,
    least: float,
    cuts: IndexArray,
    grams: FloatArray,
    decreases: FloatArray,
) -> tuple[int, float]:
    """Try evenly spaced cuts, and then ever closer ones around the best.

    Reads `design`, whose columns `terms` are 1, the regressors and the target, each multiplied by
    the square root of the weight. `order` sorts its rows by the feature, and `ranks` are their
    ranks.
    Writes the decrease in squared error of each cut that it tries into `decreases`.
    Requires `cuts` and `decreases` to be as long as `order`, and `grams` to be 4 × terms × terms.
    Returns the position of the best cut, or -1, and its decrease.
    """
    total, left_size, count = 0.0, 0.0, 0
    for row in order:
        total += size[row]
    for position in range(len(order) - 1):
        left_size += size[order[position]]
        if ranks[position] != ranks[position + 1] and least <= left_size <= total - least:
            cuts[count], count = position, count + 1
    if not count:
        return integer(-1), 0.0
    whole, left, work, nothing = grams[0], grams[1], grams[2], grams[3]
    _clear(whole)
    _clear(nothing)
    _add_rows(design, terms, order, whole)
    _combine(whole, nothing, 1.0, work)
    before = _error(work)
    low = integer(0)
    high = count - 1
    best = integer(-1)
    while True:
        _clear(left)
        done = integer(0)
        previous = integer(-1)
        top = integer(-1)
        bounds = (low, high)
        for number in range(CUTS_AT_ONCE):
            pick = integer(np.rint(low + number * ((high - low) / (CUTS_AT_ONCE - 1))))
            if pick == previous:
                continue
            cut = cuts[pick]
            _add_rows(design, terms, order[done : cut + 1], left)
            _combine(left, nothing, 1.0, work)
            decreases[cut] = before - _error(work)
            _combine(whole, left, -1.0, work)
            decreases[cut] -= _error(work)
            if top < 0 or decreases[cut] > decreases[cuts[top]]:
                top, bounds = pick, (previous if previous >= 0 else pick, pick)
            elif previous == top:
                bounds = bounds[0], pick
            done, previous = cut + 1, pick
        best = cuts[top] if best < 0 or decreases[cuts[top]] > decreases[best] else best
        if high - low < CUTS_AT_ONCE:
            break
        low, high = bounds
    # Half of the test that pruning will apply, so that growth stops where it is hopeless.
    needed = before * (1 - math.exp(-len(terms) * math.log(total) / (2 * total)))
    is_real = decreases[best] > needed and decreases[best] > whole[-1, -1] * JITTER * 100
    return best, decreases[best] if is_real else 0.0
