"""Monotone constraints keep their promise exactly, and leave the best split that they allow."""

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine import CARTClassifier, CARTRegressor, Edit
from dtengine.draw.dot import to_dot
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.splits.constraints import why_at_bound
from dtengine.model.nodes import Node
from dtengine.runtime.errors import DataError
from tests.export.running import assert_agrees, run_python, run_sqlite
from tests.sweep import largest_wrong_step

DIRECTIONS = {"pay": -1, "grade": 1, "joined": 1}
GRADES = ["d", "c", "b", "a", "top"]


def table(task, missing=0.0, n_rows=400, seed=0):
    """The target waves in each constrained feature, and `twin` makes `pay` a tempting surrogate."""
    rng = np.random.default_rng(seed)
    pay, days, other = rng.normal(size=(3, n_rows))
    grade, town = rng.integers(0, 5, n_rows), rng.integers(0, 14, n_rows)
    X = pd.DataFrame(
        {
            "pay": pay,
            "twin": pay + 0.4 * rng.normal(size=n_rows),
            "grade": pd.Categorical.from_codes(grade, GRADES, ordered=True),
            "joined": pd.to_datetime((days * 300).round(), unit="D"),
            "town": [f"t{code}" for code in town],
            "other": other.round(1),
        }
    )
    y = np.sin(3 * pay) - pay + X["twin"] + np.cos(2 * grade) + grade / 3 + np.sin(2 * days)
    y += other + town % 3 + rng.normal(size=n_rows)
    is_missing = rng.random(X.shape) < missing
    y += 2 * is_missing[:, 1] - 2 * is_missing[:, 0]  # so that these rows move a branch's mean
    return X.mask(is_missing), y if task == "regression" else np.where(y > 2, "yes", "no")


def worst_step(model, X):
    rows = model._encode(X[:60])
    rows = np.vstack(
        [rows, np.where(np.random.default_rng(0).random(rows.shape) < 0.3, np.nan, rows)]
    )
    return largest_wrong_step(model.model_, rows, DIRECTIONS)


MODELS = [
    ("CARTClassifier", {}),
    ("CARTClassifier", {"criterion": "gain_ratio", "missing": "learned"}),
    ("CARTClassifier", {"missing": "fractional", "categories": "multiway"}),
    ("CARTClassifier", {"missing": "fractional", "categories": "grouped", "criterion": "gain"}),
    ("CARTClassifier", {"confidence": 0.25, "merge_same_class": True}),
    ("CARTClassifier", {"cp": "cv", "risk": "brier"}),
    ("CARTClassifier", {"validation_pruning": "post"}),
    ("CARTClassifier", {"numeric": "class_means"}),
    ("CARTClassifier", {"class_weight": {"no": 0.3, "yes": 7}, "calibrate": True}),
    ("CARTClassifier", {"criterion": "error"}),
    ("CARTRegressor", {}),
    ("CARTRegressor", {"missing": "learned", "max_leaves": 15}),
    ("CARTRegressor", {"missing": "fractional", "ccp_alpha": 0.01}),
    ("RandomForestClassifier", {"n_estimators": 8, "class_weight": "balanced", "calibrate": True}),
    ("RandomForestRegressor", {"n_estimators": 4, "missing": "surrogates"}),
    ("GradientBoostedClassifier", {"n_estimators": 8, "calibrate": True}),
    ("GradientBoostedRegressor", {"n_estimators": 8, "tree_method": "hist"}),
]


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("name", "parameters"), MODELS)
def test_no_step_of_a_constrained_feature_goes_the_wrong_way(name, parameters, missing):
    kind = getattr(dtengine, name)
    X, y = table(kind.task, missing)
    model = kind(monotonic_cst=DIRECTIONS, **parameters).fit(X, y)
    assert model.get_n_leaves() > 2
    assert worst_step(model, X) == 0


@pytest.mark.parametrize("name", ["CARTClassifier", "CARTRegressor"])
def test_the_table_does_break_the_promise_without_constraints(name):
    kind = getattr(dtengine, name)
    X, y = table(kind.task)
    assert worst_step(kind().fit(X, y), X) > 0.5


