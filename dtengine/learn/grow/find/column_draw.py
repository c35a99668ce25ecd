"""A forest offers each node only a few columns, drawn by a seed that follows from its path."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import varies, withdraw
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import Scan, TreeArrays
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, helper, integer, unchecked_kernel

BITS = 0xFFFFFFFF


@helper
def mixed(seed: Any, step: Any) -> Any:
    """A hash of 32 bits, whose products fit in 64."""
    value = (seed + (step + 1) * 0x3779B97F) & BITS
    for _ in range(2):
        value = (value >> 16 ^ value) * 0x45D9F3B & BITS
    return value >> 16 ^ value


def seed_below(seed: int, branches: Iterable[int]) -> int:
    """Of the node that these branches lead to."""
    return reduce(mixed, branches, seed)


def draw_columns(level: Level) -> None:
    count = len(level.scan.columns)
    most, order = level.growth.n_offered(count), np.empty(count, np.int64)
    _draw(level.scan, level.nodes, level.builder.tables, most, order)


@unchecked_kernel
def _draw(scan: Scan, nodes: Array, tables: TreeArrays, most: int, order: Array) -> None:
    """A column with one value in the node does not count, and so wastes no draw."""
    for place in range(len(nodes)):
        node, candidates = nodes[place], scan.candidates[place]
        grown = tables.grown[node["id"]]
        if grown["parent"] != NONE:
            branch = integer(tables.routes.branch[node["id"]])
            grown["seed"] = mixed(tables.grown[grown["parent"]]["seed"], branch)
        seed, n_drawn = integer(grown["seed"]), 0
        node["first_in_tie"] = mixed(seed, integer(-1)) % len(order)
        if most == len(order):
            continue
        for column in range(len(order)):
            order[column], withdraw(candidates[column])["is_left_out"] = column, True
        for turn in range(len(order)):
            other = turn + (mixed(seed, -2 - turn) * (len(order) - turn) >> 32)
            column, order[other] = order[other], order[turn]
            items, candidates[column]["is_left_out"] = scan.items[column], False
            n_drawn += varies(items[node["start"] : known_end(items, node)])
            if n_drawn == most:
                break
