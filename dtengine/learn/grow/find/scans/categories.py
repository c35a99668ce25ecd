"""Finds the best split of a categorical feature: one branch for each category, or two groups.

Both scans first count a category × class table for the node, and then work on that table alone.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.find.scans.ordering import join_neighbours, sort_places
from dtengine.learn.grow.impurity import (
    by_class,
    class_scratch,
    first_code,
    is_scanned,
    least_side,
    purity,
    purity_of_sides,
    purity_of_whole,
    reset_candidate,
    two_way_info,
    varies,
    xlogx,
)
from dtengine.learn.grow.records import (
    MISSING_RANK,
    SAMPLE_BITS,
    Record,
    Samples,
    Scan,
    SplitParameters,
)
from dtengine.learn.grow.sharing import BY_FEATURES, features_of_part, share_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import MULTIWAY, NONE, SUBSET
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
)
from dtengine.runtime.steps import GO_ON, step

# With three or more classes, every subset is tried for up to `SplitParameters.max_exhaustive`
# categories. With more, the categories are ordered by the proportion of each of the largest
# classes in turn, and the best split is then improved by moving one category at a time.
HEURISTIC_ORDERS = 8
HEURISTIC_PASSES = 4
# For sorting, a category's mean is rounded to a whole number of steps, about ten digits long.
STEPS_IN_USUAL_MEAN, MAX_STEPS = 2.0**32, 2.0**61
LEAST_USUAL_SQUARE = 1e4  # tolerances, which is a millionth of the node's impurity


class CategoryScratch(NamedTuple):
    """Room for the categories of one node."""

    sums: FloatArray  # categories × classes
    weight: FloatArray
    size: FloatArray
    key: IndexArray
    order: IndexArray
    spare: IndexArray  # this and the next are for sorting `order`
    counts: IndexArray
    known: FloatArray  # by class
    left: FloatArray  # by class

    @classmethod
    def of(cls, count: int, width: int) -> "CategoryScratch":
        weight, size = np.empty((2, count))
        for_sorting = np.empty((4, count), np.int64)
        return cls(np.empty((count, width)), weight, size, *for_sorting, *by_class(width))


@helper
def category_scratch(work: Work, part: int) -> CategoryScratch:
    """A part's room for the most categories that a feature has, and for one more."""
    scratch = work.scratch
    rows, (known, left) = scratch.by_category[part], class_scratch(work, part)
    sums, order = scratch.sums[part], scratch.order[part]
    return CategoryScratch(
        sums, rows[0], rows[1], order[0], order[1], order[2], order[3], known, left
    )


@helper
def tabulate(
    scan: Scan,
    node: Record,
    place: int,
    column: int,
    samples: Samples,
    has_classes: bool,
    scratch: CategoryScratch,
) -> tuple[int, float, float]:
    """Fill the category × class table of a node. Returns its length, weight and size.

    A feature with one value in the node gets an empty table.
    """
    feature = scan.columns[column]
    first, count = first_code(feature, node, place), 0
    weight = size = 0.0
    for label in range(len(scratch.known)):
        scratch.known[label] = 0.0
    node_items = scan.items[feature["slot"], node["start"] : node["end"]]
    has_many_classes = has_classes and len(scratch.known) != 2  # of two, the outcome is 0 or 1
    position, end = 0, len(node_items) if varies(node_items) else 0
    while position < end and node_items[position] < MISSING_RANK:
        code, sums = node_items[position] >> 32, scratch.sums[count]
        for label in range(len(sums)):
            sums[label] = 0.0
        total = own_weight = own_size = 0.0
        while position < end and node_items[position & SAMPLE_BITS] >> 32 == code:
            sample = node_items[position & SAMPLE_BITS] & SAMPLE_BITS
            if has_many_classes:
                sums[int(samples.outcome[sample]) & SAMPLE_BITS] += samples.weight[sample]
            else:
                total += samples.weight[sample] * samples.residual[sample]
            own_weight = own_weight + samples.weight[sample]
            own_size = own_size + samples.size[sample]
            position += 1
        sums[len(sums) - 1] += total
        if has_classes and len(sums) == 2:
            sums[0] = own_weight - total
        scan.codes[first + count] = code
        scratch.weight[count] = own_weight
        scratch.size[count] = own_size
        count += 1
    for category in range(count):
        weight += scratch.weight[category]
        size += scratch.size[category]
        for label in range(len(scratch.known)):
            scratch.known[label] += scratch.sums[category, label]
    reset_candidate(scan.candidates[place, column])["count"] = count
    return count, weight, size


