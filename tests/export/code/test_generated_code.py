"""The exported Python and SQL, run against the model's own predictions."""

import sqlite3
from contextlib import closing
from copy import copy
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDClassifier,
    DataError,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ID3Classifier,
    RuleSetClassifier,
)
from dtengine.export.size import MAX_NODES
from dtengine.export.sql.dialects import DIALECTS
from dtengine.export.text.indented import export_text
from dtengine.model.nodes import IntervalSplit, Node
from tests import reference_tables
from tests.export import running
from tests.export.running import RUNNERS, assert_agrees, awkward_models, with_missing


def assert_all_agree(model, X):
    assert_agrees(running.run_python(model, X), model, X)
    for ask in running.ask_sqlite, running.ask_duckdb:
        running.assert_details_agree(ask(model, X), model, X)


@pytest.mark.parametrize("name", reference_tables.ALL)
def test_reference_tables(name):
    table = reference_tables.load(name)
    X = with_missing(pd.concat([table.X, table.X_test])).drop_duplicates()
    for model in running.reference_models(name):
        assert_all_agree(model, X[:: -1 - len(X) // 300])  # from the row of nothing


@pytest.mark.parametrize("name", running.AWKWARD_MODELS)
def test_every_kind_of_column_under_awkward_names(name):
    assert_all_agree(awkward_models()[name], running.awkward_rows())


def test_the_awkward_models_have_what_they_are_named_for():
    models = awkward_models()
    assert set(models) == set(running.AWKWARD_MODELS)
    assert models["grouped"].tree_.conditions.sides.max() > 1
    for prefix in "", "fractional ":
        assert models[prefix + "oblique"].tree_.conditions.coefficients.any()
        linear = models[prefix + "linear"].tree_
        assert len(linear) > 1 and linear.lines.slopes.any()
    assert models["rules"].n_rules_ > 2 and models["boosted"].n_rounds_ == 3
    assert models["fractional by hand"].tree_.n_branches[:5].tolist() == [4, 3, 3, 3, 4]
    # CART adds a branch for the missing values wherever no other branch has the majority.
    assert models["by hand"].tree_.n_branches[:5].tolist() == [5, 4, 3, 4, 5]
    splits = [node.split for node in Node(models["regression chaid"].tree_).walk() if node.split]
    assert any(isinstance(split, IntervalSplit) and len(split.cuts) > 1 for split in splits)
    gaps = [
        (split, split.missing_branch_index)
        for split in splits
        if split.missing_branch_index is not None
    ]
    assert {split.has_values_on(branch) for split, branch in gaps} == {True, False}


@pytest.mark.parametrize(
    "values",
    [[1.0, 2.0], ["a", "b"], pd.Categorical(["a", "b"], ordered=True)],
    ids=["numbers", "categories", "ordered"],
)
def test_a_split_of_the_known_from_the_missing(values):
    X = pd.DataFrame({"x": pd.Series(values).reindex([0, 1, 2, 2] * 50).reset_index(drop=True)})
    model = CHAIDClassifier().fit(X, ["known", "known", "gap", "gap"] * 50)
    for run in RUNNERS:
        assert run(model, X[:3]) == ["known", "known", "gap"]
    assert "IF x is missing THEN target = gap" in model.export_rules()
    assert "x is missing: gap (100)" in model.export_text()


def test_sql_is_refused_for_a_tree_past_the_stated_size(monkeypatch):
    model = CARTRegressor(cp=0, min_samples_split=2).fit(np.arange(8.0)[:, None], np.arange(8.0))
    monkeypatch.setattr("dtengine.export.size.MAX_NODES", 2)
    with pytest.raises(DataError, match="Prune it"):
        model.to_sql("t")
    assert model.to_python()


def test_a_forest_past_the_stated_size_is_refused():
    small = awkward_models()["regression forest"]
    n_copies = MAX_NODES // sum(map(len, small.trees_)) + 1
    large = copy(small).adopt(replace(small.model_, members=small.model_.members * n_copies))
    for export in large.to_python, large.export_text, large.export_rules, lambda: large.to_sql("t"):
        with pytest.raises(DataError, match="Grow fewer or shallower trees"):
            export()
    assert "Tree 1 of" in export_text(large.model_, most_trees=1)


@pytest.mark.parametrize("name", ["rules", "boosted", "logistic", "softmax", "forest"])
def test_python_gives_the_models_probabilities(name):
    model, X, module = awkward_models()[name], running.awkward_rows()[::5], {}
    exec(model.to_python(), module)
    found = [list(module["predict_proba"](row).values()) for row in X.to_dict("records")]
    np.testing.assert_allclose(found, model.predict_proba(X), atol=1e-12)


def test_more_trees_than_a_sum_takes_terms():
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0]})
    few = GradientBoostedRegressor(n_estimators=2, max_depth=1).fit(X, [1.0, 5.0, 2.0, 7.0])
    assert_all_agree(few.adopt(replace(few.model_, members=few.trees_ * 550)), with_missing(X))


