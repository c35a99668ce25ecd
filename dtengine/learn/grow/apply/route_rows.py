"""Sends a level's samples down the new splits, and adds up the statistics of each child.

It runs after `splits` has written the conditions, and before `partition` moves the samples. It
routes with `model.routing.send`, the same function that routes rows in prediction.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from dtengine.learn.grow.apply.missing_branches import best_branch
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.node_statistics import add_up, clear, weight_of
from dtengine.learn.grow.records import SAMPLE_BITS, Record, Samples, SplitParameters, TreeArrays
from dtengine.learn.settings import is_too_small
from dtengine.model.conditions import NONE
from dtengine.model.routing import send, share_taken
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    unchecked_kernel,
)
from dtengine.runtime.threads import WORTH_PARTS, in_parts


def by_nodes(level: Level, work: Callable[[int, int], int]) -> int:
    """The sum of `work` over stretches of nodes that have about equally many samples."""
    if level.n_samples < WORTH_PARTS:
        return work(0, len(level.nodes))
    middles = ((level.nodes["start"] + level.nodes["end"]) // 2).tolist()

    def stretch(first: int, end: int) -> int:
        first, end = bisect_left(middles, first), bisect_left(middles, end)
        return work(first, end) if first < end else 0

    return sum(in_parts(stretch, level.n_samples, level.n_samples * (len(middles) > 1)))


def send_down(level: Level, by_surrogates: bool = False) -> int:
    """Fill `level.child`. Returns the number of samples that no condition can place."""
    builder, X = level.builder, level.data.by_column
    given = level.parameters, level.nodes, level.samples, X, level.child, builder.tables
    return by_nodes(
        level,
        lambda first, end: _send_down(*given, builder.n_nodes, by_surrogates, first, end),
    )


def note_ends(level: Level, ends: IndexArray) -> None:
    """Write each row's node into `ends`, unless all that node's children are still open."""
    given = level.nodes, level.samples.rows, level.child, level.builder.tables, ends
    if level.is_open:  # few rows end before the last level
        _note_ends(*given, 0, len(level.nodes))
    else:
        by_nodes(level, lambda first, end: _note_ends(*given, first, end))


@unchecked_kernel
def _note_ends(
    nodes: RecordArray,
    rows: IndexArray,
    child: IndexArray,
    tables: TreeArrays,
    ends: IndexArray,
    first: int,
    end: int,
) -> int:
    """Record where the rows of the nodes from `first` to `end` are after this level.

    Reads `nodes`, `rows`, `child` and `tables`.
    Writes a node's id into `ends` for each row.
    Requires `send_down` and `partition._open` to have run, and that no row is divided.
    Returns 0, because `by_nodes` adds up the results.
    """
    for node in nodes[first:end]:
        n_children = tables.routes.n_children[node["id"]]
        for_missing = node["id"]
        if 0 < n_children == node["end_open"] - node["first_open"]:
            continue
        first_child = tables.routes.first_child[node["id"]]
        for each in range(first_child, first_child + n_children if n_children else first_child):
            for_missing = each if tables.grown[each]["share"] else for_missing
        for sample in range(node["start"], node["end"]):
            found = child[sample & SAMPLE_BITS] if n_children else NONE
            ends[rows[sample & SAMPLE_BITS] & SAMPLE_BITS] = found if found >= 0 else for_missing
    return 0


@helper
def _rise(sums: FloatArray, missing: FloatArray, parameters: SplitParameters) -> float:
    """How strongly a child with the statistics `sums` attracts the rows with a missing value."""
    if not missing[0] > 0:
        return sums[0]
    if is_too_small(sums[0], parameters.min_leaf):
        return np.inf
    total = sums[0] * sums[1]
    together = sums[0] * sums[1] + missing[0] * missing[1]
    after = together * together / (sums[0] + missing[0] + parameters.ridge)
    return after - total * total / (sums[0] + parameters.ridge)


@helper
def learned_side(
    first: FloatArray, second: FloatArray, missing: FloatArray, parameters: SplitParameters
) -> int:
    """The branch, 0 or 1, that takes all the missing values in gradient boosting.

    It is the one where they give the higher gain, or the heavier one if no value is missing.
    """
    return int(_rise(second, missing, parameters) > _rise(first, missing, parameters))


@helper
def _mean(sums: FloatArray, weight: float, by_class: bool) -> float:
    mean = 0.0
    for label in range(len(sums)):
        mean += sums[label] / weight * label
    return mean if by_class else sums[1]


@helper
def _share_out(
    parameters: SplitParameters,
    node: Record,
    first: int,
    end: int,
    unknown: int,
    missing_branch: int,
    grown: RecordArray,
    stats: FloatArray,
) -> None:
    """Write each child's share of the unknown samples, from the samples that the split placed.

    It also writes into `node` the branches' weights and the side for ties, which surrogates need.
    """
    known, by_class = 0.0, parameters.by_class
    for child in range(first, end):
        known += weight_of(stats[child], by_class)
    for child in range(first, end):
        share = weight_of(stats[child], by_class) / known
        grown[child]["share"] = share_taken(share, parameters.is_fractional)
    one, other = stats[first], stats[first + 1]
    if parameters.learns_missing or missing_branch != NONE:
        side = (
            learned_side(one, other, stats[unknown], parameters)
            if parameters.by_newton
            else missing_branch
        )
        if side == NONE and parameters.learns_missing_branch and grown[unknown]["n_samples"]:
            side = best_branch(parameters, stats[first:end], stats[unknown])  # a person's split
        if side == NONE:  # none was missing in training, so use the largest branch
            side = 0
            for child in range(first + 1, end):
                if grown[child]["share"] > grown[first + side]["share"]:
                    side = child - first
        for child in range(first, end):
            grown[child]["share"] = child - first == side
    node["first_weight"] = weight_of(one, by_class)
    node["second_weight"] = weight_of(other, by_class)
    # rpart sends ties to its right child, which is the one with the higher mean or class index.
    higher = _mean(other, node["second_weight"], by_class)
    node["tie_side"] = higher >= _mean(one, node["first_weight"], by_class)


@unchecked_kernel
def _send_down(
    parameters: SplitParameters,
    nodes: RecordArray,
    samples: Samples,
    X: FloatArray,
    child: IndexArray,
    tables: TreeArrays,
    n_nodes: int,
    by_surrogates: bool,
    first: int,
    end: int,
) -> int:
    """Route the samples of the nodes from `first` to `end`, and return how many are unknown.

    Reads `samples`, `X` (features × rows) and the conditions in `tables`.
    Writes `child`, and into `tables` each child's statistics and share. The statistics of a node's
    unknown samples go to index `n_nodes + place`.
    Requires `add_splits` to have written the splits and reserved those extra places.
    """
    grown, stats, routes, conditions, _ = tables
    n_unknown = 0
    for place in range(first, end):
        node, unknown = nodes[place], n_nodes + place
        if node["winner"] == NONE or (by_surrogates and not grown[unknown]["n_samples"]):
            continue
        start = node["start"]
        stop = node["end"]
        first_child = integer(routes.first_child[node["id"]])
        end_child = first_child + routes.n_children[node["id"]]
        send(routes, conditions, node["id"], X, samples.rows[start:stop], child[start:stop])
        clear(grown, stats, unknown)
        for each in range(first_child, end_child):
            clear(grown, stats, each)
        add_up(samples, start, stop, child, unknown, parameters.by_class, grown, stats)
        n_unknown += grown[unknown]["n_samples"]
        if not by_surrogates:
            missing_branch = integer(conditions.gap_side[routes.condition[node["id"]]])
            _share_out(
                parameters, node, first_child, end_child, unknown, missing_branch, grown, stats
            )
    return n_unknown
