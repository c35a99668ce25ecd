"""A small cache that its owner holds, so that it goes when they do."""

from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, TypeVar

Value = TypeVar("Value")

MOST_BYTES = 100_000_000  # in the results of one kind, besides the newest


class Memo:
    """Keeps the most recently used results of each kind, up to a number and a size."""

    def __init__(self) -> None:
        self._kinds: dict[Hashable, dict[Hashable, Any]] = {}

    def get(
        self, kind: Hashable, key: Hashable, compute: Callable[[], Value], keep: int = 1
    ) -> Value:
        results = self._kinds.setdefault(kind, {})
        found = results.pop(key, None)
        if found is None:
            _make_room(results, keep)  # first, so that old and new are not in memory together
            found = (compute(),)
        results[key] = found
        return found[0]

    @property
    def nbytes(self) -> int:
        return _size([[*results.values()] for results in [*self._kinds.values()]], set())


def _make_room(results: dict[Hashable, Any], keep: int) -> None:
    total, counted = 0, set[int]()
    for age, (key, result) in enumerate(reversed([*results.items()]), start=1):
        if age >= keep or (total := total + _size(result, counted)) > MOST_BYTES:
            results.pop(key, None)


def _size(value: Any, counted: set[int]) -> int:
    """The bytes of the arrays and texts in a result, apart from any that were counted before."""
    if id(value) in counted:
        return 0
    counted.add(id(value))
    if isinstance(value, tuple | list):
        return sum(_size(part, counted) for part in value)
    if is_dataclass(value):
        return sum(_size(part, counted) for part in [*vars(value).values()])
    return len(value) if isinstance(value, str) else getattr(value, "nbytes", 0)
