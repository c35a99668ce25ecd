"""A table of results, such as segments or rules, before anyone lays it out.

It holds the numbers, and says what each column is called and how it is written. The page, the
report, the workbook and the deck each choose columns from it and render them in their own way.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from dtengine.model.wording import percent
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _, count

RowSet = Literal["training", "test"]
_TITLES = {"training": N_("Training {measure}"), "test": N_("Test {measure}")}
NO_NUMBER = "–"


class Style(NamedTuple):
    """How a column of numbers is written."""

    write: Callable[[float], str]
    office_format: str | None  # None for values of the target, whose format depends on its unit


ID = Style("{:.0f}".format, "0")
COUNT = Style(count, "#,##0")
WEIGHT = Style(count, "#,##0.0")
PERCENTAGE = Style(lambda share: percent(share, ".1f"), "0.0%")
WHOLE_PERCENTAGE = Style(lambda share: percent(share, ".0f"), "0%")
TIMES = Style("{:.2f}×".format, '0.00"×"')


@dataclass(frozen=True, eq=False)
class ResultColumn:
    key: str  # for code, and for the columns that programs read, so it is never translated
    name: str  # for people
    values: Sequence[Any] | Array  # NaN where there is no number
    style: Style | None = None  # None for words
    row_set: RowSet | None = None  # if the table gives this figure for each set of rows
    hint: str = ""
    short_name: str = ""  # where room is short
    applies: bool = True  # if False, the column is left out of tables for people

    @property
    def title(self) -> str:
        """A name that stands alone, such as "Test rate"."""
        return _(_TITLES[self.row_set], measure=self.name) if self.row_set else self.name

    @property
    def heading(self) -> str:
        """A name for where the set of rows is already known, such as "Rate"."""
        name = self.short_name or self.name
        return name[:1].upper() + name[1:]

    def text(self, row: int) -> str:
        value = self.values[row]
        if self.style is None:
            return str(value)
        return NO_NUMBER if math.isnan(value) else self.style.write(value)


class ResultTable:
    def __init__(self, *columns: ResultColumn) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def __iter__(self) -> Iterator[ResultColumn]:
        return iter(self.columns)

    def column(self, key: str, row_set: RowSet | None = None) -> ResultColumn:
        return next(each for each in self if (each.key, each.row_set) == (key, row_set))

    def only(self, *keys: str) -> "ResultTable":
        """The columns with these keys, in the table's own order. Those that do not apply are left
        out.
        """
        return ResultTable(*(each for each in self if each.key in keys and each.applies))

    def head(self, n_rows: int) -> "ResultTable":
        return ResultTable(*(replace(each, values=each.values[:n_rows]) for each in self))

    @property
    def titles(self) -> list[str]:
        return [each.title for each in self]

    @property
    def texts(self) -> list[list[str]]:
        return [[each.text(row) for each in self] for row in range(len(self))]

    @property
    def word_columns(self) -> tuple[int, ...]:
        """The places of the columns that hold no numbers."""
        return tuple(place for place, each in enumerate(self) if each.style is None)

    def to_frame(self) -> pd.DataFrame:
        """Under the names that programs read: `rate` for the training set, and `test_rate`."""
        return pd.DataFrame(
            {
                f"test_{each.key}" if each.row_set == "test" else each.key: (
                    np.asarray(each.values) if each.style else list(each.values)
                )
                for each in self
            }
        )
