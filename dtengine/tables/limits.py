"""The largest input that is read, checked before the expensive work."""

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext

MEGABYTE = 1024 * 1024
MAX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 25_000_000
# The sheets of an .xlsx file are streamed, and take up to 60 bytes of XML for a cell.
MAX_STREAMED_BYTES = 1500 * MEGABYTE
# An .xls or .ods file is loaded whole, at up to 180 bytes for each cell from A1, empty or not.
MAX_UNPACKED_CELLS = 8_000_000
# Titles, the header and totals are not known to be such until the file is read.
SPARE_ROWS = 100


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            _(
                "The file is larger than the limit of {limit} MB. Keep a sample of its rows, or "
                "fewer columns.",
                limit=MAX_BYTES // MEGABYTE,
            )
        )


def check_unpacked(size: int, streamed: bool = False) -> None:
    if size > (limit := MAX_STREAMED_BYTES if streamed else MAX_UNPACKED_BYTES):
        raise DataError(
            _(
                "The file unpacks to more than the limit of {limit} MB. Save only the sheet and "
                "columns that you need, or a sample of the rows, as CSV.",
                limit=f"{limit // MEGABYTE:,}",
            )
        )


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
        raise DataError(
            _(
                "The table has more than the limit of {limit}. Keep a sample of its rows, or "
                "fewer columns.",
                limit=limit,
            )
        )
