"""The kernel of pessimistic pruning, which visits each split after all the splits below it.

It changes a copy of the tree in place. A stack of visits stands in for recursion, and the rows of
each visit are on a second stack, `RowGroups`. When an array is full, the kernel returns before it
has changed anything more, so `pessimistic` can enlarge that array and call it again.
"""

from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.records import Record
from dtengine.learn.prune.error_estimate import Confidence, estimated_error, weight_of
from dtengine.model.conditions import NONE
from dtengine.model.rerouting import NO_ROOM, Rerouting, RowGroups, add_classes, append_rows, divide
from dtengine.model.routing import STOPPED, UNKNOWN
from dtengine.runtime.compiled import (
    FloatArray,
    RecordArray,
    helper,
    integer,
    unchecked_kernel,
)

SLACK = 0.1 + 1e-6  # a smaller tree wins unless it is estimated this much worse
TIE = 1e-6  # between the weights of branches
KEEP, PRUNE, RAISE = range(3)
DONE, NO_ROOM_FOR_NODES = 0, -2  # besides NO_ROOM, which is for the stack of rows
NOT_DIVIDED = -1

NODE = np.dtype(
    [
        ("ids", int),
        ("share", float),
        ("gain", float),
        ("n_rows", float),
        ("as_leaf", float),  # its estimated error
        ("as_pruned", float),  # that of what is left of its subtree, once it has been visited
        ("group", int),  # its rows, while its parent is being visited
        ("is_edited", bool),
        ("is_pinned", bool),
        ("is_recounted", bool),
    ],
    align=True,
)
VISIT = np.dtype(
    [
        ("node", int),
        ("first_group", int),  # the stretch of the stack of rows that its branches take
        ("end_group", int),
        ("n_visited", int),  # of its children, or NOT_DIVIDED
        ("stopped_error", float),  # of the rows that no branch takes
        ("has_new_rows", bool),  # because it has been raised, or something above it has
    ],
    align=True,
)
DECISION = np.dtype(
    [("id", int), ("action", int), ("as_leaf", float), ("as_subtree", float), ("as_branch", float)]
)
COUNTS = np.dtype([(name, int) for name in ("visits", "nodes", "decisions", "next_id")])


class Pruner(NamedTuple):
    """A tree while it is being pruned. The arrays of nodes and decisions have spare room."""

    tree: Rerouting
    nodes: RecordArray
    stats: FloatArray
    decisions: RecordArray
    visits: RecordArray  # a place for each level of the tree
    counts: RecordArray  # one `COUNTS`
    groups: RowGroups
    row_weight: FloatArray
    sums: FloatArray  # scratch, a place for each class
    level: Confidence
    most_decisions: int
    may_raise: bool
    rows_are_independent: bool  # more rows cannot change where the others go


@helper
def _push_rows(groups: RowGroups, top: int, node: int, first: int, end: int, skipped: int) -> bool:
    """Make the group `top` from the groups from `first` to `end`. Returns whether it fits."""
    needed = groups.start[top] + groups.start[end] - groups.start[first]
    if needed > len(groups.rows) or top + 1 >= len(groups.start):
        return False
    groups.node[top], groups.start[top + 1] = node, groups.start[top]
    for source in range(first, end):
        if source != skipped:
            append_rows(groups, source, top)
    return True


@helper
def _error_of(pruner: Pruner, group: int, leaf: int, sums: FloatArray) -> float:
    """The error of a group's rows, with those of `leaf` unless that is STOPPED. Fills `sums`."""
    for label in range(len(sums)):
        sums[label] = 0.0 if leaf == STOPPED else pruner.stats[leaf, label]
    add_classes(pruner.tree, pruner.groups, group, sums)
    return estimated_error(sums, pruner.level)


