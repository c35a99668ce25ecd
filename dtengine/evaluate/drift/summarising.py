"""Makes a model's `TrainingSummary`: from its training rows, or from an older file's nodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import msgspec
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
from dtengine.evaluate.drift.significance import as_evidence
from dtengine.evaluate.drift.summary import (
    FeatureSummary,
    Histogram,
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
        cls, source: ScoreSource, target: Target, rows: Dataset, estimates: FloatArray
    ) -> "HeldOutRows":
        found = Predictions.of(target, estimates, scores.labels_to_keep(target))
        return cls(source, scores.evaluation_of(target, rows.outcome, found, rows.given_weight))


HeldOutFinder = Callable[[], HeldOutRows]


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """A copy of some training rows, which waits until its summary is needed."""

    X: FloatArray
    outcome: FloatArray
    find_held_out: HeldOutFinder | None
    weights: FloatArray | None
    are_counts: bool  # whether a weight of 20 stands for 20 observed rows

    @classmethod
    def of(
        cls, data: Dataset, find_held_out: HeldOutFinder | None = None, are_counts: bool = False
    ) -> "TrainingSample":
        most = min(MAX_ROWS, max(MAX_CELLS // len(data.columns), MIN_ROWS_OF_WIDE_TABLE))
        rows = spread_out(len(data), most)
        # Always a copy, since `data.X` may be the caller's own array, which can change.
        X = data.X.copy(order="F") if len(data) <= most else data.X.T.take(rows, axis=1).T
        weights = None if data.given_weight is None else data.given_weight[rows]
        return cls(X, data.outcome[rows], find_held_out, weights, are_counts)


def summarise(model: Model, sample: TrainingSample) -> tuple[TrainingSummary, TrainingSummary]:
    """The summary in which every row counts once, and one of the outcomes by the rows' weights."""
    target, X, outcome = model.target, sample.X, sample.outcome
    held_out = sample.find_held_out() if sample.find_held_out else None
    if held_out is None or len(held_out.evaluation.rows) < MIN_HELD_OUT_ROWS:
        found = predict_rows(model, X, scores.labels_to_keep(target))
        evaluation = scores.evaluation_of(target, outcome, found, sample.weights)
        held_out = HeldOutRows("training", evaluation)
    features = tuple(_summarise_feature(model, at, X[:, at]) for at in columns_read(model))
    plain = _summarise_outcomes(model, sample, held_out, lambda weights: np.ones(len(weights)))
    plain = msgspec.structs.replace(plain, features=features)
    if sample.weights is None:
        return plain, plain
    weigh = partial(as_evidence, are_counts=sample.are_counts)
    return plain, _summarise_outcomes(model, sample, held_out, weigh)


def _summarise_outcomes(
    model: Model,
    sample: TrainingSample,
    held_out: HeldOutRows,
    weigh: Callable[[FloatArray], FloatArray],
) -> TrainingSummary:
    """All but the features. `weigh` turns the weights of some rows into what each counts for."""
    target, X, outcome, source = model.target, sample.X, sample.outcome, held_out.source
    weights = weigh(np.ones(len(X)) if sample.weights is None else sample.weights)
    evaluation = replace(held_out.evaluation, weight=weigh(held_out.evaluation.weight))
    predicted = evaluation.predicted, evaluation.weight
    if source != "training" and not has_held_out_predictions(model, source):
        predicted = predict_rows(model, X).values, weights
    splits = segments.largest_splits(model)
    tree = segments.segment_tree(model, splits)
    nodes = tree.main_leaves(X)

    def histogram(values: Array, weights: FloatArray) -> Histogram:
        bins = histogram_of(values.astype(float), isinstance(target, Classes))
        counts = bins.count(values, weights).round().astype(int)
        return msgspec.structs.replace(bins, counts=tuple(counts.tolist()))

    def segment(rows: Array | slice) -> SegmentSummary:
        return segments.summarise_segment(target, outcome[rows], weights[rows])

    return TrainingSummary(
        n_rows=max(round(weights.sum()), 1),
        features=(),
        target=histogram(outcome, weights),
        overall=segment(slice(None)),
        splits=splits,
        segments=tuple(segment(nodes == node) for node in range(len(tree))),
        source=source,
        n_scored=round(evaluation.weight.sum()),
        predictions=histogram(*predicted),
        scores=scores.scores_of(target, evaluation) if evaluation.weight.sum() >= MIN_ROWS else {},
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
