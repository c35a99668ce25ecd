"""How long-running work reports its progress, and how it is cancelled.

Slow functions take a `Progress` callback, and call it with the proportion that is done. They also
call `checkpoint`, which raises if the caller has cancelled the work through `stopped_by`.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, get_ident

Progress = Callable[[float], None]

PATIENCE_SECONDS = 0.1  # that a thread waits for another between two checkpoints

_check: ContextVar[Callable[[], object]] = ContextVar("check", default=lambda: None)


def checkpoint() -> None:
    """Raise if the work is no longer wanted."""
    _check.get()()


@contextmanager
def stopped_by(check: Callable[[], object]) -> Iterator[None]:
    """`check` raises to stop the work. Only this thread calls it, and its helpers follow."""
    owner, is_over = get_ident(), Event()
    due = 0.0

    def check_or_follow() -> None:
        nonlocal due
        if get_ident() != owner:
            if is_over.is_set():
                raise CancelledError
            return
        if time.monotonic() < due:  # a check takes as long as a small step
            return
        try:
            check()
            due = time.monotonic() + PATIENCE_SECONDS / 4
        except BaseException:
            is_over.set()
            raise

    before = _check.set(check_or_follow)
    try:
        yield
    finally:
        _check.reset(before)


def quietly(done: float) -> None:
    """The default `Progress`: it reports nothing, but still lets the work be cancelled."""
    checkpoint()


def part(progress: Progress, start: float, end: float) -> Progress:
    """The callback for one step, which covers the whole job's progress from `start` to `end`."""
    return lambda done: progress(start + done * (end - start))
