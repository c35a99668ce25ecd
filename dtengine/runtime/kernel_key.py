"""The key under which a compiled kernel is cached.

numba watches only the file that a kernel is written in, though it also compiles in the helpers that
the kernel calls and the constants that they read. So the key follows a kernel's names to the same
objects as numba does. It hashes the files of the functions and the values of the constants.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PACKAGE = __name__.partition(".")[0]


@cache
def file_digest(path: str) -> bytes:
    """Remembered, so that a file which is edited after its import still names the code in use."""
    return hashlib.sha256(Path(path).read_bytes()).digest()


def key_of(function: Callable[..., Any], arguments: tuple[Any, ...], options: bytes) -> str:
    """`options` stands for how the function is compiled."""
    parts = [options, *_fields_in(arguments), *_ingredients(function, set())]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def _fields_in(value: Any) -> Iterator[bytes]:
    """numba reads a named tuple by position, and would not notice two fields changing places."""
    if isinstance(value, tuple):
        yield repr(getattr(value, "_fields", ())).encode()
        for part in value:
            yield from _fields_in(part)


def _ingredients(value: Any, seen: set[FunctionType]) -> Iterator[bytes]:
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield file_digest(value.__code__.co_filename)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            named = _look_up(_names_in(value.__code__), value.__globals__)
            yield from _ingredients((*cells, *(value.__defaults__ or ()), *named), seen)
    elif isinstance(value, tuple):
        yield f"{len(value)} {getattr(value, '_fields', ())}".encode()
        for part in value:
            yield from _ingredients(part, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape}".encode() + value.tobytes()
    elif isinstance(value, type):
        yield f"{value.__name__} {getattr(value, '_fields', ())}".encode()
    else:
        yield repr(value).encode()


def _names_in(code: CodeType) -> list[str]:
    """Both globals and attributes, also those of the functions inside."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _look_up(names: list[str], namespace: dict[str, Any]) -> Iterator[Any]:
    """What the names mean there, and in any of our modules that they name."""
    for value in (namespace[name] for name in names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__.partition(".")[0] == PACKAGE:
            yield from _look_up(names, vars(value))
