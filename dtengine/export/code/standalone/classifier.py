"""The public functions of an exported classifier."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

from dtengine.export.code.standalone.constants import (
    CALIBRATION,
    CLASS_TIE,
    CLASS_WEIGHTS,
    CLASSES,
    COSTS,
    CUTOFF,
    TIE_ORDER,
    _estimate,
)
from dtengine.export.code.standalone.rows import _read_row, _read_rows


def _shares(amounts: list[float]) -> list[float]:
    total = sum(amounts)
    return [amount / total for amount in amounts]


def _true_probabilities(estimates: list[float]) -> list[float]:
    """The rate of each class to expect among real rows, which has no class weights in it."""
    if not CALIBRATION:
        return _shares([p / weight for p, weight in zip(estimates, CLASS_WEIGHTS, strict=True)])
    factors, power, floor = CALIBRATION
    return _shares([by * (p + floor) ** power for p, by in zip(estimates, factors, strict=True)])


def _probabilities(values: dict[str, Any]) -> dict[Any, float]:
    estimates = _estimate(values)
    probabilities = _true_probabilities(estimates) if CALIBRATION else estimates
    return dict(zip(CLASSES, probabilities, strict=True))


def _decide(values: dict[str, Any]) -> Any:
    """The most probable class or, with COSTS, the one with the lowest expected cost.

    CLASS_WEIGHTS multiply the costs of missing each class.

    The class of CUTOFF is predicted from its probability up, and never below.
    """
    estimates = _estimate(values)
    probabilities = _true_probabilities(estimates)
    if CALIBRATION:
        weighted = zip(probabilities, CLASS_WEIGHTS, strict=True)
        estimates = _shares([p * weight for p, weight in weighted])
    scores = estimates
    if COSTS:
        scores = [
            -sum(p * cost for p, cost in zip(estimates, costs, strict=True))
            for costs in zip(*COSTS, strict=True)
        ]
    if CUTOFF:
        index, least = CUTOFF
        scores[index] = inf if probabilities[index] >= least - CLASS_TIE else -inf
    enough = max(scores) - CLASS_TIE
    return next(CLASSES[index] for index in TIE_ORDER if scores[index] >= enough)


def predict(row: Mapping[Any, Any], as_trained: bool = False) -> Any:
    """The predicted class of one row."""
    return _decide(_read_row(row, as_trained))


def predict_proba(row: Mapping[Any, Any], as_trained: bool = False) -> dict[Any, float]:
    """The probability of each class for one row."""
    return _probabilities(_read_row(row, as_trained))


def predict_rows(rows: Iterable[Mapping[Any, Any]]) -> list[Any]:
    """The predicted class of each row of a table."""
    return [_decide(values) for values in _read_rows(rows)]


def predict_proba_rows(rows: Iterable[Mapping[Any, Any]]) -> list[dict[Any, float]]:
    """The probability of each class for each row of a table."""
    return [_probabilities(values) for values in _read_rows(rows)]
