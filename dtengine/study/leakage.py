"""Finds target leakage: features that reveal the target, often because they were recorded later.

`Setup.leaks` runs this on an uploaded table. The result is only a warning.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtengine.model.columns import Column, as_text
from dtengine.model.wording import listing
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.runtime.progress import checkpoint
from dtengine.study.advice import TEXTBOOK_ROWS
from dtengine.study.plan import Problem
from dtengine.tables import roles

# The limits are high because legitimate features come close: in iris, petal width alone reaches
# 96%.
NEAR_PERFECT_RECALL, NEAR_PERFECT_FIT = 0.97, 0.98
MAX_ROWS = 4_000  # a larger table is sampled
MIN_OF_A_CLASS = 5
MAX_BINS = 200
# How many times more rarely a feature must be filled in outside one class. The limit is stricter
# for a feature with two values, since a strong but legitimate yes-or-no feature looks much alike.
TIMES_RARER, TIMES_RARER_FOR_FLAG = 20, 200
# A small class that one feature separates, like setosa in iris, is no surprise.
MIN_OF_IDENTIFIED_CLASS = 60
MANY_CLASSES = 10
MAX_SEPARATE_WARNINGS, MAX_NAMED = 3, 4


class Leak(NamedTuple):
    column: str
    only_for: str | None = None  # the class whose rows alone have a value
    placeholder: str | None = None  # what the other rows hold, if they are not missing
    identifies: str | None = None  # the one class, of several, that the feature reveals

    @property
    def text(self) -> str:
        if self.identifies is not None:
            return _(
                "{column} alone tells almost perfectly whether the target is {name}. If its value "
                "is known only after the outcome, this is target leakage.",
                column=self.column,
                name=self.identifies,
            )
        if self.placeholder is not None:
            return _(
                "{column} is almost always {value} unless the target is {name}. This may be "
                "target leakage.",
                column=self.column,
                value=self.placeholder,
                name=self.only_for,
            )
        if self.only_for is None:
            return _(
                "{column} alone predicts the target almost perfectly. If its value is known only "
                "after the outcome, this is target leakage.",
                column=self.column,
            )
        return _(
            "{column} is almost never filled in unless the target is {name}. This may be target "
            "leakage.",
            column=self.column,
            name=self.only_for,
        )


class LeakWarning(NamedTuple):
    text: str
    columns: tuple[str, ...]  # the features that it suggests switching off


def leak_warnings(leaks: list[Leak]) -> list[LeakWarning]:
    """A warning for each of a few features, or one warning for all of many."""
    if len(leaks) <= MAX_SEPARATE_WARNINGS:
        return [LeakWarning(leak.text, (leak.column,)) for leak in leaks]
    columns = tuple(leak.column for leak in leaks)
    text = _(
        "Each of {n} features reveals the target, or one of its classes, by itself: {columns}. If "
        "their values are known only after the outcome, this is target leakage.",
        n=len(columns),
        columns=listing(columns, MAX_NAMED),
    )
    return [LeakWarning(text, columns)]


def find_leaks(frame: pd.DataFrame, problem: Problem, others: Sequence[str] = ()) -> list[Leak]:
    """The features that look like target leakage, or those of the columns `others` that would.

    A small table is not checked, since it is probably an exercise. Nor is a table with one feature,
    which is expected to predict the target alone.
    """
    target = frame[problem.target]
    rows = np.flatnonzero(target.notna())
    if len(rows) < TEXTBOOK_ROWS or len(problem.columns) + len(others) < 2:
        return []
    columns = others or problem.columns
    rows = np.random.RandomState(0).permutation(rows)
    if problem.task == "regression":
        sample = frame.iloc[rows[:MAX_ROWS]]
        ranks = sample[problem.target].rank().to_numpy(float)
        return [Leak(name) for name in columns if _predicts_ranks(sample[name], ranks)]

    classes = pd.Series(pd.factorize(target)[0][rows])
    by_class = classes.groupby(classes)
    is_kept = by_class.cumcount() < max(MAX_ROWS // by_class.ngroups, MIN_OF_A_CLASS)
    sample = frame.iloc[rows[is_kept & (by_class.transform("size") >= MIN_OF_A_CLASS)]]
    labels, names = pd.factorize(sample[problem.target])
    if len(names) < 2:
        return []
    classes_named = [as_text(name) for name in names.tolist()]
    found = (_leak_of(name, sample[name], labels, classes_named) for name in columns)
    return [leak for leak in found if leak]


def _leak_of(column: str, values: pd.Series, labels: Array, names: list[str]) -> Leak | None:
    """How the feature reveals the class, or None if it does not. `names` are the classes'."""
    is_known = values.notna().to_numpy()
    if (label := _only_class_filled(is_known, labels, TIMES_RARER)) is not None:
        return Leak(column, names[label])
    bins = _bins(values, 10, labels)
    has_bins_that_recur = bins.max() <= len(bins) / 2
    if has_bins_that_recur and _predicts_classes(bins, labels):
        return Leak(column)

    # The sample has about equally many rows of each class, so a placeholder such as 0 or
    # "No reason" is one of its two most frequent values.
    codes, different = pd.factorize(values)
    counts = np.bincount(codes[is_known])
    times_rarer = TIMES_RARER if len(different) > 2 else TIMES_RARER_FOR_FLAG
    for code in np.argsort(-counts, kind="stable")[:2]:
        label = _only_class_filled(is_known & (codes != code), labels, times_rarer)
        if label is None or _is_minor_class(labels, label):
            continue
        if (codes[labels != label] == code).mean() > 0.5:
            return Leak(column, names[label], as_text(different.tolist()[code]))
    if has_bins_that_recur and (label := _identified_class(bins, labels)) is not None:
        return Leak(column, identifies=names[label])
    return None


