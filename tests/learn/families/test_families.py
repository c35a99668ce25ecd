"""Oblique splits, linear leaves, rule sets, boosting, grouping and cutting once."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.model_selection import KFold, cross_val_score

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ID3Classifier,
    RuleSetClassifier,
)
from dtengine.explain.rules import merge
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.grower import grow
from dtengine.learn.grow.rounds import MAX_WAITING_NODES
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Limits
from dtengine.model.nodes import Node
from dtengine.study.advice import Advice
from tests.random_tables import FAMILY, random_table
from tests.reference_tables import example, load


@pytest.mark.parametrize("seed", range(5))
def test_an_oblique_split_finds_a_slanted_boundary(seed):
    X = pd.DataFrame(np.random.default_rng(seed).random((7000, 5)), columns=list("xyabc"))
    y = X.x + X.y > 1
    model = CARTClassifier(oblique=True).fit(X[:2000], y[:2000])
    assert model.get_n_leaves() <= 4
    assert model.score(X[2000:], y[2000:]) >= 0.98
    terms = {column.name: factor for column, factor in Node(model.tree_).split.terms}
    assert terms == pytest.approx({"x": 1, "y": 1}, abs=0.03)


def test_oblique_weights_are_in_the_columns_own_units_and_are_scored():
    X = pd.DataFrame(np.random.default_rng(0).random((500, 2)) * [1, 1000], columns=["m", "mm"])
    y = X.m > X.mm / 1000
    model = CARTClassifier(oblique=True).fit(X, y)
    split = Node(model.tree_).split
    assert split.terms[1][1] == pytest.approx(-0.001, rel=0.03)
    assert model.split_scores(X, y).loc[split.column.name, ["gini", "status"]].tolist() == [
        0,
        "best",
    ]


def test_the_oblique_watermelon_tree_is_smaller():
    X, y = example("watermelon_3")
    plain, oblique = (
        CARTClassifier(oblique=on).fit(X[["密度", "含糖率"]], y) for on in (False, True)
    )
    assert oblique.get_n_leaves() < plain.get_n_leaves()
    assert oblique.score(X, y) == 1


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize(
    "function",
    [
        lambda X: np.abs(X.x - 0.3) * 4 + X.z,
        lambda X: np.where(X.x < 0.6, 2 * X.x + 1, 5 - 3 * X.x),
        lambda X: np.where(X.x < 0.5, X.z - 0.5, 0.5 - X.z),
    ],
)
def test_linear_leaves_recover_two_pieces(function, noise):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((1600, 3)), columns=["x", "z", "idle"])
    y = np.asarray(function(X))
    model = CARTRegressor(leaf="linear").fit(X[:600], y[:600] + rng.normal(0, noise, 600))
    assert model.get_n_leaves() == 2
    assert np.quantile(np.abs(model.predict(X[600:]) - y[600:]), 0.98) < 1e-5 + noise / 2


def test_a_leaf_shows_the_formula_that_it_uses():
    X = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["a", "b"])
    model = CARTRegressor(leaf="linear").fit(X, 3 + 2 * X.a - 5 * X.b)
    assert model.export_text().startswith("3 + 2·a − 5·b")
    assert model.predict(pd.DataFrame({"a": [np.nan], "b": [1]})) == pytest.approx(
        2 * X.a.mean() - 2
    )
    with pytest.raises(ValueError, match="own pruning"):
        CARTRegressor(leaf="linear", cp=0.1).fit(X, X.a)


@pytest.mark.parametrize("name", ["auto_mpg", "diabetes"])
def test_linear_leaves_beat_pruned_constant_ones(name):
    table, folds = load(name), KFold(4, shuffle=True, random_state=0)
    linear, constant = (
        cross_val_score(model, table.X, table.y, cv=folds, scoring="neg_mean_squared_error").mean()
        for model in (CARTRegressor(leaf="linear"), CARTRegressor(cp="cv"))
    )
    assert linear > constant


def test_rules_lose_the_conditions_that_a_tree_must_repeat():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(["no", "yes"], (800, 4)), columns=list("abcd"))
    on = X == "yes"
    y = (on.a & on.b) | (on.c & on.d)
    model = RuleSetClassifier().fit(X, y)
    rules = model.model_
    found = {tuple(sorted(merge(rules.steps(rule)))) for rule in rules.rules if rule.label == 1}
    assert found == {("a = yes", "b = yes"), ("c = yes", "d = yes")}
    assert model.score(X, y) == 1
    assert model.n_rules_ < C45Classifier().fit(X, y).get_n_leaves()


def test_boosting_starts_from_the_c45_tree_and_improves_on_it():
    X, y = make_classification(1500, 8, n_informative=6, flip_y=0, random_state=0)
    single, boosted = (
        C45Classifier().fit(X[:700], y[:700]),
        BoostedC45Classifier().fit(X[:700], y[:700]),
    )
    assert len(boosted.trees_) == 10
    assert list(next(boosted.staged_predict(X))) == list(single.predict(X))
    assert boosted.score(X[700:], y[700:]) > single.score(X[700:], y[700:]) + 0.02


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_gradient_boosting_is_xgboosts_exact_method(n_classes, gaps):
    xgboost = pytest.importorskip("xgboost", reason="xgboost-cpu has no build for macOS")
    settings = {
        "n_estimators": 8,
        "max_depth": 3,
        "learning_rate": 0.4,
        "reg_lambda": 2,
        "min_child_weight": 3,
    }
    if n_classes:
        X, y = make_classification(400, 5, n_informative=3, n_classes=n_classes, random_state=0)
        ours, theirs = (
            GradientBoostedClassifier(**settings),
            xgboost.XGBClassifier(**settings, tree_method="exact"),
        )
    else:
        X, y = make_regression(400, 5, noise=10, random_state=0)
        ours, theirs = (
            GradientBoostedRegressor(**settings),
            xgboost.XGBRegressor(**settings, tree_method="exact"),
        )
    rng = np.random.default_rng(0)
    X = np.where(rng.random(X.shape) < gaps, np.nan, X).astype(np.float32)
    weights = rng.uniform(1, 2, 400)  # so that no two splits tie
    answers = [
        (model.predict_proba if n_classes else model.predict)(X)
        for model in (ours.fit(X, y, weights), theirs.fit(X, y, sample_weight=weights))
    ]
    np.testing.assert_allclose(*answers, atol=1e-5 if n_classes else 1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_bins_are_exact_for_columns_with_few_values(seed, monkeypatch):
    if seed % 3 == 2:  # too little room to keep a level's histograms
        monkeypatch.setattr("dtengine.learn.grow.rooms.MAX_HISTOGRAM_BYTES", 50_000)
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, [2, 7, 40, 255], (1_500, 4)) ** 2 / 10, columns=list("abcd"))
    X["word"] = rng.choice(list("pqrs"), len(X))
    X["letter"] = rng.choice(list("abcdefghijklmnop"), len(X))  # too many to be binned
    y = np.sin(X["d"] / 900) + X["b"] * (X["word"] == "p") + rng.normal(size=len(X))
    y += X["letter"] < "f"
    X = X.mask(rng.random(X.shape) < 0.1 * (seed % 2))
    exact, binned = (
        GradientBoostedRegressor(n_estimators=3, tree_method=method).fit(X, y)
        for method in ("exact", "hist")
    )
    assert binned.export_text() == exact.export_text()


@pytest.mark.parametrize("has_dense", [False, True])
def test_sparse_features_in_bins_give_the_exact_methods_trees(has_dense):
    """Their usual value may be the lowest, the highest, one between, a word or missing."""
    rng = np.random.default_rng(0)
    is_unusual, amounts = rng.random((1_200, 24)) < 0.05, rng.integers(1, 4, (1_200, 24))
    X = pd.DataFrame(is_unusual * amounts * 1.0).add_prefix("x")
    y = X.sum(axis=1) + 4 * X.iloc[:, :6].sum(axis=1) + rng.normal(size=len(X))
    X["x1"], X["x2"], X["x3"] = -X.x1, X.x2.replace(3, -1), X.x3.replace(0, np.nan)
    X["x4"], X["x5"] = X.x4.replace(3, np.nan), X.x5.map(dict(enumerate("cabd")))
    if has_dense:
        X.insert(12, "dense", (y + rng.normal(size=len(X)) * 9).round())
    exact, binned = (
        GradientBoostedRegressor(n_estimators=4, max_depth=8, tree_method=method).fit(X, y)
        for method in ("exact", "hist")
    )
    assert all(f"x{column} " in exact.export_text() for column in range(6))
    assert binned.export_text() == exact.export_text()


@pytest.mark.parametrize("n_rows", [100, 530, 999])
@pytest.mark.parametrize("constraints", [None, {"254": 1, "all": -1}])
def test_below_a_thousand_rows_the_default_gives_the_exact_methods_trees(n_rows, constraints):
    random = np.random.default_rng(n_rows)
    counts = {"2": 2, "40": 40, "254": 254, "255": 255, "256": 256, "all": n_rows}
    X = pd.DataFrame({name: random.permutation(n_rows) % count for name, count in counts.items()})
    y = (X / X.max()) @ [1, -1, 2, 1, 1, -2] + random.normal(size=n_rows) / 5
    X["few"], X["many"] = (X["40"] // 7).astype(str), X["256"].astype(str)
    X = X.mask(random.random(X.shape) < [0.1, 0.1, 0, 0, 0, 0.1, 0.1, 0])
    model = GradientBoostedRegressor(n_estimators=4, max_depth=5, monotonic_cst=constraints)
    usual, exact = (
        clone(model).set_params(tree_method=each).fit(X, y) for each in ("auto", "exact")
    )
    for one, other in zip(usual.trees_, exact.trees_, strict=True):
        np.testing.assert_array_equal(one.conditions.column, other.conditions.column)
        np.testing.assert_array_equal(one.conditions.threshold, other.conditions.threshold)
        np.testing.assert_allclose(one.stats, other.stats, atol=1e-12)


def test_bins_keep_rows_of_almost_no_weight_apart_from_empty_bins():
    """The cut belongs beside the light rows at 5, which a sum with the others would lose."""
    X = np.repeat([[0, 0], [0, 5], [0, 9], [1, 0], [1, 5], [1, 9]], [40, 2, 40, 30, 1, 30], axis=0)
    y, weights = 10.0 * X[:, 0] + (X[:, 1] > 5), np.where(X[:, 1] == 5, 1e-30, 2)
    model = GradientBoostedRegressor(n_estimators=1, max_depth=2, reg_lambda=0, tree_method="hist")
    cuts = [node.split.threshold for node in Node(model.fit(X, y, weights).trees_[0]).children]
    assert cuts == pytest.approx([2.5, 2.5])


@pytest.mark.parametrize("estimator", [GradientBoostedClassifier, GradientBoostedRegressor])
def test_a_boosted_tree_that_cannot_split_changes_nothing(estimator):
    y = np.random.default_rng(0).integers(0, 3, 61)
    model = estimator(n_estimators=2).fit(np.ones((61, 1)), y)
    assert {tree.predictions[0] for tree in model.trees_} == {0}


def test_bins_hold_about_equally_many_rows_beside_a_common_value():
    """So the best cut is within one bin, 1/254 of the other rows, of the true one."""
    x = np.append(np.zeros(9_000), np.linspace(1, 2, 2_540))
    model = GradientBoostedRegressor(n_estimators=1, max_depth=1, early_stopping_rounds=None)
    threshold = Node(model.fit(x[:, None], x > 1.7071).trees_[0]).split.threshold
    assert 0 < abs(threshold - 1.7071) < 1 / 254


def test_a_binned_node_is_explained_by_the_search_that_split_it():
    X, y = make_regression(2_000, 3, noise=10, random_state=0)
    growth = replace(PRESETS["gradient"].growth, tree_method="hist")
    data = Dataset.learn(pd.DataFrame(X), pd.Series(y), "regression")
    for node in Node(tree := grow(data, growth, Limits(3))).walk():
        if node.split:
            search = NodeSearch(tree, node.index, data, growth)
            thresholds, gains = search.curve(search.winner)
            assert search.candidates[search.winner].split == node.split
            assert thresholds[gains.argmax()] == node.split.threshold
            assert gains.max() == pytest.approx(tree.gain[node.index])


def test_early_stopping_keeps_the_round_that_validates_best():
    X, y = make_regression(600, 4, noise=80, random_state=0)
    full = GradientBoostedRegressor(learning_rate=0.3, early_stopping_rounds=None)
    full.set_params(n_estimators=40).fit(X[:400], y[:400])
    errors = [np.mean((staged - y[400:]) ** 2) for staged in full.staged_predict(X[400:])]
    stopped = GradientBoostedRegressor(learning_rate=0.3)
    stopped.fit(X[:400], y[:400], validation=(X[400:], y[400:]))
    assert stopped.n_rounds_ == np.argmin(errors) + 1 < 30
    drawn = GradientBoostedRegressor(early_stopping_rounds=3).fit(X, y)
    assert drawn.trees_[0].size[0] == 540


@pytest.mark.parametrize("patience", [1, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_early_stopping_looks_no_further_than_its_patience(patience, seed):
    X, y = make_regression(260, 4, noise=60, random_state=seed)
    model = GradientBoostedRegressor(n_estimators=60, max_depth=2, early_stopping_rounds=None)
    stages = model.fit(X[:240], y[:240]).staged_predict(X[240:])
    errors = [np.mean((staged - y[240:]) ** 2) for staged in stages]
    best_so_far = [np.argmin(errors[: done + 1]) for done in range(60)]
    best = next((b for done, b in enumerate(best_so_far) if done - b >= patience), best_so_far[-1])
    model.set_params(early_stopping_rounds=patience)
    assert model.fit(X[:240], y[:240], validation=(X[240:], y[240:])).n_rounds_ == best + 1


@pytest.mark.parametrize("n_values", [1, 2], ids=["leaves", "stumps"])
def test_more_boosted_trees_than_are_finished_at_once(n_values):
    """With a ridge of 1, each round takes the same share of what is left of a group's mean."""
    x, y, n_rounds = np.arange(8) % n_values, np.array([-1.0, 2.0] * 4), MAX_WAITING_NODES + 50
    model = GradientBoostedRegressor(n_estimators=n_rounds, learning_rate=1e-4, init="zero")
    size, means = 8 / n_values, y if n_values == 2 else np.full(8, 0.5)
    expected = means * (1 - (1 - 1e-4 * size / (size + 1)) ** n_rounds)
    assert model.fit(x[:, None], y).predict(x[:, None]) == pytest.approx(expected)


