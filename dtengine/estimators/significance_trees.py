"""The estimators of trees that significance tests grow."""

from dataclasses import dataclass
from typing import Any

from dtengine.estimators.base import Classifier, Regressor
from dtengine.estimators.trees import OneTree
from dtengine.learn.presets import PRESETS

_CHAID = PRESETS["chaid"]


@dataclass(kw_only=True, repr=False, eq=False)
class _Conditional(OneTree):
    preset = PRESETS["ctree"]

    alpha: float = preset.growth.alpha
    min_samples_split: float = preset.pruning.limits.min_split
    min_samples_leaf: float = preset.growth.min_leaf


@dataclass(kw_only=True, repr=False, eq=False)
class ConditionalTreeClassifier(Classifier, _Conditional):
    """A conditional inference tree, with the defaults of partykit's ctree."""


class ConditionalTreeRegressor(Regressor, _Conditional):
    """A conditional inference tree for a quantity, with the defaults of partykit's ctree."""


@dataclass(kw_only=True, repr=False, eq=False)
class _Chaid(OneTree):
    preset = _CHAID

    alpha: float = preset.growth.alpha
    alpha_merge: float = preset.growth.alpha_merge
    max_depth: int | None = preset.pruning.limits.max_depth
    min_samples_split: float = preset.pruning.limits.min_split
    min_samples_leaf: float = preset.growth.min_leaf


@dataclass(kw_only=True, repr=False, eq=False)
class CHAIDClassifier(Classifier, _Chaid):
    """Kass's CHAID: χ² tests merge categories that are alike, and choose the column."""

    max_depth: int | None = _CHAID.pruning.limits.max_depth


class CHAIDRegressor(Regressor, _Chaid):
    """CHAID for a quantity, by F tests."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on the checks' 200 rows, with 50 in a leaf
        return tags
