"""Probabilities, leaves and cut-offs in SQL, Python, text and scored files."""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtengine import (
    CARTClassifier,
    GradientBoostedClassifier,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
    RuleSetClassifier,
)
from dtengine.export.details import MAX_CLASSES
from dtengine.export.scored import read_for_model, scored_table
from dtengine.model.models import with_target
from dtengine.model.targets import Cutoff
from tests.export import running
from tests.export.running import RUNNERS, assert_details_agree, awkward_models


def with_cutoff(estimator, label, probability):
    target = replace(estimator.model_.target, cutoff=Cutoff(label, probability))
    return copy(estimator).adopt(with_target(estimator.model_, target))


def score(model, X):
    return scored_table(model.model_, read_for_model(model.model_, X.to_csv(index=False)))


def rates(**settings):
    """Of ten rows each, 0, 2 and 4 say yes."""
    X = pd.DataFrame({"x": np.repeat([0, 1, 2], 10)})
    y = ["yes" if row < 2 * x else "no" for x in range(3) for row in range(10)]
    return CARTClassifier(**settings).fit(X, y), X[::10]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_probability_is_the_rate_in_the_leaf(class_weight):
    model, X = rates(class_weight=class_weight)
    for found in score(model, X), running.ask_sqlite(model, X), running.ask_duckdb(model, X):
        assert found["probability_yes"].tolist() == pytest.approx([0, 0.2, 0.4])
        assert found["probability_no"].tolist() == pytest.approx([1, 0.8, 0.6])
        assert found["leaf"].tolist() == [1, 3, 4]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(("least", "n_chosen"), [(0, 3), (0.2, 2), (0.21, 1), (0.5, 0)])
def test_a_class_is_chosen_from_its_cutoff_up(class_weight, least, n_chosen):
    model, X = rates(class_weight=class_weight)
    model, expected = with_cutoff(model, 1, least), ["no"] * (3 - n_chosen) + ["yes"] * n_chosen
    assert score(model, X)["prediction"].tolist() == expected
    for run in RUNNERS:
        assert run(model, X) == expected


@pytest.mark.parametrize(
    "name", ["c45", "rules", "boosted", "logistic", "costly softmax", "forest"]
)
def test_every_kind_of_model_obeys_and_states_its_cutoff(name):
    plain, X = awkward_models()[name], running.awkward_rows()[::3]
    model = with_cutoff(plain, 1, 0.23)
    assert (model.predict(X) != plain.predict(X)).any()
    for run in RUNNERS:
        running.assert_agrees(run(model, X), model, X)
    bare = running.ask_sqlite(model, X, details=False)
    assert bare.shape[1] == 1 + X.shape[1] and bare.iloc[:, 0].tolist() == [*model.predict(X)]
    for text in model.export_text(), model.export_rules():
        assert text.count("Cut-off") == 1 and text.splitlines()[0].endswith("at least 0.23.")
    assert "Cut-off" not in plain.export_text()


def test_equal_parts_of_a_row_give_one_leaf_everywhere():
    X = pd.DataFrame({"a": list("xxyy"), "b": list("pqpq")})
    model, rows = ID3Classifier().fit(X, list("abcd")), running.with_missing(X, share=0.6)
    found = running.ask_sqlite(model, rows)
    assert_details_agree(found, model, rows)
    assert score(model, rows)["leaf"].tolist() == found["leaf"].tolist()


@pytest.mark.parametrize("kind", [RuleSetClassifier, GradientBoostedClassifier])
def test_only_one_tree_has_a_leaf(kind):
    X = pd.DataFrame({"x": np.arange(20)})
    scored = score(kind().fit(X, ["a"] * 10 + ["b"] * 10), X)
    assert [*scored][1:] == ["prediction", "probability", "probability_a", "probability_b", "rule"]


@pytest.mark.parametrize(("n_classes", "n_columns"), [(MAX_CLASSES,) * 2, (MAX_CLASSES + 1, 0)])
def test_too_many_classes_get_no_columns(n_classes, n_columns):
    X = pd.DataFrame({"x": np.arange(n_classes)})
    model = CARTClassifier().fit(X, X["x"].astype(str).to_numpy())
    for found in score(model, X), running.ask_sqlite(model, X):
        assert found.filter(like="probability_").shape[1] == n_columns and "leaf" in found


def test_reasons_come_before_the_rule():
    model = rates()[0]
    upload = read_for_model(model.model_, "x,reason_2\n0,mine\n")
    scored = scored_table(model.model_, upload, reasons=True)
    assert [*scored][-4:] == ["reason_1 (2)", "reason_2 (2)", "reason_3 (2)", "rule"]
    # With one column, its value is the leaf's rate of 1 less the table's 0.8.
    assert scored.iloc[0, -4:-1].tolist() == ["x = 0 (+0.2)", "", ""]


def test_a_forests_rule_says_how_its_trees_combine():
    X = pd.DataFrame({"x": [0] * 20 + [1] * 20})
    classes = RandomForestClassifier(n_estimators=3, random_state=0).fit(X, X["x"].to_numpy())
    means = RandomForestRegressor(n_estimators=3, random_state=0).fit(X, X["x"].to_numpy())
    assert set(score(classes, X)["rule"]) == {"chosen by 3 of 3 trees"}
    assert set(score(means, X)["rule"]) == {"mean of 3 trees"}


def test_only_the_name_that_is_taken_changes():
    X = pd.DataFrame({"Leaf": [1, 2]})
    model = CARTClassifier().fit(X, ["A", "a"])
    added = ["probability_A", "probability_a (2)", "leaf (2)"]
    assert [*score(model, X)] == ["Leaf", "prediction", "probability", *added, "rule"]
    assert [*running.ask_duckdb(model, X)] == ["prediction", *added, "Leaf"]
