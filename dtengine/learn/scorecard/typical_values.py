"""Chooses the values that stand in for missing ones where a scorecard could not learn about them.

Without one, a missing value would get no points, and so count as the smallest house or the
dearest district, whichever the lines happen to start from.
"""

from collections.abc import Sequence

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.scorecard.round_numbers import roundest
from dtengine.learn.scorecard.selection import least_weight
from dtengine.model.columns import Column
from dtengine.model.terms import Term, TypicalValues, unforeseen_features
from dtengine.runtime.compiled import FloatArray

NEAR_MEDIAN = 0.45, 0.55  # the quantiles between which a round number is sought


def typical_values(terms: Sequence[Term], data: Dataset, weight: FloatArray) -> TypicalValues:
    """For the card's features that too few training rows lacked for a line of their own."""
    found = {}
    for index in unforeseen_features(terms):
        values = data.X[:, index]
        is_finite = np.isfinite(values)
        if weight[np.isnan(values)].sum() < least_weight(weight.sum()) and is_finite.any():
            found[index] = _typical(data.columns[index], values[is_finite], weight[is_finite])
    return found


def _typical(column: Column, values: FloatArray, weight: FloatArray) -> float:
    if column.kind == "category":
        return float(np.bincount(values.astype(int), weight).argmax())
    shares = NEAR_MEDIAN if column.kind == "number" else (0.5, 0.5)
    low, high = np.quantile(values, shares, weights=weight, method="inverted_cdf").tolist()
    return roundest(low, high)
