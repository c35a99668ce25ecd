"""Separated text: its encoding, its separator and its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from dtengine.errors import DataError
from dtengine.tables import limits
from dtengine.tables.grid import Grid, grid_from_rows, stack
from dtengine.tables.model import Findings

# What spreadsheets write. Fewer candidates make fewer mistakes on a short file.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1252"),
)
SURE_ENOUGH = 0.05
# In order of preference: commas and spaces are the likeliest to stand inside a value.
SEPARATORS = "\t;|,，； "
HEAD_ROWS = 200
HEAD_BYTES = 1_000_000
LONGEST_LINE = 10_000_000
SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)


def decode(data: bytes, encoding: str | None, findings: Findings) -> tuple[str, str]:
    """The text and its encoding."""
    if encoding is None:
        guess = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)
        encoding = guess["encoding"]
        if encoding is None:
            raise DataError(
                "The file holds binary data, not a table. Save the table as CSV or Excel. "
                "If it is text with control characters in it, choose its encoding."
            )
        if guess["confidence"] < SURE_ENOUGH:
            findings.warn(
                "encoding",
                f"The encoding {encoding} is a weak guess. If letters look wrong, choose the "
                "encoding (gb18030 for Chinese Excel) or save the file as UTF-8.",
            )
    try:
        return data.decode(encoding), encoding
    except LookupError as error:
        raise DataError(f"There is no encoding {encoding!r}. Try utf-8 or gb18030.") from error
    except UnicodeError as error:
        raise DataError(
            f"The file is not {encoding} text throughout, or was cut off. "
            "Choose another encoding, or save it again as UTF-8."
        ) from error


def plain_lines(text: str) -> bytes:
    """Text as UTF-8 with one kind of line end."""
    data = text.removeprefix("\ufeff").encode(errors="replace")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_delimited(data: bytes, separator: str | None) -> tuple[Grid, str]:
    """The cells of `plain_lines`, and the separator between them."""
    if declared := SEPARATOR_LINE.match(data):
        separator = separator or declared[1].decode()
        data = data[declared.end() :]  # its line end stays, and so do the row numbers
    separator = separator or _find_separator(data)
    if separator == " ":
        data = data.replace(b"\t", b" ")
    # Excel can add a million rows of bare separators, which should not count as cells.
    end = data.find(b"\n", len(data.rstrip(b" \t\n,;")))
    if 0 <= end < len(data) - 1:
        data = data[: end + 1]
    try:
        grid = _split(data, separator)
    except csv.Error as error:
        _check_quotes(data, separator, 0)
        raise DataError(
            f"A cell is longer than {csv.field_size_limit():,} characters. "
            "Check the separator, or remove the column of long texts."
        ) from error
    last_line = data.rfind(b"\n", 0, -1) + 1
    if b'"' in data:
        one_line_each = grid.rows[-1:].sum() == data.count(b"\n", 0, last_line) + 1
        _check_quotes(data, separator, last_line if one_line_each else 0)
    return grid, separator


def _find_separator(data: bytes) -> str:
    """The separator that gives the most rows the same number of cells."""
    head = data[:HEAD_BYTES].decode(errors="ignore").split("\n")[:HEAD_ROWS]
    lines = [line[:100_000].strip(" ") for line in head if line.strip() and line[0] != "#"]
    if len(lines) > 1 and _one_column_of_numbers(lines):
        return ";"
    scores = {separator: _regularity(lines, separator) for separator in SEPARATORS}
    aligned = sum(bool(re.search(r"\d {2,}-?\d", line)) for line in lines) > len(lines) / 2
    if aligned and scores[" "] >= scores["\t"]:
        scores["\t"] = 0  # a tab among columns that spaces line up
    if scores[" "] < 0.6:
        scores[" "] = 0  # words of one column
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _one_column_of_numbers(lines: list[str]) -> bool:
    """Whether the commas below a lone name are decimal commas."""
    lone_name = not re.search(r"[,;|\t]", lines[0])
    numbers = all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:])
    return lone_name and numbers


def _regularity(lines: list[str], separator: str) -> float:
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]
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
        lines = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _lines(stream: io.BytesIO) -> Iterator[str]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"A line is longer than {LONGEST_LINE:,} bytes. A table has one row on each "
                f"line, and at most {limits.MAX_COLUMNS:,} columns."
            )
        yield line.decode()


def _split(data: bytes, separator: str) -> Grid:
    """Python reads the irregular top of a file. Arrow reads the rest if that is regular."""
    stream = io.BytesIO(data)
    rows = enumerate(_rows(_lines(stream), separator), start=1)
    head = grid_from_rows(islice(rows, HEAD_ROWS))
    start = stream.tell()
    if start == len(data):
        return head
    if len(head) and _suits_arrow(data, separator):
        width = sum(column[-1].is_valid for column in head.columns)
        try:
            return stack([head, _split_regular(pa.py_buffer(data)[start:], separator, width)])
        except pa.ArrowInvalid:
            pass  # rows differ in length, which Arrow cannot represent
    rest = grid_from_rows(rows)
    width = max(len(head.columns), len(rest.columns))
    limits.check_shape(len(head) + len(rest), width - 1, limits.SPARE_ROWS)
    return stack([head, rest])


def _suits_arrow(data: bytes, separator: str) -> bool:
    """Arrow takes a separator of one byte, and does not skip spaces before a cell."""
    if separator == " ":
        return b"  " not in data and b"\n " not in data
    spaced_quote = b'"' in data and f'{separator} "'.encode() in data
    return separator.isascii() and not spaced_quote


def _split_regular(data: pa.Buffer, separator: str, width: int) -> Grid:
    names = [str(position) for position in range(width)]
    reader = pyarrow.csv.open_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=8 * limits.MEGABYTE),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        ),
    )
    parts, seen, kept = [], HEAD_ROWS, 0
    for batch in reader:
        columns = [pa.chunked_array([column]) for column in batch.columns]
        part = Grid(columns, np.arange(len(batch)) + seen + 1)
        parts.append(part.without(part.blank_rows()))
        seen, kept = seen + len(batch), kept + len(parts[-1])
        limits.check_shape(kept, width - 1, limits.SPARE_ROWS)
    return stack(parts)


def _check_quotes(data: bytes, separator: str, start: int) -> None:
    """Refuse a stray quotation mark, which would swallow the rows below it."""
    edge = re.escape(separator.encode()) + rb"\n"
    sound = re.compile(
        rb'(?:[^" ]++'
        rb'|(?<![^%b]) *+"(?:[^"]++|"")*+" *+(?![^%b])'  # a quoted cell
        rb'|(?<=[^%b]) *+"'  # a mark inside a cell, as in 5'11"
        rb'| *+"[^"\n]*+"'  # a cell that starts with a quotation
        rb'| ++(?!"))*+' % (edge, edge, edge)
    ).match(data, start)
    if sound and sound.end() < len(data):
        line = data.count(b"\n", 0, sound.end()) + 1
        raise DataError(
            f"A quotation mark on line {line:,} is never closed. "
            "Remove it or close it. If the file was cut off, save it again."
        )
