"""The one rule that sends a row from a node to its children, and the loops built on it.

A row tries the node's split, then each surrogate. If none answers, each child takes its `share`
of the row: fractions for ID3 and C4.5, all or nothing for CART. A row that no child takes, or
whose branch had no training rows, stops at the node.

Here `cells` is columns × rows: a node reads one column for many rows.
"""

from typing import Any, NamedTuple

import numpy as np

from dtengine.model.conditions import (
    MULTIWAY,
    NONE,
    OBLIQUE,
    REVERSED,
    SUBSET,
    THRESHOLD,
    Conditions,
)
from dtengine.runtime.compiled import Array, frozen, helper, integer, kernel, steady_kernel

UNKNOWN = -1  # no condition answered
STOPPED = -2  # the node is a leaf, or has no child for the branch
NO_ROOM = -1
LOW_BITS = 0x7FFFFFFF  # tells the compiler that an index does not count from the end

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
def _value_of(conditions: Conditions, index: int, cells: Array, row: int) -> float:
    if conditions.kind[index] != OBLIQUE:
        return cells[conditions.column[index], row]
    total = 0.0
    for term in range(conditions.start[index], conditions.start[index + 1]):
        total += conditions.coefficients[term] * cells[conditions.codes[term], row]
    return total


@helper
def _branch_of(conditions: Conditions, index: int, cells: Array, row: int) -> int:
    while index != NONE:
        value = _value_of(conditions, index, cells, row)
        if value == value:
            kind = conditions.kind[index]
            if kind == MULTIWAY:
                return int(value)
            if kind != SUBSET:
                return int((value > conditions.threshold[index]) != (kind == REVERSED))
            start, end = conditions.start[index], conditions.start[index + 1]
            position = _find(conditions.codes, start, end, int(value))
            if position != NONE:
                return conditions.sides[position]
        index = conditions.fallback[index]
    return UNKNOWN


@helper
def _child_on(routes: Routes, node: int, branch: int) -> int:
    first, count = integer(routes.first_child[node]), routes.n_children[node]
    if branch < count and routes.branch[first + branch] == branch:  # no earlier one is empty
        return first + branch
    child = _find(routes.branch, first, first + count, branch)
    return STOPPED if child == NONE else child


@helper
def _child_of(routes: Routes, conditions: Conditions, node: int, cells: Array, row: int) -> int:
    if routes.condition[node] == NONE:
        return STOPPED
    branch = _branch_of(conditions, routes.condition[node], cells, row)
    return UNKNOWN if branch == UNKNOWN else _child_on(routes, node, branch)


@helper
def _is_cut(routes: Routes, conditions: Conditions, node: int) -> bool:
    index = routes.condition[node]
    return index != NONE and conditions.kind[index] == THRESHOLD and routes.n_children[node] == 2


@helper
def send(
    routes: Routes, conditions: Conditions, node: int, cells: Array, rows: Array, child: Array
) -> None:
    """Fill `child` for rows that are all at one node."""
    index, first = routes.condition[node], routes.first_child[node]
    is_cut = _is_cut(routes, conditions, node)
    n_left_over = len(rows)
    if is_cut:  # in a loop this short, the processor fetches many rows' values at once
        values, threshold, n_left_over = (
            cells[conditions.column[index]],
            conditions.threshold[index],
            0,
        )
        for entry in range(len(rows)):
            value = values[rows[entry] & LOW_BITS]
            child[entry] = first + (value > threshold) if value == value else UNKNOWN
            n_left_over += int(value != value)
    for entry in range(len(rows) if n_left_over else 0):
        if not is_cut or child[entry] == UNKNOWN:
            child[entry] = _child_of(routes, conditions, node, cells, integer(rows[entry]))


@kernel
def step(
    routes: Routes, conditions: Conditions, node: int, cells: Array, rows: Array, child: Array
) -> None:
    send(routes, conditions, node, cells, rows, child)


# A node as `run_ahead` sees it. One that is no plain threshold is its own first child.
SHORTCUT = np.dtype([("column", np.uint32), ("first", np.uint32), ("threshold", np.float64)])
ROWS_ABREAST = 16


@kernel
def fill_shortcuts(routes: Routes, conditions: Conditions, shortcuts: Array) -> None:
    for node in range(len(shortcuts)):
        index, each = routes.condition[node], shortcuts[node]
        each["column"], each["first"], each["threshold"] = 0, node, np.inf
        if _is_cut(routes, conditions, node):
            each["column"], each["threshold"] = (
                conditions.column[index],
                conditions.threshold[index],
            )
            each["first"] = routes.first_child[node]


@kernel
def run_ahead(shortcuts: Array, cells: Array, first: int, nodes: Array) -> None:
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
                value = cells[each["column"], (first + start + place) & LOW_BITS]
                child = each["first"] + int(value > each["threshold"])
                mine[place] = child = child if value == value else node
                moved |= child ^ node


