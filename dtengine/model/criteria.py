"""The splitting criteria, and the impurity measures behind them.

Menus, estimators and explanations all read `CRITERIA`. The kernels in `learn.grow` have their own
faster forms of the same formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import N_


def shares_of(weights: FloatArray) -> FloatArray:
    total = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(total > 0, total, 1)


def entropy(weights: FloatArray) -> FloatArray:
    """Entropy in bits along the last axis; 0 where there is no weight."""
    shares = shares_of(weights)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1) + 0.0


def gini(weights: FloatArray) -> FloatArray:
    shares = shares_of(weights)
    return (shares * (1 - shares)).sum(axis=-1)


def misclassification_error(weights: FloatArray) -> FloatArray:
    """The proportion of the weight that is outside the majority class; 0 where there is none."""
    shares = shares_of(weights)
    return shares.sum(axis=-1) - shares.max(axis=-1)


def variance(moments: FloatArray) -> FloatArray:
    """From each node's weight, mean and sum of squared errors."""
    return moments[:, 2] / moments[:, 0]


@dataclass(frozen=True)
class Criterion:
    title: str
    score_name: str  # in a sentence
    impurity: Callable[[Array], Array]  # of each node, from its statistics
    task: str | None = "classification"  # None if users cannot choose it
    is_ratio: bool = False  # the decrease in impurity is divided by the split information
    shows_impurity: bool = False  # textbooks print the impurity that is left, not its decrease


CRITERIA = {
    "gain": Criterion(N_("Information gain"), N_("information gain"), entropy),
    "gain_ratio": Criterion(N_("Gain ratio"), N_("gain ratio"), entropy, is_ratio=True),
    "gini": Criterion(N_("Gini"), N_("Gini decrease"), gini, shows_impurity=True),
    "error": Criterion(
        N_("Misclassification error"),
        N_("decrease in error"),
        misclassification_error,
        shows_impurity=True,
    ),
    "squared_error": Criterion(
        N_("Squared error"),
        N_("decrease in mean squared error"),
        variance,
        "regression",
        shows_impurity=True,
    ),
    "chi_square": Criterion(N_("χ²"), N_("χ² per row"), gini, None),
    "newton": Criterion(N_("Second-order gain"), N_("second-order gain"), variance, None),
}


def titles_for(task: str) -> dict[str, str]:
    return {name: each.title for name, each in CRITERIA.items() if each.task == task}