def test_grouping_merges_the_categories_that_behave_alike():
    values = np.tile(list("abcdef"), 30)
    y = pd.Series(values).map(dict(zip("abcdef", "xyzxyz", strict=True)))
    model = C45Classifier(categories="grouped").fit(pd.DataFrame({"v": values}), y)
    assert Node(model.tree_).split.groups == (("a", "d"), ("b", "e"), ("c", "f"))
    assert model.get_n_leaves() == 3


@pytest.mark.parametrize(
    ("numeric", "cuts"), [("best_gain", [0.3815, 0.126]), ("class_means", [0.5349, 0.2165])]
)
def test_cutting_once_uses_the_textbooks_cuts_in_every_node(numeric, cuts):
    X, y = example("watermelon_3")
    X = X[["密度", "含糖率"]]
    model = ID3Classifier(numeric=numeric).fit(X, y)
    assert list(model.split_scores(X, y)["threshold"]) == cuts
    used = {
        (node.split.column.name, node.split.threshold)
        for node in Node(model.tree_).walk()
        if node.split
    }
    assert used == set(zip(X, cuts, strict=True))
    assert model.get_depth() == 2


@pytest.mark.parametrize("model", FAMILY, ids=repr)
def test_categories_gaps_and_unseen_values(model):
    is_classifier = hasattr(model, "predict_proba")
    X, y = random_table(0, CARTClassifier if is_classifier else CARTRegressor, n_rows=600, gaps=0.1)
    y = y > y.median() if is_classifier else y
    model = clone(model).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > (0.62 if is_classifier else 0.2)
    unseen, blank = X.assign(many="new"), X.assign(many=None)
    assert list(model.predict(unseen)) == list(model.predict(blank))
    assert np.isfinite(model.predict(pd.DataFrame([dict.fromkeys(X)])).astype(float)).all()
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_gradient_boosting_ignores_the_units_of_the_target_and_of_small_weights():
    X, y = make_regression(200, 3, noise=5, random_state=0)
    model = GradientBoostedRegressor(n_estimators=10, max_depth=3)
    expected = model.fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(X, y * 1e-9).predict(X) * 1e9, expected)
    np.testing.assert_allclose(model.fit(X, y, np.full(200, 1 / 200)).predict(X), expected)


@pytest.mark.parametrize(("n_classes", "expected"), [(10, (100, 0.1)), (40, (25, 0.4))])
def test_boosting_starts_with_at_most_a_thousand_trees(n_classes, expected):
    advice = Advice.of(pd.Series(np.arange(400) % n_classes), "classification")
    family = advice.config(PRESETS["gradient"]).family
    assert (family.rounds, family.learning_rate) == expected
