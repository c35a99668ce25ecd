"""Threads that share compiled steps which last only microseconds.

Waking a thread takes longer than such a step. So each helper stays awake inside a kernel and
watches its own *mailbox*, where the leader posts a part of each job. The leader does any part that
its helper has not taken, so a busy machine only makes the work slower. A waiting thread offers its
core to other programs, and helpers leave soon after the work ends.
"""

import ctypes
import sys
from functools import cache

import numpy as np

from dtengine.runtime.compiled import IndexArray, MachineKernel, helper, integer, loop_helper
from dtengine.runtime.machine import call, change_flag, read_flag
from dtengine.runtime.threads import in_background

# What a step returns. FAILED is also what numba returns after an exception, such as an IndexError.
FAILED, GO_ON, NEEDS_ROOM, PAUSE, FINISHED = range(5)

# The places in a mailbox. The addresses of the job's steps come last.
STATE, HAS_HELPER, WORK, N_PARTS, N_STEPS, RESULT, FIRST_STEP = range(7)
MAX_STEPS = 10  # in one job
MAILBOX_LENGTH = 32  # so that no two share a cache line
# A mailbox's state. The leader's own mailbox is TAKEN for as long as it may post jobs.
EMPTY, POSTED, TAKEN = range(3)
LOOKS_BETWEEN_YIELDS = 2_000  # about a microsecond
MAX_IDLE_YIELDS = 300


class Team:
    def __init__(self, size: int) -> None:
        """`size` counts the calling thread, which is the leader."""
        self.mailboxes = np.zeros((size, MAILBOX_LENGTH), np.int64)
        self.yield_core = _yield_core() if size > 1 else 0

    def gather(self, n_parts: int) -> None:
        """Start the helpers for jobs of this many parts, unless they are still there."""
        for part in range(1, n_parts):
            # A helper's future would say that it has left only once it gets to run Python again.
            if not self.mailboxes[part, HAS_HELPER]:
                self.mailboxes[part, HAS_HELPER] = 1
                in_background(_help, self.mailboxes, part, self.yield_core)


@cache
def _yield_core() -> int:
    """The address of the system's function that lets another thread run."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@helper
def _run_part(steps: IndexArray, work: int, part: int, n_parts: int) -> int:
    for step in steps:
        result = call(step, (work, part, n_parts))
        if result != GO_ON:
            return result
    return GO_ON


@helper
def _soon_becomes(mailbox: IndexArray, state: int) -> bool:
    for _ in range(LOOKS_BETWEEN_YIELDS):  # noqa: SIM110 - numba cannot compile `any` here
        if read_flag(mailbox, integer(STATE)) == state:
            return True
    return False


@loop_helper
def _take_job(mailbox: IndexArray, part: int) -> bool:
    """Do the job in a mailbox, unless another thread has taken it. Returns whether it did."""
    if not change_flag(mailbox, integer(STATE), integer(POSTED), integer(TAKEN)):
        return False
    steps = mailbox[FIRST_STEP : FIRST_STEP + mailbox[N_STEPS]]
    mailbox[RESULT] = _run_part(steps, mailbox[WORK], part, mailbox[N_PARTS])
    return change_flag(mailbox, integer(STATE), integer(TAKEN), integer(EMPTY))


@helper
def share_out(
    mailboxes: IndexArray, yield_core: int, steps: IndexArray, work: int, n_parts: int
) -> int:
    """Run some steps in `n_parts` parts side by side, and return when all the parts are done.

    `steps` and `work` are addresses. Returns GO_ON if every part did, and otherwise what one said.
    Requires at most MAX_STEPS steps, and a mailbox for each part.
    """
    for part in range(1, n_parts):
        mailbox = mailboxes[part]
        mailbox[WORK], mailbox[N_PARTS], mailbox[N_STEPS] = work, n_parts, len(steps)
        for index in range(len(steps)):
            mailbox[FIRST_STEP + index] = steps[index]
        change_flag(mailbox, integer(STATE), integer(EMPTY), integer(POSTED))
    result = _run_part(steps, work, integer(0), n_parts)
    for part in range(1, n_parts):
        _take_job(mailboxes[part], part)
    for part in range(1, n_parts):
        while not _soon_becomes(mailboxes[part], integer(EMPTY)):
            call(yield_core, (integer(0),))
        result = mailboxes[part, RESULT] if result == GO_ON else result
    return result


@helper
def set_leading(mailboxes: IndexArray, is_leading: bool) -> None:
    """Tell the helpers whether more jobs may come at any moment."""
    old, new = (EMPTY, TAKEN) if is_leading else (TAKEN, EMPTY)
    change_flag(mailboxes[0], integer(STATE), integer(old), integer(new))


@MachineKernel
def _help(mailboxes: IndexArray, part: int, yield_core: int) -> None:
    """Do the jobs that arrive in one mailbox, until the leader has been away for a while."""
    n_idle = 0
    while n_idle < MAX_IDLE_YIELDS:
        if _soon_becomes(mailboxes[part], integer(POSTED)):
            _take_job(mailboxes[part], part)
            n_idle = 0
        else:
            call(yield_core, (integer(0),))
            n_idle += int(read_flag(mailboxes[0], integer(STATE)) == EMPTY)
    mailboxes[part, HAS_HELPER] = 0
