"""The open nodes at one depth, with their rows sorted by every column.

An entry is a row, or a fraction of one, in a node. Entries are numbered node by node, so a scan
of one node reads one small stretch of memory. Each column keeps a list of items, sorted within
each node: the rank of the value in the high 32 bits and the entry in the low 32. Gaps rank last.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.settings import Growth
from dtengine.model.columns import Column
from dtengine.model.conditions import offsets
from dtengine.model.routing import UNKNOWN, Routes
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array, kernel
from dtengine.runtime.threads import parallel_map

ENTRY = 0xFFFFFFFF
GAP = 0x7FFFFFFF << 32

# An entry's destination is its number in the next level, DROPPED, or, if it is the n-th unknown
# entry of its node, FIRST_COPY - n.
DROPPED = -1
FIRST_COPY = -2


class Entries(NamedTuple):
    bounds: Array  # node i has entries bounds[i] to bounds[i + 1]
    rows: Array
    outcome: Array
    weight: Array
    size: Array


class Summary(NamedTuple):
    """The statistics of groups of entries."""

    stats: Array
    size: Array
    n_entries: Array

    def take(self, groups: Array | slice) -> "Summary":
        return Summary(self.stats[groups], self.size[groups], self.n_entries[groups])


class Descent(NamedTuple):
    """How the entries of one level become those of the next."""

    first_open: Array  # node i has the open children first_open[i] to first_open[i + 1]
    share: Array  # by open child; 0 if the parent has no unknown entries
    first_copy: Array  # by open child: where its copies of unknown entries start
    destination: Array  # by old entry
    node: Array  # by new entry


@dataclass
class Level:
    data: Dataset
    entries: Entries
    items: list[Array]
    summary: Summary
    is_plain: bool  # every weight and size is 1, so scans need not read them
    cuts: Array | None = None  # by column, if numbers were cut once before growth

    @classmethod
    def of_rows(
        cls,
        data: Dataset,
        growth: Growth,
        rows: Array,
        fractions: Array,
        cuts: Array | None = None,
        items: list[Array] | None = None,
    ) -> "Level":
        """A level of one node. `items` saves sorting the same rows again."""
        weight = data.weight[rows] * fractions
        size = weight if growth.weights_are_sizes else fractions
        bounds = np.array([0, len(rows)], np.int64)
        entries = Entries(bounds, rows.astype(np.int32), data.outcome[rows], weight, size)
        items = items or sort_columns(data, rows if len(rows) < len(data) else slice(None), cuts)
        summary = summarise(data, entries, np.zeros(len(rows), np.int32), 1).take(slice(1))
        is_plain = bool((weight == 1).all() and (size == 1).all())
        return cls(data, entries, list(items), summary, is_plain, cuts)

    def with_columns(self, values: Array) -> "Level":
        """The same nodes with other columns: numbers, given for each entry."""
        entries, target = self.entries, self.data.target
        columns = tuple(Column(str(index)) for index in range(values.shape[1]))
        data = Dataset(columns, target, values, entries.outcome, entries.weight, entries.rows)
        node = np.repeat(np.arange(self.n_nodes), np.diff(entries.bounds))
        items = [each[np.argsort(node[each & ENTRY], kind="stable")] for each in sort_columns(data)]
        renumbered = entries._replace(rows=np.arange(len(values), dtype=np.int32))
        return replace(self, data=data, entries=renumbered, items=items)

    @property
    def n_nodes(self) -> int:
        return len(self.entries.bounds) - 1

    @property
    def n_cells(self) -> int:
        return len(self.entries.rows) * len(self.items)

    def descend(self, routes: Routes, child: Array, children: "Children", is_open: Array) -> None:
        """Become the level of the open children, replacing each column's list in turn."""
        summary = children.summary.take(is_open)
        bounds, n_copies = offsets(summary.n_entries), children.n_copies[is_open]
        count = int(bounds[-1])
        open_before = offsets(is_open)
        descent = Descent(
            np.append(open_before[routes.first_child], len(n_copies)),
            np.where(n_copies > 0, children.share[is_open], 0.0),
            bounds[1:] - n_copies,
            np.empty(len(child), np.int32),
            np.empty(count, np.int32),
        )
        entries = Entries(bounds, np.empty(count, np.int32), *np.empty((3, count)))
        renumbered = np.where(is_open, open_before[:-1], DROPPED)
        _move_entries(self.entries, child, renumbered, descent, bounds.copy(), entries)
        old_bounds = self.entries.bounds

        def partition(column: int) -> None:
            items = np.empty(count + 1, np.int64)
            _partition(self.items[column], old_bounds, descent, bounds.copy(), items)
            self.items[column] = items[:count]

        parallel_map(partition, range(len(self.items)), self.n_cells)
        self.is_plain &= bool(np.all((descent.share == 0) | (descent.share == 1)))
        self.entries, self.summary = entries, summary


class Children(NamedTuple):
    """The children of all the nodes of a level."""

    parent: Array
    share: Array
    n_copies: Array  # how many of its parent's unknown entries a child gets
    summary: Summary


def summarise(data: Dataset, entries: Entries, child: Array, n_children: int) -> Summary:
    """Statistics for each child, followed by those of each node's unknown entries."""
    count = n_children + len(entries.bounds) - 1
    summary = Summary(np.zeros((count, data.target.width)), np.zeros(count), np.zeros(count, int))
    _add_up(entries, child, n_children, isinstance(data.target, Classes), summary)
    return summary


