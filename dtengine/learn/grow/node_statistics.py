"""Computes a node's statistics from its samples, and decides whether the node can be split.

For classes, the statistics are the weight of each class. For a numeric target, they are the total
weight, the mean and the sum of squared errors. They become `Tree.stats`.
"""

import math

from dtengine.learn.grow.impurity import purity
from dtengine.learn.grow.records import SAMPLE_BITS, Record, Samples, SplitParameters
from dtengine.learn.grow.sharing import choose_parts
from dtengine.learn.grow.work import Work, this_level
from dtengine.learn.settings import J48_TIE, RELATIVE_TIE, is_too_small
from dtengine.model.conditions import NONE
from dtengine.model.routing import UNKNOWN, Routes
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    kernel,
    loop_helper,
    sum_helper,
)
from dtengine.runtime.steps import GO_ON, step

ROUNDING_OF_IMPURITY = 1e-14
MANY_SAMPLES = 48
MAX_CANCELLED = 1e3


@helper
def add_leaf(grown: RecordArray, routes: Routes, node: int, parent: int, branch: int) -> None:
    """Write a new leaf at index `node` of `grown` and `routes`, which must have room for it."""
    new = grown[node]
    new["parent"] = parent
    new["share"] = 1.0
    new["gain"] = 0.0
    new["is_edited"] = False
    new["root"] = node if parent == NONE else grown[parent]["root"]
    routes.condition[node] = NONE
    routes.n_children[node] = 0
    routes.branch[node] = branch


@helper
def clear(grown: RecordArray, stats: FloatArray, group: int) -> None:
    grown[group]["size"], grown[group]["n_samples"] = 0.0, 0
    for place in range(stats.shape[1]):
        stats[group, place] = 0.0


@helper
def _first_in(child: IndexArray, group: int) -> int:
    sample = 0
    while child[sample] != group:
        sample += 1
    return sample


@sum_helper
def _add_to(
    outcomes: FloatArray,
    weights: FloatArray,
    sizes: FloatArray,
    child: IndexArray,
    group: int,
    counts: Record,
    sums: FloatArray,
) -> bool:
    """Write one group's statistics for a numeric target, from plain sums around its first value.

    Returns whether the result is accurate, which it is not if many digits have cancelled.
    """
    centre = outcomes[_first_in(child, group)]
    weight = total = squares = size = count = 0.0
    for sample in range(len(child)):
        in_group = 1.0 if child[sample] == group else 0.0  # a factor keeps the loop branch-free
        part, shift = weights[sample] * in_group, outcomes[sample] - centre
        weight = weight + part
        size = size + sizes[sample] * in_group
        count = count + in_group
        total, squares = total + part * shift, squares + part * shift * shift
    counts["size"], counts["n_samples"] = size, count
    sums[0] = weight
    sums[1] = centre + total / weight
    sums[2] = squares - total * total / weight
    return sums[2] * MAX_CANCELLED >= squares


@loop_helper
def _add_up_two(
    outcomes: FloatArray,
    weights: FloatArray,
    sizes: FloatArray,
    child: IndexArray,
    unknown: int,
    grown: RecordArray,
    stats: FloatArray,
) -> bool:
    """A fast path of `add_up`, for a numeric target whose samples go to two adjacent children.

    Returns False, with the statistics still zero, if Welford's update is needed instead.
    """
    low, high, least = SAMPLE_BITS, 0, 0
    for sample in range(len(child)):  # by index, so that the processor takes several at a time
        found = integer(child[sample])
        low = found & SAMPLE_BITS if found & SAMPLE_BITS < low else low
        high = found if found > high else high
        least = found if found < least else least
    if least < UNKNOWN or not low <= high <= low + 1:
        return False
    for label in range(low, high + 1 + int(least == UNKNOWN)):
        label, group = (label, label) if label <= high else (UNKNOWN, unknown)
        if not _add_to(outcomes, weights, sizes, child, label, grown[group], stats[group]):
            for each in (integer(low), integer(high), unknown):
                clear(grown, stats, each)
            return False
    return True


@helper
def add_up(
    samples: Samples,
    start: int,
    end: int,
    child: IndexArray,
    unknown: int,
    by_class: bool,
    grown: RecordArray,
    stats: FloatArray,
) -> None:
    """Add the samples from `start` to `end` to the statistics of their children.

    Reads `samples` and `child`. A sample whose child is UNKNOWN is added to the group `unknown`.
    Writes each group's size and number of samples to `grown`, and its statistics to `stats`.
    Requires those groups to have been cleared.
    """
    span = slice(start, end)
    outcomes = samples.outcome[span]
    weights = samples.weight[span]
    sizes = samples.size[span]
    child = child[span]
    may_sum = not by_class and end - start >= MANY_SAMPLES
    if may_sum and _add_up_two(outcomes, weights, sizes, child, unknown, grown, stats):
        return
    for sample in range(len(child)):
        group = unknown if child[sample] == UNKNOWN else integer(child[sample])
        if group < 0:
            continue
        outcome = outcomes[sample]
        weight = weights[sample]
        counts = grown[group]
        sums = stats[group]
        counts["size"] += sizes[sample]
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
def summarise(
    samples: Samples, child: IndexArray, by_class: bool, grown: RecordArray, stats: FloatArray
) -> None:
    """Add up the statistics of any grouping of the samples, for explaining a split.

    Reads `samples` and `child`, which holds each sample's group.
    Writes `grown` and `stats`, whose last group receives the unknown samples.
    Requires `grown` and `stats` to be zero.
    """
    add_up(samples, integer(0), len(child), child, len(stats) - 1, by_class, grown, stats)


