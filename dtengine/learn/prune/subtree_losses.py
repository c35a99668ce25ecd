"""Sums over rows of the loss of every cost-complexity subtree, without building each subtree."""

from collections.abc import Callable

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.risks import Risk
from dtengine.learn.prune.validation import node_losses
from dtengine.model.conditions import SUBSET
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array

# From some row numbers and those rows' losses to the amounts to add up. None may be negative.
Terms = Callable[[Array | slice, Array], list[Array]]


def may_divide(tree: Tree, rows: Dataset) -> bool:
    """Whether the tree might send one of the rows down several branches."""
    return tree.divides_rows and bool(rows.has_missing or (tree.conditions.kind == SUBSET).any())


def sums_by_subtree(
    whole: Complexities, rows: Dataset, alphas: Array, terms: Terms, risk: Risk, must_predict: bool
) -> Array:
    """Terms × alphas: the weighted sum of each term, for the subtree of each α."""
    if must_predict:  # the parts of a row vote, so its loss is not the sum of theirs
        subtrees = map(whole.prune, alphas)
        losses = (risk.of_rows(each, rows.outcome, rows.X) for each in subtrees)
        return np.array([terms(slice(None), loss) @ rows.weight for loss in losses]).T
    by_node = zip(*node_losses(whole.tree, rows, terms, risk), strict=True)
    return np.array([whole.sum_along(alphas, *each) for each in by_node])
