"""An ensemble's trees laid end to end in one set of arrays, so that one kernel adds them all up.

Rows are routed just as in a single tree, by `shortcuts` and then by `routing`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE, Conditions, FeaturesRead, offsets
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
from dtengine.runtime.threads import parallel_map

NODES_AT_ONCE = 30_000  # about so many are joined at a time, so that they stay in the cache
ROWS_IN_CACHE = 1_024  # at least so many go through every tree before the next rows start


class Scratch(NamedTuple):
    ends: LeafAssignments  # room for all the places where one row can end in one tree
    moving: IndexArray  # for `take_shortcuts`


class JoinedTrees(NamedTuple):
    roots: IndexArray  # each tree's first node, and then the number of nodes
    shortcuts: Shortcuts  # with the routes and the conditions
    estimates: FloatArray  # nodes × the numbers that one tree gives

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "JoinedTrees":
        """There may be thousands of trees or millions of nodes, so they are taken in batches."""
        roots = offsets(np.array([len(tree) for tree in trees]))
        first_conditions = offsets(np.array([len(tree.conditions.kind) for tree in trees]))
        conditions = Conditions.join([tree.conditions for tree in trees])
        links, share = np.empty((len(Routes._fields), roots[-1]), np.int32), np.ones(roots[-1])
        estimates = np.empty((roots[-1], trees[0].estimates.shape[1]))

        def write(batch: tuple[int, int]) -> None:
            own, nodes = slice(*batch), slice(*roots[[*batch]])
            out = Routes(*links[:, nodes])
            _link(trees[own], first_conditions[own], conditions, out, share[nodes])
            out.first_child[:] += nodes.start
            if any(tree.directions for tree in trees[own]):
                estimates[nodes] = _joined(trees[own], "estimates")
            else:
                estimates[nodes] = trees[0].target.estimate(_joined(trees[own], "stats"))

        firsts = np.unique(roots[:-1] // NODES_AT_ONCE, return_index=True)[1].tolist()
        parallel_map(write, [*pairwise([*firsts, len(trees)])], roots[-1])
        shortcuts = Shortcuts.of(trees[0].columns, Routes.of(*links), conditions, share)
        return cls(roots, shortcuts, estimates)

    @property
    def features_read(self) -> FeaturesRead:
        return self.shortcuts.conditions.features_read(self.shortcuts.routes.condition)

    def only(self, first: int, end: int) -> "JoinedTrees":
        """Some of the trees, for `add_estimates`. Their nodes keep their numbers."""
        return self._replace(roots=self.roots[first : end + 1])

    def scratch(self) -> Scratch:
        ends = LeafAssignments.with_room(int(np.diff(self.roots).max()))
        return Scratch(ends, room_for_moving_rows())

    def as_sweeps(self) -> Sweeps | None:
        own = self.shortcuts
        return Sweeps.of(self.roots, own.routes, own.conditions, own.share, self.estimates)

    def add_estimates(self, X: FloatArray, first: int, end: int, totals: FloatArray) -> None:
        """Add the trees' estimates to some rows of `totals`. `X` is features × rows.

        If a tree gives fewer numbers than there are outputs, the trees take the outputs in turn.
        """
        # A large tree takes longer to bring into the cache than the rows do.
        n_nodes = int(self.roots[-1] - self.roots[0]) // (len(self.roots) - 1)
        usual_size = n_nodes + n_nodes * len(self.shortcuts.entries) // len(self.estimates)
        at_once = max(ROWS_IN_CACHE, min(end - first, usual_size))
        rows, reached = np.arange(first, end), np.empty(at_once, np.int64)
        _add_estimates(self, X, rows, reached, self.scratch(), totals)


def _joined(trees: Sequence[Tree], name: str) -> Array:
    return np.concatenate([getattr(tree, name) for tree in trees])


def _link(
    trees: Sequence[Tree],
    first_conditions: IndexArray,
    conditions: Conditions,
    out: Routes,
    share: FloatArray,
) -> None:
    """Write the routes of trees that lie end to end, and each child's share in prediction."""
    sizes = np.array([len(tree) for tree in trees])
    roots, condition = offsets(sizes)[:-1], _joined(trees, "condition")
    out.condition[:] = condition + first_conditions.repeat(sizes) * (condition != NONE)
    out.branch[:] = _joined(trees, "branch")
    is_child = np.ones(len(share), bool)
    is_child[roots] = False
    parent = (_joined(trees, "parent") + roots.repeat(sizes))[is_child]
    out.n_children[:] = n_children = np.bincount(parent, minlength=len(share))
    # Before a node's first child come the children of all earlier nodes, and the roots so far.
    out.first_child[:] = offsets(n_children)[:-1] + np.cumsum(~is_child)

    trained, size = (_joined(trees, name)[is_child] for name in ("share", "size"))
    missing_branch = conditions.gap_side.take(out.condition.take(parent))
    is_fractional = np.repeat([tree.is_fractional for tree in trees], sizes - 1)
    children = parent, out.branch[is_child], trained, size
    share[is_child] = shares_in_prediction(*children, missing_branch, is_fractional)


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
    routes, conditions, share = trees.shortcuts[:3]
    estimates, width = trees.estimates, trees.estimates.shape[1]
    output = tree * width % totals.shape[1] & LOW_BITS
    are_at_leaves = take_shortcuts(trees.shortcuts, X, rows, nodes, scratch.moving)
    ends = scratch.ends
    for place in range(len(nodes)):
        row, node = rows[place] & LOW_BITS, nodes[place] & LOW_BITS
        if not are_at_leaves and routes.condition[node] != NONE:
            count = walk_row(routes, conditions, share, X, row, node, ends, integer(0))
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
