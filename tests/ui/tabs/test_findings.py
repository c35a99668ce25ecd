"""The Segments tab, and the cut-off in Evaluate."""

import io

import pandas as pd
import pytest

from dtengine.export.rows.row_list import selected_rows
from dtengine.study.selection import select_rows
from dtengine.tables import parse_table
from tests.evaluate.test_findings import customers, fitted
from tests.ui.harness import Page


@pytest.fixture
def page():
    X, y = customers(400)
    return Page().upload(X.assign(left=y))


def test_one_control_sets_a_cutoff_or_a_budget_and_another_class_drops_it(page):
    def chosen():
        about = page.store.state.choices.about("left")
        return about.positive, about.cutoff, about.budget

    page.tab("Segments").press("Choose whom to contact")
    page.set("cutoff_way", "cutoff").set("cutoff", 0.0)
    assert chosen() == ("yes", 0, None)
    assert "Test set: 100 of 100 selected" in page.text
    page.set("cutoff_way", "budget").set("budget", 7.0)
    assert chosen() == ("yes", None, 0.07)
    page.set("positive", "no")
    assert (chosen(), page.value("cutoff_way")) == (("no", None, None), "costs")


def test_the_page_says_what_it_lacks(page):
    page.set("scoring", "none").unfold("shuffled")
    assert "There is no test set to check these figures" in page.tab("Segments").text
    assert "This needs rows that the model has not seen" in page.tab("Evaluate").text
    assert "Segments need a single tree" in page.set("other_model", "rules").tab("Segments").text
    assert "Each leaf is a segment" in page.press("Use a single tree").text


def test_the_selected_rows_are_those_that_the_model_answers_for():
    X, y = customers()
    table = parse_table(X.assign(left=y, row="theirs").to_csv(index=False))
    study, fit = fitted(table.frame)
    listed = pd.read_csv(
        io.BytesIO(selected_rows(table, study, fit, select_rows(study, fit, "yes")))
    )
    is_flagged = fit.model.predict(study.encode(X.index.to_numpy())) == 1
    assert sorted(listed["row (2)"] - 1) == X.index[is_flagged].tolist() != []
    assert listed["probability (2)"].is_monotonic_decreasing
