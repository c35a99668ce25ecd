"""Finds the best threshold of a numeric or ordered feature, in one pass over its sorted items.

There is a step for each kind of criterion, and `find.search` chooses among them. A `trace` that
is not empty receives the gain of the cut after each item, for the charts that explain a split.
"""

import numpy as np

from dtengine.learn.grow.impurity import (
    LOG2,
    class_scratch,
    is_scanned,
    least_side,
    newton_score,
    purity_of_sides,
    purity_of_whole,
    record_cut,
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
    SplitParameters,
)
from dtengine.learn.grow.work import (
    BY_FEATURES,
    Work,
    features_of_part,
    this_level,
)
from dtengine.learn.settings import SIZE_SLACK
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
    loop_helper,
)
from dtengine.runtime.steps import GO_ON, step

# Past this, each side's sum over the classes is kept up to date, not added up for each cut.
MANY_CLASSES = 8
TINY = 1e-300


@helper
def _term(amount: float, parameters: SplitParameters, logs: FloatArray) -> float:
    """What one class adds to `purity`."""
    if len(logs):
        return logs[int(amount) & SAMPLE_BITS]
    return xlogx(amount) if parameters.by_entropy else amount * amount


@helper
def known_end(items: IndexArray, node: Record) -> int:
    """Where a node's items with a value end, and those with a missing value begin."""
    start, end = node["start"], node["end"]
    while end > start and items[end - 1] >= MISSING_RANK:
        end -= 1
    return end


@helper
def _purity_of_counts(
    left: FloatArray, known: FloatArray, n_left: int, n_right: int, logs: FloatArray
) -> float:
    """`purity_of_sides` by entropy for unweighted rows, whose logarithms can be looked up."""
    total = -logs[n_left & SAMPLE_BITS] - logs[n_right & SAMPLE_BITS]
    for label in range(len(left)):
        total += (
            logs[int(left[label]) & SAMPLE_BITS]
            + logs[int(known[label] - left[label]) & SAMPLE_BITS]
        )
    return total


@helper
def _gains_less(left: FloatArray, known: FloatArray, share: float, bits: float) -> bool:
    """Whether a cut surely gains less than `bits`. χ² is an upper bound that needs no logarithm."""
    chi_square = 0.0
    for label in range(len(left)):
        excess = left[label] - known[label] * share
        chi_square += excess * excess / (known[label] + TINY)
    return chi_square < bits * LOG2 * share * (1 - share)


@helper
def _smallest_side(parameters: SplitParameters, known_size: float, n_classes: int) -> float:
    """The smallest size of a side. C4.5 asks for a tenth of the rows per class, up to 25."""
    tenth = 0.1 * known_size / n_classes
    if parameters.guarded and tenth > parameters.min_leaf + SIZE_SLACK:
        return (tenth if tenth < 25 else 25.0) - SIZE_SLACK
    return least_side(parameters, known_size)


