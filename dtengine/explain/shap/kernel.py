"""One tree's SHAP values, in one walk over its nodes for a block of rows.

Let each column be present with probability t. A column's Shapley value is the integral over t of
what its presence adds to the expected answer (Owen, 1972). That is a polynomial in t, so a few
Gauss-Legendre points give it exactly, and a node costs that many steps, not the depth squared.

At a node, let p be the chance that its column is present, given that the row came this far. A child
then gets `cover + p × (taken - cover)` of the row. Every term is bounded, so depth loses no digits.
The rows are the innermost axis everywhere, which lets the processor take several at a time.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model import routing
from dtengine.model.conditions import NONE, Conditions
from dtengine.model.routing import STOPPED, UNKNOWN, Routes
from dtengine.runtime.compiled import Array, helper, integer, unchecked_kernel

TINY = 1e-300  # where no part of a row can come, p is 0 and not 0 / 0


class Game(NamedTuple):
    """One tree as the walk reads it, or several end to end."""

    roots: Array
    first_outputs: Array  # that each tree adds to
    routes: Routes
    alone: Conditions  # without their surrogates, to see which one answers
    fallback: Array
    share: Array  # of a row that no condition answers
    cover: Array  # a node's share of a row whose column is absent
    outputs_by_node: Array  # nodes × outputs
    term_columns: Array  # nodes × terms, as in `Lines`
    slopes: Array
    centres: Array
    points: Array  # the values of t
    weights: Array  # of the points, over t × (1 - t)


class ShapScratch(NamedTuple):
    """The last axis is the block's rows. From `node` on, the first is the level of the path."""

    rows: Array
    lift: Array  # taken - cover, of one child
    credit: Array
    present: Array  # by column: the part of the row that its splits on the path let through
    absent: Array  # likewise, the product of their covers
    node: Array
    next_child: Array  # counts down; one past the last child stands for the rows that stop here
    goes: Array  # a child, UNKNOWN or STOPPED
    player: Array  # the column that places the row
    was_present: Array  # that column's `present` above this node
    was_absent: Array
    reach: Array  # by point: the expected part of the row that comes here
    chance: Array  # by point: p
    without: Array  # by output and point: the expected answer below, if the column is absent
    gain: Array  # and what its presence adds to that

    @classmethod
    def of(cls, levels: int, columns: int, outputs: int, points: int, rows: int) -> "ShapScratch":
        return cls(
            np.empty(rows, np.int32),
            *np.empty((2, rows)),
            *np.ones((2, columns, rows)),
            *np.empty((2, levels), np.int64),
            *np.empty((2, levels, rows), np.int32),
            *np.empty((2, levels, rows)),
            *np.ones((2, levels, points, rows)),
            *np.empty((2, levels, outputs, points, rows)),
        )


@helper
def _route(game: Game, work: ShapScratch, level: int, X: Array, n: int) -> bool:
    """Fill `goes` and `player`. Returns whether any row stops here."""
    routes, node = game.routes, work.node[level]
    goes, player, own = work.goes[level], work.player[level], routes.condition[node]
    routing.send(routes, game.alone, node, X, work.rows[:n], goes)
    n_unplaced = 0
    for row in range(n):
        player[row] = game.alone.column[own]
        n_unplaced += int(goes[row] < 0)
    if not n_unplaced:
        return False
    first, shared, any_stops = routes.first_child[node], 0.0, False
    for child in range(first, first + routes.n_children[node]):
        shared += game.share[child]
    for row in range(n):
        index = integer(game.fallback[own])
        while goes[row] == UNKNOWN and index != NONE:
            branch = routing.branch_of(game.alone, index, X, integer(work.rows[row]))
            if branch != UNKNOWN:
                goes[row] = routing.child_on(routes, node, branch)
                player[row] = game.alone.column[index]
            index = integer(game.fallback[index])
        if goes[row] == UNKNOWN and not shared:
            goes[row] = STOPPED
        any_stops |= goes[row] == STOPPED
    return any_stops


