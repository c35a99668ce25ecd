"""The one rule that sends a row from a node to its children, and the kernels built on it.

A row tries the node's split, and then each surrogate. If none can place it, each child takes its
`share` of the row: a fraction for ID3 and C4.5, and all or nothing for CART. A row that no child
takes, or whose branch had no training rows, stops at the node. Growth and prediction both route
this way.

In this module `X` is features × rows, because a node reads one feature for many rows.
"""

from typing import Any, NamedTuple

import numpy as np

from dtengine.model import lookup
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
from dtengine.runtime.compiled import (
    Array,
    BoolArray,
    FloatArray,
    IndexArray,
    frozen,
    helper,
    integer,
    kernel,
)

UNKNOWN = -1  # no condition could place
STOPPED = -2  # the node is a leaf, or has no child for the branch
LOW_BITS = 0x7FFFFFFF  # tells the compiler that an index does not count from the end
PLACES_PER_ROW = 16  # in a lookup table, at most; a longer one takes more time than it saves

# As in J48, a branch with a smaller share than this gets no part of a row with a missing value.
SMALLEST_SHARE = 1e-6


class Routes(NamedTuple):
    """A tree's shape. A node's children are adjacent, in order of branch."""

    condition: IndexArray  # NONE at a leaf
    first_child: IndexArray
    n_children: IndexArray
    branch: IndexArray  # the branch of its parent that a node hangs on

    @classmethod
    def of(cls, *fields: Array) -> "Routes":
        return cls(*(frozen(np.ascontiguousarray(field, np.int32)) for field in fields))


@helper
def share_taken(known_share: Any, is_fractional: bool) -> Any:
    """A branch's share of the unknown rows, from its share of the known ones.

    It multiplies by a comparison so that it works on arrays as well as on single numbers.
    """
    if is_fractional:
        return known_share * (known_share > SMALLEST_SHARE)
    return 1.0 * (known_share > 0.5 + 1e-12)


def shares_of_unknown(known: FloatArray, parent: IndexArray, is_fractional: bool) -> FloatArray:
    """Each child's share of the rows that no condition can place, from its `known` weight."""
    return share_taken(known / np.bincount(parent, known)[parent], is_fractional)


def shares_in_prediction(
    parent: IndexArray,
    branch: IndexArray,
    share: FloatArray,
    size: FloatArray,
    missing_branch: IndexArray,
    is_fractional: BoolArray | bool,
) -> FloatArray:
    """Each child's share of the rows that its parent's conditions cannot place, in prediction.

    It can differ from `share`: rpart sends such a row by weight in training, but by count here.
    Each array has an element for each child. `missing_branch` is its parent's, or NONE.
    """
    # Fractions too small to count were dropped, so the rest add up to less than 1.
    totals = np.bincount(parent, share)[parent]
    by_size = shares_of_unknown(size, parent, is_fractional=False)
    whole = np.where(missing_branch == NONE, by_size, branch == missing_branch)
    return np.where(is_fractional, share / np.where(totals > 0, totals, 1), whole)


@helper
def _find(ascending: IndexArray, low: int, end: int, value: int) -> int:
    """The position of `value` in `ascending[low:end]` by binary search, or NONE."""
    span = end - low
    while span > 1:  # branch-free, since a jump would be mispredicted half of the time
        half = span >> 1
        low += half * integer(ascending[(low + half) & LOW_BITS] <= value)
        span -= half
    return low if span > 0 and ascending[low] == value else NONE


@helper
def value_of(conditions: Conditions, index: int, X: FloatArray, row: int) -> float:
    """The number that a condition tests in a row: one feature's value, or a weighted sum."""
    if conditions.kind[index] != OBLIQUE:
        return X[conditions.column[index], row]
    total = 0.0
    for term in range(conditions.start[index], conditions.start[index + 1]):
        total += conditions.coefficients[term] * X[conditions.codes[term], row]
    return total


@helper
def branch_of(conditions: Conditions, index: int, X: FloatArray, row: int) -> int:
    """The branch that a row takes by a condition or its surrogates, or UNKNOWN."""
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
    """The child on a branch of a node, or STOPPED if no training row took that branch."""
    first = integer(routes.first_child[node])
    count = routes.n_children[node]
    if branch < count and routes.branch[first + branch] == branch:  # no earlier one is empty
        return first + branch
    child = _find(routes.branch, first, first + count, branch)
    return STOPPED if child == NONE else child


@helper
def child_of(routes: Routes, conditions: Conditions, node: int, X: FloatArray, row: int) -> int:
    """Where a row goes from a node: a child, UNKNOWN or STOPPED."""
    if routes.condition[node] == NONE:
        return STOPPED
    branch = branch_of(conditions, routes.condition[node], X, row)
    return UNKNOWN if branch == UNKNOWN else child_on(routes, node, branch)


@helper
def is_plain_cut(routes: Routes, conditions: Conditions, node: int) -> bool:
    index = routes.condition[node]
    return index != NONE and conditions.kind[index] == THRESHOLD and routes.n_children[node] == 2


@helper
def n_categories_at(routes: Routes, conditions: Conditions, node: int) -> tuple[int, int]:
    """How many categories a node's split names, and the highest code among them plus 1."""
    index = routes.condition[node]
    if index != NONE and conditions.kind[index] == MULTIWAY:
        count = integer(routes.n_children[node])
        return count, integer(routes.branch[routes.first_child[node] + count - 1]) + 1
    if index != NONE and conditions.kind[index] == SUBSET:
        start, end = conditions.start[index], conditions.start[index + 1]
        return end - start, integer(conditions.codes[end - 1]) + 1 if end > start else 0
    return 0, 0


