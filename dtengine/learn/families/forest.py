"""Breiman's random forest: a bootstrap sample for each tree, and random features at each node.

The samples follow from the seed and the tree's number, so they are never stored. `out_of_bag` draws
them again when it needs them. `grow.bagging` grows the trees, several at a time.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import COUNT, OneOf, setting
from dtengine.learn.families.family import Family
from dtengine.learn.grow.bagging import grow_on_bootstrap_samples
from dtengine.learn.grow.find.column_draw import mixed
from dtengine.learn.grow.grower import training_rows
from dtengine.learn.grow.prepare.features import prepare
from dtengine.learn.sampling import shares_to_keep
from dtengine.learn.settings import Growth, Pruning
from dtengine.learn.trainer import Trainer
from dtengine.learn.weights import total_size
from dtengine.model.ensemble import Ensemble
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, expect_job
from dtengine.runtime.language import N_
from dtengine.runtime.progress import Progress, quietly
from dtengine.runtime.threads import parallel_map, thread_count

# Trees grow together until they have about this many values in all. More would save little.
CELLS_TOGETHER = 1_500_000
MAX_TOGETHER = 25
MAX_CELLS_SIDE_BY_SIDE = 5_000_000
# Of all the trees, for about three seconds of plain Python. Regression trees are deeper.
MAX_UNCOMPILED_CELLS_IN_ALL, SLOWNESS_OF_REGRESSION = 350_000, 4
SURROGATES = 2
SHARE_IN_BAG = 1 - math.exp(-1)
# Dividing rows among the branches of so many full trees would take far too long.
_WHOLE_ROWS = OneOf({"learned": "", "surrogates": ""})


@dataclass(frozen=True)
class Forest(Family):
    views = frozenset({"rounds", "out_of_bag"})
    offers: ClassVar = {
        "max_features": {},
        "missing": {"narrowed": lambda config: _WHOLE_ROWS},
        "category_correction": {},
        "max_depth": {"scope": "algorithm", "stops": (*range(1, 11), 15, 20, None)},
        "min_leaf": {"stops": (1, 2, 3, 5, 10, 20, 50, 100), "exact_label": ""},
    }
    tree_note = N_(
        "This is one tree of the forest. A row's weight depends on how often it occurs in "
        "this tree's bootstrap sample."
    )

    trees: int = setting(
        100,
        COUNT,
        N_("Trees"),
        N_(
            "The number of trees (n_estimators in scikit-learn). Adding trees does not cause "
            "overfitting, but it takes longer."
        ),
        parameter="n_estimators",
        place="pruning",
        stops=(1, 2, 5, 10, 20, 50, 100, 200, 500),
        most_in_link=500,
    )

    def most_trees(self, n_classes: int) -> int:
        return self.trees

    def learn(self, trainer: Trainer, pruning: Pruning, progress: Progress = quietly) -> Ensemble:
        data, growth = trainer.data, self.member_growth(trainer, 0)
        limits = pruning.limits.in_rows(growth, total_size(data, growth))
        slowness = 1 if isinstance(data.target, Classes) else SLOWNESS_OF_REGRESSION
        expect_job(is_large=data.X.size * self.trees * slowness > MAX_UNCOMPILED_CELLS_IN_ALL)
        whole = prepare(data, growth, np.arange(len(data)))
        members = list[Tree]()

        def grow(numbers: range) -> list[Tree]:
            seeds = mixed(trainer.seed, np.array(numbers))
            draws = draw_rows(data, trainer.seed, numbers, growth.is_fractional)
            return grow_on_bootstrap_samples(data, growth, limits, whole, draws, seeds)

        n_threads = thread_count()
        together = min(CELLS_TOGETHER // data.X.size, MAX_TOGETHER) or 1
        batches_per_thread = math.ceil(self.trees / (together * n_threads))
        n_batches = min(batches_per_thread * n_threads, self.trees)
        ends = [self.trees * index // n_batches for index in range(n_batches + 1)]
        batches = [range(*pair) for pair in pairwise(ends)]
        at_once = 10 * n_threads if data.X.size < MAX_CELLS_SIDE_BY_SIDE else 1
        for first in range(0, len(batches), at_once):
            progress(first / len(batches))
            for trees in parallel_map(
                grow, batches[first : first + at_once], whole.items.size * self.trees
            ):
                members += trees
        return Ensemble(data.columns, data.target, tuple(members), "mean")

    def member_rows(self, trainer: Trainer, model: Any, index: int) -> Dataset:
        numbers, uses_empty_rows = range(index, index + 1), trainer.growth.is_fractional
        [draws] = draw_rows(trainer.data, trainer.seed, numbers, uses_empty_rows)
        drawn = trainer.data.take(np.flatnonzero(draws))
        return replace(drawn, weight=drawn.weight * draws[draws > 0])

    def member_growth(self, trainer: Trainer, index: int) -> Growth:
        """Surrogates would double the time, so they are kept only if values are missing."""
        data, growth = trainer.data, trainer.growth
        return replace(
            growth.in_rows(total_size(data, growth)),
            max_features=growth.max_features or 1.0,
            max_surrogates=SURROGATES if data.has_missing else 0,
            column_seed=mixed(trainer.seed, index),
        )

    def stored_kind(self, target: Target) -> str:
        return "mean"


def draw_rows(data: Dataset, seed: int, trees: range, uses_empty_rows: bool = True) -> FloatArray:
    """The bootstrap samples, as a trees × rows matrix of factors for the rows' weights.

    A factor is normally the number of times that the row was drawn. Rows of one group, such as
    duplicate rows, are drawn together. Trees with surrogate splits cannot use a row in which every
    feature is missing, but those with `Tree.is_fractional` can.
    """
    rows = np.arange(len(data)) if uses_empty_rows else training_rows(data, Growth())
    draws = np.zeros((len(trees), len(data)))
    groups = data.groups
    group = np.arange(len(rows)) if groups is None else np.unique_inverse(groups[rows])[1]
    count, numbers = int(group.max()) + 1, np.array(trees)[:, None]
    bits = mixed(mixed(seed, -1 - numbers), np.arange(count))
    picks = (bits * count) >> 32  # scales 32 random bits to an index below `count`
    worth = None
    if isinstance(data.target, Classes) and data.target.has_class_weights:
        # A light class is drawn less often, and each of its draws stands for more rows, as in Chen,
        # Liaw and Breiman's balanced forest. The shares are of different rows, not of draws.
        kept = np.zeros(count)
        shares = shares_to_keep(data.target, data.outcome[rows])
        np.maximum.at(kept, group, np.log1p(-SHARE_IN_BAG * shares) / np.log1p(-SHARE_IN_BAG))
        is_kept = (mixed(bits, 0) < kept[picks] * 2**32) | (np.arange(count) == 0)
        worth = (is_kept / kept[picks]).ravel()
    picks += (numbers - trees.start) * count
    draws[:, rows] = np.bincount(picks.ravel(), worth, picks.size).reshape(-1, count)[:, group]
    return draws
