"""The cells of separated text.

The file is divided into blocks of whole rows. Arrow splits those whose rows are all alike, and
Python, which is some twenty times slower, the first rows and any other block.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, pairwise
from statistics import mode
from typing import IO

import numpy as np

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.threads import parallel_map
from dtengine.tables import buffers, limits
from dtengine.tables.formats import quotes
from dtengine.tables.formats.regular import split_regular
from dtengine.tables.formats.separator import find_separator, split_lines
from dtengine.tables.grid import Grid, grid_from_rows, stack
from dtengine.tables.model import Findings

BLANK = b" \t\r\n,;"
# Titles and footnotes get small blocks of their own, so that they do not slow a large one.
HEAD_ROWS = TAIL_LINES = 30
BLOCK_BYTES = 4_000_000
BLOCK_BYTES_PER_COLUMN = 10_000
LONGEST_LINE = 10_000_000
SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t\r ]*(?=\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    grid: Grid  # numbered from the block's start
    n_rows: int  # blank ones included


def read_delimited(data: memoryview, separator: str | None, findings: Findings) -> tuple[Grid, str]:
    """The cells of `plain_lines`, and the separator between them."""
    if declared := SEPARATOR_LINE.match(data):
        separator = separator or declared[1].decode()
        data = data[declared.end() :]  # its line end stays, and so do the row numbers
    separator = separator or find_separator(data)
    if separator == " ":
        data = memoryview(bytes(data).replace(b"\t", b" ").replace("\u3000".encode(), b" "))
    data = _without_spare_columns(_without_filler(data), separator)
    try:
        blocks, n_lines = _split(data, separator)
    except csv.Error as error:
        quotes.check_closed(data, 0, len(data), separator)
        raise DataError(
            _(
                "A cell is longer than {limit} characters. Check the separator, or remove the "
                "column of long texts.",
                limit=f"{csv.field_size_limit():,}",
            )
        ) from error
    _check_size(blocks)
    above = accumulate(block.n_rows for block in blocks)
    for block, n_rows in zip(blocks[1:], above, strict=False):
        block.grid.rows[:] += n_rows
    grid = stack([block.grid for block in blocks])
    if sum(block.n_rows for block in blocks) < n_lines + (data[-1:] != b"\n"):
        quotes.check_swallowed(grid, separator, findings)
    return grid, separator


def rows_of_empty_cells(data: memoryview, separator: str) -> list[int]:
    """The numbers of the rows that have cells, but nothing in them. An empty line has none."""
    data = _without_filler(data)
    if not re.search(rb'\n(?:[" ]|%b)++\r?(?:\n|$)' % re.escape(separator.encode()), data):
        return []
    rows = enumerate(_rows(buffers.as_stream(data), separator), start=1)
    return [number for number, row in rows if row and not "".join(row).strip()]


def _without_filler(data: memoryview) -> memoryview:
    """Excel can add a million rows of bare separators, which should not count as cells."""
    if bytes(data[-10_000:]).strip(BLANK):
        return data
    copy = bytes(data)
    return data[: copy.find(b"\n", len(copy.rstrip(BLANK))) + 1] or data


def _without_spare_columns(data: memoryview, separator: str) -> memoryview:
    """Excel can also fill each row with separators, up to its 16,384th column."""
    lines, mark = bytes(data[:200_000]).splitlines()[:10], separator.encode()
    spare = min((len(line) - len(line.rstrip(mark)) for line in lines if line), default=0)
    if spare < limits.MAX_COLUMNS // 2 or len(mark) > 1:
        return data
    ending = mark * spare
    text = bytes(data).replace(ending + b"\r", b"\r").replace(ending + b"\n", b"\n")
    return memoryview(text.removesuffix(ending))


def _split(data: memoryview, separator: str) -> tuple[list[Block], int]:
    """The blocks, and the number of line ends."""
    stream = buffers.as_stream(data)
    head = list(islice(_rows(stream, separator), HEAD_ROWS))
    start = stream.tell()
    quotes.check_closed(data, 0, start, separator)
    blocks = [_gather(head)]
    n_lines = buffers.count(data[:start], "\n")
    if start == len(data):
        return blocks, n_lines

    usual = [row for row in head[HEAD_ROWS // 2 :] if row] or [[""]]
    width = mode(map(len, usual))
    tail = max(start, buffers.start_of_last(TAIL_LINES, data) - 1)
    places = [*range(start, tail + 1, max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * width)), tail]
    marks, lines = _count_marks_and_lines(_divided(data, places))
    n_lines += sum(lines)
    starts = quotes.row_starts(data, places, marks)
    texts = _divided(data, starts)
    if limits.excess(n_rows := n_lines // 4, width - 1, limits.SPARE_ROWS):
        # Blank rows take memory until they are dropped, so only three in four may be blank.
        n_rows = sum(map(quotes.count_rows, texts)) // 4 if any(marks) else n_rows
        limits.check_shape(n_rows, width - 1, limits.SPARE_ROWS)
    regular = _split_with_arrow(texts, separator, width, any(marks))
    trails = not any(row[-1].strip() for row in usual if len(row) == width)
    _check_rows_ahead(texts, regular, separator, width - trails)

    for edge, text, block in zip(starts, texts, regular, strict=True):
        if block is None and quotes.first_open(text, separator) is not None:
            quotes.check_closed(data, edge, len(data), separator)
            # Every mark is closed after all, so the block ended inside a cell.
            return [*blocks, _gather(_rows(buffers.as_stream(data[edge:]), separator))], n_lines
        blocks.append(block or _gather(_rows(buffers.as_stream(text), separator)))
        _check_size(blocks)
    return blocks, n_lines


def _divided(data: memoryview, starts: list[int]) -> list[memoryview]:
    return [data[first:last] for first, last in pairwise([*starts, len(data)])]


def _count_marks_and_lines(texts: list[memoryview]) -> list[list[int]]:
    def count(text: memoryview) -> list[int]:
        return [buffers.count(text, '"'), buffers.count(text, "\n")]

    return np.transpose(parallel_map(count, texts, sum(map(len, texts)) // 100)).tolist()


def _check_rows_ahead(
    texts: list[memoryview], regular: list[Block | None], separator: str, width: int
) -> None:
    """Refuse a long table before Python starts on it."""
    done = sum(len(block.grid) for block in regular if block)
    left = [text for text, block in zip(texts, regular, strict=True) if block is None]
    if limits.excess(done + sum(buffers.count(text, "\n") for text in left), width):
        rows = parallel_map(partial(quotes.count_filled_rows, separator), left, sum(map(len, left)))
        limits.check_shape(done + sum(rows), width, limits.SPARE_ROWS)


def _check_size(blocks: list[Block]) -> None:
    width = max(len(block.grid.columns) for block in blocks) - 1  # a separator may trail
    limits.check_shape(sum(len(block.grid) for block in blocks), width, limits.SPARE_ROWS)


def _split_with_arrow(
    texts: list[memoryview], separator: str, width: int, has_quotes: bool
) -> list[Block | None]:
    """None for each block that Arrow cannot split as Python would."""
    finished: list[Block] = []

    def split(text: memoryview) -> Block | None:
        table = split_regular(text, separator, width, has_quotes)
        if table is None:
            return None
        grid = Grid(table.columns, np.arange(1, len(table) + 1, dtype=np.int32))
        finished.append(block := Block(grid.without(grid.blank_rows()), len(table)))
        _check_size(finished)
        return block

    return parallel_map(split, texts, sum(map(len, texts)) // 10)


def _gather(rows: Iterable[list[str]]) -> Block:
    n_rows = 0
    grid = grid_from_rows((n_rows := n_rows + 1, row) for row in rows)
    return Block(grid, n_rows)


def _rows(stream: IO[bytes], separator: str) -> Iterator[list[str]]:
    return split_lines(_lines(stream), separator)


def _lines(stream: IO[bytes]) -> Iterator[str]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise DataError(
                _(
                    "A line is longer than {limit} bytes. A table has one row on each line, and "
                    "at most {columns} columns.",
                    limit=f"{LONGEST_LINE:,}",
                    columns=f"{limits.MAX_COLUMNS:,}",
                )
            )
        yield line.decode()
