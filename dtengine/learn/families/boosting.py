"""C5.0-style boosting: each tree gives more weight to the rows that the last one got wrong."""

from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.families.settings import Boosting
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.ensemble import Ensemble
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress

# AdaBoost would move half of the lead that the right rows have. Moving less resists noise.
SHARE_MOVED = 0.25
# Mistakes that weigh less than this were meant not to matter, and boosting them would undo that.
NEGLIGIBLE_WEIGHT = 0.1


def boost(trainer: Trainer, pruning: Pruning, settings: Boosting, progress: Progress) -> Ensemble:
    """Stops early after a tree that is all but perfect, or before one that is mostly wrong."""
    data, members = trainer.data, list[Tree]()
    for trial in range(settings.trials):
        progress(trial / settings.trials)
        tree = trainer.tree(pruning)
        is_wrong = tree.predict(data.cells) != data.outcome
        wrong = trainer.data.weight[is_wrong].sum()
        is_hopeless = 2 * wrong >= trainer.data.total_weight
        if not (members and is_hopeless):
            members.append(tree)
        if is_hopeless or wrong < NEGLIGIBLE_WEIGHT:
            break
        reweighted = _reweight(trainer.data, is_wrong, data.weight)
        trainer = Trainer(
            reweighted, trainer.growth, trainer.given_validation, trainer.seed, pruning.limits
        )
    return Ensemble(data.columns, data.target, tuple(members), "vote")


def member_rows(data: Dataset, ensemble: Ensemble, index: int) -> Dataset:
    first_weight = data.weight
    for tree in ensemble.members[:index]:
        data = _reweight(data, tree.predict(data.cells) != data.outcome, first_weight)
    return data


def _reweight(data: Dataset, is_wrong: Array, first_weight: Array) -> Dataset:
    wrong = data.weight[is_wrong].sum()
    right = data.total_weight - wrong
    moved = SHARE_MOVED * (right - wrong)
    # Shared by the weights that the rows began with, so one that is always wrong cannot take over.
    added = moved * first_weight / first_weight[is_wrong].sum()
    weight = np.where(is_wrong, data.weight + added, data.weight * (1 - moved / right))
    return replace(data, weight=weight)
