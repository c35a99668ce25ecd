"""A stable sort of integers for use inside kernels. numba's own would allocate, which they cannot.

Neither of its two methods jumps on a comparison, which would be mispredicted half of the time.
"""

from dtengine.learn.grow.records import SAMPLE_BITS
from dtengine.runtime.compiled import IndexArray, helper, integer, loop_helper

FEW_KEYS = 128
MAX_DIGIT_BITS = 11  # so that the counts of the digits stay in the nearest cache


@helper
def _sort_by_comparing_all(keys: IndexArray, order: IndexArray) -> None:
    """A key's place is the number of keys that come before it."""
    for own in range(len(keys)):
        n_before, key = 0, keys[own]
        for other in range(len(keys)):
            n_before += integer(keys[other] < key + integer(other < own))
        order[n_before & SAMPLE_BITS] = own


@helper
def _sort_by_digits(
    keys: IndexArray, order: IndexArray, spare: IndexArray, counts: IndexArray
) -> None:
    """A radix sort, from the lowest digit up."""
    lowest = highest = keys[0]
    for place in range(len(keys)):
        lowest, highest = min(lowest, keys[place]), max(highest, keys[place])
        order[place] = place
    n_bits, shift = 1, 0
    while n_bits < MAX_DIGIT_BITS and 2 << n_bits <= len(keys):
        n_bits += 1
    mask = (1 << n_bits) - 1
    while shift < 63 and (highest - lowest) >> shift:
        for digit in range(mask + 1):
            counts[digit] = 0
        for place in range(len(keys)):
            spare[place] = order[place]
            counts[(keys[place] - lowest) >> shift & mask & SAMPLE_BITS] += 1
        n_before = 0
        for digit in range(mask + 1):
            counts[digit], n_before = n_before, n_before + counts[digit]
        for place in spare[: len(keys)]:
            digit = (keys[place & SAMPLE_BITS] - lowest) >> shift & mask & SAMPLE_BITS
            order[counts[digit] & SAMPLE_BITS] = place
            counts[digit] += 1
        shift += n_bits


@loop_helper
def sort_places(keys: IndexArray, order: IndexArray, spare: IndexArray, counts: IndexArray) -> None:
    """Write the places of the `keys` into `order`, from the lowest key up. Ties keep their order.

    Requires the other arrays to have a place for each key, and no two keys to differ by 2**63.
    """
    if len(keys) <= FEW_KEYS:
        _sort_by_comparing_all(keys, order)
    else:
        _sort_by_digits(keys, order, spare, counts)


@helper
def join_neighbours(keys: IndexArray, order: IndexArray) -> bool:
    """Equal values may be rounded to two adjacent keys. Give them one, and say if any were."""
    has_joined = False
    for place in range(1, len(order)):
        before = keys[order[place - 1]]
        if keys[order[place]] == before + 1:
            keys[order[place]], has_joined = before, True
    return has_joined
