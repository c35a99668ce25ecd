"""The Segments tab, and the cut-off in Evaluate."""

import io
import re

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


def test_one_control_sets_a_cutoff_or_a_budget_and_each_class_keeps_its_own(page):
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
    page.set("positive", "yes")
    assert chosen() == ("yes", None, 0.07)


def test_a_segments_file_has_its_number(page):
    page.tab("Segments").press("Its rows (CSV)")
    file = page.visit.downloads[-1]
    assert "Segment #1:" in page.text and file.file.name == "segment_1.csv"
    rows = pd.read_csv(io.BytesIO(file.content))
    listed = pd.read_csv(io.BytesIO(page.press("All segments (CSV)").visit.downloads[-1].content))
    assert set(rows["segment"]) == {1}
    assert listed.set_index("segment")["leaf"][1] == rows["leaf"][0]


def test_a_column_that_is_switched_off_for_leakage_is_listed():
    X, y = customers(400)
    page = Page().upload(X.assign(reason=pd.Series(y) == "yes", left=y)).press("Switch off reason")
    assert "Switched off: reason (possible target leakage)" in page.text


def test_ordered_classes_are_listed_in_their_order():
    grades = ["low", "medium", "high"]
    table = pd.DataFrame({"x": [0.5, 1.5, 2.5] * 20, "grade": grades * 20})
    page = Page().upload(table).tab("Evaluate")
    assert re.search(r"low \d+ .* medium \d+ .* high \d+ ", page.text)


def test_the_largest_errors_have_their_residuals():
    page = Page("auto_mpg").tab("Evaluate").press("Download mistakes.csv")
    listed = pd.read_csv(io.BytesIO(page.visit.downloads[-1].content))
    assert listed["residual"].tolist() == pytest.approx(listed["actual"] - listed["predicted"])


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
