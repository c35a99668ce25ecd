"""Grows the correct tree of an exercise, by the textbooks' plain method.

The real grower is not used. A table is accepted or drawn again according to this tree, so the code
here is part of the format of teachers' links, while the grower must stay free to change.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

from dtengine.teach.practice.table import ExerciseTable

Rows = tuple[int, ...]  # positions in the table
Path = tuple[int, ...]  # the branch that is taken at each node from the root
TIE = 1e-9


class Method(NamedTuple):
    criterion: str  # gain, gain_ratio, gini or squared_error
    is_two_way: bool = False  # categories are put in two groups
    max_depth: float = math.inf
    max_splits: float = math.inf


class Option(NamedTuple):
    """One way to split a node."""

    column: int
    parts: tuple[Rows, ...]  # the rows on each branch
    groups: tuple[tuple[float, ...], ...] = ()  # the categories on each branch
    threshold: float | None = None

    def branch_of(self, value: float) -> int | None:
        if self.threshold is not None:
            return int(value > self.threshold)
        return next((place for place, group in enumerate(self.groups) if value in group), None)

    def label(self, table: ExerciseTable, branch: int) -> str:
        column = table.columns[self.column]
        if self.threshold is not None:
            return f"{'≤>'[branch]} {column.text(self.threshold)}"
        return ", ".join(map(column.text, self.groups[branch]))

    def condition(self, table: ExerciseTable, branch: int) -> str:
        name, label = table.columns[self.column].title, self.label(table, branch)
        if self.threshold is not None:
            return f"{name} {label}"
        return f"{name} = {label}" if len(self.groups[branch]) == 1 else f"{name} ∈ {{{label}}}"


class ExerciseNode(NamedTuple):
    path: Path
    rows: Rows
    prediction: float  # the mean, or the first of the largest classes
    options: tuple[Option, ...]  # none at a leaf
    merits: tuple[float, ...]  # of each option, and higher is better

    @property
    def best(self) -> list[int]:
        """The positions of the options that tie for the best. The tree takes the first."""
        least = max(self.merits) - TIE * max(self.merits)
        return [place for place, merit in enumerate(self.merits) if merit >= least]

    @property
    def split(self) -> Option:
        return self.options[self.best[0]]


def grow(table: ExerciseTable, rows: Rows, method: Method) -> Iterator[ExerciseNode]:
    """Yield the nodes level by level, so that a caller can give up on a table early."""
    waiting: deque[tuple[Path, Rows]] = deque([((), rows)])
    n_splits = 0
    while waiting:
        path, here = waiting.popleft()
        outcomes, options = table.outcomes(here), tuple[Option, ...]()
        may_split = len(path) < method.max_depth and n_splits < method.max_splits
        if may_split and len(set(outcomes)) > 1:
            options = tuple(_options(table, here, method.is_two_way))
        merits = tuple(merit_of(table, option, method.criterion) for option in options)
        prediction = majority(outcomes) if table.target.categories else fmean(outcomes)
        yield (node := ExerciseNode(path, here, prediction, options, merits))
        if options:
            n_splits += 1
            waiting += (((*path, branch), part) for branch, part in enumerate(node.split.parts))


def majority(labels: list[float]) -> float:
    return max(sorted(set(labels)), key=labels.count)


def _options(table: ExerciseTable, rows: Rows, is_two_way: bool) -> Iterator[Option]:
    for place, column in enumerate(table.columns[:-1]):
        rows_with: dict[float, list[int]] = {}
        for row in rows:
            rows_with.setdefault(table.rows[row][place], []).append(row)
        values = sorted(rows_with)
        if not column.categories:
            for cut, (below, above) in enumerate(pairwise(values), 1):
                parts = _parts(rows_with, (values[:cut], values[cut:]))
                yield Option(place, parts, threshold=(below + above) / 2)
        elif is_two_way:
            for groups in _two_groups(values):
                yield Option(place, _parts(rows_with, groups), groups)
        elif len(values) > 1:
            parts = tuple(tuple(rows_with[value]) for value in values)
            yield Option(place, parts, tuple((value,) for value in values))


def _parts(
    rows_with: dict[float, list[int]], groups: Sequence[Sequence[float]]
) -> tuple[Rows, ...]:
    return tuple(
        tuple(sorted(row for value in group for row in rows_with[value])) for group in groups
    )


def _two_groups(values: list[float]) -> Iterator[tuple[tuple[float, ...], ...]]:
    """Each value against the rest, then each pair, and so on. A mirror image is left out."""
    for size in range(1, len(values) // 2 + 1):
        for group in combinations(values, size):
            if 2 * size < len(values) or values[0] in group:
                yield group, tuple(value for value in values if value not in group)


def merit_of(table: ExerciseTable, option: Option, criterion: str) -> float:
    """The information gain, the gain ratio, or the decrease in Gini or in mean squared error."""
    return _merit(tuple(tuple(sorted(table.outcomes(part))) for part in option.parts), criterion)


@lru_cache(maxsize=4096)  # drawing a table tries thousands of splits, and most of them are alike
def _merit(branches: tuple[tuple[float, ...], ...], criterion: str) -> float:
    impurity = {"gini": _gini, "squared_error": _variance}.get(criterion, _entropy)
    whole = [outcome for branch in branches for outcome in branch]
    after = sum(len(branch) * impurity(branch) for branch in branches) / len(whole)
    decrease = impurity(whole) - after
    if decrease <= TIE * after:  # only rounding error, which must not break a tie
        return 0.0
    if criterion != "gain_ratio":
        return decrease
    return decrease / _entropy([place for place, branch in enumerate(branches) for _row in branch])


def _shares(labels: Sequence[float]) -> list[float]:
    return [labels.count(label) / len(labels) for label in set(labels)]


def _entropy(labels: Sequence[float]) -> float:
    return -sum(share * math.log2(share) for share in _shares(labels))


def _gini(labels: Sequence[float]) -> float:
    return 1 - sum(share**2 for share in _shares(labels))


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return fmean([(value - mean) ** 2 for value in values])