@helper
def _by_mean(
    parameters: SplitParameters,
    node: Record,
    node_items: IndexArray,
    samples: Samples,
    is_plain: bool,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """Write one feature's best cut in one node into `candidate`.

    `node_items` must have no missing values.
    """
    scale, is_traced = 2.0 if parameters.by_class else 1.0, len(trace) > 0
    total, weight, size = node["total"], node["weight"], node["size"]
    has_missing = len(node_items) < node["end"] - node["start"]
    if has_missing:
        total = weight = size = 0.0
        for item in node_items:
            total += samples.residual[item & SAMPLE_BITS] * samples.weight[item & SAMPLE_BITS]
            weight += samples.weight[item & SAMPLE_BITS]
            size += samples.size[item & SAMPLE_BITS]
    least = _smallest_side(parameters, size, integer(2))
    mean, to_gain = total / weight, scale * weight / node["weight"]
    tolerance = node["tolerance"] / to_gain
    best, bar, cut = 0.0, -1.0, -1
    excess = left_weight = left_size = 0.0
    for position in range(len(node_items) - 1):
        sample = node_items[position] & SAMPLE_BITS
        if is_plain:
            excess += samples.residual[sample] - mean
            left_weight += 1.0
            left_size = left_weight
        else:
            excess += (samples.residual[sample] - mean) * samples.weight[sample]
            left_weight += samples.weight[sample]
            left_size += samples.size[sample]
        if node_items[position] >> 32 == node_items[position + 1] >> 32:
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
        record_cut(
            candidate,
            best * to_gain,
            node_items[cut] & SAMPLE_BITS,
            node_items[cut + 1] & SAMPLE_BITS,
        )


@step(BY_FEATURES)
def scan_cuts_by_mean(work: Work, part: int, n_parts: int) -> int:
    """Find the best thresholds by squared error, or by Gini for two classes.

    The Gini impurity of two classes is twice the variance of a 0/1 target, so one loop serves both.

    Reads `scan.items` and `samples`, for the part's ordered features.
    Writes their candidates, and `scan.traces` if it is not empty.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    is_plain = work.state[0]["is_plain"]
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, False):
                node = nodes[place]
                candidate = reset_candidate(scan.candidates[place, column])
                node_items = scan.items[column, node["start"] : known_end(scan.items[column], node)]
                trace = scan.traces[column]
                if varies(node_items):
                    _by_mean(parameters, node, node_items, samples, is_plain, candidate, trace)
    return GO_ON


@helper
def _by_gradient(
    parameters: SplitParameters,
    node: Record,
    node_items: IndexArray,
    missing: IndexArray,
    samples: Samples,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """The same as `_by_mean` by XGBoost's gain. `missing` is the items whose value is missing."""
    total, weight, bar = node["total"], node["weight"], -1.0
    before = total * total / (weight + parameters.ridge)
    for missing_go_left in range(1 + int(len(missing) > 0)):
        left = left_weight = 0.0
        for item in missing[: len(missing) if missing_go_left else 0]:
            left += samples.residual[item & SAMPLE_BITS] * samples.weight[item & SAMPLE_BITS]
            left_weight += samples.weight[item & SAMPLE_BITS]
        for position in range(len(node_items) - 1):
            sample = node_items[position] & SAMPLE_BITS
            left += samples.residual[sample] * samples.weight[sample]
            left_weight += samples.weight[sample]
            after = newton_score(
                parameters, left, left_weight, total, weight, -1.0 if len(trace) else bar
            )
            if after < 0 or node_items[position] >> 32 == node_items[position + 1] >> 32:
                continue
            if len(trace) and not trace[position] > after - before:
                trace[position] = after - before
            if after > bar:
                bar = after + node["tolerance"] * weight
                record_cut(
                    candidate, after - before, sample, node_items[position + 1] & SAMPLE_BITS
                )


@step(BY_FEATURES)
def scan_cuts_by_gradient(work: Work, part: int, n_parts: int) -> int:
    """Find the best thresholds by XGBoost's gain, with the missing values tried on each side.

    Reads `scan.items` and `samples`, for the part's ordered features.
    Writes their candidates, and `scan.traces` if it is not empty.
    Requires the samples' weights to be the hessians.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, False):
                node = nodes[place]
                candidate = reset_candidate(scan.candidates[place, column])
                node_items = scan.items[column, node["start"] : known_end(scan.items[column], node)]
                trace = scan.traces[column]
                if varies(node_items):
                    missing = scan.items[column, node["start"] + len(node_items) : node["end"]]
                    _by_gradient(parameters, node, node_items, missing, samples, candidate, trace)
    return GO_ON


@loop_helper
def _by_class(
    parameters: SplitParameters,
    node: Record,
    node_items: IndexArray,
    samples: Samples,
    is_plain: bool,
    sums: FloatArray,
    known: FloatArray,
    left: FloatArray,
    logs: FloatArray,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """Write one feature's best cut in one node into `candidate`, by the weights of the classes.

    `sums` is the node's weight by class. `known` and `left` are scratch space of the same length.
    """
    has_missing = len(node_items) < node["end"] - node["start"]
    is_traced = len(trace) > 0
    for label in range(len(known)):
        known[label], left[label] = 0.0 if has_missing else sums[label], 0.0
    weight, size = node["weight"], node["size"]
    if has_missing:
        weight = size = 0.0
        for item in node_items:
            known[int(samples.outcome[item & SAMPLE_BITS])] += samples.weight[item & SAMPLE_BITS]
            weight += samples.weight[item & SAMPLE_BITS]
            size += samples.size[item & SAMPLE_BITS]
    least = _smallest_side(parameters, size, len(known))
    whole = node["weight"]
    before = purity_of_whole(known, weight, parameters)
    per_weight, tolerance = 1 / whole, node["tolerance"]
    best, cut, cut_weight, n_cuts = -np.inf, -1, 0.0, 0
    left_weight = left_size = 0.0
    follows_cut = False
    has_many = len(known) > MANY_CLASSES and not (parameters.by_chi_square or parameters.by_error)
    on_left, on_right, summed_at = 0.0, 0.0, np.inf
    for position in range(len(node_items) - 1):
        sample = node_items[position] & SAMPLE_BITS
        upcoming = node_items[position + 1]
        outcome = samples.outcome[sample]
        amount = 1.0 if is_plain else samples.weight[sample]
        label = int(outcome) & SAMPLE_BITS
        had = left[label]
        left[label] = has = had + amount
        if has_many:
            on_left += _term(has, parameters, logs) - _term(had, parameters, logs)
            on_right += _term(known[label] - has, parameters, logs) - _term(
                known[label] - had, parameters, logs
            )
        left_weight += amount
        left_size += 1.0 if is_plain else samples.size[sample]
        if node_items[position] >> 32 == upcoming >> 32 or left_size < least:
            follows_cut = False
            continue
        if size - left_size < least:
            break
        n_cuts += 1
        # Gain is convex along a run of one class, so a cut between two others cannot win.
        if (
            follows_cut
            and samples.outcome[upcoming & SAMPLE_BITS] == outcome
            and position + 2 < len(node_items)
            and upcoming >> 32 != node_items[position + 2] >> 32
            and size - left_size - (1.0 if is_plain else samples.size[upcoming & SAMPLE_BITS])
            >= least
        ):
            continue
        if has_many and 0 < left_weight < weight:
            right_weight = weight - left_weight
            if 2 * right_weight < summed_at:  # afresh, before rounding errors come to matter
                on_right, summed_at = 0.0, right_weight
                for label in range(len(known)):
                    on_right += _term(known[label] - left[label], parameters, logs)
            after = on_left / left_weight + on_right / right_weight
            if parameters.by_entropy:
                after = (
                    on_left
                    + on_right
                    - _term(left_weight, parameters, logs)
                    - _term(right_weight, parameters, logs)
                )
        elif len(logs):  # so cheap that skipping cuts would cost more
            after = _purity_of_counts(
                left, known, position + 1, len(node_items) - position - 1, logs
            )
        else:
            follows_cut = not is_traced
            if (
                follows_cut
                and parameters.by_entropy
                and _gains_less(left, known, left_weight / weight, best * whole)
            ):
                continue
            after = purity_of_sides(left, known, left_weight, weight, parameters)
        gain = (after - before) * per_weight
        if is_traced:
            trace[position] = gain
        if gain > best + tolerance:
            best, cut, cut_weight = gain, position, left_weight
    if cut >= 0:
        record_cut(
            candidate, best, node_items[cut] & SAMPLE_BITS, node_items[cut + 1] & SAMPLE_BITS
        )
        candidate["n_choices"] = n_cuts
        if parameters.by_ratio or parameters.guarded:
            candidate["split_info"] = two_way_info(cut_weight, weight, whole)


@step(BY_FEATURES)
def scan_cuts_by_class(work: Work, part: int, n_parts: int) -> int:
    """Find the best thresholds by entropy, χ², error, or Gini for any number of classes.

    Reads `scan.items`, `samples` and the nodes' statistics, for the part's ordered features.
    Writes their candidates, and `scan.traces` if it is not empty.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    is_plain, stats = work.state[0]["is_plain"], work.tree.stats
    logs = work.logs[: len(work.logs) if is_plain else 0]
    known, left = class_scratch(work, part)
    for place in range(len(nodes)):
        for column in range(first, end):
            if is_scanned(scan, place, column, False):
                node = nodes[place]
                candidate = reset_candidate(scan.candidates[place, column])
                node_items = scan.items[column, node["start"] : known_end(scan.items[column], node)]
                trace = scan.traces[column]
                if varies(node_items):
                    _by_class(
                        parameters,
                        node,
                        node_items,
                        samples,
                        is_plain,
                        stats[node["id"]],
                        known,
                        left,
                        logs,
                        candidate,
                        trace,
                    )
    return GO_ON
