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
    NO_SPLIT,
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
from dtengine.runtime.compiled import FloatArray, IndexArray, helper
from dtengine.runtime.steps import GO_ON, step

MARGIN = 1.5  # in standard deviations
ROUNDING = 1e-6  # a smaller proportion than this counts as nothing

ClassSums = tuple[FloatArray, FloatArray, FloatArray, FloatArray]  # scratch space, by class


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

    start, decrease, by_chance, variance = 0, 0.0, 0.0, 0.0
    for end in range(1, len(items) + 1):
        if end < len(items) and items[end] >> 32 == items[start] >> 32:
            continue
        if parameters.by_class:
            terms = _class_terms(items[start:end], samples, copies, whole, scratch)
        else:
            terms = _number_terms(items[start:end], samples, copies, whole, mean, unit)
        weight, observed, expected, pairs = terms
        weight += parameters.ridge / whole
        decrease += observed / weight
        by_chance += expected / weight
        variance += 2 * pairs / weight / weight
        start = end
    # Like a score, each figure is a total in gradient boosting, and otherwise a mean over the node.
    scale = unit * unit * (whole if parameters.by_newton else whole / node["weight"])
    chance["decrease"], chance["mean"] = decrease * scale, by_chance * scale
    chance["deviation"] = math.sqrt(variance) * scale if variance > 0 else 0.0


@step(BY_FEATURES)
def compare_with_chance(work: Work, part: int, n_parts: int) -> int:
    """Measure the part's corrected features in every node, on the rows that have a value.

    Reads `scan.items`, the samples and `copies`.
    Writes `decrease`, `mean` and `deviation` in `chance`, and the candidates' `discount`.
    """
    parameters, scan, nodes, samples = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    scratch, width = work.scratch.by_class[part], work.scratch.sums.shape[2]
    by_class = scratch[0][:width], scratch[1], scratch[2], scratch[3]
    for index, column in enumerate(work.corrected_columns):
        for place in range(len(nodes) if first <= column < end else 0):
            node, items = nodes[place], scan.items[scan.columns[column]["slot"]]
            known = items[node["start"] : known_end(items, node)]
            found = work.chance[place, index]
            found["decrease"] = found["mean"] = found["deviation"] = 0.0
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
    first, end = features_of_part(work, part, n_parts)
    for index, column in enumerate(work.corrected_columns):
        for place in range(work.state[0]["n_nodes"] if first <= column < end else 0):
            candidate = work.scan.candidates[place, column]
            work.chance[place, index]["uncorrected"] = candidate["score"]
            if candidate["score"] != NO_SPLIT:
                candidate["score"] *= 1 - candidate["discount"]
    return GO_ON
