"""The small table of an exercise, and how a teacher's own table becomes one."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dtengine.export.documents.blocks import TextTable
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.store.practice import MAX_TABLE_BYTES, Kind
from dtengine.tables import parse_table, roles

MIN_ROWS, MAX_ROWS = 4, 30
MAX_FEATURES = 8
MAX_CATEGORIES = 6
_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]+)?(e-[0-9]{1,2})?")

Row = tuple[float, ...]  # each feature and then the target: a number, or the index of a category


@dataclass(frozen=True)
class ExerciseColumn:
    name: str
    categories: tuple[str, ...] = ()  # none if it holds numbers
    is_ours: bool = True  # our words are translated, and a teacher's are not

    @property
    def title(self) -> str:
        return _(self.name) if self.is_ours else self.name

    def text(self, value: float) -> str:
        if not self.categories:
            return f"{value:.12g}"
        word = self.categories[int(value)]
        return _(word) if self.is_ours else word


@dataclass(frozen=True)
class ExerciseTable:
    columns: tuple[ExerciseColumn, ...]  # the features, and then the target
    rows: tuple[Row, ...]

    @property
    def target(self) -> ExerciseColumn:
        return self.columns[-1]

    def outcomes(self, numbers: Iterable[int]) -> list[float]:
        return [self.rows[number][-1] for number in numbers]

    def class_counts(self, numbers: Iterable[int]) -> list[int]:
        outcomes = self.outcomes(numbers)
        return [outcomes.count(label) for label in range(len(self.target.categories))]

    def listed(self, numbers: Iterable[int]) -> TextTable:
        lines = [
            [str(number + 1), *map(ExerciseColumn.text, self.columns, self.rows[number])]
            for number in numbers
        ]
        return TextTable([_("row"), *(column.title for column in self.columns)], lines)


def as_stored(pasted: str) -> str:
    """Turn pasted cells into the plain CSV that a link holds, without any column of ids.

    The reader's guesses are made once, here, so that a later release cannot change the exercise.
    """
    table = parse_table(pasted)
    if table.questions:
        raise DataError(table.questions[0].text)
    frame, warnings = table.frame, [note.text for note in table.notes if note.warning]
    if warnings and frame.isna().any(axis=None):  # the reader knows better why values are missing
        raise DataError(warnings[0])
    _check_size(len(frame), frame.shape[1] - 1, MAX_FEATURES + 1)
    first = frame.iloc[:, 0]
    if frame.shape[1] > 2 and _names_the_rows(first.tolist(), roles.is_numeric(first)):
        frame = frame.iloc[:, 1:]
    text = frame.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    if len(text.encode()) > MAX_TABLE_BYTES:
        raise DataError(_("This table is too long for a link. Shorten its names and values."))
    return text


def _names_the_rows(values: list[object], is_numeric: bool) -> bool:
    if is_numeric:
        return values == list(range(1, len(values) + 1))
    return len(set(values)) == len(values)


def own_table(stored: str, kind: Kind) -> ExerciseTable:
    """Read the result of `as_stored`. Raises DataError if it does not suit the kind of exercise."""
    try:
        header, *lines = list(csv.reader(io.StringIO(stored))) or [[]]
    except csv.Error:
        header, lines = [], []
    _check_size(len(lines), len(header) - 1, MAX_FEATURES)
    for number, line in enumerate(lines, 1):
        if len(line) != len(header) or not all(line):
            raise DataError(
                _("Row {number} has a missing value. An exercise needs every value.", number=number)
            )
    *features, (target, outcomes) = zip(header, zip(*lines, strict=True), strict=True)
    if kind == "regression" and not _are_numbers(outcomes):
        raise DataError(
            _(
                "For regression, the last column must hold numbers, but {name} does not.",
                name=target,
            )
        )
    read = [
        _read(name, cells, kind != "multiway" and _are_numbers(cells)) for name, cells in features
    ]
    if kind == "thresholds" and all(column.categories for column, _values in read):
        raise DataError(_("An exercise on thresholds needs a numeric feature."))
    columns, values = zip(*read, _read(target, outcomes, kind == "regression"), strict=True)
    return ExerciseTable(columns, tuple(zip(*values, strict=True)))


def _check_size(n_rows: int, n_features: int, max_features: int) -> None:
    if not (MIN_ROWS <= n_rows <= MAX_ROWS and 1 <= n_features <= max_features):
        raise DataError(
            _(
                "An exercise needs {least} to {most} rows, with up to {features} features and "
                "then the target.",
                least=MIN_ROWS,
                most=MAX_ROWS,
                features=MAX_FEATURES,
            )
        )


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(map(_NUMBER.fullmatch, cells))


def _read(name: str, cells: Sequence[str], is_numeric: bool) -> tuple[ExerciseColumn, list[float]]:
    if is_numeric:
        return ExerciseColumn(name, is_ours=False), [*map(float, cells)]
    categories = tuple(dict.fromkeys(cells))
    if len(categories) > MAX_CATEGORIES:
        raise DataError(
            _(
                "{name} has more than {most} different values, which is too many for categories. "
                "If they are numbers, choose an exercise on thresholds or regression.",
                name=name,
                most=MAX_CATEGORIES,
            )
        )
    return ExerciseColumn(name, categories, is_ours=False), [*map(categories.index, cells)]
