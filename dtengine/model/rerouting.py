"""Sends training rows down a tree that subtree raising has changed.

Unlike `routing`, it does not use the branches' stored shares for a row with a missing value. It
computes them again from the rows that arrive. `learn.prune.bottom_up` is its caller.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE, Conditions
from dtengine.model.routing import (
    LOW_BITS,
    STOPPED,
    UNKNOWN,
    Routes,
    branch_of,
    child_on,
    is_plain_cut,
    share_taken,
    value_of,
)
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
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

    @classmethod
    def with_room(cls, n_rows: int, n_groups: int, n_branches: int) -> "RowGroups":
        rows, taken = np.empty((2, n_rows), np.int32)
        start, node, branch = np.empty((3, n_groups), np.int64)
        scratch = np.zeros(n_branches), np.zeros(n_branches, np.int64)
        return cls(rows, np.empty(n_rows), taken, start, node, branch, np.empty(n_groups), *scratch)

    def doubled(self) -> "RowGroups":
        """The same stack with twice the room, and clean scratch space."""
        larger = self.with_room(2 * len(self.rows), 2 * len(self.start), len(self.known))
        for old, new in zip(self[:-2], larger[:-2], strict=True):
            new[: len(old)] = old
        return larger


class Rerouting(NamedTuple):
    """A tree, and the training rows that are sent down it again."""

    routes: Routes
    conditions: Conditions
    is_fractional: bool
    has_missing: bool
    X: FloatArray
    outcome: FloatArray


@helper
def append_rows(groups: RowGroups, source: int, top: int) -> None:
    """Add a copy of the rows of the group `source` to the group `top`. There must be room."""
    start, end = groups.start[source], groups.start[source + 1]
    groups.start[top + 1] = _copy_rows(groups, start, end - start, 1.0, groups.start[top + 1])


@helper
def add_classes(rerouting: Rerouting, groups: RowGroups, group: int, stats: FloatArray) -> None:
    """Add the weights of a group's rows to `stats`, which has a place for each class."""
    for sample in range(groups.start[group], groups.start[group + 1]):
        label = int(rerouting.outcome[groups.rows[sample & LOW_BITS] & LOW_BITS])
        stats[label & LOW_BITS] += groups.weights[sample & LOW_BITS]


@helper
def _copy_rows(groups: RowGroups, source: int, count: int, share: float, place: int) -> int:
    """Copy some rows with a share of their weights, to a lower or a separate place.

    Returns the next place.
    """
    for sample in range(count if share > 0 else 0):
        old, new = (source + sample) & LOW_BITS, (place + sample) & LOW_BITS
        groups.rows[new], groups.weights[new] = groups.rows[old], groups.weights[old] * share
    return place + count if share > 0 else place


@helper
def _divide_in_two(rerouting: Rerouting, groups: RowGroups, group: int) -> int:
    """A quicker form of `divide` for a plain threshold. Returns the new height of the stack.

    Requires spare room for two copies of the group, and its first row to have the value. If other
    rows lack it, the tree must be one that divides them.
    """
    routes, conditions, node = rerouting.routes, rerouting.conditions, groups.node[group]
    condition, rows, weights = routes.condition[node], groups.rows, groups.weights
    values, threshold = rerouting.X[conditions.column[condition]], conditions.threshold[condition]
    start, end = groups.start[group], groups.start[group + 1]
    # As in `divide`, the branch of the first row comes first. The other is built above the group,
    # and the rows without a value above that.
    first_branch, unknown, n_unknown = int(values[rows[start]] > threshold), 2 * end - start, 0
    middle, spare, first_weight, other_weight = start, end, 0.0, 0.0
    for sample in range(start, end):
        row, weight = rows[sample & LOW_BITS], weights[sample & LOW_BITS]
        value = values[row & LOW_BITS]
        if value != value:
            rows[unknown + n_unknown], weights[unknown + n_unknown] = row, weight
            n_unknown += 1
            continue
        is_other = int(value > threshold) ^ first_branch
        rows[middle & LOW_BITS] = rows[spare & LOW_BITS] = row
        weights[middle & LOW_BITS] = weights[spare & LOW_BITS] = weight
        middle, spare = middle + 1 - is_other, spare + is_other
        first_weight += weight * (1 - is_other)
        other_weight += weight * is_other
    n_groups, place = 2 if spare > end else 1, middle
    for index in range(n_groups):
        new, branch = group + index, first_branch ^ index
        groups.node[new], groups.branch[new] = routes.first_child[node] + branch, branch
        share = (other_weight if index else first_weight) / (first_weight + other_weight)
        groups.share[new] = share = share_taken(share, rerouting.is_fractional)
        place = _copy_rows(groups, end, (spare - end) * index, 1.0, place)
        groups.start[new + 1] = place = _copy_rows(groups, unknown, n_unknown, share, place)
    return group + n_groups


@helper
def divide(rerouting: Rerouting, groups: RowGroups, group: int) -> int:
    """Replace the top group of the stack by one group for each branch that its rows take.

    Returns the new height of the stack, or NO_ROOM, after which the scratch space is not clean.
    """
    routes, conditions, is_fractional, has_missing, X, _ = rerouting
    if group + len(groups.known) + 3 >= len(groups.start):
        return NO_ROOM
    node = groups.node[group]
    start = groups.start[group]
    end = groups.start[group + 1]
    condition = routes.condition[node]
    is_plain = is_plain_cut(routes, conditions, node) and conditions.gap_side[condition] == NONE
    if is_plain and (is_fractional or not has_missing):
        has_room = 0 < 2 * (end - start) <= len(groups.rows) - end
        if has_room and not np.isnan(X[conditions.column[condition], groups.rows[start]]):
            return _divide_in_two(rerouting, groups, group)
    height, n_unknown, total = group, 0, 0.0
    rows, weights, taken = (
        groups.rows[start:end],
        groups.weights[start:end],
        groups.taken[start:end],
    )
    for sample in range(len(rows)):
        row = integer(rows[sample]) & LOW_BITS
        branch = branch_of(conditions, condition, X, row)
        if branch == UNKNOWN and conditions.gap_side[condition] != NONE:
            branch = integer(conditions.gap_side[condition])
        taken[sample] = branch
        if branch == UNKNOWN:
            n_unknown += 1
            continue
        branch = integer(branch) & LOW_BITS
        if groups.cursor[branch] == 0:
            groups.branch[height] = branch
            height += 1
        groups.cursor[branch] += 1
        if not np.isnan(value_of(conditions, condition, X, row)):  # not placed by a surrogate
            groups.known[branch] += weights[sample]
            total += weights[sample]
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

    for sample in range(len(rows)):
        row, weight, branch = rows[sample], weights[sample], taken[sample]
        if branch >= 0:
            place = groups.cursor[branch] & LOW_BITS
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
    _copy_rows(groups, end, size, 1.0, start)
    for new in range(group, group + n_branches):
        groups.known[groups.branch[new]] = 0.0
        groups.cursor[groups.branch[new]] = 0
    return height
