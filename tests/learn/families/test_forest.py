import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.datasets import make_classification

from dtengine import (
    BoostedC45Classifier,
    CARTClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.dataset import Dataset
from dtengine.learn.families import forest
from dtengine.learn.grow.grower import grow
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Limits
from dtengine.learn.trainer import Trainer
from dtengine.model.nodes import Node
from dtengine.runtime import threads
from tests.random_tables import random_table, shape_of


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("seed", range(6))
def test_a_tree_grown_with_others_is_the_one_grown_alone_and_explained(seed, task):
    config = PRESETS["forest"].config(task).with_values({"trees": 4, "max_features": 2})
    trainer = Trainer(Dataset.learn(*random_table(seed), task), config.growth, seed=seed)
    model = config.family.learn(trainer, config.pruning)
    for index, tree in enumerate(model.members):
        rows = config.family.member_rows(trainer, model, index)
        growth = config.family.member_growth(trainer, index)
        alone = grow(rows, growth, Limits(min_split=2))
        assert shape_of(tree) == shape_of(alone)
        assert [n.splits for n in Node(tree).walk()] == [n.splits for n in Node(alone).walk()]
        for node in [node for node in Node(tree).walk() if node.split][:5]:
            search = NodeSearch(tree, node.index, rows, growth)
            assert search.candidates[search.winner].split == node.split
            assert sum(o.status not in ("not offered", "one value") for o in search.candidates) <= 2


def test_a_seed_gives_one_forest_however_the_work_is_shared(monkeypatch):
    X, y = random_table(1, n_rows=300, gaps=0.1)
    found = []
    for n_threads, together in ("1", 25), ("4", 3):
        monkeypatch.setenv("DTENGINE_THREADS", n_threads)
        monkeypatch.setattr(forest, "MAX_TOGETHER", together)
        monkeypatch.setattr(threads, "WORTH_THREADS", 1)
        monkeypatch.setattr(threads, "WORTH_PARTS", 1)
        found.append(RandomForestClassifier(n_estimators=10).fit(X, y).export_text())
    other = RandomForestClassifier(n_estimators=10, random_state=1).fit(X, y).export_text()
    assert found[0] == found[1] != other


def test_samples_and_columns_are_drawn_evenly():
    X, y = make_classification(400, 9, random_state=0)
    draws = forest.draw_rows(
        Dataset.learn(pd.DataFrame(X), pd.Series(y), "classification"), 0, range(200)
    )
    assert (draws.sum(axis=1) == 400).all()
    assert (draws == 0).mean() == pytest.approx(np.exp(-1), abs=0.005)
    model = RandomForestClassifier(n_estimators=900, max_depth=1, max_features=1).fit(X, y)
    roots = np.bincount([tree.columns_of(0)[0] for tree in model.trees_])
    assert (abs(roots - 100) < 35).all()


def test_the_out_of_bag_score_is_that_of_the_trees_that_lack_each_row():
    X, y = random_table(2, n_rows=80, gaps=0.1)
    model = RandomForestRegressor(n_estimators=30).fit(X, y)
    is_out = forest.draw_rows(Dataset.learn(X, y, "regression"), 0, range(30)) == 0
    answers = np.array([tree.predict(model._encode(X)) for tree in model.trees_])
    assert model.predict(X) == pytest.approx(answers.mean(axis=0))
    errors = (answers * is_out).sum(axis=0) / is_out.sum(axis=0) - y
    copy = pickle.loads(pickle.dumps(model))
    assert copy._unscored is None
    assert (
        copy.oob_score_ == model.oob_score_ == pytest.approx(1 - (errors**2).mean() / y.var(ddof=0))
    )


def test_it_is_as_accurate_as_scikit_learns_and_finds_the_columns_that_matter():
    X, y = make_classification(
        3_000, 10, n_informative=4, n_redundant=0, shuffle=False, random_state=0
    )
    train, test = (X[::3], y[::3]), (X[1::3], y[1::3])
    ours, theirs = RandomForestClassifier(), ensemble.RandomForestClassifier(random_state=0)
    score = ours.fit(*train).score(*test)
    assert score == pytest.approx(theirs.fit(*train).score(*test), abs=0.015)
    assert score > CARTClassifier().fit(*train).score(*test)
    rises = ours.oob_importances(*train)
    assert rises[:4].min() > 0.02 > abs(rises[4:]).max()


def test_balanced_classes_find_the_rare_one():
    X, y = make_classification(6_000, 8, weights=[0.93], class_sep=0.7, random_state=0)
    plain, balanced = (
        RandomForestClassifier(class_weight=weights).fit(X[:3_000], y[:3_000])
        for weights in (None, "balanced")
    )
    rare = X[3_000:][y[3_000:] == 1]
    assert balanced.predict(rare).mean() > plain.predict(rare).mean() + 0.15


@pytest.mark.parametrize("shares", [(0.99, 0.01), (0.92, 0.08), (0.8, 0.17, 0.03)])
@pytest.mark.parametrize("estimator", [RandomForestClassifier, BoostedC45Classifier])
def test_balanced_classes_keep_their_true_rates(estimator, shares):
    """The columns say nothing, so every row's chances are the classes' shares."""
    X = np.random.default_rng(0).normal(size=(8_000, 4))
    y = np.repeat(np.arange(len(shares)), np.multiply(shares, 6_000).round().astype(int))
    model = estimator(class_weight="balanced").fit(X[:6_000], y)
    rates = model.model_.target.probabilities(model.predict_proba(X[6_000:])).mean(axis=0)
    assert rates == pytest.approx(shares, rel=0.2)


def test_a_class_of_one_row_does_not_thin_out_the_others():
    X = np.random.default_rng(0).normal(size=(2_000, 3))
    y = np.append(2, (X[1:, 0] * X[1:, 1] > 0).astype(int))
    model = RandomForestClassifier(class_weight="balanced").fit(X[:1_000], y[:1_000])
    assert model.score(X[1_000:], y[1_000:]) > 0.9


def test_a_budget_holds_on_new_rows():
    X, y = make_classification(4_000, 8, weights=[0.85], class_sep=0.5, flip_y=0.1, random_state=0)
    model = RandomForestClassifier(budget=0.1).fit(X[:2_000], y[:2_000])
    assert model.predict(X[2_000:]).mean() == pytest.approx(0.1, abs=0.025)
