"""Where a threshold goes between the two values on either side of a cut.

Every threshold t is stored for the test x <= t, so x < m is stored as the float just below m.
Midpoints are rounded to short decimals, and what is printed is then exactly what is tested.
"""

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.columns import float32_reach
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    integer,
    unchecked_kernel,
)

# Beyond 14 digits, a midpoint of two decimals shows only the noise of binary arithmetic. Beyond 9
# it is long, and is tried with 7 and then 10.
TIDY_DIGITS, BRIEF_DIGITS, SHORTER_DIGITS = 14, 9, (7, 10)
# A midpoint of longer numbers is shortened if that moves it by less than this proportion of the
# distance between them.
NEGLIGIBLE_MOVE = 1e-3
POWERS = np.append(10.0 ** np.arange(309), np.inf)


def place_thresholds(
    data: Dataset, columns: IndexArray, below: FloatArray, above: FloatArray, rule: str
) -> FloatArray:
    """A threshold between each pair of values. `rule` is a value of `Growth.thresholds`."""
    if rule == "value_below":
        return _on_values(
            data, columns, np.where(np.isinf(below), np.nextafter(above, -np.inf), below)
        )
    thresholds = np.array(below, float)
    _to_midpoints(thresholds, np.array(above, float), rule != "observed", rule == "below_midpoint")
    if rule != "observed":
        return thresholds
    observed = np.empty(len(thresholds))
    for column in set(columns.tolist()):
        values, is_in_column = data.sorted_values(column), columns == column
        observed[is_in_column] = values[values.searchsorted(thresholds[is_in_column], "right") - 1]
    return np.where(np.isinf(observed), thresholds, _on_values(data, columns, observed))


def _on_values(data: Dataset, columns: IndexArray, values: FloatArray) -> FloatArray:
    """Thresholds at training values. A float32 stands for all the numbers that round to it."""
    is_single = np.array([column.recipe.is_float32 for column in data.columns])[columns]
    if not is_single.any():
        return values
    return np.where(is_single, float32_reach(np.where(is_single, values, 0)), values)


@helper
def _round(value: float, magnitude: float, digits: int) -> float:
    # Powers of ten are exact and their reciprocals are not, hence the two forms.
    places = digits - 1 - magnitude
    scale = POWERS[int(abs(places)) if abs(places) < len(POWERS) else len(POWERS) - 1]
    return np.rint(value * scale) / scale if places >= 0 else np.rint(value / scale) * scale


@unchecked_kernel
def _to_midpoints(
    values: FloatArray, above: FloatArray, may_shorten: bool, is_strict: bool
) -> None:
    """Turn the value below each cut into a rounded midpoint.

    Reads `values` and `above`, the values on either side of each cut.
    Writes `values` in place. One stays as it is if rounding would put the midpoint outside the
    pair.
    Requires two float64 arrays of the same length.
    """
    for cut in range(len(values)):
        low, high = values[cut], above[cut]
        midpoint = low / 2 + high / 2
        magnitude = np.floor(np.log10(high if high > -low else -low))
        tidy = _round(midpoint, magnitude, integer(TIDY_DIGITS))
        is_long = _round(midpoint, magnitude, integer(BRIEF_DIGITS)) != tidy
        if is_long and may_shorten:
            for digits in SHORTER_DIGITS:
                short = _round(midpoint, magnitude, digits)
                if abs(short - midpoint) <= (high - low) * NEGLIGIBLE_MOVE:
                    tidy = short
                    break
        # rpart tests x < (0.1 + 0.2) / 2, which the noise makes true of x = 0.15.
        if is_strict and (is_long or tidy >= midpoint):
            tidy = np.nextafter(tidy, -np.inf)
        if low <= tidy < high:
            values[cut] = tidy
        elif low == -np.inf:
            values[cut] = np.nextafter(high, -np.inf)
