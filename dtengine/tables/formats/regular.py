"""Splitting rows that are all alike with Arrow, where it gives what Python's csv module would."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dtengine.tables import buffers
from dtengine.tables.formats import quotes


def split_regular(
    text: memoryview, separator: str, width: int, has_quotes: bool
) -> pa.Table | None:
    """None if rows differ in length, a quotation is open, or more than a byte is between cells."""
    if not separator.isascii() or (separator == " " and _has_spare_spaces(text)):
        return None
    names = [str(position) for position in range(width)]
    reading = pyarrow.csv.ReadOptions(
        column_names=names, block_size=len(text) + 1, use_threads=False
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator, quote_char='"' if has_quotes else False, ignore_empty_lines=False
    )
    as_text = pyarrow.csv.ConvertOptions(
        check_utf8=False, column_types=dict.fromkeys(names, pa.string())
    )
    try:
        table = pyarrow.csv.read_csv(pa.BufferReader(text), reading, parsing, as_text)
    except pa.ArrowInvalid:
        return None
    return table if not has_quotes or _has_sound_quotes(text, table, separator) else None


def _has_spare_spaces(text: memoryview) -> bool:
    return b" " in (text[:1], text[-1:]) or buffers.holds(text, b"  ", b"\n ", b" \r", b" \n")


def _has_sound_quotes(text: memoryview, table: pa.Table, separator: str) -> bool:
    if buffers.holds(text, b' "') and any(map(_starts_with_spaced_quote, table.columns)):
        return False
    if len(table) == buffers.count(text, "\n") + (text[-1:] != b"\n"):
        # No cell spans lines, so only the last is in doubt.
        text = text[buffers.start_of_last(1, text) :]
    return quotes.first_open(text, separator) is None


def _starts_with_spaced_quote(column: pa.ChunkedArray) -> bool:
    """Arrow does not see a quoted cell after a space."""
    for cells in column.chunks:
        codes, edges = buffers.unpack(cells)
        if codes.min(initial=127) <= ord(" "):
            spaced = cells.filter(codes.take(edges[:-1], mode="clip") == ord(" "))
            if pc.any(pc.starts_with(pc.ascii_ltrim(spaced, " "), '"')).as_py():
                return True
    return False
