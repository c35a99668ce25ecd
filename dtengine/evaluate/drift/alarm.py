"""The quick warning that scoring gives when a feature that the model tests is grossly off.

The rows that are scored together may be any subset, such as one row or one segment, so their
distribution says nothing. The alarm looks only for what the training rows hardly ever had: values
far outside the usual range, unseen categories, and missing values. It also needs several times as
many such rows as the whole training set had, so no subset of that set can set it off.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dtengine.evaluate.drift.histograms import short
from dtengine.evaluate.drift.ranges import count_outside, far_bounds, usual_ranges
from dtengine.evaluate.drift.summary import TrainingSummary
from dtengine.model import wording
from dtengine.model.columns import Column, as_text, factorize
from dtengine.model.models import Model, columns_read
from dtengine.model.rows import Rows, find_columns
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import _
from dtengine.tables.model import quote
from dtengine.tables.spelling import tidy

MAX_ROWS_SEEN = 200  # a gross change shows in a sample, so a large table costs no more
GROSS_SHARE, GROSS_MISSING_SHARE = 0.2, 0.5
TIMES_TRAINING = 3
MANY_ROWS = 20  # a few rows with a missing value are ordinary
# After a small training set, a single odd value may be chance, so it takes a few of them.
SMALL_TRAINING_SET, FEW_ROWS = 100, 5

# From a feature and its encoded values, the number of rows of each category that it has never seen.
UnseenFinder = Callable[[Column, FloatArray], dict[str, int]]


@dataclass(frozen=True, eq=False)
class Alarm:
    """Each array has an element for each of the model's features, and NaN where nothing applies."""

    columns: tuple[Column, ...]
    tested: list[int]
    n_rows: float  # of the training rows that were counted
    low: FloatArray
    high: FloatArray
    n_far: FloatArray  # below and above × features
    n_missing: FloatArray
    n_singletons: FloatArray

    @classmethod
    def of_rows(cls, model: Model, X: FloatArray) -> "Alarm":
        """From training rows. This is much quicker than making their whole summary."""
        alarm = cls._blank(model, len(X))
        numeric = [at for at in alarm.tested if model.columns[at].kind == "number"]
        low, high = usual_ranges(numbers := X[:, numeric])
        alarm.low[numeric], alarm.high[numeric] = low, high
        alarm.n_far[:, numeric] = count_outside(numbers, *far_bounds(low, high))
        alarm.n_missing[:] = np.isnan(X).sum(axis=0)
        for at in alarm.tested:
            if model.columns[at].categories:
                alarm.n_singletons[at] = count_singletons(X[:, at])
        return alarm

    @classmethod
    def of_summary(cls, model: Model, summary: TrainingSummary) -> "Alarm":
        alarm = cls._blank(model, summary.n_rows)
        for feature in summary.features:
            at = feature.column
            alarm.n_missing[at], alarm.n_singletons[at] = feature.n_missing, feature.n_singletons
            if feature.usual_range and at in alarm.tested and model.columns[at].kind == "number":
                alarm.low[at], alarm.high[at] = feature.usual_range
                alarm.n_far[:, at] = feature.n_far
        return alarm

    @classmethod
    def _blank(cls, model: Model, n_rows: float) -> "Alarm":
        low, high, n_missing = np.full((3, len(model.columns)), np.nan)
        n_far = np.zeros((2, len(model.columns)))
        # Until they are counted, every category may have had a single row.
        n_singletons = np.array([len(column.categories) for column in model.columns], float)
        tested = columns_read(model, surrogates=False)
        return cls(model.columns, tested, n_rows, low, high, n_far, n_missing, n_singletons)

    @cached_property
    def _tests_categories(self) -> bool:
        return any(self.columns[at].categories for at in self.tested)

    @cached_property
    def far_bounds(self) -> tuple[FloatArray, FloatArray]:
        return far_bounds(self.low, self.high)

    @property
    def _by_chance(self) -> int:
        return FEW_ROWS - 1 if self.n_rows < SMALL_TRAINING_SET else 0

    def ordinary_far(self, at: int) -> FloatArray:
        """How many values far below the usual range, and far above it, are no cause for alarm."""
        return np.maximum(TIMES_TRAINING * self.n_far[:, at], self._by_chance)

    def ordinary_unseen(self, at: int) -> tuple[float, float]:
        """A number of rows, and a further proportion of them, that may have an unseen category.

        New categories are ordinary in a feature that had many rare ones.
        """
        n_singletons = float(self.n_singletons[at])
        n_rows = max(min(TIMES_TRAINING * n_singletons, MANY_ROWS), self._by_chance)
        return n_rows, 2 * n_singletons / self.n_rows

    def warnings(
        self, X: FloatArray, find_unseen: UnseenFinder | None, of_unseen: bool = True
    ) -> dict[int, str]:
        """A sentence for each feature of the encoded rows that is grossly off, by its index."""
        sample = X if len(X) <= MAX_ROWS_SEEN else X[:: len(X) // MAX_ROWS_SEEN | 1]
        low, high = self.far_bounds
        is_odd = (sample < low) | (sample > high)
        if len(X) >= MANY_ROWS or (find_unseen and self._tests_categories):
            is_odd |= np.isnan(sample)
        if not np.count_nonzero(is_odd):
            return {}
        # The sample only picks the suspects, so it is given some room for chance.
        is_suspect = is_odd.sum(axis=0) >= GROSS_SHARE / 2 * len(sample)
        suspects = (at for at in self.tested if is_suspect[at])
        found = {at: self._warning(at, X[:, at], find_unseen, of_unseen) for at in suspects}
        return {at: text for at, text in found.items() if text}

    def _warning(
        self, at: int, values: FloatArray, find_unseen: UnseenFinder | None, of_unseen: bool
    ) -> str:
        column, n_rows = self.columns[at], len(values)
        least = GROSS_SHARE * n_rows
        name = quote(column.name)

        n_far = count_outside(values, self.far_bounds[0][at], self.far_bounds[1][at])
        if ((n_far >= least) & (n_far > self.ordinary_far(at))).any():
            low, high = (
                wording.value_text(column, short(end[at])) for end in (self.low, self.high)
            )
            return _(
                "{column} is far outside its usual range in training, {low} to {high}, in {share} "
                "of the rows. If its unit has changed, the predictions are wrong.",
                column=name,
                low=low,
                high=high,
                share=wording.percent(n_far.sum() / n_rows, ".0f"),
            )

        unseen = find_unseen(column, values) if find_unseen and column.categories else {}
        n_unseen, (n_ordinary, ordinary_share) = sum(unseen.values()), self.ordinary_unseen(at)
        if of_unseen and n_unseen >= least and n_unseen > n_ordinary + ordinary_share * n_rows:
            return _(
                "{column} has a category that the model has never seen in {share} of the rows: "
                "{values}. It counts as missing, so if a category was renamed, give it its old "
                "name.",
                column=name,
                share=wording.percent(n_unseen / n_rows, ".0f"),
                values=wording.listing([*map(quote, unseen)], 5),
            )

        n_missing = np.isnan(values).sum() - n_unseen
        is_gross = n_missing >= max(MANY_ROWS, GROSS_MISSING_SHARE * n_rows)
        in_training = self.n_missing[at] / self.n_rows
        if (
            is_gross
            and n_missing > TIMES_TRAINING * self.n_missing[at]
            and in_training < GROSS_SHARE
        ):
            return _(
                "{column} is missing in {share} of the rows, against {before} in training.",
                column=name,
                share=wording.percent(n_missing / n_rows, ".0f"),
                before=wording.percent(in_training, ".0f"),
            )
        return ""


def count_singletons(codes: Array) -> int:
    return int(np.count_nonzero(np.bincount(codes[~np.isnan(codes)].astype(int)) == 1))


def unseen_in(table: Rows | pd.DataFrame) -> UnseenFinder:
    """Encoding makes an unseen category a missing value, so only the table can tell them apart."""

    def find(column: Column, encoded: FloatArray) -> dict[str, int]:
        rows = Rows.of(table)
        name = find_columns([column], rows.names).get(column.name)
        if name is None:
            return {}
        codes, distinct = factorize(rows.column(rows.places[name]))
        counts = np.bincount(codes[np.isnan(encoded) & (codes >= 0)], minlength=len(distinct))
        largest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        found = {as_text(distinct[code]): int(counts[code]) for code in largest_first}
        markers = column.missing_texts
        return {text: n for text, n in found.items() if tidy(text).lower() not in markers}

    return find
