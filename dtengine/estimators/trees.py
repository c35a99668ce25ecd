"""The estimators for a single tree: ID3, C4.5 and CART. Each takes its defaults from a preset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import inputs
from dtengine.estimators.base import Classifier, Estimator, Regressor
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.edits import Edit
from dtengine.learn.paths import Path, path_to
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import UNPRUNED
from dtengine.learn.trainer import VALIDATION_SHARE, Trainer
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree


@dataclass(kw_only=True, repr=False, eq=False)
class OneTree(Estimator):
    """The base of single trees. `tree_` is the final tree, and `grown_tree_` is it
    before pruning.
    """

    min_samples_split: float = 2
    min_samples_leaf: float = 1
    category_correction: bool = False
    edits: Sequence[Edit] = ()

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, Tree)
        self.tree_, self.grown_tree_ = model, trainer.grown() if trainer else model
        super()._become(model, has_names, trainer)

    def split_scores(
        self, X: Any, y: Any, node: int = 0, sample_weight: Any = None
    ) -> pd.DataFrame:
        """A DataFrame of each feature's scores at one node, which shows why its split won.

        Pass the same rows that you passed to `fit`, in the same order. `node` is a node's id in the
        tree before pruning, and the root is 0.
        """
        return self._search(X, y, node, sample_weight).scores()

    def _search(self, X: Any, y: Any, node: int, sample_weight: Any) -> NodeSearch:
        index = self._grown_node(node).index
        data = self._encode_like(self.tree_, X, y, sample_weight)
        if inputs.count_rows(X) == self._n_rows:
            data = data.take(np.flatnonzero(~np.isin(data.origin, self.validation_rows_)))
        return NodeSearch(self.grown_tree_, index, data, self._config.growth)

    def path_to(self, node: int) -> Path:
        """The path from the root to the node with this id, to pass to an `Edit`."""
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
    cv_folds: int = UNPRUNED.cv_folds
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
    """ID3 as in the textbooks: information gain, a branch for each category, and no pruning.

    Numeric features are split at a threshold, and missing values are handled as in C4.5. Set
    `confidence=0.25` or `max_depth` to reduce overfitting. After `fit`, `split_scores(X, y)` gives
    each feature's information gain.

    docs/reference/python.md describes every parameter.
    """

    preset = PRESETS["id3"]

    criterion: str = preset.growth.criterion
    categories: str = preset.growth.categories
    missing: str = preset.growth.missing
    min_samples_split: float = preset.pruning.limits.min_split
    min_samples_leaf: float = preset.growth.min_leaf


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(TreeClassifier):
    """C4.5 with the defaults of Weka's J48: gain ratio and pessimistic pruning.

    A lower `confidence` prunes more, and `confidence=None` does not prune, like J48's -U. A row
    with a missing value is divided among the branches.

    docs/reference/python.md describes every parameter.
    """

    preset = PRESETS["c45"]

    criterion: str = preset.growth.criterion
    categories: str = preset.growth.categories
    missing: str = preset.growth.missing
    min_samples_leaf: float = preset.growth.min_leaf
    confidence: float | None = preset.pruning.confidence


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(TreeClassifier):
    """CART for classification: Gini impurity, two-way splits, and surrogates for missing values.

    The tree is fully grown by default, so it will overfit. `cp="cv"` prunes it to the size that
    cross-validation chooses. `max_depth`, `min_samples_leaf` and `ccp_alpha` work as in
    scikit-learn. Text features need no encoding:

        model = CARTClassifier(cp="cv").fit(X, y)
        print(model.export_text())

    docs/reference/python.md describes every parameter.
    """

    preset = PRESETS["cart"]

    oblique: bool = False
    monotonic_cst: Any = None
    sizes_as_shares: bool = True


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(Regressor, TreeEstimator):
    """CART for regression: each split minimises the squared error, and a leaf predicts its mean.

    The tree is fully grown by default, so it will overfit. `cp="cv"` prunes it to the size that
    cross-validation chooses. With `leaf="linear"`, each leaf holds a linear function instead.

    docs/reference/python.md describes every parameter.
    """

    preset = PRESETS["cart"]

    criterion: str = "squared_error"
    leaf: str = "constant"
    monotonic_cst: Any = None
    sizes_as_shares: bool = True
