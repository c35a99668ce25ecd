"""What the page offers above the first tree."""

import numpy as np

from tests.study.test_division import DATED
from tests.study.test_first_tree import two_rates
from tests.ui.harness import Page


def test_one_click_switches_off_a_column_that_gives_the_answer_away():
    frame = two_rates(300, 0.7, 0.1)
    page = Page().upload(frame.assign(status=np.where(frame.y == "yes", "left", "here")))
    assert "Predicts y from status: the most probable 20% of 75 test rows" in page.text
    assert "status alone predicts the target" in page.text
    page.press("Switch off status")
    assert "Predicts y from group" in page.text and not page.app.warning


def test_a_target_by_a_rule_is_in_the_link():
    page = Page("auto_mpg").set("task", "classification").set("target_rule", "number")
    again = Page(query=page.set("above", 30.0).address)
    assert "Predicts mpg > 30 from" in again.text and again.metrics == page.metrics
    assert "Test RMSE" in again.set("task", "regression").metrics


def test_the_latest_rows_are_offered_only_with_a_date():
    page = Page()
    assert "The latest rows" not in page.widget("scoring").options
    assert page.upload(DATED).set("scoring", "latest").value("date_column") == "day"


def test_the_slider_stays_on_the_path_of_a_typed_cp():
    page = Page("heart_cleveland").set("exact_cp", 0.01)
    stop = page.widget("max_leaves").options[3]
    assert page.set("max_leaves", stop).value("max_leaves") == stop
