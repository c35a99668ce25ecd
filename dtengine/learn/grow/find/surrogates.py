"""rpart's surrogates: splits on other columns that imitate a node's own, for rows with gaps."""

import numpy as np

from dtengine.learn.grow.apply.splits import add_condition, n_listed
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import first_code
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import ENTRY, NO_SPLIT, Bins, Record, Scan, TreeArrays
from dtengine.model.conditions import NONE, OBLIQUE, REVERSED, SUBSET, THRESHOLD
from dtengine.runtime.compiled import Array, helper, unchecked_kernel
from dtengine.runtime.threads import in_parts

TIE = 1e-12
PLACES = 1e11  # agreements that are equal to as many are tied


def add_surrogates(level: Level) -> None:
    """After the entries have been sent down by the splits alone. Only a two-way split has any."""
    scan, nodes, builder, pull = level.scan, level.nodes, level.builder, np.empty(level.n_samples)
    _fill_pull(nodes, builder.tables, level.child, level.samples.weight, pull)
    in_parts(
        lambda first, end: _scan(scan, nodes, pull, first, end),
        len(scan.columns),
        level.n_cells,
    )
    most = level.rules.max_surrogates
    builder.reserve(0, *_room_needed(scan, nodes, builder.tables, most))
    given = scan, nodes, level.samples.rows, level.data.by_column, level.bins, builder.tables
    builder.n_conditions = _keep_best(*given, most, builder.n_conditions)


@unchecked_kernel
def _fill_pull(nodes: Array, tables: TreeArrays, child: Array, weight: Array, pull: Array) -> None:
    """An entry's pull is its weight, negative on the second branch, and 0 if it has no value."""
    for node in nodes:
        first, is_pair = (
            tables.routes.first_child[node["id"]],
            tables.routes.n_children[node["id"]] == 2,
        )
        mine = slice(node["start"], node["end"])
        sides, weights, pulls = child[mine], weight[mine], pull[mine]
        for entry in range(len(sides)):
            sign = 1 - 2 * (sides[entry] - first) if is_pair and sides[entry] >= 0 else 0
            pulls[entry] = weights[entry] * sign


@helper
def _to_beat(node: Record) -> tuple[float, float]:
    """The majority's weight, which a surrogate must exceed, and the whole."""
    first, second = node["first_weight"], node["second_weight"]
    return (first if first > second else second) + TIE * (first + second), first + second


@helper
def _best_cut(
    node: Record, mine: Array, pull: Array, first: float, second: float, candidate: Record
) -> None:
    # Each side needs two rows that the primary split could place.
    lowest, highest, lead = -1, len(mine), 0.0
    seen = 0
    while seen < 2 and lowest + 1 < len(mine):
        lowest += 1
        seen += pull[mine[lowest] & ENTRY] != 0
    seen = 0
    while seen < 2 and highest > 0:
        highest -= 1
        seen += pull[mine[highest] & ENTRY] != 0

    # A cut agrees on `second + lead`, or on `first - lead` if reversed.
    bar, whole = _to_beat(node)
    high, low, cut, best = bar - second, first - bar, -1, 0.0
    for position in range(highest):
        lead += pull[mine[position] & ENTRY]
        if low <= lead <= high:
            continue
        if position >= lowest and mine[position] >> 32 != mine[position + 1] >> 32:
            candidate["kind"] = THRESHOLD if lead > high else REVERSED
            best, cut = second + lead if lead > high else first - lead, position
            bar = best + TIE * whole
            high, low = bar - second, first - bar
    if cut >= 0:
        candidate["score"] = best / whole
        candidate["below"], candidate["above"] = mine[cut] & ENTRY, mine[cut + 1] & ENTRY


