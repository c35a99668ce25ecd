"""A small cache that its owner holds, so that it goes when they do."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    """Keeps the most recently used results of each kind."""

    def __init__(self) -> None:
        self._kinds: dict[Hashable, dict[Hashable, Any]] = {}

    def get(
        self, kind: Hashable, key: Hashable, compute: Callable[[], Value], keep: int = 1
    ) -> Value:
        results = self._kinds.setdefault(kind, {})
        found = results.pop(key, None)
        if found is None:
            for stale in list(results)[: max(0, len(results) + 1 - keep)]:
                results.pop(stale, None)  # first, so that old and new are not in memory together
            found = (compute(),)
        results[key] = found
        return found[0]
