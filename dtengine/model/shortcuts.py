"""A compact copy of a tree's commonest splits, which takes most rows to their leaves quickly.

It covers thresholds and splits by category. A row that meets any other split, or whose value the
copy cannot place, takes that one step by the full rule in `routing` and then goes on here. Only a
row that must be divided among several branches is left above its leaves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtengine.model import lookup
from dtengine.model.columns import Column
from dtengine.model.conditions import MULTIWAY, NONE, Conditions
from dtengine.model.routing import (
    LOW_BITS,
    UNKNOWN,
    Routes,
    child_of,
    fill_lookup,
    is_plain_cut,
    n_categories_at,
)
from dtengine.runtime.compiled import (
    BoolArray,
    FloatArray,
    IndexArray,
    RecordArray,
    frozen,
    helper,
    integer,
    kernel,
    loop_helper,
)

# A node without a shortcut is its own first child, and no value is above its threshold.
CUT = np.dtype([("column", np.uint32), ("first", np.uint32), ("threshold", np.float64)])
# Where a node's table lies, as `lookup.find` takes it. A node without one has zeros, and so finds
# the first entry, which gives the number 0 to the code 0.
TABLE = np.dtype([("start", np.uint32), ("mask", np.uint32)])
# A table has a place for every code, unless that takes more than this.
PLACES_PER_CATEGORY, PLACES_IN_ANY_TABLE = 3, 16
ROWS_ABREAST = 512
STEPS_AT_ONCE = 4  # between two looks for the rows that have stopped


class Shortcuts(NamedTuple):
    routes: Routes
    conditions: Conditions
    share: FloatArray  # each node's, of the rows that its parent's conditions cannot place
    cuts: RecordArray  # one for each node
    tables: RecordArray  # likewise, or empty if no split needs one
    entries: IndexArray  # of all the tables

    @classmethod
    def of(
        cls, columns: Sequence[Column], routes: Routes, conditions: Conditions, share: FloatArray
    ) -> "Shortcuts":
        has_two = np.array([len(column.categories) == 2 for column in columns])
        cuts, tables = np.empty(len(share), CUT), np.empty(len(share), TABLE)
        n_entries = _write_cuts(routes, conditions, has_two, cuts, tables)
        entries = np.zeros(n_entries, np.int32)
        if n_entries > 1:
            _fill_tables(routes, conditions, tables, entries)
        tables = tables if n_entries > 1 else np.empty(0, TABLE)
        return cls(routes, conditions, frozen(share), cuts, tables, entries)


@helper
def _parts_two_categories(
    routes: Routes, conditions: Conditions, has_two: BoolArray, node: int
) -> bool:
    """Whether the feature has only the codes 0 and 1, and they go to the two children in turn."""
    n_named, n_codes = n_categories_at(routes, conditions, node)
    index, first = routes.condition[node], routes.first_child[node]
    if not (
        n_named == n_codes == routes.n_children[node] == 2 and has_two[conditions.column[index]]
    ):
        return False
    if conditions.kind[index] == MULTIWAY:
        return True
    sides = conditions.sides[conditions.start[index] :]
    return sides[0] == routes.branch[first] and sides[1] == routes.branch[first + 1]


@kernel
def _write_cuts(
    routes: Routes,
    conditions: Conditions,
    has_two: BoolArray,
    cuts: RecordArray,
    tables: RecordArray,
) -> int:
    """Write each node's `CUT` and `TABLE`. Returns the number of entries that the tables need.

    `has_two` marks the features with two categories. A threshold parts those quicker than a table.
    """
    n_entries = 1
    for node in range(len(cuts)):
        index, cut, table = routes.condition[node], cuts[node], tables[node]
        is_pair = _parts_two_categories(routes, conditions, has_two, node)
        is_cut = is_pair or is_plain_cut(routes, conditions, node)
        n_named, n_codes = n_categories_at(routes, conditions, node)
        length = lookup.length_for(
            min(n_codes, max(PLACES_PER_CATEGORY * n_named, PLACES_IN_ANY_TABLE))
        )
        has_table = n_named > 0 and not is_pair and n_entries + length <= LOW_BITS
        cut["column"] = conditions.column[index] if is_cut or has_table else 0
        cut["first"] = routes.first_child[node] if is_cut or has_table else node
        cut["threshold"] = 0.5 if is_pair else conditions.threshold[index] if is_cut else np.inf
        table["start"], table["mask"] = (n_entries, length - 1) if has_table else (0, 0)
        n_entries += length if has_table else 0
    return n_entries


@kernel
def _fill_tables(
    routes: Routes, conditions: Conditions, tables: RecordArray, entries: IndexArray
) -> None:
    """Write the `entries`, which must be as many as `_write_cuts` has counted for the `tables`."""
    for node in range(len(tables)):
        start, mask = integer(tables[node]["start"]), integer(tables[node]["mask"])
        if mask:
            fill_lookup(routes, conditions, node, entries[start : start + mask + 1])


def room_for_moving_rows() -> IndexArray:
    return np.empty((5, ROWS_ABREAST), np.uint32)


@helper
def _step_down(
    shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray, reached: IndexArray
) -> None:
    """Write into `reached` where one shortcut takes each of the `rows` from its node.

    No jump depends on the side that a row takes, so the processor works on many rows at a time.
    """
    for place in range(len(rows)):
        node = nodes[place]
        cut = shortcuts.cuts[node]
        value = X[cut["column"], rows[place]]
        offset, is_placed = integer(value > cut["threshold"]), value == value
        if len(shortcuts.tables):
            table = shortcuts.tables[node]
            start, mask = integer(table["start"]), integer(table["mask"])
            code = lookup.code_of(value) & (-mask >> 63)  # 0 without a table
            found, is_found = lookup.find(shortcuts.entries, start, mask, code)
            offset, is_placed = offset + found, is_placed and is_found
        reached[place] = cut["first"] + offset if is_placed else node


@loop_helper
def _step_by_full_rule(
    shortcuts: Shortcuts, X: FloatArray, row: int, node: int
) -> tuple[int, bool]:
    """Move a row on while it stays whole. Returns its node, and whether a shortcut starts there."""
    routes = shortcuts.routes
    while True:
        child = child_of(routes, shortcuts.conditions, node, X, row)
        if child == UNKNOWN:
            first = integer(routes.first_child[node])
            for each in range(first, first + routes.n_children[node]):
                child = each if shortcuts.share[each] == 1 else child
        if child < 0:
            return node, False
        node = child
        if shortcuts.cuts[node]["first"] != node:
            return node, True


@loop_helper
def _go_abreast(
    shortcuts: Shortcuts, X: FloatArray, count: int, nodes: IndexArray, moving: IndexArray
) -> None:
    """Move the first `count` rows that `moving` lists, for as long as shortcuts can place them."""
    places, rows, reached, halfway = moving[0], moving[1], moving[2], moving[3]
    while count:
        for _ in range(STEPS_AT_ONCE // 2):
            _step_down(shortcuts, X, rows[:count], reached, halfway)
            _step_down(shortcuts, X, rows[:count], halfway, reached)
        n_listed, count = count, 0
        for index in range(n_listed):
            place, row, node = places[index], rows[index], reached[index]
            goes_on = (node != halfway[index]) & (shortcuts.cuts[node]["first"] != node)
            nodes[place], kept = node, count & LOW_BITS
            places[kept], rows[kept], reached[kept] = place, row, node
            count += int(goes_on)


@loop_helper
def take_shortcuts(
    shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray, moving: IndexArray
) -> bool:
    """Move each of the `rows` down from its place in `nodes`, until it stops or must be divided.

    Returns whether all have reached leaves. `moving` is scratch space, for lists of the rows.
    """
    condition, are_at_leaves = shortcuts.routes.condition, True
    places, own_rows, reached, unfinished = moving[0], moving[1], moving[2], moving[4]
    for start in range(0, len(nodes), len(places)):
        count = min(len(places), len(nodes) - start)
        for index in range(count):
            unfinished[index] = start + index
        while count:
            for index in range(count):
                places[index] = place = unfinished[index]
                own_rows[index], reached[index] = rows[place], nodes[place]
            _go_abreast(shortcuts, X, count, nodes, moving)
            n_listed, count = count, 0
            for place in unfinished[:n_listed]:
                if condition[nodes[place] & LOW_BITS] != NONE:
                    row = integer(rows[place])
                    nodes[place], goes_on = _step_by_full_rule(shortcuts, X, row, nodes[place])
                    unfinished[count] = place
                    count += int(goes_on)
                    are_at_leaves &= goes_on or condition[nodes[place]] == NONE
    return are_at_leaves


@kernel
def run_ahead(
    shortcuts: Shortcuts, X: FloatArray, rows: IndexArray, nodes: IndexArray, moving: IndexArray
) -> bool:
    """This is `take_shortcuts` for callers in Python.

    Reads `shortcuts`, and `X` (features × rows) at `rows`.
    Writes `nodes`, which holds each row's node before and after.
    Requires `rows` to be as long as `nodes`, and `moving` to come from `room_for_moving_rows`.
    """
    return take_shortcuts(shortcuts, X, rows, nodes, moving)
