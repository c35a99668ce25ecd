"""No setting makes a kernel write outside its buffers.

Compiled kernels check no index unless NUMBA_BOUNDSCHECK=1, which .ci/run sets for the large sweep.
DTENGINE_SWEEP is its number of tables for each algorithm, and DTENGINE_SWEEP_SEED the first.
"""

import os

import numpy as np
import pandas as pd
import pytest

from dtengine import CHAIDRegressor, DataError, GradientBoostedRegressor
from dtengine.learn.grow import rooms, tree_builder
from dtengine.learn.presets import PRESETS
from dtengine.runtime import compiled
from tests.random_tables import shape_of
from tests.runtime.test_compiled import run_as_plain_python
from tests.study.posing import fitted, pose
from tests.sweep import random_setup, use_in_every_way

N_TABLES = int(os.environ.get("DTENGINE_SWEEP") or 12)
FIRST_SEED = int(os.environ.get("DTENGINE_SWEEP_SEED") or 0)


def leave_no_spare_room(monkeypatch):
    """A tree's tables get just what was reserved, so the first write past that is out of bounds."""
    start = tree_builder.TreeBuilder.__init__

    def with_room(array, needed):
        more = np.empty((max(needed - len(array), 0), *array.shape[1:]), array.dtype)
        return np.concatenate([array, more], dtype=array.dtype)

    def start_small(self, data, growth, room, n_roots=1):
        start(self, data, growth, n_roots, n_roots)

    monkeypatch.setattr(tree_builder, "with_room", with_room)
    monkeypatch.setattr(tree_builder.TreeBuilder, "__init__", start_small)
    monkeypatch.setattr(rooms, "STARTING_CANDIDATES", 0)
    monkeypatch.setattr(rooms, "PADDING", 0)


def sweep(algorithm, seeds, **options):
    """The sizes of the models. A table may be refused, but only with a message."""
    sizes = []
    for seed in seeds:
        try:
            sizes.append(use_in_every_way(*random_setup(algorithm, seed, **options)))
        except DataError as problem:
            assert "model file" not in str(problem), f"DTENGINE_SWEEP_SEED={seed}"
        except Exception as problem:
            problem.add_note(f"DTENGINE_SWEEP_SEED={seed}")
            raise
    return sizes


def test_sparse_features_are_counted_as_plain_python_too(monkeypatch):
    run_as_plain_python(monkeypatch)
    leave_no_spare_room(monkeypatch)
    X = np.eye(20)[np.arange(60) % 20]
    exact, binned = (
        GradientBoostedRegressor(n_estimators=1, tree_method=method).fit(X, X @ np.arange(20) ** 2)
        for method in ("exact", "hist")
    )
    assert exact.get_n_leaves() > 2 and binned.export_text() == exact.export_text()


def test_chaid_as_the_page_starts_it_has_room_for_ten_children_to_a_node():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 4)), columns=[*"abcd"])
    y = X.sum(axis=1)
    tree = fitted(pose(X.assign(y=y), algorithm="chaid", scoring="none"))[1].tree
    assert tree.routes.n_children[0] == 10 and len(tree) > 512
    assert shape_of(tree) == shape_of(CHAIDRegressor().fit(X, y).tree_)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("algorithm", PRESETS)
def test_small_tables_as_plain_python_which_checks_every_index(monkeypatch, algorithm):
    run_as_plain_python(monkeypatch)
    leave_no_spare_room(monkeypatch)
    assert max(sweep(algorithm, range(3), sizes=[50])) > 1


@pytest.mark.skipif(not compiled.IS_CHECKED, reason="the sweep needs NUMBA_BOUNDSCHECK=1")
@pytest.mark.parametrize("algorithm", PRESETS)
def test_large_tables_with_bounds_checks(monkeypatch, algorithm):
    seeds = range(FIRST_SEED, FIRST_SEED + N_TABLES)
    sizes = sweep(algorithm, seeds[::3])
    leave_no_spare_room(monkeypatch)
    sizes += sweep(algorithm, [seed for seed in seeds if seed not in seeds[::3]])
    print(algorithm, len(sizes), sorted(sizes)[-5:])
    assert len(sizes) >= N_TABLES // 2 and max(sizes) > 1
