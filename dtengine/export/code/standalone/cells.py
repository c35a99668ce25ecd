"""Reads one cell as a number or a date, in every notation that it could be written in."""

import re
from contextlib import suppress
from datetime import datetime, timezone
from numbers import Real
from typing import Any

from dtengine.tables.spelling import FULL_WIDTH, tidy

# A notation is a decimal mark or an order of day, month and year. This stands for all of them.
ANY_NOTATION = ""
DIGITS_BY_DECIMAL_MARK = {
    ".": r"-?(\d*|[1-9]\d?\d?(,\d{3})+)(\.\d*)?",
    ",": r"-?(\d*|[1-9]\d?\d?(\.\d{3})+)(,\d+)?",
}


def _number_readings(cell: Any, about: dict[str, Any]) -> dict[str, float]:
    """The cell in the unit of its feature, by decimal mark: 1,234 is 1234 or 1.234."""
    text, unit = tidy(str(cell)).translate(FULL_WIDTH), ""
    if hasattr(cell, "total_seconds"):
        readings, unit = {ANY_NOTATION: cell.total_seconds()}, "duration"
    elif isinstance(cell, Real):  # the float32 for 0.1 means 0.1
        readings = {ANY_NOTATION: float(text if type(cell).__name__ == "float32" else cell)}
    elif clock := re.fullmatch(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?", text):
        seconds = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0)
        readings, unit = {ANY_NOTATION: seconds}, "duration"
    elif found := re.fullmatch(r"(-?)([^-+.,\d]*)(-?[.,\d]+)(\D*)", text):
        sign, digits, unit = found[1], found[3], found[2].strip() + found[4].strip()
        exponent, readings = {"%": "e-2", "‰": "e-3"}.get(unit, ""), {}
        for mark, pattern in DIGITS_BY_DECIMAL_MARK.items():
            if re.fullmatch(pattern, digits) and (isinstance(cell, str) or mark == "."):
                plain = digits.replace("," if mark == "." else ".", "").replace(",", ".")
                readings[mark if isinstance(cell, str) else ANY_NOTATION] = float(
                    sign + plain + exponent
                )
    else:
        readings = {ANY_NOTATION: float(text)}
    plain_unit = re.sub(r"(?<=\w\w)s$", "", unit.lower()) if len(unit) > 1 else unit
    factor = about["units"][plain_unit] if unit else 1
    if not unit and "most" in about:  # a percentage without its sign must be a fraction
        marked = about.get("marked", ())
        return {
            mark: n for mark, n in readings.items() if n in marked or not abs(n) > about["most"]
        }
    return {mark: n if factor == 1 else float(f"{n * factor:.15g}") for mark, n in readings.items()}


def _date_readings(cell: Any, about: dict[str, Any]) -> dict[str, str]:
    """The cell as ISO text in UTC, by the order of its fields: 01/02/2024 has two readings."""
    if isinstance(cell, datetime):
        return {ANY_NOTATION: _iso_text(cell)}
    text = tidy(str(cell))
    found = re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)( .*)?", text)
    if not found:
        return {ANY_NOTATION: _iso_text(datetime.fromisoformat(text))}
    readings, may_start_with_year = {}, about.get("order", "ymd") == "ymd"
    for order in ("dmy", "mdy", "ymd") if may_start_with_year else ("dmy", "mdy"):
        fields = dict(zip(order, found.group(1, 3, 4), strict=True))
        year = fields["y"]
        if len(year) == 2:  # Excel's rule: 29 is 2029 and 30 is 1930
            year = ("20" if int(year) < 30 else "19") + year
        with suppress(ValueError):
            iso = f"{year}-{fields['m']:0>2}-{fields['d']:0>2}{found[5] or ''}"
            readings[order] = _iso_text(datetime.fromisoformat(iso))
    return readings


def _iso_text(moment: datetime) -> str:
    if moment.tzinfo:
        moment = moment.astimezone(timezone.utc)  # noqa: UP017 (Python 3.10 has no UTC)
    return moment.isoformat(" ", "microseconds")[:26]
