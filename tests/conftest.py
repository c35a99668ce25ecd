import gc
import os

import pytest

# Tests run side by side, where the idle threads of these libraries would spin on a busy core.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ.setdefault("DTENGINE_THREADS", "2")  # our own threads are under test
gc.set_threshold(50_000)  # with so many modules loaded, each full collection is slow

from dtengine.runtime import compiled  # noqa: E402

# Tests share a process, and would leave the compiler at work in the background.
compiled.MAX_UNCOMPILED_SECONDS = 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the browser tests, so that they share a server and a browser.

    It first reads tables, which needs no kernels, while the other compiles them for both. Of the
    browser tests, only the journeys run by default.
    """
    for item in items:
        if "browser" in item.fixturenames and item.path.name != "test_journeys.py":
            item.add_marker(pytest.mark.long)
        if "browser" in item.fixturenames or item.nodeid.startswith("tests/tables/"):
            item.add_marker(pytest.mark.xdist_group("browser"))
        elif item.path.name == "test_compiled.py":
            item.add_marker(pytest.mark.xdist_group("compiling"))  # groups are handed out first
