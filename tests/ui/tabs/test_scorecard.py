"""A scorecard on the page."""

import pytest

from dtengine import ScorecardClassifier
from dtengine.estimators.saving import to_bytes
from tests.reference_tables import example
from tests.store.test_sample_models import SAMPLES
from tests.ui.harness import Page


@pytest.mark.parametrize("name", ["heart_cleveland", "auto_mpg", "penguins", "play_tennis"])
def test_every_tab_takes_the_card_and_a_link_reopens_it(name):
    page = Page(name).set("other_model", "scorecard").set("n_terms", "3")
    assert page.metrics["Lines"] == "3"
    assert "Starting points" in page.text and "How many lines are needed" in page.text
    for title in "Compare", "Pruning", "Evaluate", "Segments", "Export", "Predict":
        assert not page.tab(title).app.error
    assert "✓ Starting points" in page.text
    assert Page(query=page.address).metrics == page.metrics


def test_an_opened_card_ticks_the_lines_that_a_row_meets():
    X, y = example("penguins")
    model = ScorecardClassifier(n_terms=1).fit(X[["island"]], y == "Gentoo")
    (_, start, _), (line, points, _) = model.points_.to_numpy()
    page = Page().upload(to_bytes(model), "model.json")
    assert line in page.text
    assert "counts as a typical one: island = Biscoe" in page.tab("Predict").text
    assert f"✓ {line}" not in page.set("row_category_island", "Dream").text
    page.set("row_category_island", line.removeprefix("island = "))
    assert f"✓ {line}" in page.text
    assert f"The total is {start + points}," in page.text.replace("−", "-")


@pytest.mark.parametrize(("name", "warns"), [("scorecard", True), ("typical_scorecard", False)])
def test_only_a_card_without_typical_values_warns_about_a_missing_one(name, warns):
    page = Page().upload((SAMPLES / f"{name}.json").read_bytes(), "model.json").tab("Predict")
    page.set("row_category_outlook", "sunny")
    assert ("humidity is missing, so it gives no points" in page.text) == warns
