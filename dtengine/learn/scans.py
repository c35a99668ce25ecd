"""Kernels that find one column's best split in every node of a level.

A score is the fall in impurity among the rows that have a value, times their share of the node.
A later split must beat an earlier one by the node's tolerance, so ties go to the lowest cut.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.compiled import Array, helper, integer, kernel
from dtengine.learn.candidates import Groups, Offers
from dtengine.learn.level import ENTRY, GAP, Entries
from dtengine.learn.settings import SIZE_SLACK
from dtengine.tree.conditions import MULTIWAY, SUBSET, THRESHOLD

# With three or more classes, every subset of up to this many categories is tried.
MAX_EXHAUSTIVE = 12
# Past that, categories are ordered by the share of each of the heaviest classes, then moved singly.
HEURISTIC_ORDERS = 8
HEURISTIC_PASSES = 4

LOG2 = math.log(2)


class Nodes(NamedTuple):
    """What the scans know of each node."""

    sums: Array  # nodes × classes; for a numeric target, one column with the sum of residuals
    weight: Array
    size: Array
    tolerance: Array
    residual: Array  # by entry: the outcome less the node's mean


class Rules(NamedTuple):
    min_leaf: float
    by_class: bool
    by_entropy: bool
    guarded: bool
    is_plain: bool
    ridge: float  # added to every group's weight


class Extras(NamedTuple):
    """Columns × nodes tables for the gain ratio and C4.5's penalty."""

    split_info: Array
    n_choices: Array  # of thresholds or groupings


class Scratch(NamedTuple):
    """Room for the categories of one node."""

    sums: Array  # categories × classes
    weight: Array
    size: Array
    key: Array
    order: Array
    known: Array  # by class
    left: Array  # by class


@helper
def _known_end(items: Array, start: int, end: int) -> int:
    while end > start and items[end - 1] >= GAP:
        end -= 1
    return end


@helper
def _xlogx(x: float) -> float:
    return x * math.log(x) / LOG2 if x > 0 else 0.0


@helper
def _purity(sums: Array, weight: float, by_entropy: bool) -> float:
    """Less the weighted impurity of a group, apart from a term that no split changes."""
    total = 0.0
    for amount in sums:
        total += _xlogx(amount) if by_entropy else amount * amount
    return total - _xlogx(weight) if by_entropy else total / weight


@helper
def _purity_of_sides(
    left: Array, known: Array, left_weight: float, weight: float, by_entropy: bool
) -> float:
    right_weight = weight - left_weight
    if left_weight <= 0 or right_weight <= 0:
        return -np.inf
    on_left = on_right = 0.0
    if by_entropy:
        for label in range(len(left)):
            on_left += _xlogx(left[label]) + _xlogx(known[label] - left[label])
        return on_left - _xlogx(left_weight) - _xlogx(right_weight)
    for label in range(len(left)):
        rest = known[label] - left[label]
        on_left += left[label] * left[label]
        on_right += rest * rest
    return on_left / left_weight + on_right / right_weight


@helper
def _purity_of_counts(left: Array, known: Array, n_left: int, n_right: int, xlogx: Array) -> float:
    """The same by entropy for whole rows, whose logarithms can be looked up."""
    total = -xlogx[n_left & ENTRY] - xlogx[n_right & ENTRY]
    for label in range(len(left)):
        total += xlogx[int(left[label]) & ENTRY] + xlogx[int(known[label] - left[label]) & ENTRY]
    return total


@helper
def _split_info(left: float, known: float, whole: float) -> float:
    return -_xlogx(left / whole) - _xlogx((known - left) / whole) - _xlogx(1 - known / whole)


@helper
def _smallest_side(rules: Rules, known_size: float, n_classes: int) -> float:
    tenth = 0.1 * known_size / n_classes
    if rules.guarded and tenth > rules.min_leaf + SIZE_SLACK:
        return (tenth if tenth < 25 else 25.0) - SIZE_SLACK
    return rules.min_leaf - SIZE_SLACK


@helper
def _offer_cut(offers: Offers, column: int, node: int, gain: float, items: Array, cut: int) -> None:
    offers.score[column, node] = gain if gain > 0 else 0.0
    offers.kind[column, node] = THRESHOLD
    offers.below[column, node] = items[cut] & ENTRY
    offers.above[column, node] = items[cut + 1] & ENTRY


