"""Corrects the score of a feature with many categories for what it would gain by chance.

A feature with a hundred categories can be split in so many ways that its best split looks good
even if it has nothing to do with the target. So in each node we measure the decrease in Gini or in
mean squared error that a branch for each category would give, and compare it with chance. Chance
means that each row's residual, its difference from the node's mean, has a random sign. The mean
and the standard deviation of the decrease then have exact formulas, whatever the rows' weights.

    kept = max(0, (decrease - mean - MARGIN × standard deviation) / decrease)

The feature's score is multiplied by `kept`. A feature that keeps nothing cannot split the node.
"""

import math

import numpy as np

from dtengine.learn.grow.find.scans.thresholds import TINY, known_end
from dtengine.learn.grow.impurity import varies
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import (
    MISSING_BIN,
    NO_SPLIT,
    SAMPLE_BITS,
    Record,
    Samples,
    SplitParameters,
)
from dtengine.learn.grow.work import (
    BY_FEATURES,
    Work,
    share_of_part,
    this_level,
)
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, helper, integer, loop_helper
from dtengine.runtime.machine import add_complex
from dtengine.runtime.steps import GO_ON, step

MARGIN = 1.5  # in standard deviations
ROUNDING = 1e-6  # a smaller proportion than this counts as nothing

ClassSums = tuple[FloatArray, FloatArray, FloatArray, FloatArray]  # scratch space, by class
Totals = tuple[float, float, float]  # the decrease, and its mean and variance by chance


def note_lowered_scores(level: Level) -> None:
    """Bring the uncorrected scores up to date, after monotone constraints have replaced splits."""
    candidates = level.candidates[:, level.corrected_columns]
    kept = 1 - candidates["discount"]
    np.divide(candidates["score"], kept, out=level.chance["uncorrected"], where=kept > 0)


@helper
def _class_terms(
    items: IndexArray, samples: Samples, copies: FloatArray, whole: float, scratch: ClassSums
) -> tuple[float, float, float, float]:
    """As `_number_terms`, where a residual is a row's 0/1 vector minus the class proportions.

    The dot product of the residuals of classes a and b is [a = b] + offset(a) + offset(b), so all
    the pairs can be summed in one pass over the classes.
    """
    proportions, sums, squares, fourths = scratch[0], scratch[1], scratch[2], scratch[3]
    weight = half_square = 0.0
    for label in range(len(proportions)):
        sums[label] = squares[label] = fourths[label] = 0.0
        half_square += proportions[label] ** 2 / 2
    for item in items:
        sample = item & SAMPLE_BITS
        label, own = int(samples.outcome[sample]), samples.weight[sample] / whole
        together = own * copies[samples.rows[sample]] if len(copies) else own
        weight += own
        sums[label] += own
        squares[label] += own * together
        fourths[label] += own * together**3
    observed = expected = pairs = total = offsets = squared_offsets = 0.0
    for label in range(len(proportions)):
        offset = half_square - proportions[label]
        observed += (sums[label] - weight * proportions[label]) ** 2
        expected += squares[label] * (1 + 2 * offset)
        pairs += squares[label] ** 2 * (1 + 4 * offset) - fourths[label] * (1 + 2 * offset) ** 2
        total += squares[label]
        offsets += squares[label] * offset
        squared_offsets += squares[label] * offset**2
    return weight, observed, expected, pairs + 2 * (total * squared_offsets + offsets**2)


@helper
def _number_terms(
    items: IndexArray, samples: Samples, copies: FloatArray, whole: float, mean: float, unit: float
) -> tuple[float, float, float, float]:
    """For one category: its weight, and three sums of its weighted residuals.

    They are the square of their sum, the sum of their squares, and the sum over all ordered pairs
    of the square of their product. Copies of a row share one sign, so they count as one residual.
    """
    weight = total = squares = fourths = 0.0
    per_whole, per_unit = 1 / whole, 1 / unit
    for item in items:
        sample = item & SAMPLE_BITS
        own = samples.weight[sample] * per_whole
        residual = own * (samples.residual[sample] - mean) * per_unit
        together = residual * copies[samples.rows[sample]] if len(copies) else residual
        weight += own
        total += residual
        squares += residual * together
        fourths += residual * together**3
    return weight, total**2, squares, squares**2 - fourths


@helper
def _with_category(totals: Totals, terms: tuple[float, ...], ridge: float) -> Totals:
    """The totals after adding one category's terms."""
    weight, observed, expected, pairs = terms
    per_weight = 1 / (weight + ridge)
    variance = totals[2] + 2 * pairs * per_weight * per_weight
    return totals[0] + observed * per_weight, totals[1] + expected * per_weight, variance


@helper
def _write_chance(
    parameters: SplitParameters,
    node: Record,
    totals: Totals,
    whole: float,
    unit: float,
    out: Record,
) -> None:
    """`whole` and `unit` are what the weights and the residuals were divided by."""
    decrease, by_chance, variance = totals
    # Like a score, each figure is a total in gradient boosting, and otherwise a mean over the node.
    scale = unit * unit * (whole if parameters.by_newton else whole / node["weight"])
    out["decrease"], out["mean"] = decrease * scale, by_chance * scale
    out["deviation"] = math.sqrt(variance) * scale if variance > 0 else 0.0


