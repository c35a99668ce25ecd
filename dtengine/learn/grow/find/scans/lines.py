"""The best cut of a column by the squared error around a linear function on each side."""

import math

import numpy as np

from dtengine.runtime.compiled import Array, helper, integer, kernel

CUTS_AT_ONCE = 24
JITTER = 1e-9  # keeps the equations solvable where columns repeat or are constant


@helper
def _add_rows(design: Array, terms: Array, rows: Array, gram: Array) -> None:
    """To the upper half of the cross-products."""
    for row in rows:
        values = design[row]
        for one in range(len(terms)):
            value, products = values[terms[one]], gram[one]
            for other in range(one, len(terms)):
                products[other] += value * values[terms[other]]


@helper
def _combine(one: Array, other: Array, sign: float, out: Array) -> None:
    for row in range(len(out)):
        for column in range(row, len(out)):
            out[row, column] = one[row, column] + sign * other[row, column]


@helper
def _error(gram: Array) -> float:
    """What elimination leaves of the outcome's squares. It spoils the cross-products."""
    last, jitter = len(gram) - 1, JITTER * gram[0, 0]
    for pivot in range(last):
        for row in range(pivot + 1, len(gram)):
            factor = gram[pivot, row] / (gram[pivot, pivot] + jitter)
            for column in range(row, len(gram)):
                gram[row, column] -= factor * gram[pivot, column]
    return gram[last, last] if gram[last, last] > 0 else 0.0


@helper
def _clear(gram: Array) -> None:
    for row in range(len(gram)):
        for column in range(len(gram)):
            gram[row, column] = 0.0


@kernel
def best_cut(
    design: Array,
    terms: Array,
    order: Array,
    ranks: Array,
    size: Array,
    least: float,
    cuts: Array,
    grams: Array,
    falls: Array,
) -> tuple[int, float]:
    """Tries a spread of cuts, then ever closer around the best. Returns it, or -1, and its fall.

    The design's `terms` are 1, the regressors and the outcome, each times the root of the weight.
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
    before, low, high, best = _error(work), integer(0), count - 1, integer(-1)
    while True:
        _clear(left)
        done, previous, top, bounds = integer(0), integer(-1), integer(-1), (low, high)
        for number in range(CUTS_AT_ONCE):
            pick = integer(np.rint(low + number * ((high - low) / (CUTS_AT_ONCE - 1))))
            if pick == previous:
                continue
            cut = cuts[pick]
            _add_rows(design, terms, order[done : cut + 1], left)
            _combine(left, nothing, 1.0, work)
            falls[cut] = before - _error(work)
            _combine(whole, left, -1.0, work)
            falls[cut] -= _error(work)
            if top < 0 or falls[cut] > falls[cuts[top]]:
                top, bounds = pick, (previous if previous >= 0 else pick, pick)
            elif previous == top:
                bounds = bounds[0], pick
            done, previous = cut + 1, pick
        best = cuts[top] if best < 0 or falls[cuts[top]] > falls[best] else best
        if high - low < CUTS_AT_ONCE:
            break
        low, high = bounds
    # Half of the test that pruning will apply, so that growth stops where it is hopeless.
    needed = before * (1 - math.exp(-len(terms) * math.log(total) / (2 * total)))
    is_real = falls[best] > needed and falls[best] > whole[-1, -1] * JITTER * 100
    return best, falls[best] if is_real else 0.0
