"""Settles the branch for missing values in CART's splits where the search did not choose one.

That is so if a person gave the split, or if no row in the node lacked the feature.
"""

import numpy as np

from dtengine.learn.grow.impurity import purity, xlogx
from dtengine.learn.grow.node_statistics import weight_of
from dtengine.learn.grow.records import SplitParameters, TreeArrays
from dtengine.learn.grow.tree_builder import TreeBuilder
from dtengine.model.conditions import NONE, OBLIQUE
from dtengine.runtime.compiled import BoolArray, FloatArray, helper, kernel


@helper
def _rise_in_impurity(parameters: SplitParameters, sums: FloatArray, missing: FloatArray) -> float:
    """How much weight × impurity rises when two groups of rows become one."""
    one, other = weight_of(sums, parameters.by_class), weight_of(missing, parameters.by_class)
    if not parameters.by_class:
        return one * other / (one + other) * (sums[1] - missing[1]) ** 2
    if parameters.by_error:
        together = 0.0
        for label in range(len(sums)):
            amount = sums[label] + missing[label]
            together = amount if amount > together else together
        return purity(sums, one, parameters) + purity(missing, other, parameters) - together
    rise = xlogx(one + other) - xlogx(one) - xlogx(other) if parameters.by_entropy else 0.0
    for label in range(len(sums)):
        if parameters.by_entropy:
            rise -= xlogx(sums[label] + missing[label]) - xlogx(sums[label]) - xlogx(missing[label])
        else:
            rise += one * other / (one + other) * (sums[label] / one - missing[label] / other) ** 2
    return rise


@helper
def best_branch(parameters: SplitParameters, branches: FloatArray, missing: FloatArray) -> int:
    """The branch on which the rows with missing values give the highest gain, from statistics."""
    best, least = 0, np.inf
    for branch in range(len(branches)):
        rise = _rise_in_impurity(parameters, branches[branch], missing)
        if rise < least:
            best, least = branch, rise
    return best


def name_missing_branches(builder: TreeBuilder) -> None:
    """Record the branch for missing values in every split that such a value could reach.

    Rules then say "or missing" there. A feature that no training row lacks gets no such words,
    and neither does one whose missing values an earlier split has sent elsewhere.
    """
    has_missing = np.isnan(builder.data.X.min(axis=0))
    _name_branches(builder.tables, builder.n_nodes, has_missing)


@helper
def _may_be_missing(tables: TreeArrays, node: int, has_missing: BoolArray) -> bool:
    grown, _, routes, conditions, _ = tables
    index = routes.condition[node]
    if conditions.kind[index] == OBLIQUE:
        for term in range(conditions.start[index], conditions.start[index + 1]):
            if has_missing[conditions.codes[term]]:
                return True
        return False
    column = conditions.column[index]
    while has_missing[column] and grown[node]["parent"] != NONE:
        above = routes.condition[grown[node]["parent"]]
        is_same_feature = conditions.column[above] == column and conditions.kind[above] != OBLIQUE
        if is_same_feature and grown[node]["share"] == 0:
            return False
        node = grown[node]["parent"]
    return has_missing[column]


@kernel
def _name_branches(tables: TreeArrays, n_nodes: int, has_missing: BoolArray) -> None:
    """Write `gap_side` in the conditions, from the children's shares of the unknown samples."""
    grown, _, routes, conditions, _ = tables
    for child in range(n_nodes):
        parent = grown[child]["parent"]
        if (
            parent != NONE
            and grown[child]["share"]
            and _may_be_missing(tables, parent, has_missing)
        ):
            conditions.gap_side[routes.condition[parent]] = routes.branch[child]
