"""C5.0-style grouping: the branches of a multiway split are merged where that raises its ratio."""

import numpy as np

from dtengine.learn.grow.candidates import NO_SPLIT, Groups
from dtengine.learn.grow.level import ENTRY, GAP
from dtengine.learn.scans.shared import Scan, xlogx
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import SUBSET
from dtengine.runtime.compiled import Array, helper, kernel

# A node with more categories than this keeps the best two groups, since merging is cubic.
MOST_MERGED = 24


def _bits_to_name_groupings() -> Array:
    """[categories, groups]: log₂ of Stirling's number of the second kind."""
    ways = np.zeros((MOST_MERGED + 1, MOST_MERGED + 1))
    ways[0, 0] = 1
    for count in range(1, MOST_MERGED + 1):
        ways[count, 1:] = ways[count - 1, 1:] * np.arange(1, MOST_MERGED + 1) + ways[count - 1, :-1]
    return np.log2(np.maximum(ways, 1))


GROUPING_BITS = _bits_to_name_groupings()


@helper
def _weighted_entropy(table: Array, one: int, other: int) -> float:
    """Weight × entropy of two groups together, or of one if they are the same."""
    total = weight = 0.0
    for label in range(table.shape[1]):
        amount = table[one, label] + (table[other, label] if other != one else 0.0)
        total -= xlogx(amount)
        weight += amount
    return total + xlogx(weight)


@kernel
def merge_groups(
    scan: Scan, groups: Groups, bits: Array, table: Array, totals: Array, owner: Array
) -> None:
    """Improve on the two groups that `scan_subsets` left. `totals` is weight, size and entropy."""
    column, items, entries, nodes, rules, offers, (split_info, n_choices) = scan
    weight, size, entropy = totals[0], totals[1], totals[2]
    for node in range(len(nodes.weight)):
        sides = groups.sides[groups.start[node] : groups.start[node + 1]]
        count, whole = len(sides), nodes.weight[node]
        if count < 3:
            continue
        if count > MOST_MERGED:
            n_choices[column, node] = 2.0 ** (count - 1 if count < 1000 else 999)
            continue
        for group in range(count + 1):  # the last is for all the known rows
            weight[group], size[group], owner[group] = 0.0, 0.0, group
            for label in range(table.shape[1]):
                table[group, label] = 0.0
        group, previous = -1, -1
        for item in items[entries.bounds[node] : entries.bounds[node + 1]]:
            if item < GAP:
                group += item >> 32 != previous
                previous, entry = item >> 32, item & ENTRY
                for row in (group, count):
                    table[row, int(entries.outcome[entry])] += entries.weight[entry]
                    weight[row] += entries.weight[entry]
                size[group] += entries.size[entry]
        for group in range(count + 1):
            entropy[group] = _weighted_entropy(table, group, group)

        best, offers.score[column, node] = -np.inf, NO_SPLIT
        for n_groups in range(count, 1, -1):
            gain, info, n_large = entropy[count], -xlogx(1 - weight[count] / whole), 0
            least_loss, keeper, merged = np.inf, 0, 0
            for one in range(count):
                if owner[one] != one:
                    continue
                gain -= entropy[one]
                info -= xlogx(weight[one] / whole)
                n_large += size[one] >= rules.min_leaf - SIZE_SLACK
                for other in range(one + 1, count):
                    if owner[other] == other:
                        loss = _weighted_entropy(table, one, other) - entropy[one] - entropy[other]
                        if loss < least_loss - 1e-9:
                            least_loss, keeper, merged = loss, one, other
            ratio = (gain - bits[count, n_groups]) / whole / info
            # Groups that can merge without loss always do.
            if n_large >= 2 and ratio > best - 1e-9 and (least_loss > 1e-9 or n_groups == 2):
                best = ratio
                offers.score[column, node] = gain / whole if gain > 0 else 0.0
                offers.kind[column, node], split_info[column, node] = SUBSET, info
                n_choices[column, node] = 2.0 ** bits[count, n_groups]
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