@helper
def fill_lookup(routes: Routes, conditions: Conditions, node: int, table: IndexArray) -> None:
    """Enter the child of each category that a node's split names, counted from its first child."""
    index, first = routes.condition[node], integer(routes.first_child[node])
    lookup.clear(table)
    if conditions.kind[index] == MULTIWAY:
        for child in range(integer(routes.n_children[node])):
            lookup.enter(table, integer(routes.branch[first + child]), child)
        return
    for position in range(conditions.start[index], conditions.start[index + 1]):
        child = child_on(routes, node, integer(conditions.sides[position]))
        lookup.enter(table, integer(conditions.codes[position]), child - first)


@helper
def send(
    routes: Routes,
    conditions: Conditions,
    node: int,
    X: FloatArray,
    rows: IndexArray,
    child: IndexArray,
    room: IndexArray,
) -> None:
    """Write into `child` where each of the `rows` goes from `node`: a child, UNKNOWN or STOPPED.

    For speed, the usual splits have short branch-free loops, which leave other rows to `child_of`.
    `room` is scratch space from `lookup.room_for`.
    """
    index, first = routes.condition[node], routes.first_child[node]
    is_cut, n_left_over = is_plain_cut(routes, conditions, node), len(rows)
    n_named, n_codes = n_categories_at(routes, conditions, node)
    has_lookup = 0 < n_named <= PLACES_PER_ROW * len(rows)
    if is_cut:
        values = X[conditions.column[index]]
        threshold = conditions.threshold[index]
        for sample in range(len(rows)):
            value = values[rows[sample] & LOW_BITS]
            child[sample] = first + (value > threshold) if value == value else UNKNOWN
    elif has_lookup:
        values = X[conditions.column[index]]
        table = room[: lookup.length_for(min(n_codes, PLACES_PER_ROW * len(rows), len(room)))]
        fill_lookup(routes, conditions, node, table)
        for sample in range(len(rows)):
            code = lookup.code_of(values[rows[sample] & LOW_BITS])
            offset, is_found = lookup.find(table, integer(0), len(table) - 1, code)
            child[sample] = first + offset if is_found else UNKNOWN
            n_left_over -= integer(is_found)
    is_begun = is_cut or has_lookup
    if is_cut and conditions.fallback[index] == NONE:  # no surrogate could place the others
        return
    for sample in range(len(rows) if n_left_over else 0):
        if not is_begun or child[sample] == UNKNOWN:
            child[sample] = child_of(routes, conditions, node, X, integer(rows[sample]))


def step(
    routes: Routes, conditions: Conditions, node: int, X: FloatArray, rows: IndexArray
) -> IndexArray:
    """Where each of the `rows` goes from a node. This is `send` for callers in Python."""
    child = np.empty(len(rows), np.int32)
    _step(routes, conditions, node, X, rows, child, lookup.room_for())
    return child


@kernel
def _step(
    routes: Routes,
    conditions: Conditions,
    node: int,
    X: FloatArray,
    rows: IndexArray,
    child: IndexArray,
    room: IndexArray,
) -> None:
    """Send rows one step down from a node.

    Reads `routes`, `conditions`, and `X` at `rows`.
    Writes `child`.
    Requires `child` to be as long as `rows`.
    """
    send(routes, conditions, node, X, rows, child, room)


def by_feature(X: FloatArray) -> FloatArray:
    """A rows × features matrix in the form that the kernels read, if possible without a copy."""
    is_contiguous = X.flags.c_contiguous or X.flags.f_contiguous
    return frozen((X if is_contiguous else np.ascontiguousarray(X)).T)


class LeafAssignments(NamedTuple):
    """Where rows end, in order of row. A row with a missing value can end in several places."""

    rows: IndexArray
    nodes: IndexArray
    fractions: FloatArray

    @property
    def are_whole(self) -> bool:
        """Whether every row ends in one place."""
        return bool(len(self.rows) == self.rows[-1] - self.rows[0] + 1)

    @classmethod
    def with_room(cls, room: int) -> "LeafAssignments":
        return cls(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))


@helper
def walk_row(
    routes: Routes,
    conditions: Conditions,
    share: FloatArray,
    X: FloatArray,
    row: int,
    node: int,
    out: LeafAssignments,
    count: int,
) -> int:
    """Follow one row from `node`, and list where it ends after the first `count` places of `out`.

    Returns the new length of the lists. Their far end is the stack of the fractions of the row that
    are still on their way, so they need a spare place for every node of the tree.
    """
    rows, nodes, fractions = out
    fraction, top = 1.0, len(nodes)
    while True:
        child = child_of(routes, conditions, node, X, row)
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
            if top == len(nodes):
                return count
        node, fraction = nodes[top], fractions[top]
        top += 1


@kernel
def walk(
    routes: Routes,
    conditions: Conditions,
    share: FloatArray,
    X: FloatArray,
    row: int,
    reached: IndexArray,
    out: LeafAssignments,
) -> tuple[int, int]:
    """List every node where each row ends, with the fraction of the row that ends there.

    Reads the tree, `share`, `X` from `row` on, and `reached`, the node that each row starts from.
    Writes `out`, until the rows are done or it is full.
    Requires a spare place in `out` for every node.
    Returns the next row to do and the length of the lists.
    """
    count = integer(0)
    for node in reached:
        if count + len(share) > len(out.nodes):
            break
        count = walk_row(routes, conditions, share, X, row, node, out, count)
        row += 1
    return row, count
