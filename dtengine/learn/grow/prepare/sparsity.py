"""Finds the sparse features among the binned ones. `records.Sparsity` says what they are."""

import numpy as np

from dtengine.learn.grow.records import MOST_SPARSE_BINS, NO_BINS, NO_INDEXES, Bins, Sparsity
from dtengine.model.conditions import NONE, offsets
from dtengine.runtime.compiled import BoolArray, IndexArray

MOST_UNUSUAL = 0.08  # of a sparse feature's rows; with more, counting all the rows is as quick
FEWEST_SPARSE = 16  # features, which pay for finding each row's node at every level
NO_SPARSITY = Sparsity(NO_INDEXES, NO_BINS.codes, NO_BINS.wide_codes, *[NO_INDEXES] * 4)


def find_sparsity(bins: Bins, middle_rows: IndexArray, is_sorted: BoolArray) -> Sparsity:
    """`middle_rows` have the features' medians. Features that stay sorted are neither."""
    n_features, n_rows = bins.codes.shape
    usual_bin, counts, rows = np.full(n_features, NONE), np.zeros(n_features, int), NO_INDEXES
    columns = np.flatnonzero((bins.n_bins <= MOST_SPARSE_BINS) & ~is_sorted)
    if len(columns) >= FEWEST_SPARSE:
        # A bin that holds most of the rows holds the middle one.
        usual = bins.codes[columns, middle_rows[columns]]
        is_unusual = bins.codes[columns] != usual[:, None]
        n_unusual = is_unusual.sum(axis=1, dtype=np.int32)
        is_sparse = n_unusual <= MOST_UNUSUAL * n_rows
        if is_sparse.sum() >= FEWEST_SPARSE:
            usual_bin[columns[is_sparse]] = usual[is_sparse]
            counts[columns[is_sparse]] = n_unusual[is_sparse]
            rows = np.flatnonzero(is_unusual[is_sparse]) % n_rows
    is_dense = (usual_bin == NONE) & ~is_sorted
    dense = np.flatnonzero(is_dense).copy()
    kept = slice(None) if is_dense.all() else dense  # a slice saves copying them
    codes, wide_codes = bins.codes[kept], bins.wide_codes[kept]
    return Sparsity(dense, codes, wide_codes, offsets(is_dense), usual_bin, offsets(counts), rows)
