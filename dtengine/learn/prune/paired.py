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

# Each of these has a value for the loss, and one for the absolute error of a numeric target.
#
# A smaller tree is as good as the best if it is worse by at most this many standard errors of the
# difference, or by this proportion of what the best tree gains over the smallest.
STANDARD_ERRORS_AS_GOOD, NEGLIGIBLE_SHARE = np.array([0.25, 1]), np.array([0.003, 0.02])
# By how many standard errors the best tree must beat the smallest, in either measure.
# Splits on pure noise make the cross-validated loss worse, so noise seldom reaches even the first.
STANDARD_ERRORS_TO_SPLIT = np.array([1, 2])
ROUNDING = 1e-9


class Differences(NamedTuple):
    """How much worse each subtree is than the best: measures × subtrees.

    The first measure is the loss. A numeric target has the absolute error as a second, because one
    extreme value can make up nearly all of a squared error and hide what happens to other rows.
    """

    mean: Array
    standard_error: Array


def paired_choice(
    folds: Sequence[tuple[Tree, Dataset]], alpha_by_weight: Array, best: int, risk: Risk
) -> int:
    """The index of the smallest subtree that is as good as the one at index `best`."""
    smallest = len(alpha_by_weight) - 1
    if best == smallest:
        return best
    worse_by, error = differences_from(best, folds, alpha_by_weight, risk)
    gain = worse_by[:, [smallest]]
    if not (gain[:, 0] > STANDARD_ERRORS_TO_SPLIT[: len(gain)] * error[:, smallest]).any():
        return smallest
    by_chance = STANDARD_ERRORS_AS_GOOD[: len(gain), None] * error
    allowed = np.maximum(by_chance, NEGLIGIBLE_SHARE[: len(gain), None] * gain)
    is_as_good = np.all(worse_by <= allowed * (1 + ROUNDING), axis=0)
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
        return [loss] if isinstance(tree.target, Classes) else [loss, np.sqrt(loss)]

    of_best = measures(risk.of_rows(complexities.prune(alphas[best]), rows.outcome, rows.X))

    def terms(numbers: Array | slice, loss: Array) -> list[Array]:
        share, found = shares[numbers], []
        for own, reference in zip(measures(loss), of_best, strict=True):
            found += [own, share * own, share * (own - reference[numbers]) ** 2]
        return found

    return sums_by_subtree(complexities, rows, alphas, terms, risk, may_divide(tree, rows))
