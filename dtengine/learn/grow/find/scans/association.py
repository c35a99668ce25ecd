"""ctree's test of each column against the target, on the rows that have a value.

The statistic is (n - 1) times the sum of the squared canonical correlations of their codings.
"""

import numpy as np

from dtengine.learn.grow.find.scans.categories import CategoryScratch, tabulate
from dtengine.learn.grow.find.scans.tails import log_chi_square_tail
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import varies
from dtengine.learn.grow.records import ENTRY, Record, Samples, Scan, SplitParameters
from dtengine.runtime.compiled import Array, helper, kernel


@helper
def _between(sums: Array, weights: Array, count: int, total: float, weight: float) -> float:
    """The sum of squares between groups."""
    squares = 0.0
    for group in range(count):
        if weights[group] > 0:
            squares += (sums[group] - total / weight * weights[group]) ** 2 / weights[group]
    return squares


@helper
def _spread(mine: Array, samples: Samples) -> float:
    """The target's sum of squares."""
    weight = total = squares = 0.0
    for item in mine:
        residual, own = samples.residual[item & ENTRY], samples.weight[item & ENTRY]
        weight, total, squares = weight + own, total + own * residual, squares + own * residual**2
    return squares - total * total / weight


@helper
def _of_numbers(
    rules: SplitParameters,
    mine: Array,
    values: Array,
    samples: Samples,
    scratch: CategoryScratch,
    test: Record,
) -> None:
    first, end = 0, len(mine)  # infinities have no place in a correlation
    while first < end and np.isinf(values[samples.rows[mine[first] & ENTRY]]):
        first += 1
    while first < end and np.isinf(values[samples.rows[mine[end - 1] & ENTRY]]):
        end -= 1
    mine = mine[first:end]
    if not varies(mine):
        return
    low, high = values[samples.rows[mine[0] & ENTRY]], values[samples.rows[mine[-1] & ENTRY]]
    middle, scale = values[samples.rows[mine[len(mine) // 2] & ENTRY]], 1 / (high / 2 - low / 2)
    sums, weights = scratch.left, scratch.known
    for label in range(len(sums)):
        sums[label] = weights[label] = 0.0
    weight = total = squares = products = residuals = 0.0
    for item in mine:
        entry = item & ENTRY
        own, value = samples.weight[entry], (values[samples.rows[entry] & ENTRY] - middle) * scale
        weight, total, squares = weight + own, total + own * value, squares + own * value * value
        if rules.by_class:
            sums[int(samples.outcome[entry])] += own * value
            weights[int(samples.outcome[entry])] += own
        else:
            products += own * value * samples.residual[entry]
            residuals += own * samples.residual[entry]
    explained, test["freedom"] = 0.0, -1.0 if rules.by_class else 1.0
    if rules.by_class:
        explained = _between(sums, weights, len(sums), total, weight)
        for amount in weights:
            test["freedom"] += amount > 0
    else:
        spread = _spread(mine, samples)
        explained = (products - total * residuals / weight) ** 2 / spread if spread > 0 else 0.0
    test["statistic"] = (weight - 1) * explained / (squares - total * total / weight)


@helper
def _of_categories(
    rules: SplitParameters,
    mine: Array,
    count: int,
    weight: float,
    samples: Samples,
    scratch: CategoryScratch,
    test: Record,
) -> None:
    share, n_present = 0.0, 0
    for label in range(len(scratch.known)):
        total = scratch.known[label]
        between = _between(scratch.sums[:, label], scratch.weight, count, total, weight)
        whole = total if rules.by_class else _spread(mine, samples)
        if whole > 0:
            share, n_present = share + between / whole, n_present + 1
    test["statistic"] = (weight - 1) * share
    test["freedom"] = (count - 1) * (n_present - 1 if rules.by_class else 1)


@kernel
def scan_tests(
    rules: SplitParameters,
    scan: Scan,
    nodes: Array,
    samples: Samples,
    first: int,
    end: int,
    X: Array,
    scratch: CategoryScratch,
    tests: Array,
) -> None:
    """It tabulates categories as the search for their split does, so it must come before that."""
    for place in range(len(nodes)):
        for column in range(first, end):
            node, test, items = nodes[place], tests[place, column], scan.items[column]
            mine = items[node["start"] : known_end(items, node)]
            if scan.columns[column]["is_ordered"]:
                _of_numbers(rules, mine, X[column], samples, scratch, test)
            else:
                count, weight, _ = tabulate(
                    scan, node, place, column, samples, rules.by_class, scratch
                )
                if count > 1:
                    _of_categories(rules, mine, count, weight, samples, scratch, test)
            test["log_p"] = log_chi_square_tail(test["statistic"], test["freedom"])
