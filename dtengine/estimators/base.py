"""The base classes of all the estimators: fitting, predicting and scoring.

`fit` reads the parameters into a `ModelConfig`, and then calls the same code as the dashboard.
"""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import inputs, parameters
from dtengine.estimators.checking import Checking
from dtengine.estimators.explaining import Explaining
from dtengine.estimators.exports import Exports
from dtengine.estimators.findings import SegmentMethods
from dtengine.estimators.saving import Saving
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.evaluate.drift.summarising import TrainingSample
from dtengine.evaluate.drift.summary import TrainingSummary
from dtengine.evaluate.importance import column_importance
from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Dataset, Task
from dtengine.learn.decision import is_over_budget
from dtengine.learn.edits import count_idle
from dtengine.learn.finishing import ModelFinisher
from dtengine.learn.folds import set_aside_validation
from dtengine.learn.intervals import rows_needed
from dtengine.learn.monotone import with_ordered_booleans
from dtengine.learn.presets import Preset
from dtengine.learn.refused_edits import breaks_constraint
from dtengine.learn.sampling import read_groups, read_times
from dtengine.learn.trainer import Trainer
from dtengine.learn.weights import in_effective_rows, needs_effective_rows, tested_size
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.rows import Rows, encode_for
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError, DriftWarning
from dtengine.runtime.interactive import before_fit


