"""What the kernels of growth read and write.

An entry is a row, or a fraction of one, in a node. Entries are numbered node by node, so a scan
of one node reads one small stretch of memory. A sorted column is a list of items, in order within
each node: the rank of the value in the high 32 bits and the entry in the low 32. Gaps rank last.
"""

from typing import Any, NamedTuple

import numpy as np

from dtengine.model.conditions import Conditions
from dtengine.model.routing import LOW_BITS, Routes
from dtengine.runtime.compiled import Array

ENTRY = LOW_BITS
GAP = 0x7FFFFFFF << 32
MISSING_BIN = 255
NO_SPLIT = -1.0
GIVEN = 6  # the kind of an offer whose condition is written after `add_splits`

Record = Any  # one element of an array with the fields below


def _record(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


COLUMN = _record(
    n_categories=int,  # 0 if it has an order, unless CHAID has made bins of it
    is_ordered=bool,
    slot=int,  # its place among the sorted columns, or NONE if it is binned
    first_code=int,  # where its room in `Scan.codes` starts
    cut=float,  # its one threshold, if it was cut before growth; otherwise NaN
    is_averaged=bool,  # in C4.5's average gain
)
# A node of the tree.
GROWN = _record(
    parent=int,
    share=float,  # of its parent's unknown entries, which no condition answered
    size=float,
    gain=float,
    n_samples=int,
    opened=int,  # its place in its level, or NONE if it is not to be split
    is_edited=bool,
    root=int,  # of its tree, where several grow together
    seed=int,  # that draws the columns which it is offered
)
# A node of the level that is being split.
OPEN = _record(
    id=int,
    start=int,  # its entries
    end=int,
    weight=float,
    size=float,
    total=float,  # the weighted sum of the residuals
    tolerance=float,  # by which a score must beat another
    winner=int,  # a column, or NONE
    first_in_tie=int,  # the column from which ties are won in order
    gain=float,
    average_gain=float,  # under C4.5's guards
    first_weight=float,  # that its split sent down each of two branches
    second_weight=float,
    tie_side=int,  # where a surrogate sends a category if nothing else decides
    first_open=int,  # its children in the next level
    end_open=int,
    parent=int,  # its parent's place in the last level
    sibling=int,  # the place of its parent's only other child, or NONE
    cursor=int,  # the next free entry, while they arrive
    first_copy=int,  # where its copies of its parent's unknown entries start
    copy_share=float,  # 0 if it has none
)
# The best split that a column has for a node.
CANDIDATE = _record(
    score=float,  # the gain, or a surrogate's agreement; NO_SPLIT if there is no offer
    split_info=float,
    n_choices=float,  # of thresholds or groupings
    gain=float,  # after C4.5's penalty, if any
    compared=float,  # that gain, or the gain ratio
    below=np.int32,  # the entries, or the bins, on either side of a cut
    above=np.int32,
    count=np.int32,  # of its categories in the node
    kind=np.int8,
    n_branches=np.int8,  # 0 if they follow from its kind and its categories' sides
    gap_side=np.int8,
    is_left_out=bool,  # of the node's draw of columns
    is_eligible=bool,
    is_averaged=bool,
    is_tied=bool,  # eligible, and as good as the best
)
# A column's test in a node. Probabilities are natural logarithms, since they can underflow.
TEST = _record(
    statistic=float,
    freedom=float,  # its degrees; 0 if the column was not tested
    freedom_within=float,  # of an F test; otherwise 0
    log_p=float,
    log_ways=float,  # of merging CHAID's categories
    log_adjusted=float,
)
BIN = np.dtype(complex)  # see `scans.bins`


class SplitParameters(NamedTuple):
    min_leaf: float
    min_share: float  # of its node, that each side of a split must have
    min_split: float
    min_gain: float
    ridge: float  # added to every group's weight
    max_surrogates: int
    most_exhaustive: int  # categories
    by_class: bool
    by_entropy: bool
    by_chi_square: bool
    by_ratio: bool
    by_newton: bool
    by_lines: bool
    guarded: bool
    is_fractional: bool
    learns_missing: bool
    weights_are_sizes: bool


class Samples(NamedTuple):
    rows: Array
    outcome: Array
    weight: Array
    size: Array
    residual: Array  # a quantity less the node's mean; otherwise the outcome


class Scan(NamedTuple):
    """The columns of a level, and the tables that get their best splits."""

    columns: Array
    items: Array  # sorted columns × entries
    candidates: Array  # nodes × columns
    codes: Array  # the categories that each column has in each node
    sides: Array
    traces: Array  # on request, columns × items or bins: the gain of the cut after each


class Bins(NamedTuple):
    codes: Array  # columns × rows
    low: Array  # columns × bins: the least value in each
    high: Array


class TreeArrays(NamedTuple):
    """The tree so far, with room for more."""

    grown: Array
    stats: Array
    routes: Routes
    conditions: Conditions
    # A threshold is the value below its cut until the tree is done. This is the value above it,
    # or NaN if the threshold is final.
    above: Array
