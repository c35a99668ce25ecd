"""Predicts again with an ensemble after one feature has changed, for permutation importance.

A *path* is the way that one row takes through one tree. Among many features, few paths test any
given one. Only those are followed again, and only from the first node that tests the feature.
"""

import numpy as np

from dtengine.model.conditions import NONE, OBLIQUE
from dtengine.model.ensemble import Ensemble
from dtengine.model.joined_trees import JoinedTrees, Scratch, add_tree
from dtengine.model.routing import by_feature, walk_row
from dtengine.model.shortcuts import take_shortcuts
from dtengine.runtime.compiled import FloatArray, IndexArray, helper, integer, kernel

MAX_PATHS = 20_000_000  # the end of each is kept
MAX_TOTALS = 4_000_000  # rows × outputs


def has_room(model: Ensemble, n_rows: int) -> bool:
    n_outputs = max(model.target.width, model.n_outputs)
    return 0 < n_rows * len(model.members) <= MAX_PATHS and n_rows * n_outputs <= MAX_TOTALS


def restarts_for(model: Ensemble, column: int) -> IndexArray:
    """For a path that ends at each node, where to start again if the feature changes."""
    restart = np.empty(len(model.joined.estimates), np.int32)
    _find_restarts(model.joined, column, restart)
    return restart


class ChangedPaths:
    """The paths of some rows. It writes to `X` while it works, so one thread uses it at a time."""

    def __init__(self, model: Ensemble, X: FloatArray) -> None:
        assert X.flags.f_contiguous  # so that `features` is a view
        self.model, self.trees, self.X, self.features = model, model.joined, X, by_feature(X)
        self.totals = model.totals(X)
        self.ends = np.empty((len(model.members), len(X)), np.int32)
        rows, reached = np.arange(len(X)), np.empty(len(X), np.int64)
        _find_ends(self.trees, self.features, rows, reached, self.trees.scratch(), self.ends)

    def estimates(self, column: int, restart: IndexArray, shuffled: FloatArray) -> FloatArray:
        """The rows' estimates for each row of `shuffled` in turn as the feature's values."""
        values = np.vstack([self.X[:, column], shuffled])
        sums = np.zeros((len(values), *self.totals.shape))
        room = np.empty((3, len(self.X) + 1), np.int64)
        given = self.trees, self.features, self.X.T[column], values, self.ends, restart
        _add_paths(*given, room, self.trees.scratch(), sums)
        totals = np.concatenate(self.totals + (sums[1:] - sums[0]))
        if self.model.is_average and totals.shape[1] > 1:  # rounding could take a 0 below 0
            np.maximum(totals, 0, out=totals)
        return self.model.finish(totals, self.model.n_rounds)


@kernel
def _find_ends(
    trees: JoinedTrees,
    X: FloatArray,
    rows: IndexArray,
    reached: IndexArray,
    scratch: Scratch,
    ends: IndexArray,
) -> None:
    """Write the node where each path ends. A row that is divided gets a node above its division.

    Reads `trees` and `X` (features × rows).
    Writes `ends`, which is trees × rows.
    Requires `rows` to list all the rows, and `reached` to be as long.
    """
    routes, conditions, share = trees.shortcuts[:3]
    for tree in range(len(ends)):
        for row in rows:
            reached[row] = trees.roots[tree]
        take_shortcuts(trees.shortcuts, X, rows, reached, scratch.moving)
        for row in rows:
            node = reached[row]
            count = walk_row(routes, conditions, share, X, row, node, scratch.ends, integer(0))
            is_whole = count == 1 and scratch.ends.fractions[0] == 1
            ends[tree, row] = scratch.ends.nodes[0] if is_whole else node


@helper
def _may_read(trees: JoinedTrees, node: int, column: int) -> bool:
    """Whether the node's split or one of its surrogates may read the feature."""
    index, conditions = trees.shortcuts.routes.condition[node], trees.shortcuts.conditions
    while index != NONE:
        if conditions.column[index] == column or conditions.kind[index] == OBLIQUE:
            return True
        index = conditions.fallback[index]
    return False


@kernel
def _find_restarts(trees: JoinedTrees, column: int, restart: IndexArray) -> None:
    """For a path that ends at each node, find where to start again if the feature changes.

    Writes `restart`, with NONE where the path cannot change.
    Requires a place in `restart` for each node.
    """
    routes = trees.shortcuts.routes
    for tree in range(len(trees.roots) - 1):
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


@kernel
def _add_paths(
    trees: JoinedTrees,
    X: FloatArray,
    feature: FloatArray,
    values: FloatArray,
    ends: IndexArray,
    restart: IndexArray,
    room: IndexArray,
    scratch: Scratch,
    sums: FloatArray,
) -> None:
    """Add up the estimates of the paths that can change, for each set of the feature's values.

    A tree takes all the sets in turn, while its nodes and its rows are in the processor's cache.

    Reads `values` (sets × rows), whose first set is the feature as it is.
    Writes `sums` (sets × rows × outputs). It also writes `feature`, and then restores it.
    Requires `feature` to be a view of one row of `X`, and `room` to be 3 × (rows + 1).
    """
    rows, starts, nodes = room[0], room[1], room[2]
    for tree in range(len(ends)):
        count = 0
        for row in range(ends.shape[1]):
            rows[count], starts[count] = row, restart[ends[tree, row]]
            count += int(starts[count] != NONE)
        for number in range(len(values) - 1, -1, -1):  # so that the true values are left in X
            for place in range(count):
                row = rows[place]
                feature[row] = values[number, row]
                nodes[place] = starts[place] if number else ends[tree, row]
            add_tree(trees, tree, X, rows[:count], nodes[:count], scratch, sums[number])
