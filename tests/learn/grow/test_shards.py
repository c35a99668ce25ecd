"""Gradient boosting grows the same trees whether or not its rows are put into shards."""

import numpy as np
import pandas as pd
import pytest

from dtengine import GradientBoostedClassifier, GradientBoostedRegressor
from tests.runtime.test_compiled import run_as_plain_python

NO_STOPPING = {"early_stopping_rounds": None}


def survey(seed, n_rows=900):
    """In the order of one feature, so that many nodes have no rows in some shards."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, [2, 9, 60], (n_rows, 3)), columns=["a", "b", "age"])
    X["region"] = random.choice([*"pqrs"], n_rows)
    X["job"] = random.choice([*"abcdefghijklmnopqrst"], n_rows)  # corrected for chance
    y = np.sin(X["age"] / 9) + X["a"] * (X["region"] == "p") + (X["job"] < "h")
    y += random.normal(size=n_rows) / 2
    order = X["age"].argsort(kind="stable")
    X = X.mask(random.random(X.shape) < 0.15 * (seed % 2))
    return X.iloc[order], y.iloc[order], random.uniform(0.5, 2, n_rows) if seed % 3 else None


@pytest.mark.parametrize("has_classes", [False, True])
def test_shards_grow_xgboosts_trees(has_classes, shard_counts):
    xgboost = pytest.importorskip("xgboost", reason="xgboost-cpu has no build for macOS")
    X, y, weights = survey(2)
    X, y = X[["a", "b", "age"]].to_numpy(np.float32), y > 0.5 if has_classes else y
    kind = "Classifier" if has_classes else "Regressor"
    settings = {"n_estimators": 8, "max_depth": 3, "learning_rate": 0.4, "min_child_weight": 3}
    ours = (GradientBoostedClassifier if has_classes else GradientBoostedRegressor)(**settings)
    theirs = getattr(xgboost, f"XGB{kind}")(**settings, tree_method="exact")
    ours.fit(X, y, weights), theirs.fit(X, y, sample_weight=weights)
    method = "predict_proba" if has_classes else "predict"
    np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-4)
    assert shard_counts == [8]


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize(("seed", "depth"), [*enumerate([1, 2, 4, 6, 7, 10])])
def test_shards_grow_the_trees_of_the_exact_method(seed, depth, has_classes, shard_counts):
    """Deep trees fill the builder, so Python takes some before their steps have been added."""
    X, y, weights = survey(seed)
    estimator = GradientBoostedClassifier if has_classes else GradientBoostedRegressor
    exact, in_shards = (
        estimator(n_estimators=30, max_depth=depth, tree_method=method).fit(
            X, y > 0.5 if has_classes else y, weights
        )
        for method in ("exact", "hist")
    )
    assert shard_counts == [8]
    for one, other in zip(exact.model_.trees, in_shards.model_.trees, strict=True):
        np.testing.assert_array_equal(one.n_rows, other.n_rows)
        np.testing.assert_allclose(one.stats, other.stats, atol=1e-9)


def test_a_root_that_cannot_be_split_still_takes_its_step(shard_counts):
    X = np.arange(999.0)[:, None] % 7
    model = GradientBoostedRegressor(n_estimators=9, init="zero", learning_rate=0.5)
    model.fit(X, np.full(999, 3.3))
    assert (shard_counts, model.get_n_leaves()) == ([8], 9)
    assert model.predict(X[:1]) == pytest.approx(3.3 * (1 - (1 - 0.5 * 999 / 1_000) ** 9))


def test_any_number_of_threads_give_exactly_the_same_sums(shard_counts, monkeypatch):
    X, y, weights = survey(1, 12_000)
    X, found = pd.concat([X.add_suffix(copy) for copy in "1234"], axis=1), []
    monkeypatch.setattr("dtengine.learn.grow.shards.layout.MOST_SHARDS", 2)
    for n_threads in "1", "2", "3", "7":
        monkeypatch.setenv("DTENGINE_THREADS", n_threads)
        model = GradientBoostedRegressor(n_estimators=9, **NO_STOPPING)
        found.append(model.fit(X, y, weights).predict(X))
    assert shard_counts == [2] * 4
    np.testing.assert_array_equal(found[1:], [found[0]] * 3)


def test_the_steps_also_run_as_plain_python(shard_counts, monkeypatch):
    X, y, _ = survey(1, 120)
    expected = GradientBoostedRegressor(n_estimators=2, tree_method="exact").fit(X, y).predict(X)
    run_as_plain_python(monkeypatch)
    with np.errstate(all="ignore"):
        found = GradientBoostedRegressor(n_estimators=2, tree_method="hist").fit(X, y).predict(X)
    assert shard_counts == [8]
    np.testing.assert_allclose(found, expected)
