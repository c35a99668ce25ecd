"""`Column` describes one feature of a model, and encodes that feature's values as numbers.

It is learned from the training rows and stored with the model, so new rows are encoded in the same
way. A category becomes its index, a date becomes microseconds, and a missing value becomes NaN.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from msgspec.structs import replace
from pandas.api import types
from pandas.api.extensions import ExtensionArray

from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables import spelling, units
from dtengine.tables.recipe import PLAIN, ColumnRecipe, recipes_of
from dtengine.tables.values.cells import TEXT_MISSING
from dtengine.tables.values.numeric import LARGEST_EXACT
from dtengine.tables.values.series import read_texts

Factorized = tuple[IndexArray, list[Any]]  # see `factorize`
Kind = Literal["number", "date", "time", "category", "ordered"]

# Dates and times are encoded as microseconds since 1970, which a float holds exactly.
MICROSECONDS_A_DAY = 86_400_000_000

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATED_OBJECTS = {"date", "datetime", "datetime64"}
_COMPLEX = N_("Complex data not supported: column '{name}' holds complex numbers.")
_TOO_LONG = N_(
    "Column '{name}' has different whole numbers above 2⁵³, such as {cell}, that are equal as "
    "floats. Subtract a constant from them, or make them text if they are codes."
)
_CLOCK_OBJECTS = {"time": units.TIME, "timedelta": units.DURATION, "timedelta64": units.DURATION}


def as_text(value: object) -> str:
    """A category's name. A missing value makes pandas turn 2 into 2.0, so both are named "2"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()  # those seen in training; a cell holds its position here
    recipe: ColumnRecipe = PLAIN

    @classmethod
    def learn(cls, name: str, values: pd.Series, recipe: ColumnRecipe = PLAIN) -> "Column":
        """`recipe` is how the values were read from a file."""
        content = types.infer_dtype(values) if values.dtype.kind in "Om" else ""
        if types.is_complex_dtype(values):
            raise DataError(_(_COMPLEX, name=name))
        is_number = types.is_numeric_dtype(values) and not types.is_bool_dtype(values)
        if is_number or content in _NUMERIC_OBJECTS or content in _CLOCK_OBJECTS:
            unit = _CLOCK_OBJECTS.get(content, recipe.unit)
            return cls(name, recipe=_with_sizes(name, values, replace(recipe, unit=unit)))
        recipe = replace(recipe, unit="")
        if isinstance(values.dtype, pd.CategoricalDtype):
            if values.cat.ordered:  # an unseen rank still has its place in the order
                return cls(name, "ordered", _names(values.cat.categories), recipe)
            used = values.cat.remove_unused_categories()
            return cls(name, "category", _names(used.cat.categories), recipe)
        if types.is_datetime64_any_dtype(values) or content in _DATED_OBJECTS:
            has_clock = (cls(name, "time").encode(values) % MICROSECONDS_A_DAY > 0).any()
            if any(getattr(first, "tzinfo", None) for first in values.dropna().head(1)):
                recipe = replace(recipe, has_zone=True)
            return cls(name, "time" if has_clock else "date", (), recipe)
        return cls.of_words(name, factorize(values)[1], recipe)

    @classmethod
    def of_words(cls, name: str, distinct: list[Any], recipe: ColumnRecipe) -> "Column":
        """A categorical feature, from the distinct values of its training rows."""
        return cls(name, "category", tuple(sorted(_names(distinct))), replace(recipe, unit=""))

    @cached_property
    def is_plain(self) -> bool:
        """Whether bare numbers are what it reads them as."""
        return self.kind == "number" and not (self.recipe.markers or self.recipe.unit)

    @property
    def missing_texts(self) -> frozenset[str]:
        """The texts that mean a missing value, unless one is exactly the name of a category."""
        return TEXT_MISSING | {marker.lower() for marker in self.recipe.markers}

    def matcher(self) -> Callable[[str], str | None]:
        return spelling.matcher(self.categories, self.missing_texts, self.recipe.merges_spellings)

    @cached_property
    def _codes(self) -> dict[str | None, float]:
        return dict(zip(self.categories, range(len(self.categories)), strict=True))

    @cached_property
    def marks(self) -> dict[str, str]:
        """If rows are either marked or blank, the category of each cell in lower case."""
        return spelling.marks_of(self.categories, self.missing_texts)

    @cached_property
    def form(self) -> Literal["mark", "code", "boolean", "word", "exact"]:
        """What tells the categories apart: a number, a truth, letters in any case, or no less."""
        names = self.categories
        if self.marks:
            return "mark"
        if spelling.booleans_of(names):
            return "boolean"
        if all(spelling.code_of(name) == name for name in names):
            return "code"
        return "word" if self.words.issuperset(names) else "exact"

    @cached_property
    def words(self) -> frozenset[str]:
        """The categories in ASCII that a cell matches in any letter case."""
        match = self.matcher()
        return frozenset(
            n
            for n in self.categories
            if n.isascii() and n == n.strip() and match(n.upper()) == n == match(n.lower())
        )

    @cached_property
    def marked(self) -> list[float]:
        """The encoded values that stand for a missing value."""
        if self.kind == "number" or not self.recipe.markers:
            return list(self.recipe.marked_numbers)
        days = pd.Series(self.recipe.markers).str.extract(r"^(\d{4}-\d\d-\d\d.*)")[0]
        return _microseconds(_iso_dates(days).dropna()).tolist()

    def encode(self, values: pd.Series, unit: str = "") -> FloatArray:
        """Numbers for `values`, which are in `unit`, with NaN for a missing value or an unseen
        category.
        """
        if self.kind in ("category", "ordered"):
            return self.encode_categories(factorize(values), unit)
        if self.kind == "number":
            return self._numbers(values, unit)
        moments = self._unmarked(_microseconds(self._dates(values)))
        return (
            moments // MICROSECONDS_A_DAY * MICROSECONDS_A_DAY if self.kind == "date" else moments
        )

    def encode_categories(self, values: Factorized, unit: str) -> FloatArray:
        """`encode` for a categorical feature whose distinct values are already known."""
        codes, distinct = values
        names = _as_texts(distinct)
        found = [*map(self._codes.get, names)]
        if None in found:
            match = self.matcher()
            for place in (place for place, code in enumerate(found) if code is None):
                # Read on its own, a column of categories such as "5 kg" may have become numbers.
                name = match(units.with_unit(names[place], unit)) or match(names[place])
                found[place] = self._codes.get(name, np.nan)
        if_empty = self._codes[spelling.BLANK] if self.marks else np.nan
        return np.array([*found, if_empty], float).take(codes)

    def _unmarked(self, encoded: FloatArray) -> FloatArray:
        return np.where(np.isin(encoded, self.marked), np.nan, encoded) if self.marked else encoded

    def _numbers(self, values: pd.Series, unit: str) -> FloatArray:
        if types.is_timedelta64_dtype(values):
            values, unit = values.dt.total_seconds(), units.DURATION
        is_text = np.zeros(len(values), bool)
        if (numbers := _plain_numbers(values, self.recipe)) is None:
            is_text = ~values.astype(object).map(types.is_number).to_numpy(bool)
            numbers = np.array(values.astype(object).mask(is_text), float)
        numbers = self._unmarked(numbers)
        if (factor := self.recipe.factor(unit)) is None:
            raise self.recipe.refusal(_("Column '{name}', in {unit},", name=self.name, unit=unit))
        if doubt := self.recipe.doubt(self.name, unit):
            warnings.warn(doubt, stacklevel=2)
        if not unit:
            self.recipe.check_bare(self.name, numbers)
        if is_text.any():
            texts = values.astype(object).where(is_text)
            numbers = np.where(
                is_text, read_texts(self.name, texts, "number", self.recipe), numbers
            )
        return units.scaled(numbers, factor)

    def _dates(self, values: pd.Series) -> pd.Series:
        if types.is_datetime64_any_dtype(values):
            return pd.to_datetime(values, utc=True, cache=False)
        is_read = (dates := _iso_dates(values)).count() == values.count()
        return dates if is_read else read_texts(self.name, values, "date", self.recipe)


