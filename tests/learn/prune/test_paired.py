"""Choosing a tree's size by its differences from the best tree on the same rows."""

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTRegressor
from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.paired import differences_from
from dtengine.learn.prune.risks import ERROR
from tests.study.posing import fitted, pose


def test_the_differences_are_those_of_each_subtrees_own_predictions():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(120), "w": random.uniform(1, 5, 120)})
    frame["y"] = np.sin(6 * frame.x) + random.normal(0, 0.3, 120)
    data = Dataset.learn(frame[["x"]], frame.y, "regression", frame.w)
    halves = np.arange(60), np.arange(60, 120)
    folds = [
        (CARTRegressor().fit(data.X[seen], frame.y[seen], frame.w[seen]).tree_, data.take(unseen))
        for seen, unseen in (halves, halves[::-1])
    ]
    alphas = np.array([0, 0.001, 0.01, 0.1, 10])

    def errors(alpha):
        subtrees = (Complexities.by_risk(t).prune(alpha * t.weight[0]) for t, _rows in folds)
        pairs = zip(subtrees, folds, strict=True)
        return np.abs(np.concatenate([t.predict(rows.X) - rows.outcome for t, (_, rows) in pairs]))

    shares = np.concatenate([rows.weight for _tree, rows in folds]) / frame.w.sum()
    found = differences_from(2, folds, alphas, ERROR)
    for measure, power in enumerate([2, 1]):
        by_row = np.array([errors(alpha) ** power - errors(alphas[2]) ** power for alpha in alphas])
        mean = by_row @ shares
        np.testing.assert_allclose(found.mean[measure], mean, atol=1e-9)
        error = np.sqrt((by_row - mean[:, None]) ** 2 @ shares**2)
        np.testing.assert_allclose(found.standard_error[measure], error, atol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_a_skewed_target_does_as_well_as_with_eight_leaves(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"last_year": random.lognormal(8, 2, 300)})
    frame["y"] = frame.last_year * random.normal(1.05, 0.05, 300)

    def test_error(**settings):
        setup = pose(frame, **settings)
        study, fit = fitted(setup)
        return setup.metric.of(study.evaluate(fit))

    assert test_error() <= 1.02 * test_error(max_leaves=8)


def test_skewed_noise_gives_one_leaf():
    def n_leaves(seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(300, 3)), columns=list("abc"))
        return fitted(pose(frame.assign(y=random.lognormal(0, 1.5, 300))))[1].model.n_leaves

    assert [n_leaves(seed) for seed in range(10)].count(1) >= 9


def test_examples_and_python_keep_the_textbooks_rule():
    frame = pd.DataFrame({"x": np.arange(60.0), "y": np.arange(60.0) ** 2})
    assert pose(frame).config().pruning.cv_rule == "paired"
    assert pose(frame, is_example=True).config().pruning.cv_rule == "one_se"
    assert CARTRegressor(cp="cv").cv_rule == "one_se"


def test_a_weak_effect_among_many_noise_features_is_kept_more_often():
    def has_splits(seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(600, 20))).add_prefix("x")
        chance = 1 / (1 + np.exp(2 - 0.6 * frame.iloc[:, :4].sum(axis=1)))
        frame["y"] = np.where(random.random(600) < chance, "yes", "no")
        setup = pose(frame, scoring="none")
        study, rules = setup.study(), ("paired", "one_se")
        return [len(study.fit(setup.config(cv_rule=rule)).tree) > 1 for rule in rules]

    paired, one_se = np.array([has_splits(seed) for seed in range(8)]).T
    assert (paired >= one_se).all() and paired.sum() > one_se.sum()
