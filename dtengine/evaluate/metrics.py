"""A model's predictions beside the actual values, and the metrics that are computed from them.

`Study.evaluate` makes an `Evaluation` for one evaluation set. A `Metric` turns it into a score.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.criteria import shares_of
from dtengine.model.models import Model
from dtengine.model.number_format import UNITLESS, NumberFormat
from dtengine.model.prediction import predict_rows
from dtengine.model.targets import Classes, Target
from dtengine.model.wording import percent
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _

EvaluationSet = Literal["test", "cross-validated", "validation", "training"]
EVALUATION_SETS: dict[EvaluationSet, str] = {
    "test": N_("Test set"),
    "cross-validated": N_("Cross-validation"),
    "validation": N_("Validation set"),
    "training": N_("Training set"),
}

MAX_RANKED = 8

_BY_ROW = ("rows", "actual", "predicted", "probabilities", "baseline", "weight", "fold")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The predictions for one evaluation set. Each array has one element for each row."""

    evaluation_set: EvaluationSet
    classes: tuple[str, ...]  # empty for regression
    ranked: tuple[int, ...]  # the classes whose probabilities are kept
    rows: Array  # positions in the table
    actual: Array  # an index into `classes`, or a value
    predicted: Array
    probabilities: Array  # rows × `ranked`
    baseline: Array  # the majority class, or the mean, of the training set
    weight: Array  # the rows' own weights; class weights never enter a score
    fold: Array
    class_order: tuple[int, ...] = ()  # of an ordered target's classes, from the lowest

    @classmethod
    def of(
        cls,
        model: Model,
        trained_on: Dataset,
        X: Array,
        actual: Array,
        weight: Array,
        rows: Array,
        classes: tuple[str, ...],
        ranked: tuple[int, ...],
        evaluation_set: EvaluationSet,
        fold: int,
    ) -> "Evaluation":
        target, index = model.target, {name: label for label, name in enumerate(classes)}
        place = np.array([index[name] for name in getattr(target, "names", ())], int)
        kept = np.flatnonzero(np.isin(place, ranked))
        found = predict_rows(model, X, kept.tolist())
        predicted, probabilities = found.values, np.zeros((len(rows), len(ranked)))
        baseline: Array | np.floating = np.average(trained_on.outcome, weights=trained_on.weight)
        if isinstance(target, Classes):
            probabilities[:, np.searchsorted(ranked, place[kept])] = found.probabilities
            actual, predicted = actual.astype(int), place[predicted]
            most_probable = replace(target, costs=(), cutoff=None, calibration=None)
            baseline = place[most_probable.decide(shares_of(trained_on.class_totals))]
        baselines, folds = np.full(len(rows), baseline), np.full(len(rows), fold)
        by_row = rows, actual, predicted, probabilities, baselines, weight, folds
        return cls(evaluation_set, classes, ranked, *by_row)

    @classmethod
    def join(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        fields: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_ROW
        }
        return replace(parts[0], **fields).take(np.argsort(fields["rows"]))

    def take(self, which: Array) -> "Evaluation":
        return replace(self, **{name: getattr(self, name)[which] for name in _BY_ROW})

    def without_model(self) -> "Evaluation":
        """The same rows with the baseline's predictions in place of the model's."""
        return replace(self, predicted=self.baseline)

    @cached_property
    def confusion(self) -> Array:
        """The confusion matrix, with actual classes as rows and predicted classes as columns."""
        count = len(self.classes)
        totals = np.bincount(self.actual * count + self.predicted, self.weight, count * count)
        return totals.reshape(count, count)

    @property
    def recall(self) -> Array:
        """The recall of each class, or NaN for a class that no row has."""
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @property
    def precision(self) -> Array:
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def specificity(self) -> Array:
        """For each class, the proportion of the other classes' rows that are not given it."""
        confusion = self.confusion
        others = confusion.sum() - confusion.sum(axis=1)
        return 1 - _ratio(confusion.sum(axis=0) - confusion.diagonal(), others)

    @property
    def f1(self) -> Array:
        """Each class's harmonic mean of precision and recall."""
        confusion = self.confusion
        return _ratio(2 * confusion.diagonal(), confusion.sum(axis=0) + confusion.sum(axis=1))

    def largest_classes(self, most: int) -> Array:
        """The indexes of the classes with the most rows, in the order in which to list them."""
        largest = np.argsort(-self.confusion.sum(axis=1), kind="stable")[:most]
        order = np.array(self.class_order or range(len(self.classes)))
        return order[np.isin(order, largest)]

    def readable(self, values: Array) -> Array:
        """Class names for class indexes."""
        return np.array(self.classes, object)[values] if self.classes else values

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weight))


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


