"""Scorecards find planted lines, and what they print is the model."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from dtengine import DataError, ScorecardClassifier, ScorecardRegressor
from dtengine.learn.scorecard.round_numbers import roundest
from tests.reference_tables import example


def churn(n_rows=4_000, seed=0):
    """The features, the classes, and each row's true probability."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "contract": random.choice(["monthly", "yearly", "biennial"], n_rows),
            "income": np.where(random.random(n_rows) < 0.2, np.nan, random.normal(50, 9, n_rows)),
            "tenure": random.integers(0, 72, n_rows),
            "age": random.uniform(18, 80, n_rows),
            "noise": random.normal(size=n_rows),
        }
    )
    log_odds = -2.5 + 1.5 * (X.contract == "monthly") + 1.5 * X.income.isna()
    log_odds += 2.5 * (X.age > 65) - 0.08 * X.tenure.clip(upper=24)
    truth = 1 / (1 + np.exp(-log_odds))
    return X, np.where(random.random(n_rows) < truth, "yes", "no"), truth


def times_met(text, X):
    """Reads a printed line as a person would."""
    if text == "Starting points":
        return np.ones(len(X))
    for joint in ", if ", " and ":
        if joint in text:
            return np.prod([times_met(part, X) for part in text.split(joint)], axis=0)
    if found := re.fullmatch(r"for each (\S+) of (\w+) (above|below) (\S+), \w+ to (\S+)", text):
        unit, start, end = (float(found[at]) for at in (1, 4, 5))
        assert (end > start) == (found[3] == "above")
        values = X[found[2]].clip(*sorted([start, end]))
        return (abs(values - start) / unit).fillna(0).to_numpy()
    name, sign, value = text.split(" ", 2)
    if sign == "is":
        return X[name].isna().to_numpy()
    if sign in ("=", "in"):
        return X[name].isin(value.strip("{}").split(", ")).to_numpy()
    compare = {"≤": X[name].le, "<": X[name].lt, ">": X[name].gt, "≥": X[name].ge}[sign]
    return compare(float(value)).to_numpy()


def totals_by_hand(model, X):
    card = model.points_
    if printed := re.search(r"counts as a typical one: (.*?)\.(?: |$)", model.export_text(), re.M):
        for name, value in (each.split(" = ") for each in printed[1].split(", ")):
            X = X.fillna({name: float(value) if X[name].dtype.kind in "if" else value})
    met = np.column_stack([times_met(text, X) for text in card.condition]).astype(float)
    return met @ card.filter(like="points").to_numpy()


def test_the_planted_lines_are_found_with_round_numbers():
    X, y, truth = churn()
    model = ScorecardClassifier().fit(X, y)
    points = model.points_.set_index("condition").points
    for line in "contract = monthly", "income is missing":
        assert points[line] == pytest.approx(20 * 1.5 / np.log(2), abs=9)
    assert re.fullmatch(r"age > (65|65\.[12]|64\.[89])", points[1:].idxmax())
    assert points.dtype.kind == "i"
    assert model.n_terms_ == len(points) - 1 <= 6
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.02


@pytest.mark.parametrize("settings", [{}, {"class_weight": "balanced", "calibrate": True}])
def test_adding_the_printed_points_gives_the_probability(settings):
    X, y, _ = churn(1_500)
    model = ScorecardClassifier(n_terms=15, **settings).fit(X, y)
    new = churn(300, seed=1)[0]
    new = new.assign(age=new.age * 3 - 100).mask(np.random.default_rng(2).random(new.shape) < 0.1)
    expected = 1 / (1 + 2 ** (-totals_by_hand(model, new)[:, 0] / 20))
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], expected, atol=1e-12)


def test_adding_the_printed_points_gives_a_number_or_three_probabilities():
    X, y = example("penguins")
    model = ScorecardClassifier().fit(X, y)
    odds = 2 ** (totals_by_hand(model, X) / 20)
    np.testing.assert_allclose(model.predict_proba(X), odds / odds.sum(axis=1)[:, None])
    X, _, truth = churn(800)
    model = ScorecardRegressor(n_terms=12).fit(X, 1_000 * truth)
    np.testing.assert_allclose(model.predict(X), totals_by_hand(model, X)[:, 0])


def test_the_points_are_those_of_logistic_regression_on_the_lines():
    X, y, _ = churn()
    model = ScorecardClassifier(n_terms=6, slopes=False).fit(X, y)
    met = np.column_stack([times_met(text, X) for text in model.points_.condition[1:]])
    reference = LogisticRegression(C=2, tol=1e-8).fit(met, y)
    expected = np.append(reference.intercept_, reference.coef_) * 20 / np.log(2)
    np.testing.assert_allclose(model.points_.points, expected, atol=1.2)


def test_a_value_that_training_never_lacked_counts_as_the_median_or_the_commonest():
    X = pd.DataFrame({"rooms": [1, 2, 3, 3, 3, 4, 9] * 30, "town": [*"aaabc"] * 42})
    model = ScorecardRegressor().fit(X, 100 + 25 * X.rooms + 40 * (X.town == "a"))
    assert model.typical_values_ == {"rooms": 3, "town": "a"}
    new = pd.DataFrame({"rooms": [None, 9, None], "town": ["b", None, None]})
    assert model.predict(new).tolist() == [100 + 75, 100 + 225 + 40, 100 + 75 + 40]


