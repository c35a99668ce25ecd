"""`Memo`, a small thread-safe cache that is freed together with the object that owns it.

Trainers and visits keep their slow results in memos, and `budget` empties them when memory is
short.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from threading import Condition
from typing import Any, TypeVar

from cachetools import LRUCache

from dtengine.runtime.equality import kinds_in
from dtengine.runtime.progress import PATIENCE_SECONDS, checkpoint

Value = TypeVar("Value")

_is_filling_public: ContextVar[bool] = ContextVar("is_filling_public", default=False)


class Memo:
    """Keeps the latest few results of each kind. Threads that want the same one compute it once.

    A public one serves all visitors, and so does any that is made as part of its results.
    """

    def __init__(self, is_public: bool = False) -> None:
        self.is_public = is_public or _is_filling_public.get()
        self._kinds: dict[Hashable, LRUCache[Hashable, Any]] = defaultdict(_unbounded)
        self._under_way: set[tuple[Hashable, Hashable]] = set()
        self._changed = Condition()

    def get(
        self, kind: Hashable, key: Hashable, compute: Callable[[], Value], keep: int = 1
    ) -> Value:
        key = key, kinds_in(key)  # so that 1, 1.0 and True are three keys
        with self._changed:
            results = self._kinds[kind]
            while key not in results and (kind, key) in self._under_way:
                self._changed.wait(PATIENCE_SECONDS)
                checkpoint()
            if key in results:
                return results[key]
            _trim(results, keep - 1)  # first, so that old and new are not in memory together
            self._under_way.add((kind, key))
        outer = _is_filling_public.set(self.is_public)
        try:
            checkpoint()
            value = compute()
            with self._changed:
                results[key] = value
                _trim(results, keep)
            return value
        finally:  # after a failure, the next thread tries for itself
            _is_filling_public.reset(outer)
            with self._changed:
                self._under_way.remove((kind, key))
                self._changed.notify_all()

    def trim(self, keep: int) -> None:
        """Forget all but the latest results of each kind."""
        with self._changed:
            for results in self._kinds.values():
                _trim(results, keep)


def _unbounded() -> LRUCache[Hashable, Any]:
    """Each call says how many to keep."""
    return LRUCache(math.inf)


def _trim(results: LRUCache[Hashable, Any], keep: int) -> None:
    while len(results) > keep:
        results.popitem()
