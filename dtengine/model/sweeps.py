"""Adds up many small trees, such as gradient boosting's, by sweeping over all rows for each split.

A sweep moves every row that is at its node, and leaves the others alone. That is more work than
following each row's path, but the processor does it for 16 rows at a time, because a row's place
and the rank of its value both fit into 16 bits. It gives the same leaves as `routing`.

A row's *place* is a node of the tree, counted from the root. The child that takes the missing
values shares its parent's place, so only the rows that go to the other child have to move.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE, SUBSET, THRESHOLD, Conditions, offsets, spans
from dtengine.model.routing import LOW_BITS, Routes
from dtengine.runtime.compiled import (
    BoolArray,
    FloatArray,
    IndexArray,
    RecordArray,
    integer,
    kernel,
    loop_helper,
)

# A value's rank is 1 more than the number of its feature's cuts that lie below it.
MISSING_RANK, MAX_RANK = 0, 2**16 - 1
# The rows at `place` whose rank is from `low` to `low + span` move to the place `to`. If the sweep
# has a `table`, which is an index into `Sweeps.tables`, the ranks are first looked up in it.
SWEEP = np.dtype(
    [("feature", np.uint32), ("table", np.int32)]
    + [(name, np.uint16) for name in ("low", "span", "place", "to")]
)
RANGES_IN_TABLE = 12  # a sweep with a table takes one row at a time, and as long as so many others
MAX_TABLE_BYTES = 30_000_000
NO_TABLES: IndexArray = np.empty(0, np.uint8)
MAX_SWEEPS_PER_TREE = 160  # on average; following the paths of larger trees is quicker
SLOWNESS_OF_CATEGORIES = 3  # of those paths; a split by category may take several sweeps
ROWS_AT_ONCE = 1_024


class Sweeps(NamedTuple):
    columns: IndexArray  # the features that are tested; a sweep's `feature` is an index into these
    cuts: FloatArray  # of each feature in turn, ascending
    first_cuts: IndexArray
    sweeps: RecordArray  # of each tree in turn, parents first
    first_sweeps: IndexArray
    tables: IndexArray  # end to end
    roots: IndexArray
    values: FloatArray  # for each node, the estimate of the rows that end at that place

    @classmethod
    def of(
        cls,
        roots: IndexArray,
        routes: Routes,
        conditions: Conditions,
        share: FloatArray,
        estimates: FloatArray,
    ) -> "Sweeps | None":
        """From the fields of `JoinedTrees`. Returns None if the trees do not suit this method."""
        splits = np.flatnonzero(routes.condition != NONE)
        is_small = 0 < len(splits) <= MAX_SWEEPS_PER_TREE * (len(roots) - 1)
        if not is_small or estimates.shape[1] > 1 or np.diff(roots).max() > MAX_RANK:
            return None
        if not _are_simple(splits, routes, conditions, share):
            return None
        first_child = routes.first_child[splits]
        side = share[first_child].astype(int)  # the one that missing values do not take
        place = np.arange(len(share))
        place[first_child + 1 - side] = splits
        while (place != (higher := place[place])).any():
            place = higher
        values, is_leaf = np.zeros(len(share)), routes.condition == NONE
        values[place[is_leaf]] = estimates[is_leaf, 0]

        owner, low, high = _ranges_that_move(routes.condition[splits], side, conditions)
        n_ranges = np.bincount(owner)
        effort, has_table = np.minimum(n_ranges, RANGES_IN_TABLE).sum(), n_ranges > RANGES_IN_TABLE
        if not 0 < effort <= MAX_SWEEPS_PER_TREE * SLOWNESS_OF_CATEGORIES * (len(roots) - 1):
            return None
        nodes, sweeps = splits[owner], np.empty(len(owner), SWEEP)
        tested = conditions.column[routes.condition[nodes]]
        columns, sweeps["feature"] = np.unique(tested, return_inverse=True)
        cuts = [_write_ranks(sweeps, tested == column, low, high) for column in columns]
        n_cuts = np.array([*map(len, cuts)])
        if n_cuts.max() >= MAX_RANK or n_cuts.max() * has_table.sum() > MAX_TABLE_BYTES:
            return None
        root = roots[roots.searchsorted(nodes, "right") - 1]
        sweeps["place"], sweeps["to"] = place[nodes] - root, (first_child + side)[owner] - root
        sweeps["table"], tables = NONE, NO_TABLES
        if has_table.any():
            is_kept, tables = _write_tables(sweeps, owner, has_table[owner], n_cuts)
            sweeps, nodes = sweeps[is_kept], nodes[is_kept]
        first_sweeps = nodes.searchsorted(roots)
        all_cuts, first_cuts = np.concatenate(cuts), offsets(n_cuts)
        return cls(columns, all_cuts, first_cuts, sweeps, first_sweeps, tables, roots, values)

    def add_estimates(self, X: FloatArray, first: int, end: int, totals: FloatArray) -> None:
        """Add the trees' estimates to some rows of `totals`. `X` is features × rows."""
        room = min(end - first, ROWS_AT_ONCE)
        ranks = np.empty((len(self.columns) + 2, room), np.uint16)
        _add_estimates(self, X, first, end, ranks, np.empty(room), totals)