def by_brute_force(X, y, weights, directions, lower=-np.inf, upper=np.inf):
    """Each row's prediction, from trying every threshold against the bounds of its node."""
    mean, best, found = np.average(y, weights=weights), 0, None
    for values, direction in zip(X.T, directions, strict=True):
        for threshold in np.unique(values)[:-1]:
            sides = values <= threshold, values > threshold
            means = np.array([np.average(y[side], weights=weights[side]) for side in sides])
            gain = np.dot([weights[side].sum() for side in sides], (means - mean) ** 2)
            first, second = means.clip(lower, upper)
            is_allowed = direction * (second - first) > 0 if direction else first != second
            if is_allowed and min(map(sum, sides)) >= 5 and gain > best + 1e-9:
                best, found = gain, (sides, direction, (first + second) / 2)
    predictions = np.full(len(y), np.clip(mean, lower, upper))
    if found:
        sides, direction, middle = found
        ranges = [(lower, middle), (middle, upper)][:: direction or 1]
        for side, bounds in zip(sides, ranges if direction else [(lower, upper)] * 2, strict=True):
            predictions[side] = by_brute_force(X[side], y[side], weights[side], directions, *bounds)
    return predictions


@pytest.mark.parametrize("kind", [CARTRegressor, CARTClassifier])
@pytest.mark.parametrize("seed", range(3))
def test_each_split_is_the_best_that_is_allowed(kind, seed):
    rng, directions = np.random.default_rng(seed), [1, -1, 0]
    X, weights = rng.normal(size=(150, 3)).round(1), rng.random(150) + 0.5
    y = np.sin(3 * X[:, 0]) + X[:, 0] - X[:, 1] * X[:, 2] + X[:, 2] + rng.normal(size=150)
    y = y if kind is CARTRegressor else 1.0 * (y > 0)
    model = kind(monotonic_cst=directions, min_samples_leaf=5).fit(X, y, weights)
    predicted = model.predict(X) if kind is CARTRegressor else model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(predicted, by_brute_force(X, y, weights, directions))


@pytest.mark.parametrize("missing", ["surrogates", "learned", "fractional"])
def test_each_node_has_its_own_rows_mean_and_the_split_that_its_explanation_finds(missing):
    X, y = table("regression", 0.2)
    model = CARTRegressor(monotonic_cst=DIRECTIONS, missing=missing, min_samples_leaf=10).fit(X, y)
    tree, encoded = model.tree_, model._encode(X)
    for node in Node(tree).walk():
        rows, fractions = tree.rows_at(node.index, encoded)
        mean = np.average(y.to_numpy()[rows], weights=fractions)
        assert node.value.mean == pytest.approx(mean)
        assert node.is_at_bound == (node.prediction != pytest.approx(mean))
        squares = np.average((y.to_numpy()[rows] - node.prediction) ** 2, weights=fractions)
        assert node.value.rmse**2 == pytest.approx(squares)
        assert tree.risks[node.index] == pytest.approx(squares * fractions.sum())
        scores = model.split_scores(X, y, node.id)
        best = scores.index[scores["status"] == "best"].tolist()
        assert best == ([node.split.column.name] if node.split else [])


def test_false_comes_before_true():
    X, y = pd.DataFrame({"owns": [False, True] * 2}), [1, 5, 1, 5]
    assert CARTRegressor(monotonic_cst=[1]).fit(X, y).predict(X).tolist() == y
    assert CARTRegressor(monotonic_cst=[-1]).fit(X, y).predict(X).tolist() == [3] * 4


def test_directions_of_zero_change_nothing():
    X, y = table("classification", 0.2)
    free, zeros = (CARTClassifier(confidence=0.25, monotonic_cst=c) for c in (None, [0] * 6))
    assert free.fit(X, y).export_text() == zeros.fit(X, y).export_text()


@pytest.mark.parametrize("given", [DIRECTIONS, np.array([-1, 0, 1, 1, 0, 0]), {}])
def test_a_model_file_keeps_the_constraints(given):
    X, y = table("regression")
    model = CARTRegressor(monotonic_cst=given, max_depth=4).fit(X, y)
    loaded = from_json(to_json(model))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded.fit(X, y).export_text() == model.export_text()


STEPS = pd.DataFrame({"x": range(1, 9), "z": [0, 1] * 4}), [0, 0, 4, 4, 2, 2, 9, 9]


