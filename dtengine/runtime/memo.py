"""A small cache that its owner holds, so that it goes when they do."""

import gc
import sys
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from threading import Lock
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache

Value = TypeVar("Value")

MOST_BYTES = 100_000_000  # in the results of one kind, besides the newest


class Memo:
    """Keeps the newest result of each kind, and older ones up to a number and a size.

    `shared` is what the owner holds anyway, and so costs a result nothing to refer to.
    """

    def __init__(self, *shared: object) -> None:
        self.shared = list(shared)
        self._newest: dict[Hashable, tuple[Hashable, Any]] = {}
        self._older: dict[Hashable, LRUCache[Hashable, tuple[Any, int]]] = {}
        self._lock = Lock()  # a run that a click has ended may still be working

    def get(
        self, kind: Hashable, key: Hashable, compute: Callable[[], Value], keep: int = 1
    ) -> Value:
        with self._lock:
            if kind in self._newest and self._newest[kind][0] == key:
                return self._newest[kind][1]
            found = self._older[kind].pop(key, None) if kind in self._older else None
            self._retire(kind, keep)  # first, so that old and new are not in memory together
        value = found[0] if found else compute()
        self._newest[kind] = key, value
        return value

    def _retire(self, kind: Hashable, keep: int) -> None:
        """A result is measured only now, since it may have grown while it was in use."""
        if (newest := self._newest.pop(kind, None)) is None or keep == 1:
            return
        older = self._older.setdefault(kind, LRUCache(MOST_BYTES, lambda entry: entry[1]))
        with suppress(ValueError):  # too large by itself
            older[newest[0]] = newest[1], size_of(newest[1], self.shared)
        while len(older) >= keep:
            older.popitem()


def size_of(value: object, shared: Iterable[object] = ()) -> int:
    """The bytes of everything that `value` keeps alive, apart from code and what is `shared`."""
    total, waiting = 0, [value]
    seen = {id(each): each for each in shared}
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | ModuleType | FunctionType):
            continue
        seen[id(part)] = part
        total += sys.getsizeof(part)  # an array counts the data that it owns, a frame its cells
        if isinstance(part, np.ndarray):
            waiting += [part.base, *part.flat] if part.dtype == object else [part.base]
        elif not isinstance(part, pd.DataFrame | pd.Series | pd.Index):
            waiting += gc.get_referents(part)
    return total
