"""Faults that other tree tools have shipped."""

import operator
import re

import numpy as np
import pandas as pd
import pytest

from dtengine import C45Classifier, CARTClassifier, CARTRegressor, DataError, ID3Classifier
from dtengine.learn.grow import memory
from dtengine.model.nodes import Node
from tests.random_tables import CLASSIFIERS, ESTIMATORS, random_table
from tests.reference_tables import example

OPERATORS = {"≤": operator.le, "<": operator.lt, ">": operator.gt, "≥": operator.ge}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("name", ["smooth", "many"])
def test_the_first_of_two_identical_columns_wins(estimator, name):
    X, y = random_table(0, estimator, n_rows=300, gaps=0)
    weights = np.random.default_rng(0).uniform(1, 2, 300)
    model = estimator().fit(pd.DataFrame({"z": X[name], "a": X[name]}), y, weights)
    assert list(model.feature_importances_) == [1, 0]


PAIRS = [
    (1e-9, 3e-9),
    (1.0, np.nextafter(1.0, 2)),
    (0.1, 0.2),
    (-0.1, 0.1),
    (123456789.0, 123456790.0),
    (1e308, 1.7e308),
    (5e-324, 1e-323),
    (-np.inf, 0.0),
    (0.0, np.inf),
    (0.123456789012, 0.987654321098),
]


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize(("low", "high"), PAIRS)
def test_any_two_numbers_are_split_and_the_printed_threshold_is_the_models(estimator, low, high):
    X = pd.DataFrame({"x": [low] * 4 + [high] * 4})
    model = estimator().fit(X, list("aaaabbbb"))
    assert list(model.predict(X)) == list("aaaabbbb")
    for sign, printed, label in re.findall(r"x (.) (\S+): (.)", model.export_text()):
        cut = float(printed)
        probes = np.array([low, high, cut, np.nextafter(cut, np.inf), np.nextafter(cut, -np.inf)])
        is_label = model.predict(pd.DataFrame({"x": probes})) == label
        assert list(is_label) == list(OPERATORS[sign](probes, cut))
        assert printed in model.to_dot()


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("dtype", ["int64", "int8", "float64", "bool", "<U5"])
def test_labels_come_back_in_their_own_type(estimator, dtype):
    y = np.array([0, 0, 0, 1, 1, 1]).astype(dtype)
    predicted = estimator().fit(np.arange(6)[:, None], y).predict([[0], [5]])
    assert predicted.dtype == y.dtype
    assert list(predicted) == [y[0], y[-1]]


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_an_unseen_category_is_a_gap_and_a_blank_row_is_answered(estimator):
    X, y = example("play_tennis")
    model = estimator().fit(X, y)
    unseen, blank = X.assign(outlook="hail"), X.assign(outlook=None)
    np.testing.assert_array_equal(model.predict_proba(unseen), model.predict_proba(blank))
    nothing = model.predict_proba(pd.DataFrame([dict.fromkeys(X)]))
    assert nothing.sum() == pytest.approx(1)
    if model.tree_.is_fractional:
        assert list(nothing[0]) == pytest.approx([5 / 14, 9 / 14])


def test_columns_are_matched_by_name():
    X, y = example("penguins")
    model = CARTClassifier().fit(X, y)
    shuffled = X[X.columns[::-1]].assign(extra=1)
    assert list(model.predict(shuffled)) == list(model.predict(X))
    with pytest.raises(DataError, match='needs: "bill_depth_mm"'):
        model.predict(X.drop(columns="bill_depth_mm"))
    with pytest.raises(DataError, match="'year' should hold numbers, but has 'soon'"):
        model.predict(X.assign(year="soon"))


