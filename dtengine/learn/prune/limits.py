"""The stages of pruning that need only the tree's own statistics, and no rows.

`WithinLimits` applies pre-pruning to a tree that has already grown. That gives the same tree as
stopping early, and lets a slider move without regrowing.
"""

import numpy as np

from dtengine.learn.prune.stage import Job, Stage, Steps, verdict
from dtengine.learn.settings import Limits, Pruning, gains_too_little, is_too_small
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.model.wording import rounded
from dtengine.runtime.language import N_, _, count

COLLAPSE_SLACK = 1e-3
_TOO_FEW = N_("It has fewer than the {least} rows needed to split. Lower that minimum to split it.")
_TOO_LIGHT = N_(
    "Its rows have a total weight of {size}, and C4.5 needs {least} to split. Lower "
    "that minimum to split it."
)


def apply_limits(tree: Tree, limits: Limits) -> Tree:
    """The tree that growth under `limits` would have given."""
    if limits.max_depth is not None:
        tree = tree.cut(tree.depths >= limits.max_depth)
    return tree.prune(
        is_too_small(tree.size, limits.min_split) | gains_too_little(tree.gain, limits.min_gain)
    )


class WithinLimits(Stage):
    reads, stops_growth = ("limits",), True

    def is_done_by_growth(self, pruning: Pruning, limits: Limits) -> bool:
        return pruning.limits == limits

    def apply(self, tree: Tree, job: Job) -> Tree:
        return apply_limits(tree, job.limits)

    def why(self, node: Node, job: Job) -> str:
        return why_limited(node, node.tree.gain[node.index], job.limits)

    def steps(self, tree: Tree, job: Job) -> Steps:
        return []  # growth would have stopped there by itself


def why_limited(node: Node, gain: float, limits: Limits) -> str:
    if limits.max_depth is not None and node.depth >= limits.max_depth:
        return _(
            "It is at the maximum depth, {depth}. Raise the maximum depth to split it.",
            depth=limits.max_depth,
        )
    if is_too_small(size := node.tree.size[node.index], limits.min_split):
        sentence = _TOO_LIGHT if node.tree.limits_weigh else _TOO_FEW
        return _(sentence, size=count(size), least=count(limits.min_split))
    return _(
        "Its best split has a gain of {gain}, which is less than the minimum gain of "
        "{least}. Lower that minimum to split it.",
        gain=rounded(gain),
        least=rounded(limits.min_gain),
    )


class Collapse(Stage):
    """J48's collapse: drop each subtree that makes no fewer training errors than a leaf."""

    reason = N_(
        "The splits below it do not reduce the training error, so C4.5 collapses them. "
        "Balanced class weights may keep them."
    )

    def is_on(self, job: Job) -> bool:
        return job.pruning.collapse or job.pruning.confidence is not None

    def apply(self, tree: Tree, job: Job) -> Tree:
        risk = tree.risks
        return tree.prune(tree.sum_below(risk * tree.is_leaf) >= risk - COLLAPSE_SLACK)

    def tell(self, node: Node, job: Job) -> str:
        tree, risk = node.tree, node.tree.risks
        errors = _(
            "The training error of this node is {leaf} as a leaf, and {subtree} with its subtree.",
            leaf=rounded(risk[node.index]),
            subtree=rounded(tree.sum_below(risk * tree.is_leaf)[node.index]),
        )
        return f"{errors} {verdict(True)}"


class MergeSameClass(Stage):
    reads = ("merge_same_class",)
    reason = N_("All the leaves below it predict the same class, so they were merged.")

    def apply(self, tree: Tree, job: Job) -> Tree:
        return merge_same_class(tree)


def merge_same_class(tree: Tree) -> Tree:
    differs = np.zeros(len(tree), bool)
    differs[1:] = tree.predictions[1:] != tree.predictions[tree.parent[1:]]
    return tree.prune(tree.sum_below(differs) == differs)