def _is_minor_class(labels: Array, label: int) -> bool:
    """Among many small classes, such as diseases, each may well have a symptom of its own."""
    sizes = np.bincount(labels)
    return len(sizes) > MANY_CLASSES and sizes[label] < MIN_OF_IDENTIFIED_CLASS


def _only_class_filled(is_filled: Array, labels: Array, times_rarer: int) -> int | None:
    """The class for which the feature is filled in, if it hardly ever is for the others.

    It must be filled in for at least a tenth of that class.
    """
    sizes, filled = np.bincount(labels), np.bincount(labels, is_filled)
    label = int(filled.argmax())
    rate = filled[label] / sizes[label]
    expected, found = rate * (len(labels) - sizes[label]), filled.sum() - filled[label]
    is_clear = rate >= 0.1 and min(filled[label], expected) >= 10
    return label if is_clear and found <= min(expected, filled[label]) / times_rarer else None


def _identified_class(bins: Array, labels: Array) -> int | None:
    """A class that the feature alone separates almost perfectly from all the others together."""
    sizes = np.bincount(labels)
    in_bin = np.bincount(bins)[bins]
    pairs = bins * len(sizes) + labels
    own_in_bin = np.bincount(pairs)[pairs]
    # A row is found if most of the other rows in its bin are of its class.
    is_found = 2 * (own_in_bin - 1) > in_bin - 1
    recall = np.bincount(labels, is_found) / sizes
    for label in np.flatnonzero(
        (recall >= NEAR_PERFECT_RECALL) & (sizes >= MIN_OF_IDENTIFIED_CLASS)
    ):
        is_own = labels == label
        n_mistaken = np.isin(bins[~is_own], bins[is_own & is_found]).sum()
        if n_mistaken <= (1 - NEAR_PERFECT_RECALL) * min(sizes[label], len(labels) - sizes[label]):
            return int(label)
    return None


def _predicts_classes(bins: Array, labels: Array) -> bool:
    """Whether the feature alone predicts the class almost perfectly.

    Each row is predicted from the other rows in its bin, so an identifier predicts nothing.
    """
    sizes = np.bincount(labels)
    counts = np.zeros((bins.max() + 1, len(sizes)))
    np.add.at(counts, (bins, labels), 1)
    best = (counts / sizes).argmax(axis=1)
    rival = np.partition(counts / sizes, -2, axis=1)[:, -2]
    is_right = (best[bins] == labels) & ((counts[bins, labels] - 1) / sizes[labels] > rival[bins])
    return bool(np.mean(np.bincount(labels, is_right) / sizes) >= NEAR_PERFECT_RECALL)


def _predicts_ranks(values: pd.Series, ranks: Array) -> bool:
    """Whether the feature alone predicts a numeric target almost perfectly.

    Each row is predicted by the mean of the other rows in its bin. Ranks are used so that a few
    large values cannot decide the result.
    """
    bins = _bins(values, 3)
    n_others, others = np.bincount(bins)[bins] - 1, np.bincount(bins, ranks)[bins] - ranks
    predictions = np.where(n_others > 0, others / np.maximum(n_others, 1), ranks.mean())
    return bool(np.mean((predictions - ranks) ** 2) < (1 - NEAR_PERFECT_FIT) * ranks.var())


def _bins(values: pd.Series, rows_each: int, labels: Array | None = None) -> Array:
    """Each row's bin. Missing values have a bin of their own.

    A bin also ends where a class's range does, so a perfect threshold is never missed.
    """
    checkpoint()
    codes, different = pd.factorize(values, use_na_sentinel=False)
    n_bins = min(len(values) // rows_each, MAX_BINS)
    if len(different) <= n_bins or not (roles.is_numeric(values) or values.dtype.kind == "M"):
        return codes
    numbers = Column(str(values.name), "time" if values.dtype.kind == "M" else "number").encode(
        values
    )
    known = np.sort(numbers[is_known := ~np.isnan(numbers)])
    ranks, edges = known.searchsorted(numbers) + 1.0, np.linspace(0.5, len(known) + 0.5, n_bins + 1)
    if labels is not None:
        lowest, highest = np.full(labels.max() + 1, np.inf), np.zeros(labels.max() + 1)
        np.minimum.at(lowest, labels[is_known], ranks[is_known])
        np.maximum.at(highest, labels[is_known], ranks[is_known] + 0.5)
        edges = np.concatenate([edges, lowest, highest])
    return np.unique_inverse(np.where(is_known, np.digitize(ranks, np.sort(edges)), -1))[1]