@kernel
def scan_cuts_by_mean(
    column: int,
    items: Array,
    entries: Entries,
    nodes: Nodes,
    rules: Rules,
    offers: Offers,
    trace: Array,
) -> None:
    """Thresholds by squared error, and by Gini for two classes: twice that of a 0/1 outcome.

    If `trace` is not empty, it gets the gain of the cut after each item.
    """
    scale, is_traced = 2.0 if rules.by_class else 1.0, len(trace) > 0
    for node in range(len(nodes.weight)):
        start, end = entries.bounds[node], entries.bounds[node + 1]
        mine = items[start : _known_end(items, start, end)]
        total, weight, size = nodes.sums[node, 0], nodes.weight[node], nodes.size[node]
        if len(mine) < end - start:
            total = weight = size = 0.0
            for item in mine:
                total += nodes.residual[item & ENTRY] * entries.weight[item & ENTRY]
                weight += entries.weight[item & ENTRY]
                size += entries.size[item & ENTRY]
        least = _smallest_side(rules, size, integer(2))
        mean, to_gain = total / weight, scale * weight / nodes.weight[node]
        tolerance = nodes.tolerance[node] / to_gain
        best, bar, cut = 0.0, -1.0, -1
        excess = left_weight = left_size = 0.0
        for position in range(len(mine) - 1):
            entry = mine[position] & ENTRY
            if rules.is_plain:
                excess += nodes.residual[entry] - mean
                left_weight += 1.0
                left_size = left_weight
            else:
                excess += (nodes.residual[entry] - mean) * entries.weight[entry]
                left_weight += entries.weight[entry]
                left_size += entries.size[entry]
            spread = left_weight * (weight - left_weight)
            if excess * excess <= bar * spread and not is_traced:  # no division for most cuts
                continue
            is_tied = mine[position] >> 32 == mine[position + 1] >> 32
            if is_tied or left_size < least or size - left_size < least or spread <= 0:
                continue
            score = excess * excess / spread
            if is_traced:
                trace[position] = score * to_gain
            if score > bar:
                best, bar, cut = score, score + tolerance, position
        if cut >= 0:
            _offer_cut(offers, column, node, best * to_gain, mine, cut)


@kernel
def scan_cuts_by_gradient(
    column: int,
    items: Array,
    entries: Entries,
    nodes: Nodes,
    rules: Rules,
    offers: Offers,
    trace: Array,
) -> None:
    """XGBoost's gain, with the rows that have a gap tried on each side. Weights are hessians."""
    least, ridge, is_traced = rules.min_leaf - SIZE_SLACK, rules.ridge, len(trace) > 0
    for node in range(len(nodes.weight)):
        start, end = entries.bounds[node], entries.bounds[node + 1]
        mine = items[start : _known_end(items, start, end)]
        total, weight = nodes.sums[node, 0], nodes.weight[node]
        before = total * total / (weight + ridge)
        best, bar, cut = 0.0, -1.0, -1
        for gaps_go_left in range(1 + (len(mine) < end - start)):
            left = left_weight = 0.0
            for item in items[start + len(mine) : end if gaps_go_left else start]:
                left += nodes.residual[item & ENTRY] * entries.weight[item & ENTRY]
                left_weight += entries.weight[item & ENTRY]
            for position in range(len(mine) - 1):
                entry = mine[position] & ENTRY
                left += nodes.residual[entry] * entries.weight[entry]
                left_weight += entries.weight[entry]
                right, near, far = total - left, left_weight + ridge, weight - left_weight + ridge
                scaled = left * left * far + right * right * near
                if scaled <= bar * near * far and not is_traced:
                    continue
                is_tied = mine[position] >> 32 == mine[position + 1] >> 32
                if is_tied or left_weight < least or weight - left_weight < least or far <= 0:
                    continue
                after = scaled / (near * far)
                if is_traced and not trace[position] > after - before:
                    trace[position] = after - before
                if after > bar:
                    best, bar, cut = after, after + nodes.tolerance[node] * weight, position
        if cut >= 0:
            _offer_cut(offers, column, node, best - before, mine, cut)


