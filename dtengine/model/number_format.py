"""Writes a computed number for people: rounded, and in the unit of the column that it came from.

Each target has a `NumberFormat`, so a prediction or an error looks the same wherever it is shown.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

from dtengine.runtime.language import N_, _
from dtengine.tables.units import CURRENCY, DURATION, SHARES, TIME, with_unit

# 7% and 5% differ by 2 points. "2%" could be read as a fiftieth of the value.
_POINTS = {"%": N_("{number} points"), "‰": N_("{number} per-mille points")}
_ONE_POINT = {"%": N_("1 point"), "‰": N_("1 per-mille point")}
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600)


def rounded(number: float, digits: int = 4) -> str:
    """A half goes away from zero, as in books, on whichever side of it binary arithmetic fell."""
    if abs(number) < 1e9 and digits < 10:
        number *= 1 + 1e-13
    if 10**digits <= abs(number) < 1e15:
        return f"{number:,.0f}"
    grouping = "," if abs(number) >= 10_000 else ""  # a year has no comma
    return f"{number:{grouping}.{digits}g}"


@dataclass(frozen=True)
class NumberFormat:
    """Numbers are held as the reader gives them: times in seconds, percentages as fractions."""

    unit: str = ""
    is_difference: bool = False  # between two values in the unit, such as an error

    @cached_property
    def differences(self) -> "NumberFormat":
        """For errors, spreads and contributions. Two times of day differ by a duration."""
        unit = DURATION if self.unit == TIME else self.unit
        return replace(self, unit=unit, is_difference=True)

    @property
    def is_clock(self) -> bool:
        return self.unit in (TIME, DURATION)

    @property
    def scale(self) -> int:
        """From the number that is held to the one that is shown: 100 for a percentage."""
        return 10 ** SHARES.get(self.unit, 0)

    @property
    def has_true_zero(self) -> bool:
        """Whether one value can be twice another. Noon is not twice six o'clock."""
        return self.unit not in (TIME, "°C", "°F", "℃")

    @cached_property
    def is_money(self) -> bool:
        return bool(re.fullmatch(f"{CURRENCY}|元", self.unit))

    @property
    def is_in_points(self) -> bool:
        return self.is_difference and self.unit in SHARES

    @property
    def affixes(self) -> tuple[str, str]:
        """The text before and after the digits."""
        return _around(_(_POINTS[self.unit], number=0)) if self.is_in_points else self._affixes

    @cached_property
    def _affixes(self) -> tuple[str, str]:
        return ("", "") if self.is_clock else _around(with_unit("0", self.unit))

    @property
    def held_unit(self) -> str:
        """What a bare number is in, as in a formula or in what `predict` returns."""
        if self.unit in SHARES:
            return _("fractions")
        return _("seconds") if self.is_clock else self.unit

    @property
    def working_note(self) -> str:
        """For beside arithmetic on bare numbers. It is empty if there is no unit."""
        if self.unit in SHARES:
            sentence = N_("In the calculations, the target is a fraction: {share} is {number}.")
            return _(sentence, share=f"5{self.unit}", number=5 / self.scale)
        sentence = N_(
            "In the calculations, the target is in {unit} and squared errors are in {squared}."
        )
        unit = "s" if self.is_clock else self.unit
        return _(sentence, unit=self.held_unit, squared=_squared(unit)) if unit else ""

    def squared_title(self, title: str) -> str:
        """The title of an axis of squared errors."""
        unit = _squared("s" if self.is_clock else self.unit)
        if self.unit in SHARES:
            unit = f"1{self.unit} = {1 / self.scale}"
        return _("{name} ({unit})", name=title, unit=unit) if self.unit else title

    def decimals(self, spread: float) -> int:
        """For a column of numbers that differ by `spread`, which all get the same number."""
        decimals = _decimals(spread * self.scale, 3)
        return max(2, decimals) if self.is_money and decimals else decimals

    def tick_step(self, span: float, n_ticks: int = 6) -> float:
        """The smallest round step that crosses `span` in at most this many ticks."""
        least = span / n_ticks
        if self.is_clock and 1 <= least <= _CLOCK_STEPS[-1]:
            return next(step for step in _CLOCK_STEPS if step >= least)
        base = 3600 if self.is_clock and least > 1 else 1
        power = base * 10.0 ** math.floor(math.log10(least / base))
        return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least)

    def text(self, value: float, spread: float = 0.0, digits: int | None = None) -> str:
        """With enough digits to tell it from other values that differ by `spread`."""
        if not math.isfinite(value) or (self.is_clock and abs(value) >= 1e15):
            return rounded(value)
        if abs(value) < spread * 1e-12:  # rounding
            value = 0.0
        digits = digits or (3 if self.is_clock or self.unit in SHARES else 4)
        if spread and value:
            digits = min(15, digits + max(0, int(math.log10(abs(value) / spread))))
        sign, size = "-" if value < 0 else "", abs(value) * self.scale
        if self.is_clock:
            return sign + _clock(size, digits - 1)  # whole seconds from ten up
        number = _money(size, digits) if self.is_money else rounded(size, digits)
        if self.is_in_points and number == "1":
            return sign + _(_ONE_POINT[self.unit])
        before, after = self.affixes
        return f"{sign}{before}{number}{after}"

    def signed(self, change: float) -> str:
        """What is added to a value, as in "+$12.50" or "-2.5 points"."""
        return ("+" if change > 0 else "") + self.differences.text(change, digits=3)


UNITLESS = NumberFormat()


def _around(written_zero: str) -> tuple[str, str]:
    before, _zero, after = written_zero.partition("0")
    return before, after


def _squared(unit: str) -> str:
    return f"({unit})²" if re.search("[/²³]", unit) else f"{unit}²"


def _decimals(size: float, digits: int) -> int:
    """How many decimals give this many significant digits."""
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else 0


def _clock(seconds: float, digits: int) -> str:
    """Always with the seconds, since 1:05 could be minutes or hours."""
    number = f"{seconds * (1 + 1e-13):.{min(6, _decimals(seconds, digits))}f}"
    return with_unit(re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", number), DURATION)


def _money(amount: float, digits: int) -> str:
    """Whole, or with two decimals. It has more only where two would hide a difference."""
    if not 1 <= amount < 1e15:
        return re.sub(r"(\.\d)$", r"\g<1>0", rounded(amount, digits))
    decimals = _decimals(amount, digits)
    if decimals:
        decimals = max(2, decimals - 1)
    if amount < 1e9:
        amount *= 1 + 1e-13  # so that a half rounds up, as in `rounded`
    number = f"{amount:,.{decimals}f}"
    return re.sub(r"\.0+$|(\.\d\d\d*?)0+$", r"\1", number)
