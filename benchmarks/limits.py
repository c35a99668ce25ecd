"""Files at and past the limits, under a memory cap: python -m benchmarks.limits [NAME ...]

Each is read by a process of its own, and then uploaded to a dashboard of its own. Linux only.
"""

import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from openpyxl.utils import get_column_letter

from benchmarks import synthetic
from benchmarks.load import gigabytes
from benchmarks.visitor import Visitor
from tests.tables import files
from tests.ui.browser.driver import ROOT, serving

CAP = 2_700_000_000
SHEET = "xl/worksheets/sheet1.xml"
READ = f"""
import json, re, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
from dtengine import DataError, read_table
start = time.perf_counter()
try:
    answer = "{{:,}} × {{:,}}".format(*read_table(sys.argv[1]).shape)
except DataError:
    answer = "refused"
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e9
peak = max(peak, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)
print(json.dumps([answer, time.perf_counter() - start, peak]))
"""


def table(n_rows):
    return synthetic.with_target(*synthetic.classes(n_rows)).iloc[:, 1:].round(3)


def text(n_rows):
    return table(n_rows).to_csv(index=False).encode()


def repeated(n_rows, head=None, ragged=False):
    names, *rows = text(1000).splitlines(keepends=True)
    if ragged:
        rows[::4] = [row.rpartition(b",")[0] + b"\n" for row in rows[::4]]
    return (head or names) + b"".join(rows) * (n_rows // 1000)


def arff(n_rows):
    head = "".join(f"@attribute x{place} numeric\n" for place in range(20)) + "@data\n"
    return repeated(n_rows, head.encode())


def xlsx(n_rows, width, last=b""):
    """Written as XML, since a library would take minutes."""
    values = np.random.default_rng(0).integers(0, 100, (997, width))
    values[:, -1] = values[:, 0] > values[:, 1]
    letters = [get_column_letter(place + 1) for place in range(width)]
    cell = '<c r="{}@"><v>{}</v></c>'.format
    rows = [f'<row r="@">{"".join(map(cell, letters, row))}</row>'.encode() for row in values]
    source = zipfile.ZipFile(io.BytesIO(files.xlsx({"s": [[f"x{name}" for name in letters]]})))
    head, end, tail = source.read(SHEET).partition(b"</sheetData>")
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=3) as book:
        for name in set(source.namelist()) - {SHEET}:
            book.writestr(name, source.read(name))
        with book.open(SHEET, "w") as sheet:
            sheet.write(head)
            sheet.writelines(rows[n % 997].replace(b"@", b"%d" % n) for n in range(2, n_rows + 2))
            sheet.write(last + end + tail)
    return file.getvalue()


FAR_CELL = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
CASES = {
    "CSV, 25,000,000 cells": lambda: text(1_250_000),
    "Parquet, the same": lambda: table(1_250_000).to_parquet(),
    ".xlsx, 8,000,000 cells": lambda: xlsx(399_999, 20),
    "CSV, 26,000,000 cells": lambda: repeated(1_300_000),
    "the same with short rows": lambda: repeated(1_300_000, ragged=True),
    "the same as ARFF": lambda: arff(1_300_000),
    "CSV, 90,000,000 rows": lambda: b"x\n" + b"1\n" * 90_000_000,
    "CSV, 2,001 columns": lambda: (
        pd.DataFrame(np.eye(2001)).add_prefix("x").to_csv(index=False).encode()
    ),
    "CSV, cut off in its last row": lambda: repeated(1_000_000)[:-40],
    "190 MB of random bytes": lambda: np.random.default_rng(0).bytes(190_000_000),
    ".xlsx, 9,000,000 cells": lambda: xlsx(450_000, 20),
    ".xlsx, 27,000,000 cells": lambda: xlsx(1_000_000, 27),
    ".xlsx, a far cell below 100,000 rows": lambda: xlsx(100_000, 20, last=FAR_CELL),
}


def upload(path):
    """The seconds until the page has come, the server's peak, and whether the page refused it."""
    with serving() as (address, server):
        # An idle server reserves 2.5 GB of addresses that it never uses, so its data is capped.
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (CAP, CAP))
        visitor = Visitor(address)
        seconds = visitor.upload(path.name, path.read_bytes())
        assert not any(problem.startswith("exception") for problem in visitor.problems)
        return seconds, gigabytes(server, "VmHWM"), bool(visitor.problems)


if __name__ == "__main__":
    # Arrow would reserve addresses a gigabyte at a time, and the caps count them as used.
    os.environ["MIMALLOC_ARENA_RESERVE"] = "128MiB"
    print("| file | answer | `read_table` | its peak | the whole page | the server's peak |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        for name in sys.argv[1:] or CASES:
            path.write_bytes(CASES[name]())
            command = [sys.executable, "-c", READ, str(path)]
            answer, seconds, peak = json.loads(subprocess.check_output(command, cwd=ROOT))
            page, server_peak, was_refused = upload(path)
            assert was_refused == (answer == "refused")
            figures = f"{seconds:.1f} s | {peak:.1f} GB | {page:.1f} s | {server_peak:.1f} GB"
            print(f"| {name} | {answer} | {figures} |", flush=True)
