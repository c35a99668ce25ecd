"""The best threshold of a column that has an order.

A `trace` that is not empty gets the gain of the cut after each item.
"""

import numpy as np

from dtengine.learn.grow.impurity import (
    LOG2,
    is_scanned,
    least_side,
    newton_score,
    offer_cut,
    purity_of_sides,
    purity_of_whole,
    two_way_info,
    varies,
    withdraw,
    xlogx,
)
from dtengine.learn.grow.records import ENTRY, GAP, Record, Samples, Scan, SplitParameters
from dtengine.learn.settings import SIZE_SLACK
from dtengine.runtime.compiled import Array, helper, integer, loop_helper, unchecked_kernel

# Past this, each side's sum over the classes is kept up to date, not added up for each cut.
MANY_CLASSES = 8
TINY = 1e-300


@helper
def _term(amount: float, rules: SplitParameters, logs: Array) -> float:
    """What one class adds to `purity`."""
    if len(logs):
        return logs[int(amount) & ENTRY]
    return xlogx(amount) if rules.by_entropy else amount * amount


@helper
def known_end(items: Array, node: Record) -> int:
    start, end = node["start"], node["end"]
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
def _gains_less(left: Array, known: Array, share: float, bits: float) -> bool:
    """Whether a cut surely does. χ² bounds its information, and takes no logarithms."""
    chi_square = 0.0
    for label in range(len(left)):
        excess = left[label] - known[label] * share
        chi_square += excess * excess / (known[label] + TINY)
    return chi_square < bits * LOG2 * share * (1 - share)


@helper
def _smallest_side(rules: SplitParameters, known_size: float, n_classes: int) -> float:
    tenth = 0.1 * known_size / n_classes
    if rules.guarded and tenth > rules.min_leaf + SIZE_SLACK:
        return (tenth if tenth < 25 else 25.0) - SIZE_SLACK
    return least_side(rules, known_size)


@helper
def _by_mean(
    rules: SplitParameters,
    node: Record,
    mine: Array,
    samples: Samples,
    is_plain: bool,
    candidate: Record,
    trace: Array,
) -> None:
    scale, is_traced = 2.0 if rules.by_class else 1.0, len(trace) > 0
    total, weight, size = node["total"], node["weight"], node["size"]
    has_missing = len(mine) < node["end"] - node["start"]
    if has_missing:
        total = weight = size = 0.0
        for item in mine:
            total += samples.residual[item & ENTRY] * samples.weight[item & ENTRY]
            weight += samples.weight[item & ENTRY]
            size += samples.size[item & ENTRY]
    least = _smallest_side(rules, size, integer(2))
    mean, to_gain = total / weight, scale * weight / node["weight"]
    tolerance = node["tolerance"] / to_gain
    best, bar, cut = 0.0, -1.0, -1
    excess = left_weight = left_size = 0.0
    for position in range(len(mine) - 1):
        entry = mine[position] & ENTRY
        if is_plain:
            excess += samples.residual[entry] - mean
            left_weight += 1.0
            left_size = left_weight
        else:
            excess += (samples.residual[entry] - mean) * samples.weight[entry]
            left_weight += samples.weight[entry]
            left_size += samples.size[entry]
        if mine[position] >> 32 == mine[position + 1] >> 32:
            continue
        spread = left_weight * (weight - left_weight)
        if excess * excess <= bar * spread and not is_traced:  # no division for most cuts
            continue
        if left_size < least or size - left_size < least or spread <= 0:
            continue
        score = excess * excess / spread
        if is_traced:
            trace[position] = score * to_gain
        if score > bar:
            best, bar, cut = score, score + tolerance, position
    if cut >= 0:
        offer_cut(candidate, best * to_gain, mine[cut] & ENTRY, mine[cut + 1] & ENTRY)


@unchecked_kernel
def scan_cuts_by_mean(
    rules: SplitParameters,
    scan: Scan,
    nodes: Array,
    samples: Samples,
    first: int,
    end: int,
    is_plain: bool,
) -> None:
    """By squared error, and by Gini for two classes: twice that of a 0/1 outcome."""
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, False):
                node, candidate = nodes[place], withdraw(scan.candidates[place, column])
                mine = scan.items[column, node["start"] : known_end(scan.items[column], node)]
                trace = scan.traces[column]
                if varies(mine):
                    _by_mean(rules, node, mine, samples, is_plain, candidate, trace)


@helper
def _by_gradient(
    rules: SplitParameters,
    node: Record,
    mine: Array,
    gaps: Array,
    samples: Samples,
    candidate: Record,
    trace: Array,
) -> None:
    total, weight, bar = node["total"], node["weight"], -1.0
    before = total * total / (weight + rules.ridge)
    for missing_go_left in range(1 + int(len(gaps) > 0)):
        left = left_weight = 0.0
        for item in gaps[: len(gaps) * missing_go_left]:
            left += samples.residual[item & ENTRY] * samples.weight[item & ENTRY]
            left_weight += samples.weight[item & ENTRY]
        for position in range(len(mine) - 1):
            entry = mine[position] & ENTRY
            left += samples.residual[entry] * samples.weight[entry]
            left_weight += samples.weight[entry]
            after = newton_score(
                rules, left, left_weight, total, weight, -1.0 if len(trace) else bar
            )
            if after < 0 or mine[position] >> 32 == mine[position + 1] >> 32:
                continue
            if len(trace) and not trace[position] > after - before:
                trace[position] = after - before
            if after > bar:
                bar = after + node["tolerance"] * weight
                offer_cut(candidate, after - before, entry, mine[position + 1] & ENTRY)


