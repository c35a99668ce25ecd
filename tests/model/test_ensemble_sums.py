"""Both quick ways of adding up an ensemble give what its trees give one at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine.model import joined_trees, sweeps
from dtengine.model.rows import encode_for


def awkward_table(n_rows, seed):
    """Ties, infinities, missing values, and a feature with many categories."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smooth": random.normal(size=n_rows),
            "tied": random.choice([-np.inf, 0, 0.5, 1, 2, np.inf], n_rows),
            "few": random.choice([*"abcde"], n_rows),
            "many": random.integers(0, 80, n_rows).astype(str),
            "rank": pd.Categorical(random.choice([*"xyz"], n_rows), ordered=True),
        }
    )
    y = X["smooth"] + (X["tied"] > 0.7) + X["few"].isin(["a", "d"]) + (X["rank"] == "y")
    y += X["many"].astype(int) % 3 + random.normal(size=n_rows) / 4
    return X.mask(random.random(X.shape) < 0.1 * (seed % 2)), y


def added_tree_by_tree(model, X):
    totals = model.starting_totals(len(X))
    for index, tree in enumerate(model.members):
        outputs = slice(None) if model.is_average else [index % model.n_outputs]
        totals[:, outputs] += tree.estimate(X)
    return totals


def rows_on_thresholds(model, X):
    """Copies of the first row, each with a value exactly on a threshold, or just above it."""
    found = model.joined.shortcuts.conditions
    is_number = np.array([not column.categories for column in model.columns])[found.column]
    columns, values = found.column[is_number], found.threshold[is_number]
    rows = np.tile(X[0], (2, len(values), 1))
    rows[:, np.arange(len(values)), columns] = values, np.nextafter(values, np.inf)
    return np.concatenate(rows)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_sweeps_reach_the_leaves_of_the_routing_rule(seed, n_classes):
    X, y = awkward_table(600 * (1 + seed), seed)
    kind = dtengine.GradientBoostedClassifier if n_classes else dtengine.GradientBoostedRegressor
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    model = kind(n_estimators=6, early_stopping_rounds=None).fit(X, y).model_
    new = encode_for(model, awkward_table(1_100, 11)[0])
    new = np.concatenate([new, rows_on_thresholds(model, new)])
    assert model.joined.as_sweeps() is not None
    np.testing.assert_array_equal(model.totals(new), added_tree_by_tree(model, new))
    np.testing.assert_array_equal(model.totals(new[:9]), added_tree_by_tree(model, new[:9]))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("most_bytes", [0, sweeps.MAX_TABLE_BYTES])
def test_splits_of_many_scattered_categories_are_swept_by_tables(seed, most_bytes, monkeypatch):
    monkeypatch.setattr(sweeps, "MAX_TABLE_BYTES", most_bytes)
    random = np.random.default_rng(seed)
    codes = random.integers(0, [900, 60, 4], (6_000, 3))
    X = pd.DataFrame(codes.astype(str), columns=[*"abc"]).assign(x=random.normal(size=6_000))
    y = np.sin(codes**2).sum(axis=1) + X["x"]
    X = X.mask(random.random(X.shape) < 0.1 * (seed % 2))
    model = dtengine.GradientBoostedRegressor(n_estimators=5).fit(X[:4_000], y[:4_000]).model_
    found, new = model.joined.as_sweeps(), encode_for(model, X)  # with some unseen categories
    assert len(found.tables) > 0 if most_bytes else found is None
    np.testing.assert_array_equal(model.totals(new), added_tree_by_tree(model, new))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "name", ["RandomForestClassifier", "RandomForestRegressor", "BoostedC45Classifier"]
)
@pytest.mark.parametrize("nodes_at_once", [1, 400, joined_trees.NODES_AT_ONCE])
def test_joined_trees_add_up_to_their_members(name, seed, nodes_at_once, monkeypatch):
    monkeypatch.setattr(joined_trees, "NODES_AT_ONCE", nodes_at_once)
    X, y = awkward_table(300, seed)
    y = y if name.endswith("Regressor") else pd.qcut(y, 3, labels=False)
    size = {"trials": 5} if name.startswith("Boosted") else {"n_estimators": 5}
    model = getattr(dtengine, name)(**size).fit(X, y).model_
    new = encode_for(model, awkward_table(700, 11)[0])
    np.testing.assert_allclose(model.totals(new), added_tree_by_tree(model, new), atol=1e-12)


@pytest.mark.parametrize(
    "name", ["RandomForestClassifier", "GradientBoostedClassifier", "GradientBoostedRegressor"]
)
def test_each_stage_is_the_sum_of_the_rounds_so_far(name):
    X, y = awkward_table(300, 1)
    y = y if name.endswith("Regressor") else pd.qcut(y, 3, labels=False)
    model = getattr(dtengine, name)(n_estimators=4).fit(X, y).model_
    new = encode_for(model, awkward_table(100, 11)[0])
    for n_rounds, found in zip(range(1, 5), model.staged_estimates(new), strict=True):
        early = replace(model, members=model.members[: n_rounds * model.n_outputs])
        np.testing.assert_allclose(found, early.finish(added_tree_by_tree(early, new), n_rounds))


def test_the_number_of_threads_does_not_change_a_round(monkeypatch):
    X, y = awkward_table(2_000, 1)
    y, found = pd.qcut(y, 5, labels=False), []
    for n_threads in "1", "3":
        monkeypatch.setenv("DTENGINE_THREADS", n_threads)
        found.append(dtengine.GradientBoostedClassifier(n_estimators=4).fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(*found)
