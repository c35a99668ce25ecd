"""Finds each feature's best split in a model tree, by fitting a regression on each side.

`find.linear` calls the kernel once for each node, with the node's *design*: a row for each sample,
whose columns are 1, the numeric features and the target, all times the root of the sample's weight.
A split is judged by a few of those columns, its *terms*.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.find.scans.categories import CategoryScratch, order_by_share
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import first_code, reset_candidate, varies
from dtengine.learn.grow.records import SAMPLE_BITS, Record, Scan
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import SUBSET, THRESHOLD
from dtengine.runtime.compiled import (
    BoolArray,
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    kernel,
    loop_helper,
    sum_helper,
)

MIN_ROWS = 10  # on each side of a split, and at least two for each coefficient
CUTS_AT_ONCE, ROWS_AT_ONCE = 24, 256
JITTER = 1e-9  # keeps the equations solvable where columns repeat or are constant


class LineScratch(NamedTuple):
    """Room for one feature in one node."""

    terms: IndexArray
    block: FloatArray  # terms × ROWS_AT_ONCE
    grams: FloatArray  # 4 × terms × terms
    order: IndexArray  # the design's rows, sorted by the feature
    ranks: IndexArray  # of those rows
    cuts: IndexArray
    decreases: FloatArray
    bounds: IndexArray  # of each category's items
    categories: CategoryScratch

    @classmethod
    def of(cls, n_samples: int, n_terms: int, n_categories: int) -> "LineScratch":
        order, ranks, cuts = np.empty((3, n_samples), np.int64)
        return cls(
            np.empty(n_terms, np.int64),
            np.empty((n_terms, ROWS_AT_ONCE)),
            np.empty((4, n_terms, n_terms)),
            order,
            ranks,
            cuts,
            np.empty(n_samples),
            np.empty(n_categories + 1, np.int64),
            CategoryScratch.of(n_categories, 1),
        )


@helper
def list_terms(is_always_term: BoolArray, own: int, out: IndexArray) -> int:
    """List the terms for a split on the design's column `own` in `out`, and return their number."""
    count = 0
    for place in range(len(is_always_term)):
        if is_always_term[place] or place == own:
            out[count], count = place, count + 1
    return count


@sum_helper
def _add_products(block: FloatArray, count: int, gram: FloatArray) -> None:
    for one in range(len(block)):
        for other in range(one, len(block)):
            total = 0.0
            for row in range(count):
                total += block[one, row] * block[other, row]
            gram[one, other] += total


@loop_helper
def _add_rows(
    design: FloatArray, terms: IndexArray, rows: IndexArray, block: FloatArray, gram: FloatArray
) -> None:
    """Add the rows' cross-products to the upper triangle of the Gram matrix.

    They are first copied into `block` term by term, so that several can be multiplied at once.
    """
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        for place in range(len(some)):
            values = design[some[place] & SAMPLE_BITS]
            for term in range(len(terms)):
                block[term, place] = values[terms[term] & SAMPLE_BITS]
        _add_products(block[: len(terms)], len(some), gram)


@helper
def _copy(gram: FloatArray, out: FloatArray) -> None:
    for row in range(len(out)):
        for column in range(row, len(out)):
            out[row, column] = gram[row, column]


@helper
def _subtract(one: FloatArray, other: FloatArray, out: FloatArray) -> None:
    for row in range(len(out)):
        for column in range(row, len(out)):
            out[row, column] = one[row, column] - other[row, column]


@helper
def _error(gram: FloatArray) -> float:
    """The residual sum of squares of the regression. The elimination overwrites `gram`."""
    last, jitter = len(gram) - 1, JITTER * gram[0, 0]
    for pivot in range(last):
        for row in range(pivot + 1, len(gram)):
            factor = gram[pivot, row] / (gram[pivot, pivot] + jitter)
            for column in range(row, len(gram)):
                gram[row, column] -= factor * gram[pivot, column]
    return gram[last, last] if gram[last, last] > 0 else 0.0


@helper
def _clear(gram: FloatArray) -> None:
    for row in range(len(gram)):
        for column in range(len(gram)):
            gram[row, column] = 0.0


@helper
def _order_categories(
    design: FloatArray,
    terms: IndexArray,
    items: IndexArray,
    node: Record,
    whole: FloatArray,
    codes: IndexArray,
    scratch: LineScratch,
) -> int:
    """Sort the rows by their category's mean residual from the regression whose Gram is `whole`.

    Writes `order` and `ranks`, lists the categories in `codes`, and returns their number.
    Requires `scratch.order` to be in the order of the `items`.
    """
    last, table, bounds = len(terms) - 1, scratch.categories, scratch.bounds
    work, slopes = scratch.grams[2][: len(terms), : len(terms)], scratch.block[0]
    _copy(whole, work)
    _error(work)
    for term in range(last - 1, -1, -1):  # the elimination has left a triangle
        rest = work[term, last]
        for other in range(term + 1, last):
            rest -= work[term, other] * slopes[other]
        slopes[term] = rest / (work[term, term] + JITTER * whole[0, 0])
    count = 0
    for position in range(len(items)):
        if position == 0 or items[position] >> 32 != items[position - 1] >> 32:
            codes[count], bounds[count] = items[position] >> 32, position
            table.sums[count, 0] = table.weight[count] = 0.0
            count += 1
        values = design[scratch.order[position]]
        residual = values[terms[last]]
        for term in range(last):
            residual -= values[terms[term]] * slopes[term]
        table.sums[count - 1, 0] += residual * values[0]
        table.weight[count - 1] += values[0] * values[0]
    bounds[count], place, start = len(items), 0, node["start"]
    order_by_share(table, node, count, integer(0))
    for rank in range(count):
        for item in items[bounds[table.order[rank]] : bounds[table.order[rank] + 1]]:
            scratch.order[place], scratch.ranks[place] = (item & SAMPLE_BITS) - start, rank
            place += 1
    return count


