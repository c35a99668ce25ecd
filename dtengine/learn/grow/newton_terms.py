"""Turns the totals of gradient boosting so far into the regression that its next tree solves.

A Newton step on the loss is the same as a weighted regression on -gradient / hessian, with the
hessians as weights.
"""

import math

import numpy as np

from dtengine.learn.grow.records import Loss
from dtengine.runtime.compiled import FloatArray, helper, integer, kernel, loop_helper

MIN_HESSIAN = 1e-16

# For `exp`. The first part of ln 2 ends in zeros, so that its whole multiples are exact.
LN2_FIRST, LN2_REST = 0.6931471803691238, 1.9082149292705877e-10
ROUNDER = 1.5 * 2.0**52  # a float of this size has no fraction, and its low bits count in ones
TAYLOR = np.array([1 / math.factorial(power) for power in range(13, -1, -1)])


@helper
def exp(x: float) -> float:
    """To within a digit or two. `math.exp` would keep a loop from taking several rows at a time."""
    x = min(max(x, -700.0), 700.0)
    rounded = x / LN2_FIRST + ROUNDER
    doublings = rounded - ROUNDER
    rest, series = x - doublings * LN2_FIRST - doublings * LN2_REST, 0.0
    for term in range(len(TAYLOR)):
        series = series * rest + TAYLOR[term]
    power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return series * power_of_two


@helper
def _for_class(is_its_own: bool, probability: float, factor: float) -> tuple[float, float]:
    """-gradient / hessian and the hessian, for the log loss of one class."""
    hessian = max(probability * (1 - probability) * factor, MIN_HESSIAN)
    return (is_its_own - probability) / hessian, hessian


@helper
def linearise(
    loss: Loss, output: int, rows: slice, outcome: FloatArray, weight: FloatArray
) -> None:
    """Write one output's regression into `outcome` and `weight`, at the places of the `rows`."""
    labels, row_weights = loss.labels[rows], loss.row_weights[rows]
    scores, outcome, weight = loss.scores[output][rows], outcome[rows], weight[rows]
    if not loss.by_class:
        for row in range(len(labels)):
            outcome[row], weight[row] = labels[row] - scores[row], row_weights[row]
    elif len(loss.scores) == 1:
        for row in range(len(labels)):
            outcome[row], hessian = _for_class(labels[row] == 1, 1 / (1 + exp(-scores[row])), 1.0)
            weight[row] = row_weights[row] * hessian
    else:  # as in XGBoost, the hessians of a softmax are doubled
        for row in range(len(labels)):
            outcome[row], hessian = _for_class(labels[row] == output, scores[row], 2.0)
            weight[row] = row_weights[row] * hessian


@kernel
def newton_terms(loss: Loss, output: int, outcome: FloatArray, weight: FloatArray) -> None:
    """This is `linearise` for callers in Python, after any `softmax`."""
    if len(loss.totals) > 1:
        softmax(loss, integer(0), outcome, weight)
    linearise(loss, output, slice(0, len(outcome)), outcome, weight)


@loop_helper
def softmax(loss: Loss, first: int, highest: FloatArray, sums: FloatArray) -> None:
    """Turn the totals of some rows, from `first` on, into the probabilities in `loss.scores`.

    `highest` and `sums` are scratch space, and both have a place for each of those rows.
    """
    totals, probabilities, end = loss.totals, loss.scores, first + len(sums)
    for row in range(len(sums)):
        highest[row], sums[row] = -np.inf, 0.0
    for output in range(len(totals)):
        own = totals[output][first:end]
        for row in range(len(sums)):
            highest[row] = max(highest[row], own[row])
    for output in range(len(totals)):
        own, odds = totals[output][first:end], probabilities[output][first:end]
        for row in range(len(sums)):
            odds[row] = exp(own[row] - highest[row])
            sums[row] += odds[row]
    for output in range(len(totals)):
        odds = probabilities[output][first:end]
        for row in range(len(sums)):
            odds[row] /= sums[row]
