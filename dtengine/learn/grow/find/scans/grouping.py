"""C5.0-style grouping: merges the branches of a multiway split where that raises its gain ratio.

It runs after `categories.scan_subsets`, when `Growth.categories` is "grouped".
"""

import numpy as np

from dtengine.learn.grow.impurity import first_code, xlogx
from dtengine.learn.grow.records import (
    MISSING_RANK,
    NO_SPLIT,
    SAMPLE_BITS,
    Record,
    Samples,
    Scan,
    SplitParameters,
)
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import SUBSET
from dtengine.runtime.compiled import (
    Array,
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    unchecked_kernel,
)

# A node with more categories than this keeps the best two groups, since merging is cubic.
MAX_MERGED = 24


def _bits_to_name_groupings() -> Array:
    """[categories, groups]: log₂ of Stirling's number of the second kind."""
    ways = np.zeros((MAX_MERGED + 1, MAX_MERGED + 1))
    ways[0, 0] = 1
    for count in range(1, MAX_MERGED + 1):
        ways[count, 1:] = ways[count - 1, 1:] * np.arange(1, MAX_MERGED + 1) + ways[count - 1, :-1]
    return np.log2(np.maximum(ways, 1))


GROUPING_BITS = _bits_to_name_groupings()


@helper
def _weighted_entropy(table: FloatArray, one: int, other: int) -> float:
    """Weight × entropy of two groups together, or of one if they are the same."""
    total = weight = 0.0
    for label in range(table.shape[1]):
        amount = table[one, label] + (table[other, label] if other != one else 0.0)
        total -= xlogx(amount)
        weight += amount
    return total + xlogx(weight)


@helper
def _merge(
    parameters: SplitParameters,
    node_items: IndexArray,
    samples: Samples,
    whole: float,
    sides: IndexArray,
    bits: FloatArray,
    table: FloatArray,
    totals: FloatArray,
    owner: IndexArray,
    candidate: Record,
) -> None:
    """Merge the pair of groups that loses the least information, again and again, down to two.

    Writes the grouping with the best penalised gain ratio into `sides` and `candidate`.
    """
    weight = totals[0]
    size = totals[1]
    entropy = totals[2]
    count = len(sides)
    for group in range(count + 1):  # the last is for all the known rows
        weight[group], size[group], owner[group] = 0.0, 0.0, group
        for label in range(table.shape[1]):
            table[group, label] = 0.0
    group, previous = -1, -1
    for item in node_items:
        if item < MISSING_RANK:
            group += int(item >> 32 != previous)
            previous, sample = item >> 32, item & SAMPLE_BITS
            for row in (group, count):
                table[row, int(samples.outcome[sample])] += samples.weight[sample]
                weight[row] += samples.weight[sample]
            size[group] += samples.size[sample]
    for group in range(count + 1):
        entropy[group] = _weighted_entropy(table, group, group)

    best, candidate["score"] = -np.inf, NO_SPLIT
    for n_groups in range(count, 1, -1):
        gain = entropy[count]
        info = -xlogx(1 - weight[count] / whole)
        n_large = 0
        least_loss, keeper, merged = np.inf, 0, 0
        for one in range(count):
            if owner[one] != one:
                continue
            gain -= entropy[one]
            info -= xlogx(weight[one] / whole)
            n_large += size[one] >= parameters.min_leaf - SIZE_SLACK
            for other in range(one + 1, count):
                if owner[other] == other:
                    loss = _weighted_entropy(table, one, other) - entropy[one] - entropy[other]
                    if loss < least_loss - 1e-9:
                        least_loss, keeper, merged = loss, one, other
        ratio = (gain - bits[count, n_groups]) / whole / info
        # Groups that can merge without loss always do.
        if n_large >= 2 and ratio > best - 1e-9 and (least_loss > 1e-9 or n_groups == 2):
            best = ratio
            candidate["score"] = gain / whole if gain > 0 else 0.0
            candidate["kind"], candidate["split_info"] = SUBSET, info
            candidate["n_choices"] = 2.0 ** bits[count, n_groups]
            n_sides = 0
            for category in range(count):
                is_first = owner[category] == category
                sides[category] = n_sides if is_first else sides[owner[category]]
                n_sides += is_first
        for label in range(table.shape[1]):
            table[keeper, label] += table[merged, label]
        weight[keeper] += weight[merged]
        size[keeper] += size[merged]
        entropy[keeper] = _weighted_entropy(table, keeper, keeper)
        for category in range(count):
            if owner[category] == merged:
                owner[category] = keeper


@unchecked_kernel
def merge_groups(
    parameters: SplitParameters,
    scan: Scan,
    nodes: RecordArray,
    samples: Samples,
    first: int,
    end: int,
    bits: FloatArray,
    table: FloatArray,
    totals: FloatArray,
    owner: IndexArray,
) -> None:
    """Replace each split into two groups by the best split into any number of groups.

    Reads `scan.items`, `samples`, and `bits`, which is `GROUPING_BITS`.
    Writes the candidates and `scan.sides` of the features from `first` to `end`.
    Requires `scan_subsets` to have run. `table`, `totals` (weight, size and entropy) and `owner`
    are scratch space for `MAX_MERGED + 1` groups.
    """
    for place in range(len(nodes)):
        for column in range(first, end):
            node = nodes[place]
            feature = scan.columns[column]
            candidate = scan.candidates[place, column]
            count = int(candidate["count"]) if feature["n_categories"] else 0
            if count > MAX_MERGED:
                candidate["n_choices"] = 2.0 ** (count - 1 if count < 1000 else 999)
            elif count > 2:
                node_items = scan.items[feature["slot"], node["start"] : node["end"]]
                sides = scan.sides[first_code(feature, node, place) :][:count]
                _merge(
                    parameters,
                    node_items,
                    samples,
                    node["weight"],
                    sides,
                    bits,
                    table,
                    totals,
                    owner,
                    candidate,
                )
