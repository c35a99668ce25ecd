"""CART with `missing="learned"`: its splits, its rules and its exports."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from dtengine import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    Edit,
    ID3Classifier,
    RandomForestClassifier,
)
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.notation import PLAIN
from dtengine.explain.rules import conditions_of
from dtengine.explain.splits.candidates import candidates_of
from dtengine.explain.splits.node_search import is_same_split
from dtengine.explain.working.arithmetic import candidate_working
from dtengine.model.nodes import Node
from dtengine.study.findings import segments_of
from tests import oracle
from tests.export import running
from tests.random_tables import quick, random_table, seeds
from tests.study.posing import fitted, pose


def loans(n_rows=2_000):
    """Applicants who give no income default at 55%, and the others at 10% or 30%."""
    rng = np.random.default_rng(0)
    income = rng.integers(10, 90, n_rows) * 1_000.0
    is_missing = rng.random(n_rows) < 0.2
    rate = np.where(is_missing, 0.55, np.where(income < 30_000, 0.3, 0.1))
    frame = pd.DataFrame({"income": np.where(is_missing, np.nan, income)})
    frame["rent"] = (income / 40 + rng.normal(0, 200, n_rows)).round()
    return frame.assign(y=np.where(rng.random(n_rows) < rate, "yes", "no"))


def best_gain(column, y, weights, criterion, min_leaf):
    """Of every split of the values, with the missing ones on either side or alone."""
    rows = list(zip(column, y, weights, strict=True))
    missing = [row for row in rows if pd.isna(row[0])]
    known = [row for row in rows if not pd.isna(row[0])]
    splits = [(known, missing)]
    for groups in oracle.partitions(sorted(set(column.dropna())), column.dtype.kind == "f", False):
        one, other = ([row for row in known if row[0] in group] for group in groups)
        splits += [(one + missing, other), (one, other + missing)]
    left_over = [
        sum(oracle.total(side) * oracle.impurity(side, criterion) for side in sides)
        for sides in splits
        if min(map(len, sides)) >= min_leaf
    ]
    return oracle.impurity(rows, criterion) - min(left_over, default=np.nan) / oracle.total(rows)


@quick
@given(seeds)
@pytest.mark.parametrize("criterion", ["gini", "gain", "squared_error"])
def test_each_feature_offers_its_best_split(criterion, seed):
    kind = CARTRegressor if criterion == "squared_error" else CARTClassifier
    X, y = random_table(seed, kind, gaps=0.3)
    weights, min_leaf = np.random.default_rng(seed).uniform(0.5, 2, len(y)), 1 + seed % 3
    model = kind(missing="learned", criterion=criterion, min_samples_leaf=min_leaf)
    scores = model.fit(X, y, weights).split_scores(X, y, sample_weight=weights)
    # With a minimum size, the best groups of categories need not be adjacent in order of mean.
    for name in X if min_leaf == 1 else ["smooth", "steps"]:
        expected = best_gain(X[name], y, weights, criterion, min_leaf)
        assert scores.score[name] == pytest.approx(expected, abs=1e-9, nan_ok=True)
    assert model.tree_.n_rows.min() >= min_leaf


@quick
@given(seeds)
def test_the_explanation_is_true_of_every_node(seed):
    X, y = random_table(seed, gaps=0.25)
    model = CARTClassifier(missing="learned", max_depth=3, min_samples_leaf=2).fit(X, y)
    for node in (each for each in Node(model.tree_).walk() if each.split):
        search = model._search(X, y, node.id, None)
        best = search.candidates[search.winner]
        assert is_same_split(node.split, best.split)
        np.testing.assert_allclose(best.table.branches, [each.stats for each in node.children])
        if found := candidates_of(search, search.winner):
            gains = [each.candidate.table.gini_decrease for each in found.listed if each.is_allowed]
            assert max(gains) == pytest.approx(best.score) or not found.are_thresholds
            own = found.listed[found.best].candidate
            assert own.table.gini_decrease == pytest.approx(best.score)


def meets(X, condition):
    """Filter by a condition's words, as a person would in a spreadsheet."""
    if match := re.fullmatch(r"\((.*) or missing\)", condition):
        return meets(X, match[1]) | X[next(name for name in X if name in condition)].isna()
    if match := re.fullmatch(r"(\w+) is (missing|known)", condition):
        return X[match[1]].isna() == (match[2] == "missing")
    if match := re.fullmatch(r"(\w+) (?:= (.*)|in \{(.*)\})", condition):
        return X[match[1]].isin((match[2] or match[3]).split(", "))
    return X.eval(condition.replace("≤", "<=").replace("≥", ">="))


@quick
@given(seeds)
def test_a_filter_by_a_rule_finds_exactly_its_leaf(seed):
    X, y = random_table(seed, n_rows=80, gaps=0.2)
    new = random_table(seed + 1, n_rows=300, gaps=0.3)[0]
    model = CARTClassifier(missing="learned").fit(X, y)
    leaves = model.apply(new)
    for node in (each for each in Node(model.tree_).walk() if not each.split):
        found = np.logical_and.reduce([meets(new, each) for each in conditions_of(node)])
        np.testing.assert_array_equal(found, leaves == node.id)


