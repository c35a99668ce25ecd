"""The quick way to read a column of nothing but bare numbers and gaps, as programs write them."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.threads import parallel_map
from dtengine.tables import buffers
from dtengine.tables.grid import to_mask
from dtengine.tables.values.cells import NUMBER_GAPS
from dtengine.tables.values.numeric import LARGEST_EXACT, are_codes

BARE = re.compile(r"[-+]?\d*[.,]?\d*([eE][-+]?\d+)?")
FRACTION = re.compile(r"-?\d*\.\d+([eE][-+]?\d+)?")
PIECE_CELLS = 100_000  # stays in the processor's cache
SPACE, COMMA, POINT, ZERO, NINE = b" ,.09"

Missing = tuple[str, ...] | None


def read_bare_numbers(
    column: pa.ChunkedArray, decimal: str | None, missing: Missing
) -> tuple[np.ndarray, set[str]] | None:
    """The numbers and the markers of gaps that were met, or None for any other column."""
    # A cast that fails is slow, so the first cells decide what is tried.
    glance = [cell or "" for cell in column[:10].to_pylist()]
    if not all(BARE.fullmatch(text) or _is_gap(text, missing) for text in map(str.strip, glance)):
        return None
    are_fractions = decimal == "." and not missing and all(map(FRACTION.fullmatch, glance))
    markers: set[str] = set()

    def read(start: int) -> pa.ChunkedArray:
        nonlocal are_fractions
        piece = column[start : start + PIECE_CELLS]
        if are_fractions:
            with suppress(ValueError):
                return _fractions(piece)
            are_fractions = False
        cells = _trimmed(piece.combine_chunks())
        gaps, met = _find_gaps(cells, missing)
        markers.update(met)
        return pa.chunked_array([_convert(cells, gaps, decimal)])

    try:
        pieces = parallel_map(read, range(0, len(column), PIECE_CELLS), len(column))
    except ValueError:
        return None
    if any(piece.type != pieces[0].type for piece in pieces):
        pieces = [piece.cast(pa.float64(), safe=False) for piece in pieces]
    chunks = [chunk for piece in pieces for chunk in piece.chunks]
    values = np.require(pa.chunked_array(chunks), requirements="W")
    if values.dtype.kind == "f":
        largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
        if not np.isfinite(largest) or (largest >= LARGEST_EXACT and are_codes(column).any()):
            return None
    return values, markers


def _fractions(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast without a look at the text. Raises ValueError for a gap or a code."""
    if not pc.min(pc.binary_length(cells), skip_nulls=False).as_py():
        raise ValueError("an empty cell")
    values = cells.cast(pa.float64()).to_numpy()
    whole = values == np.floor(values)
    if np.isnan(values).any() or (whole.any() and are_codes(cells.filter(whole)).any()):
        raise ValueError("NaN or a code")
    return pa.chunked_array([values])


def _trimmed(cells: pa.StringArray) -> pa.StringArray:
    cells = cells.fill_null("") if cells.null_count else cells
    has_spaces = buffers.unpack(cells)[0].min(initial=ZERO) <= SPACE
    return pc.ascii_trim(cells, " \t") if has_spaces else cells


def _is_gap(text: str, missing: Missing) -> bool:
    return text.lower() in NUMBER_GAPS if missing is None else text in ("", *missing)


def _find_gaps(cells: pa.StringArray, missing: Missing) -> tuple[np.ndarray, list[str]]:
    """Where they are, and their markers. Raises ValueError for another word."""
    codes, edges = buffers.unpack(cells)
    empty = edges[1:] == edges[:-1]
    marked = to_mask(pc.is_in(cells, pa.array(missing))) if missing else np.zeros_like(empty)
    if codes.min(initial=ZERO) < ZERO or codes.max(initial=NINE) > NINE:
        last = codes.take(edges[1:] - 1)
        marked |= (last < ZERO) | (last > NINE)
    marked &= ~empty
    markers = cells.filter(marked).unique() if marked.any() else cells[:0]
    if not all(_is_gap(marker.as_py(), missing) for marker in markers):
        raise ValueError("a cell does not end with a digit")
    return marked | empty, markers.to_pylist()


def _convert(cells: pa.StringArray, gaps: np.ndarray, decimal: str | None) -> pa.Array:
    """Raises ValueError for a code, or for a number that is not bare."""
    codes, edges = buffers.unpack(cells)
    if decimal != "." and buffers.holds(codes, b"."):
        raise ValueError("a point may group thousands")
    if decimal == ",":
        codes = codes + (codes == COMMA) * np.uint8(POINT - COMMA)
    cells = buffers.pack(codes, edges, gaps if gaps.any() else None)
    are_whole = not cells.null_count and codes.max() <= NINE and not buffers.holds(codes, b".")
    numbers = cells.cast(pa.int64() if are_whole else pa.float64())
    if len(codes) > 1:
        padded = (codes.take(edges[:-1], mode="clip") == ZERO) & (np.diff(edges) > 1)
        if padded.any():
            padded &= codes[1:].take(edges[:-1], mode="clip") != POINT
        if padded.any() and are_codes(cells.filter(padded)).any():
            raise ValueError("a code")
    return numbers
