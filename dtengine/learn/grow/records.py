"""The arrays that the kernels of growth read and write, and the terms that they use.

A *sample* is a row in a node, or a fraction of a row if a missing value has divided it. Samples are
numbered node by node, so scanning one node reads one short stretch of memory. A sample's *weight*
counts in the impurity, and its *size* counts in limits such as the minimum rows per leaf. A sample
is *unknown* at a split if neither the split nor a surrogate can place it.

An *item* is a 64-bit integer that stands for one sample's value of one feature. The high 32 bits
hold the rank of the value (`item >> 32`), and the low 32 bits hold the sample (`item &
SAMPLE_BITS`). Within each node, a feature's items are sorted, and missing values come last.

A *candidate* is the best split that one feature has for one node. A node's *place* is its index in
its level, and its *id* is its index in the tree. A *column* is a feature's index.

Kernels also write `index & SAMPLE_BITS` where the mask changes nothing. It tells the compiler that
the index is not negative, which removes a test from the loop.
"""

from typing import Any, NamedTuple

import numpy as np

from dtengine.learn.grow.agenda import Agenda
from dtengine.model.conditions import Conditions
from dtengine.model.routing import LOW_BITS, Routes
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, RecordArray, frozen

SAMPLE_BITS = LOW_BITS
MISSING_RANK = 0x7FFFFFFF << 32  # the high bits of an item whose value is missing
MOST_BINS, MOST_WIDE_BINS = 255, 65_535  # besides the one for missing values; see `Bins`
MARGIN = 1.5  # standard deviations, by which a feature must beat chance; see `scans.chance`
NO_SPLIT = -1.0  # the score of a feature that has no valid split
GIVEN = 6  # the kind of a candidate whose condition is written after `add_splits`

Record = Any  # one element of an array with the fields below


