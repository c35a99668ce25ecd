"""SHAP values against their definition, by brute force, and against the shap package."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDClassifier,
    CHAIDRegressor,
    ConditionalTreeClassifier,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
    RuleSetClassifier,
)
from dtengine.explain.shap import kernel
from dtengine.explain.shap.main_reasons import main_reasons
from dtengine.explain.shap.values import Shap
from dtengine.model.conditions import NONE
from dtengine.model.ensemble import Ensemble
from dtengine.model.rows import encode_for
from dtengine.runtime.errors import DataError
from tests.random_tables import random_table

MODELS = [
    ID3Classifier(),
    C45Classifier(min_samples_leaf=1),
    C45Classifier(categories="grouped", confidence=None, class_weight="balanced"),
    CARTClassifier(),
    CARTClassifier(missing="fractional"),
    CARTRegressor(),
    CARTRegressor(missing="fractional", categories="multiway"),
    CARTRegressor(leaf="linear", max_depth=3),
    BoostedC45Classifier(trials=3),
    GradientBoostedClassifier(n_estimators=2, min_child_weight=0.2),
    GradientBoostedRegressor(n_estimators=3),
    RandomForestClassifier(n_estimators=3),
    RandomForestRegressor(n_estimators=2),
    ConditionalTreeClassifier(alpha=0.9, min_samples_split=4, min_samples_leaf=2),
    CHAIDClassifier(alpha=0.9, alpha_merge=0.6, min_samples_split=4, min_samples_leaf=2),
    CHAIDRegressor(alpha=0.9, alpha_merge=0.6, min_samples_split=4, min_samples_leaf=2),
]


def fitted(estimator, seed, n_rows=60):
    kind = CARTClassifier if is_classifier(estimator) else CARTRegressor
    X, y = random_table(seed, kind, n_rows, gaps=0.15 * (seed % 2))
    weight = np.random.default_rng(seed).uniform(0.5, 2, n_rows) if seed % 3 == 2 else None
    new = random_table(seed + 100, kind, 6, gaps=0.3)[0]
    new.iloc[0] = np.nan
    model = clone(estimator).fit(X, y, weight).model_
    return model, encode_for(model, new, warn=lambda text: None)


def tree_game(tree, row, by_rows):
    """The game as docs/guides/explaining.md states it, by recursion."""
    amount, conditions = tree.n_rows if by_rows else tree.weight, tree.conditions

    def own_answer(node, present):
        if tree.lines is None:
            return tree.estimates[node]
        seen = np.where(np.isin(np.arange(len(row)), present), row, np.nan)
        return tree.estimates[node] + tree.lines.shifts(tree.ids[[node]], seen[None], np.array([0]))

    @cache
    def placing(node):
        """The column that places the row, and each child's part of it."""
        children, index = np.flatnonzero(tree.parent == node), tree.condition[node]
        while index != NONE:
            value, kind = row[conditions.column[index]], conditions.kind[index]
            listed = conditions.codes[conditions.start[index] : conditions.start[index + 1]]
            if not np.isnan(value) and (kind != 3 or value in listed):
                parts = [tree.takes_branch(child, row[None])[0] for child in children]
                return conditions.column[index], children, np.array(parts, float)
            index = conditions.fallback[index]
        return conditions.column[tree.condition[node]], children, tree.prediction_share[children]

    def worth(present, node=0):
        if tree.is_leaf[node]:
            return own_answer(node, present)
        column, children, parts = placing(node)
        if column not in present:
            parts = amount[children] / amount[children].sum()
        if not parts.any():
            return own_answer(node, present)
        return sum(p * worth(present, c) for p, c in zip(parts, children, strict=True) if p)

    return worth


