"""The best split of a feature from the histogram of its bins, for gradient boosting on many rows.

A bin is a complex number, so that one addition serves both sums: its rows' weighted residuals, and
as the imaginary part their weight. Weights are rounded to the last digit of a `ceiling` above their
sum. They then add and subtract exactly, and a bin is empty just when it weighs nothing.

The histogram of an ordered feature is cumulative: each bin also holds all the bins below it. That
is the left side of a cut, so the processor can score several cuts at once.
"""

import numpy as np

from dtengine.learn.grow.find.scans.categories import (
    CategoryScratch,
    best_subsets,
    category_scratch,
)
from dtengine.learn.grow.impurity import first_code, newton_score, record_cut, reset_candidate
from dtengine.learn.grow.records import MISSING_BIN, SAMPLE_BITS, Record, Samples, SplitParameters
from dtengine.learn.grow.work import BY_FEATURES, Work, features_of_part, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, helper, loop_helper
from dtengine.runtime.machine import add_complex
from dtengine.runtime.steps import GO_ON, step

ABREAST = 6  # features
LAST_DIGIT = 2.0**-52


@loop_helper
def _count(
    codes: IndexArray,
    n_bins: IndexArray,
    samples: Samples,
    node: Record,
    ceiling: float,
    histograms: Array,
) -> None:
    """Fill one node's histograms for up to `ABREAST` features in one pass over its samples."""
    for column in range(len(codes)):
        histograms[column, MISSING_BIN] = 0
        for code in range(n_bins[column]):
            histograms[column, code] = 0
    span, least = slice(node["start"], node["end"]), ceiling * LAST_DIGIT
    rows = samples.rows[span]
    residuals = samples.residual[span]
    weights = samples.weight[span]
    for sample in range(len(rows)):
        row, weight = rows[sample] & SAMPLE_BITS, weights[sample]
        rounded = (weight if weight > least else least) + ceiling - ceiling
        amounts = complex(residuals[sample] * weight, rounded)
        for column in range(ABREAST):
            if column < len(codes):
                add_complex(histograms[column], codes[column, row], amounts)


@helper
def _accumulate(histogram: Array) -> None:
    """Two bins at a time, which halves the chain of additions that wait for each other."""
    total = 0j
    for pair in range(len(histogram) >> 1):
        one, other = histogram[2 * pair], histogram[2 * pair + 1]
        histogram[2 * pair] = total + one
        histogram[2 * pair + 1] = total = total + (one + other)
    if len(histogram) & 1:
        histogram[len(histogram) - 1] += total


@loop_helper
def _subtract(whole: Array, part: Array, n_bins: int, rest: Array) -> None:
    rest[MISSING_BIN] = whole[MISSING_BIN] - part[MISSING_BIN]
    for code in range(n_bins):
        rest[code] = whole[code] - part[code]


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
    known = cumulative[len(cumulative) - 1].imag
    highest = np.int64(-1)  # a float's bits, since the compiler takes only integers' maxima in bulk
    for code in range(len(cumulative)):
        below = cumulative[code]
        left = below + also_left
        score = newton_score(parameters, left.real, left.imag, total, weight, -1.0)
        scores[code] = score = score if 0 < below.imag < known else -1.0
        highest = max(highest, np.float64(score).view(np.int64))
    return np.int64(highest).view(np.float64) if highest >= 0 else -1.0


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
def _best_cut(
    parameters: SplitParameters,
    node: Record,
    cumulative: Array,
    missing: complex,
    scores: FloatArray,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """As `scan_cuts_by_gradient` does, with a bin in place of a sample."""
    total, weight = node["total"], cumulative[len(cumulative) - 1].imag + missing.imag
    before, margin = total * total / (weight + parameters.ridge), node["tolerance"] * weight
    bar = -1.0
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


@helper
def _tabulate(
    histogram: Array, categories: FloatArray, codes: IndexArray, scratch: CategoryScratch
) -> tuple[int, float]:
    """As `categories.tabulate` does, where each bin is one of the `categories`.

    Lists those that the node has in `codes`, and returns their number and their weight.
    """
    count, known = 0, 0j
    for code in range(len(histogram)):
        sums = histogram[code]
        if sums.imag > 0:
            codes[count], scratch.sums[count, 0] = int(categories[code]), sums.real
            scratch.weight[count] = scratch.size[count] = sums.imag
            count, known = count + 1, known + sums
    scratch.known[0] = known.real
    return count, known.imag


@helper
def _fill_histograms(work: Work, first: int, end: int, place: int) -> int:
    """Fill one node's histograms for the features from `first` to `end`, and return their index.

    Of two siblings only the smaller is counted, and the other is their parent minus that one. So
    both are filled when the first is reached. If there is no room for every node's histograms, the
    nodes use the first place in turn.
    """
    _, scan, nodes, samples = this_level(work)
    state, node, bins = work.state[0], nodes[place], work.bins
    histograms, parents = work.histograms[state["turn"]], work.histograms[1 - state["turn"]]
    are_kept = len(nodes) <= len(histograms)
    sibling = node["sibling"] if are_kept and state["has_parents"] else NONE
    if NONE < sibling < place:
        return place
    smaller = place
    if sibling != NONE and nodes[sibling]["end"] - node["end"] < node["end"] - node["start"]:
        smaller = sibling
    part = histograms[smaller if are_kept else 0]
    codes, n_bins = bins.codes[first:end], bins.n_bins[first:end]
    _count(codes, n_bins, samples, nodes[smaller], state["ceiling"], part[first:end])
    for column in range(first, end):
        if scan.columns[column]["is_ordered"]:
            _accumulate(part[column][: bins.n_bins[column]])
        if sibling != NONE:
            whole, rest = parents[node["parent"]], histograms[place + sibling - smaller]
            _subtract(whole[column], part[column], bins.n_bins[column], rest[column])
    return place if are_kept else 0


@step(BY_FEATURES)
def scan_bins(work: Work, part: int, n_parts: int) -> int:
    """Find the best split of each of the part's binned features by XGBoost's gain, in every node.

    Reads the samples, the bins and the last level's histograms.
    Writes the candidates with their categories, `scan.traces` if it is not empty, and histograms.
    """
    parameters, scan, nodes, _ = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    bins, histograms = work.bins, work.histograms[work.state[0]["turn"]]
    scratch, scores = category_scratch(work, part), work.scratch.by_bin[part]
    for start in range(first, end, ABREAST):
        stop = start + ABREAST if start + ABREAST < end else end
        for place in range(len(nodes)):
            node, index = nodes[place], _fill_histograms(work, start, stop, place)
            for column in range(start, stop):
                feature, n_bins = scan.columns[column], bins.n_bins[column]
                if feature["slot"] != NONE:
                    continue
                candidate = reset_candidate(scan.candidates[place, column])
                histogram = histograms[index, column][:n_bins]
                if candidate["discount"] == 1 and not scan.traces.size:
                    continue  # it did not beat chance, so only an explanation needs its split
                if feature["n_categories"]:
                    at = first_code(feature, node, place)
                    count, known = _tabulate(histogram, bins.low[column], scan.codes[at:], scratch)
                    if count > 1:
                        candidate["count"], sides = count, scan.sides[at : at + count]
                        best_subsets(parameters, node, sides, known, known, scratch, candidate)
                elif n_bins > 1:
                    missing, trace = histograms[index, column, MISSING_BIN], scan.traces[column]
                    _best_cut(
                        parameters, node, histogram, missing, scores[:n_bins], candidate, trace
                    )
    return GO_ON
