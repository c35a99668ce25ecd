"""A class of visitors on a server with Cloud's memory: python -m benchmarks.load [PART ...]

Each part has a new server on loopback. Linux only.
"""

import random
import re
import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

from benchmarks import students, synthetic
from benchmarks.visitor import Visitor
from dtengine import CARTClassifier
from dtengine.runtime.budget import COLLECT_EVERY_SECONDS
from dtengine.tables.examples import EXAMPLES
from tests.ui.browser.driver import serving

CAP = 2_700_000_000
N_VISITORS, N_STUDENTS, N_ROWS, SECONDS = 30, 100, 5_000, 45
PAUSE_SECONDS = (1, 3)  # a person looks at the new tree before the next move
CROSS_VALIDATE = "Is the difference real? Cross-validate them all"
TABS = ("Compare", "Pruning", "Evaluate", "Segments", "Predict", "Data", "Export", "Tree")


@contextmanager
def capped(**env):
    # An idle server reserves 2.5 GB of addresses that it never uses, so its data is capped.
    # Arrow would reserve a gigabyte at a time, and the cap counts that as used.
    with serving(env={"MIMALLOC_ARENA_RESERVE": "128MiB"} | env) as (address, server):
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (CAP, CAP))
        yield address, server


def gigabytes(server, field="VmRSS"):
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e9


def memory(server):
    return f"{gigabytes(server):.2f} GB, peak {gigabytes(server, 'VmHWM'):.2f} GB"


def at_once(function, *lists):
    with ThreadPoolExecutor(len(lists[0])) as pool:
        return list(pool.map(function, *lists))


def as_csv(table):
    return table.to_csv(index=False, float_format="%.4f").encode()


def table_of(number, n_rows=N_ROWS):
    """Its column names say whose it is."""
    table = synthetic.with_target(*synthetic.classes(n_rows, seed=number))
    return as_csv(table.add_prefix(f"owner{number}_"))


def with_900_classes(n_rows):
    """With under 20,000 rows, so many values would not be taken as the target."""
    X = synthetic.classes(n_rows)[0]
    ranks = X[:, :2].argsort(axis=0).argsort(axis=0) * 30 // n_rows
    return as_csv(
        synthetic.with_target(X, [f"c{a}_{b}" for a, b in ranks]).rename(columns={"y": "class"})
    )


def check(visitor, number):
    assert visitor.problems == [], visitor.problems
    assert set(re.findall(rb"owner(\d+)_", visitor.received)) == {str(number).encode()}


def wide_and_gappy():
    """One visitor, with the tables that make the most work for their size."""
    gappy = synthetic.with_target(*synthetic.classes(5_000))
    is_missing = np.random.default_rng(0).random(gappy.shape) < 0.5
    is_missing[:, -1] = False
    tables = {
        f"{n} × {width:,}": synthetic.with_target(*make_classification(n, width, random_state=0))
        for n, width in ((200, 500), (201, 500), (150, 1_000))
    } | {"5,000 × 20, half empty": gappy.mask(is_missing)}
    time_one_visitor(tables)


def large():
    time_one_visitor({"100,000 × 20": synthetic.with_target(*synthetic.classes(100_000))})


def time_one_visitor(tables):
    with capped() as (address, _):
        for is_reported in False, True:  # the first round loads the kernels
            for name, table in tables.items():
                visitor = Visitor(address)
                times = {"first page": visitor.upload("table.csv", as_csv(table))}
                times |= {tab: visitor.open_tab(tab) for tab in ("Pruning", "Compare")}
                times["its cross-validation"] = visitor.unfold(CROSS_VALIDATE)
                assert visitor.problems == []
                if is_reported:
                    print(f"{name}:", ", ".join(f"{step} {t:.1f} s" for step, t in times.items()))


def start():
    """From starting the server to the whole first page, and then to another example."""

    def timed(**env):
        began = time.perf_counter()
        with capped(**env) as (address, _):
            listening, visitor = time.perf_counter(), Visitor(address)
            shown = time.perf_counter()
            time.sleep(2)
            seconds = visitor.choose("Or try an example", "Cleveland heart disease")
            assert visitor.problems == []
        return shown - listening, shown - began, seconds

    def cold():
        with tempfile.TemporaryDirectory() as empty:
            return timed(NUMBA_CACHE_DIR=empty)

    X, y = synthetic.mixed(500)
    for classes in y, np.arange(len(y)) % 3:  # compile
        CARTClassifier(cp="cv").fit(X, classes).split_scores(X, classes)
    for name, run in ("compiled", timed), ("empty cache", cold):
        first, whole, second = np.median([run() for _ in range(3)], axis=0)
        print(
            f"A new server's first page, {name}: {first:.1f} s, or {whole:.1f} s with Streamlit's "
            f"own start; another example two seconds later: {second:.1f} s"
        )


def examples():
    with capped() as (address, server):
        visitors = [Visitor(address) for _ in range(N_VISITORS)]
        times = at_once(lambda each: each.choose("Or try an example", "Iris"), visitors)
        print(f"Thirty open Iris at once: the last has it after {max(times):.1f} s")
        times = at_once(lambda each: each.open_tab("Compare"), visitors)
        print(f"Thirty open Compare at once: the last has it after {max(times):.1f} s")
        assert not any(visitor.problems for visitor in visitors)
    with capped() as (address, server):
        visitor = Visitor(address)
        for example in EXAMPLES.values():
            visitor.choose("Or try an example", example.title)
            for tab in TABS:
                visitor.open_tab(tab)
        assert visitor.problems == []
        print(f"One visitor in every tab of every example: {memory(server)}")