def test_ordered_categories_and_dates_are_cut_in_their_order():
    sizes = pd.Categorical(
        ["small", "medium", "large", "huge"] * 3, ["small", "medium", "large", "huge"], True
    )
    days = pd.to_datetime(["2023-12-30", "2023-12-31", "2024-01-02", "2024-02-01"] * 3)
    y = list("aabb") * 3
    assert "size ≤ medium: a" in ID3Classifier().fit(pd.DataFrame({"size": sizes}), y).export_text()
    by_day = ID3Classifier().fit(pd.DataFrame({"day": days}), y)
    assert "day ≤ 2024-01-01: a" in by_day.export_text()
    assert list(by_day.predict(pd.DataFrame({"day": ["2024-01-01 23:00", "2024-01-02"]}))) == [
        "a",
        "b",
    ]


def wide_table(gaps):
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, 1000, 20_000), rng.integers(0, 200, 20_000)
    y = np.where(rng.random(20_000) < 0.7, first % 5, rng.integers(0, 5, 20_000))
    X = pd.DataFrame({"shop": first.astype(str), "product": second.astype(str)})
    return X.mask(rng.random(X.shape) < gaps), y


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_thousand_categories(estimator, gaps):
    X, y = wide_table(gaps)
    assert estimator().fit(X, y).score(X[:300], y[:300]) > 0.6


def test_past_the_memory_budget_the_column_is_named(monkeypatch):
    monkeypatch.setattr(memory, "BUDGET_BYTES", 50_000_000)
    with pytest.raises(DataError, match="feature 'shop', with its 1,000 categories"):
        ID3Classifier().fit(*wide_table(0.1))


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("pruning", [{}, {"cp": "cv"}])
@pytest.mark.parametrize(
    ("cells", "y", "answer"),
    [
        ([1, 2, 3], [7, 7, 7], 7),
        ([1], [7], 7),
        ([5, 5, 5], [7, 7, 10], None),
        (["k", "k", "k"], [7, 7, 10], None),
        ([np.nan] * 3, [7, 7, 10], None),
        (pd.array([None] * 3, "str"), [7, 7, 10], None),
    ],
)
def test_tables_with_nothing_to_split_give_one_leaf(estimator, pruning, cells, y, answer):
    X = pd.DataFrame({"x": cells})
    model = estimator(**pruning).fit(X, y)
    assert (model.get_n_leaves(), model.get_depth()) == (1, 0)
    assert model.predict(X)[0] == (answer or (8 if estimator is CARTRegressor else 7))
    assert list(model.split_scores(X, y).index) == ["x"]
    assert "digraph" in model.to_dot()


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (pd.DataFrame({"x": []}), [], None, "no rows"),
        (pd.DataFrame({"x": [1, 2]}), [None, None], None, "No row has a value"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), ["a"], None, "Two columns are named 'x'"),
        (pd.DataFrame({"x": [1, 2]}), ["a", "b"], [1, -1], "zero or more, but one is -1"),
        (pd.DataFrame({"x": range(3000)}), range(3000), None, "3,000 different values"),
    ],
)
def test_unusable_input_gets_one_sentence(X, y, weights, message):
    with pytest.raises(DataError, match=message):
        CARTClassifier().fit(X, list(y), weights)


@pytest.mark.parametrize("pruning", [{}, {"cp": 0}, {"confidence": 0.6}])
def test_a_tree_3000_levels_deep(pruning):
    X, y = np.arange(3001)[:, None], np.arange(3001) % 2
    model = CARTClassifier(**pruning).fit(X, y)
    assert model.get_depth() == 3000
    assert (model.predict(X) == y).all()
    if not pruning:
        assert len(model.export_text().splitlines()) == 6000
        assert model.to_dot().count("class=leaf") == 3001
        assert len(list(Node(model.tree_).walk())) == 6001


def test_rows_without_a_target_are_left_out():
    X, y = example("iris")
    gappy = C45Classifier().fit(X, y.mask(np.arange(150) % 7 == 0))
    kept = np.arange(150) % 7 != 0
    assert gappy.export_text() == C45Classifier().fit(X[kept], y[kept]).export_text()
