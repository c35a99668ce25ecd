"""Rules, pictures and one row's path, on the textbook's tree and the sample model."""

import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from dtengine import CARTClassifier, CARTRegressor, ID3Classifier, RuleSetClassifier, load_model
from dtengine.explain.row_path import explain_row
from dtengine.export.text.row_rules import row_rules
from dtengine.model.rows import encode
from dtengine.runtime.progress import quietly
from tests.export import running

SAMPLE = Path(__file__).parents[2] / "store" / "samples" / "tree.json"


@pytest.fixture(scope="module")
def steps():
    return ID3Classifier().fit(pd.DataFrame({"x": [1, 1, 1, 1, 3, 3, 5, 5]}), list("aaabbbcc"))


def test_rules_merge_conditions_and_count_rows(steps):
    assert sorted(steps.export_rules().splitlines()) == [
        "IF 2 < x ≤ 4 THEN target = b  [support 2 rows (25%), accuracy 100.0%]",
        "IF x > 4 THEN target = c  [support 2 rows (25%), accuracy 100.0%]",
        "IF x ≤ 2 THEN target = a  [support 4 rows (50%), accuracy 75.0%]",
    ]


def test_the_rule_of_a_single_regression_leaf():
    model = CARTRegressor(max_depth=0).fit([[1], [2]], [1.0, 5.0])
    assert model.export_rules() == "ALWAYS target = 3  [support 2 rows (100%), RMSE 2]\n"


def test_an_empty_branch_has_a_rule_and_a_reason():
    X = pd.DataFrame({"a": list("pppqqqq"), "b": list("xxyxxyz")})
    model = ID3Classifier().fit(X, list("1123333"))
    assert "IF a = p AND b = z THEN target = 1  [no training rows]" in model.export_rules()
    path = explain_row(model.tree_, {"a": "p", "b": "z"})
    assert path.answer == "1" and list(path.ends) == list(path.passed)[-1:]
    assert "No training row here had b = z" in path.reasons[1]


def test_a_gap_is_shared(steps):
    path = explain_row(steps.tree_, {"x": ""})
    assert list(path.ends.values()) == pytest.approx([0.5, 0.25, 0.25])
    assert path.estimate == pytest.approx([3 / 8, 3 / 8, 2 / 8])
    assert path.reasons[0].startswith("x is missing. So the row is divided")
    assert path.reasons[-1] == "The classes a, b are equally probable, and a tie goes to a."


@pytest.mark.parametrize(
    ("row", "nodes", "reason"),
    [
        ({"humidity": 70}, [0, 1], "humidity is 70, so the row takes the branch humidity ≤ 75."),
        ({"outlook": "rain"}, [0, 1], "humidity is missing. A surrogate split is used: outlook is"),
        ({}, [0, 2, 4], "No surrogate split applies, so the row follows most training rows"),
        ({"humidity": 80, "outlook": "fog"}, [0, 2, 4], "fog (no training row had that)"),
        ({"humidity": 80, "outlook": "rain"}, [0, 2, 4], "rain (no training row here had that)"),
    ],
)
def test_a_whole_row_and_its_reason(row, nodes, reason):
    path = explain_row(load_model(SAMPLE).tree_, row)
    assert path.passed == dict.fromkeys(nodes, 1.0)
    assert reason in " ".join(path.reasons)


def test_a_path_ends_in_the_models_own_prediction():
    X = running.awkward_rows()[300::35]
    for model in running.awkward_models().values():
        paths = [explain_row(model.model_, row) for row in X.to_dict("records")]
        found = [p.answer if hasattr(model, "classes_") else p.prediction for p in paths]
        expected = model.predict(X).tolist()
        assert found == (list(map(str, expected)) if hasattr(model, "classes_") else expected)


def test_svg_keeps_markup_as_text():
    model = ID3Classifier().fit(pd.DataFrame({"<b>&": [1, 2]}), ["<script>", "b"])
    assert {"<b>&", "<script>"} <= set(ElementTree.fromstring(model.to_svg()).itertext())


def texts_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_category_with_a_comma_is_quoted_wherever_it_is_listed():
    X = pd.DataFrame({"town": ["Leeds, UK", "UK", "Leeds", "R AND D"] * 3})
    model = CARTClassifier().fit(X, ["yes", "yes", "no", "no"] * 3)
    tree = model.model_
    texts = [
        model.export_text(),
        model.export_rules(),
        " ".join(texts_in(model.to_svg())),
        explain_row(tree, {"town": "UK"}).reasons[0],
        row_rules(tree, encode(tree.columns, X), None, quietly)[0],
    ]
    assert all('"Leeds, UK", UK' in text for text in texts)
    assert 'IF town in {Leeds, "R AND D"} THEN' in model.export_rules()


def test_the_svg_has_a_legend_in_the_order_of_the_counts():
    model = ID3Classifier(max_depth=0).fit([[0]] * 6, ["owl", "cat", "cat", "dog", "dog", "dog"])
    texts = texts_in(model.to_svg())
    assert texts[:3] == ["cat", "dog", "owl"] and "2 · 3 · 1" in texts


def test_nearly_all_is_not_rounded_to_all():
    model = ID3Classifier(max_depth=0).fit([[0]] * 10_000, ["a"] * 9_997 + list("bcd"))
    assert "accuracy >99.9%" in model.export_rules()
    assert ">99% a" in texts_in(model.to_svg())


def test_class_weights_are_not_called_rows_in_a_rule_set():
    X, y = pd.DataFrame({"x": range(40)}), ["no"] * 30 + ["yes"] * 10
    assert "support 30 rows (75%)" in RuleSetClassifier().fit(X, y).export_rules()
    balanced = RuleSetClassifier(class_weight="balanced").fit(X, y).export_rules()
    assert "weighted support 20 (50%)" in balanced and "rows" not in balanced


def test_a_notebook_shows_the_top_of_a_large_tree():
    html = running.deep_model(ID3Classifier)[0]._repr_mimebundle_()["text/html"]
    picture = b64decode(re.search(r'base64,([^"]+)', html)[1]).decode()
    assert "top of the tree" in html and 5 < picture.count('id="node') < 40


def test_a_notebook_shows_an_unfitted_estimator_as_scikit_learn_does():
    assert "sk-" in ID3Classifier()._repr_html_()


def test_the_reasons_say_which_probability_uses_the_class_weights():
    X = pd.DataFrame({"x": [0] * 90 + [1] * 10})
    model = ID3Classifier(class_weight="balanced").fit(X, ["no"] * 98 + ["yes"] * 2).model_
    assert explain_row(model, {"x": 1}).reasons[-1] == (
        "This prediction uses the class weights. Without them, the probability of yes is 20%."
    )