@helper
def _replace_children(pruner: Pruner, node: int, first: int, end: int) -> None:
    """Give `node` new children, one for each of these groups, in order of branch."""
    groups, nodes, routes = pruner.groups, pruner.nodes, pruner.tree.routes
    counts = pruner.counts[0]
    routes.first_child[node], routes.n_children[node] = counts["nodes"], end - first
    for group in range(first, end):
        groups.cursor[groups.branch[group]] = group + 1
    for branch in range(len(groups.cursor)):
        group, groups.cursor[branch] = groups.cursor[branch] - 1, 0
        if group < 0:
            continue
        old, new = groups.node[group], counts["nodes"]
        groups.node[group], routes.branch[new], counts["nodes"] = new, branch, new + 1
        if old == STOPPED:  # the branch was empty
            routes.condition[new], routes.first_child[new], routes.n_children[new] = NONE, 0, 0
            leaf = nodes[new]
            leaf["ids"], leaf["gain"] = counts["next_id"], 0.0
            leaf["is_edited"] = leaf["is_pinned"] = False
            counts["next_id"] += 1
        else:
            nodes[new], routes.condition[new] = nodes[old], routes.condition[old]
            routes.first_child[new] = routes.first_child[old]
            routes.n_children[new] = routes.n_children[old]


@helper
def _divide_rows(pruner: Pruner, visit: Record) -> int:
    """Give each child its rows, and count them again if they are new."""
    groups, routes, node, first = (
        pruner.groups,
        pruner.tree.routes,
        visit["node"],
        visit["first_group"],
    )
    own = pruner.nodes[node]["group"]
    if not _push_rows(groups, first, node, own, own + 1, integer(NONE)):
        return NO_ROOM
    end = visit["end_group"] = divide(pruner.tree, groups, first)
    if end == NO_ROOM:
        return NO_ROOM
    visit["stopped_error"] = 0.0
    if end > first and groups.branch[end - 1] == UNKNOWN:
        end -= 1
        visit["stopped_error"] = _error_of(pruner, end, integer(STOPPED), pruner.sums)
    has_same_children = end - first == routes.n_children[node]
    for group in range(first, end):
        has_same_children &= groups.node[group] != STOPPED
    if not has_same_children:
        if pruner.counts[0]["nodes"] + end - first > len(pruner.nodes):
            return NO_ROOM_FOR_NODES
        _replace_children(pruner, node, first, end)
        visit["has_new_rows"] = True
    for group in range(first, end):
        child, stats = pruner.nodes[groups.node[group]], pruner.stats[groups.node[group]]
        child["group"] = group
        if visit["has_new_rows"]:
            child["as_leaf"] = _error_of(pruner, group, integer(STOPPED), stats)
            child["share"], child["n_rows"], child["is_recounted"] = groups.share[group], 0.0, True
            for sample in range(groups.start[group], groups.start[group + 1]):
                child["n_rows"] += groups.weights[sample] / pruner.row_weight[groups.rows[sample]]
        child["as_pruned"] = child["as_leaf"]
    visit["n_visited"] = 0
    return DONE


@helper
def _error_if_raised(pruner: Pruner, visit: Record, child: int) -> float:
    """The error of the child's subtree if it got all of the visit's rows, or NO_ROOM."""
    groups, base, own = pruner.groups, visit["end_group"], pruner.nodes[visit["node"]]["group"]
    error, first, end, skipped = 0.0, own, own + 1, integer(NONE)
    if pruner.rows_are_independent:  # so the child's own rows need not be sent down again
        error, skipped = pruner.nodes[child]["as_pruned"], pruner.nodes[child]["group"]
        first, end = visit["first_group"], base
    if not _push_rows(groups, base, child, first, end, skipped):
        return NO_ROOM
    height = base + 1
    while height > base:
        node = groups.node[height - 1]
        if node != STOPPED and pruner.tree.routes.condition[node] != NONE:
            height = divide(pruner.tree, groups, height - 1)
            if height == NO_ROOM:
                return NO_ROOM
            continue
        height -= 1
        leaf = node if pruner.rows_are_independent else integer(STOPPED)
        error += _error_of(pruner, height, leaf, pruner.sums)
        error -= 0.0 if leaf == STOPPED else pruner.nodes[leaf]["as_leaf"]
    return error


