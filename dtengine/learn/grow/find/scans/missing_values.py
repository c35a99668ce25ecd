"""Finds CART's best split of a feature together with the best branch for its missing values.

The other scans score only the rows that have a value. With `missing="learned"`, this scan replaces
their candidate in every node where the feature has missing values. Each threshold is tried with
those rows on either branch. Among categories, they are one more category. They may also form a
branch by themselves, against all the rows that have a value.
"""

from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.find.scans.categories import (
    CategoryScratch,
    best_subsets,
    category_scratch,
    tabulate,
)
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import (
    first_code,
    least_side,
    purity_of_sides,
    purity_of_whole,
    record_cut,
    reset_candidate,
    two_way_info,
)
from dtengine.learn.grow.records import (
    NO_SPLIT,
    SAMPLE_BITS,
    Record,
    Samples,
    SplitParameters,
)
from dtengine.learn.grow.sharing import BY_FEATURES, features_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import INTERVALS
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    loop_helper,
)
from dtengine.runtime.steps import GO_ON, step


class MissingScratch(NamedTuple):
    """Sums are weights by class, or for a numeric target the one weighted sum of residuals."""

    whole: FloatArray  # the sums of the node
    missing: FloatArray  # of its rows that lack the feature
    left: FloatArray
    sides: IndexArray  # of the categories, and then of the missing values
    categories: CategoryScratch


@helper
def _missing_scratch(work: Work, part: int) -> MissingScratch:
    categories, rows = category_scratch(work, part), work.scratch.by_class[part]
    width, sides = len(categories.known), work.scratch.sides[part]
    return MissingScratch(rows[2][:width], rows[3][:width], rows[4][:width], sides, categories)


@helper
def _add(parameters: SplitParameters, samples: Samples, sample: int, sums: FloatArray) -> None:
    if parameters.by_class:
        sums[int(samples.outcome[sample]) & SAMPLE_BITS] += samples.weight[sample]
    else:
        sums[0] += samples.weight[sample] * samples.residual[sample]


@helper
def _add_up(
    parameters: SplitParameters, samples: Samples, items: IndexArray, sums: FloatArray
) -> tuple[float, float]:
    """Fill `sums` from these items, and return their weight and size."""
    weight = size = 0.0
    for label in range(len(sums)):
        sums[label] = 0.0
    for item in items:
        _add(parameters, samples, item & SAMPLE_BITS, sums)
        weight += samples.weight[item & SAMPLE_BITS]
        size += samples.size[item & SAMPLE_BITS]
    return weight, size


