"""Puts each feature's values into bins, once before gradient boosting's trees grow."""

import numpy as np

from dtengine.learn.grow.prepare.sorting import sort_columns
from dtengine.learn.grow.records import MISSING_RANK, MOST_BINS, MOST_WIDE_BINS, SAMPLE_BITS, Bins
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray, frozen, kernel
from dtengine.runtime.threads import in_parts

CELLS_AT_ONCE = 70_000  # whose items stay in the cache between sorting and binning
ITEMS_PER_BIN = 2  # a category's bin in a node takes as long as this many sorted items
MOST_BINS_IN_LEVEL = 2_500_000  # so that a level can keep every node's histograms


def most_binned_categories(n_rows: int, n_features: int, max_depth: int | None) -> int:
    """A feature with more categories than this is quicker to scan as sorted items.

    Bins take time for each category in each node, and sorted items for each row in each level.
    """
    if not max_depth:
        return MOST_BINS
    by_time = (n_rows * max_depth // ITEMS_PER_BIN) >> max_depth
    by_memory = (MOST_BINS_IN_LEVEL // n_features) >> (max_depth - 1)
    return max(MOST_BINS, min(by_time, by_memory, MOST_WIDE_BINS))


def in_bins(X: FloatArray, is_nominal: BoolArray, most_bins: int) -> tuple[Bins, IndexArray]:
    """The bins of `X` (features × rows), and for each feature the row with the middle value.

    A categorical feature gets up to `most_bins`, which is at least MOST_BINS.
    """
    rows, at_once = np.arange(X.shape[1]), 1 + CELLS_AT_ONCE // X.shape[1]
    is_wide = most_bins > MOST_BINS
    codes = np.empty(X.shape, np.uint16 if is_wide else np.uint8)
    low, high = np.empty((2, len(X), most_bins))
    n_bins, middle_rows = np.empty((2, len(X)), int)

    def bin_features(first: int, end: int) -> None:
        for start in range(first, end, at_once):
            own = slice(start, min(start + at_once, end))
            values = frozen(np.ascontiguousarray(X[own]))
            items = sort_columns(values, rows, is_nominal[own])
            _bin(values, items, is_nominal[own], codes[own], low[own], high[own], n_bins[own])
            middle_rows[own] = items[:, len(rows) // 2] & SAMPLE_BITS

    in_parts(bin_features, len(X), X.size)
    wide_codes = codes if is_wide else np.empty((len(X), 0), np.uint16)
    codes = codes.astype(np.uint8, copy=False)
    return Bins(codes, wide_codes, frozen(low), frozen(high), n_bins), middle_rows


@kernel
def _bin(
    X: FloatArray,
    items: IndexArray,
    is_nominal: BoolArray,
    codes: IndexArray,
    low: FloatArray,
    high: FloatArray,
    n_bins: IndexArray,
) -> None:
    """Give each value its own bin if there are few, or else make bins of about equal size.

    Reads `X` (features × rows) and `items`.
    Writes `codes`, `low`, `high` and `n_bins`, as `Bins` describes them.
    Requires `items` to cover all the rows, so that a sample's number is its row.
    """
    for column in range(len(X)):
        values, feature_items, count = X[column], items[column], X.shape[1]
        while count and feature_items[count - 1] >= MISSING_RANK:
            count -= 1
        code, full_at, most_bins = -1, 0, low.shape[1] if is_nominal[column] else MOST_BINS
        for place in range(count):
            rank = feature_items[place] >> 32
            row = feature_items[place] & SAMPLE_BITS
            n_values_left = (feature_items[count - 1] >> 32) - rank + 1
            is_new = place == 0 or rank != feature_items[place - 1] >> 32
            if is_new and (place >= full_at or n_values_left < most_bins - code):
                if code >= 0:
                    high[column, code] = values[feature_items[place - 1] & SAMPLE_BITS]
                code += 1
                low[column, code] = values[row]
                full_at = place + (count - place) // (most_bins - code)
            codes[column, row] = code
        n_bins[column] = code + 1
        for place in range(count, X.shape[1]):
            codes[column, feature_items[place] & SAMPLE_BITS] = code + 1
        if count:
            high[column, code] = values[feature_items[count - 1] & SAMPLE_BITS]