@unchecked_kernel
def scan_cuts_by_gradient(
    rules: SplitParameters, scan: Scan, nodes: Array, samples: Samples, first: int, end: int
) -> None:
    """XGBoost's gain, with the rows that have a gap tried on each side. Weights are hessians."""
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, False):
                node, candidate = nodes[place], withdraw(scan.candidates[place, column])
                mine = scan.items[column, node["start"] : known_end(scan.items[column], node)]
                trace = scan.traces[column]
                if varies(mine):
                    gaps = scan.items[column, node["start"] + len(mine) : node["end"]]
                    _by_gradient(rules, node, mine, gaps, samples, candidate, trace)


@loop_helper
def _by_class(
    rules: SplitParameters,
    node: Record,
    mine: Array,
    samples: Samples,
    is_plain: bool,
    sums: Array,
    known: Array,
    left: Array,
    logs: Array,
    candidate: Record,
    trace: Array,
) -> None:
    has_missing, is_traced = len(mine) < node["end"] - node["start"], len(trace) > 0
    for label in range(len(known)):
        known[label], left[label] = 0.0 if has_missing else sums[label], 0.0
    weight, size = node["weight"], node["size"]
    if has_missing:
        weight = size = 0.0
        for item in mine:
            known[int(samples.outcome[item & ENTRY])] += samples.weight[item & ENTRY]
            weight += samples.weight[item & ENTRY]
            size += samples.size[item & ENTRY]
    least = _smallest_side(rules, size, len(known))
    whole, before = node["weight"], purity_of_whole(known, weight, rules)
    per_weight, tolerance = 1 / whole, node["tolerance"]
    best, cut, cut_weight, n_cuts = -np.inf, -1, 0.0, 0
    left_weight = left_size = 0.0
    follows_cut, has_many = False, len(known) > MANY_CLASSES and not rules.by_chi_square
    on_left, on_right, summed_at = 0.0, 0.0, np.inf
    for position in range(len(mine) - 1):
        entry, upcoming = mine[position] & ENTRY, mine[position + 1]
        outcome = samples.outcome[entry]
        amount = 1.0 if is_plain else samples.weight[entry]
        label = int(outcome) & ENTRY
        had = left[label]
        left[label] = has = had + amount
        if has_many:
            on_left += _term(has, rules, logs) - _term(had, rules, logs)
            on_right += _term(known[label] - has, rules, logs) - _term(
                known[label] - had, rules, logs
            )
        left_weight += amount
        left_size += 1.0 if is_plain else samples.size[entry]
        if mine[position] >> 32 == upcoming >> 32 or left_size < least:
            follows_cut = False
            continue
        if size - left_size < least:
            break
        n_cuts += 1
        # Gain is convex along a run of one class, so a cut between two others cannot win.
        if (
            follows_cut
            and samples.outcome[upcoming & ENTRY] == outcome
            and position + 2 < len(mine)
            and upcoming >> 32 != mine[position + 2] >> 32
            and size - left_size - (1.0 if is_plain else samples.size[upcoming & ENTRY]) >= least
        ):
            continue
        if has_many and 0 < left_weight < weight:
            right_weight = weight - left_weight
            if 2 * right_weight < summed_at:  # afresh, before rounding errors come to matter
                on_right, summed_at = 0.0, right_weight
                for label in range(len(known)):
                    on_right += _term(known[label] - left[label], rules, logs)
            after = on_left / left_weight + on_right / right_weight
            if rules.by_entropy:
                after = (
                    on_left
                    + on_right
                    - _term(left_weight, rules, logs)
                    - _term(right_weight, rules, logs)
                )
        elif len(logs):  # so cheap that skipping cuts would cost more
            after = _purity_of_counts(left, known, position + 1, len(mine) - position - 1, logs)
        else:
            follows_cut = not is_traced
            if (
                follows_cut
                and rules.by_entropy
                and _gains_less(left, known, left_weight / weight, best * whole)
            ):
                continue
            after = purity_of_sides(left, known, left_weight, weight, rules)
        gain = (after - before) * per_weight
        if is_traced:
            trace[position] = gain
        if gain > best + tolerance:
            best, cut, cut_weight = gain, position, left_weight
    if cut >= 0:
        offer_cut(candidate, best, mine[cut] & ENTRY, mine[cut + 1] & ENTRY)
        candidate["n_choices"] = n_cuts
        if rules.by_ratio or rules.guarded:
            candidate["split_info"] = two_way_info(cut_weight, weight, whole)


@unchecked_kernel
def scan_cuts_by_class(
    rules: SplitParameters,
    scan: Scan,
    nodes: Array,
    samples: Samples,
    first: int,
    end: int,
    is_plain: bool,
    stats: Array,
    known: Array,
    left: Array,
    logs: Array,
) -> None:
    """By entropy, or by Gini for any number of classes.

    `logs` is empty, or for entropy on plain rows holds n·log₂(n) for every count n.
    """
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, False):
                node, candidate = nodes[place], withdraw(scan.candidates[place, column])
                mine = scan.items[column, node["start"] : known_end(scan.items[column], node)]
                trace = scan.traces[column]
                if varies(mine):
                    _by_class(
                        rules,
                        node,
                        mine,
                        samples,
                        is_plain,
                        stats[node["id"]],
                        known,
                        left,
                        logs,
                        candidate,
                        trace,
                    )
