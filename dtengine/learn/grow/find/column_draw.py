"""Chooses the random subset of features that each node of a random forest may split on.

A node's seed follows from its parent's seed and its branch. So the subset does not depend on the
order of growth, and `explain` can find it again for any node.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import reset_candidate, varies
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import (
    helper,
    integer,
)
from dtengine.runtime.steps import GO_ON, step

BITS = 0xFFFFFFFF


@helper
def mixed(seed: Any, step: Any) -> Any:
    """A 32-bit hash of a seed and a step. Its products fit in 64 bits, so it suits arrays too."""
    value = (seed + (step + 1) * 0x3779B97F) & BITS
    for _ in range(2):
        value = (value >> 16 ^ value) * 0x45D9F3B & BITS
    return value >> 16 ^ value


def seed_below(seed: int, branches: Iterable[int]) -> int:
    """The seed of the node that these branches lead to."""
    return reduce(mixed, branches, seed)


@step()
def draw_columns(work: Work, part: int, n_parts: int) -> int:
    """Pick `n_offered` features at random for each node.

    One that is constant there does not count, nor does one that does no better than chance.
    Reads `scan.items`, and the seed of each node's parent.
    Writes each node's seed and `first_in_tie`, and `is_left_out` in its candidates.
    """
    parameters, scan, nodes, _ = this_level(work)
    tables, most, order = work.tree, parameters.n_offered, work.scratch.features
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
            order[column] = column
            reset_candidate(candidates[column])["is_left_out"] = True
        for turn in range(len(order)):  # a Fisher-Yates shuffle that stops early
            other = turn + (mixed(seed, -2 - turn) * (len(order) - turn) >> 32)
            column, order[other] = order[other], order[turn]
            items, candidates[column]["is_left_out"] = scan.items[column], False
            if candidates[column]["discount"] < 1:
                end = node["end"] if parameters.learns_missing_branch else known_end(items, node)
                n_drawn += varies(items[node["start"] : end])
            if n_drawn == most:
                break
    return GO_ON
