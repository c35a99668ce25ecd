"""Turns a level into the next one, which holds the children that can still be split.

It runs after `route_rows` has given every sample a child. It opens the children, moves their
samples together, and partitions each feature's sorted items so that nothing is sorted again. For
ID3 and C4.5, a sample with a missing value is copied into every child, with a share of its weight.
"""

import numpy as np

from dtengine.learn.grow.apply.route_rows import by_nodes, note_ends
from dtengine.learn.grow.impurity import varies
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.node_statistics import can_split, describe, merge
from dtengine.learn.grow.records import (
    OPEN,
    SAMPLE_BITS,
    Record,
    Samples,
    SplitParameters,
    TreeArrays,
)
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    loop_helper,
    unchecked_kernel,
)
from dtengine.runtime.threads import in_parts

BYTES_PER_SAMPLE = 100  # besides 8 for each column
# A sample's destination is its number in the next level, DROPPED, or, if it is the n-th unknown
# sample of its node and has several copies, FIRST_COPY - n.
DROPPED = -1
FIRST_COPY = -2


def next_level(level: Level, n_children: int, may_split: bool) -> float:
    """Complete the children's statistics, and make the open ones the level's nodes.

    Returns their total size, from which progress is estimated.
    """
    parameters = level.parameters
    old = level.nodes
    tables = level.builder.tables
    new = np.empty(n_children, OPEN)
    n_open, count, size, is_divided = _open(
        parameters, old, new, tables, level.builder.n_nodes, may_split
    )
    level.is_open = n_open > 0
    if level.ends is not None:
        note_ends(level, level.ends)
    if not level.is_open:
        return 0.0
    new, items = new[:n_open], level.scan.items
    out = items
    if is_divided or (len(items) and not level.owns_items):
        _check_room(level, count)
        out = np.empty((len(items), count + 1), np.int64)
        level.owns_items = True
        level.is_plain &= not is_divided
    moved = (
        level.spare_samples if count <= len(level.spare_samples.rows) else level.new_samples(count)
    )
    given = (
        parameters,
        old,
        new,
        level.samples,
        moved,
        level.child,
        tables.grown,
        tables.stats,
        level.is_plain,
    )
    by_nodes(level, lambda first, end: _move_samples(*given, first, end))

    def partition(first: int, end: int) -> None:
        scratch = np.empty(count + 1 + n_open, np.int64)
        _partition(old, new, level.child, items, out, scratch, first, end)

    if len(items):  # with bins there may be none
        in_parts(partition, len(items), level.n_samples * len(items))
    level.nodes, level.n_samples = new, count
    level.samples, level.spare_samples = moved, level.samples
    if out is not items:
        level.scan = level.scan._replace(items=out)
    if count > len(level.child):
        level.child = np.empty(count, np.int32)
    level.make_room()
    return size


def _check_room(level: Level, count: int) -> None:
    nodes = level.nodes
    data = level.data
    per_sample = BYTES_PER_SAMPLE + 8 * len(level.scan.items)

    def most_copied() -> int:
        n_unknown = level.builder.tables.grown["n_samples"][level.builder.n_nodes :][: len(nodes)]
        n_copies = n_unknown * (nodes["end_open"] - nodes["first_open"])
        return nodes["winner"][n_copies.argmax()]

    check_budget(
        count * per_sample, lambda: data.columns[most_copied()], 3 * len(data) * per_sample
    )


@unchecked_kernel
def _open(
    parameters: SplitParameters,
    old: RecordArray,
    new: RecordArray,
    tables: TreeArrays,
    n_nodes: int,
    may_split: bool,
) -> tuple[int, int, float, bool]:
    """Decide which children can be split, and give each its stretch of the next level's samples.

    Reads `old` and the children's statistics in `tables`.
    Writes `new`, the range of open children in `old`, and each child's share of the unknown samples
    into its statistics.
    Requires room in `new` for every child, and the statistics of each parent's unknown samples at
    `n_nodes + place`, where `send_down` leaves them.
    Returns the next level's number of nodes, number of samples and total size, and whether any
    sample is divided.
    """
    grown, stats, routes, _, _ = tables
    n_open, count, size, is_divided = 0, 0, 0.0, False
    for place in range(len(old)):
        parent, unknown = old[place], grown[n_nodes + place]
        first_child = routes.first_child[parent["id"]]
        n_children = routes.n_children[parent["id"]]
        parent["first_open"] = n_open
        for index in range(integer(first_child), integer(first_child) + n_children):
            child = grown[index]
            n_own = child["n_samples"]
            share = child["share"] if unknown["n_samples"] else 0.0
            if share > 0:  # added as totals: a child that is not opened never gets its samples
                merge(stats[index], stats[n_nodes + place], share, parameters.by_class)
                child["size"] += unknown["size"] * share
                child["n_samples"] += unknown["n_samples"]
            child["opened"] = NONE
            if may_split and can_split(parameters, child["size"], stats[index]):
                node, child["opened"] = new[n_open], n_open
                node["id"], node["parent"], node["sibling"] = index, place, NONE
                node["start"] = count
                node["cursor"] = count
                node["first_copy"] = count + n_own
                node["end"], node["copy_share"] = count + child["n_samples"], share
                n_open, count, size = n_open + 1, node["end"], size + child["size"]
                is_divided = is_divided or 0 < share < 1
        parent["end_open"] = n_open
        if n_children == 2 and n_open - parent["first_open"] == 2:
            new[n_open - 2]["sibling"] = n_open - 1
            new[n_open - 1]["sibling"] = n_open - 2
    return n_open, count, size, is_divided