@kernel
def scan_cuts_by_class(
    column: int,
    items: Array,
    entries: Entries,
    nodes: Nodes,
    rules: Rules,
    offers: Offers,
    trace: Array,
    extras: Extras,
    known: Array,
    left: Array,
    xlogx: Array,
) -> None:
    """Thresholds by entropy, or by Gini for any number of classes.

    `xlogx` is empty, or for entropy on plain rows holds n·log₂(n) for every count n.
    """
    is_traced = len(trace) > 0
    for node in range(len(nodes.weight)):
        start, end = entries.bounds[node], entries.bounds[node + 1]
        mine = items[start : _known_end(items, start, end)]
        has_gaps = len(mine) < end - start
        for label in range(len(known)):
            known[label], left[label] = 0.0 if has_gaps else nodes.sums[node, label], 0.0
        weight, size = nodes.weight[node], nodes.size[node]
        if has_gaps:
            weight = size = 0.0
            for item in mine:
                known[int(entries.outcome[item & ENTRY])] += entries.weight[item & ENTRY]
                weight += entries.weight[item & ENTRY]
                size += entries.size[item & ENTRY]
        least = _smallest_side(rules, size, len(known))
        whole, before = nodes.weight[node], _purity(known, weight, rules.by_entropy)
        per_weight, tolerance = 1 / whole, nodes.tolerance[node]
        best, cut, cut_weight, n_cuts = -np.inf, -1, 0.0, 0
        left_weight = left_size = 0.0
        follows_cut = False
        for position in range(len(mine) - 1):
            entry, upcoming = mine[position] & ENTRY, mine[position + 1]
            outcome = entries.outcome[entry]
            amount = 1.0 if rules.is_plain else entries.weight[entry]
            left[int(outcome) & ENTRY] += amount
            left_weight += amount
            left_size += 1.0 if rules.is_plain else entries.size[entry]
            if mine[position] >> 32 == upcoming >> 32 or left_size < least:
                follows_cut = False
                continue
            if size - left_size < least:
                break
            n_cuts += 1
            # Gain is convex along a run of one class, so a cut between two others cannot win.
            if (
                follows_cut
                and entries.outcome[upcoming & ENTRY] == outcome
                and position + 2 < len(mine)
                and upcoming >> 32 != mine[position + 2] >> 32
                and size - left_size - (1.0 if rules.is_plain else entries.size[upcoming & ENTRY])
                >= least
            ):
                continue
            if len(xlogx):  # so cheap that skipping cuts would cost more
                after = _purity_of_counts(
                    left, known, position + 1, len(mine) - position - 1, xlogx
                )
            else:
                after = _purity_of_sides(left, known, left_weight, weight, rules.by_entropy)
                follows_cut = not is_traced
            gain = (after - before) * per_weight
            if is_traced:
                trace[position] = gain
            if gain > best + tolerance:
                best, cut, cut_weight = gain, position, left_weight
        if cut >= 0:
            _offer_cut(offers, column, node, best, mine, cut)
            extras.split_info[column, node] = _split_info(cut_weight, weight, whole)
            extras.n_choices[column, node] = n_cuts


@helper
def _tabulate(
    items: Array,
    entries: Entries,
    nodes: Nodes,
    rules: Rules,
    node: int,
    groups: Groups,
    scratch: Scratch,
) -> tuple[int, float, float]:
    """Fill the category × class table of a node. Returns its length, weight and size."""
    first, count, previous = groups.start[node], 0, -1
    weight = size = 0.0
    for label in range(len(scratch.known)):
        scratch.known[label] = 0.0
    for item in items[entries.bounds[node] : entries.bounds[node + 1]]:
        if item >= GAP:
            break
        if item >> 32 != previous:
            previous = item >> 32
            groups.codes[first + count] = previous
            scratch.weight[count] = scratch.size[count] = 0.0
            for label in range(len(scratch.known)):
                scratch.sums[count, label] = 0.0
            count += 1
        entry = item & ENTRY
        if rules.by_class:
            scratch.sums[count - 1, int(entries.outcome[entry])] += entries.weight[entry]
        else:
            scratch.sums[count - 1, 0] += entries.weight[entry] * nodes.residual[entry]
        scratch.weight[count - 1] += entries.weight[entry]
        scratch.size[count - 1] += entries.size[entry]
    for category in range(count):
        weight += scratch.weight[category]
        size += scratch.size[category]
        for label in range(len(scratch.known)):
            scratch.known[label] += scratch.sums[category, label]
    groups.start[node + 1] = first + count
    return count, weight, size


