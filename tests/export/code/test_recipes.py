"""The same rows get the same answers, however they were saved and wherever they come in."""

import datetime
import io
import json
import sqlite3
import warnings
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_val_score

from dtengine import C45Classifier, CARTClassifier, DataError, ID3Classifier, read_table
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.row_path import explain_row
from dtengine.export.rows import as_read
from dtengine.export.scored import read_for_model, scored_table
from dtengine.tables import ReadOptions, parse_table
from tests.export.running import RUNNERS, exported, run_duckdb, run_python, run_sqlite

DATABASE_ERRORS = sqlite3.Error, duckdb.Error


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


def learn(low, high, kind=C45Classifier, **options):
    """A stump that tells the `low` cells of x from the `high` ones, saved and loaded."""
    labels = ["low"] * len(low) + ["high"] * len(high)
    table = read_table(csv(x=[*low, *high] * 4, y=labels * 4), **options)
    return from_json(to_json(kind().fit(table[["x"]], table["y"])))


def run_file(model, X):
    upload = read_for_model(model.model_, X.assign(n=range(len(X))).to_csv(index=False).encode())
    return scored_table(model.model_, upload)["prediction"].tolist()


def run_predict(model, X):
    return model.predict(X).tolist()


def run_explain(model, X):
    return [explain_row(model.model_, row).answer for row in X.to_dict("records")]


def run_read_table(model, X):
    return model.predict(
        read_table(X.assign(n=X.index).to_csv(index=False).encode(), header_row=1)
    ).tolist()


IN_PYTHON = [run_file, run_predict, run_explain, run_python]
# The low and the high training cells, then a low and a high cell in another form.
FORMS = {
    "percent as a fraction": (["1%", "2%"], ["3%", "4%"], [0.02, 0.03]),
    "percent": (["1%", "2.9%"], ["3%", "4%"], ["2.9%", "3 %"]),
    "a fraction as percent": ([0.01, 0.029], [0.03, 0.04], ["2.9%", "3%"]),
    "points as percent": ([10, 20], [30, 40], ["20%", "30%"]),
    "grams": (["0.5 kg", "0.9 kg"], ["2 kg", "12 kg"], ["900 g", "2000 g"]),
    "capital units": (["0.5 kg", "0.9 kg"], ["2 kg", "12 kg"], ["900g", "2KG"]),
    "full width": (["1%", "2.9%"], ["3%", "4%"], ["２.９％", "３％"]),
    "thousands": (["900,5 €", "1.100,0 €"], ["1.200,0 €", "2.000,0 €"], ["1.100 €", "1.200 €"]),
    "pounds": (["1 kg", "4 kg"], ["5 kg", "12 kg"], ["8 lbs", "5 kg"]),
    "money": (["$900", "$1,100"], ["$1,200", "$2,000"], ["$1,100", "$1,200"]),
    "decimal commas": (["1,25", "1,5"], ["2,5", "3,75"], ["1,5", "2,5"]),
    "days first": (
        ["13/01/2023", "16/04/2023"],
        ["17/04/2023", "20/06/2023"],
        ["16/04/2023", "17/04/2023"],
    ),
    "times": (["8:15", "9:58"], ["10:02", "17:30"], ["09:58:00", "10:02:00"]),
    "durations": (["1:15:00", "24:08:00"], ["27:15:00", "41:00:00"], ["24:08:00", "27:15:00"]),
    "codes": (["0", "other"], ["1", "more"], ["0.0", "1.0"]),
    "padded codes": (["007", "008"], ["011", "012"], [7, 11]),
    "booleans": (["FALSE"], ["TRUE"], [False, True]),
    "booleans as digits": (["false"], ["true"], [0, 1]),
    "yes and no as booleans": (["no"], ["yes"], [False, True]),
    "capitals": (["Red", "Green"], ["Blue"], [" GREEN", "blue"]),
    "accents": (["Été", "Hiver"], ["Automne"], ["ÉTÉ", "automne."]),
}