def unit_of(values: pd.Series) -> str:
    """The unit that a column of numbers was read in, or that its type has."""
    content = types.infer_dtype(values) if values.dtype.kind in "Om" else ""
    if content in _CLOCK_OBJECTS:
        return _CLOCK_OBJECTS[content]
    if values.dtype.kind not in "fiu" or not values.attrs:
        return ""
    return recipes_of(values.to_frame()).get(values.name, PLAIN).unit


def float32_reach(values: Any) -> Any:
    """Halfway to the next float32: all the digits that round to the same one lie below that."""
    single = np.asarray(values, np.float32)
    following = np.nextafter(single, np.float32(np.inf)).astype(float)
    return np.where(np.isfinite(following), single.astype(float) / 2 + following / 2, values)


def _with_sizes(name: str, values: pd.Series, recipe: ColumnRecipe) -> ColumnRecipe:
    """The recipe with what the training rows add to it."""
    numbers = Column(name, recipe=ColumnRecipe(recipe.unit)).encode(values)
    largest = float(largest_of(numbers))
    if largest >= LARGEST_EXACT and values.dtype.kind != "f":
        distinct = values.dropna().drop_duplicates()
        if (is_lost := distinct.astype(float).duplicated()).any():
            raise DataError(_(_TOO_LONG, name=name, cell=distinct[is_lost].iloc[0]))
    # A marker that is among the values was put back on purpose.
    back = [marker for number, marker in recipe.marked_numbers.items() if (numbers == number).any()]
    recipe = replace(recipe, markers=tuple(each for each in recipe.markers if each not in back))
    return with_size(recipe, largest, is_float32(values.dtype))


