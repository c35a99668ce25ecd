"""Where in the tree new rows differ: each segment's size and rate, at training and now.

The segments are the leaves of a small tree. A large tree is cut back to its largest nodes, since a
small leaf has too few rows to judge. A model of many trees uses the top of its first tree.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtengine.evaluate.drift.ranges import MIN_ROWS
from dtengine.evaluate.drift.significance import FALSE_ALARMS, counted_rows, critical_z
from dtengine.evaluate.drift.summary import SegmentSummary, TrainingSummary
from dtengine.evaluate.segments import AssignedRows, Figures
from dtengine.explain.rules import conditions_to_end_at
from dtengine.model import wording
from dtengine.model.conditions import SUBSET
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import N_, _

MAX_SEGMENTS, MAX_SEGMENTS_OF_FIRST_TREE = 30, 10
MIN_ROWS_TO_JUDGE = 10
# A tree picks its splits to make the training rates differ, so those are off by more than chance
# alone would make them. This many of their standard errors are allowed for that.
OPTIMISM = 3.5
# The best group among k categories of pure noise is off by up to 0.64 √k standard errors more.
OPTIMISM_OF_GROUPING = 0.64
LARGE_EFFECT = 0.15  # in standard deviations, which for a rate is about Cohen's h
LARGE_RATE_CHANGE = 0.02
MAX_CATEGORIES_LISTED = 6

HIGHER, LOWER = N_("Higher than expected"), N_("Lower than expected")
NO_CHANGE, NOT_JUDGED = N_("No clear change"), N_("Not judged")


@dataclass(frozen=True)
class SegmentCheck:
    leaf: int  # the id of the node where its rows end
    rule: str
    n_then: int
    n_now: int
    label: str = ""  # the class whose rate is given
    expected: float = np.nan
    actual: float = np.nan
    low: float = np.nan  # the 95% confidence interval of `actual`
    high: float = np.nan
    verdict: str = ""  # for `_` to translate; empty without the target
    excess: float = 0.0  # the difference times the rows, which ranks the changes

    @property
    def has_changed(self) -> bool:
        return self.verdict in (HIGHER, LOWER)


def largest_splits(model: Model) -> tuple[int, ...]:
    """The nodes whose splits make the segments, taken from the largest down."""
    tree, routes = model.trees[0], model.trees[0].routes
    most = MAX_SEGMENTS if isinstance(model, Tree) else MAX_SEGMENTS_OF_FIRST_TREE
    splits, waiting, n_segments = list[int](), [(0.0, 0)], 1
    while waiting:
        node = heapq.heappop(waiting)[1]
        first, n_children = int(routes.first_child[node]), int(routes.n_children[node])
        sizes = tree.size[first : first + n_children]
        # A single tree's own leaves tell as much as their summary, but a boosted tree's do not.
        is_private = isinstance(model, Tree) or (sizes >= MIN_ROWS_TO_JUDGE).all()
        if n_children and is_private and (node == 0 or n_segments + n_children - 1 <= most):
            splits.append(node)
            n_segments += n_children - 1
            for child in range(first, first + n_children):
                heapq.heappush(waiting, (-float(tree.size[child]), child))
    return tuple(sorted(splits))


def segment_tree(model: Model, splits: Sequence[int]) -> Tree:
    tree = model.trees[0]
    return tree.cut(~np.isin(np.arange(len(tree)), splits))


def summarise_segment(target: Target, outcome: FloatArray) -> SegmentSummary:
    if isinstance(target, Classes):
        return summarise_classes(
            np.bincount(outcome.astype(int), minlength=target.width), len(outcome)
        )
    if len(outcome) < MIN_ROWS:
        return SegmentSummary(len(outcome))
    return SegmentSummary(len(outcome), float(outcome.mean()), float(outcome.var()))


def summarise_classes(counts: Array, n_rows: int) -> SegmentSummary:
    """The rate is that of the second class of two, or else of the most frequent class."""
    if n_rows < MIN_ROWS or not counts.any():
        return SegmentSummary(n_rows)
    label = 1 if len(counts) == 2 else int(counts.argmax())
    rate = float(counts[label] / counts.sum())
    return SegmentSummary(n_rows, rate, rate * (1 - rate), label)


def check_segments(
    model: Model, summary: TrainingSummary, X: FloatArray, actual: FloatArray | None, positive: int
) -> tuple[SegmentCheck, list[SegmentCheck]]:
    """All the rows as one segment, and then each segment. `actual` is NaN where it is unknown."""
    tree = segment_tree(model, summary.splits)
    nodes = tree.main_leaves(X)
    level = FALSE_ALARMS / (tree.is_leaf.sum() + 1)
    row_worth = counted_rows(len(X), summary.n_rows) / len(X)
    judge = _Judge(model.target, positive, critical_z(level), summary.overall.variance, row_worth)

    def check(
        node: int, rule: str, then: SegmentSummary, rows: Array, optimism: float
    ) -> SegmentCheck:
        facts = {} if actual is None else judge.facts(then, actual[rows], optimism)
        return SegmentCheck(int(tree.ids[node]), rule, then.n_rows, int(rows.sum()), **facts)

    found = []
    for node, then in enumerate(summary.segments):
        if (rows := nodes == node).any() or then.n_rows:
            conditions = conditions_to_end_at(Node(tree, node), MAX_CATEGORIES_LISTED)
            rule = wording.all_of(conditions) or _("All rows")
            found.append(check(node, rule, then, rows, _optimism_at(tree, node)))
    return check(0, _("All rows"), summary.overall, np.ones(len(X), bool), 0), found


def _optimism_at(tree: Tree, node: int) -> float:
    """How many standard errors the training figure of a node may be off, through fitting alone."""
    n_grouped = 0.0
    while node:
        node = int(tree.parent[node])
        split = tree.condition[node]
        if tree.conditions.kind[split] == SUBSET:
            n_grouped += tree.conditions.start[split + 1] - tree.conditions.start[split]
    return OPTIMISM + OPTIMISM_OF_GROUPING * float(np.sqrt(n_grouped))


@dataclass(frozen=True)
class _Judge:
    """Compares a segment's target values with its training figures."""

    target: Target
    positive: int
    z: float
    overall_variance: float
    row_worth: float  # what a new row counts for as evidence

    def facts(self, then: SegmentSummary, values: FloatArray, optimism: float) -> dict[str, Any]:
        """The fields of a `SegmentCheck` that need the target."""
        target, values = self.target, values[~np.isnan(values)]
        expected, name = np.nan if then.mean is None else then.mean, ""
        if isinstance(target, Classes):
            label = self.positive if target.width == 2 else then.label
            expected = expected if label == then.label else 1 - expected
            values, name = (values == label).astype(float), target.names[label]
        facts: dict[str, Any] = {"label": name, "expected": expected, "verdict": NOT_JUDGED}
        if not len(values):
            return facts
        rows = AssignedRows(np.zeros(len(values), int), values, np.ones(len(values)))
        now = Figures.of(rows, np.zeros(1, int), 1, isinstance(target, Classes))
        facts |= {"actual": now.value.item(), "low": now.low.item(), "high": now.high.item()}
        if min(len(values), then.n_rows) < MIN_ROWS_TO_JUDGE or then.mean is None:
            return facts
        change = float(values.mean()) - expected
        verdict = NO_CHANGE
        if self._has_changed(then, expected, values, optimism):
            verdict = HIGHER if change > 0 else LOWER
        return facts | {"verdict": verdict, "excess": abs(change) * len(values)}

    def _has_changed(
        self, then: SegmentSummary, expected: float, values: FloatArray, optimism: float
    ) -> bool:
        change = abs(values.mean() - expected)
        # The larger variance is used for both sides, since a pure leaf has none of its own.
        variance = max(then.variance, values.var())
        if isinstance(self.target, Classes):
            middle = (expected + values.mean()) / 2
            variance = max(variance, middle * (1 - middle))
            large = max(LARGE_RATE_CHANGE, LARGE_EFFECT * np.sqrt(middle * (1 - middle)))
        else:
            large = LARGE_EFFECT * np.sqrt(self.overall_variance)
        n_now = len(values) * self.row_worth
        by_chance = self.z * np.sqrt(variance / then.n_rows + variance / n_now)
        by_fitting = optimism * np.sqrt(variance / then.n_rows)
        return bool(change >= large and change > np.hypot(by_chance, by_fitting))