@kernel
def scan_multiway(
    column: int,
    items: Array,
    entries: Entries,
    nodes: Nodes,
    rules: Rules,
    offers: Offers,
    extras: Extras,
    groups: Groups,
    scratch: Scratch,
) -> None:
    """A branch for each category, if at least two of them are large enough."""
    for node in range(len(nodes.weight)):
        count, weight, _ = _tabulate(items, entries, nodes, rules, node, groups, scratch)
        whole = nodes.weight[node]
        after, split_info, n_large = 0.0, -_xlogx(1 - weight / whole), 0
        for category in range(count):
            after += _purity(scratch.sums[category], scratch.weight[category], rules.by_entropy)
            split_info -= _xlogx(scratch.weight[category] / whole)
            n_large += scratch.size[category] >= rules.min_leaf - SIZE_SLACK
        if n_large >= 2:
            gain = (after - _purity(scratch.known, weight, rules.by_entropy)) / whole
            offers.score[column, node] = gain if gain > 0 else 0.0
            offers.kind[column, node] = MULTIWAY
            extras.split_info[column, node] = split_info


@helper
def _order_by_share(scratch: Scratch, count: int, label: int) -> None:
    """A Shell sort of the categories, with ties in their own order."""
    key, order = scratch.key, scratch.order
    for category in range(count):
        key[category] = scratch.sums[category, label] / scratch.weight[category]
        order[category] = category
    gap = count
    while gap > 1:
        gap = gap * 2 // 5 | 1
        for position in range(gap, count):
            moved = order[position]
            while position >= gap:
                other = order[position - gap]
                if key[other] < key[moved] or (key[other] == key[moved] and other < moved):
                    break
                order[position] = other
                position -= gap
            order[position] = moved


@helper
def _move(scratch: Scratch, category: int, sign: float) -> None:
    for label in range(len(scratch.left)):
        scratch.left[label] += sign * scratch.sums[category, label]


@kernel
def scan_subsets(
    column: int,
    items: Array,
    entries: Entries,
    nodes: Nodes,
    rules: Rules,
    offers: Offers,
    extras: Extras,
    groups: Groups,
    scratch: Scratch,
) -> None:
    """Two groups of categories. Side 0 is the one that holds the first category."""
    known, left, n_classes = scratch.known, scratch.left, len(scratch.known)
    least, ridge = rules.min_leaf - SIZE_SLACK, rules.ridge
    for node in range(len(nodes.weight)):
        count, weight, size = _tabulate(items, entries, nodes, rules, node, groups, scratch)
        if count < 2:
            continue
        sides = groups.sides[groups.start[node] : groups.start[node + 1]]
        whole = nodes.weight[node]
        tolerance = nodes.tolerance[node] * whole
        best, best_weight, best_size = -np.inf, 0.0, 0.0

        # A tour moves categories across one at a time and keeps the best split on its way.
        is_exhaustive = n_classes > 2 and count <= MAX_EXHAUSTIVE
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
                _order_by_share(scratch, count, integer(label))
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
                    after = _purity_of_sides(
                        left, known, left_weight + ridge, weight + 2 * ridge, rules.by_entropy
                    )
                    if after > best + tolerance:
                        best, best_move, best_weight, best_size = (
                            after,
                            move,
                            left_weight,
                            left_size,
                        )
            if best_move:
                for position in range(count):
                    if is_exhaustive:
                        sides[position] = (best_move ^ best_move >> 1) >> position & 1
                    else:
                        sides[scratch.order[position]] = position < best_move
        if best == -np.inf:
            continue

        if is_heuristic:
            n_left = 0
            for other in range(n_classes):
                left[other] = 0.0
            for category in range(count):
                _move(scratch, category, 1.0 * sides[category])
                n_left += sides[category]
            for attempt in range(HEURISTIC_PASSES * count):
                category = attempt % count
                step = -1 if sides[category] else 1
                left_weight = best_weight + step * scratch.weight[category]
                left_size = best_size + step * scratch.size[category]
                if 0 < n_left + step < count and least <= left_size <= size - least:
                    _move(scratch, category, 1.0 * step)
                    after = _purity_of_sides(
                        left, known, left_weight + ridge, weight + 2 * ridge, rules.by_entropy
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
        gain = (best - _purity(known, weight + ridge, rules.by_entropy)) / whole
        offers.score[column, node] = gain if gain > 0 else 0.0
        offers.kind[column, node] = SUBSET
        extras.split_info[column, node] = _split_info(best_weight, weight, whole)
