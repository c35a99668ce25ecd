"""The logarithms of the p-values of χ² and F tests, for ctree and CHAID.

SciPy's functions underflow to 0 on large tables, and a cached kernel cannot call them.
"""

import math

import numpy as np

from dtengine.runtime.compiled import helper

PRECISION, TINY, MAX_TERMS = 1e-15, 1e-300, 10_000
MAX_EXPONENT = 600  # e to the minus this is still a float with all its digits


@helper
def _lentz(top: float, bottom: float, c: float, d: float) -> tuple[float, float]:
    """One more term of a continued fraction, whose value is then multiplied by c × d."""
    c, d = bottom + top / c, bottom + top * d
    return c if abs(c) > TINY else TINY, 1 / (d if abs(d) > TINY else TINY)


@helper
def log_chi_square_tail(statistic: float, freedom: float) -> float:
    a, x = freedom / 2, statistic / 2
    if not (x > 0 and a > 0):
        return 0.0
    # Most tests compare two groups, where two or three classes give a closed form.
    if freedom == 1 and x < MAX_EXPONENT:
        return math.log(math.erfc(math.sqrt(x))) if x > 1 else math.log1p(-math.erf(math.sqrt(x)))
    if freedom == 2:
        return -x
    front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # the lower tail's series
        total = term = 1 / a
        for step in range(1, MAX_TERMS):
            term *= x / (a + step)
            total += term
            if term < total * PRECISION:
                break
        return math.log1p(-total * math.exp(front))
    c, d = 1 / TINY, 1 / (x + 1 - a)
    value = d
    for step in range(1, MAX_TERMS):
        c, d = _lentz(step * (a - step), x + 1 - a + 2 * step, c, d)
        value *= c * d
        if abs(c * d - 1) < PRECISION:
            break
    return front + math.log(value)


@helper
def log_f_tail(statistic: float, freedom: float, freedom_within: float) -> float:
    if not (statistic > 0 and freedom > 0 and freedom_within > 0):
        return 0.0
    if statistic == np.inf:
        return -np.inf
    a = freedom_within / 2
    b = freedom / 2
    ratio = freedom * statistic / freedom_within
    x = 1 / (1 + ratio)
    front = b * math.log(ratio) - (a + b) * math.log1p(ratio)
    front += math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    is_mirrored = x > (a + 1) / (a + b + 2)  # the incomplete beta converges on one side only
    if is_mirrored:
        a, b, x = b, a, ratio * x
    c, d, value = 1 / TINY, 1.0, 1.0
    for step in range(1, MAX_TERMS):
        half = step // 2
        top = -(a + half) * (a + b + half) if step % 2 else half * (b - half)
        c, d = _lentz(top * x / ((a + step - 1) * (a + step)), 1.0, c, d)
        value *= c * d
        if abs(c * d - 1) < PRECISION:
            break
    log_tail = front + math.log(value / a)
    return math.log1p(-math.exp(log_tail)) if is_mirrored else log_tail
