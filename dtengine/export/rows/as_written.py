"""A table's columns for a workbook, each cell showing what the visitor's file had.

A cell stays a number or a date, which a spreadsheet can sort and add up, wherever that loses
nothing. Any other cell goes in as the text that was written: +4420794600, 007, 130K or n/a.
"""

import re
from statistics import mode

import numpy as np
import pandas as pd

from dtengine.export.rows.as_read import columns_with_forms
from dtengine.export.rows.sheet_rows import NUMBER, PERCENTAGE, TEXT, SheetColumn

SAMPLE_CELLS = 200  # that tell a column's unit
# Without a leading zero, which a number would lose.
_DIGITS = r"(?:[1-9][0-9.,' ]*|0?[.,][0-9]+|0)(?:[eE][-+]?[0-9]+)?"
# What stands before and after the digits, as in $1,200 and 900 g.
_AROUND = re.compile(r'[-+]?([^-+.,"\d]{0,8})[\d.,\' ]*\d([^"\d]{0,12})')
_HAS_TIME_ZONE = r":[0-9.]+ ?(?:Z|UTC|GMT|[-+][0-9:]{2,5})$"


def workbook_columns(frame: pd.DataFrame, written: pd.DataFrame) -> list[tuple[str, SheetColumn]]:
    """The sheet's columns, from the typed values in `frame` and their text in `written`."""
    return [
        (name, _column(values, form, written[name]))
        for name, values, form in columns_with_forms(frame)
    ]


def _column(values: pd.Series, form: str, written: pd.Series) -> SheetColumn:
    written = written.where(written != "")
    if form == TEXT:
        return SheetColumn(written, TEXT)
    if values.dtype.kind == "M":
        is_kept = values.notna() & ~written.str.contains(_HAS_TIME_ZONE)
    else:
        is_kept, form = _same_numbers(values, written.str.strip(), form)
    if not is_kept.any():
        return SheetColumn(written, TEXT)
    texts = written.mask(is_kept)
    return SheetColumn(values, form, texts if texts.notna().any() else None)


def _same_numbers(values: pd.Series, written: pd.Series, form: str) -> tuple[pd.Series, str]:
    """Which cells a number can stand for, and the format that puts their unit back."""
    sample = map(_AROUND.fullmatch, written[values.notna()].head(SAMPLE_CELLS))
    before, after = mode([found.groups() for found in sample if found] or [("", "")])
    # Among negative numbers a plus is a sign. Elsewhere it belongs to a code or a phone number.
    is_signed = (values < 0).any() and written.str.startswith("+").any()
    sign = "[-+]?" if is_signed else "-?"
    is_number = written.str.fullmatch(sign + re.escape(before) + _DIGITS + re.escape(after))
    digits = written.where(is_number).str.lstrip("-+").str.removeprefix(before)
    digits = digits.str.removesuffix(after) if after else digits

    is_percentage = form == PERCENTAGE and after.strip() == "%"
    # An amount that is negative by its brackets matches neither reading, so it stays as written.
    shown = values.to_numpy(float) * np.where(written.str.startswith("-"), -1, 1)
    shown *= 100 if is_percentage else 1
    is_same = np.isclose(_parse(digits, ".", ","), shown, rtol=1e-7, atol=0)
    if not is_same[is_number.to_numpy()].all():
        is_same |= np.isclose(_parse(digits, ",", "."), shown, rtol=1e-7, atol=0)
    if not is_percentage:
        form = _literal(before) + NUMBER + _literal(after)
    return pd.Series(is_same, values.index), f"+{form};-{form};{form}" if is_signed else form


def _literal(text: str) -> str:
    """The text, quoted for use in a number format."""
    return f'"{text}"' if text else ""


def _parse(digits: pd.Series, decimal: str, grouping: str) -> np.ndarray:
    plain = digits.str.replace(f"[{grouping}' ]", "", regex=True).str.replace(decimal, ".")
    plain = plain.where(plain.str.fullmatch(r"[0-9]*\.?[0-9]*(?:[eE][-+]?[0-9]+)?"))
    return plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
