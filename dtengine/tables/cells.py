"""A column of text as its distinct values, so that each spelling is judged once."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.tables.grid import PADDING, to_mask
from dtengine.tables.model import quote

# Markers of a missing value, in lower case. Among numbers, more words can only mean a gap.
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv")
DASHES = ("-", "--", "–", "—", "——", "－")
TEXT_GAPS = frozenset(
    ("", "?", "？", "na", "n/a", "<na>", "nan", "null", "\\n", *DASHES, *SPREADSHEET_ERRORS)
)
NUMBER_GAPS = TEXT_GAPS | {
    *("none", "nil", "missing", "unknown", "n.a.", "nat", "-nan", ".", "..", "...", "/", "---"),
    *("缺失", "未知", "不详", "暂无", "空"),
}
# Beyond this many values a column is free text.
MOST_CATEGORIES = 10_000
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# What `tidy` changes: a no-break space, or an accent stored apart from its letter.
UNTIDY = r"[\x{a0}\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"


class Cells:
    """Masks and results are per entry of `values`; `codes` spreads them over the rows."""

    def __init__(self, name: str, column: pa.ChunkedArray, rows: np.ndarray) -> None:
        self.name, self.rows = name, rows
        self.column = column.fill_null("") if column.null_count else column
        # Looking for repeats is slow and gains nothing where there are hardly any.
        self._repeats = len(self.column[: 2 * MOST_CATEGORIES].unique()) < 1.9 * MOST_CATEGORIES
        self.written = (_distinct(self.column) if self._repeats else self.column).combine_chunks()
        values = pc.utf8_trim(self.written, PADDING)
        if not pc.all(pc.ascii_is_printable(values)).as_py():
            values = rewrite(pc.replace_substring(values, "\r\n", "\n"), UNTIDY, tidy)
        self._tidied = None if values.equals(self.written) else values.dictionary_encode()
        self.values = values if self._tidied is None else self._tidied.dictionary
        self._codes: np.ndarray | None = None
        self._counts: np.ndarray | None = None

    # Made on demand, as a clean column of words needs neither. Python 3.11's cached_property
    # would make the columns' threads wait for each other.
    @property
    def codes(self) -> np.ndarray:
        if self._codes is None:
            codes = np.arange(len(self.column))
            if self._repeats:
                codes = np.asarray(pc.index_in(self.column, self.written))
            self._codes = codes if self._tidied is None else self._tidied.indices.to_numpy()[codes]
        return self._codes

    @property
    def counts(self) -> np.ndarray:
        if self._counts is None:
            self._counts = np.bincount(self.codes, minlength=len(self.values))
        return self._counts

    def count(self, mask: np.ndarray) -> int:
        return int(self.counts[mask].sum()) if mask.any() else 0

    def texts(self, mask: np.ndarray) -> list[str]:
        return self.values.filter(mask).to_pylist()

    def cite(self, mask: np.ndarray) -> str:
        """The first such cell, as in `"abc" in row 7 of "age" (and 2 more)`."""
        first = int(mask[self.codes].argmax())
        text = self.values[self.codes[first]].as_py()
        more = f" (and {self.count(mask) - 1:,} more)" if self.count(mask) > 1 else ""
        return f"{quote(text)} in row {self.rows[first]} of {quote(self.name)}{more}"

    def mostly_match(self, pattern: re.Pattern[str], known: np.ndarray) -> bool:
        """Whether about half of the cells match, judged quickly from a spread of values."""
        positions = np.flatnonzero(known)
        positions = positions[:: len(positions) // 200 + 1]
        found = [bool(pattern.match(text)) for text in self.values.take(positions).to_pylist()]
        if all(found) or not any(found):
            return any(found)
        return bool(max(np.mean(found), np.average(found, weights=self.counts[positions])) >= 0.4)


def _distinct(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Grouping hashes short texts a third faster than `unique` does."""
    return pa.table({"text": column}).group_by("text", use_threads=False).aggregate([])["text"]


def tidy(text: str) -> str:
    """One form for texts that look the same."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\r\n", "\n"))


def matches(values: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(values, pattern))


def rewrite(values: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """Apply Python to only those values that match."""
    mask = matches(values, pattern)
    changed = [change(text) for text in values.filter(mask).to_pylist()]
    return pc.replace_with_mask(values, pa.array(mask), pa.array(changed, values.type))
