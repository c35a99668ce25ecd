"""Write the winning offers into the tree, as conditions and children."""

from typing import Any

import numpy as np

from dtengine.learn.grow.impurity import first_code
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.node_statistics import add_leaf
from dtengine.learn.grow.records import Bins, Record, Scan, TreeArrays
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.model.conditions import INTERVALS, MULTIWAY, NONE, REVERSED, SUBSET, Conditions
from dtengine.runtime.compiled import Array, helper, integer, unchecked_kernel


def add_splits(level: Level) -> bool:
    """Returns whether any node has a winner."""
    builder, nodes, data = level.builder, level.nodes, level.data
    n_children, n_codes = _room_needed(level.scan, nodes)
    if n_children * data.target.width > 100_000:
        winners = nodes["winner"]
        check_budget(
            n_children * data.target.width * 32,
            lambda: data.columns[winners[data.n_unordered[winners].argmax()]],
            allowed=len(data) * 400,
        )
    # After the children comes a place for each node's unknown entries.
    builder.reserve(n_children + len(nodes), len(nodes), n_codes)
    before, first_condition = builder.n_nodes, builder.n_conditions
    builder.n_nodes, builder.n_conditions = _add_splits(
        level.scan,
        nodes,
        level.samples.rows,
        data.by_column,
        level.bins,
        builder.tables,
        before,
        builder.n_conditions,
    )
    if level.edges:
        _write_cuts(level, first_condition)
    return builder.n_nodes > before


def _write_cuts(level: Level, first: int) -> None:
    """CHAID's offers list the bins after which they cut."""
    conditions, end = level.builder.tables.conditions, level.builder.n_conditions
    for index in first + np.flatnonzero(conditions.kind[first:end] == INTERVALS):
        listed = slice(conditions.start[index], conditions.start[index + 1])
        edges = level.edges[conditions.column[index]]
        conditions.coefficients[listed] = edges[conditions.codes[listed]]


def thresholds_at(level: Level, column: int, below: Any, above: Any) -> Array:
    """Of cuts between pairs of entries, or of bins."""
    described, rows, cells = level.scan.columns[column], level.samples.rows, level.data.by_column
    below, above = np.array(below, int), np.array(above, int)
    low, high = beside_cut(described, column, below, above, rows, cells, level.bins)
    if np.ndim(low) == 0:
        return np.full(len(below), low)
    return place_thresholds(
        level.data, np.full(len(below), column), low, high, level.growth.thresholds
    )


@helper
def beside_cut(
    described: Record, column: int, below: Any, above: Any, rows: Array, X: Array, bins: Bins
) -> tuple[Any, Any]:
    """The values on either side, or a threshold that is final and NaN."""
    if described["cut"] == described["cut"]:
        return described["cut"], np.nan
    if described["slot"] == NONE:
        return bins.high[column, below], bins.low[column, above]
    return X[column, rows[below]], X[column, rows[above]]


@helper
def n_listed(candidate: Record) -> int:
    """The places that its condition takes in `Conditions.codes`."""
    return integer(candidate["count"]) if candidate["kind"] >= SUBSET else 0


@helper
def _n_children(scan: Scan, place: int, node: Record) -> int:
    """Of a node that has a winner."""
    candidate = scan.candidates[place, node["winner"]]
    if candidate["n_branches"]:
        return integer(candidate["n_branches"])
    if candidate["kind"] == MULTIWAY:
        return integer(candidate["count"])
    first, count = first_code(scan.columns[node["winner"]], node, place), 2
    for listed in range(first, first + (candidate["count"] if candidate["kind"] == SUBSET else 0)):
        count = integer(scan.sides[listed]) + 1 if scan.sides[listed] >= count else count
    return count


@unchecked_kernel
def _room_needed(scan: Scan, nodes: Array) -> tuple[int, int]:
    """The children and the codes that `_add_splits` will write, counted by the same helpers."""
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
    rows: Array,
    X: Array,
    bins: Bins,
    conditions: Conditions,
    above: Array,
    index: int,
) -> None:
    """Whoever offers an oblique or a given one fills in its list afterwards."""
    candidate, described, start = (
        scan.candidates[place, column],
        scan.columns[column],
        conditions.start[index],
    )
    kind = candidate["kind"]
    conditions.column[index], conditions.kind[index], conditions.fallback[index] = (
        column,
        kind,
        NONE,
    )
    conditions.threshold[index], above[index] = 0.0, np.nan
    conditions.gap_side[index] = candidate["gap_side"]
    if kind <= REVERSED:
        sides = beside_cut(described, column, candidate["below"], candidate["above"], rows, X, bins)
        conditions.threshold[index], above[index] = sides
    conditions.start[index + 1] = start + n_listed(candidate)
    first = first_code(described, node, place)
    for listed in range(candidate["count"] if kind in (SUBSET, INTERVALS) else 0):
        conditions.codes[start + listed] = scan.codes[first + listed]
        conditions.sides[start + listed] = scan.sides[first + listed]
        conditions.coefficients[start + listed] = 0.0


@unchecked_kernel
def _add_splits(
    scan: Scan,
    nodes: Array,
    rows: Array,
    X: Array,
    bins: Bins,
    tables: TreeArrays,
    n_nodes: int,
    n_conditions: int,
) -> tuple[int, int]:
    grown, _, routes, conditions, above = tables
    for place in range(len(nodes)):
        node = nodes[place]
        column, parent = node["winner"], node["id"]
        if column == NONE:
            continue
        add_condition(scan, place, node, column, rows, X, bins, conditions, above, n_conditions)
        candidate, first = (
            scan.candidates[place, column],
            first_code(scan.columns[column], node, place),
        )
        is_multiway, count = candidate["kind"] == MULTIWAY, _n_children(scan, place, node)
        for child in range(count):
            branch = integer(scan.codes[first + child]) if is_multiway else child
            add_leaf(grown, routes, n_nodes + child, parent, branch)
        routes.condition[parent], grown[parent]["gain"] = n_conditions, node["gain"]
        routes.first_child[parent], routes.n_children[parent] = n_nodes, count
        n_nodes, n_conditions = n_nodes + count, n_conditions + 1
    return n_nodes, n_conditions
