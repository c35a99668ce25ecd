"""Makes the dashboard's quick runs take turns, instead of competing for the interpreter.

Python runs one thread at a time anyway, and thirty competing threads spend half their time
switching.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from dtengine.runtime.progress import PATIENCE_SECONDS, checkpoint

TURN_SECONDS = 0.5  # after which a run goes on beside the next


class Turns:
    def __init__(self) -> None:
        self._line: deque[object] = deque()
        self._taken_by, self._taken_at = object(), -TURN_SECONDS
        self._changed = Condition()

    @contextmanager
    def take(self) -> Iterator[None]:
        ticket = object()
        with self._changed:
            self._line.append(ticket)
            try:
                while (
                    self._line[0] is not ticket or time.monotonic() < self._taken_at + TURN_SECONDS
                ):
                    self._changed.wait(PATIENCE_SECONDS)
                    checkpoint()
                self._taken_by, self._taken_at = ticket, time.monotonic()
            finally:
                self._line.remove(ticket)
        try:
            yield
        finally:
            with self._changed:
                if self._taken_by is ticket:
                    self._taken_at = -TURN_SECONDS
                    self._changed.notify_all()
