"""How hot loops are compiled, or for a while run as the Python that they are written in."""

import hashlib
import pickle
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from threading import Lock, Timer, main_thread
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate: callers pass outputs and scratch space. That lets numba leave out
# reference counting, which would cost more than the loops themselves and double the compile time.
# No fastmath in the scores, because their ties matter.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# A small job is done long before it could be compiled. These bound an array, and the whole process.
MOST_UNCOMPILED_CELLS = 20_000
MOST_UNCOMPILED_SECONDS = 4.0
CONSTANTS = "conditions.py", "records.py"  # kernels read them, though they hold none

# In a kernel, gives a literal or a narrow integer the usual type, so a helper compiles only once.
integer: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@cache
def _sources_digest() -> str:
    """Of every file that has a kernel, a helper, or the constants that are compiled into them."""
    package = Path(__file__).parents[1]
    folders = (package / name for name in ("model", "learn", "explain"))
    paths = sorted(path for folder in folders for path in folder.rglob("*.py"))
    sources = (
        text
        for path in paths
        if re.search(rb"compiled import .*(helper|kernel)", text := path.read_bytes())
        or path.name in CONSTANTS
    )
    return hashlib.sha256(b"".join([Path(__file__).read_bytes(), *sources])).hexdigest()[:12]


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that it needs to compile, which is a quarter of a start."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class Kernel:
    may_run_uncompiled, uncompiled_seconds, has_any_compiled = False, 0.0, False
    waiting: dict["Kernel", tuple[Any, ...]] = {}  # noqa: RUF012 - with their arguments' types

    def __init__(self, function: Callable[..., Any], is_steady: bool) -> None:
        # numba names its cache files after the function, and watches only the function's own file.
        function.__qualname__ += f"_{_sources_digest()}"
        self.function, self.is_steady, self._call = function, is_steady, self._start
        self.compiled: Any = numba.njit(**_OPTIONS)(function)

    # Not a method, whose own frame would take as long as a small kernel.
    __call__: Any = property(attrgetter("_call"))

    def _start(self, *arguments: Any) -> Any:
        if _largest(arguments) > MOST_UNCOMPILED_CELLS:
            expect_large_job()
        has_time = Kernel.may_run_uncompiled and Kernel.uncompiled_seconds < MOST_UNCOMPILED_SECONDS
        if not has_time or self._is_on_disk():
            self.compile(_types(arguments))
            return self._call(*arguments)
        if self not in Kernel.waiting:
            Kernel.waiting[self] = _types(arguments)
        start = time.perf_counter()
        with np.errstate(all="ignore"):
            result = self.function(*arguments)
        Kernel.uncompiled_seconds += time.perf_counter() - start
        return result

    def _is_on_disk(self) -> bool:
        if self in Kernel.waiting:
            return False
        with suppress(RuntimeError):  # no writable folder for the cache
            self.compiled._cache = _Cache(self.function)
            folder = Path(self.compiled.stats.cache_path)
            return any(folder.glob(f"*.{self.function.__qualname__}-*.nbi"))
        return False

    def compile(self, types: tuple[Any, ...]) -> Any:
        """A full disk, or a cache that is emptied meanwhile, only costs time."""
        try:
            self.compiled._cache = _Cache(self.function)
            entry = self.compiled.compile(types)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            self.compiled = numba.njit(**_OPTIONS)(self.function)
            entry = self.compiled.compile(types)
        self._call = entry if self.is_steady else self._by_types
        Kernel.has_any_compiled = True
        return entry

    def _by_types(self, *arguments: Any) -> Any:
        try:
            return self.compiled(*arguments)
        except (OSError, EOFError, pickle.UnpicklingError):  # while it compiled for other types
            return self.compile(_types(arguments))(*arguments)


def _types(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))


def _largest(value: Any) -> int:
    if isinstance(value, tuple):
        return max(map(_largest, value), default=0)
    return getattr(value, "size", 0)


def kernel(function: Function) -> Function:
    """Compile when it is needed, and cache on disk."""
    return cast(Function, Kernel(function, is_steady=False))


def steady_kernel(function: Function) -> Function:
    """For one whose arguments always have the same types and layouts, which are then not checked.

    numba takes longer to work those out than a small level of a tree takes to grow.
    """
    return cast(Function, Kernel(function, is_steady=True))


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it. For other callers it stays as it is."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def loop_helper(function: Function) -> Function:
    """A helper that stays a function. Inside a large kernel, a tight loop runs out of registers."""
    return register_jitable(**_OPTIONS)(function)


def sum_helper(function: Function) -> Function:
    """A `loop_helper` that may add in any order, so its last digit depends on the processor."""
    return register_jitable(fastmath={"reassoc"}, **_OPTIONS)(function)


def allow_uncompiled() -> None:
    """For a process whose first answer matters more than its next."""
    Kernel.may_run_uncompiled = True


def expect_large_job() -> None:
    """Compile from now on, though some of the job's steps are small."""
    Kernel.uncompiled_seconds = np.inf


_in_background = Lock()


def compile_in_background() -> None:
    """The kernels that have run uncompiled, for a process that will need them again."""

    def work() -> None:
        with _in_background:
            while Kernel.waiting and main_thread().is_alive():
                each, types = next(iter(Kernel.waiting.copy().items()))
                each.compile(types)
                del Kernel.waiting[each]

    if Kernel.waiting and not _in_background.locked():
        # No daemon, which would be killed inside the compiler. It lets the first page out first.
        timer = Timer(0.5, work)
        timer.daemon = False
        timer.start()


def has_compiled() -> bool:
    return Kernel.has_any_compiled


def frozen(array: Array) -> Array:
    """A read-only view. numba compiles again for each mix of writable and read-only arrays."""
    view = array.view()
    view.setflags(write=False)
    return view
