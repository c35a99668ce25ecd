"""The best split of a feature from the histogram of its bins, for gradient boosting on many rows.

A bin is a complex number, so that one addition serves both sums: its rows' weighted residuals, and
as the imaginary part their weight. Weights are rounded to the last digit of a `ceiling` above their
sum. They then add and subtract exactly, and a bin is empty just when it weighs nothing.
"""

from dtengine.learn.grow.find.scans.categories import CategoryScratch, best_subsets
from dtengine.learn.grow.impurity import first_code, newton_score, record_cut, reset_candidate
from dtengine.learn.grow.records import (
    MISSING_BIN,
    SAMPLE_BITS,
    Bins,
    Record,
    Samples,
    Scan,
    SplitParameters,
)
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import (
    Array,
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    loop_helper,
    unchecked_kernel,
)

ABREAST = 4  # columns
# A little more than the bins need. With 256, the features' low bins would compete for cache lines.
HISTOGRAM_LENGTH = MISSING_BIN + 13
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
                histograms[column, codes[column, row]] += amounts


@helper
def _subtract(whole: Array, part: Array, n_bins: int, rest: Array) -> None:
    rest[MISSING_BIN] = whole[MISSING_BIN] - part[MISSING_BIN]
    for code in range(n_bins):
        rest[code] = whole[code] - part[code]


@helper
def _list_filled(histogram: Array, n_bins: int, listed: IndexArray) -> int:
    """List the bins that have rows, and return their number. A branch would be mispredicted."""
    count = 0
    for code in range(n_bins):
        listed[count & SAMPLE_BITS] = code
        count += int(histogram[code].imag > 0)
    return count


@helper
def _weight_of(histogram: Array, filled: IndexArray) -> float:
    weight = histogram[MISSING_BIN].imag
    for code in filled:
        weight += histogram[code].imag
    return weight


@loop_helper
def _best_cut(
    parameters: SplitParameters,
    node: Record,
    weight: float,
    histogram: Array,
    filled: IndexArray,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """As `scan_cuts_by_gradient` does, with a bin in place of a sample."""
    total, missing, margin = node["total"], histogram[MISSING_BIN], node["tolerance"] * weight
    before = total * total / (weight + parameters.ridge)
    best, bar, cut, is_traced = 0.0, -1.0, NONE, len(trace) > 0
    for missing_go_left in range(1 + int(missing.imag > 0)):
        left = missing if missing_go_left else 0j
        for position in range(len(filled) - 1):
            code = filled[position]
            left += histogram[code]
            after = newton_score(
                parameters, left.real, left.imag, total, weight, -1.0 if is_traced else bar
            )
            if is_traced and after >= 0 and not trace[code] > after - before:
                trace[code] = after - before
            if after > bar:
                best, bar, cut = after, after + margin, position
    if cut != NONE:
        record_cut(candidate, best - before, integer(filled[cut]), integer(filled[cut + 1]))


@helper
def _tabulate(histogram: Array, filled: IndexArray, scratch: CategoryScratch) -> float:
    """As `categories.tabulate` does, where each bin is a category. Returns their weight."""
    known = 0j
    for position in range(len(filled)):
        sums = histogram[filled[position]]
        scratch.sums[position, 0] = sums.real
        scratch.weight[position] = scratch.size[position] = sums.imag
        known += sums
    scratch.known[0] = known.real
    return known.imag


@helper
def _fill_histograms(
    bins: Bins,
    first: int,
    end: int,
    samples: Samples,
    nodes: RecordArray,
    place: int,
    ceiling: float,
    parents: Array,
    histograms: Array,
) -> int:
    """Fill one node's histograms for the features from `first` to `end`, and return their index.

    Of two siblings only the smaller is counted, and the other is their parent minus that one. So
    both are filled when the first is reached.
    """
    node, are_kept = nodes[place], len(histograms) == len(nodes)
    sibling = node["sibling"] if are_kept and len(parents) else NONE
    if NONE < sibling < place:
        return place
    smaller = place
    if sibling != NONE and nodes[sibling]["end"] - node["end"] < node["end"] - node["start"]:
        smaller = sibling
    part = histograms[smaller if are_kept else 0]
    codes, n_bins = bins.codes[first:end], bins.n_bins[first:end]
    _count(codes, n_bins, samples, nodes[smaller], ceiling, part[first:end])
    if sibling != NONE:
        whole, rest = parents[node["parent"]], histograms[place + sibling - smaller]
        for column in range(first, end):
            _subtract(whole[column], part[column], bins.n_bins[column], rest[column])
    return place if are_kept else 0


@unchecked_kernel
def scan_bins(
    parameters: SplitParameters,
    scan: Scan,
    nodes: RecordArray,
    samples: Samples,
    first: int,
    end: int,
    bins: Bins,
    ceiling: float,
    parents: Array,
    histograms: Array,
    listed: IndexArray,
    scratch: CategoryScratch,
) -> None:
    """Find each binned feature's best split by XGBoost's gain, in every node.

    Reads `samples`, `bins` and `parents`, the last level's histograms, which may be empty.
    Writes the candidates with their categories, `scan.traces` if it is not empty, and `histograms`.
    Requires `histograms` to be nodes × features × bins, or to have one node's room, which the nodes
    then use in turn. `ceiling` must be a power of two above the total weight. `listed` needs room
    for a feature's bins, and `scratch` for its categories.
    """
    for start in range(first, end, ABREAST):
        stop = start + ABREAST if start + ABREAST < end else end
        for place in range(len(nodes)):
            node, weight = nodes[place], 0.0  # the weight as rounded
            index = _fill_histograms(
                bins, start, stop, samples, nodes, place, ceiling, parents, histograms
            )
            for column in range(start, stop):
                feature, histogram = scan.columns[column], histograms[index, column]
                if feature["slot"] != NONE:
                    continue
                candidate = reset_candidate(scan.candidates[place, column])
                filled = listed[: _list_filled(histogram, bins.n_bins[column], listed)]
                if len(filled) < 2:
                    continue
                if not feature["n_categories"]:
                    weight = weight or _weight_of(histogram, filled)
                    trace = scan.traces[column]
                    _best_cut(parameters, node, weight, histogram, filled, candidate, trace)
                    continue
                offset, candidate["count"] = first_code(feature, node, place), len(filled)
                for position in range(len(filled)):
                    scan.codes[offset + position] = int(bins.low[column, filled[position]])
                known = _tabulate(histogram, filled, scratch)
                sides = scan.sides[offset : offset + len(filled)]
                best_subsets(parameters, node, sides, known, known, scratch, candidate)
