"""Fit prediction intervals to a regressor's held-out errors, by conformal prediction.

The errors come from rows that the model, or its twin in a fold, was not trained on. They are used
in three steps:

1. A small tree learns whether some features tell larger errors than others.
2. The rows are grouped by their prediction. Each group gives a low and a high quantile of its
   errors, so an interval is uneven where the errors are skewed.
3. All intervals are widened or narrowed alike, until the right number of rows falls outside each
   end. This is the conformal step, which holds whatever the first two got wrong.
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
MAX_GROUPS = 10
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
    groups = _groups_by(predictions, math.ceil(ROWS_OUTSIDE_EACH_END / tail))
    knots = np.array([np.median(predictions[rows]) for rows in groups])

    def by_group(values: FloatArray, quantile: float) -> FloatArray:
        return np.array([_quantile(values[rows], weights[rows], quantile) for rows in groups])

    def at_each_row(at_knots: FloatArray) -> FloatArray:
        return np.interp(predictions, knots, at_knots)

    usual_sizes = np.array(
        [np.average(abs(errors[rows]), weights=weights[rows]) for rows in groups]
    )
    relative_sizes = _divided(abs(errors), at_each_row(usual_sizes))
    scale = _scale_tree(held_out, relative_sizes, features, seed)
    if scale is not None:
        errors = errors / scale.predict(held_out.X)

    below, above = np.maximum(-by_group(errors, tail), 0), np.maximum(by_group(errors, 1 - tail), 0)
    widths = below + above
    # One more row than there are is counted, since a new row may be the one with the largest error.
    level = min((1 - tail) * (len(errors) + 1) / len(errors), 1)
    ends = []
    for reach, excess in (below, -errors), (above, errors):
        overshoot = _divided(excess - at_each_row(reach), at_each_row(widths))
        ends.append(np.maximum(reach + _quantile(overshoot, weights, level) * widths, 0).tolist())
    stops_at_zero = bool((held_out.outcome >= 0).all())
    return PredictionIntervals(
        coverage, tuple(knots.tolist()), tuple(ends[0]), tuple(ends[1]), stops_at_zero, scale
    )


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
