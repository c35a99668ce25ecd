"""The engine as scikit-learn estimators. docs/python.md describes every parameter."""

from dtengine.estimators import parameters
from dtengine.estimators.base import Classifier, Estimator
from dtengine.estimators.family import (
    BoostedC45Classifier,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    RuleSetClassifier,
)
from dtengine.estimators.trees import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from dtengine.learn.presets import PRESETS
from dtengine.study.fit import Fit
from dtengine.study.plan import Holdout, Problem

__all__ = ["ESTIMATORS", "Classifier", "Estimator", "from_fit"]

ESTIMATORS: tuple[type[Estimator], ...] = (
    ID3Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    RuleSetClassifier,
    BoostedC45Classifier,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
)


def from_fit(
    algorithm: str, fit: Fit, problem: Problem, holdout: Holdout | None = None
) -> Estimator:
    """The model of a study as a fitted estimator, with the parameters that would learn it."""
    preset = PRESETS[algorithm].variant_of or PRESETS[algorithm]
    [estimator] = [k() for k in ESTIMATORS if k.preset is preset and k.task == problem.task]
    given = {
        "random_state": fit.trainer.seed,
        "validation_fraction": (holdout or Holdout()).validation_share,
    }
    given |= parameters.describe(fit.recipe, problem.class_options)
    taken = given.keys() & estimator.get_params().keys()
    estimator.set_params(**{name: given[name] for name in taken})
    return estimator.adopt(fit.model, trainer=fit.trainer)
