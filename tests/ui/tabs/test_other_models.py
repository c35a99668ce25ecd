"""Forests, tested trees and splits by hand, on the page."""

import pytest

from tests.ui.harness import Page


@pytest.mark.parametrize("example", ["heart_cleveland", "auto_mpg"])
@pytest.mark.parametrize("algorithm", ["ctree", "chaid", "forest"])
def test_every_tab_takes_the_model_and_a_link_reopens_it(algorithm, example):
    page = Page(example).set("other_model", algorithm).unfold("arithmetic", "out_of_bag", "rows")
    if algorithm == "forest":
        page.set("trees", "5").set("member", 3)
    for title in "Compare", "Pruning", "Evaluate", "Segments", "Predict", "Export", "Tree":
        assert not page.tab(title).app.error
    assert Page(query=page.address).metrics == page.metrics


def test_a_conditional_tree_shows_each_test_and_why_it_stops():
    """partykit's statistic and adjusted p for the petal's length, and its four leaves."""
    page = Page("iris").set("other_model", "ctree")
    assert "140.3 2 1.4e-30" in page.text and page.metrics["Leaves"] == "4"
    assert "No feature is significant here" in page.select_node(4).text


def test_a_forests_node_marks_the_columns_that_it_was_not_offered():
    page = Page("iris").set("other_model", "forest").set("trees", "2").unfold("arithmetic")
    told = [page.set("column", name).text for name in page.widget("column").options]
    assert sum("not in the random sample" in text for text in told) == 2


def test_compare_shows_the_models_that_were_chosen_and_the_p_of_each_column():
    page = Page("watermelon_2").set("columns", ["编号", "纹理"]).tab("Compare")
    assert "★" not in page.text and "Conditional test, p" in page.text
    page.set("models", ["id3", "ctree"])
    assert "Conditional tree Training" in page.text and "CART Training" not in page.text
    assert Page(query=page.address).value("models") == ["id3", "ctree"]


def test_cuts_and_groups_by_hand_tell_their_score_and_travel_in_the_link():
    page = Page().unfold("editor").set("threshold", "190, 200; 210")
    assert "That is at least as high as" in page.text
    page.press("Split here").select_node(2).set("column", "island").set("group_0", ["Dream"])
    assert "The last branch takes the rest: Biscoe, Torgersen." in page.text
    page = Page(query=page.press("Split here").address).tab("Export")
    text = page.app.code[-1].value
    assert "flipper_length_mm > 190, ≤ 200\n|   island = Dream" in text
