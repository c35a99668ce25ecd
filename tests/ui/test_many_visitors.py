"""What visitors share, and what none of them may take from the others."""

import gc
import re
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import pytest

from dtengine.learn import trainer
from dtengine.learn.dataset import Dataset
from dtengine.learn.families.gradient import GradientBoosting
from dtengine.model import prediction
from dtengine.runtime.memory import parts_of
from dtengine.ui.shell import visit
from dtengine.ui.tabs.evaluate import evaluate_tab
from tests.reference_tables import DATA
from tests.ui.harness import FAULTS, Page

TABS = ("Tree", "Compare", "Pruning", "Evaluate", "Predict", "Data", "Export")


def test_a_second_visitor_to_an_example_grows_no_tree(monkeypatch):
    first = Page("iris").tab("Compare")
    monkeypatch.setattr(trainer, "grow", None)
    assert Page("iris").tab("Compare").text == first.text


def test_nothing_from_a_visitors_table_is_public():
    flowers = pd.read_csv(DATA / "iris.csv").assign(remark="confidential")
    page = Page("iris").tab("Predict").set("predict", "file")
    page.upload(flowers, uploader=page.app.main.file_uploader[0])
    assert "150 rows scored" in page.text
    page.upload(flowers.add_prefix("confidential "))
    for tab in TABS:
        page.tab(tab)
    kinds = (str, bytes, pd.DataFrame)
    texts = [str(part) for part in parts_of(visit.PUBLIC) if isinstance(part, kinds)]
    assert any("setosa" in text for text in texts)
    assert not any("confidential" in text for text in texts)


@pytest.mark.parametrize("tab", ["Tree", "Compare", "Pruning", "Predict"])
def test_an_idle_visitors_rows_are_freed_without_a_collection_and_their_next_click_counts(tab):
    gc.disable()
    try:
        page = Page().upload(FAULTS / "fraud.csv").tab(tab)
        here = page.app.session_state["visit"]
        rows = [weakref.ref(p) for p in parts_of(here) if isinstance(p, Dataset | pd.DataFrame)]
        visit.BUDGET.release(here)
        assert rows
        assert [type(each()) for each in rows if each() is not None] == []
    finally:
        gc.enable()
    assert page.set("max_depth", "1").metrics["Leaves"] == "2"


def test_boosting_that_would_not_fit_is_refused_before_it_starts(monkeypatch):
    # A score for each of 30,000 training rows and 200 classes takes 48 MB, and there are several.
    monkeypatch.setattr(visit.BUDGET, "total", 150e6)
    monkeypatch.setattr(GradientBoosting, "learn", None)
    labels = np.arange(40_000) % 200
    page = Page().upload(pd.DataFrame({"x": labels // 20, "class": [f"c{n}" for n in labels]}))
    assert page.metrics["Leaves"] == "10"
    page.set("other_model", "gradient")
    assert "GB of memory" in page.text
    assert "fewer than 200 classes" in page.text
    assert page.set("algorithm", "cart").metrics["Leaves"] == "10"


def test_running_out_of_memory_is_a_sentence(monkeypatch):
    monkeypatch.setattr(evaluate_tab, "show", lambda space: bytes(2**60))
    assert "ran out of memory" in Page().tab("Evaluate").text


def test_the_first_page_loads_no_library_that_it_does_not_use():
    code = "import sys, tests.ui.harness as h; h.Page(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numba" in loaded
    assert {"sklearn", "scipy.stats", "lxml", "xlsxwriter", "chardet"}.isdisjoint(loaded)


def test_with_many_classes_the_largest_get_their_curves_though_rows_are_scored_in_parts(
    monkeypatch,
):
    monkeypatch.setattr(prediction, "ESTIMATES_AT_ONCE", 100)
    labels = np.repeat(np.arange(12), 20 + 8 * np.arange(12))
    page = Page().upload(pd.DataFrame({"x": labels, "class": [f"c{n:02}" for n in labels]}))
    assert page.metrics["Test accuracy"] == "100.0%"
    charts = " ".join(
        chart.proto.spec for chart in page.tab("Evaluate").unfold("curves").app.get("plotly_chart")
    )
    assert re.findall(r"(c\d+) \(AUC 1.000", charts) == [f"c{n:02}" for n in range(4, 12)]
