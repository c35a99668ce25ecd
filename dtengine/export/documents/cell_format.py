"""Turns rates, means and errors into the numbers and number formats of Excel and PowerPoint.

The workbook and the deck's charts use it, so that a value shows its unit and is still a number.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dtengine.model.number_format import NumberFormat
from dtengine.runtime.compiled import Array

SECONDS_A_DAY = 86_400


class Formatted(NamedTuple):
    values: Array
    form: str  # Office's number format


@dataclass(frozen=True)
class CellFormat:
    format: NumberFormat
    spread: float  # of the values, which sets the number of decimals
    has_negatives: bool = False

    @property
    def differences(self) -> "CellFormat":
        return replace(self, format=self.format.differences, has_negatives=False)

    @property
    def _is_office_time(self) -> bool:
        """Excel shows a negative time as ####, so times that can be negative stay in seconds."""
        return self.format.is_clock and not self.has_negatives

    @property
    def _is_office_percentage(self) -> bool:
        return self.format.unit == "%" and not self.format.is_difference

    @property
    def factor(self) -> float:
        """What a model's number is multiplied by for a cell. Office counts time in days."""
        if self._is_office_time:
            return 1 / SECONDS_A_DAY
        return 1 if self._is_office_percentage else self.format.scale

    @property
    def form(self) -> str:
        decimals = self.format.decimals(self.spread)
        if self._is_office_time:  # which has three decimals at most
            return "[h]:mm:ss" + _places(min(decimals - 1, 3))
        is_ordinary = 1e-4 < self.spread * self.format.scale < 1e10
        digits = "#,##0" + _places(decimals) if is_ordinary else "0.000E+00"
        if self._is_office_percentage:
            return digits.removeprefix("#,##") + "%"
        before, after = ("", " s") if self.format.is_clock else self.format.affixes
        return _literal(before) + digits + _literal(after)

    def cells(self, values: Any) -> Formatted:
        numbers = np.array(values, float)
        own = replace(self, has_negatives=True) if (numbers < 0).any() else self
        return Formatted(numbers * own.factor, own.form)

    def axis(self, highest: float) -> dict[str, Any]:
        """XlsxWriter's options for an axis. Excel would divide times into tenths of a day."""
        if not (self._is_office_time and highest > 0):
            return {"num_format": self.form}
        return {"num_format": self.form, "major_unit": self.format.tick_step(highest) * self.factor}


RATES = CellFormat(NumberFormat("%"), spread=0.5)  # to a tenth of a percent


def _places(decimals: int) -> str:
    return "." + "0" * decimals if decimals > 0 else ""


def _literal(text: str) -> str:
    return '"' + text.replace('"', "") + '"' if text else ""
