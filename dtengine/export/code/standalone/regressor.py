"""The public functions of an exported regressor."""

from collections.abc import Iterable, Mapping
from typing import Any

from dtengine.export.code.standalone.rows import _read_row, _read_rows
from dtengine.export.code.standalone.scores import _scores


def predict(row: Mapping[Any, Any], as_trained: bool = False) -> float:
    """The predicted value of one row."""
    return _scores(_read_row(row, as_trained))[0]


def predict_rows(rows: Iterable[Mapping[Any, Any]]) -> list[float]:
    """The predicted value of each row of a table."""
    return [_scores(values)[0] for values in _read_rows(rows)]
