"""CHAID's merging of a column's categories, and its test of the groups that are left."""

import math
from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.find.scans.tails import log_chi_square_tail, log_f_tail
from dtengine.learn.grow.impurity import first_code, withdraw
from dtengine.learn.grow.records import ENTRY, GAP, Record, Samples, Scan, SplitParameters
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import INTERVALS, NONE, SUBSET
from dtengine.runtime.compiled import Array, helper, integer, kernel

MAX_GROUPS = 100
TIE = 1e-9  # between two logarithms of p
ROUNDING = 1e-12
# Why two groups were merged.
ALIKE, TOO_SMALL, TOO_MANY = 1, 2, 3


class Groups(NamedTuple):
    """Room for the categories of one node. The gaps are the last."""

    table: Array  # groups × classes; for a quantity the sum of residuals and of their squares
    weight: Array
    size: Array
    owner: Array  # the group that each category is in, which goes by its first
    members: Array  # the groups of one test
    likeness: Array  # groups × groups: the log p of a pair, or NaN if it may not merge
    ways: Array


@helper
def _test(
    rules: SplitParameters, groups: Groups, count: int
) -> tuple[float, float, float, float, float]:
    """Of the first members: χ² or F, its degrees of freedom, log p, and the fall in impurity."""
    table, members, weight = groups.table, groups.members[:count], 0.0
    for group in members:
        weight += groups.weight[group]
    statistic, fall, n_present = 0.0, 0.0, 0
    for label in range(table.shape[1] if rules.by_class else 1):
        total = between = 0.0
        for group in members:
            total += table[group, label]
        for group in members:
            own = groups.weight[group]
            between += (table[group, label] - own * total / weight) ** 2 / own
        fall += between
        if rules.by_class and total > 0:
            statistic, n_present = statistic + between * weight / total, n_present + 1
    if rules.by_class:
        freedom = (count - 1.0) * (n_present - 1)
        return statistic, freedom, 0.0, log_chi_square_tail(statistic, freedom), fall
    squares = within = 0.0
    for group in members:
        squares += table[group, 1]
        within += table[group, 1] - table[group, 0] ** 2 / groups.weight[group]
    if fall > squares * ROUNDING and weight > count:
        is_exact = within <= squares * ROUNDING
        statistic = np.inf if is_exact else fall / (count - 1) / (within / (weight - count))
    log_p = log_f_tail(statistic, count - 1.0, weight - count)
    return statistic, count - 1.0, weight - count, log_p, fall


@helper
def _tabulate(
    rules: SplitParameters, mine: Array, samples: Samples, groups: Groups, codes: Array
) -> int:
    count, previous = 0, -1
    for item in mine:
        if item >> 32 != previous:
            previous = item >> 32
            if item < GAP:
                codes[count] = previous
            groups.weight[count], groups.size[count], groups.owner[count] = 0.0, 0.0, count
            for label in range(groups.table.shape[1]):
                groups.table[count, label] = 0.0
            count += 1
        entry, sums = item & ENTRY, groups.table[count - 1]
        weight = samples.weight[entry]
        groups.weight[count - 1] += weight
        groups.size[count - 1] += samples.size[entry]
        if rules.by_class:
            sums[int(samples.outcome[entry])] += weight
        else:
            sums[0] += weight * samples.residual[entry]
            sums[1] += weight * samples.residual[entry] ** 2
    return count


@helper
def _compare(
    rules: SplitParameters, groups: Groups, one: int, first: int, count: int, n_ordered: int
) -> None:
    """A group with those from `first` on. The first `n_ordered` pair only with neighbours."""
    for other in range(first, count):
        low, high = (one, other) if one < other else (other, one)
        may_merge = other != one and groups.owner[other] == other
        for between in range(low + 1, high if may_merge and high < n_ordered else 0):
            may_merge = may_merge and groups.owner[between] != between
        groups.members[0], groups.members[1] = low, high
        groups.likeness[low, high] = _test(rules, groups, integer(2))[3] if may_merge else np.nan


@helper
def _most_alike(groups: Groups, count: int, needed: int) -> tuple[int, int]:
    """Of all pairs, or of those with the group that is `needed`."""
    keeper, merged, best = NONE, NONE, -np.inf
    for one in range(count):
        for other in range(one + 1, count if groups.owner[one] == one else 0):
            likeness = groups.likeness[one, other]
            is_pair = groups.owner[other] == other and likeness == likeness
            if (
                is_pair
                and needed in (NONE, one, other)
                and (keeper == NONE or likeness > best + TIE)
            ):
                keeper, merged, best = one, other, likeness
    return keeper, merged


