"""Calibration and budgets, judged on new rows from a source whose true rates are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    GradientBoostedClassifier,
    RandomForestClassifier,
    RuleSetClassifier,
)
from dtengine.learn.calibration import fit_calibration

TRUE = {"class_weight": "balanced", "calibrate": True}


def noisy(n_rows, intercept=-3.0, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 4))).add_prefix("x")
    is_rare = random.random(n_rows) < expit(intercept + 1.2 * X.x0 + 0.7 * X.x1 * X.x2)
    return X, pd.Series(np.where(is_rare, "rare", "common"))


def test_with_two_classes_it_is_logistic_regression_on_the_log_odds():
    random = np.random.default_rng(0)
    scores, weights = random.normal(size=20_000), random.integers(1, 4, 20_000)
    labels = 1 * (random.random(20_000) < expit(0.4 * scores - 2))
    estimates = np.column_stack([expit(-scores), expit(scores)])
    found = fit_calibration(estimates, labels, weights, floor=0).apply(estimates)[:, 1]
    reference = LogisticRegression(C=1e9, tol=1e-8).fit(scores[:, None], labels, weights)
    np.testing.assert_allclose(
        logit(found), reference.decision_function(scores[:, None]), atol=0.02
    )


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(n_estimators=40, **TRUE),
        GradientBoostedClassifier(n_estimators=40, **TRUE),
        GradientBoostedClassifier(n_estimators=40, learning_rate=0.3, calibrate=True),
        BoostedC45Classifier(trials=5, **TRUE),
        RuleSetClassifier(**TRUE),
        CARTClassifier(max_depth=3, **TRUE),
    ],
    ids=repr,
)
def test_the_mean_probability_on_new_rows_is_their_rate(model):
    (X, y), (X_new, y_new) = noisy(1_500), noisy(20_000, seed=1)
    rate = (y_new == "rare").mean()
    chance = np.sqrt(rate * (1 - rate) / len(y))
    found = model.fit(X, y).predict_proba(X_new)[:, 1].mean()
    assert found == pytest.approx(rate, abs=rate / 10 + chance)


@pytest.mark.parametrize("kind", [RandomForestClassifier, GradientBoostedClassifier])
def test_a_class_of_eight_rows_among_three_keeps_its_rate(kind):
    X, _y = noisy(800)
    y = np.where(X.x3 + X.x0 > 0, "high", "low")
    y[::100] = "tiny"
    model = kind(n_estimators=40, **TRUE).fit(X, y)
    assert model.predict_proba(noisy(10_000, seed=1)[0])[:, 2].mean() == pytest.approx(
        0.01, rel=0.2
    )


def test_a_leaf_gives_the_rate_among_its_rows_and_keeps_the_balanced_tree():
    X, y = noisy(1_000)
    true = CARTClassifier(max_depth=3, **TRUE).fit(X, y)
    weighted = CARTClassifier(max_depth=3, class_weight="balanced").fit(X, y)
    rates = (y == "rare").groupby(true.apply(X)).transform("mean")
    np.testing.assert_allclose(true.predict_proba(X)[:, 1], rates, atol=1e-12)
    assert true.apply(X).tolist() == weighted.apply(X).tolist()
    assert true.predict(X).tolist() == weighted.predict(X).tolist()
    assert ((true.predict(X) == "rare") == (rates > (y == "rare").mean())).all()
    assert weighted.predict_proba(X)[:, 1].mean() > 3 * rates.mean()  # as in scikit-learn


@pytest.mark.parametrize("class_weight", [None, "balanced", {"rare": 3}])
def test_a_cost_is_that_of_a_real_row_whatever_the_class_weights(class_weight):
    X, y = noisy(1_000)
    costs = {("rare", "common"): 4}
    model = CARTClassifier(max_depth=4, class_weight=class_weight, calibrate=True, costs=costs)
    rates = model.fit(X, y).predict_proba(X)[:, 1]
    is_clear = abs(rates - 1 / 5) > 1e-6
    assert ((model.predict(X) == "rare") == (rates > 1 / 5))[is_clear].all()


@pytest.mark.parametrize(
    "kind", [GradientBoostedClassifier, RandomForestClassifier, BoostedC45Classifier]
)
def test_a_budget_holds_on_new_rows(kind):
    X, y = noisy(1_500)
    flagged = kind(budget=0.1).fit(X, y).predict(noisy(20_000, seed=1)[0]) == "rare"
    assert flagged.mean() == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(max_depth=4, **TRUE),
        C45Classifier(max_depth=4, **TRUE),
        RandomForestClassifier(n_estimators=8, **TRUE),
        BoostedC45Classifier(trials=3, **TRUE),
        GradientBoostedClassifier(n_estimators=8, **TRUE),
    ],
    ids=lambda model: type(model).__name__,
)
def test_shap_values_add_up_to_the_calibrated_probability(model, n_classes):
    X, y = noisy(400, -2)
    y = y.mask((X.x3 > 1) & (n_classes == 3), "third")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1).assign(constant=1.0)
    values = model.fit(X, y).shap_values(X)
    totals, expected = model.expected_value_ + values.sum(axis=1), model.predict_proba(X)
    if isinstance(model, GradientBoostedClassifier) and n_classes == 2:
        totals = expit(totals)
    elif isinstance(model, GradientBoostedClassifier):
        totals = np.exp(totals) / np.exp(totals).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(totals, expected, atol=1e-9)
    assert not values[:, -1].any()


def test_a_waterfall_in_log_odds_names_the_probability_at_each_end():
    X, y = noisy(400, -1)
    model = GradientBoostedClassifier(n_estimators=8, **TRUE).fit(X, y)
    explanation = model.explain(X.iloc[0])
    first, *_steps, last = explanation.plot().layout.yaxis.ticktext
    for name, probability in (
        (first, expit(explanation.expected_value)),
        (last, explanation.probabilities[explanation.prediction]),
    ):
        shown = float(name.split("probability ")[1].rstrip("%)"))
        assert shown == pytest.approx(100 * probability, abs=0.06)
