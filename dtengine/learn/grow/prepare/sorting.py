"""Sorts the rows by each feature, or puts them into bins, once before the tree grows.

The result is the items that `records` describes. `apply.partition` keeps them sorted from level to
level, so no node ever sorts.
"""

from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.prepare.deciles import in_deciles
from dtengine.learn.grow.prepare.sparsity import NO_SPARSITY, find_sparsity
from dtengine.learn.grow.records import MISSING_BIN, MISSING_RANK, SAMPLE_BITS, Bins, Sparsity
from dtengine.learn.settings import Growth
from dtengine.runtime.compiled import (
    BoolArray,
    FloatArray,
    IndexArray,
    frozen,
    helper,
    kernel,
)
from dtengine.runtime.threads import in_parts

LARGEST = 2**63 - 1
COUNTED_VALUES = 2_100  # whole numbers below this, such as codes, ages and years, need no sort
CELLS_AT_ONCE = 70_000  # whose items stay in the cache between sorting and binning
FEWEST_BINNED = 100  # rows; with fewer, bins save less than it takes to load their kernels
FEWEST_ROWS_PER_BIN = 2  # on average; emptier bins take longer to scan than sorted items
NO_VALUES = frozen(np.empty((0, 0)))
NO_BINS = Bins(np.empty((0, 0), np.uint8), NO_VALUES, NO_VALUES, np.empty(0, int))


class SortedFeatures(NamedTuple):
    items: IndexArray  # of every column, or beside bins only of those where `is_sorted`
    bins: Bins = NO_BINS
    sparsity: Sparsity = NO_SPARSITY
    is_sorted: BoolArray | None = None  # of each column, if there are bins
    edges: tuple[FloatArray, ...] = ()  # CHAID's: for each column, the thresholds between its bins


def prepare(
    data: Dataset, growth: Growth, rows: IndexArray, cuts: FloatArray | None = None
) -> SortedFeatures:
    """Bins come from all of the data's rows, so that they are the same in every node."""
    X, is_nominal = data.X.T, data.n_unordered > 0
    if growth.test == "chaid":
        edges, X = in_deciles(data, rows)
        items = sort_columns(X, np.arange(len(rows)), np.ones_like(is_nominal))
        return SortedFeatures(items, edges=edges)
    if cuts is not None:
        is_kept = np.isnan(X) | np.isnan(cuts)[:, None]
        X = np.where(is_kept, X, cuts[:, None] < X)
    if not growth.is_binned(len(data)):
        return SortedFeatures(sort_columns(X, rows, is_nominal))
    return _with_bins(X, rows, is_nominal, _stay_sorted(data, growth), may_merge=True)


def prepare_for_rounds(data: Dataset, growth: Growth) -> SortedFeatures:
    """For gradient boosting's many trees, where even the exact method gains from bins.

    A feature with few values has a bin for each, and so the same thresholds as in sorted items.
    """
    rows = np.arange(len(data))
    if growth.is_binned(len(data)) or growth.tree_method == "exact" or len(data) < FEWEST_BINNED:
        return prepare(data, growth, rows)
    is_sorted = _stay_sorted(data, growth)
    return _with_bins(data.X.T, rows, data.n_unordered > 0, is_sorted, may_merge=False)