@helper
def _copy(
    old: Samples, sample: int, share: float, new: Samples, place: int, is_plain: bool
) -> None:
    # So that the compiler knows their sign.
    sample, place = sample & SAMPLE_BITS, place & SAMPLE_BITS
    new.rows[place] = old.rows[sample]
    new.outcome[place] = old.outcome[sample]
    if not is_plain:
        new.weight[place] = old.weight[sample] * share
        new.size[place] = old.size[sample] * share


@helper
def _is_simple(children: RecordArray) -> bool:
    """Whether there is one open child or two adjacent ones, and no unknown sample is copied."""
    if not len(children):
        return False
    one, last = children[0], children[len(children) - 1]
    return last["id"] - one["id"] <= 1 and not (one["copy_share"] or last["copy_share"])


@helper
def _move_to_two(
    old: Samples,
    parent: Record,
    children: RecordArray,
    child: IndexArray,
    new: Samples,
    is_plain: bool,
) -> None:
    """Move a parent's samples into children for which `_is_simple` holds, except their sizes."""
    one, last = children[0], children[len(children) - 1]
    left = one["start"]
    right = last["start"]
    left_id = one["id"]
    last_side = last["id"] - one["id"]
    span = slice(parent["start"], parent["end"])
    child = child[span]
    rows = old.rows[span]
    outcome = old.outcome[span]
    weight = old.weight[span]
    for sample in range(len(child)):
        # One test for both children: a jump for each would be mispredicted half of the time.
        side = (child[sample] - left_id) & SAMPLE_BITS
        if side > last_side:
            child[sample] = DROPPED
            continue
        child[sample] = place = (right if side else left) & SAMPLE_BITS
        left, right = left + 1 - side, right + side
        new.rows[place], new.outcome[place] = rows[sample], outcome[sample]
        if not is_plain:
            new.weight[place] = weight[sample]


@helper
def _move_sizes(sizes: FloatArray, destination: IndexArray, out: FloatArray) -> None:
    for sample in range(len(sizes)):
        if destination[sample] >= 0:
            out[destination[sample]] = sizes[sample]


@helper
def _move_to_many(
    old: Samples,
    parent: Record,
    nodes: RecordArray,
    grown: RecordArray,
    child: IndexArray,
    new: Samples,
    is_plain: bool,
) -> None:
    """Move a parent's samples into any number of children, and copy the unknown ones into each."""
    n_unknown = 0
    for sample in range(parent["start"], parent["end"]):
        index = child[sample & SAMPLE_BITS]
        if index == UNKNOWN:
            destination = DROPPED
            for node in nodes[parent["first_open"] : parent["end_open"]]:
                if node["copy_share"] > 0:
                    place = node["first_copy"] + n_unknown
                    _copy(old, sample, node["copy_share"], new, place, is_plain)
                    destination = place if destination == DROPPED else FIRST_COPY - n_unknown
            child[sample], n_unknown = destination, n_unknown + 1
        elif index < 0 or grown[index]["opened"] == NONE:
            child[sample & SAMPLE_BITS] = DROPPED
        else:
            node = nodes[grown[index]["opened"] & SAMPLE_BITS]
            child[sample & SAMPLE_BITS] = place = node["cursor"]
            node["cursor"] = place + 1
            _copy(old, sample, 1.0, new, place, is_plain)


@unchecked_kernel
def _move_samples(
    parameters: SplitParameters,
    old: RecordArray,
    new: RecordArray,
    samples: Samples,
    moved: Samples,
    child: IndexArray,
    grown: RecordArray,
    stats: FloatArray,
    is_plain: bool,
    first: int,
    end: int,
) -> int:
    """Move the samples of the parents from `first` to `end` into their open children.

    Reads `samples`, `old`, `grown` and `stats`.
    Writes `moved` and the totals in `new`, and replaces each sample's `child` by its destination.
    Requires `_open` to have filled `new`, and room in `moved` for all the next level's samples.
    Returns 0, because `by_nodes` adds up the results.
    """
    for parent in old[first:end]:
        children = new[parent["first_open"] : parent["end_open"]]
        if _is_simple(children):
            _move_to_two(samples, parent, children, child, moved, is_plain)
            if not (is_plain or parameters.weights_are_sizes):
                span = slice(parent["start"], parent["end"])
                _move_sizes(samples.size[span], child[span], moved.size)
        elif len(children):
            _move_to_many(samples, parent, new, grown, child, moved, is_plain)
        for node in children:
            describe(parameters, node, grown[node["id"]]["size"], stats[node["id"]], moved)
    return 0


