"""The best threshold between a column's bins, for gradient boosting on many rows.

A bin is a complex number, so that one addition serves both sums: its rows' weighted residuals, and
as the imaginary part their weight. Weights are rounded to the last digit of a `ceiling` above their
sum. They then add and subtract exactly, and a bin is empty just when it weighs nothing.
"""

from dtengine.learn.grow.impurity import newton_score, offer_cut, withdraw
from dtengine.learn.grow.records import ENTRY, MISSING_BIN, Record, Samples, Scan, SplitParameters
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, helper, loop_helper, unchecked_kernel

ABREAST = 4  # columns
LAST_DIGIT = 2.0**-52


@loop_helper
def _count(codes: Array, samples: Samples, node: Record, ceiling: float, histograms: Array) -> None:
    """Of a few columns, which share the work of fetching an entry."""
    for column in range(len(codes)):
        for code in range(MISSING_BIN + 1):
            histograms[column, code] = 0
    mine, least = slice(node["start"], node["end"]), ceiling * LAST_DIGIT
    rows, residuals, weights = samples.rows[mine], samples.residual[mine], samples.weight[mine]
    for entry in range(len(rows)):
        row, weight = rows[entry] & ENTRY, weights[entry]
        rounded = (weight if weight > least else least) + ceiling - ceiling
        amounts = complex(residuals[entry] * weight, rounded)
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
    rules: SplitParameters,
    node: Record,
    weight: float,
    histogram: Array,
    candidate: Record,
    trace: Array,
) -> None:
    """As `scan_cuts_by_gradient` does, with a bin in place of an entry."""
    total, gaps, bar = node["total"], histogram[MISSING_BIN], -1.0
    before, is_traced = total * total / (weight + rules.ridge), len(trace) > 0
    for missing_go_left in range(1 + int(gaps.imag > 0)):
        left, last = gaps if missing_go_left else 0j, NONE
        for code in range(MISSING_BIN):
            if not histogram[code].imag:
                continue
            if last != NONE:
                after = newton_score(
                    rules, left.real, left.imag, total, weight, -1.0 if is_traced else bar
                )
                if is_traced and after >= 0 and not trace[last] > after - before:
                    trace[last] = after - before
                if after > bar:
                    bar = after + node["tolerance"] * weight
                    offer_cut(candidate, after - before, last, code)
            left, last = left + histogram[code], code


@unchecked_kernel
def scan_bins(
    rules: SplitParameters,
    scan: Scan,
    nodes: Array,
    samples: Samples,
    first: int,
    end: int,
    codes: Array,
    ceiling: float,
    parents: Array,
    histograms: Array,
) -> None:
    """Histograms are nodes × columns × bins. If there is only one, the nodes take turns at it.

    Of two children, the larger has what the smaller leaves of their parent's.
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
            part = histograms[smaller * are_kept]
            if not is_second:
                _count(codes[start:stop], samples, nodes[smaller], ceiling, part[start:stop])
            weight = 0.0  # as rounded
            for column in range(start, stop):
                if scan.columns[column]["slot"] != NONE:
                    continue
                if sibling > place:
                    rest = histograms[place + sibling - smaller, column]
                    _subtract(parents[node["parent"], column], part[column], rest)
                mine, candidate = (
                    histograms[place * are_kept, column],
                    scan.candidates[place, column],
                )
                weight = weight or _weight_of(mine)
                _best_cut(rules, node, weight, mine, withdraw(candidate), scan.traces[column])
