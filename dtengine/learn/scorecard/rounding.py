"""Turns a scorecard's coefficients into the points that are printed, which are then the model.

The coefficients are rounded one at a time, and after each the others move to make up for it. The
starting points come last, so the mean prediction stays true.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.learn.scorecard.regression import Regression
from dtengine.learn.scorecard.selection import Stage, design_of, required_signs
from dtengine.model.terms import Slope, Term
from dtengine.runtime.compiled import FloatArray, IndexArray

# A slope's unit is the smallest power of ten for which whole points are this close to the fit:
MAX_SLOPE_ERROR = 0.06  # as a proportion of the points
MAX_POINTS_LOST = 1.5  # or in points, from one end of the slope to the other
# A numeric target's points are rounded to a power of ten under this proportion of the RMSE, but no
# finer than the second proportion of the target's standard deviation.
OF_RMSE, OF_DEVIATION = 0.05, 1e-4


class Scale(NamedTuple):
    """A total of points is `offset` plus `factor` times the regression's score."""

    offset: float
    factor: float


def rounded_points(
    stage: Stage, X: FloatArray, regression: Regression, scale: Scale, directions: IndexArray
) -> tuple[list[Term], FloatArray]:
    """The terms with their printed units, and the points, with the starting points first."""
    terms, design = list(stage.terms), design_of(stage.terms, X)
    scores, n_outputs = stage.coefficients.T @ design, stage.coefficients.shape[1]
    covariance = np.linalg.inv(regression.curvature(design, scores))
    points = stage.coefficients * scale.factor
    points[0] += scale.offset
    is_numeric, decimals = regression.link == "sum", 0
    if is_numeric:
        rmse = math.sqrt(2 * np.average(regression.losses(scores), weights=regression.weight))
        decimals = -math.floor(math.log10(scale.factor * max(OF_RMSE * rmse, OF_DEVIATION)))

    printed = np.zeros_like(points)
    # Slopes go first, since their rounding matters most.
    for place in [*sorted(range(1, len(points)), key=lambda at: not terms[at - 1].slope), 0]:
        term, per_unit, own_decimals = terms[place - 1] if place else Term(()), 1.0, decimals
        if slope := term.slope:
            width = abs(slope.end - slope.start)
            if is_numeric:
                unit = _unit_for_number(width)
                own_decimals += math.ceil(math.log10(width / unit))
            else:
                unit = _unit_for_whole_points(slope, points[place] / slope.unit, X[:, slope.column])
            terms[place - 1] = term._replace(slope=slope._replace(unit=unit))
            per_unit = unit / slope.unit
        for output in range(n_outputs):
            number = round(float(points[place, output] * per_unit), own_decimals) + 0.0
            if any(sign * number < 0 for sign in required_signs(term, directions)):
                number = 0.0
            printed[place, output] = number
            # This is the best value of the other coefficients, given that this one is now fixed.
            index = place * n_outputs + output
            follows = covariance[index] / covariance[index, index]
            points += (number / per_unit - points[place, output]) * follows.reshape(points.shape)
            covariance -= np.outer(follows, covariance[index])
    return terms, printed


def _power_of_ten(exponent: int) -> float:
    return float(f"1e{exponent}")


def _unit_for_number(width: float) -> float:
    """1, unless the slope would then count a fraction of a unit, or over a thousand."""
    return 1.0 if 1 <= width <= 1_000 else _power_of_ten(math.floor(math.log10(width)) - 1)


def _unit_for_whole_points(slope: Slope, rates: FloatArray, values: FloatArray) -> float:
    width = abs(slope.end - slope.start)
    widest = math.ceil(math.log10(width))
    is_count = not (np.fmod(values[np.isfinite(values)], 1)).any()
    for exponent in range(max(widest - 3, 0) if is_count else widest - 2, widest):
        points = rates * (unit := _power_of_ten(exponent))
        error = np.abs(points - points.round()).max()
        if error <= max(MAX_SLOPE_ERROR * np.abs(points).max(), MAX_POINTS_LOST * unit / width):
            return unit
    return _power_of_ten(widest)
