"""A compact copy of a tree's commonest splits, which takes most rows to their leaves quickly.

It covers thresholds, and splits into two groups of categories. A row that meets any other split, or
that lacks the value which a split tests, waits at that node for the full rule in `routing`.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import SUBSET, Conditions
from dtengine.model.routing import LOW_BITS, NO_BIT, Routes, category_bits, is_plain_cut
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    kernel,
    loop_helper,
)

# A node without a shortcut is its own first child, and no value is above its threshold.
CUT = np.dtype([("column", np.uint32), ("first", np.uint32), ("threshold", np.float64)])
# Each has a bit for every low category code. At a threshold, all codes count as listed.
GROUPS = np.dtype([("listed", np.int64), ("sides", np.int64)])
ROWS_ABREAST = 512
STEPS_AT_ONCE = 4  # between two looks for the rows that have stopped


class Shortcuts(NamedTuple):
    cuts: RecordArray  # one for each node
    groups: RecordArray  # likewise, or empty if no split groups categories

    @classmethod
    def of(cls, routes: Routes, conditions: Conditions) -> "Shortcuts":
        n_nodes, has_groups = len(routes.condition), SUBSET in conditions.kind
        shortcuts = cls(np.empty(n_nodes, CUT), np.empty(n_nodes if has_groups else 0, GROUPS))
        _fill(routes, conditions, shortcuts)
        return shortcuts


@kernel
def _fill(routes: Routes, conditions: Conditions, shortcuts: Shortcuts) -> None:
    """Make the shortcuts of a tree.

    Reads `routes` and `conditions`.
    Writes `shortcuts`.
    Requires a `CUT` for each node, and also `GROUPS` for each if any condition is a SUBSET.
    """
    for node in range(len(shortcuts.cuts)):
        index, cut = routes.condition[node], shortcuts.cuts[node]
        is_cut = is_plain_cut(routes, conditions, node)
        listed, sides = category_bits(routes, conditions, node)
        cut["column"] = conditions.column[index] if is_cut or listed else 0
        cut["first"] = routes.first_child[node] if is_cut or listed else node
        cut["threshold"] = conditions.threshold[index] if is_cut else np.inf
        if len(shortcuts.groups):
            groups = shortcuts.groups[node]
            groups["listed"], groups["sides"] = listed if listed else -1, sides


def room_for_moving_rows() -> IndexArray:
    return np.empty((3, ROWS_ABREAST), np.uint32)


@helper
def _step_down(shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray) -> None:
    """Nothing here branches, so the processor works on many rows at a time."""
    for place in range(len(nodes)):
        node = nodes[place]
        cut = shortcuts.cuts[node]
        value = X[cut["column"], rows[place]]
        side, is_placed = int(value > cut["threshold"]), value == value
        if len(shortcuts.groups):
            groups = shortcuts.groups[node]
            code = int(value if abs(value) < NO_BIT else NO_BIT) & 63
            side |= groups["sides"] >> code & 1
            is_placed &= (groups["listed"] >> code & 1) == 1
        nodes[place] = cut["first"] + side if is_placed else node


@loop_helper
def take_shortcuts(
    shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray, moving: IndexArray
) -> None:
    """Move each of the `rows` down from its place in `nodes`, for as long as there are shortcuts.

    `moving` is scratch space, where the rows that have not stopped are listed.
    """
    places, own_rows, reached = moving[0], moving[1], moving[2]
    for start in range(0, len(nodes), len(places)):
        count = min(len(places), len(nodes) - start)
        for index in range(count):
            places[index] = place = (start + index) & LOW_BITS
            own_rows[index], reached[index] = rows[place], nodes[place]
        while count:
            for _ in range(STEPS_AT_ONCE):
                _step_down(shortcuts, X, own_rows[:count], reached[:count])
            n_listed, count = count, 0
            for index in range(n_listed):
                place, row, node = places[index], own_rows[index], reached[index]
                goes_on = (node != nodes[place]) & (shortcuts.cuts[node]["first"] != node)
                nodes[place], kept = node, count & LOW_BITS
                places[kept], own_rows[kept], reached[kept] = place, row, node
                count += int(goes_on)


@kernel
def run_ahead(
    shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray, moving: IndexArray
) -> None:
    """This is `take_shortcuts` for callers in Python.

    Reads `shortcuts`, and `X` (features × rows) at `rows`.
    Writes `nodes`, which holds each row's node before and after.
    Requires `rows` to be as long as `nodes`, and `moving` to come from `room_for_moving_rows`.
    """
    take_shortcuts(shortcuts, X, rows, nodes, moving)
