"""Times that have run past midnight, which a spreadsheet holds as its first dates.

A shift that ends at 1:45 the next morning is stored as 1.07 days. A workbook's reader, and any
text file made with one, gives that as 1900-01-01 01:45:00 among times such as 23:45:00.
"""

import datetime
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.tables.values.cells import Cells, matches

FIRST_DATES = r"^(1899-12-31|190[04]-0[12]-[0-3]\d)(?:[ T](\d\d)(:\d\d(?::[\d.]+)?))?$"
CLOCK = r"^\d\d?:\d\d"
# The day whose times are below 24:00, by year. Workbooks from old Macs count from 1904.
DAY_ZERO = {
    1899: datetime.date(1899, 12, 30),
    1900: datetime.date(1899, 12, 31),
    1904: datetime.date(1904, 1, 1),
}


def as_hours(cells: Cells, known: np.ndarray) -> pa.Array | None:
    """The values with such dates as 24:00 and up, so that they stay later. None without any."""
    if not pc.any(pc.starts_with(cells.values, "1")).as_py():  # spares most text a search
        return None
    is_late = matches(cells.values, FIRST_DATES)
    if not is_late.any():
        return None
    is_clock = matches(cells.values, CLOCK)
    if not is_clock.any() or cells.count(is_clock | is_late) < 0.9 * cells.count(known):
        return None
    return pa.array([re.sub(FIRST_DATES, _hours, text) for text in cells.values.to_pylist()])


def _hours(found: re.Match[str]) -> str:
    year, month, day = map(int, found[1].split("-"))
    days = (datetime.date(year, month, 1) - DAY_ZERO[year]).days + day - 1
    return f"{24 * days + int(found[2] or 0)}{found[3] or ':00'}"
