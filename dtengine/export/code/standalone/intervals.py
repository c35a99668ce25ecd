"""The prediction intervals of an exported regressor."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any

from dtengine.export.code.standalone.constants import (
    ABOVE,
    BELOW,
    KNOTS,
    SCALE_SPLITS,
    SCALES,
    STOPS_AT_ZERO,
)
from dtengine.export.code.standalone.rows import _read_row, _read_rows
from dtengine.export.code.standalone.scores import _scores
from dtengine.export.code.standalone.walking import _follow


def _between_knots(prediction: float, at_knots: list[float]) -> float:
    """A straight line between the two nearest knots, and level beyond the first and the last."""
    after = bisect_left(KNOTS, prediction)
    if after in (0, len(KNOTS)):
        return at_knots[min(after, len(KNOTS) - 1)]
    part = (prediction - KNOTS[after - 1]) / (KNOTS[after] - KNOTS[after - 1])
    return at_knots[after - 1] + part * (at_knots[after] - at_knots[after - 1])


def _interval(values: dict[str, Any]) -> tuple[float, float]:
    prediction, node = _scores(values)[0], 0
    while node in SCALE_SPLITS:
        tests, otherwise = SCALE_SPLITS[node]
        chosen = _follow(tests, values)
        node = next(iter(otherwise)) if chosen is None else chosen
    low = prediction - SCALES[node] * _between_knots(prediction, BELOW)
    high = prediction + SCALES[node] * _between_knots(prediction, ABOVE)
    return (max(low, 0.0) if STOPS_AT_ZERO and prediction >= 0 else low), high


def predict_interval(row: Mapping[Any, Any], as_trained: bool = False) -> tuple[float, float]:
    """The low and the high end of the prediction interval of one row."""
    return _interval(_read_row(row, as_trained))


def predict_interval_rows(rows: Iterable[Mapping[Any, Any]]) -> list[tuple[float, float]]:
    """The prediction interval of each row of a table."""
    return [_interval(values) for values in _read_rows(rows)]
