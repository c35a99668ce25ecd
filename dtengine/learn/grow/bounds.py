"""Decides whether monotone constraints allow a split. `model.bounds` explains a node's bounds.

A split on a constrained feature must have its branches' predictions in that feature's direction,
and they must still differ within the node's bounds. Any other split is ruled out only if both of
its branches are beyond the same bound, since they would then predict the same.
"""

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.records import Record
from dtengine.learn.settings import Growth
from dtengine.model.bounds import UNBOUNDED, Range, bounded
from dtengine.model.routing import LeafAssignments
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, RecordArray, helper

Sums = tuple[float, float, float]  # of some rows: their weight, weighted residuals and size

# What the branches of one node must keep to.
BOUNDS = np.dtype(
    [
        ("lower", float),
        ("upper", float),
        ("margin", float),  # the least difference between two predictions that counts
        ("centre", float),  # the prediction for a residual of 0
        ("ridge", float),
        ("is_at_bound", bool),  # whether the node's own rows are beyond one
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
    bounds["is_at_bound"] = (own <= bounds["lower"]) | (own >= bounds["upper"])
    return bounds


@helper
def joined(sums: Sums, more: Sums, share: float) -> Sums:
    return sums[0] + more[0] * share, sums[1] + more[1] * share, sums[2] + more[2] * share


@helper
def is_allowed(bounds: Record, direction: int, left: Sums, right: Sums, unknown: Sums) -> bool:
    """Whether a two-way split is allowed. `direction` is 0 if its branches need no order.

    The `unknown` rows, which the split cannot place, are taken to divide as the others do.
    """
    if not (direction or bounds["is_at_bound"]):
        return True
    if unknown[0] > 0:
        share = left[0] / (left[0] + right[0])
        left, right = joined(left, unknown, share), joined(right, unknown, 1 - share)
    first = bounds["centre"] + left[1] / (left[0] + bounds["ridge"])
    second = bounds["centre"] + right[1] / (right[0] + bounds["ridge"])
    lower, upper = bounds["lower"], bounds["upper"]
    rise = min(max(second, lower), upper) - min(max(first, lower), upper)
    return (direction * rise if direction else abs(rise)) > bounds["margin"]


def range_at(tree: Tree, node: int, data: Dataset, growth: Growth) -> Range:
    """The bounds of one node of a finished tree, which was grown on `data`."""
    if not (growth.is_monotone and tree.directions):
        return UNBOUNDED
    if growth.criterion == "newton":
        predictions = _whole_steps(tree, data, growth.ridge)
    else:
        predictions = predictions_of(tree.stats, tree.target, growth.ridge)
    ranges = bounded(tree.routes, tree.conditions, np.array(tree.directions), predictions)[1]
    return ranges[node, 0], ranges[node, 1]


def _whole_steps(tree: Tree, data: Dataset, ridge: float) -> FloatArray:
    """A boosted tree's steps as the grower saw them, before the learning rate shrank them."""

    def sums_by_end(found: LeafAssignments) -> FloatArray:
        weights = data.weight[found.rows] * found.fractions
        amounts = weights, weights * data.outcome[found.rows]
        return np.array([np.bincount(found.nodes, each, len(tree)) for each in amounts])

    weight, total = np.sum(tree.map_leaf_assignments(sums_by_end, data.X, as_trained=True), axis=0)
    return tree.sum_below(total) / (tree.sum_below(weight) + ridge)
