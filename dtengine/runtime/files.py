"""Writing a file so that no reader ever sees half of it."""

import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    given = Path(path).expanduser()
    if given.exists() and not given.is_file():  # a pipe or a device must not be replaced
        given.write_bytes(data)
        return
    goal = given.resolve()
    draft = goal.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if goal.exists():
            shutil.copymode(goal, draft)
        draft.replace(goal)
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror, str(given)) from None
    finally:
        if draft.exists():
            draft.unlink()
