"""Decides which features are sorted and which are binned, and prepares them for growing."""

from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.prepare.binning import in_bins, most_binned_categories
from dtengine.learn.grow.prepare.deciles import in_deciles
from dtengine.learn.grow.prepare.sorting import sort_columns
from dtengine.learn.grow.prepare.sparsity import NO_SPARSITY, find_sparsity
from dtengine.learn.grow.records import MOST_BINS, NO_BINS, Bins, Sparsity
from dtengine.learn.settings import Growth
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
    return _with_bins(data, growth, X, rows, MOST_BINS)


def prepare_for_rounds(data: Dataset, growth: Growth, max_depth: int | None) -> SortedFeatures:
    """For gradient boosting's many trees, where even the exact method gains from bins.

    A feature with few values has a bin for each, and so the same thresholds as in sorted items.
    """
    X, rows = data.X.T, np.arange(len(data))
    if growth.is_binned(len(data)):
        most_categories = most_binned_categories(len(rows), len(X), max_depth)
        return _with_bins(data, growth, X, rows, most_categories)
    if growth.tree_method == "exact" or len(data) < FEWEST_BINNED:
        return prepare(data, growth, rows)
    return _with_bins(data, growth, X, rows, MOST_BINS)


def _with_bins(
    data: Dataset, growth: Growth, X: FloatArray, rows: IndexArray, most_categories: int
) -> SortedFeatures:
    """Categorical features stay sorted if they have more than `most_categories`.

    With monotone constraints they all do, since the checks read their items. Unless the method may
    merge values into one bin, an ordered feature with many values stays sorted too.
    """
    is_nominal = data.n_unordered > 0
    is_sorted = data.n_unordered > (0 if growth.monotone else most_categories)
    most_bins = int(data.n_unordered[~is_sorted].max(initial=MOST_BINS))
    bins, middle_rows = in_bins(X, is_nominal, most_bins)
    if not growth.is_binned(len(data)):
        is_sorted |= bins.n_bins >= min(MOST_BINS, len(rows) // FEWEST_ROWS_PER_BIN)
    items = sort_columns(X[is_sorted], rows, is_nominal[is_sorted])
    return SortedFeatures(items, bins, find_sparsity(bins, middle_rows, is_sorted), is_sorted)


def learns_from_rows(growth: Growth, n_rows: int) -> bool:
    """Whether bins or cuts come from the rows, so that a sample of them would get other ones."""
    return growth.test == "chaid" or growth.numeric != "every_node" or growth.is_binned(n_rows)
