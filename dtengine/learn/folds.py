"""Divides a training set into cross-validation folds, or holds out a validation set.

Rows are drawn at random, unless the dataset has times. Then a model is always checked on rows that
are later than those it was fitted on, as it will be in use.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.sampling import assign_folds, draw
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.progress import Progress
from dtengine.runtime.threads import Result, parallel_map, thread_count

# In time order, this proportion of the rows comes before the first fold and is never held out.
EARLIEST_SHARE, NEVER_HELD_OUT = 1 / 3, -1
# Samples that are worked on side by side keep the cores busier, but each holds a copy of its rows.
MAX_CELLS_AT_ONCE = 5_000_000


def folds_of(data: Dataset, n_folds: int, seed: int) -> Array:
    """Each row's fold. There may be fewer than `n_folds`, if there are few rows or few times."""
    if (periods := _periods(data)) is None:
        return assign_folds(_strata(data), n_folds, seed, data.groups)
    counts = np.bincount(periods)
    middles = (counts.cumsum() - counts / 2) / len(data)
    blocks = np.floor((middles - EARLIEST_SHARE) / (1 - EARLIEST_SHARE) * n_folds)
    blocks = np.maximum(blocks, NEVER_HELD_OUT)
    blocks[0] = NEVER_HELD_OUT
    # Numbered again, since one crowded period can span several blocks.
    return np.unique_inverse(blocks).inverse_indices[periods] + NEVER_HELD_OUT


def rows_fitted_for(folds: Array, fold: int) -> Array:
    """The rows that a fold's model is fitted on: all the others, or in time order the earlier."""
    is_in_time_order = folds.min() == NEVER_HELD_OUT
    return np.flatnonzero(folds < fold if is_in_time_order else folds != fold)


def side_by_side(
    work: Callable[[int], Result], count: int, data: Dataset, progress: Progress
) -> Iterator[Result]:
    """`work` for each of `count` samples of the rows, such as folds, a few at a time."""
    at_once = min(thread_count(), MAX_CELLS_AT_ONCE // data.X.size) or 1
    for first in range(0, count, at_once):
        progress(first / count)
        yield from parallel_map(work, range(first, min(first + at_once, count)), data.X.size)


def set_aside_validation(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to grow on, and the validation set."""
    if (periods := _periods(data)) is None:
        is_validation = draw(_strata(data), share, seed, data.groups)
    else:
        share_after = 1 - np.bincount(periods).cumsum()[:-1] / len(data)
        is_validation = periods > np.abs(share_after - share).argmin()
    if not is_validation.any():
        raise DataError(_("There are too few training rows to hold out a validation set."))
    return data.take(np.flatnonzero(~is_validation)), data.take(np.flatnonzero(is_validation))


def _strata(data: Dataset) -> Array:
    return data.outcome if isinstance(data.target, Classes) else np.zeros(len(data))


def _periods(data: Dataset) -> Array | None:
    """Each row's time, numbered from 0. None unless there are at least two different times.

    A group of rows must stay together, so all of it takes the time of its earliest row.
    """
    if (times := data.times) is None:
        return None
    if data.groups is not None:
        times = pd.Series(times).groupby(data.groups).transform("min").to_numpy()
    periods = np.unique_inverse(times).inverse_indices
    return periods if periods.any() else None
