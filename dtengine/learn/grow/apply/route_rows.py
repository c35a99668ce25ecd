"""Send a level's entries down the new splits, and add up what each child gets."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from dtengine.learn.grow.level import Level
from dtengine.learn.grow.node_statistics import add_up, clear, weight_of
from dtengine.learn.grow.records import ENTRY, Record, Samples, SplitParameters, TreeArrays
from dtengine.learn.settings import is_too_small
from dtengine.model.conditions import NONE
from dtengine.model.routing import send, share_taken
from dtengine.runtime.compiled import Array, helper, integer, unchecked_kernel
from dtengine.runtime.threads import WORTH_PARTS, in_parts


def by_nodes(level: Level, work: Callable[[int, int], int]) -> int:
    """The sum of `work` over stretches of nodes that have about equally many entries."""
    if level.n_samples < WORTH_PARTS:
        return work(0, len(level.nodes))
    middles = ((level.nodes["start"] + level.nodes["end"]) // 2).tolist()

    def stretch(first: int, end: int) -> int:
        first, end = bisect_left(middles, first), bisect_left(middles, end)
        return work(first, end) if first < end else 0

    return sum(in_parts(stretch, level.n_samples, level.n_samples * (len(middles) > 1)))


def send_down(level: Level, by_surrogates: bool = False) -> int:
    """Fill `level.child`. Returns the number of entries that no condition answers."""
    builder, cells = level.builder, level.data.by_column
    given = level.rules, level.nodes, level.samples, cells, level.child, builder.tables
    return by_nodes(
        level,
        lambda first, end: _send_down(*given, builder.n_nodes, by_surrogates, first, end),
    )


def note_ends(level: Level, ends: Array) -> None:
    """Write where each row is, unless all of its node's children go on to the next level."""
    given = level.nodes, level.samples.rows, level.child, level.builder.tables, ends
    if level.is_open:  # few rows end before the last level
        _note_ends(*given, 0, len(level.nodes))
    else:
        by_nodes(level, lambda first, end: _note_ends(*given, first, end))


@unchecked_kernel
def _note_ends(
    nodes: Array, rows: Array, child: Array, tables: TreeArrays, ends: Array, first: int, end: int
) -> int:
    for node in nodes[first:end]:
        n_children, for_missing = tables.routes.n_children[node["id"]], node["id"]
        if 0 < n_children == node["end_open"] - node["first_open"]:
            continue
        eldest = tables.routes.first_child[node["id"]]
        for each in range(eldest, eldest + n_children if n_children else eldest):
            for_missing = each if tables.grown[each]["share"] else for_missing
        for entry in range(node["start"], node["end"]):
            found = child[entry & ENTRY] if n_children else NONE
            ends[rows[entry & ENTRY] & ENTRY] = found if found >= 0 else for_missing
    return 0


@helper
def _rise(sums: Array, gaps: Array, rules: SplitParameters) -> float:
    if not gaps[0] > 0:
        return sums[0]
    if is_too_small(sums[0], rules.min_leaf):
        return np.inf
    total, together = sums[0] * sums[1], sums[0] * sums[1] + gaps[0] * gaps[1]
    after = together * together / (sums[0] + gaps[0] + rules.ridge)
    return after - total * total / (sums[0] + rules.ridge)


@helper
def learned_side(first: Array, second: Array, gaps: Array, rules: SplitParameters) -> int:
    """All of the gaps go to the child where they gain more, or if there are none to the heavier."""
    return int(_rise(second, gaps, rules) > _rise(first, gaps, rules))


@helper
def _mean(sums: Array, weight: float, by_class: bool) -> float:
    mean = 0.0
    for label in range(len(sums)):
        mean += sums[label] / weight * label
    return mean if by_class else sums[1]


@helper
def _share_out(
    rules: SplitParameters,
    node: Record,
    first: int,
    end: int,
    unknown: int,
    gap_side: int,
    grown: Array,
    stats: Array,
) -> None:
    """From the entries that the split itself has placed."""
    known, by_class = 0.0, rules.by_class
    for child in range(first, end):
        known += weight_of(stats[child], by_class)
    for child in range(first, end):
        share = weight_of(stats[child], by_class) / known
        grown[child]["share"] = share_taken(share, rules.is_fractional)
    one, other = stats[first], stats[first + 1]
    if rules.learns_missing or gap_side != NONE:
        side = learned_side(one, other, stats[unknown], rules) if rules.by_newton else gap_side
        if side == NONE:  # it met no gap, so any will follow the most rows
            side = 0
            for child in range(first + 1, end):
                if grown[child]["share"] > grown[first + side]["share"]:
                    side = child - first
        for child in range(first, end):
            grown[child]["share"] = child - first == side
    node["first_weight"], node["second_weight"] = (
        weight_of(one, by_class),
        weight_of(other, by_class),
    )
    # rpart sends ties to its right child, which is the one with the higher mean or class index.
    higher = _mean(other, node["second_weight"], by_class)
    node["tie_side"] = higher >= _mean(one, node["first_weight"], by_class)


@unchecked_kernel
def _send_down(
    rules: SplitParameters,
    nodes: Array,
    samples: Samples,
    X: Array,
    child: Array,
    tables: TreeArrays,
    n_nodes: int,
    by_surrogates: bool,
    first: int,
    end: int,
) -> int:
    grown, stats, routes, conditions, _ = tables
    n_unknown = 0
    for place in range(first, end):
        node, unknown = nodes[place], n_nodes + place
        if node["winner"] == NONE or (by_surrogates and not grown[unknown]["n_samples"]):
            continue
        start, stop, eldest = node["start"], node["end"], integer(routes.first_child[node["id"]])
        after_youngest = eldest + routes.n_children[node["id"]]
        send(routes, conditions, node["id"], X, samples.rows[start:stop], child[start:stop])
        clear(grown, stats, unknown)
        for each in range(eldest, after_youngest):
            clear(grown, stats, each)
        add_up(samples, start, stop, child, unknown, rules.by_class, grown, stats)
        n_unknown += grown[unknown]["n_samples"]
        if not by_surrogates:
            gap_side = integer(conditions.gap_side[routes.condition[node["id"]]])
            _share_out(rules, node, eldest, after_youngest, unknown, gap_side, grown, stats)
    return n_unknown
