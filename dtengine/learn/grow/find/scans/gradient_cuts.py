"""Finds the best threshold of a feature by XGBoost's gain, from a cumulative histogram.

A bin is a complex number, so that one addition serves both sums: its rows' weighted residuals, and
as the imaginary part their weight. Weights are rounded to the last digit of a `ceiling` above their
sum. They then add and subtract exactly, and a bin is empty just when it weighs nothing.

In a cumulative histogram, each bin also holds all the bins below it. That is the left side of a
cut, so the processor can score several cuts at once. The exact method, which is the step here,
gives each value a bin. The step in `bins` counts many rows into each.
"""

import numpy as np

from dtengine.learn.grow.find.scans.thresholds import known_end, raised_bar
from dtengine.learn.grow.impurity import (
    is_scanned,
    record_cut,
    reset_candidate,
    varies,
)
from dtengine.learn.grow.records import NO_SPLIT, SAMPLE_BITS, Record, SplitParameters
from dtengine.learn.grow.sharing import BY_FEATURES, features_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, helper, loop_helper
from dtengine.runtime.machine import as_ordered, from_ordered, plus
from dtengine.runtime.steps import GO_ON, step

LAST_DIGIT = 2.0**-52


@helper
def amounts_of(residual: float, weight: float, ceiling: float) -> complex:
    """What one sample adds to its bin."""
    least = ceiling * LAST_DIGIT
    return complex(residual * weight, (weight if weight > least else least) + ceiling - ceiling)


@loop_helper
def _score_cuts(
    parameters: SplitParameters,
    cumulative: Array,
    also_left: complex,
    total: float,
    weight: float,
    scores: FloatArray,
) -> float:
    """Write the score of the cut after each bin, -1 if it is not allowed. Returns the highest."""
    # Each side needs its least weight, and some row that has a value.
    least, known = parameters.min_leaf - SIZE_SLACK, cumulative[len(cumulative) - 1].imag
    too_light = max(least - also_left.imag, 0.0)
    too_heavy = min(weight - least - also_left.imag, known)
    highest, ridge = as_ordered(-1.0), parameters.ridge
    for code in range(len(cumulative)):
        below = complex(cumulative[code])  # which plain Python takes apart more quickly
        left, left_weight = below.real + also_left.real, below.imag + also_left.imag
        near, far = left_weight + ridge, weight - left_weight + ridge
        score = (left * left * far + (total - left) * (total - left) * near) / (near * far)
        scores[code] = score = score if too_light < below.imag < too_heavy else -1.0
        highest = max(highest, as_ordered(score))
    return from_ordered(highest)


@helper
def _first_reaching(scores: FloatArray, enough: float) -> int:
    first = len(scores)
    for code in range(len(scores)):  # to the end, so that several are compared at once
        first = min(first, code if scores[code] >= enough else len(scores))
    return first


@helper
def _is_filled(cumulative: Array, code: int) -> bool:
    return cumulative[code].imag > (cumulative[code - 1].imag if code else 0.0)


@helper
def best_cut(
    parameters: SplitParameters,
    node: Record,
    cumulative: Array,
    missing: complex,
    scores: FloatArray,
    to_beat: float,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """Write the best cut between two filled bins into `candidate`, if it gains `to_beat` or more.

    The sums of the `missing` values are tried on each side. `scores` is scratch, one for each bin.
    """
    total, weight = node["total"], cumulative[len(cumulative) - 1].imag + missing.imag
    before, margin = total * total / (weight + parameters.ridge), node["tolerance"] * weight
    bar = before + to_beat if to_beat > 0 else -1.0
    for missing_go_left in range(1 + int(missing.imag > 0)):
        also_left = missing if missing_go_left else 0j
        highest = _score_cuts(parameters, cumulative, also_left, total, weight, scores)
        for code in range(len(scores) if len(trace) else 0):
            gain = scores[code] - before
            if scores[code] >= 0 and _is_filled(cumulative, code) and not trace[code] > gain:
                trace[code] = gain
        if highest > bar:
            below = _first_reaching(scores, highest - margin if highest > margin else 0.0)
            best, above = scores[below], below + 1
            while not _is_filled(cumulative, below):
                below -= 1
            while not _is_filled(cumulative, above):
                above += 1
            record_cut(candidate, best - before, below, above)
            bar = best + margin


@loop_helper
def _accumulate_items(
    node_items: IndexArray, amounts: Array, cumulative: Array, lasts: IndexArray
) -> int:
    """Give each value a bin, and write where its last item is. Returns the number of bins."""
    total, count, last = 0j, 0, len(node_items) - 1
    for position in range(last):
        total = plus(total, amounts[node_items[position] & SAMPLE_BITS])
        cumulative[count & SAMPLE_BITS], lasts[count & SAMPLE_BITS] = total, position
        count += node_items[position] >> 32 != node_items[position + 1] >> 32
    cumulative[count], lasts[count] = total + amounts[node_items[last] & SAMPLE_BITS], last
    return count + 1


@helper
def _spread_out(trace: FloatArray, lasts: IndexArray) -> None:
    """In a trace that is not empty, move the gain of each bin to the place of its last item."""
    for code in range(len(lasts) - 1 if len(trace) else -1, -1, -1):
        gain, trace[code] = trace[code], np.nan
        trace[lasts[code]] = gain


@step(BY_FEATURES)
def scan_cuts_by_gradient(work: Work, part: int, n_parts: int) -> int:
    """Find the best thresholds among all the values of the part's sorted, ordered features.

    Reads `scan.items` and `samples`.
    Writes the features' candidates, and `scan.traces` if it is not empty.
    Requires the samples' weights to be the hessians, and two bins in the scratch for each sample.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    ceiling, scratch = work.state[0]["ceiling"], work.scratch
    n_samples, lasts = work.state[0]["n_samples"], scratch.items[part]
    amounts, cumulative = (
        scratch.sums_by_bin[part][:n_samples],
        scratch.sums_by_bin[part][n_samples:],
    )
    for sample in range(n_samples):
        amounts[sample] = amounts_of(samples.residual[sample], samples.weight[sample], ceiling)
    for place in range(len(nodes)):
        node, to_beat = nodes[place], NO_SPLIT
        for column in range(first, end):
            slot = scan.columns[column]["slot"]
            if slot == NONE or not is_scanned(scan, place, column, False):
                continue
            items, candidate = scan.items[slot], reset_candidate(scan.candidates[place, column])
            known = items[node["start"] : known_end(items, node)]
            if not varies(known):
                continue
            missing = 0j
            for position in range(node["start"] + len(known), node["end"]):
                missing += amounts[items[position] & SAMPLE_BITS]
            count = _accumulate_items(known, amounts, cumulative, lasts)
            scores, trace = scratch.by_bin[part][:count], scan.traces[column]
            best_cut(
                parameters, node, cumulative[:count], missing, scores, to_beat, candidate, trace
            )
            if candidate["score"] != NO_SPLIT:
                below = lasts[candidate["below"]]
                candidate["below"] = known[below] & SAMPLE_BITS
                candidate["above"] = known[below + 1] & SAMPLE_BITS
                to_beat = raised_bar(work, node, candidate, to_beat)
            _spread_out(trace, lasts[:count])
    return GO_ON
