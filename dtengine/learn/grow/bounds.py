"""The bounds on each node's prediction that keep a tree monotone.

Suppose that a node splits on a feature that may only raise the prediction. Its second branch must
then predict more than its first. The midpoint of the two becomes an upper bound for every node
below the first branch, and a lower bound for every node below the second. A split that would put
a branch outside its bounds is not made.

No prediction is ever clipped to a bound. So each node's numbers stay those of its rows, and the
tree stays monotone when any node is pruned to a leaf.
"""

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.records import Record
from dtengine.learn.monotone import directions_of
from dtengine.learn.settings import Growth
from dtengine.model.conditions import INTERVALS, NONE, Conditions
from dtengine.model.routing import LeafAssignments, Routes
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray, RecordArray, helper, kernel

Sums = tuple[float, float, float]  # of some rows: their weight, weighted residuals and size
Range = tuple[float, float]  # a lower and an upper bound
UNBOUNDED = -np.inf, np.inf

# What the branches of one node must keep to.
BOUNDS = np.dtype(
    [
        ("lower", float),
        ("upper", float),
        ("margin", float),  # the distance that they must keep from a bound
        ("centre", float),  # the prediction for a residual of 0
        ("ridge", float),
    ]
)
# Two predictions that are equal on paper can differ in their last digits, in the wrong direction.
# So the margin is this proportion of the node's standard deviation, plus this of its prediction.
MARGIN_BY_SPREAD, MARGIN_BY_SIZE = 1e-9, 1e-13


def predictions_of(stats: FloatArray, target: Target, ridge: float) -> FloatArray:
    """Each node's probability of the second class, its mean, or its step in gradient boosting."""
    if isinstance(target, Classes):
        return stats[:, -1] / stats.sum(axis=1)
    return stats[:, 1] * (stats[:, 0] / (stats[:, 0] + ridge))


def bounds_for(
    stats: FloatArray, ranges: FloatArray, target: Target, growth: Growth
) -> RecordArray:
    """The `BOUNDS` of nodes with these statistics. `ranges` is nodes × 2."""
    bounds, own = np.zeros(len(stats), BOUNDS), predictions_of(stats, target, growth.ridge)
    if isinstance(target, Classes):
        variance = own * (1 - own)
    else:
        variance = stats[:, 2] / stats[:, 0]
        bounds["centre"] = 0.0 if growth.criterion == "newton" else own
    bounds["lower"], bounds["upper"], bounds["ridge"] = ranges[:, 0], ranges[:, 1], growth.ridge
    bounds["margin"] = MARGIN_BY_SPREAD * np.sqrt(variance) + MARGIN_BY_SIZE * np.abs(own)
    return bounds


@helper
def joined(sums: Sums, more: Sums, share: float) -> Sums:
    return sums[0] + more[0] * share, sums[1] + more[1] * share, sums[2] + more[2] * share


@helper
def is_allowed(bounds: Record, direction: int, left: Sums, right: Sums, unknown: Sums) -> bool:
    """Whether a two-way split keeps the order of its branches and the bounds of its node.

    The `unknown` rows, which the split cannot place, are taken to divide as the others do.
    """
    if unknown[0] > 0:
        share = left[0] / (left[0] + right[0])
        left, right = joined(left, unknown, share), joined(right, unknown, 1 - share)
    first = bounds["centre"] + left[1] / (left[0] + bounds["ridge"])
    second = bounds["centre"] + right[1] / (right[0] + bounds["ridge"])
    lower, upper = bounds["lower"] + bounds["margin"], bounds["upper"] - bounds["margin"]
    is_in_order = direction == 0 or direction * (second - first) > 2 * bounds["margin"]
    return is_in_order and lower < first < upper and lower < second < upper


@kernel
def narrow(
    routes: Routes,
    conditions: Conditions,
    directions: IndexArray,
    parents: IndexArray,
    predictions: FloatArray,
    offset: int,
    ranges: FloatArray,
) -> None:
    """Work out the bounds of the children of `parents`, which must be in the order of the tree.

    Reads the splits, and `predictions`, whose first element is for the node number `offset`.
    Writes the children's rows of `ranges`, which is nodes × 2, from the rows of their parents.
    Requires `predictions` and `ranges` to cover every child.
    """
    for parent in parents:
        index, first = routes.condition[parent], routes.first_child[parent]
        if index == NONE:
            continue
        for child in range(first, first + routes.n_children[parent]):
            ranges[child, 0], ranges[child, 1] = ranges[parent, 0], ranges[parent, 1]
        direction, n_cuts = directions[conditions.column[index]], 1
        if conditions.kind[index] == INTERVALS:  # a further branch is only for missing values
            n_cuts = conditions.start[index + 1] - conditions.start[index]
        for child in range(first, first + (n_cuts if direction else 0)):
            middle = (predictions[child - offset] + predictions[child + 1 - offset]) / 2
            low, high = (child, child + 1) if direction > 0 else (child + 1, child)
            ranges[low, 1] = min(ranges[low, 1], middle)
            ranges[high, 0] = max(ranges[high, 0], middle)


def range_at(tree: Tree, node: int, data: Dataset, growth: Growth) -> Range:
    """The bounds of one node of a finished tree, which was grown on `data`."""
    if not growth.is_monotone:
        return UNBOUNDED
    if growth.criterion == "newton":
        predictions = _whole_steps(tree, data, growth.ridge)
    else:
        predictions = predictions_of(tree.stats, tree.target, growth.ridge)
    ranges, directions = np.full((len(tree), 2), UNBOUNDED), directions_of(growth.monotone, data)
    narrow(tree.routes, tree.conditions, directions, np.arange(node), predictions, 0, ranges)
    return ranges[node, 0], ranges[node, 1]


def _whole_steps(tree: Tree, data: Dataset, ridge: float) -> FloatArray:
    """A boosted tree's steps as the grower saw them, before the learning rate shrank them."""

    def sums_by_end(found: LeafAssignments) -> FloatArray:
        weights = data.weight[found.rows] * found.fractions
        amounts = weights, weights * data.outcome[found.rows]
        return np.array([np.bincount(found.nodes, each, len(tree)) for each in amounts])

    weight, total = np.sum(tree.map_leaf_assignments(sums_by_end, data.X, as_trained=True), axis=0)
    return tree.sum_below(total) / (tree.sum_below(weight) + ridge)
