"""A column of text as its distinct values, so that each spelling is judged once."""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import _
from dtengine.tables import buffers
from dtengine.tables.grid import PADDING, to_mask
from dtengine.tables.model import and_more, quote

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
UNTIDY_BYTES = (b"\r", b"\xc2\xa0", b"\xcc", b"\xcd", b"\xe1", b"\xe3\x82")  # how those start
SAMPLE_SIZE = 500
LONG_COLUMN = 100_000

Results = TypeVar("Results", np.ndarray, pa.ChunkedArray)


class Cells:
    """Masks and results are per entry of `values`; `codes` spreads them over the rows."""

    def __init__(self, name: str, column: pa.ChunkedArray, rows: np.ndarray) -> None:
        self.name, self.rows = name, rows
        self.column = column.fill_null("") if column.null_count else column
        # Looking for repeats is slow and gains nothing where there are hardly any.
        n_met = len(self.column[: 2 * MOST_CATEGORIES].unique())
        self._repeats = n_met < 1.9 * MOST_CATEGORIES
        self.written = self.values = _distinct(self.column, n_met) if self._repeats else self.column
        self._tidied = None
        if any(map(_may_be_untidy, self.written.chunks)):
            values = pc.utf8_trim(self.written, PADDING).combine_chunks()
            values = rewrite(pc.replace_substring(values, "\r\n", "\n"), UNTIDY, tidy)
            if not self.written.equals(pa.chunked_array([values])):
                self._tidied = values.dictionary_encode()
                self.values = pa.chunked_array([self._tidied.dictionary])
        self._is_row_by_row = not self._repeats and self._tidied is None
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

    def spread(self, results: Results) -> Results:
        """From one result for each value to one for each row."""
        return results if self._is_row_by_row else results.take(self.codes)

    def sample(self) -> "Cells":
        """Some rows, drawn at random so that no pattern in their order can mislead."""
        positions = np.sort(np.random.default_rng(0).integers(len(self.column), size=SAMPLE_SIZE))
        texts = pa.chunked_array([_pick(self.column, positions)], pa.string())
        return Cells(self.name, texts, self.rows[positions])

    def count(self, mask: np.ndarray) -> int:
        if self._is_row_by_row or not mask.any():
            return int(np.count_nonzero(mask))
        return int(self.counts[mask].sum())

    def texts(self, mask: np.ndarray) -> list[str]:
        return self.values.filter(mask).to_pylist()

    def cite(self, mask: np.ndarray) -> str:
        """The first such cell, as in `"abc" in row 7 of "age" (and 2 more)`."""
        first = int(self.spread(mask).argmax())
        text = self.values[first if self._is_row_by_row else self.codes[first]].as_py()
        cited = _(
            "{cell} in row {row} of {column}",
            cell=quote(text),
            row=self.rows[first],
            column=quote(self.name),
        )
        return and_more(cited, self.count(mask))

    def mostly_match(self, pattern: re.Pattern[str], known: np.ndarray) -> bool:
        """Whether about half of the cells match, judged quickly from a spread of values."""
        positions = range(len(known)) if known.all() else np.flatnonzero(known)
        positions = np.array(positions[:: len(positions) // 200 + 1])
        found = [bool(pattern.match(text)) for text in _pick(self.values, positions)]
        if all(found) or not any(found):
            return any(found)
        weights = None if self._is_row_by_row else self.counts[positions]
        return bool(max(np.mean(found), np.average(found, weights=weights)) >= 0.4)


def _pick(column: pa.ChunkedArray, positions: np.ndarray) -> list[str]:
    """Arrow's `take` would first join the chunks."""
    return [column[position].as_py() for position in positions.tolist()]


def _may_be_untidy(cells: pa.StringArray) -> bool:
    """A look at the bytes, which spares clean text the copies and the search for UNTIDY."""
    codes, edges = buffers.unpack(cells)
    if not buffers.is_ascii(codes):
        return buffers.holds(codes, *UNTIDY_BYTES) or not pc.utf8_trim(cells, PADDING).equals(cells)
    if codes.min(initial=127) > ord(" "):
        return False
    ends = np.minimum(codes.take(edges[:-1], mode="clip"), codes.take(edges[1:] - 1))
    return bool((ends <= ord(" ")).any()) or buffers.holds(codes, b"\r")


def _distinct(column: pa.ChunkedArray, n_met: int) -> pa.ChunkedArray:
    if n_met <= 10 and len(column) > LONG_COLUMN:
        column = _without_repeated_runs(column)
    return _distinct_rows(text=column)["text"]


def _without_repeated_runs(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Hashing costs about as much for four cells in a run as for one, and few runs differ."""
    runs, shapes, rests = [], [], []
    for cells in column.chunks:
        codes, edges = buffers.unpack(cells)
        lengths = np.diff(edges[: len(cells) // 4 * 4 + 1])
        if lengths.max(initial=0) > 255:
            return column
        runs.append(buffers.pack(codes, edges[::4].copy()))
        shapes.append(lengths.astype(np.uint8).view(np.uint32))
        rests.append(cells[len(lengths) :])
    found = _distinct_rows(run=pa.chunked_array(runs), shape=pa.chunked_array(shapes))
    edges = np.append(0, found["shape"].to_numpy().view(np.uint8)).cumsum(dtype=np.int32)
    codes = buffers.unpack(found["run"].combine_chunks())[0]
    return pa.chunked_array([buffers.pack(codes, edges), *rests])


def _distinct_rows(**columns: pa.ChunkedArray) -> pa.Table:
    """Grouping hashes short texts a third faster than `unique` does."""
    return pa.table(columns).group_by(list(columns), use_threads=False).aggregate([])


def tidy(text: str) -> str:
    """One form for texts that look the same."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\r\n", "\n"))


def matches(values: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(values, pattern))


def rewrite(values: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """Apply Python to only those values that match a pattern of characters beyond ASCII."""
    if buffers.is_ascii(buffers.unpack(values)[0]):
        return values
    mask = matches(values, pattern)
    changed = [change(text) for text in values.filter(mask).to_pylist()]
    return pc.replace_with_mask(values, pa.array(mask), pa.array(changed, values.type))
