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


def test_a_few_small_fits_compile_nothing_and_compiling_is_announced_once(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SESSION],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "False\n" and done.stderr.count("is compiling") == 1
