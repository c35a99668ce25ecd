"""`Trainer` takes a dataset to a pruned tree: it grows once, and prunes as often as asked.

The dashboard, the command line and the estimators all get their trees from it. It caches the grown
tree and the result of each stage in `prune.stages`, so a pruning slider does not regrow the tree.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import Edit, edits_for_folds
from dtengine.learn.folds import folds_of, rows_fitted_for, side_by_side
from dtengine.learn.grow.bagging import SubsetSorter
from dtengine.learn.grow.grower import grow, training_rows
from dtengine.learn.monotone import directions_of
from dtengine.learn.prune.complexity import Complexities, CostComplexity
from dtengine.learn.prune.cross_validation import PruningPath, cross_validate
from dtengine.learn.prune.risks import RISKS
from dtengine.learn.prune.stage import Job, Stage
from dtengine.learn.prune.stages import STAGES
from dtengine.learn.settings import Growth, Limits, Pruning
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress, part, quietly

VALIDATION_SHARE = 1 / 3
KEPT = 8  # results of each stage of pruning
KEPT_DIVISIONS = 2  # into folds: the one that chooses the size, and the one that gives the score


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
        if growth.monotone:  # checked here, since gradient boosting's trees do not see the classes
            directions_of(growth.monotone, data)
        self.data = data
        self.growth = growth
        self.seed = seed
        self.edits = edits
        self.given_validation = validation
        self._limits = limits or Limits()
        if edits:  # only the depth may stop growth on the way to an edit
            self._limits = Limits(self._limits.max_depth)
        self._memo = Memo()

    @property
    def validation(self) -> Dataset:
        if not self.given_validation:
            raise DataError(
                _("None of the target values in the validation set occurs in the training set.")
            )
        return self.given_validation

    def grown(self, progress: Progress = quietly) -> Tree:
        return self._memo.get(
            "grown", (), lambda: grow(self.data, self.growth, self._limits, self.edits, progress)
        )

    def stages(self, pruning: Pruning) -> list[Stage]:
        job = self.job(pruning)
        return [stage for stage in STAGES if stage.is_on(job)]

    def job(self, pruning: Pruning, progress: Progress = quietly) -> Job:
        return Job(
            pruning,
            self.growth,
            lambda: self.data,
            lambda: self.validation,
            lambda: (self.complexities(pruning), self.alpha(pruning, progress)),
            self.edits,
            len(self.grown()),
        )

    def tree(
        self, pruning: Pruning, progress: Progress = quietly, stages: list[Stage] | None = None
    ) -> Tree:
        """The tree after all the stages of pruning that are on, or only after `stages`."""
        growing = 1 / pruning.cv_folds if pruning.is_cross_validated else 1
        tree = self.grown(part(progress, 0, growing))
        job = self.job(pruning, part(progress, growing, 1))
        stages = self.stages(pruning) if stages is None else stages
        for done, stage in enumerate(stages, 1):
            if stage.is_done_by_growth(pruning, self._limits):
                continue
            key = _key(stages[:done], pruning)
            tree = self._memo.get(stage, key, partial(stage.apply, tree, job), KEPT)
        return tree

    def walk(self, pruning: Pruning) -> Iterator[tuple[Stage, Tree, Tree]]:
        """Each stage that is on, with the tree before it and after it."""
        stages = self.stages(pruning)
        trees = (self.tree(pruning, stages=stages[:done]) for done in range(len(stages) + 1))
        return ((stage, *pair) for stage, pair in zip(stages, pairwise(trees), strict=True))

    def _before_complexity(self, pruning: Pruning) -> list[Stage]:
        earlier = [*takewhile(lambda stage: not isinstance(stage, CostComplexity), STAGES)]
        return [stage for stage in self.stages(pruning) if stage in earlier]

    def alpha(self, pruning: Pruning, progress: Progress = quietly) -> float:
        """The cost of a leaf that `pruning.cp` and `pruning.max_leaves` stand for."""
        complexities = self.complexities(pruning)
        if pruning.is_cross_validated:
            path = self.path(pruning, progress)
            alpha = path.alpha[path.choice]
        else:
            alpha = float(pruning.cp or 0) * complexities.risk[0]
        if pruning.max_leaves is None:
            return alpha
        return max(alpha, complexities.alpha_for(pruning.max_leaves))

    def complexities(self, pruning: Pruning) -> Complexities:
        stages = self._before_complexity(pruning)
        key = (_key(stages, pruning), pruning.risk)
        tree = self.tree(pruning, stages=stages)
        find = partial(Complexities.by_risk, tree, RISKS[pruning.risk])
        return self._memo.get("complexities", key, find, KEPT)

    def path(self, pruning: Pruning, progress: Progress = quietly) -> PruningPath:
        """Cross-validate the cost-complexity subtrees of the tree that the earlier stages leave."""
        stages = self._before_complexity(pruning)
        as_rpart = pruning.cp == "cv_rpart"
        risk = RISKS[pruning.risk]
        is_paired = pruning.cv_rule == "paired" and not as_rpart
        folds = self._fold_trees(pruning, stages, pruning.cv_folds, progress)
        grown_on = partial(_rows_grown_on, self.data, self.growth)
        return self._memo.get(
            "path",
            (_key(stages, pruning), pruning.risk, pruning.cv_folds, as_rpart, is_paired),
            lambda: cross_validate(
                self.complexities(pruning), grown_on, folds, as_rpart, risk, is_paired
            ),
            KEPT,
        )

    def same_size_in_folds(
        self, pruning: Pruning, n_folds: int, progress: Progress
    ) -> Iterator[tuple[Tree, Dataset]]:
        """For each fold, the tree that corresponds to the pruned tree, and the rows held out from
        it.
        """
        whole = self.complexities(pruning)
        alpha = whole.alpha_for(whole.prune(self.alpha(pruning)).n_leaves)
        alpha_by_weight = alpha / whole.tree.weight[0]
        return self._fold_trees(pruning, self.stages(pruning), n_folds, progress, alpha_by_weight)

    def folds(self, n_folds: int) -> IndexArray:
        divide = partial(folds_of, self.data, n_folds, self.seed)
        return self._memo.get("folds", n_folds, divide, KEPT_DIVISIONS)

    def edits_for_folds(self, pruning: Pruning) -> tuple[Edit, ...]:
        def tree_for(edit: Edit) -> Tree:
            stages = self._before_complexity(pruning) if edit.after_raising else []
            return self.tree(pruning, stages=stages)

        return edits_for_folds(self.edits, self.data, tree_for)

    def _fold_trees(
        self,
        pruning: Pruning,
        stages: list[Stage],
        n_folds: int,
        progress: Progress,
        alpha_by_weight: float = 0,
    ) -> Iterator[tuple[Tree, Dataset]]:
        """Each fold's tree after `stages`, and the rows that it has not seen."""
        data, growth, folds = self.data, self._fold_growth(), self.folds(n_folds)
        job = replace(self.job(pruning), edits=self.edits_for_folds(pruning))
        sorter = SubsetSorter(data, growth)

        def fold(number: int) -> tuple[Tree, Dataset]:
            def rows() -> Dataset:  # made on demand: ten copies of a large table would not fit
                return data.take(rows_fitted_for(folds, number))

            def leaf_cost() -> tuple[Complexities, float]:
                risk = RISKS[pruning.risk]
                return Complexities.by_risk(tree, risk), alpha_by_weight * tree.weight[0]

            def grown() -> Tree:
                prepared = sorter.for_rows(rows_fitted_for(folds, number))
                return grow(rows(), growth, self._limits, job.edits, prepared=prepared)

            tree = self._memo.get(("fold", number), n_folds, grown, KEPT_DIVISIONS)
            for stage in stages:
                tree = stage.apply(tree, replace(job, rows=rows, leaf_cost=leaf_cost))
            return tree, data.take(np.flatnonzero(folds == number))

        n_filled = int(folds.max()) + 1 if folds.any() else 0
        yield from side_by_side(fold, n_filled, data, progress)

    def _fold_growth(self) -> Growth:
        """A fold's tree meets only these rows, so it can skip surrogates that none will need."""
        has_missing = self.data.has_missing or (
            self.given_validation and self.given_validation.has_missing
        )
        if has_missing or any(column.kind == "category" for column in self.data.columns):
            return self.growth
        return replace(self.growth, max_surrogates=0)


def _rows_grown_on(data: Dataset, growth: Growth) -> Dataset:
    rows = training_rows(data, growth)
    return data if len(rows) == len(data) else data.take(rows)


def _key(stages: list[Stage], pruning: Pruning) -> tuple[Any, ...]:
    return tuple((stage, stage.key(pruning)) for stage in stages)
