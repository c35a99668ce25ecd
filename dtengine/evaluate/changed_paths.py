"""Predicts again with an ensemble after one feature has changed, for permutation importance.

A *path* is the way that one row takes through one tree. Among many features, few paths test any
given one. Only those are followed again, and only from the first node that tests the feature.
"""

from collections.abc import Callable

import numpy as np

from dtengine.model.conditions import NONE, OBLIQUE
from dtengine.model.ensemble import Ensemble
from dtengine.model.joined_trees import JoinedTrees, add_tree
from dtengine.model.routing import LeafAssignments, by_feature, walk_row
from dtengine.model.shortcuts import take_shortcuts
from dtengine.runtime.compiled import FloatArray, IndexArray, helper, integer, kernel

MAX_PATHS = 20_000_000  # the end of each is kept
MAX_TOTALS = 4_000_000  # rows × outputs


def has_room(model: Ensemble, n_rows: int) -> bool:
    n_outputs = max(model.target.width, model.n_outputs)
    return 0 < n_rows * len(model.members) <= MAX_PATHS and n_rows * n_outputs <= MAX_TOTALS


class ChangedPaths:
    """The caller changes one feature of `X` in place, and restores it before it changes another."""

    def __init__(self, model: Ensemble, X: FloatArray) -> None:
        assert X.flags.f_contiguous  # so that `features` is a view
        self.model, self.trees, self.features = model, model.joined, by_feature(X)
        self.totals, self.scratch = model.totals(X), self.trees.scratch()
        self.ends = np.empty((len(model.members), len(X)), np.int32)
        rows, reached = np.arange(len(X)), np.empty(len(X), np.int64)
        _find_ends(self.trees, self.features, rows, reached, self.scratch, self.ends)

    def estimator_for(self, column: int) -> Callable[[], FloatArray]:
        """Call this before the feature changes. The result estimates the rows as they are then."""
        trees = self.trees
        restart = np.empty(len(trees.share), np.int32)
        bounds = np.zeros(len(trees.roots), np.int64)
        _find_restarts(trees, column, self.ends, restart, bounds)
        rows, starts = np.empty((2, bounds[-1] + 1), np.int64)
        _list_paths(self.ends, restart, rows, starts)

        def sum_over_paths() -> FloatArray:
            sums = np.zeros_like(self.totals)
            _add_paths(trees, self.features, bounds, rows, starts.copy(), self.scratch, sums)
            return sums

        before, n_rounds = sum_over_paths(), self.model.n_rounds

        def estimate() -> FloatArray:
            totals = self.totals + (sum_over_paths() - before)
            if self.model.is_average and totals.shape[1] > 1:  # rounding could take a 0 below 0
                np.maximum(totals, 0, out=totals)
            return self.model.finish(totals, n_rounds)

        return estimate


@kernel
def _find_ends(
    trees: JoinedTrees,
    X: FloatArray,
    rows: IndexArray,
    reached: IndexArray,
    scratch: LeafAssignments,
    ends: IndexArray,
) -> None:
    """Write the node where each path ends. A row that is divided gets a node above its division.

    Reads `trees` and `X` (features × rows).
    Writes `ends`, which is trees × rows.
    Requires `rows` to list all the rows, and `reached` to be as long.
    """
    for tree in range(len(ends)):
        for row in rows:
            reached[row] = trees.roots[tree]
        take_shortcuts(trees.shortcuts, X, rows, reached)
        for row in rows:
            node = reached[row]
            count = walk_row(
                trees.routes, trees.conditions, trees.share, X, row, node, scratch, integer(0)
            )
            ends[tree, row] = scratch.nodes[0] if count == 1 else node


@helper
def _may_read(trees: JoinedTrees, node: int, column: int) -> bool:
    """Whether the node's split or one of its surrogates may read the feature."""
    index, conditions = trees.routes.condition[node], trees.conditions
    while index != NONE:
        if conditions.column[index] == column or conditions.kind[index] == OBLIQUE:
            return True
        index = conditions.fallback[index]
    return False


@kernel
def _find_restarts(
    trees: JoinedTrees, column: int, ends: IndexArray, restart: IndexArray, bounds: IndexArray
) -> None:
    """For a path that ends at each node, find where to start again if the feature changes.

    Writes `restart`, with NONE where the path cannot change, and `bounds`, which counts the paths
    that can change in all the trees before each.
    Requires a place in `restart` for each node, and `bounds` to start with 0.
    """
    routes = trees.routes
    for tree in range(len(ends)):
        restart[trees.roots[tree]] = NONE
        for node in range(trees.roots[tree], trees.roots[tree + 1]):
            if routes.condition[node] == NONE:
                continue
            above = integer(restart[node])
            below = node if above == NONE and _may_read(trees, node, column) else above
            first = routes.first_child[node]
            for child in range(first, first + routes.n_children[node]):
                restart[child] = below
            if above == NONE:  # the rest of a path that ends at a split is not known
                restart[node] = node
        count = bounds[tree]
        for end in ends[tree]:
            count += int(restart[end] != NONE)
        bounds[tree + 1] = count


@kernel
def _list_paths(
    ends: IndexArray, restart: IndexArray, rows: IndexArray, starts: IndexArray
) -> None:
    """List the row and the starting node of each path that can change, tree by tree.

    Requires `rows` and `starts` to have a place for each such path, and one to spare.
    """
    count = 0
    for tree in range(len(ends)):
        for row in range(ends.shape[1]):
            rows[count], starts[count] = row, restart[ends[tree, row]]
            count += int(starts[count] != NONE)


@kernel
def _add_paths(
    trees: JoinedTrees,
    X: FloatArray,
    bounds: IndexArray,
    rows: IndexArray,
    nodes: IndexArray,
    scratch: LeafAssignments,
    totals: FloatArray,
) -> None:
    """Follow the listed paths from `nodes`, and add their estimates to `totals`.

    Writes `totals`, and `nodes` as the rows move.
    Requires `bounds` to give each tree's stretch of `rows` and `nodes`.
    """
    for tree in range(len(bounds) - 1):
        paths = slice(bounds[tree], bounds[tree + 1])
        add_tree(trees, tree, X, rows[paths], nodes[paths], scratch, totals)
