"""Applies the edits that were made below a raised subtree.

Subtree raising gives the tree on screen nodes that the grown tree does not have, so `grow.editor`
cannot apply edits to them. This stage runs after pessimistic pruning, and regrows from such a node.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from dtengine.learn.edits import Edit
from dtengine.learn.grow.bounds import range_at
from dtengine.learn.grow.grower import grow, training_rows_at
from dtengine.learn.paths import node_at
from dtengine.learn.prune.limits import Collapse, apply_limits
from dtengine.learn.prune.pessimistic import Pessimistic
from dtengine.learn.prune.stage import Job, PruningStep, Stage, Steps
from dtengine.learn.settings import Limits
from dtengine.model.conditions import NONE, Conditions, offsets
from dtengine.model.nodes import Node
from dtengine.model.tree import NODE_FIELDS, Tree
from dtengine.runtime.language import N_, _


class LateEdits(Stage):
    reason = N_("You made this node a leaf.")

    def is_on(self, job: Job) -> bool:
        return Pessimistic().is_on(job) and any(edit.after_raising for edit in job.edits)

    def apply(self, tree: Tree, job: Job) -> Tree:
        steps = self.steps(tree, job)
        return steps[-1]().after if steps else tree

    def steps(self, tree: Tree, job: Job) -> Steps:
        done = []
        for edit in (edit for edit in job.edits if edit.after_raising):
            node = node_at(edit.path, tree, job.rows(), edit.takes_nearest)
            if node and (edited := _edited(node, edit, job)):
                done.append(
                    PruningStep(
                        tree, edited, node.id, _("Your edit to this node is applied at this step.")
                    )
                )
                tree = edited
        return [partial(PruningStep, *step) for step in done]


def _edited(node: Node, edit: Edit, job: Job) -> Tree | None:
    """What is regrown below the node is limited and pruned as the rest was."""
    tree = node.tree
    limits = job.limits
    is_node = np.arange(len(node.tree)) == node.index
    stump = tree.cut(is_node)
    stump = replace(stump, is_edited=stump.is_edited | (stump.ids == node.id))
    if edit.column is None:
        return stump
    if limits.max_depth is not None:
        limits = replace(limits, max_depth=limits.max_depth - node.depth)
    data, at_root = job.rows(), replace(edit, path=(), after_raising=False)
    start = training_rows_at(tree, node.index, data, job.growth)
    root_range, depth = range_at(tree, node.index, data, job.growth), Limits(limits.max_depth)
    below = grow(data, job.growth, depth, [at_root], start=start, root_range=root_range)
    if not below.is_edited[0]:
        return None
    below = Collapse().apply(apply_limits(below, limits), job)
    return Pessimistic().apply(_graft(stump, node.id, below, job.next_id(tree)), job)


def _graft(tree: Tree, leaf_id: int, below: Tree, next_id: int) -> Tree:
    """The tree with one of its leaves replaced by the tree `below`."""
    leaf = tree.index_of(leaf_id)
    assert leaf is not None
    n_conditions = len(tree.conditions.column)
    added = {name: getattr(below, name) for name in NODE_FIELDS}
    added["ids"] = below.ids + next_id - 1
    added["parent"] = np.where(below.parent == 0, leaf, below.parent + len(tree) - 1)
    added["condition"] = np.where(below.is_leaf, NONE, below.condition + n_conditions)
    nodes = {name: np.concatenate([getattr(tree, name), added[name][1:]]) for name in added}
    nodes["condition"][leaf] = added["condition"][0]
    nodes["gain"][leaf] = below.gain[0]

    by_parent = np.argsort(nodes["parent"], kind="stable")[1:]
    n_children = np.bincount(nodes.pop("parent")[1:], minlength=len(by_parent) + 1)
    tree = replace(tree, conditions=Conditions.join([tree.conditions, below.conditions]))
    return tree.rebuilt(nodes, offsets(n_children), n_children, by_parent)