def _are_simple(
    splits: IndexArray, routes: Routes, conditions: Conditions, share: FloatArray
) -> bool:
    """Whether all have two branches and no surrogates, and one branch takes any unplaced row."""
    tests, first = routes.condition[splits], routes.first_child[splits]
    return bool(
        (routes.n_children[splits] == 2).all()
        and (routes.branch[first + 1] == 1).all()
        and np.isin(conditions.kind[tests], (THRESHOLD, SUBSET)).all()
        and conditions.sides.max(initial=0) <= 1
        and (conditions.fallback[tests] == NONE).all()
        and (abs(share[first] - share[first + 1]) == 1).all()
    )


def _ranges_that_move(
    tests: IndexArray, side: IndexArray, conditions: Conditions
) -> tuple[IndexArray, FloatArray, FloatArray]:
    """The values that each test sends to its `side`, as ranges above `low` and up to `high`.

    Returns the index of each range's test, ascending, with `low` and `high`. NaN is an open end.
    """
    cuts = np.flatnonzero(conditions.kind[tests] == THRESHOLD)
    threshold, is_upper = conditions.threshold[tests[cuts]], side[cuts] == 1

    groups = np.flatnonzero(conditions.kind[tests] == SUBSET)
    n_listed = np.diff(conditions.start)[tests[groups]]
    listed, group = spans(conditions.start[tests[groups]], n_listed), groups.repeat(n_listed)
    moves = conditions.sides[listed] == side[group]
    codes, group = conditions.codes[listed[moves]], group[moves]
    # Categories with adjacent codes make one range.
    is_first = (np.diff(codes, prepend=NONE) != 1) | (np.diff(group, prepend=NONE) != 0)
    is_last = np.roll(is_first, -1)

    owner = np.concatenate([cuts, group[is_first]])
    low = np.concatenate([np.where(is_upper, threshold, np.nan), codes[is_first] - 0.5])
    high = np.concatenate([np.where(is_upper, np.nan, threshold), codes[is_last] + 0.5])
    order = owner.argsort(kind="stable")
    return owner[order], low[order], high[order]


def _write_ranks(
    sweeps: RecordArray, is_own: BoolArray, low: FloatArray, high: FloatArray
) -> FloatArray:
    """Write the ranges of one feature's sweeps as ranks, and return that feature's cuts."""
    low, high = low[is_own], high[is_own]
    cuts = np.unique(np.concatenate([low, high]))
    cuts = cuts[~np.isnan(cuts)]
    first = np.where(np.isnan(low), 1, cuts.searchsorted(low) + 2)
    last = np.where(np.isnan(high), MAX_RANK, cuts.searchsorted(high) + 1)
    sweeps["low"][is_own], sweeps["span"][is_own] = first, last - first
    return cuts


