"""Cells in single quotation marks, as Weka and OpenML write them: 'new roof', '3', 'Joe\\'s'."""

import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest

from dtengine.tables.formats.separator import SAMPLE_BYTES, SAMPLE_LINES

BLOCK_BYTES = 1 << 20  # `re.sub` on all of a long file would take gigabytes
ESCAPE = re.compile(rb"\\([\\'\"%])|'(')")


def as_double_quotes(data: bytes, separator: str) -> bytes:
    """The same cells in the marks of CSV, or `data` itself if its apostrophes are only text."""
    mark = separator.encode()
    starts = (data.find(before + b"'") for before in (mark, mark + b" ", b"\n"))
    first = min((start for start in starts if start >= 0), default=-1) if b"'" in data else -1
    if first < 0 and not data.startswith(b"'"):
        return data
    ends = re.escape(mark) + rb"\r\n"
    # A cell in double marks is matched as well, so that nothing inside it is. Before Python
    # 3.11.5, a lookahead inside a group that is repeated with *+ gives wrong matches.
    cell = re.compile(
        rb"""(?<![^%s]) *(?:"(?:[^"]|"")*+"|'((?:[^'\\\n]|\\.|''|'\w)*+)' *)(?=[%s])"""
        % (ends, ends)
    )
    start = data.rfind(b"\n", 0, first + 1) + 1
    sample = b"".join(islice(io.BytesIO(data[start : start + SAMPLE_BYTES]), SAMPLE_LINES))
    if not _are_quotation_marks(sample[: sample.rfind(b"\n") + 1], cell, separator):
        return data
    file = io.BytesIO(data)
    blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(), b"")
    return b"".join(cell.sub(_requoted, block) for block in blocks)


def _are_quotation_marks(sample: bytes, cell: re.Pattern[bytes], separator: str) -> bool:
    """Whether the apostrophes quote cells, and are not text as in the film 'Salem's Lot."""

    def rows(lines: bytes) -> list[list[str]]:
        text = io.StringIO(lines.decode(errors="replace"))
        return list(csv.reader(text, delimiter=separator, skipinitialspace=True))

    def n_regular(table: list[list[str]]) -> int:
        return max(Counter(map(len, table)).values(), default=0)

    try:
        as_text = rows(sample)
        as_marks = rows(cell.sub(lambda found: found[0] if found[1] is None else b"\0", sample))
    except csv.Error:
        return False
    if n_regular(as_marks) != n_regular(as_text):
        return n_regular(as_marks) > n_regular(as_text)
    quoted = [column for column in zip_longest(*as_marks, fillvalue="") if "\0" in column]
    if not quoted or any(text.startswith("'") for column in quoted for text in column):
        return False
    # Weka puts the marks around every phrase. Other programs put them around every name or word.
    has_bare_phrase = any(" " in text.strip() for column in quoted for text in column)
    return not has_bare_phrase or (len(quoted) > 1 and set(as_marks[0]) == {"\0"})


def _requoted(found: re.Match[bytes]) -> bytes:
    return found[0] if found[1] is None else _in_double_marks(found[1])


def _in_double_marks(inner: bytes) -> bytes:
    plain = ESCAPE.sub(rb"\1\2", inner) if b"\\" in inner or b"'" in inner else inner
    return b'"' + plain.replace(b'"', b'""') + b'"'
