"""Choose the complexity by cross-validation."""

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
from dtengine.runtime.compiled import Array

MAX_COMPLEXITIES = 100
CLEARLY = 1.5  # standard errors of a difference, which noise reaches on about one table in 50


@dataclass(frozen=True)
class PruningPath:
    """Subtrees from the largest to the root alone. Losses are means per unit of weight."""

    alpha: Array
    n_leaves: Array
    find_training_loss: Callable[[], Array]
    loss: Array  # cross-validated
    standard_error: Array
    beats_root: Array | None = None  # clearly, row for row
    paired_choice: int | None = None  # if the size is chosen by paired differences

    @cached_property
    def training_loss(self) -> Array:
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
    alphas, total_weight = whole.typical(MAX_COMPLEXITIES), whole.tree.weight[0]
    sums, totals = np.zeros((3 + risk.challenges_root, len(alphas))), np.zeros(2)
    if is_paired:  # it needs the folds a second time, once the best tree is known
        folds = list(folds)
    for tree, rows in folds:
        sway = np.ones(len(rows)) / whole.tree.size[0] if as_rpart else rows.weight / total_weight
        scaled = alphas * tree.weight[0] / total_weight
        must_predict = may_divide(tree, rows) and not as_rpart
        sums += _fold_sums(tree, rows, scaled, sway, must_predict, risk)
        totals += rows.total_weight, rows.weight @ sway
    loss, swayed, squares, *with_root = sums / (totals[0] or 1)

    def variance_of(loss: Array, swayed: Array, squares: Array) -> Array:
        return squares - 2 * loss * swayed + loss**2 * totals[1] / (totals[0] or 1)

    variance, n_leaves = variance_of(loss, swayed, squares), whole.leaves_along(alphas)
    beats_root = None
    if with_root and n_leaves[-1] == 1:
        lead, squared_lead = loss[-1] - loss, squares[-1] - 2 * with_root[0] + squares
        doubt = np.sqrt(np.maximum(variance_of(lead, swayed[-1] - swayed, squared_lead), 0))
        beats_root = (lead > CLEARLY * doubt) & (n_leaves > 1)
    training = partial(_training_loss, whole.tree, grown_on, alphas, risk)
    spread = np.sqrt(np.where(variance > 1e-12 * squares, variance, 0))
    path = PruningPath(alphas, n_leaves, training, loss, spread, beats_root)
    if not is_paired:
        return path
    choice = paired_choice(list(folds), alphas / total_weight, path.best, risk)
    return replace(path, paired_choice=choice)


def _training_loss(tree: Tree, grown_on: Callable[[], Dataset], alphas: Array, risk: Risk) -> Array:
    """The mean loss of each α's subtree when it predicts the rows that it was grown on.

    The leaves' own risks do not add up to that if a row with a missing value is divided among
    several leaves, or stops above them.
    """
    rows = grown_on()
    sums = _fold_sums(tree, rows, alphas, np.zeros(len(rows)), may_divide(tree, rows), risk)
    return sums[0] / rows.total_weight


def _fold_sums(
    tree: Tree, rows: Dataset, alphas: Array, sway: Array, must_predict: bool, risk: Risk
) -> Array:
    """For each α, the weighted sums of loss, of sway × loss and of sway × loss².

    If the root is challenged, also of sway × loss × the root's loss.
    """
    complexities = Complexities.by_risk(tree, risk)

    roots = [np.zeros(len(rows), int)] * risk.challenges_root
    at_root = [risk.at_nodes(tree, rows.outcome, nodes) for nodes in roots]

    def terms(numbers: Array | slice, loss: Array) -> list[Array]:
        swayed = sway[numbers] * loss
        return [loss, swayed, swayed * loss, *(swayed * each[numbers] for each in at_root)]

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
