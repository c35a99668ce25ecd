"""The tests that a tree's nodes apply to a row, stored as one flat table.

A node's split is an index into `Conditions`, and its surrogates follow through `fallback`. The
kernels in `routing` read the arrays directly. Other code uses `nodes.read_split`, which returns an
object.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtengine.runtime.compiled import Array, FloatArray, IndexArray, as_frozen, frozen

THRESHOLD = 0  # value <= threshold takes branch 0, a greater value branch 1
REVERSED = 1  # a threshold with the branches swapped; only surrogates need it
MULTIWAY = 2  # a category takes the branch numbered by its code
SUBSET = 3  # listed categories take their listed side; any other is not placed
OBLIQUE = 4  # a threshold on the sum of the listed columns times their coefficients
INTERVALS = 5  # a value takes the branch numbered by how many listed cuts lie below it

NONE = -1
MAX_SIDES = 127  # they are held in bytes
DTYPES = np.int32, np.int8, np.float64, np.int32, np.int64, np.int32, np.int8, np.float64, np.int8
BY_CONDITION = "column", "kind", "threshold", "fallback", "gap_side"
BY_CODE = "codes", "sides", "coefficients"


class FeaturesRead(NamedTuple):
    by_splits: frozenset[int]
    by_surrogates: frozenset[int]


class Conditions(NamedTuple):
    """Splits and their surrogates, one to an index. Pruned copies of a tree share the table."""

    column: IndexArray
    kind: IndexArray
    threshold: FloatArray
    fallback: IndexArray  # the surrogate to try when this one cannot place the row, or NONE
    start: IndexArray  # condition i lists codes[start[i]:start[i + 1]], ascending
    codes: IndexArray
    sides: IndexArray
    coefficients: FloatArray  # like `sides`, one for each listed code: a factor, or a cut
    gap_side: IndexArray  # the branch for missing values, or NONE; `Tree.share` sends them there

    @classmethod
    def of(cls, *fields: Array) -> "Conditions":
        return cls(*map(as_frozen, fields, DTYPES))

    def n_sides(self, indexes: IndexArray) -> IndexArray:
        """The branches of any but a multiway condition: two, or one for each group."""
        kind, counts = self.kind[indexes], np.full(len(indexes), 2)
        if self.sides.max(initial=0) > 1:
            last = np.maximum.reduceat(np.append(self.sides, 0), self.start[:-1])[indexes]
            counts = np.where(kind == SUBSET, last + 1, 2)
        n_cuts = self.start[indexes + 1] - self.start[indexes]
        counts = np.where(kind == INTERVALS, n_cuts + 1, counts)
        return np.maximum(counts, self.gap_side[indexes] + 1)

    def features_read(self, indexes: IndexArray) -> FeaturesRead:
        """By the splits at these indexes, among which NONE stands for a leaf."""
        tried = indexes[indexes != NONE]
        oblique = tried[self.kind.take(tried) == OBLIQUE]
        terms = spans(self.start[oblique], self.start[oblique + 1] - self.start[oblique])
        by_splits = _distinct(self.column.take(tried)) | _distinct(self.codes[terms])
        by_surrogates = frozenset[int]()
        while len(tried):
            following = self.fallback.take(tried)
            tried = following[following != NONE]
            by_surrogates |= _distinct(self.column.take(tried))
        return FeaturesRead(by_splits, by_surrogates)

    def chains(self, splits: IndexArray) -> tuple["Conditions", IndexArray]:
        """A table of just these splits, each followed by its surrogates, and where each starts."""
        owners, used = [np.arange(len(splits))], [splits]
        while len(used[-1]):
            following = self.fallback[used[-1]]
            owners.append(owners[-1][following != NONE])
            used.append(following[following != NONE])
        owner = np.concatenate(owners)
        in_turn = np.concatenate(used)[np.argsort(owner, kind="stable")]
        lengths = self.start[in_turn + 1] - self.start[in_turn]
        listed = spans(self.start[in_turn], lengths)
        fields = {name: getattr(self, name).take(in_turn) for name in BY_CONDITION}
        fields |= {name: getattr(self, name)[listed] for name in BY_CODE}
        fields["fallback"] = np.where(fields["fallback"] == NONE, NONE, np.arange(len(in_turn)) + 1)
        starts = offsets(np.bincount(owner, minlength=len(splits)))
        return Conditions.of(*Conditions(start=offsets(lengths), **fields)), starts

    def cut_at(self, firsts: IndexArray) -> Iterator["Conditions"]:
        """The tables between these indexes, each numbered from 0. No chain may cross one."""
        own_first = firsts[:-1].repeat(np.diff(firsts))
        fallback = np.maximum(self.fallback - own_first, NONE)
        whole = Conditions.of(*self._replace(fallback=fallback))
        column, kind, threshold, fallback, start, codes, sides, coefficients, gap_side = whole
        for first, end in pairwise(firsts.tolist()):
            own, listed = slice(first, end), slice(start[first], start[end])
            yield Conditions(
                column[own],
                kind[own],
                threshold[own],
                fallback[own],
                frozen(start[first : end + 1] - listed.start),
                codes[listed],
                sides[listed],
                coefficients[listed],
                gap_side[own],
            )

    @classmethod
    def join(cls, parts: Sequence["Conditions"]) -> "Conditions":
        """One table with the parts in turn; an index moves up by the length of earlier parts."""
        sizes = np.array([len(part.column) for part in parts], int)
        nothing = [np.zeros(0, np.int8)] * len(cls._fields)
        joined = cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))
        first = offsets(sizes)[:-1].repeat(sizes)
        fallback = np.where(joined.fallback == NONE, NONE, joined.fallback + first)
        n_listed = np.delete(np.diff(joined.start), offsets(sizes + 1)[1:-1] - 1)
        return cls.of(*joined._replace(fallback=fallback, start=offsets(n_listed)))


def _distinct(columns: IndexArray) -> frozenset[int]:
    return frozenset(np.bincount(columns).nonzero()[0].tolist())


def offsets(lengths: IndexArray) -> IndexArray:
    """Where each of several lists starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: IndexArray, lengths: IndexArray) -> IndexArray:
    """The concatenation of range(start, start + length) for each pair."""
    bounds = offsets(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
