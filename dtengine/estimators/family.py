"""The estimators of rule sets and boosted trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dtengine.estimators.base import Classifier, Estimator, Regressor
from dtengine.learn.families.boosting import Boosting
from dtengine.learn.families.gradient import GradientBoosting
from dtengine.learn.families.rules import RuleExtraction
from dtengine.learn.presets import PRESETS
from dtengine.learn.trainer import Trainer
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.runtime.compiled import Array

_C45, _NEWTON = PRESETS["rules"], PRESETS["gradient"]


@dataclass(kw_only=True, repr=False, eq=False)
class _FromC45(Classifier):
    criterion: str = _C45.growth.criterion
    categories: str = _C45.growth.categories
    min_samples_split: float = _C45.pruning.limits.min_split
    min_samples_leaf: float = _C45.growth.min_leaf
    confidence: float | None = _C45.pruning.confidence
    numeric: str = "every_node"


@dataclass(kw_only=True, repr=False, eq=False)
class RuleSetClassifier(_FromC45):
    """C5.0-style rules, drawn from a C4.5 tree. The rules that a row meets vote by confidence."""

    preset = PRESETS["rules"]

    simplicity: float = RuleExtraction.simplicity

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, RuleSet)
        self.n_rules_ = len(model.rules)
        super()._become(model, has_names, trainer)


class ManyTrees(Estimator):
    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, Ensemble)
        self.trees_, self.n_rounds_ = model.members, model.n_rounds
        super()._become(model, has_names, trainer)

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """The predictions after each round."""
        encoded = self._encode(X)
        assert isinstance(self.model_, Ensemble)
        for estimates in self.model_.staged_estimates(encoded):
            decided = self.model_.target.decide(estimates)
            yield self.classes_[decided] if isinstance(self, Classifier) else decided


@dataclass(kw_only=True, repr=False, eq=False)
class BoostedC45Classifier(_FromC45, ManyTrees):
    """C5.0-style boosting of C4.5 trees."""

    preset = PRESETS["boosted"]

    trials: int = Boosting.trials


@dataclass(kw_only=True, repr=False, eq=False)
class _GradientBoosted(ManyTrees):
    preset = _NEWTON

    n_estimators: int = GradientBoosting.rounds
    learning_rate: float = GradientBoosting.learning_rate
    max_depth: int | None = _NEWTON.pruning.limits.max_depth
    reg_lambda: float = _NEWTON.growth.ridge
    min_child_weight: float = _NEWTON.growth.min_leaf
    tree_method: str = _NEWTON.growth.tree_method
    early_stopping_rounds: int | str | None = GradientBoosting.patience
    validation_fraction: float = GradientBoosting.validation_share


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostedClassifier(Classifier, _GradientBoosted):
    """XGBoost's method with the logistic or softmax loss."""

    max_depth: int | None = _NEWTON.pruning.limits.max_depth


class GradientBoostedRegressor(Regressor, _GradientBoosted):
    """XGBoost's method with squared error."""
