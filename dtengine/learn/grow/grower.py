"""The main loop of growth, which splits all the open nodes at one depth in each pass.

`Trainer` and the ensembles call `grow`. It returns a tree that `learn.prune` may then cut back.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import Edit
from dtengine.learn.grow.apply.missing_branches import name_missing_branches
from dtengine.learn.grow.apply.partition import next_level
from dtengine.learn.grow.apply.splits import add_splits
from dtengine.learn.grow.constrained import ConstrainedSelector
from dtengine.learn.grow.editor import Editor
from dtengine.learn.grow.find.linear import with_lines
from dtengine.learn.grow.find.oblique import (
    enter_combinations,
    find_combinations,
    write_combinations,
)
from dtengine.learn.grow.find.search import search
from dtengine.learn.grow.find.select import select
from dtengine.learn.grow.find.surrogates import send_down_with_surrogates
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.precut import learn_cuts
from dtengine.learn.settings import Growth, Limits
from dtengine.learn.weights import as_tested, total_size
from dtengine.model.bounds import UNBOUNDED, Range
from dtengine.model.routing import LeafAssignments
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray, IndexArray
from dtengine.runtime.progress import Progress, quietly


def training_rows(data: Dataset, growth: Growth) -> IndexArray:
    """The rows that enter the root. As in rpart, CART drops a row whose values are all missing."""
    if not growth.is_fractional and data.has_missing:
        rows = np.flatnonzero(~np.isnan(data.X).all(axis=1))
        if len(rows):
            return rows
    return np.arange(len(data))


def training_rows_at(
    tree: Tree, node: int, data: Dataset, growth: Growth
) -> tuple[IndexArray, FloatArray]:
    """The training rows that reach a node, and the fraction of each that does."""
    rows, fractions = tree.rows_at(node, data.X)
    is_used = np.isin(rows, training_rows(data, growth), kind="table")
    return rows[is_used], fractions[is_used]


def grow(
    data: Dataset,
    growth: Growth,
    limits: Limits,
    edits: Sequence[Edit] = (),
    progress: Progress = quietly,
    start: tuple[IndexArray, Array] | None = None,
    root_range: Range = UNBOUNDED,
) -> Tree:
    """Grow a tree until the limits stop it, or until no node can be split.

    `start` is the rows of a node and the fraction of each, to grow only the subtree below it.
    `root_range`
    is the bounds that monotone constraints set on the node where growth starts.
    """
    if (tested := as_tested(data, growth)) is not data:
        tree = grow(tested, growth, limits, edits, progress, start)
        return _with_class_weights(tree, data.target)
    size = total_size(data, growth)
    growth, limits = growth.in_rows(size), limits.in_rows(growth, size)
    if start is None:
        rows = training_rows(data, growth)
        start = rows, np.ones(len(rows))
    rows, fractions = start
    level = Level(data, growth, (rows, fractions), limits, learn_cuts(data, growth))
    builder = level.builder
    grow_levels(level, limits, Editor(data, edits) if edits else None, progress, root_range)
    del level
    is_read_as_rules = growth.max_features is None  # a forest's trees are not
    if growth.learns_missing_branch and data.has_missing and is_read_as_rules:
        name_missing_branches(builder)
    tree = builder.finish()
    limits_weigh = growth.sizes_are_weights or growth.sizes_are_counts
    if limits_weigh and (data.weight != 1).any():
        X = data.X if len(rows) == len(data) else data.X[rows]
        tree = _with_row_counts(tree, X, fractions)
    return with_lines(tree, data) if growth.leaf == "linear" else tree


def grow_levels(
    level: Level,
    limits: Limits,
    editor: Editor | None,
    progress: Progress,
    root_range: Range = UNBOUNDED,
) -> None:
    """Split level after level, and write the nodes into `level.builder`."""
    builder = level.builder
    depth = 0
    root_size = float(level.nodes["size"].sum())
    selector = ConstrainedSelector(level, root_range) if level.growth.is_monotone else None
    while level.is_open and depth != limits.max_depth:
        search(level)
        if selector:
            selector.select(checks_all=editor is not None and editor.has_more)
        else:
            select(level)
        combinations = find_combinations(level) if level.growth.oblique else {}
        if editor:
            editor.overrule(level, selector)
        if combinations:
            combinations = enter_combinations(level, combinations)
        first_child = builder.n_nodes
        if not add_splits(level) and level.ends is None:
            break
        if combinations:
            write_combinations(level, combinations)
        if editor:
            editor.follow(level)
        send_down_with_surrogates(level)
        parents = level.nodes
        depth += 1
        open_size = next_level(level, builder.n_nodes - first_child, depth != limits.max_depth)
        if selector and level.is_open:
            selector.bound_children(parents["id"].copy(), first_child)
        progress(1 - min(1, open_size / root_size))


def _with_class_weights(tree: Tree, target: Target) -> Tree:
    """A tree that was grown without class weights, with them in its nodes' statistics."""
    assert isinstance(target, Classes)
    return replace(tree, target=target, stats=tree.target.counts(tree.stats) * target.multipliers)


def _with_row_counts(tree: Tree, X: FloatArray, fractions: FloatArray) -> Tree:
    """The tree with each node's number of rows, which differs from its size under weights."""

    def rows_by_end(found: LeafAssignments) -> Array:
        return np.bincount(found.nodes, found.fractions * fractions[found.rows], len(tree))

    ends = np.sum(tree.map_leaf_assignments(rows_by_end, X, as_trained=True), axis=0)
    return replace(tree, n_rows=tree.sum_below(ends))
