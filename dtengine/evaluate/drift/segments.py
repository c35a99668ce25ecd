"""Where in the tree new rows differ: each segment's size and rate, at training and now.

The segments are the leaves of a small tree. A large tree is cut back to its largest nodes, since a
small leaf has too few rows to judge. A model of many trees uses the top of its first tree. A
scorecard's segments are its lines, of which a row may meet several.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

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
from dtengine.model.prediction import predict_rows
from dtengine.model.scorecard import Scorecard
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
    leaf: int  # the id of the node where its rows end, or the number of a scorecard's line
    rule: str
    n_then: int
    n_now: int
    share_then: float
    share_now: float
    label: str = ""  # the class whose rate is given
    expected: float = np.nan
    actual: float = np.nan
    low: float = np.nan  # the 95% confidence interval of `actual`
    high: float = np.nan
    expects_predictions: bool = False  # `expected` is their mean, and not the training figure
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


def summarise_segment(target: Target, outcome: FloatArray, weights: FloatArray) -> SegmentSummary:
    n_rows = round(weights.sum())
    if isinstance(target, Classes):
        return summarise_classes(np.bincount(outcome.astype(int), weights, target.width), n_rows)
    if n_rows < MIN_ROWS:
        return SegmentSummary(n_rows)
    return SegmentSummary(n_rows, *_mean_and_variance(outcome, weights))


def _mean_and_variance(values: FloatArray, weights: FloatArray) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    return mean, float(np.average((values - mean) ** 2, weights=weights))


def summarise_classes(counts: Array, n_rows: int) -> SegmentSummary:
    """The rate is that of the second class of two, or else of the most frequent class."""
    if n_rows < MIN_ROWS or not counts.any():
        return SegmentSummary(n_rows)
    label = 1 if len(counts) == 2 else int(counts.argmax())
    rate = float(counts[label] / counts.sum())
    return SegmentSummary(n_rows, rate, rate * (1 - rate), label)


class CheckedRows(NamedTuple):
    X: FloatArray
    actual: FloatArray | None  # NaN where it is unknown
    weights: FloatArray  # see `significance.as_evidence`
    are_later: bool  # they have later dates than the training rows, in a feature that is tested


def has_lines(model: Model) -> bool:
    """Whether the model's segments are the lines of a scorecard."""
    return isinstance(model, Scorecard) and bool(model.lines)


def check_segments(
    model: Model, summary: TrainingSummary, new: CheckedRows, positive: int
) -> tuple[SegmentCheck, list[SegmentCheck]]:
    """All the rows as one segment, and then each segment."""
    tree, total = segment_tree(model, summary.splits), float(new.weights.sum())
    n_segments = len(cast(Scorecard, model).lines) if has_lines(model) else tree.n_leaves
    judge = _Judge(model, summary, new, positive, critical_z(FALSE_ALARMS / (n_segments + 1)))

    def check(
        leaf: int, rule: str, then: SegmentSummary, rows: Array, optimism: float
    ) -> SegmentCheck:
        shares = then.n_rows / summary.n_rows, float(new.weights[rows].sum()) / total
        facts = judge.facts(then, rows, optimism)
        return SegmentCheck(leaf, rule, then.n_rows, int(rows.sum()), *shares, **facts)

    overall = check(0, _("All rows"), summary.overall, np.ones(len(new.X), bool), 0)
    if has_lines(model):
        return overall, [*_check_lines(cast(Scorecard, model), summary, new.X, judge)]
    found, nodes = [], tree.main_leaves(new.X)
    for node, then in enumerate(summary.segments):
        if (rows := nodes == node).any() or then.n_rows:
            conditions = conditions_to_end_at(Node(tree, node), MAX_CATEGORIES_LISTED)
            rule = wording.all_of(conditions) or _("All rows")
            found.append(check(int(tree.ids[node]), rule, then, rows, _optimism_at(tree, node)))
    return overall, found


def _check_lines(
    card: Scorecard, summary: TrainingSummary, X: FloatArray, judge: "_Judge"
) -> Iterator[SegmentCheck]:
    """A card keeps no training rate for a line, so its predictions take that place."""
    is_met = card.term_values(X).T != 0
    for number, line in enumerate(card.lines, 1):
        rows, share = is_met[number - 1], line.rows / max(card.n_rows, 1)
        then = SegmentSummary(round(share * summary.n_rows), label=int(np.argmax(line.points)))
        rule = line.term.text(card.columns, MAX_CATEGORIES_LISTED)
        facts = judge.facts(then, rows, OPTIMISM, expects_predictions=True)
        yield SegmentCheck(number, rule, then.n_rows, int(rows.sum()), share, rows.mean(), **facts)


