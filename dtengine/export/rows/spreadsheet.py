"""Writes CSV files and workbook cells in which a user's text can never run as a formula.

Every download of rows goes through here.
"""

import codecs
import io
from collections.abc import Iterable
from typing import Any

import pandas as pd

from dtengine.runtime.progress import checkpoint
from dtengine.tables import ReadOptions

LONGEST_CELL = 32_767
CELLS_AT_ONCE, MIN_ROWS_AT_ONCE = 500_000, 2_000  # as Python's strings, which are large
BYTES_PER_CELL, TEXT_COPIES = 24, 3
_FORMULA = r"[\t\r]|\s*[=+\-@＝＋－＠]"
_NEGATIVE = r"\s*-[$£¥€]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)? ?[%$£¥€]?\s*"


def as_text_cells(cells: pd.Series) -> pd.Series:
    """An apostrophe before each cell that would be run as a formula."""
    distinct = cells.drop_duplicates()  # pandas runs these patterns in Python, one cell at a time
    suspects = distinct[distinct.str.match(_FORMULA)]
    formulas = suspects[~suspects.str.fullmatch(_NEGATIVE)]
    return cells.mask(cells.isin(formulas), "'" + cells) if len(formulas) else cells


def to_csv(
    table: pd.DataFrame, guard: bool = True, mark: bool = True, like: ReadOptions | None = None
) -> bytes:
    """The table as CSV. `guard` keeps formulas from running, and `mark` adds a byte-order mark.

    Excel needs that mark to know that the file is UTF-8. `like` says how the table's own file was
    read. If that had semicolons, so does this one, and our numbers take its decimal mark, so that
    it opens wherever the first one did.
    """
    has_semicolons = like is not None and like.separator == ";"
    has_decimal_comma = like is not None and has_semicolons and like.decimal == ","

    def written(cells: pd.Series) -> pd.Series:
        is_number, cells = cells.dtype.kind == "f", cells.astype("str").fillna("")
        if is_number and has_decimal_comma:
            cells = cells.str.replace(".", ",")
        return as_text_cells(cells) if guard else cells

    def has_return(cells: pd.Series) -> bool:
        return cells.dtype.kind == "O" and cells.astype("str").str.contains("\r", regex=False).any()

    # The csv module quotes a cell for a carriage return only if lines end with one.
    line_end = "\r\n" if mark or any(has_return(cells) for _, cells in table.items()) else "\n"
    header = written(pd.Series(table.columns)).tolist()
    file, step = io.BytesIO(), max(CELLS_AT_ONCE // len(header), MIN_ROWS_AT_ONCE)
    file.write(codecs.BOM_UTF8 if mark else b"")
    for start in range(0, max(len(table), 1), step):
        checkpoint()
        part = table.iloc[start : start + step]
        text = pd.concat([written(cells) for _, cells in part.items()], axis="columns").to_csv(
            sep=";" if has_semicolons else ",",
            index=False,
            header=header if start == 0 else False,
            lineterminator=line_end,
        )
        file.write(text.encode())
    return file.getvalue()


def bytes_for_csv(n_cells: int, text_bytes: float) -> float:
    """The memory that `to_csv` takes, with a copy of a table whose text has so many bytes."""
    return BYTES_PER_CELL * n_cells + TEXT_COPIES * text_bytes


def free_suffix(names: Iterable[str], taken: Iterable[str]) -> str:
    """A suffix such as " (2)", or none, that makes all of `names` differ from those `taken`."""
    used, suffix, copy = {name.casefold() for name in taken}, "", 1
    while any((name + suffix).casefold() in used for name in names):
        copy += 1
        suffix = f" ({copy})"
    return suffix


def within_a_cell(text: str) -> str:
    if len(text) > LONGEST_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        return units[: 2 * LONGEST_CELL - 2].decode("utf-16-le", "ignore") + "…"
    return text


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Writes a cell as plain text, and never as a formula, a link or markup."""
    text = within_a_cell(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML
        parts = "<", "r", text[2 : LONGEST_CELL // 8]  # it must fit when it is escaped
        sheet.write_rich_string(row, column, *parts, *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)
