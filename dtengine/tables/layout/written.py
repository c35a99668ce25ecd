"""Keeps a table as it was written, blank rows included, for returning it with columns added."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.tables import limits
from dtengine.tables.grid import Grid


def with_blank_rows(body: Grid, numbers: Sequence[int], header_row: int) -> Grid:
    """Put back those of the numbered rows that were left out below the header."""
    blank = np.asarray(numbers, np.int64)
    blank = blank[blank > (header_row or body.rows[0])]
    if not len(blank):
        return body
    rows = np.union1d(body.rows, blank)
    limits.check_shape(len(rows), len(body.columns))
    places = pa.array(np.searchsorted(body.rows, rows), mask=~np.isin(rows, body.rows))
    return Grid([column.take(places) for column in body.columns], rows)


def texts(column: pa.ChunkedArray) -> pd.Series:
    """Every cell as text, with "" for an empty one."""
    if pa.types.is_timestamp(column.type):  # Arrow would add a time of day to every date
        return column.to_pandas().astype("str").fillna("")
    return pd.Series(column.cast(pa.large_string()).fill_null(""), dtype="str")
