"""The page shows a numeric target in its unit."""

import json

import pytest

from tests.ui.harness import Page

RACES = "km,finish time\n" + "".join(
    f"5,0:29:{n:02}\n10,1:01:{n:02}\n21,2:10:{n:02}\n" for n in range(0, 60, 3)
)


@pytest.fixture
def page():
    return Page().upload(RACES.encode())


def test_the_headline_and_the_axes_are_times(page):
    assert page.metrics["Cross-validated RMSE"].startswith("0:00:")
    charts = page.tab("Evaluate").app.get("plotly_chart")
    axis = json.loads(charts[0].proto.spec)["layout"]["xaxis"]
    assert dict(zip(axis["tickvals"], axis["ticktext"], strict=True))[3600] == "1:00:00"


def test_a_threshold_for_classes_is_typed_in_the_unit(page):
    page.set("task", "classification").set("target_rule", "number")
    assert "finish time > 1:30:00 from km" in page.set("above_with_unit", "1:30:00").text
    page.set("above_with_unit", "soon")
    assert "finish time > 1:30:00 from km" in page.text
    assert "cannot be read as a value" in page.toasts


def test_rows_and_workings_keep_the_unit_of_a_percentage():
    rates = "".join(f"ads,{n / 4}%\nmail,{10 + n / 4}%\n" for n in range(1, 11))
    page = Page().upload("channel,rate\n" + rates).unfold("arithmetic", "rows")
    assert "5% is 0.05" in page.text and "0.0638 (6.38%)" in page.text
    [grid] = page.app.dataframe
    assert grid.value["c2"].max() == pytest.approx(12.5)
    assert json.loads(grid.proto.columns)["c2"]["type_config"]["format"] == "%,.2f%%"
