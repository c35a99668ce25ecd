"""Measuring an Excel 97 workbook from its records."""

import io
import struct
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import olefile

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.formats.workbooks.extent import LOCKED, Extent, Tally

# Records that start with a row and a column: formula, shared text, number, text, boolean,
# short number, run of short numbers, rich text.
CELLS = frozenset((0x06, 0xFD, 0x203, 0x204, 0x205, 0x27E, 0xBD, 0xD6))
FORMULA, RUN, SHARED_CELL, TEXTS, CONTINUE = 0x06, 0xBD, 0xFD, 0xFC, 0x3C
START, SHEET, PASSWORD = 0x809, 0x85, 0x2F
EMPTY_RESULT = b"\3\0\0\0\0\0\xff\xff"


def measure_xls(data: bytes) -> list[Extent]:
    """The sheets, in the order of their tabs."""
    with olefile.OleFileIO(io.BytesIO(data)) as ole:
        if ole.exists("EncryptedPackage"):
            raise DataError(_(LOCKED))
        stream = ole.openstream("Workbook" if ole.exists("Workbook") else "Book").read()
    extent, starts = Extent(""), []
    extents: dict[int, Extent] = {}  # by the place of their first record
    text_blocks: list[bytes] = []
    shown: Counter[int] = Counter()
    with_results: dict[str, Extent] = {}
    for position, record, body in _records(stream):
        if record in CELLS:
            row, column = struct.unpack_from("<HH", body)
            extent.reach(row + 1, column + ((len(body) - 6) // 6 if record == RUN else 1))
            if record == SHARED_CELL:
                shown[int.from_bytes(body[6:10], "little")] += 1
            elif record == FORMULA and body[6:14] == EMPTY_RESULT:
                extent.uncalculated.add(row + 1, column + 1)
            elif record == FORMULA:
                with_results[extent.sheet] = extent
        elif record == SHEET:
            starts.append(int.from_bytes(body[:4], "little"))
        elif record == START:  # the first block is the workbook's own
            extent = extents[position] = extent.next_sheet(f"number {len(extents)}")
        elif record == TEXTS or (record == CONTINUE and text_blocks and len(extents) == 1):
            text_blocks.append(body)
        elif record == PASSWORD:
            raise DataError(_(LOCKED))
    # The range goes first, since other records may continue after the last text.
    lengths = zip(range(max(shown, default=-1) + 1), _text_lengths(text_blocks), strict=False)
    extent.add_text(sum(shown[index] * length for index, length in lengths))
    # "" is a result like any other, unless no formula of the sheet has another.
    for extent in with_results.values():
        extent.uncalculated = Tally()
    return [extents.get(start, Extent("")) for start in starts]


def _records(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    position = 0
    while position + 4 <= len(stream):
        record, length = struct.unpack_from("<HH", stream, position)
        yield position, record, stream[position + 4 : position + 4 + length]
        position += 4 + length


def _text_lengths(blocks: list[bytes]) -> Iterator[int]:
    """The sizes of the shared texts. One that runs into a new block restates its width there."""
    data, position = b"".join(blocks), 8
    ends = list(accumulate(map(len, blocks)))
    while position + 3 <= len(data):
        length, flags = struct.unpack_from("<HB", data, position)
        position += 3
        extras = 0
        for flag, layout, size in ((8, "<H", 4), (4, "<I", 1)):  # formatting, then phonetics
            if flags & flag:
                extras += size * struct.unpack_from(layout, data, position)[0]
                position += struct.calcsize(layout)
        yield length * (3 if flags & 1 else 1)
        while length:
            end, width = ends[bisect_left(ends, position)], 1 + (flags & 1)
            taken = min(length, (end - position) // width)
            length, position = length - taken, position + taken * width
            if length:
                flags, position = data[end], end + 1
        position += extras
