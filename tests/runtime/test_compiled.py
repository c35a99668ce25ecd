import ast
import errno
import gc
import inspect
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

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
from dtengine.runtime import compiled, kernel_key, numba_shortcuts
from dtengine.runtime.compiled import Kernel
from dtengine.runtime.steps import Step

ROOT = Path(__file__).parents[2]

# A kernel, its helper, the helper's constant and the argument's fields each have a file.
PROBE = {
    "probe": """
import sys
from dtengine.learn import probe_helper
from dtengine.learn.probe_pair import Pair
from dtengine.runtime.compiled import kernel

@kernel
def probe(pair):
    return probe_helper.value(pair)

found = probe(Pair(3, 4))
print(found, sum(probe.compiled.stats.cache_hits.values()), "numba.np.linalg" in sys.modules)
""",
    "probe_helper": """
from dtengine.learn.probe_constant import SCALE
from dtengine.runtime.compiled import (
    helper,
)

@helper
def value(pair):
    return SCALE * pair.one + 1
""",
    "probe_constant": "SCALE = 10",
    "probe_pair": "from collections import namedtuple\nPair = namedtuple('Pair', 'one other')",
}


def test_a_cached_kernel_follows_an_edit_to_any_file_that_it_is_compiled_from(tmp_path):
    package = tmp_path / "dtengine"
    shutil.copytree(Path(dtengine.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for name, text in PROBE.items():
        (package / f"learn/{name}.py").write_text(text)

    def run_after(name, old, new):
        path = package / f"learn/{name}.py"
        path.write_text(path.read_text().replace(old, new, 1))
        command = [sys.executable, "-B", "-m", "dtengine.learn.probe"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    # The value, the hits in the cache, and whether the compiler was loaded.
    assert run_after("probe", "", "") == "31 0 True"
    assert run_after("presets", "", "# The kernel uses nothing of this.\n") == "31 1 False"
    assert run_after("probe_helper", "+ 1", "+ 2") == "32 0 True"
    assert run_after("probe_constant", "10", "20") == "62 0 True"
    assert run_after("probe_pair", "one other", "other one") == "82 0 True"


def test_the_keys_cover_every_function_and_constant_that_numba_compiles(monkeypatch):
    """Here the names are found in the source, which the keys never read as code."""
    fit_everything()

    def used_by(function, found):
        """Each (namespace, name) that the function's body reads, and those of its helpers."""
        [definition] = ast.parse(inspect.getsource(function)).body
        for node in (node for line in definition.body for node in ast.walk(line)):
            namespace, name = function.__globals__, getattr(node, "id", None)
            if isinstance(node, ast.Attribute):
                owner = namespace.get(getattr(node.value, "id", None))
                if inspect.ismodule(owner) and owner.__name__.startswith("dtengine"):
                    namespace, name = vars(owner), node.attr
            if name not in namespace or name in function.__code__.co_varnames:
                continue
            if (place := (namespace["__name__"], name)) not in found:
                found[place] = namespace[name]
                if inspect.isfunction(namespace[name]):
                    used_by(namespace[name], found)
        return found

    def key_after(function, owner, name, value):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, value)
            return kernel_key.key_of(function, (), b"")

    files = set()
    for function in (each.function for each in kernels() if is_ours(each)):
        key, digest = kernel_key.key_of(function, (), b""), kernel_key.file_digest
        used = used_by(function, {})
        for (module, name), value in used.items():
            if not inspect.ismodule(value):
                assert key_after(function, sys.modules[module], name, "changed") != key, name
        for file in {
            inspect.getfile(f) for f in (function, *used.values()) if inspect.isfunction(f)
        }:

            def edited(path, file=file, digest=digest):
                return b"edited" if path == file else digest(path)

            assert key_after(function, kernel_key, "file_digest", edited) != key, file
            files.add(Path(file).name)
    assert {"node_statistics.py", "tails.py", "routing.py", "kernel.py"} <= files


def kernels():
    return [each for each in gc.get_objects() if type(each) in (Kernel, Step)]


def is_ours(kernel):
    """Not one that a test has made."""
    return kernel.function.__module__.startswith("dtengine.")


def run_as_plain_python(monkeypatch):
    for each in kernels():
        monkeypatch.setattr(each, "_call", each.function)
        if isinstance(each, Step):
            monkeypatch.setattr(each, "address", 0)
    monkeypatch.setattr(Step, "should_compile", lambda self, arguments: False)
    monkeypatch.setattr(Step, "run_uncompiled", lambda self, arguments: self.function(*arguments))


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
            (CARTRegressor(monotonic_cst={"a": 1} if "a" in names else None), y),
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
    """Only a checked run looks at them, and another layout would be misread."""
    fit_everything()
    monkeypatch.setattr(compiled, "IS_CHECKED", True)
    for each in kernels():
        if type(each) is Kernel and each.is_unchecked and is_ours(each) and each.compiled:
            [types] = each.compiled.signatures
            monkeypatch.setattr(each, "_call", each._call)  # so that it is put back
            each.compile(types)
    fit_everything()


def test_a_checked_run_catches_a_wrong_index_and_a_wrong_type(tmp_path):
    """Also where the same kernel is already in the cache without the checks."""
    (tmp_path / "probe.py").write_text(
        "import numpy as np\n"
        "from dtengine.runtime.compiled import helper, unchecked_kernel\n"
        "third = helper(lambda values: values[2])\n"
        "@unchecked_kernel\n"
        "def probe(values):\n"
        "    return third(values)\n"
        "for values in np.ones(3), np.ones(3)[:2], np.ones(6)[::2]:\n"
        "    try:\n"
        "        print(probe(values))\n"
        "    except Exception as problem:\n"
        "        print(type(problem).__name__)\n"
    )

    def run(checks):
        settings = {"NUMBA_BOUNDSCHECK": checks, "PYTHONPATH": str(ROOT)}
        command = [sys.executable, tmp_path / "probe.py"]
        return subprocess.check_output(command, env=os.environ | settings, text=True).split()

    assert run("0") == ["1.0"] * 3
    assert run("1") == ["1.0", "IndexError", "TypeError"]


@pytest.mark.parametrize("is_tested", [False, True])
def test_without_numbas_internals_a_kernel_is_cached_the_public_way(monkeypatch, is_tested):
    """On a version that was not tested, and on one that has lost a name all the same."""

    def add(a, b):
        return a + b

    monkeypatch.setattr(numba_shortcuts, "ARE_TESTED", is_tested)
    monkeypatch.delattr(numba.core.runtime, "rtsys")
    first, second = Kernel(add, is_unchecked=True), Kernel(add, is_unchecked=True)
    assert (first(1, 2), second(3, 4)) == (3, 7)
    assert sum(second.compiled.stats.cache_hits.values()) == 1


@pytest.mark.parametrize("situation", ["tested", "untested", "name is gone"])
def test_helpers_compile_with_or_without_the_shortcut(situation, monkeypatch):
    monkeypatch.setattr(numba_shortcuts, "ARE_TESTED", situation != "untested")
    with monkeypatch.context() as patch:
        if situation == "name is gone":
            patch.delattr(numba.core.codegen, "JITCodeLibrary")
        options = numba_shortcuts.options_for_helpers()
    assert bool(options) == (situation == "tested")

    @numba.extending.register_jitable(forceinline=True, **options)
    def double(number):
        return 2 * number

    first, second = numba.njit(lambda x: double(x) + 1), numba.njit(lambda x: double(double(x)))
    assert (first(3), second(3), second(0.5)) == (7, 12, 2.0)


def test_only_tested_versions_can_be_installed():
    """We use a private name of Streamlit's too, in `ui/shell/address.py`."""
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    needs = [Requirement(line) for line in lines if not line.startswith("#")]

    def allowed(name, major):
        ranges = [need.specifier for need in needs if need.name == name]
        return [(major, n) for n in range(200) if any(f"{major}.{n}.1" in r for r in ranges)]

    assert allowed("numba", 0) == [*numba_shortcuts.TESTED_VERSIONS]
    assert allowed("streamlit", 1) == [tuple(map(int, version("streamlit").split(".")[:2]))]


def test_a_new_process_runs_every_kernel_from_disk():
    """It has not loaded numba's compiler, so the kernels must need nothing of that."""
    expected = ascii(fit_everything())
    script = (
        "from tests.runtime.test_compiled import *; print(ascii(fit_everything()));"
        "assert not any(each.compiled.stats.cache_misses for each in kernels() if each.compiled)"
    )
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == expected


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_kernels_give_the_same_trees_uncompiled(monkeypatch):
    expected = fit_everything()
    run_as_plain_python(monkeypatch)
    assert fit_everything() == expected


def test_a_full_disk_only_costs_time(monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    def add(a, b):
        return a + b

    monkeypatch.setattr(numba.core.caching.Cache, "save_overload", fail)
    kernel = Kernel(add, is_unchecked=False)
    assert (kernel(1, 2), kernel(0.5, 2.0)) == (3, 2.5)


@pytest.mark.parametrize(
    ("seconds", "is_large", "compiles"),
    [(3, None, False), (5, None, True), (7, False, False), (9, False, True), (0, True, True)],
)
def test_a_job_that_is_known_to_be_small_gets_longer_before_it_compiles(
    seconds, is_large, compiles, monkeypatch
):
    monkeypatch.setattr(compiled, "MAX_UNCOMPILED_SECONDS", 4)
    monkeypatch.setattr(Kernel, "may_run_uncompiled", True)
    monkeypatch.setattr(Kernel, "uncompiled_seconds", seconds)
    monkeypatch.setattr(Kernel, "has_overtime", False)
    if is_large is not None:
        compiled.expect_job(is_large)

    def never_compiled(number):
        return number

    assert Kernel(never_compiled, is_unchecked=False).should_compile((1,)) == compiles