class Arrivals(NamedTuple):
    """Where rows end, in order of row. A row with a gap can end in several places."""

    rows: Array
    nodes: Array
    fractions: Array


@kernel
def walk(
    routes: Routes,
    conditions: Conditions,
    share: Array,
    cells: Array,
    row: int,
    reached: Array,
    out: Arrivals,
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
            child = _child_of(routes, conditions, node, cells, row)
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


class RowGroups(NamedTuple):
    """A stack of groups of weighted rows. Group i is rows[start[i]:start[i + 1]]."""

    rows: Array
    weights: Array
    answers: Array  # scratch, a place for each row
    start: Array
    node: Array  # where the group has come to, or STOPPED for a place with no node
    branch: Array  # the branch that it came down, or UNKNOWN for rows that stopped at the parent
    share: Array
    known: Array  # scratch, a place for each branch; all zero between calls
    cursor: Array  # likewise


class Course(NamedTuple):
    """A tree, and the training rows that are sent down it again."""

    routes: Routes
    conditions: Conditions
    is_fractional: bool
    cells: Array
    outcome: Array


@helper
def _divide(course: Course, groups: RowGroups, group: int) -> int:
    routes, conditions, is_fractional, cells, _ = course
    node, start, end = groups.node[group], groups.start[group], groups.start[group + 1]
    condition = routes.condition[node]
    height, n_unknown, total = group, 0, 0.0
    for entry in range(start, end):
        row = integer(groups.rows[entry])
        branch = _branch_of(conditions, condition, cells, row)
        groups.answers[entry] = branch
        if branch == UNKNOWN:
            n_unknown += 1
            continue
        if groups.cursor[branch] == 0:
            groups.branch[height] = branch
            height += 1
        groups.cursor[branch] += 1
        if not np.isnan(_value_of(conditions, condition, cells, row)):  # not placed by a surrogate
            groups.known[branch] += groups.weights[entry]
            total += groups.weights[entry]
    n_branches = height - group
    if end + (end - start) + n_unknown * n_branches > len(groups.rows):
        return NO_ROOM

    # The new groups are built above the old one, then slid down over it.
    size, is_taken = 0, False
    for new in range(group, height):
        branch = groups.branch[new]
        share = share_taken(groups.known[branch] / total, is_fractional)
        is_taken |= share > 0
        groups.node[new], groups.share[new] = _child_on(routes, node, branch), share
        groups.start[new] = start + size
        count = groups.cursor[branch]
        groups.cursor[branch] = end + size
        size += count + (n_unknown if share > 0 else 0)
    stopped = end + size
    if n_unknown and not is_taken:
        groups.node[height], groups.branch[height] = STOPPED, UNKNOWN
        groups.start[height] = start + size
        size += n_unknown
        height += 1
    groups.start[height] = start + size

    for entry in range(start, end):
        row, weight, branch = groups.rows[entry], groups.weights[entry], groups.answers[entry]
        if branch != UNKNOWN:
            place = groups.cursor[branch]
            groups.rows[place], groups.weights[place] = row, weight
            groups.cursor[branch] += 1
        elif not is_taken:
            groups.rows[stopped], groups.weights[stopped] = row, weight
            stopped += 1
        else:
            for new in range(group, group + n_branches):
                if groups.share[new] > 0:
                    place = groups.cursor[groups.branch[new]]
                    groups.rows[place], groups.weights[place] = row, weight * groups.share[new]
                    groups.cursor[groups.branch[new]] += 1
    for entry in range(size):
        groups.rows[start + entry] = groups.rows[end + entry]
        groups.weights[start + entry] = groups.weights[end + entry]
    for new in range(group, group + n_branches):
        groups.known[groups.branch[new]], groups.cursor[groups.branch[new]] = 0.0, 0
    return height


@steady_kernel
def redistribute(
    course: Course, groups: RowGroups, one_step: bool, nodes: Array, stats: Array
) -> int:
    """Send group 0 down from its node, taking the shares of unknown rows from the group itself.

    With `one_step`, leave the children's groups and return their number. Otherwise list each place
    where rows end in `nodes`, with its class weights in `stats`, and return that number.
    """
    height, count = integer(1), 0
    while height > 0:
        group = height - 1
        node = groups.node[group]
        if node != STOPPED and course.routes.condition[node] != NONE:
            if height + len(groups.known) + 1 >= len(groups.start):
                return NO_ROOM
            height = _divide(course, groups, group)
            if height == NO_ROOM or one_step:
                return height
            continue
        if count == len(nodes):
            return NO_ROOM
        nodes[count] = node
        for label in range(stats.shape[1]):
            stats[count, label] = 0.0
        for entry in range(groups.start[group], groups.start[height]):
            stats[count, int(course.outcome[groups.rows[entry]])] += groups.weights[entry]
        count += 1
        height = group
    return count
