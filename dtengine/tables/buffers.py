"""Searches that a memoryview lacks. A file is passed on as one, so that it is not copied."""

import io
import re

import numpy as np
import pyarrow as pa

from dtengine.threads import parallel_map

BLOCK = 500_000


def count(data: memoryview, character: str) -> int:
    codes = np.frombuffer(data, np.uint8)

    def in_block(start: int) -> int:
        return int(np.count_nonzero(codes[start : start + BLOCK] == ord(character)))

    return sum(parallel_map(in_block, range(0, len(codes), BLOCK), len(codes) // 100))


def holds(data: memoryview, text: str) -> bool:
    return bool(re.search(re.escape(text.encode()), data))


def is_ascii(data: memoryview) -> bool:
    return bool(np.frombuffer(data, np.uint8).max(initial=0) < 128)


def check_utf8(data: memoryview) -> None:
    """Raise a ValueError if it is not. Checking in place takes a tenth of the time of decoding."""
    codes, edges = np.frombuffer(data, np.uint8), np.arange(0, len(data), 8 * BLOCK)
    for _ in range(3):  # back to the start of a character
        edges[1:] -= codes[edges[1:]] >> 6 == 2
    ends = pa.py_buffer(np.append(edges, len(data)).astype(np.int64))
    parts = pa.LargeStringArray.from_buffers(len(edges), ends, pa.py_buffer(data))
    parallel_map(lambda n: parts[n : n + 1].validate(full=True), range(len(parts)), len(data))


def as_stream(data: memoryview) -> io.BufferedReader:
    return io.BufferedReader(pa.BufferReader(data))
