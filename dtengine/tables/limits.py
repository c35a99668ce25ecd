"""The limits on the size of a file and its table, which are checked before the expensive work."""

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext

MEGABYTE = 1024 * 1024
MAX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 25_000_000
MAX_HTML_BYTES = 30 * MEGABYTE  # its tree takes 30 times as much
# A sheet is loaded whole, from A1 to its last value.
MAX_SHEET_CELLS = 8_000_000
MAX_WORKBOOK_MEMORY = 1500 * MEGABYTE
MAX_WORKBOOK_SECONDS = 120
# Titles, the header and totals are not known to be such until the file is read.
SPARE_ROWS = 100
UNPACKS_TOO_FAR = N_(
    "The file unpacks to more than the limit of {limit} MB. Save only the sheet and columns that "
    "you need, or a sample of the rows, as CSV."
)


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        text = _("The file is larger than the limit of {n} MB.", n=MAX_BYTES // MEGABYTE)
        raise DataError(text + " " + _("Keep a sample of its rows, or fewer columns."))


def check_unpacked(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_UNPACKED_BYTES):
        raise DataError(_(UNPACKS_TOO_FAR, limit=limit // MEGABYTE))


def excess(rows: int, columns: int, spare_rows: int = 0) -> str | None:
    """The limit that a table of this shape passes, if any."""
    if columns > MAX_COLUMNS:
        return ngettext("{n} column", "{n} columns", MAX_COLUMNS)
    if rows - spare_rows > MAX_ROWS:
        return ngettext("{n} row", "{n} rows", MAX_ROWS)
    if (rows - spare_rows) * columns > MAX_CELLS:
        return ngettext("{n} cell", "{n} cells", MAX_CELLS)
    return None


def check_shape(rows: int, columns: int, spare_rows: int = 0) -> None:
    if limit := excess(rows, columns, spare_rows):
        text = _("The table has more than the limit of {limit}.", limit=limit)
        raise DataError(text + " " + _("Keep a sample of its rows, or fewer columns."))
