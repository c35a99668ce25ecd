"""A file goes in, and comes back whole with the answers added."""

import codecs
import csv
import io

import openpyxl
import pandas as pd
import pytest

from dtengine import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    DataError,
    ID3Classifier,
    RuleSetClassifier,
    read_table,
)
from dtengine.export.rows.spreadsheet import to_csv
from dtengine.export.scored import read_for_model, scored_csv, scored_table
from dtengine.tables import ReadOptions
from tests.reference_tables import DATA


@pytest.fixture(scope="module")
def tree():
    X = pd.DataFrame({"member": ["yes"] * 3 + ["no"] * 3, "age": [20, 30, 60] * 2})
    return ID3Classifier().fit(X, ["好", "好", "好", "=bad", "=bad", "好"]).tree_


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def score(tree, data):
    return scored_table(tree, read_for_model(tree, data))


def test_cells_come_back_as_written(tree):
    data = 'id,age,member,note\n007,20.50,YES ,"a, ""b""\nc"\n008,NA,no,None\n009,,,\n,,,\n'
    scored = scored_csv(tree, read_for_model(tree, data.encode()))
    assert scored.startswith(codecs.BOM_UTF8)
    rows = rows_of(scored)
    assert [row[:4] for row in rows] == rows_of(data.encode())
    assert [row[4:6] for row in rows] == [
        ["prediction", "probability"],
        ["好", "1.0"],
        ["'=bad", "0.666667"],
        ["好", "0.666667"],
        ["好", "0.666667"],
    ]
    assert [row[-1] for row in rows[1:3]] == [
        "member = yes",
        "member = no AND age ≤ 45 (missing: age)",
    ]


def test_no_row_is_taken_for_units_or_totals(tree):
    data = b"name,age,member\n,-,\nAnn,20,no\n\n,,\nBo,60,no\nCy,30,yes\nTotal,110,\n"
    assert score(tree, data)["name"].tolist() == ["", "Ann", "", "Bo", "Cy", "Total"]


def test_a_workbook_keeps_its_blank_rows(tree):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["age", "member"], [20, "no"], [None, None], [60, "No"]:
        book.active.append(row)
    book.save(file)
    assert score(tree, file.getvalue())["prediction"].tolist() == ["=bad", "好", "好"]


def test_parquet_and_a_model_without_numbers():
    X = pd.DataFrame({"flag": [True, False] * 2, "code": pd.Categorical([1, 1, 2, 2])})
    tree = ID3Classifier().fit(X, list("abcd")).tree_
    assert score(tree, X.to_parquet())["prediction"].tolist() == list("abcd")
    assert score(tree, b"flag,code\nTRUE,2.0\nfalse,1\n")["prediction"].tolist() == ["c", "b"]


def test_the_model_decides_what_a_column_is():
    X = pd.DataFrame({"region": ["NA", "EU", "01", "1"]})
    tree = ID3Classifier().fit(X, list("abcd")).tree_
    assert score(tree, b"region\n1\n01\n")["prediction"].tolist() == ["d", "c"]
    assert score(tree, b"region,n\nNA,1\n")["probability"].tolist() == [1.0]


def test_only_the_models_dates_raise_a_question():
    X = pd.DataFrame({"day": pd.to_datetime(["2024-01-02", "2024-02-01"]), "n": [1, 1]})
    tree, data = ID3Classifier().fit(X, ["jan", "feb"]).tree_, b"day,n\n01/02/2024,1\n"
    assert [q.option for q in read_for_model(tree, data).table.questions] == ["day_first"]
    upload = read_for_model(tree, data, options=ReadOptions(day_first=False))
    assert scored_table(tree, upload)["prediction"].tolist() == ["jan"]
    other = b"day,n,sent\n2024-02-01,1,01/02/2024\n"
    assert read_for_model(tree, other).table.questions == ()


def test_added_columns_never_replace_the_files_own(tree):
    scored = score(tree, b"age,member,Prediction\n20,yes,mine\n")
    assert list(scored)[2:5] == ["Prediction", "prediction (2)", "probability (2)"]
    assert list(scored)[5:] == ["probability_=bad", "probability_好", "leaf", "rule (2)"]
    assert scored.iloc[0, 2:4].tolist() == ["mine", "好"]


def test_absent_columns_are_named(tree):
    with pytest.raises(DataError, match='needs: "member", "age"'):
        read_for_model(tree, b"height,colour\n1,red\n2,blue\n")


def test_what_cannot_be_used_is_reported(tree):
    upload = read_for_model(tree, b"age,member\n20,maybe\n30,?\nold,no\n40,no\n")
    warnings = " ".join(note.text for note in upload.table.notes if note.warning)
    assert '"maybe"' in warnings and '"old"' in warnings and '"?"' not in warnings


@pytest.mark.parametrize(
    ("name", "model"),
    [("heart_cleveland", C45Classifier()), ("auto_mpg", CARTRegressor(max_depth=4))],
)
def test_a_training_file_scores_as_the_model_does(name, model):
    frame = read_table(DATA / f"{name}.csv")
    model.fit(frame.iloc[:, :-1], frame.iloc[:, -1])
    scored = score(model.tree_, (DATA / f"{name}.csv").read_bytes())
    assert scored["prediction"].astype(frame.dtypes.iloc[-1]).tolist() == [*model.predict(frame)]


def test_a_rule_set_without_rules_gives_its_default():
    model = RuleSetClassifier(max_depth=0).fit(pd.DataFrame({"x": [1, 2, 3]}), list("abb"))
    assert model.export_rules() == "ALWAYS target = b\n"
    scored = score(model.model_, b"x\n1\n2\n")
    assert scored["rule"].tolist() == ["no rule applies: the default class"] * 2


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    formulas = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "-", "-A1", "-1\n=2", "\r=1"]
    others = ["-1", "-0.5", "-1e-05", "-1,5", "-20%", "a=b", "西瓜"]
    table = pd.DataFrame({"=name": formulas + others})
    for mark in True, False:
        cells = [cell for [cell] in rows_of(to_csv(table, mark=mark))]
        assert cells == ["'=name", *("'" + cell for cell in formulas), *others]


def test_the_probability_is_a_rate_among_rows_whatever_the_class_weights():
    X = pd.DataFrame({"x": [0] * 90 + [1] * 10})
    model = CARTClassifier(class_weight="balanced").fit(X, ["no"] * 98 + ["yes"] * 2).model_
    scored = scored_table(model, read_for_model(model, "x\n0\n1\n"))
    assert scored[["prediction", "probability"]].to_numpy().tolist() == [["no", 1], ["yes", 0.2]]
