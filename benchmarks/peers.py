"""Seconds that other programs take to fit one tree, without loading the table. None if absent."""

import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.synthetic import as_numbers, with_target

WEKA = Path("/usr/share/java/weka.jar")  # where Debian's weka package puts it


def best_time(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def repeats_for(n_rows):
    return min(max(200_000 // n_rows, 2), 100) if n_rows <= 100_000 else 1


def xgboost_exact(X, y, is_regression, repeats=1, **settings):
    try:
        import xgboost
    except ImportError:
        return None
    kind = xgboost.XGBRegressor if is_regression else xgboost.XGBClassifier
    model, numbers = kind(tree_method="exact", **settings), as_numbers(X)
    return best_time(lambda: model.fit(numbers, y), repeats)


def xgboost_tree(X, y, is_regression, max_depth=None):
    unlimited = {"max_depth": max_depth or 100, "min_child_weight": 0, "reg_lambda": 0}
    return xgboost_exact(X, y, is_regression, repeats_for(len(y)), n_estimators=1, **unlimited)


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def rpart(X, y, is_regression, max_depth=None):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        with_target(X, y).to_csv(path := Path(folder, "table.csv"), index=False)
        script = f"""library(rpart); d <- read.csv('{path}', stringsAsFactors=TRUE, na.strings='')
            cat(system.time(rpart(y ~ ., d, method='{"anova" if is_regression else "class"}', cp=0,
                minsplit=2, minbucket=1, xval=0, maxdepth={max_depth or 30}))[['elapsed']])"""
        printed = _output("Rscript", "-e", script.replace("\n", ";", 1).replace("\n", " "))
    return float(printed) if printed else None


def j48(X, y):
    if not (shutil.which("java") and WEKA.exists()):
        return None
    table = with_target(X, y).astype({"y": "category"})
    kinds = dict.fromkeys(table, "numeric")
    for name in table.select_dtypes("category"):
        kinds[name] = "{" + ",".join(map(str, table[name].cat.categories)) + "}"
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.arff")
        path.write_text(f"@relation table\n{header}@data\n")
        table.to_csv(path, mode="a", header=False, index=False, na_rep="?")
        command = "java", "-Xmx8g", "-Xss64m", "-cp", WEKA, "weka.classifiers.trees.J48"
        printed = _output(*command, "-t", path, "-no-cv")
    found = re.search(r"build model: ([\d.]+) seconds", printed)
    return float(found[1]) if found else None
