"""Reads the table that a command names, and reports the reader's warnings and questions."""

import sys
from argparse import Namespace
from pathlib import Path

from dtengine.cli.messages import as_typed, tell
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import ReadOptions, Table, limits
from dtengine.tables.examples import EXAMPLES, example_path


def is_example(file: str) -> bool:
    return file in EXAMPLES and not Path(file).is_file()


def read_bytes(file: str) -> bytes:
    """At most one byte more than the reader accepts, so that it can refuse the file."""
    if file == "-":
        if sys.stdin is None:
            raise DataError(_("Standard input is closed, so there is no table to read."))
        return sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    path = example_path(file) if is_example(file) else Path(file).expanduser()
    with path.open("rb") as stream:
        return stream.read(limits.MAX_BYTES + 1)


def title_of(file: str) -> str:
    return _("Standard input") if file == "-" else Path(file).name


def read_options(arguments: Namespace) -> ReadOptions:
    given = {name: v for name, v in vars(arguments).items() if name in vars(ReadOptions())}
    given["separator"] = "\t" if arguments.separator == r"\t" else arguments.separator
    given["missing"] = arguments.markers and tuple(arguments.markers)
    return ReadOptions(**given)


def report_reading(table: Table) -> None:
    """Prints the reader's warnings. A file that can be read in two ways is an error."""

    def flag(option: str, value: object) -> str:
        name = option.replace("_", "-")
        if isinstance(value, bool):
            return f"--{name}" if value else f"--no-{name}"
        return as_typed(f"--{name}", value)

    asked = []
    for question in table.questions:
        ways = (f"{flag(question.option, value)} ({label})" for label, value in question.choices)
        asked.append(
            _("{question} Pass one of: {ways}.", question=question.text, ways="; ".join(ways))
        )
    if asked:
        raise DataError(" ".join(asked))
    for note in table.notes:
        if note.warning:
            tell(_("Warning: {doubt}", doubt=note.text))
