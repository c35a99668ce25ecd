"""A download is whole and within the budget of memory, or the page says why there is none."""

import io

import numpy as np
import pandas as pd
import pytest

from dtengine import load_model
from dtengine.runtime import budget
from dtengine.runtime.errors import DataError
from dtengine.store import model_file
from dtengine.ui.shell import downloads, row_tables, visit
from dtengine.ui.tabs.export import export_tab
from tests.ui.harness import Page


def saved(page, label):
    page.press(label)
    return pd.read_csv(io.BytesIO(page.visit.downloads[-1].content), dtype=str)


def button(page, label):
    return next(each for each in page.app.button if each.label == label)


def test_every_list_of_rows_says_that_it_is_shortened_and_saves_all(monkeypatch):
    monkeypatch.setattr(row_tables, "MAX_ROWS", 5)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"code": [f"{n:05}" for n in range(80)], "leaf": rng.integers(0, 9, 80)})
    table["price"] = [f"{price:.2f}" for price in rng.uniform(1, 500, 80)]
    page = Page().upload(table).unfold("rows")

    def check(name, n_rows):
        assert f"The first 5 of {n_rows} rows are shown." in page.text
        assert len(page.app.dataframe[-1].value) == 5
        listed = saved(page, f"Download {name}")
        assert len(listed) == n_rows and listed.columns.is_unique
        own = table.iloc[listed.iloc[:, 0].astype(int) - 1].astype(str)
        assert listed[table.columns].to_numpy().tolist() == own.to_numpy().tolist()

    check("rows_in_node.csv", 80)
    page.tab("Evaluate")
    check("mistakes.csv", 80)
    page.tab("Data")
    check("table.csv", 80)


def test_the_candidates_are_saved_under_their_headings_and_without_the_marker():
    listed = saved(Page("iris").unfold("arithmetic"), "Download candidates.csv")
    assert listed.columns[0].startswith("petal") and "Weighted Gini" in listed.columns
    assert not listed.iloc[:, 0].str.contains("▶").any()


def test_a_file_is_made_only_on_request_and_within_a_claim(monkeypatch):
    claims = []

    def report(report_data, progress):
        claims.append(budget._run.get().claimed)
        return "页"

    monkeypatch.setattr(export_tab, "to_report", report)
    page = Page("iris").tab("Export")
    assert claims == []
    page.press("Report").run()
    assert len(claims) == 1 and claims[0] > 0
    assert [each.content for each in page.visit.downloads] == ["页".encode()]
    monkeypatch.setattr(downloads, "KEPT_SECONDS", 0)
    assert page.run().visit.downloads == []


def test_text_that_is_too_large_is_refused_before_it_is_written(monkeypatch):
    monkeypatch.setattr(export_tab, "TEXT_BYTES_PER_NODE", visit.BUDGET.total)
    page = Page("iris").tab("Export")
    assert "GB of memory" in page.text and len(page.app.code) == 1  # the link


def test_a_file_that_is_too_large_is_refused_before_its_button(monkeypatch):
    monkeypatch.setattr(export_tab, "bytes_for_workbook", lambda frame: 2 * visit.BUDGET.total)
    page = Page("iris").tab("Export")
    assert button(page, "Workbook").disabled and not button(page, "Report").disabled
    assert "findings.xlsx cannot be downloaded. This would take about" in page.text
    assert "Keep a sample of the rows" in page.text


@pytest.mark.parametrize(
    ("problem", "told"),
    [(DataError("Too wide."), "Too wide."), (MemoryError(), "memory"), (KeyError("x"), "KeyError")],
)
def test_a_failure_gives_its_reason_once(monkeypatch, problem, told):
    def fail(report_data, progress):
        raise problem

    monkeypatch.setattr(export_tab, "to_report", fail)
    page = Page("iris").tab("Export").press("Report")
    assert "report.html cannot be downloaded." in page.toasts and told in page.toasts
    assert page.run().toasts == "" and page.visit.downloads == []


def test_a_click_on_a_button_that_has_gone_is_not_lost_in_silence():
    page = Page("iris").tab("Export")
    page.store.open_tab("tree")
    assert "Nothing was downloaded" in page.press("Report").toasts


def test_a_model_that_no_file_can_hold_is_refused_before_its_button(monkeypatch):
    page = Page("iris").tab("Export").press("Download the model")
    content = page.visit.downloads[-1].content
    assert load_model(io.BytesIO(content)).model_.n_leaves == int(page.metrics["Leaves"])
    monkeypatch.setattr(model_file, "MAX_BYTES", len(content) // 2)
    page = Page("iris").tab("Export")
    assert button(page, "Download the model").disabled
    assert "model.json cannot be downloaded." in page.text and "Text and code" in page.text
