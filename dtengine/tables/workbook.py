"""Excel and OpenDocument workbooks."""

import datetime
import io
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.parsers.expat import ExpatError

import python_calamine as calamine

from dtengine.errors import DataError
from dtengine.tables import extent
from dtengine.tables.grid import Grid, grid_from_rows
from dtengine.tables.model import Findings, quote

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DAMAGE = (
    *(calamine.CalamineError, zipfile.BadZipFile, zlib.error, ExpatError, struct.error),
    *(OSError, EOFError, LookupError, ValueError, RuntimeError),
)


@dataclass(frozen=True)
class Sheet:
    grid: Grid
    name: str
    all_names: tuple[str, ...]
    format: str


def read_workbook(data: bytes, wanted: str | None, findings: Findings) -> Sheet:
    try:
        return _read(data, wanted, findings)
    except DataError:
        raise
    except BaseException as error:
        # A panic in calamine arrives as a BaseException whose class cannot be imported.
        if not isinstance(error, DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            "The workbook is damaged or cut off, or is another kind of document. "
            "Open it in a spreadsheet program and save it again as .xlsx or CSV."
        ) from error


def _read(data: bytes, wanted: str | None, findings: Findings) -> Sheet:
    file_format, xlsx = _check(data)
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in sheets)
    if wanted is not None and wanted not in names:
        listed = ", ".join(map(quote, names))
        raise DataError(f"There is no sheet {quote(str(wanted))}. Choose from {listed}.")
    visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]

    # The first sheet that holds a table rather than a few notes, or else the largest.
    grids = {}
    for name in [wanted] if wanted is not None else visible or names:
        if xlsx:
            xlsx.check(name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=file_format != "ods")
        merges = sheet.merged_cell_ranges if file_format != "ods" else []
        grids[name] = grid_from_rows(_rows(sheet, merges))
        widths = _widths(grids[name])
        if sum(widths) >= 30 or sum(width > 2 for width in widths) > 2:
            break
    else:
        name = max(grids, key=lambda name: (sum(_widths(grids[name])), len(grids[name])))
    if wanted is None and len(names) > 1:
        findings.tell("sheet", f"Sheet {quote(name)} was read. The workbook has {len(names)}.")
    return Sheet(grids[name], name, names, file_format)


def _check(data: bytes) -> tuple[str, extent.XlsxSheets | None]:
    """The format, after every check that must come before opening the workbook."""
    if data.startswith(OLE):
        extent.check_xls(data)
        return "xls", None
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = {name.lower().replace("\\", "/") for name in archive.namelist()}
    if len(parts & {"xl/workbook.xml", "content.xml", "xl/workbook.bin"}) != 1 or (
        "xl/workbook.bin" in parts
    ):
        raise DataError(
            "The file is a zip archive or a document, not an .xlsx or .ods workbook. "
            "Unpack it, or save the table as .xlsx or CSV."
        )
    extent.check_archive(archive)
    if "content.xml" in parts:
        extent.check_ods(archive)
        return "ods", None
    return "xlsx", extent.XlsxSheets(archive)


def _widths(grid: Grid) -> list[int]:
    """The number of filled cells in each of the first rows that has several."""
    filled = (sum(map(bool, row)) for row in grid.texts(0, 100))
    return [count for count in filled if count > 1]


def _rows(
    sheet: calamine.CalamineSheet, merges: list[tuple[tuple[int, int], tuple[int, int]]]
) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    left = sheet.start[1]  # calamine yields the empty rows above, but not the columns before
    # A value merged down several rows belongs to each of them.
    merged_from = defaultdict(list)
    for (top, first), (bottom, last) in merges:
        if first == last and 0 <= first - left < sheet.width:
            merged_from[top].append((first - left, bottom))
    carried: dict[int, tuple[str, int]] = {}
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, row in enumerate(rows):
        if row.count("") == len(row):
            continue
        texts = [cell if type(cell) is str else _text(cell) for cell in row]
        for position, (text, bottom) in carried.items():
            if index <= bottom:
                texts[position] = text
        for position, bottom in merged_from.get(index, ()):
            carried[position] = texts[position], bottom
        yield index + 1, texts


def _text(cell: object) -> str:
    """A typed cell as text that has only one reading."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # not thousands
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
