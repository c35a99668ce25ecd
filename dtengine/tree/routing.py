"""The one rule that sends a row from a node to its children, and the loops built on it.

A row tries the node's split, then each surrogate. If none answers, each child takes its `share`
of the row: fractions for ID3 and C4.5, all or nothing for CART. A row that no child takes, or
whose branch had no training rows, stops at the node.

Here `cells` is columns × rows: a node reads one column for many rows.
"""

from typing import Any, NamedTuple

import numpy as np

from dtengine.compiled import Array, frozen, helper, integer, kernel
from dtengine.tree.conditions import (
    MULTIWAY,
    NONE,
    OBLIQUE,
    REVERSED,
    SUBSET,
    THRESHOLD,
    Conditions,
)

UNKNOWN = -1  # no condition answered
STOPPED = -2  # the node is a leaf, or has no child for the branch
NO_ROOM = -1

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


def _share_taken(known_share: Any, blends: bool) -> Any:
    if blends:
        return known_share * (known_share > SMALLEST_SHARE)
    return 1.0 * (known_share > 0.5 + 1e-12)


_one_share_taken = helper(_share_taken)


def shares_of_unknown(known: Array, parent: Array, blends: bool) -> Array:
    """Each child's share of the rows that no condition answers, from its `known` weight."""
    return _share_taken(known / np.bincount(parent, known)[parent], blends)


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


@kernel
def step(
    routes: Routes, conditions: Conditions, cells: Array, bounds: Array, rows: Array, child: Array
) -> None:
    """Fill `child` for rows that are grouped by node."""
    for node in range(len(bounds) - 1):
        index, first = routes.condition[node], routes.first_child[node]
        is_cut = (
            index != NONE and conditions.kind[index] == THRESHOLD and routes.n_children[node] == 2
        )
        if is_cut:  # in a loop this short, the processor fetches many rows' values at once
            values, threshold = cells[conditions.column[index]], conditions.threshold[index]
            for entry in range(bounds[node], bounds[node + 1]):
                value = values[rows[entry]]
                child[entry] = first + (value > threshold) if value == value else UNKNOWN
        for entry in range(bounds[node], bounds[node + 1]):
            if not is_cut or child[entry] == UNKNOWN:
                child[entry] = _child_of(routes, conditions, node, cells, integer(rows[entry]))


@kernel
def walk(
    routes: Routes,
    conditions: Conditions,
    share: Array,
    cells: Array,
    row: int,
    end: int,
    rows: Array,
    nodes: Array,
    fractions: Array,
) -> tuple[int, int]:
    """List where rows end up, as (row, node, fraction), until `end` or until the lists are full.

    Returns the next row and the length of the lists. Their far end is the stack of fragments that
    are still on their way, so they need a spare place for every node.
    """
    count, capacity = 0, len(nodes)
    while row < end and count + len(share) <= capacity:
        node, fraction, top = integer(0), 1.0, capacity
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


class Piles(NamedTuple):
    """A stack of groups of weighted rows. Pile i is rows[start[i]:start[i + 1]]."""

    rows: Array
    weights: Array
    answers: Array  # scratch, a place for each row
    start: Array
    node: Array  # where the pile has come to, or STOPPED for a place with no node
    branch: Array  # the branch that it came down, or UNKNOWN for rows that stopped at the parent
    share: Array
    known: Array  # scratch, a place for each branch; all zero between calls
    cursor: Array  # likewise


@helper
def _divide(
    routes: Routes, conditions: Conditions, cells: Array, blends: bool, piles: Piles, pile: int
) -> int:
    node, start, end = piles.node[pile], piles.start[pile], piles.start[pile + 1]
    condition = routes.condition[node]
    height, n_unknown, total = pile, 0, 0.0
    for entry in range(start, end):
        row = integer(piles.rows[entry])
        branch = _branch_of(conditions, condition, cells, row)
        piles.answers[entry] = branch
        if branch == UNKNOWN:
            n_unknown += 1
            continue
        if piles.cursor[branch] == 0:
            piles.branch[height] = branch
            height += 1
        piles.cursor[branch] += 1
        if not np.isnan(_value_of(conditions, condition, cells, row)):  # not placed by a surrogate
            piles.known[branch] += piles.weights[entry]
            total += piles.weights[entry]
    n_branches = height - pile
    if end + (end - start) + n_unknown * n_branches > len(piles.rows):
        return NO_ROOM

    # The new piles are built above the old one, then slid down over it.
    size, is_taken = 0, False
    for new in range(pile, height):
        branch = piles.branch[new]
        share = _one_share_taken(piles.known[branch] / total, blends)
        is_taken |= share > 0
        piles.node[new], piles.share[new] = _child_on(routes, node, branch), share
        piles.start[new] = start + size
        count = piles.cursor[branch]
        piles.cursor[branch] = end + size
        size += count + (n_unknown if share > 0 else 0)
    stopped = end + size
    if n_unknown and not is_taken:
        piles.node[height], piles.branch[height] = STOPPED, UNKNOWN
        piles.start[height] = start + size
        size += n_unknown
        height += 1
    piles.start[height] = start + size

    for entry in range(start, end):
        row, weight, branch = piles.rows[entry], piles.weights[entry], piles.answers[entry]
        if branch != UNKNOWN:
            place = piles.cursor[branch]
            piles.rows[place], piles.weights[place] = row, weight
            piles.cursor[branch] += 1
        elif not is_taken:
            piles.rows[stopped], piles.weights[stopped] = row, weight
            stopped += 1
        else:
            for new in range(pile, pile + n_branches):
                if piles.share[new] > 0:
                    place = piles.cursor[piles.branch[new]]
                    piles.rows[place], piles.weights[place] = row, weight * piles.share[new]
                    piles.cursor[piles.branch[new]] += 1
    for entry in range(size):
        piles.rows[start + entry] = piles.rows[end + entry]
        piles.weights[start + entry] = piles.weights[end + entry]
    for new in range(pile, pile + n_branches):
        piles.known[piles.branch[new]], piles.cursor[piles.branch[new]] = 0.0, 0
    return height


@kernel
def pour(
    routes: Routes,
    conditions: Conditions,
    cells: Array,
    outcome: Array,
    blends: bool,
    piles: Piles,
    one_step: bool,
    nodes: Array,
    stats: Array,
) -> int:
    """Send pile 0 down from its node, taking the shares of unknown rows from the pile itself.

    With `one_step`, leave the children's piles and return their number. Otherwise list each place
    where rows end in `nodes`, with its class weights in `stats`, and return that number.
    """
    height, count = integer(1), 0
    while height > 0:
        pile = height - 1
        node = piles.node[pile]
        if node != STOPPED and routes.condition[node] != NONE:
            if height + len(piles.known) + 1 >= len(piles.start):
                return NO_ROOM
            height = _divide(routes, conditions, cells, blends, piles, pile)
            if height == NO_ROOM or one_step:
                return height
            continue
        if count == len(nodes):
            return NO_ROOM
        nodes[count] = node
        for label in range(stats.shape[1]):
            stats[count, label] = 0.0
        for entry in range(piles.start[pile], piles.start[height]):
            stats[count, int(outcome[piles.rows[entry]])] += piles.weights[entry]
        count += 1
        height = pile
    return count
