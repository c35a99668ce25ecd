import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, get_ident

import joblib
import pytest

from dtengine.runtime import threads, turns
from dtengine.runtime.progress import quietly, stopped_by
from dtengine.runtime.threads import WORTH_THREADS, parallel_map

# Both items must be in hand at once, which takes a living helper.
FORK = """
import os, threading
from dtengine.runtime.threads import parallel_map

def meet():
    both = threading.Barrier(2, timeout=20)
    return sorted(parallel_map(lambda item: both.wait(), [0, 1], 10**9))

meet()
if not os.fork():
    os._exit(meet() != [0, 1])
assert os.wait()[1] == 0
"""


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("DTENGINE_THREADS", "2")


@pytest.mark.parametrize(
    ("ours", "openmp", "expected"),
    [("", "", 8), ("", "3", 3), ("", "2,4", 2), ("", "64", 8), ("", "0", 8), ("5", "1", 5)],
)
def test_the_environment_limits_the_threads(monkeypatch, ours, openmp, expected):
    monkeypatch.setattr(threads, "_cores", lambda: 8)
    monkeypatch.setenv("DTENGINE_THREADS", ours)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert threads.thread_count() == expected


def test_joblibs_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("DTENGINE_THREADS")
    monkeypatch.delenv("OMP_NUM_THREADS")
    counts = joblib.Parallel(n_jobs=2)([joblib.delayed(threads.thread_count)()])
    assert counts == [max(1, joblib.cpu_count() // 2)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_helpers_of_its_own():
    subprocess.run([sys.executable, "-c", FORK], check=True)


def test_a_helpers_error_reaches_the_caller():
    both, caller = Barrier(2), get_ident()

    def work(item):
        both.wait()
        return 1 / (get_ident() == caller)

    with pytest.raises(ZeroDivisionError):
        parallel_map(work, [0, 1], WORTH_THREADS)


def test_a_helper_stops_when_the_caller_that_waits_for_it_is_stopped():
    both, caller, is_clicked, has_stopped = Barrier(2), get_ident(), Event(), Event()

    def check():
        assert get_ident() == caller
        if is_clicked.is_set():
            raise KeyboardInterrupt

    def work(item):
        both.wait()
        if get_ident() != caller:
            is_clicked.set()
            try:
                for _ in range(3000):
                    quietly(0)
                    time.sleep(0.01)
            except Exception:
                has_stopped.set()

    with pytest.raises(KeyboardInterrupt), stopped_by(check):
        parallel_map(work, [0, 1], WORTH_THREADS)
    assert has_stopped.wait(20)


def test_runs_take_turns_but_a_long_one_holds_up_nobody(monkeypatch):
    line, inside, most = turns.Turns(), [], []

    def run(number):
        with line.take():
            inside.append(number)
            time.sleep(0.01)
            most.append(len(inside))
            inside.remove(number)

    with ThreadPoolExecutor(6) as pool:
        with monkeypatch.context() as patch:
            patch.setattr(turns, "TURN_SECONDS", 60)
            list(pool.map(run, range(6)))
        with line.take():
            pool.submit(run, 6).result(20)
    assert most == [1] * 7
