"""A model's estimates for its own training rows, each made without training on that row.

An ensemble fits its training rows almost perfectly, so its estimates for them are optimistic.
Calibration, budgets, lists of selected rows and prediction intervals use these out-of-bag or
out-of-fold estimates instead.
"""

from typing import Literal, NamedTuple

import numpy as np

from dtengine.learn.families.family import Family
from dtengine.learn.families.out_of_bag import out_of_bag
from dtengine.learn.folds import folds_of, rows_fitted_for
from dtengine.learn.prune.stages import method_of
from dtengine.learn.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.progress import Progress, part, quietly

# A fold's model should be much like the real one. A large table can spare a third of its rows for
# that, which halves the time.
FOLDS, FOLDS_OF_LARGE_TABLE, LARGE_TABLE = 5, 3, 5_000


class HeldOut(NamedTuple):
    source: Literal["out-of-bag", "out-of-fold"]
    rows: IndexArray  # positions in the trainer's data; a row that every tree drew is absent
    estimates: FloatArray


def held_out_estimates(
    model: Model, family: Family, trainer: Trainer, pruning: Pruning, progress: Progress = quietly
) -> HeldOut:
    data = trainer.data
    if isinstance(model, Ensemble) and "out_of_bag" in family.views:
        return HeldOut("out-of-bag", *out_of_bag(model, data, trainer.seed))
    is_on_path = isinstance(model, Tree) and method_of(pruning) == "complexity"
    if is_on_path and trainer.folds(pruning.cv_folds).any():
        return _along_pruning_path(trainer, pruning, progress)
    n_folds = FOLDS if len(data) < LARGE_TABLE else FOLDS_OF_LARGE_TABLE
    folds = folds_of(data, n_folds, trainer.seed)
    if not folds.any():  # a single row, or a single group of them
        return HeldOut("out-of-fold", np.zeros(0, int), model.estimate(data.X[:0]))
    family, rows, estimates = family.sized_like(model), [], []
    for fold in range(folds.max() + 1):
        seen = rows_fitted_for(folds, fold)
        unseen = np.flatnonzero(folds == fold)
        of_fold = Trainer(
            data.take(seen),
            trainer.growth,
            trainer.given_validation,
            trainer.seed,
            pruning.limits,
            trainer.edits_for_folds(pruning),
        )
        stretch = part(progress, fold / n_folds, (fold + 1) / n_folds)
        rows.append(unseen)
        estimates.append(family.learn(of_fold, pruning, stretch).estimate(data.take(unseen).X))
    return HeldOut("out-of-fold", np.concatenate(rows), np.concatenate(estimates))


def _along_pruning_path(trainer: Trainer, pruning: Pruning, progress: Progress) -> HeldOut:
    """Cost-complexity pruning has usually grown its folds already, so they serve here too."""
    n_folds, rows, estimates = pruning.cv_folds, [], []
    for fold, (tree, unseen) in enumerate(trainer.same_size_in_folds(pruning, n_folds, progress)):
        rows.append(np.flatnonzero(trainer.folds(n_folds) == fold))
        estimates.append(tree.estimate(unseen.X))
    return HeldOut("out-of-fold", np.concatenate(rows), np.concatenate(estimates))
