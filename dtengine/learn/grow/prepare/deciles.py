"""CHAID's bins: each numeric or ordered feature becomes at most ten ordered categories.

`features.prepare` calls this once, so the bins are the same in every node.
"""

from weakref import WeakKeyDictionary

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.runtime.compiled import FloatArray, IndexArray

MAX_BINS = 10
# Explaining a node, or testing its stability, needs the whole dataset's thresholds again.
_known_edges = WeakKeyDictionary[Dataset, tuple[FloatArray, ...]]()


def in_deciles(data: Dataset, rows: IndexArray) -> tuple[tuple[FloatArray, ...], FloatArray]:
    """Each feature's thresholds, and the bin numbers of some rows, as features × rows."""
    if data not in _known_edges:
        _known_edges[data] = _find_edges(data)
    edges, X = _known_edges[data], data.by_column.take(rows, axis=1)
    for column in np.flatnonzero(data.n_unordered == 0):
        values = X[column]
        np.copyto(
            values, (edges[column][:, None] < values).sum(0, np.int8), where=~np.isnan(values)
        )
    return edges, X


def _find_edges(data: Dataset) -> tuple[FloatArray, ...]:
    ordered = np.flatnonzero(data.n_unordered == 0)
    sides = [_around_cuts(data.by_column[column], data.weight) for column in ordered]
    counts = [each.shape[1] for each in sides]
    below, above = np.hstack([np.zeros((2, 0)), *sides])
    placed = place_thresholds(data, np.repeat(ordered, counts), below, above, "to_midpoint")
    edges: list[FloatArray] = [np.zeros(0)] * len(data.columns)
    for column, cuts in zip(ordered, np.split(placed, np.cumsum(counts)), strict=False):
        edges[column] = cuts
    return tuple(edges)


def _around_cuts(values: FloatArray, weight: FloatArray) -> FloatArray:
    """The values below and above each cut. A cut goes where a tenth of the weight is nearest."""
    is_known = ~np.isnan(values)
    distinct, totals = np.unique(values[is_known], return_counts=True)
    cuts = np.arange(len(distinct) - 1)
    if len(distinct) > MAX_BINS:
        if weight.min() < weight.max():  # otherwise the counts serve, which are quicker to find
            totals = np.bincount(np.unique_inverse(values[is_known])[1], weight[is_known])
        middles = (totals.cumsum() - totals / 2) / totals.sum()
        cuts = np.flatnonzero(np.diff(np.floor(middles * MAX_BINS - 1e-9)))
    return np.array([distinct[cuts], distinct[cuts + 1]])
