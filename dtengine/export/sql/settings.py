"""Conditions under which a setting of the connection would change what a query reads.

Each comes with the message that `guard.py` stops the query with, which the cell follows.
"""

import re
from collections.abc import Iterator

from dtengine.export.sql.dialects import Dialect, Postgres, Spark
from dtengine.export.sql.reading import is_clock
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.targets import Classes

Check = tuple[str, str]  # (condition, message)


def checks_of_column(dialect: Dialect, column: Column, cell: str) -> Iterator[Check]:
    is_date = column.kind in ("date", "time")
    if is_date and not column.recipe.has_zone and "zoned" in dialect.type_names:
        yield _time_zone(dialect, column, cell)
    if isinstance(dialect, Postgres) and not is_date:
        yield from _float_digits(dialect, column, cell)
        yield from _date_style(dialect, column, cell)


def checks_of_query(dialect: Dialect, model: Model, columns: list[Column]) -> Iterator[Check]:
    if not isinstance(dialect, Spark):
        return
    texts = [text for column in columns for text in (*column.categories, *column.recipe.markers)]
    texts += model.target.names if isinstance(model.target, Classes) else ()
    if any("\\" in dialect.text(text) for text in texts):
        yield r"LENGTH('\\') > 1", "First SET spark.sql.parser.escapedStringLiterals = false"


def _time_zone(dialect: Dialect, column: Column, cell: str) -> Check:
    """Stops at times with a zone if the training times had none, since their zone is unknown."""
    local = dialect.as_time.format(cell)
    differs = f"{local} <> {dialect.in_utc.format(cell)}"
    if isinstance(dialect, Spark) and column.kind == "date":
        # Spark takes every pandas date as the local midnight, and gives it back so.
        differs += f" AND {local} <> {dialect.as_time.format(dialect.as_date.format(cell))}"
    return (
        f"CASE WHEN {dialect.has_type(cell, 'zoned')} THEN {differs} END",
        f"{column.name} was trained without a time zone. Set the time zone of the connection to "
        f"UTC if it was in UTC, or else cast the column to {dialect.time_keyword.strip()}:",
    )


def _float_digits(dialect: Dialect, column: Column, cell: str) -> Iterator[Check]:
    """A float that is read through its text must come back with the same bytes."""
    is_read_exactly = column.kind == "number" and not is_clock(column)
    if column.kind != "number" and all(re.search("[^-+.e0-9]", n) for n in column.categories):
        return
    whens = "".join(
        f" WHEN '{name}' THEN ARRAY_SEND(ARRAY[COALESCE({cell}, NULL)]) <> "
        f"ARRAY_SEND(ARRAY[CAST(CAST({cell} AS TEXT) AS {name.upper()})])"
        for name in (["real"] if is_read_exactly else ["real", "double precision"])
    )
    yield (
        "CAST(CURRENT_SETTING('extra_float_digits') AS INTEGER) < 1\n    "
        f"AND CAST({cell} AS TEXT) <> 'NaN' AND CASE {dialect.type_of.format(cell)}{whens} END",
        f"{column.name} needs all its digits. First SET extra_float_digits = 1:",
    )


def _date_style(dialect: Dialect, column: Column, cell: str) -> Iterator[Check]:
    """Dates that the model takes as categories are compared as text."""
    if any(re.match(r"\d{4}-\d\d-\d\d", name) for name in column.categories):
        yield (
            f"CURRENT_SETTING('DateStyle') NOT LIKE 'ISO%' AND {cell} IS NOT NULL "
            f"AND {dialect.type_of.format(cell)} ~ '^(date$|timestamp )'",
            f"{column.name} needs dates such as 2024-01-31. First SET DateStyle = ISO:",
        )
