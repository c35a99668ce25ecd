"""The flat table of questions that a tree's nodes ask of a row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtengine.runtime.compiled import Array, frozen

THRESHOLD = 0  # value <= threshold takes branch 0, a greater value branch 1
REVERSED = 1  # a threshold with the branches swapped; only surrogates need it
MULTIWAY = 2  # a category takes the branch numbered by its code
SUBSET = 3  # listed categories take their listed side; any other gives no answer
OBLIQUE = 4  # a threshold on the sum of the listed columns times their coefficients

NONE = -1
DTYPES = np.int32, np.int8, np.float64, np.int32, np.int64, np.int32, np.int8, np.float64


class Conditions(NamedTuple):
    """Splits and their surrogates, one to an index. Pruned copies of a tree share the table."""

    column: Array
    kind: Array
    threshold: Array
    fallback: Array  # the surrogate to try when this one gives no answer, or NONE
    start: Array  # condition i lists codes[start[i]:start[i + 1]], ascending
    codes: Array
    sides: Array
    coefficients: Array  # like `sides`, one for each listed code; left out of `of` they are all 0

    @classmethod
    def of(cls, *fields: Array) -> "Conditions":
        if len(fields) < len(DTYPES):
            fields = (*fields, np.zeros(len(fields[-1])))
        typed = (np.ascontiguousarray(f, dtype) for f, dtype in zip(fields, DTYPES, strict=True))
        return cls(*map(frozen, typed))

    def n_sides(self, indexes: Array) -> Array:
        """The branches of any but a multiway condition: two, or one for each group."""
        if self.sides.max(initial=0) <= 1:
            return np.full(len(indexes), 2)
        last_side = np.maximum.reduceat(np.append(self.sides, 0), self.start[:-1])[indexes]
        return np.where(self.kind[indexes] == SUBSET, last_side + 1, 2)

    @classmethod
    def join(cls, parts: Sequence["Conditions"]) -> "Conditions":
        """One table with the parts in turn; an index moves up by the length of earlier parts."""
        firsts = offsets(np.array([len(part.column) for part in parts]))
        n_listed = [np.diff(part.start) for part in parts]
        moved = [
            part._replace(fallback=part.fallback + first * (part.fallback != NONE), start=lengths)
            for part, first, lengths in zip(parts, firsts, n_listed, strict=False)
        ]
        nothing = [np.zeros(0, np.int8)] * len(cls._fields)
        joined = cls(*map(np.concatenate, zip(nothing, *moved, strict=True)))
        return cls.of(*joined._replace(start=offsets(joined.start)))


def offsets(lengths: Array) -> Array:
    """Where each of several lists starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: Array, lengths: Array) -> Array:
    """The concatenation of range(start, start + length) for each pair."""
    bounds = offsets(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
