"""Fits models on the training set of a table, and evaluates them on its other rows.

`Setup.study` makes a `Study`. It caches trainers, models and evaluations, so that changing a
pruning setting does not grow the tree again.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from dtengine.evaluate.metrics import MAX_RANKED, Evaluation, EvaluationSet, Metric
from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Dataset
from dtengine.learn.decision import Decision
from dtengine.learn.finishing import ModelFinisher
from dtengine.learn.folds import folds_of, rows_fitted_for, set_aside_validation
from dtengine.learn.prune.stages import method_of
from dtengine.learn.sampling import read_times
from dtengine.learn.settings.pruning import N_FOLDS
from dtengine.learn.trainer import Trainer
from dtengine.learn.weights import in_effective_rows, needs_effective_rows
from dtengine.model.columns import Column, as_text
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.rows import encode
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress, part, quietly
from dtengine.study import footprint
from dtengine.study.division import DataSplit, row_weights
from dtengine.study.fit import FEW_CELLS, KEPT_TRAINERS, Fit
from dtengine.study.plan import Holdout, Problem

COPIED_CELLS = 1_000_000


class _Sample:
    """The training rows of a study or of one of its folds, and the trainers on them."""

    def __init__(self, study: "Study", rows: Array) -> None:
        self._seed, self._share = study.holdout.seed, study.holdout.validation_share
        problem, (X, y, weight) = study.problem, study.parts(rows)
        data = Dataset.learn(X, y, problem.task, weight, problem.class_options)
        origin, groups = rows[data.origin], study.groups
        self.data = replace(data, origin=origin, groups=None if groups is None else groups[origin])
        if study.times is not None:
            self.data = replace(self.data, times=study.times[origin])
        self._picked = None
        if len(picked := study.picked_validation_rows):
            validation = Dataset.like(data.columns, data.target, *study.parts(picked))
            self._picked = replace(validation, origin=picked[validation.origin])
        self._memo = Memo()

    def fit(self, config: ModelConfig, progress: Progress) -> Fit:
        data, validation = self.data, self._picked
        is_drawn = validation is None and config.holds_out_validation
        if is_drawn:
            draw = partial(set_aside_validation, data, self._share, self._seed)
            data, validation = self._memo.get("drawn", (), draw)
        if is_rescaled := needs_effective_rows(config.growth, config.pruning):
            data = self._memo.get("rescaled", is_drawn, partial(in_effective_rows, data))
        trainer = self._memo.get(
            "trainer",
            (config.growth, config.edits, is_drawn, is_rescaled),
            lambda: Trainer(data, config.growth, validation, self._seed, edits=config.edits),
            KEPT_TRAINERS,
        )

        def timed() -> tuple[ModelFinisher, float]:
            start = time.perf_counter()
            model = config.family.learn(trainer, config.pruning, part(progress, 0, learning_part))
            return ModelFinisher(model, config, trainer), time.perf_counter() - start

        has_folds = "rounds" in config.family.views and "out_of_bag" not in config.family.views
        needs_folds = has_folds and (config.calibrate or config.decision.budget is not None)
        learning_part = 0.25 if needs_folds else 1
        learning = replace(config, decision=Decision())
        finisher, seconds = self._memo.get("model", learning, timed, KEPT_TRAINERS)
        finish = partial(finisher.finished, config.decision, part(progress, learning_part, 1))
        model = self._memo.get("finished", (config.decision, finisher), finish, KEPT_TRAINERS)
        return Fit(config, trainer, finisher, model, seconds, self._memo)


class Study:
    """A table divided into training, validation and test sets.

    `groups` gives each row of the table a number, which is equal for rows that must stay together.
    """

    def __init__(
        self, frame: pd.DataFrame, problem: Problem, holdout: Holdout, groups: Array | None = None
    ) -> None:
        if problem.above:
            frame = frame.copy(deep=False)
            frame[problem.target] = problem.above.classes(frame[problem.target])
        self.frame, self.problem, self.holdout, self.groups = frame, problem, holdout, groups
        self._weight, self._X = row_weights(frame, problem), frame[list(problem.columns)]
        if self._X.size <= COPIED_CELLS:  # a copy joins the columns, so rows are taken in one step
            self._X = self._X.copy()
        target = frame[problem.target]
        _check_target(target[target.notna().to_numpy() & (self._weight > 0)], problem)

        self.division = division = DataSplit.of(frame, problem, holdout, groups)
        self.training_rows, self.test_rows = division.training, division.test
        self.picked_validation_rows = division.validation
        if not len(self.training_rows):
            raise DataError(_("Every row is held out, so none is left to grow a tree on."))
        dates = frame[holdout.date_column] if holdout.follows_time else None
        self.times = read_times(dates, len(frame))
        self._sample = _Sample(self, self.training_rows)
        self._memo = Memo()

    def parts(self, rows: Array) -> tuple[pd.DataFrame, pd.Series, Array]:
        """The features, target values and weights of some rows."""
        return self._X.iloc[rows], self.frame[self.problem.target].iloc[rows], self._weight[rows]

    @property
    def data(self) -> Dataset:
        return self._sample.data

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """The model's classes, then any that only held-out rows have."""
        if not isinstance(self.data.target, Classes):
            return ()
        held_out = np.append(self.test_rows, self.picked_validation_rows)
        found = map(as_text, self.frame[self.problem.target].iloc[held_out].unique().tolist())
        return tuple(dict.fromkeys([*self.data.target.names, *found]))

    @cached_property
    def _class_order(self) -> tuple[int, ...]:
        """The indexes of the classes from the lowest, if the target is ordered."""
        kind = self.frame[self.problem.target].dtype
        if not (isinstance(kind, pd.CategoricalDtype) and kind.ordered):
            return ()
        index = {name: label for label, name in enumerate(self.class_names)}
        return tuple(index[name] for name in map(as_text, kind.categories) if name in index)

    @cached_property
    def _largest_classes(self) -> tuple[int, ...]:
        """The classes whose probabilities are kept. All folds use these, so they can be joined."""
        if not self.class_names:
            return ()
        sizes = np.bincount(
            self.data.outcome.astype(int), self._weight[self.data.origin], len(self.class_names)
        )
        return tuple(sorted(np.argsort(-sizes, kind="stable")[:MAX_RANKED].tolist()))

    def fit(self, config: ModelConfig, progress: Progress = quietly) -> Fit:
        footprint.claim_model(self.data, config)
        return self._sample.fit(config, progress)

    def trial(self, config: ModelConfig, most_rows: int) -> Evaluation:
        """The test set's predictions by a model fitted on at most so many training rows."""
        rows, sample = self.training_rows, self._sample
        if len(rows) > most_rows:
            rows = np.sort(np.random.RandomState(self.holdout.seed).permutation(rows)[:most_rows])
            sample = _Sample(self, rows)
        footprint.claim_model(sample.data, config)
        fit = sample.fit(config, quietly)
        return self._evaluate_rows(fit.model, fit.trainer.data, self.test_rows, "test")

    def evaluation_sets(self, fit: Fit) -> list[EvaluationSet]:
        """The evaluation sets that exist for this fit, the most trustworthy first."""
        exists: dict[EvaluationSet, bool] = {
            "test": len(self.test_rows) > 0,
            "cross-validated": self.holdout.scoring == "folds" or self.holdout.also_folds,
            "validation": len(fit.validation_rows) > 0,
            "training": True,
        }
        return [evaluation_set for evaluation_set, is_there in exists.items() if is_there]

    def evaluate(
        self, fit: Fit, evaluation_set: EvaluationSet | None = None, progress: Progress = quietly
    ) -> Evaluation:
        """The model's predictions on one evaluation set, by default the most trustworthy."""
        evaluation_set = evaluation_set or self.evaluation_sets(fit)[0]
        if evaluation_set == "cross-validated":
            footprint.claim_model(self.data, fit.config, self._n_kept_folds)

        def compute() -> Evaluation:
            if evaluation_set == "cross-validated":
                return self._cross_validate(fit, progress)
            held_out = {"test": self.test_rows, "validation": fit.validation_rows}
            rows = held_out.get(evaluation_set, fit.training_rows)
            return self._evaluate_rows(fit.model, fit.trainer.data, rows, evaluation_set)

        return self._memo.get(("evaluation", evaluation_set), fit.config, compute, KEPT_TRAINERS)

    def encode(self, rows: Array, columns: tuple[Column, ...] | None = None) -> Array:
        return encode(columns or self.data.columns, self.parts(rows)[0])

    def _evaluate_rows(
        self, model: Model, seen: Dataset, rows: Array, evaluation_set: EvaluationSet, fold: int = 0
    ) -> Evaluation:
        names = self.class_names

        def encoded() -> tuple[Array, Array]:
            target = Column(self.problem.target, "category" if names else "number", names)
            actual = target.encode(self.frame[target.name].iloc[rows])
            return self.encode(rows, model.columns), actual

        key = evaluation_set, fold, rows.tobytes(), model.columns is self.data.columns
        X, actual = self._memo.get("encoded", key, encoded, keep=N_FOLDS + 4)
        weight, ranked = self._weight[rows], self._largest_classes
        found = Evaluation.of(
            model, seen, X, actual, weight, rows, names, ranked, evaluation_set, fold
        )
        return replace(found, class_order=self._class_order)

    def _cross_validate(self, fit: Fit, progress: Progress) -> Evaluation:
        """Repeats every step of fitting in each fold, including the choice of the tree's size."""
        if not fit.trainer.folds(N_FOLDS).any():
            raise DataError(_("Cross-validation needs at least two training rows."))
        pruning = fit.config.pruning
        is_on_path = method_of(pruning) == "complexity" and not pruning.is_cross_validated
        folds = (self._path_folds if is_on_path else self._fresh_folds)(fit, progress)
        evaluation_set: EvaluationSet = "cross-validated"
        return Evaluation.join(
            [self._evaluate_rows(*each, evaluation_set, n) for n, each in enumerate(folds)]
        )

    def _path_folds(self, fit: Fit, progress: Progress) -> Iterator[tuple[Model, Dataset, Array]]:
        """For a size that was given: each fold's tree at the same point of its pruning path."""
        trainer, pruning = fit.trainer, fit.config.pruning
        for fold, (tree, rows) in enumerate(trainer.same_size_in_folds(pruning, N_FOLDS, progress)):
            seen = trainer.data.take(rows_fitted_for(trainer.folds(N_FOLDS), fold))
            of_fold = Trainer(seen, trainer.growth, trainer.given_validation)
            yield (
                ModelFinisher(tree, fit.config, of_fold).finished(fit.config.decision),
                seen,
                rows.origin,
            )

    @property
    def _n_kept_folds(self) -> int:
        return N_FOLDS if self.data.X.size <= FEW_CELLS else 1

    def _fresh_folds(self, fit: Fit, progress: Progress) -> Iterator[tuple[Model, Dataset, Array]]:
        """Each fold's own model, with its training data and its held-out rows."""
        rows, seed = self.data.origin, self.holdout.seed
        folds = folds_of(self.data, N_FOLDS, seed)
        keep = self._n_kept_folds
        config = replace(fit.config, edits=fit.trainer.edits_for_folds(fit.config.pruning))
        for fold in range(folds.max() + 1):
            progress(fold / N_FOLDS)
            seen = rows[rows_fitted_for(folds, fold)]
            sample = self._memo.get("fold", fold, partial(_Sample, self, seen), keep)
            found = sample.fit(config, part(progress, fold / N_FOLDS, (fold + 1) / N_FOLDS))
            yield found.model, found.trainer.data, rows[folds == fold]

    def evaluate_series(
        self,
        fit: Fit,
        models: Callable[[Trainer, Progress], Iterator[Model]],
        progress: Progress = quietly,
    ) -> list[Evaluation]:
        """Evaluates each of a series of models that is learned from the same rows as `fit`.

        In cross-validation every fold learns its own series. A short one repeats its last model.
        """
        evaluation_set, trainer = self.evaluation_sets(fit)[0], fit.trainer
        parts = [(trainer.data, self.evaluate(fit).rows)]
        if evaluation_set == "cross-validated":
            parts = [(seen, rows) for _model, seen, rows in self._fresh_folds(fit, quietly)]
        by_fold = []
        for fold, (seen, rows) in enumerate(parts):
            own = Trainer(seen, trainer.growth, trainer.given_validation, trainer.seed)
            series = models(own, part(progress, fold / len(parts), (fold + 1) / len(parts)))
            by_fold.append(
                [self._evaluate_rows(m, seen, rows, evaluation_set, fold) for m in series]
            )
        return [
            Evaluation.join([series[min(place, len(series) - 1)] for series in by_fold])
            for place in range(max(map(len, by_fold)))
        ]

    def staged_scores(self, fit: Fit, evaluation_set: EvaluationSet, metric: Metric) -> list[float]:
        """An ensemble's score after each round."""
        assert isinstance(fit.model, Ensemble)
        evaluation, target = self.evaluate(fit, evaluation_set), fit.model.target
        stages = fit.model.staged_estimates(self.encode(evaluation.rows))
        # The model's classes come first among the study's, so their indexes agree.
        return [metric.of(replace(evaluation, predicted=target.decide(stage))) for stage in stages]


def _check_target(values: pd.Series, problem: Problem) -> None:
    if values.empty and problem.weight:
        fault = N_(
            "No row has a value in '{name}' and a weight above zero, so choose another target."
        )
    elif values.empty:
        fault = N_("No row has a value in '{name}', so choose another target.")
    elif problem.above and (values == values.iloc[0]).all():
        fault = N_("Every row's '{name}' is on one side of that value, so choose another.")
    elif (values == values.iloc[0]).all():
        fault = N_(
            "Every row has the same value in '{name}', so there is nothing to predict: choose "
            "another target."
        )
    elif problem.task == "classification" and len(values) > 10 and values.is_unique:
        fault = N_(
            "Every row has a different value in '{name}', so it has no classes to learn: choose "
            "another target, or regression if the target is numeric."
        )
    else:
        return
    raise DataError(_(fault, name=problem.target))
