"""Converts a model file of version 1 to version 2."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.store.schema import Document
from dtengine.tables.recipe import ColumnRecipe

_SIZES_WERE_WEIGHTS = "C45Classifier", "RuleSetClassifier", "BoostedC45Classifier"


def add_recipes(document: Document) -> None:
    """Marks the numeric columns whose percentages version 1 may have read in either of two ways.

    It read 3% as 3 from text, and as 0.03 from a workbook. Only a threshold above 1 shows which of
    them a model learnt.
    """
    in_points = {
        column
        for tree in document.model.trees
        for column, value in zip(tree.conditions.column, tree.conditions.threshold, strict=False)
        if isinstance(value, float) and abs(value) > 1
    }
    for index, column in enumerate(document.columns):
        if column.kind == "number" and index not in in_points:
            column.recipe = ColumnRecipe(percent="unclear")


def migrate(estimator: str, given: dict[str, Any], model: Model) -> tuple[dict[str, Any], Model]:
    sizes = given.get("min_samples_leaf"), given.get("min_samples_split")
    if estimator.startswith("CART") and any(isinstance(n, float) and 0 < n < 1 for n in sizes):
        given = given | {"sizes_as_shares": False}
    if estimator not in _SIZES_WERE_WEIGHTS:
        return given, model
    # Without class weights, the multipliers only scale up row weights that are too small.
    is_scaled = model.target.has_class_weights and not given.get("class_weight")
    root = model.target.counts(model.trees[0].stats[:1])
    is_weighted = is_scaled or not np.allclose(root, root.round(), rtol=1e-9)
    trees = [_counted(tree, is_weighted or at > 0) for at, tree in enumerate(model.trees)]
    if isinstance(model, Ensemble):
        return given, replace(model, members=tuple(trees))
    return given, replace(model, tree=trees[0]) if isinstance(model, RuleSet) else trees[0]


def _counted(tree: Tree, is_weighted: bool) -> Tree:
    return replace(tree, n_rows=np.full(len(tree), np.nan) if is_weighted else tree.own_weight)
