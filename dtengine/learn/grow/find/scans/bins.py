"""The best split of a feature from the histogram of its bins, for gradient boosting on many rows.

`gradient_cuts` describes the bins. The histogram of an ordered feature is cumulative.
"""

from dtengine.learn.grow.find.scans.categories import (
    CategoryScratch,
    best_subsets,
    category_scratch,
)
from dtengine.learn.grow.find.scans.chance import compare_bins_with_chance
from dtengine.learn.grow.find.scans.gradient_cuts import amounts_of, best_cut
from dtengine.learn.grow.find.scans.thresholds import raised_bar
from dtengine.learn.grow.impurity import first_code, reset_candidate
from dtengine.learn.grow.records import NO_SPLIT, SAMPLE_BITS, Record, Samples
from dtengine.learn.grow.sharing import BY_FEATURES, share_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import (
    Array,
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    loop_helper,
)
from dtengine.runtime.machine import add_complex, plus
from dtengine.runtime.steps import GO_ON, step

ABREAST = 8  # features


@helper
def _add_samples(
    codes: IndexArray, count: int, samples: Samples, node: Record, ceiling: float, histograms: Array
) -> None:
    span = slice(node["start"], node["end"])
    rows = samples.rows[span]
    residuals = samples.residual[span]
    weights = samples.weight[span]
    for sample in range(len(rows)):
        row = rows[sample] & SAMPLE_BITS
        amounts = amounts_of(residuals[sample], weights[sample], ceiling)
        for column in range(ABREAST):
            if column < count:
                add_complex(histograms[column], codes[column, row], amounts)


@loop_helper
def _count(
    codes: IndexArray,
    samples: Samples,
    node: Record,
    ceiling: float,
    histograms: Array,
) -> None:
    """Add to one node's histograms for up to `ABREAST` features in one pass over its samples."""
    if len(codes) == ABREAST:  # the usual case gets a loop that is compiled for this number
        _add_samples(codes, ABREAST, samples, node, ceiling, histograms)
    else:
        _add_samples(codes, len(codes), samples, node, ceiling, histograms)


@helper
def accumulate(histogram: Array) -> None:
    """Two bins at a time, which halves the chain of additions that wait for each other."""
    total = 0j
    for pair in range(len(histogram) >> 1):
        one, other = histogram[2 * pair], histogram[2 * pair + 1]
        histogram[2 * pair] = plus(total, one)
        histogram[2 * pair + 1] = total = plus(total, plus(one, other))
    if len(histogram) & 1:
        histogram[len(histogram) - 1] += total


@loop_helper
def _subtract(whole: Array, part: Array, n_bins: int, rest: Array) -> None:
    for code in range(n_bins + 1):
        rest[code] = whole[code] - part[code]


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
def counted_of_family(nodes: RecordArray, place: int, sibling: int) -> int:
    """Of two siblings only the smaller is counted, and the other is their parent minus that one."""
    if sibling == NONE:
        return place
    one, other = nodes[min(place, sibling)], nodes[max(place, sibling)]
    is_first_larger = other["end"] - other["start"] < one["end"] - one["start"]
    return max(place, sibling) if is_first_larger else min(place, sibling)


@helper
def count_bins(work: Work, first: int, end: int, span: Record, histograms: Array) -> None:
    """Count a span's samples into empty histograms, for up to `ABREAST` dense features."""
    state, sparsity = work.state[0], work.sparsity
    for index in range(first, end):
        histogram = histograms[index]
        for code in range(work.bins.n_bins[sparsity.dense[index]] + 1):
            histogram[code] = 0
    samples, ceiling, own = work.samples[state["turn"]], state["ceiling"], histograms[first:end]
    if sparsity.dense_wide_codes.size:
        _count(sparsity.dense_wide_codes[first:end], samples, span, ceiling, own)
    else:
        _count(sparsity.dense_codes[first:end], samples, span, ceiling, own)


@helper
def complete_histograms(
    work: Work, first: int, end: int, parent: int, counted: int, rest: int
) -> None:
    """Make the `counted` histograms cumulative. Unless `rest` is NONE, put the sibling's there."""
    turn = work.state[0]["turn"]
    histograms, parents = work.histograms[turn], work.histograms[1 - turn]
    for index in range(first, end):
        column, own = work.sparsity.dense[index], histograms[counted, index]
        n_bins = work.bins.n_bins[column]
        if work.scan.columns[column]["is_ordered"]:
            accumulate(own[:n_bins])
        if rest != NONE:
            _subtract(parents[parent, index], own, n_bins, histograms[rest, index])


