"""Writes each node's winning candidate into the tree, as a condition and new leaves.

It runs after `find.select` has chosen the winners, and before `route_rows` fills the leaves.
"""

from typing import Any

import numpy as np

from dtengine.learn.grow.impurity import first_code
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.node_statistics import add_leaf
from dtengine.learn.grow.records import Bins, Record, Scan
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.learn.grow.work import Work, this_level, tree_has_room
from dtengine.model.conditions import INTERVALS, MULTIWAY, NONE, REVERSED, SUBSET, Conditions
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
)
from dtengine.runtime.steps import GO_ON, NEEDS_ROOM, Entry, step


def splitting_steps(level: Level) -> list[Entry]:
    """The steps that split every node which has a winner."""
    return [_add_splits, _write_cuts] if level.edges else [_add_splits]


def enlarge_tree(level: Level) -> None:
    """Make the room that a step has asked for through `tree_has_room`."""
    state, data, winners = level.state, level.data, level.nodes["winner"]
    n_nodes = int(state["new_nodes"])
    check_budget(
        n_nodes * data.target.width * 32,
        lambda: data.columns[winners[data.n_unordered[winners].argmax()]],
        allowed=len(data) * 400,
    )
    level.builder.reserve(n_nodes, int(state["new_conditions"]), int(state["new_codes"]))


def _write_cuts(level: Level) -> None:
    """Turn the bins after which CHAID's new splits cut into thresholds."""
    _, _, routes, conditions, _ = level.builder.tables
    nodes = level.nodes
    new = routes.condition[nodes["id"][nodes["winner"] != NONE]]
    for index in new[conditions.kind[new] == INTERVALS]:
        listed = slice(conditions.start[index], conditions.start[index + 1])
        edges = level.edges[conditions.column[index]]
        conditions.coefficients[listed] = edges[conditions.codes[listed]]


def thresholds_at(level: Level, column: int, below: Any, above: Any) -> FloatArray:
    """The thresholds of cuts between pairs of samples, or between pairs of bins."""
    feature = level.scan.columns[column]
    rows = level.samples.rows
    X = level.data.by_column
    below, above = np.array(below, int), np.array(above, int)
    low, high = beside_cut(feature, column, below, above, rows, X, level.bins)
    if np.ndim(low) == 0:
        return np.full(len(below), low)
    return place_thresholds(
        level.data, np.full(len(below), column), low, high, level.growth.thresholds
    )


@helper
def beside_cut(
    feature: Record,
    column: int,
    below: Any,
    above: Any,
    rows: IndexArray,
    X: FloatArray,
    bins: Bins,
) -> tuple[Any, Any]:
    """The values on either side of a cut. For a discretised feature, its threshold and NaN."""
    if feature["cut"] == feature["cut"]:  # not NaN
        return feature["cut"], np.nan
    if feature["slot"] == NONE:
        return bins.high[column, below], bins.low[column, above]
    return X[column, rows[below]], X[column, rows[above]]


@helper
def n_listed(candidate: Record) -> int:
    """The number of places that a candidate's condition takes in `Conditions.codes`."""
    return integer(candidate["count"]) if candidate["kind"] >= SUBSET else 0


@helper
def _n_children(scan: Scan, place: int, node: Record) -> int:
    """The number of branches of a node's winning candidate. The node must have one."""
    candidate = scan.candidates[place, node["winner"]]
    if candidate["n_branches"]:
        return integer(candidate["n_branches"])
    if candidate["kind"] == MULTIWAY:
        return integer(candidate["count"])
    first, count = first_code(scan.columns[node["winner"]], node, place), 2
    for listed in range(first, first + (candidate["count"] if candidate["kind"] == SUBSET else 0)):
        count = integer(scan.sides[listed]) + 1 if scan.sides[listed] >= count else count
    return count


@helper
def _room_needed(scan: Scan, nodes: RecordArray) -> tuple[int, int]:
    """Count the children and the category codes that `_add_splits` will write.

    Reads each node's winner and its candidate, with the same helpers as `_add_splits`. Writes
    nothing.
    """
    n_children = n_codes = 0
    for place in range(len(nodes)):
        node = nodes[place]
        if node["winner"] != NONE:
            n_children += _n_children(scan, place, node)
            n_codes += n_listed(scan.candidates[place, node["winner"]])
    return n_children, n_codes


@helper
def add_condition(
    scan: Scan,
    place: int,
    node: Record,
    column: int,
    rows: IndexArray,
    X: FloatArray,
    bins: Bins,
    conditions: Conditions,
    above: FloatArray,
    index: int,
) -> None:
    """Write a feature's candidate as condition number `index`, which must be the next free one.

    For an oblique split or a user's own, the caller fills in the listed codes afterwards.
    """
    candidate = scan.candidates[place, column]
    feature = scan.columns[column]
    start = conditions.start[index]
    kind = candidate["kind"]
    conditions.column[index] = column
    conditions.kind[index] = kind
    conditions.fallback[index] = NONE
    conditions.threshold[index], above[index] = 0.0, np.nan
    conditions.gap_side[index] = candidate["gap_side"]
    if kind <= REVERSED:
        sides = beside_cut(feature, column, candidate["below"], candidate["above"], rows, X, bins)
        conditions.threshold[index], above[index] = sides
    conditions.start[index + 1] = start + n_listed(candidate)
    first = first_code(feature, node, place)
    for listed in range(candidate["count"] if kind in (SUBSET, INTERVALS) else 0):
        conditions.codes[start + listed] = scan.codes[first + listed]
        conditions.sides[start + listed] = scan.sides[first + listed]
        conditions.coefficients[start + listed] = 0.0


@step(make_room=enlarge_tree)
def _add_splits(work: Work, part: int, n_parts: int) -> int:
    """Append a condition and its leaves for each node that has a winner.

    Reads `scan`, `nodes`, and `X` (features × rows) or `bins` for the values beside each cut.
    Writes the new nodes and conditions into the tree.
    """
    _, scan, nodes, samples = this_level(work)
    n_children, n_codes = _room_needed(scan, nodes)
    # After the children comes a place for each node's unknown samples.
    if not tree_has_room(work, n_children + len(nodes), len(nodes), n_codes):
        return NEEDS_ROOM
    rows, X, bins, tables = samples.rows, work.X, work.bins, work.tree
    n_nodes, n_conditions = work.tree_counts[0], work.tree_counts[1]
    grown, _, routes, conditions, above = tables
    for place in range(len(nodes)):
        node = nodes[place]
        column, parent = node["winner"], node["id"]
        if column == NONE:
            continue
        add_condition(scan, place, node, column, rows, X, bins, conditions, above, n_conditions)
        candidate = scan.candidates[place, column]
        first = first_code(scan.columns[column], node, place)
        is_multiway = candidate["kind"] == MULTIWAY
        count = _n_children(scan, place, node)
        for child in range(count):
            branch = integer(scan.codes[first + child]) if is_multiway else child
            add_leaf(grown, routes, n_nodes + child, parent, branch)
        routes.condition[parent] = n_conditions
        grown[parent]["gain"] = node["gain"]
        routes.first_child[parent], routes.n_children[parent] = n_nodes, count
        n_nodes, n_conditions = n_nodes + count, n_conditions + 1
    work.tree_counts[0], work.tree_counts[1] = n_nodes, n_conditions
    return GO_ON
