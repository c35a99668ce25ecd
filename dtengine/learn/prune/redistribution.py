"""Sends training rows down a tree that subtree raising has changed.

Rows with missing values are divided again, by the new proportions of the branches. This module
manages the buffers for the kernel in `model.rerouting`, on behalf of `pessimistic`.
"""

from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.rerouting import NO_ROOM, Rerouting, RowGroups, redistribute
from dtengine.model.routing import Routes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray


class RowGroup(NamedTuple):
    branch: int  # UNKNOWN for the rows that no child takes
    node: int  # negative if the branch has no node
    share: float
    rows: IndexArray
    weights: FloatArray


class Redistributor:
    """Owns the room that `redistribute` works in, and doubles it when it runs out."""

    def __init__(self, tree: Tree, data: Dataset, routes: Routes) -> None:
        self.course = Rerouting(routes, tree.conditions, tree.divides_rows, data.X.T, data.outcome)
        self._width = tree.target.width
        self._n_branches = max(
            2, int(tree.n_branches.max()), *(len(column.categories) for column in tree.columns)
        )
        self._make_room(3 * len(data), len(tree) + 2 * self._n_branches + 2)

    def _make_room(self, n_rows: int, n_groups: int) -> None:
        self._groups = RowGroups(
            np.empty(n_rows, np.int32),
            np.empty(n_rows),
            np.empty(n_rows, np.int32),
            np.empty(n_groups, np.int64),
            np.empty(n_groups, np.int64),
            np.empty(n_groups, np.int64),
            np.empty(n_groups),
            np.zeros(self._n_branches),
            np.zeros(self._n_branches, np.int64),
        )
        self._leaves = np.empty(n_groups, np.int64)
        self._stats = np.empty((n_groups, self._width))

    def _run(self, node: int, rows: IndexArray, weights: FloatArray, one_step: bool) -> int:
        while True:
            groups = self._groups
            groups.rows[: len(rows)], groups.weights[: len(rows)] = rows, weights
            groups.start[0], groups.start[1], groups.node[0] = 0, len(rows), node
            count = redistribute(self.course, groups, one_step, self._leaves, self._stats)
            if count != NO_ROOM:
                return count
            self._make_room(2 * len(groups.rows), 2 * len(groups.start))

    def divide(self, node: int, rows: IndexArray, weights: FloatArray) -> list[RowGroup]:
        """The rows on each branch of `node`, in order of branch."""
        count = self._run(node, rows, weights, one_step=True)
        groups = self._groups
        start = groups.start[: count + 1].tolist()
        rows = groups.rows[: start[-1]].copy()
        weights = groups.weights[: start[-1]].copy()
        places = (values[:count].tolist() for values in (groups.branch, groups.node, groups.share))
        return sorted(
            RowGroup(branch, child, share, rows[first:end], weights[first:end])
            for branch, child, share, first, end in zip(*places, start, start[1:], strict=False)
        )

    def redistribute(
        self, node: int, rows: IndexArray, weights: FloatArray
    ) -> tuple[IndexArray, FloatArray]:
        """The leaves that the rows reach and their class weights, valid until the next call."""
        count = self._run(node, rows, weights, one_step=False)
        return self._leaves[:count], self._stats[:count]
