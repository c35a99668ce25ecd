"""Splits CSV and other separated text into a grid of cells, with Arrow's CSV reader.

`separator`, `quotes` and `single_quotes` first put the text in a form that Arrow reads correctly.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.formats import quotes, single_quotes
from dtengine.tables.formats.separator import find_separator, usual_width
from dtengine.tables.grid import Grid, stack
from dtengine.tables.model import ReaderFindings

BLANK = b" \t\r\n,;"
SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t\r ]*(?=\n)', re.IGNORECASE)
LONGEST_ROW = 10 * limits.MEGABYTE


class SeparatedText:
    """The output of `plain_lines`, made ready for Arrow. Every row keeps its number."""

    def __init__(self, data: bytes, separator: str | None, is_verbatim: bool = False) -> None:
        if declared := SEPARATOR_LINE.match(data):
            separator = separator or declared[1].decode()
            data = data[declared.end() :]
        self.separator = self.delimiter = separator or find_separator(data)
        if not "\0" < self.separator < "\x80":  # Arrow takes one byte, so a spare one stands in
            self.delimiter = chr(min(b"\x1c\x1d\x1e\x1f", key=data.count))
            data = data.replace(self.separator.encode(), self.delimiter.encode())
        data = _without_filler(data if data.endswith(b"\n") else data + b"\n", self.delimiter)
        if not is_verbatim:
            data = single_quotes.as_double_quotes(data, self.delimiter)
        data = quotes.without_backslashes(data, self.delimiter)
        if self.separator == " ":
            data = quotes.with_single_spaces(data)
        self.data = quotes.with_sound_quotes(data, self.delimiter)

    def split(self, findings: ReaderFindings) -> Grid:
        width, n_lines = usual_width(self.data, self.delimiter), self.data.count(b"\n")
        # Blank rows take memory until they are dropped, so only three in four may be blank.
        if limits.excess(n_lines // 4, width - 1, limits.SPARE_ROWS):
            n_rows = quotes.with_one_line_per_row(self.data, self.delimiter).count(b"\n")
            limits.check_shape(n_rows // 4, width - 1, limits.SPARE_ROWS)
        grid = _stack_in_order(self._rows_by_width(width))
        if self.delimiter != self.separator:
            columns = [
                pc.replace_substring(c, self.delimiter, self.separator) for c in grid.columns
            ]
            grid = Grid(columns, grid.rows)
        if len(grid) < n_lines:
            quotes.check_swallowed(grid, self.separator, findings)
        return grid

    def rows_with_cells(self) -> list[int]:
        """The numbers of the rows, without those of empty lines."""
        lines = io.BytesIO(quotes.with_one_line_per_row(self.data, self.delimiter))
        return [number for number, line in enumerate(lines, start=1) if line.rstrip(b"\r\n")]

    def _rows_by_width(self, width: int) -> list[Grid]:
        """Arrow wants rows of one width, so titles and ragged rows get calls of their own."""
        aside: dict[int, dict[int, str]] = defaultdict(dict)
        skipped: list[int] = []

        def set_aside(row: csv.InvalidRow) -> str:
            aside[row.actual_columns][row.number] = row.text
            skipped.append(row.number)
            is_past = limits.excess(len(skipped), row.actual_columns - 1, limits.SPARE_ROWS)
            return "error" if is_past else "skip"

        try:
            table = self._read(self.data, width, set_aside)
            numbers = np.arange(1, len(table) + len(skipped) + 1)
            parts = [Grid(table.columns, np.delete(numbers, np.array(skipped, int) - 1))]
            for other, rows in aside.items():
                # After an empty line, Arrow takes nothing for a byte-order mark.
                table = self._read("\n".join(["", *rows.values(), ""]).encode(), other)
                parts.append(Grid(table[1:].columns, np.array(list(rows))))
        except pa.ArrowInvalid as error:
            limits.check_shape(len(skipped), max(aside, default=1) - 1, limits.SPARE_ROWS)
            text = _(
                "A row is longer than {n} MB. A table has one row on each line.",
                n=LONGEST_ROW // limits.MEGABYTE,
            )
            raise DataError(text) from error
        return parts

    def _read(
        self, data: bytes, width: int, set_aside: Callable[..., str] | None = None
    ) -> pa.Table:
        names = [str(position) for position in range(width)]
        return csv.read_csv(
            pa.BufferReader(data),
            # On several threads, rows would have no numbers.
            csv.ReadOptions(column_names=names, block_size=LONGEST_ROW, use_threads=False),
            csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )


def _without_filler(data: bytes, delimiter: str) -> bytes:
    """Removes the bare separators that Excel can add below and to the right of a table."""
    if not data[-10_000:].strip(BLANK):
        data = data[: data.find(b"\n", len(data.rstrip(BLANK))) + 1]
    lines, mark = data[:200_000].splitlines()[:10], delimiter.encode()
    spare = min((len(line) - len(line.rstrip(mark)) for line in lines if line), default=0)
    if spare < limits.MAX_COLUMNS // 2:
        return data
    return data.replace(mark * spare + b"\r", b"\r").replace(mark * spare + b"\n", b"\n")


def _stack_in_order(parts: list[Grid]) -> Grid:
    parts = [filled for part in parts if len(filled := part.without(part.blank_rows()))]
    grid = stack(parts)
    limits.check_shape(len(grid), len(grid.columns) - 1, limits.SPARE_ROWS)  # a separator may trail
    if len(parts) < 2:
        return grid
    order = np.argsort(grid.rows)
    return Grid([column.take(order) for column in grid.columns], grid.rows[order])
