"""Send training rows down a changed tree, sharing out rows with gaps afresh."""

from typing import NamedTuple

import numpy as np

from dtengine.compiled import Array
from dtengine.learn.dataset import Dataset
from dtengine.tree import routing
from dtengine.tree.routing import NO_ROOM, Piles, Routes
from dtengine.tree.tree import Tree


class Pile(NamedTuple):
    branch: int  # UNKNOWN for the rows that no child takes
    node: int  # negative if the branch has no node
    share: float
    rows: Array
    weights: Array


class Pourer:
    """Owns the room that `routing.pour` works in, and doubles it when it runs out."""

    def __init__(self, tree: Tree, data: Dataset, routes: Routes) -> None:
        self.tree, self.data, self.routes = tree, data, routes
        self._n_branches = max(2, *(len(column.categories) for column in tree.columns))
        self._make_room(3 * len(data), len(tree) + 2 * self._n_branches + 2)

    def _make_room(self, n_rows: int, n_piles: int) -> None:
        self._piles = Piles(
            np.empty(n_rows, np.int32),
            np.empty(n_rows),
            np.empty(n_rows, np.int32),
            np.empty(n_piles, np.int64),
            np.empty(n_piles, np.int64),
            np.empty(n_piles, np.int64),
            np.empty(n_piles),
            np.zeros(self._n_branches),
            np.zeros(self._n_branches, np.int64),
        )
        self._leaves = np.empty(n_piles, np.int64)
        self._stats = np.empty((n_piles, self.tree.target.width))

    def _run(self, node: int, rows: Array, weights: Array, one_step: bool) -> int:
        while True:
            piles = self._piles
            piles.rows[: len(rows)], piles.weights[: len(rows)] = rows, weights
            piles.start[0], piles.start[1], piles.node[0] = 0, len(rows), node
            count = routing.pour(
                self.routes,
                self.tree.conditions,
                self.data.cells.T,
                self.data.outcome,
                self.tree.blends,
                piles,
                one_step,
                self._leaves,
                self._stats,
            )
            if count != NO_ROOM:
                return count
            self._make_room(2 * len(piles.rows), 2 * len(piles.start))

    def divide(self, node: int, rows: Array, weights: Array) -> list[Pile]:
        """The rows on each branch of `node`, in order of branch."""
        count = self._run(node, rows, weights, one_step=True)
        piles = self._piles
        start = piles.start[: count + 1].tolist()
        rows, weights = piles.rows[: start[-1]].copy(), piles.weights[: start[-1]].copy()
        places = (values[:count].tolist() for values in (piles.branch, piles.node, piles.share))
        return sorted(
            Pile(branch, child, share, rows[first:end], weights[first:end])
            for branch, child, share, first, end in zip(*places, start, start[1:], strict=False)
        )

    def pour(self, node: int, rows: Array, weights: Array) -> tuple[Array, Array]:
        """The leaves that the rows reach and their class weights, valid until the next call."""
        count = self._run(node, rows, weights, one_step=False)
        return self._leaves[:count], self._stats[:count]
