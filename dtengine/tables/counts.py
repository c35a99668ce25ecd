"""Recognises a small table whose lines each stand for several rows, as exercises often do.

These are only guesses for the page to offer. Nothing is read differently until a person agrees.
"""

import re

import pandas as pd

from dtengine.tables.layout.reshaping import CLASS, COUNT
from dtengine.tables.role_names import words_of

MAX_LINES = 200
MAX_CODE = 3  # a column with no larger number is more likely a feature than a count
_COUNT = re.compile(
    r"counts?|freq(uency)?|n|(number|no) of (rows|instances|examples|records|cases|samples)"
    r"|计数|频数|人数|样本数"
)
_CLASS = re.compile(
    r"c ?\d|(class|类别?)[ _=]*\S+|yes|no|true|false|[-+−]"
    r"|pos(itive)?|neg(ative)?|是|否|[正反负][例类]",
    re.IGNORECASE,
)


def _holds_counts(column: pd.Series) -> bool:
    return column.dtype.kind == "i" and bool(column.min() >= 0 and column.max() > 1)


def count_column(frame: pd.DataFrame) -> str | None:
    """The column that seems to give the number of rows that each line stands for."""
    if len(frame) > MAX_LINES or frame.shape[1] < 3:
        return None
    named = (name for name in frame if _COUNT.fullmatch(words_of(name)))
    return next((name for name in named if _holds_counts(frame[name])), None)


def class_count_columns(frame: pd.DataFrame) -> tuple[str, ...]:
    """The last columns, if each seems to count one class for every combination of the others."""
    if len(frame) > MAX_LINES or CLASS in frame or COUNT in frame:
        return ()
    names = list(frame.columns)
    by_name = _last([_holds_counts(frame[n]) and bool(_CLASS.fullmatch(n)) for n in names])
    by_size = _last([_holds_counts(frame[n]) and frame[n].max() > MAX_CODE for n in names])
    n_classes = by_name if by_name >= 2 else by_size
    if not 2 <= n_classes < len(names):
        return ()
    features = frame[names[:-n_classes]]
    # Without telling names, the lines must list every combination of two or more features.
    is_crossed = features.shape[1] > 1 and features.nunique().astype(float).prod() == len(frame)
    if features.duplicated().any() or not (by_name >= 2 or is_crossed):
        return ()
    return tuple(names[-n_classes:])


def _last(flags: list[bool]) -> int:
    """How many flags in a row are true at the end of the list."""
    return [*reversed(flags), False].index(False)
