"""Finds the best threshold of a numeric or ordered feature, in one pass over its sorted items.

The step here scores by squared error. `class_cuts` and `gradient_cuts` have the steps for the other
criteria, and `find.search` chooses among them. A `trace` that is not empty receives the gain of the
cut after each item, for the charts that explain a split.
"""

from dtengine.learn.grow.impurity import (
    is_scanned,
    least_side,
    record_cut,
    reset_candidate,
    span_of_cuts,
    varies,
)
from dtengine.learn.grow.records import (
    MISSING_RANK,
    NO_SPLIT,
    SAMPLE_BITS,
    Record,
    Samples,
    SplitParameters,
)
from dtengine.learn.grow.sharing import BY_FEATURES, features_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.learn.settings import SIZE_SLACK
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
)
from dtengine.runtime.steps import GO_ON, step

TINY = 1e-300
STRETCH = 16  # items
SURELY_LESS = 1_000  # tolerances, so that no chain of ties spans the difference


@helper
def known_end(items: IndexArray, node: Record) -> int:
    """Where a node's items with a value end, and those with a missing value begin."""
    start, end = node["start"], node["end"]
    while end > start and items[end - 1] >= MISSING_RANK:
        end -= 1
    return end


@helper
def smallest_side(parameters: SplitParameters, known_size: float, n_classes: int) -> float:
    """The smallest size of a side. C4.5 asks for a tenth of the rows per class, up to 25."""
    tenth = 0.1 * known_size / n_classes
    if parameters.guarded and tenth > parameters.min_leaf + SIZE_SLACK:
        return (tenth if tenth < 25 else 25.0) - SIZE_SLACK
    return least_side(parameters, known_size)


@helper
def raised_bar(work: Work, node: Record, candidate: Record, to_beat: float) -> float:
    """The gain that the node's next feature must exceed to matter, now that this one is scanned."""
    if not work.state[0]["needs_only_winner"]:
        return to_beat
    return max(to_beat, candidate["score"] - SURELY_LESS * node["tolerance"])


@helper
def _amounts(
    samples: Samples, item: int, mean: float, is_plain: bool
) -> tuple[float, float, float]:
    """What a sample adds to a side: its weighted excess over the mean, its weight and its size."""
    sample = item & SAMPLE_BITS
    if is_plain:
        return samples.residual[sample] - mean, 1.0, 1.0
    weight = samples.weight[sample]
    return (samples.residual[sample] - mean) * weight, weight, samples.size[sample]


@helper
def _add_up(
    samples: Samples, items: IndexArray, mean: float, is_plain: bool
) -> tuple[float, float, float, float]:
    """The sums of the items' `_amounts`, and the sum of the excesses without their signs."""
    excess = weight = size = reach = 0.0
    for position in range(len(items)):
        own = _amounts(samples, items[position], mean, is_plain)
        excess, weight, size, reach = (
            excess + own[0],
            weight + own[1],
            size + own[2],
            reach + abs(own[0]),
        )
    return excess, weight, size, reach


@helper
def _by_mean(
    parameters: SplitParameters,
    node: Record,
    node_items: IndexArray,
    samples: Samples,
    is_plain: bool,
    to_beat: float,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """Write one feature's best cut in one node into `candidate`, if it gains more than `to_beat`.

    `node_items` must have no missing values.
    """
    scale, is_traced = 2.0 if parameters.by_class else 1.0, len(trace) > 0
    total, weight, size = node["total"], node["weight"], node["size"]
    if len(node_items) < node["end"] - node["start"]:
        total, weight, size, _ = _add_up(samples, node_items, 0.0, is_plain)
    least = smallest_side(parameters, size, integer(2))
    mean, to_gain = total / weight, scale * weight / node["weight"]
    tolerance = node["tolerance"] / to_gain
    best, bar, cut = 0.0, to_beat / to_gain, -1
    first, end = span_of_cuts(node_items)
    excess = left_weight = left_size = 0.0
    if first:
        rest = _add_up(samples, node_items[first:], mean, is_plain)
        excess, left_weight, left_size = -rest[0], weight - rest[1], size - rest[2]
    most_cuts = (node_items[end] >> 32) - (node_items[first] >> 32)
    is_long = min(end - first, 2 * most_cuts) > 3 * STRETCH and not is_traced
    start = first & SAMPLE_BITS
    while start < end:
        stop, after = end, (excess, left_weight, left_size)
        if is_long and start + STRETCH <= end:
            # Most stretches are far from the best cut, and their sums alone can show that.
            stop = start + STRETCH
            added = _add_up(samples, node_items[start:][:STRETCH], mean, is_plain)
            after = excess + added[0], left_weight + added[1], left_size + added[2]
            furthest = abs(excess + added[0] / 2) + added[3] / 2
            spread = min(left_weight * (weight - left_weight), after[1] * (weight - after[1]))
            start = stop if furthest * furthest < bar * spread else start
        for position in range(start, stop):
            position &= SAMPLE_BITS
            own = _amounts(samples, node_items[position], mean, is_plain)
            excess, left_weight, left_size = (
                excess + own[0],
                left_weight + own[1],
                left_size + own[2],
            )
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
        start, (excess, left_weight, left_size) = stop, after  # rounded alike, skipped or not
    if cut >= 0:
        below, above = node_items[cut] & SAMPLE_BITS, node_items[cut + 1] & SAMPLE_BITS
        record_cut(candidate, best * to_gain, below, above)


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
        node, to_beat = nodes[place], NO_SPLIT
        for column in range(first, end):
            if not is_scanned(scan, place, column, False):
                continue
            candidate, trace = reset_candidate(scan.candidates[place, column]), scan.traces[column]
            items = scan.items[column, node["start"] : known_end(scan.items[column], node)]
            if not varies(items):
                continue
            if is_plain and not len(trace):  # the usual case is compiled without those tests
                _by_mean(parameters, node, items, samples, True, to_beat, candidate, trace[:0])
            else:
                _by_mean(parameters, node, items, samples, False, to_beat, candidate, trace)
            to_beat = raised_bar(work, node, candidate, to_beat)
    return GO_ON
