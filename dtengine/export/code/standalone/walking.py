"""Routes a row from the root of a tree to its leaves, for every kind of exported model."""

from collections.abc import Iterator
from typing import Any

from dtengine.export.code.standalone.constants import SPLITS


def _tested_value(tested: str | list[tuple[str, float]], values: dict[str, Any]) -> Any:
    """The value of one feature, or the weighted sum of several. None if it is missing."""
    if isinstance(tested, str):
        return values[tested]
    total = 0.0
    for name, coefficient in tested:
        if values[name] is None:
            return None
        total += coefficient * values[name]
    return total if total == total else None  # infinities can cancel to NaN


def _follow(tests: list[tuple[Any, ...]], values: dict[str, Any]) -> int | None:
    """Where the first test that applies to the row leads, or None if none applies."""
    for tested, operator, *rest in tests:
        value = _tested_value(tested, values)
        if value is None:
            continue
        if operator == "cuts":
            cuts, intervals = rest
            return intervals[sum(value >= at if sign == "<" else value > at for at, sign in cuts)]
        if operator != "in":
            threshold, low, high = rest
            return low if (value < threshold if operator == "<" else value <= threshold) else high
        if value in rest[0]:
            return rest[0][value]
    return None


def _leaves(root: int, values: dict[str, Any]) -> Iterator[tuple[int, float]]:
    """The leaves that the row reaches, each with the fraction of the row that does."""
    waiting = [(root, 1.0)]
    while waiting:
        node, fraction = waiting.pop()
        if node not in SPLITS:
            yield node, fraction
            continue
        tests, fractions = SPLITS[node]
        chosen = _follow(tests, values)
        for child, part in (fractions if chosen is None else {chosen: 1.0}).items():
            waiting.append((child, fraction * part))
