"""CHAID's search: it merges a feature's most similar categories, then tests the groups that remain.

Numeric features arrive as ordered bins from `prepare.deciles`. `find.significance` calls the
kernel, and applies the Bonferroni adjustment that it counts.
"""

import math

import numpy as np

from dtengine.learn.grow.find.scans.chaid_tests import (
    Groups,
    bound_for_pair,
    run_test,
    run_test_of_pair,
)
from dtengine.learn.grow.impurity import first_code, reset_candidate
from dtengine.learn.grow.records import (
    MISSING_RANK,
    SAMPLE_BITS,
    Record,
    Samples,
    Scan,
    SplitParameters,
)
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import INTERVALS, NONE, SUBSET
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    kernel,
)

MAX_GROUPS = 100
TIE = 1e-9  # between two logarithms of p
# Why two groups were merged.
ALIKE, TOO_SMALL, TOO_MANY = 1, 2, 3


@helper
def _tabulate(
    parameters: SplitParameters,
    node_items: IndexArray,
    samples: Samples,
    groups: Groups,
    codes: IndexArray,
) -> int:
    """Make each category in a node its own group, and list it in `codes`. Returns their number."""
    count, previous = 0, -1
    for item in node_items:
        if item >> 32 != previous:
            previous = item >> 32
            if item < MISSING_RANK:
                codes[count] = previous
            groups.weight[count] = 0.0
            groups.size[count] = 0.0
            groups.owner[count] = count
            for label in range(groups.table.shape[1]):
                groups.table[count, label] = 0.0
            count += 1
        sample, sums = item & SAMPLE_BITS, groups.table[count - 1]
        weight = samples.weight[sample]
        groups.weight[count - 1] += weight
        groups.size[count - 1] += samples.size[sample]
        if parameters.by_class:
            sums[int(samples.outcome[sample])] += weight
        else:
            sums[0] += weight * samples.residual[sample]
            sums[1] += weight * samples.residual[sample] ** 2
    return count


@helper
def _compare(
    parameters: SplitParameters, groups: Groups, one: int, first: int, count: int, n_ordered: int
) -> None:
    """Write into `groups.likeness` a bound for group `one` with each group from `first` on.

    The first `n_ordered` categories may merge only with their neighbours.
    """
    for other in range(first, count):
        if other == one or groups.owner[other] != other:
            continue
        low, high, may_merge = min(one, other), max(one, other), True
        for between in range(low + 1, high if high < n_ordered else 0):
            may_merge = may_merge and groups.owner[between] != between
        likeness = bound_for_pair(parameters, groups, low, high) if may_merge else np.nan
        groups.likeness[low, high] = likeness
        if likeness > groups.highest[low]:
            groups.highest[low] = likeness


@helper
def _most_alike(
    parameters: SplitParameters, groups: Groups, count: int, needed: int
) -> tuple[int, int]:
    """The pair of groups with the largest p-value. It includes `needed`, unless that is NONE.

    A pair is tested only if its bound could win, and its log p then replaces the bound.
    """
    keeper, merged, best = NONE, NONE, -np.inf
    for one in range(count if needed == NONE else needed + 1):
        if groups.owner[one] != one or (keeper != NONE and groups.highest[one] <= best + TIE):
            continue
        is_whole_row, highest = needed in (NONE, one), -np.inf
        for other in range(one + 1, count) if is_whole_row else range(needed, needed + 1):
            likeness = groups.likeness[one & SAMPLE_BITS, other & SAMPLE_BITS]
            if likeness > best + TIE or (keeper == NONE and likeness == likeness):
                likeness = run_test_of_pair(parameters, groups, one, other)
                groups.likeness[one, other] = likeness
                if keeper == NONE or likeness > best + TIE:
                    keeper, merged, best = one, other, likeness
            highest = likeness if likeness > highest else highest
        if is_whole_row:
            groups.highest[one] = highest
    return keeper, merged