def model_game(model, row):
    link = getattr(model, "link", "")
    games = [tree_game(tree, row, link in ("vote", "logistic", "softmax")) for tree in model.trees]

    @cache
    def worth(present):
        answers = np.array([game(present) for game in games])
        if not getattr(model, "base", ()):
            return answers.mean(axis=0)
        total = model.base + answers.reshape(-1, len(model.base)).sum(axis=0)
        return total * [-1, 1] if link == "logistic" else total

    return worth


def shapley(worth, n):
    return [
        sum(
            (worth(tuple(sorted((*others, column)))) - worth(others)) / (n * comb(n - 1, size))
            for size in range(n)
            for others in combinations(sorted(set(range(n)) - {column}), size)
        )
        for column in range(n)
    ]


def explained(model, cells):
    """What the values should add up to."""
    if not (isinstance(model, Ensemble) and model.base):
        return model.estimate(cells)
    return model.totals(cells) * ([-1, 1] if model.link == "logistic" else 1)


@pytest.mark.parametrize("estimator", MODELS, ids=repr)
def test_the_values_are_those_of_the_definition(estimator):
    for seed in range(3):
        model, cells = fitted(estimator, seed)
        shap = Shap(model)
        values = shap.values(cells)
        for row, found in zip(cells, values, strict=True):
            worth = model_game(model, row)
            np.testing.assert_allclose(found, shapley(worth, len(row)), atol=1e-12)
            np.testing.assert_allclose(shap.expected, worth(()), atol=1e-12)
        np.testing.assert_allclose(
            shap.expected + values.sum(axis=1), explained(model, cells), atol=1e-12
        )
        for output in range(shap.n_outputs):
            np.testing.assert_allclose(
                shap.values_for(cells, output), values[:, :, output], atol=1e-12
            )


def test_a_row_that_stops_in_a_model_tree_gets_the_formula_there():
    """Neither of two equal branches takes a gap."""
    X = pd.DataFrame({"side": ["l", "r"] * 50, "x": np.repeat(np.arange(50.0), 2)})
    model = CARTRegressor(leaf="linear").fit(X, np.where(X.side == "l", 9 * X.x, 99 + X.x)).model_
    cells = np.array([[np.nan, 7.0], [0, 7.0]])
    assert model.main_leaves(cells)[0] == 0
    shap = Shap(model)
    values = shap.values(cells)
    np.testing.assert_allclose(values, [shapley(model_game(model, row), 2) for row in cells])
    np.testing.assert_allclose(shap.expected + values.sum(axis=1), model.estimate(cells))


def test_a_surrogate_gets_the_credit_for_placing_a_row():
    X = pd.DataFrame({"own": np.arange(20.0), "stand_in": [*range(10), 5, *range(11, 20)]})
    model = CARTRegressor().fit(X, 10.0 * (X.own >= 10)).model_
    values = Shap(model).values_for(np.array([[15, 15], [np.nan, 15]]), 0)
    np.testing.assert_allclose(values, [[5, 0], [0, 5]], atol=1e-12)


@pytest.mark.parametrize("estimator", [MODELS[0], MODELS[3], *MODELS[8:11]], ids=repr)
def test_the_expected_value_is_the_mean_answer_for_the_training_rows(estimator):
    X, y = random_table(5, CARTClassifier if is_classifier(estimator) else CARTRegressor, 80, 0)
    model = clone(estimator).fit(X, y).model_
    mean = explained(model, encode_for(model, X)).mean(axis=0)
    np.testing.assert_allclose(Shap(model).expected, mean, atol=1e-12)


