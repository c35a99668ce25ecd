"""A sheet's typed cells as a grid of text."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine

from dtengine.tables.formats.workbooks.extent import Extent, Merge
from dtengine.tables.grid import Grid, grid_from_rows, stack


def read_sheet(pieces: Iterable[calamine.CalamineSheet], extent: Extent) -> Grid:
    parts, lefts = [grid_from_rows([])], []
    for piece in pieces:
        if piece.start is not None:
            lefts.append(piece.start[1])
            part = grid_from_rows(_rows(piece, top=piece.start[0]))
            margin = pa.chunked_array([pa.nulls(len(part), pa.string())])
            parts.append(Grid([margin] * lefts[-1] + part.columns, part.rows))
        del piece  # before the next is loaded
    grid = stack(parts)
    if (np.diff(grid.rows) <= 0).any():
        raise ValueError("rows out of order")
    columns = [column.fill_null("") for column in _merged_down(grid, extent.merges)]
    for position, width in extent.code_widths.items():
        cells = columns[position]
        padded = pc.ascii_lpad(cells, width, "0")
        columns[position] = pc.if_else(pc.ascii_is_decimal(cells), padded, cells)
    return Grid(columns[min(lefts, default=0) :], grid.rows)


def _merged_down(grid: Grid, merges: list[Merge]) -> list[pa.ChunkedArray]:
    """A value merged down several rows belongs to each of them."""
    spans = defaultdict(list)
    for (top, first), (bottom, last) in merges:
        if first == last < len(grid.columns):
            spans[first].append((top + 1, bottom + 2))
    columns = list(grid.columns)
    for position, rows in spans.items():
        sources = np.arange(len(grid))
        for (top, _), (start, stop) in zip(rows, np.searchsorted(grid.rows, rows), strict=True):
            if start < stop and grid.rows[start] == top:
                sources[start:stop] = start
        columns[position] = columns[position].take(sources)
    return columns


def _rows(piece: calamine.CalamineSheet, top: int) -> Iterator[tuple[int, list[str]]]:
    # Calamine yields the empty rows above, but not the columns before.
    rows: Iterator[list[Any]] = islice(piece.iter_rows(preserve_errors=True), top, None)
    for number, row in enumerate(rows, start=top + 1):
        if row.count("") < len(row):
            yield number, [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: object) -> str:
    """A typed cell as text that has only one reading."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # not thousands
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
