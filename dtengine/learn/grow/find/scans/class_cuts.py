"""Finds the best threshold of a feature from the weights of the classes on each side of each cut.

Most trees are grown on unweighted rows, by Gini or entropy. `_by_count` serves those with whole
numbers and a table of terms. `_by_weight` serves every other case. `thresholds` describes traces.
"""

import numpy as np

from dtengine.learn.grow.find.scans.thresholds import TINY, known_end, raised_bar, smallest_side
from dtengine.learn.grow.impurity import (
    LOG2,
    class_scratch,
    is_scanned,
    purity_of_sides,
    purity_of_whole,
    record_cut,
    reset_candidate,
    span_of_cuts,
    two_way_info,
    varies,
    xlogx,
)
from dtengine.learn.grow.records import NO_SPLIT, SAMPLE_BITS, Record, Samples, SplitParameters
from dtengine.learn.grow.sharing import BY_FEATURES, features_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.runtime.compiled import FloatArray, IndexArray, helper, loop_helper
from dtengine.runtime.steps import GO_ON, step

MANY_CLASSES = 8  # up to here, skipping cuts saves `_by_weight` more than running sums would

Cut = tuple[float, int, float, int]  # gain, position (or -1), weight on the left, cuts allowed


@helper
def _has_many_cuts(node_items: IndexArray, n_classes: int) -> bool:
    """Whether to keep each side's sum over the classes up to date, or add it up for each cut."""
    most_cuts = (node_items[len(node_items) - 1] >> 32) - (node_items[0] >> 32)
    return n_classes > 2 and most_cuts * n_classes > 2 * len(node_items)


@helper
def _label(samples: Samples, item: int) -> int:
    return int(samples.outcome[item & SAMPLE_BITS]) & SAMPLE_BITS


@helper
def _purity_from_terms(
    by_entropy: bool, on_left: float, on_right: float, n_left: int, n_right: int, terms: FloatArray
) -> float:
    if by_entropy:
        return on_left + on_right - terms[n_left & SAMPLE_BITS] - terms[n_right & SAMPLE_BITS]
    return (on_left * n_right + on_right * n_left) / (n_left * n_right)


@loop_helper
def _by_count(
    work: Work, part: int, node: Record, node_items: IndexArray, to_beat: float, trace: FloatArray
) -> Cut:
    """The best cut of unweighted rows, if it gains more than `to_beat`.

    It is given `work`, which is one address, since passing all its arrays would take as long as
    scanning a small node.
    """
    parameters, _, _, samples = this_level(work)
    sums, terms, scratch = work.tree.stats[node["id"]], work.terms, class_scratch(work, part)
    known, left = scratch[0].view(np.int64), scratch[1].view(np.int64)
    count, by_entropy = len(node_items), parameters.by_entropy
    has_missing = count < node["end"] - node["start"]
    for label in range(len(known)):
        known[label] = 0 if has_missing else int(sums[label])
    for item in node_items[: count if has_missing else 0]:
        known[_label(samples, item)] += 1
    has_many_cuts = _has_many_cuts(node_items, len(known))
    first, end = (0, count - 1) if has_many_cuts else span_of_cuts(node_items)
    on_left = on_right = 0.0
    for label in range(len(known)):
        left[label] = known[label] if first else 0
        on_right += terms[known[label] & SAMPLE_BITS]
    for item in node_items[first : count if first else 0]:
        left[_label(samples, item)] -= 1
    before = on_right - terms[count] if by_entropy else on_right / count
    least = int(np.ceil(min(smallest_side(parameters, float(count), len(known)), count)))
    per_weight, tolerance = 1 / node["weight"], node["tolerance"]
    best, cut, n_cuts = to_beat, -1, 0
    for position in range(first, min(end, count - least)):
        position &= SAMPLE_BITS
        label = _label(samples, node_items[position])
        had = left[label] & SAMPLE_BITS
        left[label] = had + 1
        if has_many_cuts:
            rest = (known[label] - had - 1) & SAMPLE_BITS
            on_left += terms[had + 1] - terms[had]
            on_right += terms[rest] - terms[rest + 1]
        if node_items[position] >> 32 == node_items[position + 1] >> 32 or position + 1 < least:
            continue
        if not has_many_cuts:
            on_left = terms[left[0] & SAMPLE_BITS] + terms[left[1] & SAMPLE_BITS]
            on_right = terms[(known[0] - left[0]) & SAMPLE_BITS]
            on_right += terms[(known[1] - left[1]) & SAMPLE_BITS]
            for label in range(2, len(known)):
                on_left += terms[left[label] & SAMPLE_BITS]
                on_right += terms[(known[label] - left[label]) & SAMPLE_BITS]
        n_left, n_cuts = position + 1, n_cuts + 1
        after = _purity_from_terms(by_entropy, on_left, on_right, n_left, count - n_left, terms)
        gain = (after - before) * per_weight
        if len(trace):
            trace[position] = gain
        if gain > best + tolerance:
            best, cut = gain, position
    return best, cut, cut + 1.0, n_cuts


