"""Carry SHAP values through a calibration, so that they add up to the calibrated probability.

SHAP values are exact for the mean of the trees' estimates. A calibration bends that mean, so each
of its steps is replaced by the straight line from the expected value to the row's own value. That
is DeepLIFT's rescale rule. With two classes it multiplies all of a row's values by one number.
"""

import numpy as np

from dtengine.model.calibration import Calibration
from dtengine.runtime.compiled import FloatArray

MIN_STEP = 1e-7  # over a shorter step, the tangent is more accurate than the chord


def through_calibration(
    calibration: Calibration, expected: FloatArray, values: FloatArray
) -> FloatArray:
    """`values` is rows × features × classes, and `expected` has one estimate for each class."""
    steps = values.sum(axis=1)
    estimates = np.maximum(expected + steps, 0)
    first_odds, odds = calibration.odds(expected), calibration.odds(estimates)

    factors, power, floor = calibration
    tangent = np.array(factors) * power * ((expected + estimates) / 2 + floor) ** (power - 1)
    slopes = np.divide(odds - first_odds, steps, out=tangent, where=np.abs(steps) > MIN_STEP)
    in_odds = values * slopes[:, None, :]

    # A probability is odds / total. The change in a product of two numbers is exactly each one's
    # change times the other's mean, which is solved here for the change in the probability.
    mean_total = (first_odds.sum() + odds.sum(axis=1)) / 2
    mean_probabilities = (calibration.apply(expected) + calibration.apply(estimates)) / 2
    in_total = in_odds.sum(axis=2, keepdims=True)
    return (in_odds - mean_probabilities[:, None, :] * in_total) / mean_total[:, None, None]
