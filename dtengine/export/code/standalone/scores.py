"""The sum or the mean of regression trees."""

from math import inf
from typing import Any

from dtengine.export.code.standalone.constants import BASE, LINES, N_AVERAGED, OUTPUTS, ROOTS
from dtengine.export.code.standalone.walking import _leaves


def _scores(values: dict[str, Any]) -> list[float]:
    """One score for each entry of BASE. The trees take turns at adding to them."""
    scores = list(BASE)
    for turn, root in enumerate(ROOTS):
        for leaf, fraction in _leaves(root, values):
            output = OUTPUTS[leaf]
            for name, slope, centre in LINES.get(leaf, ()):
                if values[name] is not None and abs(values[name] - centre) < inf:
                    output += slope * (values[name] - centre)
            scores[turn % len(scores)] += output * fraction
    return [score / N_AVERAGED for score in scores]