@loop_helper
def _best_threshold(
    parameters: SplitParameters,
    node: Record,
    known: IndexArray,
    samples: Samples,
    missing_weight: float,
    missing_size: float,
    scratch: MissingScratch,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """`trace`, unless empty, gets each threshold's gain with the better branch for the missing."""
    weight, size, left = node["weight"], node["size"], scratch.left
    least, best = least_side(parameters, size), -np.inf
    before = purity_of_whole(scratch.whole, weight, parameters)
    for position in range(len(trace)):
        trace[position] = np.nan
    for branch in (1, 0):
        for label in range(len(left)):
            left[label] = scratch.missing[label] if branch == 0 else 0.0
        left_weight, left_size = (missing_weight, missing_size) if branch == 0 else (0.0, 0.0)
        for position in range(len(known) - 1):
            sample = known[position] & SAMPLE_BITS
            _add(parameters, samples, sample, left)
            left_weight += samples.weight[sample]
            left_size += samples.size[sample]
            if known[position] >> 32 == known[position + 1] >> 32:
                continue
            if left_size < least or size - left_size < least:
                continue
            after = purity_of_sides(left, scratch.whole, left_weight, weight, parameters)
            gain = (after - before) / weight
            if len(trace) and not trace[position] > gain:
                trace[position] = gain
            if gain > best + node["tolerance"]:
                best = gain
                record_cut(candidate, gain, sample, known[position + 1] & SAMPLE_BITS)
                candidate["gap_side"] = branch
                if parameters.by_ratio:
                    candidate["split_info"] = two_way_info(left_weight, weight, weight)


@helper
def _best_groups(
    parameters: SplitParameters,
    node: Record,
    sides: IndexArray,
    missing_weight: float,
    missing_size: float,
    scratch: MissingScratch,
    candidate: Record,
) -> None:
    """Requires `tabulate` to have counted the categories, each of which has a place in `sides`."""
    table, count = scratch.categories, len(sides)
    table.weight[count], table.size[count] = missing_weight, missing_size
    for label in range(len(scratch.whole)):
        table.sums[count, label] = scratch.missing[label]
        table.known[label] = scratch.whole[label]
    found = scratch.sides[: count + 1]
    best_subsets(parameters, node, found, node["weight"], node["size"], table, candidate)
    if candidate["score"] == NO_SPLIT:
        return
    n_second = 0
    for category in range(count):
        sides[category] = found[category]
        n_second += int(found[category])
    candidate["gap_side"] = found[count]
    if n_second == 0:  # the missing values stand alone, which `_missing_alone` will record
        candidate["score"] = NO_SPLIT


@helper
def _missing_alone(
    parameters: SplitParameters,
    node: Record,
    missing_weight: float,
    missing_size: float,
    scratch: MissingScratch,
    candidate: Record,
) -> None:
    """Make "is known" against "is missing" the candidate, if that beats the one that it has.

    This split involves no choice among categories, so it is not corrected for chance.
    """
    weight, least = node["weight"], least_side(parameters, node["size"])
    if missing_size < least or node["size"] - missing_size < least:
        return
    after = purity_of_sides(scratch.missing, scratch.whole, missing_weight, weight, parameters)
    gain = (after - purity_of_whole(scratch.whole, weight, parameters)) / weight
    has_rival = candidate["score"] != NO_SPLIT and candidate["discount"] < 1
    rival = candidate["score"] * (1 - candidate["discount"])
    if after == -np.inf or (has_rival and gain <= rival + node["tolerance"]):
        return
    reset_candidate(candidate)
    candidate["score"] = gain if gain > 0 else 0.0
    candidate["split_info"] = two_way_info(missing_weight, weight, weight)
    candidate["kind"], candidate["n_branches"], candidate["gap_side"] = INTERVALS, 2, 1
    candidate["discount"] = 0.0


@step(BY_FEATURES)
def scan_with_missing(work: Work, part: int, n_parts: int) -> int:
    """Score the part's features again, where only some of a node's rows have them.

    Reads `scan.items`, `samples`, and `discount` in the candidates.
    Writes over those candidates, their traces, `scan.codes` and `scan.sides`.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    scratch = _missing_scratch(work, part)
    for place in range(len(nodes)):
        node = nodes[place]
        for column in range(first, end):
            candidate, feature = scan.candidates[place, column], scan.columns[column]
            items = scan.items[column]
            if candidate["is_left_out"]:
                continue
            middle = known_end(items, node)
            if not node["start"] < middle < node["end"]:
                continue
            _add_up(parameters, samples, items[node["start"] : node["end"]], scratch.whole)
            weight, size = _add_up(
                parameters, samples, items[middle : node["end"]], scratch.missing
            )
            if feature["n_categories"]:
                count, _weight, _size = tabulate(
                    scan, node, place, column, samples, parameters.by_class, scratch.categories
                )
                sides = scan.sides[first_code(feature, node, place) :][:count]
                _best_groups(parameters, node, sides, weight, size, scratch, candidate)
            else:
                known, trace = items[node["start"] : middle], scan.traces[column]
                reset_candidate(candidate)
                _best_threshold(
                    parameters, node, known, samples, weight, size, scratch, candidate, trace
                )
            _missing_alone(parameters, node, weight, size, scratch, candidate)
    return GO_ON
