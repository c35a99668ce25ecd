"""A tree while it grows: tables with room to spare, which kernels fill."""

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.records import GROWN, Tables
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.learn.settings import Growth
from dtengine.model.conditions import DTYPES, Conditions
from dtengine.model.routing import Routes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array

THRESHOLDS_AT_ONCE = 20_000  # which bounds the memory for their rounding


def with_room(array: Array, needed: int) -> Array:
    if len(array) >= needed:
        return array
    larger = np.empty((max(needed, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Sapling:
    def __init__(self, data: Dataset, growth: Growth, room: int) -> None:
        self.data, self.growth = data, growth
        self.n_nodes, self.n_conditions = 1, 0
        self.tables = Tables(
            np.empty(room, GROWN),
            np.empty((room, data.target.width)),
            Routes(*np.empty((4, room), np.int32)),
            Conditions(*(np.empty(3 * room, dtype) for dtype in DTYPES)),
            np.empty(3 * room),
        )
        self.tables.conditions.start[0] = 0

    def reserve(self, n_nodes: int, n_conditions: int, n_codes: int) -> None:
        """Room for that many more."""
        grown, stats, routes, conditions, above = self.tables
        n_nodes, n_conditions = self.n_nodes + n_nodes, self.n_conditions + n_conditions + 1
        n_codes += int(conditions.start[self.n_conditions])
        if n_nodes > len(grown) or n_conditions > len(above) or n_codes > len(conditions.codes):
            needed = [n_conditions] * 5 + [n_codes] * 3
            self.tables = Tables(
                with_room(grown, n_nodes),
                with_room(stats, n_nodes),
                Routes(*(with_room(each, n_nodes) for each in routes)),
                Conditions(*map(with_room, conditions, needed)),
                with_room(above, n_conditions),
            )

    def conditions(self) -> Conditions:
        """With the thresholds placed, which is quicker for many together."""
        count, room = self.n_conditions, self.tables.conditions
        lengths = [count] * 4 + [count + 1] + [room.start[count]] * 3
        found = Conditions(*(each[:n].copy() for each, n in zip(room, lengths, strict=True)))
        above = self.tables.above[:count]
        for start in range(0, count, THRESHOLDS_AT_ONCE):
            cuts = start + np.flatnonzero(~np.isnan(above[start : start + THRESHOLDS_AT_ONCE]))
            given = found.column[cuts], found.threshold[cuts], above[cuts], self.growth.thresholds
            found.threshold[cuts] = place_thresholds(self.data, *given)
        return found

    def finish(self) -> Tree:
        count, data, routes = self.n_nodes, self.data, self.tables.routes
        grown = self.tables.grown[:count]
        return Tree(
            data.columns,
            data.target,
            self.growth.is_fractional,
            self.conditions(),
            ids=np.arange(count, dtype=np.int32),
            parent=grown["parent"],
            branch=routes.branch[:count].copy(),
            share=grown["share"],
            stats=self.tables.stats[:count].copy(),
            size=(size := grown["size"].copy()),
            n_rows=size,
            condition=routes.condition[:count].copy(),
            gain=grown["gain"],
            is_edited=grown["is_edited"],
        )
