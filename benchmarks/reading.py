"""Time and peak memory of read_table and of pandas, on clean files made for the run.

python -m benchmarks.reading [--megabytes 100] [--processes 3] [NAME ...]
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
N_ROWS = 50_000
# Each reader has processes of its own, so that its peak memory is its own. Linux only.
MEASURE = """
import json, re, sys, time
import pandas
from dtengine.tables import read_table
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
read = read_table if sys.argv[1] == "dtengine" else pandas.read_csv
before, start = peak(), time.perf_counter()
rows, columns = read(sys.argv[2], **json.loads(sys.argv[3])).shape
seconds = time.perf_counter() - start
print(json.dumps(dict(seconds=seconds, memory=peak() - before, rows=rows, columns=columns)))
"""


def tables():
    """Each name's table, and how it is saved."""
    random = np.random.default_rng(0)

    def columns(prefix, count, draw):
        return pd.DataFrame({f"{prefix}{i}": draw() for i in range(count)})

    def floats(count, rows=N_ROWS):
        return columns("x", count, lambda: random.normal(size=rows))

    def words(*values):
        return random.choice(values, N_ROWS)

    ids = [f"C{number:08}" for number in range(N_ROWS)]
    mixed = (
        floats(4)
        .round(5)
        .assign(
            id=ids,
            day=np.datetime64("2020-01-01") + random.integers(0, 1500, N_ROWS),
            gaps=np.where(random.random(N_ROWS) < 0.1, np.nan, random.random(N_ROWS).round(3)),
            **columns("n", 3, lambda: random.integers(0, 5000, N_ROWS)),
            **columns("c", 3, lambda: words("north", "south", "east, far")),
            色泽=words("青绿", "乌黑", "浅白"),
        )
    )
    moments = np.datetime64("2020-01-01T00:00:00") + random.integers(0, 10**8, N_ROWS)
    prose = columns("w", 20, lambda: words("a", "review", "says,", '"good"', "of", "this", "thing"))
    return {
        "four decimals": ((floats(20) * 20 + 50).round(4), {}),
        "full floats": (floats(20).assign(y=words("a", "b")), {}),
        "integers": (columns("n", 20, lambda: random.integers(0, 10_000, N_ROWS)), {}),
        "NA for gaps": (floats(20).round(3).mask(floats(20) > 1.6), {"na_rep": "NA"}),
        "words": (columns("c", 15, lambda: words("sunny", "overcast", "rainy")), {}),
        "mixed": (mixed, {}),
        "all quoted, CR LF": (mixed, {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\n"}),
        "decimal commas": (mixed, {"sep": ";", "decimal": ","}),
        "GBK": (mixed, {"encoding": "gbk"}),
        "timestamps": (floats(4).assign(time=moments, id=ids), {}),
        "prose": (floats(2).assign(text=ids + prose.agg(" ".join, axis=1)), {}),
        "wide": (floats(1500, rows=1000).round(4), {}),
    }


def write(frame, saving, path, megabytes):
    """Repeat the rows up to the size. Ids differ in each copy."""
    text = frame.to_csv(index=False, **saving).encode(saving.get("encoding", "utf-8"))
    header, body = text.split(b"\n", 1)
    copies = round(megabytes * 1e6 / len(body))
    path.write_bytes(
        b"".join([header, b"\n", *(body.replace(b"C0", b"C%d" % i) for i in range(copies))])
    )


def measure(reader, path, options, processes):
    command = [sys.executable, "-Wignore", "-c", MEASURE, reader, str(path), json.dumps(options)]
    runs = [json.loads(subprocess.check_output(command, cwd=ROOT)) for _ in range(processes)]
    return pd.DataFrame(runs).median()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--processes", type=int, default=3)
    arguments = parser.parse_args()
    print("| file | rows × columns | `read_table` | its memory | pandas | its memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (frame, saving) in tables().items():
            if arguments.names and name not in arguments.names:
                continue
            write(frame, saving, path, arguments.megabytes)
            told = {key: saving[key] for key in ("sep", "decimal", "encoding") if key in saving}
            ours = measure("dtengine", path, {}, arguments.processes)
            peer = measure("pandas", path, told, arguments.processes)
            if (ours["rows"], ours["columns"]) != (peer["rows"], peer["columns"]):
                sys.exit(f"{name}: the shapes differ")
            costs = (f"{run['seconds']:.1f} s | {run['memory']:,.0f} MB" for run in (ours, peer))
            shape = f"{ours['rows']:,.0f} × {ours['columns']:,.0f}"
            print(f"| {name} | {shape} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    main()
