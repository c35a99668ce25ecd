"""Makes the dashboard's quick runs take turns, instead of competing for the interpreter.

Python runs one thread at a time anyway, and thirty competing threads spend half their time
switching.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock

from dtengine.runtime.progress import PATIENCE_SECONDS, checkpoint

TURN_SECONDS = 0.5  # after which a run goes on beside the next


class Turns:
    def __init__(self) -> None:
        # Each run waits on its own ticket. Waking a hundred at once would take as long as a run.
        self._line: deque[Event] = deque()
        self._taken_by, self._taken_at = Event(), -TURN_SECONDS
        self._lock = Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        ticket = Event()
        with self._lock:
            self._line.append(ticket)
        try:
            while not self._start(ticket):
                # A run that is far down the line uses nothing, so it can be slow to notice a click.
                ticket.wait(min(PATIENCE_SECONDS * len(self._line), TURN_SECONDS))
                checkpoint()
            yield
        finally:
            self._leave(ticket)

    def _start(self, ticket: Event) -> bool:
        """Take the turn, if it is this ticket's."""
        with self._lock:
            ticket.clear()
            if self._line[0] is not ticket or time.monotonic() < self._taken_at + TURN_SECONDS:
                return False
            self._taken_by, self._taken_at = self._line.popleft(), time.monotonic()
            return True

    def _leave(self, ticket: Event) -> None:
        with self._lock:
            if self._taken_by is ticket:
                self._taken_at = -TURN_SECONDS
            if ticket in self._line:
                self._line.remove(ticket)
            if self._line:
                self._line[0].set()
