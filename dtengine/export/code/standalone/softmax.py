"""The class probabilities of gradient boosting."""

from math import exp
from typing import Any

from dtengine.export.code.standalone.constants import BASE, CLASSES
from dtengine.export.code.standalone.scores import _scores


def _softmax(values: dict[str, Any]) -> list[float]:
    """The probability of each class. Of two classes, only the second has a score."""
    scores = [0.0] * (len(CLASSES) - len(BASE)) + _scores(values)
    highest = max(scores)
    odds = [exp(score - highest) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]
