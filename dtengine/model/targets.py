"""What a model predicts: `Classes` for classification, or a `NumericTarget` for regression.

Both have the same methods, which say what a node's statistics mean, so most code need not know
which one it has. `stats` is always a nodes × width matrix.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from dtengine.model.calibration import Calibration
from dtengine.model.columns import Column, as_text, unit_of
from dtengine.model.criteria import shares_of
from dtengine.model.intervals import PredictionIntervals
from dtengine.model.number_format import UNITLESS, NumberFormat
from dtengine.runtime.compiled import Array, BoolArray, FloatArray
from dtengine.tables.recipe import ColumnRecipe

# Sums of fractional weights that are equal on paper differ in their last digits.
CLASS_TIE = 1e-9


DecisionRule = Literal["most probable", "cut-off", "costs", "class weights"]


class Cutoff(NamedTuple):
    """One class is predicted from this probability up, and never below it."""

    label: int
    probability: float


def usual_costs(class_weights: FloatArray) -> FloatArray:
    """What missing a row of each class costs unless told: 1 for the lightest class."""
    return class_weights / class_weights[class_weights > 0].min(initial=np.inf)


@dataclass(frozen=True)
class Classes:
    """A categorical target. A node's statistics are the weight of each class.

    A model's *estimates* are its raw output, with any class weights in them. `probabilities` turns
    them into the rates to expect among real rows, and `decide` into a class.
    """

    name: str
    labels: tuple[Any, ...]
    multipliers: tuple[float, ...]  # from a row's own weight to its weight in `stats`
    precedence: tuple[int, ...]  # the order in which classes win ties
    # [actual][predicted], for a unit of weight in `stats`; empty if each mistake costs 1
    costs: tuple[tuple[float, ...], ...] = ()
    # These two are set after learning, so they shape no tree.
    cutoff: Cutoff | None = None
    calibration: Calibration | None = None
    intervals = None  # only a number has a prediction interval
    format = UNITLESS  # probabilities, scores and error rates have no unit
    metrics = ("accuracy", "balanced accuracy")  # that score it, the usual one first

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(as_text(label) for label in self.labels)

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def has_class_weights(self) -> bool:
        return any(multiplier != 1 for multiplier in self.multipliers)

    def text(self, prediction: float, spread: float = 0.0) -> str:
        """A class's name, from its index."""
        return self.names[int(prediction)]

    @property
    def has_uneven_weights(self) -> bool:
        """Equal multipliers only scale up row weights that were too small to be counts."""
        return len(set(self.multipliers)) > 1

    @property
    def reports_class_weights(self) -> bool:
        """Whether `predict_proba` keeps the class weights in, as scikit-learn's does."""
        return self.has_uneven_weights and not self.calibration

    def weight(self, stats: FloatArray) -> FloatArray:
        return stats.sum(axis=1)

    def counts(self, stats: FloatArray) -> FloatArray:
        """Rows of each class, without the class weights."""
        multipliers = np.array(self.multipliers)
        return stats / np.where(multipliers > 0, multipliers, 1)

    def estimate(self, stats: FloatArray) -> FloatArray:
        return shares_of(stats)

    def probabilities(self, estimates: FloatArray) -> FloatArray:
        """The rate of each class to expect among real rows."""
        if self.calibration:
            return self.calibration.apply(estimates)
        return shares_of(self.counts(estimates))

    def reported(self, estimates: FloatArray) -> FloatArray:
        """What `predict_proba` gives: `probabilities`, unless `reports_class_weights`."""
        return self.probabilities(estimates) if self.calibration else estimates

    @property
    def mistake_costs(self) -> FloatArray:
        """Actual × predicted: what a mistake on one real row costs, class weights included."""
        costs = np.array(self.costs) if self.costs else 1 - np.eye(self.width)
        return usual_costs(np.array(self.multipliers))[:, None] * costs

    def expected_costs(self, estimates: FloatArray) -> FloatArray:
        """Of predicting each class, on a scale that keeps their order."""
        if self.calibration:
            estimates = shares_of(self.probabilities(estimates) * self.multipliers)
        return estimates @ (np.array(self.costs) / np.max(self.costs)) if self.costs else -estimates

    def decide(self, estimates: FloatArray) -> Array:
        """The index of the class with the lowest expected cost, unless the cut-off decides."""
        order = np.array(self.precedence)
        costs = self.expected_costs(estimates)
        if self.cutoff:
            label, threshold = self.cutoff
            is_chosen = self.probabilities(estimates)[..., label] >= threshold - CLASS_TIE
            costs[..., label] = np.where(is_chosen, -np.inf, np.inf)
        costs = costs.T[order]
        return order[(costs <= costs.min(axis=0) + CLASS_TIE).argmax(axis=0)]

    def decided_by(self, estimate: FloatArray) -> DecisionRule:
        """Which rule `decide` follows for one row."""
        if self.cutoff:
            without_cutoff = replace(self, cutoff=None)
            winners = self.decide(estimate), without_cutoff.decide(estimate)
            if self.width == 2 or self.cutoff.label in winners:
                return "cut-off"
        if self.costs:
            return "costs"
        return "class weights" if self.has_uneven_weights else "most probable"

    def cutoff_for(self, label: int) -> float | None:
        """The probability from which a class is predicted, if one number decides that.

        With two classes, costs and class weights come to a cut-off too.
        """
        if self.cutoff:
            return self.cutoff.probability if self.cutoff.label == label else None
        if self.width != 2:
            return None
        costs = self.mistake_costs.sum(axis=1)
        return float(costs[1 - label] / costs.sum())

    @property
    def stated_cutoff(self) -> Cutoff | None:
        """The cut-off that a reader must be told: one that was set, or that balancing implies."""
        if self.cutoff or not (self.calibration and self.has_uneven_weights):
            return self.cutoff
        rare = int(np.argmax(self.multipliers))
        threshold = self.cutoff_for(rare)
        return None if threshold is None else Cutoff(rare, threshold)

    def loss(self, actual: Array, predicted: Array) -> FloatArray:
        if self.costs:
            return np.array(self.costs)[actual.astype(int), predicted]
        return (actual != predicted).astype(float)

    def risk(self, stats: FloatArray) -> FloatArray:
        """The training loss of each node as a leaf."""
        if self.costs:
            return (stats @ np.array(self.costs)).min(axis=1)
        return stats.sum(axis=1) - stats.max(axis=1)

    def is_pure(self, stats: FloatArray) -> BoolArray:
        return np.count_nonzero(stats, axis=1) <= 1