@helper
def _merge(
    parameters: SplitParameters,
    groups: Groups,
    count: int,
    n_ordered: int,
    log_alpha: float,
    merges: FloatArray,
) -> int:
    """Merge groups that are alike, then those that are too small. Returns how many are left.

    `merges`, unless it is empty, receives one row for each merge.
    """
    for one in range(count):
        groups.highest[one] = -np.inf
        _compare(parameters, groups, one, one + 1, count, n_ordered)
    why, n_groups = ALIKE, count
    while n_groups > 1:
        needed = NONE
        for group in range(count if why == TOO_SMALL else 0):
            least = parameters.min_leaf - SIZE_SLACK if needed == NONE else groups.size[needed]
            needed = (
                group if groups.owner[group] == group and groups.size[group] < least else needed
            )
        if why == TOO_SMALL and needed == NONE:
            if n_groups <= MAX_GROUPS:
                break
            why = TOO_MANY
        if why == TOO_MANY and n_groups <= MAX_GROUPS:
            break
        keeper, merged = _most_alike(parameters, groups, count, integer(needed))
        likeness = groups.likeness[keeper, merged]
        if why == ALIKE and (n_groups == 2 or not likeness > log_alpha):
            why = TOO_SMALL
            continue
        if len(merges):
            step = merges[count - n_groups]
            step[0], step[1], step[2], step[3] = why, keeper, merged, likeness
        for label in range(groups.table.shape[1]):
            groups.table[keeper, label] += groups.table[merged, label]
        groups.weight[keeper] += groups.weight[merged]
        groups.size[keeper] += groups.size[merged]
        for category in range(count):
            if groups.owner[category] == merged:
                groups.owner[category] = keeper
        for group in range(merged):
            groups.likeness[group, merged] = np.nan
        _compare(parameters, groups, integer(keeper), integer(0), count, n_ordered)
        n_groups -= 1
    return n_groups


@helper
def _log_choose(n: int, k: int) -> float:
    if not 0 <= k <= n:
        return -np.inf
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@helper
def _log_ways(count: int, n_groups: int, n_ordered: int, ways: FloatArray) -> float:
    """The log of the number of ways to merge `count` categories into `n_groups` groups."""
    if n_ordered == count:
        return _log_choose(count - 1, n_groups - 1)
    if n_ordered:
        joined = math.log(n_groups) + _log_choose(count - 2, n_groups - 1)
        return np.logaddexp(_log_choose(count - 2, n_groups - 2), joined)
    # Stirling's numbers, a row at a time. Dividing each row by the groups keeps them within range.
    for number in range(n_groups + 1):
        ways[number] = 1.0 if number == 1 else 0.0
    for _ in range(count - 1):
        for number in range(n_groups, 0, -1):
            ways[number] = (number * ways[number] + ways[number - 1]) / n_groups
    return math.log(ways[n_groups]) + (count - 1) * math.log(n_groups)


@helper
def _write_candidate(
    groups: Groups,
    count: int,
    n_known: int,
    is_ordered: bool,
    codes: IndexArray,
    sides: IndexArray,
    candidate: Record,
) -> int:
    """Write the groups into `candidate`, `sides` and `groups.members`. Returns their number."""
    n_groups = 0
    for category in range(count):
        side = n_groups if groups.owner[category] == category else sides[groups.owner[category]]
        if side == n_groups:
            groups.members[n_groups] = category
            n_groups += 1
        if category < n_known:
            sides[category] = side
        else:
            candidate["gap_side"] = side
    candidate["kind"] = SUBSET
    candidate["count"] = n_known
    candidate["n_branches"] = n_groups
    if is_ordered:
        candidate["kind"], candidate["count"] = INTERVALS, 0
        for category in range(1, n_known):
            if sides[category] != sides[category - 1]:
                codes[candidate["count"]] = codes[category - 1]
                candidate["count"] += 1
    return n_groups


@kernel
def scan_groups(
    parameters: SplitParameters,
    scan: Scan,
    nodes: RecordArray,
    samples: Samples,
    first: int,
    end: int,
    log_alpha: float,
    groups: Groups,
    tests: RecordArray,
    merges: FloatArray,
) -> None:
    """Merge and test the categories of each feature from `first` to `end`, in every node.

    Reads `scan.items` and `samples`.
    Writes the candidates, `scan.codes`, `scan.sides` and `tests` (nodes × features). `merges` is
    features × steps × (why, one, other, log p), and has no steps unless they are wanted.
    Requires `tests` to be zero, and room in `groups` for the most categories plus one.
    """
    for place in range(len(nodes)):
        for column in range(first, end):
            node = nodes[place]
            feature = scan.columns[column]
            test = tests[place, column]
            candidate = reset_candidate(scan.candidates[place, column])
            at = first_code(feature, node, place)
            node_items = scan.items[column, node["start"] : node["end"]]
            count = _tabulate(parameters, node_items, samples, groups, scan.codes[at:])
            n_known = count - integer(node_items[len(node_items) - 1] >= MISSING_RANK)
            n_ordered = n_known if feature["is_ordered"] else 0
            if _merge(parameters, groups, count, n_ordered, log_alpha, merges[column]) < 2:
                continue
            listed = scan.codes[at:], scan.sides[at:]
            n_groups = _write_candidate(
                groups, count, n_known, n_ordered > 0, listed[0], listed[1], candidate
            )
            statistic, freedom, within, log_p, decrease = run_test(parameters, groups, n_groups)
            test["statistic"] = statistic
            test["freedom"] = freedom
            test["freedom_within"] = within
            test["log_p"], candidate["score"] = log_p, decrease / node["weight"]
            test["log_ways"] = _log_ways(count, n_groups, n_ordered, groups.ways)
