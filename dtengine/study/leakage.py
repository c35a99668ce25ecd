"""Finds target leakage: features that reveal the target, often because they were recorded later.

`Setup.leaks` runs this on an uploaded table. The result is only a warning.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dtengine.model.columns import Column, as_text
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


class Leak(NamedTuple):
    column: str
    only_for: str | None = None  # the class whose rows alone have a value

    @property
    def text(self) -> str:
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


def find_leaks(frame: pd.DataFrame, problem: Problem) -> list[Leak]:
    """The features that look like target leakage.

    A small table is not checked, since it is probably an exercise. Nor is a table with one feature,
    which is expected to predict the target alone.
    """
    target = frame[problem.target]
    rows = np.flatnonzero(target.notna())
    if len(rows) < TEXTBOOK_ROWS or len(problem.columns) < 2:
        return []
    rows = np.random.RandomState(0).permutation(rows)
    if problem.task == "regression":
        sample = frame.iloc[rows[:MAX_ROWS]]
        ranks = sample[problem.target].rank().to_numpy(float)
        return [Leak(name) for name in problem.columns if _predicts_ranks(sample[name], ranks)]

    classes = pd.Series(pd.factorize(target)[0][rows])
    by_class = classes.groupby(classes)
    is_kept = by_class.cumcount() < max(MAX_ROWS // by_class.ngroups, MIN_OF_A_CLASS)
    sample = frame.iloc[rows[is_kept & (by_class.transform("size") >= MIN_OF_A_CLASS)]]
    labels, names = pd.factorize(sample[problem.target])
    found = []
    for name in problem.columns if len(names) > 1 else ():
        if (label := _only_class_filled(values := sample[name], labels)) is not None:
            found.append(Leak(name, as_text(names.tolist()[label])))
        elif _predicts_classes(values, labels):
            found.append(Leak(name))
    return found


def _only_class_filled(values: pd.Series, labels: Array) -> int | None:
    """The class for which the feature is filled in, if it is nearly always missing for the others.

    It must be filled in for at least a tenth of that class, and twenty times more rarely elsewhere.
    """
    sizes, filled = np.bincount(labels), np.bincount(labels, values.notna().to_numpy())
    label = int(filled.argmax())
    rate = filled[label] / sizes[label]
    expected, found = rate * (len(labels) - sizes[label]), filled.sum() - filled[label]
    is_clear = rate >= 0.1 and min(filled[label], expected) >= 10
    return label if is_clear and found <= min(expected, filled[label]) / 20 else None


def _predicts_classes(values: pd.Series, labels: Array) -> bool:
    """Whether the feature alone predicts the class almost perfectly.

    Each row is predicted from the other rows in its bin, so an identifier predicts nothing.
    """
    bins, sizes = _bins(values, 10, labels), np.bincount(labels)
    if bins.max() > len(bins) / 2:
        return False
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
