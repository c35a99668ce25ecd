"""Searching the bytes of a file or of Arrow's cells where they are, without a copy."""

import io

import numpy as np
import pyarrow as pa

from dtengine.runtime.threads import parallel_map

BLOCK = 1_000_000


def count(data: memoryview, character: str) -> int:
    codes = np.frombuffer(data, np.uint8)

    def in_block(start: int) -> int:
        return int(np.count_nonzero(codes[start : start + BLOCK] == ord(character)))

    return sum(parallel_map(in_block, range(0, len(codes), BLOCK), len(codes) // 100))


def holds(data: memoryview | np.ndarray, *wanted: bytes) -> bool:
    """Whether any of some sequences of up to eight bytes occurs."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), BLOCK):
        highest = codes[start : start + BLOCK + 8].max()  # a third of the time of a search
        for sequence in wanted:
            block = codes[start : start + BLOCK + len(sequence) - 1]
            if max(sequence) <= highest and len(block) >= len(sequence) and _holds(block, sequence):
                return True
    return False


def _holds(codes: np.ndarray, sequence: bytes) -> bool:
    found = codes[: len(codes) - len(sequence) + 1] == sequence[0]
    for place, code in enumerate(sequence[1:], start=1):
        if not found.any():
            return False
        found &= codes[place : place + len(found)] == code
    return bool(found.any())


def start_of_last(n_lines: int, data: memoryview) -> int:
    """Fewer lines if they are very long, and 0 if even one is."""
    pieces = bytes(data[-BLOCK:-1]).rsplit(b"\n", n_lines)
    return len(data) - sum(len(line) + 1 for line in pieces[1:]) if pieces[1:] else 0


def unpack(cells: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of some cells, and the edges of each cell in them."""
    _, edges, content = cells.buffers()
    edges = np.frombuffer(edges, np.int32, len(cells) + 1, 4 * cells.offset)
    codes = np.frombuffer(content, np.uint8)[edges[0] : edges[-1]]
    return codes, edges - edges[0] if edges[0] else edges


def pack(codes: np.ndarray, edges: np.ndarray, nulls: np.ndarray | None = None) -> pa.StringArray:
    """The reverse of `unpack`."""
    known = None if nulls is None else pa.py_buffer(np.packbits(~nulls, bitorder="little"))
    return pa.StringArray.from_buffers(len(edges) - 1, *map(pa.py_buffer, (edges, codes)), known)


def is_ascii(data: memoryview | np.ndarray) -> bool:
    codes, step = np.frombuffer(data, np.uint8), 4 * BLOCK
    starts = range(0, len(codes), step)
    return all(parallel_map(lambda n: codes[n : n + step].max() < 128, starts, len(codes) // 100))


def check_utf8(data: memoryview) -> None:
    """Raise a ValueError if it is not. Checking in place takes a tenth of the time of decoding."""
    codes, edges = np.frombuffer(data, np.uint8), np.arange(0, len(data), 4 * BLOCK)
    for _ in range(3):  # back to the start of a character
        edges[1:] -= codes[edges[1:]] >> 6 == 2
    ends = pa.py_buffer(np.append(edges, len(data)).astype(np.int64))
    parts = pa.LargeStringArray.from_buffers(len(edges), ends, pa.py_buffer(data))
    parallel_map(lambda n: parts[n : n + 1].validate(full=True), range(len(parts)), len(data))


def as_stream(data: memoryview) -> io.BufferedReader:
    return io.BufferedReader(pa.BufferReader(data))
