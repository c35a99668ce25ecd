"""The kernels that find a tree's SHAP values, in one walk over its nodes for a block of rows.

Let each feature be present with probability t. A feature's Shapley value is the integral over t of
what its presence adds to the expected prediction (Owen, 1972). That is a polynomial in t, so a few
Gauss-Legendre points give it exactly. A node then costs that many steps, not the depth squared.

At a node, let p be the chance that its feature is present, given that the row came this far. A
child then gets `cover + p × (taken - cover)` of the row. Every term is bounded, so a deep tree
loses no precision.

The rows are the innermost axis everywhere, which lets the processor take several at a time. In the
helpers, `level` is a depth on the current path, and `n` is the number of rows in the block.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model import lookup, routing
from dtengine.model.conditions import NONE, Conditions
from dtengine.model.routing import STOPPED, UNKNOWN, Routes
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
    unchecked_kernel,
)

TINY = 1e-300  # where no part of a row can come, p is 0 and not 0 / 0


class Game(NamedTuple):
    """One tree as the walk reads it, or several end to end."""

    roots: IndexArray
    first_outputs: IndexArray  # the first output that each tree adds to
    routes: Routes
    alone: Conditions  # without their surrogates, to see which condition places a row
    fallback: IndexArray
    share: FloatArray  # a node's fraction of a row that no condition places
    cover: FloatArray  # a node's fraction of a row whose feature is absent
    outputs_by_node: FloatArray  # nodes × outputs
    term_columns: IndexArray  # nodes × terms, as in `LinearLeaves`
    slopes: FloatArray
    centres: FloatArray
    points: FloatArray  # the values of t
    weights: FloatArray  # of the points, over t × (1 - t)


class ShapScratch(NamedTuple):
    """The working arrays of one thread.

    From `rows` on, the last axis is the rows of the block. From `node` on, the first axis is the
    level on the path.
    """

    lookup: IndexArray  # for `routing.send`
    rows: IndexArray
    lift: FloatArray  # taken - cover, of one child
    credit: FloatArray
    present: FloatArray  # by column: the part of the row that its splits on the path let through
    absent: FloatArray  # likewise, the product of their covers
    node: IndexArray
    next_child: (
        IndexArray  # counts down; one past the last child stands for the rows that stop here
    )
    goes: IndexArray  # a child, UNKNOWN or STOPPED
    player: IndexArray  # the feature that places the row
    was_present: FloatArray  # that column's `present` above this node
    was_absent: FloatArray
    reach: FloatArray  # by point: the expected part of the row that comes here
    chance: FloatArray  # by point: p
    without: FloatArray  # by output and point: the expected prediction if the feature is absent
    gain: FloatArray  # and what its presence adds to that

    @classmethod
    def of(cls, levels: int, columns: int, outputs: int, points: int, rows: int) -> "ShapScratch":
        return cls(
            lookup.room_for(),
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
def _route(game: Game, work: ShapScratch, level: int, X: FloatArray, n: int) -> bool:
    """Fill `goes` and `player`. Returns whether any row stops here."""
    routes, node = game.routes, work.node[level]
    goes, player, own = work.goes[level], work.player[level], routes.condition[node]
    routing.send(routes, game.alone, node, X, work.rows[:n], goes, work.lookup)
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
        otherwise = share if goes[row] == UNKNOWN else 0.0
        taken = 1.0 if goes[row] == child else otherwise
        lift[row] = taken - cover
    return cover


@helper
def _start(
    game: Game, work: ShapScratch, level: int, output: int, prediction: float, n: int
) -> None:
    """Give every point the first one's `gain`, and `prediction` for `without`."""
    gains = work.gain[level, output]
    for point in range(len(game.points)):
        without = work.without[level, output, point]
        for row in range(n):
            without[row] = prediction
    for point in range(1, len(game.points)):
        first, gain = gains[0], gains[point]
        for row in range(n):
            gain[row] = first[row]


@helper
def _is_plain_leaf(game: Game, node: int) -> bool:
    return game.routes.condition[node] == NONE and not game.slopes.shape[1]


@helper
def _open(game: Game, work: ShapScratch, level: int, X: FloatArray, n: int) -> None:
    """Starts a split, and adds its constant leaves, whose predictions are the same at
    every point.
    """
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
                prediction = game.outputs_by_node[child, output]
                without += _lift(game, work, level, child, n) * prediction
                for row in range(n):
                    gain[row] += lift[row] * prediction
        _start(game, work, level, output, without, n)


@helper
def _descend(game: Game, work: ShapScratch, level: int, child: int, n: int) -> None:
    """Steps down to a child: updates `present` and `absent`, and fills the next level's `reach`."""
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
    """Steps back up: restores `present` and `absent`, and adds the child's expected prediction."""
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
def _settle(game: Game, work: ShapScratch, level: int, n: int, values: FloatArray) -> None:
    """Adds each player's credit to `values`, and leaves the whole expected prediction
    in `without`.
    """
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
def _end(
    game: Game, work: ShapScratch, level: int, X: FloatArray, n: int, values: FloatArray
) -> None:
    """Treats the node as a leaf. A term of a linear function counts only if its feature
    is present.
    """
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
    if place < 0:
        return NONE
    return STOPPED if place == game.routes.n_children[node] else child


@helper
def _walk(
    game: Game,
    root: int,
    work: ShapScratch,
    X: FloatArray,
    first_row: int,
    n: int,
    values: FloatArray,
) -> None:
    """Walks one tree depth first, without recursion, and adds its SHAP values to `values`."""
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
def add_trees(game: Game, work: ShapScratch, X: FloatArray, blocks: FloatArray) -> None:
    """Adds the SHAP values of the game's trees to `blocks`.

    Reads `game`, and `X`, which is features × rows. Adds to `blocks`, which is blocks × outputs ×
    features × the rows of a block, and overwrites `work`.

    Before the call, `blocks` must have just enough blocks for the rows of `X`. `work` must come
    from `ShapScratch.of`, with the same block size, at least the game's number of points, and one
    level more than the depth of the deepest tree.
    """
    size = len(work.rows)
    for block in range(len(blocks)):
        n = min(size, X.shape[1] - block * size)
        for tree in range(len(game.roots)):
            values = blocks[block, game.first_outputs[tree] :]
            _walk(game, game.roots[tree], work, X, block * size, n, values)


@unchecked_kernel
def add_trees_by_row(game: Game, work: ShapScratch, X: FloatArray, blocks: FloatArray) -> None:
    """Does what `add_trees` does, for blocks that each hold exactly one row.

    Because the size is a constant here, the compiler leaves out the loops over rows.
    """
    for row in range(len(blocks)):
        for tree in range(len(game.roots)):
            values = blocks[row, game.first_outputs[tree] :]
            _walk(game, game.roots[tree], work, X, row, integer(1), values)
