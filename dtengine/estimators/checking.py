"""The estimators' `check` method, and the held-out predictions that `fit` can give it for free."""

from functools import partial
from typing import TYPE_CHECKING, Any

from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import inputs
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.evaluate.drift.ranges import spread_out
from dtengine.evaluate.drift.summarising import MAX_ROWS, HeldOutFinder, HeldOutRows
from dtengine.evaluate.drift.summary import ScoreSource
from dtengine.export.documents.check_report import CheckReport
from dtengine.learn.dataset import Dataset
from dtengine.learn.finishing import ModelFinisher
from dtengine.learn.held_out import HeldOut
from dtengine.learn.trainer import Trainer
from dtengine.model.models import Model
from dtengine.model.rows import Rows, encode_for


class Checking:
    model_: Model
    monitor_: DriftMonitor

    if TYPE_CHECKING:

        def _as_table(self, X: Any) -> Rows: ...

    def check(self, X: Any, y: Any = None, sample_weight: Any = None) -> CheckReport:
        """Check whether new rows are like the training rows, and return a report.

        `report.ok` is False if something has changed both clearly and by enough to matter. With
        `y`, the model's scores and each segment's rate are checked too. Print the report to see the
        evidence, or read the DataFrames `report.columns`, `report.segments` and `report.scores`.
        `sample_weight` weights the rows in everything but the comparison of each feature.
        """
        check_is_fitted(self)
        table = self._as_table(X)
        # Any kind of value may be compared with the classes, so the rule for regression applies.
        target = None if y is None else inputs.as_target(y, len(table), "regression")
        encoded = encode_for(self.model_, table)
        return CheckReport(self.monitor_.check(encoded, table, target, sample_weight))

    def _held_out_finder(self, trainer: Trainer, finisher: ModelFinisher) -> HeldOutFinder | None:
        """How to get held-out predictions without fitting anything more, if there is a way."""
        if found := finisher.held_out_at_hand():
            source: ScoreSource = (
                "out-of-bag" if found.source == "out-of-bag" else "cross-validated"
            )
            return partial(_on_training_rows, source, self.model_, trainer.data, found)
        if validation := trainer.given_validation:
            rows = validation.take(spread_out(len(validation), MAX_ROWS))
            return partial(_on_validation_set, self.model_, rows)
        return None


def _on_training_rows(
    source: ScoreSource, model: Model, data: Dataset, found: HeldOut
) -> HeldOutRows:
    return HeldOutRows.of(source, model.target, data.take(found.rows), found.estimates)


def _on_validation_set(model: Model, rows: Dataset) -> HeldOutRows:
    return HeldOutRows.of("validation", model.target, rows, model.estimate(rows.X))
