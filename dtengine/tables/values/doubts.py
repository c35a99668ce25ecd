"""Warns of numbers that were read as written but may mean something else: dates or totals."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import _
from dtengine.tables.model import ReaderFindings, quote
from dtengine.tables.values.cells import matches

YEAR_POINT_MONTH = r"^ *(19|20)\d\d\.(0?[1-9]|1[012]) *$"
DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum))($|[\W_])|[a-z]Date$|日期")


def check_dates(
    name: str, column: pa.ChunkedArray, values: np.ndarray, findings: ReaderFindings
) -> None:
    if _may_be_days(name, values) or _may_be_months(column, values):
        text = _(
            "{name} holds numbers such as {value}, which may be dates. If they are, set its kind "
            "to date.",
            name=quote(name),
            value=column[np.isnan(values).argmin()].as_py(),
        )
        findings.warn("dates", text)


def _may_be_days(name: str, values: np.ndarray) -> bool:
    """A spreadsheet's day counts, or 20240131."""
    if not DATE_NAME.search(name):
        return False
    is_count = (values > 20_000) & (values < 60_000)
    return bool((np.isnan(values) | is_count | ((values > 19e6) & (values < 21e6))).all())


def _may_be_months(column: pa.ChunkedArray, values: np.ndarray) -> bool:
    """As numbers, 2023.1 and 2023.10 are the same."""
    if values.dtype.kind != "f" or not 1900 < np.fmax.reduce(values[:100]) < 2100:
        return False
    known = column.filter(~np.isnan(values))
    return bool(matches(known, YEAR_POINT_MONTH).all() and matches(known, r"\.1\d").any())


def check_last_row(frame: pd.DataFrame, row: int, findings: ReaderFindings) -> None:
    """Point out a totals row that has no label, or one in another language."""
    totals = []
    for name, column in frame.items():
        if column.dtype.kind not in "if" or np.isnan(column.iloc[-1]):
            continue
        above, last = column.to_numpy()[:-1], column.iloc[-1]
        total = pc.sum(pa.array(above, from_pandas=True), min_count=0).as_py()  # skips NaN
        if np.count_nonzero(above[:1000] > 0) < 3 or not np.isclose(total, last):
            return
        totals.append((name, last))
    if len(totals) > 1 or (totals and len(frame) > 8):
        name, last = totals[0]
        findings.warn(
            "footer",
            _(
                "Row {row} looks like totals: its {value} in {name} is the sum of the rows above. "
                "It was kept; delete it from the file if it is not data.",
                row=row,
                value=f"{last:g}",
                name=quote(name),
            ),
        )
