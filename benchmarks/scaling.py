"""Growth with the rows, peak memory and the cold start: python -m benchmarks.scaling"""

import os
import subprocess
import sys
import tempfile
import tracemalloc

from benchmarks import synthetic
from benchmarks.peers import best_time
from dtengine import C45Classifier, CARTClassifier, CARTRegressor

PEAK = """
import re
from benchmarks import synthetic
from {module} import {model}
{model}().fit(*synthetic.{table}(1_000_000))
print(int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e9)
"""
FIRST_FIT = """
import time
from dtengine import {model}, read_table
X = read_table("data/{table}.csv").drop(columns="name", errors="ignore")
y = X.pop("{target}")
start = time.perf_counter()
{model}().fit(X, y)
print(time.perf_counter() - start)
"""
SMALL_TABLES = (
    ("iris", "species", "Classifier"),
    ("penguins", "species", "Classifier"),
    ("auto_mpg", "mpg", "Regressor"),
)


def in_new_process(code, **env):
    return float(subprocess.check_output([sys.executable, "-c", code], env=os.environ | env))


def cost(model, X, y):
    """Seconds, and the most bytes that the fit held at once."""
    seconds = best_time(lambda: model.fit(X, y), 3)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


if __name__ == "__main__":
    for model, make in (
        (CARTClassifier(max_depth=8), synthetic.classes),
        (CARTRegressor(max_depth=8), synthetic.quantity),
        (CARTClassifier(max_depth=8), synthetic.mixed),
        (C45Classifier(max_depth=8), synthetic.classes),
    ):
        small, large = cost(model, *make(100_000)), cost(model, *make(1_000_000))
        time, memory = (after / before for before, after in zip(small, large, strict=True))
        print(
            f"{model} on {make.__name__}, ten times the rows: {time:.1f}× time, {memory:.1f}× "
            "memory"
        )

    for module, name, table in (
        ("dtengine", "CARTClassifier", "classes"),
        ("dtengine", "C45Classifier", "classes"),
        ("dtengine", "CARTRegressor", "quantity"),
        ("sklearn.tree", "DecisionTreeClassifier", "classes"),
    ):
        peak = in_new_process(PEAK.format(module=module, model=name, table=table))
        print(f"{name} on 1,000,000 × 20: {peak:.2f} GB for the whole process", flush=True)

    for family in "CART", "RandomForest", "GradientBoosted":
        for table, target, kind in SMALL_TABLES:
            script = FIRST_FIT.format(model=family + kind, table=table, target=target)
            with tempfile.TemporaryDirectory() as empty:
                seconds = in_new_process(script, NUMBA_CACHE_DIR=empty)
            print(f"{family}{kind} on {table}, with an empty cache: {seconds:.2f} s", flush=True)