@helper
def _measure_feature(
    parameters: SplitParameters,
    node: Record,
    items: IndexArray,
    samples: Samples,
    copies: FloatArray,
    scratch: ClassSums,
    chance: Record,
) -> None:
    """Weights and residuals are scaled to at most 1, since their fourth powers could overflow."""
    proportions, whole, mean, unit = scratch[0], 0.0, 0.0, 0.0
    for label in range(len(proportions)):
        proportions[label] = 0.0
    for item in items:
        sample = item & SAMPLE_BITS
        whole += samples.weight[sample]
        if parameters.by_class:
            proportions[int(samples.outcome[sample])] += samples.weight[sample]
        else:
            mean += samples.weight[sample] * samples.residual[sample]
            size = abs(samples.residual[sample])
            unit = size if size > unit else unit
    for label in range(len(proportions)):
        proportions[label] /= whole
    mean, unit = mean / whole, unit if unit > TINY else 1.0

    start, totals = 0, (0.0, 0.0, 0.0)
    for end in range(1, len(items) + 1):
        if end < len(items) and items[end] >> 32 == items[start] >> 32:
            continue
        if parameters.by_class:
            terms = _class_terms(items[start:end], samples, copies, whole, scratch)
        else:
            terms = _number_terms(items[start:end], samples, copies, whole, mean, unit)
        totals, start = _with_category(totals, terms, parameters.ridge / whole), end
    _write_chance(parameters, node, totals, whole, unit, chance)


@loop_helper
def _sum_by_bin(
    codes: IndexArray,
    node: Record,
    samples: Samples,
    copies: FloatArray,
    mean: float,
    unit: float,
    sums: Array,
) -> None:
    """Add to `sums` what `_number_terms` adds up: two complex numbers for each bin."""
    per_whole, per_unit, span = 1 / node["weight"], 1 / unit, slice(node["start"], node["end"])
    rows, weights, residuals = samples.rows[span], samples.weight[span], samples.residual[span]
    for sample in range(len(rows)):
        row, own = rows[sample] & SAMPLE_BITS, weights[sample] * per_whole
        residual = own * (residuals[sample] - mean) * per_unit
        together = residual * copies[row] if len(copies) else residual
        square, place = residual * together, 2 * integer(codes[row])
        add_complex(sums, place, complex(own, residual))
        add_complex(sums, place + 1, complex(square, square * together * together))


@helper
def _measure_binned(work: Work, node: Record, column: int, sums: Array, chance: Record) -> None:
    """As `_measure_feature`, for a feature that has a bin for each category and no sorted items."""
    parameters, _, _, samples = this_level(work)
    n_bins, stats, whole = work.bins.n_bins[column], work.tree.stats[node["id"]], node["weight"]
    mean, unit = stats[1], math.sqrt(stats[2] / whole)
    unit = unit if unit > TINY else 1.0
    for attempt in range(2):  # again if values are missing, since the other rows have another mean
        sums[2 * MISSING_BIN] = sums[2 * MISSING_BIN + 1] = known = 0j
        for place in range(2 * n_bins):
            sums[place] = 0j
        _sum_by_bin(work.bins.codes[column], node, samples, work.copies, mean, unit, sums)
        for code in range(n_bins):
            known += sums[2 * code]
        if attempt or not (sums[2 * MISSING_BIN].real and known.real):
            break
        mean += known.imag / known.real * unit
    totals, n_categories = (0.0, 0.0, 0.0), 0
    for code in range(n_bins):
        first, second = sums[2 * code], sums[2 * code + 1]
        if first.real > 0:
            terms = first.real, first.imag**2, second.real, second.real**2 - second.imag
            totals = _with_category(totals, terms, parameters.ridge / whole)
            n_categories += 1
    if n_categories > 1:
        _write_chance(parameters, node, totals, whole, unit, chance)


@step(BY_FEATURES)
def compare_with_chance(work: Work, part: int, n_parts: int) -> int:
    """Measure the part's corrected features in every node, on the rows that have a value.

    Reads `scan.items` or the bins, the samples and `copies`.
    Writes `decrease`, `mean` and `deviation` in `chance`, and the candidates' `discount`.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end, first_place, end_place = share_of_part(work, part, n_parts)
    scratch, width = work.scratch.by_class[part], work.scratch.sums.shape[2]
    by_class = scratch[0][:width], scratch[1], scratch[2], scratch[3]
    for index, column in enumerate(work.corrected_columns):
        for place in range(first_place, end_place if first <= column < end else 0):
            node, slot, found = (
                nodes[place],
                scan.columns[column]["slot"],
                work.chance[place, index],
            )
            found["decrease"] = found["mean"] = found["deviation"] = 0.0
            if slot == NONE:
                _measure_binned(work, node, column, work.scratch.sums_by_bin[part], found)
            else:
                known = scan.items[slot, node["start"] : known_end(scan.items[slot], node)]
                if varies(known):
                    _measure_feature(parameters, node, known, samples, work.copies, by_class, found)
            excess = found["decrease"] - found["mean"] - MARGIN * found["deviation"]
            kept = excess / found["decrease"] if excess > 0 else 0.0
            scan.candidates[place, column]["discount"] = 1 - kept if kept > ROUNDING else 1.0
    return GO_ON


@step(BY_FEATURES)
def correct_scores(work: Work, part: int, n_parts: int) -> int:
    """Take its discount off the score of each of the part's corrected features, after their scans.

    Writes those scores, and what they were before as `uncorrected` in `chance`.
    """
    first, end, first_place, end_place = share_of_part(work, part, n_parts)
    for index, column in enumerate(work.corrected_columns):
        for place in range(first_place, end_place if first <= column < end else 0):
            candidate = work.scan.candidates[place, column]
            work.chance[place, index]["uncorrected"] = candidate["score"]
            if candidate["score"] != NO_SPLIT:
                candidate["score"] *= 1 - candidate["discount"]
    return GO_ON
