"""Separated text: its separator and its cells."""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dtengine.errors import DataError
from dtengine.tables import buffers, limits
from dtengine.tables.grid import Grid, grid_from_rows, stack

# In order of preference: commas and spaces are the likeliest to stand inside a value.
SEPARATORS = "\t;|,，； "
BLANK = b" \t\r\n,;"
HEAD_ROWS = 200
TAIL_LINES = 30
HEAD_BYTES = 1_000_000
LONGEST_LINE = 10_000_000
SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t\r ]*(?=\n)', re.IGNORECASE)


def read_delimited(data: memoryview, separator: str | None) -> tuple[Grid, str]:
    """The cells of `plain_lines`, and the separator between them."""
    if declared := SEPARATOR_LINE.match(data):
        separator = separator or declared[1].decode()
        data = data[declared.end() :]  # its line end stays, and so do the row numbers
    separator = separator or _find_separator(data)
    if separator == " ":
        data = memoryview(bytes(data).replace(b"\t", b" ").replace("\u3000".encode(), b" "))
    data = _without_filler(data)
    lines = buffers.count(data, "\n") + (data[-1:] != b"\n")
    try:
        grid = _split(data, separator, lines)
    except csv.Error as error:
        _check_quotes(data, separator, 0)
        raise DataError(
            f"A cell is longer than {csv.field_size_limit():,} characters. "
            "Check the separator, or remove the column of long texts."
        ) from error
    if len(grid) and grid.rows[-1] == lines:  # no cell spans lines, so only the last is in doubt
        _check_quotes(data, separator, _start_of_last(1, data))
    elif buffers.count(data, '"'):
        _check_quotes(data, separator, 0)
    return grid, separator


def rows_of_empty_cells(data: memoryview, separator: str) -> list[int]:
    """The numbers of the rows that have cells, but nothing in them. An empty line has none."""
    data = _without_filler(data)
    if not re.search(rb'\n(?:[" ]|%b)++\r?(?:\n|$)' % re.escape(separator.encode()), data):
        return []
    rows = enumerate(_rows(_lines(buffers.as_stream(data)), separator), start=1)
    return [number for number, row in rows if row and not "".join(row).strip()]


def _without_filler(data: memoryview) -> memoryview:
    """Excel can add a million rows of bare separators, which should not count as cells."""
    if bytes(data[-10_000:]).strip(BLANK):
        return data
    copy = bytes(data)
    return data[: copy.find(b"\n", len(copy.rstrip(BLANK))) + 1] or data


def _find_separator(data: memoryview) -> str:
    """The separator that gives the most rows the same number of cells."""
    head = str(data[:HEAD_BYTES], errors="ignore").split("\n", HEAD_ROWS)[:HEAD_ROWS]
    lines = [line[:100_000].strip(" \r") for line in head if line.strip() and line[0] != "#"]
    if len(lines) > 1 and _one_column_of_numbers(lines):
        return ";"
    scores = {separator: _regularity(lines, separator) for separator in SEPARATORS}
    aligned = sum(bool(re.search(r"\d {2,}-?\d", line)) for line in lines) > len(lines) / 2
    if aligned and scores[" "] >= scores["\t"]:
        scores["\t"] = 0  # a tab among columns that spaces line up
    if scores[" "] < 0.6 or _one_column_of_phrases(lines):
        scores[" "] = 0  # words of one column
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _one_column_of_numbers(lines: list[str]) -> bool:
    """Whether the commas below a lone name are decimal commas."""
    lone_name = not re.search(r"[,;|\t]", lines[0])
    numbers = all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:])
    return lone_name and numbers


def _one_column_of_phrases(lines: list[str]) -> bool:
    """Whether a lone name stands over values such as "New York" or a date with its time."""
    rows = [line.split() for line in lines]
    has_numbers = any(re.fullmatch(r"[-+]?[\d.,]+", word) for row in rows for word in row)
    return bool(rows) and len(rows[0]) == 1 and max(map(len, rows)) <= 2 and not has_numbers


