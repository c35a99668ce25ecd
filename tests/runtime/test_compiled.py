import shutil
import subprocess
import sys
from pathlib import Path

import dtengine

KERNEL = """
from dtengine.learn.probe_helper import value
from dtengine.runtime.compiled import kernel

@kernel
def probe():
    return value()

print(probe(), sum(probe.stats.cache_hits.values()))
"""


def test_a_cached_kernel_follows_an_edit_to_a_helper_in_another_file(tmp_path):
    package = tmp_path / "dtengine"
    shutil.copytree(Path(dtengine.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "learn/probe.py").write_text(KERNEL)

    def run(value):
        (package / "learn/probe_helper.py").write_text(
            f"from dtengine.runtime.compiled import helper\nvalue = helper(lambda: {value})\n"
        )
        command = [sys.executable, "-B", "-m", "dtengine.learn.probe"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
