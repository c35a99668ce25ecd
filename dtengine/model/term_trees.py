"""`Line`, one line of a scorecard, and the small tree that computes the same points.

SHAP values, feature importance, SQL and exported Python all read trees. Each condition becomes a
split whose unmet branch is a leaf of 0. A slope becomes a split into three intervals, and the
middle one is a linear leaf. If its feature has a typical value, missing values get a fourth leaf.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.conditions import INTERVALS, NONE, SUBSET, Conditions, offsets
from dtengine.model.linear_leaves import LinearLeaves
from dtengine.model.targets import BoostingTarget, NumericTarget
from dtengine.model.terms import Condition, Slope, Term, TypicalValues
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray

MIN_SHARE = 1e-30  # a node must weigh something, though no training row may be past a slope's end


class Line(NamedTuple):
    """A term, its points, and what explanations need to know of the training rows."""

    term: Term
    points: tuple[float, ...]  # one number, or one for each of three or more classes
    rows: int  # the training rows that get any of the points
    # The proportion of the training weight that fails each condition in turn. Then that which meets
    # them all: as one number, or below, inside and above the bounds of the slope.
    shares: tuple[float, ...]
    centre: float  # the mean of the slope's feature inside its bounds
    spread: float  # the standard deviation of the term's value

    @classmethod
    def measured(
        cls, term: Term, points: Sequence[float], X: FloatArray, weight: FloatArray
    ) -> "Line":
        weight = weight / weight.sum()
        left, shares, centre = weight, [], 0.0
        for condition in term.conditions:
            holds = condition.holds(X)
            shares.append(left[~holds].sum())
            left = left * holds
        if slope := term.slope:
            known = np.where(np.isnan(X[:, slope.column]), slope.start, X[:, slope.column])
            interval = np.searchsorted(slope.bounds, known)
            interval[np.isnan(X[:, slope.column])] = _missing_branch(slope)
            shares += np.bincount(interval, left, 3).tolist()
            inside = left * (interval == 1)
            centre = slope.start
            if inside.any():
                centre = float(np.average(known.clip(*slope.bounds), weights=inside))
        else:
            shares.append(left.sum())
        values = term.values(X)
        spread = float(np.sqrt(weight @ (values - weight @ values) ** 2))
        n_rows = int(np.count_nonzero(values))
        shares = np.clip(shares, 0, 1).tolist()
        return cls(term, tuple(points), n_rows, tuple(shares), centre, spread)


NO_LINE = Line(Term(()), (), 0, (1.0,), 0.0, 0.0)  # its tree is a single leaf


class _Split(NamedTuple):
    column: int
    kind: int
    missing_branch: int
    cuts: Sequence[float] = ()
    sides: Sequence[int] = ()  # the branch of each category


def _missing_branch(slope: Slope) -> int:
    return 0 if slope.direction > 0 else 2


def _split_for(condition: Condition, column: Column) -> tuple[_Split, int]:
    """The split, and the branch of the rows that meet the condition."""
    index, codes = condition.column, range(len(column.categories))
    if condition.relation == "among":
        listed = set(condition.codes)
        return _Split(index, SUBSET, 1, sides=[int(code not in listed) for code in codes]), 0
    if condition.relation == "missing" and column.categories:
        return _Split(index, SUBSET, 1, sides=[0] * len(codes)), 1
    if condition.relation == "missing":
        return _Split(index, INTERVALS, 1), 1
    met = int(condition.relation == "above")
    return _Split(index, INTERVALS, 1 - met, [condition.threshold]), met


def _as_conditions(splits: Sequence[_Split]) -> Conditions:
    lengths = [len(split.cuts) + len(split.sides) for split in splits]
    return Conditions.of(
        np.array([split.column for split in splits]),
        np.array([split.kind for split in splits]),
        np.zeros(len(splits)),
        np.full(len(splits), NONE),
        offsets(np.array(lengths, int)),
        np.array([code for length in lengths for code in range(length)]),
        np.array([side for split in splits for side in split.sides or [0] * len(split.cuts)]),
        np.array([cut for split in splits for cut in split.cuts or [0] * len(split.sides)]),
        np.array([split.missing_branch for split in splits]),
    )


def tests_for_missing(features: Sequence[int], columns: Sequence[Column]) -> Conditions:
    """A condition for each feature, with known values on branch 0 and missing ones on branch 1."""
    return _as_conditions([_split_for(Condition(at, "missing"), columns[at])[0] for at in features])


def tree_of(
    line: Line,
    amount: float,
    columns: tuple[Column, ...],
    target: NumericTarget,
    n_rows: int,
    typical: TypicalValues,
) -> Tree:
    """The tree that predicts `amount` times the value of the line's term."""
    term, shares = line.term, line.shares
    splits: list[_Split] = []
    split_nodes: list[int] = []
    parent, branch, weight, node = [NONE], [0], [sum(shares)], 0
    for place, condition in enumerate(term.conditions):
        split, met = _split_for(condition, columns[condition.column])
        if condition.column in typical:
            [holds] = condition._replace(column=0).holds(np.array([[typical[condition.column]]]))
            split = split._replace(missing_branch=met if holds else 1 - met)
        splits.append(split)
        split_nodes.append(node)
        parent += [node, node]
        branch += [0, 1]
        weight += [sum(shares[place + 1 :]) if side == met else shares[place] for side in (0, 1)]
        node = len(parent) - 2 + met
    if slope := term.slope:
        places = [slope.bounds[0], line.centre, slope.bounds[1]]  # of the leaves
        first_leaf, missing_branch = len(parent), _missing_branch(slope)
        weight += shares[-3:]
        if slope.column in typical:
            places.append(float(np.clip(typical[slope.column], *slope.bounds)))
            weight.append(0.0)
            missing_branch = 3
        splits.append(_Split(slope.column, INTERVALS, missing_branch, slope.bounds))
        split_nodes.append(node)
        parent += [node] * len(places)
        branch += range(len(places))

    count = len(parent)
    means, gain, (slopes, centres) = np.zeros(count), np.zeros(count), np.zeros((2, count, 1))
    if slope:
        means[first_leaf:] = amount * np.abs(np.array(places) - slope.start) / slope.unit
        slopes[first_leaf + 1] = amount * slope.direction / slope.unit
        centres[first_leaf + 1] = line.centre
    else:
        means[node] = amount
    # The features of a line share its importance, which is the spread of its points.
    gain[split_nodes] = abs(amount) * line.spread / max(len(splits), 1)
    condition_of = np.full(count, NONE)
    condition_of[split_nodes] = range(len(splits))
    takes_missing = [
        above == NONE or splits[condition_of[above]].missing_branch == side
        for above, side in zip(parent, branch, strict=True)
    ]
    regressors = np.full((count, 1), slope.column if slope else 0, np.int32)
    sizes = np.maximum(weight, MIN_SHARE) * n_rows
    return Tree(
        columns,
        BoostingTarget(target.name, target.format),
        True,
        _as_conditions(splits),
        ids=np.arange(count),
        parent=np.array(parent),
        branch=np.array(branch),
        share=np.array(takes_missing),
        stats=np.column_stack([sizes, means, np.zeros(count)]),
        size=sizes,
        n_rows=sizes,
        condition=condition_of,
        gain=gain,
        is_edited=np.zeros(count, bool),
        lines=LinearLeaves(regressors, slopes, centres, np.zeros(count)),
    )
