"""Holds a tree while it grows, in arrays with spare room that the kernels fill.

Kernels cannot allocate, so callers `reserve` room first. `finish` makes the immutable `Tree`.
"""

from collections.abc import Iterable
from itertools import pairwise, repeat, starmap
from typing import Any

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.records import GROWN, TreeArrays
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.learn.monotone import directions_of
from dtengine.learn.settings import Growth
from dtengine.model.conditions import DTYPES, NONE, Conditions, offsets
from dtengine.model.routing import Routes
from dtengine.model.targets import Target
from dtengine.model.tree import NODE_FIELDS, Tree
from dtengine.runtime.compiled import Array, IndexArray, as_frozen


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
        self.counts = np.array([n_roots, 0])  # of nodes and conditions, where steps can change them
        conditions: list[Array] = [np.empty(3 * room, dtype) for dtype in DTYPES]
        self.tables = TreeArrays(
            np.empty(room, GROWN),
            np.empty((room, data.target.width)),
            Routes(*np.empty((4, room), np.int32)),
            Conditions(*conditions),
            np.empty(3 * room),
        )
        self.tables.conditions.start[0] = 0

    @property
    def n_nodes(self) -> int:
        return int(self.counts[0])

    @property
    def n_conditions(self) -> int:
        return int(self.counts[1])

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
        nodes |= {name: view[: len(grown)] for name, view in views.items()}
        nodes = {name: np.array(each, NODE_FIELDS[name]) for name, each in nodes.items()}
        return nodes | {"n_rows": nodes["size"]}

    def _shared_fields(self) -> dict[str, Any]:
        data, growth = self.data, self.growth
        fields = {"columns": data.columns, "is_fractional": growth.is_fractional}
        if not growth.is_monotone:
            return fields
        return fields | {"directions": tuple(directions_of(growth.monotone, data).tolist())}

    def finish(self, target: Target | None = None) -> Tree:
        fields: Any = self._shared_fields() | self._nodes() | {"ids": np.arange(self.n_nodes)}
        return Tree(target=target or self.data.target, conditions=self.conditions(), **fields)

    def finish_each(self) -> list[Tree]:
        """One tree for each root, where several have grown together."""
        root = self.tables.grown["root"][: self.n_nodes].astype(np.int16)
        order = np.argsort(root, kind="stable")
        nodes = {name: each.take(order, axis=0) for name, each in self._nodes().items()}
        nodes["n_rows"] = nodes["size"]  # one array serves both, unless they differ
        if self.growth.sizes_are_counts:
            nodes["n_rows"] = self.tables.grown["n_samples"][order].astype(float)
        place = np.empty(len(order), np.int32)
        place[order] = np.arange(len(order))
        nodes["parent"] = np.where(nodes["parent"] == NONE, NONE, place[nodes["parent"]])
        splits = (nodes["condition"] != NONE).nonzero()[0]
        conditions, starts = self.conditions().chains(nodes["condition"][splits])
        nodes["condition"][splits] = starts[:-1]
        bounds = offsets(np.bincount(root))
        firsts, targets = starts[splits.searchsorted(bounds)], repeat(self.data.target)
        return self._cut_apart(nodes, bounds, conditions, firsts, targets)

    def take_trees(self, ends: IndexArray, targets: Iterable[Target]) -> list[Tree]:
        """Finish and remove trees that grew in turn. `ends` has the `counts` after each."""
        if len(ends) == 1:
            trees = [self.finish(next(iter(targets)))]
        else:
            bounds, firsts = np.concatenate([[[0, 0]], ends]).T
            trees = self._cut_apart(self._nodes(), bounds, self.conditions(), firsts, targets)
        self.counts[:] = 0
        return trees

    def _cut_apart(
        self,
        nodes: dict[str, Array],
        bounds: IndexArray,
        conditions: Conditions,
        firsts: IndexArray,
        targets: Iterable[Target],
    ) -> list[Tree]:
        """Trees from nodes and conditions that lie end to end, between `bounds` and `firsts`."""
        sizes = np.diff(bounds)
        root, first_condition = bounds[:-1].repeat(sizes), firsts[:-1].repeat(sizes)
        nodes["ids"] = (np.arange(len(root)) - root).astype(np.int32)
        nodes["parent"] -= root * (nodes["parent"] != NONE)
        nodes["condition"] -= first_condition * (nodes["condition"] != NONE)
        nodes = {name: as_frozen(each, NODE_FIELDS[name]) for name, each in nodes.items()}
        spans, shared, trees = starmap(slice, pairwise(bounds.tolist())), self._shared_fields(), []
        for span, own, target in zip(spans, conditions.cut_at(firsts), targets, strict=False):
            fields = {name: each[span] for name, each in nodes.items()}
            trees.append(Tree.of_frozen({**shared, **fields, "target": target, "conditions": own}))
        return trees
