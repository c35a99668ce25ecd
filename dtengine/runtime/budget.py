"""One budget of memory for all the visits to a server.

A holder, such as a visit, keeps results in memos between its runs. They can be worked out again, so
the holder that has been idle longest gives them up first. A run claims what its work will take
before it starts, and then goes ahead, waits for others to finish, or is refused.
"""

import gc
import math
import os
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Condition
from weakref import WeakKeyDictionary

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.memo import Memo
from dtengine.runtime.memory import give_back, parts_of, size_of
from dtengine.runtime.progress import PATIENCE_SECONDS, checkpoint

SERVER_BYTES = float(os.environ.get("DTENGINE_MEMORY") or 2.7) * 1e9  # Community Cloud's
PROGRAM_BYTES = 500e6  # Python, the libraries and the compiled engine
KEPT_SHARE = 0.2  # for results between runs
SMALL_BYTES = 20e6  # work that never waits
MEASURE_EVERY_SECONDS = 0.5  # of work, since measuring takes as long as a quick run
MAX_MEASURING = 0.02  # as a share of the work, where there is much to measure
COLLECT_EVERY_SECONDS = 10


@dataclass(eq=False)
class _Account:
    kept: int = 0
    can_forget: bool = False
    has_left: bool = False
    last_run: float = 0
    unmeasured: float = 0  # seconds of work since `kept` was measured
    measuring: float = 0  # seconds that it took


@dataclass(eq=False)
class _Run:
    budget: "Budget"
    holder: object
    claims: dict[Hashable, float] = field(default_factory=dict)
    is_waiting: bool = False
    was_large: bool = False

    @property
    def claimed(self) -> float:
        return sum(self.claims.values())


_run: ContextVar[_Run | None] = ContextVar("run", default=None)


def claim(work: Hashable, needed: float, remedy: str = "") -> None:
    """Until the run ends, or the same work claims again. Outside a run there is no budget."""
    if run := _run.get():
        run.budget.grant(run, work, needed, remedy)


def claim_beside_results(needed: float, remedy: str = "") -> None:
    """For a run's last work. Of the earlier claims, only the results still take room."""
    if run := _run.get():
        run.budget.grant_instead(run, needed, remedy)


