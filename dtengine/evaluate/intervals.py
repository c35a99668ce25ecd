"""95% intervals for rates and means."""

from statistics import NormalDist

import numpy as np

from dtengine.runtime.compiled import Array

UPPER_TAIL = 0.975


def effective_rows(weight: Array, squared_weight: Array) -> Array:
    """Kish's: how many rows of equal weight would be as precise. Both arguments are sums."""
    return weight**2 / squared_weight


def wilson(rate: Array, size: Array) -> tuple[Array, Array]:
    pull = NormalDist().inv_cdf(UPPER_TAIL) ** 2 / size
    centre, reach = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return np.where(rate == 0, 0, low), np.where(rate == 1, 1, high)  # whatever the rounding


def t_interval(mean: Array, variance: Array, size: Array) -> tuple[Array, Array]:
    """`variance` is the mean squared deviation. One row gives no interval."""
    from scipy.special import stdtrit  # the first page should not wait for SciPy

    freedom = np.where(size > 1 + 1e-9, size - 1, np.nan)
    reach = stdtrit(freedom, UPPER_TAIL) * np.sqrt(variance / freedom)
    return mean - reach, mean + reach
