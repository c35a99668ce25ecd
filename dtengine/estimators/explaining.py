"""The estimators' methods that explain a fitted model: SHAP values, paths and plots.

plotly is imported only when the first figure is drawn.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import inputs
from dtengine.estimators.explanation import Explanation
from dtengine.evaluate.pruning_score import path_metric
from dtengine.evaluate.results.importance_table import importance_table
from dtengine.explain.row_path import explain_row
from dtengine.explain.shap.main_reasons import ranked_columns, without_rounding
from dtengine.explain.shap.values import Shap, why_undefined
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.stages import with_method
from dtengine.learn.sampling import read_groups, read_times
from dtengine.learn.trainer import Trainer
from dtengine.model.models import Model
from dtengine.model.routing import LeafAssignments
from dtengine.model.rows import find_columns
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MAX_PLOTTED_ROWS = 1_000
MAX_BARS = 30


def _has_pruning_path(estimator: Any) -> bool:
    if not hasattr(estimator, "ccp_alpha") or getattr(estimator, "leaf", "") == "linear":
        raise AttributeError("Only a single tree with constant leaves has a pruning path.")
    return True


class Explaining:
    model_: Model
    validation_rows_: Array
    _config: ModelConfig
    _fitted_parameters: dict[str, Any]
    _seed: int
    _n_rows: int

    if TYPE_CHECKING:

        @property
        def feature_importances_(self) -> Array: ...
        def _encode(self, X: Any) -> Array: ...
        def _encode_like(self, model: Any, X: Any, y: Any, weight: Any = None) -> Dataset: ...
        def _search(self, X: Any, y: Any, node: int, sample_weight: Any) -> NodeSearch: ...

    def _shap(self) -> Shap:
        check_is_fitted(self)
        kept: Shap | None = vars(self).get("_explainer")
        if kept is None or kept.model is not self.model_:
            kept = self._explainer = Shap(self.model_)
        return kept

    def __getstate__(self) -> Any:
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_explainer"}

    def shap_values(self, X: Any) -> Array:
        """How much each feature adds to each row's prediction.

        The result is rows × features for a regressor, and rows × features × classes for a
        classifier. The values are measured from `expected_value_`.
        """
        values = self._shap().values(self._encode(X))
        return values if isinstance(self.model_.target, Classes) else values[:, :, 0]

    @property
    def expected_value_(self) -> Any:
        """The prediction when no feature is known, with one value for each class in a classifier.

        This plus a row's SHAP values equals `predict` or `predict_proba`. For a gradient-boosted
        classifier, the sum is the raw score instead.
        """
        expected = self._shap().expected
        return expected if isinstance(self.model_.target, Classes) else float(expected[0])

    def explain(self, row: Any) -> Explanation:
        """One row's prediction, with the reasons in words and the SHAP values.

        `row` is a dict, a Series, a list of values, or a table of one row. The result displays
        itself in a notebook, and its `plot()` draws a waterfall chart.
        """
        check_is_fitted(self)
        path = explain_row(self.model_, self._named(row))
        shap = None if why_undefined(self.model_) else self._shap()
        return Explanation.of(self.model_, path, getattr(self, "classes_", None), shap)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows × node ids, with 1 for each node that any part of a row reaches.

        For an ensemble it returns a pair: the trees' matrices side by side, and the column where
        each tree's matrix starts.
        """
        encoded = self._encode(X)
        if isinstance(self.model_, RuleSet):
            raise DataError(
                _(
                    "In a rule set the rules vote, so a row has no path. `explain` lists the "
                    "rules that it meets."
                )
            )
        paths = [_paths(tree, encoded) for tree in self.model_.trees]
        if isinstance(self.model_, Tree):
            return paths[0]
        return sparse.hstack(paths, "csr"), np.cumsum([0, *(path.shape[1] for path in paths)])

    @available_if(_has_pruning_path)
    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The values of `ccp_alpha` at which the tree gets smaller, as in scikit-learn.

        The result has the arrays `ccp_alphas`, `impurities` and `n_leaves`.
        """
        fitted = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        tree, config = fitted.tree_, fitted._config
        if config.pruning.reduced_error or config.pruning.merge_same_class:  # they come after it
            earlier = replace(config.pruning, reduced_error=None, merge_same_class=False)
            tree = fitted._trainer_on(X, y, sample_weight).tree(earlier)
        complexities = Complexities.by_impurity(tree, config.growth.criterion)
        alphas = complexities.steps
        impurities = complexities.sum_along(alphas, complexities.risk, np.zeros(len(tree)))
        n_leaves = complexities.leaves_along(alphas)
        n_leaves[0] = tree.n_leaves  # 0 prunes nothing, not even a split without gain
        return Bunch(ccp_alphas=alphas, impurities=impurities, n_leaves=n_leaves)

    @available_if(lambda estimator: hasattr(estimator, "split_scores"))
    def plot_split_scores(
        self, X: Any, y: Any, node: int = 0, sample_weight: Any = None
    ) -> "Figure":
        """A plotly bar chart of `split_scores`."""
        from dtengine.draw.node_charts import column_scores

        return column_scores(self._search(X, y, node, sample_weight))

    @available_if(_has_pruning_path)
    def plot_pruning(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> "Figure":
        """A plotly chart of the training and cross-validated score for each size of tree.

        Pass the same rows that you passed to `fit`.
        """
        from dtengine.draw.score_charts import pruning_path

        check_is_fitted(self)
        trainer = self._trainer_on(X, y, sample_weight, groups, times)
        pruning = with_method(self._config.pruning, "complexity")
        if not trainer.given_validation:  # they were given to `fit`, which keeps no rows
            pruning = replace(pruning, stop_by_validation=False)
        is_balanced = self._fitted_parameters.get("class_weight") == "balanced"
        metric, score = path_metric(self.model_.target, pruning.risk, is_balanced)
        return pruning_path(trainer.path(pruning), metric, score, self.model_.trees[0].n_leaves)

    def plot_importance(self) -> "Figure":
        """A plotly bar chart of the largest `feature_importances_`."""
        from dtengine.draw.node_charts import importance_bars

        check_is_fitted(self)
        table = importance_table(self.model_, self._config.growth.criterion, with_unused=True)
        return importance_bars(table.head(MAX_BARS), _("importance"))

    def plot_shap(self, X: Any, column: str | None = None, label: Any = None) -> "Figure":
        """A plotly summary of the rows' SHAP values, or a dependence plot for one `column`.

        `label` is the class to explain, by default the last of `classes_`. Above 1,000 rows, a
        random sample is drawn.
        """
        from dtengine.draw import shap_charts

        shap, encoded = self._shap(), self._encode(X)
        names = [each.name for each in self.model_.columns]
        labels = list(getattr(self, "classes_", [None]))
        if column is not None and column not in names:
            raise ValueError(f"The model has no column {column!r}.")
        if label is not None and label not in labels:
            raise ValueError(f"The model has no class {label!r}.")
        if not len(encoded):
            raise DataError(_("The table has no rows."))
        output = len(labels) - 1 if label is None else labels.index(label)
        encoded = encoded[np.random.default_rng(0).permutation(len(encoded))[:MAX_PLOTTED_ROWS]]
        values = without_rounding(shap, shap.values_for(encoded, output))
        if column is None:
            return shap_charts.summary(shap, encoded, values, output)
        if names.index(column) not in ranked_columns(values):
            raise DataError(
                _("{column} does not change the prediction for any of these rows.", column=column)
            )
        return shap_charts.dependence(shap, encoded, values, output, names.index(column))

    def _trainer_on(
        self, X: Any, y: Any, weight: Any, groups: Any = None, times: Any = None
    ) -> Trainer:
        """A trainer on these rows. If they are those given to `fit`, its validation set is held
        out.
        """
        data, held_out, config = self._encode_like(self.model_, X, y, weight), None, self._config
        if (numbers := read_groups(groups, inputs.count_rows(X))) is not None:
            data = replace(data, groups=numbers[data.origin])
        if (ranks := read_times(times, inputs.count_rows(X))) is not None:
            data = replace(data, times=ranks[data.origin])
        if inputs.count_rows(X) == self._n_rows and len(self.validation_rows_):
            is_held = np.isin(data.origin, self.validation_rows_)
            data, held_out = data.take(np.flatnonzero(~is_held)), data.take(np.flatnonzero(is_held))
        limits = config.pruning.limits
        return Trainer(data, config.growth, held_out, self._seed, limits, config.edits)

    def _named(self, row: Any) -> Any:
        """The row with its features named as `predict` would match them. A dict may
        leave some out.
        """
        if isinstance(row, Mapping):
            if row and not find_columns(self.model_.columns, map(str, row)):
                raise DataError(_("The row has none of the model's columns."))
            return row
        if sparse.issparse(row):
            row = row.toarray()
        if isinstance(row, pd.Series):
            attrs, row = row.attrs, row.to_frame().T.infer_objects()
            row.attrs = attrs
        elif isinstance(row, list | tuple | np.ndarray):
            row = np.atleast_2d(row if isinstance(row, np.ndarray) else np.array(row, object))
        was_named = hasattr(self, "feature_names_in_")
        table = inputs.as_table_like(row, self.model_.columns, type(self).__name__, was_named)
        if len(table) != 1:
            raise ValueError(f"explain takes one row, not {len(table)}.")
        self._encode(row)  # it refuses and warns as `predict` would
        named = pd.Series(
            [table.column(i).iloc[0] for i in range(len(table.names))], table.names, object
        )
        named.attrs = getattr(table.table, "attrs", {})
        return named


def _paths(tree: Tree, X: Array) -> sparse.csr_matrix:
    def climb(found: LeafAssignments) -> sparse.csr_matrix:
        rows, nodes, passed = found.rows - found.rows[0], found.nodes, []
        shape = rows[-1] + 1, width
        while len(nodes):
            passed.append((rows, tree.ids[nodes]))
            rows, nodes = rows[nodes > 0], tree.parent[nodes[nodes > 0]]
        places = tuple(map(np.concatenate, zip(*passed, strict=True)))
        return sparse.csr_matrix((np.ones(len(places[0]), bool), places), shape)

    width = int(tree.ids.max()) + 1
    parts = [sparse.csr_matrix((0, width), dtype=bool), *tree.map_leaf_assignments(climb, X)]
    return sparse.vstack(parts, "csr").astype(np.intp)
