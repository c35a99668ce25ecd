"""Two classes made from a column of numbers: above a value, or not."""

from dataclasses import dataclass

import pandas as pd

from dtengine.model.wording import exact
from dtengine.tables.values.units import with_unit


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

    @property
    def text(self) -> str:
        return with_unit(exact(self.value), self.unit)

    @property
    def names(self) -> dict[bool, str]:
        """By whether a row is above."""
        return {False: f"≤ {self.text}", True: f"> {self.text}"}

    def current_name(self, name: str) -> str:
        """A class is its side, so a name that was kept with other digits or no unit still holds."""
        return {"≤ ": self.names[False], "> ": self.names[True]}.get(name[:2], name)

    def classes(self, values: pd.Series) -> pd.Series:
        return values.gt(self.value).map(self.names).where(values.notna())
