"""A feature with many categories does not win by chance, and one that matters is still found."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from dtengine import (
    CARTClassifier,
    CARTRegressor,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    RandomForestClassifier,
)
from dtengine.evaluate.stability import stabilities_of
from dtengine.explain.notation import PLAIN
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.explain.working.arithmetic import candidate_working
from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.records import MARGIN
from dtengine.learn.presets import PRESETS
from dtengine.model.models import columns_read
from dtengine.model.nodes import Node
from tests.random_tables import shape_of
from tests.study.posing import fitted, pose

SINGLE_TREES = [name for name, each in PRESETS.items() if "tree" in each.family.views]


def offices(n_offices, effect=0.0, n_rows=1_000, task="classification"):
    """`effect` is the standard deviation of what an office adds, beside 1 for `x` and for noise."""
    rng = np.random.default_rng(n_offices)
    office, x = rng.integers(n_offices, size=n_rows), rng.normal(size=n_rows)
    y = x + effect * rng.normal(size=n_offices)[office] + rng.normal(size=n_rows)
    frame = pd.DataFrame({"office": [f"o{each}" for each in office], "x": x})
    frame["z"] = rng.normal(size=n_rows)
    return frame.assign(y=np.where(y > 0, "yes", "no") if task == "classification" else y)


def kept_by_every_sign(categories, outcomes, weights):
    """The definition: try every way to give the rows' residuals a sign."""
    residuals = weights[:, None] * (outcomes - np.average(outcomes, axis=0, weights=weights))
    members = pd.get_dummies(categories).to_numpy(float)
    signs = np.array([*product([1, -1], repeat=len(weights))])
    sums = np.einsum("sr,rc,rk->sck", signs, members, residuals)
    decreases = (sums**2).sum(axis=2) @ (1 / (weights @ members))
    return max(0, 1 - (decreases.mean() + MARGIN * decreases.std()) / decreases[0])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_correction_is_that_of_every_random_sign(n_classes, seed):
    rng = np.random.default_rng(seed)
    codes = np.array([0] * 5 + [1] * 5 + [2] * 3 + [3])
    y = codes % n_classes if n_classes else codes % 2 + rng.normal(size=14) / 5
    weights = rng.uniform(1, 2, 14)
    # Ten more categories make the feature a corrected one, and `far` keeps them out of the node.
    X = pd.DataFrame({"far": [0] * 14 + [1] * 40, "office": [*codes, *[*range(4, 14)] * 4]})
    X["office"] = X.office.map("o{}".format)
    all_y, all_weights = np.append(y, [9] * 40), np.append(weights, [1] * 40)
    kind = CARTClassifier if n_classes else CARTRegressor
    model = kind(category_correction=True).fit(X, all_y, all_weights)
    scores = model.split_scores(X, all_y, 1, all_weights).loc["office"]
    outcomes = np.eye(n_classes)[y] if n_classes else y[:, None]
    kept = kept_by_every_sign(codes, outcomes, weights)
    assert 0 < kept < 1 and scores.kept_share == pytest.approx(kept)
    plain = scores.gini_decrease if n_classes else scores.error_decrease
    assert scores.score == pytest.approx(kept * plain)


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
@pytest.mark.parametrize("n_missing", [0, 3])
def test_boosting_corrects_by_every_random_sign_of_the_rows_with_a_value(tree_method, n_missing):
    rng = np.random.default_rng(n_missing)
    codes = np.array([0] * 3 + [1] * 3 + [*range(2, 11)])
    y = np.append(np.select([codes == 0, codes == 1], [4, -4]), [9] * n_missing)
    y, weights = y + rng.normal(size=len(y)) / 5, rng.uniform(1, 2, len(y))
    X = pd.DataFrame({"office": [*map("o{}".format, codes), *[None] * n_missing]})
    model = GradientBoostedRegressor(n_estimators=1, reg_lambda=0, tree_method=tree_method)
    data = Dataset.learn(X, pd.Series(y), "regression", weights)
    search = NodeSearch(model.fit(X, y, weights).model_.trees[0], 0, data, model._config.growth)
    kept = kept_by_every_sign(codes, y[:15, None], weights[:15])
    assert 0 < kept < 1 and search.kept_share(0) == pytest.approx(kept)


@pytest.mark.parametrize("algorithm", SINGLE_TREES)
def test_the_first_tree_passes_over_noise_and_finds_an_effect(algorithm):
    task = PRESETS[algorithm].tasks[-1]
    for n_offices, effect, root in (20, 0, "x"), (300, 0, "x"), (20, 3, "office"):
        setup = pose(offices(n_offices, effect, task=task), algorithm=algorithm, max_depth=1)
        assert "office" in setup.problem.columns
        split = Node(fitted(setup)[1].trainer.grown()).split
        is_expected = split and split.column.name == root
        # A linear function of x leaves nothing for a split to do.
        assert is_expected or (algorithm, root) == ("linear", "x")
        assert (bool(split) and split.column.name == "office") == (root == "office")


