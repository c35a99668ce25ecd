"""How hot loops are compiled."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate: callers pass outputs and scratch space. That lets numba leave out
# reference counting, which would cost more than the loops themselves and double the compile time.
# No fastmath, because ties between scores matter.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_kernels: list[Any] = []

# In a kernel, gives a literal or a narrow integer the usual type, so a helper compiles only once.
integer: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@cache
def _sources_digest() -> str:
    """Of every file that can hold a kernel, a helper, or a constant that is compiled into one."""
    package = Path(__file__).parents[1]
    paths = [Path(__file__), *package.glob("model/**/*.py"), *package.glob("learn/**/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:12]


def kernel(function: Function) -> Function:
    """Compile on first call, and cache on disk."""
    # numba names its cache files after the function, and watches only the function's own file.
    function.__qualname__ += f"_{_sources_digest()}"
    try:
        _kernels.append(numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable folder for the cache
        _kernels.append(numba.njit(**_OPTIONS)(function))
    return _kernels[-1]


def has_compiled() -> bool:
    """Whether this process has run any of the learners' kernels yet."""
    return any(each.signatures for each in _kernels if ".learn." in each.__module__)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def frozen(array: Array) -> Array:
    """A read-only view. numba compiles again for each mix of writable and read-only arrays."""
    view = array.view()
    view.flags.writeable = False
    return view