@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(missing="learned"),
        CARTClassifier(missing="learned", oblique=True, max_depth=5),
        CARTClassifier(missing="learned", confidence=0.25),
        CARTRegressor(missing="learned", max_depth=6),
    ],
    ids=["full", "oblique", "raised", "regression"],
)
def test_files_python_and_sql_predict_alike(model):
    X, y = random_table(1, type(model), n_rows=400, gaps=0.2)
    new = random_table(2, n_rows=200, gaps=0.3)[0]
    model.fit(X, y)
    assert not model.tree_.divides_rows
    np.testing.assert_array_equal(from_json(to_json(model)).predict(new), model.predict(new))
    for run in running.run_python, running.run_sqlite:
        running.assert_agrees(run(model, new), model, new)


@pytest.mark.parametrize("value", [1.0, "x"])
def test_a_feature_may_split_on_being_missing_alone(value):
    X, y = pd.DataFrame({"mark": [value, None] * 10}), ["no", "yes"] * 10
    model = from_json(to_json(CARTClassifier(missing="learned").fit(X, y)))
    rules = [conditions_of(child) for child in Node(model.tree_).children]
    assert rules == [["mark is known"], ["mark is missing"]]
    assert model.predict(X).tolist() == y
    for run in running.run_python, running.run_sqlite:
        running.assert_agrees(run(model, X), model, X)


def test_a_value_that_training_never_lacked_takes_the_largest_branch():
    X = pd.DataFrame({"x": range(10)})
    for n_first, expected in (7, "a"), (3, "b"), (5, "a"):
        model = CARTClassifier(missing="learned").fit(X, ["a"] * n_first + ["b"] * (10 - n_first))
        assert model.predict_proba(pd.DataFrame({"x": [np.nan]})).max() == 1
        assert model.predict(pd.DataFrame({"x": [np.nan]})) == [expected]
        assert "missing" not in model.export_text()


def test_a_split_by_hand_learns_its_branch_too():
    frame = loans()
    model = CARTClassifier(missing="learned", max_depth=1, edits=[Edit((), "income", 20_000)])
    low, high = Node(model.fit(frame[["income"]], frame.y).tree_).children
    assert conditions_of(low) == ["(income ≤ 20000 or missing)"]
    assert conditions_of(high) == ["income > 20000"]


@pytest.mark.parametrize("algorithm", ["cart", "oblique", "forest"])
def test_a_larger_table_starts_with_a_learned_branch(algorithm):
    frame = loans(1_000 if algorithm == "oblique" else 2_000)
    study, fit = fitted(pose(frame, algorithm=algorithm))
    rows = np.flatnonzero(frame.income.isna())
    rate = fit.model.estimate(study.encode(rows))[:, 1].mean()
    assert rate == pytest.approx((frame.y[rows] == "yes").mean(), abs=0.05)


@pytest.mark.parametrize("missing", ["learned", "surrogates"])
def test_segments_warn_only_if_a_filter_would_miss_rows(missing):
    segments = segments_of(*fitted(pose(loans(), missing=missing)), "yes")
    assert segments.rules_miss_rows == (missing == "surrogates")


def test_a_small_table_keeps_its_surrogates():
    assert pose(loans(200)).config().growth.missing == "surrogates"


def test_sql_reads_only_the_tested_columns():
    frame = loans()
    model = CARTClassifier(missing="learned", max_depth=1).fit(frame[["income", "rent"]], frame.y)
    assert "rent" not in model.to_sql("loans")


def test_the_arithmetic_tries_both_branches():
    frame = loans()
    model = CARTClassifier(missing="learned", edits=[Edit((), "income", 30_000)], max_depth=1)
    model.fit(frame[["income"]], frame.y)
    search = model._search(frame[["income"]], frame.y, 0, None)
    own = search.candidate_on("income", Node(model.tree_))
    lines = candidate_working(search, own, PLAIN)[
        "Choosing the branch for rows with a missing value"
    ]
    rows = [(x, y, 1) for x, y in zip(frame.income, frame.y, strict=True)]
    for line, is_first in zip(
        lines, (lambda x: not x > 30_000, lambda x: x <= 30_000), strict=True
    ):
        sides = [[row for row in rows if is_first(row[0]) == side] for side in (True, False)]
        after = sum(len(side) * oracle.impurity(side, "gini") for side in sides) / len(rows)
        expected = oracle.impurity(rows, "gini") - after
        assert float(line.split(" = ")[1]) == pytest.approx(expected, abs=1e-4)


def test_a_forest_learns_from_rows_with_no_value_at_all():
    frame = loans()
    forest = RandomForestClassifier(n_estimators=10, random_state=0).fit(frame[["income"]], frame.y)
    rate = forest.predict_proba(pd.DataFrame({"income": [np.nan]}))[0, 1]
    assert rate == pytest.approx((frame.y[frame.income.isna()] == "yes").mean(), abs=0.03)


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(missing="learned"),
        C45Classifier(missing="learned", categories="subsets"),
        CARTRegressor(missing="learned", leaf="linear"),
        RandomForestClassifier(missing="fractional"),
    ],
)
def test_other_algorithms_refuse_it(model):
    with pytest.raises(ValueError, match="missing"):
        model.fit([[0], [1]], [0, 1])
