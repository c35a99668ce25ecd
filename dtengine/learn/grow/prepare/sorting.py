"""Sorts the rows by each feature, once before the tree grows.

The result is the items that `records` describes. `apply.partition` keeps them sorted from level to
level, so no node ever sorts.
"""

import numpy as np

from dtengine.learn.grow.records import MISSING_RANK, SAMPLE_BITS
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray, frozen, helper, kernel
from dtengine.runtime.threads import in_parts

LARGEST = 2**63 - 1
COUNTED_VALUES = 2_100  # whole numbers below this, such as codes, ages and years, need no sort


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