@helper
def _multiway(
    parameters: SplitParameters,
    node: Record,
    count: int,
    weight: float,
    scratch: CategoryScratch,
    candidate: Record,
) -> None:
    """Write the gain and split information of the table in `scratch` into `candidate`."""
    whole = node["weight"]
    after, split_info, n_large = 0.0, -xlogx(1 - weight / whole), 0
    for category in range(count):
        after += purity(scratch.sums[category], scratch.weight[category], parameters)
        split_info -= xlogx(scratch.weight[category] / whole)
        n_large += scratch.size[category] >= parameters.min_leaf - SIZE_SLACK
    if n_large >= 2:
        gain = (after - purity(scratch.known, weight, parameters)) / whole
        candidate["score"] = gain if gain > 0 else 0.0
        candidate["kind"] = MULTIWAY
        candidate["split_info"] = split_info


@step(BY_FEATURES)
def scan_multiway(work: Work, part: int, n_parts: int) -> int:
    """Score a split with a branch for each category, if at least two branches are large enough.

    Reads `scan.items` and `samples`, for the part's categorical features.
    Writes their candidates, and lists each node's categories in `scan.codes`.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    scratch = category_scratch(work, part)
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, True):
                node, candidate = nodes[place], scan.candidates[place, column]
                count, weight, _size = tabulate(
                    scan, node, place, column, samples, parameters.by_class, scratch
                )
                if count > 1:
                    _multiway(parameters, node, count, weight, scratch, candidate)
    return GO_ON


@helper
def order_by_share(scratch: CategoryScratch, node: Record, count: int, label: int) -> None:
    """Sort the categories into `scratch.order` by the proportion of one class, or by their mean.

    Equal means differ in their last digits, which depend on the order of the rows and on the
    processor. So the means are rounded, and tied categories keep their own order.
    """
    squares = weight = 0.0
    for category in range(count):
        total, own_weight = scratch.sums[category, label], scratch.weight[category]
        squares, weight = squares + total / own_weight * total, weight + own_weight
    # If all the means are 0 but for rounding, their own size says nothing.
    usual = math.sqrt(squares / weight + LEAST_USUAL_SQUARE * node["tolerance"])
    scale = STEPS_IN_USUAL_MEAN / usual if usual > 0 else 0.0
    for category in range(count):
        steps = scratch.sums[category, label] / scratch.weight[category] * scale
        steps = steps if steps == steps else 0.0  # NaN, if a sum has overflowed
        scratch.key[category] = math.floor(min(max(steps, -MAX_STEPS), MAX_STEPS) + 0.5)
    sort_places(scratch.key[:count], scratch.order, scratch.spare, scratch.counts)
    if join_neighbours(scratch.key, scratch.order[:count]):
        sort_places(scratch.key[:count], scratch.order, scratch.spare, scratch.counts)


@helper
def _move(scratch: CategoryScratch, category: int, sign: float) -> None:
    for label in range(len(scratch.left)):
        scratch.left[label] += sign * scratch.sums[category, label]


@helper
def best_subsets(
    parameters: SplitParameters,
    node: Record,
    sides: IndexArray,
    weight: float,
    size: float,
    scratch: CategoryScratch,
    candidate: Record,
) -> None:
    """Find the best two groups of the categories in `scratch`, and write `sides` and `candidate`.

    With two classes or a numeric target, the best split is a cut in the categories sorted by their
    mean, so one pass is exact.
    """
    known = scratch.known
    left = scratch.left
    n_classes = len(scratch.known)
    count = len(sides)
    least, ridge = least_side(parameters, size), parameters.ridge
    whole = node["weight"]
    tolerance = node["tolerance"] * whole
    best, best_weight, best_size = -np.inf, 0.0, 0.0

    # A tour moves categories across one at a time and keeps the best split on its way.
    is_exhaustive = n_classes > 2 and count <= parameters.max_exhaustive
    is_heuristic = n_classes > 2 and not is_exhaustive
    n_tours = 1
    if is_heuristic:
        n_tours = n_classes if n_classes < HEURISTIC_ORDERS else HEURISTIC_ORDERS
    label, ceiling = 0, np.inf
    for _ in range(n_tours):
        if is_heuristic:  # the next heaviest class
            last, heaviest = label, -1.0
            for other in range(n_classes):
                is_new = known[other] < ceiling or (known[other] == ceiling and other > last)
                if is_new and known[other] > heaviest:
                    label, heaviest = other, known[other]
            ceiling = heaviest
        if not is_exhaustive:
            order_by_share(scratch, node, count, integer(label))
        for other in range(n_classes):
            left[other] = 0.0
        left_weight, left_size, best_move = 0.0, 0.0, 0
        for move in range(1, 1 << (count - 1) if is_exhaustive else count):
            if is_exhaustive:  # Gray code, in rpart's order
                category = 0
                while not move >> category & 1:
                    category += 1
                sign = 1.0 if (move ^ move >> 1) >> category & 1 else -1.0
            else:
                category, sign = scratch.order[move - 1], 1.0
            _move(scratch, category, sign)
            left_weight += sign * scratch.weight[category]
            left_size += sign * scratch.size[category]
            if left_size >= least and size - left_size >= least:
                after = purity_of_sides(
                    left, known, left_weight + ridge, weight + 2 * ridge, parameters
                )
                if after > best + tolerance:
                    best, best_weight, best_size = after, left_weight, left_size
                    best_move = move
        if best_move:
            for position in range(count):
                if is_exhaustive:
                    sides[position] = (best_move ^ best_move >> 1) >> position & 1
                else:
                    sides[scratch.order[position]] = position < best_move
    if best == -np.inf:
        return

    if is_heuristic:
        n_left = 0
        for other in range(n_classes):
            left[other] = 0.0
        for category in range(count):
            _move(scratch, category, 1.0 * sides[category])
            n_left += int(sides[category])
        for attempt in range(HEURISTIC_PASSES * count):
            category = attempt % count
            step = -1 if sides[category] else 1
            left_weight = best_weight + step * scratch.weight[category]
            left_size = best_size + step * scratch.size[category]
            if 0 < n_left + step < count and least <= left_size <= size - least:
                _move(scratch, category, 1.0 * step)
                after = purity_of_sides(
                    left, known, left_weight + ridge, weight + 2 * ridge, parameters
                )
                if after > best + tolerance:
                    best, best_weight, best_size = after, left_weight, left_size
                    sides[category] ^= 1
                    n_left += step
                else:
                    _move(scratch, category, -1.0 * step)

    flip = sides[0]
    for category in range(count):
        sides[category] ^= flip
    gain = (best - purity_of_whole(known, weight + ridge, parameters)) / whole
    if parameters.by_newton:  # its gain is a total, not a mean
        gain *= whole
    candidate["score"] = gain if gain > 0 else 0.0
    candidate["kind"] = SUBSET
    if parameters.by_ratio or parameters.guarded:
        candidate["split_info"] = two_way_info(best_weight, weight, whole)


@step(BY_FEATURES)
def scan_subsets(work: Work, part: int, n_parts: int) -> int:
    """Find the best split into two groups of categories. Side 0 holds the first category.

    Reads `scan.items` and `samples`, for the part's categorical features.
    Writes their candidates, with the categories in `scan.codes` and their groups in `scan.sides`.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end, first_place, end_place = share_of_part(work, part, n_parts)
    scratch = category_scratch(work, part)
    for place in range(first_place, end_place):
        for column in range(first, end):
            if is_scanned(scan, place, column, True) and scan.columns[column]["slot"] != NONE:
                node, candidate = nodes[place], scan.candidates[place, column]
                if candidate["discount"] == 1 and work.state[0]["needs_only_winner"]:
                    reset_candidate(candidate)  # it did not beat chance, so it cannot win
                    continue
                count, weight, size = tabulate(
                    scan, node, place, column, samples, parameters.by_class, scratch
                )
                if count > 1:
                    sides = scan.sides[first_code(scan.columns[column], node, place) :][:count]
                    best_subsets(parameters, node, sides, weight, size, scratch, candidate)
    return GO_ON
