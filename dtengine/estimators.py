"""The engine as scikit-learn estimators. docs/python.md describes every parameter."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from dtengine import inputs, parameters
from dtengine.compiled import Array
from dtengine.explain.importance import column_importance
from dtengine.explain.node_search import NodeSearch
from dtengine.export.methods import TreeExports
from dtengine.learn.dataset import Dataset, Task
from dtengine.learn.edits import Edit, Path, path_to
from dtengine.presets import PRESETS, Preset
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Fit
from dtengine.trainer import VALIDATION_SHARE, Trainer, set_aside_validation
from dtengine.tree.columns import encode
from dtengine.tree.nodes import Node
from dtengine.tree.tree import Tree

# Dataclasses write the __init__ from which scikit-learn reads the parameters.


@dataclass(kw_only=True, repr=False, eq=False)
class TreeEstimator(TreeExports, BaseEstimator):
    preset: ClassVar[Preset]
    task: ClassVar[Task]

    criterion: str = "gini"
    categories: str = "subsets"
    missing: str = "surrogates"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_gain: float = 0.0
    cp: float | str | None = None
    ccp_alpha: float = 0.0
    validation_pruning: str | None = None
    validation_fraction: float = VALIDATION_SHARE
    edits: Sequence[Edit] = ()
    random_state: Any = 0

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: tuple[Any, ...] | None = None
    ) -> Self:
        """Grow and prune. `validation` is (X, y) or (X, y, weights), for `validation_pruning`."""
        given = self.get_params(deep=False)
        growth = parameters.read_growth(self.preset, self.task, given)
        pruning = parameters.read_pruning(self.preset, given)
        if validation is not None and not pruning.needs_validation:
            raise ValueError(
                "Validation rows were given but nothing uses them: set validation_pruning to "
                "'pre' or 'post', or leave them out."
            )
        table = inputs.as_table(X)
        target = inputs.as_target(y, len(table), self.task)
        options = parameters.read_class_options(given)
        data = Dataset.learn(table, target, self.task, sample_weight, options)

        seed, held_out, drawn = self._seed(), None, np.zeros(0, int)
        if validation is not None:
            held_out = self._encode_like(data, *validation)
        elif pruning.needs_validation:
            share = parameters.read_share(given, "validation_fraction")
            data, held_out = set_aside_validation(data, share, seed)
            drawn = held_out.origin
        trainer = Trainer(data, growth, held_out, seed, pruning.limits, tuple(self.edits))
        self.adopt(trainer.tree(pruning), inputs.has_names(X))
        self.grown_tree_, self.validation_rows_, self._n_rows = trainer.grown(), drawn, len(table)
        return self

    def adopt(self, tree: Tree, has_names: bool = True) -> Self:
        """Become fitted with a tree that was learnt elsewhere with these parameters."""
        given = self.get_params(deep=False)
        self._growth = parameters.read_growth(self.preset, self.task, given)
        parameters.read_pruning(self.preset, given)
        self.tree_ = self.grown_tree_ = tree
        self.validation_rows_, self._n_rows = np.zeros(0, int), 0
        self.n_features_in_ = len(tree.columns)
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array([column.name for column in tree.columns], object)
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _encode_like(self, model: Any, X: Any, y: Any, weight: Any = None) -> Dataset:
        table = inputs.as_table_like(X, model.columns, type(self).__name__)
        target = inputs.as_target(y, len(table), self.task)
        return Dataset.like(model.columns, model.target, table, target, weight)

    def _estimate(self, X: Any) -> Array:
        check_is_fitted(self)
        columns = self.tree_.columns
        table = inputs.as_table_like(
            X, columns, type(self).__name__, hasattr(self, "feature_names_in_")
        )
        return self.tree_.estimate(encode(columns, table))

    def split_scores(
        self, X: Any, y: Any, node: int = 0, sample_weight: Any = None
    ) -> pd.DataFrame:
        """What each column scored at a node of the tree as grown, given the training rows."""
        index = self._grown_node(node).index
        data = self._encode_like(self.tree_, X, y, sample_weight)
        if len(X) == self._n_rows:
            data = data.take(np.flatnonzero(~np.isin(data.origin, self.validation_rows_)))
        return NodeSearch(self.grown_tree_, index, data, self._growth).scores()

    def path_to(self, node: int) -> Path:
        """The address of a node, for an `Edit`."""
        return path_to(self._grown_node(node))

    def _grown_node(self, node: int) -> Node:
        check_is_fitted(self)
        index = self.grown_tree_.index_of(node)
        if index is None:
            raise ValueError(f"The tree as grown has no node {node}.")
        return Node(self.grown_tree_, index)

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.tree_.n_leaves

    def get_depth(self) -> int:
        check_is_fitted(self)
        return self.tree_.depth

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return column_importance(self.tree_, self._growth.criterion)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `load_model`. A failure leaves any earlier file as it was."""
        from dtengine.export.model_file import save_model  # which imports this module

        save_model(self, path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(ClassifierMixin, TreeEstimator):
    task = "classification"

    confidence: float | None = None
    merge_same_class: bool = False
    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[tuple[Any, Any], float] | None = None
    tie_class: Any = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: tuple[Any, ...] | None = None
    ) -> Self:
        super().fit(X, y, sample_weight, validation)
        self.classes_ = inputs.as_labels(self.tree_.target, y)
        return self

    def adopt(self, tree: Tree, has_names: bool = True) -> Self:
        self.classes_ = inputs.as_labels(tree.target, None)
        return super().adopt(tree, has_names)

    def predict_proba(self, X: Any) -> Array:
        return self._estimate(X)

    def predict(self, X: Any) -> Array:
        estimates = self._estimate(X)
        return self.classes_[self.tree_.target.decide(estimates)]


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


class CARTClassifier(TreeClassifier):
    """CART: Gini, two-way splits and surrogates, fully grown unless `cp` or `ccp_alpha` is set."""

    preset = PRESETS["cart"]


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(RegressorMixin, TreeEstimator):
    """CART for a numeric target, fully grown unless `cp` or `ccp_alpha` is set."""

    preset = PRESETS["cart"]
    task = "regression"

    criterion: str = "squared_error"

    def predict(self, X: Any) -> Array:
        return self._estimate(X)[:, 0]


ESTIMATORS: tuple[type[TreeEstimator], ...] = (
    ID3Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
)


def from_fit(
    algorithm: str, fit: Fit, problem: Problem, holdout: Holdout | None = None
) -> TreeEstimator:
    """The tree of a study as a fitted estimator, with the parameters that would learn it."""
    preset = PRESETS[algorithm]
    [estimator] = [k() for k in ESTIMATORS if k.preset is preset and k.task == problem.task]
    given = parameters.describe(fit.recipe, problem) | {"random_state": fit.trainer.seed}
    given["validation_fraction"] = (holdout or Holdout()).validation_share
    taken = given.keys() & estimator.get_params().keys()
    estimator.set_params(**{name: given[name] for name in taken}).adopt(fit.tree)
    estimator.grown_tree_ = fit.trainer.grown()
    return estimator
