import gc
import os

# Tests run side by side, where the idle threads of these libraries would spin on a busy core.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
gc.set_threshold(50_000)  # with so many modules loaded, each full collection is slow

from dtengine.runtime import compiled  # noqa: E402

# Tests share a process, and would leave the compiler at work in the background.
compiled.MOST_UNCOMPILED_SECONDS = 0
