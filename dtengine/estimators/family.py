"""The estimators for rule sets, boosted C4.5 and gradient boosting, and the base of all
ensembles.
"""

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
    category_correction: bool = False


@dataclass(kw_only=True, repr=False, eq=False)
class RuleSetClassifier(_FromC45):
    """A set of if-then rules made from a C4.5 tree, in the style of C5.0.

    There are usually fewer rules than the tree has leaves. A row can meet several rules, which then
    vote by their confidence. A higher `simplicity` keeps fewer rules. After `fit`, `export_rules()`
    lists them and `n_rules_` counts them.

    docs/reference/python.md describes every parameter.
    """

    preset = PRESETS["rules"]

    simplicity: float = RuleExtraction.simplicity

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, RuleSet)
        self.n_rules_ = len(model.rules)
        super()._become(model, has_names, trainer)


class ManyTrees(Estimator):
    """The base of the ensembles. After `fit`, `trees_` holds the trees of `n_rounds_` rounds."""

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, Ensemble)
        self.trees_, self.n_rounds_ = model.members, model.n_rounds
        super()._become(model, has_names, trainer)

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Yields the predictions after each round, which shows how many rounds are needed."""
        encoded = self._encode(X)
        assert isinstance(self.model_, Ensemble)
        for estimates in self.model_.staged_estimates(encoded):
            decided = self.model_.target.decide(estimates)
            yield self.classes_[decided] if isinstance(self, Classifier) else decided


@dataclass(kw_only=True, repr=False, eq=False)
class BoostedC45Classifier(_FromC45, ManyTrees):
    """Boosted C4.5 trees, in the style of C5.0.

    Each tree gives more weight to the rows that the earlier trees misclassified, and then the trees
    vote. `trials` is the maximum number of trees.

    docs/reference/python.md describes every parameter.
    """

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
    category_correction: bool = _NEWTON.growth.category_correction
    early_stopping_rounds: int | str | None = GradientBoosting.patience
    validation_fraction: float = GradientBoosting.validation_share
    init: str = GradientBoosting.init
    monotonic_cst: Any = None


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostedClassifier(Classifier, _GradientBoosted):
    """Gradient-boosted trees for classification: XGBoost's method, with logistic or softmax loss.

    Each round adds trees that correct the errors of the earlier rounds. `n_estimators` is the
    maximum number of rounds, and `learning_rate` scales each correction. From 2,000 rows, training
    stops early by default when the loss on a validation set stops improving.

    docs/reference/python.md describes every parameter.
    """

    max_depth: int | None = _NEWTON.pruning.limits.max_depth


@dataclass(kw_only=True, repr=False, eq=False)
class GradientBoostedRegressor(Regressor, _GradientBoosted):
    """Gradient-boosted trees for regression: XGBoost's method, with squared error.

    Each round adds a tree that is fitted to the residuals of the earlier rounds. The parameters are
    those of `GradientBoostedClassifier`, without the ones about classes.
    """