def largest_of(numbers: FloatArray) -> FloatArray:
    """Of each column, whatever the sign."""
    return np.maximum(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0))


def with_size(recipe: ColumnRecipe, largest: float, is_float32: bool) -> ColumnRecipe:
    if largest <= 1:
        percent = "fraction"
    elif largest <= 10:
        percent = "unclear"
    else:
        percent = "points"
    return replace(recipe, is_float32=is_float32, percent=percent)


def is_float32(dtype: Any) -> bool:
    return dtype.kind == "f" and dtype.itemsize == 4


def _names(values: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_as_texts(values)))


def _as_texts(values: Any) -> list[str]:
    return [value if type(value) is str else as_text(value) for value in values]


def factorize(values: pd.Series | ExtensionArray) -> Factorized:
    """Each cell's place among the distinct values, or -1 for a missing value."""
    cells = values.array if isinstance(values, pd.Series) else values
    if isinstance(cells, pd.arrays.ArrowStringArray):  # twice as quick without pandas in between
        encoded = cells.__arrow_array__().combine_chunks().dictionary_encode()
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return codes.to_numpy().astype(np.intp), encoded.dictionary.to_pylist()
    try:
        is_numpy = isinstance(values.dtype, np.dtype) and values.dtype.kind not in "mM"
        codes, distinct = pd.factorize(values.to_numpy() if is_numpy else cells)
    except TypeError:  # lists or dicts in cells
        codes, distinct = pd.factorize(values.map(as_text, na_action="ignore"))
    return codes, distinct.tolist()


def _plain_numbers(values: pd.Series, recipe: ColumnRecipe) -> FloatArray | None:
    """The values as floats, or None if some of them are text that must be parsed."""
    if recipe.decimal != "," or types.is_numeric_dtype(values):
        with suppress(TypeError, ValueError):
            plain = values if types.is_numeric_dtype(values) else values.astype(object)
            return plain.to_numpy(dtype=np.float64, na_value=np.nan)
    return None


def _iso_dates(values: pd.Series) -> pd.Series:
    return pd.to_datetime(values.astype("str"), errors="coerce", format="ISO8601", utc=True)


def _microseconds(dates: pd.Series) -> FloatArray:
    moments = (dates.dt.tz_convert(None) if dates.dt.tz else dates).to_numpy("datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))
