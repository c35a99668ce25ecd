"""The linear functions in the nodes of a model tree."""

from typing import NamedTuple

import numpy as np

from dtengine.runtime.compiled import Array


class LinearLeaves(NamedTuple):
    """Tables with a row for each node id, and a place for each term. A spare term has slope 0.

    A node answers its mean plus Σ slope × (value - centre). A gap, or an infinite value, adds
    nothing, as if it were the node's mean of that column.
    """

    columns: Array
    slopes: Array
    centres: Array
    error: Array  # by node id: the sum of squared errors around the function

    def shifts(self, ids: Array, X: Array, rows: Array) -> Array:
        offsets = X[rows[:, None], self.columns[ids]] - self.centres[ids]
        return (np.where(np.isfinite(offsets), offsets, 0) * self.slopes[ids]).sum(axis=1)
