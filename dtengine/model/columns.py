"""A model's input columns, and the encoding of a table's cells as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

Kind = Literal["number", "date", "time", "category", "ordered"]

# Dates and times are encoded as microseconds since 1970, which a float holds exactly.
MICROSECONDS_A_DAY = 86_400_000_000

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATED_OBJECTS = {"date", "datetime", "datetime64"}
_COMPLEX = N_("Complex data not supported: column '{name}' holds complex numbers.")
_NOT_NUMBERS = N_("Column '{name}' should hold numbers, but has '{cell}'.")
_NOT_DATES = N_("Column '{name}' should hold dates such as 2024-01-31, but has '{cell}'.")


def as_text(value: object) -> str:
    """A category's name. A gap turns a column's 2 into 2.0, so both are named "2"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()  # those seen in training; a cell holds its position here

    @classmethod
    def learn(cls, name: str, values: pd.Series) -> "Column":
        if isinstance(values.dtype, pd.CategoricalDtype):
            if values.cat.ordered:  # an unseen rank still has its place in the order
                return cls(name, "ordered", _names(values.cat.categories))
            used = values.cat.remove_unused_categories()
            return cls(name, "category", _names(used.cat.categories))
        content = types.infer_dtype(values) if values.dtype == object else ""
        if types.is_datetime64_any_dtype(values) or content in _DATED_OBJECTS:
            has_clock = (_microseconds(name, values) % MICROSECONDS_A_DAY > 0).any()
            return cls(name, "time" if has_clock else "date")
        if types.is_complex_dtype(values):
            raise DataError(_(_COMPLEX, name=name))
        is_number = types.is_numeric_dtype(values) and not types.is_bool_dtype(values)
        if is_number or types.is_timedelta64_dtype(values) or content in _NUMERIC_OBJECTS:
            return cls(name)
        return cls(name, "category", tuple(sorted(set(_factorize(values)[1]))))

    @property
    def aliases(self) -> dict[str, str]:
        """Other names for categories: databases and many files write booleans as 1 and 0."""
        digits = {"true": "1", "false": "0"}
        if len(self.categories) > 2 or any(name.lower() not in digits for name in self.categories):
            return {}
        return {digits[name.lower()]: name for name in self.categories}

    def encode(self, values: pd.Series) -> Array:
        """Numbers for `values`, with NaN for a gap or a category never seen."""
        if self.kind == "number":
            return _numbers(self.name, values)
        if self.kind == "time":
            return _microseconds(self.name, values)
        if self.kind == "date":
            return _microseconds(self.name, values) // MICROSECONDS_A_DAY * MICROSECONDS_A_DAY
        codes, names = _factorize(values)
        position = {name: code for code, name in enumerate(self.categories)}
        position |= {alias: position[name] for alias, name in self.aliases.items()}
        return np.array([*(position.get(name, np.nan) for name in names), np.nan])[codes]


def learn_columns(table: pd.DataFrame) -> tuple[Column, ...]:
    return tuple(Column.learn(name, values) for name, values in _by_name(table).items())


def encode(columns: Sequence[Column], table: pd.DataFrame) -> Array:
    """The rows × columns matrix of `table`'s cells, with columns matched by name."""
    table = _by_name(table)
    names = [column.name for column in columns]
    if absent := ", ".join(f"'{name}'" for name in names if name not in table.columns):
        raise DataError(_("The table lacks columns that the model needs: {names}.", names=absent))
    table = table[names]
    if all(column.kind == "number" for column in columns) and (table.dtypes == np.float64).all():
        return table.to_numpy()  # often no copy at all
    cells = np.empty((len(columns), len(table)))
    for index, column in enumerate(columns):
        cells[index] = column.encode(table[column.name])
    return cells.T


def _by_name(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis([str(name) for name in table.columns], axis="columns")
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise DataError(_("Two columns are named '{name}'. Rename one of them.", name=name))
    return table


def _names(values: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(as_text, values)))


def _factorize(values: pd.Series) -> tuple[Array, list[str]]:
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # lists or dicts in cells
        codes, distinct = pd.factorize(values.map(as_text, na_action="ignore"))
    return codes, [as_text(value) for value in distinct.tolist()]


def _numbers(name: str, values: pd.Series) -> Array:
    if types.is_timedelta64_dtype(values):
        values = values.dt.total_seconds()
    elif not types.is_numeric_dtype(values):
        numbers = pd.to_numeric(values.astype(object), errors="coerce")
        values = _all_read(name, values, numbers, _NOT_NUMBERS)
    return values.to_numpy(dtype=np.float64, na_value=np.nan)


def _microseconds(name: str, values: pd.Series) -> Array:
    if not types.is_datetime64_any_dtype(values):
        # Only ISO text is read here: 01/02/2024 is ambiguous.
        dates = pd.to_datetime(values.astype("str"), errors="coerce", format="ISO8601", utc=True)
        values = _all_read(name, values, dates, _NOT_DATES)
    naive = values.dt.tz_convert(None) if values.dt.tz else values
    moments = naive.to_numpy(dtype="datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))


def _all_read(name: str, given: pd.Series, read: pd.Series, message: str) -> pd.Series:
    unread = given[(read.isna() & given.notna()).to_numpy()].astype("str")
    unread = unread[unread.str.strip() != ""]
    if len(unread):
        raise DataError(_(message, name=name, cell=unread.iloc[0]))
    return read
