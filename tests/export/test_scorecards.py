"""A scorecard gives the same predictions from its model file, its code and its worksheet."""

import io
import itertools
import json
import math
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from pptx import Presentation

from dtengine import DataError, ScorecardClassifier, ScorecardRegressor
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.shap.main_reasons import main_reasons
from dtengine.export.deck.card import add_card as add_slide
from dtengine.export.deck.slides import Deck
from dtengine.export.workbook.card import add_card as add_sheet
from tests.export import running

KINDS = "number", "two classes", "three classes", "no lines"


def table(n_rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            'say "hi"': random.choice(["=1+1", "it's", "a*", "Ab"], n_rows),
            "x": random.normal(size=n_rows).round(2),
            "count": random.integers(0, 100, n_rows).astype(float),
            "size": pd.Categorical.from_codes(random.integers(0, 3, n_rows), [*"SML"], True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 9, n_rows), "D"),
        }
    )
    return X.mask(random.random(X.shape) < 0.1)


@pytest.fixture(scope="module", params=[*KINDS, "nothing missing"])
def model(request):
    X = table(900, 0).dropna() if request.param == "nothing missing" else table(900, 0)
    is_named = X.iloc[:, 0].isin(["=1+1", "it's"])
    y = is_named * (2 + X.x.fillna(0)) + X["count"].fillna(150) / 50 + (X["size"] > "S")
    y += (X.day > "2024-01-04") + X.iloc[:, 0].isna() + np.random.default_rng(1).normal(size=len(X))
    if request.param in ("number", "nothing missing"):
        return ScorecardRegressor(n_terms=12).fit(X, y)
    if request.param == "three classes":
        classes = pd.qcut(y, 3, labels=["low", "mid", "top"]).astype(str)
        return ScorecardClassifier(n_terms=10, costs={("mid", "low"): 2}).fit(X, classes)
    n_terms = 0 if request.param == "no lines" else 12
    return ScorecardClassifier(n_terms=n_terms, class_weight="balanced").fit(X, y > 5)


def test_the_model_file_holds_the_card(model):
    X, loaded = table(100, 2), from_json(to_json(model))
    pd.testing.assert_frame_equal(loaded.points_, model.points_)
    assert (loaded.predict(X) == model.predict(X)).all()
    assert (loaded.shap_values(X) == model.shap_values(X)).all()


@pytest.mark.parametrize(
    "damage",
    [
        {"conditions": [{"column": 9, "relation": "missing"}]},
        {"conditions": [{"column": 0, "relation": "among", "codes": [4]}]},
        {"conditions": [{"column": 0, "relation": "above"}]},
        {"conditions": []},
        {"points": [1, 2]},
        {"shares": [1]},
    ],
)
def test_a_damaged_card_is_refused(damage):
    X = table(200, 0)
    document = json.loads(to_json(ScorecardRegressor(n_terms=1).fit(X, X.x.isna() * 1.0)))
    document["model"]["card"]["lines"][0] |= damage
    with pytest.raises(DataError, match="damaged"):
        from_json(json.dumps(document))


def test_python_and_sql_agree(model):
    X = table(150, 3)
    X.loc[::9, "x"], X.loc[::11, "count"] = np.inf, -500
    running.assert_agrees(running.run_python(model, X), model, X)
    for ask in running.ask_sqlite, running.ask_duckdb:
        running.assert_details_agree(ask(model, X), model, X)


def test_shap_values_add_up_to_the_total(model):
    X = table(60, 4)
    found = model.shap_values(X).sum(axis=1) + model.expected_value_
    expected = model.total_points(X)
    if isinstance(model, ScorecardClassifier):
        expected = expected * math.log(2) / 20
        expected = np.column_stack([-expected, expected]) if expected.ndim == 1 else expected
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_features_shap_value_is_its_points_less_their_mean():
    X = table(500, 0)[["x", "count"]]
    y = X.x.fillna(3).clip(-1, None) + (X["count"] > 50)
    model = ScorecardRegressor(n_terms=4, pairs=False).fit(X, y)
    only_x = model.predict(X.assign(count=0.0))
    np.testing.assert_allclose(model.shap_values(X)[:, 0], only_x - only_x.mean(), atol=1e-9)


