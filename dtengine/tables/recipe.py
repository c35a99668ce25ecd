"""How a column was read. A model keeps that, and reads every new row in the same way."""

import re
from collections.abc import Mapping
from typing import Literal

import msgspec
import numpy as np
import pandas as pd

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables import units

ATTRIBUTE = "dtengine"
AS_LEARNT = N_("{cell} can be read in two ways, and was read as in the training table.")


class ColumnRecipe(msgspec.Struct, frozen=True, omit_defaults=True):
    """How one column was read. The fields' names are stored in model files and links."""

    unit: str = ""
    markers: tuple[str, ...] = ()  # of a missing value, beside the usual ones
    decimal: Literal[".", ","] | None = None  # if a comma was among the digits
    date_order: Literal["dmy", "mdy", "ymd"] | None = None  # if dates were like 01/02/03
    has_zone: bool = False  # if times are known to have had one, and so are in UTC
    merges_spellings: bool = True
    twin: str = ""  # another column whose name differs only in case
    # The rest come from the training rows.
    is_float32: bool = False
    percent: Literal["fraction", "unclear", "points"] = "points"  # is 3% more like 0.03, or 3?

    @property
    def marked_numbers(self) -> dict[float, str]:
        """A marker such as -999 also stands for -999.00."""
        numbers = (m for m in self.markers if re.fullmatch(r"-?\d+(\.\d+|,\d\d?)?", m))
        return {float(marker.replace(",", ".")): marker for marker in numbers}

    @property
    def most_bare(self) -> float | None:
        """Among percentages, the largest bare number that is likely to be a fraction."""
        is_share = self.unit in units.SHARES
        return {"fraction": 1.5, "unclear": 15}.get(self.percent) if is_share else None

    def factor(self, unit: str) -> float | None:
        """What converts numbers in `unit` to the column's own unit, or None if unknown."""
        if unit and self.unit:
            return units.ratio(unit, self.unit)
        if unit in units.SHARES:
            return {"fraction": 1, "points": 10 ** units.SHARES[unit]}.get(self.percent)
        return 1

    def refusal(self, cells: str) -> DataError:
        """The error for cells whose unit has no `factor`."""
        if self.unit:
            text = _(
                "{cells} cannot be converted to {unit}, the unit that the model was trained on.",
                cells=cells,
                unit=self.unit,
            )
        else:
            text = _(
                "{cells} cannot be converted, because the model was trained on numbers without a "
                "unit.",
                cells=cells,
            )
        return DataError(
            text + " " + _("Write the column in the same way as in the training table.")
        )

    def doubt(self, name: str, unit: str) -> str:
        """A warning for cells with a unit, where the model knows of none. Otherwise empty."""
        if self.unit or not units.is_one_of_many(unit):
            return ""
        return _(
            "The model was trained on '{name}' without a unit. Check that it was {unit}.",
            name=name,
            unit="s" if unit in (units.TIME, units.DURATION) else unit,
        )

    def check_bare(self, name: str, values: np.ndarray) -> None:
        """Refuses bare numbers such as 3 among percentages, since they would be read as 300%."""
        if not self.most_bare:
            return
        is_large = np.abs(values) > self.most_bare
        if 2 * is_large.sum() > (~np.isnan(values)).sum():
            raise DataError(
                _(
                    "Column '{name}' has {value:g}, but the model was trained on percentages. "
                    "Write them with a percent sign, as 3%, or as fractions, as 0.03.",
                    name=name,
                    value=values[is_large][0],
                )
            )


PLAIN = ColumnRecipe()
_Kept = dict[str, tuple[ColumnRecipe, tuple[float, float] | None]]


def attach(frame: pd.DataFrame, recipes: Mapping[str, ColumnRecipe]) -> None:
    """Stores the recipes in the frame's `attrs`, as one string, which pandas copies quickly."""
    kept = {
        name: (recipe, _sizes(frame[name]) if recipe.unit else None)
        for name, recipe in recipes.items()
        if recipe != PLAIN
    }
    if kept:
        frame.attrs[ATTRIBUTE] = msgspec.json.encode(kept).decode()


def recipes_of(frame: pd.DataFrame) -> dict[str, ColumnRecipe]:
    """The recipes stored in a frame. A column loses its unit if it has since been rescaled."""
    recipes, kept = {}, frame.attrs.get(ATTRIBUTE)
    for name, (recipe, read) in msgspec.json.decode(kept, type=_Kept).items() if kept else ():
        if name in frame:
            now = _sizes(frame[name]) if read and frame[name].dtype.kind in "iuf" else None
            is_rescaled = read and now and not 0.999 * read[0] < now[0] <= now[1] < 1.001 * read[1]
            recipes[name] = msgspec.structs.replace(recipe, unit="") if is_rescaled else recipe
    return recipes


def _sizes(column: pd.Series) -> tuple[float, float] | None:
    """The smallest and largest absolute values, ignoring zeros and infinities."""
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    return (float(sizes.min()), float(sizes.max())) if len(sizes) else None
