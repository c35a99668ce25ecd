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
    MARGIN,
    NO_SPLIT,
    SAMPLE_BITS,
    Record,
    Samples,
    SplitParameters,
)
from dtengine.learn.grow.sharing import BY_FEATURES, share_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import (
    Array,
    FloatArray,
    IndexArray,
    helper,
    integer,
    loop_helper,
    sum_helper,
    unsigned,
)
from dtengine.runtime.machine import add_complex
from dtengine.runtime.steps import GO_ON, step

ROUNDING = 1e-6  # a smaller proportion than this counts as nothing

ClassSums = tuple[FloatArray, FloatArray, FloatArray, FloatArray]  # scratch space, by class
# A category's weight, and three sums of its weighted residuals: the square of their sum, the sum of
# their squares, and the sum over all ordered pairs of the square of their product. Copies of a row
# share one sign, so they count as one residual. Weights and residuals are scaled to at most 1,
# since their fourth powers could overflow.
Terms = tuple[float, float, float, float]
Scale = tuple[float, float, float]  # 1 / the node's weight, its mean, and 1 / a usual residual
Totals = tuple[float, float, float]  # the decrease, and its mean and variance by chance


def note_lowered_scores(level: Level) -> None:
    """Bring the uncorrected scores up to date, after monotone constraints have replaced splits."""
    candidates = level.candidates[:, level.corrected_columns]
    kept = 1 - candidates["discount"]
    np.divide(candidates["score"], kept, out=level.chance["uncorrected"], where=kept > 0)


@helper
def _class_terms(
    items: IndexArray, samples: Samples, copies: FloatArray, whole: float, scratch: ClassSums
) -> Terms:
    """One category's `Terms`, where a residual is a row's 0/1 vector minus the class proportions.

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
def _with_category(totals: Totals, terms: Terms, ridge: float) -> Totals:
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
def _measure_classes(
    work: Work, node: Record, items: IndexArray, scratch: ClassSums, chance: Record
) -> None:
    parameters, _, _, samples = this_level(work)
    proportions, whole = scratch[0], 0.0
    for label in range(len(proportions)):
        proportions[label] = 0.0
    for item in items:
        sample = item & SAMPLE_BITS
        whole += samples.weight[sample]
        proportions[int(samples.outcome[sample])] += samples.weight[sample]
    for label in range(len(proportions)):
        proportions[label] /= whole

    start, totals = 0, (0.0, 0.0, 0.0)
    for end in range(1, len(items) + 1):
        if end == len(items) or items[end] >> 32 != items[start] >> 32:
            terms = _class_terms(items[start:end], samples, work.copies, whole, scratch)
            totals, start = _with_category(totals, terms, parameters.ridge / whole), end
    _write_chance(parameters, node, totals, whole, 1.0, chance)


@helper
def _scale_of(work: Work, node: Record, known: complex) -> Scale:
    """`known` has the weighted residuals of the rows with a value, and as its imaginary part
    their weight.
    """
    unit = math.sqrt(work.tree.stats[node["id"], 2] / node["weight"])
    return 1 / node["weight"], known.real / known.imag, 1 / unit if unit > TINY else 1.0


@helper
def _powers(
    samples: Samples, sample: int, copies: FloatArray, scale: Scale
) -> tuple[complex, complex]:
    """A sample's weight and its weighted residual, and that residual's second and fourth power."""
    per_whole, mean, per_unit = scale
    own = samples.weight[sample] * per_whole
    residual = own * (samples.residual[sample] - mean) * per_unit
    together = residual * copies[samples.rows[sample]] if len(copies) else residual
    square = residual * together
    return complex(own, residual), complex(square, square * together * together)


@loop_helper
def _sum_by_bin(
    codes: IndexArray, node: Record, samples: Samples, copies: FloatArray, scale: Scale, sums: Array
) -> None:
    """Add up the second and fourth `_powers` of each bin's samples, half in each of two places.

    With one place, each addition to a common category would wait for the last.
    """
    for position in range(node["start"], node["end"]):
        sample = position & SAMPLE_BITS
        place = 2 * integer(codes[samples.rows[sample] & SAMPLE_BITS]) + (sample & 1)
        add_complex(sums, place, _powers(samples, sample, copies, scale)[1])


@sum_helper
def _sum_by_category(
    items: IndexArray, samples: Samples, copies: FloatArray, scale: Scale, sums: Array
) -> int:
    """Add up the `_powers` of each category among sorted items. Returns the number of categories.

    Many categories have only a few rows, so a jump at the end of each would be mispredicted.
    Multiplying the running sums by 0 starts them again without one.
    """
    count, last = 0, NONE
    weight = total = squares = fourths = 0.0
    for item in items:
        is_same = integer(item >> 32 == last)
        count, last, kept = count + 1 - is_same, item >> 32, float(is_same)
        first, second = _powers(samples, item & SAMPLE_BITS, copies, scale)
        weight, total = weight * kept + first.real, total * kept + first.imag
        squares, fourths = squares * kept + second.real, fourths * kept + second.imag
        sums[unsigned(2 * count - 2)] = complex(weight, total)
        sums[unsigned(2 * count - 1)] = complex(squares, fourths)
    return count


@helper
def _measure_sums(work: Work, node: Record, scale: Scale, sums: Array, chance: Record) -> None:
    """For a numeric target. `sums` has each category's `_powers`, in two places."""
    totals, n_filled, ridge = (0.0, 0.0, 0.0), 0, work.parameters.ridge * scale[0]
    for category in range(len(sums) >> 1):
        first, second = sums[2 * category], sums[2 * category + 1]
        if first.real > 0:
            terms = first.real, first.imag**2, second.real, second.real**2 - second.imag
            totals, n_filled = _with_category(totals, terms, ridge), n_filled + 1
    if n_filled > 1:
        _write_chance(work.parameters, node, totals, node["weight"], 1 / scale[2], chance)


