"""An ensemble's trees laid end to end in one set of arrays, so that one kernel adds them all up.

Rows are routed just as in a single tree, by `shortcuts` and then by `routing`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE, Conditions, offsets
from dtengine.model.routing import LOW_BITS, LeafAssignments, Routes, by_feature, walk_row
from dtengine.model.shortcuts import Shortcuts, take_shortcuts
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray, integer, kernel, loop_helper
from dtengine.runtime.progress import checkpoint
from dtengine.runtime.threads import in_parts

ROWS_IN_CACHE = 1_024  # these go through every tree before the next rows start
PATHS_AT_ONCE = 2_000_000  # rows × trees, so that a long prediction can be stopped soon


class JoinedTrees(NamedTuple):
    roots: IndexArray  # each tree's first node, and then the number of nodes
    routes: Routes
    conditions: Conditions
    shortcuts: Shortcuts
    share: FloatArray
    estimates: FloatArray  # nodes × the numbers that one tree gives

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "JoinedTrees":
        sizes = np.array([len(tree) for tree in trees])
        roots = offsets(sizes)
        first_conditions = offsets(np.array([len(tree.conditions.kind) for tree in trees]))
        condition, first_child, n_children, branch = map(
            np.concatenate, zip(*(tree.routes for tree in trees), strict=True)
        )
        condition += np.repeat(first_conditions[:-1], sizes) * (condition != NONE)
        first_child += np.repeat(roots[:-1], sizes)
        routes = Routes.of(condition, first_child, n_children, branch)
        conditions = Conditions.join([tree.conditions for tree in trees])
        share = np.concatenate([tree.prediction_share for tree in trees])
        estimates = np.concatenate([tree.find_estimates() for tree in trees])
        return cls(roots, routes, conditions, Shortcuts.of(routes, conditions), share, estimates)

    def scratch(self) -> LeafAssignments:
        """Room for all the places where one row can end in one tree."""
        return LeafAssignments.with_room(int(np.diff(self.roots).max()))

    def add_estimates(self, X: FloatArray, totals: FloatArray) -> None:
        """Add every tree's estimates of the rows `X` to `totals`, which is rows × outputs.

        If a tree gives fewer numbers than there are outputs, the trees take the outputs in turn.
        """
        features, n_trees = by_feature(X), len(self.roots) - 1
        step = max(PATHS_AT_ONCE // n_trees, 1)

        def add(first: int, end: int) -> None:
            reached, scratch = np.empty(ROWS_IN_CACHE, np.int64), self.scratch()
            for row in range(first, end, step):
                checkpoint()
                rows = np.arange(row, min(row + step, end))
                _add_estimates(self, features, rows, reached, scratch, totals)

        if len(X):
            in_parts(add, len(X), len(X) * n_trees)


@loop_helper
def add_tree(
    trees: JoinedTrees,
    tree: int,
    X: FloatArray,
    rows: IndexArray,
    nodes: IndexArray,
    scratch: LeafAssignments,
    totals: FloatArray,
) -> None:
    """Add to `totals` one tree's estimates of rows that have reached `nodes`, which move on."""
    routes, estimates, width = trees.routes, trees.estimates, trees.estimates.shape[1]
    output = tree * width % totals.shape[1] & LOW_BITS
    take_shortcuts(trees.shortcuts, X, rows, nodes)
    for place in range(len(nodes)):
        row, node = rows[place] & LOW_BITS, nodes[place] & LOW_BITS
        if routes.condition[node] != NONE:
            count = walk_row(
                routes, trees.conditions, trees.share, X, row, node, scratch, integer(0)
            )
            for label in range(width):
                estimate = 0.0
                for part in range(count):
                    estimate += estimates[scratch.nodes[part], label] * scratch.fractions[part]
                totals[row, output + label] += estimate
        elif width == 1:
            totals[row, output] += estimates[node, 0]
        else:
            for label in range(width):
                totals[row, label] += estimates[node, label]


@kernel
def _add_estimates(
    trees: JoinedTrees,
    X: FloatArray,
    rows: IndexArray,
    reached: IndexArray,
    scratch: LeafAssignments,
    totals: FloatArray,
) -> None:
    """Add up the trees' estimates of some rows, in the order of the trees.

    Reads `trees`, and `X` (features × rows) at `rows`.
    Writes those rows of `totals`, and uses `reached` for as many rows at a time as it holds.
    Requires `scratch` to come from `trees.scratch`, and the outputs to be a multiple of a tree's.
    """
    for start in range(0, len(rows), len(reached)):
        batch = rows[start : start + len(reached)]
        nodes = reached[: len(batch)]
        for tree in range(len(trees.roots) - 1):
            for place in range(len(nodes)):
                nodes[place] = trees.roots[tree]
            add_tree(trees, tree, X, batch, nodes, scratch, totals)