def _with_bins(
    X: FloatArray, rows: IndexArray, is_nominal: BoolArray, is_sorted: BoolArray, may_merge: bool
) -> SortedFeatures:
    """Unless values `may_merge` into one bin, a feature with many of them stays sorted too."""
    bins, middle_rows = _in_bins(X, is_nominal)
    if not may_merge:
        is_sorted = is_sorted | (bins.n_bins >= min(MISSING_BIN, len(rows) // FEWEST_ROWS_PER_BIN))
    items = sort_columns(X[is_sorted], rows, is_nominal[is_sorted])
    return SortedFeatures(items, bins, find_sparsity(bins, middle_rows, is_sorted), is_sorted)


def _in_bins(X: FloatArray, is_nominal: BoolArray) -> tuple[Bins, IndexArray]:
    """The bins of `X` (features × rows), and for each feature the row with the middle value."""
    rows, at_once = np.arange(X.shape[1]), 1 + CELLS_AT_ONCE // X.shape[1]
    low, high = np.empty((2, len(X), MISSING_BIN))
    codes, (n_bins, middle_rows) = np.empty(X.shape, np.uint8), np.empty((2, len(X)), int)

    def bin_features(first: int, end: int) -> None:
        for start in range(first, end, at_once):
            own = slice(start, min(start + at_once, end))
            values = frozen(np.ascontiguousarray(X[own]))
            items = sort_columns(values, rows, is_nominal[own])
            _bin(values, items, Bins(codes[own], low[own], high[own], n_bins[own]))
            middle_rows[own] = items[:, len(rows) // 2] & SAMPLE_BITS

    in_parts(bin_features, len(X), X.size)
    return Bins(codes, frozen(low), frozen(high), n_bins), middle_rows


def learns_from_rows(growth: Growth, n_rows: int) -> bool:
    """Whether bins or cuts come from the rows, so that a sample of them would get other ones."""
    return growth.test == "chaid" or growth.numeric != "every_node" or growth.is_binned(n_rows)


def _stay_sorted(data: Dataset, growth: Growth) -> BoolArray:
    """The categorical features that need sorted items, even where the others are binned.

    Monotone constraints read those items, and other features have more categories than bins.
    """
    return data.n_unordered > (0 if growth.monotone else MISSING_BIN)


def sort_columns(X: FloatArray, rows: IndexArray, is_nominal: BoolArray) -> IndexArray:
    """The sorted items of each feature. `X` is features × rows. Each list ends in a spare place."""
    X, count = frozen(np.ascontiguousarray(X)), len(rows)
    items = np.empty((len(X), count + 1), np.int64)
    low_bits, is_done = (1 << count.bit_length()) - 1, np.empty(len(X), bool)

    # Sorting integers is several times faster than argsort. So each sample is put in the last bits
    # of a key that orders as its value does. The rare values that differ only there are put right.
    def sort(first: int, end: int) -> None:
        bits, counts = X.view(np.int64), np.zeros(COUNTED_VALUES + 1, np.int64)
        _make_keys(X, bits, rows, is_nominal, low_bits, counts, items, is_done, first, end)
        for column in range(first, end):
            if not is_done[column]:
                items[column, :count].sort()
        while (first := _rank(X, rows, is_nominal, low_bits, items, is_done, first, end)) < end:
            samples = items[first, :count] & low_bits
            items[first, :count] = samples[np.argsort(X[first, rows[samples]], kind="stable")]

    in_parts(sort, len(X), items.size)
    return items


@helper
def _sort_by_counting(
    values: FloatArray, rows: IndexArray, is_nominal: bool, counts: IndexArray, items: IndexArray
) -> bool:
    """Write a feature's items if its values are small whole numbers. Returns whether they are.

    `counts` has a place for each such number, and a last one for missing values. It is all zero
    before and after.
    """
    highest, is_countable = 0, True
    for sample in range(len(rows)):
        value = values[rows[sample] & SAMPLE_BITS]
        if value != value:
            continue
        is_countable = 0 <= value < COUNTED_VALUES and value == int(value)
        if not is_countable:
            break
        counts[int(value) & SAMPLE_BITS] += 1
        highest = max(highest, int(value))
    # Each count becomes the value's rank in the high bits, and its next free place in the low.
    place = rank = 0
    for number in range(highest + 1):
        count = counts[number]
        rank = number if is_nominal else rank + int(count > 0)
        counts[number], place = rank << 32 | place, place + count
    counts[COUNTED_VALUES] = MISSING_RANK | place
    for sample in range(len(rows) if is_countable else 0):
        value = values[rows[sample] & SAMPLE_BITS]
        number = int(value if value == value else COUNTED_VALUES) & SAMPLE_BITS
        upcoming = counts[number]
        items[upcoming & SAMPLE_BITS], counts[number] = (
            upcoming & ~SAMPLE_BITS | sample,
            upcoming + 1,
        )
    for number in range(highest + 1):
        counts[number] = 0
    counts[COUNTED_VALUES] = 0
    return is_countable


@kernel
def _make_keys(
    X: FloatArray,
    bits: IndexArray,
    rows: IndexArray,
    is_nominal: BoolArray,
    low_bits: int,
    counts: IndexArray,
    items: IndexArray,
    is_done: BoolArray,
    first: int,
    end: int,
) -> None:
    """Make integers that sort as the values do, for the features from `first` to `end`.

    Reads `X` (features × rows) at `rows`, and `bits`, which is the same memory viewed as int64.
    Writes `items`, with each sample's number in the `low_bits` of its key. A feature that can be
    sorted by counting gets its finished items instead, and is marked in `is_done`.
    Requires `low_bits` to be a mask that is wide enough for every sample.
    """
    for column in range(first, end):
        is_done[column] = _sort_by_counting(
            X[column], rows, is_nominal[column], counts, items[column]
        )
        for sample in range(0 if is_done[column] else len(rows)):
            value = X[column, rows[sample] & SAMPLE_BITS]
            key = bits[column, rows[sample] & SAMPLE_BITS]
            if value != value:  # missing values sort last
                key = LARGEST
            elif value == 0:  # -0.0 and 0.0 have different bits
                key = 0
            else:  # the bits of negative floats sort in reverse, so flip them
                key ^= (key >> 63) & LARGEST
            items[column, sample] = key & ~low_bits | sample


@kernel
def _rank(
    X: FloatArray,
    rows: IndexArray,
    is_nominal: BoolArray,
    low_bits: int,
    items: IndexArray,
    is_done: BoolArray,
    first: int,
    end: int,
) -> int:
    """Turn sorted keys into items, for the features from `first` to `end` that are not yet done.

    Reads `X` (features × rows) at `rows`. A category's rank is its code.
    Writes `items` in place.
    Requires each row of `items` to be sorted, with the samples in its `low_bits`.
    Returns `end`, or the first feature whose values are out of order, which the caller must sort.
    """
    for column in range(first, end):
        values = X[column]
        feature_items = items[column]
        rank = 0
        last = -np.inf
        for place in range(0 if is_done[column] else len(rows)):
            sample = feature_items[place] & low_bits & SAMPLE_BITS
            value = values[rows[sample] & SAMPLE_BITS]
            if value < last:
                return column
            if value == value:
                rank = int(value) if is_nominal[column] else rank + int(value > last)
                last = value
            feature_items[place] = (rank << 32 if value == value else MISSING_RANK) | sample
    return end


@kernel
def _bin(X: FloatArray, items: IndexArray, bins: Bins) -> None:
    """Give each value its own bin if there are few, or else make bins of about equal size.

    Reads `X` (features × rows) and `items`.
    Writes each row's bin, each bin's lowest and highest value, and their number, into `bins`.
    Requires `items` to cover all the rows, so that a sample's number is its row.
    """
    for column in range(len(X)):
        values, feature_items, count = X[column], items[column], X.shape[1]
        while count and feature_items[count - 1] >= MISSING_RANK:
            count -= 1
            bins.codes[column, feature_items[count] & SAMPLE_BITS] = MISSING_BIN
        code, full_at = -1, 0
        for place in range(count):
            rank = feature_items[place] >> 32
            row = feature_items[place] & SAMPLE_BITS
            n_values_left = (feature_items[count - 1] >> 32) - rank + 1
            is_new = place == 0 or rank != feature_items[place - 1] >> 32
            if is_new and (place >= full_at or n_values_left < MISSING_BIN - code):
                if code >= 0:
                    bins.high[column, code] = values[feature_items[place - 1] & SAMPLE_BITS]
                code += 1
                bins.low[column, code] = values[row]
                full_at = place + (count - place) // (MISSING_BIN - code)
            bins.codes[column, row] = code
        bins.n_bins[column] = code + 1
        if count:
            bins.high[column, code] = values[feature_items[count - 1] & SAMPLE_BITS]
