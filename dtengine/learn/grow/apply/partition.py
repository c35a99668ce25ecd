"""Moves a level's samples and their sorted items into the children that `next_level` has opened.

Each feature's items are partitioned, so that nothing is sorted again. For ID3 and C4.5, a sample
with a missing value is copied into every child, with a share of its weight.
"""

from dtengine.learn.grow.impurity import varies
from dtengine.learn.grow.node_statistics import describe
from dtengine.learn.grow.records import (
    SAMPLE_BITS,
    Record,
    Samples,
)
from dtengine.learn.grow.sharing import BY_FEATURES, BY_NODES, features_of_part, nodes_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN
from dtengine.runtime.compiled import (
    IndexArray,
    RecordArray,
    helper,
    integer,
    loop_helper,
    unsigned,
)
from dtengine.runtime.steps import GO_ON, step

# A sample's destination is its number in the next level, DROPPED, or, if it is the n-th unknown
# sample of its node and has several copies, FIRST_COPY - n.
DROPPED = -1
FIRST_COPY = -2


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
    """Whether there is one open child or two adjacent ones, and no unknown sample is divided."""
    if not len(children):
        return False
    one, last = children[0], children[len(children) - 1]
    is_divided = 0 < one["copy_share"] < 1 or 0 < last["copy_share"] < 1
    return last["id"] - one["id"] <= 1 and not is_divided


@helper
def move_to_two(work: Work, parent: Record, children: RecordArray) -> None:
    """Move a parent's samples into children for which `_is_simple` holds."""
    state, child = work.state[0], work.child
    old, new = work.samples[state["turn"]], work.samples[1 - state["turn"]]
    is_plain = state["is_plain"]
    one, last = children[0], children[len(children) - 1]
    left = one["start"]
    right = last["start"]
    left_id = one["id"]
    last_side = last["id"] - one["id"]
    for_unknown = one["id"] if one["copy_share"] else last["id"] if last["copy_share"] else UNKNOWN
    span = slice(parent["start"], parent["end"])
    child = child[span]
    if for_unknown != UNKNOWN:
        for sample in range(len(child)):
            child[sample] = for_unknown if child[sample] == UNKNOWN else child[sample]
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
    sizes = old.size[span]
    for sample in range(0 if is_plain or work.parameters.weights_are_sizes else len(sizes)):
        if child[sample] >= 0:
            new.size[child[sample]] = sizes[sample]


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


@step(BY_NODES)
def move_samples(work: Work, part: int, n_parts: int) -> int:
    """Move the samples of the part's nodes into their open children.

    Reads the samples, the nodes and the children in the tree.
    Writes the next level's samples and its nodes' totals, and replaces each sample's `child` by its
    destination.
    Requires the children to have been opened, and room for all the next level's samples.
    """
    parameters, _, old, samples = this_level(work)
    first, end = nodes_of_part(old, part, n_parts)
    state, new, child = work.state[0], work.next_nodes, work.child
    moved, is_plain = work.samples[1 - state["turn"]], state["is_plain"]
    grown, stats = work.tree.grown, work.tree.stats
    for parent in old[first:end]:
        children = new[parent["first_open"] : parent["end_open"]]
        if _is_simple(children):
            move_to_two(work, parent, children)
        elif len(children):
            _move_to_many(samples, parent, new, grown, child, moved, is_plain)
        for node in children:
            describe(parameters, node, grown[node["id"]]["size"], stats[node["id"]], moved)
    return GO_ON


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
    left, middle, n_right = unsigned(one["start"]), one["end"], unsigned(0)
    for position in range(len(node_items)):
        item = node_items[position]
        place = integer(destination[item & SAMPLE_BITS])
        out[left] = scratch[n_right] = (item & ~SAMPLE_BITS) | place
        left += unsigned(unsigned(place) < unsigned(middle))  # DROPPED is then the largest of all
        n_right += unsigned(place >= middle)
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


@step(BY_FEATURES)
def partition_items(work: Work, part: int, n_parts: int) -> int:
    """Divide the sorted items of the part's features among the open children.

    Reads the items, both levels' nodes, and the destinations that `move_samples` left.
    Writes `scan.items`. The partition is stable, so each child's items stay sorted.
    Requires a spare place after each row of items. They are moved in place, unless a sample is
    divided.
    """
    _, scan, old, _ = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    if work.state[0]["scans_by_nodes"]:  # the efforts of scanning then say nothing about this step
        first, end = 0, len(scan.columns)
    new, destination, scratch = work.next_nodes, work.child, work.scratch.items[part]
    out = scan.items
    items = work.last_items if work.state[0]["is_divided"] else out
    for parent in old:
        children = new[parent["first_open"] : parent["end_open"]]
        if not len(children):
            continue
        one, last = children[0], children[len(children) - 1]
        start, stop = one["start"], last["end"]
        has_two_copies = len(children) == 2 and one["copy_share"] > 0 and last["copy_share"] > 0
        old_start, old_end = parent["start"], parent["end"]
        for feature in scan.columns[first:end]:
            slot = feature["slot"]
            if slot == NONE or (work.state[0]["scans_by_nodes"] and slot % n_parts != part):
                continue
            node_items = items[slot, old_start:old_end]
            if not varies(node_items):  # any order is sorted
                rank = node_items[0] & ~SAMPLE_BITS | start
                child_items = out[slot, start:stop]
                for position in range(len(child_items)):
                    child_items[position] = rank + position
            elif len(children) > 2:
                _in_many(node_items, destination, children, out[slot], scratch)
            elif has_two_copies:
                _in_both(node_items, destination, one, last, out[slot], scratch)
            else:
                _in_two(node_items, destination, one, last, out[slot], scratch)
    return GO_ON