@helper
def _measure_numbers(
    work: Work, node: Record, items: IndexArray, sums: Array, chance: Record
) -> None:
    """`sums` is scratch space, with two places for each category."""
    _, _, _, samples = this_level(work)
    known = complex(node["total"], node["weight"])
    if len(items) < node["end"] - node["start"]:  # the rows with a value have another mean
        known = 0j
        for item in items:
            weight = samples.weight[item & SAMPLE_BITS]
            known += complex(samples.residual[item & SAMPLE_BITS] * weight, weight)
    scale = _scale_of(work, node, known)
    count = _sum_by_category(items, samples, work.copies, scale, sums)
    _measure_sums(work, node, scale, sums[: 2 * count], chance)


@helper
def _cleared(work: Work, place: int, column: int) -> Record:
    chance = work.chance[place, work.scan.columns[column]["place_in_chance"]]
    chance["decrease"] = chance["mean"] = chance["deviation"] = 0.0
    return chance


@helper
def _discount(chance: Record) -> float:
    excess = chance["decrease"] - chance["mean"] - MARGIN * chance["deviation"]
    kept = excess / chance["decrease"] if excess > 0 else 0.0
    return 1 - kept if kept > ROUNDING else 1.0


@helper
def known_in(histogram: Array) -> tuple[complex, int]:
    """The sum of the filled bins, and their number."""
    known, n_filled = 0j, 0
    for code in range(len(histogram)):
        is_filled = histogram[code].imag > 0
        known, n_filled = known + (histogram[code] if is_filled else 0j), n_filled + int(is_filled)
    return known, n_filled


@helper
def sum_powers_by_bin(
    work: Work, node: Record, span: Record, column: int, known: complex, sums: Array
) -> None:
    """`_sum_by_bin` for all or some of a node's samples. `known` is the node's, from `known_in`."""
    for place in range(2 * work.bins.n_bins[column] + 2):
        sums[place] = 0j
    samples, scale = work.samples[work.state[0]["turn"]], _scale_of(work, node, known)
    if work.bins.wide_codes.size:
        _sum_by_bin(work.bins.wide_codes[column], span, samples, work.copies, scale, sums)
    else:
        _sum_by_bin(work.bins.codes[column], span, samples, work.copies, scale, sums)


@loop_helper
def compare_bins_with_chance(
    work: Work, part: int, place: int, column: int, histogram: Array
) -> None:
    """As `compare_with_chance` does, for a binned feature in one node.

    Its histogram already has each category's weight and the sum of its residuals. If there are
    shards, they must have summed the higher powers.
    """
    _, scan, nodes, _ = this_level(work)
    node, chance, sums = nodes[place], _cleared(work, place, column), work.scratch.sums_by_bin[part]
    by_shard, (known, n_filled) = work.boosting.shards.powers, known_in(histogram)
    if n_filled > 1:
        if not len(by_shard):
            sum_powers_by_bin(work, node, node, column, known, sums)
        for shard in range(len(by_shard)):
            own = by_shard[shard, place, scan.columns[column]["place_in_chance"]]
            for index in range(2 * len(histogram)):
                sums[index] = own[index] + (sums[index] if shard else 0j)
        per_whole, mean, per_unit = scale = _scale_of(work, node, known)
        for code in range(len(histogram)):
            total, weight = histogram[code].real * per_whole, histogram[code].imag * per_whole
            sums[2 * code + 1] += sums[2 * code]
            sums[2 * code] = complex(weight, (total - mean * weight) * per_unit)
        _measure_sums(work, node, scale, sums[: 2 * len(histogram)], chance)
    scan.candidates[place, column]["discount"] = _discount(chance)


@step(BY_FEATURES)
def compare_with_chance(work: Work, part: int, n_parts: int) -> int:
    """Measure the part's sorted, corrected features in every node, on the rows that have a value.

    Reads `scan.items`, the samples and `copies`.
    Writes `decrease`, `mean` and `deviation` in `chance`, and the candidates' `discount`.
    """
    parameters, scan, nodes, _ = this_level(work)
    first, end, first_place, end_place = share_of_part(work, part, n_parts)
    scratch, width = work.scratch.by_class[part], work.scratch.sums.shape[2]
    by_class = scratch[0][:width], scratch[1], scratch[2], scratch[3]
    for column in work.corrected_columns:
        slot = scan.columns[column]["slot"]
        for place in range(first_place, end_place if first <= column < end and slot != NONE else 0):
            node, chance, items = nodes[place], _cleared(work, place, column), scan.items[slot]
            known = items[node["start"] : known_end(items, node)]
            if varies(known) and parameters.by_class:
                _measure_classes(work, node, known, by_class, chance)
            elif varies(known):
                _measure_numbers(work, node, known, work.scratch.sums_by_bin[part], chance)
            scan.candidates[place, column]["discount"] = _discount(chance)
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
