"""How much each column contributes to a tree."""

import numpy as np

from dtengine.model.conditions import OBLIQUE
from dtengine.model.criteria import CRITERIA
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array


def column_importance(model: Model, criterion: str) -> Array:
    """Each column's share of the impurity that the splits remove, or of the rules' support."""
    totals = np.zeros(len(model.columns))
    if isinstance(model, RuleSet):
        for rule in model.rules:
            for node in rule.conditions:
                totals[model.tree.columns_of(model.tree.parent[node])] += rule.support
    else:
        totals = sum((_removed(tree, criterion) for tree in model.trees), totals)
    return totals / (totals.sum() or 1)


def _removed(tree: Tree, criterion: str) -> Array:
    impurity = CRITERIA[criterion].impurity(tree.stats) * tree.weight
    removed = np.maximum(impurity - tree.sum_of_children(impurity), 0)[~tree.is_leaf]
    if criterion == "newton":
        removed = tree.gain[~tree.is_leaf]
    splits = tree.condition[~tree.is_leaf]
    is_sum = tree.conditions.kind[splits] == OBLIQUE
    totals = np.zeros(len(tree.columns))
    np.add.at(totals, tree.conditions.column[splits], removed * ~is_sum)
    for node, amount in zip(np.flatnonzero(~tree.is_leaf)[is_sum], removed[is_sum], strict=True):
        totals[tree.columns_of(node)] += amount / len(tree.columns_of(node))
    if tree.lines is not None:  # the terms of a leaf's function share what it explains
        ids = tree.ids[tree.is_leaf]
        is_used = tree.lines.slopes[ids] != 0
        explained = np.maximum(tree.stats[tree.is_leaf, 2] - tree.lines.error[ids], 0)
        shares = is_used * (explained / np.maximum(is_used.sum(axis=1), 1))[:, None]
        np.add.at(totals, tree.lines.columns[ids], shares)
    return totals
