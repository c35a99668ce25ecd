"""Chooses the α of cost-complexity pruning by cross-validation.

`Trainer.path` grows a tree for each fold, and `cross_validate` scores every candidate α on the rows
that the fold held out. The resulting `PruningPath` is also what the pruning chart shows.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.paired import paired_choice
from dtengine.learn.prune.risks import ERROR, Risk
from dtengine.learn.prune.subtree_losses import may_divide, sums_by_subtree
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, BoolArray, FloatArray, IndexArray

MAX_COMPLEXITIES = 100
CLEARLY = 1.5  # standard errors of a difference, which noise reaches on about one table in 50


@dataclass(frozen=True)
class PruningPath:
    """Subtrees from the largest to the root alone. Losses are means per unit of weight."""

    alpha: FloatArray
    n_leaves: IndexArray
    find_training_loss: Callable[[], FloatArray]
    loss: FloatArray  # cross-validated
    standard_error: FloatArray
    # Whether it is clearly better than the root, in a paired comparison.
    beats_root: BoolArray | None = None
    paired_choice: int | None = None  # if the size is chosen by paired differences

    @cached_property
    def training_loss(self) -> FloatArray:
        """Worked out on demand, since the choice of a size does not need it."""
        return self.find_training_loss()

    @property
    def best(self) -> int:
        """The index of the tree with the lowest loss, and of the smallest if there are several."""
        relative = np.round(self.loss / (self.loss.max() or 1), 12)
        return int(np.flatnonzero(relative == relative.min())[-1])

    @property
    def choice(self) -> int:
        """The index of the tree that the rule in force chooses."""
        return self.one_se_choice if self.paired_choice is None else self.paired_choice

    @property
    def one_se_choice(self) -> int:
        """The smallest tree within one standard error of the best."""
        best = self.best
        ceiling = (self.loss[best] + self.standard_error[best]) * (1 + 1e-9)
        is_near = self.loss <= ceiling
        if self.beats_root is not None and self.beats_root[best]:
            is_near &= self.n_leaves > 1
        return int(np.flatnonzero(is_near)[-1])


def cross_validate(
    whole: Complexities,
    grown_on: Callable[[], Dataset],
    folds: Iterable[tuple[Tree, Dataset]],
    as_rpart: bool = False,
    risk: Risk = ERROR,
    is_paired: bool = False,
) -> PruningPath:
    """`folds` pairs each fold's tree with the rows that it did not see.

    The standard error is that of a weighted mean, so a few heavy rows widen it. `as_rpart` takes
    all rows for equally heavy there, and scores each part of a divided row by itself.
    """
    alphas = whole.typical(MAX_COMPLEXITIES)
    total_weight = whole.tree.weight[0]
    n_sums = 4 if risk.challenges_root else 3
    sums, totals = np.zeros((n_sums, len(alphas))), np.zeros(2)
    if is_paired:  # it needs the folds a second time, once the best tree is known
        folds = list(folds)
    for tree, rows in folds:
        influence = (
            np.ones(len(rows)) / whole.tree.size[0] if as_rpart else rows.weight / total_weight
        )
        scaled = alphas * tree.weight[0] / total_weight
        must_predict = may_divide(tree, rows) and not as_rpart
        sums += _fold_sums(tree, rows, scaled, influence, must_predict, risk)
        totals += rows.total_weight, rows.weight @ influence
    loss, influenced, squares, *with_root = sums / (totals[0] or 1)

    def variance_of(loss: FloatArray, influenced: Array, squares: FloatArray) -> Array:
        return squares - 2 * loss * influenced + loss**2 * totals[1] / (totals[0] or 1)

    variance = variance_of(loss, influenced, squares)
    n_leaves = whole.leaves_along(alphas)
    beats_root = None
    if with_root and n_leaves[-1] == 1:
        lead = loss[-1] - loss
        squared_lead = squares[-1] - 2 * with_root[0] + squares
        lead_error = np.sqrt(
            np.maximum(variance_of(lead, influenced[-1] - influenced, squared_lead), 0)
        )
        beats_root = (lead > CLEARLY * lead_error) & (n_leaves > 1)
    training = partial(_training_loss, whole.tree, grown_on, alphas, risk)
    spread = np.sqrt(np.where(variance > 1e-12 * squares, variance, 0))
    path = PruningPath(alphas, n_leaves, training, loss, spread, beats_root)
    if not is_paired:
        return path
    choice = paired_choice(list(folds), alphas / total_weight, path.loss, risk)
    return replace(path, paired_choice=choice)


def _training_loss(
    tree: Tree, grown_on: Callable[[], Dataset], alphas: FloatArray, risk: Risk
) -> FloatArray:
    """The mean loss of each α's subtree when it predicts the rows that it was grown on.

    The leaves' own risks do not add up to that if a row with a missing value is divided among
    several leaves, or stops above them.
    """
    rows = grown_on()
    sums = _fold_sums(tree, rows, alphas, np.zeros(len(rows)), may_divide(tree, rows), risk)
    return sums[0] / rows.total_weight


def _fold_sums(
    tree: Tree, rows: Dataset, alphas: FloatArray, influence: Array, must_predict: bool, risk: Risk
) -> FloatArray:
    """For each α, the weighted sums of loss, of influence × loss and of influence × loss².

    A row's influence is its proportion of the total weight, which the standard error needs. If
    `risk.challenges_root`, there is also the sum of influence × loss × the root's loss.
    """
    complexities = Complexities.by_risk(tree, risk)

    at_root = []
    if risk.challenges_root:
        at_root.append(risk.at_nodes(tree, rows.outcome, np.zeros(len(rows), int)))

    def terms(numbers: Array | slice, loss: FloatArray) -> list[Array]:
        influenced = influence[numbers] * loss
        return [
            loss,
            influenced,
            influenced * loss,
            *(influenced * each[numbers] for each in at_root),
        ]

    return sums_by_subtree(complexities, rows, alphas, terms, risk, must_predict)


def complexity_stops(complexities: Complexities) -> dict[int, float]:
    """A short cp for each size of subtree, from the smallest."""
    alphas = complexities.typical(MAX_COMPLEXITIES)
    stops = [*zip(complexities.leaves_along(alphas).tolist(), alphas, strict=True)]
    return {size: short_cp(complexities, alpha) for size, alpha in reversed(stops)}


def short_cp(complexities: Complexities, alpha: float) -> float:
    """The cp with the fewest digits that prunes as `alpha` does."""
    root_risk, steps = complexities.risk[0] or 1.0, complexities.steps
    step = np.searchsorted(steps, alpha, side="right")
    for digits in range(2, 17):
        cp = float(f"{alpha / root_risk:.{digits}g}")
        if np.searchsorted(steps, cp * root_risk, side="right") == step:
            break
    return cp
