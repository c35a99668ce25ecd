"""Gradient boosting by XGBoost's method. Each tree takes one Newton step on the loss.

A Newton step is the same as a weighted regression on -gradient / hessian, with the hessians as
weights. So each round passes such a `Dataset` to the ordinary grower.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import COUNT, SHARE, Number, OneOf, setting
from dtengine.learn.families.family import Family
from dtengine.learn.folds import set_aside_validation
from dtengine.learn.grow.grower import grow_levels, training_rows
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.prepare.sorting import prepare
from dtengine.learn.grow.tree_builder import TreeBuilder
from dtengine.learn.settings import Growth, Limits, Pruning
from dtengine.learn.trainer import Trainer
from dtengine.learn.weights import total_size
from dtengine.model.ensemble import Ensemble, logistic, step_target
from dtengine.model.targets import BoostingTarget, Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.language import N_
from dtengine.runtime.progress import Progress, checkpoint, part, quietly
from dtengine.runtime.threads import in_parts, parallel_map, thread_count

# Smaller tables lose more by giving up rows than they gain by stopping early.
ROWS_FOR_EARLY_STOPPING = 2_000
USUAL_PATIENCE = 10
MAX_CELLS_SIDE_BY_SIDE = 1_000_000
SCORES_AT_ONCE = 500_000  # so that work on many classes can be stopped soon
MIN_HESSIAN = 1e-16
MAX_STARTING_TREES = 1_000
MIN_STARTING_ROUNDS = 5


@dataclass(frozen=True)
class GradientBoosting(Family):
    views = frozenset({"rounds"})
    offers: ClassVar = {
        "max_depth": {"scope": "algorithm", "stops": range(1, 11), "most_in_link": 12},
        "ridge": {},
        "category_correction": {},
        "min_leaf": {"parameter": "min_child_weight", "place": None, "label": ""},
    }
    tree_note = N_(
        "This is one tree of the ensemble. Each leaf shows the {change} that this tree adds."
    )

    rounds: int = setting(
        100,
        COUNT,
        N_("Rounds"),
        N_(
            "Each round adds one tree. With three or more classes, it adds one tree for each class."
        ),
        parameter="n_estimators",
        place="pruning",
        stops=(1, 2, 3, 4, 5, 6, 10, 20, 50, 100, 200, 500),
        most_in_link=500,
    )
    learning_rate: float = setting(
        0.1,
        Number(),
        N_("Learning rate"),
        N_("Each tree's correction is multiplied by this number. A lower rate needs more rounds."),
        place="pruning",
        stops=(0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1),
        most_in_link=1,
    )
    patience: int | Literal["auto"] | None = setting(
        "auto",
        Number(1, is_whole=True, also=(None, "auto")),
        N_("Early stopping"),
        N_("Holds out a validation set, and stops when its loss has not improved for ten rounds."),
        parameter="early_stopping_rounds",
        place="pruning",
        switch=(None, USUAL_PATIENCE),
    )
    validation_share: float = setting(0.1, SHARE, parameter="validation_fraction")
    init: Literal["constant", "zero"] = setting(
        "constant",
        OneOf({"constant": N_("the best constant"), "zero": N_("zero")}),
        N_("Start from"),
        N_(
            "This is the prediction before the first tree. The best constant is the mean, or the "
            "log-odds of the classes. Some textbooks start from zero."
        ),
        place="algorithm",
    )

    def starting_values(self, n_rows: int, n_classes: int) -> dict[str, Any]:
        """A round has a tree for each class, so many classes get fewer rounds and a higher rate."""
        start = {"patience": USUAL_PATIENCE if n_rows >= ROWS_FOR_EARLY_STOPPING else None}
        if self.rounds * n_classes <= MAX_STARTING_TREES:
            return start
        rounds = max(MAX_STARTING_TREES // n_classes, MIN_STARTING_ROUNDS)
        rate = min(round(self.learning_rate * self.rounds / rounds, 2), 0.5)
        return {**start, "rounds": rounds, "learning_rate": rate}

    def most_trees(self, n_classes: int) -> int:
        return self.rounds * (n_classes if n_classes > 2 else 1)

    def learn(self, trainer: Trainer, pruning: Pruning, progress: Progress = quietly) -> Ensemble:
        return _boost(trainer, pruning, self, progress)

    def sized_like(self, model: Ensemble) -> "GradientBoosting":
        return replace(self, rounds=model.n_rounds, patience=None)

    def rows_learned_from(self, trainer: Trainer) -> Dataset:
        """The training set, without any rows that early stopping holds out."""
        return _divide_rows(trainer, self)[0]

    def member_rows(self, trainer: Trainer, model: Ensemble, index: int) -> Dataset:
        data, output = self.rows_learned_from(trainer), index % model.n_outputs
        before = replace(model, members=model.members[: index - output])
        terms = _newton_terms(data, slice(None), model, before.totals(data.X))
        target = step_target(data.target, model.link, output)
        return replace(data, target=target, outcome=terms[0][output], weight=terms[1][output])

    def stored_kind(self, target: Target) -> str:
        if not isinstance(target, Classes):
            return "sum"
        return "logistic" if target.width == 2 else "softmax"


class _RoundGrower:
    """Grows tree after tree on the same features, and does only once what they have in common."""

    def __init__(self, data: Dataset, growth: Growth, limits: Limits) -> None:
        size, rows = total_size(data, growth), training_rows(data, growth)
        self.growth = growth.in_rows(size)
        self.limits = limits.in_rows(growth, size)
        self.start = rows, np.ones(len(rows))
        self.prepared = prepare(data, growth, rows)
        self._idle_levels: list[Level] = []  # at most one for each thread

    def grow(self, data: Dataset, progress: Progress) -> tuple[TreeBuilder, IndexArray]:
        """The unfinished tree, and the node where each row ends."""
        try:
            level = self._idle_levels.pop()
        except IndexError:
            level = Level(data, self.growth, self.start, self.limits, prepared=self.prepared)
        else:
            level.restart(data, self.start, self.prepared)
        level.ends = ends = np.zeros(len(data), int)
        builder = level.builder
        grow_levels(level, self.limits, None, progress)
        self._idle_levels.append(level)
        return builder, ends


def _boost(
    trainer: Trainer, pruning: Pruning, settings: GradientBoosting, progress: Progress
) -> Ensemble:
    data, held_out = _divide_rows(trainer, settings)
    model, members = _start(data), list[Tree]()
    if settings.init == "zero":
        model = replace(model, base=(0.0,) * model.n_outputs)
    patience = USUAL_PATIENCE if settings.patience == "auto" else settings.patience or 0
    grower = _RoundGrower(data, trainer.growth, pruning.limits)
    progress(0)
    totals = model.starting_totals(len(data))
    held_out_totals = model.starting_totals(len(held_out or ()))
    least_loss, best_round = np.inf, 0
    n_trees = settings.rounds * model.n_outputs
    # Each output has one regression, whose targets and weights every round overwrites.
    outcomes, weights = np.empty((2, model.n_outputs, len(data)))
    regressions = []
    for output in range(model.n_outputs):
        change = step_target(data.target, model.link, output)
        target = BoostingTarget(change.name, change.format)
        regression = replace(data, target=target, outcome=outcomes[output], weight=weights[output])
        regressions.append(regression)

    def add_tree(report: Progress, output: int) -> Tree:
        builder, ends = grower.grow(regressions[output], report)
        steps = _turn_into_steps(builder, settings.learning_rate, model.link == "sum")
        tree = builder.finish()
        if tree.directions:  # monotone constraints keep the steps within bounds
            steps = tree.estimates[:, 0]
        totals[:, output] += steps.take(ends)
        if held_out:
            held_out_totals[:, output] += tree.predict(held_out.X)
        return tree

    # A round's trees grow side by side, unless one is work enough for all the threads.
    at_once = thread_count() if data.X.size < MAX_CELLS_SIDE_BY_SIDE else 1

    def linearise(first: int, end: int) -> None:
        block = SCORES_AT_ONCE // model.n_outputs
        for row in range(first, end, block):
            checkpoint()
            rows = slice(row, min(row + block, end))
            outcomes[:, rows], weights[:, rows] = _newton_terms(data, rows, model, totals[rows])

    for done in range(settings.rounds):
        in_parts(linearise, len(data), totals.size)
        for first in range(0, model.n_outputs, at_once):
            outputs = range(first, min(first + at_once, model.n_outputs))
            progress(start := len(members) / n_trees)
            report = quietly if len(outputs) > 1 else part(progress, start, start + 1 / n_trees)
            members += parallel_map(partial(add_tree, report), outputs, data.X.size)
        # Without a validation set, every round counts as better than the one before.
        loss = _loss(model.finish(held_out_totals, done), held_out) if held_out else -done
        if loss < least_loss:
            least_loss, best_round = loss, done
        elif done - best_round >= patience:
            break
    return replace(model, members=tuple(members[: (best_round + 1) * model.n_outputs]))


def _divide_rows(trainer: Trainer, settings: GradientBoosting) -> tuple[Dataset, Dataset | None]:
    """The training set, and the validation set for early stopping if there is one."""
    data = trainer.data
    is_too_light = data.total_weight < len(data) * (1 - 1e-9)
    # The penalty and the minimum weight count rows, so the weights must average 1.
    if is_too_light or trainer.growth.weight_kind == "sampling":
        data = replace(data, weight=data.weight * len(data) / data.total_weight)
    if settings.patience is not None and trainer.given_validation is not None:
        return data, trainer.validation
    is_too_short = settings.patience == "auto" and len(data) < ROWS_FOR_EARLY_STOPPING
    if settings.patience is None or is_too_short:
        return data, None
    return set_aside_validation(data, settings.validation_share, trainer.seed)


def _start(data: Dataset) -> Ensemble:
    """The model before its first tree: the best constant prediction."""
    if not isinstance(data.target, Classes):
        mean = float(np.average(data.outcome, weights=data.weight))
        return Ensemble(data.columns, data.target, (), "sum", (mean,))
    weights = np.bincount(data.outcome.astype(int), data.weight, data.target.width)
    logs = np.log(np.maximum(weights / weights.sum(), 1e-12))
    if len(logs) == 2:
        return Ensemble(data.columns, data.target, (), "logistic", (float(logs[1] - logs[0]),))
    return Ensemble(data.columns, data.target, (), "softmax", tuple((logs - logs.mean()).tolist()))


def _newton_terms(
    data: Dataset, rows: slice, model: Ensemble, totals: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The regression that one Newton step solves, as two outputs × rows matrices.

    The first is its target, -gradient / hessian. The second is its weights, the hessians.
    """
    outcome, weight = data.outcome[rows], data.weight[rows]
    if not isinstance(data.target, Classes):
        return outcome - totals.T, weight[None]
    if model.link == "logistic":
        probability, is_class, factor = logistic(totals.T), outcome, 1
    else:
        probability, factor = model.finish(totals, 0).T, 2
        is_class = outcome == np.arange(len(probability))[:, None]
    hessian = np.maximum(probability * (1 - probability) * factor, MIN_HESSIAN)
    return (is_class - probability) / hessian, weight * hessian


