"""The class probabilities of one tree, or the mean of several."""

from typing import Any

from dtengine.export.code.standalone.constants import CLASSES, PROBABILITIES, ROOTS
from dtengine.export.code.standalone.walking import _leaves


def _tree_vote(values: dict[str, Any]) -> list[float]:
    """The probability of each class, averaged over the trees."""
    totals = [0.0] * len(CLASSES)
    for root in ROOTS:
        for leaf, fraction in _leaves(root, values):
            for index, probability in PROBABILITIES[leaf].items():
                totals[index] += probability * fraction
    return [total / len(ROOTS) for total in totals]
