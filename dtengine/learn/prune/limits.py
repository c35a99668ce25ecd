"""Pre-pruning applied after the fact, and other cuts that need no rows."""

import numpy as np

from dtengine.learn.grow.grower import gains_too_little, is_too_small
from dtengine.learn.settings import Limits
from dtengine.model.tree import Tree

COLLAPSE_SLACK = 1e-3


def apply_limits(tree: Tree, limits: Limits) -> Tree:
    """The tree that growth under `limits` would have given."""
    if limits.max_depth is not None:
        tree = tree.cut(tree.depths >= limits.max_depth)
    return tree.prune(
        is_too_small(tree.size, limits.min_split) | gains_too_little(tree.gain, limits)
    )


def collapse(tree: Tree) -> Tree:
    """J48's collapse: drop each subtree that makes no fewer training errors than a leaf."""
    risk = tree.target.risk(tree.stats)
    return tree.prune(tree.sum_below(risk * tree.is_leaf) >= risk - COLLAPSE_SLACK)


def merge_same_class(tree: Tree) -> Tree:
    """Drop each subtree whose nodes all predict one class."""
    differs = np.zeros(len(tree), bool)
    differs[1:] = tree.predictions[1:] != tree.predictions[tree.parent[1:]]
    return tree.prune(tree.sum_below(differs) == differs)
