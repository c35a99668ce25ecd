"""Time and peak memory of read_table as ratios to pandas, on clean files made for the run.

python -m benchmarks.reading [--megabytes 100] [--repeats 5]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
TARGET_RATIO = 2
# Each reader has a process of its own, so that its peak memory is its own. Linux only.
MEASURE = """
import json, re, sys, time
import pandas
from dtengine.tables import read_table
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
read = read_table if sys.argv[1] == "dtengine" else pandas.read_csv
before, seconds = peak(), []
for _ in range(int(sys.argv[3])):
    start = time.perf_counter()
    shape = read(sys.argv[2]).shape
    seconds.append(time.perf_counter() - start)
    if len(seconds) == 1:
        memory = peak() - before
print(json.dumps({"first": seconds[0], "best": min(seconds), "memory": memory, "shape": shape}))
"""


def tables(rows: int) -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    decimals = {f"x{i}": random.normal(50, 20, rows).round(4) for i in range(20)}
    mixed = {
        "id": [f"C{number:08}" for number in range(rows)],
        "day": np.datetime64("2020-01-01") + random.integers(0, 1500, rows),
        **{f"x{i}": random.normal(0, 1, rows).round(5) for i in range(4)},
        "gaps": np.where(random.random(rows) < 0.1, np.nan, random.random(rows).round(3)),
        **{f"n{i}": random.integers(0, 5000, rows) for i in range(3)},
        **{f"c{i}": random.choice(["north", "south", "east, far"], rows) for i in range(3)},
        "色泽": random.choice(["青绿", "乌黑", "浅白"], rows),
    }
    whole = {f"n{i}": random.integers(0, 10_000, rows) for i in range(20)}
    words = {f"c{i}": random.choice(["sunny", "overcast", "rainy"], rows) for i in range(15)}
    made = {"decimals": decimals, "integers": whole, "words": words, "mixed": mixed}
    return {name: pd.DataFrame(columns) for name, columns in made.items()}


def write(frame: pd.DataFrame, path: Path, megabytes: int) -> None:
    """Repeat the rows up to the size. Ids differ in each copy."""
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    copies = round(megabytes * 1e6 / len(body))
    path.write_bytes(
        b"".join([header, b"\n", *(body.replace(b"C0", b"C%d" % i) for i in range(copies))])
    )


def measure(reader: str, path: Path, repeats: int) -> dict[str, Any]:
    command = [sys.executable, "-c", MEASURE, reader, str(path), str(repeats)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return json.loads(subprocess.check_output(command, env=environment))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| file | rows × columns | read_table | pandas | best time | first call | peak memory |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, frame in tables(20_000).items():
            write(frame, path, arguments.megabytes)
            ours, peer = (measure(r, path, arguments.repeats) for r in ("dtengine", "pandas"))
            if ours["shape"] != peer["shape"]:
                sys.exit(f"{name}: the shapes differ, {ours['shape']} and {peer['shape']}")
            ratios = " | ".join(f"{ours[k] / peer[k]:.1f}×" for k in ("best", "first", "memory"))
            rows, columns = ours["shape"]
            print(
                f"| {name} | {rows:,} × {columns} | {ours['best']:.2f} s | {peer['best']:.2f} s "
                f"| {ratios} |"
            )
            slowest = max(slowest, ours["best"] / peer["best"])
    return int(slowest > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
