"""Choose the complexity by cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.validation import node_losses
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array

MAX_COMPLEXITIES = 100


@dataclass(frozen=True)
class PruningPath:
    """Subtrees from the largest to the root alone. Losses are means per unit of weight."""

    alpha: Array
    n_leaves: Array
    training_loss: Array
    loss: Array  # cross-validated
    standard_error: Array

    @property
    def one_se_choice(self) -> int:
        """The smallest tree within one standard error of the best."""
        best = (
            len(self.loss) - 1 - np.argmin(np.round(self.loss / (self.loss.max() or 1), 12)[::-1])
        )
        ceiling = (self.loss[best] + self.standard_error[best]) * (1 + 1e-9)
        return int(np.flatnonzero(self.loss <= ceiling)[-1])


def cross_validate(whole: Complexities, folds: Iterable[tuple[Tree, Dataset]]) -> PruningPath:
    """`folds` pairs each fold's tree with the rows that it did not see."""
    alphas, total_weight = whole.typical(MAX_COMPLEXITIES), whole.tree.weight[0]
    sums, tested_weight = np.zeros((2, len(alphas))), 0.0
    for tree, rows in folds:
        complexities, losses = Complexities.by_error(tree), node_losses(tree, rows)
        scaled = alphas * tree.weight[0] / total_weight
        for power in range(2):
            sums[power] += complexities.sum_along(
                scaled, losses.as_leaf[:, power], losses.stopped[:, power]
            )
        tested_weight += rows.total_weight
    loss, squares = sums / (tested_weight or 1)
    # Scaled by rows, not by weight as in rpart, so that the unit of the weights does not matter.
    spread = np.sqrt(np.maximum(squares - loss**2, 0) / whole.tree.size[0])
    training = whole.sum_along(alphas, whole.risk, np.zeros(len(whole.tree))) / total_weight
    return PruningPath(alphas, whole.leaves_along(alphas), training, loss, spread)
