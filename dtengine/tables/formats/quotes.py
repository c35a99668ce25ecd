"""Quotation marks in separated text: where rows end, and whether every mark is closed."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import buffers
from dtengine.tables.grid import Grid, to_mask
from dtengine.tables.model import Findings

MARK, LINE_END = b'"\n'
# A mark that stays open for more bytes than this is taken for a stray.
REACH = 200_000
REST_OF_ROW = rb'(?:[^"\n]++|"[^"]*+")*+\n'
# By whether the search starts inside a quoted cell.
ROW_END = (re.compile(REST_OF_ROW), re.compile(rb'[^"]*+"' + REST_OF_ROW))


def row_starts(data: memoryview, places: list[int], counts: list[int]) -> list[int]:
    """The first place, which starts a row, and the start of a row soon after each of the others.

    The counts are of the marks from each place to the next. One inside a cell, as in 5'11", can
    lead to a wrong start.
    """
    starts, marks = places[:1], 0
    for place, count in zip(places[1:], counts, strict=False):
        marks += count
        found = ROW_END[marks % 2].match(data, place, place + REACH)
        if not found:
            marks += 1
            found = ROW_END[marks % 2].match(data, place, place + REACH)
        if found and starts[-1] < found.end() < len(data):
            starts.append(found.end())
    return starts


def count_rows(block: memoryview) -> int:
    return len(_row_ends(np.frombuffer(block, np.uint8)))


def count_filled_rows(separator: str, block: memoryview) -> int:
    """The rows that hold more than separators and spaces, counted without splitting them."""
    codes = np.frombuffer(block, np.uint8)
    is_content = np.arange(256) > MARK
    is_content[list(separator.encode())] = False
    starts = np.append(0, _row_ends(codes[:-1]) + 1)
    return int(np.count_nonzero(np.logical_or.reduceat(is_content[codes], starts)))


def first_open(block: memoryview, separator: str) -> int | None:
    """The place of a stray quotation mark, which would swallow the rows below it."""
    if _are_standard(block, separator):
        return None
    names = {
        b"start": rb"(?:^|(?<=[\r\n])|(?<=%b))" % re.escape(separator.encode()),
        b"end": rb"(?:$|(?=[\r\n]|%b))" % re.escape(separator.encode()),
        b"pad": b"" if separator == " " else b" *+",
    }
    sound = re.compile(
        rb'(?:[^" ]++'
        rb'|%(start)b%(pad)b"(?:[^"]++|"")*+"%(pad)b%(end)b'  # a quoted cell
        rb'|%(start)b%(pad)b"(?:[^"\n]++|"")*+"'  # a cell that starts with a quotation
        rb'|(?!%(start)b)%(pad)b"'  # a mark inside a cell, as in 5'11"
        rb'|(?!%(pad)b") ++)*+' % names
    ).match(block)
    return sound.end() if sound and sound.end() < len(block) else None


def check_closed(data: memoryview, start: int, stop: int, separator: str) -> None:
    if (place := first_open(data[start:stop], separator)) is not None:
        line = buffers.count(data[: start + place], "\n") + 1
        raise DataError(
            _(
                "A quotation mark on line {line} is never closed. Remove it or close it. If the "
                "file was cut off, save it again.",
                line=f"{line:,}",
            )
        )


def check_swallowed(grid: Grid, separator: str, findings: Findings) -> None:
    """Two stray marks in a column make one cell of the rows between them, which is valid CSV."""
    width = len(grid.columns)
    for position, column in enumerate(grid.columns if width > 1 else []):
        found = _first_with_line_breaks(column)
        shapes = [[line.count(separator) for line in text.split("\n")] for _place, text in found]
        if shapes and all(
            shape == [width - 1 - position, *[width - 1] * (len(shape) - 2), position]
            for shape in shapes
        ):
            findings.warn(
                "shape",
                _(
                    "A quoted cell in row {row} runs over {lines} lines that look like rows. If "
                    "they are, remove the quotation marks around them.",
                    row=grid.rows[found[0][0]],
                    lines=f"{len(shapes[0]):,}",
                ),
            )


def _first_with_line_breaks(column: pa.ChunkedArray) -> list[tuple[int, str]]:
    """Some such cells, each with its position."""
    above = 0
    for cells in column.chunks:
        if buffers.holds(buffers.unpack(cells)[0], b"\n"):
            places = np.flatnonzero(to_mask(pc.match_substring(cells, "\n")))[:20].tolist()
            return [(above + place, cells[place].as_py()) for place in places]
        above += len(cells)
    return []


def _row_ends(codes: np.ndarray) -> np.ndarray:
    ends = np.flatnonzero(codes == LINE_END)
    return ends[np.searchsorted(np.flatnonzero(codes == MARK), ends) % 2 == 0]


def _are_standard(block: memoryview, separator: str) -> bool:
    """Whether marks only enclose whole cells or are doubled inside them, as programs write them."""
    codes = np.frombuffer(block, np.uint8)
    marks = np.flatnonzero(codes == MARK)
    may_adjoin = np.zeros(256, bool)
    may_adjoin[list(b'"\r\n' + separator.encode("ascii", "ignore"))] = True
    # At the ends of the block, a mark is its own neighbour.
    outside = (codes.take(places, mode="clip") for places in (marks[::2] - 1, marks[1::2] + 1))
    return len(marks) % 2 == 0 and all(may_adjoin[side].all() for side in outside)
