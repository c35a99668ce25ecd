"""The bounds that keep a tree's predictions monotone, as in scikit-learn and LightGBM.

Suppose that a node splits on a feature that may only raise the prediction. The midpoint of its two
branches' predictions is then an upper bound for every node on the first branch, and a lower bound
for every node on the second. A node whose own rows lie beyond a bound predicts that bound.

A node's bounds follow from the statistics of the nodes above it and their siblings. So no bound is
stored, the statistics stay those of the rows, and a tree stays monotone however it is pruned.
"""

import numpy as np

from dtengine.model.conditions import INTERVALS, NONE, Conditions
from dtengine.model.routing import Routes
from dtengine.runtime.compiled import FloatArray, IndexArray, kernel

Range = tuple[float, float]  # a lower and an upper bound
UNBOUNDED = -np.inf, np.inf
# Both bounds stay this proportion of the branches' difference away from the midpoint. If they were
# equal, rounding in a later sum or in calibration could put two predictions in the wrong order.
CLEARANCE = 1e-10


def bounded(
    routes: Routes, conditions: Conditions, directions: IndexArray, predictions: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """A whole tree's predictions within their bounds, and those bounds as nodes × 2."""
    count = len(predictions)
    predictions, ranges = predictions.copy(), np.full((count, 2), UNBOUNDED)
    splits = routes, conditions, directions
    bound_children(*splits, np.arange(count), predictions, ranges, np.empty(count))
    return predictions, ranges


@kernel
def bound_children(
    routes: Routes,
    conditions: Conditions,
    directions: IndexArray,
    parents: IndexArray,
    predictions: FloatArray,
    ranges: FloatArray,
    rises: FloatArray,
) -> None:
    """Work out the bounds of the children of `parents`, and move their predictions within them.

    Reads the splits, and the parents' rows of `ranges`, which is nodes × 2.
    Writes the children's `ranges` and `predictions`. For each parent, `rises` gets the least step
    from one branch to the next in the feature's direction, or infinity if it has no direction.
    Requires `parents` to be in the order of the tree, and a place in `rises` for each of them.
    """
    for place in range(len(parents)):
        parent, rises[place] = parents[place], np.inf
        index = routes.condition[parent]
        if index == NONE:
            continue
        first, count = routes.first_child[parent], routes.n_children[parent]
        lower, upper = ranges[parent, 0], ranges[parent, 1]
        for child in range(first, first + count):
            ranges[child, 0], ranges[child, 1] = lower, upper
            predictions[child] = min(max(predictions[child], lower), upper)
        direction = directions[conditions.column[index]]
        n_cuts = count - 1 if direction else 0
        if conditions.kind[index] == INTERVALS:  # a further branch is only for missing values
            n_cuts = min(n_cuts, conditions.start[index + 1] - conditions.start[index])
        for cut in range(n_cuts):
            low = first + cut if direction > 0 else first + n_cuts - cut
            high = low + direction
            rise = predictions[high] - predictions[low]
            rises[place] = min(rises[place], rise)
            middle = min(max(predictions[low] + rise / 2, ranges[low, 0]), upper)
            clearance = CLEARANCE * max(rise, 0.0)
            ranges[low, 1], ranges[high, 0] = middle - clearance, middle + clearance
        for child in range(first, first + count):
            predictions[child] = min(max(predictions[child], ranges[child, 0]), ranges[child, 1])
