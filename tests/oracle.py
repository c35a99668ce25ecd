"""Slow, plain restatements of the definitions, sharing no code with the engine."""

import math
from collections import defaultdict
from itertools import combinations, pairwise, product

import pandas as pd


def total(rows):
    return sum(weight for _, _, weight in rows)


def impurity(rows, criterion):
    """`rows` holds (value, outcome, weight)."""
    whole = total(rows)
    if criterion == "squared_error":
        mean = sum(outcome * weight for _, outcome, weight in rows) / whole
        return sum(weight * (outcome - mean) ** 2 for _, outcome, weight in rows) / whole
    shares = defaultdict(float)
    for _, outcome, weight in rows:
        shares[outcome] += weight / whole
    if criterion == "gini":
        return 1 - sum(share**2 for share in shares.values())
    return -sum(share * math.log2(share) for share in shares.values())


def partitions(values, is_ordered, is_multiway):
    """Every way to split, as lists of groups of values."""
    if is_ordered:
        return [[values[:cut], values[cut:]] for cut in range(1, len(values))]
    if is_multiway:
        return [[[value] for value in values]] if len(values) > 1 else []
    return [
        [list(group), [value for value in values if value not in group]]
        for size in range(1, len(values))
        for group in combinations(values[1:], size)
    ]


def best_gain(column, outcomes, weights, criterion, is_multiway, min_leaf=0):
    """The largest fall in impurity of any split of one column, or None if there is no split."""
    rows = list(zip(column, outcomes, weights, strict=True))
    known = [row for row in rows if not pd.isna(row[0])]
    values = sorted({value for value, _, _ in known})
    gains = []
    for groups in partitions(values, column.dtype.kind == "f", is_multiway):
        branches = [[row for row in known if row[0] in group] for group in groups]
        if sum(len(branch) >= min_leaf for branch in branches) >= 2:
            after = sum(total(branch) * impurity(branch, criterion) for branch in branches)
            gains.append((total(known) * impurity(known, criterion) - after) / total(rows))
    return max(gains, default=None)


def subtrees(node):
    """Every pruning of a small tree, as the list of its leaves."""
    below = product(*(subtrees(child) for child in node.children)) if node.children else []
    return [[node], *([leaf for part in parts for leaf in part] for parts in below)]


def is_ascending(values):
    return all(first <= second for first, second in pairwise(values))
