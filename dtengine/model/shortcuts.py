"""A compact copy of a tree's commonest splits, which takes most rows to their leaves quickly.

It covers thresholds, and splits into two groups of categories. A row that meets any other split, or
that lacks the value which a split tests, waits at that node for the full rule in `routing`.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import SUBSET, Conditions
from dtengine.model.routing import LOW_BITS, NO_BIT, Routes, category_bits, is_plain_cut
from dtengine.runtime.compiled import FloatArray, IndexArray, RecordArray, kernel, loop_helper

# A node without a shortcut is its own first child, and no value is above its threshold.
CUT = np.dtype([("column", np.uint32), ("first", np.uint32), ("threshold", np.float64)])
# Each has a bit for every low category code. At a threshold, all codes count as listed.
GROUPS = np.dtype([("listed", np.int64), ("sides", np.int64)])
ROWS_ABREAST = 16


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


@loop_helper
def take_shortcuts(
    shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray
) -> None:
    """Move each of the `rows` down from its place in `nodes`, for as long as there are shortcuts.

    Several rows move together and nothing branches, so the processor need not wait for each step.
    """
    for start in range(0, len(nodes), ROWS_ABREAST):
        batch, batch_rows = nodes[start : start + ROWS_ABREAST], rows[start : start + ROWS_ABREAST]
        moved = 1
        while moved:
            moved = 0
            for place in range(len(batch)):
                node = batch[place] & LOW_BITS
                cut = shortcuts.cuts[node]
                value = X[cut["column"], batch_rows[place] & LOW_BITS]
                side, is_placed = int(value > cut["threshold"]), value == value
                if len(shortcuts.groups):
                    groups = shortcuts.groups[node]
                    code = int(value if abs(value) < NO_BIT else NO_BIT) & 63
                    side |= groups["sides"] >> code & 1
                    is_placed &= (groups["listed"] >> code & 1) == 1
                batch[place] = child = cut["first"] + side if is_placed else node
                moved |= child ^ node


@kernel
def run_ahead(shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray) -> None:
    """This is `take_shortcuts` for callers in Python.

    Reads `shortcuts`, and `X` (features × rows) at `rows`.
    Writes `nodes`, which holds each row's node before and after.
    Requires `rows` to be as long as `nodes`.
    """
    take_shortcuts(shortcuts, X, rows, nodes)