@dataclass(frozen=True)
class Metric:
    """A score such as accuracy or RMSE: its name, how to compute it, and how to write it."""

    label: str  # marked by N_
    of: Callable[[Evaluation], float]
    is_share: bool = True
    has_unit: bool = False  # it is a difference between values of the target
    format: NumberFormat = field(default=UNITLESS, compare=False)
    decimals: int | None = None  # if it is always written with as many

    def in_unit(self, target_format: NumberFormat) -> "Metric":
        return replace(self, format=target_format.differences) if self.has_unit else self

    @property
    def name(self) -> str:
        return _(self.label)

    def title(self, evaluation_set: EvaluationSet) -> str:
        """As in "Test accuracy". The name is a noun, which each language puts in its place."""
        return {
            "test": _("Test {measure}", measure=self.name),
            "cross-validated": _("Cross-validated {measure}", measure=self.name),
            "validation": _("Validation {measure}", measure=self.name),
            "training": _("Training {measure}", measure=self.name),
        }[evaluation_set]

    def text(self, value: float) -> str:
        if np.isnan(value):
            return "–"
        if self.decimals is not None:
            return f"{value:z.{self.decimals}f}"
        return percent(value, ".1f") if self.is_share else self.format.text(value)

    def difference_text(self, difference: float, digits: int) -> str:
        """A difference between two scores. For a proportion, it is in percentage points."""
        if self.decimals is not None:
            return self.text(difference)
        if self.is_share:
            return f"{difference * 100:.1f}"
        return self.format.text(difference, digits=digits)

    def by_fold(self, evaluation: Evaluation) -> Array:
        folds = np.unique(evaluation.fold)
        return np.array([self.of(evaluation.take(evaluation.fold == fold)) for fold in folds])

    def summary(self, evaluation: Evaluation) -> str:
        """The score as text. For cross-validation, the standard deviation across folds
        follows it.
        """
        text = self.text(self.of(evaluation))
        scores = self.by_fold(evaluation) if evaluation.fold.any() else np.zeros(0)
        if np.isfinite(scores).sum() < 2:
            return text
        spread = float(np.nanstd(scores, ddof=1))
        return f"{text} ± {self.difference_text(spread, digits=2)}"


def _squared_error(evaluation: Evaluation) -> float:
    return evaluation.mean((evaluation.actual - evaluation.predicted) ** 2)


def _r_squared(evaluation: Evaluation) -> float:
    variance = evaluation.mean((evaluation.actual - evaluation.mean(evaluation.actual)) ** 2)
    return 1 - _squared_error(evaluation) / variance if variance else np.nan


ACCURACY = Metric(N_("accuracy"), lambda rows: rows.mean(rows.actual == rows.predicted))
BALANCED_ACCURACY = Metric(N_("balanced accuracy"), lambda rows: float(np.nanmean(rows.recall)))
RMSE = Metric(N_("RMSE"), lambda rows: _squared_error(rows) ** 0.5, is_share=False, has_unit=True)
MAE = Metric(
    N_("MAE"),
    lambda rows: rows.mean(abs(rows.actual - rows.predicted)),
    is_share=False,
    has_unit=True,
)
R_SQUARED = Metric(N_("R²"), _r_squared, is_share=False, decimals=3)


def recall_of(label: int) -> Metric:
    return Metric(N_("recall"), lambda evaluation: float(evaluation.recall[label]))


_BY_NAME = {each.label: each for each in (ACCURACY, BALANCED_ACCURACY, RMSE, MAE, R_SQUARED)}


def metrics_for(target: Target) -> tuple[Metric, ...]:
    return tuple(_BY_NAME[name].in_unit(target.format) for name in target.metrics)


def headline_metric(task: str, is_skewed: bool) -> Metric:
    if task == "regression":
        return RMSE
    return BALANCED_ACCURACY if is_skewed else ACCURACY