def test_a_value_that_training_often_lacked_keeps_what_was_learned_about_it():
    X, y, _ = churn()
    assert "income" not in ScorecardClassifier().fit(X, y).typical_values_


def test_an_exact_relation_is_printed_exactly():
    X = pd.DataFrame({"rooms": np.arange(200) % 10, "lift": np.arange(200) % 7 == 0})
    model = ScorecardRegressor().fit(X, 100 + 25 * X.rooms + 40 * X.lift)
    assert sorted(abs(model.points_.points[1:])) == [25, 40]
    assert model.predict(pd.DataFrame({"rooms": [3, 50, -5], "lift": True})).tolist() == [
        215,
        365,
        140,
    ]


def test_a_slope_has_round_ends_inside_the_range_of_a_small_table():
    x = np.random.default_rng(0).normal(size=80)
    [line] = ScorecardRegressor(n_terms=1).fit(x[:, None], 3 * x).model_.lines
    low, high = line.term.slope.bounds
    assert x.min() <= low == round(low, 3) and x.max() >= high == round(high, 3)


def test_class_weights_move_only_the_cutoff():
    X, y, _ = churn(1_500)
    plain = ScorecardClassifier().fit(X, y)
    for calibrate in False, True:
        balanced = ScorecardClassifier(class_weight="balanced", calibrate=calibrate).fit(X, y)
        pd.testing.assert_frame_equal(balanced.points_, plain.points_)
        probability = balanced.predict_proba(X)[:, 1]
        assert probability.mean() == pytest.approx((y == "yes").mean(), abs=0.004)
        assert ((balanced.predict(X) == "yes") == (probability > (y == "yes").mean())).all()
    flagged = ScorecardClassifier(budget=0.1).fit(X, y).predict(X) == "yes"
    assert 0.06 < flagged.mean() <= 0.1


def test_a_plain_card_has_only_single_conditions():
    X, y, _ = churn(1_000)
    lines = ScorecardClassifier(n_terms=15, slopes=False, pairs=False).fit(X, y).points_.condition
    assert len(lines) > 10
    assert not lines.str.contains("for each| and ").any()


def test_a_line_within_a_condition_is_found():
    X = churn(2_000)[0]
    y = 5.0 * (X.contract == "monthly") * (1 + (X.age > 40)) + X.noise / 10
    lines = ScorecardRegressor().fit(X.drop(columns="noise"), y).points_.condition
    assert lines[1:].str.fullmatch("(age [≤>] 40 and )?contract = monthly").tolist() == [True] * 2


@pytest.mark.parametrize("seed", range(3))
def test_a_feature_of_many_categories_does_not_win_by_chance(seed):
    X, y, _ = churn(3_000, seed)
    X["branch"] = np.random.default_rng(seed + 9).integers(300, size=len(X)).astype(str)
    lines = ScorecardClassifier(n_terms=8).fit(X, y).points_.condition
    assert not lines.str.contains("branch in").any()


def test_pure_noise_gives_only_starting_points():
    X, y, _ = churn(1_000)
    model = ScorecardClassifier().fit(X, np.random.default_rng(5).permutation(y))
    assert model.n_terms_ == 0
    assert model.predict_proba(X)[0, 1] == pytest.approx((y == "yes").mean(), abs=0.003)


def test_a_count_is_worth_that_many_rows_and_its_scale_does_not_matter():
    X, y, _ = churn(600)
    counts = np.random.default_rng(3).integers(1, 4, len(X))
    model = ScorecardClassifier(n_terms=5)
    repeated = model.fit(X.loc[X.index.repeat(counts)], y.repeat(counts)).predict_proba(X)
    for scale in 1, 0.001, 70:
        np.testing.assert_allclose(model.fit(X, y, scale * counts).predict_proba(X), repeated)


@pytest.mark.parametrize("kind", [ScorecardClassifier, ScorecardRegressor])
def test_monotone_constraints_hold_for_every_row(kind):
    X, _, _ = churn(1_000)
    wavy = np.sin(X.age / 8) + X.age / 40 - X.tenure / 30 * np.sign(X.noise + 0.5)
    wavy += (X.age > 50) * (X.tenure > 30) * X.income.fillna(0) / 50
    directions = {"age": 1, "tenure": -1}
    model = kind(n_terms=15, monotonic_cst=directions)
    model.fit(X, wavy > wavy.median() if kind is ScorecardClassifier else wavy)
    rows = X[:80].mask(np.random.default_rng(1).random((80, X.shape[1])) < 0.2)
    values = np.linspace(-10, 100, 111)
    for name, direction in directions.items():
        swept = rows.loc[rows.index.repeat(len(values))].assign(**{name: np.tile(values, 80)})
        steps = direction * np.diff(model.total_points(swept).reshape(80, -1))
        assert steps.min() >= 0 < steps.max()


def test_too_many_classes_are_refused():
    with pytest.raises(DataError, match="at most 30 classes"):
        ScorecardClassifier().fit(np.arange(124.0)[:, None], np.arange(124) % 31)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(37.2, 41.9, 40), (41, 47, 45), (-3, 8, 0), (0.0312, 0.0338, 0.032), (-1_260, -940, -1_000)],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected
