"""The statistics of a node, from its entries. `model.targets` says what they are."""

from dtengine.learn.grow.impurity import purity
from dtengine.learn.grow.records import Record, Samples, SplitParameters, TreeArrays
from dtengine.learn.settings import J48_TIE, RELATIVE_TIE, is_too_small
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN, Routes
from dtengine.runtime.compiled import (
    Array,
    helper,
    integer,
    kernel,
    loop_helper,
    sum_helper,
    unchecked_kernel,
)

ROUNDING_OF_IMPURITY = 1e-14
MANY_SAMPLES = 48
MAX_CANCELLED = 1e3


@helper
def add_leaf(grown: Array, routes: Routes, node: int, parent: int, branch: int) -> None:
    new = grown[node]
    new["parent"], new["share"], new["gain"], new["is_edited"] = parent, 1.0, 0.0, False
    new["root"] = node if parent == NONE else grown[parent]["root"]
    routes.condition[node], routes.n_children[node], routes.branch[node] = NONE, 0, branch


@helper
def clear(grown: Array, stats: Array, group: int) -> None:
    grown[group]["size"], grown[group]["n_samples"] = 0.0, 0
    for place in range(stats.shape[1]):
        stats[group, place] = 0.0


@helper
def _first_in(child: Array, group: int) -> int:
    entry = 0
    while child[entry] != group:
        entry += 1
    return entry


@sum_helper
def _add_to(
    outcomes: Array,
    weights: Array,
    sizes: Array,
    child: Array,
    group: int,
    counts: Record,
    sums: Array,
) -> bool:
    """Plain sums about the group's first value. Returns whether few digits have cancelled."""
    centre = outcomes[_first_in(child, group)]
    weight = total = squares = size = count = 0.0
    for entry in range(len(child)):
        is_mine = 1.0 if child[entry] == group else 0.0
        part, shift = weights[entry] * is_mine, outcomes[entry] - centre
        weight, size, count = weight + part, size + sizes[entry] * is_mine, count + is_mine
        total, squares = total + part * shift, squares + part * shift * shift
    counts["size"], counts["n_samples"] = size, count
    sums[0], sums[1], sums[2] = weight, centre + total / weight, squares - total * total / weight
    return sums[2] * MAX_CANCELLED >= squares


@loop_helper
def _add_up_two(
    outcomes: Array, weights: Array, sizes: Array, child: Array, grown: Array, stats: Array
) -> bool:
    """Many times quicker than Welford's way. Returns whether it would do: for two children."""
    low = high = child[0]
    for entry in range(len(child)):  # by index, so that the processor takes several at a time
        low = child[entry] if child[entry] < low else low
        high = child[entry] if child[entry] > high else high
    if low < 0 or high > low + 1:
        return False
    for group in range(low, high + 1):
        if not _add_to(outcomes, weights, sizes, child, group, grown[group], stats[group]):
            clear(grown, stats, integer(low))
            clear(grown, stats, integer(high))
            return False
    return True


@helper
def add_up(
    samples: Samples,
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
    outcomes, weights, sizes = samples.outcome[mine], samples.weight[mine], samples.size[mine]
    child, may_sum = child[mine], not by_class and end - start >= MANY_SAMPLES
    if may_sum and _add_up_two(outcomes, weights, sizes, child, grown, stats):
        return
    for entry in range(len(child)):
        group = unknown if child[entry] == UNKNOWN else integer(child[entry])
        if group < 0:
            continue
        outcome, weight, counts, sums = outcomes[entry], weights[entry], grown[group], stats[group]
        counts["size"] += sizes[entry]
        counts["n_samples"] += 1
        if by_class:
            sums[int(outcome)] += weight
        else:  # Welford's update gives exactly no error where all values are equal
            before = sums[0]
            shift, part = outcome - sums[1], weight / (before + weight)
            sums[0] = before + weight
            sums[1] += shift * part
            sums[2] += shift * shift * part * before


@kernel
def summarise(samples: Samples, child: Array, by_class: bool, grown: Array, stats: Array) -> None:
    """The unknown entries are the last group."""
    add_up(samples, integer(0), len(child), child, len(stats) - 1, by_class, grown, stats)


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
def can_split(rules: SplitParameters, size: float, sums: Array) -> bool:
    n_classes = 0
    for amount in sums:
        n_classes += int(amount != 0)
    is_mixed = n_classes > 1 if rules.by_class else sums[2] != 0
    return is_mixed and not is_too_small(size, rules.min_split)


@helper
def describe(
    rules: SplitParameters, node: Record, size: float, sums: Array, samples: Samples
) -> None:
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
        samples.residual[mine],
        samples.outcome[mine],
        samples.weight[mine],
    )
    for entry in range(len(residuals)):
        residuals[entry] = residual = outcomes[entry] - centre
        total += residual * weights[entry]
    node["total"] = total


@unchecked_kernel
def plant(
    rules: SplitParameters, nodes: Array, samples: Samples, child: Array, tables: TreeArrays
) -> bool:
    """Make a root of each node's entries. Returns whether any can be split."""
    grown, stats, is_open = tables.grown, tables.stats, False
    for index in range(len(nodes)):
        root = nodes[index]
        root["id"], root["sibling"] = index, NONE
        add_leaf(grown, tables.routes, index, integer(NONE), integer(0))
        clear(grown, stats, index)
        for entry in range(root["start"], root["end"]):
            child[entry] = index
        add_up(samples, root["start"], root["end"], child, index, rules.by_class, grown, stats)
        describe(rules, root, grown[index]["size"], stats[index], samples)
        is_open = is_open or can_split(rules, grown[index]["size"], stats[index])
    return is_open
