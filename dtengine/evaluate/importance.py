"""Feature importance: by the decrease in impurity, and by permutation.

The first is read from the model alone. The second shuffles one feature at a time in some rows, and
measures how much the error rises.
"""

import math
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.card_importance import spread_by_feature
from dtengine.evaluate.changed_paths import ChangedPaths, has_room, restarts_for
from dtengine.model.conditions import OBLIQUE
from dtengine.model.criteria import CRITERIA
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, columns_read
from dtengine.model.prediction import ESTIMATES_AT_ONCE
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress, quietly
from dtengine.runtime.threads import parallel_map

MANY_ROWS = 5_000
CELLS_IN_CACHE = 250_000  # every tree of an ensemble reads the same block of rows


def column_importance(model: Model, criterion: str) -> Array:
    """Each feature's proportion of the decrease in impurity, the rules' support or the points."""
    totals: Array = np.zeros(len(model.columns))
    if isinstance(model, RuleSet):
        for rule in model.rules:
            for node in rule.conditions:
                totals[model.tree.columns_of(model.tree.parent[node])] += rule.support
    elif isinstance(model, Scorecard):
        totals = spread_by_feature(model)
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
    random = np.random.RandomState(seed)
    ensemble = model if isinstance(model, Ensemble) and has_room(model, len(X)) else None
    step = ESTIMATES_AT_ONCE // (n_shuffles * model.target.width)
    if ensemble:
        step = min(step, math.ceil(CELLS_IN_CACHE / X.shape[1]))
    blocks = [
        _Block(model, ensemble, slice(first, first + step), X, actual, weight)
        for first in range(0, len(X), step)
    ]
    n_paths = n_shuffles * len(X) * len(model.trees)
    changes = np.zeros((len(columns), n_shuffles))
    for place, column in enumerate(columns):
        progress(place / len(columns))
        shuffled = np.array([random.permutation(X[:, column]) for _ in range(n_shuffles)])
        restart = restarts_for(ensemble, column) if ensemble else None
        change_in = partial(_Block.change_in_loss, column=column, values=shuffled, restart=restart)
        changes[place] = sum(parallel_map(change_in, blocks, n_paths))
    loss = sum(block.losses @ block.weight for block in blocks)
    error = float(_error(model.target, loss / weight.sum()))
    errors = _error(model.target, (loss + changes) / weight.sum())
    matters = (errors != error).any(axis=1)  # a surrogate split may never be used
    return PermutationImportance(error, [*compress(columns, matters)], errors[matters] - error)


class _Block:
    """A stretch of the rows, with its own copy of their values, for one thread to work on."""

    def __init__(
        self,
        model: Model,
        ensemble: Ensemble | None,
        rows: slice,
        X: Array,
        actual: Array,
        weight: Array,
    ) -> None:
        """`ensemble` is the model itself, if only its changed paths are to be followed."""
        self.model, self.rows, self.X = model, rows, np.array(X[rows], order="F")
        self.actual, self.weight = actual[rows], weight[rows]
        self.paths = ChangedPaths(ensemble, self.X) if ensemble else None
        [self.losses] = self._losses_of(model.estimate(self.X))

    def change_in_loss(self, column: int, values: Array, restart: Array | None) -> Array:
        """How the weighted sum of the losses changes. `values` is shuffles × all the rows."""
        if self.paths and restart is not None:
            estimates = self.paths.estimates(column, restart, values[:, self.rows])
        else:
            own, parts = self.X[:, column].copy(), []
            for shuffled in values:
                self.X[:, column] = shuffled[self.rows]
                parts.append(self.model.estimate(self.X))
            self.X[:, column] = own
            estimates = np.concatenate(parts)
        return (self._losses_of(estimates) - self.losses) @ self.weight

    def _losses_of(self, estimates: Array) -> Array:
        """The squared errors as shuffles × rows, from the estimates of each shuffle in turn."""
        target, n_rows = self.model.target, len(self.actual)
        if not isinstance(target, Classes):
            return (target.decide(estimates).reshape(-1, n_rows) - self.actual) ** 2
        truth = self.actual[:, None] == np.arange(target.width)
        misses = target.probabilities(estimates).reshape(-1, *truth.shape) - truth
        # A class that the model lacks has a probability of 0.
        return np.einsum("src,src->sr", misses, misses) + ~truth.any(axis=1)


def _error(target: Target, mean_loss: Array) -> Array:
    """The RMSE, or the Brier score, which is halved for two classes as is usual."""
    if not isinstance(target, Classes):
        return np.sqrt(np.maximum(mean_loss, 0))
    return mean_loss / (2 if target.width == 2 else 1)
