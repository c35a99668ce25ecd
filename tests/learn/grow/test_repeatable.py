"""A model does not depend on the order of the rows, or on how threads share the work."""

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTRegressor, GradientBoostedClassifier, GradientBoostedRegressor
from dtengine.learn.grow.find.scans.categories import CategoryScratch, order_by_share


def ratings(n_rows, n_shops, seed):
    """The target has a few whole values, so many small shops have exactly the same mean."""
    random = np.random.default_rng(seed)
    shop, x = random.integers(n_shops, size=n_rows), random.integers(4, size=n_rows)
    X = pd.DataFrame({"shop": [f"{each:04}" for each in shop], "x": x})
    X["region"] = random.choice([*"abcdef"], n_rows)
    return X, np.round(np.sin(7 * shop) + x / 3 + random.normal(size=n_rows) / 2)


@pytest.mark.parametrize(
    ("model", "n_classes", "n_rows", "n_shops"),
    [
        (CARTRegressor(min_samples_leaf=7), 0, 300, 60),
        (CARTRegressor(min_samples_leaf=7), 0, 1_000, 300),
        (GradientBoostedClassifier(n_estimators=15, early_stopping_rounds=None), 2, 300, 25),
        (GradientBoostedClassifier(n_estimators=8, early_stopping_rounds=None), 3, 1_200, 60),
    ],
)
def test_tied_categories_are_grouped_alike_in_any_order_of_the_rows(
    model, n_classes, n_rows, n_shops
):
    for seed in range(40):
        X, y = ratings(n_rows, n_shops, seed)
        y = y.clip(0, n_classes - 1) if n_classes else y
        predict = model.predict_proba if n_classes else model.predict
        model.fit(X, y)
        in_order = predict(X)
        order = np.random.default_rng(seed).permutation(n_rows)
        model.fit(X.iloc[order], y[order])
        np.testing.assert_allclose(predict(X), in_order, atol=1e-9)


@pytest.mark.parametrize(("n_shops", "depth"), [(40, 3), (40, 8), (900, 6)])
def test_threads_that_share_a_level_by_nodes_grow_the_same_trees(n_shops, depth, monkeypatch):
    X, y = ratings(90_000, n_shops, 0)
    X, found = X.mask(np.random.default_rng(0).random(X.shape) < 0.03), []
    model = GradientBoostedRegressor(n_estimators=4, max_depth=depth, early_stopping_rounds=None)
    for n_threads in "1", "2", "3":
        monkeypatch.setenv("DTENGINE_THREADS", n_threads)
        found.append(model.fit(X, y).predict(X))
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)


def test_means_that_differ_only_by_rounding_errors_keep_their_order():
    """About one time in fifty, such means fall on both sides of one of the steps for sorting."""
    random, scratch = np.random.default_rng(0), CategoryScratch.of(4, 1)
    for mean in random.uniform(0.1, 1, 1_000):
        scratch.weight[:] = 1
        scratch.sums[:, 0] = mean + 2e-12, -1, mean - 2e-12, mean
        order_by_share(scratch, {"tolerance": 0.0}, 4, 0)
        assert scratch.order.tolist() == [1, 0, 2, 3]
