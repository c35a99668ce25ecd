"""The impurity formulas and small helpers that all the scans in `find.scans` share.

A split's score is the decrease in impurity among the rows that have a value, multiplied by their
proportion of the node. A later split must beat an earlier one by the node's tolerance, so ties go
to the lowest threshold.
"""

import math

import numpy as np

from dtengine.learn.grow.records import NO_SPLIT, Record, Scan, SplitParameters
from dtengine.learn.grow.work import Work
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import NONE, THRESHOLD
from dtengine.runtime.compiled import FloatArray, IndexArray, helper

LOG2 = math.log(2)
MANY_ITEMS = 48  # fewer are quicker to scan than to search


def by_class(width: int) -> list[FloatArray]:
    """Two scratch arrays that share no cache line with another thread's."""
    return [np.empty(width + 16)[:width] for _ in range(2)]


@helper
def class_scratch(work: Work, part: int) -> tuple[FloatArray, FloatArray]:
    """Two scratch arrays of a part, with a place for each class, or one for a numeric target."""
    rows, width = work.scratch.by_class[part], work.scratch.sums.shape[2]
    return rows[0][:width], rows[1][:width]


@helper
def reset_candidate(candidate: Record) -> Record:
    """Reset a candidate to "no split", and return it."""
    candidate["score"] = NO_SPLIT
    candidate["split_info"] = 0.0
    candidate["n_choices"] = 1.0
    candidate["count"] = 0
    candidate["n_branches"], candidate["gap_side"] = 0, NONE
    return candidate


@helper
def is_scanned(scan: Scan, place: int, column: int, by_category: bool) -> bool:
    """Whether the feature is of the kind being scanned, and is in the node's random subset."""
    is_right_kind = (scan.columns[column]["n_categories"] > 0) == by_category
    return is_right_kind and not scan.candidates[place, column]["is_left_out"]


@helper
def varies(node_items: IndexArray) -> bool:
    """Whether a node's sorted items hold at least two different values."""
    return len(node_items) > 1 and node_items[0] >> 32 != node_items[len(node_items) - 1] >> 32


@helper
def _first_above(node_items: IndexArray, rank: int) -> int:
    """The position of the first item with a higher rank, which must exist. A binary search."""
    position, span = 0, len(node_items)
    while span > 1:
        position += (span >> 1) * int(node_items[position + (span >> 1) - 1] >> 32 <= rank)
        span -= span >> 1
    return position


@helper
def span_of_cuts(node_items: IndexArray) -> tuple[int, int]:
    """The range of positions after which a scan must look for cuts, among items that vary.

    In real tables most rows often share a feature's lowest or highest value, such as 0. The range
    leaves those out. If it starts late, the sums before it are the whole less the items from there.
    """
    count = len(node_items)
    first, end = 0, count - 1
    if count >= MANY_ITEMS:
        lowest, highest = node_items[0] >> 32, node_items[end] >> 32
        if node_items[count * 5 // 8] >> 32 == lowest:
            first = _first_above(node_items, lowest) - 1
        if node_items[count * 3 // 4] >> 32 == highest:
            end = _first_above(node_items, highest - 1)
    return first, end


@helper
def least_side(parameters: SplitParameters, size: float) -> float:
    """The smallest size that each side of a split may have, in a node of this size."""
    by_share = np.ceil(parameters.min_share * size - SIZE_SLACK)
    return (by_share if by_share > parameters.min_leaf else parameters.min_leaf) - SIZE_SLACK


@helper
def record_cut(candidate: Record, gain: float, below: int, above: int) -> None:
    """Record in `candidate` a threshold between the samples (or bins) `below` and `above`."""
    candidate["score"] = gain if gain > 0 else 0.0
    candidate["kind"] = THRESHOLD
    candidate["below"], candidate["above"] = below, above


@helper
def first_code(column: Record, node: Record, place: int) -> int:
    """Where a feature's list of categories for one node starts in `Scan.codes`.

    A node cannot have more categories than samples, which bounds the room that earlier nodes need.
    """
    most = place * column["n_categories"]
    return column["first_code"] + (most if most < node["start"] else node["start"])


@helper
def xlogx(x: float) -> float:
    return x * math.log(x) / LOG2 if x > 0 else 0.0


@helper
def purity(sums: FloatArray, weight: float, parameters: SplitParameters) -> float:
    """Minus a group's weight times its impurity, leaving out a term that no split changes.

    So a split's gain is the sum of its branches' purities minus the node's, divided by the weight.
    """
    total, by_entropy = 0.0, parameters.by_entropy
    if parameters.by_error:  # the weight of the majority class
        for amount in sums:
            total = amount if amount > total else total
        return total
    for amount in sums:
        total += xlogx(amount) if by_entropy else amount * amount
    return total - xlogx(weight) if by_entropy else total / weight


@helper
def purity_of_whole(known: FloatArray, weight: float, parameters: SplitParameters) -> float:
    return weight if parameters.by_chi_square else purity(known, weight, parameters)


@helper
def purity_of_sides(
    left: FloatArray,
    known: FloatArray,
    left_weight: float,
    weight: float,
    parameters: SplitParameters,
) -> float:
    """The summed `purity` of both sides of a split, or -inf if a side is empty.

    `left` and `known` are weights by class: of the left side, and of all the rows with a value.
    """
    right_weight = weight - left_weight
    if left_weight <= 0 or right_weight <= 0:
        return -np.inf
    on_left = on_right = 0.0
    if parameters.by_chi_square:  # Gini's, with each class weighed by its rarity
        for label in range(len(left)):
            rest = known[label] - left[label]
            rarity = weight / known[label] if known[label] else 0
            on_left += left[label] * left[label] * rarity
            on_right += rest * rest * rarity
        return on_left / left_weight + on_right / right_weight
    if parameters.by_error:
        for label in range(len(left)):
            rest = known[label] - left[label]
            on_left = left[label] if left[label] > on_left else on_left
            on_right = rest if rest > on_right else on_right
        return on_left + on_right
    if parameters.by_entropy:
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
    """C4.5's split information of a binary split. Missing values count as a third branch."""
    return -xlogx(left / whole) - xlogx((known - left) / whole) - xlogx(1 - known / whole)
