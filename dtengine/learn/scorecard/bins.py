"""Puts each feature's values into bins, and lists the candidate terms of the ordered features.

A candidate has one value in each bin, so its sums over the rows follow from the sums over the bins.
For a slope that value is taken at the bin's mean, which is close enough to draw up a shortlist.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.scorecard.round_numbers import roundest
from dtengine.model.terms import Condition, Slope
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.progress import checkpoint

# A knot is a candidate threshold. Each is the roundest number between two of these quantiles, which
# are closer together in the tails, where a few rows can differ much from the rest.
QUANTILES = np.array([0, 0.003, 0.015, *np.linspace(0.04, 0.96, 20), 0.985, 0.997, 1])
N_KNOTS = len(QUANTILES) - 1
N_BINS = N_KNOTS + 2  # up to each knot, above the last, and missing
ROOM_TO_ROUND = 0.002  # of a feature's range
MIN_CATEGORY_ROWS = 5
# Features are scanned in blocks of equal width, so that one of many categories slows no other.
CATEGORY_WIDTHS = 4, 16, 64, 256, 1024
MAX_SLOPE_MAGNITUDE = 1e100  # or its inverse, so that a slope's square is finite and not 0

# The knots at which the candidate slopes start and end: from any knot to an edge of the range, or
# between two of every third knot.
_LAST = N_KNOTS - 1
_SPANS = sorted(
    {(knot, _LAST) for knot in range(_LAST)}
    | {(0, knot) for knot in range(1, N_KNOTS)}
    | set(combinations(range(3, _LAST, 3), 2))
)
STARTS, ENDS = np.array(_SPANS + [span[::-1] for span in _SPANS]).T
# The candidates of an ordered feature are "at most" each knot, "above" each knot, "is missing",
# and then the slopes.
N_CONDITIONS = 2 * N_KNOTS + 1
_DIRECTIONS = np.concatenate([np.repeat([-1, 1], N_KNOTS), [0], np.sign(ENDS - STARTS)])


@dataclass(frozen=True, eq=False)
class OrderedBlock:
    """The numbers, dates and ordered categories."""

    columns: IndexArray
    knots: FloatArray  # features × knots, ascending, and perhaps repeated
    values: FloatArray  # features × candidates × bins

    @cached_property
    def squares(self) -> FloatArray:
        return self.values**2

    @property
    def directions(self) -> IndexArray:
        return _DIRECTIONS[: self.values.shape[1]]


@dataclass(frozen=True, eq=False)
class CategoryBlock:
    """Features with a bin for each common category, one for the others, and one for missing."""

    columns: list[int]
    codes: list[IndexArray]  # for each feature, the categories that have a bin
    first_bin: int
    width: int


class Bins:
    """Depends on the features alone, so the folds of cross-validation can share it."""

    def __init__(self, data: Dataset, weight: FloatArray, has_slopes: bool) -> None:
        self.of_rows = np.empty(data.X.shape, np.int32)  # bins are numbered across all features
        self.scales = np.ones(len(data.columns))  # about the range of the middle 80% of the values
        self.ordered = self._bin_ordered(data, weight, has_slopes)
        self.count = len(self.ordered.columns) * N_BINS
        self.category_blocks = self._bin_categories(data, weight)

    def knots_of(self, column: int) -> FloatArray:
        """An ordered feature's distinct knots."""
        return np.unique(self.ordered.knots[self.ordered.columns.searchsorted(column)])

    def part(self, feature: int, candidate: int) -> Condition | Slope:
        """One candidate of the ordered block, by its position there."""
        column, knots = int(self.ordered.columns[feature]), self.ordered.knots[feature].tolist()
        if candidate >= N_CONDITIONS:
            start, end = (knots[each[candidate - N_CONDITIONS]] for each in (STARTS, ENDS))
            # One penalty suits every coefficient if a slope's value is about 1 at most.
            return Slope(column, start, end, min(abs(end - start), float(self.scales[column])))
        side, knot = divmod(candidate, N_KNOTS)
        if side == 2:
            return Condition(column, "missing")
        return Condition(column, "above" if side else "at most", knots[knot])

    def _bin_ordered(self, data: Dataset, weight: FloatArray, has_slopes: bool) -> OrderedBlock:
        columns = np.flatnonzero([column.kind != "category" for column in data.columns])
        all_knots = np.zeros((len(columns), N_KNOTS))
        values = np.zeros((len(columns), N_CONDITIONS + len(STARTS) * has_slopes, N_BINS))
        is_low = np.tri(N_KNOTS, N_BINS - 1)
        values[:, : 2 * N_KNOTS, :-1] = np.vstack([is_low, 1 - is_low])
        values[:, 2 * N_KNOTS, -1] = 1
        for feature, column in enumerate(columns):
            checkpoint()
            x, described = data.X[:, column], data.columns[column]
            is_number, is_finite = described.kind == "number", np.isfinite(x)
            if is_finite.any():
                all_knots[feature] = _knots(
                    x[is_finite], weight[is_finite], is_number, described.recipe.is_float32
                )
            knots = all_knots[feature]
            bins = np.where(np.isnan(x), N_BINS - 1, np.searchsorted(knots, x))
            self.of_rows[:, column] = bins + feature * N_BINS
            is_moderate = np.abs(knots).max() < MAX_SLOPE_MAGNITUDE
            steps = np.diff(np.unique(knots)) if is_moderate else np.zeros(0)
            has_range = len(steps) > 1 and steps.min() > 1 / MAX_SLOPE_MAGNITUDE
            if has_slopes and is_number and has_range:
                self.scales[column] = knots[-5] - knots[4] or knots[-1] - knots[0]
                inside = np.nan_to_num(x.clip(knots[0], knots[-1]))
                totals = np.bincount(bins, weight, N_BINS)
                means = np.bincount(bins, weight * inside, N_BINS) / np.where(totals, totals, 1)
                values[feature, N_CONDITIONS:, :-1] = _slopes(
                    knots, means[:-1], self.scales[column]
                )
        return OrderedBlock(columns, all_knots, values)

    def _bin_categories(self, data: Dataset, weight: FloatArray) -> list[CategoryBlock]:
        by_width: dict[int, dict[int, IndexArray]] = {}
        least = min(MIN_CATEGORY_ROWS, weight.sum() / 20)
        for column, described in enumerate(data.columns):
            if described.kind == "category":
                is_known = ~np.isnan(data.X[:, column])
                sizes = np.bincount(data.X[is_known, column].astype(int), weight[is_known])
                common = np.argsort(-sizes, kind="stable")[: CATEGORY_WIDTHS[-1]]
                common = common[sizes[common] >= least]
                width = next(each for each in CATEGORY_WIDTHS if each >= len(common))
                by_width.setdefault(width + 2, {})[column] = common
        blocks = []
        for width, codes in by_width.items():
            blocks.append(CategoryBlock(list(codes), list(codes.values()), self.count, width))
            for column, listed in codes.items():
                bin_of = np.full(len(data.columns[column].categories) + 1, width - 2)
                bin_of[listed], bin_of[-1] = range(len(listed)), width - 1
                found = np.nan_to_num(data.X[:, column], nan=-1).astype(int)
                self.of_rows[:, column] = bin_of[found] + self.count
                self.count += width
        return blocks


