"""An ensemble's trees laid end to end in one set of arrays, so that one kernel adds them all up.

Rows are routed just as in a single tree, by `shortcuts` and then by `routing`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE, Conditions, offsets
from dtengine.model.routing import (
    LOW_BITS,
    LeafAssignments,
    Routes,
    shares_in_prediction,
    walk_row,
)
from dtengine.model.shortcuts import Shortcuts, room_for_moving_rows, take_shortcuts
from dtengine.model.sweeps import Sweeps
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, integer, kernel, loop_helper

ROWS_IN_CACHE = 1_024  # at least so many go through every tree before the next rows start


class Scratch(NamedTuple):
    ends: LeafAssignments  # room for all the places where one row can end in one tree
    moving: IndexArray  # for `take_shortcuts`


class JoinedTrees(NamedTuple):
    roots: IndexArray  # each tree's first node, and then the number of nodes
    routes: Routes
    conditions: Conditions
    shortcuts: Shortcuts
    share: FloatArray
    estimates: FloatArray  # nodes × the numbers that one tree gives

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "JoinedTrees":
        """The trees are joined first and examined afterwards, as there may be thousands."""

        def joined(name: str) -> Array:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = np.array([len(tree) for tree in trees])
        roots, condition, branch = offsets(sizes), joined("condition"), joined("branch")
        first_conditions = offsets(np.array([len(tree.conditions.kind) for tree in trees]))
        condition += first_conditions[:-1].repeat(sizes) * (condition != NONE)
        conditions = Conditions.join([tree.conditions for tree in trees])
        is_child = np.ones(roots[-1], bool)
        is_child[roots[:-1]] = False
        parent = (joined("parent") + roots[:-1].repeat(sizes))[is_child]
        n_children = np.bincount(parent, minlength=roots[-1])
        # Before a node's first child come the children of all earlier nodes, and the roots so far.
        first_child = offsets(n_children)[:-1] + np.cumsum(~is_child)
        routes = Routes.of(condition, first_child, n_children, branch)

        children = parent, branch[is_child], joined("share")[is_child], joined("size")[is_child]
        missing_branch, share = conditions.gap_side[condition[parent]], np.ones(roots[-1])
        is_fractional = np.repeat([tree.is_fractional for tree in trees], sizes - 1)
        share[is_child] = shares_in_prediction(*children, missing_branch, is_fractional)
        if any(tree.directions for tree in trees):
            estimates = joined("estimates")
        else:
            estimates = np.ascontiguousarray(trees[0].target.estimate(joined("stats")))
        return cls(roots, routes, conditions, Shortcuts.of(routes, conditions), share, estimates)

    def scratch(self) -> Scratch:
        ends = LeafAssignments.with_room(int(np.diff(self.roots).max()))
        return Scratch(ends, room_for_moving_rows())

    def as_sweeps(self) -> Sweeps | None:
        return Sweeps.of(self.roots, self.routes, self.conditions, self.share, self.estimates)

    def add_estimates(self, X: FloatArray, first: int, end: int, totals: FloatArray) -> None:
        """Add the trees' estimates to some rows of `totals`. `X` is features × rows.

        If a tree gives fewer numbers than there are outputs, the trees take the outputs in turn.
        """
        # A large tree takes longer to bring into the cache than the rows do.
        at_once = max(ROWS_IN_CACHE, min(end - first, len(self.share) // (len(self.roots) - 1)))
        rows, reached = np.arange(first, end), np.empty(at_once, np.int64)
        _add_estimates(self, X, rows, reached, self.scratch(), totals)


@loop_helper
def add_tree(
    trees: JoinedTrees,
    tree: int,
    X: FloatArray,
    rows: IndexArray,
    nodes: IndexArray,
    scratch: Scratch,
    totals: FloatArray,
) -> None:
    """Add to `totals` one tree's estimates of rows that have reached `nodes`, which move on."""
    routes, estimates, width = trees.routes, trees.estimates, trees.estimates.shape[1]
    output = tree * width % totals.shape[1] & LOW_BITS
    take_shortcuts(trees.shortcuts, X, rows, nodes, scratch.moving)
    ends = scratch.ends
    for place in range(len(nodes)):
        row, node = rows[place] & LOW_BITS, nodes[place] & LOW_BITS
        if routes.condition[node] != NONE:
            count = walk_row(routes, trees.conditions, trees.share, X, row, node, ends, integer(0))
            for label in range(width):
                estimate = 0.0
                for part in range(count):
                    estimate += estimates[ends.nodes[part], label] * ends.fractions[part]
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
    scratch: Scratch,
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
