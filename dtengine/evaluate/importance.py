"""Feature importance: by the decrease in impurity, and by permutation.

The first is read from the model alone. The second shuffles one feature at a time in some rows, and
measures how much the error rises.
"""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from dtengine.evaluate import changed_paths
from dtengine.model.conditions import OBLIQUE
from dtengine.model.criteria import CRITERIA
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, columns_read
from dtengine.model.prediction import estimates_in_parts
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress, quietly

MANY_ROWS = 5_000


def column_importance(model: Model, criterion: str) -> Array:
    """Each feature's proportion of the total decrease in impurity, or of the rules' support."""
    totals = np.zeros(len(model.columns))
    if isinstance(model, RuleSet):
        for rule in model.rules:
            for node in rule.conditions:
                totals[model.tree.columns_of(model.tree.parent[node])] += rule.support
    else:
        totals = sum((_impurity_decrease(tree, criterion) for tree in model.trees), totals)
    return totals / (totals.sum() or 1)


def _impurity_decrease(tree: Tree, criterion: str) -> Array:
    """The decrease in impurity that each feature's splits give in one tree."""
    impurity = CRITERIA[criterion].impurity(tree.stats) * tree.weight
    decrease = np.maximum(impurity - tree.sum_of_children(impurity), 0)[~tree.is_leaf]
    if criterion == "newton":
        decrease = tree.gain[~tree.is_leaf]
    splits = tree.condition[~tree.is_leaf]
    is_oblique = tree.conditions.kind[splits] == OBLIQUE
    totals = np.zeros(len(tree.columns))
    np.add.at(totals, tree.conditions.column[splits], np.where(is_oblique, 0, decrease))
    for node, amount in zip(
        np.flatnonzero(~tree.is_leaf)[is_oblique], decrease[is_oblique], strict=True
    ):
        totals[tree.columns_of(node)] += amount / len(tree.columns_of(node))
    if tree.lines is not None:  # the terms of a leaf's function share what it explains
        ids = tree.ids[tree.is_leaf]
        is_used = tree.lines.slopes[ids] != 0
        explained = np.maximum(tree.stats[tree.is_leaf, 2] - tree.lines.error[ids], 0)
        shares = is_used * (explained / np.maximum(is_used.sum(axis=1), 1))[:, None]
        np.add.at(totals, tree.lines.columns[ids], shares)
    return totals


class PermutationImportance(NamedTuple):
    error: float  # with nothing shuffled
    columns: list[int]  # the features whose shuffling changes the error
    rises: Array  # the increase in the error, as features × shuffles


def permutation_importance(
    model: Model,
    X: Array,
    actual: Array,
    weight: Array,
    seed: int,
    progress: Progress = quietly,
) -> PermutationImportance:
    """How much the RMSE or the Brier score rises when each feature is shuffled.

    Accuracy would miss a feature that changes only the probabilities.
    """
    columns, n_shuffles = columns_read(model), 20 if len(X) <= MANY_ROWS else 5
    X, random = np.array(X, order="F"), np.random.RandomState(seed)
    errors = np.zeros((len(columns), n_shuffles))
    paths = None
    if isinstance(model, Ensemble) and changed_paths.has_room(model, len(X)):
        paths = changed_paths.ChangedPaths(model, X)
    for place, column in enumerate(columns):
        values = X[:, column].copy()
        estimate = paths.estimator_for(column) if paths else None
        for shuffle in range(n_shuffles):
            progress((place + shuffle / n_shuffles) / len(columns))
            X[:, column] = random.permutation(values)
            parts = [estimate()] if estimate else estimates_in_parts(model, X)
            errors[place, shuffle] = _error(model.target, parts, actual, weight)
        X[:, column] = values
    error = _error(model.target, estimates_in_parts(model, X), actual, weight)
    matters = (errors != error).any(axis=1)  # a surrogate split may never be used
    return PermutationImportance(error, [*compress(columns, matters)], errors[matters] - error)


def _error(target: Target, parts: Iterable[Array], actual: Array, weight: Array) -> float:
    """`parts` are the estimates of the rows, a stretch at a time."""
    if not isinstance(target, Classes):
        predictions = target.decide(np.concatenate([*parts]))
        return float(np.average((predictions - actual) ** 2, weights=weight) ** 0.5)
    total, start = 0.0, 0
    for part in parts:
        rows = slice(start, start + len(part))
        start = rows.stop
        truth = actual[rows, None] == np.arange(target.width)
        # A class that the model lacks has a probability of 0.
        squares = ((target.probabilities(part) - truth) ** 2).sum(axis=1)
        squares[~truth.any(axis=1)] += 1
        total += squares @ weight[rows]
    return total / weight.sum() / (2 if target.width == 2 else 1)  # as is usual for two classes
