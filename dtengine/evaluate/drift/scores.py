"""A model's scores on new rows beside those at training, and its calibration on the new rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.drift.significance import FALSE_ALARMS, LARGE_RISE, counted_rows, critical_z
from dtengine.evaluate.drift.summary import Score, TrainingSummary
from dtengine.evaluate.gains import AUC
from dtengine.evaluate.metrics import ACCURACY, MAE, RMSE, Evaluation, Metric, metrics_for
from dtengine.evaluate.segments import AssignedRows, Figures
from dtengine.model.models import Model
from dtengine.model.prediction import Predictions
from dtengine.model.targets import Classes, Target
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import N_

LARGE_FALL = 0.03  # in accuracy or AUC
LARGE_ERROR_GROWTH = 0.15  # as a proportion of the error at training
N_JUDGED = 3  # at most, for any model
N_BANDS = 5
COVERAGE = Metric(N_("interval coverage"), lambda evaluation: np.nan)


@dataclass(frozen=True)
class ScoreCheck:
    metric: Metric
    then: float  # NaN if the model does not know it
    now: float
    is_worse: bool | None  # None if it is shown but not judged


class CalibrationBands(NamedTuple):
    """The rows in bands of similar predictions."""

    predicted: FloatArray
    actual: Figures


def labels_to_keep(target: Target) -> list[int]:
    """The classes whose probabilities the scores need."""
    return [0, 1] if isinstance(target, Classes) and target.width == 2 else []


def evaluation_of(
    target: Target, actual: Array, found: Predictions, weights: FloatArray | None = None
) -> Evaluation:
    """`found` has the probabilities of `labels_to_keep`."""
    classes, rows = getattr(target, "names", ()), np.arange(len(actual))
    actual = actual.astype(int) if classes else actual
    weights = np.ones(len(rows)) if weights is None else weights
    by_row = rows, actual, found.values, found.probabilities, found.values, weights
    return Evaluation("test", classes, tuple(labels_to_keep(target)), *by_row, rows * 0)


def _metrics(target: Target) -> tuple[Metric, ...]:
    return (*metrics_for(target), *([AUC] if labels_to_keep(target) else []))


def scores_of(target: Target, evaluation: Evaluation) -> dict[str, Score]:
    with np.errstate(all="ignore"):
        values = {metric.label: metric.of(evaluation) for metric in _metrics(target)}
        found = {name: Score(v, _spread(name, v, evaluation)) for name, v in values.items()}
    return {name: s for name, s in found.items() if np.isfinite([s.value, s.spread]).all()}


def _spread(name: str, value: float, evaluation: Evaluation) -> float:
    if name == ACCURACY.label:
        return float(np.sqrt(value * (1 - value)))
    if name == AUC.label:  # an upper bound, which the smaller class decides
        rate = evaluation.mean(evaluation.actual)
        rarer = np.minimum(rate, 1 - rate)
        return float(np.sqrt(max(value * (1 - value), 0) / rarer))
    errors = abs(evaluation.actual - evaluation.predicted)
    if name == RMSE.label:
        return float(np.std(errors**2) / (2 * value or 1))
    return float(np.std(errors)) if name == MAE.label else 0.0


def check_scores(
    model: Model, summary: TrainingSummary, evaluation: Evaluation, X: FloatArray
) -> list[ScoreCheck]:
    """A score on the training set is optimistic, so a fall from it is no sign of a change."""
    scores, n_rows = scores_of(model.target, evaluation), float(evaluation.weight.sum())
    z, found = critical_z(FALSE_ALARMS / N_JUDGED * 2), []

    def is_clear(loss: float, spread: float, n_then: int) -> bool:
        n_then = max(n_then, 1)
        return bool(loss > z * spread * np.sqrt(1 / n_then + 1 / counted_rows(n_rows, n_then)))

    for metric in _metrics(model.target):
        if (now := scores.get(metric.label)) is None:
            continue
        then, is_worse = summary.scores.get(metric.label), None
        if then and summary.source != "training" and (spread := max(then.spread, now.spread)):
            is_error = metric.has_unit
            loss = now.value - then.value if is_error else then.value - now.value
            is_large = loss >= (LARGE_ERROR_GROWTH * then.value if is_error else LARGE_FALL)
            is_worse = is_large and is_clear(loss, spread, summary.n_scored)
        found.append(ScoreCheck(metric, then.value if then else np.nan, now.value, is_worse))

    if intervals := model.target.intervals:
        low, high = intervals.around(evaluation.predicted, X).T
        inside = evaluation.mean((low <= evaluation.actual) & (evaluation.actual <= high))
        loss, middle = intervals.coverage - inside, (intervals.coverage + inside) / 2
        spread = np.sqrt(middle * (1 - middle))
        is_worse = loss >= LARGE_RISE and is_clear(loss, spread, summary.n_rows)
        found.append(ScoreCheck(COVERAGE, intervals.coverage, inside, is_worse))
    return found


def calibration_of(
    found: Predictions, actual: Array, weights: FloatArray, target: Target, positive: int
) -> CalibrationBands:
    """With more than two classes, the probability is that of each row's predicted class."""
    predicted, is_rate = found.values, isinstance(target, Classes)
    if labels_to_keep(target):
        predicted, actual = found.probabilities[:, positive], actual == positive
    elif is_rate:
        predicted, actual = found.probability, actual == found.values
    edges = np.quantile(predicted, np.arange(1, N_BANDS) / N_BANDS, method="lower")
    bands = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    n_bands = bands.max() + 1
    rows = AssignedRows(bands, actual.astype(float), weights, are_counts=True)
    figures = Figures.of(rows, np.arange(n_bands), n_bands, is_rate)
    return CalibrationBands(np.bincount(bands, predicted * weights) / figures.weight, figures)
