"""Send groups of training rows down a changed tree, taking the shares from each group itself."""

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
from dtengine.runtime.compiled import Array, helper, integer, unchecked_kernel

NO_ROOM = -1


class RowGroups(NamedTuple):
    """A stack of groups of weighted rows. Group i is rows[start[i]:start[i + 1]]."""

    rows: Array
    weights: Array
    answers: Array  # scratch, a place for each row
    start: Array
    node: Array  # where the group has come to, or STOPPED for a place with no node
    branch: Array  # the branch that it came down, or UNKNOWN for rows that stopped at the parent
    share: Array
    known: Array  # scratch, a place for each branch; all zero between calls
    cursor: Array  # likewise


class Rerouting(NamedTuple):
    """A tree, and the training rows that are sent down it again."""

    routes: Routes
    conditions: Conditions
    is_fractional: bool
    X: Array
    outcome: Array


@helper
def _divide(course: Rerouting, groups: RowGroups, group: int) -> int:
    routes, conditions, is_fractional, cells, _ = course
    node, start, end = groups.node[group], groups.start[group], groups.start[group + 1]
    condition = routes.condition[node]
    height, n_unknown, total = group, 0, 0.0
    for entry in range(start, end):
        row = integer(groups.rows[entry])
        branch = branch_of(conditions, condition, cells, row)
        if branch == UNKNOWN and conditions.gap_side[condition] != NONE:
            branch = integer(conditions.gap_side[condition])
        groups.answers[entry] = branch
        if branch == UNKNOWN:
            n_unknown += 1
            continue
        if groups.cursor[branch] == 0:
            groups.branch[height] = branch
            height += 1
        groups.cursor[branch] += 1
        if not np.isnan(value_of(conditions, condition, cells, row)):  # not placed by a surrogate
            groups.known[branch] += groups.weights[entry]
            total += groups.weights[entry]
    n_branches = height - group
    if end + (end - start) + n_unknown * n_branches > len(groups.rows):
        return NO_ROOM

    # The new groups are built above the old one, then slid down over it.
    size, is_taken = 0, False
    for new in range(group, height):
        branch = groups.branch[new]
        share = share_taken(groups.known[branch] / total, is_fractional)
        is_taken |= share > 0
        groups.node[new], groups.share[new] = child_on(routes, node, branch), share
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

    for entry in range(start, end):
        row, weight, branch = groups.rows[entry], groups.weights[entry], groups.answers[entry]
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
                    groups.rows[place], groups.weights[place] = row, weight * groups.share[new]
                    groups.cursor[groups.branch[new]] += 1
    for entry in range(size):
        groups.rows[start + entry] = groups.rows[end + entry]
        groups.weights[start + entry] = groups.weights[end + entry]
    for new in range(group, group + n_branches):
        groups.known[groups.branch[new]], groups.cursor[groups.branch[new]] = 0.0, 0
    return height


@unchecked_kernel
def redistribute(
    course: Rerouting, groups: RowGroups, one_step: bool, nodes: Array, stats: Array
) -> int:
    """Send group 0 down from its node, taking the shares of unknown rows from the group itself.

    With `one_step`, leave the children's groups and return their number. Otherwise list each place
    where rows end in `nodes`, with its class weights in `stats`, and return that number.
    """
    height, count = integer(1), 0
    while height > 0:
        group = height - 1
        node = groups.node[group]
        if node != STOPPED and course.routes.condition[node] != NONE:
            if height + len(groups.known) + 1 >= len(groups.start):
                return NO_ROOM
            height = _divide(course, groups, group)
            if height == NO_ROOM or one_step:
                return height
            continue
        if count == len(nodes):
            return NO_ROOM
        nodes[count] = node
        for label in range(stats.shape[1]):
            stats[count, label] = 0.0
        for entry in range(groups.start[group], groups.start[height]):
            stats[count, int(course.outcome[groups.rows[entry]])] += groups.weights[entry]
        count += 1
        height = group
    return count
