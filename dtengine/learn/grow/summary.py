"""The statistics of a node, from its entries. `model.targets` says what they are."""

from dtengine.learn.grow.records import Entries, Record, Rules, Tables
from dtengine.learn.scans.shared import purity
from dtengine.learn.settings import J48_TIE, RELATIVE_TIE, is_too_small
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN, Routes
from dtengine.runtime.compiled import Array, helper, integer, kernel, loop_helper, steady_kernel

ROUNDING_OF_IMPURITY = 1e-14
MANY_ENTRIES = 8
MOST_CANCELLED = 1e3


@helper
def add_leaf(grown: Array, routes: Routes, node: int, parent: int, branch: int) -> None:
    new = grown[node]
    new["parent"], new["share"], new["gain"], new["is_edited"] = parent, 1.0, 0.0, False
    new["root"] = node if parent == NONE else grown[parent]["root"]
    routes.condition[node], routes.n_children[node], routes.branch[node] = NONE, 0, branch


@helper
def clear(grown: Array, stats: Array, group: int) -> None:
    grown[group]["size"], grown[group]["n_entries"] = 0.0, 0
    for place in range(stats.shape[1]):
        stats[group, place] = 0.0


@helper
def _first_in(child: Array, group: int) -> int:
    entry = 0
    while child[entry] != group:
        entry += 1
    return entry


@loop_helper
def _add_up_two(
    outcomes: Array, weights: Array, sizes: Array, child: Array, grown: Array, stats: Array
) -> bool:
    """Plain sums about each child's first value, which are three times quicker than Welford's.

    Returns whether they would do: no more than two children, and few digits may cancel.
    """
    low, high, of_indexes = child[0], child[0], integer(0)
    for entry in range(len(child)):  # by index, so that the processor takes several at a time
        low = child[entry] if child[entry] < low else low
        high = child[entry] if child[entry] > high else high
        of_indexes += child[entry]
    if low < 0 or high > low + 1:
        return False
    centre, centre2 = outcomes[_first_in(child, low)], outcomes[_first_in(child, high)]
    weight = total = squares = size = weight2 = total2 = squares2 = size2 = 0.0
    for entry in range(len(child)):
        is_second = float(child[entry] - low)
        second, second_size = weights[entry] * is_second, sizes[entry] * is_second
        first = weights[entry] - second
        weight, weight2 = weight + first, weight2 + second
        size, size2 = size + (sizes[entry] - second_size), size2 + second_size
        shift, shift2 = outcomes[entry] - centre, outcomes[entry] - centre2
        first, second = first * shift, second * shift2
        total, total2 = total + first, total2 + second
        squares, squares2 = squares + first * shift, squares2 + second * shift2
    count = of_indexes - integer(low) * len(child)
    error, error2 = squares - total * total / weight, squares2 - total2 * total2 / weight2
    if not error * MOST_CANCELLED >= squares or (count and not error2 * MOST_CANCELLED >= squares2):
        return False
    stats[low, 0], stats[low, 1], stats[low, 2] = weight, centre + total / weight, error
    grown[low]["size"], grown[low]["n_entries"] = size, len(child) - count
    if count:
        stats[high, 0], stats[high, 1], stats[high, 2] = weight2, centre2 + total2 / weight2, error2
        grown[high]["size"], grown[high]["n_entries"] = size2, count
    return True


@helper
def add_up(
    entries: Entries,
    start: int,
    end: int,
    child: Array,
    unknown: int,
    by_class: bool,
    grown: Array,
    stats: Array,
) -> None:
    """Add each entry to its child, or to the group `unknown`."""
    mine = slice(start, end)
    outcomes, weights, sizes = entries.outcome[mine], entries.weight[mine], entries.size[mine]
    child, may_sum = child[mine], not by_class and end - start >= MANY_ENTRIES
    if may_sum and _add_up_two(outcomes, weights, sizes, child, grown, stats):
        return
    for entry in range(len(child)):
        group = unknown if child[entry] == UNKNOWN else integer(child[entry])
        if group < 0:
            continue
        outcome, weight, counts, sums = outcomes[entry], weights[entry], grown[group], stats[group]
        counts["size"] += sizes[entry]
        counts["n_entries"] += 1
        if by_class:
            sums[int(outcome)] += weight
        else:  # Welford's update gives exactly no error where all values are equal
            before = sums[0]
            shift, part = outcome - sums[1], weight / (before + weight)
            sums[0] = before + weight
            sums[1] += shift * part
            sums[2] += shift * shift * part * before


