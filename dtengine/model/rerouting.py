"""The kernel that sends training rows down a tree that subtree raising has changed.

Unlike `routing`, it does not use the branches' stored shares for a row with a missing value. It
computes them again from the rows that arrive. `learn.prune.redistribution` is its caller.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE, Conditions
from dtengine.model.routing import (
    STOPPED,
    UNKNOWN,
    Routes,
    branch_of,
    child_on,
    share_taken,
    value_of,
)
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
    unchecked_kernel,
)

NO_ROOM = -1


class RowGroups(NamedTuple):
    """A stack of groups of weighted rows. Group i is rows[start[i]:start[i + 1]]."""

    rows: IndexArray
    weights: FloatArray
    taken: IndexArray  # scratch: the branch that each row takes
    start: IndexArray
    node: IndexArray  # where the group has come to, or STOPPED for a place with no node
    # The branch that it came down, or UNKNOWN for rows that stopped at the parent.
    branch: IndexArray
    share: FloatArray
    known: FloatArray  # scratch, a place for each branch; all zero between calls
    cursor: IndexArray  # likewise


class Rerouting(NamedTuple):
    """A tree, and the training rows that are sent down it again."""

    routes: Routes
    conditions: Conditions
    is_fractional: bool
    X: FloatArray
    outcome: FloatArray


@helper
def _divide(rerouting: Rerouting, groups: RowGroups, group: int) -> int:
    """Replace the top group of the stack by one group for each branch that its rows take.

    Returns the new height of the stack, or NO_ROOM.
    """
    routes, conditions, is_fractional, X, _ = rerouting
    node = groups.node[group]
    start = groups.start[group]
    end = groups.start[group + 1]
    condition = routes.condition[node]
    height, n_unknown, total = group, 0, 0.0
    for sample in range(start, end):
        row = integer(groups.rows[sample])
        branch = branch_of(conditions, condition, X, row)
        if branch == UNKNOWN and conditions.gap_side[condition] != NONE:
            branch = integer(conditions.gap_side[condition])
        groups.taken[sample] = branch
        if branch == UNKNOWN:
            n_unknown += 1
            continue
        if groups.cursor[branch] == 0:
            groups.branch[height] = branch
            height += 1
        groups.cursor[branch] += 1
        if not np.isnan(value_of(conditions, condition, X, row)):  # not placed by a surrogate
            groups.known[branch] += groups.weights[sample]
            total += groups.weights[sample]
    n_branches = height - group
    if end + (end - start) + n_unknown * n_branches > len(groups.rows):
        return NO_ROOM

    # The new groups are built above the old one, then slid down over it.
    size, is_taken = 0, False
    for new in range(group, height):
        branch = groups.branch[new]
        share = share_taken(groups.known[branch] / total, is_fractional)
        if conditions.gap_side[condition] != NONE:
            share = 1.0 if branch == conditions.gap_side[condition] else 0.0
        is_taken |= share > 0
        groups.node[new] = child_on(routes, node, branch)
        groups.share[new] = share
        groups.start[new] = start + size
        count = groups.cursor[branch]
        groups.cursor[branch] = end + size
        size += count + (n_unknown if share > 0 else 0)
    stopped = end + size
    if n_unknown and not is_taken:
        groups.node[height], groups.branch[height] = STOPPED, UNKNOWN
        groups.start[height] = start + size
        size += n_unknown
        height += 1
    groups.start[height] = start + size

    for sample in range(start, end):
        row = groups.rows[sample]
        weight = groups.weights[sample]
        branch = groups.taken[sample]
        if branch != UNKNOWN:
            place = groups.cursor[branch]
            groups.rows[place], groups.weights[place] = row, weight
            groups.cursor[branch] += 1
        elif not is_taken:
            groups.rows[stopped], groups.weights[stopped] = row, weight
            stopped += 1
        else:
            for new in range(group, group + n_branches):
                if groups.share[new] > 0:
                    place = groups.cursor[groups.branch[new]]
                    groups.rows[place] = row
                    groups.weights[place] = weight * groups.share[new]
                    groups.cursor[groups.branch[new]] += 1
    for sample in range(size):
        groups.rows[start + sample] = groups.rows[end + sample]
        groups.weights[start + sample] = groups.weights[end + sample]
    for new in range(group, group + n_branches):
        groups.known[groups.branch[new]] = 0.0
        groups.cursor[groups.branch[new]] = 0
    return height


@unchecked_kernel
def redistribute(
    rerouting: Rerouting, groups: RowGroups, one_step: bool, nodes: IndexArray, stats: FloatArray
) -> int:
    """Send the rows of group 0 down from its node.

    Reads `rerouting`.
    Writes `groups`. With `one_step`, it leaves the children's groups there and returns their
    number. Otherwise it lists each place where rows end in `nodes`, with its class weights in
    `stats`, and returns the length of that list.
    Requires `groups.known` and `groups.cursor` to be zero.
    Returns NO_ROOM if an array is too short, and the caller must then start again with new ones.
    """
    height, count = integer(1), 0
    while height > 0:
        group = height - 1
        node = groups.node[group]
        if node != STOPPED and rerouting.routes.condition[node] != NONE:
            if height + len(groups.known) + 1 >= len(groups.start):
                return NO_ROOM
            height = _divide(rerouting, groups, group)
            if height == NO_ROOM or one_step:
                return height
            continue
        if count == len(nodes):
            return NO_ROOM
        nodes[count] = node
        for label in range(stats.shape[1]):
            stats[count, label] = 0.0
        for sample in range(groups.start[group], groups.start[height]):
            stats[count, int(rerouting.outcome[groups.rows[sample]])] += groups.weights[sample]
        count += 1
        height = group
    return count
