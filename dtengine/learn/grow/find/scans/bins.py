"""The best threshold between a feature's bins, for gradient boosting on many rows.

A bin is a complex number, so that one addition serves both sums: its rows' weighted residuals, and
as the imaginary part their weight. Weights are rounded to the last digit of a `ceiling` above their
sum. They then add and subtract exactly, and a bin is empty just when it weighs nothing.
"""

from dtengine.learn.grow.impurity import newton_score, record_cut, reset_candidate
from dtengine.learn.grow.records import (
    MISSING_BIN,
    SAMPLE_BITS,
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
    loop_helper,
    unchecked_kernel,
)

ABREAST = 4  # columns
LAST_DIGIT = 2.0**-52


@loop_helper
def _count(
    codes: IndexArray, samples: Samples, node: Record, ceiling: float, histograms: Array
) -> None:
    """Fill one node's histograms for up to `ABREAST` features in one pass over its samples."""
    for column in range(len(codes)):
        for code in range(MISSING_BIN + 1):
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
def _subtract(whole: Array, part: Array, rest: Array) -> None:
    for code in range(len(rest)):
        rest[code] = whole[code] - part[code]


@helper
def _weight_of(histogram: Array) -> float:
    weight = 0.0
    for code in range(len(histogram)):
        weight += histogram[code].imag
    return weight


@loop_helper
def _best_cut(
    parameters: SplitParameters,
    node: Record,
    weight: float,
    histogram: Array,
    candidate: Record,
    trace: FloatArray,
) -> None:
    """As `scan_cuts_by_gradient` does, with a bin in place of a sample."""
    total, missing, bar = node["total"], histogram[MISSING_BIN], -1.0
    before = total * total / (weight + parameters.ridge)
    is_traced = len(trace) > 0
    for missing_go_left in range(1 + int(missing.imag > 0)):
        left, last = missing if missing_go_left else 0j, NONE
        for code in range(MISSING_BIN):
            if not histogram[code].imag:
                continue
            if last != NONE:
                after = newton_score(
                    parameters, left.real, left.imag, total, weight, -1.0 if is_traced else bar
                )
                if is_traced and after >= 0 and not trace[last] > after - before:
                    trace[last] = after - before
                if after > bar:
                    bar = after + node["tolerance"] * weight
                    record_cut(candidate, after - before, last, code)
            left, last = left + histogram[code], code


@unchecked_kernel
def scan_bins(
    parameters: SplitParameters,
    scan: Scan,
    nodes: RecordArray,
    samples: Samples,
    first: int,
    end: int,
    codes: IndexArray,
    ceiling: float,
    parents: Array,
    histograms: Array,
) -> None:
    """Find each binned feature's best threshold by XGBoost's gain, in every node.

    Reads `samples`, `codes` (features × rows) and `parents`, the last level's histograms, which may
    be empty. Of two siblings only the smaller is counted: the other is the parent minus that one.
    Writes the candidates, `scan.traces` if it is not empty, and `histograms`.
    Requires `histograms` to be nodes × features × bins, or to have one node's room, which the nodes
    then use in turn. `ceiling` must be a power of two above the total weight.
    """
    are_kept = len(histograms) == len(nodes)
    for start in range(first, end, ABREAST):
        stop = start + ABREAST if start + ABREAST < end else end
        for place in range(len(nodes)):
            node = nodes[place]
            sibling = node["sibling"] if are_kept and len(parents) else NONE
            is_second, smaller = NONE < sibling < place, place
            if (
                sibling > place
                and nodes[sibling]["end"] - node["end"] < node["end"] - node["start"]
            ):
                smaller = sibling
            part = histograms[smaller if are_kept else 0]
            if not is_second:
                _count(codes[start:stop], samples, nodes[smaller], ceiling, part[start:stop])
            weight = 0.0  # as rounded
            for column in range(start, stop):
                if scan.columns[column]["slot"] != NONE:
                    continue
                if sibling > place:
                    rest = histograms[place + sibling - smaller, column]
                    _subtract(parents[node["parent"], column], part[column], rest)
                histogram = histograms[place if are_kept else 0, column]
                candidate = scan.candidates[place, column]
                weight = weight or _weight_of(histogram)
                _best_cut(
                    parameters,
                    node,
                    weight,
                    histogram,
                    reset_candidate(candidate),
                    scan.traces[column],
                )
