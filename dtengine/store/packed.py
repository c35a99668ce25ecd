"""A long list of numbers as one JSON string. docs/reference/model-file.md describes the format.

The string is a run of blocks such as `u1:4:eAFjYGRiBgAADgAH`: a type, a count, and the numbers,
compressed and in base64. Reading and writing go a block at a time.
"""

import binascii
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.store.values import damaged, require

NUMBERS_IN_A_BLOCK = 32_768
# No block may unpack to more than this many times its bytes, so that a small file cannot ask for
# much memory. Huffman coding alone takes at least a bit for each byte, so it always complies.
MAX_COMPRESSION = 8
_INTEGER_RANGES = {
    "u1": (0, 255),
    "i1": (-128, 127),
    "u2": (0, 65_535),
    "i4": (-(2**31), 2**31 - 1),
}
_HEADER = re.compile(r"(\+?)(u1|i1|u2|i4|f4|f8):([1-9][0-9]{0,4}):")


class Block(NamedTuple):
    is_steps: bool  # it holds the first number, and then each one's difference from the last
    dtype: np.dtype[Any]
    n_numbers: int
    span: slice  # of its base64 in the string


def pack(values: Array, as_steps: bool = False) -> Iterator[bytes]:
    """The blocks of a list. `as_steps` suits whole numbers that mostly rise."""
    for first in range(0, len(values), NUMBERS_IN_A_BLOCK):
        part = values[first : first + NUMBERS_IN_A_BLOCK]
        name, raw = _narrowest(np.diff(part, prepend=0) if as_steps else part)
        data = _compress(raw, zlib.Z_RLE)
        if len(raw) > MAX_COMPRESSION * len(data):
            data = _compress(raw, zlib.Z_HUFFMAN_ONLY)
        header = f"{'+' if as_steps else ''}{name}:{len(part)}:"
        yield header.encode() + binascii.b2a_base64(data, newline=False)


def _narrowest(values: Array) -> tuple[str, bytes]:
    """The smallest type that gives back every bit, also the sign of a zero."""
    low, high, exact = values.min(), values.max(), values.tobytes()
    ranges = _INTEGER_RANGES.items()
    wide_enough = [name for name, (least, most) in ranges if least <= low and high <= most]
    for name in (*wide_enough[:1], "f4"):
        with np.errstate(over="ignore"):
            narrow = values.astype(f"<{name}")
        if narrow.astype(values.dtype).tobytes() == exact:
            return name, narrow.tobytes()
    return "f8", values.astype("<f8").tobytes()


def _compress(raw: bytes, strategy: int) -> bytes:
    """Neither strategy looks for repeats far back. That is slow, and finds few among floats."""
    compressor = zlib.compressobj(1, strategy=strategy)
    return compressor.compress(raw) + compressor.flush()


def _blocks(text: str) -> Iterator[Block]:
    start = 0
    while start < len(text):
        end = found if (found := text.find(" ", start)) >= 0 else len(text)
        if not (header := _HEADER.match(text, start, end)):
            raise damaged(_("a packed list cannot be unpacked"))
        dtype, n_numbers = np.dtype(f"<{header[2]}"), int(header[3])
        most_bytes = MAX_COMPRESSION * (end - header.end()) * 3 // 4
        is_modest = n_numbers <= NUMBERS_IN_A_BLOCK and n_numbers * dtype.itemsize <= most_bytes
        require(is_modest, _("a packed list cannot be unpacked"))
        yield Block(bool(header[1]), dtype, n_numbers, slice(header.end(), end))
        start = end + 1


def length_of(text: str) -> int:
    """The length of a packed list, without unpacking it."""
    return sum(block.n_numbers for block in _blocks(text))


def unpack(text: str) -> Array:
    """The list as floats, which hold every whole number in a model exactly."""
    values, filled = np.empty(length_of(text)), 0
    for block in _blocks(text):
        n_bytes, inflater = block.n_numbers * block.dtype.itemsize, zlib.decompressobj()
        try:
            raw = inflater.decompress(binascii.a2b_base64(text[block.span]), n_bytes + 1)
        except (ValueError, zlib.error):
            raw = b""
        require(len(raw) == n_bytes and inflater.eof, _("a packed list cannot be unpacked"))
        part = values[filled : filled + block.n_numbers]
        with np.errstate(all="ignore"):  # the caller refuses what is out of range
            part[:] = np.frombuffer(raw, block.dtype)
            if block.is_steps:
                np.cumsum(part, out=part)
        filled += block.n_numbers
    return values
