"""Tests quickly whether a column is related to the others, so that `roles` can guess the target."""

import numpy as np
import pandas as pd

MAX_ROWS, MAX_COLUMNS = 2_000, 50
N_BINS, MAX_CATEGORIES = 4, 12
# In standard deviations. Unrelated columns pass it about once in 2,000 pairs.
CLEAR_EVIDENCE = 3.3


def depends_on_others(frame: pd.DataFrame, name: str, others: list[str]) -> bool:
    """Whether a chi-squared test finds the column related to any of the others."""
    sample = frame[[name, *others[:MAX_COLUMNS]]].iloc[:: len(frame) // MAX_ROWS + 1]
    own, *rest = (_groups(column) for _name, column in sample.items())
    return any(_evidence(own, other) > CLEAR_EVIDENCE for other in rest)


def _groups(column: pd.Series) -> np.ndarray:
    """Quartiles of numbers and dates, or the most frequent categories, and one for missing."""
    if column.dtype.kind in "iufM" and column.nunique() > N_BINS:
        column = np.ceil(N_BINS * column.rank(pct=True))
    is_common = column.isin(column.value_counts().index[:MAX_CATEGORIES])
    return pd.factorize(column.where(is_common), use_na_sentinel=False)[0]


def _evidence(first: np.ndarray, second: np.ndarray) -> float:
    """The chi-squared statistic as a normal deviate, by Wilson and Hilferty's cube root."""
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    if not (freedom := (counts.shape[0] - 1) * (counts.shape[1] - 1)):
        return 0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(first)
    statistic, variance = ((counts - expected) ** 2 / expected).sum(), 2 / (9 * freedom)
    return float((np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance))