@pytest.mark.parametrize("tie_class", ["no", "yes"])
def test_even_log_odds_are_a_tie(tie_class):
    model = GradientBoostedClassifier(n_estimators=1, min_child_weight=0, tie_class=tie_class)
    X = pd.DataFrame({"x": [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]})
    model.fit(X, ["no", "no", "no", "yes", "yes", "yes"])
    for run in RUNNERS:
        assert run(model, X[::2]) == ["no", tie_class, "yes"]


@pytest.mark.parametrize(
    "kind", [RuleSetClassifier, BoostedC45Classifier, GradientBoostedClassifier]
)
def test_a_model_that_reads_no_column(kind):
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0, 5.0]})
    assert_all_agree(kind(max_depth=0).fit(X, [7, 8, 8, 8, 9]), X)


def test_a_vote_of_one_tree():
    X, y = reference_tables.example("play_tennis")
    assert_all_agree(BoostedC45Classifier(trials=1).fit(X, y), with_missing(X))


@pytest.mark.parametrize("name", ["boosted", "fractional linear", "c45"])
def test_the_walk_without_recursion_that_spark_gets(name, monkeypatch):
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], recurses=False))
    model, X = awkward_models()[name], running.awkward_rows()
    running.assert_details_agree(running.ask_duckdb(model, X), model, X)


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
def test_a_tree_of_depth_50(kind):
    model, X = running.deep_model(kind)
    assert model.get_depth() >= 50
    assert_all_agree(model, with_missing(X))


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
def test_a_tree_of_2000_leaves(kind):
    model, X = running.wide_model(kind)
    assert model.get_n_leaves() >= 2_000
    assert_all_agree(model, with_missing(X[:400], share=0.1))


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
@pytest.mark.parametrize("tie_class", ["no", "yes"])
def test_a_gap_between_equal_branches_is_a_tie(kind, tie_class):
    model = kind(tie_class=tie_class).fit(pd.DataFrame({"x": [1.0, 2.0]}), ["no", "yes"])
    rows = pd.DataFrame({"x": [1.0, 2.0, np.nan]})
    for run in RUNNERS:
        assert run(model, rows) == ["no", "yes", tie_class]


@pytest.mark.parametrize("name", ["c45", "forest"])
def test_long_lists_of_nodes_come_in_parts(name, monkeypatch):
    monkeypatch.setattr("dtengine.export.sql.lookup.MAX_LISTED", 7)
    assert_all_agree(awkward_models()[name], running.awkward_rows()[::5])


def test_a_single_leaf():
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0]})
    assert_all_agree(C45Classifier(max_depth=0).fit(X, [7, 7, 8]), X)


def test_more_classes_than_a_function_takes_arguments():
    X = pd.DataFrame({"x": np.arange(201.0)})
    assert_all_agree(ID3Classifier().fit(X, np.arange(201)), with_missing(X[::10]))


def test_the_prediction_keeps_its_name_and_the_table_its_rows():
    X = pd.DataFrame({"x": [1.0, 2.0, 2.0, 2.0]})
    model = ID3Classifier().fit(X, list("abbb"))
    rows = pd.DataFrame({"x": [1.0, None, None], "prediction": list("xyz")})
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        rows.to_sql("dtengine_gaps", lite, index=False)
        duck.register("dtengine_gaps", rows)
        for database, dialect in (lite, "sqlite"), (duck, "duckdb"):
            query = model.to_sql("dtengine_gaps", dialect, details=False)
            found = database.execute(query).fetchall()
            assert found == [("a", 1.0, "x"), ("b", None, "y"), ("b", None, "z")]
            named = database.execute(f"SELECT prediction FROM ({query})").fetchall()
            assert named == [("a",), ("b",), ("b",)]


