"""Ten visitors at once, then fifty uploads, on loopback: python -m benchmarks.load [SECONDS]"""

import random
import re
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import synthetic
from benchmarks.visitor import Visitor
from tests.ui.browser.driver import serving

N_VISITORS, N_ROWS, N_UPLOADS = 10, 20_000, 50
PAUSE_SECONDS = (1, 3)  # a person looks at the new tree before the next move


def table_of(number):
    """Its column names say whose it is."""
    table = synthetic.with_target(*synthetic.classes(N_ROWS, seed=number))
    return table.add_prefix(f"owner{number}_").to_csv(index=False, float_format="%.4f").encode()


def gigabytes(server, field):
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e9


def check(visitor, number):
    assert visitor.problems == []
    assert set(re.findall(rb"owner(\d+)_", visitor.received)) == {str(number).encode()}


def move_sliders(visitor, number, seconds):
    draw, times, end = random.Random(number), [], time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(draw.uniform(*PAUSE_SECONDS))
        label = draw.choice(list(visitor.sliders))
        times.append((label, visitor.slide(label, draw.choice(visitor.sliders[label].options))))
        check(visitor, number)
    return times


if __name__ == "__main__":
    seconds = float(sys.argv[1]) if sys.argv[1:] else 120
    with serving() as (address, server), ThreadPoolExecutor(N_VISITORS) as pool:
        visitors, numbers = [Visitor(address) for _ in range(N_VISITORS)], range(N_VISITORS)
        tables = [table_of(number) for number in numbers]
        firsts = list(pool.map(Visitor.upload, visitors, ["table.csv"] * N_VISITORS, tables))
        print(f"Ten uploads at once: the last tree after {max(firsts):.1f} s")
        by_slider = defaultdict(list)
        for times in pool.map(move_sliders, visitors, numbers, [seconds] * N_VISITORS):
            for label, taken in times:
                by_slider[label].append(taken)
                by_slider["all"].append(taken)
        for label, times in sorted(by_slider.items()):
            median, slow = np.quantile(times, [0.5, 0.95])
            print(
                f"{label}: {len(times)} moves, median {median:.2f} s, 95th percentile {slow:.2f} s"
            )
        for count in range(1, N_UPLOADS + 1):
            visitor = visitors[count % N_VISITORS]
            visitor.upload("table.csv", table_of(100 + count))
            check(visitor, 100 + count)
            if count % 10 == 0:
                print(
                    f"After {count} more uploads: {gigabytes(server, 'VmRSS'):.2f} GB", flush=True
                )
        print(f"No error, and no other visitor's data. Peak: {gigabytes(server, 'VmHWM'):.2f} GB")