@helper
def _merge(
    rules: SplitParameters,
    groups: Groups,
    count: int,
    n_ordered: int,
    log_alpha: float,
    merges: Array,
) -> int:
    """Returns the number of groups that are left. `merges`, unless empty, gets a row for each."""
    for one in range(count):
        _compare(rules, groups, one, one + 1, count, n_ordered)
    why, n_groups = ALIKE, count
    while n_groups > 1:
        needed = NONE
        for group in range(count if why == TOO_SMALL else 0):
            least = rules.min_leaf - SIZE_SLACK if needed == NONE else groups.size[needed]
            needed = (
                group if groups.owner[group] == group and groups.size[group] < least else needed
            )
        if why == TOO_SMALL and needed == NONE:
            if n_groups <= MAX_GROUPS:
                break
            why = TOO_MANY
        if why == TOO_MANY and n_groups <= MAX_GROUPS:
            break
        keeper, merged = _most_alike(groups, count, integer(needed))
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
        _compare(rules, groups, integer(keeper), integer(0), count, n_ordered)
        n_groups -= 1
    return n_groups


@helper
def _log_choose(n: int, k: int) -> float:
    if not 0 <= k <= n:
        return -np.inf
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@helper
def _log_ways(count: int, n_groups: int, n_ordered: int, ways: Array) -> float:
    """Of making so many groups of so many categories."""
    if n_ordered == count:
        return _log_choose(count - 1, n_groups - 1)
    if n_ordered:
        joined = math.log(n_groups) + _log_choose(count - 2, n_groups - 1)
        return np.logaddexp(_log_choose(count - 2, n_groups - 2), joined)
    for number in range(n_groups + 1):  # Stirling's numbers, a row at a time
        ways[number] = 0.0 if number == 1 else -np.inf
    for seen in range(2, count + 1):
        for number in range(seen if seen < n_groups else n_groups, 1, -1):
            ways[number] = np.logaddexp(ways[number] + math.log(number), ways[number - 1])
    return ways[n_groups]


@helper
def _offer(
    groups: Groups,
    count: int,
    n_known: int,
    is_ordered: bool,
    codes: Array,
    sides: Array,
    candidate: Record,
) -> int:
    """Number the groups, which become the members. Returns how many there are."""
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
    candidate["kind"], candidate["count"], candidate["n_branches"] = SUBSET, n_known, n_groups
    if is_ordered:
        candidate["kind"], candidate["count"] = INTERVALS, 0
        for category in range(1, n_known):
            if sides[category] != sides[category - 1]:
                codes[candidate["count"]] = codes[category - 1]
                candidate["count"] += 1
    return n_groups


@kernel
def scan_groups(
    rules: SplitParameters,
    scan: Scan,
    nodes: Array,
    samples: Samples,
    first: int,
    end: int,
    log_alpha: float,
    groups: Groups,
    tests: Array,
    merges: Array,
) -> None:
    """`merges` is columns × steps × (why, one, other, log p), with no steps unless it is wanted."""
    for place in range(len(nodes)):
        for column in range(first, end):
            node, described, test = nodes[place], scan.columns[column], tests[place, column]
            candidate, at = (
                withdraw(scan.candidates[place, column]),
                first_code(described, node, place),
            )
            mine = scan.items[column, node["start"] : node["end"]]
            count = _tabulate(rules, mine, samples, groups, scan.codes[at:])
            n_known = count - integer(mine[len(mine) - 1] >= GAP)
            n_ordered = n_known if described["is_ordered"] else 0
            if _merge(rules, groups, count, n_ordered, log_alpha, merges[column]) < 2:
                continue
            listed = scan.codes[at:], scan.sides[at:]
            n_groups = _offer(
                groups, count, n_known, n_ordered > 0, listed[0], listed[1], candidate
            )
            statistic, freedom, within, log_p, fall = _test(rules, groups, n_groups)
            test["statistic"], test["freedom"], test["freedom_within"] = statistic, freedom, within
            test["log_p"], candidate["score"] = log_p, fall / node["weight"]
            test["log_ways"] = _log_ways(count, n_groups, n_ordered, groups.ways)