def _knots(x: FloatArray, weight: FloatArray, is_number: bool, is_float32: bool) -> FloatArray:
    distinct, places = np.unique(x, return_inverse=True)
    if has_few_values := len(distinct) <= N_KNOTS:
        # Rounding must leave the rows as they are, so each range is a single value.
        marks = distinct[np.linspace(0, len(distinct) - 1, N_KNOTS).round().astype(int)]
    else:
        below = np.bincount(places, weight).cumsum()
        marks = distinct[np.searchsorted(below, QUANTILES * below[-1])]
    if is_float32:
        marks = marks.astype(np.float32).astype(str).astype(float)
    if has_few_values or not is_number:
        return marks[:N_KNOTS]
    # A slope stops short of a value that lies far from all the others.
    low, high = float(marks[1]), float(marks[-2])
    if high > low:
        marks = marks.clip(low - 3 * (high - low), high + 3 * (high - low))
    ranges = np.column_stack([marks[:-1], marks[1:]]).tolist()
    # The outer knots stay in the outer halves of their ranges, near the edges.
    ranges[0][1] = ranges[0][0] / 2 + ranges[0][1] / 2
    ranges[-1][0] = ranges[-1][0] / 2 + ranges[-1][1] / 2
    # In a small table two quantiles can be one value, which then needs a little room to be rounded.
    room, highest = high * ROOM_TO_ROUND - low * ROOM_TO_ROUND, float(marks[-1])
    for each in ranges:
        if each[0] == each[1]:
            each[:] = (
                (each[0], each[0] + room)
                if each[0] + room <= highest
                else (each[0] - room, each[0])
            )
    return np.sort([roundest(*each) for each in ranges])


def _slopes(knots: FloatArray, means: FloatArray, scale: float) -> FloatArray:
    """Candidates × bins: the value of each slope at each bin's mean."""
    start, end = knots[STARTS, None], knots[ENDS, None]
    distance = np.abs(means.clip(np.minimum(start, end), np.maximum(start, end)) - start)
    unit = np.minimum(np.abs(end - start), scale)
    return distance / np.where(unit > 0, unit, 1)