@pytest.mark.parametrize(
    "edits",
    [
        [Edit(column="x", threshold=(2.5, 4.5, 6.5))],  # the means 0, 4, 2 and 9
        [Edit(column="x", threshold=2.5), Edit((("x", 1),), "x", (4.5, 6.5))],
    ],
)
def test_an_edit_that_breaks_a_constraint_is_refused(edits):
    with pytest.raises(DataError, match="would break a monotone constraint"):
        CARTRegressor(monotonic_cst={"x": 1}, edits=edits).fit(*STEPS)


def test_a_node_beyond_a_bound_predicts_the_bound_and_keeps_its_mean():
    edits = [Edit(column="x", threshold=4.5)]  # the means 2 and 5.5, whose midpoint is 3.75
    model = CARTRegressor(monotonic_cst={"x": 1}, edits=edits, max_depth=2).fit(*STEPS)
    assert model.predict(STEPS[0]) == pytest.approx([0, 0, 3.75, 3.75, 3.75, 3.75, 9, 9])
    leaf = Node(model.tree_).children[0].children[1]
    assert leaf.value.breakdown()[0] == "mean 4"
    assert "would predict 4. It predicts 3.75, a bound" in why_at_bound(leaf)
    assert "at a bound" in to_dot(model.tree_)


def test_boosting_corrects_the_bounded_predictions():
    X, y = table("regression")
    model = dtengine.GradientBoostedRegressor(
        monotonic_cst=DIRECTIONS, n_estimators=2, learning_rate=1, reg_lambda=0
    ).fit(X, y)
    assert model.trees_[0].is_at_bound.any()
    residuals = y - next(model.staged_predict(X))
    assert model.trees_[1].predictions[0] == pytest.approx(residuals.mean())


@pytest.mark.parametrize(
    "name", ["CARTRegressor", "RandomForestRegressor", "GradientBoostedRegressor"]
)
def test_exports_and_shap_values_give_the_bounded_predictions(name):
    X, y = table("regression", 0.1)
    X = X.drop(columns="joined")
    model = getattr(dtengine, name)(monotonic_cst={"pay": -1, "grade": 1}, max_depth=5)
    if name != "CARTRegressor":
        model.set_params(n_estimators=3)
    model.fit(X, y)
    assert any(tree.is_at_bound.any() for tree in model.model_.trees)
    for found in run_python(model, X), run_sqlite(model, X), from_json(to_json(model)).predict(X):
        assert_agrees(found, model, X)
    totals = model.expected_value_ + model.shap_values(X[:40]).sum(axis=1)
    np.testing.assert_allclose(totals, model.predict(X[:40]))


def test_an_edit_that_keeps_the_constraints_is_made():
    edits = [Edit(column="x", threshold=(2.5, 6.5))]
    model = CARTRegressor(monotonic_cst={"x": 1}, edits=edits, max_depth=1).fit(*STEPS)
    assert model.predict(STEPS[0]).tolist() == [0, 0, 3, 3, 3, 3, 9, 9]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("CARTClassifier", {"oblique": True}, "Oblique splits"),
        ("CARTRegressor", {"leaf": "linear"}, "linear leaves"),
        ("CARTRegressor", {"monotonic_cst": {"town": 1}}, "no order"),
        ("CARTRegressor", {"monotonic_cst": {"Pay": 1}}, "not a feature"),
        ("CARTRegressor", {"monotonic_cst": [1, 0]}, "2 values, but there are 6"),
        ("CARTRegressor", {"monotonic_cst": {"pay": 2}}, "monotonic_cst must be"),
        ("CARTRegressor", {"monotonic_cst": "pay"}, "monotonic_cst must be"),
    ],
)
def test_what_cannot_keep_the_promise_is_refused(name, parameters, message):
    kind = getattr(dtengine, name)
    with pytest.raises(ValueError, match=message):
        kind(**{"monotonic_cst": DIRECTIONS} | parameters).fit(*table(kind.task))


@pytest.mark.parametrize("family", ["CART", "RandomForest", "GradientBoosted"])
def test_three_classes_are_refused(family):
    model = getattr(dtengine, f"{family}Classifier")(monotonic_cst={"x": 1})
    with pytest.raises(DataError, match="has 4 classes"):
        model.fit(*STEPS)
