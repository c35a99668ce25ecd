"""The estimators' methods that treat a tree's leaves as segments of the rows."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import inputs
from dtengine.evaluate.results.segment_table import segment_frame
from dtengine.evaluate.segments import AssignedRows, Segments, why_no_segments
from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Task, read_weights
from dtengine.learn.decision import positive_label
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import category_list
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError


class SegmentMethods:
    model_: Model
    _config: ModelConfig

    if TYPE_CHECKING:

        def _encode(self, X: Any) -> Array: ...

    def apply(self, X: Any) -> Array:
        """The id of each row's leaf. For an ensemble, the result is rows × trees.

        If a missing value divides a row among several leaves, the one with the largest part is
        given.
        """
        encoded, model = self._encode(X), self.model_
        if isinstance(model, RuleSet):
            raise DataError(why_no_segments(model))
        leaves = [tree.ids[tree.main_leaves(encoded)].astype(np.intp) for tree in model.trees]
        return leaves[0] if isinstance(model, Tree) else np.column_stack(leaves)

    def segments(
        self,
        X: Any,
        y: Any,
        positive: Any = None,
        sample_weight: Any = None,
        test: tuple[Any, ...] | None = None,
    ) -> pd.DataFrame:
        """A DataFrame with a row for each leaf that these rows reach, the highest rate or mean
        first.

        `positive` is the class whose rate is given. By default it is the estimator's own
        `positive`, or else the rarest class in training. `test` is (X, y) or (X, y, weights). Its
        figures are added as more columns, and do not change the order.
        """
        check_is_fitted(self)
        tree = self.model_
        if not isinstance(tree, Tree):
            raise DataError(why_no_segments(tree))
        if test is not None and not (isinstance(test, tuple | list) and len(test) in (2, 3)):
            raise ValueError("test must be (X, y) or (X, y, weights).")
        fitted_positive = self._config.decision.positive
        name = _positive_name(tree, fitted_positive if positive is None else positive)

        def assign_to_leaves(X: Any, y: Any, weight: Any = None) -> AssignedRows:
            encoded = self._encode(X)
            task: Task = "regression" if name is None else "classification"
            target, weights = (
                inputs.as_target(y, len(encoded), task),
                read_weights(weight, len(encoded)),
            )
            if name is None:
                values = Column(tree.target.name).encode(target)
            else:
                is_positive = Column("", "category", (name,)).encode(target) == 0
                values = np.where(target.notna(), is_positive, np.nan)
            if not (is_used := np.isfinite(values) & (weights > 0)).any():
                raise DataError("No row has both a target and a weight above zero.")
            return AssignedRows(
                tree.main_leaves(encoded)[is_used],
                values[is_used],
                weights[is_used],
                are_counts=self._config.weights_are_counts,
            )

        others = None if test is None else assign_to_leaves(*test)
        return segment_frame(Segments.of(tree, name, assign_to_leaves(X, y, sample_weight), others))


def _positive_name(tree: Tree, positive: Any) -> str | None:
    target = tree.target
    if not isinstance(target, Classes):
        if positive is not None:
            raise ValueError("positive names a class, but this model predicts a numeric target.")
        return None
    if (label := positive_label(target, target.counts(tree.stats[0]), positive)) is None:
        classes = category_list(target.names, 20)
        raise ValueError(f"positive must be one of the classes ({classes}), not {positive!r}.")
    return target.names[label]