@helper
def _in_two(
    node_items: IndexArray,
    destination: IndexArray,
    one: Record,
    last: Record,
    out: IndexArray,
    scratch: IndexArray,
) -> None:
    """Partition one feature's items between one or two children. `out` may hold `node_items`.

    For speed it is branch-free: every item is written to both sides, and only one cursor advances.
    """
    left, middle, n_right = one["start"], one["end"], 0
    for position in range(len(node_items)):
        item = node_items[position]
        place = integer(destination[item & SAMPLE_BITS])
        out[left & SAMPLE_BITS] = scratch[n_right & SAMPLE_BITS] = (item & ~SAMPLE_BITS) | place
        left += integer((place & SAMPLE_BITS) < middle)
        n_right += integer(place >= middle)
    right = out[middle : last["end"]]
    for position in range(len(right)):
        right[position] = scratch[position]


@loop_helper
def _in_both(
    node_items: IndexArray,
    destination: IndexArray,
    one: Record,
    last: Record,
    out: IndexArray,
    scratch: IndexArray,
) -> None:
    """Like `_in_two`, where every unknown sample has a copy in each of the two children."""
    left, middle, n_right = one["start"], one["end"], 0
    to_left = one["first_copy"] + FIRST_COPY
    to_right = last["first_copy"] + FIRST_COPY
    for position in range(len(node_items)):
        item = node_items[position]
        place = integer(destination[item & SAMPLE_BITS])
        if_copied = (place - DROPPED) >> 63  # all ones, or 0
        out[left & SAMPLE_BITS] = (item & ~SAMPLE_BITS) | (
            place + ((to_left - 2 * place) & if_copied)
        )
        scratch[n_right & SAMPLE_BITS] = (item & ~SAMPLE_BITS) | (
            place + ((to_right - 2 * place) & if_copied)
        )
        left += integer((place & SAMPLE_BITS) < middle) - if_copied
        n_right += integer(place >= middle) - if_copied
    right = out[middle : last["end"]]
    for position in range(len(right)):
        right[position] = scratch[position]


@helper
def _in_many(
    node_items: IndexArray,
    destination: IndexArray,
    children: RecordArray,
    out: IndexArray,
    scratch: IndexArray,
) -> None:
    """Partition one feature's items among many children.

    The end of `scratch` holds the children's cursors.
    """
    cursors = scratch[len(scratch) - len(children) :]
    for index in range(len(children)):
        cursors[index] = children[index]["start"]
    for item in node_items:
        place = integer(destination[item & SAMPLE_BITS])
        if place >= 0:
            index, span = 0, len(children)
            while span > 1:  # a binary search, branch-free for speed
                index += (span >> 1) * integer(children[index + (span >> 1)]["start"] <= place)
                span -= span >> 1
            scratch[cursors[index]] = (item & ~SAMPLE_BITS) | place
            cursors[index] += 1
        elif place != DROPPED:
            for index in range(len(children)):
                if children[index]["copy_share"] > 0:
                    copy = children[index]["first_copy"] + FIRST_COPY - place
                    scratch[cursors[index]] = (item & ~SAMPLE_BITS) | copy
                    cursors[index] += 1
    for position in range(children[0]["start"], children[len(children) - 1]["end"]):
        out[position & SAMPLE_BITS] = scratch[position & SAMPLE_BITS]


@unchecked_kernel
def _partition(
    old: RecordArray,
    new: RecordArray,
    destination: IndexArray,
    items: IndexArray,
    out: IndexArray,
    scratch: IndexArray,
    first: int,
    end: int,
) -> None:
    """Divide the sorted items of the features from `first` to `end` among the open children.

    Reads `items`, `old`, `new`, and the `destination` that `_move_samples` left.
    Writes `out`. The partition is stable, so each child's items stay sorted.
    Requires a spare place after each row of `out`, which may be `items` only if no sample is
    divided. `scratch` needs a place for each new sample and each open child, and one more.
    """
    for parent in old:
        children = new[parent["first_open"] : parent["end_open"]]
        if not len(children):
            continue
        one, last = children[0], children[len(children) - 1]
        start, stop = one["start"], last["end"]
        has_two_copies = len(children) == 2 and one["copy_share"] > 0 and last["copy_share"] > 0
        old_start, old_end = parent["start"], parent["end"]
        for column in range(first, end):
            node_items = items[column, old_start:old_end]
            if not varies(node_items):  # any order is sorted
                rank = node_items[0] & ~SAMPLE_BITS | start
                child_items = out[column, start:stop]
                for position in range(len(child_items)):
                    child_items[position] = rank + position
            elif len(children) > 2:
                _in_many(node_items, destination, children, out[column], scratch)
            elif has_two_copies:
                _in_both(node_items, destination, one, last, out[column], scratch)
            else:
                _in_two(node_items, destination, one, last, out[column], scratch)
