"""The estimators for trees that choose their splits by significance tests: ctree and CHAID."""

from dataclasses import dataclass
from typing import Any

from dtengine.estimators.base import Classifier, Regressor
from dtengine.estimators.trees import OneTree
from dtengine.learn.config import ModelConfig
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
    """A conditional inference tree for classification, with the defaults of partykit's ctree.

    A node is split only if some feature's adjusted p-value is at most `alpha`. So the tree needs no
    pruning, and does not favour features with many values.

    docs/reference/python.md describes every parameter.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class ConditionalTreeRegressor(Regressor, _Conditional):
    """A conditional inference tree for regression, with the defaults of partykit's ctree.

    It is grown as `ConditionalTreeClassifier` is, and each leaf predicts its mean.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class _Chaid(OneTree):
    preset = _CHAID

    alpha: float = preset.growth.alpha
    alpha_merge: float = preset.growth.alpha_merge
    max_depth: int | None = preset.pruning.limits.max_depth
    min_samples_split: Any = "auto"
    min_samples_leaf: Any = "auto"

    def _sized_for(self, config: ModelConfig, n_rows: float) -> ModelConfig:
        starts = config.family.starting_values(round(n_rows), 0)
        given = {name: getattr(self, config.settings[name].parameter) for name in starts}
        return config.with_values({name: starts[name] for name in starts if given[name] == "auto"})


@dataclass(kw_only=True, repr=False, eq=False)
class CHAIDClassifier(Classifier, _Chaid):
    """Kass's CHAID for classification.

    χ² tests merge similar categories while p is above `alpha_merge`. The most significant feature
    then splits the node, with a branch for each group, if its adjusted p-value is at most `alpha`.
    By default a leaf needs a fortieth of the rows, but at least 2 and at most 50, and a split needs
    twice as many.

    docs/reference/python.md describes every parameter.
    """

    max_depth: int | None = _CHAID.pruning.limits.max_depth


@dataclass(kw_only=True, repr=False, eq=False)
class CHAIDRegressor(Regressor, _Chaid):
    """CHAID for regression. It is grown as `CHAIDClassifier` is, with F tests in place of χ²."""
