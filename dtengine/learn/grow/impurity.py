"""What every scan reads, and the impurities that they share.

A score is the fall in impurity among the rows that have a value, times their share of the node.
A later split must beat an earlier one by the node's tolerance, so ties go to the lowest cut.
"""

import math

import numpy as np

from dtengine.learn.grow.records import NO_SPLIT, Record, Scan, SplitParameters
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import NONE, THRESHOLD
from dtengine.runtime.compiled import Array, helper

LOG2 = math.log(2)


def by_class(width: int) -> list[Array]:
    """Two scratch arrays that share no cache line with another thread's."""
    return [np.empty(width + 16)[:width] for _ in range(2)]


@helper
def withdraw(candidate: Record) -> Record:
    candidate["score"], candidate["split_info"], candidate["n_choices"], candidate["count"] = (
        NO_SPLIT,
        0.0,
        1.0,
        0,
    )
    candidate["n_branches"], candidate["gap_side"] = 0, NONE
    return candidate


@helper
def is_scanned(scan: Scan, place: int, column: int, by_category: bool) -> bool:
    is_mine = (scan.columns[column]["n_categories"] > 0) == by_category
    return is_mine and not scan.candidates[place, column]["is_left_out"]


@helper
def varies(mine: Array) -> bool:
    """Of a node's sorted items."""
    return len(mine) > 1 and mine[0] >> 32 != mine[len(mine) - 1] >> 32


@helper
def least_side(rules: SplitParameters, size: float) -> float:
    by_share = np.ceil(rules.min_share * size - SIZE_SLACK)
    return (by_share if by_share > rules.min_leaf else rules.min_leaf) - SIZE_SLACK


@helper
def offer_cut(candidate: Record, gain: float, below: int, above: int) -> None:
    candidate["score"], candidate["kind"] = gain if gain > 0 else 0.0, THRESHOLD
    candidate["below"], candidate["above"] = below, above


@helper
def first_code(column: Record, node: Record, place: int) -> int:
    """Where a column lists its categories in a node, which has no more of them than entries."""
    most = place * column["n_categories"]
    return column["first_code"] + (most if most < node["start"] else node["start"])


@helper
def newton_score(
    rules: SplitParameters, left: float, left_weight: float, total: float, weight: float, bar: float
) -> float:
    """XGBoost's score of two sides, or -1 if one is too light or the score is not above `bar`."""
    right, near, far = total - left, left_weight + rules.ridge, weight - left_weight + rules.ridge
    scaled, least = left * left * far + right * right * near, rules.min_leaf - SIZE_SLACK
    if scaled <= bar * near * far:  # no division for most cuts
        return -1.0
    if left_weight < least or weight - left_weight < least or far <= 0 or near <= 0:
        return -1.0
    return scaled / (near * far)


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
def purity_of_whole(known: Array, weight: float, rules: SplitParameters) -> float:
    return weight if rules.by_chi_square else purity(known, weight, rules.by_entropy)


@helper
def purity_of_sides(
    left: Array, known: Array, left_weight: float, weight: float, rules: SplitParameters
) -> float:
    right_weight = weight - left_weight
    if left_weight <= 0 or right_weight <= 0:
        return -np.inf
    on_left = on_right = 0.0
    if rules.by_chi_square:  # Gini's, with each class weighed by its rarity
        for label in range(len(left)):
            rest, rarity = known[label] - left[label], weight / known[label] if known[label] else 0
            on_left += left[label] * left[label] * rarity
            on_right += rest * rest * rarity
        return on_left / left_weight + on_right / right_weight
    if rules.by_entropy:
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