# Dataclasses write the __init__ from which scikit-learn reads the parameters.
@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(Exports, SegmentMethods, Checking, Explaining, Saving, BaseEstimator):
    preset: ClassVar[Preset]
    task: ClassVar[Task]
    # With metadata routing, the groups that a splitter gets also reach the folds inside `fit`.
    __metadata_request__fit: ClassVar = {"groups": True}

    max_depth: int | None = None
    min_gain: float = 0.0
    weight_kind: str = "reference"
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        validation: tuple[Any, ...] | None = None,
        groups: Any = None,
        times: Any = None,
    ) -> Self:
        """Learn the model from a table, and return the estimator itself.

        Parameters
        ----------
        X : DataFrame or array
            The features. Text, dates and missing values need no preparation. Every column is used,
            so drop identifiers first.
        y : Series, array or list
            The target. Rows whose target is missing are left out.
        sample_weight : array, optional
            A weight of zero or more for each row.
        validation : (X, y) or (X, y, weights), optional
            A validation set for pruning, early stopping or a budget.
        groups : array, optional
            Rows with the same label stay together in cross-validation folds, and when a validation
            set is drawn.
        times : array, optional
            A date or a number for each row. Folds and a drawn validation set then follow this
            order, so that a model is checked only on rows later than those it was fitted on.
        """
        before_fit()
        given = self.get_params(deep=False)
        config = parameters.read_config(self.preset, self.task, given)
        needs_rows = config.pruning.needs_validation
        if validation is not None and not parameters.uses_validation(given):
            is_boosted = "early_stopping_rounds" in given
            remedy = "early_stopping_rounds" if is_boosted else "validation_pruning"
            raise ValueError(
                f"Validation rows were given but nothing uses them: set {remedy}, or leave them "
                "out."
            )
        table = inputs.as_table(X)
        target = inputs.as_target(y, len(table), self.task)
        options = parameters.read_class_options(given)
        data = Dataset.learn(table, target, self.task, sample_weight, options)
        if config.growth.monotone:
            data = with_ordered_booleans(data, config.growth.monotone)
        if (numbers := read_groups(groups, len(table))) is not None:
            data = replace(data, groups=numbers[data.origin])
        if (ranks := read_times(times, len(table))) is not None:
            data = replace(data, times=ranks[data.origin])

        seed, held_out, drawn = self._draw_seed(), None, np.zeros(0, int)
        if validation is not None:
            if not (isinstance(validation, tuple | list) and len(validation) in (2, 3)):
                raise ValueError("validation must be (X, y) or (X, y, weights).")
            held_out = self._encode_like(data, *validation)
        elif needs_rows:
            share = parameters.VALIDATION_FRACTION.check(given["validation_fraction"])
            data, held_out = set_aside_validation(data, share, seed)
            drawn = held_out.origin
        if needs_effective_rows(config.growth, config.pruning):
            data = in_effective_rows(data)
        config = self._sized_for(config, tested_size(data, config.growth))
        trainer = Trainer(data, config.growth, held_out, seed, config.pruning.limits, config.edits)
        _refuse_edits_that_break_constraints(trainer)
        finisher = ModelFinisher(config.family.learn(trainer, config.pruning), config, trainer)
        model = finisher.finished(config.decision)
        if config.coverage is not None:
            model = _with_intervals(finisher, config.coverage)
        self._remember(given, config, seed)
        self._become(model, inputs.has_names(X), trainer)
        find_held_out = self._held_out_finder(trainer, finisher)
        sample = TrainingSample.of(data, find_held_out, config.weights_are_counts)
        self.monitor_ = DriftMonitor(model, sample, config.decision.positive)
        self.validation_rows_, self._n_rows = drawn, len(table)
        if n_idle := config.edits and count_idle(config.edits, model.trees[0], self.max_depth):
            warnings.warn(
                f"Edits that made no split: {n_idle}. The tree lacks the path, or the split would "
                "leave a branch without rows.",
                stacklevel=2,
            )
        if self.task == "classification":
            parameters.check_named_classes(options, config.decision.positive, data.target)
            _warn_if_over_budget(model, finisher, config.decision.budget)
            self.classes_ = inputs.as_labels(model.target, y)
        return self

    def adopt(
        self,
        model: Model,
        has_names: bool = True,
        trainer: Trainer | None = None,
        summary: TrainingSummary | None = None,
    ) -> Self:
        """Become fitted with a model that was already learnt with these parameters."""
        given = self.get_params(deep=False)
        config = parameters.read_config(self.preset, self.task, given)
        config = self._sized_for(config, float(model.trees[0].size[0]))
        self._remember(given, config, trainer.seed if trainer else self._draw_seed())
        if self.task == "classification":
            self.classes_ = inputs.as_labels(model.target, None)
        self._become(model, has_names, trainer)
        known = summary or (TrainingSample.of(trainer.data) if trainer else None)
        self.monitor_ = DriftMonitor(model, known, config.decision.positive)
        return self

    def _sized_for(self, config: ModelConfig, n_rows: float) -> ModelConfig:
        """The settings for a training set of this size, for an estimator that has "auto" ones."""
        return config

    def _remember(self, given: dict[str, Any], config: ModelConfig, seed: int) -> None:
        """Records how the model was fitted, so that a later `set_params` does not change that."""
        self._config, self._seed = config, seed
        containers = {name: copy(v) for name, v in given.items() if isinstance(v, dict | list)}
        self._fitted_parameters = given | containers | {"random_state": seed}

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        """Sets the fitted attributes. A subclass adds its own."""
        self.model_, self._reads_plain_numbers = model, all(c.is_plain for c in model.columns)
        self.validation_rows_, self._n_rows = np.zeros(0, int), 0
        self.n_features_in_ = len(model.columns)
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array([column.name for column in model.columns], object)

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _encode_like(self, model: Any, X: Any, y: Any, weight: Any = None) -> Dataset:
        table = inputs.as_table_like(X, model.columns, type(self).__name__)
        inputs.warn_of_lost_units(table, model.columns)
        target = inputs.as_target(y, len(table), self.task)
        return Dataset.like(model.columns, model.target, table, target, weight)

    def _encode(self, X: Any) -> Array:
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        is_floats = type(X) is np.ndarray and X.dtype == np.float64
        if is_floats and self._reads_plain_numbers and X.shape[1:] == (self.n_features_in_,):
            table, encoded = None, X
        else:
            table = self._as_table(X)
            inputs.warn_of_lost_units(table, inputs.columns_to_check(self.model_))
            encoded = encode_for(self.model_, table)
        for text in self.monitor_.warnings(encoded, table):
            warnings.warn(text, DriftWarning, stacklevel=4)
        return encoded

    def _as_table(self, X: Any) -> Rows:
        columns, was_named = self.model_.columns, hasattr(self, "feature_names_in_")
        return inputs.as_table_like(X, columns, type(self).__name__, was_named)

    def _estimate(self, X: Any) -> Array:
        encoded = self._encode(X)
        return self.model_.estimate(encoded)

    def _score(self, metric: Callable[..., float], X: Any, y: Any, weight: Any) -> float:
        """Rows without a target are left out, as they are in `fit`."""
        predicted = self.predict(X)
        target = inputs.as_target(y, len(predicted), self.task)
        known = target.notna().to_numpy()
        weight = None if weight is None else np.asarray(weight)[known]
        described = self.model_.target
        if self.task == "classification":  # by index, since scikit-learn takes few types of class
            column = Column(described.name, "category", described.names)
            actual, predicted = (
                np.nan_to_num(column.encode(pd.Series(each)), nan=-1)
                for each in (target, predicted)
            )
        else:
            actual = described.encode(target)
        return float(metric(actual[known], predicted[known], sample_weight=weight))

    def get_n_leaves(self) -> int:
        """The number of leaves, summed over all the model's trees."""
        check_is_fitted(self)
        return sum(tree.n_leaves for tree in self.model_.trees)

    def get_depth(self) -> int:
        """The depth of the model's deepest tree. A single leaf has depth 0."""
        check_is_fitted(self)
        return max(tree.depth for tree in self.model_.trees)

    @property
    def feature_importances_(self) -> Array:
        """Each feature's proportion of the total decrease in impurity, in the order of
        X's columns.
        """
        check_is_fitted(self)
        return column_importance(self.model_, self._config.growth.criterion)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _refuse_edits_that_break_constraints(trainer: Trainer) -> None:
    for edit in {edit.path: edit for edit in trainer.edits}.values():  # the last one counts
        if breaks_constraint(edit, trainer):
            raise DataError(
                f"The edit that splits on '{edit.column}' would break a monotone constraint. "
                "Change or remove the edit, or change monotonic_cst."
            )


