"""The tasks of gradient boosting, which threads take in turn without leaving their kernels.

A round has two phases. Under a softmax it first has a task for each block of rows, to work out
their probabilities. Then it has a task for each output's tree. The tasks of one phase can run side
by side, but only once all the earlier ones are done.

No task belongs to a thread until that thread starts it. So a thread that is late, or is finishing
its trees in Python, keeps no other waiting.
"""

import time
from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import IndexArray, helper, integer
from dtengine.runtime.machine import change_flag, read_flag

TAKEN, DONE, WANTED = range(3)  # the places in `Agenda.counts`
SCORES_IN_BLOCK, FEWEST_ROWS_IN_BLOCK = 16_000, 256
LOOKS = 100_000  # for a task that may start, before a thread goes to sleep; about 0.3 ms
NAP_SECONDS = 1e-4


class Agenda(NamedTuple):
    counts: IndexArray  # of tasks; all the threads change them
    n_blocks: int
    n_outputs: int

    @classmethod
    def of(cls, n_outputs: int, n_rows: int) -> "Agenda":
        rows_in_block = max(SCORES_IN_BLOCK // n_outputs, FEWEST_ROWS_IN_BLOCK)
        n_blocks = -(-n_rows // rows_in_block) if n_outputs > 1 else 0
        return cls(np.zeros(3, np.int64), n_blocks, n_outputs)

    def extend_to(self, n_rounds: int) -> None:
        self.counts[WANTED] = n_rounds * (self.n_blocks + self.n_outputs)

    def cancel(self) -> None:
        self.counts[WANTED] = 0

    @property
    def is_all_taken(self) -> bool:
        return bool(self.counts[TAKEN] >= self.counts[WANTED])

    @property
    def rounds_done(self) -> float:
        trees_done = max(place_in_round(self, done := int(self.counts[DONE])) - self.n_blocks, 0)
        return done // (self.n_blocks + self.n_outputs) + trees_done / self.n_outputs

    def nap_if_blocked(self) -> bool:
        """Sleep briefly if the next task must wait for another thread. Returns whether it did."""
        if is_blocked := not (self.is_all_taken or _may_start(self, int(self.counts[TAKEN]))):
            time.sleep(NAP_SECONDS)
        return is_blocked


@helper
def place_in_round(agenda: Agenda, task: int) -> int:
    """A place below `n_blocks` is that block's, and the later ones are the trees'."""
    return task % (agenda.n_blocks + agenda.n_outputs)


@helper
def tree_of(agenda: Agenda, task: int) -> int:
    """The place in the ensemble of the tree that a task grows."""
    return task - (task // (agenda.n_blocks + agenda.n_outputs) + 1) * agenda.n_blocks


@helper
def _may_start(agenda: Agenda, task: int) -> bool:
    place = place_in_round(agenda, task)
    first_of_phase = task - place + (0 if place < agenda.n_blocks else agenda.n_blocks)
    return read_flag(agenda.counts, integer(DONE)) >= first_of_phase


@helper
def take_task(agenda: Agenda) -> int:
    """The next task, which is now the caller's. NONE if there is none, or it cannot start soon."""
    for _ in range(LOOKS):
        task = read_flag(agenda.counts, integer(TAKEN))
        if task >= read_flag(agenda.counts, integer(WANTED)):
            break
        if _may_start(agenda, task) and change_flag(agenda.counts, integer(TAKEN), task, task + 1):
            return task
    return NONE


@helper
def finish_task(agenda: Agenda) -> None:
    is_counted = False
    while not is_counted:  # again if another thread has just counted one
        done = read_flag(agenda.counts, integer(DONE))
        is_counted = change_flag(agenda.counts, integer(DONE), done, done + 1)