@helper
def _fill_histograms(work: Work, first: int, end: int, place: int, first_place: int) -> int:
    """Fill one node's histograms for the dense features from `first` to `end`. Returns their place.

    Those of two siblings are both filled when the first is reached. If there is no room for every
    node's histograms, the nodes use the first place in turn. `first_place` is that of the part's
    first node.
    """
    _, _, nodes, _ = this_level(work)
    state, node = work.state[0], nodes[place]
    histograms = work.histograms[state["turn"]]
    are_kept = len(nodes) <= len(histograms)
    sibling = node["sibling"] if are_kept and state["has_parents"] else NONE
    own, other = (place, sibling) if are_kept else (0, 0)
    if state["levels_left"] == 1:  # none will be a parent, and two places stay in the cache
        own, other = first_place + int(NONE < sibling < place), first_place + 1
    if NONE < sibling < place:
        return own
    smaller = counted_of_family(nodes, place, sibling)
    counted, rest = (own, other) if smaller == place else (other, own)
    count_bins(work, first, end, nodes[smaller], histograms[counted])
    complete_histograms(
        work, first, end, node["parent"], counted, NONE if sibling == NONE else rest
    )
    return own


@helper
def split_by_histogram(
    work: Work, part: int, place: int, column: int, histogram: Array, missing: complex
) -> None:
    """Write a feature's best split in one node into its candidate, which must have been reset."""
    parameters, scan, nodes, _ = this_level(work)
    node, feature, candidate = nodes[place], scan.columns[column], scan.candidates[place, column]
    if feature["is_corrected"]:
        compare_bins_with_chance(work, part, place, column, histogram)
    if candidate["discount"] == 1 and not scan.traces.size:
        return  # it did not beat chance, so only an explanation needs its split
    if feature["n_categories"]:
        at, scratch = first_code(feature, node, place), category_scratch(work, part)
        count, known = _tabulate(histogram, work.bins.low[column], scan.codes[at:], scratch)
        if count > 1:
            candidate["count"], sides = count, scan.sides[at : at + count]
            best_subsets(parameters, node, sides, known, known, scratch, candidate)
    elif len(histogram) > 1:
        scores = work.scratch.by_bin[part][: len(histogram)]
        to_beat, trace = work.scratch.to_beat[part], scan.traces[column]
        best_cut(parameters, node, histogram, missing, scores, to_beat[place], candidate, trace)
        to_beat[place] = raised_bar(work, node, candidate, to_beat[place])


@helper
def lower_bars(work: Work, part: int) -> None:
    """Before a part's first `split_by_histogram` in a level, no node has a gain to beat."""
    for place in range(work.state[0]["n_nodes"]):
        work.scratch.to_beat[part, place] = NO_SPLIT


@helper
def split_features(work: Work, part: int, place: int, first: int, end: int, filled: Array) -> None:
    """Write one node's candidates for a range of the dense features, from its histograms."""
    for index in range(first, end):
        column = work.sparsity.dense[index]
        reset_candidate(work.scan.candidates[place, column])
        histogram, n_bins = filled[index], work.bins.n_bins[column]
        split_by_histogram(work, part, place, column, histogram[:n_bins], histogram[n_bins])


@step(BY_FEATURES)
def scan_bins(work: Work, part: int, n_parts: int) -> int:
    """Find the best split of each of the part's dense features by XGBoost's gain, in every node.

    Reads the samples, the bins and the last level's histograms.
    Writes the candidates with their categories, `scan.traces` if it is not empty, and histograms.
    """
    first, end, first_place, end_place = share_of_part(work, part, n_parts)
    lower_bars(work, part)
    first, end = work.sparsity.n_dense_before[first], work.sparsity.n_dense_before[end]
    histograms = work.histograms[work.state[0]["turn"]]
    for start in range(first, end, ABREAST):
        stop = start + ABREAST if start + ABREAST < end else end
        for place in range(first_place, end_place):
            filled = histograms[_fill_histograms(work, start, stop, place, first_place)]
            split_features(work, part, place, start, stop, filled)
    return GO_ON
