"""The usual range of each numeric feature, and the bounds beyond which a value is far off.

The smallest and the largest training value each belong to one row, so they are not kept. The usual
range leaves out a few rows at each end, and is rounded outward.
"""

import numpy as np

from dtengine.evaluate.drift.summary import slack_at
from dtengine.runtime.compiled import Array, FloatArray

MIN_ROWS = 5  # no figure in a summary describes fewer rows than this
MIN_ROWS_FOR_RANGE = 20
TAIL = 0.005  # the proportion of the rows that is left out at each end
FAR_WIDTHS = 4  # a value is far off if it is this many widths of the range beyond its ends,
FAR_FACTOR = 10  # or if the range is positive and the value is this many times below it
LARGEST = 1e280  # infinite values count as this, so that differences do not overflow


def usual_ranges(X: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The low and the high end for each column of `X`. They are NaN if it has too few values."""
    in_order, columns = np.sort(X, axis=0), np.arange(X.shape[1])
    n_known = len(X) - np.isnan(X).sum(axis=0)
    has_range = n_known >= MIN_ROWS_FOR_RANGE
    skipped = np.maximum((TAIL * n_known).astype(int), MIN_ROWS - 1)
    ends = in_order[np.array([skipped, n_known - 1 - skipped]) * has_range, columns]
    low, high = np.where(has_range, ends, np.nan).clip(-LARGEST, LARGEST)
    step = round_step((high - low) / 10)
    # Without the small amounts, 0.3 / 0.1 would be rounded down to 2.
    low, high = np.floor(low / step + 1e-6) * step, np.ceil(high / step - 1e-6) * step
    return low, high


def round_step(width: FloatArray) -> FloatArray:
    """The largest power of ten that is not above each width, or 1 for no width."""
    return 10.0 ** np.floor(np.log10(np.where(width > 1 / LARGEST, width, 1)))


def far_bounds(low: FloatArray, high: FloatArray) -> tuple[FloatArray, FloatArray]:
    """They are NaN for a range without width, which gives no scale to judge by."""
    margin = np.where(high > low, FAR_WIDTHS * (high - low), np.nan)
    return np.maximum(low - margin, np.where(low > 0, low / FAR_FACTOR, -np.inf)), high + margin


def count_outside(X: FloatArray, low: Array | float, high: Array | float) -> Array:
    """The values below `low` and those above `high`, for each column. NaN is neither."""
    low, high = low - slack_at(low, high - low), high + slack_at(high, high - low)
    return np.array([(low > X).sum(axis=0), (high < X).sum(axis=0)])


def spread_out(n_rows: int, most: int) -> Array:
    """About `most` of the rows. Steps of the golden ratio follow no cycle that a table may have."""
    if n_rows <= most:
        return np.arange(n_rows)
    steps = (np.arange(most) * (5**0.5 - 1) / 2 % 1 * n_rows).astype(int)
    return np.bincount(steps).nonzero()[0]  # as `np.unique`, which takes ten times as long