@helper
def _weigh(game: Game, work: ShapScratch, level: int, n: int) -> None:
    """Fill `chance` for the level's players."""
    player, present, absent = work.player[level], work.was_present[level], work.was_absent[level]
    for row in range(n):
        column = player[row] & routing.LOW_BITS
        present[row], absent[row] = work.present[column, row], work.absent[column, row]
    for point in range(len(game.points)):
        t, chance = game.points[point], work.chance[level, point]
        for row in range(n):
            chance[row] = t * present[row] / (t * present[row] + (1 - t) * absent[row] + TINY)


@helper
def _lift(game: Game, work: ShapScratch, level: int, child: int, n: int) -> float:
    """Fill `lift` for a child, or for STOPPED. Returns its cover."""
    cover, share = (0.0, 0.0) if child == STOPPED else (game.cover[child], game.share[child])
    goes, lift = work.goes[level], work.lift
    for row in range(n):
        lift[row] = (1.0 if goes[row] == child else share if goes[row] == UNKNOWN else 0.0) - cover
    return cover


@helper
def _start(game: Game, work: ShapScratch, level: int, output: int, answer: float, n: int) -> None:
    """Give every point the first one's `gain`, and `answer` for `without`."""
    gains = work.gain[level, output]
    for point in range(len(game.points)):
        without = work.without[level, output, point]
        for row in range(n):
            without[row] = answer
    for point in range(1, len(game.points)):
        first, gain = gains[0], gains[point]
        for row in range(n):
            gain[row] = first[row]


@helper
def _is_plain_leaf(game: Game, node: int) -> bool:
    return game.routes.condition[node] == NONE and not game.slopes.shape[1]


@helper
def _open(game: Game, work: ShapScratch, level: int, X: Array, n: int) -> None:
    """Start a split with its plain leaves, whose answers are the same at every point."""
    node = work.node[level]
    first = integer(game.routes.first_child[node])
    end = first + game.routes.n_children[node]
    work.next_child[level] = end if _route(game, work, level, X, n) else end - 1
    _weigh(game, work, level, n)
    for output in range(game.outputs_by_node.shape[1]):
        gain, lift, without = work.gain[level, output, 0], work.lift, 0.0
        for row in range(n):
            gain[row] = 0.0
        for child in range(first, end):
            if _is_plain_leaf(game, child):
                answer = game.outputs_by_node[child, output]
                without += _lift(game, work, level, child, n) * answer
                for row in range(n):
                    gain[row] += lift[row] * answer
        _start(game, work, level, output, without, n)


@helper
def _descend(game: Game, work: ShapScratch, level: int, child: int, n: int) -> None:
    cover, lift, player = _lift(game, work, level, child, n), work.lift, work.player[level]
    for row in range(n):
        column = player[row] & routing.LOW_BITS
        work.present[column, row] = work.was_present[level, row] * (cover + lift[row])
        work.absent[column, row] = work.was_absent[level, row] * cover
    for point in range(len(game.points)):
        above, below = work.reach[level, point], work.reach[level + 1, point]
        chance = work.chance[level, point]
        for row in range(n):
            below[row] = above[row] * (cover + chance[row] * lift[row])


@helper
def _ascend(game: Game, work: ShapScratch, level: int, child: int, n: int) -> None:
    """Add the expected answer of a child, which the level below holds, to its parent's."""
    cover, lift, player = _lift(game, work, level, child, n), work.lift, work.player[level]
    for row in range(n):
        column = player[row] & routing.LOW_BITS
        work.present[column, row] = work.was_present[level, row]
        work.absent[column, row] = work.was_absent[level, row]
    for output in range(game.outputs_by_node.shape[1]):
        for point in range(len(game.points)):
            below = work.without[level + 1, output, point]
            without, gain = work.without[level, output, point], work.gain[level, output, point]
            for row in range(n):
                without[row] += cover * below[row]
                gain[row] += lift[row] * below[row]


