"""The one rule that sends a row from a node to its children, and the loops built on it.

A row tries the node's split, then each surrogate. If none answers, each child takes its `share`
of the row: fractions for ID3 and C4.5, all or nothing for CART. A row that no child takes, or
whose branch had no training rows, stops at the node.

Here `cells` is columns × rows: a node reads one column for many rows.
"""

from typing import Any, NamedTuple

import numpy as np

from dtengine.model.conditions import (
    INTERVALS,
    MULTIWAY,
    NONE,
    OBLIQUE,
    REVERSED,
    SUBSET,
    THRESHOLD,
    Conditions,
)
from dtengine.runtime.compiled import Array, frozen, helper, integer, kernel

UNKNOWN = -1  # no condition answered
STOPPED = -2  # the node is a leaf, or has no child for the branch
LOW_BITS = 0x7FFFFFFF  # tells the compiler that an index does not count from the end
NO_BIT = 62  # the first category code that has none

# As in J48, a branch with a smaller share than this gets no part of a row with a gap.
SMALLEST_SHARE = 1e-6


class Routes(NamedTuple):
    """A tree's shape. A node's children are adjacent, in order of branch."""

    condition: Array  # NONE at a leaf
    first_child: Array
    n_children: Array
    branch: Array  # the branch of its parent that a node hangs on

    @classmethod
    def of(cls, *fields: Array) -> "Routes":
        return cls(*(frozen(np.ascontiguousarray(field, np.int32)) for field in fields))


@helper
def share_taken(known_share: Any, is_fractional: bool) -> Any:
    if is_fractional:
        return known_share * (known_share > SMALLEST_SHARE)
    return 1.0 * (known_share > 0.5 + 1e-12)


def shares_of_unknown(known: Array, parent: Array, is_fractional: bool) -> Array:
    """Each child's share of the rows that no condition answers, from its `known` weight."""
    return share_taken(known / np.bincount(parent, known)[parent], is_fractional)


@helper
def _find(ascending: Array, low: int, end: int, value: int) -> int:
    high = end
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if low < end and ascending[low] == value else NONE


@helper
def value_of(conditions: Conditions, index: int, X: Array, row: int) -> float:
    if conditions.kind[index] != OBLIQUE:
        return X[conditions.column[index], row]
    total = 0.0
    for term in range(conditions.start[index], conditions.start[index + 1]):
        total += conditions.coefficients[term] * X[conditions.codes[term], row]
    return total


@helper
def branch_of(conditions: Conditions, index: int, X: Array, row: int) -> int:
    while index != NONE:
        value = value_of(conditions, index, X, row)
        if value == value:
            kind = conditions.kind[index]
            if kind == MULTIWAY:
                return int(value)
            if kind != SUBSET and kind != INTERVALS:
                return int((value > conditions.threshold[index]) != (kind == REVERSED))
            start, end = conditions.start[index], conditions.start[index + 1]
            if kind == INTERVALS:
                n_below = 0
                for cut in range(start, end):
                    n_below += int(value > conditions.coefficients[cut])
                return n_below
            position = _find(conditions.codes, start, end, int(value))
            if position != NONE:
                return conditions.sides[position]
        index = conditions.fallback[index]
    return UNKNOWN


@helper
def child_on(routes: Routes, node: int, branch: int) -> int:
    first, count = integer(routes.first_child[node]), routes.n_children[node]
    if branch < count and routes.branch[first + branch] == branch:  # no earlier one is empty
        return first + branch
    child = _find(routes.branch, first, first + count, branch)
    return STOPPED if child == NONE else child


@helper
def _child_of(routes: Routes, conditions: Conditions, node: int, X: Array, row: int) -> int:
    if routes.condition[node] == NONE:
        return STOPPED
    branch = branch_of(conditions, routes.condition[node], X, row)
    return UNKNOWN if branch == UNKNOWN else child_on(routes, node, branch)


@helper
def _is_cut(routes: Routes, conditions: Conditions, node: int) -> bool:
    index = routes.condition[node]
    return index != NONE and conditions.kind[index] == THRESHOLD and routes.n_children[node] == 2


@helper
def _category_bits(routes: Routes, conditions: Conditions, node: int) -> tuple[int, int]:
    """For two groups of categories: a bit for each low code that is listed, and for its side."""
    index, listed, sides = routes.condition[node], 0, 0
    if index == NONE or conditions.kind[index] != SUBSET or routes.n_children[node] != 2:
        return 0, 0
    if routes.branch[routes.first_child[node] + 1] != 1:
        return 0, 0
    for position in range(conditions.start[index], conditions.start[index + 1]):
        code, side = integer(conditions.codes[position]), integer(conditions.sides[position])
        if code < NO_BIT and side < 2:
            listed, sides = listed | 1 << code, sides | side << code
    return listed, sides