@dataclass(frozen=True)
class NumericTarget:
    """A numeric target. A node's statistics are its weight, mean and sum of squared errors."""

    name: str
    format: NumberFormat = UNITLESS  # has the unit that the column was read in
    intervals: PredictionIntervals | None = None  # set after learning
    metrics = ("RMSE", "MAE", "R²")
    width = 3
    has_class_weights = has_uneven_weights = False

    @classmethod
    def learn(cls, name: str, values: pd.Series) -> "NumericTarget":
        return cls(name, NumberFormat(unit_of(values)))

    def encode(self, values: pd.Series) -> FloatArray:
        """Numbers in the target's own unit, so that grams can be scored against kilograms."""
        unit = self.format.unit
        return Column(self.name, recipe=ColumnRecipe(unit)).encode(values, unit and unit_of(values))

    def text(self, prediction: float, spread: float = 0.0) -> str:
        """In the unit, with enough digits to tell apart predictions that differ by `spread`."""
        return self.format.text(prediction, spread)

    def weight(self, stats: FloatArray) -> FloatArray:
        return stats[:, 0]

    def counts(self, stats: FloatArray) -> FloatArray:
        return stats[:, :1]

    def estimate(self, stats: FloatArray) -> FloatArray:
        return stats[:, 1:2]

    def reported(self, estimates: FloatArray) -> FloatArray:
        return estimates

    def decide(self, estimates: FloatArray) -> Array:
        return estimates[:, 0]

    def loss(self, actual: Array, predicted: Array) -> FloatArray:
        return (actual - predicted) ** 2

    def risk(self, stats: FloatArray) -> FloatArray:
        return stats[:, 2]

    def is_pure(self, stats: FloatArray) -> BoolArray:
        return stats[:, 2] == 0


class BoostingTarget(NumericTarget):
    """What a tree adds to a boosted sum. In place of a mean a node has its step, and no errors."""


Target = Classes | NumericTarget
