"""95% confidence intervals for rates and means, as the segments and the calibration curve show."""

from statistics import NormalDist

import numpy as np

from dtengine.runtime.compiled import Array, FloatArray

UPPER_TAIL = 0.975


def effective_rows(weight: Array, squared_weight: Array) -> FloatArray:
    """Kish's effective sample size, from the sum of the weights and the sum of their squares."""
    return weight**2 / squared_weight


def wilson(rate: FloatArray, size: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Wilson's score interval for a proportion."""
    pull = NormalDist().inv_cdf(UPPER_TAIL) ** 2 / size
    centre, half_width = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (centre - half_width) / (1 + pull), (centre + half_width) / (1 + pull)
    return np.where(rate == 0, 0, low), np.where(rate == 1, 1, high)  # exact at 0 and 1


def t_interval(
    mean: FloatArray, variance: FloatArray, size: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Student's interval for a mean, or NaN for one row. `variance` is the mean squared
    deviation.
    """
    from scipy.special import stdtrit  # the first page should not wait for SciPy

    degrees_of_freedom = np.where(size > 1 + 1e-9, size - 1, np.nan)
    half_width = stdtrit(degrees_of_freedom, UPPER_TAIL) * np.sqrt(variance / degrees_of_freedom)
    return mean - half_width, mean + half_width
