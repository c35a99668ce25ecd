"""The entry point of the `dtengine` command, which turns every error into an exit status."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from dtengine.cli.arguments import parse
from dtengine.cli.interrupts import INTERRUPTED, exit_when_interrupted
from dtengine.cli.messages import tell_error
from dtengine.cli.streams import whole_output, write_messages_in_utf8
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, speaking

FAILED, BROKEN_PIPE = 1, 141
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments. Without any, it is the process's own command."""
    if argv is not None:
        return _status_of(argv)
    exit_when_interrupted()
    write_messages_in_utf8()
    if sys.argv[1:2] != ["app"]:
        # Imports make many objects and no garbage, so looking for it would only cost time.
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = _status_of(sys.argv[1:])
    gc.freeze()  # or Python would search every module for garbage once more as it exits
    return status


def _status_of(argv: Sequence[str]) -> int:
    # Not LANG: a script that reads the output must not depend on whose computer runs it.
    with speaking(os.environ.get("DTENGINE_LANGUAGE", "en")):
        try:
            with whole_output():
                arguments = parse(argv)
                if arguments.command != "app":
                    return _run(arguments)
            return _run(arguments)  # a server's output must not wait in a buffer
        except BrokenPipeError:  # the reader, such as head, has had enough
            return BROKEN_PIPE
        except KeyboardInterrupt:
            return INTERRUPTED
        except DataError as problem:
            tell_error(str(problem))
        except OSError as problem:
            name = problem.filename
            tell_error(f"{name}: {problem.strerror}" if name else str(problem))
        except MemoryError:
            tell_error(_("Out of memory. Use a sample of the rows, or fewer columns."))
    return FAILED


def _run(arguments: Namespace) -> int:
    return import_module(f"dtengine.cli.{arguments.command}").run(arguments) or 0