def _with_intervals(finisher: ModelFinisher, coverage: float) -> Model:
    if (model := finisher.with_intervals(coverage)) is None:
        raise DataError(
            f"coverage={coverage} needs at least {rows_needed(coverage)} held-out rows to measure "
            "the errors on. Give more rows or more trees, or lower the coverage."
        )
    return model


def _warn_if_over_budget(model: Model, finisher: ModelFinisher, budget: float | None) -> None:
    if budget is None or not (cutoff := getattr(model.target, "cutoff", None)):
        return
    share = finisher.budget_rows(cutoff.label).share_from(cutoff.probability)
    if is_over_budget(share, budget):
        warnings.warn(
            f"The cut-off flags {share:.1%} of the rows, over the budget of {budget:.1%}, as the "
            "most probable rows all have the same probability. A model with more leaves could "
            "separate them.",
            stacklevel=3,
        )


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Estimator):
    task = "classification"

    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[tuple[Any, Any], float] | None = None
    tie_class: Any = None
    calibrate: bool = False
    positive: Any = None
    cutoff: float | None = None
    budget: float | None = None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on these rows. Rows whose target is missing are left out."""
        return self._score(accuracy_score, X, y, sample_weight)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, as rows × classes, in the order of `classes_`."""
        estimates = self._estimate(X)
        return self.model_.target.reported(estimates)

    def predict_log_proba(self, X: Any) -> Array:
        """The natural logarithm of `predict_proba`, which is −inf for a probability of 0."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """The class of each row.

        It is the most probable class, unless `cutoff`, `budget`, `costs` or class weights say
        otherwise. Every row gets a prediction, even one with missing values or a new category.
        """
        encoded = self._encode(X)
        return self.classes_[self.model_.predict(encoded)]


# Apart from `Estimator`, so that it brings none of that class's defaults into a subclass.
@dataclass(kw_only=True, repr=False, eq=False)
class _Coverage:
    coverage: float | None = None


class Regressor(RegressorMixin, _Coverage, Estimator):
    task = "regression"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on these rows. Rows whose target is missing are left out."""
        return self._score(r2_score, X, y, sample_weight)

    def predict(self, X: Any) -> Array:
        """The predicted value of each row, even one with missing values or a new category."""
        return self._estimate(X)[:, 0]

    def predict_interval(self, X: Any) -> Array:
        """Rows × 2: the range that holds a row's true value with the probability `coverage`."""
        encoded = self._encode(X)
        if (intervals := self.model_.target.intervals) is None:
            raise ValueError("This model has no intervals. Fit it with coverage, such as 0.9.")
        return intervals.around(self.model_.predict(encoded), encoded)
