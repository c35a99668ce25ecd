"""Widens the prediction intervals of rows that lack values which the training rows had.

The held-out errors say nothing of such rows. So some features are blanked out of the training rows,
and the errors that follow give the factor by which an interval must grow. The factors become new
branches of the intervals' scale tree, which the model file, SQL and exported Python already apply.

There are too many combinations of missing features to list. The tree asks about the features in
turn, from the one whose loss does most harm. When one is missing it asks about a few more, and
takes the rest as missing too. So an interval errs on the wide side.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.columns import Column
from dtengine.model.conditions import NONE, Conditions
from dtengine.model.intervals import PredictionIntervals
from dtengine.model.models import Model, columns_read
from dtengine.model.nodes import Node
from dtengine.model.targets import NumericTarget
from dtengine.model.term_trees import tests_for_missing
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.progress import checkpoint

SELDOM_MISSING = 0.05  # of the training rows; with more, the held-out errors include such rows
HARMLESS = 1.1  # a mean squared error may grow by this factor without a wider interval
MAX_TRIED, MAX_ASKED, MAX_ASKED_AFTER_MISSING = 32, 16, 4  # features
MAX_ROWS = 600


class _Question(NamedTuple):
    """A split of the scale tree that asks whether a feature is missing."""

    feature: int
    if_known: "_Branch"
    if_missing: "_Branch"


# A factor, a further question, or a node of the scale tree for rows that lack nothing.
_Branch = float | _Question | Node


class _Trials:
    """The errors that the model would make on new rows, if it knew only some of their features."""

    def __init__(self, model: Model, rows: Dataset, held_out_predictions: FloatArray) -> None:
        self._model, self._rows = model, rows
        self._fitted = model.predict(rows.X)
        self._memorised = self._fitted - held_out_predictions

    def errors(self, known: Sequence[int]) -> tuple[FloatArray, FloatArray]:
        """The predictions, and the actual values minus them."""
        checkpoint()
        X = np.full_like(self._rows.X, np.nan)
        X[:, known] = self._rows.X[:, known]
        predictions = self._model.predict(X)
        # The model has seen these rows. It is taken to remember as large a part of them as it
        # keeps of its predictions: all with every feature, and nothing with none.
        kept = np.cov(predictions, self._fitted, ddof=0)[0, 1] / (self._fitted.var() or 1)
        return predictions, self._rows.outcome - predictions + kept.clip(0, 1) * self._memorised

    def loss(self, known: Sequence[int]) -> float:
        return float(np.average(self.errors(known)[1] ** 2, weights=self._rows.weight))

    def factor(self, known: Sequence[int], intervals: PredictionIntervals) -> float:
        """The scale at which the intervals hold their proportion of these errors."""
        predictions, errors = self.errors(known)
        below, above = (
            np.interp(predictions, intervals.knots, end)
            for end in (intervals.below, intervals.above)
        )
        reach = np.where(errors < 0, below, above)
        needed = np.divide(abs(errors), reach, out=np.zeros(len(errors)), where=reach > 0)
        level = min(intervals.coverage * (len(errors) + 1) / len(errors), 1)
        found = np.quantile(needed, level, weights=self._rows.weight, method="inverted_cdf")
        return max(float(found), 1.0)


def widened(
    intervals: PredictionIntervals,
    model: Model,
    held_out: Dataset,
    predictions: FloatArray,
    seed: int,
) -> PredictionIntervals:
    """`intervals` were fitted to the `predictions` for the rows of `held_out`."""
    rows = np.sort(np.random.RandomState(seed).permutation(len(held_out))[:MAX_ROWS])
    sample = held_out.take(rows)
    trials = _Trials(model, sample, predictions[rows])
    if not (asked := _features_that_matter(model, sample, trials)):
        return intervals
    top: _Branch = 1.0 if intervals.scale is None else Node(cast(Tree, intervals.scale))
    for place in reversed(range(len(asked))):
        before, after = asked[:place], asked[place + 1 :][:MAX_ASKED_AFTER_MISSING]
        if_missing: _Branch = trials.factor(before + after, intervals)
        for n_known in reversed(range(len(after))):
            factor = trials.factor(before + after[:n_known], intervals)
            if_missing = _Question(after[n_known], if_missing, factor)
        top = _Question(asked[place], top, if_missing)
    return replace(
        intervals, scale=_as_tree(top, model.columns, cast(Tree | None, intervals.scale))
    )


def _features_that_matter(model: Model, rows: Dataset, trials: _Trials) -> list[int]:
    """The features that were seldom missing and cannot be spared, the most needed first."""
    tested, n_rows_tested = columns_read(model, surrogates=False), np.zeros(len(model.columns))
    for tree in model.trees:
        inner = ~tree.is_leaf
        np.add.at(n_rows_tested, tree.conditions.column[tree.condition[inner]], tree.size[inner])
    is_seldom_missing = np.isnan(rows.X).mean(axis=0) < SELDOM_MISSING
    tried = [at for at in tested if is_seldom_missing[at]]
    tried = sorted(tried, key=lambda at: -n_rows_tested[at])[:MAX_TRIED]
    tried.sort(key=lambda at: -trials.loss([other for other in tested if other != at]))
    others, allowed = [at for at in tested if at not in tried], HARMLESS * trials.loss(tested)
    for n_asked in range(min(len(tried), MAX_ASKED)):
        if trials.loss(others + tried[:n_asked]) <= allowed:
            return tried[:n_asked]
    return tried[:MAX_ASKED]


def _as_tree(top: _Branch, columns: tuple[Column, ...], usual: Tree | None) -> Tree:
    """`usual` is the tree that the `Node` under `top` belongs to, if there is one."""
    earlier = [] if usual is None else [usual.conditions]
    n_earlier = sum(len(each.column) for each in earlier)
    features: list[int] = []
    nodes: list[tuple[float, ...]] = []
    waiting = deque([(top, NONE, 0, 1.0)])
    while waiting:
        item, parent, branch, share = waiting.popleft()
        condition, size, factor, here = NONE, 1.0, 1.0, len(nodes)
        if isinstance(item, _Question):
            condition = n_earlier + len(features)
            features.append(item.feature)
            waiting += [(item.if_known, here, 0, 0.0), (item.if_missing, here, 1, 1.0)]
        elif isinstance(item, Node):
            tree, at = item.tree, item.index
            condition, size, factor = tree.condition[at], tree.size[at], tree.predictions[at]
            waiting += [(each, here, each.branch, tree.share[each.index]) for each in item.children]
        else:
            factor = item
        nodes.append((parent, branch, share, condition, size, factor))
    parents, branches, shares, conditions, sizes, factors = np.array(nodes).T
    zeros = np.zeros(len(nodes))
    return Tree(
        columns,
        NumericTarget("scale"),
        False,
        Conditions.join([*earlier, tests_for_missing(features, columns)]),
        ids=np.arange(len(nodes)),
        parent=parents,
        branch=branches,
        share=shares,
        stats=np.column_stack([sizes, factors, zeros]),
        size=sizes,
        n_rows=sizes,
        condition=conditions,
        gain=zeros,
        is_edited=zeros.astype(bool),
    )


def allows_for_missing_values(intervals: PredictionIntervals) -> bool:
    """Whether `widened` changed them. An older model file has intervals that it never saw."""
    scale = cast(Tree | None, intervals.scale)
    return scale is not None and bool((scale.conditions.gap_side != NONE).any())