def sort_columns(
    data: Dataset, rows: Array | slice = slice(None), cuts: Array | None = None
) -> list[Array]:
    def sort(column: int) -> Array:
        values, is_coded = data.cells[rows, column], bool(data.columns[column].categories)
        if cuts is not None and not is_coded:
            values, is_coded = np.where(np.isnan(values), np.nan, values > cuts[column]), True
        return _sorted_items(values, is_coded)

    return parallel_map(sort, range(len(data.columns)), len(data.outcome[rows]) * len(data.columns))


def _sorted_items(values: Array, is_coded: bool) -> Array:
    values = values + 0.0  # a copy, with one zero
    is_gap = np.isnan(values)
    if is_coded:
        ranks = np.where(is_gap, GAP >> 32, values).astype(np.int64)
        return np.sort(ranks << 32 | np.arange(len(values)))

    # Sorting integers is several times faster than argsort. So each entry rides in the last bits of
    # a key that orders as its value does, and the rare values that differ only there are put right.
    values[is_gap] = np.nan  # a NaN with its sign bit set would sort first
    low_bits = (1 << len(values).bit_length()) - 1
    bits = values.view(np.int64)
    items = (bits ^ (bits >> 63 & np.iinfo(np.int64).max)) & ~low_bits | np.arange(len(values))
    items.sort()
    items &= low_bits
    known = items[: len(items) - np.count_nonzero(is_gap)]
    ascending = values.take(known)
    if (ascending[1:] < ascending[:-1]).any():
        order = np.argsort(ascending, kind="stable")
        known[:], ascending = known[order], ascending[order]
    known[1:] |= np.cumsum(ascending[1:] != ascending[:-1], dtype=np.int64) << 32
    items[len(known) :] |= GAP
    return items


@kernel
def _add_up(entries: Entries, child: Array, n_children: int, by_class: bool, out: Summary) -> None:
    for node in range(len(entries.bounds) - 1):
        for entry in range(entries.bounds[node], entries.bounds[node + 1]):
            group = n_children + node if child[entry] == UNKNOWN else child[entry]
            if group < 0:
                continue
            outcome, weight = entries.outcome[entry], entries.weight[entry]
            out.size[group] += entries.size[entry]
            out.n_entries[group] += 1
            if by_class:
                out.stats[group, int(outcome)] += weight
            else:  # Welford's update gives exactly no error where all values are equal
                before = out.stats[group, 0]
                shift, part = outcome - out.stats[group, 1], weight / (before + weight)
                out.stats[group, 0] = before + weight
                out.stats[group, 1] += shift * part
                out.stats[group, 2] += shift * shift * part * before


@kernel
def _move_entries(
    old: Entries, child: Array, renumbered: Array, descent: Descent, cursor: Array, new: Entries
) -> None:
    for node in range(len(old.bounds) - 1):
        n_unknown = 0
        for entry in range(old.bounds[node], old.bounds[node + 1]):
            is_copied = child[entry] == UNKNOWN
            descent.destination[entry] = FIRST_COPY - n_unknown if is_copied else DROPPED
            if is_copied:
                first, end = descent.first_open[node], descent.first_open[node + 1]
            elif child[entry] >= 0 and renumbered[child[entry]] != DROPPED:
                first = renumbered[child[entry]]
                end = first + 1
            else:
                continue
            for target in range(first, end):
                if is_copied:
                    share, place = descent.share[target], descent.first_copy[target] + n_unknown
                else:
                    share, place = 1.0, cursor[target]
                    cursor[target] += 1
                    descent.destination[entry] = place
                if share > 0:
                    descent.node[place] = target
                    new.rows[place], new.outcome[place] = old.rows[entry], old.outcome[entry]
                    new.weight[place] = old.weight[entry] * share
                    new.size[place] = old.size[entry] * share
            n_unknown += is_copied


@kernel
def _partition(items: Array, bounds: Array, descent: Descent, cursor: Array, out: Array) -> None:
    """A stable partition, so each child's items stay sorted. `out` has one spare place."""
    spare = np.uint64(len(out) - 1)
    for node in range(len(bounds) - 1):
        first, end = descent.first_open[node], descent.first_open[node + 1]
        if first == end:
            continue
        mine = items[bounds[node] : bounds[node + 1]]
        if end - first <= 2 and descent.share[first] == 0 and descent.share[end - 1] == 0:
            # The common case, without a jump that the processor could mispredict.
            left, middle = np.uint64(cursor[first]), np.uint64(cursor[first + 1])
            right = middle
            for item in mine:
                place = descent.destination[item & ENTRY]
                goes_left, goes_right = np.uint64(place) < middle, place >= np.int64(middle)
                position = right if goes_right else spare
                out[left if goes_left else position] = item & ~ENTRY | place
                left += np.uint64(goes_left)
                right += np.uint64(goes_right)
            continue
        for item in mine:
            place = descent.destination[item & ENTRY]
            if place >= 0:
                target = descent.node[place]
                out[cursor[target]] = item & ~ENTRY | place
                cursor[target] += 1
            elif place != DROPPED:
                for target in range(first, end):
                    if descent.share[target] > 0:
                        copy = descent.first_copy[target] + FIRST_COPY - place
                        out[cursor[target]] = item & ~ENTRY | copy
                        cursor[target] += 1
