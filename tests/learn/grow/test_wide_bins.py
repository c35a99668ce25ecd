"""A feature with more categories than a byte can number is binned, and gives the same trees."""

import numpy as np
import pandas as pd
import pytest

from dtengine import GradientBoostedClassifier, GradientBoostedRegressor
from dtengine.learn.grow.prepare import features
from tests.runtime.test_compiled import run_as_plain_python


@pytest.fixture
def most_bins(monkeypatch):
    """Lists the number of bins in each binned fit's widest feature."""
    found, in_bins = [], features.in_bins

    def note(X, is_nominal, most):
        found.append(most)
        return in_bins(X, is_nominal, most)

    monkeypatch.setattr(features, "in_bins", note)
    return found


def shops(n_shops, n_rows=6_000, gaps=0.1):
    random = np.random.default_rng(n_shops)
    shop = random.permutation(n_rows) % n_shops
    X = pd.DataFrame({"age": random.integers(60, size=n_rows), "shop": shop.astype(str)})
    X["region"] = random.choice([*"pqrs"], n_rows)
    y = random.normal(size=n_shops)[shop] + X["age"] / 30 + random.normal(size=n_rows) / 2
    return X.mask(random.random(X.shape) < gaps), y


def assert_as_the_exact_method(X, y, n_classes=0, **settings):
    """The exact method sorts every feature, and other tests compare it with an oracle."""
    estimator = GradientBoostedClassifier if n_classes else GradientBoostedRegressor
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    settings = {"n_estimators": 6, "max_depth": 3, "early_stopping_rounds": None} | settings
    exact, binned = (
        estimator(tree_method=method, **settings).fit(X, y) for method in ("exact", "hist")
    )
    assert exact.feature_importances_[X.columns.get_loc("shop")] > 0.2
    for one, other in zip(exact.model_.trees, binned.model_.trees, strict=True):
        np.testing.assert_array_equal(one.n_rows, other.n_rows)
        np.testing.assert_allclose(one.stats, other.stats, atol=1e-9)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("n_shops", [255, 256, 257, 700])
def test_wide_bins_grow_the_trees_of_the_exact_method(n_shops, n_classes, most_bins):
    assert_as_the_exact_method(*shops(n_shops), n_classes)
    assert most_bins == [n_shops]


def test_wide_bins_in_shards(most_bins, shard_counts):
    assert_as_the_exact_method(*shops(400, gaps=0.2), max_depth=4)
    assert (most_bins, shard_counts) == ([400], [8])


def test_wide_bins_beside_sparse_and_sorted_features(most_bins):
    X, y = shops(300)
    one_hot = pd.get_dummies(X["age"] // 3, prefix="age", dtype=float)
    X = pd.concat([one_hot, X.drop(columns="age")], axis=1)
    X.insert(3, "customer", (X.index // 2).astype(str))
    assert_as_the_exact_method(X, y)
    assert most_bins == [300]


@pytest.mark.parametrize(
    "settings", [{"max_depth": 7}, {"max_depth": None}, {"monotonic_cst": {"age": 1}}]
)
def test_deep_or_constrained_trees_keep_many_categories_sorted(settings, most_bins):
    assert_as_the_exact_method(*shops(300), n_estimators=2, **settings)
    assert most_bins == [255]


def test_wide_bins_also_run_as_plain_python(most_bins, monkeypatch):
    run_as_plain_python(monkeypatch)
    with np.errstate(all="ignore"):
        assert_as_the_exact_method(*shops(260, 1_500), n_estimators=1, max_depth=2)
    assert most_bins == [260]


def test_any_number_of_threads_share_wide_bins_alike(most_bins, shard_counts, monkeypatch):
    (X, y), found = shops(900, 20_000), []
    for n_threads in "1", "2", "3":
        monkeypatch.setenv("DTENGINE_THREADS", n_threads)
        model = GradientBoostedRegressor(n_estimators=9, early_stopping_rounds=None)
        found.append(model.fit(X, y).predict(X))
    assert (most_bins, shard_counts) == ([900] * 3, [8] * 3)
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)
