"""What pyreadstat does not report of an SPSS file: its weight variable and its own encoding.

The records are described under "System File Format" in the developers' guide of GNU PSPP.
"""

import io
import struct
from dataclasses import dataclass

LAYOUT_CODE_AT, WEIGHT_INDEX_AT, HEADER_BYTES = 64, 76, 176
VARIABLE, VALUE_LABELS, LABELLED_VARIABLES, DOCUMENT, EXTENSION = 2, 3, 4, 6, 7
MACHINE_INTEGERS, LONG_NAMES, ENCODING_NAME = 3, 13, 20  # kinds of extension


@dataclass(frozen=True)
class Dictionary:
    weight: str  # the variable's name, with one character for each byte, or "" if there is none
    encodings: tuple[str, ...]  # a file may name one, give the number of one, do both or neither


def read_dictionary(data: bytes) -> Dictionary:
    """Reads the dictionary of a file that pyreadstat has already accepted."""
    byte_order = "<" if data[LAYOUT_CODE_AT] else ">"
    short_names, extensions = _records(data, byte_order)

    encodings = [extensions[ENCODING_NAME].decode("latin-1")] if ENCODING_NAME in extensions else []
    if len(integers := extensions.get(MACHINE_INTEGERS, b"")) == 32:
        code_page = struct.unpack(byte_order + "8i", integers)[-1]
        if code_page > 4:  # old releases write 2, for ASCII, whatever the text is
            is_iso = 28591 <= code_page <= 28605
            encodings.append(f"iso8859-{code_page - 28590}" if is_iso else f"cp{code_page}")

    [index] = struct.unpack_from(byte_order + "i", data, WEIGHT_INDEX_AT)
    weight = short_names[index - 1] if 0 < index <= len(short_names) else b""
    pairs = (pair.partition(b"=") for pair in extensions.get(LONG_NAMES, b"").split(b"\t"))
    long_names = {short.upper(): long for short, _equals, long in pairs}
    return Dictionary(long_names.get(weight.upper(), weight).decode("latin-1"), tuple(encodings))


def _records(data: bytes, byte_order: str) -> tuple[list[bytes], dict[int, bytes]]:
    """The name in each variable record, and the extensions by their kind.

    A string has one record for every eight bytes, and the weight's index counts them all.
    """
    file = io.BytesIO(data)
    file.seek(HEADER_BYTES)

    def integers(count: int) -> tuple[int, ...]:
        return struct.unpack(f"{byte_order}{count}I", file.read(4 * count))

    def skip(size: int, multiple_of: int = 1) -> None:
        file.seek(size + -size % multiple_of, io.SEEK_CUR)

    names, extensions = [], {}
    while True:
        [record] = integers(1)
        if record == VARIABLE:
            _width, has_label = integers(2)
            n_missing, _print, _write = struct.unpack(byte_order + "3i", file.read(12))
            names.append(file.read(8).rstrip(b" \0"))
            if has_label:
                skip(integers(1)[0], multiple_of=4)
            skip(8 * abs(n_missing))  # a negative count stands for a range
        elif record == VALUE_LABELS:
            for _label in range(integers(1)[0]):
                length = file.read(9)[8]  # after the code
                skip(length + -(length + 1) % 8)
        elif record == LABELLED_VARIABLES:
            skip(4 * integers(1)[0])
        elif record == DOCUMENT:
            skip(80 * integers(1)[0])
        elif record == EXTENSION:
            kind, size, count = integers(3)
            extensions[kind] = file.read(min(size * count, len(data)))
        else:
            return names, extensions
