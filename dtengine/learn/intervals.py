"""Fit prediction intervals to a regressor's held-out errors, by conformal prediction.

The errors come from rows that the model, or its twin in a fold, was not trained on. They are used
in four steps:

1. The rows are grouped by their prediction, and each group gives the usual size of its errors.
2. A small tree learns whether some features tell larger errors than that.
3. The errors are divided by both. Their low and high quantiles then give the two ends, so an
   interval is uneven where the errors are skewed.
4. All intervals are widened or narrowed alike, until the right number of rows falls outside each
   end. This is the conformal step, which holds whatever the first three got wrong.
"""

import math
from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import Number, Setting
from dtengine.learn.settings import Growth, Limits, Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.intervals import PredictionIntervals
from dtengine.model.targets import NumericTarget
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.language import N_

USUAL_COVERAGE = 0.9
COVERAGE = Setting(
    Number(0.5, 0.999, also=(None,)),
    N_("Prediction interval"),
    N_("The proportion of new values that should lie between the two ends of their interval."),
    parameter="coverage",
)
MAX_GROUPS = 16
ROWS_FOR_SIZE = 20  # of a group, for the mean size of its errors
ROWS_OUTSIDE_EACH_END = 6  # of a group; with fewer, its quantiles would be mostly chance
SCALE_DEPTH, MIN_SCALE_LEAF, MAX_SCALE_ROWS = 3, 50, 10_000


def rows_needed(coverage: float) -> int:
    """With fewer held-out rows, even the largest error is too likely to be exceeded."""
    return math.ceil(2 / (1 - coverage) - 1 - 1e-9)


def fit_intervals(
    held_out: Dataset, predictions: FloatArray, features: list[int], coverage: float, seed: int
) -> PredictionIntervals:
    """`predictions` are for the rows of `held_out`. Only `features` may decide the scale."""
    weights, tail = held_out.weight, (1 - coverage) / 2
    errors = held_out.outcome - predictions
    knots, sizes = _usual_sizes(predictions, errors, weights)

    def at_each_row(at_knots: FloatArray) -> FloatArray:
        return np.interp(predictions, knots, at_knots)

    scale = _scale_tree(held_out, _divided(abs(errors), at_each_row(sizes)), features, seed)
    if scale is not None:
        errors = errors / scale.predict(held_out.X)

    relative = _divided(errors, at_each_row(sizes))
    groups = _groups_by(predictions, math.ceil(ROWS_OUTSIDE_EACH_END / tail))
    middles = [np.median(predictions[rows]) for rows in groups]

    def reach_of(excess: FloatArray) -> FloatArray:
        by_group = [_quantile(excess[rows], weights[rows], 1 - tail) for rows in groups]
        return sizes * np.maximum(np.interp(knots, middles, by_group), 0)

    below, above = reach_of(-relative), reach_of(relative)
    widths = below + above
    # A new row may be the one with the largest error, so one more row is counted than there are.
    # Each group and leaf was fitted to these same rows, which hides about half a row more.
    n_fitted = len(groups) + (0 if scale is None else len(scale) // 2 + 1)
    level = min((1 - tail) * (len(errors) + 1 + n_fitted / 2) / len(errors), 1)
    ends = []
    for reach, excess in (below, -errors), (above, errors):
        overshoot = _divided(excess - at_each_row(reach), at_each_row(widths))
        ends.append(np.maximum(reach + _quantile(overshoot, weights, level) * widths, 0).tolist())
    stops_at_zero = bool((held_out.outcome >= 0).all())
    return PredictionIntervals(
        coverage, tuple(knots.tolist()), tuple(ends[0]), tuple(ends[1]), stops_at_zero, scale
    )


def _usual_sizes(
    predictions: FloatArray, errors: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Some predictions in ascending order, and the mean absolute error around each."""
    groups = _groups_by(predictions, ROWS_FOR_SIZE)
    knots = np.array([np.median(predictions[rows]) for rows in groups])
    sizes = np.array([np.average(abs(errors[rows]), weights=weights[rows]) for rows in groups])
    if len(groups) < 3 or not sizes.all():
        return knots, sizes
    # Each size leans on its neighbours, since a small group's own is partly chance.
    sizes[1:-1] = np.sqrt(sizes[1:-1] * np.sqrt(sizes[:-2] * sizes[2:]))
    # The highest predictions of a skewed target lie far beyond the last group's middle. Their
    # errors are taken to grow by the same power of the prediction as in the upper groups.
    upper, highest = slice((len(groups) - 1) // 2, None), predictions.max()
    if knots[upper][0] <= 0 or highest <= knots[-1]:
        return knots, sizes
    logs = np.log(knots[upper] / knots[-1]), np.log(sizes[upper])
    power = np.clip(np.cov(*logs)[0, 1] / (np.var(logs[0], ddof=1) or 1), 0, 1)
    return np.append(knots, highest), np.append(sizes, sizes[-1] * (highest / knots[-1]) ** power)


def _groups_by(predictions: FloatArray, min_rows: int) -> list[IndexArray]:
    """Groups of about equal size, from the lowest predictions. Equal ones stay together."""
    order = np.argsort(predictions, kind="stable")
    ordered, n_rows = predictions[order], len(order)
    size = max(min_rows, n_rows // MAX_GROUPS)
    cuts = [0]
    while cuts[-1] + size < n_rows:
        cut = int(np.searchsorted(ordered, ordered[cuts[-1] + size - 1], side="right"))
        if n_rows - cut < min_rows:
            break
        cuts.append(cut)
    return np.split(order, cuts[1:])


def _quantile(values: FloatArray, weights: FloatArray, quantile: float) -> float:
    return float(np.quantile(values, quantile, weights=weights, method="inverted_cdf"))


def _divided(top: FloatArray, bottom: FloatArray) -> FloatArray:
    """0 where the divisor is 0, as it is among rows that the model predicts exactly."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


def _scale_tree(
    held_out: Dataset, sizes: FloatArray, features: list[int], seed: int
) -> Tree | None:
    """Predicts the size of a row's error, about 1 on average. None if no feature tells it."""
    if len(held_out) < 4 * MIN_SCALE_LEAF or not sizes.any():
        return None
    # A few huge errors must not get leaves of their own, and no leaf's scale may be 0.
    outcome = np.minimum(sizes, np.quantile(sizes, 0.99)) + 0.05
    rows = np.random.RandomState(seed).permutation(len(held_out))[:MAX_SCALE_ROWS]
    sample = replace(held_out, target=NumericTarget("scale"), outcome=outcome).take(np.sort(rows))
    # Other features are made constant, so that an interval needs no column that a prediction does
    # not. Without surrogates, a row with a missing value follows the majority.
    is_offered = np.isin(np.arange(len(sample.columns)), features)
    sample = replace(sample, X=np.where(is_offered, sample.X, 0))
    growth = Growth(
        "squared_error", min_leaf=max(MIN_SCALE_LEAF, len(rows) // 50), max_surrogates=0
    )
    limits = Limits(max_depth=SCALE_DEPTH)
    tree = Trainer(sample, growth, seed=seed, limits=limits).tree(Pruning(limits, cp="cv"))
    return tree if len(tree) > 1 else None
