"""A hash table from a category's code to a small number, which is read without any jump.

Its length is a power of two, and a code's place is its low bits. An entry holds the code and, in
its own low bits, the number. A code that loses its place to another is simply not found, so the
caller must have a slower way to the same answer. In `routing`, that is a binary search.
"""

import numpy as np

from dtengine.runtime.compiled import IndexArray, helper, integer, unsigned

NUMBER_BITS = 11
MAX_NUMBER, TOO_HIGH = 2**NUMBER_BITS - 1, 2 ** (31 - NUMBER_BITS)  # the first code with no entry
EMPTY = -(2**31)
ROUNDER = 2.0**52  # a float of this size has no fraction, and its low bits count in ones
ROUNDER_BITS = int(np.float64(ROUNDER).view(np.int64))


def room_for(n_codes: int = 1_024) -> IndexArray:
    """Space for a table in which so many codes each have their own place."""
    return np.empty(length_for(n_codes), np.int32)


@helper
def length_for(n_places: int) -> int:
    """The first power of two from 2 on that is at least `n_places`."""
    length = 2
    while length < n_places:
        length *= 2
    return length


@helper
def clear(table: IndexArray) -> None:
    for place in range(len(table)):
        table[place] = EMPTY


@helper
def enter(table: IndexArray, code: int, number: int) -> None:
    """A code or a number that does not fit is left out."""
    if 0 <= code < TOO_HIGH and 0 <= number <= MAX_NUMBER:
        table[code & (len(table) - 1)] = code << NUMBER_BITS | number


@helper
def code_of(value: float) -> int:
    """A whole number as an integer. Unlike `int`, it is safe for NaN, which gives no valid code."""
    return integer(np.float64(value + ROUNDER).view(np.int64)) - ROUNDER_BITS


@helper
def find(tables: IndexArray, start: int, mask: int, code: int) -> tuple[int, bool]:
    """A code's number, and whether it has one. The table is `mask` + 1 places from `start` on."""
    entry = integer(tables[unsigned(start + (code & mask))])
    return entry & MAX_NUMBER, entry >> NUMBER_BITS == code
