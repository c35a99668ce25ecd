"""Bytes of any encoding as lines of UTF-8."""

import codecs
import re

import chardet
import numpy as np

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.threads import parallel_map
from dtengine.tables import buffers
from dtengine.tables.model import Findings

# What spreadsheets write. Fewer candidates make fewer mistakes on a short file.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1252"),
)
ENOUGH_BYTES = 200_000
SURE_ENOUGH = 0.05
WESTERN_SIGNS = "£€¥°µ²³\xa0".encode("cp1252")
END_OF_FILE = b"\x1a"  # Windows' copy command leaves it on files that it joins
PRINTABLE = bytes(range(32, 127)) + b"\t\r\n" + END_OF_FILE


def detect_encoding(data: memoryview, findings: Findings) -> str:
    lines = _telling_lines(data)
    guess = chardet.detect(lines, include_encodings=ENCODINGS, empty_input_encoding="ascii")
    encoding = guess["encoding"]
    if encoding is None:
        raise DataError(
            _(
                "The file holds binary data, not a table. Save the table as CSV or Excel. If it "
                "is text with control characters in it, choose its encoding."
            )
        )
    if encoding == "ascii" and lines:
        return "utf-8"  # only the start was seen
    if guess["confidence"] >= SURE_ENOUGH or lines.isascii():
        return encoding
    # chardet knows prose. Where only 男 and 女 recur, or only £, it guesses at random.
    if encoding != "CP949" and _is_common_chinese(lines):
        if encoding == "GB18030":
            return encoding
        encoding = "GB18030"
    elif lines.translate(None, WESTERN_SIGNS).isascii():
        encoding = "Windows-1252"
    findings.warn(
        "encoding",
        _(
            "The encoding {encoding} is a weak guess. If letters look wrong, choose another "
            "encoding or save the file as UTF-8.",
            encoding=encoding,
        ),
    )
    return encoding


def _is_common_chinese(lines: bytes) -> bool:
    """Whether all beyond ASCII is GB 2312, and half is punctuation or its common characters."""
    pairs = re.findall(rb"[\x80-\xff].?", lines, re.DOTALL)
    n_common = sum(pair[0] <= 0xD7 for pair in pairs)
    return all(len(pair) == 2 and min(pair) > 0xA0 for pair in pairs) and 2 * n_common >= len(pairs)


def _telling_lines(data: memoryview) -> bytes:
    """The first lines that are not ASCII. Among rows of figures, a GBK header passes for Big5."""
    if b"\0" in (head := bytes(data[:ENOUGH_BYTES])):
        return head
    if head.isascii() and buffers.is_ascii(data):
        return head if head.translate(None, PRINTABLE) else b""  # spares loading chardet's models
    stream, block = buffers.as_stream(data), b""
    while block.isascii():
        block = stream.read(ENOUGH_BYTES) + stream.readline(ENOUGH_BYTES)
    return b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())


def to_utf8(data: memoryview, encoding: str) -> memoryview:
    try:
        if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
            return memoryview(str(data, encoding).encode())
        buffers.check_utf8(data)
    except LookupError as error:
        raise DataError(
            _("There is no encoding {encoding}. Try utf-8 or gb18030.", encoding=repr(encoding))
        ) from error
    except ValueError as error:
        raise DataError(
            _(
                "The file is not {encoding} text throughout, or was cut off. Choose another "
                "encoding, or save it again as UTF-8.",
                encoding=encoding,
            )
        ) from error
    return data


def plain_lines(data: memoryview) -> memoryview:
    """UTF-8 without a byte-order mark, in which every line ends with LF or CR LF."""
    data = data[3:] if data[:3] == codecs.BOM_UTF8 else data
    data = data[:-1] if data[-1:] == END_OF_FILE else data
    if _has_lone_return(np.frombuffer(data, np.uint8)):
        return memoryview(bytes(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    return data


def _has_lone_return(codes: np.ndarray) -> bool:
    """Looking costs a tenth of rewriting each line end of a file from Windows."""

    def in_block(start: int) -> bool:
        block = codes[start : start + buffers.BLOCK + 1]
        returns = block[:-1] == 13
        return bool(returns.any() and (returns & (block[1:] != 10)).any())

    starts = range(0, len(codes), buffers.BLOCK)
    return 13 in codes[-1:] or any(parallel_map(in_block, starts, len(codes) // 100))
