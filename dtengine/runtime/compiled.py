"""Compiles the hot loops with numba, and names the types of the arrays that they work on.

A kernel is a compiled function that Python calls. A helper is compiled into the kernels that call
it. Kernels do not check array bounds and never allocate, so the caller passes every output and
scratch array at its full size. Compiled code is cached on disk under a key from `kernel_key`. After
`allow_uncompiled`, a small job runs its kernels as plain Python instead of waiting for the
compiler.
"""

import pickle
import time
from collections.abc import Callable, Hashable
from operator import attrgetter
from pathlib import Path
from threading import Lock, Timer, main_thread
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from dtengine.runtime import numba_shortcuts
from dtengine.runtime.kernel_key import file_digest, key_of

Array = NDArray[Any]  # where the dtype varies; otherwise use one of the aliases below
FloatArray = NDArray[np.floating[Any]]
IndexArray = NDArray[np.integer[Any]]  # integers of any width: positions, codes and counts
BoolArray = NDArray[np.bool_]
RecordArray = NDArray[np.void]  # a structured array, whose elements have named fields
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate: callers pass outputs and scratch space. That lets numba leave out
# reference counting, which would cost more than the loops themselves and double the compile time.
# No fastmath in the scores, because their ties matter.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# A small job is done long before it could be compiled. These limit the size of an argument, and the
# total time that the process spends in uncompiled kernels.
MAX_UNCOMPILED_CELLS = 20_000
MAX_UNCOMPILED_SECONDS = 4.0
OVERTIME = 2  # times as long; see `expect_job`
# With NUMBA_BOUNDSCHECK=1, numba checks every index, and unchecked kernels check types.
IS_CHECKED = bool(numba.config.BOUNDSCHECK)
_INLINED = {"forceinline": True, **numba_shortcuts.options_for_helpers()}
_HOW_COMPILED = file_digest(__file__) + file_digest(numba_shortcuts.__file__) + bytes([IS_CHECKED])
_opening = Lock()

# In a kernel, gives a literal or a narrow integer the usual type, so a helper compiles only once.
integer: Callable[[Any], int] = np.int64  # type: ignore[assignment]
# An index of this type cannot count from the end, which saves a test. Do not mix it with others.
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]


class Kernel:
    """A function that is compiled, or loaded from the disk cache, when it is first needed."""

    options = _OPTIONS
    may_run_uncompiled = False
    uncompiled_seconds = 0.0
    has_overtime = False
    has_any_compiled = False
    waiting: dict["Kernel", tuple[Any, ...]] = {}  # noqa: RUF012 - with their arguments' types

    def __init__(self, function: Callable[..., Any], is_unchecked: bool) -> None:
        file_digest(function.__code__.co_filename)  # as in `_register`
        self.function, self.is_unchecked, self._call = function, is_unchecked, self._start
        self.compiled: Any = None  # numba's dispatcher, from the first call on

    # Not a method, whose own frame would take as long as a small kernel.
    __call__: Any = property(attrgetter("_call"))

    def _start(self, *arguments: Any) -> Any:
        if self.should_compile(arguments):
            self.compile(self.types_of(arguments))
            return self._call(*arguments)
        return self.run_uncompiled(arguments)

    def should_compile(self, arguments: tuple[Any, ...]) -> bool:
        """Whether to compile or load the kernel now. If not, use `run_uncompiled`."""
        if self.compiled is None:
            self._open_cache(arguments)
        if self.is_large(arguments):
            expect_large_job()
        allowed = MAX_UNCOMPILED_SECONDS * (OVERTIME if Kernel.has_overtime else 1)
        has_time = Kernel.may_run_uncompiled and Kernel.uncompiled_seconds < allowed
        return not has_time or self._is_on_disk()

    def is_large(self, arguments: tuple[Any, ...]) -> bool:
        return _largest(arguments) > MAX_UNCOMPILED_CELLS

    def run_uncompiled(self, arguments: tuple[Any, ...]) -> Any:
        if self not in Kernel.waiting:
            Kernel.waiting[self] = self.types_of(arguments)
        start = time.thread_time()  # not the clock, which also runs while other threads have a turn
        with np.errstate(all="ignore"):
            result = self.function(*arguments)
        Kernel.uncompiled_seconds += time.thread_time() - start
        return result

    def types_of(self, arguments: tuple[Any, ...]) -> Any:
        return _types(arguments)

    def _open_cache(self, arguments: tuple[Any, ...]) -> None:
        """numba names its cache files after the function, so the key goes into that name."""
        function = self.function
        function.__qualname__ = f"{function.__name__}_{key_of(function, arguments, _HOW_COMPILED)}"
        try:
            dispatcher = numba.njit(cache=True, **self.options)(function)
            numba_shortcuts.load_without_compiler(dispatcher)
        except (OSError, RuntimeError):  # no writable folder for the cache
            dispatcher = numba.njit(**self.options)(function)
        with _opening:
            if self.compiled is None:  # another thread may have been quicker, and compiled it
                self.compiled = dispatcher

    def _is_on_disk(self) -> bool:
        if self in Kernel.waiting or not (folder := self.compiled.stats.cache_path):
            return False
        return any(Path(folder).glob(f"*.{self.function.__qualname__}-*.nbi"))

    def compile(self, types: tuple[Any, ...]) -> None:
        """A full disk, or a cache that is emptied meanwhile, only costs time."""
        try:
            sample = self.compiled.compile(types)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            self.compiled = numba.njit(**self.options)(self.function)
            sample = self.compiled.compile(types)
        self._become(sample, types)
        Kernel.has_any_compiled = True

    def _become(self, sample: Any, types: tuple[Any, ...]) -> None:
        """From now on, use what the dispatcher has compiled for these types."""
        is_direct = self.is_unchecked and numba_shortcuts.can_call_directly(sample)
        call = sample if is_direct else self._by_types
        self._call = _with_types_checked(call, types) if self.is_unchecked and IS_CHECKED else call

    def _by_types(self, *arguments: Any) -> Any:
        try:
            return self.compiled(*arguments)
        except (OSError, EOFError, pickle.UnpicklingError):  # while it compiled for other types
            self.compile(_types(arguments))
            return self.compiled(*arguments)