@pytest.mark.parametrize("kind", [RandomForestClassifier, GradientBoostedClassifier])
def test_an_ensemble_loses_little_to_noise_and_gains_from_an_effect(kind):
    def gain_in_auc(frame, **settings):
        train, test, areas = frame[::2], frame[1::2], []
        for columns in ["x", "z"], ["x", "z", "office"]:
            model = kind(n_estimators=40, max_depth=4, random_state=0, **settings)
            model.fit(train[columns], train.y)
            areas.append(roc_auc_score(test.y, model.predict_proba(test[columns])[:, 1]))
        return areas[1] - areas[0]

    noise = [offices(count) for count in (20, 100, 1_000)]
    assert np.mean([*map(gain_in_auc, noise)]) > -0.01
    assert gain_in_auc(noise[1], category_correction=False) < -0.03
    assert gain_in_auc(offices(50, effect=1.5)) > 0.1


def test_a_feature_with_few_categories_is_left_alone():
    frame = offices(10, effect=0.3, n_rows=200)
    X, y = frame.drop(columns="y"), frame.y
    trees = (CARTClassifier(category_correction=on).fit(X, y).tree_ for on in (True, False))
    assert shape_of(next(trees)) == shape_of(next(trees))


def test_a_forest_spends_no_draw_on_a_feature_that_is_ruled_out():
    frame = offices(1_000)
    forest = RandomForestClassifier(n_estimators=20, max_features=1, max_depth=1, random_state=0)
    forest.fit(frame[["office", "x"]], frame.y)
    assert all(tree.n_leaves == 2 for tree in forest.trees_)


def test_it_is_no_surrogate():
    frame = offices(300).assign(x=lambda frame: frame.x.mask(frame.z > 1))
    model = CARTClassifier(category_correction=True, max_depth=1).fit(
        frame[["office", "x"]], frame.y
    )
    assert columns_read(model.tree_) == [1]


def test_duplicate_rows_and_resamples_are_no_evidence():
    frame = offices(100, n_rows=250)
    _study, fit = fitted(pose(pd.concat([frame] * 4, ignore_index=True)))
    assert fit.search(Node(fit.tree)).scores().status["office"] == "within chance"
    _study, fit = fitted(pose(frame))
    [root] = stabilities_of([Node(fit.tree)], fit.trainer.data, fit.trainer.growth, 0)
    assert root.share > 0.9


def test_counts_are_corrected_as_the_rows_that_they_stand_for():
    rows = offices(20, effect=0.5)[["office", "y"]]
    counted = rows.value_counts().reset_index()
    model = GradientBoostedClassifier(n_estimators=3)
    expected = model.fit(rows[["office"]], rows.y).predict_proba(rows[["office"]])
    model.fit(counted[["office"]], counted.y, counted["count"])
    assert np.ptp(expected[:, 0]) > 0.01
    np.testing.assert_allclose(model.predict_proba(rows[["office"]]), expected)


def test_the_arithmetic_shows_the_correction():
    _study, fit = fitted(pose(offices(20, effect=3)))
    search = fit.search(root := Node(fit.tree))
    best = search.candidates[0]
    [lines] = (
        each for title, each in candidate_working(search, best, PLAIN).items() if "20" in title
    )
    decrease, mean, deviation, kept, score = (float(line.split(" = ")[-1]) for line in lines)
    assert kept == pytest.approx(1 - (mean + MARGIN * deviation) / decrease, abs=1e-3)
    assert score == pytest.approx(kept * best.table.gini_decrease, abs=1e-3)
    assert f"corrected Gini decrease, {best.score:.3f}"[:-1] in fit.why(root)


def test_a_leaf_says_that_only_chance_spoke_for_a_split():
    _study, fit = fitted(pose(offices(300)[["office", "y"]]))
    assert "by chance" in fit.why(Node(fit.tree))


@pytest.mark.parametrize(
    ("n_pairs", "count", "beats_chance"),
    [(0, 1, False), (2, 1, False), (3, 1, True), (0, 30, True)],
)
@pytest.mark.parametrize("tree_method", ["auto", "hist"])
def test_boosting_skips_an_id_only_where_it_cannot_beat_chance(
    tree_method, n_pairs, count, beats_chance
):
    """k pairs of equal residuals are √k deviations above chance, and the margin is 1.5."""
    ids = np.arange(200)
    ids[: 2 * n_pairs] //= 2
    X = pd.DataFrame({"id": [f"n{each}" for each in ids]})
    y, weights = np.where(np.arange(200) < 6, 9.0, 0.0), np.full(200, count)
    exact, prepared = (
        GradientBoostedRegressor(n_estimators=2, tree_method=method).fit(X, y, weights)
        for method in ("exact", tree_method)
    )
    assert (prepared.get_n_leaves() > 2) == beats_chance
    np.testing.assert_allclose(prepared.predict(X), exact.predict(X))
