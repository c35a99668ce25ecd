"""Divides the rows of a table into the training, validation and test sets, for a `Study`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dtengine.learn.sampling import draw_test_rows
from dtengine.model.columns import Column
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.study.plan import Holdout, Problem, pick_rows


@dataclass(frozen=True, eq=False)
class DataSplit:
    """The rows of each set, as positions in the table."""

    training: Array
    validation: Array  # only the rows that were picked by hand
    test: Array
    unused: Array  # duplicates of rows that were held out by their number or date

    @classmethod
    def of(
        cls, frame: pd.DataFrame, problem: Problem, holdout: Holdout, groups: Array | None
    ) -> "DataSplit":
        target = frame[problem.target]
        is_usable = target.notna().to_numpy() & (row_weights(frame, problem) > 0)
        is_validation = pick_rows(holdout.validation_rows, len(frame)) & is_usable
        is_test = _named_test_rows(frame, holdout)
        if len(both := np.flatnonzero(is_test & is_validation)):
            raise DataError(
                _("Row {row} is both a test row and a validation row.", row=both[0] + 1)
            )
        is_left = is_usable & ~is_test & ~is_validation
        is_free = is_left  # free to train, or to be drawn for the test set
        if groups is not None:
            is_free = is_left & ~np.isin(groups, groups[~is_left])
        if holdout.scoring == "random":
            is_test[is_free] = draw_test_rows(
                pd.factorize(target)[0][is_free],
                holdout.test_share,
                holdout.seed,
                problem.is_stratified,
                None if groups is None else groups[is_free],
            )
        masks = is_free & ~is_test, is_validation, is_test & is_usable, is_left & ~is_free
        return cls(*map(np.flatnonzero, masks))


def _named_test_rows(frame: pd.DataFrame, holdout: Holdout) -> Array:
    if holdout.scoring == "last":
        return np.arange(len(frame)) >= len(frame) - holdout.last_rows
    if holdout.scoring == "latest":
        is_late = frame[holdout.date_column] >= first_test_date(frame, holdout)
        return is_late.to_numpy(bool, copy=True, na_value=False)
    return pick_rows(holdout.test_rows if holdout.scoring == "picked" else "", len(frame))


def first_test_date(frame: pd.DataFrame, holdout: Holdout) -> pd.Timestamp:
    """The date from which rows are test rows.

    Rows with the same date stay together, so the test set is only close to the size asked for.
    """
    counts = frame[holdout.date_column].value_counts().sort_index(ascending=False)
    shares = counts.cumsum().iloc[:-1] / counts.sum()
    return (shares - holdout.test_share).abs().idxmin()


def date_columns(frame: pd.DataFrame) -> list[str]:
    """The date columns that have at least two different dates."""
    return [name for name, v in frame.items() if v.dtype.kind == "M" and v.min() < v.max()]


def row_weights(frame: pd.DataFrame, problem: Problem) -> Array:
    """Each row's weight, which is 1 if there is no weight column."""
    if problem.weight is None:
        return np.ones(len(frame))
    weights = Column(problem.weight).encode(frame[problem.weight])
    is_wrong = ~(np.isfinite(weights) & (weights >= 0)) & frame[problem.target].notna().to_numpy()
    if is_wrong.any():
        raise DataError(
            _(
                "The weights in '{name}' must be numbers of zero or more, but row {row} is "
                "blank, negative or infinite.",
                name=problem.weight,
                row=is_wrong.argmax() + 1,
            )
        )
    return weights