@pytest.mark.filterwarnings("ignore:.*as in the training table")
@pytest.mark.parametrize("run", IN_PYTHON)
@pytest.mark.parametrize("form", FORMS)
def test_another_form_of_a_value_gets_its_answer(form, run):
    low, high, new = FORMS[form]
    assert run(learn(low, high), pd.DataFrame({"x": new})) == ["low", "high"]


@pytest.mark.parametrize("run", [run_sqlite, run_duckdb])
@pytest.mark.parametrize("form", FORMS)
def test_sql_gives_the_answer_or_stops_at_the_cell(form, run):
    low, high, new = FORMS[form]
    model, X = learn(low, high), pd.DataFrame({"x": new})
    if (
        form in ("percent as a fraction", "times", "durations", "codes", "capitals")
        or "booleans" in form
    ):
        assert run(model, X) == ["low", "high"]
    else:
        with pytest.raises(DATABASE_ERRORS, match=r"x needs .*, not: "):
            run(model, X)


@pytest.mark.parametrize("form", ["percent", "a fraction as percent", "points as percent", "grams"])
def test_a_table_that_was_read_on_its_own_keeps_its_unit_for_the_model(form):
    low, high, new = FORMS[form]
    assert run_read_table(learn(low, high), pd.DataFrame({"x": new})) == ["low", "high"]


def test_a_row_of_a_table_keeps_its_unit():
    new = read_table(csv(x=["900 g", "2000 g"], n=[1, 2]))
    assert explain_row(learn(*FORMS["grams"][:2]).model_, new.iloc[0]).answer == "low"


def test_a_column_that_was_rescaled_by_hand_is_not_converted_again():
    model, new = (
        learn(*FORMS["grams"][:2]),
        read_table(csv(x=["0 g", "900 g", "2000 g"], n=[1, 2, 3])),
    )
    new["x"] = new["x"] / 1000
    assert run_predict(model, new) == ["low", "low", "high"]


@pytest.mark.parametrize(
    ("form", "threshold"),
    [
        ("percent", "x ≤ 2.9%"),
        ("grams", "x ≤ 0.9 kg"),
        ("money", "x ≤ $1100"),
        ("times", "x ≤ 9:58"),
        ("durations", "x ≤ 24:08:00"),
    ],
)
def test_a_threshold_is_written_as_its_column_is(form, threshold):
    assert f"IF {threshold} THEN" in learn(*FORMS[form][:2]).export_rules()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["08:00-09:00", "09:00-10:00"], ["08:00-09:00", "09:00-10:00"]),
        (["-0:30:00", "1:00:00"], [-1800, 3600]),
        (["21:00:00", "PT31H00M30S"], [75_600, 111_630]),
        (["3岁", "5岁", "6个月"], [3, 5, 0.5]),
    ],
)
def test_spans_of_time_are_read_as_meant(cells, expected):
    table = parse_table(csv(x=cells, n=range(len(cells))), options=ReadOptions(header_row=1))
    assert table.frame["x"].tolist() == expected
    assert parse_table(as_read.to_parquet(table)).frame["x"].tolist() == expected


def test_times_and_durations_of_python_are_those_kinds():
    times = [datetime.time(hour) for hour in (8, 9, 11, 12)]
    for cells, text in (times, "10:00"), (pd.to_timedelta([1, 2, 4, 5], "D"), "72:00:00"):
        model = CARTClassifier().fit(X := pd.DataFrame({"x": cells}), list("aabb"))
        assert f" {text} THEN" in model.export_rules()
        assert run_predict(model, X) == run_python(model, X) == list("aabb")


