"""A column of text as its distinct values, so that each spelling is judged once."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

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
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# What `tidy` changes: a no-break space, or an accent stored apart from its letter.
UNTIDY = r"[\x{a0}\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"


@dataclass(frozen=True)
class Cells:
    """Masks and results are per distinct value; `codes` spreads them over the rows."""

    name: str
    values: pa.Array
    codes: np.ndarray
    counts: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, name: str, column: pa.ChunkedArray, rows: np.ndarray) -> "Cells":
        encoded = column.fill_null("").combine_chunks().dictionary_encode()
        codes, written = encoded.indices.to_numpy(), encoded.dictionary
        values = pc.utf8_trim(written, PADDING)
        if not pc.all(pc.string_is_ascii(values)).as_py():
            values = rewrite(values, UNTIDY, tidy)
        if not values.equals(written):
            encoded = values.dictionary_encode()
            codes, values = encoded.indices.to_numpy()[codes], encoded.dictionary
        return cls(name, values, codes, np.bincount(codes, minlength=len(values)), rows)

    def count(self, mask: np.ndarray) -> int:
        return int(self.counts[mask].sum())

    def texts(self, mask: np.ndarray) -> list[str]:
        return self.values.filter(mask).to_pylist()

    def cite(self, mask: np.ndarray) -> str:
        """The first such cell, as in `"abc" in row 7 of "age" (and 2 more)`."""
        first = int(mask[self.codes].argmax())
        text = self.values[self.codes[first]].as_py()
        more = f" (and {self.count(mask) - 1:,} more)" if self.count(mask) > 1 else ""
        return f"{quote(text)} in row {self.rows[first]} of {quote(self.name)}{more}"

    def mostly_match(self, pattern: str, known: np.ndarray) -> bool:
        """Whether half of the cells match, judged quickly from an even spread of rows."""
        codes = self.codes[:: max(1, len(self.codes) // 2000)]
        codes = codes[known[codes]] if known[codes].any() else np.flatnonzero(known)[:2000]
        return bool(matches(self.values.take(codes), pattern).mean() >= 0.5)


def tidy(text: str) -> str:
    """One form for texts that look the same."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def matches(values: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(values, pattern))


def rewrite(values: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """Apply Python to only those values that match."""
    mask = matches(values, pattern)
    changed = [change(text) for text in values.filter(mask).to_pylist()]
    return pc.replace_with_mask(values, pa.array(mask), pa.array(changed, values.type))
