"""How a computed number is written: rounded, and in the unit of the column that it came from."""

import math
import re
from dataclasses import dataclass, replace

from dtengine.runtime.language import N_, _
from dtengine.tables.values.units import DURATION, SHARES, TIME, is_prefix, with_unit

# 7% and 5% differ by 2 points. "2%" could be read as a fiftieth of the value.
_POINTS = {"%": N_("{number} points"), "‰": N_("{number} per-mille points")}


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

    @property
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
    def affixes(self) -> tuple[str, str]:
        """The text before and after the digits."""
        if self.is_clock:
            return "", ""
        if self.is_difference and self.unit in _POINTS:
            written = _(_POINTS[self.unit], number="0")
        else:
            written = with_unit("0", self.unit)
        before, _zero, after = written.partition("0")
        return before, after

    def text(self, value: float, spread: float = 0.0, digits: int | None = None) -> str:
        """With enough digits to tell it from other values that differ by `spread`."""
        if not math.isfinite(value):
            return rounded(value)
        if abs(value) < spread * 1e-12:  # rounding
            value = 0.0
        digits = digits or (3 if self.is_clock or self.unit in SHARES else 4)
        if spread and value:
            digits = min(15, digits + max(0, int(math.log10(abs(value) / spread))))
        sign, size = "-" if value < 0 else "", abs(value) * self.scale
        if self.is_clock:
            return sign + _clock(size, digits)
        before, after = self.affixes
        number = _money(size, digits) if is_prefix(self.unit) else rounded(size, digits)
        return f"{sign}{before}{number}{after}"

    def signed(self, value: float, digits: int | None = None) -> str:
        """A change, as in "+$12.50"."""
        return ("+" if value > 0 else "") + self.text(value, digits=digits)


UNITLESS = NumberFormat()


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
    number = f"{amount * (1 + 1e-13 * (amount < 1e9)):,.{decimals}f}"
    return re.sub(r"\.0+$|(\.\d\d\d*?)0+$", r"\1", number)
