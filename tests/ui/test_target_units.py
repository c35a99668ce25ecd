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
