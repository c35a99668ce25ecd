"""The main loop of growth, which splits all the open nodes at one depth in each pass.

`Trainer` and the ensembles call `grow`. It returns a tree that `learn.prune` may then cut back.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import Edit
from dtengine.learn.grow.apply.missing_branches import name_missing_branches
from dtengine.learn.grow.apply.next_level import moving_steps, open_children
from dtengine.learn.grow.apply.splits import splitting_steps
from dtengine.learn.grow.constrained import ConstrainedSelector
from dtengine.learn.grow.editor import Editor
from dtengine.learn.grow.find.linear import with_lines
from dtengine.learn.grow.find.oblique import ObliqueSplitter
from dtengine.learn.grow.find.search import may_scan_by_nodes, search_steps
from dtengine.learn.grow.find.select import highest_score_wins, selection_step
from dtengine.learn.grow.find.surrogates import routing_steps
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.precut import learn_cuts
from dtengine.learn.grow.prepare.features import SortedFeatures
from dtengine.learn.settings import Growth, Limits
from dtengine.learn.weights import as_tested, total_size
from dtengine.model.bounds import UNBOUNDED, Range
from dtengine.model.routing import LeafAssignments
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray, IndexArray
from dtengine.runtime.progress import Progress, quietly
from dtengine.runtime.steps import Entry, Plan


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
    prepared: SortedFeatures | None = None,
) -> Tree:
    """Grow a tree until the limits stop it, or until no node can be split.

    `start` is the rows of a node and the fraction of each, to grow only the subtree below it.
    `root_range` is the bounds that monotone constraints set on the node where growth starts.
    `prepared` saves sorting the rows of `start`.
    """
    if (tested := as_tested(data, growth)) is not data:
        tree = grow(tested, growth, limits, edits, progress, start, prepared=prepared)
        return _with_class_weights(tree, data.target)
    size = total_size(data, growth)
    growth, limits = growth.in_rows(size), limits.in_rows(growth, size)
    if start is None:
        rows = training_rows(data, growth)
        start = rows, np.ones(len(rows))
    rows, fractions = start
    level = Level(data, growth, (rows, fractions), limits, learn_cuts(data, growth), prepared)
    builder = level.builder
    grow_levels(level, Editor(data, edits) if edits else None, progress, root_range)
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
    level: Level, editor: Editor | None, progress: Progress, root_range: Range = UNBOUNDED
) -> None:
    """Split level after level, and write the nodes into `level.builder`."""
    if level.state["is_open"]:
        plan = Plan(steps_of_a_level(level, editor, root_range), is_repeated=True)
        while plan.run(level):
            progress(level.share_grown)
        progress(1)


def steps_of_a_level(
    level: Level, editor: Editor | None = None, root_range: Range = UNBOUNDED
) -> list[Entry]:
    """All that is done to split a level and reach the next, in order.

    The usual steps are compiled. Constraints, oblique splits and edits add functions in Python.
    """
    selector = ConstrainedSelector(level, root_range) if level.growth.is_monotone else None
    oblique = ObliqueSplitter() if level.growth.oblique else None
    steps = search_steps(level)
    may_be_overruled = bool(selector or oblique or editor)
    level.state["may_scan_by_nodes"] = may_scan_by_nodes(level, steps) and not may_be_overruled
    level.state["needs_only_winner"] = highest_score_wins(level) and not may_be_overruled
    if selector:
        steps.append(lambda _: selector.select(checks_all=editor is not None and editor.has_more))
    else:
        steps.append(selection_step(level))
    if oblique:
        steps.append(oblique.find)
    if editor:
        steps.append(partial(editor.overrule, selector=selector))
    if oblique:
        steps.append(oblique.enter)
    steps += splitting_steps(level)
    if oblique:
        steps.append(oblique.write)
    if editor:
        steps.append(editor.follow)
    steps += [*routing_steps(level), open_children]
    if selector:
        steps.append(lambda _: selector.bound_new_children())
    return steps + moving_steps(level)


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