def record(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# A feature.
COLUMN = record(
    n_categories=int,  # 0 if it has an order, unless CHAID has made bins of it
    is_ordered=bool,
    slot=int,  # its place among the sorted columns, or NONE if it is binned
    first_code=int,  # where its room in `Scan.codes` starts
    effort_so_far=float,  # of scanning it and the earlier features, which threads share evenly
    cut=float,  # its one threshold, if it was cut before growth; otherwise NaN
    is_averaged=bool,  # in C4.5's average gain
    is_corrected=bool,  # for its many categories; see `scans.chance`
    place_in_chance=int,  # if it is corrected, its column in `Work.chance`
)
# A node of the tree.
GROWN = record(
    parent=int,
    share=float,  # of its parent's unknown samples
    size=float,
    gain=float,
    n_samples=int,
    opened=int,  # its place in its level, or NONE if it is not to be split
    is_edited=bool,
    root=int,  # of its tree, where several grow together
    seed=int,  # for the random choice of its features
)
# A node of the level that is being split.
OPEN = record(
    id=int,
    start=int,  # its samples
    end=int,
    weight=float,
    size=float,
    total=float,  # the weighted sum of the residuals
    rounded_weight=float,  # as its bins add up to; only for sparse features
    tolerance=float,  # the margin by which a score must beat another
    winner=int,  # the feature that it is split on, or NONE
    first_in_tie=int,  # ties go to the first feature from this one on
    gain=float,
    average_gain=float,  # under C4.5's guards
    first_weight=float,  # the weights on the two branches of its split
    second_weight=float,
    tie_side=int,  # where a surrogate sends a category if nothing else decides
    first_open=int,  # its children in the next level
    end_open=int,
    parent=int,  # its parent's place in the last level
    sibling=int,  # the place of its parent's only other child, or NONE
    cursor=int,  # the next free sample, while samples are moved in
    first_copy=int,  # where its copies of its parent's unknown samples start
    copy_share=float,  # 0 if it has none
)
# The samples that a node has in one shard; see `shards`. The fields are as in OPEN.
PIECE = record(id=int, start=int, end=int, copy_share=float)
# The best split that a feature has for a node.
CANDIDATE = record(
    score=float,  # the gain, or a surrogate's agreement; NO_SPLIT if there is none
    split_info=float,
    n_choices=float,  # of thresholds or groupings
    gain=float,  # after C4.5's penalty, if any
    compared=float,  # that gain, or the gain ratio
    discount=float,  # the proportion of its score that is put down to chance; 1 rules it out
    below=np.int32,  # the samples, or the bins, on either side of a cut
    above=np.int32,
    count=np.int32,  # of its categories in the node
    kind=np.int8,
    n_branches=np.int8,  # 0 if they follow from its kind and its categories' sides
    gap_side=np.int8,  # the branch for missing values, or NONE
    is_left_out=bool,  # the feature is not in the node's random subset
    is_eligible=bool,
    is_averaged=bool,
    is_tied=bool,  # eligible, and as good as the best
)
# A feature's significance test in a node. Probabilities are natural logarithms, since they can
# underflow.
TEST = record(
    statistic=float,
    freedom=float,  # its degrees; 0 if the column was not tested
    freedom_within=float,  # of an F test; otherwise 0
    log_p=float,
    log_ways=float,  # of merging CHAID's categories
    log_adjusted=float,
)
# How a feature with many categories compares with chance in a node; see `scans.chance`.
CHANCE = record(
    decrease=float,  # in Gini or squared error, with a branch for each category
    mean=float,  # of that decrease, by chance
    deviation=float,
    uncorrected=float,  # its candidate's score
)
# A row of the dataset, in a level.
ROW = record(
    amounts=complex,  # that it adds to a bin
    place=int,  # of its node, or the number of nodes if it is in none
)
BIN = np.dtype(complex)  # see `scans.gradient_cuts`
MOST_SPARSE_BINS = 15  # besides the one for missing values
NO_INDEXES, NO_ITEMS = np.empty(0, np.int64), np.empty((0, 0), np.int64)
NO_NUMBERS = np.empty(0)


class SplitParameters(NamedTuple):
    """The settings of growth as plain numbers and flags, which a kernel can read."""

    min_leaf: float
    min_share: float  # the proportion of a node that each side of its split must have
    min_split: float
    min_gain: float
    ridge: float  # added to every group's weight
    max_surrogates: int
    max_exhaustive: int  # up to this many categories, every subset is tried
    n_offered: int  # the features that each node of a forest tries
    by_class: bool
    by_entropy: bool
    by_chi_square: bool
    by_error: bool  # the misclassification error
    by_ratio: bool
    by_newton: bool
    by_lines: bool
    guarded: bool
    is_fractional: bool
    learns_missing: bool
    learns_missing_branch: bool  # as CART does; see `Growth`
    weights_are_sizes: bool


class Samples(NamedTuple):
    """One element for each sample of a level. `rows` gives the sample's row in the dataset."""

    rows: IndexArray
    outcome: FloatArray
    weight: FloatArray
    size: FloatArray
    residual: FloatArray  # a numeric target minus the node's mean; otherwise the outcome


class Scan(NamedTuple):
    """The sorted features of a level, and the tables that receive their best splits."""

    columns: RecordArray
    items: IndexArray  # sorted columns × samples
    candidates: RecordArray  # nodes × columns
    codes: IndexArray  # the categories that each column has in each node
    sides: IndexArray
    traces: FloatArray  # on request, columns × items or bins: the gain of the cut after each


class Bins(NamedTuple):
    """The features cut into bins, for gradient boosting on many rows.

    An ordered feature has at most MOST_BINS, and a categorical one has a bin for each category.
    After those comes a feature's bin for missing values. A feature with more than MOST_BINS is
    *wide*: its bins' numbers need two bytes. That would make other large tables a fifth slower,
    so only a table with such a feature has `wide_codes`.
    """

    codes: IndexArray  # columns × rows, in one byte each; not valid for a wide feature
    wide_codes: IndexArray  # the same in two bytes, or columns × 0
    low: FloatArray  # columns × bins: the least value in each
    high: FloatArray
    n_bins: IndexArray  # of each column, besides the one for missing values

    @property
    def histogram_length(self) -> int:
        """Never a round number, with which the features' bins would compete for cache lines."""
        return (self.low.shape[1] | 63) + 13


NO_VALUES = frozen(np.empty((0, 0)))
NO_BINS = Bins(
    np.empty((0, 0), np.uint8), np.empty((0, 0), np.uint16), NO_VALUES, NO_VALUES, NO_INDEXES
)


class Sparsity(NamedTuple):
    """Which binned features are *sparse*: they have few bins, and one holds nearly all the rows.

    One-hot encoding makes many of those. The other binned features are *dense*.
    """

    dense: IndexArray  # their columns
    dense_codes: IndexArray  # their rows of `Bins.codes`
    dense_wide_codes: IndexArray
    n_dense_before: IndexArray  # each column, and then in all
    usual_bin: IndexArray  # of each column, or NONE if it is not sparse
    starts: IndexArray  # where each column's list in `unusual_rows` starts, and where the last ends
    unusual_rows: IndexArray  # those in any other bin


class Loss(NamedTuple):
    """What gradient boosting knows of each row when it starts a tree."""

    by_class: bool
    labels: FloatArray  # the user's target
    row_weights: FloatArray
    totals: FloatArray  # outputs × rows: each tree adds its steps
    scores: FloatArray  # the same array, or for a softmax the probabilities when the round began


class Shards(NamedTuple):
    """What each shard finds among its own rows; see `shards`. The first index is the shard."""

    bounds: IndexArray  # where its rows start, and then where the last shard's end
    pieces: RecordArray  # turns × nodes
    grown: RecordArray  # this and the next are as in `TreeArrays`
    stats: FloatArray
    histograms: Array  # parents × features × bins
    powers: Array  # nodes × corrected features × two for each bin; see `scans.chance`


NO_SHARDS = Shards(
    NO_INDEXES,
    np.empty((0, 0, 0), PIECE),
    np.empty((0, 0), GROWN),
    np.empty((0, 0, 0)),
    *np.empty((2, 0, 0, 0, 0), BIN),
)


class Boosting(NamedTuple):
    """What lets a level grow one tree of gradient boosting after another; see `rounds`."""

    loss: Loss
    agenda: Agenda
    learning_rate: float
    root_items: IndexArray  # the root's `Scan.items`
    ends: IndexArray  # the node where each row ends
    # For each tree that is still in the builder: the numbers of nodes and of conditions up to its
    # end, and its place in the ensemble.
    waiting: IndexArray
    steps: FloatArray  # by node: what the last tree adds to the totals of the rows that end there
    shards: Shards = NO_SHARDS


class TreeArrays(NamedTuple):
    """The tree so far. Every array has spare room at its end."""

    grown: RecordArray
    stats: FloatArray
    routes: Routes
    conditions: Conditions
    # A threshold is the value below its cut until the tree is done. This is the value above it,
    # or NaN if the threshold is final.
    above: FloatArray
