"""Replaces each candidate that breaks a monotone constraint by its feature's best allowed split.

The other scans know nothing of constraints, so they cost nothing to a fit that has none. This one
runs after them. It adds up a feature's rows in groups, one for each value, bin or category, and
then works on that table alone. `grow.bounds` says which splits are allowed.

A triple of *sums* describes some rows: their weight, their weighted sum of residuals, and their
size. For two classes, the residual is 1 for the second class and 0 for the first.
"""

from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.bounds import Sums, is_allowed, joined
from dtengine.learn.grow.find.scans.categories import CategoryScratch, order_by_share
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import (
    by_class,
    first_code,
    least_side,
    purity_of_sides,
    purity_of_whole,
    two_way_info,
)
from dtengine.learn.grow.records import (
    MOST_BINS,
    NO_SPLIT,
    SAMPLE_BITS,
    Bins,
    Record,
    Samples,
    Scan,
    SplitParameters,
)
from dtengine.model.conditions import INTERVALS, NONE, SUBSET, THRESHOLD
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
    loop_helper,
    unchecked_kernel,
)

# What is known about a candidate. It needs a trial if the order of its branches' predictions
# depends on where the rows with a missing value go.
UNCHECKED, CHECKED, NEEDS_TRIAL = 0, 1, 2


class Checks(NamedTuple):
    """What to check in a level, and what has been checked."""

    directions: IndexArray  # of each feature
    bounds: RecordArray  # of each node
    states: IndexArray  # nodes × features
    checks_all: bool  # otherwise only the candidates that could still win
    has_two_groups: bool  # whether a categorical feature is always split in two


class Groups(NamedTuple):
    """Room for one feature's groups in one node."""

    table: CategoryScratch  # each group's sums, and the order in which the groups are cut
    marks: IndexArray  # a group's bin, or else the position of its last item
    later: FloatArray  # for each place in the order, the sums of the groups from there on
    left: FloatArray  # these two are the arguments of `purity_of_sides`
    known: FloatArray

    @classmethod
    def of(cls, n_samples: int, width: int) -> "Groups":
        room = max(n_samples, MOST_BINS) + 1
        marks, later = np.empty(room, np.int64), np.empty((room, 3))
        return cls(CategoryScratch.of(room, 1), marks, later, *by_class(width))


@helper
def _sums_of(groups: Groups, group: int) -> Sums:
    return groups.table.weight[group], groups.table.sums[group, 0], groups.table.size[group]


@helper
def _set_sums(groups: Groups, group: int, sums: Sums) -> None:
    groups.table.weight[group], groups.table.sums[group, 0], groups.table.size[group] = sums


@helper
def _with_sample(sums: Sums, samples: Samples, sample: int) -> Sums:
    weight = samples.weight[sample]
    return joined(sums, (weight, weight * samples.residual[sample], samples.size[sample]), 1.0)


@loop_helper
def _group_items(
    items: IndexArray, node: Record, samples: Samples, groups: Groups
) -> tuple[int, Sums]:
    """Make a group of each value. Returns their number, and the sums of the missing values."""
    known = items[node["start"] : known_end(items, node)]
    count, sums = 0, (0.0, 0.0, 0.0)
    for position in range(len(known)):
        sums = _with_sample(sums, samples, known[position] & SAMPLE_BITS)
        if position + 1 == len(known) or known[position] >> 32 != known[position + 1] >> 32:
            _set_sums(groups, count, sums)
            groups.marks[count] = position
            count, sums = count + 1, (0.0, 0.0, 0.0)
    for item in items[node["start"] + len(known) : node["end"]]:
        sums = _with_sample(sums, samples, item & SAMPLE_BITS)
    return count, sums


@loop_helper
def _group_bins(
    codes: IndexArray, n_bins: int, node: Record, samples: Samples, groups: Groups
) -> tuple[int, Sums]:
    """The same as `_group_items`, with a group for each bin that has rows."""
    for code in range(n_bins + 1):
        _set_sums(groups, code, (0.0, 0.0, 0.0))
    for index in range(node["start"], node["end"]):
        sample = index & SAMPLE_BITS
        code = integer(codes[samples.rows[sample] & SAMPLE_BITS])
        _set_sums(groups, code, _with_sample(_sums_of(groups, code), samples, sample))
    count = 0
    for code in range(n_bins):
        if groups.table.weight[code] > 0:
            _set_sums(groups, count, _sums_of(groups, code))
            groups.marks[count] = code
            count += 1
    return count, _sums_of(groups, n_bins)