def as_arrays(tree, amount):
    first = np.where(tree.is_leaf, -1, tree.routes.first_child)
    return {
        "children_left": first,
        "children_right": np.where(tree.is_leaf, -1, first + 1),
        "children_default": first,
        "features": np.where(tree.is_leaf, -1, tree.conditions.column[tree.condition]),
        "thresholds": tree.conditions.threshold[tree.condition],
        "values": tree.estimates.copy(),
        "node_sample_weight": amount.copy(),
    }


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), CARTRegressor(), GradientBoostedRegressor(n_estimators=5)]
)
def test_the_values_equal_those_of_the_shap_package(estimator):
    shap = pytest.importorskip("shap")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 25))
    y = X[:, :8] @ rng.normal(size=8) + X[:, 8] * X[:, 9] + rng.normal(size=900)
    model = clone(estimator).fit(X, np.digitize(y, [-1, 1]) if is_classifier(estimator) else y)
    trees = [as_arrays(tree, tree.weight) for tree in model.model_.trees]
    theirs = shap.TreeExplainer({"trees": trees, "input_dtype": np.float64})
    new = rng.normal(size=(150, 25))
    ours = Shap(model.model_).values(new)
    np.testing.assert_allclose(ours, theirs.shap_values(new).reshape(ours.shape), atol=1e-9)


def test_a_very_deep_tree_loses_no_digits():
    X = np.eye(301)[:, :300]
    model = CARTRegressor().fit(X, np.random.default_rng(0).normal(size=301)).model_
    assert model.depth == 300
    shap, rows = Shap(model), X[::30]
    total = shap.expected + shap.values(rows).sum(axis=1)
    np.testing.assert_allclose(total, model.estimate(rows), atol=1e-10)


def test_threads_and_batches_change_nothing(monkeypatch):
    model, _cells = fitted(CARTClassifier(), 1, 300)
    cells = encode_for(model, random_table(9, n_rows=1_500, gaps=0.2)[0])
    monkeypatch.setenv("DTENGINE_THREADS", "1")
    whole = Shap(model).values(cells)
    monkeypatch.setenv("DTENGINE_THREADS", "3")
    monkeypatch.setattr("dtengine.explain.shap.values.STEPS_AT_ONCE", 1)
    np.testing.assert_array_equal(Shap(model).values(cells), whole)
    assert Shap(model).values(cells[:0]).shape == (0, *whole.shape[1:])


@pytest.mark.parametrize("estimator", [MODELS[0], MODELS[3], MODELS[7]], ids=repr)
def test_the_kernel_gives_the_same_uncompiled(estimator, monkeypatch):
    model, cells = fitted(estimator, 1)
    compiled = Shap(model).values(cells)
    monkeypatch.setattr(kernel.add_trees, "_call", kernel.add_trees.function)
    np.testing.assert_allclose(Shap(model).values(cells), compiled, atol=1e-14)


def test_a_model_file_without_row_counts_falls_back_on_weights():
    model, cells = fitted(BoostedC45Classifier(trials=3), 1)
    members = tuple(replace(t, n_rows=np.full(len(t), np.nan)) for t in model.members)
    shap = Shap(replace(model, members=members))
    np.testing.assert_allclose(shap.expected + shap.values(cells).sum(1), model.estimate(cells))


def test_models_without_values_say_why():
    X = np.random.default_rng(0).normal(size=(200, 2))
    for estimator, why in (
        (RuleSetClassifier(), "rule set"),
        (CARTClassifier(oblique=True), "obliq"),
    ):
        with pytest.raises(DataError, match=why):
            Shap(estimator.fit(X, X.sum(axis=1) > 0).model_)


def test_the_main_reasons_of_and():
    """For y = a and b on a fair table, the values are ±3/8 and ±1/8."""
    X = pd.DataFrame({"a": list("nnyy"), "b": list("nyny")})
    truth = (X.a == "y") & (X.b == "y")
    for estimator, y, expected in [
        (ID3Classifier(), truth, ["a = n (+0.375)", "", ""]),
        (CARTRegressor(), 8.0 * truth, ["a = n (-3)", "b = y (+1)", ""]),
    ]:
        model = estimator.fit(X, y).model_
        cells = encode_for(model, X)
        reasons = main_reasons(model, cells, model.predict(cells))
        assert list(reasons) == ["reason_1", "reason_2", "reason_3"]
        assert [texts[1] for texts in reasons.values()] == expected
