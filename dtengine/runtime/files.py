"""Writes a file atomically, so that a reader or a crash never leaves half of it in view.

The content goes to a temporary file in the same folder, which then replaces the real one.
"""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    """`data` is the whole content, or its pieces in turn."""
    given = Path(path).expanduser()
    pieces = [data] if isinstance(data, bytes) else data
    try:
        if given.exists() and not given.is_file():  # a pipe or a device must not be replaced
            with given.open("wb") as file:
                file.writelines(pieces)
        else:
            _replace(given.resolve(), pieces)
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror, str(given)) from None


def _replace(goal: Path, pieces: Iterable[bytes]) -> None:
    draft = goal.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if goal.exists():
            shutil.copymode(goal, draft)
        draft.replace(goal)
    finally:
        if draft.exists():
            draft.unlink()