@helper
def _gain(parameters: SplitParameters, groups: Groups, left: Sums, right: Sums) -> float:
    """The gain of a split times the node's weight, or -inf if a side is too small."""
    least = least_side(parameters, left[2] + right[2])
    if left[2] < least or right[2] < least or not (left[0] > 0 and right[0] > 0):
        return -np.inf
    weight, total, ridge = left[0] + right[0], left[1] + right[1], parameters.ridge
    last = len(groups.left) - 1  # of two classes, the second; otherwise the only place
    groups.left[0], groups.known[0] = left[0] - left[1], weight - total
    groups.left[last], groups.known[last] = left[1], total
    after = purity_of_sides(
        groups.left, groups.known, left[0] + ridge, weight + 2 * ridge, parameters
    )
    return after - purity_of_whole(groups.known, weight + ridge, parameters)


@helper
def _with_missing(left: Sums, right: Sums, missing: Sums, branch: int) -> tuple[Sums, Sums]:
    """Both sides with the missing values on one branch, or on neither if that is NONE."""
    return joined(left, missing, 1.0 * (branch == 0)), joined(right, missing, 1.0 * (branch == 1))


@helper
def _better_branch(
    parameters: SplitParameters, groups: Groups, left: Sums, right: Sums, missing: Sums
) -> int:
    """The branch that gradient boosting will give to the missing values."""
    on_left = _gain(parameters, groups, joined(left, missing, 1.0), right)
    return integer(_gain(parameters, groups, left, joined(right, missing, 1.0)) > on_left)


@loop_helper
def _best_allowed_cut(
    parameters: SplitParameters,
    node: Record,
    bounds: Record,
    direction: int,
    groups: Groups,
    count: int,
    missing: Sums,
    may_part_missing: bool,
    trace: FloatArray,
) -> tuple[float, int, int, float]:
    """Cut the ordered groups in two. `trace`, unless empty, keeps only the allowed cuts.

    Returns the gain, the number of groups on the left (0 if no cut is allowed), the branch for
    missing values, and the split information.
    """
    # The right side is added up from its own end, since a difference could lose a light side.
    order, right = groups.table.order, (0.0, 0.0, 0.0)
    for place in range(count, 0, -1):
        groups.later[place, 0], groups.later[place, 1], groups.later[place, 2] = right
        right = joined(right, _sums_of(groups, order[place - 1]), 1.0)
    unit = 1.0 if parameters.by_newton else node["weight"]
    tolerance = node["tolerance"] * node["weight"]
    is_placed = parameters.learns_missing and missing[0] > 0
    best, best_cut, best_branch, left_weight, weight = -np.inf, 0, integer(NONE), 0.0, 0.0
    left = (0.0, 0.0, 0.0)
    for cut in range(1, count + int(is_placed and may_part_missing)):
        left = joined(left, _sums_of(groups, order[cut - 1]), 1.0)
        right = groups.later[cut, 0], groups.later[cut, 1], groups.later[cut, 2]
        low, high = (integer(0), integer(1)) if is_placed else (integer(NONE), integer(NONE))
        if is_placed and parameters.by_newton:
            low = high = _better_branch(parameters, groups, left, right, missing)
        here = -np.inf
        for branch in range(high, low - 1, -1):
            one, other = _with_missing(left, right, missing, branch)
            if not (one[0] > 0 and other[0] > 0):
                continue
            shared = (0.0, 0.0, 0.0) if is_placed else missing
            # "Is known" against "is missing" does not put the values in any order.
            if is_allowed(bounds, direction if cut < count else 0, one, other, shared):
                gain = _gain(parameters, groups, one, other)
                here = gain if gain > here else here
                if gain > best + tolerance:
                    best, best_cut, best_branch = gain, cut, branch
                    left_weight, weight = one[0], one[0] + other[0]
        if len(trace) and cut < count:
            trace[groups.marks[cut - 1]] = here / unit if here > -np.inf else np.nan
    return best / unit, best_cut, best_branch, two_way_info(left_weight, weight, node["weight"])


@helper
def _is_kept(
    parameters: SplitParameters,
    bounds: Record,
    direction: int,
    candidate: Record,
    sides: IndexArray,
    last_on_left: int,
    groups: Groups,
    count: int,
    missing: Sums,
) -> bool:
    """Whether the candidate that another scan found is allowed as it is."""
    left = right = (0.0, 0.0, 0.0)
    for group in range(count):
        if sides[group] if candidate["kind"] == SUBSET else group > last_on_left:
            right = joined(right, _sums_of(groups, group), 1.0)
        else:
            left = joined(left, _sums_of(groups, group), 1.0)
    branch = integer(candidate["gap_side"])
    if parameters.by_newton and missing[0] > 0:
        branch = _better_branch(parameters, groups, left, right, missing)
    left, right = _with_missing(left, right, missing, branch)
    shared = missing if branch == NONE else (0.0, 0.0, 0.0)
    return is_allowed(
        bounds, direction if candidate["kind"] == THRESHOLD else 0, left, right, shared
    )


