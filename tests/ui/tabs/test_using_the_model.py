"""The Predict and Export tabs, and a model file without its table."""

import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from dtengine import C45Classifier, CARTClassifier
from dtengine.estimators.saving import to_json
from tests.export import running
from tests.reference_tables import DATA, example
from tests.ui.harness import Page


def written(page, form):
    return page.tab("Export").set("form", form).app.code[-1].value


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("penguins", {}),
        (
            "penguins",
            {"algorithm": "c45", "balanced": True, "method": "reduced_error", "seed": 4},
        ),
        ("auto_mpg", {"weight": "cylinders", "scoring": "picked", "test_rows": "5-90"}),
        ("auto_mpg", {"other_model": "linear"}),
        ("heart_cleveland", {"other_model": "rules"}),
        ("heart_cleveland", {"other_model": "gradient", "rounds": "5", "patience": True}),
        *((lesson, {}) for lesson in ("pruning_exercise", "id_trap", "cut_once")),
    ],
)
def test_the_code_rebuilds_the_model_on_screen(name, choices, monkeypatch, capsys):
    page = Page(name)
    for key, value in choices.items():
        page.set(key, value)
    code, text = written(page, "rebuild"), written(page, "text")
    monkeypatch.chdir(DATA)
    capsys.readouterr()
    exec(code, {})
    assert capsys.readouterr().out.strip() == text.strip()


def test_the_tutorial_experiment_shows_a_cross_validated_score_beside_its_test_score():
    page = Page("cut_once")
    assert "of 79 test rows" in page.text
    assert list(page.metrics)[1:3] == ["Test accuracy", "Cross-validated accuracy"]


def test_a_model_file_is_viewed_and_used_without_its_table():
    X, y = example("play_tennis")
    page = Page().upload(to_json(C45Classifier().fit(X, y)), "tree.json")
    assert page.metrics == {"Leaves": "5", "Depth": "2"}
    page.tab("Predict").set("row_category_outlook", "overcast")
    assert "play: yes" in page.text
    page.set("predict", "file").upload(X, uploader=page.app.main.file_uploader[0])
    assert list(page.app.dataframe[0].value.iloc[:, 0]) == list(y)
    assert "outlook = overcast" in written(page, "rules")
    assert "damaged" in page.upload('{"format":"dtengine-model"', "tree.json").text


@pytest.mark.parametrize(
    ("name", "model"),
    [("penguins", model) for model in ("oblique", "rules", "boosted", "gradient")]
    + [("auto_mpg", "linear"), ("auto_mpg", "gradient")],
)
def test_every_model_works_in_every_tab(name, model):
    page = Page(name)
    page.store.choose(lambda choices: choices.but(settings={"rounds": 5}))
    page.set("other_model", model).unfold("arithmetic", "rows")
    assert page.app.latex
    assert re.search(
        "at least as well as|is worse than .+ by [0-9]",
        page.tab("Compare").unfold("family", "pair").text,
    )
    assert "The dots are training rows" in page.tab("Evaluate").unfold("regions").text
    for tab in ("Pruning", "Predict"):
        assert not page.tab(tab).app.error
    assert "SELECT" in written(page, "sql") or "WITH" in written(page, "sql")


def test_a_typed_date_is_read_or_else_said_to_be_missing():
    days = pd.date_range("2024-01-01", periods=20)
    table = pd.DataFrame({"day": days, "late": ["no"] * 12 + ["yes"] * 8})
    page = Page().upload(table).tab("Predict")
    assert "late: yes" in page.set("row_date_day", "2024/1/19").text
    page.set("row_date_day", "03/11/2024")
    assert "This counts as missing" in page.text and "late: no" in page.text


@pytest.mark.parametrize("missing", ["surrogates", "fractional"])
def test_sql_without_surrogates_runs_on_just_the_tested_columns(missing):
    X, y = example("penguins")
    model = CARTClassifier(max_depth=2, missing=missing).fit(X, y)
    tested = running.with_missing(X[[name for name in X if name in model.export_text()]])
    with closing(sqlite3.connect(":memory:")) as database:
        tested.to_sql("penguins", database, index=False)
        found = database.execute(model.to_sql("penguins", surrogates=False)).fetchall()
    assert tested.shape[1] < X.shape[1]
    assert [row[0] for row in found] == model.predict(tested.reindex(columns=X.columns)).tolist()
