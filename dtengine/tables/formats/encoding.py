"""Detects the encoding of a text file and converts it to UTF-8, which the later steps expect."""

import codecs
import io
import re
from contextlib import suppress
from itertools import islice

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.model import ReaderFindings, quote

# What spreadsheets write. Fewer candidates make fewer mistakes on a short file.
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
CODE_PAGES = ["gb18030", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254"]
CODE_PAGES += ["big5hkscs", "cp932", "cp949"]
SURE_ENOUGH = 0.03  # on short tables in ten languages, every wrong guess was weaker
PLAIN = re.compile(rb"[\t\n\r -~]{1,1000000}+")
FOREIGN_WORD = re.compile(rb'(?<![^\s,;"])[^\s,;"\x80-\xff]*+[\x80-\xff][^\s,;"]*')
END_OF_FILE = b"\x1a"  # Windows' copy command leaves it on files that it joins


def detect_encoding(data: bytes, findings: ReaderFindings, is_in_doubt: bool = False) -> str:
    """A weak guess is also put as a question, and so is any guess if the encoding `is_in_doubt`."""
    if PLAIN.fullmatch(data):
        return "ascii"
    import chardet  # slow to start, which a small plain file need not wait for

    sample = data.removesuffix(END_OF_FILE)
    if not data.isascii() and b"\0" not in data[:200_000]:
        # Rows of figures drown the words: above them, a GBK header scores no better than Big5.
        sample = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 2_000))
    guess = chardet.detect(sample, include_encodings=UNICODE + CODE_PAGES, max_bytes=len(data))
    if guess["encoding"] is None:
        raise DataError(
            _(
                "The file holds binary data, not a table. Save the table as CSV or Excel. If it "
                "is text with control characters in it, choose its encoding."
            )
        )
    is_in_doubt |= guess["confidence"] < SURE_ENOUGH
    choices = _choices(sample, guess["encoding"]) if is_in_doubt else []
    if len(choices) > 1:
        text = _("The file's encoding is not clear. Which of these shows the text correctly?")
        findings.ask("encoding", text, *choices)
    return guess["encoding"]


def _choices(sample: bytes, guess: str) -> list[tuple[str, str]]:
    """Each different reading, the guess first, shown by the words in which they differ most."""
    words = dict.fromkeys(found[0] for found in islice(FOREIGN_WORD.finditer(sample), 20_000))
    readings: dict[tuple[str, ...], str] = {}
    for encoding in (codecs.lookup(guess).name, *CODE_PAGES):
        with suppress(UnicodeError):
            readings.setdefault(tuple(word.decode(encoding) for word in words), encoding)
    shown = sorted(range(len(words)), key=lambda i: -len({read[i] for read in readings}))[:3]
    return [(quote(", ".join(read[i] for i in shown)), name) for read, name in readings.items()]


def to_utf8(data: bytes, encoding: str) -> bytes:
    try:
        is_ascii = encoding == "ascii" and data.isascii()
        return data if is_ascii else data.decode(encoding).encode()
    except LookupError as error:
        text = _("There is no encoding {name}. Try utf-8 or gb18030.", name=repr(encoding))
        raise DataError(text) from error
    except ValueError as error:
        raise DataError(
            _(
                "Part of the file is not valid {encoding} text, or the file was cut off. Choose "
                "another encoding, or save it again as UTF-8.",
                encoding=encoding,
            )
        ) from error


def plain_lines(data: bytes) -> bytes:
    """UTF-8 without a byte-order mark, in which every line ends with LF or CR LF."""
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(END_OF_FILE)
    if b"\r" in data and data.count(b"\r") > data.count(b"\r\n"):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data
