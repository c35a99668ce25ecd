"""Time and peak memory of read_table as ratios to pandas, on clean files made for the run.

python benchmarks/reading.py [--megabytes 100] [--repeats 3]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
TARGET_RATIO = 2
# Each reading has a process of its own, so that its peak memory is its own. Linux only.
MEASURE = """
import json, re, sys, time
import pandas
from dtengine.tables import read_table
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
read = read_table if sys.argv[1] == "dtengine" else pandas.read_csv
before, start = peak(), time.perf_counter()
frame = read(sys.argv[2])
print(json.dumps([time.perf_counter() - start, peak() - before, frame.shape]))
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


def measure(reader: str, path: Path) -> tuple[float, float, list[int]]:
    command = [sys.executable, "-c", MEASURE, reader, str(path)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return json.loads(subprocess.check_output(command, env=environment))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| file | rows × columns | read_table | pandas | time ratio | memory ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, frame in tables(20_000).items():
            write(frame, path, arguments.megabytes)
            pairs = [
                (measure("dtengine", path), measure("pandas", path))
                for _ in range(arguments.repeats)
            ]
            ours, theirs = (min(runs) for runs in zip(*pairs, strict=True))
            if ours[2] != theirs[2]:
                sys.exit(f"{name}: the shapes differ, {ours[2]} and {theirs[2]}")
            ratios.append(ours[0] / theirs[0])
            print(
                f"| {name} | {ours[2][0]:,} × {ours[2][1]} | {ours[0]:.2f} s | {theirs[0]:.2f} s "
                f"| {ratios[-1]:.2f} | {ours[1] / theirs[1]:.1f} |"
            )
    return int(max(ratios) > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
