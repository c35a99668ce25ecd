"""Prediction intervals: the range in which a new row's true value is expected to lie.

A fitted regressor keeps these in its target. `learn/intervals.py` fits them to held-out errors.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dtengine.runtime.compiled import FloatArray


class ScaleModel(Protocol):
    """A small regression tree. This module cannot name `Tree`, which imports the targets."""

    def predict(self, X: FloatArray) -> FloatArray: ...


@dataclass(frozen=True, eq=False)
class PredictionIntervals:
    """An interval runs from prediction - scale × below to prediction + scale × above.

    `below` and `above` are given at a few predictions, the knots. Between two knots they follow a
    straight line, and beyond the last they stay level.
    """

    coverage: float  # the proportion of new values that should lie inside
    knots: tuple[float, ...]  # ascending
    below: tuple[float, ...]
    above: tuple[float, ...]
    stops_at_zero: bool  # no training value was negative, so an interval does not cross zero
    scale: ScaleModel | None = None  # where some features tell larger errors; otherwise it is 1

    def around(self, predictions: FloatArray, X: FloatArray) -> FloatArray:
        """Rows × 2: the low and the high end for each prediction. `X` has the encoded rows."""
        scale = self.scale.predict(X) if self.scale is not None else 1.0
        low = predictions - scale * np.interp(predictions, self.knots, self.below)
        high = predictions + scale * np.interp(predictions, self.knots, self.above)
        if self.stops_at_zero:
            low = np.where(predictions >= 0, np.maximum(low, 0), low)
        return np.column_stack([low, high])
