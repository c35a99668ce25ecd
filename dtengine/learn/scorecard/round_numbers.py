"""Finds the round numbers that a scorecard's thresholds are written with."""

import math

from dtengine.model.columns import Column, float32_reach


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`. A last digit of 5 is preferred."""
    if low <= 0 <= high:
        return 0.0
    if low == high or not math.isfinite(high - low):
        return low if math.isfinite(low) else high
    middle = low + (high - low) / 2
    coarsest = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(min(coarsest, 300), max(coarsest - 17, -300), -1):
        for digit, exponent in (1, power), (5, power - 1):
            multiple = round(middle / (digit * 10.0**exponent)) * digit
            if low <= (number := float(f"{multiple}e{exponent}")) <= high:
                return number
    return low


def at_most(column: Column, number: float) -> float:
    """The threshold that is written as `number`.

    The float32 of 0.1 is a little above 0.1, and must still count as "at most 0.1".
    """
    return float(float32_reach(number)) if column.recipe.is_float32 else number


def threshold_between(column: Column, low: float, high: float) -> float:
    """A threshold that `low` is at most, and `high` is above. It is round if the feature allows."""
    if column.kind != "number":
        return low
    if column.recipe.is_float32:
        threshold = at_most(column, roundest(low, math.nextafter(high, -math.inf)))
        return threshold if low <= threshold < high else at_most(column, low)
    number = roundest(low, high)
    if number < high:
        return number
    # The number just under a round one is written as "< 50". Of small counts, "≤ 4" is plainer.
    is_small_count = high - low == 1 and abs(high) < 10
    return low if is_small_count else math.nextafter(high, -math.inf)
