"""The linear regressions in the nodes of a model tree.

`learn.grow.find.linear` fits them, and `Tree.estimate` adds their `shifts` to the leaves' means.
"""

from typing import NamedTuple

import numpy as np

from dtengine.runtime.compiled import FloatArray, IndexArray


class LinearLeaves(NamedTuple):
    """Tables with a row for each node id and a place for each term. An unused term has slope 0.

    A node predicts its mean plus Σ slope × (value - centre). A missing or infinite value adds
    nothing, as if it were the node's mean of that feature.
    """

    columns: IndexArray
    slopes: FloatArray
    centres: FloatArray
    error: FloatArray  # by node id: the sum of squared errors around the function

    def shifts(self, ids: IndexArray, X: FloatArray, rows: IndexArray) -> FloatArray:
        offsets = X[rows[:, None], self.columns[ids]] - self.centres[ids]
        return (np.where(np.isfinite(offsets), offsets, 0) * self.slopes[ids]).sum(axis=1)
