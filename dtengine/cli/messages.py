"""What the command says on standard error: notes, advice, errors and progress."""

import re
import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dtengine.runtime.language import _
from dtengine.runtime.progress import Progress

SECONDS_BETWEEN_REPORTS = 2.0

_has_told_of_compiling = threading.Event()


def tell(text: str) -> None:
    """The results do not depend on anyone reading this, so a closed stream is no error."""
    if sys.stderr:  # given None, `print` would put the text among the results
        with suppress(OSError):
            print(" ".join(text.splitlines()), file=sys.stderr, flush=True)


def tell_error(problem: str) -> None:
    tell(_("dtengine: error: {problem}", problem=problem))


def as_typed(flag: str, value: object) -> str:
    """An option with its value, quoted so that it can be copied into this system's shell."""
    text = str(value)
    if re.fullmatch(r"[\w.-]+", text):
        quoted = text
    elif sys.platform == "win32":  # cmd.exe knows only double quotes
        quoted = '"' + text.replace('"', '""') + '"'
    else:
        quoted = shlex.quote(text)
    return f"{flag}={quoted}" if text.startswith("-") else f"{flag} {quoted}"


@contextmanager
def reporting(doing: str) -> Iterator[Progress]:
    """Say what is going on every few seconds, so that quick work stays silent."""
    # These are not at the top, where `--help` would wait for them.
    from numba.core import event

    from dtengine.runtime.interactive import COMPILING

    shares, is_over = [0.0], threading.Event()

    def record(done: float) -> None:
        shares[0] = done

    def report() -> None:
        while not is_over.wait(SECONDS_BETWEEN_REPORTS):
            if compilations.buffer and not _has_told_of_compiling.is_set():
                _has_told_of_compiling.set()
                tell(_(COMPILING))
            tell(f"{doing} {shares[0]:.0%}" if shares[0] else doing)

    reporter = threading.Thread(target=report, daemon=True)
    with event.install_recorder("numba:compile") as compilations:
        reporter.start()
        try:
            yield record
        finally:
            is_over.set()
            reporter.join()
