"""What a tree predicts, and what a node's statistics mean for each kind of target.

`stats` is always a nodes × width matrix.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtengine.model.columns import Column, as_text, unit_of
from dtengine.model.criteria import shares_of
from dtengine.model.number_format import UNITLESS, NumberFormat
from dtengine.runtime.compiled import Array
from dtengine.tables.recipe import ColumnRecipe

# Sums of fractional weights that are equal on paper differ in their last digits.
CLASS_TIE = 1e-9


class Cutoff(NamedTuple):
    """One class is the answer from this probability up, without class weights, and never below."""

    label: int
    probability: float


@dataclass(frozen=True)
class Classes:
    """A categorical target. A node's statistics are the weight of each class."""

    name: str
    labels: tuple[Any, ...]
    multipliers: tuple[float, ...]  # from a row's own weight to its weight in `stats`
    precedence: tuple[int, ...]  # the order in which classes win ties
    costs: tuple[tuple[float, ...], ...] = ()  # [actual][predicted]; empty if each mistake costs 1
    cutoff: Cutoff | None = None  # set after learning, so it shapes no tree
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

    def weight(self, stats: Array) -> Array:
        return stats.sum(axis=1)

    def counts(self, stats: Array) -> Array:
        """Rows of each class, without the class weights."""
        multipliers = np.array(self.multipliers)
        return stats / np.where(multipliers > 0, multipliers, 1)

    def estimate(self, stats: Array) -> Array:
        """Class probabilities."""
        return shares_of(stats)

    def unweighted(self, estimates: Array) -> Array:
        """Probabilities as rates among real rows, without the class weights."""
        return shares_of(self.counts(estimates))

    def expected_costs(self, estimates: Array) -> Array:
        """Of answering each class, on a scale that keeps their order."""
        return estimates @ (np.array(self.costs) / np.max(self.costs)) if self.costs else -estimates

    def decide(self, estimates: Array) -> Array:
        """The index of the class with the lowest expected cost, unless the cut-off decides."""
        order, costs = np.array(self.precedence), self.expected_costs(estimates)
        if self.cutoff:
            label, least = self.cutoff
            is_chosen = self.unweighted(estimates)[..., label] >= least - CLASS_TIE
            costs[..., label] = np.where(is_chosen, -np.inf, np.inf)
        costs = costs.T[order]
        return order[(costs <= costs.min(axis=0) + CLASS_TIE).argmax(axis=0)]

    def loss(self, actual: Array, predicted: Array) -> Array:
        if self.costs:
            return np.array(self.costs)[actual.astype(int), predicted]
        return (actual != predicted).astype(float)

    def risk(self, stats: Array) -> Array:
        """The training loss of each node as a leaf."""
        if self.costs:
            return (stats @ np.array(self.costs)).min(axis=1)
        return stats.sum(axis=1) - stats.max(axis=1)

    def is_pure(self, stats: Array) -> Array:
        return np.count_nonzero(stats, axis=1) <= 1


@dataclass(frozen=True)
class Quantity:
    """A numeric target. A node's statistics are its weight, mean and sum of squared errors."""

    name: str
    format: NumberFormat = UNITLESS  # has the unit that the column was read in
    metrics = ("RMSE", "MAE", "R²")
    width = 3
    has_class_weights = False

    @classmethod
    def learn(cls, name: str, values: pd.Series) -> "Quantity":
        return cls(name, NumberFormat(unit_of(values)))

    def encode(self, values: pd.Series) -> Array:
        """Numbers in the target's own unit, so that grams can be scored against kilograms."""
        unit = self.format.unit
        return Column(self.name, recipe=ColumnRecipe(unit)).encode(values, unit and unit_of(values))

    def text(self, prediction: float, spread: float = 0.0) -> str:
        """In the unit, with enough digits to tell apart predictions that differ by `spread`."""
        return self.format.text(prediction, spread)

    def weight(self, stats: Array) -> Array:
        return stats[:, 0]

    def counts(self, stats: Array) -> Array:
        return stats[:, :1]

    def estimate(self, stats: Array) -> Array:
        return stats[:, 1:2]

    def decide(self, estimates: Array) -> Array:
        return estimates[:, 0]

    def loss(self, actual: Array, predicted: Array) -> Array:
        return (actual - predicted) ** 2

    def risk(self, stats: Array) -> Array:
        return stats[:, 2]

    def is_pure(self, stats: Array) -> Array:
        return stats[:, 2] == 0


class Step(Quantity):
    """What a tree adds to a boosted sum. In place of a mean a node has its step, and no errors."""


Target = Classes | Quantity
