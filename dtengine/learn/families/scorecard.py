"""The family of scorecards: its settings, and how cross-validation chooses the number of lines.

A card is fitted to the rows' own weights, without class weights, so its points give true rates.
Class weights only move the point at which a class is predicted, as costs do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from dtengine.learn.declaration import FLAG, Number, setting
from dtengine.learn.families.family import TREE_SETTINGS, Family
from dtengine.learn.folds import NEVER_HELD_OUT, folds_of, rows_fitted_for
from dtengine.learn.monotone import directions_of
from dtengine.learn.scorecard.bins import Bins
from dtengine.learn.scorecard.regression import Regression
from dtengine.learn.scorecard.rounding import Scale, rounded_points
from dtengine.learn.scorecard.selection import Selection, Stage, design_of
from dtengine.learn.scorecard.typical_values import typical_values
from dtengine.learn.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.learn.weights import scale_to_effective_rows
from dtengine.model.calibration import Calibration
from dtengine.model.scorecard import LOG_ODDS_PER_POINT, MAX_CLASSES, MAX_LINES, Scorecard, link_for
from dtengine.model.targets import Classes, Target
from dtengine.model.term_trees import Line
from dtengine.model.terms import filled
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.runtime.progress import Progress, part, quietly

FOLDS, FOLDS_OF_LARGE_TABLE, LARGE_TABLE = 5, 3, 2_000
# A smaller card is taken if its loss is within this many standard errors of the best card's.
STANDARD_ERRORS = 0.25
ARRAYS_PER_TERM, BYTES_PER_FEATURE = 6, 150_000
TOO_FEW_FOR_FOLDS, LINES_OF_TINY_TABLE = 40, 4


@dataclass(frozen=True)
class Scorecards(Family):
    views = frozenset({"card"})
    # The settings of trees do not apply. Without a label, a report does not list them either.
    offers: ClassVar = {
        name: {"place": None, "label": ""}
        for name in TREE_SETTINGS
        if name not in ("weight_kind", "monotone")
    }

    n_terms: int | None = setting(
        None,
        Number(0, MAX_LINES, is_whole=True, also=(None,)),
        N_("Lines"),
        N_(
            "The number of lines on the card. At auto, cross-validation on the training set "
            "chooses it."
        ),
        place="pruning",
        scope="target",
        stops=(None, *range(1, 31)),
        blank=N_("auto"),
        most_in_link=30,
    )
    max_terms: int = setting(
        20,
        Number(1, MAX_LINES, is_whole=True),
        N_("Maximum lines"),
        N_("Cross-validation chooses the number of lines, up to this many."),
        place="algorithm",
        applies=lambda config: config.family.n_terms is None,
        menu={size: str(size) for size in (5, 10, 15, 20, 25, 30)},
        most_in_link=30,
    )
    slopes: bool = setting(
        True,
        FLAG,
        N_("Slopes"),
        N_("A line may give points for each unit of a number, such as −2 for each year."),
        place="pruning",
    )
    pairs: bool = setting(
        True,
        FLAG,
        N_("Two-part conditions"),
        N_("A line may apply only to the rows that meet a condition on another feature."),
        place="pruning",
    )

    def starting_values(self, n_rows: int, n_classes: int) -> dict[str, Any]:
        """In a table as small as a textbook's, cross-validation seldom keeps any line."""
        return {"n_terms": LINES_OF_TINY_TABLE} if n_rows < TOO_FEW_FOR_FOLDS else {}

    def most_trees(self, n_classes: int) -> int:
        return (self.n_terms or self.max_terms) * (n_classes if n_classes > 2 else 1)

    def working_bytes(self, n_rows: int, n_features: int, n_classes: int) -> int:
        n_arrays = ARRAYS_PER_TERM * (self.most_trees(n_classes) + 4)
        return 8 * n_rows * n_arrays + BYTES_PER_FEATURE * n_features

    def learn(self, trainer: Trainer, pruning: Pruning, progress: Progress = quietly) -> Scorecard:
        learner = _Learner(trainer, self)
        n_terms = self.n_terms
        if n_terms is None:
            n_terms = learner.best_size(part(progress, 0, 0.75))
            progress = part(progress, 0.75, 1)
        return learner.card(learner.stages(n_terms, progress)[-1])

    def cards(
        self, trainer: Trainer, most: int, progress: Progress = quietly
    ) -> Iterator[Scorecard]:
        """The cards that `n_terms` of 0, 1, 2 and up to `most` would give."""
        learner = _Learner(trainer, self)
        return map(learner.card, learner.stages(most, progress))

    def sized_like(self, model: Scorecard) -> "Scorecards":
        return replace(self, n_terms=len(model.lines))

    def stored_kind(self, target: Target) -> str:
        return "scorecard"