class MachineKernel(Kernel):
    """An unchecked kernel that uses `machine`, and so can never run as plain Python."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, is_unchecked=True)

    def should_compile(self, arguments: tuple[Any, ...]) -> bool:
        super().should_compile(arguments)
        return True


class UnsizedKernel(Kernel):
    """A kernel whose arguments do not show how large the job is. See `expect_large_job`."""

    def __init__(self, function: Callable[..., Any], is_unchecked: bool = False) -> None:
        super().__init__(function, is_unchecked)

    def is_large(self, arguments: tuple[Any, ...]) -> bool:
        return False


def _with_types_checked(call: Callable[..., Any], expected: tuple[Any, ...]) -> Callable[..., Any]:
    approved: set[Hashable] = set()  # numba is slow to find a type, so it sees each form once

    def checked(*arguments: Any) -> Any:
        if (form := _form_of(arguments)) not in approved:
            if (given := _types(arguments)) != expected:
                raise TypeError(f"An unchecked kernel was compiled for {expected}, not {given}.")
            approved.add(form)
        return call(*arguments)

    return checked


def _form_of(value: Any) -> Hashable:
    """All that numba's type of a value depends on."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    kind: Any = type(value)
    return (kind, *map(_form_of, value)) if isinstance(value, tuple) else kind


def _types(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))


def _largest(value: Any) -> int:
    if isinstance(value, tuple):
        return max(map(_largest, value), default=0)
    return getattr(value, "size", 0)


def kernel(function: Function) -> Function:
    """Compile when it is needed, and cache on disk."""
    return cast(Function, Kernel(function, is_unchecked=False))


def unchecked_kernel(function: Function) -> Function:
    """Like `kernel`, but the types of the arguments are not checked after the first call.

    Every call must pass the same dtypes and memory layouts. This exists because numba takes longer
    to work out the types than a small level of a tree takes to grow.
    """
    return cast(Function, Kernel(function, is_unchecked=True))


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it. For other callers it stays as it is."""
    return _register(function, **_INLINED)


def loop_helper(function: Function) -> Function:
    """A helper that stays a function. Inside a large kernel, a tight loop runs out of registers."""
    return _register(function)


def sum_helper(function: Function) -> Function:
    """A `loop_helper` that may add in any order, and multiply and add in one instruction.

    So its last digit depends on the processor.
    """
    return _register(function, fastmath={"reassoc", "contract"})


def _register(function: Function, **options: Any) -> Function:
    file_digest(function.__code__.co_filename)  # now, while the file is the one that was imported
    return register_jitable(**options, **_OPTIONS)(function)


def allow_uncompiled() -> None:
    """Let small jobs run as plain Python, so that the first result need not wait for numba."""
    Kernel.may_run_uncompiled = True


def allow_one_uncompiled_job() -> None:
    """Call before each job of a library, which cannot know how many jobs its user has.

    The first may run uncompiled. A second suggests that more will follow, so it compiles.
    """
    if Kernel.may_run_uncompiled:
        expect_large_job()
    allow_uncompiled()


def expect_large_job() -> None:
    """Compile from now on, though some of the job's steps are small."""
    Kernel.uncompiled_seconds = np.inf


def expect_job(is_large: bool) -> None:
    """For a job that knows its size. A small one may run uncompiled for longer than usual.

    On a slow machine it would otherwise stop to compile when it is nearly done.
    """
    if is_large:
        expect_large_job()
    else:
        Kernel.has_overtime = True


_in_background = Lock()


def compile_in_background() -> None:
    """Compile the kernels that have run as plain Python, so that later calls are fast."""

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


def as_frozen(values: Any, dtype: Any) -> Array:
    """The values as a contiguous, read-only array of that type. Often they are that already."""
    array = np.ascontiguousarray(values, dtype)
    return frozen(array) if array.flags.writeable else array