@helper
def send(
    routes: Routes, conditions: Conditions, node: int, X: Array, rows: Array, child: Array
) -> None:
    """Fill `child` for rows that are all at one node.

    The usual splits have short loops without jumps, which leave the odd rows to `_child_of`.
    """
    index, first = routes.condition[node], routes.first_child[node]
    is_cut, n_left_over = _is_cut(routes, conditions, node), 0
    listed, sides = _category_bits(routes, conditions, node)
    if is_cut:
        values, threshold = X[conditions.column[index]], conditions.threshold[index]
        for entry in range(len(rows)):
            value = values[rows[entry] & LOW_BITS]
            child[entry] = first + (value > threshold) if value == value else UNKNOWN
            n_left_over += int(value != value)
    elif listed:
        values = X[conditions.column[index]]
        for entry in range(len(rows)):
            value = values[rows[entry] & LOW_BITS]
            code = int(value if value < NO_BIT else NO_BIT)
            child[entry] = first + (sides >> code & 1) if listed >> code & 1 else UNKNOWN
            n_left_over += 1 - (listed >> code & 1)
    is_begun = is_cut or listed != 0
    for entry in range(len(rows) if n_left_over or not is_begun else 0):
        if not is_begun or child[entry] == UNKNOWN:
            child[entry] = _child_of(routes, conditions, node, X, integer(rows[entry]))


@kernel
def step(
    routes: Routes, conditions: Conditions, node: int, X: Array, rows: Array, child: Array
) -> None:
    send(routes, conditions, node, X, rows, child)


# A node as `run_ahead` sees it. One that is no plain threshold is its own first child.
SHORTCUT = np.dtype([("column", np.uint32), ("first", np.uint32), ("threshold", np.float64)])
ROWS_ABREAST = 16


@kernel
def fill_shortcuts(routes: Routes, conditions: Conditions, shortcuts: Array) -> None:
    for node in range(len(shortcuts)):
        index, each = routes.condition[node], shortcuts[node]
        each["column"], each["first"], each["threshold"] = 0, node, np.inf
        if _is_cut(routes, conditions, node):
            each["column"], each["first"] = conditions.column[index], routes.first_child[node]
            each["threshold"] = conditions.threshold[index]


@kernel
def run_ahead(shortcuts: Array, X: Array, first: int, nodes: Array) -> None:
    """Move rows on from `nodes` for as long as they meet plain thresholds, and have values.

    Several go abreast, so that the processor need not wait for each step.
    """
    for start in range(0, len(nodes), ROWS_ABREAST):
        mine, moved = nodes[start : start + ROWS_ABREAST], 1
        while moved:
            moved = 0
            for place in range(len(mine)):
                node = mine[place] & LOW_BITS
                each = shortcuts[node]
                value = X[each["column"], (first + start + place) & LOW_BITS]
                child = each["first"] + int(value > each["threshold"])
                mine[place] = child = child if value == value else node
                moved |= child ^ node


class LeafAssignments(NamedTuple):
    """Where rows end, in order of row. A row with a gap can end in several places."""

    rows: Array
    nodes: Array
    fractions: Array


@kernel
def walk(
    routes: Routes,
    conditions: Conditions,
    share: Array,
    X: Array,
    row: int,
    reached: Array,
    out: LeafAssignments,
) -> tuple[int, int]:
    """List where the rows from `row` on end up, which have `reached` some nodes, until the last
    or until the lists are full.

    Returns the next row and the length of the lists. Their far end is the stack of fragments that
    are still on their way, so they need a spare place for every node.
    """
    rows, nodes, fractions = out
    count, capacity = 0, len(nodes)
    for node in reached:
        if count + len(share) > capacity:
            break
        fraction, top = 1.0, capacity
        while True:
            child = _child_of(routes, conditions, node, X, row)
            if child >= 0:
                node = child
                continue
            before = top
            if child == UNKNOWN:
                first = routes.first_child[node]
                for child in range(first, first + routes.n_children[node]):
                    if share[child] > 0:
                        top -= 1
                        nodes[top], fractions[top] = child, fraction * share[child]
            if top == before:
                rows[count], nodes[count], fractions[count] = row, node, fraction
                count += 1
                if top == capacity:
                    break
            node, fraction = nodes[top], fractions[top]
            top += 1
        row += 1
    return row, count
