"""Work the controls in seeded random order. DTENGINE_WALK sets the number of moves."""

import os
import random

import numpy as np
import pandas as pd
import pytest

from dtengine.tables.examples import EXAMPLES
from dtengine.ui.shell.lessons import LESSONS
from tests.ui.harness import Page

N_MOVES = int(os.environ.get("DTENGINE_WALK", 6))
SEED = os.environ.get("DTENGINE_WALK_SEED", "")
TABS = ["Tree", "Tree", "Tree", "Compare", "Pruning", "Evaluate", "Predict", "Data", "Export"]
FOLDS = ["arithmetic", "rows", "editor", "calculator", "folds", "pair", "costs", "family"]


def awkward_tables():
    rng = np.random.default_rng(0)
    mixed = pd.DataFrame(
        {
            "row": np.arange(1, 61),
            "day": pd.date_range("2024-01-01", periods=60, freq="5D").strftime("%Y-%m-%d"),
            "moment": pd.date_range("2024-01-01", periods=60, freq="37min"),
            "empty": None,
            "constant": 1,
            "tiny": rng.random(60) * 1e-12,
            "huge": rng.normal(size=60) * 1e18,
            "actual": rng.choice(["R&D", "<30", "D:\\", None], 60),
            "many": rng.integers(0, 28, 60).astype(str).astype(object) + " apples",
            "y": ["rare", *rng.choice(["a", "b", None], 59)],
        }
    )
    sparse = pd.DataFrame(rng.integers(0, 3, (24, 4)), columns=list("abcd"))
    return {
        "mixed": mixed,
        "sparse": sparse.mask(rng.random((24, 4)) < 0.4),
        "two_rows": pd.DataFrame({"x": [1.5, 2.5], "y": [0, 1]}),
    }


def move(page, draw):
    """One thing that a visitor might do."""
    if draw.random() < 0.2:
        return page.tab(draw.choice(TABS))
    if draw.random() < 0.15 and (foci := page.app.session_state["foci"]) and "tree" in foci:
        foci["tree"][1].selected = draw.randrange(9)
        return page.run()
    buttons = [button for button in page.app.main.button if not button.disabled]
    widgets = [widget for widget in page.widgets() if widget.key != "example"]
    if not widgets + buttons:
        return page
    widget = draw.choice(widgets + buttons * 2)
    if widget.type == "button":
        widget.click()
    elif widget.type == "toggle":
        widget.set_value(not widget.value)
    elif widget.type == "text_input":
        widget.set_value(draw.choice(["", "", "1", "1-2", "2, 4-7"]))
    elif widget.type == "multiselect":
        widget.set_value(draw.sample(widget.options, draw.randint(0, len(widget.options))))
    elif widget.type == "slider":
        widget.set_value(draw.randint(int(widget.min), int(widget.max)))
    elif widget.type == "number_input":
        value = draw.choice([0, 0.01, 0.5, 1, 2, 7, 40])
        value = min(max(value, widget.min or 0), widget.max or 40)
        widget.set_value(int(value) if widget.proto.data_type == widget.proto.INT else float(value))
    elif widget.options:
        label = draw.choice(widget.options)
        values = getattr(widget.format_func, "__self__", None)
        labelled = (
            {text: value for value, text in values.items()} if isinstance(values, dict) else {}
        )
        value = labelled.get(label, label)
        widget.set_value([value] if isinstance(widget.value, list) else value)
    return page.unfold(*FOLDS)


@pytest.mark.parametrize("name", [*EXAMPLES, *LESSONS, *awkward_tables()])
def test_no_order_of_moves_raises(name):
    tables, draw = awkward_tables(), random.Random(name + SEED)
    page = Page().upload(tables[name]) if name in tables else Page(name)
    for _ in range(N_MOVES):
        move(page, draw)
        assert page.metrics or page.app.error or page.app.warning
