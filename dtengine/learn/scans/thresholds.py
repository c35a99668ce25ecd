"""The best threshold of a column that has an order."""

import numpy as np

from dtengine.learn.grow.candidates import Offers
from dtengine.learn.grow.level import ENTRY, GAP
from dtengine.learn.scans.shared import Rules, Scan, purity, purity_of_sides, two_way_info
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import THRESHOLD
from dtengine.runtime.compiled import Array, helper, integer, kernel


@helper
def _known_end(items: Array, start: int, end: int) -> int:
    while end > start and items[end - 1] >= GAP:
        end -= 1
    return end


@helper
def _purity_of_counts(left: Array, known: Array, n_left: int, n_right: int, logs: Array) -> float:
    """The same by entropy for whole rows, whose logarithms can be looked up."""
    total = -logs[n_left & ENTRY] - logs[n_right & ENTRY]
    for label in range(len(left)):
        total += logs[int(left[label]) & ENTRY] + logs[int(known[label] - left[label]) & ENTRY]
    return total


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
def scan_cuts_by_mean(scan: Scan, trace: Array) -> None:
    """Thresholds by squared error, and by Gini for two classes: twice that of a 0/1 outcome.

    If `trace` is not empty, it gets the gain of the cut after each item.
    """
    column, items, entries, nodes, rules, offers, _ = scan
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
def scan_cuts_by_gradient(scan: Scan, trace: Array) -> None:
    """XGBoost's gain, with the rows that have a gap tried on each side. Weights are hessians."""
    column, items, entries, nodes, rules, offers, _ = scan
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
def scan_cuts_by_class(scan: Scan, trace: Array, known: Array, left: Array, logs: Array) -> None:
    """Thresholds by entropy, or by Gini for any number of classes.

    `logs` is empty, or for entropy on plain rows holds n·log₂(n) for every count n.
    """
    column, items, entries, nodes, rules, offers, extras = scan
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
        whole, before = nodes.weight[node], purity(known, weight, rules.by_entropy)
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
            if len(logs):  # so cheap that skipping cuts would cost more
                after = _purity_of_counts(left, known, position + 1, len(mine) - position - 1, logs)
            else:
                after = purity_of_sides(left, known, left_weight, weight, rules.by_entropy)
                follows_cut = not is_traced
            gain = (after - before) * per_weight
            if is_traced:
                trace[position] = gain
            if gain > best + tolerance:
                best, cut, cut_weight = gain, position, left_weight
        if cut >= 0:
            _offer_cut(offers, column, node, best, mine, cut)
            extras.split_info[column, node] = two_way_info(cut_weight, weight, whole)
            extras.n_choices[column, node] = n_cuts
