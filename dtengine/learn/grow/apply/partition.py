"""Turn a level into the next: that of the children which can be split."""

import numpy as np

from dtengine.learn.grow.apply.route_rows import by_nodes, note_ends
from dtengine.learn.grow.impurity import varies
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.node_statistics import can_split, describe, merge
from dtengine.learn.grow.records import ENTRY, OPEN, Record, Samples, SplitParameters, TreeArrays
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN
from dtengine.runtime.compiled import Array, helper, integer, loop_helper, unchecked_kernel
from dtengine.runtime.threads import in_parts

BYTES_PER_SAMPLE = 100  # besides 8 for each column
# An entry's destination is its number in the next level, DROPPED, or, if it is the n-th unknown
# entry of its node and has several copies, FIRST_COPY - n.
DROPPED = -1
FIRST_COPY = -2


def descend(level: Level, n_children: int, may_split: bool) -> float:
    """Complete the children's statistics. Returns the size of those that stay open."""
    rules, old, tables = level.rules, level.nodes, level.builder.tables
    new = np.empty(n_children, OPEN)
    n_open, count, size, is_divided = _open(
        rules, old, new, tables, level.builder.n_nodes, may_split
    )
    level.is_open = n_open > 0
    if level.ends is not None:
        note_ends(level, level.ends)
    if not level.is_open:
        return 0.0
    new, items = new[:n_open], level.scan.items
    out = items
    if is_divided or not level.owns_items:
        _check_room(level, count)
        out, level.owns_items = np.empty((len(items), count + 1), np.int64), True
        level.is_plain &= not is_divided
    moved = (
        level.spare_samples if count <= len(level.spare_samples.rows) else level.new_samples(count)
    )
    given = (
        rules,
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
    nodes, data, per_entry = level.nodes, level.data, BYTES_PER_SAMPLE + 8 * len(level.scan.items)

    def most_copied() -> int:
        n_unknown = level.builder.tables.grown["n_samples"][level.builder.n_nodes :][: len(nodes)]
        copies = n_unknown * (nodes["end_open"] - nodes["first_open"])
        return nodes["winner"][copies.argmax()]

    check_budget(count * per_entry, lambda: data.columns[most_copied()], 3 * len(data) * per_entry)


@unchecked_kernel
def _open(
    rules: SplitParameters,
    old: Array,
    new: Array,
    tables: TreeArrays,
    n_nodes: int,
    may_split: bool,
) -> tuple[int, int, float, bool]:
    """Returns the next level's nodes, entries and size, and whether any entry is divided."""
    grown, stats, routes, _, _ = tables
    n_open, count, size, is_divided = 0, 0, 0.0, False
    for place in range(len(old)):
        parent, unknown = old[place], grown[n_nodes + place]
        eldest, n_children = routes.first_child[parent["id"]], routes.n_children[parent["id"]]
        parent["first_open"] = n_open
        for index in range(integer(eldest), integer(eldest) + n_children):
            child = grown[index]
            n_own, share = child["n_samples"], child["share"] if unknown["n_samples"] else 0.0
            if share > 0:  # added as totals: a child that is not opened never gets its entries
                merge(stats[index], stats[n_nodes + place], share, rules.by_class)
                child["size"] += unknown["size"] * share
                child["n_samples"] += unknown["n_samples"]
            child["opened"] = NONE
            if may_split and can_split(rules, child["size"], stats[index]):
                node, child["opened"] = new[n_open], n_open
                node["id"], node["parent"], node["sibling"] = index, place, NONE
                node["start"], node["cursor"], node["first_copy"] = count, count, count + n_own
                node["end"], node["copy_share"] = count + child["n_samples"], share
                n_open, count, size = n_open + 1, node["end"], size + child["size"]
                is_divided = is_divided or 0 < share < 1
        parent["end_open"] = n_open
        if n_children == 2 and n_open - parent["first_open"] == 2:
            new[n_open - 2]["sibling"], new[n_open - 1]["sibling"] = n_open - 1, n_open - 2
    return n_open, count, size, is_divided


@helper
def _copy(old: Samples, entry: int, share: float, new: Samples, place: int, is_plain: bool) -> None:
    entry, place = entry & ENTRY, place & ENTRY  # so that the compiler knows their sign
    new.rows[place], new.outcome[place] = old.rows[entry], old.outcome[entry]
    if not is_plain:
        new.weight[place], new.size[place] = old.weight[entry] * share, old.size[entry] * share


@helper
def _is_simple(children: Array) -> bool:
    """One, or two that are next to each other, without copies."""
    if not len(children):
        return False
    one, last = children[0], children[len(children) - 1]
    return last["id"] - one["id"] <= 1 and not (one["copy_share"] or last["copy_share"])


@helper
def _move_to_two(
    old: Samples, parent: Record, children: Array, child: Array, new: Samples, is_plain: bool
) -> None:
    one, last = children[0], children[len(children) - 1]
    left, right, left_id, span = one["start"], last["start"], one["id"], last["id"] - one["id"]
    mine = slice(parent["start"], parent["end"])
    child, rows, outcome, weight = child[mine], old.rows[mine], old.outcome[mine], old.weight[mine]
    for entry in range(len(child)):
        # One test for both children: a jump for each would be mispredicted half of the time.
        side = child[entry] - left_id & ENTRY
        if side > span:
            child[entry] = DROPPED
            continue
        child[entry] = place = (right if side else left) & ENTRY
        left, right = left + 1 - side, right + side
        new.rows[place], new.outcome[place] = rows[entry], outcome[entry]
        if not is_plain:
            new.weight[place] = weight[entry]


@helper
def _move_sizes(sizes: Array, destination: Array, out: Array) -> None:
    for entry in range(len(sizes)):
        if destination[entry] >= 0:
            out[destination[entry]] = sizes[entry]


@helper
def _move_to_many(
    old: Samples,
    parent: Record,
    nodes: Array,
    grown: Array,
    child: Array,
    new: Samples,
    is_plain: bool,
) -> None:
    n_unknown = 0
    for entry in range(parent["start"], parent["end"]):
        index = child[entry & ENTRY]
        if index == UNKNOWN:
            destination = DROPPED
            for node in nodes[parent["first_open"] : parent["end_open"]]:
                if node["copy_share"] > 0:
                    place = node["first_copy"] + n_unknown
                    _copy(old, entry, node["copy_share"], new, place, is_plain)
                    destination = place if destination == DROPPED else FIRST_COPY - n_unknown
            child[entry], n_unknown = destination, n_unknown + 1
        elif index < 0 or grown[index]["opened"] == NONE:
            child[entry & ENTRY] = DROPPED
        else:
            node = nodes[grown[index]["opened"] & ENTRY]
            child[entry & ENTRY] = place = node["cursor"]
            node["cursor"] = place + 1
            _copy(old, entry, 1.0, new, place, is_plain)


@unchecked_kernel
def _move_samples(
    rules: SplitParameters,
    old: Array,
    new: Array,
    samples: Samples,
    moved: Samples,
    child: Array,
    grown: Array,
    stats: Array,
    is_plain: bool,
    first: int,
    end: int,
) -> int:
    """Also replaces each entry's child by its destination."""
    for parent in old[first:end]:
        children = new[parent["first_open"] : parent["end_open"]]
        if _is_simple(children):
            _move_to_two(samples, parent, children, child, moved, is_plain)
            if not (is_plain or rules.weights_are_sizes):
                mine = slice(parent["start"], parent["end"])
                _move_sizes(samples.size[mine], child[mine], moved.size)
        elif len(children):
            _move_to_many(samples, parent, new, grown, child, moved, is_plain)
        for node in children:
            describe(rules, node, grown[node["id"]]["size"], stats[node["id"]], moved)
    return 0


@helper
def _in_two(
    mine: Array, destination: Array, one: Record, last: Record, out: Array, scratch: Array
) -> None:
    """Without a jump that the processor could mispredict. `out` may be the list of `mine`."""
    left, middle, n_right = one["start"], one["end"], 0
    for position in range(len(mine)):
        item = mine[position]
        place = integer(destination[item & ENTRY])
        out[left & ENTRY] = scratch[n_right & ENTRY] = item & ~ENTRY | place
        left += integer((place & ENTRY) < middle)
        n_right += integer(place >= middle)
    right = out[middle : last["end"]]
    for position in range(len(right)):
        right[position] = scratch[position]


@loop_helper
def _in_both(
    mine: Array, destination: Array, one: Record, last: Record, out: Array, scratch: Array
) -> None:
    """The same where the unknown entries have a copy in each child."""
    left, middle, n_right = one["start"], one["end"], 0
    to_left, to_right = one["first_copy"] + FIRST_COPY, last["first_copy"] + FIRST_COPY
    for position in range(len(mine)):
        item = mine[position]
        place = integer(destination[item & ENTRY])
        if_copied = (place - DROPPED) >> 63  # all ones, or 0
        out[left & ENTRY] = item & ~ENTRY | place + (to_left - 2 * place & if_copied)
        scratch[n_right & ENTRY] = item & ~ENTRY | place + (to_right - 2 * place & if_copied)
        left += integer((place & ENTRY) < middle) - if_copied
        n_right += integer(place >= middle) - if_copied
    right = out[middle : last["end"]]
    for position in range(len(right)):
        right[position] = scratch[position]


@helper
def _in_many(mine: Array, destination: Array, children: Array, out: Array, scratch: Array) -> None:
    """The far end of `scratch` holds the children's cursors."""
    cursors = scratch[len(scratch) - len(children) :]
    for index in range(len(children)):
        cursors[index] = children[index]["start"]
    for item in mine:
        place = integer(destination[item & ENTRY])
        if place >= 0:
            index, span = 0, len(children)
            while span > 1:
                index += (span >> 1) * integer(children[index + (span >> 1)]["start"] <= place)
                span -= span >> 1
            scratch[cursors[index]] = item & ~ENTRY | place
            cursors[index] += 1
        elif place != DROPPED:
            for index in range(len(children)):
                if children[index]["copy_share"] > 0:
                    copy = children[index]["first_copy"] + FIRST_COPY - place
                    scratch[cursors[index]] = item & ~ENTRY | copy
                    cursors[index] += 1
    for position in range(children[0]["start"], children[len(children) - 1]["end"]):
        out[position & ENTRY] = scratch[position & ENTRY]


@unchecked_kernel
def _partition(
    old: Array,
    new: Array,
    destination: Array,
    items: Array,
    out: Array,
    scratch: Array,
    first: int,
    end: int,
) -> None:
    """A stable partition, so each child's items stay sorted."""
    for parent in old:
        children = new[parent["first_open"] : parent["end_open"]]
        if not len(children):
            continue
        one, last = children[0], children[len(children) - 1]
        start, stop = one["start"], last["end"]
        has_two_copies = len(children) == 2 and one["copy_share"] > 0 and last["copy_share"] > 0
        old_start, old_end = parent["start"], parent["end"]
        for column in range(first, end):
            mine = items[column, old_start:old_end]
            if not varies(mine):  # any order is sorted
                rank, theirs = mine[0] & ~ENTRY | start, out[column, start:stop]
                for position in range(len(theirs)):
                    theirs[position] = rank + position
            elif len(children) > 2:
                _in_many(mine, destination, children, out[column], scratch)
            elif has_two_copies:
                _in_both(mine, destination, one, last, out[column], scratch)
            else:
                _in_two(mine, destination, one, last, out[column], scratch)
