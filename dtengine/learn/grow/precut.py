"""Discretises each numeric feature once, before the tree grows, as many tutorials do.

`grower` passes the thresholds to `Level`, which then sees each such feature as low or high.
"""

from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.apply.splits import thresholds_at
from dtengine.learn.grow.find.search import search
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT
from dtengine.learn.settings import Growth
from dtengine.runtime.compiled import FloatArray

_BY_GAIN = Growth("gain", "multiway", "fractional", "to_midpoint", min_leaf=0)


def learn_cuts(data: Dataset, growth: Growth) -> FloatArray | None:
    """Each feature's one threshold: NaN if it is categorical, and inf if it cannot be split."""
    if growth.numeric == "every_node":
        return None
    columns = np.flatnonzero([not column.categories for column in data.columns])
    cuts = np.full(len(data.columns), np.nan)
    cuts[columns] = np.inf
    if growth.numeric == "class_means":
        cuts[columns] = [_mean_of_class_means(data, column) for column in columns.tolist()]
        return cuts
    start = np.arange(len(data)), np.ones(len(data))
    level = Level(data, replace(_BY_GAIN, thresholds=growth.thresholds), start)
    search(level)
    for column, candidate in zip(columns.tolist(), level.candidates[0, columns], strict=True):
        if candidate["score"] != NO_SPLIT:
            [cuts[column]] = thresholds_at(
                level, column, [candidate["below"]], [candidate["above"]]
            )
    return cuts


def _mean_of_class_means(data: Dataset, column: int) -> float:
    is_known = np.isfinite(data.X[:, column])
    values, weight = data.X[is_known, column], data.weight[is_known]
    labels = data.outcome[is_known].astype(int)
    if not len(values):
        return np.inf
    totals = np.bincount(labels, weight)
    cut = float(np.mean(np.bincount(labels, weight * values)[totals > 0] / totals[totals > 0]))
    # The fewest digits, from four up, that divide the training values in the same way.
    short = (float(f"{cut:.{digits}g}") for digits in range(4, 18))
    return next(each for each in short if ((values <= each) == (values <= cut)).all())