def _turn_into_steps(builder: TreeBuilder, learning_rate: float, has_unit: bool) -> FloatArray:
    """Replace each node's mean by its shrunken step, and its weight by its rows.

    Returns the steps. `has_unit` says whether they are in the unit of a numeric target.
    """
    grown, stats = builder.tables.grown[: builder.n_nodes], builder.tables.stats[: builder.n_nodes]
    weight, mean, squared_error = stats.T
    unit = math.sqrt(squared_error[0] / weight[0]) if has_unit else 1.0
    steps = learning_rate * mean * weight / (weight + builder.growth.ridge)
    steps[np.abs(steps) < 1e-13 * unit * learning_rate] = 0  # rounding, as at the first root
    grown["size"] = grown["n_samples"]
    grown["size"][0] = len(builder.data)  # a row with no values at all stays at the root
    stats[:, 0], stats[:, 1], stats[:, 2] = grown["size"], steps, 0
    return steps


def _loss(estimates: FloatArray, rows: Dataset) -> float:
    if isinstance(rows.target, Classes):
        probabilities = estimates[np.arange(len(rows)), rows.outcome.astype(int)]
        return float(-np.log(np.maximum(probabilities, 1e-15)) @ rows.weight)
    return float((estimates[:, 0] - rows.outcome) ** 2 @ rows.weight)