@helper
def _list_cuts(
    order: IndexArray, ranks: IndexArray, size: FloatArray, least: float, cuts: IndexArray
) -> tuple[int, float]:
    """List the positions after which a cut is allowed. Returns their number and the total size."""
    total, left_size, count = 0.0, 0.0, 0
    for row in order:
        total += size[row]
    for position in range(len(order) - 1):
        left_size += size[order[position]]
        if ranks[position] != ranks[position + 1] and least <= left_size <= total - least:
            cuts[count], count = position, count + 1
    return count, total


@helper
def _best_cut(
    design: FloatArray,
    terms: IndexArray,
    cuts: IndexArray,
    total: float,
    scratch: LineScratch,
) -> tuple[int, float]:
    """Try evenly spaced cuts, and then ever closer ones around the best.

    Writes the decrease in squared error of each cut that it tries into `scratch.decreases`.
    Requires the Gram matrix of all the rows to be the first of `scratch.grams`.
    Returns the position of the best cut, and its decrease.
    """
    order, block, grams = scratch.order, scratch.block, scratch.grams[:, : len(terms), : len(terms)]
    whole, left, work, below = grams[0], grams[1], grams[2], grams[3]
    decreases = scratch.decreases
    _copy(whole, work)
    before = _error(work)
    low, high, best = integer(0), len(cuts) - 1, integer(-1)
    n_below = integer(0)  # the rows in `below`, which are on the left of all the remaining cuts
    _clear(below)
    while True:
        _copy(below, left)
        done = n_below
        previous = integer(-1)
        top = integer(-1)
        bounds = (low, high)
        for number in range(CUTS_AT_ONCE):
            pick = integer(np.rint(low + number * ((high - low) / (CUTS_AT_ONCE - 1))))
            if pick == previous:
                continue
            cut = cuts[pick]
            _add_rows(design, terms, order[done : cut + 1], block, left)
            _copy(left, work)
            decreases[cut] = before - _error(work)
            _subtract(whole, left, work)
            decreases[cut] -= _error(work)
            if top < 0 or decreases[cut] > decreases[cuts[top]]:
                top, bounds = pick, (previous if previous >= 0 else pick, pick)
            elif previous == top:
                bounds = bounds[0], pick
            done, previous = cut + 1, pick
        best = cuts[top] if best < 0 or decreases[cuts[top]] > decreases[best] else best
        if high - low < CUTS_AT_ONCE:
            break
        low, high = bounds
        _add_rows(design, terms, order[n_below : cuts[low] + 1], block, below)
        n_below = cuts[low] + 1
    # Half of the test that pruning will apply, so that growth stops where it is hopeless.
    needed = before * (1 - math.exp(-len(terms) * math.log(total) / (2 * total)))
    is_real = decreases[best] > needed and decreases[best] > whole[-1, -1] * JITTER * 100
    return best, decreases[best] if is_real else 0.0


@kernel
def scan_node(
    scan: Scan,
    nodes: RecordArray,
    place: int,
    first: int,
    end: int,
    design: FloatArray,
    is_always_term: BoolArray,
    own_terms: IndexArray,
    size: FloatArray,
    min_leaf: float,
    scratch: LineScratch,
) -> None:
    """Find the best split of each feature from `first` to `end` in one node.

    Reads `scan.items`, the design, each feature's column in it, and the sizes of its rows.
    Writes the candidates with their categories, and `scan.traces` if it is not empty.
    Requires `scratch` to have room for the node's samples, and for any feature's terms.
    """
    node = nodes[place]
    for column in range(first, end):
        candidate, feature = reset_candidate(scan.candidates[place, column]), scan.columns[column]
        items = scan.items[column, node["start"] : known_end(scan.items[column], node)]
        if not varies(items):
            continue
        terms = scratch.terms[: list_terms(is_always_term, own_terms[column], scratch.terms)]
        order, ranks = scratch.order[: len(items)], scratch.ranks
        for position in range(len(items)):
            order[position] = (items[position] & SAMPLE_BITS) - node["start"]
            ranks[position], scratch.decreases[position] = items[position] >> 32, np.nan
        whole, at = scratch.grams[0][: len(terms), : len(terms)], first_code(feature, node, place)
        _clear(whole)
        _add_rows(design, terms, order, scratch.block, whole)
        count = 0
        if feature["n_categories"]:
            codes = scan.codes[at:]
            count = _order_categories(design, terms, items, node, whole, codes, scratch)
        least = max(min_leaf, MIN_ROWS, 2 * (len(terms) - 1)) - SIZE_SLACK
        n_cuts, total = _list_cuts(order, ranks, size, least, scratch.cuts)
        if not n_cuts:
            continue
        cut, decrease = _best_cut(design, terms, scratch.cuts[:n_cuts], total, scratch)
        candidate["score"], candidate["count"] = decrease / node["weight"], count
        candidate["kind"] = SUBSET if count else THRESHOLD
        candidate["below"] = order[cut] + node["start"]
        candidate["above"] = order[cut + 1] + node["start"]
        sides = scan.sides[at : at + count]
        for rank in range(count):
            sides[scratch.categories.order[rank]] = rank > ranks[cut]
        for category in range(count - 1, -1, -1):  # side 0 holds the first category
            sides[category] ^= sides[0]
        for position in range(len(items) if scan.traces.size and not count else 0):
            scan.traces[column, position] = scratch.decreases[position] / node["weight"]
