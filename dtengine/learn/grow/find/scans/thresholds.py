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
)
from dtengine.runtime.steps import GO_ON, step

TINY = 1e-300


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
    least = smallest_side(parameters, size, integer(2))
    mean, to_gain = total / weight, scale * weight / node["weight"]
    tolerance = node["tolerance"] / to_gain
    best, bar, cut = 0.0, -1.0, -1
    first, end = span_of_cuts(node_items)
    excess, left_weight, left_size = (0.0, weight, size) if first else (0.0, 0.0, 0.0)
    for item in node_items[first : len(node_items) if first else 0]:
        amount = 1.0 if is_plain else samples.weight[item & SAMPLE_BITS]
        excess -= (samples.residual[item & SAMPLE_BITS] - mean) * amount
        left_weight -= amount
        left_size -= 1.0 if is_plain else samples.size[item & SAMPLE_BITS]
    node_items, trace = node_items[first : end + 1], trace[first:]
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
                if not varies(node_items):
                    continue
                if is_plain and not len(trace):  # the usual case is compiled without those tests
                    _by_mean(parameters, node, node_items, samples, True, candidate, trace[:0])
                else:
                    _by_mean(parameters, node, node_items, samples, False, candidate, trace)
    return GO_ON
