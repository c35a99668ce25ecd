"""What every scan reads, and the impurities that they share.

A score is the fall in impurity among the rows that have a value, times their share of the node.
A later split must beat an earlier one by the node's tolerance, so ties go to the lowest cut.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.candidates import Offers
from dtengine.learn.grow.level import Entries
from dtengine.runtime.compiled import Array, helper

LOG2 = math.log(2)


class Nodes(NamedTuple):
    """What the scans know of each node."""

    sums: Array  # nodes × classes; for a numeric target, one column with the sum of residuals
    weight: Array
    size: Array
    tolerance: Array
    residual: Array  # by entry: the outcome less the node's mean


class Rules(NamedTuple):
    min_leaf: float
    by_class: bool
    by_entropy: bool
    guarded: bool
    is_plain: bool
    ridge: float  # added to every group's weight


class Extras(NamedTuple):
    """Columns × nodes tables for the gain ratio and C4.5's penalty."""

    split_info: Array
    n_choices: Array  # of thresholds or groupings


class Scan(NamedTuple):
    """One column of a level, and the tables that get its best splits."""

    column: int
    items: Array
    entries: Entries
    nodes: Nodes
    rules: Rules
    offers: Offers
    extras: Extras


@helper
def xlogx(x: float) -> float:
    return x * math.log(x) / LOG2 if x > 0 else 0.0


@helper
def purity(sums: Array, weight: float, by_entropy: bool) -> float:
    """Less the weighted impurity of a group, apart from a term that no split changes."""
    total = 0.0
    for amount in sums:
        total += xlogx(amount) if by_entropy else amount * amount
    return total - xlogx(weight) if by_entropy else total / weight


@helper
def purity_of_sides(
    left: Array, known: Array, left_weight: float, weight: float, by_entropy: bool
) -> float:
    right_weight = weight - left_weight
    if left_weight <= 0 or right_weight <= 0:
        return -np.inf
    on_left = on_right = 0.0
    if by_entropy:
        for label in range(len(left)):
            on_left += xlogx(left[label]) + xlogx(known[label] - left[label])
        return on_left - xlogx(left_weight) - xlogx(right_weight)
    for label in range(len(left)):
        rest = known[label] - left[label]
        on_left += left[label] * left[label]
        on_right += rest * rest
    return on_left / left_weight + on_right / right_weight


@helper
def two_way_info(left: float, known: float, whole: float) -> float:
    return -xlogx(left / whole) - xlogx((known - left) / whole) - xlogx(1 - known / whole)
