"""A table as it was written, for handing it back with columns added."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.tables import limits
from dtengine.tables.grid import Grid
from dtengine.tables.layout.body import Layout


def with_blank_rows(layout: Layout, numbers: Sequence[int]) -> Layout:
    """Put back those of the numbered rows that were left out below the header."""
    body, blank = layout.body, np.asarray(numbers, np.int64)
    rows = np.union1d(body.rows, blank[blank > (layout.header_row or body.rows[0])])
    if len(rows) == len(body):
        return layout
    limits.check_shape(len(rows), len(body.columns))
    places = pa.array(np.searchsorted(body.rows, rows), mask=~np.isin(rows, body.rows))
    return replace(layout, body=Grid([column.take(places) for column in body.columns], rows))


def texts(names: list[str], body: Grid) -> pd.DataFrame:
    """Every cell as text, with "" for an empty one."""

    def text(column: pa.ChunkedArray) -> pd.Series:
        if pa.types.is_timestamp(column.type):  # Arrow would add a time of day to every date
            return column.to_pandas().astype("str").fillna("")
        return pd.Series(column.cast(pa.large_string()).fill_null(""), dtype="str")

    return pd.DataFrame(dict(zip(names, map(text, body.columns), strict=True)), copy=False)


def only(wanted: Container[str], names: list[str], body: Grid) -> tuple[list[str], Grid]:
    kept = [position for position, name in enumerate(names) if name in wanted]
    return [names[p] for p in kept], Grid([body.columns[p] for p in kept], body.rows)
