"""Calibration: the correction that turns a model's estimates into true probabilities.

A fitted classifier keeps its calibration in its target, `Classes`. `learn/calibration.py` fits one.
"""

from typing import NamedTuple

import numpy as np

from dtengine.model.criteria import shares_of
from dtengine.runtime.compiled import FloatArray


class Calibration(NamedTuple):
    """A class's probability is proportional to its factor × (its estimate + floor) ^ power.

    With two classes this is Platt scaling, a straight line on the log-odds. With factors alone it
    takes class weights out of the estimates.
    """

    factors: tuple[float, ...]  # one for each class
    power: float = 1.0  # below 1 for a model that is too sure of itself
    floor: float = 0.0  # so that a class for which no tree voted is still possible

    @classmethod
    def removing(cls, class_weights: tuple[float, ...]) -> "Calibration":
        """A class without weight has no estimates, so its factor does not matter."""
        return cls(tuple(1 / (weight or 1) for weight in class_weights))

    def odds(self, estimates: FloatArray) -> FloatArray:
        """The probabilities before they are scaled to add up to 1."""
        return np.array(self.factors) * (estimates + self.floor) ** self.power

    def apply(self, estimates: FloatArray) -> FloatArray:
        return shares_of(self.odds(estimates))