@pytest.mark.parametrize("run", [run_file, run_predict, run_read_table])
@pytest.mark.parametrize(
    ("form", "cells", "says"),
    [
        ("grams", ["3 km", "4 km"], "cannot be converted to kg"),
        ("money", ["€900", "€1300"], r"cannot be converted to \$"),
        ("percent", [2, 3], "with a percent sign"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(form, cells, says, run):
    with pytest.raises(DataError, match=f"['\"]x['\"].*{says}"):
        run(learn(*FORMS[form][:2]), pd.DataFrame({"x": cells}))


@pytest.mark.parametrize("run", [run_file, run_predict])
@pytest.mark.parametrize("cells", [["12 kg", "900 g"], ["2%", "3%"]])
def test_a_model_without_a_unit_does_not_guess_one(cells, run):
    with pytest.raises(DataError, match="numbers without a unit"):
        run(learn([1, 2], [3, 4]), pd.DataFrame({"x": cells}))


@pytest.mark.parametrize("cells", [["2000 g", "3000 g"], ["9:00", "10:00"]])
def test_a_model_without_a_unit_points_out_that_new_rows_have_one(cells):
    model, X = learn([1, 2], [3, 4]), pd.DataFrame({"x": cells})
    for run in run_predict, run_read_table:
        with pytest.warns(UserWarning, match="'x' without a unit"):
            run(model, X)
    [note] = read_for_model(model.model_, csv(x=cells, n=[1, 2])).table.notes
    assert note.warning and "without a unit" in note.text


@pytest.mark.parametrize("run", RUNNERS)
def test_exports_do_not_take_points_for_fractions(run):
    model = learn(*FORMS["percent"][:2])
    with pytest.raises((ValueError, *DATABASE_ERRORS), match=r"x needs fractions|value of 'x'"):
        run(model, pd.DataFrame({"x": [1, 2, 3]}))
    if run is not run_python:  # which sees one row at a time
        assert run(model, pd.DataFrame({"x": [0.01, 0.02, 3]})) == ["low", "low", "high"]


def test_points_are_not_taken_for_fractions_where_percentages_pass_100():
    model = learn(["50%", "90%"], ["120%", "200%"])
    assert run_predict(model, pd.DataFrame({"x": [0.9, 2]})) == ["low", "high"]
    with pytest.raises(DataError, match="with a percent sign"):
        run_predict(model, pd.DataFrame({"x": [90, 120]}))


@pytest.mark.parametrize("write", [as_read.to_workbook, as_read.to_parquet])
@pytest.mark.parametrize("form", ["grams", "points as percent", "percent", "times"])
def test_a_table_as_read_is_scored_in_its_own_unit(form, write):
    low, high, new = FORMS[form]
    model, file = learn(low, high).model_, write(parse_table(csv(x=new, n=[1, 2])))
    assert scored_table(model, read_for_model(model, file))["prediction"].tolist() == [
        "low",
        "high",
    ]


@pytest.mark.parametrize("form", ["grams", "pounds"])
def test_a_file_of_one_column_keeps_its_units(form):
    low, high, new = FORMS[form]
    model = learn(low, high).model_
    scored = scored_table(model, read_for_model(model, csv(x=new)))
    assert scored["prediction"].tolist() == ["low", "high"]


@pytest.mark.parametrize("cells", [["5 kg", "10 kg"], ["5%", "10%"], ["9:30", "10:00"]])
def test_categories_are_found_in_a_table_that_read_them_as_numbers(cells):
    model = learn([cells[0], "less"], [cells[1], "more"], kinds={"x": "category"})
    assert run_read_table(model, pd.DataFrame({"x": cells})) == ["low", "high"]


def test_a_version_1_model_refuses_a_percentage_that_it_may_have_learnt_as_a_fraction():
    def as_version_1(model):
        document = json.loads(to_json(model)) | {"version": 1}
        del document["columns"][0]["recipe"]
        return from_json(json.dumps(document))

    X = pd.DataFrame({"x": ["2%", "3%"]})
    assert run_file(as_version_1(learn([1, 2], [3, 4])), X) == ["low", "high"]
    with pytest.raises(DataError, match="numbers without a unit"):
        run_file(as_version_1(learn([0.01, 0.02], [0.03, 0.04])), X)


def test_dates_held_by_arrow_are_dates():
    days = pa.table({"x": [datetime.date(2024, 1, day) for day in (1, 2, 3, 4)]})
    X = days.to_pandas(types_mapper=pd.ArrowDtype)
    model = CARTClassifier().fit(X, list("aabb"))
    assert run_predict(model, X) == run_predict(model, days) == list("aabb")


def test_a_percent_format_reaches_neither_the_name_nor_a_column_of_other_numbers():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ("town", 2023, "age"), ("a", 0.1, 20), ("b", 0.2, 30), ("c", 0.4, 45):
        book.active.append(row)
    for place in "B2", "B3", "B4", "C4":
        book.active[place].number_format = "0%"
    book.save(file)
    table = parse_table(file.getvalue(), options=ReadOptions(header_row=1))
    assert table.frame["age"].tolist() == [20, 30, 45]
    assert {name: config.unit for name, config in table.understood.recipes} == {"2023": "%"}


def test_a_workbooks_percent_cell_is_the_csvs():
    book, file = openpyxl.Workbook(), io.BytesIO()
    shares = [0.029, 0.03, 1.5, 0.1234567890123456, 0.01234]
    for row in [("x", "y"), *zip(shares, "abcde", strict=True)]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0%"
    book.save(file)
    text = csv(x=["2.9%", "3%", "150%", "12.34567890123456%", "1.234%"], y=list("abcde"))
    for table in map(parse_table, (file.getvalue(), text)):
        assert table.frame["x"].tolist() == shares
        assert dict(table.understood.recipes)["x"].unit == "%"


def test_a_date_in_doubt_is_read_as_in_training_and_says_so():
    model, X = learn(*FORMS["days first"][:2]), pd.DataFrame({"x": ["01/06/2023", "06/01/2023"]})
    with pytest.warns(UserWarning, match="as in the training table"):
        assert run_predict(model, X) == run_file(model, X) == ["high", "low"]
    module, rows = exported(model), X.to_dict("records")
    assert module["predict_rows"](rows) == ["high", "low"]
    assert [module["predict"](row, as_trained=True) for row in rows] == ["high", "low"]
    notes = read_for_model(model.model_, csv(x=X["x"], n=[1, 2])).table.notes
    assert any(note.warning and "training table" in note.text for note in notes)


@pytest.mark.parametrize("run", [*IN_PYTHON, run_sqlite, run_duckdb])
@pytest.mark.parametrize(
    ("low", "high", "marker"),
    [([1, 2], [7, 8, 9], -999), (["2020-01-01"], ["2024-01-01", "2024-02-01"], "1900-01-01")],
)
def test_the_model_remembers_a_marker(low, high, marker, run):
    """As a gap, it goes with most of the rows. As a value, it would be the lowest."""
    model = learn(low, high, missing=[marker])
    assert run(model, pd.DataFrame({"x": [marker, low[0]]})) == ["high", "low"]


def test_a_marker_with_a_decimal_comma_is_that_number():
    model = learn(["1,5", "2"], [7, 8, 9], missing=["-99,9"])
    assert run_predict(model, pd.DataFrame({"x": [-99.9, 1.5]})) == ["high", "low"]


@pytest.mark.parametrize(
    ("clock", "cell"), [("", "2023-17-04"), (" 10:00", "2023-17-04"), (" 10:00", "2023-04-16 9:30")]
)
def test_sqlite_stops_at_a_date_that_would_sort_wrongly_as_text(clock, cell):
    model = learn(["2023-04-16" + clock], ["2023-04-17" + clock])
    with pytest.raises(sqlite3.Error, match="x needs dates"):
        run_sqlite(model, pd.DataFrame({"x": [cell]}))


def test_a_marker_that_is_put_back_is_a_value():
    table = read_table(csv(x=[-999, -999, 1, 2, 3], y=list("aabbb")), missing=["-999"]).fillna(-999)
    assert run_predict(ID3Classifier().fit(table[["x"]], table["y"]), table) == list("aabbb")


@pytest.mark.parametrize("kind", [C45Classifier, CARTClassifier])
@pytest.mark.parametrize("digits", [1, 17])
def test_rows_do_not_cross_a_threshold_as_float32(kind, digits):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(300, 2)).round(digits), columns=["a", "b"])
    y, single = random.integers(0, 2, 300), X.astype("float32")
    for finisher, other in (X, single), (single, X):
        model = kind().fit(finisher, y)
        expected = run_predict(model, finisher)
        assert run_predict(model, other) == expected
        scored = scored_table(model.model_, read_for_model(model.model_, other.to_parquet()))
        assert scored["prediction"].astype(int).tolist() == expected
    for run in RUNNERS:
        assert run(model, X) == run(model, single) == expected


def test_a_float32_threshold_has_its_own_digits():
    X = pd.DataFrame({"x": [0.1, 0.1, 0.3, 0.3]})
    assert (
        "IF x ≤ 0.1 THEN" in C45Classifier().fit(X.astype("float32"), list("aabb")).export_rules()
    )
    with pytest.raises(duckdb.Error, match="8-byte floats"):
        run_duckdb(C45Classifier().fit(X, list("aabb")), X.astype("float32"))


def test_decimals_are_the_floats_of_their_digits():
    cells = [Decimal("0.3"), Decimal("1.1")]
    assert run_predict(learn([0.1, 0.3], [1.1, 2]), pd.DataFrame({"x": cells})) == ["low", "high"]


@pytest.mark.parametrize(
    "make", [pl.DataFrame, pl.LazyFrame, pa.table, pa.RecordBatch.from_pydict, pd.DataFrame]
)
def test_any_frame_is_matched_by_name(make):
    columns = {"a": [1, 2, 3, 4], "b": [4, 3, 2, 1], "c": ["p", "q", None, "p"]}
    model = CARTClassifier().fit(make(columns), pl.Series("y", list("xxyy")))
    assert "IF a < 2.5 THEN y = x" in model.export_rules()
    assert run_predict(model, make(dict(reversed(columns.items())))) == list("xxyy")


@pytest.mark.parametrize("run", [*IN_PYTHON, run_sqlite, run_duckdb])
def test_only_the_columns_that_are_tested_are_needed_in_any_case(run):
    X = pd.DataFrame({"age": [1, 2, 3, 4], "noise": [1, 2, 2, 1]})
    model = CARTClassifier().fit(X, list("aabb"))
    assert run(model, pd.DataFrame({"AGE": [1, 4]})) == ["a", "b"]
    assert run(model, pd.DataFrame({"age": [1, 4], "noise": ["so", "so"]})) == ["a", "b"]


def test_an_absent_surrogate_is_named_if_it_would_have_stood_in():
    model = CARTClassifier().fit(pd.DataFrame({"a": range(8), "b": range(8)}), list("xxxxyyyy"))
    with warnings.catch_warnings(action="error"):
        assert run_predict(model, pd.DataFrame({"a": [0, 7]})) == ["x", "y"]
    with pytest.warns(UserWarning, match='lacks "b"'):
        model.predict(pd.DataFrame({"a": [0, None]}))


def test_a_row_without_values_is_pointed_out():
    notes = read_for_model(learn([1, 2], [3, 4]).model_, b"x,n\n1,a\n,\n4,b\n").table.notes
    assert [note.text[:18] for note in notes if note.warning] == ["1 row has no value"]


@pytest.mark.parametrize("columns", [["Score", "score"], ["score"]])
def test_sql_refuses_names_that_differ_only_in_case(columns):
    table = read_table(csv(Score=[1, 1, 1, 1], score=[1, 2, 3, 4], y=list("aabb")))
    model = CARTClassifier().fit(table[columns], table["y"])
    with pytest.raises(DataError, match="'score' and 'Score'"):
        model.to_sql("t")
    assert 't."score"' in model.to_sql("t", "postgres")
    with pytest.raises(DataError, match="lacks"):
        model.predict(table[["Score"]])


def test_the_prediction_takes_a_name_that_no_column_has():
    X = pd.DataFrame({"Prediction": [1, 2, 3, 4]})
    query = CARTClassifier().fit(X, list("aabb")).to_sql("X", "duckdb", details=False)
    found = duckdb.sql(query).df()
    assert found.to_dict("list") == {"prediction (2)": list("aabb"), "Prediction": [1, 2, 3, 4]}


UNTIDY = csv(
    sign=["+", "-", "=1+1", "@home"] * 3,
    garage=["NA", "Yes", "yes", "007"] * 3,
    price=["$1,200", "$15.5", "n/a", "$0.30000000000000004"] * 3,
    share=["2.9%", "3%", "12.345678901234567%", ""] * 3,
    day=["17/04/2023", "01/02/2023", "", "31/12/1850"] * 3,
    seen=["2024-01-01 10:00:01", "2024-01-02 23:59:59", "", "2024-03-01 00:00:00"] * 3,
    at=["8:15", "23:59:59", "", "10:00"] * 3,
    took=["41:48:00", "0:00:01.5", "", "24:00:00"] * 3,
    size=["low", "high", "medium", "low"] * 3,
    code=["1", "2", "3", "1"] * 3,
    serial=[9_007_199_254_740_993, 5, 6, 7] * 3,
    y=list("abcd") * 3,
)
UNTIDY_READING = ReadOptions(
    merge_spellings=False, column_missing=(("garage", ()),), kinds=(("code", "category"),)
)


@pytest.mark.parametrize("write", [as_read.to_workbook, as_read.to_parquet])
def test_the_table_as_read_reads_back_as_it_was(write):
    table = parse_table(UNTIDY, options=UNTIDY_READING)
    again = parse_table(write(table))
    pd.testing.assert_frame_equal(again.frame, table.frame, check_exact=True)
    assert again.understood.kinds == table.understood.kinds
    assert not [note for note in again.notes if note.warning]


@pytest.mark.parametrize("name", ["sign", "garage", "price", "share", "day", "seen", "at", "took"])
def test_the_exports_are_right_on_the_table_as_read(name):
    table = parse_table(UNTIDY, options=UNTIDY_READING)
    model = C45Classifier(confidence=None).fit(table.frame[[name]], table.frame["y"])
    header, *rows = openpyxl.load_workbook(io.BytesIO(as_read.to_workbook(table))).active.rows
    assert not [cell for row in rows for cell in row if cell.data_type == "f"]
    place = [cell.value for cell in header].index(name)
    X = pd.DataFrame({name: [row[place].value for row in rows]})
    for run in RUNNERS:
        assert run(model, X) == run_predict(model, table.frame)


def test_whole_numbers_that_a_float_cannot_tell_apart_are_refused():
    for dtype in "int64", "Int64", object:
        X = pd.DataFrame({"id": pd.Series([2**53, 2**53 + 1] * 2, dtype=dtype)})
        with pytest.raises(DataError, match=r"'id' has different whole numbers"):
            CARTClassifier().fit(X, list("abab"))
    with pytest.raises(DataError, match=r"'id' has different whole numbers"):
        CARTClassifier().fit(pl.DataFrame({"id": [2**53, 2**53 + 1, None]}), list("aba"))
    assert read_table(b"id,n\n-9007199254740993,1\n,2\n-9007199254740992,3\n")["id"].nunique() == 2


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_fold_may_lack_the_class_of_a_cost_or_a_tie():
    X, y = [[0]] * 10 + [[1]] * 10 + [[2]], ["a"] * 10 + ["b"] * 10 + ["rare"]
    model = CARTClassifier(costs={("rare", "a"): 5}, tie_class="rare")
    with pytest.warns(UserWarning, match="'rare', which no training row has"):
        assert cross_val_score(model, X, y, cv=2, error_score="raise").min() >= 10 / 11


def test_a_target_cut_into_intervals_is_scored_and_saved():
    X = pd.DataFrame({"x": np.arange(12.0)})
    for y in pd.cut(X["x"], [-1, 3, 7, 12]), pd.cut(X["x"], 3), pd.qcut(X["x"], 3):
        loaded = from_json(to_json(CARTClassifier().fit(X, y)))
        assert loaded.score(X, y) == 1
        assert loaded.predict(X).tolist() == y.tolist()
