"""Quotation marks and spaces in separated text, where Arrow alone would misread them.

The patterns run in Arrow's RE2, since Python's `re.sub` takes gigabytes for a long file.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.grid import Grid, to_mask
from dtengine.tables.model import ReaderFindings

QUOTED = r'"(?:[^"]|"")*"'


def with_single_spaces(data: bytes) -> bytes:
    """One space between cells, and none around a row."""
    data = data.replace(b"\t", b" ").replace("\u3000".encode(), b" ")
    return _replace(data, rf"(?m)^ *({QUOTED})| +(\r?$)|^ +|( ) *({QUOTED})|( ) +", r"\1\2\3\4\5")


def without_backslashes(data: bytes, separator: str) -> bytes:
    """MySQL and R write \\" for a mark in a quoted cell. A path may end so too, in sound CSV."""
    if b"\\" not in data or b'\\"' not in data:  # one byte is found many times as fast as two
        return data
    if separator != " " and not _unsound_rest(_unpadded(data, separator), separator):
        return data
    return _replace(data, r'\\(\\)|\\(")', r"\1\2\2")


def with_sound_quotes(data: bytes, separator: str) -> bytes:
    """Removes spaces before quoted cells, and refuses a quotation that is never closed.

    Arrow sees no quoted cell after a space, and lets an open one swallow the rows below.
    """
    if b'"' not in data or not _unsound_rest(data, separator):
        return data
    data = _unpadded(data, separator)
    if rest := _unsound_rest(data, separator):
        raise DataError(
            _(
                "A quotation mark on line {line} is never closed. Remove it or close it. If the "
                "file was cut off, save it again.",
                line=data.count(b"\n") - rest.count(b"\n") + 1,
            )
        )
    return data


def with_one_line_per_row(data: bytes, separator: str) -> bytes:
    """The text with its quoted cells emptied, so that no row has a line break in it."""
    return _replace(data, rf"(^|[{_ends(separator)}]){QUOTED}", r'\1""') if b'"' in data else data


def check_swallowed(grid: Grid, separator: str, findings: ReaderFindings) -> None:
    """Warns where two stray quotation marks may have made one cell of the rows between them."""
    width = len(grid.columns)
    for position, column in enumerate(grid.columns if width > 1 else []):
        found = np.flatnonzero(to_mask(pc.match_substring(column, "\n")))[:20]
        cells = (column[place].as_py() for place in found)
        shapes = [[line.count(separator) for line in cell.split("\n")] for cell in cells]
        if shapes and all(
            shape == [width - 1 - position, *[width - 1] * (len(shape) - 2), position]
            for shape in shapes
        ):
            text = _(
                "A quoted cell in row {row} runs over {lines} lines that look like rows. If they "
                "are, remove the quotation marks around them.",
                row=grid.rows[found[0]],
                lines=f"{len(shapes[0]):,}",
            )
            findings.warn("shape", text)


def _unpadded(data: bytes, separator: str) -> bytes:
    return _replace(data, rf"(^|[{_ends(separator)}]) *({QUOTED})", r"\1\2")


def _unsound_rest(data: bytes, separator: str) -> bytes:
    """The text from the first badly quoted cell onwards. Empty if there is none."""
    ends = _ends(separator)
    cells = (
        rf"{QUOTED} *\r?",
        rf'"(?:\\*[^"\\\n]|"")*"[^"{ends}][^{ends}]*',  # one that only starts with a quotation
        rf' *(?:[^" {ends}][^{ends}]*)?',  # a plain one, which may hold marks, as in 5'11"
    )
    return _replace(data, rf"^(?:(?:{'|'.join(cells)})[{ends}])*", "")


def _ends(separator: str) -> str:
    return rf"\x{ord(separator):02x}\n"


def _replace(data: bytes, pattern: str, replacement: str) -> bytes:
    return pc.replace_substring_regex(pa.scalar(data), pattern, replacement).as_py()
