"""Decides which features are sorted and which are binned, and prepares them for growing."""

from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.prepare.binning import in_bins, most_binned_categories
from dtengine.learn.grow.prepare.deciles import in_deciles
from dtengine.learn.grow.prepare.sorting import sort_columns
from dtengine.learn.grow.prepare.sparsity import NO_SPARSITY, find_sparsity
from dtengine.learn.grow.records import MARGIN, MOST_BINS, NO_BINS, Bins, Sparsity
from dtengine.learn.settings import Growth
from dtengine.learn.weights import rows_per_observation
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray

FEWEST_BINNED = 100  # rows; with fewer, bins save less than it takes to load their kernels
FEWEST_ROWS_PER_BIN = 2  # on average; emptier bins take longer to scan than sorted items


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
    return _with_bins(X, rows, data.n_unordered, growth, MOST_BINS)


def prepare_for_rounds(data: Dataset, growth: Growth, max_depth: int | None) -> SortedFeatures:
    """For gradient boosting's many trees, where even the exact method gains from bins.

    A feature with few values has a bin for each, and so the same thresholds as in sorted items.
    """
    X, rows, may_merge = data.X.T, np.arange(len(data)), growth.is_binned(len(data))
    if not may_merge and (growth.tree_method == "exact" or len(data) < FEWEST_BINNED):
        return prepare(data, growth, rows)
    n_categories, most_categories = data.n_unordered, MOST_BINS
    if (is_hopeless := _cannot_beat_chance(data, growth)).any():  # one category takes less time
        X = np.where(is_hopeless[:, None], 0.0, X)
        n_categories = np.where(is_hopeless, 1, n_categories)
    if may_merge:
        most_categories = most_binned_categories(len(rows), len(X), max_depth)
    return _with_bins(X, rows, n_categories, growth, most_categories)


def _cannot_beat_chance(data: Dataset, growth: Growth) -> BoolArray:
    """The features, such as IDs and times kept as text, that the correction rules out in any node.

    Only pairs of rows in one category add to the decrease beyond chance, and k pairs add at most
    √k standard deviations. That does not hold where a row stands for several observations.
    """
    is_hopeless = growth.are_corrected(data.n_unordered)
    corrected = np.flatnonzero(is_hopeless)
    for column in corrected:
        codes = data.X[:, column]
        counts = np.bincount(codes[codes >= 0].astype(int))
        is_hopeless[column] = counts @ (counts - 1) / 2 <= MARGIN**2
    if is_hopeless.any():
        is_hopeless &= (rows_per_observation(data, growth, corrected) == 1).all()
    return is_hopeless


def _with_bins(
    X: FloatArray, rows: IndexArray, n_categories: IndexArray, growth: Growth, most_categories: int
) -> SortedFeatures:
    """Categorical features stay sorted if they have more than `most_categories`.

    With monotone constraints they all do, since the checks read their items. Unless the method may
    merge values into one bin, an ordered feature with many values stays sorted too.
    """
    is_nominal = n_categories > 0
    is_sorted = n_categories > (0 if growth.monotone else most_categories)
    most_bins = int(n_categories[~is_sorted].max(initial=MOST_BINS))
    bins, middle_rows = in_bins(X, is_nominal, most_bins)
    if not growth.is_binned(X.shape[1]):
        is_sorted |= bins.n_bins >= min(MOST_BINS, len(rows) // FEWEST_ROWS_PER_BIN)
    items = sort_columns(X[is_sorted], rows, is_nominal[is_sorted])
    return SortedFeatures(items, bins, find_sparsity(bins, middle_rows, is_sorted), is_sorted)


def learns_from_rows(growth: Growth, n_rows: int) -> bool:
    """Whether bins or cuts come from the rows, so that a sample of them would get other ones."""
    return growth.test == "chaid" or growth.numeric != "every_node" or growth.is_binned(n_rows)
