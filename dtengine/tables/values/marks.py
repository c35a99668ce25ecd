"""A column in which people mark some rows, with an x or a tick, and leave the others blank."""

import numpy as np
import pyarrow as pa

from dtengine.runtime.language import _
from dtengine.tables.model import quote
from dtengine.tables.spelling import BLANK, MARKS, TICKS
from dtengine.tables.values.cells import DASHES, Cells

# In a few rows, "yes" or 1 beside an empty cell is as likely to be a value and a missing one.
MIN_ROWS_FOR_WORDS = 10
MAX_SPELLINGS = 12


def with_blanks_named(cells: Cells, is_missing: np.ndarray) -> pa.Array | None:
    """The column's values as two categories, or None if it is no column of marks."""
    if len(cells.values) > MAX_SPELLINGS:
        return None
    texts = cells.values.to_pylist()
    is_blank = is_missing & np.isin(texts, ["", *DASHES])
    marks = {text.lower() for text in cells.texts(~is_missing)}
    # A cross beside a tick means no, so there is only one mark.
    if len(marks) != 1 or not marks <= MARKS or not is_blank.any():
        return None
    has_enough = len(cells.codes) >= MIN_ROWS_FOR_WORDS and cells.count(is_blank) > 1
    if not (marks <= TICKS or has_enough):
        return None
    mark = texts[np.where(is_missing, 0, cells.counts).argmax()]
    # Markers such as ? stay as they are.
    named = np.where(is_blank, BLANK, np.where(is_missing, texts, mark))
    return pa.array(named.tolist(), pa.string())


def note(name: str) -> str:
    return _(
        "Each cell of {name} is either marked or blank, so its blank cells are the category "
        "{blank}.",
        name=quote(name),
        blank=quote(BLANK),
    )
