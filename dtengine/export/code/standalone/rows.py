"""Reads rows as the training table was read, and refuses a cell that it would have to guess at."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from dtengine.export.code.standalone.cells import ANY_NOTATION, _date_readings, _number_readings
from dtengine.export.code.standalone.constants import COLUMNS, NUMBER_MISSING, TEXT_MISSING
from dtengine.export.code.standalone.warning import _warn_of_gross_changes
from dtengine.tables.spelling import BLANK, marks_of, matcher, tidy

MATCHERS = {
    name: matcher(about["categories"], TEXT_MISSING + about.get("markers", []), "merges" in about)
    for name, about in COLUMNS.items()
    if "categories" in about
}
# The features whose rows are either marked or blank, so that an empty cell is a category.
MARKED = {name for name in MATCHERS if marks_of(COLUMNS[name]["categories"], ())}


class _AmbiguousDate:
    """A date such as 01/02/2024. It can be tested as long as all its readings take one branch."""

    def __init__(self, readings: set[str], error: ValueError) -> None:
        self.readings, self.error = readings, error

    def __le__(self, threshold: str) -> bool:
        if min(self.readings) <= threshold < max(self.readings):
            raise self.error
        return max(self.readings) <= threshold

    def __gt__(self, threshold: str) -> bool:
        return not self <= threshold


def _read_row(row: Mapping[Any, Any], as_trained: bool) -> dict[str, Any]:
    """The value of each feature, or None where it is missing."""
    cells = _cells(row)
    values = {
        name: _value(name, cell, _readings(name, cell), _as_trained(name) if as_trained else None)
        for name, cell in cells.items()
    }
    _warn_of_gross_changes([cells], [values])
    return values


def _read_rows(rows: Iterable[Mapping[Any, Any]]) -> list[dict[str, Any]]:
    """Like `_read_row`, but one date such as 01/31/2024 settles the order for its whole column."""
    cells = [*map(_cells, rows)]
    table = [{name: (cell, _readings(name, cell)) for name, cell in row.items()} for row in cells]
    notations = {name: _notation(name, [row[name][1] for row in table]) for name in COLUMNS}
    values = [
        {name: _value(name, *row[name], notations[name]) for name in COLUMNS} for row in table
    ]
    _warn_of_gross_changes(cells, values)
    return values


def _cells(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The cell of each feature, found by its name or by the one name that differs only in case."""
    cells = {str(name): cell for name, cell in row.items()}
    alike: dict[str, list[str]] = {}
    for name in cells.keys() - COLUMNS.keys():
        alike.setdefault(tidy(name).casefold(), []).append(name)
    for name in COLUMNS.keys() - cells.keys():
        others = alike.get(tidy(name).casefold(), [])
        if len(others) > 1 or COLUMNS[name].get("twin") in others:
            raise ValueError(f"The row lacks {name!r}, and {others!r} cannot stand in for it.")
        cells[name] = cells[others[0]] if others else None
    return {name: cells[name] for name in COLUMNS}


def _as_trained(name: str) -> str | None:
    """The order of dates or the decimal mark in the training table, if it showed one."""
    return COLUMNS[name].get("order") or COLUMNS[name].get("decimal")


def _notation(name: str, column: list[dict[str, Any]]) -> str | None:
    """The only notation that reads the whole column. If several do, the training table's."""
    possible = [set(readings) for readings in column if ANY_NOTATION not in readings]
    fitting = set.intersection(*possible) if possible else set()
    if len(fitting) == 1:
        return fitting.pop()
    return _as_trained(name) if _as_trained(name) in fitting else None


def _readings(name: str, cell: Any) -> dict[str, Any]:
    """What the cell means in each notation that can read it."""
    about = COLUMNS[name]
    try:
        is_empty = cell is None or bool(cell != cell)
    except TypeError:  # pandas.NA
        is_empty = True
    if is_empty:
        return {ANY_NOTATION: BLANK if name in MARKED else None}
    if about["kind"] in ("category", "ordered"):
        is_whole = isinstance(cell, Real) and not isinstance(cell, Integral) and cell % 1 == 0
        text = str(int(float(cell)) if is_whole else cell)
        return {ANY_NOTATION: MATCHERS[name](text) if name in MATCHERS else None}
    if isinstance(cell, str) and tidy(cell).lower() in NUMBER_MISSING + about.get("markers", []):
        return {ANY_NOTATION: None}
    try:
        found: dict[str, Any] = (
            _number_readings(cell, about)
            if about["kind"] == "number"
            else _date_readings(cell, about)
        )
    except (KeyError, ValueError):
        found = {}
    if not found:
        raise ValueError(f"{cell!r} cannot be read as a value of {name!r}.")
    for notation, value in found.items():
        if value != value or value in about.get("marked", ()):
            found[notation] = None
        elif about["kind"] == "date":
            found[notation] = value[:10]
    return found


def _value(name: str, cell: Any, readings: dict[str, Any], notation: str | None) -> Any:
    """The reading in `notation`, or else the one that is beyond doubt."""
    if ANY_NOTATION in readings:
        return readings[ANY_NOTATION]
    is_number = COLUMNS[name]["kind"] == "number"
    if notation is None and is_number:
        notation = _usual_decimal_mark(name, cell)
    if notation in readings:
        return readings[notation]
    values = set(readings.values())
    if notation is None and len(values) == 1:
        return values.pop()
    if notation is not None:  # rows like this one would make others in its table be misread
        raise ValueError(
            f"{cell!r} in {name!r} is not written as the training table was. "
            "Give the whole table to predict_rows."
        )
    error = ValueError(
        f"{cell!r} in {name!r} can be read in two ways. Give the whole table to predict_rows, "
        "or pass as_trained=True if it is written as the training table was."
    )
    if is_number or None in values:
        raise error
    return _AmbiguousDate(values, error)


def _usual_decimal_mark(name: str, cell: str) -> str | None:
    """The training table's decimal mark. But 1.234 may be a decimal in any country's data."""
    if re.fullmatch(r"-?\d*\.\d*", tidy(cell)):
        return None if _as_trained(name) == "," else "."
    return _as_trained(name) or (None if "," in cell else ".")
