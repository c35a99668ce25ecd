"""Checks the paths that a command will write to, and writes each file whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

from dtengine.cli.interrupts import cleaning_up_if_interrupted
from dtengine.runtime.errors import DataError
from dtengine.runtime.files import write_atomically
from dtengine.runtime.language import _


def check_destinations(given: Iterable[str | None], *sources: str) -> None:
    """Refuses an output path that cannot be used, so that the error comes before the long work."""
    destinations = [name for name in given if name]
    paths = [Path(each).expanduser().resolve() for each in destinations]
    for name, path in zip(destinations, paths, strict=True):
        if path.is_dir() or not path.parent.is_dir():
            raise DataError(
                _("Cannot write {file}: give a file name in a folder that exists.", file=name)
            )
        if any(path == Path(source).expanduser().resolve() for source in sources):
            raise DataError(
                _("Writing {file} would destroy the input. Choose another name.", file=name)
            )
        if paths.count(path) > 1:
            raise DataError(_("Two files would be written to {file}.", file=name))


def write(path: str, data: bytes) -> None:
    with cleaning_up_if_interrupted():
        write_atomically(path, data)