@helper
def _best_groups(
    node: Record,
    mine: Array,
    pulls: Array,
    first: float,
    second: float,
    codes: Array,
    sides: Array,
    candidate: Record,
) -> None:
    bar, whole = _to_beat(node)
    tie = TIE * whole
    default = int(second > first) if abs(first - second) > tie else node["tie_side"]
    agreement, n_agree, n_differ, position, count = 0.0, 0, 0, 0, 0
    while position < len(mine):
        code = mine[position] >> 32
        lead, weight, n_first, n_second = 0.0, 0.0, 0, 0
        while position < len(mine) and mine[position] >> 32 == code:
            pull = pulls[mine[position] & ENTRY]
            lead += pull
            weight += abs(pull)
            n_first += pull > 0
            n_second += pull < 0
            position += 1
        if weight > 0:
            side = int(lead < 0) if abs(lead) > tie else default
            codes[count], sides[count] = code, side
            count += 1
            agreement += (weight + abs(lead)) / 2
            n_agree += n_second if side else n_first
            n_differ += n_first if side else n_second
    candidate["count"] = count
    # rpart's own test, which turns down even a perfect surrogate.
    if agreement > bar and n_agree >= 2 and n_differ >= 2:
        candidate["score"], candidate["kind"] = agreement / whole, SUBSET


@unchecked_kernel
def _scan(scan: Scan, nodes: Array, pull: Array, first: int, end: int) -> None:
    for place in range(len(nodes)):
        node = nodes[place]
        for column in range(first, first if node["winner"] == NONE else end):
            candidate, described, items = (
                scan.candidates[place, column],
                scan.columns[column],
                scan.items[column],
            )
            candidate["score"] = NO_SPLIT
            if (
                column == node["winner"] and candidate["kind"] != OBLIQUE
            ):  # any column may imitate a sum
                continue
            mine, one, other = (
                items[node["start"] : known_end(items, node)],
                node["first_weight"],
                node["second_weight"],
            )
            for position in range(node["end"] - 1, node["start"] + len(mine) - 1, -1):
                lost = pull[items[position] & ENTRY]
                one, other = one - (lost if lost > 0 else 0.0), other + (lost if lost < 0 else 0.0)
            if described["n_categories"]:
                at = first_code(described, node, place)
                _best_groups(
                    node, mine, pull, one, other, scan.codes[at:], scan.sides[at:], candidate
                )
            else:
                _best_cut(node, mine, pull, one, other, candidate)


@unchecked_kernel
def _room_needed(scan: Scan, nodes: Array, tables: TreeArrays, most: int) -> tuple[int, int]:
    """The conditions that `_keep_best` can write, and the codes of all that it chooses among."""
    n_conditions = n_codes = 0
    for place in range(len(nodes)):
        if tables.routes.n_children[nodes[place]["id"]] == 2:
            n_offered = 0
            for candidate in scan.candidates[place]:
                if candidate["score"] != NO_SPLIT:
                    n_offered, n_codes = n_offered + 1, n_codes + n_listed(candidate)
            n_conditions += n_offered if n_offered < most else most
    return n_conditions, n_codes


@unchecked_kernel
def _keep_best(
    scan: Scan,
    nodes: Array,
    rows: Array,
    X: Array,
    bins: Bins,
    tables: TreeArrays,
    most: int,
    count: int,
) -> int:
    _, _, routes, conditions, above = tables
    for place in range(len(nodes)):
        node, candidates = nodes[place], scan.candidates[place]
        last = int(routes.condition[node["id"]])
        for _rank in range(most if routes.n_children[node["id"]] == 2 else 0):
            best, column = 0.0, NONE
            for other in range(len(candidates)):
                if np.rint(candidates[other]["score"] * PLACES) > best:
                    best, column = np.rint(candidates[other]["score"] * PLACES), other
            if column == NONE:
                break
            add_condition(scan, place, node, column, rows, X, bins, conditions, above, count)
            candidates[column]["score"], conditions.fallback[last] = NO_SPLIT, count
            last, count = count, count + 1
    return count