def move_sliders(visitor, number):
    draw, times, end = random.Random(number), [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        time.sleep(draw.uniform(*PAUSE_SECONDS))
        label = draw.choice(list(visitor.sliders))
        times.append((label, visitor.slide(label, draw.choice(visitor.sliders[label].options))))
        check(visitor, number)
    return times


def sliders():
    with capped() as (address, server):
        visitors, numbers = [Visitor(address) for _ in range(N_VISITORS)], range(N_VISITORS)
        tables, by_slider = [*map(table_of, numbers)], defaultdict(list)
        firsts = at_once(Visitor.upload, visitors, ["table.csv"] * N_VISITORS, tables)
        print(f"Thirty uploads at once: the last tree after {max(firsts):.1f} s")
        for times in at_once(move_sliders, visitors, numbers):
            for label, taken in times:
                by_slider[label].append(taken)
                by_slider["all"].append(taken)
        for label, times in sorted(by_slider.items()):
            middle, slow = np.quantile(times, [0.5, 0.95])
            print(f"{label}: {len(times)} moves, median {middle:.2f} s, 95% {slow:.2f} s")
        print(f"No error, and no other visitor's data: {memory(server)}")


def study(visitor, number):
    """Students with an even number follow the lessons, and the others do exercises."""
    draw, times, end = random.Random(number), [], time.monotonic() + SECONDS
    moves = (students.practise if number % 2 else students.follow_lessons)(visitor, draw)
    while time.monotonic() < end:
        time.sleep(draw.uniform(*PAUSE_SECONDS))
        times.append(next(moves))
        assert visitor.problems == [], visitor.problems
    return times


def lessons():
    """A lecture hall on lessons and practice. The teacher has shown one step of each before."""
    with capped() as (address, server):
        for prepare in students.practise, students.follow_lessons:
            [*islice(prepare(Visitor(address), random.Random(N_STUDENTS)), 6)]
        visitors = [Visitor(address) for _ in range(N_STUDENTS)]
        used = processor_seconds(server)
        times = np.concatenate(at_once(study, visitors, range(N_STUDENTS)))
        used = processor_seconds(server) - used
        middle, slow = np.quantile(times, [0.5, 0.95])
        print(
            f"{N_STUDENTS} students made {len(times):,} moves: median {middle:.2f} s, 95% "
            f"{slow:.2f} s; {used / len(times) * 1000:.0f} ms of the server's processor time for "
            f"each; {memory(server)}"
        )


def uploads():
    """Sixteen visitors each upload 100,000 rows, four at a time, and then all leave."""
    with capped(STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="4") as (address, server):
        visitors, table = [Visitor(address) for _ in range(16)], table_of(0, 100_000)
        print(f"Sixteen visitors: {memory(server)}")
        for first in range(0, 16, 4):
            at_once(lambda each: each.upload("table.csv", table), visitors[first : first + 4])
            print(f"After {first + 4} uploads: {memory(server)}", flush=True)
        visitors[0].slide("Maximum depth", "2")  # whose results have made room for others'
        for visitor in visitors:
            check(visitor, 0)
            visitor.leave()
        time.sleep(2)
        print(f"After they have left: {memory(server)}")
        time.sleep(4)  # in place of the two minutes that Streamlit waits for them to come back
        Visitor(address).leave()
        time.sleep(COLLECT_EVERY_SECONDS + 1)
        Visitor(address)
        time.sleep(2)
        print(f"Once Streamlit has dropped their files: {memory(server)}")


def classes():
    """Work that might take the server down is done within the cap, or refused."""
    with capped() as (address, server):
        visitor = Visitor(address)
        steps = {
            "900 classes": partial(visitor.upload, "table.csv", with_900_classes(47_000)),
            "Evaluate": partial(visitor.open_tab, "Evaluate"),
            "its training rows": partial(visitor.press, "Training set"),
            "Tree": partial(visitor.open_tab, "Tree"),
            "one row per leaf": partial(visitor.slide, "Minimum rows per leaf", "1"),
            "twice the rows": partial(visitor.upload, "table.csv", with_900_classes(94_000)),
            "gradient boosting": partial(visitor.choose, "Another model", "Gradient boosting"),
        }
        for name, step in steps.items():
            visitor.problems.clear()
            seconds, answer = step(), "refused" if visitor.problems else "shown"
            assert all("would take about" in each for each in visitor.problems), visitor.problems
            print(f"{name}: {answer} after {seconds:.1f} s; {memory(server)}", flush=True)


def processor_seconds(server):
    fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def clicks():
    """Long work is begun and, a moment later, given up for what the page already has."""
    with capped() as (address, server):
        visitor = Visitor(address)
        for name, table, model in (
            ("900 classes", with_900_classes(20_000), "Gradient boosting"),
            ("100,000 rows", table_of(0, 100_000), "Boosted C4.5"),
            ("100,000 rows", table_of(0, 100_000), "Oblique CART"),
            ("100,000 rows", table_of(0, 100_000), "Rule set"),
        ):
            visitor.upload("table.csv", table)
            visitor.choose("Another model", model, seconds=1)
            began, used = time.perf_counter(), -1
            visitor.choose("Another model", "None")
            while processor_seconds(server) > used + 0.02:
                used, idle = processor_seconds(server), time.perf_counter()
                time.sleep(0.1)
            assert visitor.problems == []
            print(f"{model} on {name}: the server is idle {idle - began:.2f} s after the click")


if __name__ == "__main__":
    every = start, wide_and_gappy, large, examples, sliders, lessons, uploads, classes, clicks
    parts = {each.__name__: each for each in every}
    for part in sys.argv[1:] or parts:
        parts[part]()
