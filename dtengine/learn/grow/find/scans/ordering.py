"""A stable sort for use inside kernels. numba's own would allocate, which kernels cannot."""

from dtengine.learn.grow.records import SAMPLE_BITS
from dtengine.runtime.compiled import FloatArray, IndexArray, helper, integer, loop_helper

RUN = 16  # keys that are sorted by counting, before runs are merged


@helper
def _sort_run(keys: FloatArray, first: int, order: IndexArray) -> None:
    """A key's place is the number of keys that come before it, which takes no jumps to find."""
    for own in range(len(keys)):
        n_before = 0
        for other in range(len(keys)):
            is_earlier_tie = (keys[other] == keys[own]) & (other < own)
            n_before += integer((keys[other] < keys[own]) | is_earlier_tie)
        order[n_before & SAMPLE_BITS] = first + own


@helper
def _merge(keys: FloatArray, runs: IndexArray, middle: int, out: IndexArray) -> None:
    """Merge the sorted places before `middle` with those from there on."""
    left, right = 0, middle
    while left < middle and right < len(runs):
        one, other = runs[left & SAMPLE_BITS], runs[right & SAMPLE_BITS]
        takes_right = integer(keys[other & SAMPLE_BITS] < keys[one & SAMPLE_BITS])
        out[(left + right - middle) & SAMPLE_BITS] = one + (other - one) * takes_right
        left, right = left + 1 - takes_right, right + takes_right
    for rest in range(left, middle):
        out[rest + right - middle] = runs[rest]
    for rest in range(right, len(runs)):
        out[rest] = runs[rest]


@loop_helper
def sort_places(keys: FloatArray, order: IndexArray, spare: IndexArray) -> None:
    """Write the places of the `keys` into `order`, from the lowest key up. Ties keep their order.

    Requires `order` and `spare` to have a place for each key, and no key to be NaN.
    """
    count, length = len(keys), integer(RUN)
    for first in range(0, count, RUN):
        _sort_run(keys[first : first + RUN], first, order[first:])
    while length < count:
        for place in range(count):
            spare[place] = order[place]
        for first in range(0, count - length, 2 * length):
            _merge(keys, spare[first : min(first + 2 * length, count)], length, order[first:])
        length *= 2
