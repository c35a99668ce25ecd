"""The estimators of one tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators.base import Classifier, Estimator, Regressor
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.edits import Edit
from dtengine.learn.paths import Path, path_to
from dtengine.learn.presets import PRESETS
from dtengine.learn.trainer import VALIDATION_SHARE, Trainer
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree


@dataclass(kw_only=True, repr=False, eq=False)
class OneTree(Estimator):
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    edits: Sequence[Edit] = ()

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, Tree)
        self.tree_, self.grown_tree_ = model, trainer.grown() if trainer else model
        super()._become(model, has_names, trainer)

    def split_scores(
        self, X: Any, y: Any, node: int = 0, sample_weight: Any = None
    ) -> pd.DataFrame:
        """What each column scored at a node of the tree as grown, given the training rows."""
        return self._search(X, y, node, sample_weight).scores()

    def _search(self, X: Any, y: Any, node: int, sample_weight: Any) -> NodeSearch:
        index = self._grown_node(node).index
        data = self._encode_like(self.tree_, X, y, sample_weight)
        if len(X) == self._n_rows:
            data = data.take(np.flatnonzero(~np.isin(data.origin, self.validation_rows_)))
        return NodeSearch(self.grown_tree_, index, data, self._config.growth)

    def path_to(self, node: int) -> Path:
        """The address of a node, for an `Edit`."""
        return path_to(self._grown_node(node))

    def _grown_node(self, node: int) -> Node:
        check_is_fitted(self)
        index = self.grown_tree_.index_of(node) if node else 0  # a raised root has another id
        if index is None:
            raise ValueError(f"The tree as grown has no node {node}.")
        return Node(self.grown_tree_, index)


@dataclass(kw_only=True, repr=False, eq=False)
class TreeEstimator(OneTree):
    criterion: str = "gini"
    categories: str = "subsets"
    missing: str = "surrogates"
    cp: float | str | None = None
    cv_rule: str = "one_se"
    max_leaves: int | None = None
    ccp_alpha: float = 0.0
    validation_pruning: str | None = None
    validation_fraction: float = VALIDATION_SHARE


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(Classifier, TreeEstimator):
    confidence: float | None = None
    risk: str = "error"
    merge_same_class: bool = False
    numeric: str = "every_node"


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(TreeClassifier):
    """The textbook's ID3: information gain, a branch for each category, no pruning."""

    preset = PRESETS["id3"]

    criterion: str = preset.growth.criterion
    categories: str = preset.growth.categories
    missing: str = preset.growth.missing
    min_samples_split: float = preset.pruning.limits.min_split
    min_samples_leaf: float = preset.growth.min_leaf


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(TreeClassifier):
    """C4.5 with the defaults of Weka's J48. `confidence=None` is J48's -U."""

    preset = PRESETS["c45"]

    criterion: str = preset.growth.criterion
    categories: str = preset.growth.categories
    missing: str = preset.growth.missing
    min_samples_leaf: float = preset.growth.min_leaf
    confidence: float | None = preset.pruning.confidence


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(TreeClassifier):
    """CART: Gini, two-way splits and surrogates, fully grown unless `cp` or `ccp_alpha` is set."""

    preset = PRESETS["cart"]

    oblique: bool = False
    sizes_as_shares: bool = True


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(Regressor, TreeEstimator):
    """CART for a numeric target, fully grown unless `cp` or `ccp_alpha` is set."""

    preset = PRESETS["cart"]

    criterion: str = "squared_error"
    leaf: str = "constant"
    sizes_as_shares: bool = True