def _optimism_at(tree: Tree, node: int) -> float:
    """How many standard errors the training figure of a node may be off, through fitting alone."""
    n_grouped = 0.0
    while node:
        node = int(tree.parent[node])
        split = tree.condition[node]
        if tree.conditions.kind[split] == SUBSET:
            n_grouped += tree.conditions.start[split + 1] - tree.conditions.start[split]
    return OPTIMISM + OPTIMISM_OF_GROUPING * float(np.sqrt(n_grouped))


class _Judge:
    """Compares a segment's target values with what is expected of them."""

    def __init__(
        self, model: Model, summary: TrainingSummary, new: CheckedRows, positive: int, z: float
    ) -> None:
        self._model, self._new, self._positive, self._z = model, new, positive, z
        self._overall_variance, total = summary.overall.variance, float(new.weights.sum())
        self._row_worth = counted_rows(total, summary.n_rows) / total  # as evidence
        self._predicted: dict[int, FloatArray] = {}

    def facts(
        self, then: SegmentSummary, rows: Array, optimism: float, expects_predictions: bool = False
    ) -> dict[str, Any]:
        """The fields of a `SegmentCheck` that need the target."""
        target, new = self._model.target, self._new
        if new.actual is None:
            return {}
        rows = rows & ~np.isnan(new.actual)
        values, weights = new.actual[rows], new.weights[rows]
        trained, name, label = np.nan if then.mean is None else then.mean, "", 0
        if isinstance(target, Classes):
            label = self._positive if target.width == 2 else then.label
            trained = trained if label == then.label else 1 - trained
            values, name = (values == label).astype(float), target.names[label]
        facts: dict[str, Any] = {"label": name, "expected": trained, "verdict": NOT_JUDGED}
        if not len(values):
            return facts
        assigned = AssignedRows(np.zeros(len(values), int), values, weights, are_counts=True)
        now = Figures.of(assigned, np.zeros(1, int), 1, isinstance(target, Classes))
        facts |= {"actual": now.value.item(), "low": now.low.item(), "high": now.high.item()}
        # A model that has learnt how the target moves with time expects more of later rows than
        # their segment's training figure. They have changed only if they are unlike both.
        references = [] if then.mean is None else [trained]
        if expects_predictions or new.are_later:
            references.append(float(np.average(self._predictions(label)[rows], weights=weights)))
            facts |= {"expected": references[-1], "expects_predictions": True}
        if min(weights.sum(), then.n_rows) < MIN_ROWS_TO_JUDGE or not references:
            return facts
        change, verdict = facts["actual"] - facts["expected"], NO_CHANGE
        if all(self._differ(then, each, values, weights, optimism) for each in references):
            verdict = HIGHER if change > 0 else LOWER
        return facts | {"verdict": verdict, "excess": abs(change) * weights.sum()}

    def _predictions(self, label: int) -> FloatArray:
        """Each new row's probability of one class, or its predicted number."""
        if label not in self._predicted:
            found = predict_rows(self._model, self._new.X, [label])
            is_rate = isinstance(self._model.target, Classes)
            self._predicted[label] = found.probabilities[:, 0] if is_rate else found.values
        return self._predicted[label]

    def _differ(
        self,
        then: SegmentSummary,
        expected: float,
        values: FloatArray,
        weights: FloatArray,
        optimism: float,
    ) -> bool:
        mean, variance = _mean_and_variance(values, weights)
        # The larger variance is used for both sides, since a pure leaf has none of its own.
        change, variance = abs(mean - expected), max(then.variance, variance)
        if isinstance(self._model.target, Classes):
            middle = (expected + mean) / 2
            variance = max(variance, middle * (1 - middle))
            large = max(LARGE_RATE_CHANGE, LARGE_EFFECT * np.sqrt(middle * (1 - middle)))
        else:
            large = LARGE_EFFECT * np.sqrt(self._overall_variance or variance)
        n_now = weights.sum() * self._row_worth
        by_chance = self._z * np.sqrt(variance / then.n_rows + variance / n_now)
        by_fitting = optimism * np.sqrt(variance / then.n_rows)
        return bool(change >= large and change > np.hypot(by_chance, by_fitting))