@helper
def _settle(game: Game, work: ShapScratch, level: int, n: int, values: Array) -> None:
    """Credit the players with their `gain`, and leave the whole expected answer in `without`."""
    credit, player = work.credit, work.player[level]
    for output in range(game.outputs_by_node.shape[1]):
        for row in range(n):
            credit[row] = 0.0
        for point in range(len(game.points)):
            reach, chance = work.reach[level, point], work.chance[level, point]
            without, gain = work.without[level, output, point], work.gain[level, output, point]
            weight = game.weights[point]
            for row in range(n):
                credit[row] += weight * reach[row] * chance[row] * (1 - chance[row]) * gain[row]
            for row in range(n):
                without[row] += chance[row] * gain[row]
        for row in range(n):
            values[output, player[row] & routing.LOW_BITS, row] += credit[row]


@helper
def _end(game: Game, work: ShapScratch, level: int, X: Array, n: int, values: Array) -> None:
    """Answer as a leaf. A term of a formula counts only if its column is present."""
    node = work.node[level]
    for output in range(game.outputs_by_node.shape[1]):
        work.without[level, output] = game.outputs_by_node[node, output]
    for term in range(game.slopes.shape[1]):
        column, slope = game.term_columns[node, term], game.slopes[node, term]
        if not slope:
            continue
        for row in range(n):
            offset = X[column, work.rows[row]] - game.centres[node, term]
            work.player[level, row] = column
            work.gain[level, 0, :, row] = slope * offset if np.isfinite(offset) else 0.0
        _weigh(game, work, level, n)
        _settle(game, work, level, n, values)


@helper
def _child_at(game: Game, work: ShapScratch, level: int) -> int:
    """The child that `next_child` names, STOPPED for the rows that stop, or NONE after all."""
    node, child = work.node[level], work.next_child[level]
    place = child - game.routes.first_child[node]
    return NONE if place < 0 else STOPPED if place == game.routes.n_children[node] else child


@helper
def _walk(
    game: Game, root: int, work: ShapScratch, X: Array, first_row: int, n: int, values: Array
) -> None:
    for row in range(n):
        work.rows[row] = first_row + row
    level, is_new, stops = integer(0), True, False
    work.node[0] = root
    while level >= 0:
        if is_new and (stops or game.routes.condition[work.node[level]] == NONE):
            _end(game, work, level, X, n, values)
        else:
            if is_new:
                _open(game, work, level, X, n)
            child = _child_at(game, work, level)
            while child >= 0 and _is_plain_leaf(game, child):
                work.next_child[level] -= 1
                child = _child_at(game, work, level)
            if child != NONE:
                _descend(game, work, level, child, n)
                stops = child == STOPPED
                work.node[level + 1] = work.node[level] if stops else child
                level, is_new = level + 1, True
                continue
            _settle(game, work, level, n, values)
        level, is_new = level - 1, False
        if level >= 0:
            _ascend(game, work, level, _child_at(game, work, level), n)
            work.next_child[level] -= 1


@unchecked_kernel
def add_trees(game: Game, work: ShapScratch, X: Array, blocks: Array) -> None:
    """`cells` is columns × rows. `blocks` is blocks × outputs × columns × the rows of a block."""
    size = len(work.rows)
    for block in range(len(blocks)):
        n = min(size, X.shape[1] - block * size)
        for tree in range(len(game.roots)):
            values = blocks[block, game.first_outputs[tree] :]
            _walk(game, game.roots[tree], work, X, block * size, n, values)


@unchecked_kernel
def add_trees_by_row(game: Game, work: ShapScratch, X: Array, blocks: Array) -> None:
    """The same for blocks of one row. Told so, the compiler leaves out the loops over rows."""
    for row in range(len(blocks)):
        for tree in range(len(game.roots)):
            values = blocks[row, game.first_outputs[tree] :]
            _walk(game, game.roots[tree], work, X, row, integer(1), values)
