"""Holds a tree while it grows, in arrays with spare room that the kernels fill.

Kernels cannot allocate, so callers `reserve` room first. `finish` makes the immutable `Tree`.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.records import GROWN, TreeArrays
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.learn.monotone import directions_of
from dtengine.learn.settings import Growth
from dtengine.model.conditions import DTYPES, NONE, Conditions, offsets
from dtengine.model.routing import Routes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array


def with_room(array: Array, needed: int) -> Array:
    """The array itself if it has `needed` elements, or else a larger copy."""
    if len(array) >= needed:
        return array
    larger = np.empty((max(needed, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class TreeBuilder:
    def __init__(self, data: Dataset, growth: Growth, room: int, n_roots: int = 1) -> None:
        self.data, self.growth = data, growth
        self.n_roots, self.n_nodes, self.n_conditions = n_roots, n_roots, 0
        conditions: list[Array] = [np.empty(3 * room, dtype) for dtype in DTYPES]
        self.tables = TreeArrays(
            np.empty(room, GROWN),
            np.empty((room, data.target.width)),
            Routes(*np.empty((4, room), np.int32)),
            Conditions(*conditions),
            np.empty(3 * room),
        )
        self.tables.conditions.start[0] = 0

    def reserve(self, n_nodes: int, n_conditions: int, n_codes: int) -> None:
        """Make room for this many more nodes, conditions and listed category codes."""
        grown, stats, routes, conditions, above = self.tables
        n_nodes = self.n_nodes + n_nodes
        n_conditions = self.n_conditions + n_conditions + 1
        n_codes += int(conditions.start[self.n_conditions])
        if n_nodes > len(grown) or n_conditions > len(above) or n_codes > len(conditions.codes):
            needed = [n_conditions] * 5 + [n_codes] * 3 + [n_conditions]
            self.tables = TreeArrays(
                with_room(grown, n_nodes),
                with_room(stats, n_nodes),
                Routes(*(with_room(each, n_nodes) for each in routes)),
                Conditions(*map(with_room, conditions, needed)),
                with_room(above, n_conditions),
            )

    def conditions(self) -> Conditions:
        """The conditions with their final thresholds, which are quicker to place all together."""
        count, room = self.n_conditions, self.tables.conditions
        lengths = [count] * 4 + [count + 1] + [room.start[count]] * 3 + [count]
        used: list[Array] = [each[:n].copy() for each, n in zip(room, lengths, strict=True)]
        found = Conditions(*used)
        above = self.tables.above[:count]
        cuts = (~np.isnan(above)).nonzero()[0]
        given = found.column[cuts], found.threshold[cuts], above[cuts], self.growth.thresholds
        found.threshold[cuts] = place_thresholds(self.data, *given)
        return found

    def _nodes(self) -> dict[str, Array]:
        grown, stats, routes = self.tables.grown[: self.n_nodes], *self.tables[1:3]
        nodes = {name: grown[name] for name in ("parent", "share", "size", "gain", "is_edited")}
        views = {"stats": stats, "branch": routes.branch, "condition": routes.condition}
        return nodes | {name: view[: self.n_nodes].copy() for name, view in views.items()}

    def _tree(self, conditions: Conditions, nodes: dict[str, Any]) -> Tree:
        data, size = self.data, np.ascontiguousarray(nodes["size"])
        nodes |= {"ids": np.arange(len(size), dtype=np.int32), "size": size}
        nodes.setdefault("n_rows", size)
        if self.growth.is_monotone:
            nodes["directions"] = tuple(directions_of(self.growth.monotone, data).tolist())
        return Tree(data.columns, data.target, self.growth.is_fractional, conditions, **nodes)

    def finish(self) -> Tree:
        return self._tree(self.conditions(), self._nodes())

    def finish_each(self) -> list[Tree]:
        """One tree for each root, where several have grown together."""
        root = self.tables.grown["root"][: self.n_nodes].astype(np.int16)
        order = np.argsort(root, kind="stable")
        bounds = offsets(np.bincount(root))
        nodes = {name: each.take(order, axis=0) for name, each in self._nodes().items()}
        if self.growth.sizes_are_counts:
            nodes["n_rows"] = self.tables.grown["n_samples"][order].astype(float)
        root = root[order]
        place = np.empty(len(order), np.int32)
        place[order] = np.arange(len(order)) - bounds[root]
        nodes["parent"] = np.where(nodes["parent"] == NONE, NONE, place[nodes["parent"]])
        splits = (nodes["condition"] != NONE).nonzero()[0]
        conditions, starts = self.conditions().chains(nodes["condition"][splits])
        firsts = starts[splits.searchsorted(bounds)]
        nodes["condition"][splits] = starts[:-1] - firsts[root[splits]]
        return [
            self._tree(conditions.stretch(*own), {name: v[first:end] for name, v in nodes.items()})
            for own, (first, end) in zip(pairwise(firsts.tolist()), pairwise(bounds), strict=True)
        ]