@helper
def merge(sums: FloatArray, extra: FloatArray, share: float, by_class: bool) -> None:
    """Add the proportion `share` of the statistics `extra` to the statistics `sums`."""
    if by_class:
        for label in range(len(sums)):
            sums[label] += extra[label] * share
        return
    added, shift = extra[0] * share, extra[1] - sums[1]
    weight = sums[0] + added
    sums[2] = sums[2] + extra[2] * share + shift * shift * sums[0] * added / weight
    sums[0], sums[1] = weight, sums[1] + shift * added / weight


@helper
def weight_of(sums: FloatArray, by_class: bool) -> float:
    weight = sums[0]
    for label in range(1, len(sums) if by_class else 1):
        weight += sums[label]
    return weight


@helper
def can_split(parameters: SplitParameters, size: float, sums: FloatArray) -> bool:
    n_classes = 0
    for amount in sums:
        n_classes += int(amount != 0)
    is_mixed = n_classes > 1 if parameters.by_class else sums[2] != 0
    return is_mixed and not is_too_small(size, parameters.min_split)


@helper
def describe(
    parameters: SplitParameters, node: Record, size: float, sums: FloatArray, samples: Samples
) -> None:
    """Write what the scans need into `node`: its weight, size, total and tolerance for ties.

    For a numeric target it also writes the samples' residuals, so the samples must be in place.
    """
    weight = weight_of(sums, parameters.by_class)
    node["weight"], node["size"], node["first_in_tie"] = weight, size, 0
    if parameters.by_class:
        constant = 0.0 if parameters.by_entropy else 1.0  # the term that `purity` leaves out
        impurity = constant - purity(sums, weight, parameters) / weight
        least = J48_TIE if parameters.guarded else ROUNDING_OF_IMPURITY
        node["tolerance"] = RELATIVE_TIE * impurity if RELATIVE_TIE * impurity > least else least
        node["total"] = sums[len(sums) - 1]  # of two classes, the sum of a 0/1 outcome
        return
    node["tolerance"] = RELATIVE_TIE * sums[2] / weight
    if parameters.by_newton:  # its penalty pulls toward 0, not toward the mean
        node["total"] = weight * sums[1]
        return
    # Sums of raw values would lose the digits of a target such as 1e9 + noise.
    centre, total, span = sums[1], 0.0, slice(node["start"], node["end"])
    residuals = samples.residual[span]
    outcomes = samples.outcome[span]
    weights = samples.weight[span]
    for sample in range(len(residuals)):
        residuals[sample] = residual = outcomes[sample] - centre
        total += residual * weights[sample]
    node["total"] = total


@helper
def add_to_root(work: Work, root: int, span: Record, grown: RecordArray, stats: FloatArray) -> None:
    """Write the statistics of a span of the samples at the index `root`. Also writes `child`."""
    parameters, _, _, samples = this_level(work)
    child = work.child
    clear(grown, stats, root)
    for sample in range(span["start"], span["end"]):
        child[sample & SAMPLE_BITS] = root
    add_up(samples, span["start"], span["end"], child, root, parameters.by_class, grown, stats)


@helper
def open_roots(work: Work) -> None:
    """Make a root of each of the level's nodes. They are the last nodes in the tree.

    Reads each node's `start` and `end`, and its statistics from `add_to_root`.
    Writes the rest of the nodes, the roots in the tree, and `is_open` in the state.
    """
    parameters, _, nodes, samples = this_level(work)
    state, grown, stats = work.state[0], work.tree.grown, work.tree.stats
    state["is_open"] = state["has_parents"] = False
    state["root_size"] = 0.0
    for place in range(len(nodes)):
        root, index = nodes[place], work.tree_counts[0] - len(nodes) + place
        root["id"], root["parent"], root["sibling"] = index, 0, NONE
        add_leaf(grown, work.tree.routes, index, integer(NONE), integer(0))
        describe(parameters, root, grown[index]["size"], stats[index], samples)
        state["root_size"] += root["size"]
        state["is_open"] |= can_split(parameters, grown[index]["size"], stats[index])
    state["ceiling"] = 2.0 ** math.frexp(nodes[0]["weight"])[1]
    state["is_open"] &= state["levels_left"] != 0
    choose_parts(work)


@step()
def make_roots(work: Work, part: int, n_parts: int) -> int:
    n_roots, tree = work.state[0]["n_nodes"], work.tree
    for place in range(n_roots):
        root = work.tree_counts[0] - n_roots + place
        add_to_root(work, root, work.nodes[place], tree.grown, tree.stats)
    open_roots(work)
    return GO_ON
