"""What a person at a notebook meets before anything is compiled."""

import os
import subprocess
import sys
from pathlib import Path

SESSION = """
import sys
import numpy as np
from dtengine import CARTClassifier
from dtengine.runtime import compiled

sys.ps1 = "In : "
X, y = np.arange(8.0)[:, None], list("aaaabbbb")
models = [CARTClassifier(max_depth=depth).fit(X, y) for depth in (1, 2, 3)]
print(compiled.has_compiled())
compiled.expect_large_job()
models[0].predict(X)
"""
ENSEMBLES = """
import atexit, sys
import numpy as np
from dtengine import GradientBoostedRegressor, RandomForestClassifier
from dtengine.runtime import compiled

sys.ps1, compiled.MAX_UNCOMPILED_SECONDS = ">>> ", np.inf
X = np.random.default_rng(0).integers(0, 3, (300, 12))
RandomForestClassifier(n_estimators=30, max_depth=1).fit(X, X[:, 0])
GradientBoostedRegressor(n_estimators=8, max_depth=2).fit(X, X[:, 0])
atexit.register(lambda: print(compiled.has_compiled()))  # after any helper thread has ended
"""


def run_without_cache(script, folder):
    return subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder)},
        capture_output=True,
        text=True,
        check=True,
    )


def test_a_few_small_fits_compile_nothing_and_compiling_is_announced_once(tmp_path):
    done = run_without_cache(SESSION, tmp_path)
    assert done.stdout == "False\n" and done.stderr.count("is compiling") == 1


def test_small_ensembles_compile_nothing_though_their_trees_share_arrays_and_threads(tmp_path):
    assert run_without_cache(ENSEMBLES, tmp_path).stdout == "False\n"