@loop_helper
def _check(
    parameters: SplitParameters,
    scan: Scan,
    node: Record,
    place: int,
    column: int,
    samples: Samples,
    bins: Bins,
    checks: Checks,
    groups: Groups,
) -> int:
    """Keep, replace or rule out one candidate, which must have a split. Returns its new state."""
    candidate, feature = scan.candidates[place, column], scan.columns[column]
    bounds, direction = checks.bounds[place], checks.directions[column]
    has_order, is_binned = feature["n_categories"] == 0, feature["slot"] == NONE
    if not (direction or (bounds["is_at_bound"] and (has_order or checks.has_two_groups))):
        return CHECKED
    if is_binned:
        items = groups.marks  # never read
        count, missing = _group_bins(bins.codes[column], bins.n_bins[column], node, samples, groups)
    else:
        items = scan.items[feature["slot"], : node["end"]]
        count, missing = _group_items(items, node, samples, groups)
    is_placed_surely = parameters.learns_missing_branch or not missing[0] > 0
    state = NEEDS_TRIAL if direction and not is_placed_surely else CHECKED

    marks, start, last_on_left = groups.marks, node["start"], count
    for group in range(count if has_order else 0):
        groups.table.order[group] = group
        below = marks[group] if is_binned else items[start + marks[group]] & SAMPLE_BITS
        if candidate["kind"] == THRESHOLD and below == candidate["below"]:
            last_on_left = group
    first = first_code(feature, node, place)
    sides, trace = scan.sides[first:], scan.traces[column, : scan.traces.shape[1] * has_order]
    is_kept = _is_kept(
        parameters, bounds, direction, candidate, sides, last_on_left, groups, count, missing
    )
    if is_kept and not len(trace):
        return state

    if not has_order:
        order_by_share(groups.table, node, count, integer(0))
    may_part_missing = has_order and parameters.learns_missing_branch
    gain, cut, branch, split_info = _best_allowed_cut(
        parameters, node, bounds, direction, groups, count, missing, may_part_missing, trace
    )
    if is_kept:
        return state
    # A split on "is missing" has overwritten the feature's correction for many categories.
    if not cut or (feature["is_corrected"] and candidate["kind"] == INTERVALS):
        candidate["score"] = NO_SPLIT
        return CHECKED
    # No score may rise, because a candidate that could not win before is never checked.
    candidate["score"] = min(max(gain, 0.0) * (1 - candidate["discount"]), candidate["score"])
    candidate["split_info"], candidate["count"], candidate["n_branches"] = split_info, 0, 0
    if cut == count:
        candidate["kind"], candidate["n_branches"] = INTERVALS, 2
    elif is_binned:
        candidate["below"], candidate["above"] = marks[cut - 1], marks[cut]
    elif has_order:
        candidate["kind"] = THRESHOLD
        candidate["below"] = items[start + marks[cut - 1]] & SAMPLE_BITS
        candidate["above"] = items[start + marks[cut - 1] + 1] & SAMPLE_BITS
    else:
        candidate["kind"], candidate["count"] = SUBSET, count
        for rank in range(count):
            sides[groups.table.order[rank]] = rank >= cut
        flip = sides[0]  # the first category is always on side 0
        for group in range(count):
            sides[group] ^= flip
            scan.codes[first + group] = items[start + marks[group]] >> 32
        branch = branch if branch == NONE else branch ^ flip
    candidate["gap_side"] = branch if parameters.learns_missing_branch else NONE
    return state


@unchecked_kernel
def check_candidates(
    parameters: SplitParameters,
    scan: Scan,
    nodes: RecordArray,
    samples: Samples,
    bins: Bins,
    checks: Checks,
    groups: Groups,
    first: int,
    end: int,
) -> int:
    """Check the candidates of the nodes from `first` to `end`, starting with each node's best.

    A constraint can only lower a score. So a candidate that scores less than an allowed one cannot
    win, and is left unchecked.

    Reads `scan.items`, `samples` and `bins`.
    Writes `checks.states`, and the candidates, categories and traces in `scan`.
    Requires `search` to have run, and room in `groups` for the largest node.
    Returns 0, because `by_nodes` adds up the results.
    """
    for place in range(first, end):
        node, candidates, states = nodes[place], scan.candidates[place], checks.states[place]
        top, best = 0, -np.inf
        for column in range(len(candidates)):
            top = column if candidates[column]["score"] > candidates[top]["score"] else top
        for turn in range(-1, len(candidates)):
            column = top if turn < 0 else turn
            candidate = candidates[column]
            if candidate["score"] == NO_SPLIT:
                continue
            may_win = checks.checks_all or candidate["score"] >= best - node["tolerance"]
            if may_win and states[column] == UNCHECKED:
                states[column] = _check(
                    parameters, scan, node, place, column, samples, bins, checks, groups
                )
            best = candidate["score"] if candidate["score"] > best else best
    return 0
