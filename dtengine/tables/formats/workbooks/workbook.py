"""Excel and OpenDocument workbooks: their format, and the sheet to read."""

import io
import struct
import zipfile
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol
from xml.parsers.expat import ExpatError

import python_calamine as calamine

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables.formats.workbooks.extent import Extent
from dtengine.tables.formats.workbooks.ods import measure_ods
from dtengine.tables.formats.workbooks.sheet import read_sheet
from dtengine.tables.formats.workbooks.xls import measure_xls
from dtengine.tables.grid import Grid
from dtengine.tables.layout.header import count_filled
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
            _(
                "The workbook is damaged or cut off, or is another kind of document. Open it in a "
                "spreadsheet program and save it again as .xlsx or CSV."
            )
        ) from error


def _read(data: bytes, wanted: str | None, findings: Findings) -> Sheet:
    book = _open(data)
    names = tuple(book.sheets)
    if wanted is not None and wanted not in names:
        listed = ", ".join(map(quote, names))
        raise DataError(
            _(
                "There is no sheet {sheet}. Choose from {sheets}.",
                sheet=quote(str(wanted)),
                sheets=listed,
            )
        )

    # The first sheet that holds a table rather than a few notes, or else the largest.
    grids, extents = {}, {}
    for name in [wanted] if wanted is not None else book.visible or names:
        extents[name], pieces = book.load(name)
        grids[name] = read_sheet(pieces, extents[name])
        widths = _widths(grids[name])
        if sum(widths) >= 30 or sum(width > 2 for width in widths) > 2:
            break
    else:
        name = max(grids, key=lambda name: (sum(_widths(grids[name])), len(grids[name])))
    if wanted is None and len(names) > 1:
        findings.tell(
            "sheet",
            _(
                "Sheet {name} was read. The workbook has {count}.",
                name=quote(name),
                count=len(names),
            ),
        )
    _report_formulas(extents[name], findings)
    return Sheet(grids[name], name, names, book.format)


def _report_formulas(extent: Extent, findings: Findings) -> None:
    remedy = _("Recalculate the workbook in a spreadsheet program, and save it again.")
    for cells, problem in (
        (
            extent.uncalculated,
            N_("The formula in cell {cell} has no saved result, and was read as missing."),
        ),
        (
            extent.doubtful_zeros,
            N_("The formula in cell {cell} was read as 0, but may never have been calculated."),
        ),
    ):
        if cells.count:
            findings.warn("formulas", " ".join([_(problem, cell=cells), remedy]))


class Book(Protocol):
    format: str
    visible: list[str]

    @property
    def sheets(self) -> Collection[str]: ...

    def load(self, sheet: str) -> tuple[Extent, Iterable[calamine.CalamineSheet]]:
        """The merges are complete once the last piece has been taken."""


class WholeBook:
    """An .xls or .ods file, whose sheets calamine loads all at once."""

    def __init__(self, data: bytes, archive: zipfile.ZipFile | None) -> None:
        self.format = "ods" if archive else "xls"
        measured = measure_ods(archive) if archive else measure_xls(data)
        self.book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        if isinstance(measured, list):  # .xls gives its sheets by their order
            measured = dict(zip(self.book.sheet_names, measured, strict=True))
        self.extents = measured
        tabs = [s for s in self.book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        self.sheets = [tab.name for tab in tabs]
        self.visible = [s.name for s in tabs if s.visible == calamine.SheetVisibleEnum.Visible]

    def load(self, sheet: str) -> tuple[Extent, list[calamine.CalamineSheet]]:
        whole = self.book.get_sheet_by_name(sheet, load_merged_cells=self.format == "xls")
        if self.format == "xls":
            self.extents[sheet].merges = whole.merged_cell_ranges
        return self.extents[sheet], [whole]


def _open(data: bytes) -> Book:
    if data.startswith(OLE):
        return WholeBook(data, None)
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = {name.lower().replace("\\", "/") for name in archive.namelist()}
    if len(parts & {"xl/workbook.xml", "content.xml", "xl/workbook.bin"}) != 1 or (
        "xl/workbook.bin" in parts
    ):
        raise DataError(
            _(
                "The file is a zip archive or a document, not an .xlsx or .ods workbook. Unpack "
                "it, or save the table as .xlsx or CSV."
            )
        )
    if "content.xml" in parts:
        return WholeBook(data, archive)
    from dtengine.tables.formats.workbooks.xlsx import XlsxBook

    return XlsxBook(archive)


def _widths(grid: Grid) -> list[int]:
    """The number of filled cells in each of the first rows that has several."""
    filled = map(count_filled, grid.texts(0, 100))
    return [count for count in filled if count > 1]