def _write_tables(
    sweeps: RecordArray, owner: IndexArray, has_table: BoolArray, n_cuts: IndexArray
) -> tuple[BoolArray, IndexArray]:
    """Put all the ranges of each such split into a table, for the first of its sweeps.

    Returns which sweeps are still needed, and the tables.
    """
    is_first, own = has_table & (np.diff(owner, prepend=NONE) > 0), sweeps[has_table]
    starts = offsets(n_cuts[sweeps["feature"][is_first]] + 2)  # ranks go up to 1 more than the cuts
    lows = starts[is_first[has_table].cumsum() - 1] + own["low"]
    tables = np.zeros(starts[-1], np.uint8)
    tables[spans(lows, own["span"].astype(int) + 1)] = 1
    sweeps["table"][is_first], sweeps["low"][is_first], sweeps["span"][is_first] = starts[:-1], 1, 0
    return is_first | ~has_table, tables


@loop_helper
def _rank(cuts: FloatArray, values: FloatArray, ranks: IndexArray) -> None:
    """A binary search for all the values at once, which finds their counts one bit at a time.

    Appending a bit needs no branch, which the processor would mispredict half of the time.
    """
    for row in range(len(ranks)):
        ranks[row] = 0
    step, last = 1, len(cuts) - 1
    while 2 * step <= len(cuts):
        step *= 2
    while step:
        for row in range(len(ranks)):
            doubled = 2 * integer(ranks[row])
            middle = min((doubled + 1) * step - 1, last) & LOW_BITS
            ranks[row] = doubled + integer(cuts[middle] < values[row])
        step >>= 1
    for row in range(len(ranks)):
        rank = min(integer(ranks[row]), len(cuts)) + 1
        ranks[row] = rank if values[row] == values[row] else MISSING_RANK


@loop_helper
def _sweep_tree(
    sweeps: RecordArray, tables: IndexArray, ranks: IndexArray, places: IndexArray
) -> None:
    looked_up = ranks[len(ranks) - 1]
    for row in range(len(places)):
        places[row] = 0
    for sweep in sweeps:
        own, low, span = ranks[sweep["feature"]], sweep["low"], sweep["span"]
        place, to = sweep["place"], sweep["to"]
        if sweep["table"] != NONE:
            table = tables[sweep["table"] :]
            for row in range(len(places)):
                looked_up[row] = table[own[row]]
            own = looked_up
        for row in range(len(places)):
            is_in_range = np.uint16((own[row] - integer(low)) & MAX_RANK) <= span
            places[row] = to if is_in_range & (places[row] == place) else places[row]


@kernel
def _add_estimates(
    trees: Sweeps,
    X: FloatArray,
    first: int,
    end: int,
    ranks: IndexArray,
    sums: FloatArray,
    totals: FloatArray,
) -> None:
    """Add up the trees' estimates of the rows from `first` to `end`, in the order of the trees.

    Reads `trees` and `X` (features × rows).
    Writes those rows of `totals`, whose outputs the trees take in turn.
    Requires `ranks` to be (tested features + 2) × the length of `sums`. Both are scratch space.
    """
    n_features, n_outputs = len(trees.columns), totals.shape[1]
    for start in range(first, end, len(sums)):
        count = min(len(sums), end - start)
        for feature in range(n_features):
            for row in range(count):
                sums[row] = X[trees.columns[feature], (start + row) & LOW_BITS]
            cuts = trees.cuts[trees.first_cuts[feature] : trees.first_cuts[feature + 1]]
            _rank(cuts, sums, ranks[feature][:count])
        places = ranks[n_features][:count]
        for output in range(n_outputs):
            for row in range(count):
                sums[row] = totals[start + row, output]
            for tree in range(output, len(trees.roots) - 1, n_outputs):
                own = trees.sweeps[trees.first_sweeps[tree] : trees.first_sweeps[tree + 1]]
                _sweep_tree(own, trees.tables, ranks, places)
                values = trees.values[trees.roots[tree] :]
                for row in range(count):
                    sums[row] += values[places[row]]
            for row in range(count):
                totals[start + row, output] = sums[row]
