"""Checks an uploaded file against a model's training rows, for the page and the command line."""

from contextlib import suppress

import pandas as pd

from dtengine.evaluate.drift.check import Check
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.export.scored import Upload
from dtengine.model.columns import Column
from dtengine.model.rows import encode_for, find_columns
from dtengine.model.targets import Classes, NumericTarget, Target
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.model import quote


def check_upload(monitor: DriftMonitor, upload: Upload, target_name: str | None = None) -> Check:
    """The target's column is `target_name`, or else the one with the target's own name, if any."""
    model, written = monitor.model, upload.written
    wanted = target_name or model.target.name
    name = find_columns([Column(wanted)], written.columns).get(wanted)
    if target_name and name is None:
        raise DataError(_("The table has no column {name}.", name=quote(target_name)))
    y = None if name is None else _target_values(model.target, upload, name)
    # `read_for_model` has already turned the warnings into notes.
    X = encode_for(model, upload.features, warn=lambda text: None)
    # The cells as written still show which categories are unseen, and not simply missing.
    return monitor.check(X, written, y, _weights(monitor, upload))


def _weights(monitor: DriftMonitor, upload: Upload) -> pd.Series | None:
    """The file's column with the name of the training table's row weights, if it has one."""
    if (own := monitor.weight_column) is None:
        return None
    name = find_columns([Column(own)], upload.written.columns).get(own)
    is_filled = name is not None and upload.written[name].str.strip().astype(bool).any()
    return upload.written[name] if is_filled else None


def _target_values(target: Target, upload: Upload, name: str) -> pd.Series:
    frame, cells = upload.table.frame, upload.written[name]
    read = frame.get(name, cells)
    if not isinstance(target, Classes):
        return read
    if classes := _above_classes(target):
        with suppress(DataError):  # the file may hold the classes themselves
            numbers = NumericTarget.learn(name, read)
            values, bound = numbers.encode(read), numbers.encode(pd.Series([classes[1][2:]]))[0]
            return pd.Series(values > bound).map(classes.__getitem__).where(pd.notna(values))
    # The reader may have turned the cells into numbers or truths, as it did in training, or not.
    column = Column(name, "category", target.names)
    return min(cells, read, key=lambda values: pd.isna(column.encode(values)).sum())


def _above_classes(target: Classes) -> tuple[str, str] | None:
    """The lower and the upper class, if they were made by comparing a number with a bound."""
    upper, lower = min(target.names), max(target.names)
    is_pair = target.width == 2 and upper.startswith("> ") and lower == f"≤ {upper[2:]}"
    return (lower, upper) if is_pair else None
