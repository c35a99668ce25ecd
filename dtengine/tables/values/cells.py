"""A column of text as its distinct values, so that each spelling is judged once."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import _
from dtengine.tables.grid import to_mask
from dtengine.tables.model import and_more, quote
from dtengine.tables.spelling import BLANK, PADDING, tidy

# Markers of a missing value, in lower case. Among numbers, more words can only mean that.
ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#spill!")
DASHES = ("-", "--", "–", "—", "——", "－")
TEXT_MISSING = frozenset(
    ("", "?", "？", "na", "n/a", "<na>", "nan", "null", "\\n", *DASHES, *ERRORS)
)
NUMBER_MISSING = TEXT_MISSING | {
    *("none", "nil", "missing", "unknown", "n.a.", "nat", "-nan", ".", "..", "...", "/", "---"),
    *("缺失", "未知", "不详", "暂无", "空", BLANK),
}
# Beyond this many values a column is free text.
MAX_CATEGORIES = 10_000
# What `tidy` changes: a no-break space, or an accent stored apart from its letter.
UNTIDY = r"[\x{a0}\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"


class Cells:
    """Masks and results are per entry of `values`; `codes` spreads them over the rows."""

    def __init__(self, name: str, column: pa.ChunkedArray, rows: np.ndarray) -> None:
        self.name, self.rows = name, rows
        written = column.fill_null("").combine_chunks().dictionary_encode()
        values = pc.replace_substring(pc.utf8_trim(written.dictionary, PADDING), "\r\n", "\n")
        tidied = rewrite(values, UNTIDY, tidy).dictionary_encode()
        self.values = tidied.dictionary
        self.codes = tidied.indices.take(written.indices).to_numpy()
        self.counts = np.bincount(self.codes, minlength=len(self.values))

    def count(self, mask: np.ndarray) -> int:
        return int(self.counts[mask].sum())

    def texts(self, mask: np.ndarray) -> list[str]:
        return self.values.filter(mask).to_pylist()

    def cite(self, mask: np.ndarray) -> str:
        """The first such cell, as in `"abc" in row 7 of "age" (and 2 more)`."""
        first = int(mask[self.codes].argmax())
        text = self.values[self.codes[first]].as_py()
        cited = _(
            "{cell} in row {row} of {column}",
            cell=quote(text),
            row=self.rows[first],
            column=quote(self.name),
        )
        return and_more(cited, self.count(mask))

    def mostly_match(self, pattern: re.Pattern[str], known: np.ndarray) -> bool:
        """Whether about half of the cells match, judged quickly from a spread of values."""
        if not known.any():
            return False
        positions = np.flatnonzero(known)[:: int(known.sum()) // 200 + 1]
        found = [bool(pattern.match(text)) for text in self.values.take(positions).to_pylist()]
        return bool(max(np.mean(found), np.average(found, weights=self.counts[positions])) >= 0.4)


def matches(values: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(values, pattern))


def rewrite(values: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """Apply Python to only those values that match a pattern of characters beyond ASCII."""
    if pc.all(pc.string_is_ascii(values)).as_py():
        return values
    mask = matches(values, pattern)
    changed = [change(text) for text in values.filter(mask).to_pylist()]
    return pc.replace_with_mask(values, pa.array(mask), pa.array(changed, values.type))
