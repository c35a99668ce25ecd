"""Saves a table with its typed values, as Parquet or as a workbook that reads back the same.

The file carries the options that it was read with, and none of its cells can run as a formula.
"""

import datetime
import io

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dtengine.export.rows.sheet_rows import NUMBER, PERCENTAGE, SheetColumn, form_for, with_rows
from dtengine.export.rows.spreadsheet import LONGEST_CELL, write_text
from dtengine.model.wording import exact
from dtengine.tables import Table
from dtengine.tables.exact import options_for
from dtengine.tables.recipe import recipes_of
from dtengine.tables.units import DURATION, SHARES, TIME, with_unit

MAX_WORKBOOK_CELLS = 1_000_000  # beyond which Parquet is far quicker to write and to read
LONGEST_PROPERTY = 255


def with_clocks(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its times and durations as text, such as 1:30:00, in place of seconds."""
    shown = frame.copy(deep=False)
    for name, recipe in recipes_of(frame).items():
        if recipe.unit in (TIME, DURATION):
            texts = {n: with_unit(exact(n), recipe.unit) for n in frame[name].dropna().unique()}
            shown[name] = frame[name].map(texts).astype("str")
    return shown


def columns_with_forms(frame: pd.DataFrame) -> list[tuple[str, pd.Series, str]]:
    """Each column's name, cells and format in a workbook."""
    shares = {name for name, recipe in recipes_of(frame).items() if recipe.unit in SHARES}
    return [
        (name, cells, form_for(cells, PERCENTAGE if name in shares else NUMBER))
        for name, cells in with_clocks(frame).items()
    ]


def fits_a_workbook(table: Table) -> bool:
    texts = table.frame.select_dtypes("str")
    return table.frame.size <= MAX_WORKBOOK_CELLS and not any(
        (cells.str.len() > LONGEST_CELL).any() for _name, cells in texts.items()
    )


def to_parquet(table: Table) -> bytes:
    written, file = pa.Table.from_pandas(with_clocks(table.frame)), io.BytesIO()
    pq.write_table(written.replace_schema_metadata({"dtengine": _reading(table)}), file)
    return file.getvalue()


def to_workbook(table: Table) -> bytes:
    import xlsxwriter  # the first page imports this module, and should not wait for it

    file, columns = io.BytesIO(), []
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime.now(datetime.UTC)})
        reading = _reading(table)
        for start in range(0, len(reading), LONGEST_PROPERTY):
            book.set_custom_property(f"dtengine {start}", reading[start:][:LONGEST_PROPERTY])
        sheet, plain = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, (name, cells, form) in enumerate(columns_with_forms(table.frame)):
            columns.append(SheetColumn(cells, form))
            units = max(12, len(form) + 1, min(len(name) + 2, 40))
            sheet.set_column(place, place, units, book.add_format({"num_format": form}))
            write_text(sheet, 0, place, name, plain)
    return with_rows(file.getvalue(), sheet, columns, np.arange(len(table.frame)))


def _reading(table: Table) -> str:
    # A property loses the spaces at its ends.
    return msgspec.json.encode(options_for(table)).decode().replace(" ", "\\u0020")
