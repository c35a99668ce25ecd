"""Each column's rows in order of value, or in bins, made once before growth."""

from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.prepare.deciles import in_deciles
from dtengine.learn.grow.records import ENTRY, GAP, MISSING_BIN, Bins
from dtengine.learn.settings import Growth
from dtengine.runtime.compiled import Array, frozen, kernel
from dtengine.runtime.threads import in_parts

LARGEST = 2**63 - 1
NO_BINS = Bins(np.empty((0, 0), np.uint8), np.empty((0, 0)), np.empty((0, 0)))


class SortedFeatures(NamedTuple):
    items: Array  # of every column, or beside bins only of those without an order
    bins: Bins = NO_BINS
    edges: tuple[Array, ...] = ()  # CHAID's: for each column, the thresholds between its bins


def prepare(
    data: Dataset, growth: Growth, rows: Array, cuts: Array | None = None
) -> SortedFeatures:
    """Bins come from all of the data's rows, so that they are the same in every node."""
    X, is_nominal = data.X.T, data.n_unordered > 0
    if growth.test == "chaid":
        edges, X = in_deciles(data)
        return SortedFeatures(sort_columns(X, rows, np.ones_like(is_nominal)), edges=edges)
    if cuts is not None:
        is_kept = np.isnan(X) | np.isnan(cuts)[:, None]
        X = np.where(is_kept, X, cuts[:, None] < X)
    if not growth.is_binned(len(data)):
        return SortedFeatures(sort_columns(X, rows, is_nominal))
    items = sort_columns(X, np.arange(len(data)), is_nominal)
    bins = Bins(np.empty(X.shape, np.uint8), *np.empty((2, len(X), MISSING_BIN)))
    in_parts(lambda first, end: _bin(X, items, bins, first, end), len(X), X.size)
    return SortedFeatures(sort_columns(X[is_nominal], rows, is_nominal[is_nominal]), bins)


def sort_columns(X: Array, rows: Array, is_nominal: Array) -> Array:
    """`cells` is columns × rows. Each list of items ends in a spare place."""
    X, count = frozen(np.ascontiguousarray(X)), len(rows)
    items, low_bits = np.empty((len(X), count + 1), np.int64), (1 << count.bit_length()) - 1

    # Sorting integers is several times faster than argsort. So each entry rides in the last bits of
    # a key that orders as its value does, and the rare values that differ only there are put right.
    def sort(first: int, end: int) -> None:
        _make_keys(X, X.view(np.int64), rows, low_bits, items, first, end)
        items[first:end, :count].sort()
        while (first := _rank(X, rows, is_nominal, low_bits, items, first, end)) < end:
            samples = items[first, :count] & low_bits
            items[first, :count] = samples[np.argsort(X[first, rows[samples]], kind="stable")]

    in_parts(sort, len(X), items.size)
    return items


@kernel
def _make_keys(
    X: Array, bits: Array, rows: Array, low_bits: int, items: Array, first: int, end: int
) -> None:
    for column in range(first, end):
        for entry in range(len(rows)):
            value, key = X[column, rows[entry] & ENTRY], bits[column, rows[entry] & ENTRY]
            key = LARGEST if value != value else 0 if value == 0 else key ^ (key >> 63 & LARGEST)
            items[column, entry] = key & ~low_bits | entry


@kernel
def _rank(
    X: Array, rows: Array, is_nominal: Array, low_bits: int, items: Array, first: int, end: int
) -> int:
    """Turn sorted keys into items. Returns the first column that is out of order, or `end`."""
    for column in range(first, end):
        values, mine, rank, last = X[column], items[column], 0, -np.inf
        for place in range(len(rows)):
            entry = mine[place] & low_bits & ENTRY
            value = values[rows[entry] & ENTRY]
            if value < last:
                return column
            if value == value:
                rank, last = int(value) if is_nominal[column] else rank + int(value > last), value
            mine[place] = (rank << 32 if value == value else GAP) | entry
    return end


@kernel
def _bin(X: Array, items: Array, bins: Bins, first: int, end: int) -> None:
    """A bin for each value if they are few, or else about equally many rows in each."""
    for column in range(first, end):
        values, mine, count = X[column], items[column], X.shape[1]
        while count and mine[count - 1] >= GAP:
            count -= 1
            bins.codes[column, mine[count] & ENTRY] = MISSING_BIN
        code, full_at = -1, 0
        for place in range(count):
            rank, row = mine[place] >> 32, mine[place] & ENTRY
            n_values_left = (mine[count - 1] >> 32) - rank + 1
            is_new = place == 0 or rank != mine[place - 1] >> 32
            if is_new and (place >= full_at or n_values_left < MISSING_BIN - code):
                if code >= 0:
                    bins.high[column, code] = values[mine[place - 1] & ENTRY]
                code += 1
                bins.low[column, code] = values[row]
                full_at = place + (count - place) // (MISSING_BIN - code)
            bins.codes[column, row] = code
        if count:
            bins.high[column, code] = values[mine[count - 1] & ENTRY]
