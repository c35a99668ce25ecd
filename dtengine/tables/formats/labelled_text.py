"""The encoding of an SPSS or Stata file, whose text arrives with one character for each byte."""

from collections.abc import Iterable
from contextlib import suppress

from dtengine.runtime.errors import DataError
from dtengine.tables.formats.encoding import detect_encoding, to_utf8
from dtengine.tables.model import ReaderFindings

STATA_LABEL_BYTES = 80


def decode_texts(
    texts: Iterable[str], given: str | None, declared: tuple[str, ...], findings: ReaderFindings
) -> tuple[dict[str, str], str | None]:
    """What each text beyond ASCII reads as, and the encoding.

    The user's encoding comes first, and then the file's own, if the text fits it.
    """
    stored = {text: text.encode("latin-1") for text in texts if not text.isascii()}
    if not stored:
        return {}, None
    for encoding in () if given else declared:
        with suppress(DataError):
            return _decode(stored, encoding), encoding
    # A label that is as long as it may be can end in half a character, which misleads a guess.
    short = [text for text in stored.values() if len(text) < STATA_LABEL_BYTES]
    sample = b"\n".join(short or stored.values())
    encoding = given or detect_encoding(sample, findings, is_in_doubt=bool(declared))
    return _decode(stored, encoding), encoding


def _decode(stored: dict[str, bytes], encoding: str) -> dict[str, str]:
    whole = {text: _without_half_character(data, encoding) for text, data in stored.items()}
    if all(map(bytes.isascii, whole.values())):  # a last é in Latin-1 is not half of anything
        whole = stored
    return {text: to_utf8(data, encoding).decode() for text, data in whole.items()}


def _without_half_character(data: bytes, encoding: str) -> bytes:
    """Both programs cut a text at a number of bytes, even in the middle of a character."""
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.end == len(data) and error.reason.startswith(("unexpected end", "incomplete")):
            return data[: error.start]
    except (LookupError, ValueError):
        pass  # `to_utf8` says what is wrong
    return data
