import errno
import gc
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDRegressor,
    ConditionalTreeClassifier,
    GradientBoostedClassifier,
    ID3Classifier,
    RandomForestClassifier,
)
from dtengine.runtime.compiled import Kernel

KERNEL = """
import sys
from dtengine.learn.probe_helper import value
from dtengine.runtime.compiled import kernel

@kernel
def probe():
    return value()

print(probe(), sum(probe.compiled.stats.cache_hits.values()), "numba.np.linalg" in sys.modules)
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
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    # The value, the hits in the cache, and whether the compiler was loaded.
    assert [run(1), run(1), run(2)] == ["1 0 True", "1 1 False", "2 0 True"]


def kernels():
    return [each for each in gc.get_objects() if type(each) is Kernel]


def fit_everything():
    """Every kernel, on tables of awkward shapes. Returns what the models say."""
    said = []
    for n_rows, names in (40, "abcd"), (12, "a"), (12, "c"), (2, "ab"):
        random = np.random.default_rng(n_rows)
        a, b, c, y = random.normal(size=n_rows), *random.integers(0, [[4], [15], [3]], (3, n_rows))
        X = pd.DataFrame({"a": a, "b": b, "c": c.astype(str), "d": np.nan})[list(names)]
        X = X.mask(random.random(X.shape) < 0.2 * (n_rows > 20))
        for model, target in [
            (CARTClassifier(cp="cv" if n_rows == 12 else 0), y),
            (CARTClassifier(oblique=True), y > 0),
            (CARTRegressor(), a),
            (CARTRegressor(leaf="linear"), a),
            (C45Classifier(categories="grouped", min_samples_leaf=1), y),
            (RandomForestClassifier(n_estimators=2), y),
            (ConditionalTreeClassifier(min_samples_leaf=1, min_samples_split=2, alpha=1), y),
            (CHAIDRegressor(min_samples_leaf=2, min_samples_split=2, alpha=1), a),
            (ID3Classifier(numeric="best_gain"), y),
            (GradientBoostedClassifier(n_estimators=1, min_child_weight=0), y > 0),
            (
                GradientBoostedClassifier(n_estimators=1, min_child_weight=0, tree_method="hist"),
                y > 0,
            ),
        ]:
            said += [model.fit(X, target).export_text(), model.predict(X).tolist()]
            if not getattr(model, "oblique", False):
                said += [(model.shap_values(X[:n]).round(9) + 0.0).tolist() for n in (1, 2)]
            if hasattr(model, "split_scores"):
                said.append(model.split_scores(X, target).round(9).to_csv())
    return said


def test_a_steady_kernel_always_gets_the_types_that_it_was_compiled_for(monkeypatch):
    """Nothing checks them at run time, and another layout would be misread."""
    fit_everything()
    steady = [each for each in kernels() if each.is_steady]

    def checked(kernel, call):
        def check(*arguments):
            assert [tuple(map(numba.typeof, arguments))] == kernel.compiled.signatures
            return call(*arguments)

        return check

    for each in steady:
        assert each.compiled.signatures, each.function.__name__
        monkeypatch.setattr(each, "_call", checked(each, each._call))
    fit_everything()


def test_a_new_process_runs_every_kernel_from_disk():
    """It has not loaded numba's compiler, so the kernels must need nothing of that."""
    expected = ascii(fit_everything())
    script = "from tests.runtime.test_compiled import *; print(ascii(fit_everything()))"
    command, root = [sys.executable, "-c", script], Path(__file__).parents[2]
    assert subprocess.check_output(command, cwd=root, text=True).strip() == expected


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_kernels_give_the_same_trees_uncompiled(monkeypatch):
    expected = fit_everything()
    for each in kernels():
        monkeypatch.setattr(each, "_call", each.function)
    assert fit_everything() == expected


def test_a_full_disk_only_costs_time(monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    def add(a, b):
        return a + b

    monkeypatch.setattr(numba.core.caching.Cache, "save_overload", fail)
    kernel = Kernel(add, is_steady=False)
    assert (kernel(1, 2), kernel(0.5, 2.0)) == (3, 2.5)
