"""One thread pool for all compiled work.

Kernels release the GIL, so threads run them in parallel. Small jobs stay on the calling thread.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from dtengine.runtime.progress import PATIENCE_SECONDS, checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many values, waking a thread costs more than it saves: for whole jobs, and for one
# pass.
WORTH_THREADS, WORTH_PARTS = 30_000, 80_000

# How many threads a call may use: the threads of an outer call share the cores.
_allowed: ContextVar[int] = ContextVar("allowed", default=0)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="dtengine")


# A child has none of its parent's threads, so work queued for them would never run or be freed.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


@cache
def _cores() -> int:
    from joblib import cpu_count  # it knows a container's share; small tables never need it

    return cpu_count()


def thread_count() -> int:
    """joblib and cluster schedulers set OMP_NUM_THREADS to each worker's share of the cores."""
    if chosen := os.environ.get("DTENGINE_THREADS"):
        return max(1, int(chosen))
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # the outermost level
    return min(int(share), _cores()) if share.isdecimal() and int(share) else _cores()


def threads_allowed() -> int:
    """How many threads the caller may use, itself included."""
    return _allowed.get() or thread_count()


def in_background(function: Callable[..., Result], *arguments: Any) -> Future[Result]:
    return _pool().submit(function, *arguments)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_values: int
) -> list[Result]:
    """Like `map`, but on several threads if the work reads enough values (`n_values`).

    The calling thread works too, and never waits for a thread that has not started. So calls can
    nest, and a busy pool only makes the work slower.
    """
    checkpoint()
    if n_values < WORTH_THREADS or len(items) < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    allowed = threads_allowed()
    n_threads = min(allowed, len(items))

    # Items of a last round that leaves threads idle may use those.
    n_last = len(items) % n_threads

    def work() -> None:
        outer = _allowed.set(allowed // n_threads)
        try:
            for index in waiting:
                if index >= len(items) - n_last:
                    _allowed.set(allowed // n_last)
                checkpoint()
                results[index] = function(items[index])
        finally:
            _allowed.reset(outer)

    helpers = [in_background(copy_context().run, work) for _ in range(n_threads - 1)]
    try:
        work()
    finally:
        for _ in waiting:  # after an error, leave the helpers nothing more to take
            pass
        started = [helper for helper in helpers if not helper.cancel()]
        while started and wait(started, PATIENCE_SECONDS).not_done:
            checkpoint()
    for helper in started:
        helper.result()
    return results


def in_parts(work: Callable[[int, int], Result], count: int, n_values: int) -> list[Result]:
    """`work(first, end)` over stretches that cover `range(count)`, one for each thread."""
    if n_values < WORTH_PARTS:
        return [work(0, count)]
    n_parts = min(threads_allowed(), count)
    ends = [count * index // n_parts for index in range(n_parts + 1)]
    return parallel_map(lambda index: work(ends[index], ends[index + 1]), range(n_parts), n_values)