@helper
def _term(amount: float, parameters: SplitParameters) -> float:
    """What one class adds to `purity`."""
    return xlogx(amount) if parameters.by_entropy else amount * amount


@helper
def _gains_less(left: FloatArray, known: FloatArray, share: float, bits: float) -> bool:
    """Whether a cut surely gains less than `bits`. χ² is an upper bound that needs no logarithm."""
    chi_square = 0.0
    for label in range(len(left)):
        excess = left[label] - known[label] * share
        chi_square += excess * excess / (known[label] + TINY)
    return chi_square < bits * LOG2 * share * (1 - share)


@loop_helper
def _by_weight(
    work: Work, part: int, node: Record, node_items: IndexArray, trace: FloatArray
) -> tuple[Cut, float]:
    """As `_by_count`, for any weights and criterion. Also returns the weight that has a value."""
    parameters, _, _, samples = this_level(work)
    sums, (known, left) = work.tree.stats[node["id"]], class_scratch(work, part)
    has_missing = len(node_items) < node["end"] - node["start"]
    is_traced = len(trace) > 0
    for label in range(len(known)):
        known[label], left[label] = 0.0 if has_missing else sums[label], 0.0
    weight, size = node["weight"], node["size"]
    if has_missing:
        weight = size = 0.0
        for item in node_items:
            known[_label(samples, item)] += samples.weight[item & SAMPLE_BITS]
            weight += samples.weight[item & SAMPLE_BITS]
            size += samples.size[item & SAMPLE_BITS]
    least = smallest_side(parameters, size, len(known))
    whole = node["weight"]
    before = purity_of_whole(known, weight, parameters)
    per_weight, tolerance = 1 / whole, node["tolerance"]
    best, cut, cut_weight, n_cuts = -np.inf, -1, 0.0, 0
    left_weight = left_size = 0.0
    follows_cut = False
    has_many = len(known) > MANY_CLASSES and _has_many_cuts(node_items, len(known))
    has_many &= not (parameters.by_chi_square or parameters.by_error)
    on_left, on_right, summed_at = 0.0, 0.0, np.inf
    for position in range(span_of_cuts(node_items)[1]):
        sample = node_items[position] & SAMPLE_BITS
        upcoming = node_items[position + 1]
        label, amount = _label(samples, sample), samples.weight[sample]
        had = left[label]
        left[label] = has = had + amount
        if has_many:
            on_left += _term(has, parameters) - _term(had, parameters)
            on_right += _term(known[label] - has, parameters) - _term(
                known[label] - had, parameters
            )
        left_weight += amount
        left_size += samples.size[sample]
        if node_items[position] >> 32 == upcoming >> 32 or left_size < least:
            follows_cut = False
            continue
        if size - left_size < least:
            break
        n_cuts += 1
        # Gain is convex along a run of one class, so a cut between two others cannot win.
        if (
            follows_cut
            and _label(samples, upcoming) == label
            and position + 2 < len(node_items)
            and upcoming >> 32 != node_items[position + 2] >> 32
            and size - left_size - samples.size[upcoming & SAMPLE_BITS] >= least
        ):
            continue
        if has_many and 0 < left_weight < weight:
            right_weight = weight - left_weight
            if 2 * right_weight < summed_at:  # afresh, before rounding errors come to matter
                on_right, summed_at = 0.0, right_weight
                for label in range(len(known)):
                    on_right += _term(known[label] - left[label], parameters)
            after = on_left / left_weight + on_right / right_weight
            if parameters.by_entropy:
                after = on_left + on_right - xlogx(left_weight) - xlogx(right_weight)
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
    return (best, cut, cut_weight, n_cuts), weight


@step(BY_FEATURES)
def scan_cuts_by_class(work: Work, part: int, n_parts: int) -> int:
    """Find the best thresholds by entropy, χ², error, or Gini for any number of classes.

    Reads `scan.items`, `samples` and the nodes' statistics, for the part's ordered features.
    Writes their candidates, and `scan.traces` if it is not empty.
    """
    parameters, scan, nodes, _ = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    can_count = work.state[0]["is_plain"] and len(work.terms) > 0
    for place in range(len(nodes)):
        node, to_beat = nodes[place], NO_SPLIT
        for column in range(first, end):
            if not is_scanned(scan, place, column, False):
                continue
            candidate, trace = reset_candidate(scan.candidates[place, column]), scan.traces[column]
            items = scan.items[column, node["start"] : known_end(scan.items[column], node)]
            if not varies(items):
                continue
            if can_count:
                weight = float(len(items))
                found = _by_count(work, part, node, items, to_beat, trace)
            else:
                found, weight = _by_weight(work, part, node, items, trace)
            gain, cut, left_weight, n_cuts = found
            if cut >= 0:
                record_cut(candidate, gain, items[cut] & SAMPLE_BITS, items[cut + 1] & SAMPLE_BITS)
                candidate["n_choices"] = n_cuts
                to_beat = raised_bar(work, node, candidate, to_beat)
                if parameters.by_ratio or parameters.guarded:
                    candidate["split_info"] = two_way_info(left_weight, weight, node["weight"])
    return GO_ON
