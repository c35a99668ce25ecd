"""Sends a level's samples down the new splits, and adds up the statistics of each child.

It runs after `splits` has written the conditions, and before `partition` moves the samples. It
routes with `model.routing.send`, the same function that routes rows in prediction.
"""

import numpy as np

from dtengine.learn.grow.apply.missing_branches import best_branch
from dtengine.learn.grow.node_statistics import add_up, clear, weight_of
from dtengine.learn.grow.records import SAMPLE_BITS, Record, SplitParameters
from dtengine.learn.grow.sharing import BY_NODES, nodes_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.learn.settings import is_too_small
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN, send, share_taken
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
)
from dtengine.runtime.steps import GO_ON, step


@helper
def note_ends_of(work: Work, node: Record, span: Record) -> None:
    """`note_ends` for all or some of one node's samples."""
    rows, child, tables = work.samples[work.state[0]["turn"]].rows, work.child, work.tree
    n_children, for_missing = tables.routes.n_children[node["id"]], node["id"]
    if 0 < n_children == node["end_open"] - node["first_open"]:
        return
    first_child, ends = tables.routes.first_child[node["id"]], work.boosting.ends
    for each in range(first_child, first_child + n_children if n_children else first_child):
        for_missing = each if tables.grown[each]["share"] else for_missing
    for sample in range(span["start"], span["end"]):
        found = child[sample & SAMPLE_BITS] if n_children else NONE
        ends[rows[sample & SAMPLE_BITS] & SAMPLE_BITS] = found if found >= 0 else for_missing


@step(BY_NODES)
def note_ends(work: Work, part: int, n_parts: int) -> int:
    """Record where the rows of the part's nodes are, unless all a node's children are open.

    Reads `nodes`, `rows`, `child` and `tables`.
    Writes a node's id into `ends` for each row.
    Requires `send_down` and `open_children` to have run, and that no row is divided.
    """
    _, _, nodes, _ = this_level(work)
    first, end = nodes_of_part(nodes, part, n_parts)
    for node in nodes[first:end]:
        note_ends_of(work, node, node)
    return GO_ON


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
def share_out_unknown(work: Work, place: int) -> None:
    """Write each child's share of a node's unknown samples, from the samples that its split placed.

    It also writes into the node the branches' weights and the side for ties, which surrogates need.
    """
    parameters, node, unknown = work.parameters, work.nodes[place], work.tree_counts[0] + place
    grown, stats, routes, conditions, _ = work.tree
    first = integer(routes.first_child[node["id"]])
    end = first + routes.n_children[node["id"]]
    missing_branch = integer(conditions.gap_side[routes.condition[node["id"]]])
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


@helper
def _follow_bins(
    codes: IndexArray, by_bin: IndexArray, rows: IndexArray, child: IndexArray
) -> None:
    for sample in range(len(rows)):
        child[sample] = by_bin[codes[rows[sample] & SAMPLE_BITS]]


@helper
def _find_children(
    work: Work, part: int, node: Record, rows: IndexArray, child: IndexArray
) -> None:
    """Write into `child` where each of a node's `rows` goes.

    All the rows in a bin go the same way. So for many rows it is quicker to send each bin's lowest
    value, and to read the rows' bins, which take an eighth of the memory of their values.
    """
    routes, conditions, bins = work.tree.routes, work.tree.conditions, work.bins
    column, room = node["winner"], work.scratch.child_by_bin[part]
    numbers, by_bin = room[0], room[1]
    is_by_bin = work.scan.columns[column]["slot"] == NONE and bins.n_bins[column] < len(rows)
    is_by_bin = is_by_bin and conditions.fallback[routes.condition[node["id"]]] == NONE
    X, sent, found = work.X, rows, child
    if is_by_bin:
        X, sent, found = bins.low, numbers[: bins.n_bins[column]], by_bin
    send(routes, conditions, node["id"], X, sent, found, work.scratch.lookup[part])
    if is_by_bin:
        by_bin[bins.n_bins[column]] = UNKNOWN
        if bins.wide_codes.size:
            _follow_bins(bins.wide_codes[column], by_bin, rows, child)
        else:
            _follow_bins(bins.codes[column], by_bin, rows, child)


@helper
def send_samples(
    work: Work, part: int, place: int, span: Record, grown: RecordArray, stats: FloatArray
) -> None:
    """Route all or some of a split node's samples.

    Writes `child`, and each child's statistics into `grown` and `stats`. Those of the unknown
    samples go to the node's place after the tree's last node.
    """
    parameters, _, nodes, samples = this_level(work)
    node, routes, unknown = nodes[place], work.tree.routes, work.tree_counts[0] + place
    start, stop, child = span["start"], span["end"], work.child
    first_child = integer(routes.first_child[node["id"]])
    _find_children(work, part, node, samples.rows[start:stop], child[start:stop])
    clear(grown, stats, unknown)
    for each in range(first_child, first_child + routes.n_children[node["id"]]):
        clear(grown, stats, each)
    add_up(samples, start, stop, child, unknown, parameters.by_class, grown, stats)


@step(BY_NODES)
def send_down(work: Work, part: int, n_parts: int) -> int:
    """Route the samples of the part's nodes by the splits alone.

    Reads the samples, `X` and the conditions in the tree.
    Writes `child`, and into the tree each child's statistics and share. The statistics of a node's
    unknown samples go to its place after the tree's last node.
    Requires `splits` to have written the splits and reserved those extra places.
    """
    _, _, nodes, _ = this_level(work)
    first, end = nodes_of_part(nodes, part, n_parts)
    for place in range(first, end):
        if nodes[place]["winner"] != NONE:
            send_samples(work, part, place, nodes[place], work.tree.grown, work.tree.stats)
            share_out_unknown(work, place)
    return GO_ON


@step(BY_NODES)
def send_down_by_surrogates(work: Work, part: int, n_parts: int) -> int:
    """Route again in the nodes that had unknown samples, now that their splits have surrogates."""
    _, _, nodes, _ = this_level(work)
    first, end = nodes_of_part(nodes, part, n_parts)
    for place in range(first, end):
        unknown = work.tree_counts[0] + place
        if nodes[place]["winner"] != NONE and work.tree.grown[unknown]["n_samples"]:
            send_samples(work, part, place, nodes[place], work.tree.grown, work.tree.stats)
    return GO_ON
