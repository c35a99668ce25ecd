"""Gradient boosting by XGBoost's method. Each tree takes one Newton step on the loss.

That step is a weighted regression (see `grow.newton_terms`), which the ordinary grower solves.
"""

from dataclasses import dataclass, replace
from threading import get_ident
from typing import Any, ClassVar, Literal

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import COUNT, SHARE, Number, OneOf, setting
from dtengine.learn.families.family import Family
from dtengine.learn.folds import set_aside_validation
from dtengine.learn.grow.agenda import Agenda
from dtengine.learn.grow.newton_terms import newton_terms
from dtengine.learn.grow.prepare.features import prepare_for_rounds
from dtengine.learn.grow.records import Loss
from dtengine.learn.grow.rounds import RoundGrower
from dtengine.learn.settings import Growth, Limits, Pruning
from dtengine.learn.trainer import Trainer
from dtengine.learn.weights import total_size
from dtengine.model.ensemble import Ensemble, step_target
from dtengine.model.targets import BoostingTarget, Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, expect_job
from dtengine.runtime.language import N_
from dtengine.runtime.progress import Progress, part, quietly
from dtengine.runtime.threads import WORTH_THREADS, parallel_map, threads_allowed

# Smaller tables lose more by giving up rows than they gain by stopping early.
ROWS_FOR_EARLY_STOPPING = 2_000
USUAL_PATIENCE = 10
# Of all the trees. Plain Python takes 3 s for so many if the classes are easy, and otherwise 12 s.
MAX_UNCOMPILED_CELLS_IN_ALL = 900_000
VALUES_FOR_THREADS = 5_000  # cells × classes, from which a second grower pays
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
        loss = _loss_at(data, model, before.totals(data.X))
        outcome, weight = np.empty((2, len(data)))
        newton_terms(loss, output, outcome, weight)
        target = step_target(data.target, model.link, output)
        return replace(data, target=target, outcome=outcome, weight=weight)

    def stored_kind(self, target: Target) -> str:
        if not isinstance(target, Classes):
            return "sum"
        return "logistic" if target.width == 2 else "softmax"


def _boost(
    trainer: Trainer, pruning: Pruning, settings: GradientBoosting, progress: Progress
) -> Ensemble:
    data, held_out = _divide_rows(trainer, settings)
    model, members = _start(data), tuple[Tree, ...]()
    if settings.init == "zero":
        model = replace(model, base=(0.0,) * model.n_outputs)
    patience = USUAL_PATIENCE if settings.patience == "auto" else settings.patience or 0
    n_cells = data.X.size * settings.rounds * model.n_outputs
    expect_job(is_large=n_cells > MAX_UNCOMPILED_CELLS_IN_ALL)
    booster = _Booster(data, model, trainer.growth, pruning.limits, settings.learning_rate)
    progress(0)
    held_out_totals = model.starting_totals(len(held_out or ()))
    least_loss, n_done, n_kept = np.inf, 0, 1 if held_out else settings.rounds
    # Early stopping cannot come before `patience` more rounds, so those are grown in one go.
    while n_done < (end := min(n_kept + patience, settings.rounds)):
        own = part(progress, n_done / settings.rounds, end / settings.rounds)
        booster.add_rounds(range(n_done, end), own)
        members += (new := booster.take_trees())
        if not held_out:
            break
        stages = replace(model, members=new).staged_estimates(held_out.X, held_out_totals)
        for estimates in stages:
            n_done += 1
            if (loss := _loss(estimates, held_out)) < least_loss:
                least_loss, n_kept = loss, n_done
    return replace(model, members=members[: n_kept * model.n_outputs])


class _Booster:
    """Adds rounds to the training rows' totals.

    The trees of one round do not depend on each other, so each thread has a grower of its own.
    """

    def __init__(
        self, data: Dataset, start: Ensemble, growth: Growth, limits: Limits, learning_rate: float
    ) -> None:
        changes = (step_target(data.target, start.link, each) for each in range(start.n_outputs))
        targets = [BoostingTarget(change.name, change.format) for change in changes]
        size, regression = total_size(data, growth), replace(data, target=targets[0])
        growth, limits = growth.in_rows(size), limits.in_rows(growth, size)
        prepared = prepare_for_rounds(data, growth, limits.max_depth)
        loss = _loss_at(data, start, start.starting_totals(len(data)))
        self.agenda = agenda = Agenda.of(start.n_outputs, len(data))

        def new_grower(_index: int) -> RoundGrower:
            return RoundGrower(
                regression, growth, limits, prepared, loss, agenda, learning_rate, targets
            )

        # Made side by side, so that each takes only its share of the threads.
        is_shared = data.X.size * start.n_outputs >= VALUES_FOR_THREADS
        n_growers = min(threads_allowed(), start.n_outputs) if is_shared else 1
        self.growers = parallel_map(new_grower, range(n_growers), WORTH_THREADS)
        if n_growers > 1 and not self.growers[0].can_share_agenda():
            del self.growers[1:]

    def add_rounds(self, rounds: range, progress: Progress) -> None:
        caller = get_ident()

        def report(n_done: float) -> None:
            own = progress if get_ident() == caller else quietly
            own((n_done - rounds.start) / len(rounds))

        def grow(grower: RoundGrower) -> None:
            try:
                grower.grow(report)
            except BaseException:
                self.agenda.cancel()  # or the others would wait for this one's task
                raise

        self.agenda.extend_to(rounds.stop)
        parallel_map(grow, self.growers, WORTH_THREADS)

    def take_trees(self) -> tuple[Tree, ...]:
        """The trees that have grown since the last call, in their order in the ensemble."""
        trees = {at: tree for grower in self.growers for at, tree in grower.take_trees().items()}
        return tuple(trees[at] for at in sorted(trees))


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


def _loss_at(data: Dataset, model: Ensemble, totals: FloatArray) -> Loss:
    """`totals` is rows × outputs."""
    totals = np.array(totals.T, order="C")
    scores = np.empty_like(totals) if model.link == "softmax" else totals
    labels, row_weights = np.array([data.outcome, data.weight], float)  # always of the same type
    return Loss(model.link != "sum", labels, row_weights, totals, scores)


def _loss(estimates: FloatArray, rows: Dataset) -> float:
    if isinstance(rows.target, Classes):
        probabilities = estimates[np.arange(len(rows)), rows.outcome.astype(int)]
        return float(-np.log(np.maximum(probabilities, 1e-15)) @ rows.weight)
    return float((estimates[:, 0] - rows.outcome) ** 2 @ rows.weight)
