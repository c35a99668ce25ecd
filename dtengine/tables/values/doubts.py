"""Numbers that were read as written, but may mean something else."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import _
from dtengine.tables.model import Findings, quote
from dtengine.tables.values.cells import matches

YEAR_POINT_MONTH = r"^ *(19|20)\d\d\.(0?[1-9]|1[012]) *$"
DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum))($|[\W_])|[a-z]Date$|日期")


def check_months(
    name: str, column: pa.ChunkedArray, values: np.ndarray, findings: Findings
) -> None:
    """As numbers, 2023.1 and 2023.10 are the same."""
    if values.dtype.kind == "f" and 1900 < np.fmax.reduce(values[:100]) < 2100:
        known = column.filter(~np.isnan(values))
        if matches(known, YEAR_POINT_MONTH).all() and matches(known, r"\.1\d").any():
            findings.warn(
                "dates",
                _(
                    "{name} holds numbers such as {value}, which may be years and months. Set its "
                    "kind to date to read them so.",
                    name=quote(name),
                    value=known[0].as_py(),
                ),
            )


def check_day_counts(name: str, values: np.ndarray, findings: Findings) -> None:
    if DATE_NAME.search(name):
        known = values[~np.isnan(values)]
        serial = (known > 20_000) & (known < 60_000)
        if len(known) and (serial | ((known > 19e6) & (known < 21e6))).all():
            findings.warn(
                "dates",
                _(
                    "{name} holds numbers such as {value}, which may be dates. Set its kind to "
                    "date to read them so.",
                    name=quote(name),
                    value=f"{known[0]:.0f}",
                ),
            )


def check_last_row(frame: pd.DataFrame, row: int, findings: Findings) -> None:
    """Point out a totals row that has no label, or one in another language."""
    totals = []
    for name, column in frame.items():
        if column.dtype.kind not in "if" or np.isnan(column.iloc[-1]):
            continue
        above, last = column.to_numpy()[:-1], column.iloc[-1]
        total = pc.sum(pa.array(above, from_pandas=True), min_count=0).as_py()  # skips gaps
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
