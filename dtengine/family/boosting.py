"""C5.0-style boosting: each tree gives more weight to the rows that the last one got wrong."""

from dataclasses import replace

import numpy as np

from dtengine.compiled import Array
from dtengine.family.settings import Boosting
from dtengine.learn.dataset import Dataset
from dtengine.progress import Progress
from dtengine.prune.settings import Pruning
from dtengine.trainer import Trainer
from dtengine.tree.ensemble import Ensemble
from dtengine.tree.tree import Tree

# AdaBoost would move half of the lead that the right rows have. Moving less resists noise.
SHARE_MOVED = 0.25


def boost(trainer: Trainer, pruning: Pruning, settings: Boosting, progress: Progress) -> Ensemble:
    """Stops early after a tree that makes no mistake, or before one that is mostly wrong."""
    data, members = trainer.data, list[Tree]()
    for trial in range(settings.trials):
        progress(trial / settings.trials)
        tree = trainer.tree(pruning)
        reweighted = _reweight(trainer.data, tree, data.weight)
        if reweighted or not members or (tree.predict(data.cells) == data.outcome).all():
            members.append(tree)
        if not reweighted:
            break
        trainer = Trainer(
            reweighted, trainer.growth, trainer.given_validation, trainer.seed, pruning.limits
        )
    return Ensemble(data.columns, data.target, tuple(members), "vote")


def member_rows(data: Dataset, ensemble: Ensemble, index: int) -> Dataset:
    first_weight = data.weight
    for tree in ensemble.members[:index]:
        data = _reweight(data, tree, first_weight) or data
    return data


def _reweight(data: Dataset, tree: Tree, first_weight: Array) -> Dataset | None:
    is_wrong = tree.predict(data.cells) != data.outcome
    wrong = data.weight[is_wrong].sum()
    right = data.total_weight - wrong
    if not 0 < wrong < right:
        return None
    moved = SHARE_MOVED * (right - wrong)
    # Shared by the weights that the rows began with, so one that is always wrong cannot take over.
    added = moved * first_weight / first_weight[is_wrong].sum()
    weight = np.where(is_wrong, data.weight + added, data.weight * (1 - moved / right))
    return replace(data, weight=weight)
