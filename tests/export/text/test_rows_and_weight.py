"""Rows and their weight are told apart wherever a node's rows are named."""

import numpy as np
import pandas as pd
import pytest

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTRegressor,
    Edit,
    RuleSetClassifier,
)
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.row_path import explain_row
from dtengine.explain.splits.steps import growth_steps
from dtengine.learn.edits import edit_at
from dtengine.learn.presets import PRESETS
from dtengine.model.nodes import Node
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study
from tests.random_tables import CLASSIFIERS, random_table

X, Y = pd.DataFrame({"x": [0] * 4 + [1] * 6}), pd.Series(list("aaaabbbbba"), name="y")


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_ten_rows_of_weight_ten(estimator, class_weight):
    fitted = estimator(class_weight=class_weight).fit(X, Y, np.full(10, 10))
    for model in fitted, from_json(to_json(fitted)):
        assert ">10 rows<" in model.to_dot() and ">weight 100<" in model.to_dot()
        assert "&#10;10 rows, weight 100&#10;" in model.to_dot()
        assert "a (4 rows, weight 40)" in model.export_text()
        assert "b (6 rows, weight 60/10)" in model.export_text()
        assert "[support 6 rows, weight 60 (60%), accuracy 83.3%]" in model.export_rules()
        reason = explain_row(model.model_, {"x": 1}).reasons[-1]
        assert "weight 50 of 60, in its 6 training rows" in reason


def test_a_mean_and_a_rule_name_both():
    mean = CARTRegressor().fit(X, X.x, np.full(10, 10))
    assert "of its 6 training rows, weight 60" in explain_row(mean.model_, {"x": 1}).reasons[-1]
    rules = RuleSetClassifier().fit(X, Y, np.full(10, 10))
    for model in rules, from_json(to_json(rules)):
        assert "support 4 rows, weight 40 (40%)" in model.export_rules()


@pytest.mark.parametrize("seed", range(6))
def test_class_weights_alone_are_not_named(seed):
    table, y = random_table(seed, n_rows=150, gaps=0.15)
    for estimator in CLASSIFIERS:
        model = estimator(class_weight="balanced", confidence=0.25).fit(table, y)
        assert "weight" not in model.export_text() + model.export_rules()


def test_boosting_changes_weights_and_not_rows():
    first, second = BoostedC45Classifier(trials=2, confidence=None).fit(X, Y).trees_
    assert str(Node(first, 2).amount) == "6 rows"
    # A quarter of the lead of 9 - 1 moves to the one wrong row: 1 + 2 + 5 × 7/9.
    assert str(Node(second, 2).amount) == "6 rows, weight 6.89"


def assert_rows_are_counted(model, table):
    tree, cells = model.tree_, model._encode(table)
    arriving = [tree.rows_at(node, cells)[1].sum() for node in range(len(tree))]
    np.testing.assert_allclose(tree.n_rows, arriving, rtol=1e-5)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_a_node_counts_the_rows_that_reach_it_after_raising_and_edits(estimator):
    n_raised = 0
    for seed in range(12):
        table, y = random_table(seed, n_rows=300)
        weight = np.random.default_rng(seed).uniform(0.5, 3, len(y))
        model = estimator(confidence=0.25).fit(table, y, weight)
        assert_rows_are_counted(model, table)
        nodes = (node for node in Node(model.tree_).walk() if node.split)
        edits = [edit_at(node, model.grown_tree_, "smooth") for node in nodes]
        if late := [edit for edit in edits if edit.after_raising]:
            n_raised += 1
            assert_rows_are_counted(model.set_params(edits=late[:1]).fit(table, y, weight), table)
    assert n_raised


def test_an_edit_after_raising_is_saved():
    edits = (Edit((("x", 0),), after_raising=True),)
    assert from_json(to_json(C45Classifier(edits=edits).fit(X, Y))).edits == edits


@pytest.mark.parametrize(
    ("algorithm", "values", "reason"),
    [
        ("c45", {"min_split": 101}, "total weight of 100, and C4.5 needs 101"),
        ("c45", {"min_leaf": 41}, "enough weight (at least 41)"),
        ("cart", {"min_split": 11}, "fewer than the 11 rows"),
        ("cart", {"min_leaf": 0.45}, "enough rows (at least 5)"),
    ],
)
def test_a_limit_is_named_as_it_was_applied(algorithm, values, reason):
    problem = Problem("y", "classification", ("x",), "w")
    study = Study(X.assign(y=Y, w=10), problem, Holdout("none"))
    fit = study.fit(PRESETS[algorithm].config("classification").with_values(values))
    assert reason in fit.why(Node(fit.tree))
    first = growth_steps(fit.trainer, fit.config.pruning)[0]().sentence
    assert first == "All 10 rows start in one node. The weight here is 100."
