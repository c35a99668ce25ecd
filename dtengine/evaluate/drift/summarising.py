"""Makes a model's `TrainingSummary`: from its training rows, or from an older file's nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.drift import scores, segments
from dtengine.evaluate.drift.alarm import count_singletons
from dtengine.evaluate.drift.histograms import histogram_of, short
from dtengine.evaluate.drift.ranges import (
    MIN_ROWS,
    count_outside,
    far_bounds,
    spread_out,
    usual_ranges,
)
from dtengine.evaluate.drift.summary import (
    FeatureSummary,
    Score,
    ScoreSource,
    SegmentSummary,
    TrainingSummary,
    has_held_out_predictions,
)
from dtengine.evaluate.metrics import ACCURACY, RMSE, Evaluation
from dtengine.learn.dataset import Dataset
from dtengine.model.models import Model, columns_read
from dtengine.model.prediction import Predictions, predict_rows
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray

# A sample of this size is precise enough, since a change must also be large to count.
MAX_ROWS, MAX_CELLS, MIN_ROWS_OF_WIDE_TABLE = 20_000, 1_000_000, 2_000
MIN_HELD_OUT_ROWS = 10


class HeldOutRows(NamedTuple):
    """The model's predictions for rows that it was not trained on."""

    source: ScoreSource
    evaluation: Evaluation

    @classmethod
    def of(
        cls, source: ScoreSource, target: Target, actual: Array, estimates: FloatArray
    ) -> "HeldOutRows":
        found = Predictions.of(target, estimates, scores.labels_to_keep(target))
        return cls(source, scores.evaluation_of(target, actual, found))


HeldOutFinder = Callable[[], HeldOutRows]


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """A copy of some training rows, which waits until its summary is needed."""

    X: FloatArray
    outcome: FloatArray
    find_held_out: HeldOutFinder | None

    @classmethod
    def of(cls, data: Dataset, find_held_out: HeldOutFinder | None = None) -> "TrainingSample":
        most = min(MAX_ROWS, max(MAX_CELLS // len(data.columns), MIN_ROWS_OF_WIDE_TABLE))
        if len(data) <= most:  # `data.X` may be the caller's own array, which can change
            return cls(data.X.copy(order="F"), data.outcome, find_held_out)
        rows = spread_out(len(data), most)
        return cls(data.X.T.take(rows, axis=1).T, data.outcome[rows], find_held_out)


def summarise(model: Model, sample: TrainingSample) -> TrainingSummary:
    target, X, outcome = model.target, sample.X, sample.outcome
    is_classes = isinstance(target, Classes)
    held_out = sample.find_held_out() if sample.find_held_out else None
    if held_out is None or len(held_out.evaluation.rows) < MIN_HELD_OUT_ROWS:
        found = predict_rows(model, X, scores.labels_to_keep(target))
        held_out = HeldOutRows("training", scores.evaluation_of(target, outcome, found))
    source, evaluation = held_out
    predicted = evaluation.predicted
    if source != "training" and not has_held_out_predictions(model, source):
        predicted = predict_rows(model, X).values
    splits = segments.largest_splits(model)
    tree = segments.segment_tree(model, splits)
    nodes = tree.main_leaves(X)
    return TrainingSummary(
        n_rows=len(X),
        features=tuple(_summarise_feature(model, at, X[:, at]) for at in columns_read(model)),
        target=histogram_of(outcome, is_classes),
        overall=segments.summarise_segment(target, outcome),
        splits=splits,
        segments=tuple(
            segments.summarise_segment(target, outcome[nodes == node]) for node in range(len(tree))
        ),
        source=source,
        n_scored=len(evaluation.rows),
        predictions=histogram_of(predicted.astype(float), is_classes),
        scores=scores.scores_of(target, evaluation) if len(evaluation.rows) >= MIN_ROWS else {},
    )


def _summarise_feature(model: Model, at: int, values: FloatArray) -> FeatureSummary:
    known, has_categories = values[~np.isnan(values)], bool(model.columns[at].categories)
    histogram, n_missing = histogram_of(known, has_categories), len(values) - len(known)
    if has_categories:
        return FeatureSummary(at, histogram, n_missing, n_singletons=count_singletons(known))
    low, high = usual_ranges(values[:, None])
    if np.isnan(low[0]):
        return FeatureSummary(at, histogram, n_missing)
    n_outside = int(count_outside(known, low[0], high[0]).sum())
    n_below, n_above = count_outside(known, *far_bounds(low[0], high[0])).tolist()
    ends = short(low[0]), short(high[0])
    return FeatureSummary(at, histogram, n_missing, ends, n_outside, (n_below, n_above))


def rows_at_nodes(tree: Tree) -> FloatArray:
    """The training rows of each node, or their weight if the file did not keep their number."""
    return tree.size if np.isnan(tree.n_rows).any() else tree.n_rows


def summarise_nodes(model: Model) -> TrainingSummary:
    """For a file without a summary. Its features are left out, to be compared split by split."""
    splits, target = segments.largest_splits(model), model.target
    tree = segments.segment_tree(model, splits)
    n_rows = rows_at_nodes(tree).clip(0, 2**31 - 1).round().astype(int)
    # The figures of a node can be compared with new rows only if each row counted once in them.
    has_rates = type(tree.target) is type(target) and not tree.is_weighted

    def summary_of(node: int) -> SegmentSummary:
        size, stats = int(n_rows[node]), tree.stats[node]
        if not has_rates or size < MIN_ROWS:
            return SegmentSummary(size)
        if isinstance(tree.target, Classes):
            return segments.summarise_classes(tree.target.counts(stats), size)
        return SegmentSummary(size, float(stats[1]), float(stats[2] / stats[0]))

    n_stopped = (n_rows - tree.sum_of_children(n_rows)).clip(0).astype(int).tolist()
    by_node = tuple(
        summary_of(node) if tree.is_leaf[node] else SegmentSummary(n_stopped[node])
        for node in range(len(tree))
    )
    predictions, training_scores = None, {}
    if isinstance(model, Tree) and model.lines is None:
        sizes = rows_at_nodes(model)[model.is_leaf]
        repeats = (sizes * min(1, MAX_ROWS / (sizes.sum() or 1))).round().astype(int)
        predicted = np.repeat(model.predictions[model.is_leaf], repeats).astype(float)
        predictions = histogram_of(predicted, isinstance(target, Classes))
        training_scores = _training_scores(model) if has_rates else {}
    total = max(int(n_rows[0]), 1)
    return TrainingSummary(
        total,
        (),
        None,
        summary_of(0),
        splits,
        by_node,
        "training",
        total,
        predictions,
        training_scores,
    )


def _training_scores(tree: Tree) -> dict[str, Score]:
    stats, total = tree.stats[tree.is_leaf], tree.own_weight[tree.is_leaf].sum() or np.nan
    if not isinstance(tree.target, Classes):
        return {RMSE.label: Score(float(np.sqrt(stats[:, 2].sum() / total)), 0)}
    correct = tree.target.counts(stats)[np.arange(len(stats)), tree.predictions[tree.is_leaf]]
    return {ACCURACY.label: Score(float(correct.sum() / total), 0)}
