"""Gains and lift: what is caught by going through the rows from the most probable down."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.intervals import effective_rows, wilson
from dtengine.evaluate.metrics import Evaluation
from dtengine.model.targets import CLASS_TIE
from dtengine.runtime.compiled import Array


class Selection(NamedTuple):
    """Some of the rows. A ratio to nothing is NaN."""

    rows: float
    share: float  # of all the rows, by weight
    positives: float  # by weight
    captured: float  # the share of all the positives
    rate: float
    lift: float


class CalibrationCurve(NamedTuple):
    """Bands of rows with like probabilities, from the lowest."""

    predicted: Array
    observed: Array
    low: Array
    high: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Gains:
    """Steps of rows that share one probability, from the highest. No cut-off can part a step."""

    probability: Array
    rows: Array
    weight: Array
    squared_weight: Array
    positives: Array

    @classmethod
    def of(cls, probability: Array, is_positive: Array, weight: Array) -> "Gains":
        values, which = np.unique(-probability, return_inverse=True)
        is_new = np.diff(values, prepend=-np.inf) > CLASS_TIE
        step = (np.cumsum(is_new) - 1)[which]
        amounts = None, weight, weight**2, weight * is_positive
        return cls(-values[is_new], *(np.bincount(step, each) for each in amounts))

    @property
    def overall(self) -> float:
        """The rate among all the rows."""
        return float(self.positives.sum() / self.weight.sum())

    @cached_property
    def share(self) -> Array:
        """Of the rows: 0, and then after each step."""
        return np.append(0, np.cumsum(self.weight)) / self.weight.sum()

    @cached_property
    def captured(self) -> Array:
        """The share of the positives, at each of `share`."""
        return np.append(0, np.cumsum(self.positives)) / (self.positives.sum() or np.nan)

    @property
    def auc(self) -> float:
        """The chance that a positive row is ranked above another, with ties as halves."""
        others = self.weight - self.positives
        above = (self.captured[1:] + self.captured[:-1]) / 2
        return float(others @ above / (others.sum() or np.nan))

    def top(self, share: float) -> Selection:
        """Where it ends inside a step, what a random part of that step would give."""
        rows = np.interp(share, self.share, np.append(0, np.cumsum(self.rows)))
        captured = float(np.interp(share, self.share, self.captured))
        lift = captured / share if share else np.nan
        positives = float(np.nan_to_num(captured * self.positives.sum()))
        rate = positives / (share * self.weight.sum()) if share else np.nan
        return Selection(float(rows), share, positives, captured, float(rate), lift)

    def at_least(self, cutoff: float) -> Selection:
        return self.top(float(self.share[(self.probability >= cutoff - CLASS_TIE).sum()]))

    def by_tenths(self) -> list[Selection]:
        """The top 10%, the top 20% and so on."""
        return [self.top(tenths / 10) for tenths in range(1, 11)]

    def calibration(self, most_bands: int = 10) -> CalibrationCurve:
        """A band for each step if they are few, and otherwise bands of about equal weight."""
        band = np.arange(len(self.rows))
        if len(band) > most_bands:
            middles = (self.share[1:] + self.share[:-1]) / 2
            band = np.unique((middles * most_bands).astype(int), return_inverse=True)[1]
        amounts = self.weight * self.probability, self.positives, self.squared_weight, self.rows
        weight, expected, positives, squared, rows = (
            np.bincount(band, each)[::-1] for each in (self.weight, *amounts)
        )
        interval = wilson(positives / weight, effective_rows(weight, squared))
        return CalibrationCurve(expected / weight, positives / weight, *interval, rows)


def selection_of(evaluation: Evaluation, label: int) -> Selection:
    """The rows for which a class is predicted, in cross-validation by each fold's own cut-off."""
    is_selected = 1.0 * (evaluation.predicted == label)
    return Gains.of(is_selected, evaluation.actual == label, evaluation.weight).at_least(1)
