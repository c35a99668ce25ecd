"""The algorithms as scikit-learn estimators, which `dtengine` exports by name.

`base` has `fit` and `predict`, and takes its other methods from `explaining`, `findings`,
`exports`, `checking` and `saving`. The public classes are in `trees`, `significance_trees`,
`forests`, `scorecards` and `family`. Their docstrings point to docs/reference/python.md, which
describes every parameter.
"""

from typing import Any

from dtengine.estimators import family, forests, parameters, scorecards, significance_trees, trees
from dtengine.estimators.base import Estimator
from dtengine.estimators.saving import PUBLIC
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.learn.presets import PRESETS
from dtengine.study.fit import Fit
from dtengine.study.plan import Holdout, Problem

__all__ = [
    "ESTIMATORS",
    "Estimator",
    "family",
    "forests",
    "from_fit",
    "scorecards",
    "significance_trees",
    "trees",
]

ESTIMATORS: tuple[type[Estimator], ...] = tuple(PUBLIC.values())  # the modules above register them


def from_fit(
    algorithm: str,
    fit: Fit,
    problem: Problem,
    holdout: Holdout | None = None,
    positive: str | None = None,
    monitor: DriftMonitor | None = None,
) -> Estimator:
    """The model of a study as a fitted estimator, with the parameters that would learn it."""
    preset = PRESETS[algorithm].variant_of or PRESETS[algorithm]
    [estimator] = [k() for k in ESTIMATORS if k.preset is preset and k.task == problem.task]
    given: dict[str, Any] = {
        "random_state": fit.trainer.seed,
        "validation_fraction": (holdout or Holdout()).validation_share,
    }
    given |= parameters.describe(fit.config, problem.class_options)
    if positive is not None and positive != fit.rarest_class:
        given["positive"] = positive
    taken = given.keys() & estimator.get_params().keys()
    estimator.set_params(**{name: given[name] for name in taken})
    estimator.adopt(fit.model, trainer=fit.trainer)
    estimator.monitor_ = monitor or estimator.monitor_  # a study's own has its held-out scores
    return estimator
