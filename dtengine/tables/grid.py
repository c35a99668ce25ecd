"""The grid of cells that the reader's stages pass on: `formats/` makes it, `layout/` trims it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.model import ReadOptions, listing, quote
from dtengine.tables.spelling import PADDING

BATCH_CELLS = 100_000


@dataclass(frozen=True)
class Grid:
    """Columns of cells without blank rows, and the number that each row has in the file.

    In text, a null is a cell that a short row does not have, and "" is an empty one.
    """

    columns: list[pa.ChunkedArray]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def texts(self, start: int, stop: int) -> list[list[str]]:
        """Some rows as trimmed text."""
        columns = (column[start:stop].to_pylist() for column in self.columns)
        return [[(cell or "").strip(PADDING) for cell in row] for row in zip(*columns, strict=True)]

    def between(self, start: int, stop: int | None = None) -> "Grid":
        return Grid([column[start:stop] for column in self.columns], self.rows[start:stop])

    def without(self, positions: Sequence[int] | np.ndarray) -> "Grid":
        if len(positions) == 0:
            return self
        keep = np.ones(len(self), dtype=bool)
        keep[positions] = False
        mask = pa.array(keep)
        return Grid([column.filter(mask) for column in self.columns], self.rows[keep])

    def cite(self, positions: Sequence[int] | np.ndarray) -> str:
        """Some rows as a noun phrase, such as `row 4 ("Total, 6")`."""
        shown = {self.rows[p]: filter(None, self.texts(p, p + 1)[0]) for p in positions[:3]}
        cited = [
            _("row {row} ({cells})", row=row, cells=quote(", ".join(cells)))
            for row, cells in shown.items()
        ]
        return listing(cited, len(positions))

    def blank_rows(self) -> np.ndarray:
        positions = np.flatnonzero(~is_filled(self.columns[0]))
        for column in self.columns[1:]:
            if len(positions):
                positions = positions[~is_filled(column.take(positions))]
        return positions


@dataclass(frozen=True)
class ParsedFile:
    """What a format makes of a file."""

    format: str
    grid: Grid
    names: Sequence[str] = ()  # if the format declares them, so that the grid is all data
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    blank_rows: Sequence[int] = ()  # the numbers to fill in, if every row is to be kept
    saved_reading: str | bytes = ""  # the options that "Download as read" put in the file
    declared: ReadOptions | None = None  # what the format itself says of its columns
    unfinished: bool = False  # its last line has no end


def is_filled(cells: pa.ChunkedArray) -> np.ndarray:
    return to_mask(pc.not_equal(pc.utf8_trim(cells, PADDING), ""))


def to_mask(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.array(flags.fill_null(False) if flags.null_count else flags, bool)


def grid_from_rows(
    numbered_rows: Iterable[tuple[int, Sequence[str]]], keep_blank: bool = False
) -> Grid:
    """Gather rows a batch at a time, so that Python's strings never hold the whole file."""
    parts: list[Grid] = []
    batch: list[tuple[int, Sequence[str]]] = []
    height = width = 0
    for number, row in numbered_rows:
        if not "".join(row).strip(PADDING) and not keep_blank:
            continue
        batch.append((number, row))
        height, width = height + 1, max(width, len(row))
        if len(batch) * width >= BATCH_CELLS:
            limits.check_shape(height, width - 1, limits.SPARE_ROWS)  # a separator may trail
            parts.append(_transpose(batch))
            batch = []
    limits.check_shape(height, width - 1, limits.SPARE_ROWS)
    return stack([*parts, _transpose(batch)])


def stack(parts: list[Grid]) -> Grid:
    """One grid below another, filled up to the widest."""
    paddings = [pa.chunked_array([pa.nulls(len(part), pa.string())]) for part in parts]
    columns = []
    for pieces in zip_longest(*(part.columns for part in parts)):
        filled = (piece or padding for piece, padding in zip(pieces, paddings, strict=True))
        columns.append(pa.chunked_array([chunk for piece in filled for chunk in piece.chunks]))
    return Grid(columns, np.concatenate([np.arange(0), *(part.rows for part in parts)]))


def _transpose(batch: list[tuple[int, Sequence[str]]]) -> Grid:
    columns = zip_longest(*(row for _number, row in batch))
    return Grid(
        [pa.chunked_array([pa.array(column, pa.string())]) for column in columns],
        np.array([number for number, _row in batch], dtype=np.int32),
    )
