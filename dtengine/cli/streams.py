"""Prepares the standard streams, so that no output is lost or garbled without an error."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from dtengine.runtime.language import _

BUFFER_BYTES = 2**20  # room for any help text, since argparse ignores a failure to write one


@contextmanager
def whole_output() -> Iterator[None]:
    """All that is printed inside has been written by the end, or else OSError is raised.

    Python's own stdout promises less. With PYTHONUNBUFFERED it drops whatever a nearly full disk or
    a full pipe does not take at once, and if it is closed, printing does nothing.
    """
    if sys.stdout is not sys.__stdout__:  # a caller in Python has put its own there
        yield
        return
    for stream in sys.stdin, sys.stdout:
        _make_blocking(stream)
    # Closing a copy of the descriptor reports what a network disk tells only then. In place of a
    # closed stdout comes a file that cannot be written, as a command may have nothing to print.
    descriptor = os.dup(sys.stdout.fileno()) if sys.stdout else os.open(os.devnull, os.O_RDONLY)
    # UTF-8, since a pipe on Windows has no ≤ otherwise.
    try:
        with (
            os.fdopen(descriptor, "w", BUFFER_BYTES, encoding="utf-8") as output,
            redirect_stdout(output),
        ):
            yield
    except OSError as problem:
        if sys.stdout is None and problem.errno == errno.EBADF:
            raise OSError(_("Standard output is closed, so the result was not printed.")) from None
        raise


def write_messages_in_utf8() -> None:
    """On Windows, a pipe would otherwise get a code page that has no Chinese."""
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def _make_blocking(stream: Any) -> None:
    """A parent process may leave a pipe that returns at once, with just the bytes at hand."""
    with suppress(AttributeError, OSError):
        os.set_blocking(stream.fileno(), True)