class Budget:
    def __init__(self, total: float = SERVER_BYTES - PROGRAM_BYTES) -> None:
        self.total = total
        self._accounts: WeakKeyDictionary[object, _Account] = WeakKeyDictionary()
        self._runs: set[_Run] = set()
        self._changed = Condition()
        self._collected_at = -math.inf

    @contextmanager
    def running(self, holder: object) -> Iterator[None]:
        run, start = _Run(self, holder), time.thread_time()
        with self._changed:
            self._runs.add(run)
        before = _run.set(run)
        try:
            yield
        finally:
            _run.reset(before)
            try:
                self.settle(holder, math.inf if run.was_large else time.thread_time() - start)
                self._collect_the_departed()
            finally:
                with self._changed:
                    self._runs.remove(run)
                    self._changed.notify_all()

    def settle(self, holder: object, seconds: float) -> None:
        """After so much work for a holder, keep what all hold within their share."""
        with self._changed:
            account = self._accounts.setdefault(holder, _Account())
            account.last_run, account.can_forget = time.monotonic(), True
            account.has_left = False
            account.unmeasured += seconds
            if account.unmeasured < max(MEASURE_EVERY_SECONDS, account.measuring / MAX_MEASURING):
                return
            account.unmeasured, before = 0, account.kept
        start = time.thread_time()
        account.kept = size_of(holder)
        account.measuring = time.thread_time() - start
        with self._changed:
            most = self.total * KEPT_SHARE
            if account.kept > most:
                self._forget(holder, keep=1)
            for idle in self._idle():
                if sum(each.kept for each in self._accounts.values()) > most and idle is not holder:
                    self._forget(idle)
        if max(before, account.kept) > SMALL_BYTES:
            give_back()

    def release(self, holder: object) -> None:
        """For a holder that may never be back."""
        with self._changed:
            if holder in self._accounts:
                self._forget(holder)
                self._accounts[holder].has_left = True

    def _collect_the_departed(self) -> None:
        """Streamlit ends a visit inside a cycle, which would keep its files until Python looks."""
        with self._changed:
            held = sum(each.kept for each in self._accounts.values() if each.has_left)
            if held < SMALL_BYTES or time.monotonic() < self._collected_at + COLLECT_EVERY_SECONDS:
                return
            self._collected_at = time.monotonic()
        gc.collect()
        give_back()

    def kept_by(self, holder: object) -> int:
        """As it was last measured."""
        with self._changed:
            return self._accounts.get(holder, _Account()).kept

    def refusal(self, wanted: float, remedy: str) -> str:
        """Why so much can never be granted, or nothing if it can."""
        if wanted <= self.total:
            return ""
        fault = _(
            "This would take about {needed:,.1f} GB of memory, and the server has "
            "{total:,.1f} GB for it.",
            needed=wanted / 1e9 + 0.05,
            total=self.total / 1e9,
        )
        return f"{fault} {remedy}"

    def grant(self, run: _Run, work: Hashable, needed: float, remedy: str) -> None:
        with self._changed:
            wanted = run.claimed - run.claims.get(work, 0) + needed
            if refusal := self.refusal(wanted, remedy):
                raise DataError(refusal)
            if wanted > max(run.claimed, SMALL_BYTES):
                self._make_room(run, wanted, remedy)
                run.was_large |= wanted > 5 * SMALL_BYTES
            run.claims[work] = needed

    def grant_instead(self, run: _Run, needed: float, remedy: str) -> None:
        self.settle(run.holder, math.inf if run.was_large else 0)
        with self._changed:
            kept = self.kept_by(run.holder)
            run.claims = {"results": kept}
            self._changed.notify_all()
        self.grant(run, "last work", needed, remedy)

    def _make_room(self, run: _Run, wanted: float, remedy: str) -> None:
        own, has_collected = self._accounts.setdefault(run.holder, _Account()), False
        if own.kept + wanted > self._free_for(run):
            self._forget(run.holder, keep=1)
        while wanted > self._free_for(run):
            others = self._runs - {run}
            if idle := self._idle():
                self._forget(idle[0])
            elif any(each.claimed > SMALL_BYTES and not each.is_waiting for each in others):
                run.is_waiting = True
                self._changed.wait(PATIENCE_SECONDS)
                checkpoint()
            elif not has_collected:  # a visit that has ended may be caught in a cycle
                has_collected = True
                gc.collect()
            else:
                run.is_waiting = False
                fault = _(
                    "The server's memory is full with other visitors' tables. Try again later."
                )
                raise DataError(f"{fault} {remedy}")
        run.is_waiting = False

    def _free_for(self, run: _Run) -> float:
        """What a run claims includes what its holder already keeps of it."""
        taken: dict[object, float] = {holder: each.kept for holder, each in self._accounts.items()}
        taken[run.holder] = 0
        for other in self._runs - {run}:
            taken[other.holder] = max(taken.get(other.holder, 0), other.claimed)
        return self.total - sum(taken.values())

    def _idle(self) -> list[object]:
        """Those with results to give up, from the longest idle."""
        busy, accounts = {run.holder for run in self._runs}, dict(self._accounts)
        idle = [holder for holder in accounts if accounts[holder].can_forget and holder not in busy]
        return sorted(idle, key=lambda holder: accounts[holder].last_run)

    def _forget(self, holder: object, keep: int = 0) -> None:
        for memo in [part for part in parts_of(holder) if isinstance(part, Memo)]:
            memo.trim(keep)
        account = self._accounts[holder]
        account.kept, account.can_forget = size_of(holder), keep > 0
        give_back()
