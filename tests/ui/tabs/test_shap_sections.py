"""SHAP values on the page."""

import json

import pandas as pd

from tests.ui.harness import Page

BOTH = pd.DataFrame({"a": list("nnyy"), "b": list("nyny"), "y": list("nnny")})


def figure(page, key):
    [chart] = [each for each in page.app.get("plotly_chart") if each.proto.id.endswith(key)]
    return json.loads(chart.proto.spec)


def test_the_waterfall_ends_at_the_rows_probability():
    """For y = a and b on a fair table, the values are ±3/8 and ±1/8."""
    page = Page().upload(BOTH).set("algorithm", "id3").tab("Predict").unfold("waterfall")
    page.set("row_category_a", "n").set("row_category_b", "y")
    _joints, bars, ends = figure(page, "waterfall")["data"]
    assert (bars["text"], ends["text"]) == (["+0.375", "-0.125"], ["0.75", "1"])


def test_a_scored_file_gets_reasons_only_if_asked_and_defined():
    page = Page().upload(BOTH).set("algorithm", "id3").tab("Predict").set("predict", "file")
    page.upload(BOTH, uploader=page.app.main.file_uploader[0])
    assert "a = n (+0.375)" not in page.app.dataframe[0].value.to_numpy()
    page.set("with_reasons", True)
    assert "a = n (+0.375)" in page.app.dataframe[0].value.to_numpy()
    assert page.set("other_model", "rules").widget("with_reasons").disabled


def test_evaluate_follows_the_class_and_the_column():
    page = Page("penguins").tab("Evaluate").unfold("shap").set("shap_class", "Gentoo")
    name = page.widget("shap_column").options[-1]
    layout = figure(page.set("shap_column", name), "shap_dependence")["layout"]
    assert layout["xaxis"]["title"]["text"] == name
    assert layout["yaxis"]["title"]["text"].endswith("probability of Gentoo")
    assert "A rule set has no SHAP values" in page.set("other_model", "rules").text
