"""Cells, in CSV or in a workbook, that a spreadsheet program shows as they are meant."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from dtengine.tables import ReadOptions

LONGEST_CELL = 32_767
_FORMULA = r"[\t\r]|\s*[=+\-@＝＋－＠]"
_NEGATIVE = r"\s*-[$£¥€]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)? ?[%$£¥€]?\s*"


def as_text_cells(cells: pd.Series) -> pd.Series:
    """An apostrophe before each cell that would be run as a formula."""
    is_formula = cells.str.match(_FORMULA)
    if not is_formula.any():
        return cells
    return cells.mask(is_formula & ~cells.str.fullmatch(_NEGATIVE), "'" + cells)


def to_csv(
    table: pd.DataFrame, guard: bool = True, mark: bool = True, like: ReadOptions | None = None
) -> bytes:
    """`guard` keeps formulas from running. `mark` tells Excel that the file is UTF-8.

    `like` is how a file was read whose cells are in the table. If that has semicolons, so does
    this one, and our numbers take its decimal mark: it then opens where the first one did.
    """
    has_semicolons = like is not None and like.separator == ";"
    has_decimal_comma = like is not None and has_semicolons and like.decimal == ","

    def written(cells: pd.Series) -> pd.Series:
        is_number, cells = cells.dtype.kind == "f", cells.astype("str").fillna("")
        if is_number and has_decimal_comma:
            cells = cells.str.replace(".", ",")
        return as_text_cells(cells) if guard else cells

    columns = [written(cells) for _, cells in table.items()]
    # The csv module quotes a cell for a carriage return only if lines end with one.
    has_return = any(cells.str.contains("\r", regex=False).any() for cells in columns)
    text = pd.concat(columns, axis="columns").to_csv(
        sep=";" if has_semicolons else ",",
        index=False,
        header=written(pd.Series(table.columns)).tolist(),
        lineterminator="\r\n" if mark or has_return else "\n",
    )
    return text.encode("utf-8-sig" if mark else "utf-8")


def free_suffix(names: Iterable[str], taken: Iterable[str]) -> str:
    """For columns that are added to a table."""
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
    """Never as a formula, a link or markup."""
    text = within_a_cell(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML
        parts = "<", "r", text[2 : LONGEST_CELL // 8]  # it must fit when it is escaped
        sheet.write_rich_string(row, column, *parts, *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)
