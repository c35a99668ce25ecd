"""How far a workbook's cells reach, measured before calamine allocates the whole rectangle.

A sheet's declared dimensions can be wrong, so the cells themselves are walked.
"""

import copy
import io
import struct
import zipfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import IO
from xml.parsers import expat

import olefile

from dtengine.errors import DataError
from dtengine.tables import limits
from dtengine.tables.model import quote

Attributes = dict[str, str]
# BIFF records that start with a row and a column: formula, shared text, number, text,
# boolean, short number, run of short numbers, rich text.
XLS_CELLS = frozenset((0x06, 0xFD, 0x203, 0x204, 0x205, 0x27E, 0xBD, 0xD6))
XLS_RUN, XLS_SHARED_CELL, XLS_TEXTS, XLS_CONTINUE = 0xBD, 0xFD, 0xFC, 0x3C
XLS_START, XLS_PASSWORD = 0x809, 0x2F
LOCKED = "The workbook has a password. Remove it in Excel and save the file again."


@dataclass
class Extent:
    """The rectangle from A1 to the last value, and the text in it."""

    sheet: str = ""
    rows: int = 0
    columns: int = 0
    cells_elsewhere: int = 0  # in other sheets that are loaded with this one
    text: int = 0

    def reach(self, row: int, column: int) -> None:
        if row <= self.rows and column <= self.columns:
            return
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        limit = limits.excess(self.rows, self.columns, limits.SPARE_ROWS)
        if self.rows * self.columns + self.cells_elsewhere > limits.MAX_WORKBOOK_CELLS:
            limit = f"{limits.MAX_WORKBOOK_CELLS:,} cells in a workbook"
        if limit:
            raise DataError(
                f"Sheet {quote(self.sheet)} reaches cell {_column_letters(column)}{row}, past "
                f"the limit of {limit}. If that is a stray cell, delete it or copy the table to "
                "a new workbook. Otherwise save it as CSV, or keep fewer rows or columns."
            )

    def add_text(self, length: int) -> None:
        """Text is stored once but loaded for each cell that shows it."""
        self.text += length
        limits.check_unpacked(self.text)

    def next_sheet(self, name: str) -> None:
        self.cells_elsewhere += self.rows * self.columns
        self.sheet, self.rows, self.columns = name, 0, 0


def check_archive(archive: zipfile.ZipFile) -> None:
    """Check the size that the parts claim, then the size that they have."""
    limits.check_unpacked(sum(part.file_size for part in archive.infolist()))
    size = 0
    for part in map(copy.copy, archive.infolist()):
        part.file_size = 2 * limits.MAX_UNPACKED_BYTES  # or zipfile would stop at the claim
        with archive.open(part) as stream:
            while block := stream.read(limits.MEGABYTE):
                size += len(block)
                limits.check_unpacked(size)


class XlsxSheets:
    """Calamine loads an .xlsx sheet by sheet, so each is checked when it is wanted."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        links = self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link["Id"]: link["Target"].lower().lstrip("/") for link in links}
        self.paths = {
            sheet["name"]: "xl/" + targets[sheet["id"]].removeprefix("xl/")
            for sheet in self._elements("xl/workbook.xml", "sheet")
        }
        self.text_lengths = self._text_lengths()

    def check(self, sheet: str) -> None:
        extent, parser = Extent(sheet), _parser()
        columns: dict[str, int] = {}
        row = column = 0
        shared = False

        def start(tag: str, attributes: Attributes) -> None:
            nonlocal row, column, shared
            if ":" in tag:
                tag = _local(tag)
            if tag == "c":
                shared = attributes.get("t") == "s"
                column += 1
                if reference := attributes.get("r"):
                    letters = reference.rstrip("0123456789")
                    if letters not in columns:
                        columns[letters] = _column_number(letters)
                    row, column = int(reference[len(letters) :]), columns[letters]
            elif tag in ("v", "is"):
                if row > extent.rows or column > extent.columns:
                    extent.reach(row, column)
            elif tag == "row":
                row, column = int(attributes.get("r", row + 1)), 0

        def look_up(index: str) -> None:
            if shared and index.isdecimal():
                extent.add_text(self.text_lengths[int(index)])

        parser.StartElementHandler, parser.CharacterDataHandler = start, look_up
        self._parse(parser, self.paths[sheet])

    def _text_lengths(self) -> list[int]:
        lengths, parser = [0], _parser()

        def end(tag: str) -> None:
            if _local(tag) == "si":
                lengths.append(0)
                limits.check_shape(len(lengths) // limits.MAX_COLUMNS, limits.MAX_COLUMNS)

        def text(piece: str) -> None:
            lengths[-1] += len(piece.encode())

        parser.EndElementHandler, parser.CharacterDataHandler = end, text
        if "xl/sharedstrings.xml" in self.parts:
            self._parse(parser, "xl/sharedstrings.xml")
        return lengths

    def _elements(self, path: str, wanted: str) -> list[Attributes]:
        found, parser = [], _parser()

        def start(tag: str, attributes: Attributes) -> None:
            if _local(tag) == wanted:
                found.append({_local(name): value for name, value in attributes.items()})

        parser.StartElementHandler = start
        self._parse(parser, path)
        return found

    def _parse(self, parser: expat.XMLParserType, path: str) -> None:
        with self.archive.open(self.parts[path]) as stream:
            _feed(parser, stream)


def check_ods(archive: zipfile.ZipFile) -> None:
    """In .ods one element can stand for a million rows, and all sheets are loaded at once."""
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise DataError(LOCKED)
    extent, parser = Extent(), _parser()
    row = column = 0
    row_repeats = copies = 1

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal row, column, row_repeats, copies
        if tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            column, copies = column + repeats, repeats * row_repeats
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                extent.reach(row, column)
                extent.add_text(copies * len(attributes.get("office:string-value", "")))
        elif tag == "table:table-row":
            row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            row, column = row + row_repeats, 0
        elif tag == "text:s":
            extent.add_text(copies * abs(int(attributes.get("text:c", 1))))
        elif tag == "table:table":
            extent.next_sheet(attributes.get("table:name", ""))
            row = 0

    parser.StartElementHandler = start
    parser.CharacterDataHandler = lambda text: extent.add_text(copies * len(text.strip("\n\t ")))
    with archive.open("content.xml") as stream:
        _feed(parser, stream)


def check_xls(data: bytes) -> None:
    """All sheets of an .xls are loaded at once."""
    with olefile.OleFileIO(io.BytesIO(data)) as ole:
        if ole.exists("EncryptedPackage"):
            raise DataError(LOCKED)
        stream = ole.openstream("Workbook" if ole.exists("Workbook") else "Book").read()
    extent, sheets = Extent(), 0
    text_blocks: list[bytes] = []
    shown: Counter[int] = Counter()
    for record, body in _xls_records(stream):
        if record in XLS_CELLS:
            row, column = struct.unpack_from("<HH", body)
            extent.reach(row + 1, column + ((len(body) - 6) // 6 if record == XLS_RUN else 1))
            if record == XLS_SHARED_CELL:
                shown[int.from_bytes(body[6:10], "little")] += 1
        elif record == XLS_START:
            extent.next_sheet(f"number {sheets}")  # the first block is the workbook's own
            sheets += 1
        elif record == XLS_TEXTS or (record == XLS_CONTINUE and text_blocks and sheets == 1):
            text_blocks.append(body)
        elif record == XLS_PASSWORD:
            raise DataError(LOCKED)
    # The range goes first, since other records may continue after the last text.
    lengths = zip(range(max(shown, default=-1) + 1), _xls_text_lengths(text_blocks), strict=False)
    extent.add_text(sum(shown[index] * length for index, length in lengths))


def _xls_records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + 4 <= len(stream):
        record, length = struct.unpack_from("<HH", stream, position)
        position += 4 + length
        yield record, stream[position - length : position]


def _xls_text_lengths(blocks: list[bytes]) -> Iterator[int]:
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


def _parser() -> expat.XMLParserType:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    return parser


def _feed(parser: expat.XMLParserType, stream: IO[bytes]) -> None:
    while block := stream.read(limits.MEGABYTE):
        parser.Parse(block, False)
    parser.Parse(b"", True)


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (_column_letters(before) if before else "") + chr(65 + last)