@kernel
def summarise(entries: Entries, child: Array, by_class: bool, grown: Array, stats: Array) -> None:
    """The unknown entries are the last group."""
    add_up(entries, integer(0), len(child), child, len(stats) - 1, by_class, grown, stats)


@helper
def merge(sums: Array, extra: Array, share: float, by_class: bool) -> None:
    """Add `share` of the rows behind `extra`."""
    if by_class:
        for label in range(len(sums)):
            sums[label] += extra[label] * share
        return
    added, shift = extra[0] * share, extra[1] - sums[1]
    weight = sums[0] + added
    sums[2] = sums[2] + extra[2] * share + shift * shift * sums[0] * added / weight
    sums[0], sums[1] = weight, sums[1] + shift * added / weight


@helper
def weight_of(sums: Array, by_class: bool) -> float:
    weight = sums[0]
    for label in range(1, len(sums) if by_class else 1):
        weight += sums[label]
    return weight


@helper
def can_split(rules: Rules, size: float, sums: Array) -> bool:
    n_classes = 0
    for amount in sums:
        n_classes += int(amount != 0)
    is_mixed = n_classes > 1 if rules.by_class else sums[2] != 0
    return is_mixed and not is_too_small(size, rules.min_split)


@helper
def describe(rules: Rules, node: Record, size: float, sums: Array, entries: Entries) -> None:
    """What the scans need to know of a node, once it has its entries."""
    weight = weight_of(sums, rules.by_class)
    node["weight"], node["size"], node["first_in_tie"] = weight, size, 0
    if rules.by_class:
        impurity = (not rules.by_entropy) - purity(sums, weight, rules.by_entropy) / weight
        least = J48_TIE if rules.guarded else ROUNDING_OF_IMPURITY
        node["tolerance"] = RELATIVE_TIE * impurity if RELATIVE_TIE * impurity > least else least
        node["total"] = sums[len(sums) - 1]  # of two classes, the sum of a 0/1 outcome
        return
    node["tolerance"] = RELATIVE_TIE * sums[2] / weight
    if rules.by_newton:  # its penalty pulls toward 0, not toward the mean
        node["total"] = weight * sums[1]
        return
    # Sums of raw values would lose the digits of a target such as 1e9 + noise.
    centre, total, mine = sums[1], 0.0, slice(node["start"], node["end"])
    residuals, outcomes, weights = (
        entries.residual[mine],
        entries.outcome[mine],
        entries.weight[mine],
    )
    for entry in range(len(residuals)):
        residuals[entry] = residual = outcomes[entry] - centre
        total += residual * weights[entry]
    node["total"] = total


@steady_kernel
def plant(rules: Rules, nodes: Array, entries: Entries, child: Array, tables: Tables) -> bool:
    """Make a root of each node's entries. Returns whether any can be split."""
    grown, stats, is_open = tables.grown, tables.stats, False
    for index in range(len(nodes)):
        root = nodes[index]
        root["id"], root["sibling"] = index, NONE
        add_leaf(grown, tables.routes, index, integer(NONE), integer(0))
        clear(grown, stats, index)
        for entry in range(root["start"], root["end"]):
            child[entry] = index
        add_up(entries, root["start"], root["end"], child, index, rules.by_class, grown, stats)
        describe(rules, root, grown[index]["size"], stats[index], entries)
        is_open = is_open or can_split(rules, grown[index]["size"], stats[index])
    return is_open
