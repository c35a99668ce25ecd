"""Measuring an .xlsx sheet, and choosing where to divide it."""

import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from dtengine.runtime.threads import parallel_map
from dtengine.tables import limits
from dtengine.tables.formats.workbooks import xlsx_cells
from dtengine.tables.formats.workbooks.extent import Extent, Tally
from dtengine.tables.formats.workbooks.xlsx_cells import (
    NO_VALUE,
    NUMBER,
    OTHER_VALUE,
    SHARED,
    TEXT_RESULT,
)

# A smaller sheet is walked by Python in less time than compiling takes.
WORTH_COMPILING = limits.MEGABYTE
SCAN_BYTES = 4 * limits.MEGABYTE
LONGEST_ROW = 100 * limits.MEGABYTE
# Calamine reads the shared texts again for each piece, so pieces should not be much smaller.
PIECE_BYTES = 50 * limits.MEGABYTE
PIECE_CELLS = 4_000_000
DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


class Survey:
    def __init__(self, sheet: str, text_lengths: np.ndarray, code_widths: np.ndarray) -> None:
        self.extent, self.text_lengths = Extent(sheet), text_lengths
        self.code_widths = code_widths  # by style, with a last one for any other
        self.n_formulas, self.zeros = 0, Tally()  # formulas whose saved result is 0
        self.starts = [(0, 0)]  # of each piece: its first byte, and the number of the row above
        self._top = 0  # the last piece's first row that has a value

    def walk(self, stream: IO[bytes], size: int) -> None:
        """Raises a DataError at the first sign that the sheet is past a limit."""
        if size > limits.MAX_UNPACKED_BYTES:
            self._check_declared(stream.read(SCAN_BYTES))
            stream.seek(0)
        for cells, end, last_row in _batches(stream, size):
            self._count_formulas(cells[cells["has_formula"]])
            if (empty := cells["value"] == NO_VALUE).any():
                cells = cells[~empty]
            if len(cells):
                self._measure(cells)
                self._find_codes(cells)
                self._divide(cells)
            if end - self.starts[-1][0] > PIECE_BYTES:
                self.starts.append((end, last_row))
                self._top = 0

    def _check_declared(self, head: bytes) -> None:
        """Formatted empty cells count here, so it is believed only of a sheet that is huge."""
        if declared := DIMENSION.search(head):
            column = sum((code - 64) * 26**place for place, code in enumerate(declared[1][::-1]))
            Extent(self.extent.sheet).reach(int(declared[2]), column)

    def _count_formulas(self, cells: np.ndarray) -> None:
        self.n_formulas += len(cells)
        # A result of "" is saved as text without a value.
        unsaved = cells[(cells["value"] == NO_VALUE) & (cells["type"] != TEXT_RESULT)]
        zeros = cells[cells["value"] == 0]
        for tally, found in ((self.extent.uncalculated, unsaved), (self.zeros, zeros)):
            if len(found):
                tally.add(int(found["row"][0]), int(found["column"][0]), len(found))

    def _measure(self, cells: np.ndarray) -> None:
        lowest = len(cells) - 1 - cells["row"][::-1].argmax()
        for cell in cells[sorted([lowest, cells["column"].argmax()])]:
            self.extent.reach(int(cell["row"]), int(cell["column"]))
        shown = cells["value"][cells["type"] == SHARED]
        if (unclear := shown == OTHER_VALUE).any():
            shown[unclear] = self.text_lengths.argmax()
        written = cells["n_bytes"][(cells["type"] != 0) & (cells["type"] != NUMBER)]
        self.extent.add_text(int(self.text_lengths[shown].sum() + written.sum()))

    def _find_codes(self, cells: np.ndarray) -> None:
        """Numbers that their format shows with leading zeros."""
        if self.code_widths.any():
            widths = self.code_widths.take(cells["style"], mode="clip")
            is_padded = np.isin(cells["type"], (0, NUMBER)) & (widths > 0)
            is_padded &= (cells["value"] >= 0) & (cells["value"] < 10.0 ** (widths - 1))
            columns, first = np.unique(cells["column"][is_padded], return_index=True)
            found = zip((columns - 1).tolist(), widths[is_padded][first].tolist(), strict=True)
            self.extent.code_widths = dict(found) | self.extent.code_widths

    def _divide(self, cells: np.ndarray) -> None:
        """Start a piece at each row that would give the last one too large a rectangle."""
        self._top = self._top or int(cells["row"][0])
        while True:
            is_past = cells["row"] > self._top + PIECE_CELLS // self.extent.columns
            is_past &= cells["row_start"] > self.starts[-1][0]
            if not is_past.any():
                return
            first = cells[is_past.argmax()]
            self.starts.append((int(first["row_start"]), int(first["rows_above"])))
            self._top = int(first["row"])


def _batches(stream: IO[bytes], size: int) -> Iterator[tuple[np.ndarray, int, int]]:
    """The cells of some whole rows, the byte after those rows, and the number of the last."""
    kernel: Any = xlsx_cells.find_cells
    find_cells = kernel if size > WORTH_COMPILING else kernel.py_func
    xml, offset, row = stream.read(SCAN_BYTES), 0, 0

    def scan() -> tuple[np.ndarray, int, int]:
        cells = np.empty(len(xml) // xlsx_cells.SHORTEST_CELL + 1, xlsx_cells.CELL)
        count, used, last_row = find_cells(xml, row, cells, np.empty(xlsx_cells.DEEPEST, np.int64))
        if count == xlsx_cells.MALFORMED or len(xml) - used > LONGEST_ROW:
            raise ValueError("not the XML of a sheet")
        cells["row_start"][:count] += offset
        return cells[:count], used, last_row

    def read() -> bytes:
        return stream.read(max(SCAN_BYTES, len(xml) // 2))

    block = b" "
    while block:
        steps: list[Any] = [read, scan]
        block, (cells, used, row) = parallel_map(lambda step: step(), steps, len(xml) // 10)
        xml, offset = xml[used:] + block, offset + used
        yield cells, offset, row
    xml += b"</row>"  # calamine also takes cells from a row that never ends
    if len(scan()[0]):
        raise ValueError("cells outside the rows")
