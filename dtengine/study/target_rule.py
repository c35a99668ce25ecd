"""Turns a numeric target into two classes, above a value or not, for `Problem.above`."""

import math
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from dtengine.model.columns import Column
from dtengine.model.wording import exact
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables.model import quote
from dtengine.tables.recipe import ColumnRecipe
from dtengine.tables.units import DURATION, TIME, with_unit


@dataclass(frozen=True)
class Above:
    value: float
    is_median: bool = False  # of the training rows
    unit: str = ""

    @classmethod
    def median_of(cls, values: pd.Series, unit: str = "") -> "Above":
        # The mean of the two middle values would show its rounding error in the classes' names.
        median = float(values.astype(float).median())
        short = float(f"{median:.12g}")
        return cls(short if values.gt(short).equals(values.gt(median)) else median, True, unit)

    @classmethod
    def typed(cls, name: str, text: str, unit: str) -> "Above":
        """From a value as the column `name` could have it, such as 5%, 900 g or 1:00:00."""
        column, value = Column(name, recipe=ColumnRecipe(unit)), math.nan
        if unit:
            with suppress(DataError):
                [value] = column.encode(pd.Series([text]))
        if not math.isfinite(value):
            fault = N_("{given} cannot be read as a value of {target}.")
            raise DataError(_(fault, given=quote(text), target=quote(name)))
        return cls(float(value), unit=unit)

    @property
    def text(self) -> str:
        """The exact value. A time keeps its seconds, since 1:30 could mean minutes or hours."""
        return with_unit(exact(self.value), DURATION if self.unit == TIME else self.unit)

    @property
    def names(self) -> dict[bool, str]:
        """The two class names, by whether a row is above the value."""
        return {False: f"≤ {self.text}", True: f"> {self.text}"}

    def current_name(self, name: str) -> str:
        """Today's name for a stored class name, which may have other digits or no unit."""
        return {"≤ ": self.names[False], "> ": self.names[True]}.get(name[:2], name)

    def classes(self, values: pd.Series) -> pd.Series:
        return values.gt(self.value).map(self.names).where(values.notna())
