"""Exported Python stands alone, and reads a cell as the model does or stops."""

import ast
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

from dtengine import CARTClassifier, CARTRegressor, read_table
from tests.export.code.test_recipes import csv, learn
from tests.export.running import awkward_models, exported

DAYS = pd.date_range("2023-01-01", "2023-12-31", freq="5D")
SEASONS = ["early" if day.month < 7 else "late" for day in DAYS]
ORDERS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "iso": "%Y-%m-%d", "short": "%m-%d-%y"}


@pytest.mark.parametrize("name", ["cart", "rules", "softmax", "linear"])
def test_the_module_needs_only_the_standard_library_and_defines_each_name_once(name, tmp_path):
    source = awkward_models()[name].to_python()
    (file := tmp_path / "model.py").write_text(source + "\npredict({})", encoding="utf-8")
    subprocess.run([sys.executable, "-I", "-S", file], check=True)
    defined = Counter(
        each.targets[0].id if isinstance(each, ast.Assign) else each.name
        for each in ast.parse(source).body
        if isinstance(each, ast.Assign | ast.FunctionDef | ast.ClassDef)
    )
    assert max(defined.values()) == 1


def one_by_one(module, cells, **options):
    """None where the module stops."""
    found = []
    for cell in cells:
        try:
            found.append(module["predict"]({"x": cell}, **options))
        except ValueError as error:
            assert repr(cell) in str(error)
            found.append(None)
    return found


@pytest.mark.parametrize("new", ORDERS)
@pytest.mark.parametrize("trained", ORDERS)
def test_day_and_month_are_never_swapped(trained, new):
    table = read_table(csv(x=DAYS.strftime(ORDERS[trained]), y=SEASONS))
    module = exported(CARTClassifier().fit(table[["x"]], table["y"]))
    cells = DAYS.strftime(ORDERS[new])
    for day, right, found in zip(DAYS, SEASONS, one_by_one(module, cells), strict=True):
        assert found in (right, None)
        if new != "short" and (day.day > 12 or (day.day < 7) == (day.month < 7)):
            assert found == right  # there is one reading, or both take the same branch
    assert module["predict_rows"]({"x": cell} for cell in cells) == SEASONS
    if trained == new:
        assert one_by_one(module, cells, as_trained=True) == SEASONS


def test_a_date_that_contradicts_the_training_table_stops_a_row_said_to_follow_it():
    module = exported(learn(["13/01/2023"], ["20/06/2023"]))
    with pytest.raises(ValueError, match="not written as the training table was"):
        module["predict"]({"x": "06/20/2023"}, as_trained=True)
    with pytest.raises(ValueError, match=r"'01/06/2023' in 'x' can be read in two ways"):
        module["predict_rows"]({"x": x} for x in ("13/01/2023", "01/13/2023", "01/06/2023"))


@pytest.mark.parametrize(
    ("low", "high", "cells"),
    [
        (["1,5"], ["900,5"], ["1.234", "12.5", "950.25"]),
        ([1.5], [900.5], ["0,5", "1,234", "1.234"]),
        (["1.5"], ["1,900.5"], ["0,5", "1,234", "2.234"]),
    ],
)
def test_a_column_settles_its_own_decimal_mark(low, high, cells):
    module = exported(learn(low, high, CARTClassifier))
    assert module["predict_rows"]({"x": cell} for cell in cells) == ["low", "low", "high"]


def test_one_row_does_not_take_a_decimal_point_for_thousands():
    module = exported(learn(["1,5"], ["900,5"], CARTClassifier))
    assert one_by_one(module, ["1.234", "1,234", "12.5"]) == [None, "low", "low"]
    assert one_by_one(module, ["1.234"], as_trained=True) == ["high"]


def test_a_feature_is_not_read_from_another_that_differs_in_case():
    table = read_table(csv(Score=[1, 1, 1, 1], score=[1, 2, 3, 4], y=list("aabb")))
    module = exported(CARTClassifier().fit(table[["score"]], table["y"]))
    assert module["predict"]({"SCORE": 4}) == "b"
    for row in {"Score": 4}, {"SCORE": 4, "sCore": 1}:
        with pytest.raises(ValueError, match="lacks 'score'"):
            module["predict"](row)


def test_a_table_gets_probabilities_and_numbers():
    X, rows = pd.DataFrame({"x": [1, 1, 2, 2]}), [{"x": 1}, {"x": "2"}]
    module = exported(CARTClassifier().fit(X, list("abbb")))
    assert module["predict_proba_rows"](rows) == [{"a": 0.5, "b": 0.5}, {"a": 0, "b": 1}]
    assert exported(CARTRegressor().fit(X, [1, 3, 7, 9]))["predict_rows"](rows) == [2, 8]
