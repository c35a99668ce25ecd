"""Grow once, prune many times: the path from a dataset to a tree that every caller takes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import Edit
from dtengine.learn.grow.grower import grow
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.cross_validation import PruningPath, cross_validate
from dtengine.learn.prune.limits import apply_limits, collapse, merge_same_class
from dtengine.learn.prune.lines import prune_lines
from dtengine.learn.prune.pessimistic import prune_pessimistic
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.prune.validation import judge_each_split, judge_subtrees
from dtengine.learn.sampling import assign_folds, draw
from dtengine.learn.settings import Growth, Limits
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress, part, quietly
from dtengine.runtime.threads import parallel_map, thread_count

N_FOLDS = 10
VALIDATION_SHARE = 1 / 3
# Folds that grow side by side keep the cores busier, but each holds a copy of its rows.
MOST_CELLS_AT_ONCE = 5_000_000
KEPT = 8  # results of each stage of pruning


def strata_of(data: Dataset) -> Array:
    return data.outcome if isinstance(data.target, Classes) else np.zeros(len(data))


def set_aside_validation(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to grow on, and the rows to prune by."""
    is_validation = draw(strata_of(data), share, seed)
    if not is_validation.any():
        raise DataError("There are too few training rows to set validation rows aside.")
    return data.take(np.flatnonzero(~is_validation)), data.take(np.flatnonzero(is_validation))


class Trainer:
    """Keeps the grown tree, the folds' trees, and the latest results of each slow stage.

    `limits` bound growth itself. They save time when no looser ones will be asked for.
    """

    def __init__(
        self,
        data: Dataset,
        growth: Growth,
        validation: Dataset | None = None,
        seed: int = 0,
        limits: Limits | None = None,
        edits: tuple[Edit, ...] = (),
    ) -> None:
        self.data, self.growth, self.seed, self.edits = data, growth, seed, edits
        self.given_validation = validation
        self._limits = limits or Limits()
        if edits:  # only the depth may stop growth on the way to an edit
            self._limits = Limits(self._limits.max_depth)
        self._memo = Memo(data, validation, data.columns, data.target)

    @property
    def validation(self) -> Dataset:
        if not self.given_validation:
            raise DataError("No validation row has a target value that the training rows have too.")
        return self.given_validation

    def grown(self, progress: Progress = quietly) -> Tree:
        return self._memo.get(
            "grown", (), lambda: grow(self.data, self.growth, self._limits, self.edits, progress)
        )

    def tree(self, pruning: Pruning, progress: Progress = quietly) -> Tree:
        growing = 1 / N_FOLDS if pruning.cp == "cv" else 1
        self.grown(part(progress, 0, growing))
        return self._memo.get(
            "pruned", pruning, lambda: self._prune(pruning, part(progress, growing, 1)), KEPT
        )

    def _prune(self, pruning: Pruning, progress: Progress) -> Tree:
        if pruning.by_complexity:
            tree = self.complexities(pruning).prune(self.alpha(pruning, progress))
        else:
            tree = self._prepared(pruning)
        if pruning.ccp_alpha:
            tree = Complexities.by_impurity(tree, self.growth.criterion).prune(pruning.ccp_alpha)
        if pruning.reduced_error:
            prune_ties = pruning.reduced_error == "prune_ties"
            tree = tree.prune(judge_subtrees(tree, self.validation, prune_ties).make_leaf)
        return merge_same_class(tree) if pruning.merge_same_class else tree

    def alpha(self, pruning: Pruning, progress: Progress = quietly) -> float:
        """The cost of a leaf that `pruning.cp` and `pruning.max_leaves` stand for."""
        complexities = self.complexities(pruning)
        if pruning.cp == "cv":
            path = self.path(pruning, progress)
            alpha = path.alpha[path.one_se_choice]
        else:
            alpha = float(pruning.cp or 0) * complexities.risk[0]
        if pruning.max_leaves is None:
            return alpha
        return max(alpha, complexities.alpha_for(pruning.max_leaves))

    def complexities(self, pruning: Pruning) -> Complexities:
        early = pruning.before_complexity()
        return self._memo.get(
            "complexities", early, lambda: Complexities.by_error(self._prepared(early)), KEPT
        )

    def path(self, pruning: Pruning, progress: Progress = quietly) -> PruningPath:
        """Cross-validate the cost-complexity subtrees of the tree that the earlier stages leave."""
        early = pruning.before_complexity()
        n_folds = min(N_FOLDS, len(self.data)) if len(self.data) > 1 else 0

        def folds() -> Iterator[tuple[Tree, Dataset]]:
            at_once = min(thread_count(), MOST_CELLS_AT_ONCE // self.data.cells.size) or 1
            for first in range(0, n_folds, at_once):
                progress(first / n_folds)
                numbers = range(first, min(first + at_once, n_folds))
                fold = partial(self._fold, early, assigned)
                yield from parallel_map(fold, numbers, self.data.cells.size)

        assigned = self._memo.get(
            "folds", (), lambda: assign_folds(strata_of(self.data), N_FOLDS, self.seed)
        )
        return self._memo.get(
            "path", early, lambda: cross_validate(self.complexities(early), folds()), KEPT
        )

    def _fold(self, pruning: Pruning, folds: Array, number: int) -> tuple[Tree, Dataset]:
        """A fold's tree and the rows that it has not seen."""
        data = self.data

        def rows() -> Dataset:  # made on demand: ten copies of a large table would not fit
            return data.take(np.flatnonzero(folds != number))

        grown = self._memo.get(
            ("fold", number),
            (),
            lambda: grow(rows(), self._fold_growth(), self._limits, self.edits),
        )
        return self._prepare(grown, rows, pruning), data.take(np.flatnonzero(folds == number))

    def _fold_growth(self) -> Growth:
        """A fold's tree meets only these rows, so it can skip surrogates that none will need."""
        has_gaps = self.data.has_gaps or (self.given_validation and self.given_validation.has_gaps)
        if has_gaps or any(column.kind == "category" for column in self.data.columns):
            return self.growth
        return replace(self.growth, max_surrogates=0)

    def _prepared(self, pruning: Pruning) -> Tree:
        early = pruning.before_complexity()
        return self._memo.get(
            "prepared", early, lambda: self._prepare(self.grown(), lambda: self.data, early), KEPT
        )

    def _prepare(self, tree: Tree, rows: Callable[[], Dataset], pruning: Pruning) -> Tree:
        tree = apply_limits(tree, pruning.limits)
        if tree.lines is not None:
            tree = prune_lines(tree)
        if pruning.stop_by_validation:
            tree = tree.prune(judge_each_split(tree, self.validation).make_leaf)
        if pruning.collapse or pruning.confidence is not None:
            tree = collapse(tree)
        if pruning.confidence is not None:
            tree = prune_pessimistic(tree, rows(), self.growth, pruning.confidence)[0]
        return tree