def test_sqlite_reads_numbers_imported_as_text():
    model = ID3Classifier().fit(pd.DataFrame({"x": [2, 3, 10]}), ["low", "low", "high"])
    rows = pd.DataFrame({"x": ["2", "10", ""]})
    assert running.run_sqlite(model, rows) == ["low", "high", "low"]


def test_sqlite_reads_every_threshold_back_exactly():
    random = np.random.default_rng(0)
    numbers = [*random.normal(size=10_000).tolist(), *random.normal(size=10_000).round(6).tolist()]
    listed = ", ".join(f"({DIALECTS['sqlite'].number(number)})" for number in numbers)
    with closing(sqlite3.connect(":memory:")) as database:
        assert [number for [number] in database.execute(f"VALUES {listed}")] == numbers


@pytest.mark.parametrize("dialect", ["postgres", "spark"])
@pytest.mark.parametrize("name", ["c45", "cart"])
def test_other_dialects_parse_with_names_and_values_intact(dialect, name):
    model = awkward_models()[name]
    [query] = sqlglot.parse(model.to_sql(("my schema", "it's"), dialect), read=dialect)
    kinds = sqlglot.exp.Literal, sqlglot.exp.ByteString, sqlglot.exp.Identifier
    texts = {part.this for part in query.find_all(*kinds)}
    # Words in ASCII are compared in lower case.
    assert texts >= {*map(str.lower, running.AWKWARD), model.feature_names_in_[0], "my schema"}


@pytest.mark.parametrize("dialect", ["postgres", "spark"])
@pytest.mark.parametrize("name", running.AWKWARD_MODELS[6:])
def test_other_dialects_parse_for_every_kind_of_model(dialect, name):
    [query] = sqlglot.parse(awkward_models()[name].to_sql("rows", dialect), read=dialect)
    first, *_, last = query.named_selects
    assert (first, last) == ("prediction (2)", "*")  # the table has a prediction


def test_what_sql_cannot_say_is_refused():
    model = ID3Classifier().fit(pd.DataFrame({"${a}": [1, 2]}), ["a", "b"])
    with pytest.raises(DataError, match="Spark SQL does not allow"):
        model.to_sql("rows", "spark")
    with pytest.raises(DataError, match="needs a name"):
        model.to_sql("")
    with pytest.raises(ValueError, match="dialect must be one of"):
        model.to_sql("rows", "oracle")


def test_python_gives_probabilities_and_takes_dates_as_text():
    X = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"] * 2)})
    module = {}
    exec(ID3Classifier().fit(X, list("abb") * 2).to_python(), module)
    assert module["predict"]({"day": "2024-01-01T23:59"}) == "a"
    assert module["predict_proba"]({}) == pytest.approx({"a": 1 / 3, "b": 2 / 3})


def test_an_instant_gets_one_answer_in_any_time_zone():
    X = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=10, freq="h", tz="Asia/Tokyo")})
    y = list("aaaaabbbbb")
    model = CARTClassifier().fit(X, y)
    for rows in (X, X.assign(t=X.t.dt.tz_convert("America/Lima")), X.astype(str)):
        assert list(model.predict(rows)) == list(running.run_python(model, rows)) == y


def test_booleans_may_come_as_digits_and_names_as_numbers():
    model = CARTClassifier().fit(pd.DataFrame({2020: [True, False] * 5}), list("ab") * 5)
    rows = pd.DataFrame({2020: [1, 0]})
    assert list(model.predict(rows)) == list(running.run_python(model, rows)) == ["a", "b"]


def test_sqlite_takes_numbers_from_text_and_a_word_as_a_gap():
    model = CARTClassifier().fit(pd.DataFrame({"x": [1, 8, 9]}), list("abb"))
    rows = pd.DataFrame({"x": ["1.50", "9", "?", "n/a", ""]})
    assert list(running.run_sqlite(model, rows)) == list("abbbb")
