"""Chooses a tree's size by comparing each subtree with the best one, row by row.

The 1-SE rule uses the standard error of the best tree's loss. Most of that is noise in the target,
which every subtree shares, so the rule prunes away splits that clearly help. The shared noise
cancels in the difference between two trees' losses on the same row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.risks import Risk
from dtengine.learn.prune.subtree_losses import may_divide, sums_by_subtree
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array

# A smaller tree is as good as the best if it is worse by at most this many standard errors of the
# difference, or by this proportion of what the best tree gains over the smallest. The second value
# of each is for the absolute error of a numeric target.
STANDARD_ERRORS_AS_GOOD, NEGLIGIBLE_SHARE = np.array([0.25, 1]), np.array([0.003, 0.02])
# A tree beats a single leaf if it leads by this many standard errors in loss. Splits on pure noise
# make the cross-validated loss worse, so noise seldom gets that far.
LEAD_IN_LOSS = 1
# It also does if its leads in loss and in absolute error both exceed these.
LEADS_FOR_NUMBERS, LEADS_FOR_CLASSES = np.array([0, 2]), np.array([-1, 3])
ROUNDING = 1e-9


class Differences(NamedTuple):
    """How much worse each subtree is than the best: measures × subtrees.

    The measures are the loss and its square root, which is the absolute error. For a numeric
    target, one extreme value can make up nearly all of a squared error and hide what happens to
    other rows. For classes, a tree can rank the rows well and yet be so overconfident that its
    Brier score is no better than a single leaf's. The absolute error shows both gains.
    """

    mean: Array
    standard_error: Array


def paired_choice(
    folds: Sequence[tuple[Tree, Dataset]], alpha_by_weight: Array, loss: Array, risk: Risk
) -> int:
    """The index of the subtree to keep. `loss` is cross-validated, from the largest down."""
    smallest = len(loss) - 1
    if not (smallest and folds):
        return smallest
    best = int(np.flatnonzero(loss[:smallest] <= loss[:smallest].min() * (1 + ROUNDING))[-1])
    worse_by, error = differences_from(best, folds, alpha_by_weight, risk)
    has_classes = isinstance(folds[0][0].target, Classes)

    gain, doubt = worse_by[:, smallest], error[:, smallest]
    leads = LEADS_FOR_CLASSES if has_classes else LEADS_FOR_NUMBERS
    if gain[0] <= LEAD_IN_LOSS * doubt[0] and not (gain > leads * doubt).all():
        return smallest

    by_chance, negligible = STANDARD_ERRORS_AS_GOOD[:, None] * error, NEGLIGIBLE_SHARE * gain
    is_near = worse_by <= np.maximum(by_chance, negligible[:, None]) * (1 + ROUNDING)
    # The absolute error rewards overconfidence, so it does not choose among trees for classes.
    is_as_good = is_near[0] if has_classes else is_near.all(axis=0)
    return int(np.flatnonzero(is_as_good[:smallest])[-1])


def differences_from(
    best: int, folds: Sequence[tuple[Tree, Dataset]], alpha_by_weight: Array, risk: Risk
) -> Differences:
    """`folds` pairs each fold's tree with the rows that it did not see."""
    total = sum(rows.total_weight for _tree, rows in folds)
    by_fold = [
        _fold_sums(tree, rows, alpha_by_weight * tree.weight[0], best, risk, total)
        for tree, rows in folds
    ]
    sums = np.sum(by_fold, axis=0) / total
    losses, shared_losses, squares = sums[0::3], sums[1::3], sums[2::3]
    mean, shared = losses - losses[:, [best]], shared_losses - shared_losses[:, [best]]
    # The variance of a weighted mean is the sum of share² × (difference - mean)², multiplied out.
    squared_shares = sum(((rows.weight / total) ** 2).sum() for _tree, rows in folds)
    variance = squares - 2 * mean * shared + mean**2 * squared_shares
    return Differences(mean, np.sqrt(np.maximum(variance, 0)))


def _fold_sums(
    tree: Tree, rows: Dataset, alphas: Array, best: int, risk: Risk, total_weight: float
) -> Array:
    """Three weighted sums for each measure: loss, share × loss and share × difference².

    A row's share is its proportion of the weight of all the folds.
    """
    complexities, shares = Complexities.by_risk(tree, risk), rows.weight / total_weight

    def measures(loss: Array) -> list[Array]:
        return [loss, np.sqrt(np.maximum(loss, 0))]

    of_best = measures(risk.of_rows(complexities.prune(alphas[best]), rows.outcome, rows.X))

    def terms(numbers: Array | slice, loss: Array) -> list[Array]:
        share, found = shares[numbers], []
        for own, reference in zip(measures(loss), of_best, strict=True):
            found += [own, share * own, share * (own - reference[numbers]) ** 2]
        return found

    return sums_by_subtree(complexities, rows, alphas, terms, risk, may_divide(tree, rows))