@helper
def _heaviest(stats: FloatArray, first: int, end: int) -> int:
    """As in J48, it is the last of those that tie."""
    most, heaviest = 0.0, first
    for child in range(first, end):
        weight = weight_of(stats[child])
        most = weight if weight > most else most
        heaviest = child if weight >= most - TIE else heaviest
    return heaviest


@helper
def _decide(pruner: Pruner, visit: Record) -> int:
    """Keep the split, prune it, or raise its heaviest branch and start the visit again."""
    routes, counts, index = pruner.tree.routes, pruner.counts[0], visit["node"]
    node, first = pruner.nodes[index], integer(routes.first_child[index])
    end, as_leaf, as_subtree = first + routes.n_children[index], node["as_leaf"], 0.0
    for child in range(first, end):
        as_subtree += pruner.nodes[child]["as_pruned"]
    as_subtree += visit["stopped_error"]
    action, heaviest = KEEP if first < end else PRUNE, _heaviest(pruner.stats, first, end)

    if first < end and counts["decisions"] != pruner.most_decisions and not node["is_pinned"]:
        if counts["decisions"] == len(pruner.decisions):
            return NO_ROOM_FOR_NODES
        as_branch = as_leaf
        if pruner.may_raise and routes.condition[heaviest] != NONE:
            as_branch = _error_if_raised(pruner, visit, heaviest)
            if as_branch == NO_ROOM:
                return NO_ROOM
        if as_leaf <= as_subtree + SLACK and as_leaf <= as_branch + SLACK:
            action = PRUNE
        elif as_branch <= as_subtree + SLACK:
            action = RAISE
        decision = pruner.decisions[counts["decisions"]]
        decision["id"], decision["action"], decision["as_leaf"] = node["ids"], action, as_leaf
        decision["as_subtree"], decision["as_branch"] = as_subtree, as_branch
        counts["decisions"] += 1

    if action == RAISE:
        node["ids"], node["gain"] = pruner.nodes[heaviest]["ids"], pruner.nodes[heaviest]["gain"]
        routes.condition[index] = routes.condition[heaviest]
        routes.first_child[index] = routes.first_child[heaviest]
        routes.n_children[index] = routes.n_children[heaviest]
        visit["n_visited"], visit["has_new_rows"] = NOT_DIVIDED, True
        return DONE
    if action == PRUNE:
        routes.condition[index], routes.n_children[index] = NONE, 0
    node["as_pruned"] = as_subtree if action == KEEP else as_leaf
    counts["visits"] -= 1
    return DONE


@unchecked_kernel
def prune_bottom_up(pruner: Pruner, is_first_call: bool) -> int:
    """Carry on with the visits until there are none, or until an array is full.

    Writes the tree's routes, `nodes`, `stats`, `decisions`, `counts` and the two stacks.
    Requires the root's visit to be on its stack, and its rows to be group 0.
    Returns DONE, NO_ROOM if `groups` is full, or NO_ROOM_FOR_NODES for the nodes or the decisions.
    """
    routes, counts = pruner.tree.routes, pruner.counts[0]
    for node in range(counts["nodes"] if is_first_call else 0):
        pruner.nodes[node]["as_leaf"] = estimated_error(pruner.stats[node], pruner.level)
    status = DONE
    while counts["visits"] and status == DONE:
        visit = pruner.visits[counts["visits"] - 1]
        node = visit["node"]
        if routes.condition[node] == NONE:
            pruner.nodes[node]["as_pruned"] = pruner.nodes[node]["as_leaf"]
            counts["visits"] -= 1
        elif visit["n_visited"] == NOT_DIVIDED:
            status = _divide_rows(pruner, visit)
        elif visit["n_visited"] < routes.n_children[node]:
            below = pruner.visits[counts["visits"]]
            below["node"] = routes.first_child[node] + visit["n_visited"]
            below["first_group"], below["n_visited"] = visit["end_group"], NOT_DIVIDED
            below["has_new_rows"] = visit["has_new_rows"]
            visit["n_visited"] += 1
            counts["visits"] += 1
        else:
            status = _decide(pruner, visit)
    return status
