"""A table's rows in a workbook, as cells that show what was meant and that never run.

XlsxWriter makes the workbook and the header. It takes 9 µs for a cell, so Arrow writes the rows'
XML a column at a time, some six times as fast, and that is spliced into the finished file.
"""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.export.rows.spreadsheet import LONGEST_CELL, within_a_cell
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress, quietly

TEXT, NUMBER, PERCENTAGE = "@", "General", "0.0##%"  # Excel's formats
DAY_ZERO, FIRST_SAFE_DAY = np.datetime64("1899-12-30"), pd.Timestamp("1900-03-01")
CELLS_AT_ONCE = 100_000
MAX_PLAIN_ZIP_BYTES = 300_000_000  # of the table; its XML may then pass 2 GB
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
_LIKE_AN_ESCAPE = "x[0-9a-fA-F]{4}"


class SheetColumn(NamedTuple):
    """A column. It takes its look from `set_column`, whose number format must be `form`."""

    values: pd.Series
    form: str
    texts: pd.Series | None = None  # for the cells that hold a text in place of their value


def form_for(values: pd.Series, of_numbers: str = NUMBER) -> str:
    """The number format for a column. Values that a workbook would round or shift are text."""
    values, kind = values.dropna(), values.dtype.kind
    limit = 1e15 if kind == "i" else np.inf  # Excel keeps 15 digits
    if kind in "if" and (values.abs() < limit).all():
        return of_numbers
    if kind == "M" and ((values >= FIRST_SAFE_DAY) & (values.dt.microsecond == 0)).all():
        return "yyyy-mm-dd" + ("" if (values == values.dt.normalize()).all() else " hh:mm:ss")
    return TEXT


def with_rows(
    workbook: bytes,
    sheet: Any,
    columns: Sequence[SheetColumn],
    order: Array,
    progress: Progress = quietly,
) -> bytes:
    """The closed workbook, with the rows at the positions `order` under the sheet's header."""
    from xlsxwriter.utility import xl_col_to_name  # the first page should not wait for it

    letters = [xl_col_to_name(place) for place in range(len(columns))]
    name, file = f"xl/worksheets/sheet{sheet.index + 1}.xml", io.BytesIO()
    is_huge = sum(column.values.nbytes for column in columns) > MAX_PLAIN_ZIP_BYTES
    with (
        ZipFile(io.BytesIO(workbook)) as old,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=2) as new,
    ):
        for other in old.namelist():
            if other != name:
                new.writestr(other, old.read(other))
        head, end, tail = old.read(name).partition(b"</sheetData>")
        extent = f'<dimension ref="A1:{letters[-1]}{len(order) + 1}"'.encode()
        with new.open(name, "w", force_zip64=is_huge) as page:
            page.write(re.sub(b'<dimension ref="[^"]*"', extent, head, count=1))
            for block in _blocks(columns, letters, _styles(head), order, progress):
                page.write(block)
            page.write(end + tail)
    return file.getvalue()


def _styles(head: bytes) -> dict[int, int]:
    """Each column's style, by position. Excel gives a cell without one the default style."""
    spans = re.findall(rb'<col min="(\d+)" max="(\d+)"[^>]* style="(\d+)"', head)
    return {at: int(style) for low, high, style in spans for at in range(int(low) - 1, int(high))}


def _blocks(
    columns: Sequence[SheetColumn],
    letters: list[str],
    styles: dict[int, int],
    order: Array,
    progress: Progress,
) -> Iterator[bytes]:
    step = max(CELLS_AT_ONCE // len(columns), 200)
    for start in range(0, len(order), step):
        progress(start / len(order))
        rows = order[start : start + step]
        numbers = pa.array(np.arange(len(rows)) + start + 2).cast(pa.string())
        cells = []
        for place, (letter, column) in enumerate(zip(letters, columns, strict=True)):
            start_tag = f'<c r="{letter}', numbers, f'" s="{styles.get(place, 0)}"'
            xml = _join(*start_tag, *_content(column.values.iloc[rows], column.form))
            if column.texts is not None:
                xml = pc.coalesce(_join(*start_tag, *_content(column.texts.iloc[rows], TEXT)), xml)
            cells.append(xml.fill_null(""))
        yield "".join(_join('<row r="', numbers, '">', *cells, "</row>").to_pylist()).encode()


def _join(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")


def _content(values: pd.Series, form: str) -> tuple[str, Any, str]:
    """The opening tags, the values and the closing tags of the cells. A missing value is null."""
    if form == TEXT:
        return ' t="inlineStr"><is><t xml:space="preserve">', _escaped(values), "</t></is></c>"
    numbers = values.to_numpy()
    if values.dtype.kind == "M":
        numbers = (numbers - DAY_ZERO) / np.timedelta64(1, "D")
    # Arrow gives the fewest digits that read back the same, also of a float32.
    return "><v>", pa.array(numbers, from_pandas=True).cast(pa.string()), "</v></c>"


def _escaped(values: pd.Series) -> Any:
    texts = values.astype("str")
    if (texts.str.len() > LONGEST_CELL // 2).any():
        texts = texts.map(within_a_cell, na_action="ignore")
    if texts.str.contains(f"{_UNWRITABLE}|_{_LIKE_AN_ESCAPE}").any():
        coded = re.compile(f"{_UNWRITABLE}|_(?={_LIKE_AN_ESCAPE})")
        texts = texts.str.replace(coded, lambda found: f"_x{ord(found[0]):04X}_", regex=True)
    escaped = pa.array(texts, from_pandas=True).cast(pa.string())
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        escaped = pc.replace_substring(escaped, sign, entity)
    return escaped
