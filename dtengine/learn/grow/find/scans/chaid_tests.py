"""CHAID's tests of whether groups of categories differ: χ² for classes, and F for a numeric target.

Merging compares every pair of groups, but needs the p-value of only the most alike. So a pair first
gets an upper bound, which takes a small part of the time.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.find.scans.tails import log_chi_square_tail, log_f_tail
from dtengine.learn.grow.records import SplitParameters
from dtengine.runtime.compiled import FloatArray, IndexArray, helper, integer, loop_helper

ROUNDING = 1e-12
# How fast log p falls with √χ² or with √F, for one degree of freedom, where they are 0. It is
# √(2/π) for χ². For F it is at least 2/π, which is the case of one degree of freedom within groups.
SLOPE_OF_CHI_SQUARE, SLOPE_OF_F = 0.79, 0.63


class Groups(NamedTuple):
    """Scratch space for the categories of one node. Missing values are the last category."""

    # Groups × classes; for a numeric target, the sums of residuals and of their squares.
    table: FloatArray
    weight: FloatArray
    size: FloatArray
    owner: IndexArray  # the group that each category is in, which goes by its first
    members: IndexArray  # the groups of one test
    # Groups × groups: the log p of a pair or an upper bound on it, or NaN if it may not merge.
    likeness: FloatArray
    highest: FloatArray  # for each row of `likeness`, a number that none of its pairs is above
    ways: FloatArray


@helper
def _measure(
    parameters: SplitParameters, groups: Groups, count: int
) -> tuple[float, float, float, float]:
    """As `run_test`, without the p-value."""
    table, members, weight = groups.table, groups.members[:count], 0.0
    for group in members:
        weight += groups.weight[group]
    statistic, decrease, n_present = 0.0, 0.0, 0
    for label in range(table.shape[1] if parameters.by_class else 1):
        total = between = 0.0
        for group in members:
            total += table[group, label]
        for group in members:
            own = groups.weight[group]
            between += (table[group, label] - own * total / weight) ** 2 / own
        decrease += between
        if parameters.by_class and total > 0:
            statistic = statistic + between * weight / total
            n_present = n_present + 1
    if parameters.by_class:
        freedom = (count - 1.0) * (n_present - 1)
        return statistic, freedom, 0.0, decrease
    squares = within = 0.0
    for group in members:
        squares += table[group, 1]
        within += table[group, 1] - table[group, 0] ** 2 / groups.weight[group]
    if decrease > squares * ROUNDING and weight > count:
        is_exact = within <= squares * ROUNDING
        statistic = np.inf if is_exact else decrease / (count - 1) / (within / (weight - count))
    return statistic, count - 1.0, weight - count, decrease


@loop_helper
def run_test(
    parameters: SplitParameters, groups: Groups, count: int
) -> tuple[float, float, float, float, float]:
    """Test the first `count` groups in `groups.members` against the target.

    Returns χ² or F, its two degrees of freedom, log p, and the decrease in impurity.
    """
    statistic, freedom, within, decrease = _measure(parameters, groups, count)
    if parameters.by_class:
        return statistic, freedom, within, log_chi_square_tail(statistic, freedom), decrease
    return statistic, freedom, within, log_f_tail(statistic, freedom, within), decrease


@helper
def run_test_of_pair(parameters: SplitParameters, groups: Groups, one: int, other: int) -> float:
    """The log p of two groups."""
    groups.members[0], groups.members[1] = one, other
    return run_test(parameters, groups, integer(2))[3]


@helper
def bound_for_pair(parameters: SplitParameters, groups: Groups, one: int, other: int) -> float:
    """A number that the log p of two groups is not above."""
    if not parameters.by_class:
        groups.members[0], groups.members[1] = one, other
        statistic, _, within, _ = _measure(parameters, groups, integer(2))
        statistic = min(statistic, 1.0) if within >= 1 else 0.0
        return -SLOPE_OF_F * math.sqrt(statistic / (1 + statistic))
    table, weight, other_weight = groups.table, groups.weight[one], groups.weight[other]
    statistic, n_present = 0.0, 0
    share, other_share = weight / (weight + other_weight), other_weight / (weight + other_weight)
    for label in range(table.shape[1]):
        own, others = table[one, label], table[other, label]
        if own + others > 0:
            excess = own * other_share - others * share
            statistic += excess * excess / (own + others)
            n_present += 1
    statistic /= share * other_share
    if n_present == 2:
        return -SLOPE_OF_CHI_SQUARE * math.sqrt(statistic)
    return log_chi_square_tail(statistic, n_present - 1.0) * (1 - 1e-6)
