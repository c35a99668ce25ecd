"""The one step from a model's estimates to what people are told about a row.

The page, scored files, lists of rows, the workbook and every score read `Predictions`, so a row has
the same probability and the same class in all of them. The arithmetic is in `Classes`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from dtengine.model.models import Model
from dtengine.model.targets import Classes, Target
from dtengine.runtime.compiled import Array, FloatArray

ESTIMATES_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Array  # for each row, a class index or a number
    probability: FloatArray  # of the predicted class; NaN for a number
    probabilities: FloatArray  # rows × the classes that were asked for

    @classmethod
    def of(cls, target: Target, estimates: FloatArray, labels: Sequence[int] = ()) -> Self:
        values, n_rows = target.decide(estimates), len(estimates)
        if not isinstance(target, Classes):
            return cls(values, np.full(n_rows, np.nan), np.zeros((n_rows, 0)))
        probabilities = target.probabilities(estimates)
        return cls(values, probabilities[np.arange(n_rows), values], probabilities[:, list(labels)])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def predict_rows(model: Model, X: FloatArray, labels: Sequence[int] = ()) -> Predictions:
    """For encoded rows. `labels` are the indexes of the classes whose probabilities are wanted."""
    parts = estimates_in_parts(model, X)
    return Predictions.join([Predictions.of(model.target, part, labels) for part in parts])


def estimates_in_parts(model: Model, X: FloatArray) -> Iterator[FloatArray]:
    """For a few rows at a time, since all the rows by all the classes may not fit in memory."""
    step = ESTIMATES_AT_ONCE // model.target.width
    return (model.estimate(X[at : at + step]) for at in range(0, len(X) or 1, step))