def test_reason_codes_are_the_lines_that_most_favour_the_class():
    X = pd.DataFrame(itertools.product([0, 1], repeat=3), columns=[*"abc"]).astype(bool)
    X = X.loc[X.index.repeat(400 // (1 + X.sum(axis=1)) ** 2 * 8)]
    log_odds = 3 * X.a + 1.5 * X.b - 2 * X.c - 1
    y = np.random.default_rng(0).random(len(X)) < 1 / (1 + np.exp(-log_odds))
    model = ScorecardClassifier(n_terms=3, pairs=False).fit(X, y)
    reasons = pd.DataFrame(main_reasons(model.model_, np.ones((2, 3)), np.array([1, 0])))
    assert reasons.map(lambda text: text[:1]).to_numpy().tolist() == [[*"ab", ""], ["c", "", ""]]


def test_a_reason_code_says_when_it_rests_on_a_typical_value():
    X = pd.DataFrame({"a": [1, 2, 3, 3, 3, 4, 9] * 30})
    card = ScorecardRegressor(n_terms=1).fit(X, 25 * X.a).model_
    reasons = pd.DataFrame(main_reasons(card, np.array([[3], [np.nan]]), np.zeros(2, int)))
    assert reasons.iloc[1, 0] == f"{reasons.iloc[0, 0]}, for a typical value"


class Calculator:
    """Evaluates the few Excel functions that the sheet uses."""

    def __init__(self, book, typed):
        self.book, self.known = book, dict(typed)

    def cell(self, address):
        if address not in self.known:
            value = self.book["Scorecard"][address].value
            is_formula = self.book["Scorecard"][address].data_type == "f"
            self.known[address] = self.formula(value[1:]) if is_formula else value
        return "" if self.known[address] is None else self.known[address]

    def cells(self, sheet, span):
        cells = [cell for row in self.book[sheet or "Scorecard"][span] for cell in row]
        return np.array([c.value if sheet else self.cell(c.coordinate) for c in cells], object)

    def formula(self, text):
        text = re.sub(r"(?<![<>])=", "==", text).replace("^", "**").replace("$", "@")
        text = re.sub(r"(?:'(\w+)'!)?@(\w)@(\d+):@(\w)@(\d+)", r"cells('\1','\2\3:\4\5')", text)
        text = re.sub(r"@(\w)@(\d+)", r"cell('\1\2')", text)
        text = re.sub(r"\{(.*?)\}", lambda found: f"[{found[1].replace(';', ',')}]", text)
        text = text.replace("IF(", "IF(lambda:").replace("AND(", "AND(lambda:")
        return eval(self.lazily(text), self.functions)

    @staticmethod
    def lazily(text):
        """Makes every argument of IF and AND a function."""
        result, is_lazy = "", []
        for place, character in enumerate(text):
            if character in "([":
                is_lazy.append(text.startswith("(lambda:", place))
            elif character in ")]":
                is_lazy.pop()
            result += ",lambda:" if character == "," and is_lazy[-1] else character
        return result

    @property
    def functions(self):
        def numbers(*parts):
            return [each for part in parts for each in np.ravel(part) if not isinstance(each, str)]

        return {
            "cell": self.cell,
            "cells": self.cells,
            "IF": lambda test, yes, no: yes() if test() else no(),
            "AND": lambda *tests: all(test() for test in tests),
            "NOT": lambda value: not value,
            "ISNUMBER": lambda value: not isinstance(value, str),
            "MATCH": lambda value, among, _: 1 if value in among else "#N/A",
            "EXACT": lambda texts, text: texts == text,
            "SUMPRODUCT": lambda first, second=1: (first * second).sum(),
            "MIN": lambda *parts: min(numbers(*parts)),
            "MAX": lambda *parts: max(numbers(*parts)),
            "SUM": sum,
            "ABS": abs,
            "INT": math.floor,
        }


def test_the_worksheets_formulas_score_a_case(model):
    with xlsxwriter.Workbook(file := io.BytesIO()) as written:
        add_sheet(written, model.model_, "")
    book, X = openpyxl.load_workbook(file), table(25, 5)
    beside = {cell.value: f"B{cell.row}" for cell in reversed(book["Scorecard"]["A"])}
    typed = X.assign(day=(X.day - pd.Timestamp("1899-12-30")).dt.days).astype(object)
    for place, row in enumerate(typed.to_dict("records")):
        sheet = Calculator(book, {beside[n]: v for n, v in row.items() if n in beside and v == v})
        [expected] = model.predict(X[place : place + 1])
        if isinstance(model, ScorecardRegressor):
            assert sheet.cell(beside["target"]) == pytest.approx(expected)
            continue
        found = [sheet.cell(beside[str(name)]) for name in model.classes_]
        assert found == pytest.approx(model.predict_proba(X[place : place + 1])[0])
        assert sheet.cell(beside["Prediction"]) == str(expected)


def test_one_slide_has_every_line(model):
    add_slide(deck := Deck("title"), model.model_)
    [slide] = Presentation(io.BytesIO(deck.to_bytes())).slides
    tables = [shape.table for shape in slide.shapes if shape.has_table]
    shown = [row.cells[0].text for each in tables for row in [*each.rows][1:]]
    assert shown == model.points_.condition.tolist()