class _Learner:
    def __init__(self, trainer: Trainer, settings: Scorecards) -> None:
        self._data = data = trainer.data
        self._seed, self._settings = trainer.seed, settings
        weight, target = (
            _as_numbers_of_rows(data.own_weight, trainer.growth.weight_kind),
            data.target,
        )
        if isinstance(target, Classes):
            _check_classes(target)
            labels = [1] if target.width == 2 else range(target.width)
            outcome = np.equal.outer(labels, data.outcome).astype(float)
            self._scale = Scale(0.0, 1 / LOG_ODDS_PER_POINT)
        else:
            mean = float(np.average(data.outcome, weights=weight))
            deviation = float(np.average((data.outcome - mean) ** 2, weights=weight)) ** 0.5
            if not (deviation and np.ptp(data.outcome)):
                deviation = abs(mean) * 1e-6 or 1.0
            outcome, self._scale = (data.outcome[None] - mean) / deviation, Scale(mean, deviation)
        self._regression = Regression(link_for(target), outcome, weight)
        self._bins = Bins(data, weight, settings.slopes)
        self._directions = directions_of(trainer.growth.monotone, data)

    def stages(
        self, most: int, progress: Progress = quietly, rows: IndexArray | None = None
    ) -> list[Stage]:
        """The cards of up to `most` lines, learned from all the rows or from some."""
        X, bin_of_rows, regression = self._data.X, self._bins.of_rows, self._regression
        if rows is not None:
            X, bin_of_rows = X.T.take(rows, axis=1).T, bin_of_rows[rows]
            regression = regression.take(rows)
        columns, pairs = self._data.columns, self._settings.pairs
        selection = Selection(
            columns, X, self._bins, bin_of_rows, regression, self._directions, pairs
        )
        found: list[Stage] = []
        for stage in selection.stages(most):
            progress(len(found) / (most + 1))
            found.append(stage)
        return found

    def best_size(self, progress: Progress) -> int:
        """The number of lines, by the log loss or the squared error in cross-validation."""
        data, most, weight = self._data, self._settings.max_terms, self._regression.weight
        n_folds = FOLDS if len(data) < LARGE_TABLE else FOLDS_OF_LARGE_TABLE
        folds = folds_of(data, n_folds, self._seed)
        if not folds.any():  # a single row, or a single group of them
            return 0
        losses = np.zeros((most + 1, len(data)))
        for fold in range(folds.max() + 1):
            rows = np.flatnonzero(folds == fold)
            stretch = part(progress, fold / n_folds, (fold + 1) / n_folds)
            stages = self.stages(most, stretch, rows_fitted_for(folds, fold))
            X, unseen = data.X.T.take(rows, axis=1).T, self._regression.take(rows)
            terms = tuple(dict.fromkeys(term for stage in stages for term in stage.terms))
            design = design_of(terms, X)
            for size in range(most + 1):
                stage = stages[min(size, len(stages) - 1)]
                used = design[[0, *(terms.index(term) + 1 for term in stage.terms)]]
                losses[size, rows] = unseen.losses(stage.coefficients.T @ used)
        weight = weight * (folds != NEVER_HELD_OUT)
        shares = weight / weight.sum()
        losses -= losses[(losses @ shares).argmin()].copy()
        excess = losses @ shares
        errors = np.sqrt((losses - excess[:, None]) ** 2 @ shares**2)
        if excess[0] <= errors[0]:  # having any lines at all takes a whole standard error
            return 0
        return int(np.argmax(excess <= STANDARD_ERRORS * errors))

    def card(self, stage: Stage) -> Scorecard:
        data, regression, target = self._data, self._regression, self._data.target
        terms, points = rounded_points(stage, data.X, regression, self._scale, self._directions)
        kept = [(term, own) for term, own in zip(terms, points[1:], strict=True) if own.any()]
        typical = typical_values([term for term, own in kept], data, regression.weight)
        X = filled(data.X, typical)
        lines = [Line.measured(term, own.tolist(), X, regression.weight) for term, own in kept]
        if isinstance(target, Classes) and target.has_uneven_weights:
            # This changes no probability. It records that they have no class weights in them.
            target = replace(target, calibration=Calibration((1.0,) * target.width))
        start = points[0].tolist()
        return Scorecard.of(data.columns, target, start, _by_feature(lines), len(data), typical)


def _check_classes(target: Classes) -> None:
    if target.width > MAX_CLASSES:
        text = _(
            "A scorecard has a column of points for each class, and takes at most {most} classes. "
            "The target '{name}' has {found}, so choose another algorithm.",
            most=MAX_CLASSES,
            name=target.name,
            found=target.width,
        )
        raise DataError(text)


def _as_numbers_of_rows(weight: FloatArray, kind: str) -> FloatArray:
    """The weights on the scale of the penalty and the minimum sizes, which count observed rows.

    If their kind is not stated, whole multiples of the lightest row are taken as counts.
    """
    if kind == "counts":
        return weight
    with np.errstate(over="ignore"):
        counts = weight / weight.min()
    is_counts = counts.max() < 1e9 and np.allclose(counts, counts.round(), rtol=1e-12, atol=0)
    if is_counts and kind != "sampling":
        return counts.round()
    return weight * scale_to_effective_rows(weight)


def _by_feature(lines: list[Line]) -> list[Line]:
    """Each feature's lines together, with the feature that matters most first."""
    importance = dict.fromkeys((line.term.column for line in lines), 0.0)
    for line in lines:
        importance[line.term.column] += line.spread * max(map(abs, line.points))

    def place(line: Line) -> tuple[float, ...]:
        term, last = line.term, line.term.parts[-1]
        value = term.slope.bounds[0] if term.slope else term.conditions[-1].threshold
        is_missing = not term.slope and term.conditions[-1].relation == "missing"
        return -importance[last.column], last.column, len(term.parts), is_missing, value

    return sorted(lines, key=place)
