"""Runs a list of compiled steps over and over, without returning to Python between them.

One level of a small tree takes a few microseconds, which is less than Python needs to call its
kernels. So the work is written as *steps* that all take the same arguments,

    def some_step(work, part, n_parts) -> int

and a `Plan` lists the ones that a job needs. `work` is a named tuple of all the arrays. A step that
threads can share does only its `part` of `n_parts`. It returns one of these:

    GO_ON       to the next step
    NEEDS_ROOM  it has changed nothing, and is run again after Python has enlarged the arrays
    PAUSE       so that Python can report progress, and then go on
    FINISHED

Each step is compiled and cached by itself, when a plan first reaches it. A plan may also contain
ordinary Python functions.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol, cast

import numba
import numpy as np

from dtengine.runtime.compiled import (
    IndexArray,
    Kernel,
    MachineKernel,
    UnsizedKernel,
    helper,
    integer,
)
from dtengine.runtime.machine import TupleAddress, address_of
from dtengine.runtime.progress import checkpoint
from dtengine.runtime.team import (
    FAILED,
    FINISHED,
    GO_ON,
    MAX_STEPS,
    NEEDS_ROOM,
    PAUSE,
    Team,
    set_leading,
    share_out,
)

__all__ = ["FINISHED", "GO_ON", "NEEDS_ROOM", "PAUSE", "WHOLE", "Entry", "Plan", "Step", "step"]

WHOLE = 0  # the division of a step that one thread does alone


class Job(Protocol):
    """What a plan runs on. Python functions in the plan are called with it."""

    team: Team

    @property
    def work(self) -> Any:
        """The steps' named tuple, always with the same types.

        Its field `n_parts` gives the present number of parts for each way of dividing a step.
        """


class Step(UnsizedKernel):
    """A kernel that has an address for plans to call, in place of an entry from Python.

    Its arrays have spare room, so the kernels that filled them know better how large the job is.
    """

    options = Kernel.options | {"no_cfunc_wrapper": False, "no_cpython_wrapper": True}
    _signatures: dict[type, Any] = {}  # noqa: RUF012 - numba is slow to find a large tuple's type

    def __init__(
        self, function: Callable[..., int], division: int, make_room: Callable[[Any], None] | None
    ) -> None:
        super().__init__(function, is_unchecked=True)
        self.division, self.make_room, self.address = division, make_room, 0

    def types_of(self, arguments: tuple[Any, ...]) -> Any:
        work, word = arguments[0], numba.int64
        if type(work) not in self._signatures:
            self._signatures[type(work)] = word(TupleAddress(numba.typeof(work)), word, word)
        return self._signatures[type(work)]

    def _become(self, sample: Any, types: Any) -> None:
        self.address = numba.types.CompileResultWAP(self.compiled.overloads[types.args]).address


Entry = Step | Callable[[Any], None]


def step(
    division: int = WHOLE, make_room: Callable[[Any], None] | None = None
) -> Callable[[Callable[..., int]], Step]:
    """Declare a step. `make_room` is called with the job if the step returns NEEDS_ROOM.

    Neighbours in a plan that have the same `division` run without waiting for each other's other
    parts. So a part may read only what the same part of such a neighbour wrote.
    """
    return lambda function: Step(function, division, make_room)


class Plan:
    def __init__(self, entries: Sequence[Entry], is_repeated: bool = False) -> None:
        """A plan that `is_repeated` runs over and over, until one of its steps returns FINISHED."""
        self._entries, self._position = entries, 0
        self._loop_start = 0 if is_repeated else len(entries)  # which follows the last entry
        # An address of 0 makes the compiled loop hand the entry to Python.
        self._addresses = np.array([getattr(entry, "address", 0) for entry in entries], np.int64)
        self._divisions = np.array([getattr(each, "division", WHOLE) for each in entries], np.int64)

    def run(self, job: Job) -> bool:
        """Run until a step pauses or the plan is finished. Returns whether there is more to do."""
        while True:
            result = self._advance(job)
            if result == FAILED:
                raise RuntimeError("A compiled step raised the exception that is printed above.")
            if result == NEEDS_ROOM:
                cast(Any, self._entries[self._position]).make_room(job)
                continue
            self._position += 1
            if self._position == len(self._entries):
                self._position = self._loop_start
            if result == FINISHED or self._position == len(self._entries):
                self._position = 0
                return False
            if result == PAUSE:
                return True

    def _advance(self, job: Job) -> int:
        """Run one entry or more. Returns the result of the last, and leaves the position on it."""
        entry = self._entries[self._position]
        if not isinstance(entry, Step):
            checkpoint()
            entry(job)
            return GO_ON
        work, team = job.work, job.team
        if not entry.address:
            if not entry.should_compile(arguments := (work, 0, 1)):
                return entry.run_uncompiled(arguments)
            entry.compile(entry.types_of(arguments))
        self._addresses[self._position] = entry.address
        if len(team.mailboxes) > 1:
            team.gather(max(work.n_parts.tolist()))
        plan = self._addresses, self._divisions, self._position, self._loop_start
        self._position, result = _runner(work.__class__)(
            work, (*plan, team.mailboxes, team.yield_core)
        )
        return result


@cache
def _runner(kind: type) -> Kernel:
    """The entry from Python for one class of work, since it does not check its arguments' types."""

    def run(work: Any, plan: Any) -> tuple[int, int]:
        return _run(address_of(work), work.n_parts, *plan)

    return MachineKernel(run)


@helper
def _run(
    work: int,
    parts: IndexArray,
    addresses: IndexArray,
    divisions: IndexArray,
    first: int,
    loop_start: int,
    mailboxes: IndexArray,
    yield_core: int,
) -> tuple[int, int]:
    """Call the steps from `first` on, until one stops the plan or the next is Python's.

    Returns the position and the result of the last step that ran.
    Requires `work` to be the work's address, and the first step to have an address.
    """
    set_leading(mailboxes, True)
    while True:
        division, end = divisions[first], first + 1
        while division != WHOLE and end < len(addresses) and end - first < MAX_STEPS:
            if divisions[end] != division or not addresses[end]:
                break
            end += 1
        n_parts = integer(parts[division])
        result = share_out(mailboxes, yield_core, addresses[first:end], work, n_parts)
        first = loop_start if end == len(addresses) else end
        if result != GO_ON or first == len(addresses) or not addresses[first]:
            set_leading(mailboxes, False)
            return end - 1, result
