"""`DriftMonitor`: a fitted model with what it knows of its training rows.

An estimator keeps one, and the page makes one for the model on screen. Fitting only copies a
sample of the rows. Their summary is made when it is first needed, so that `fit` does not pay for a
check that may never be asked for.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtengine.evaluate.drift.alarm import Alarm, unseen_in
from dtengine.evaluate.drift.check import Check, NewRows, check_rows
from dtengine.evaluate.drift.significance import as_evidence
from dtengine.evaluate.drift.summarising import TrainingSample, summarise, summarise_nodes
from dtengine.evaluate.drift.summary import TrainingSummary
from dtengine.learn.decision import positive_label
from dtengine.model.columns import Column
from dtengine.model.models import Model, columns_read
from dtengine.model.rows import Rows, find_columns
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _


class DriftMonitor:
    def __init__(
        self,
        model: Model,
        known: TrainingSample | TrainingSummary | None,
        positive: Any = None,
        weight_column: str | None = None,
    ) -> None:
        """`known` is None for a model file from before there were summaries."""
        self.model, self._known, self._positive = model, known, positive
        self.weight_column = weight_column
        self._are_counts = isinstance(known, TrainingSample) and known.are_counts
        self._by_weight: TrainingSummary | None = None  # a model file does not keep this one

    def __reduce__(self) -> tuple[Any, ...]:
        return DriftMonitor, (self.model, self.summary, self._positive)  # a pickle holds no rows

    @property
    def summary(self) -> TrainingSummary | None:
        known = self._known
        if isinstance(known, TrainingSample):
            known, self._by_weight = summarise(self.model, known)
            self._known = known
        return known

    @cached_property
    def alarm(self) -> Alarm:
        if isinstance(known := self._known, TrainingSample):
            return Alarm.of_rows(self.model, known.X)
        return Alarm.of_summary(self.model, known or summarise_nodes(self.model))

    def warnings(
        self, X: FloatArray, table: Rows | pd.DataFrame | None = None, of_unseen: bool = True
    ) -> list[str]:
        """A sentence for each tested feature that is grossly off. `X` is `table`, encoded.

        A caller that reports unseen categories by itself turns `of_unseen` off.
        """
        find_unseen = None if table is None else unseen_in(table)
        return [*self.alarm.warnings(X, find_unseen, of_unseen).values()]

    def check(
        self,
        X: FloatArray,
        table: Rows | pd.DataFrame,
        y: pd.Series | None = None,
        weights: Any = None,
    ) -> Check:
        """`X` is `table`, encoded, and `y` has the target's values if they are known."""
        if not len(X):
            raise DataError(_("The table has no rows."))
        model, target, table = self.model, self.model.target, Rows.of(table)
        summary = self.summary or summarise_nodes(model)
        names = find_columns(model.columns, table.names)
        present = [at for at in columns_read(model) if model.columns[at].name in names]
        rows = NewRows(X, present, unseen_in(table))
        if y is not None and isinstance(target, Classes):
            column = Column(target.name, "category", target.names)
            actual = column.encode(y)
            unseen = unseen_in(y.to_frame(target.name))(column, actual)
            rows = replace(rows, actual=actual, unseen_classes=unseen)
        elif y is not None and not isinstance(target, Classes):
            actual = target.encode(y)
            rows = replace(rows, actual=np.where(np.isfinite(actual), actual, np.nan))
        alarms = self.alarm.warnings(X, rows.find_unseen)
        positive = self._positive_of_two(summary if weights is None else self._by_weight or summary)
        if weights is None or self._by_weight is None:
            check = check_rows(model, summary, summary, rows, positive, alarms)
            return replace(check, ignores_weights=weights is not None)
        rows = replace(rows, weights=as_evidence(_read_weights(weights, len(X)), self._are_counts))
        return check_rows(model, summary, self._by_weight, rows, positive, alarms)

    def _positive_of_two(self, summary: TrainingSummary) -> int:
        """With two classes, the one whose rate is reported. By default it is the rarer."""
        target = self.model.target
        if not isinstance(target, Classes) or target.width != 2:
            return 0
        rate = summary.overall.mean or 0.0
        return positive_label(target, np.array([1 - rate, rate]), self._positive) or 0


def _read_weights(given: Any, n_rows: int) -> FloatArray:
    weights = Column(_("weight")).encode(pd.Series(given))
    if len(weights) != n_rows or not (
        np.isfinite(weights).all() and weights.min() >= 0 and weights.any()
    ):
        raise DataError(_("Each row needs a weight of zero or more, and some must be above zero."))
    return weights
