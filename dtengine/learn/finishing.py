"""The last steps of every fit: calibrate the model that a family has learned, and set its cut-off.

The estimators and the page both finish their models here. Neither step changes a tree, so the page
keeps one `ModelFinisher` while a visitor tries cut-offs and budgets.
"""

from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from dtengine.learn.calibration import VOTE_FLOOR, fit_calibration
from dtengine.learn.config import ModelConfig
from dtengine.learn.decision import Decision, cutoff_within, positive_label
from dtengine.learn.held_out import HeldOut, held_out_estimates
from dtengine.learn.interval_widening import widened
from dtengine.learn.intervals import fit_intervals, rows_needed
from dtengine.learn.trainer import Trainer
from dtengine.model.calibration import Calibration
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, columns_read, with_target
from dtengine.model.prediction import predict_rows
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import CLASS_TIE, Classes, Cutoff, NumericTarget
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress, quietly


class BudgetRows(NamedTuple):
    """The rows that a budget is measured on, with their probabilities of one class."""

    source: Literal["validation", "out-of-bag", "out-of-fold", "training"]
    probabilities: FloatArray
    weights: FloatArray

    def share_from(self, cutoff: float) -> float:
        return float(np.average(self.probabilities >= cutoff - CLASS_TIE, weights=self.weights))


class ModelFinisher:
    def __init__(self, model: Model, config: ModelConfig, trainer: Trainer) -> None:
        self._model = model
        self._config = config
        self._trainer = trainer
        self._memo = Memo()
        self._has_held_out = False

    def finished(self, decision: Decision, progress: Progress = quietly) -> Model:
        """The calibrated model with its cut-off.

        A fold that lacks the positive class gets no cut-off.
        """
        model = self._calibrated(progress)
        target, data = model.target, self._trainer.data
        if not (decision.is_set and isinstance(target, Classes) and target.width > 1):
            return model
        if (label := positive_label(target, data.class_totals, decision.positive)) is None:
            return model
        cutoff = decision.cutoff
        if cutoff is None:
            rows = self.budget_rows(label, progress)
            cutoff = cutoff_within(decision.budget or 0, rows.probabilities, rows.weights)
        return with_target(model, replace(target, cutoff=Cutoff(label, cutoff)))

    def with_intervals(self, coverage: float, progress: Progress = quietly) -> Model | None:
        """A regressor with its prediction intervals, or None if the rows are too few for them."""
        model, target, trainer = self._model, self._model.target, self._trainer
        assert isinstance(target, NumericTarget)

        def find() -> Model | None:
            held_out = self._held_out_estimates(progress)
            if len(held_out.rows) < rows_needed(coverage):
                return None
            rows, features = trainer.data.take(held_out.rows), columns_read(model, surrogates=False)
            predictions = held_out.estimates[:, 0]
            intervals = fit_intervals(rows, predictions, features, coverage, trainer.seed)
            intervals = widened(intervals, model, rows, predictions, trainer.seed)
            return with_target(model, replace(target, intervals=intervals))

        return self._memo.get("intervals", coverage, find)

    def _held_out_estimates(self, progress: Progress) -> HeldOut:
        family, pruning = self._config.family, self._config.pruning
        find = partial(held_out_estimates, self._model, family, self._trainer, pruning, progress)
        found = self._memo.get("held out", (), find)
        self._has_held_out = True
        return found

    def held_out_at_hand(self) -> HeldOut | None:
        """Held-out estimates, if getting them takes no more fitting."""
        has_folds = isinstance(self._model, Tree) and self._config.pruning.is_cross_validated
        return self._held_out_estimates(quietly) if self._has_held_out or has_folds else None

    def held_out(self, progress: Progress = quietly) -> HeldOut | None:
        """None for one tree, a rule set or a scorecard.

        Those have few different probabilities, which another fold's model would not share, and new
        rows spread over their leaves much as the training rows do.
        """
        if not isinstance(self._model, Ensemble) or isinstance(self._model, Scorecard):
            return None
        found = self._held_out_estimates(progress)
        return found if len(found.rows) else None

    def budget_rows(self, label: int, progress: Progress = quietly) -> BudgetRows:
        model, data = self._calibrated(progress), self._trainer.data
        assert isinstance(model.target, Classes)

        def find() -> BudgetRows:
            validation = self._trainer.given_validation
            if not validation and (held_out := self.held_out(progress)):
                assert isinstance(model.target, Classes)
                probabilities = model.target.probabilities(held_out.estimates)[:, label].copy()
                return BudgetRows(held_out.source, probabilities, data.own_weight[held_out.rows])
            rows = validation or data
            probabilities = predict_rows(model, rows.X, [label]).probabilities[:, 0]
            source = "validation" if validation else "training"
            return BudgetRows(source, probabilities, rows.own_weight)  # type: ignore[arg-type]

        return self._memo.get("budget rows", label, find)

    def _calibrated(self, progress: Progress) -> Model:
        model, target = self._model, self._model.target
        if not (self._config.calibrate and isinstance(target, Classes) and target.width > 1):
            return model

        def calibrate() -> Model:
            calibration = self._calibration(target, progress)
            if calibration is None:
                return model
            return with_target(model, replace(target, calibration=calibration))

        return self._memo.get("calibrated", (), calibrate)

    def _calibration(self, target: Classes, progress: Progress) -> Calibration | None:
        model, data = self._model, self._trainer.data
        labels = data.outcome.astype(int)
        if isinstance(model, Scorecard):  # its printed points already give true rates
            return None
        if isinstance(model, Ensemble) and (held_out := self.held_out(progress)):
            rows, floor = held_out.rows, VOTE_FLOOR if model.is_average else 0.0
            return fit_calibration(held_out.estimates, labels[rows], data.own_weight[rows], floor)
        if isinstance(model, RuleSet):
            # A rule's vote is no rate, but rules differ too much between folds to be judged there.
            # The training rows would show them as surer than they are, so the power stays 1.
            estimates = model.estimate(data.X)
            return fit_calibration(estimates, labels, data.own_weight, 0.0, fits_power=False)
        # A leaf's estimate is already the rate among its rows, but for the class weights.
        return Calibration.removing(target.multipliers) if target.has_uneven_weights else None
