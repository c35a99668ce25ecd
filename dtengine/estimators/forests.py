"""The estimators for random forests, with their out-of-bag score and importances."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import inputs
from dtengine.estimators.base import Classifier, Regressor
from dtengine.estimators.family import ManyTrees
from dtengine.evaluate.drift.summarising import HeldOutFinder, HeldOutRows
from dtengine.learn.dataset import Dataset
from dtengine.learn.families.forest import Forest
from dtengine.learn.families.out_of_bag import out_of_bag, out_of_bag_importance, was_grown_on
from dtengine.learn.finishing import ModelFinisher
from dtengine.learn.presets import PRESETS
from dtengine.learn.sampling import read_groups
from dtengine.learn.trainer import Trainer
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError


@dataclass(kw_only=True, repr=False, eq=False)
class _Forest(ManyTrees):
    preset = PRESETS["forest"]

    n_estimators: int = Forest.trees
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    missing: str = preset.growth.missing
    category_correction: bool = preset.growth.category_correction
    oob_score: bool = False
    monotonic_cst: Any = None

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        super()._become(model, has_names, trainer)
        self._oob_score: float | None = None
        # The score takes half as long as the fit, so the rows are kept and it is computed when
        # read.
        self._unscored = trainer and trainer.data.take(np.arange(len(trainer.data)))
        if self.oob_score:
            self._score_out_of_bag()

    def _held_out_finder(self, trainer: Trainer, finisher: ModelFinisher) -> HeldOutFinder:
        rows = self._unscored or trainer.data.take(np.arange(len(trainer.data)))
        return partial(_out_of_bag_rows, self.model_, rows, self._seed)

    def _score_out_of_bag(self) -> None:
        if data := getattr(self, "_unscored", None):
            self._oob_score, self._unscored = _score(self.model_, data, self._seed), None

    @property
    def oob_score_(self) -> float:
        """The out-of-bag accuracy or R².

        Each training row is predicted by the trees whose bootstrap samples did not include it.
        """
        check_is_fitted(self)
        self._score_out_of_bag()
        if self._oob_score is None:
            raise AttributeError("A model file does not hold oob_score_.")
        return self._oob_score

    def __getstate__(self) -> Any:
        self._score_out_of_bag()  # so that no pickle holds the training rows
        return super().__getstate__()

    def oob_importances(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Array:
        """How much the out-of-bag error rises when each feature is shuffled.

        Pass the same arguments that you passed to `fit`, with the rows in the same order.
        """
        check_is_fitted(self)
        assert isinstance(self.model_, Ensemble)
        data = self._encode_like(self.model_, X, y, sample_weight)
        if (numbers := read_groups(groups, inputs.count_rows(X))) is not None:
            data = replace(data, groups=numbers[data.origin])
        if not was_grown_on(self.model_, data, self._seed):
            raise DataError(
                "The forest was not grown on these rows, so it cannot tell which were out of bag. "
                "Give X, y, sample_weight and groups as they were given to fit, in the same order. "
                "A model file from before version 4 also needs to have had a random_state."
            )
        return out_of_bag_importance(self.model_, data, self._seed)


def _out_of_bag_rows(model: Any, data: Dataset, seed: int) -> HeldOutRows:
    rows, estimates = out_of_bag(model, data, seed)
    return HeldOutRows.of("out-of-bag", model.target, data.take(rows), estimates)


def _score(model: Any, data: Dataset, seed: int) -> float:
    """The out-of-bag score, without class weights."""
    target, (rows, estimates) = model.target, out_of_bag(model, data, seed)
    actual, predicted, weight = data.outcome[rows], target.decide(estimates), data.own_weight[rows]
    if len(rows) < 2:
        return np.nan
    if not isinstance(target, Classes):
        return float(r2_score(actual, predicted, sample_weight=weight))
    return float(np.average(actual == predicted, weights=weight))


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestClassifier(Classifier, _Forest):
    """A random forest for classification: the mean of many CART trees' probabilities.

    Each of the `n_estimators` trees is grown on a bootstrap sample, and each node tries a random
    subset of `max_features` features. `oob_score_` estimates the accuracy on new rows.

    docs/reference/python.md describes every parameter.
    """

    criterion: str = "gini"
    max_features: str | float | None = "sqrt"


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestRegressor(Regressor, _Forest):
    """A random forest for regression: the mean of many CART trees' predictions.

    Each of the `n_estimators` trees is grown on a bootstrap sample. By default each node tries
    every feature, and a smaller `max_features` gives it a random subset. `oob_score_` estimates R²
    on new rows.

    docs/reference/python.md describes every parameter.
    """

    max_features: str | float | None = 1.0
