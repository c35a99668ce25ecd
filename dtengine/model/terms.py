"""The terms of a scorecard: what a line asks of a row, apart from its points.

A term has up to two parts. Its value for a row is 1 or 0 if the parts are conditions, and a number
of units if the last part is a slope. A missing value meets only the condition "is missing", and
gives a slope no units, unless the card first puts a typical value in its place.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.split_wording import comparison
from dtengine.model.wording import all_of, exact, membership
from dtengine.runtime.compiled import BoolArray, FloatArray
from dtengine.runtime.language import _
from dtengine.tables import units

Relation = Literal["at most", "above", "among", "missing"]
TypicalValues = Mapping[int, float]  # by feature: the encoded value that a missing one counts as


def filled(X: FloatArray, typical: TypicalValues) -> FloatArray:
    """The encoded rows with typical values in place of missing ones."""
    lacking = [index for index in typical if np.isnan(X[:, index]).any()]
    if lacking:
        X = X.copy(order="K")
    for index in lacking:
        X[np.isnan(X[:, index]), index] = typical[index]
    return X


def unforeseen_features(terms: Iterable["Term"]) -> list[int]:
    """The features of these terms that none of them tests for being missing."""
    parts = [part for term in terms for part in term.parts]
    foreseen = {p.column for p in parts if isinstance(p, Condition) and p.relation == "missing"}
    return sorted({part.column for part in parts} - foreseen)


class Condition(NamedTuple):
    column: int
    relation: Relation
    threshold: float = 0.0
    codes: tuple[int, ...] = ()  # the categories of "among", ascending

    def holds(self, X: FloatArray) -> BoolArray:
        values = X[:, self.column]
        match self.relation:
            case "at most":
                return values <= self.threshold
            case "above":
                return values > self.threshold
            case "among":
                return np.isin(values, self.codes)
        return np.isnan(values)

    @property
    def direction(self) -> int:
        """1 if a higher value can only make it true, -1 if only false, and otherwise 0."""
        return {"above": 1, "at most": -1}.get(self.relation, 0)

    def opposite(self, columns: Sequence[Column]) -> "Condition":
        """The condition that the other known values meet. "Is missing" has none."""
        if self.relation == "among":
            others = set(range(len(columns[self.column].categories))) - set(self.codes)
            return self._replace(codes=tuple(sorted(others)))
        return self._replace(relation="above" if self.relation == "at most" else "at most")

    def text(self, columns: Sequence[Column], most: int | None = None) -> str:
        column = columns[self.column]
        if self.relation == "missing":
            return _("{column} is missing", column=column.name)
        if self.relation == "among":
            names = [column.categories[code] for code in self.codes]
            return f"{column.name} {membership(names, most)}"
        sign, value = comparison(ThresholdSplit(column, self.threshold), self.relation == "at most")
        return f"{column.name} {sign} {value}"


class Slope(NamedTuple):
    """Counts the units by which a number lies past `start`, and stops counting at `end`."""

    column: int
    start: float
    end: float  # below `start` if the slope counts downward
    unit: float = 1.0

    @property
    def direction(self) -> int:
        return 1 if self.end > self.start else -1

    @property
    def bounds(self) -> tuple[float, float]:
        return min(self.start, self.end), max(self.start, self.end)

    def units(self, X: FloatArray) -> FloatArray:
        distance = np.abs(X[:, self.column].clip(*self.bounds) - self.start)
        return np.fmax(distance, 0) / self.unit  # fmax turns NaN into 0

    def text(self, columns: Sequence[Column]) -> str:
        column = columns[self.column]
        written_in = column.recipe.unit
        facts = {
            "column": column.name,
            "start": units.with_unit(exact(self.start), written_in),
            "end": units.with_unit(exact(self.end), written_in),
            # The distance between two times of day is a duration.
            "unit": units.with_unit(
                exact(self.unit), units.DURATION if written_in == units.TIME else written_in
            ),
        }
        if self.direction > 0:
            return _("for each {unit} of {column} above {start}, up to {end}", **facts)
        return _("for each {unit} of {column} below {start}, down to {end}", **facts)


class Term(NamedTuple):
    conditions: tuple[Condition, ...]
    slope: Slope | None = None

    @property
    def parts(self) -> tuple[Condition | Slope, ...]:
        return (*self.conditions, self.slope) if self.slope else self.conditions

    @property
    def column(self) -> int:
        """The feature that the term is listed under: that of its last part."""
        return self.parts[-1].column

    def values(self, X: FloatArray) -> FloatArray:
        values = self.slope.units(X) if self.slope else np.ones(len(X))
        for condition in self.conditions:
            values *= condition.holds(X)
        return values

    def text(self, columns: Sequence[Column], most: int | None = None) -> str:
        """Plain text, which the caller must escape. `most` limits the categories listed."""
        conditions = all_of(each.text(columns, most) for each in reversed(self.conditions))
        if not self.slope:
            return conditions
        slope = self.slope.text(columns)
        if not conditions:
            return slope
        return _("{slope}, if {condition}", slope=slope, condition=conditions)
