"""Rearranges two layouts that textbooks use into a table with one row for each observation.

In one, the table runs sideways. In the other, each class has a column that counts its rows.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.grid import Grid, ParsedFile, grid_from_rows
from dtengine.tables.model import ReaderFindings, ReadOptions, quote

CLASS, COUNT = "class", "count"  # the columns that replace the counts of the classes
MAX_SIDEWAYS_LINES = 5
MIN_SIDEWAYS_VALUES = 5
_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")
_YEAR = re.compile(r"(19|20)\d\d")


def upright(source: ParsedFile, options: ReadOptions, findings: ReaderFindings) -> ParsedFile:
    """The file, turned if the options say so. If it only seems to run sideways, this asks."""
    if source.names:
        return source
    grid = source.grid
    is_left_to_us = options.header_row is None and not options.as_written
    if options.sideways is None and is_left_to_us and _seems_sideways(grid):
        findings.ask(
            "sideways",
            _("The table seems to run sideways: each line has a name, and then its values."),
            (_("Turn the table"), True),
            (_("Keep it as it is"), False),
        )
    elif not options.sideways or not len(grid):
        return source
    limits.check_shape(len(grid.columns), len(grid))
    turned = grid_from_rows(enumerate(zip(*grid.texts(0, len(grid)), strict=True), 1))
    return replace(source, grid=turned, blank_rows=(), unfinished=False)


def _seems_sideways(grid: Grid) -> bool:
    """Whether a few long lines each start with a name, and numbers stand where a header should."""
    n_values = len(grid.columns) - 1
    if not 2 <= len(grid) <= MAX_SIDEWAYS_LINES or n_values < MIN_SIDEWAYS_VALUES:
        return False
    lines = grid.texts(0, len(grid))
    names = {line[0] for line in lines if line[0] and not _NUMBER.fullmatch(line[0])}
    header = lines[0][1:]
    is_numbers = all(map(_NUMBER.fullmatch, header)) and not all(map(_YEAR.fullmatch, header))
    return len(names) == len(lines) < n_values and is_numbers


def with_a_row_for_each_class(
    names: Sequence[str], body: Grid, classes: Sequence[str]
) -> tuple[list[str], Grid]:
    """Replaces the columns `classes` by a class and its count. Counts of 0 get no row."""
    columns = dict(zip(names, body.columns, strict=True))
    for name in classes:
        if name not in columns:
            raise DataError(_("The table has no column {name} of counts.", name=quote(name)))
    kept = [name for name in names if name not in classes]
    for name in (CLASS, COUNT):
        if name in kept:
            text = _("Rename the column {name}, since the counts need that name.", name=quote(name))
            raise DataError(text)
    limits.check_shape(len(body) * len(classes), len(kept) + 2)
    texts = [columns[name].cast(pa.string()).fill_null("").to_numpy() for name in classes]
    counts = np.column_stack(texts)
    rows, labels = np.nonzero(counts != "0")
    added = np.array(classes, object)[labels], counts[rows, labels]
    cells = [columns[name].take(rows) for name in kept]
    cells += [pa.chunked_array([pa.array(each, pa.string())]) for each in added]
    return [*kept, CLASS, COUNT], Grid(cells, body.rows[rows])