def _regularity(lines: list[str], separator: str) -> float:
    if separator == " ":
        lines = [line.replace("\t", " ").replace("\u3000", " ") for line in lines]
    try:
        widths = [len(row) for row in _rows((line + "\n" for line in lines), separator)]
    except csv.Error:
        return 0
    split = Counter(width for width in widths if width > 1)
    if 4 * split.total() < len(widths) or not split:
        return 0
    regular = max(split.values())
    # Rows that leave out their last cells still speak for a separator, but not for spaces.
    ragged = 0 if separator == " " else split.total() - regular
    return (regular + ragged / 2) / len(widths)


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.rstrip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _lines(stream: io.BufferedReader) -> Iterator[str]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"A line is longer than {LONGEST_LINE:,} bytes. A table has one row on each "
                f"line, and at most {limits.MAX_COLUMNS:,} columns."
            )
        yield line.decode()


def _split(data: memoryview, separator: str, lines: int) -> Grid:
    """Python reads the top and bottom, with their titles and notes. Arrow reads the middle."""
    stream = buffers.as_stream(data)
    rows = _rows(_lines(stream), separator)
    parts = [grid_from_rows(enumerate(islice(rows, HEAD_ROWS), start=1))]
    done, start, end = HEAD_ROWS, stream.tell(), _start_of_tail(data)
    width = sum(column[-1].is_valid for column in parts[0].columns)
    # Blank lines and line breaks in cells make lines outnumber rows, but not by more than this.
    limits.check_shape(lines // 4, width - 1, limits.SPARE_ROWS)
    if width and start < end and _suits_arrow(data, start, separator):
        table = _split_regular(pa.py_buffer(data)[start:end], separator, width)
        if table is not None:
            middle = Grid(table.columns, np.arange(done + 1, done + 1 + len(table)))
            parts.append(middle.without(middle.blank_rows()))
            done += len(table)
            stream.seek(end)
    parts.append(grid_from_rows(enumerate(rows, start=done + 1)))
    width = max(len(part.columns) for part in parts)
    limits.check_shape(sum(map(len, parts)), width - 1, limits.SPARE_ROWS)
    return stack(parts)


def _start_of_tail(data: memoryview) -> int:
    """Where the last lines start, unless that is inside a quoted cell."""
    start = _start_of_last(TAIL_LINES, data)
    return len(data) if buffers.count(data[start:], '"') % 2 else start


def _start_of_last(n_lines: int, data: memoryview) -> int:
    """Fewer lines if they are very long, and 0 if even one is."""
    pieces = bytes(data[-HEAD_BYTES:-1]).rsplit(b"\n", n_lines)
    return len(data) - sum(len(line) + 1 for line in pieces[1:]) if pieces[1:] else 0


def _suits_arrow(data: memoryview, start: int, separator: str) -> bool:
    """Arrow takes a separator of one byte, and does not skip spaces before a cell."""
    if separator == " ":
        return not (buffers.holds(data, "  ") or buffers.holds(data, "\n "))
    return separator.isascii() and not buffers.holds(data[: start + HEAD_BYTES], f'{separator} "')


def _split_regular(data: pa.Buffer, separator: str, width: int) -> pa.Table | None:
    """None if the rows differ in length, which Arrow cannot represent."""
    names = [str(position) for position in range(width)]
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**22, 20_000 * width))
    as_text = pyarrow.csv.ConvertOptions(
        check_utf8=False, column_types=dict.fromkeys(names, pa.string())
    )
    for line_breaks in (False, True):  # allowing for them in cells is slower
        parsing = pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=line_breaks, ignore_empty_lines=False
        )
        with contextlib.suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text)
    return None


def _check_quotes(data: memoryview, separator: str, start: int) -> None:
    """Refuse a stray quotation mark, which would swallow the rows below it."""
    edge = re.escape(separator.encode()) + rb"\r\n"
    sound = re.compile(
        rb'(?:[^" ]++'
        rb'|(?<![^%b]) *+"(?:[^"]++|"")*+" *+(?![^%b])'  # a quoted cell
        rb'|(?<=[^%b]) *+"'  # a mark inside a cell, as in 5'11"
        rb'| *+"[^"\n]*+"'  # a cell that starts with a quotation
        rb'| ++(?!"))*+' % (edge, edge, edge)
    ).match(data, start)
    if sound and sound.end() < len(data):
        line = buffers.count(data[: sound.end()], "\n") + 1
        raise DataError(
            f"A quotation mark on line {line:,} is never closed. "
            "Remove it or close it. If the file was cut off, save it again."
        )
