"""Cumulative gains and lift: how many positive rows are found by taking the most probable first.

The gains chart, the cut-off panel, the AUC and every curve of a class are computed from `Gains`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.intervals import effective_rows, wilson
from dtengine.evaluate.metrics import Evaluation, Metric
from dtengine.model.targets import CLASS_TIE
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_


class Selection(NamedTuple):
    """The figures of a selection of rows. A ratio whose denominator is zero is NaN."""

    rows: float
    share: float  # the proportion of all the rows, by weight
    positives: float  # by weight
    captured: float  # the proportion of all the positives, which is the recall
    rate: float
    lift: float


class CalibrationCurve(NamedTuple):
    """Predicted and observed rates in bands of rows with similar probabilities, lowest first."""

    predicted: Array
    observed: Array
    low: Array
    high: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Gains:
    """The rows grouped into steps of equal probability, from the highest.

    Each array has one element for each step. No cut-off can separate the rows of one step.
    """

    probability: Array
    rows: Array
    weight: Array
    squared_weight: Array
    positives: Array

    @classmethod
    def of(
        cls, probability: Array, is_positive: Array, weight: Array, are_counts: bool = False
    ) -> "Gains":
        """`are_counts` says that a weight of 20 stands for 20 observed rows, in intervals too."""
        values, which = np.unique(-probability, return_inverse=True)
        is_new = np.diff(values, prepend=-np.inf) > CLASS_TIE
        step = (np.cumsum(is_new) - 1)[which]
        amounts = None, weight, weight if are_counts else weight**2, weight * is_positive
        return cls(-values[is_new], *(np.bincount(step, each) for each in amounts))

    @property
    def overall(self) -> float:
        """The proportion of positives among all the rows."""
        return float(self.positives.sum() / self.weight.sum())

    @cached_property
    def share(self) -> Array:
        """The proportion of the rows that is taken: 0, and then the total after each step."""
        return np.append(0, np.cumsum(self.weight)) / self.weight.sum()

    @cached_property
    def captured(self) -> Array:
        """The proportion of the positives that is found, at each point of `share`."""
        return np.append(0, np.cumsum(self.positives)) / (self.positives.sum() or np.nan)

    @property
    def auc(self) -> float:
        """The chance that a positive row is ranked above a negative one. A tie counts as a half."""
        others = self.weight - self.positives
        above = (self.captured[1:] + self.captured[:-1]) / 2
        return float(others @ above / (others.sum() or np.nan))

    @property
    def false_positive_rate(self) -> Array:
        """The proportion of the negatives that is taken, at each point of `share`."""
        others = np.cumsum(self.weight - self.positives)
        return np.append(0, others) / (others[-1] or np.nan)

    @property
    def precision(self) -> Array:
        """The proportion of positives among the rows taken, and 1 while none is taken."""
        taken = np.cumsum(self.weight)
        rates = np.divide(np.cumsum(self.positives), taken, np.ones(len(taken)), where=taken > 0)
        return np.append(1, rates)

    @property
    def average_precision(self) -> float:
        """The mean of the precision at which each positive row is found."""
        return float(np.diff(self.captured) @ self.precision[1:])

    def top(self, share: float) -> Selection:
        """The most probable `share` of the rows.

        If that ends inside a step, the figures are those expected from a random part of the step.
        """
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
    is_selected = (evaluation.predicted == label).astype(float)
    return Gains.of(is_selected, evaluation.actual == label, evaluation.weight).at_least(1)


def _auc(evaluation: Evaluation) -> float:
    """For two classes, whose AUCs are equal."""
    is_first = evaluation.actual == evaluation.ranked[0]
    return Gains.of(evaluation.probabilities[:, 0], is_first, evaluation.weight).auc


AUC = Metric(N_("AUC"), _auc, is_share=False, decimals=3)
