"""How much each column contributes to a tree."""

import numpy as np

from dtengine.compiled import Array
from dtengine.tree.tree import Tree


def column_importance(tree: Tree, criterion: str) -> Array:
    """Each column's share of the impurity that the splits remove."""
    impurity = tree.target.impurity(tree.stats, criterion) * tree.weight
    removed = np.maximum(impurity - tree.sum_of_children(impurity), 0)[~tree.is_leaf]
    columns = tree.conditions.column[tree.condition[~tree.is_leaf]]
    totals = np.bincount(columns, removed, len(tree.columns))
    return totals / (totals.sum() or 1)
