"""Grow once, prune many times: the path from a dataset to a tree that every caller takes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from dtengine.compiled import Array
from dtengine.errors import DataError
from dtengine.learn.dataset import Dataset
from dtengine.learn.grow import Progress, grow
from dtengine.learn.settings import Growth, Limits
from dtengine.prune.complexity import Complexities
from dtengine.prune.cross_validation import PruningPath, cross_validate
from dtengine.prune.limits import apply_limits, collapse, merge_same_class
from dtengine.prune.pessimistic import prune_pessimistic
from dtengine.prune.settings import Pruning
from dtengine.prune.validation import judge_each_split, judge_subtrees
from dtengine.sampling import assign_folds, draw
from dtengine.tree.targets import Classes
from dtengine.tree.tree import Tree

Value = TypeVar("Value")

N_FOLDS = 10
VALIDATION_SHARE = 1 / 3


def strata_of(data: Dataset) -> Array:
    return data.outcome if isinstance(data.target, Classes) else np.zeros(len(data))


def set_aside_validation(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to grow on, and the rows to prune by."""
    is_validation = draw(strata_of(data), share, seed)
    if not is_validation.any():
        raise DataError(f"{len(data)} training rows are too few to set validation rows aside.")
    return data.take(np.flatnonzero(~is_validation)), data.take(np.flatnonzero(is_validation))


class Trainer:
    """Keeps the grown tree, the folds' trees, and the last result of each slow stage.

    `limits` bound growth itself. They save time when no looser ones will be asked for.
    """

    def __init__(
        self,
        data: Dataset,
        growth: Growth,
        validation: Dataset | None = None,
        seed: int = 0,
        limits: Limits | None = None,
    ) -> None:
        self.data, self.growth, self.validation, self.seed = data, growth, validation, seed
        self.limits = limits or Limits()
        self._last: dict[Any, tuple[Any, Any]] = {}

    def _remember(self, stage: Any, key: Any, compute: Callable[[], Value]) -> Value:
        if stage not in self._last or self._last[stage][0] != key:
            self._last[stage] = key, compute()
        return self._last[stage][1]

    def grown(self, progress: Progress | None = None) -> Tree:
        return self._remember("grown", (), lambda: grow(self.data, self.growth, self.limits, progress))

    def tree(self, pruning: Pruning, progress: Progress | None = None) -> Tree:
        self.grown(progress and (lambda done: progress(done / (N_FOLDS if pruning.cp == "cv" else 1))))
        tree = self.before_reduced_error(pruning, progress)
        if pruning.reduced_error:
            prune_ties = pruning.reduced_error == "prune_ties"
            tree = tree.cut(judge_subtrees(tree, self._validation_rows(), prune_ties).make_leaf)
        return merge_same_class(tree) if pruning.merge_same_class else tree

    def before_reduced_error(self, pruning: Pruning, progress: Progress | None = None) -> Tree:
        if pruning.cp == "cv":
            path = self.path(pruning, progress)
            return self.complexities(pruning).prune(path.alpha[path.one_se_choice])
        if pruning.cp is not None:
            complexities = self.complexities(pruning)
            return complexities.prune(float(pruning.cp) * complexities.risk[0])
        tree = self._before_complexity(pruning)
        if pruning.ccp_alpha:
            return Complexities.by_impurity(tree, self.growth.criterion).prune(pruning.ccp_alpha)
        return tree

    def complexities(self, pruning: Pruning) -> Complexities:
        return self._remember(
            "complexities",
            _early_stages(pruning),
            lambda: Complexities.by_error(self._before_complexity(pruning)),
        )

    def path(self, pruning: Pruning, progress: Progress | None = None) -> PruningPath:
        """Cross-validate the cost-complexity subtrees of the tree that the earlier stages leave."""
        n_folds = min(N_FOLDS, len(self.data)) if len(self.data) > 1 else 0

        def fold_tree(folds: Array, fold: int) -> tuple[Tree, Dataset]:
            def rows() -> Dataset:  # made on demand: ten copies of a large table would not fit
                return self.data.take(np.flatnonzero(folds != fold))

            grown = self._remember(fold, (), lambda: grow(rows(), self._fold_growth(), self.limits))
            if progress:
                progress((fold + 1) / n_folds)
            return self._prepare(grown, rows, pruning), self.data.take(np.flatnonzero(folds == fold))

        def compute() -> PruningPath:
            folds = self._remember(
                "folds", (), lambda: assign_folds(strata_of(self.data), N_FOLDS, self.seed)
            )
            trees = (fold_tree(folds, fold) for fold in range(n_folds))
            return cross_validate(self.complexities(pruning), trees)

        return self._remember("path", _early_stages(pruning), compute)

    def _fold_growth(self) -> Growth:
        """A fold's tree meets known rows only, so it can skip surrogates that none will need."""
        has_gaps = self.data.has_gaps or (self.validation is not None and self.validation.has_gaps)
        if has_gaps or any(column.kind == "category" for column in self.data.columns):
            return self.growth
        return replace(self.growth, max_surrogates=0)

    def _before_complexity(self, pruning: Pruning) -> Tree:
        return self._remember(
            "prepared",
            _early_stages(pruning),
            lambda: self._prepare(self.grown(), lambda: self.data, pruning),
        )

    def _prepare(self, tree: Tree, rows: Callable[[], Dataset], pruning: Pruning) -> Tree:
        tree = apply_limits(tree, pruning.limits)
        if pruning.stop_by_validation:
            tree = tree.cut(judge_each_split(tree, self._validation_rows()).make_leaf)
        if pruning.collapse or pruning.confidence is not None:
            tree = collapse(tree)
        if pruning.confidence is not None:
            tree = prune_pessimistic(tree, rows(), self.growth, pruning.confidence)[0]
        return tree

    def _validation_rows(self) -> Dataset:
        if not self.validation:
            raise DataError("No validation row has a target value that the training rows have too.")
        return self.validation


def _early_stages(pruning: Pruning) -> tuple[Any, ...]:
    return pruning.limits, pruning.stop_by_validation, pruning.collapse, pruning.confidence
