"""Prediction intervals, judged on new rows from sources whose noise is known."""

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTRegressor, DataError, DriftWarning, GradientBoostedRegressor
from dtengine.estimators import ESTIMATORS
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.row_path import explain_row, interval_text
from dtengine.export.scored import read_for_model, scored_table
from tests.export import running

REGRESSORS = [kind for kind in ESTIMATORS if kind.task == "regression"]


def prices(n_rows, seed):
    """Errors are skewed, grow with the price, and are larger in one town."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"area": random.uniform(0, 3, n_rows).round(3)})
    X["town"] = random.choice(["Leeds", "York"], n_rows)
    is_york = X.town == "York"
    noise = np.where(is_york, 0.5, 0.1) * random.normal(size=n_rows)
    return X, 100 * np.exp(X.area / 2 + 0.3 * is_york + noise)


def small(kind, **more):
    sizes = {"n_estimators": 100, "cp": "cv"}
    return kind(**{name: sizes[name] for name in sizes.keys() & kind().get_params().keys()}, **more)


@pytest.mark.parametrize("kind", REGRESSORS)
def test_nine_in_ten_new_values_lie_inside_among_low_and_high_predictions(kind):
    model, (X, y) = small(kind, coverage=0.9).fit(*prices(2_000, 0)), prices(10_000, 1)
    (low, high), predicted = model.predict_interval(X).T, model.predict(X)
    is_inside = (low <= y) & (y <= high)
    assert 0.88 <= is_inside.mean() <= 0.93
    for part in predicted <= np.median(predicted), predicted > np.median(predicted):
        assert 0.86 <= is_inside[part].mean() <= 0.95
    assert ((low >= 0) & (low <= predicted) & (predicted <= high)).all()
    is_york = X.town == "York"
    assert (high - predicted)[is_york].mean() > 1.2 * (predicted - low)[is_york].mean()
    assert ((high - low) / predicted)[is_york].mean() > 2 * ((high - low) / predicted)[
        ~is_york
    ].mean()


def test_normal_errors_give_the_textbooks_interval():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.integers(0, 2, 8_000)})
    model = CARTRegressor(coverage=0.95).fit(X, 10 * X.x + random.normal(size=8_000))
    found = model.predict_interval(pd.DataFrame({"x": [0, 1]}))
    np.testing.assert_allclose(found, [[-1.96, 1.96], [8.04, 11.96]], atol=0.12)


def test_a_model_says_why_it_has_no_intervals():
    X, y = prices(18, 0)
    with pytest.raises(ValueError, match="Fit it with coverage"):
        CARTRegressor().fit(X, y).predict_interval(X)
    with pytest.raises(DataError, match="at least 19 held-out rows"):
        CARTRegressor(coverage=0.9).fit(X, y)


def test_a_target_that_is_predicted_exactly_has_intervals_of_no_width():
    X = pd.DataFrame({"x": np.arange(400) % 4})
    found = CARTRegressor(coverage=0.9).fit(X, X.x * 2.0).predict_interval(X)
    assert found.tolist() == [[2.0 * x] * 2 for x in X.x]


@pytest.mark.parametrize(
    "model",
    [
        CARTRegressor(max_depth=4, coverage=0.8),
        CARTRegressor(max_depth=4, missing="fractional", coverage=0.8),
        CARTRegressor(max_depth=0, coverage=0.8),
        GradientBoostedRegressor(n_estimators=10, learning_rate=0.3, max_depth=2, coverage=0.8),
    ],
    ids=repr,
)
def test_every_export_gives_the_same_intervals(model):
    X, y = prices(1_000, 0)
    model.fit(X, y)
    assert (model.model_.target.intervals.scale is None) == (model.max_depth == 0)
    X = running.with_missing(X[:60])
    expected, names = model.predict_interval(X), ["prediction_low", "prediction_high"]
    scored = scored_table(model.model_, read_for_model(model.model_, X.to_csv(), "new.csv"))
    for found in (
        from_json(to_json(model)).predict_interval(X),
        running.exported(model)["predict_interval_rows"](X.to_dict("records")),
        running.ask_sqlite(model, X)[names],
        running.ask_duckdb(model, X)[names],
        scored[names],
    ):
        np.testing.assert_allclose(np.array(found, float), expected, rtol=1e-9)


def test_a_row_with_a_missing_value_is_told_of_it():
    model = CARTRegressor(max_depth=4, coverage=0.9).fit(*prices(500, 0)).model_
    whole, partial = (explain_row(model, {"area": area, "town": "York"}) for area in (1, None))
    assert interval_text(model, whole).startswith("For 90% of rows like this one")
    assert "allows for this row's missing values" in interval_text(model, partial)


@pytest.mark.parametrize("kind", REGRESSORS)
def test_the_intervals_hold_for_rows_that_lack_what_every_training_row_had(kind):
    def houses(n_rows, seed):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["area", "age", "noise"])
        X["town"] = random.choice(["Leeds", "York"], n_rows)
        return X, 4 * X.area - 2 * X.age + 3 * (X.town == "York") + random.normal(size=n_rows)

    model, (X, y) = small(kind, coverage=0.9).fit(*houses(1_000, 0)), houses(3_000, 1)
    for lacking in ["area"], ["age"], ["town"], ["area", "town"], list(X):
        blanked = X.mask(pd.DataFrame({name: name in lacking for name in X}, X.index))
        with pytest.warns(DriftWarning, match="is missing"):
            low, high = model.predict_interval(blanked).T
        assert 0.85 <= y.between(low, high).mean() <= 0.98
