"""Converts the units of a frame from `read_table`, and warns of units that could be lost.

They are kept in `DataFrame.attrs`, which `merge`, `concat` and scikit-learn's transformers drop.
Nothing can tell 900 g from 900 kg after that, so the program is told while it can still convert.
"""

from collections.abc import Iterator, Mapping

import pandas as pd
from msgspec.structs import replace

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables import units
from dtengine.tables.model import quote
from dtengine.tables.recipe import PLAIN, attach, recipes_of


def convert(frame: pd.DataFrame, wanted: Mapping[str, str]) -> None:
    """Put columns in the given units. Numbers that had no unit are taken to be in it already."""
    recipes = recipes_of(frame)
    for name, unit in wanted.items():
        if name not in frame or frame[name].dtype.kind not in "if":
            text = N_("The option units names {name}, which is not a column of numbers.")
            raise DataError(_(text, name=quote(name)))
        recipe = recipes.get(name, PLAIN)
        if (factor := units.ratio(recipe.unit or unit, unit)) is None:
            text = N_("{name} is in {unit}, which cannot be converted to {wanted}.")
            raise DataError(_(text, name=quote(name), unit=recipe.unit, wanted=unit))
        frame[name] = units.scaled(frame[name].to_numpy(), factor)
        recipes[name] = replace(recipe, unit=unit)
    attach(frame, recipes)


def cautions(frame: pd.DataFrame, chosen: Mapping[str, str]) -> Iterator[str]:
    """A warning for each column in an unusual unit, such as g, that the caller has not chosen."""
    for name, recipe in recipes_of(frame).items():
        if name not in chosen and units.is_unusual(recipe.unit):
            yield _(
                "{name} was read as numbers of {unit}. pandas and scikit-learn can lose that unit, "
                "so give every table the same one, as with {option}.",
                name=quote(name),
                unit=recipe.unit,
                option=f"units={ {name: recipe.unit}!r}",
            )
