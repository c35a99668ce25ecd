"""The lines that say what a smaller tree costs, and when a tree is the wrong model."""

import numpy as np
import pandas as pd

from dtengine.study import alternatives
from tests.study.posing import fitted, pose


def features(n_rows=800):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(n_rows, 6))).add_prefix("x"), random


def note_on_boosting(frame):
    setup = pose(frame)
    study, fit = fitted(setup)
    return alternatives.boosting_note(setup, study, fit, alternatives.try_boosting(setup, study))


def test_boosting_is_named_for_a_sum_of_many_features_but_not_for_a_step_or_noise():
    X, random = features()
    noise = random.normal(0, 0.5, len(X))
    assert "Boosting does far better" in note_on_boosting(X.assign(y=X.sum(axis=1) + noise))
    assert "AUC" in note_on_boosting(X.assign(y=np.where(X.sum(axis=1) > 2, "yes", "no")))
    assert note_on_boosting(X.assign(y=3 * (X.x0 > 0) + noise)) == ""
    assert note_on_boosting(X.assign(y=np.where(noise > 0, "yes", "no"))) == ""


def test_a_trial_on_a_sample_is_scored_on_the_whole_test_set():
    X, _random = features()
    setup = pose(X.assign(y=X.sum(axis=1)))
    study, config = setup.study(), setup.config("gradient", rounds=20)
    on_sample, on_all = study.trial(config, 100), study.trial(config, 600)
    assert on_sample.rows.tolist() == study.test_rows.tolist()
    assert setup.metric.of(on_sample) > setup.metric.of(on_all)


def test_the_cost_of_a_smaller_tree_is_the_score_that_it_gets():
    X, random = features()
    frame = X.assign(y=X.x0 + X.x1 + random.normal(0, 0.1, len(X)))
    setup, smaller = pose(frame), pose(frame, max_leaves=12)
    study, fit = fitted(smaller)
    score = setup.metric.text(setup.metric.of(study.evaluate(fit)))
    cost = alternatives.cost_of_smaller_tree(setup, *fitted(setup))
    assert cost == f"RMSE with {fit.tree.n_leaves} leaves: {score}."
    assert alternatives.cost_of_smaller_tree(smaller, study, fit) == ""
