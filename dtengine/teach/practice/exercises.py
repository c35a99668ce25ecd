"""Small tables to grow a tree on by hand, each fixed by a seed and free of ties.

Teachers' links hold only the seed, so every number and step that decides a table is part of the
link's format. That is why the draws come from SHAKE-256, which no library's release can change,
and why the tree is worked out here and not by the grower.
"""

import hashlib
import itertools
import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dtengine.explain.split_tables import ClassTable
from dtengine.runtime.language import N_, _
from dtengine.store.practice import Scored, Size


class Shape(NamedTuple):
    n_rows: int
    n_values: tuple[int, ...]  # of each column
    n_splits: int


SHAPES: dict[Size, Shape] = {
    "small": Shape(8, (3, 3, 2), 2),
    "medium": Shape(12, (3, 3, 2, 2), 3),
    "large": Shape(16, (3, 3, 2, 2, 3), 4),
}
# The best feature must lead by this much, so that the lead shows at two decimals. It is not a
# round number, because a difference of two Gini values could equal one exactly.
LEAD = math.pi / 150

COLUMNS = (
    (N_("colour"), (N_("red"), N_("green"), N_("yellow"))),
    (N_("shape"), (N_("round"), N_("long"), N_("flat"))),
    (N_("skin"), (N_("smooth"), N_("rough"))),
    (N_("flesh"), (N_("firm"), N_("soft"))),
    (N_("scent"), (N_("strong"), N_("faint"), N_("absent"))),
)
TARGET, CLASSES = N_("sweet"), (N_("yes"), N_("no"))

Row = tuple[int, ...]  # a value of each column, then the class


@dataclass(frozen=True)
class ExerciseNode:
    """A node of the exercise's correct tree."""

    path: tuple[tuple[int, int], ...]  # columns and their values
    rows: tuple[int, ...]
    column: int | None  # None at a leaf
    candidates: tuple[int, ...]  # the columns that can split its rows

    @property
    def conditions(self) -> list[str]:
        return [f"{column_name(column)} = {value_name(column, at)}" for column, at in self.path]

    @property
    def row_numbers(self) -> str:
        return ", ".join(str(row + 1) for row in self.rows)


@dataclass(frozen=True)
class Exercise:
    criterion: Scored
    rows: tuple[Row, ...]
    nodes: tuple[ExerciseNode, ...]  # level by level

    @property
    def splits(self) -> list[ExerciseNode]:
        return [node for node in self.nodes if node.column is not None]

    def counts(self, node: ExerciseNode, column: int) -> dict[int, list[int]]:
        return _counts([self.rows[row] for row in node.rows], column)

    def table(self, node: ExerciseNode, column: int) -> ClassTable:
        return ClassTable(np.array(list(self.counts(node, column).values()), float))

    def score(self, node: ExerciseNode, column: int) -> float:
        """The information gain in bits, the gain ratio, or the weighted Gini after the split."""
        return float(getattr(self.table(node, column), self.criterion))

    def prediction(self, leaf: ExerciseNode) -> str:
        return _(CLASSES[self.rows[leaf.rows[0]][-1]])

    def listed(self, numbers: Iterable[int]) -> tuple[list[str], list[list[str]]]:
        """A header, and those rows in words."""
        columns = range(len(self.rows[0]) - 1)
        lines = []
        for number in numbers:
            *values, label = self.rows[number]
            lines.append([str(number + 1), *map(value_name, columns, values), _(CLASSES[label])])
        return [_("row"), *map(column_name, columns), _(TARGET)], lines


def column_name(column: int) -> str:
    return _(COLUMNS[column][0])


def value_name(column: int, value: int) -> str:
    return _(COLUMNS[column][1][value])


@lru_cache(maxsize=512)
def exercise(seed: int, variant: int, criterion: Scored, size: Size) -> Exercise:
    """Draw tables from the seed until one has a tree of the right size that is unambiguous."""
    shape = SHAPES[size]
    kinds = list(itertools.product(*map(range, shape.n_values)))
    attempt = 0
    while True:
        name = f"{seed} {variant} {criterion} {size} {attempt}"
        draws = hashlib.shake_256(name.encode()).digest(2 * shape.n_rows)
        left, pairs = list(kinds), zip(draws[::2], draws[1::2], strict=True)
        rows = tuple((*left.pop(kind % len(left)), label % 2) for kind, label in pairs)
        if nodes := _clear_tree(rows, criterion, shape):
            return Exercise(criterion, rows, nodes)
        attempt += 1


def _clear_tree(rows: Sequence[Row], criterion: Scored, shape: Shape) -> tuple[ExerciseNode, ...]:
    """Grow the tree, or return () if its size is wrong or textbooks could disagree on it.

    They disagree when two features tie, when only one feature is left, and when a branch is empty.
    """
    nodes, n_splits = [], 0
    waiting: deque[tuple[tuple[tuple[int, int], ...], tuple[int, ...]]] = deque()
    waiting.append(((), tuple(range(len(rows)))))
    while waiting:
        path, numbers = waiting.popleft()
        here = [rows[number] for number in numbers]
        if len({row[-1] for row in here}) == 1:
            nodes.append(ExerciseNode(path, numbers, None, ()))
            continue
        n_splits += 1
        if n_splits > shape.n_splits:
            return ()
        tables = {column: _counts(here, column) for column in range(len(shape.n_values))}
        tables = {column: table for column, table in tables.items() if len(table) > 1}
        best = _clear_winner(tables, criterion)
        if best is None or len(tables[best]) < shape.n_values[best]:
            return ()
        nodes.append(ExerciseNode(path, numbers, best, tuple(tables)))
        for value in tables[best]:
            below = tuple(number for number in numbers if rows[number][best] == value)
            waiting.append(((*path, (best, value)), below))
    return tuple(nodes) if n_splits == shape.n_splits else ()


def _counts(rows: Sequence[Row], column: int) -> dict[int, list[int]]:
    """For each value of the feature, the number of rows of each class."""
    found = Counter((row[column], row[-1]) for row in rows)
    return {value: [found[value, 0], found[value, 1]] for value, _label in sorted(found)}


def _entropy(counts: Sequence[int]) -> float:
    return -sum(n / sum(counts) * math.log2(n / sum(counts)) for n in counts if n)


def _gini(counts: Sequence[int]) -> float:
    return 1 - sum(n * n for n in counts) / sum(counts) ** 2


def _clear_winner(tables: dict[int, dict[int, list[int]]], criterion: Scored) -> int | None:
    if len(tables) < 2:
        return None
    impurity = _gini if criterion == "gini" else _entropy
    gains, scores = {}, {}
    for column, table in tables.items():
        sizes = [*map(sum, table.values())]
        after = sum(sum(branch) * impurity(branch) for branch in table.values()) / sum(sizes)
        class_counts = [sum(counts) for counts in zip(*table.values(), strict=True)]
        gains[column] = impurity(class_counts) - after
        scores[column] = gains[column] / (_entropy(sizes) if criterion == "gain_ratio" else 1)
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    # Its gain is above the average too, so that C4.5's filter changes nothing.
    is_above_average = gains[best] > sum(gains.values()) / len(gains) + LEAD / 10
    return best if scores[best] - scores[second] > LEAD and is_above_average else None
