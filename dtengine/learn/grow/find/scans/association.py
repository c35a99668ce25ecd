"""ctree's test of each feature against the target, on the rows that have a value.

The statistic is (n - 1) times the sum of the squared canonical correlations of their codings.
"""

import numpy as np

from dtengine.learn.grow.find.scans.categories import CategoryScratch, tabulate
from dtengine.learn.grow.find.scans.tails import log_chi_square_tail
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import varies
from dtengine.learn.grow.records import SAMPLE_BITS, Record, Samples, Scan, SplitParameters
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    kernel,
)


@helper
def _between(
    sums: FloatArray, weights: FloatArray, count: int, total: float, weight: float
) -> float:
    """The sum of squares between groups."""
    squares = 0.0
    for group in range(count):
        if weights[group] > 0:
            squares += (sums[group] - total / weight * weights[group]) ** 2 / weights[group]
    return squares


@helper
def _spread(node_items: IndexArray, samples: Samples) -> float:
    """The target's sum of squares."""
    weight = total = squares = 0.0
    for item in node_items:
        residual = samples.residual[item & SAMPLE_BITS]
        own = samples.weight[item & SAMPLE_BITS]
        weight = weight + own
        total = total + own * residual
        squares = squares + own * residual**2
    return squares - total * total / weight


@helper
def _of_numbers(
    parameters: SplitParameters,
    node_items: IndexArray,
    values: FloatArray,
    samples: Samples,
    scratch: CategoryScratch,
    test: Record,
) -> None:
    """Write the statistic and degrees of freedom of an ordered feature into `test`."""
    first, end = 0, len(node_items)  # infinities have no place in a correlation
    while first < end and np.isinf(values[samples.rows[node_items[first] & SAMPLE_BITS]]):
        first += 1
    while first < end and np.isinf(values[samples.rows[node_items[end - 1] & SAMPLE_BITS]]):
        end -= 1
    node_items = node_items[first:end]
    if not varies(node_items):
        return
    low = values[samples.rows[node_items[0] & SAMPLE_BITS]]
    high = values[samples.rows[node_items[-1] & SAMPLE_BITS]]
    middle = values[samples.rows[node_items[len(node_items) // 2] & SAMPLE_BITS]]
    scale = 1 / (high / 2 - low / 2)
    sums, weights = scratch.left, scratch.known
    for label in range(len(sums)):
        sums[label] = weights[label] = 0.0
    weight = total = squares = products = residuals = 0.0
    for item in node_items:
        sample = item & SAMPLE_BITS
        own = samples.weight[sample]
        value = (values[samples.rows[sample] & SAMPLE_BITS] - middle) * scale
        weight = weight + own
        total = total + own * value
        squares = squares + own * value * value
        if parameters.by_class:
            sums[int(samples.outcome[sample])] += own * value
            weights[int(samples.outcome[sample])] += own
        else:
            products += own * value * samples.residual[sample]
            residuals += own * samples.residual[sample]
    explained, test["freedom"] = 0.0, -1.0 if parameters.by_class else 1.0
    if parameters.by_class:
        explained = _between(sums, weights, len(sums), total, weight)
        for amount in weights:
            test["freedom"] += amount > 0
    else:
        spread = _spread(node_items, samples)
        explained = (products - total * residuals / weight) ** 2 / spread if spread > 0 else 0.0
    test["statistic"] = (weight - 1) * explained / (squares - total * total / weight)


@helper
def _of_categories(
    parameters: SplitParameters,
    node_items: IndexArray,
    count: int,
    weight: float,
    samples: Samples,
    scratch: CategoryScratch,
    test: Record,
) -> None:
    """The same for a categorical feature, whose table `tabulate` must have put in `scratch`."""
    share, n_present = 0.0, 0
    for label in range(len(scratch.known)):
        total = scratch.known[label]
        between = _between(scratch.sums[:, label], scratch.weight, count, total, weight)
        whole = total if parameters.by_class else _spread(node_items, samples)
        if whole > 0:
            share, n_present = share + between / whole, n_present + 1
    test["statistic"] = (weight - 1) * share
    test["freedom"] = (count - 1) * (n_present - 1 if parameters.by_class else 1)


@kernel
def scan_tests(
    parameters: SplitParameters,
    scan: Scan,
    nodes: RecordArray,
    samples: Samples,
    first: int,
    end: int,
    X: FloatArray,
    scratch: CategoryScratch,
    tests: RecordArray,
) -> None:
    """Test each feature from `first` to `end` against the target, in every node.

    Reads `scan.items`, `samples` and `X` (features × rows).
    Writes the statistic, degrees of freedom and log p into `tests` (nodes × features).
    Requires `tests` to be zero. It resets categorical candidates, so it must run before their scan.
    """
    for place in range(len(nodes)):
        for column in range(first, end):
            node = nodes[place]
            test = tests[place, column]
            items = scan.items[column]
            node_items = items[node["start"] : known_end(items, node)]
            if scan.columns[column]["is_ordered"]:
                _of_numbers(parameters, node_items, X[column], samples, scratch, test)
            else:
                count, weight, _ = tabulate(
                    scan, node, place, column, samples, parameters.by_class, scratch
                )
                if count > 1:
                    _of_categories(parameters, node_items, count, weight, samples, scratch, test)
            test["log_p"] = log_chi_square_tail(test["statistic"], test["freedom"])
