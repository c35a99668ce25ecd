"""C5.0-style boosting: each tree gives more weight to the rows that the last one misclassified.

Every trial grows and prunes a C4.5 tree with a `Trainer`. The trees then vote in an `Ensemble`.
"""

from dataclasses import dataclass, replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import COUNT, setting
from dtengine.learn.families.family import FromC45
from dtengine.learn.sampling import shares_to_keep, thin
from dtengine.learn.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.ensemble import Ensemble
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import BoolArray, FloatArray
from dtengine.runtime.language import N_
from dtengine.runtime.progress import Progress, quietly

# The weight that moves to the misclassified rows, as a proportion of (correct - misclassified)
# weight. AdaBoost would move half. Moving less makes boosting less sensitive to noise.
SHARE_MOVED = 0.25
# Mistakes that weigh less than this were meant not to matter, and boosting them would undo that.
NEGLIGIBLE_WEIGHT = 0.1


@dataclass(frozen=True)
class Boosting(FromC45):
    views = frozenset({"rounds"})
    tree_note = N_(
        "This is one tree of the ensemble. Rows that earlier trees misclassified have more "
        "weight. With class weights, each tree sees only a random sample of the larger "
        "classes."
    )

    trials: int = setting(
        10,
        COUNT,
        N_("Boosting trials"),
        N_("The maximum number of trees. Boosting may stop earlier."),
        place="pruning",
        stops=(1, 2, 3, 5, 10, 20, 50, 100),
        most_in_link=100,
    )

    def most_trees(self, n_classes: int) -> int:
        return self.trials

    def learn(self, trainer: Trainer, pruning: Pruning, progress: Progress = quietly) -> Ensemble:
        """Stops after a tree that is almost perfect, or before one that is mostly wrong."""
        data, members = trainer.data, list[Tree]()
        for trial in range(self.trials):
            progress(trial / self.trials)
            rows = _thinned(data, trainer.seed, trial)
            given = trainer.growth, trainer.given_validation, trainer.seed, pruning.limits
            tree = (trainer if rows is trainer.data else Trainer(rows, *given)).tree(pruning)
            is_wrong = tree.predict(data.X) != data.outcome
            wrong = data.weight[is_wrong].sum()
            # If it was a sample, retry.
            is_hopeless = 2 * wrong >= data.total_weight and rows is data
            if not (members and is_hopeless):
                members.append(tree)
            if is_hopeless or wrong < NEGLIGIBLE_WEIGHT:
                break
            data = _reweight(data, is_wrong, trainer.data.weight)
        return Ensemble(data.columns, data.target, tuple(members), "vote")

    def member_rows(self, trainer: Trainer, model: Ensemble, index: int) -> Dataset:
        data, first_weight = trainer.data, trainer.data.weight
        for tree in model.members[:index]:
            data = _reweight(data, tree.predict(data.X) != data.outcome, first_weight)
        return _thinned(data, trainer.seed, index)

    def stored_kind(self, target: Target) -> str:
        return "vote"


def _reweight(data: Dataset, is_wrong: BoolArray, first_weight: FloatArray) -> Dataset:
    """Move weight from the correctly classified rows to the misclassified ones."""
    wrong = data.weight[is_wrong].sum()
    right = data.total_weight - wrong
    moved = SHARE_MOVED * (right - wrong)
    if moved <= 0:
        return data
    # Shared by the weights that the rows began with, so one that is always wrong cannot take over.
    added = moved * first_weight / first_weight[is_wrong].sum()
    weight = np.where(is_wrong, data.weight + added, data.weight * (1 - moved / right))
    return replace(data, weight=weight)


def _thinned(data: Dataset, seed: int, trial: int) -> Dataset:
    """With class weights, each tree gets a new sample of the larger classes, as in RUSBoost."""
    if not (isinstance(data.target, Classes) and data.target.has_class_weights):
        return data
    shares = shares_to_keep(data.target, data.outcome)
    kept = thin(data.outcome, shares, [seed, trial])
    # C4.5 reads weights as numbers of rows, so they shrink with the sample.
    return replace(data.take(kept), weight=data.weight[kept] / shares[kept] * shares.mean())
