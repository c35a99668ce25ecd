"""Measures the memory that an object keeps alive, and returns freed memory to the system.

`budget` uses both to share a server's memory among its visitors.
"""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.runtime.memo import Memo

_FRAMES = pd.DataFrame, pd.Series, pd.Index
OBJECTS_BETWEEN_COLLECTIONS = 50_000
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def parts_of(value: object) -> Iterator[Any]:
    """Everything that `value` keeps alive, but no code, and no public memo unless it is one."""
    is_public = isinstance(value, Memo) and value.is_public
    waiting, seen = [value], dict[int, object]()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, (type, ModuleType, FrameType)):
            continue
        if isinstance(part, Memo) and part.is_public != is_public:
            continue
        seen[id(part)] = part
        yield part
        if isinstance(part, np.ndarray):
            waiting += [part.base, *part.flat] if part.dtype == object else [part.base]
        elif isinstance(part, FunctionType):
            waiting += part.__closure__ or ()
        elif not isinstance(part, (pa.Array, pa.ChunkedArray, pa.Buffer)):
            waiting += gc.get_referents(part)


def size_of(value: object) -> int:
    return sum(map(_own_size, parts_of(value)))


def _own_size(part: object) -> int:
    """An array counts the data that it owns. A frame would count again what it shares."""
    if isinstance(part, np.ndarray) and type(part.base).__name__ == "PyCapsule":  # Arrow's data
        return part.nbytes
    return 0 if isinstance(part, _FRAMES) else sys.getsizeof(part)


@cache
def share_freed_memory() -> None:
    """For a server, so that a run reuses what it has freed and `give_back` can return the rest.

    Each run has a new thread, and by default the allocators keep what each thread has freed. Asking
    the system for every large array instead would add a third to the time of a large table.
    """
    pa.set_memory_pool(pa.system_memory_pool())
    _ask_glibc("mallopt", M_ARENA_MAX, 1)
    _ask_glibc("mallopt", M_MMAP_THRESHOLD, 32_000_000)
    _ask_glibc("mallopt", M_TRIM_THRESHOLD, 128_000_000)


def collect_garbage_seldom() -> None:
    """A full collection stops every visitor for as long as ten quick runs take.

    At Python's usual threshold, what each run keeps for the next sets one off every few seconds.
    """
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def give_back() -> None:
    """The allocators keep what was freed, in case it is wanted again."""
    pa.default_memory_pool().release_unused()
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            getattr(ctypes.CDLL(None), function)(*arguments)
