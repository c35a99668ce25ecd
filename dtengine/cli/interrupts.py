"""Makes Ctrl-C end the command at once and without a traceback, whenever it comes."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit status


def _exit(*_signal_and_frame: object) -> None:
    os._exit(INTERRUPTED)


def exit_when_interrupted() -> None:
    """Python's own `KeyboardInterrupt` is not reliable enough.

    During an import, libraries turn it into an ImportError. During compilation it can be printed
    and then ignored.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a shell may have it ignored
        signal.signal(signal.SIGINT, _exit)


@contextmanager
def cleaning_up_if_interrupted() -> Iterator[None]:
    """Inside, Ctrl-C raises `KeyboardInterrupt` again, so that a half-written file is removed."""
    if signal.getsignal(signal.SIGINT) is not _exit:
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit)
