"""Work the controls in seeded random order. DTENGINE_WALK sets the number of moves."""

import copy
import os
import random
import re

import numpy as np
import pandas as pd
import pytest

from dtengine.tables.examples import EXAMPLES
from dtengine.teach.lessons import LESSONS, course
from tests.ui.harness import FAULTS, LINKS, Page, name_of

N_MOVES = int(os.environ.get("DTENGINE_WALK", 6))
SEED = os.environ.get("DTENGINE_WALK_SEED", "")
TABS = ["Tree", "Tree", "Tree", "Compare", "Pruning", "Evaluate", "Segments", "Predict"]
TABS += ["Data", "Export"]
SECTIONS = ["arithmetic", "rows", "editor", "calculator", "folds", "pair", "costs", "family"]
SECTIONS += ["curves", "shuffled", "stability", "weakest_links"]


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


TABLES = [
    *EXAMPLES,
    *course(in_chinese=False)[::3],
    *awkward_tables(),
    "two_years.xlsx",
    "clinic.csv",
]


def pick_value(widget, draw):
    if widget.type == "toggle":
        return not widget.value
    if widget.type == "text_input":
        return draw.choice(["", "", "1", "1-2", "2, 4-7"])
    if widget.type == "slider":
        return draw.randint(int(widget.min), int(widget.max))
    if widget.type == "number_input":
        value = draw.choice([0, 0.01, 0.5, 1, 2, 7, 40])
        value = min(max(value, widget.min or 0), widget.max or 40)
        return int(value) if widget.proto.data_type == widget.proto.INT else float(value)
    if widget.type == "multiselect":
        return draw.sample(widget.options, draw.randint(0, len(widget.options)))
    label, labels = draw.choice(widget.options), getattr(widget.format_func, "__self__", {})
    value = {text: value for value, text in labels.items()}.get(label, label)
    return [value] if isinstance(widget.value, list) else value


def work_controls(page, draw):
    """One, or as a quick hand does two before the page has answered."""
    buttons = [button for button in page.app.main.button if not button.disabled]
    # Practice and the language have tests of their own.
    buttons = [each for each in buttons if name_of(each) not in ("Practice", "language_zh_CN")]
    widgets = [each for each in page.widgets() if getattr(each, "options", True)]
    widgets = [each for each in widgets if name_of(each) != "example" and not each.disabled]
    for widget in draw.choices(widgets + buttons * 2 or [None], k=draw.choice([1, 1, 2])):
        if widget is not None:
            widget.click() if widget.type == "button" else widget.set_value(
                pick_value(widget, draw)
            )
    page.run()


def move(page, draw):
    """One thing that a visitor might do."""
    kinds = {"controls": 10, "tab": 4, "node": 2, "unfold": 2, "table": 2, "back": 2, "link": 1}
    [kind] = draw.choices(list(kinds), list(kinds.values()))
    if kind == "tab":
        page.tab(draw.choice(TABS))
    elif kind == "node":
        page.select_node(draw.randrange(9))
    elif kind == "unfold":
        page.unfold(*draw.sample(SECTIONS, 3))
    elif kind == "table" and draw.random() < 0.3:
        page.remove_upload()
    elif kind == "table":
        open_table(page, draw.choice(TABLES))
    elif kind == "back" and len(page.history) > 1:
        page.back()
    elif kind == "link":
        page.go_to(draw.choice([*page.history, *LINKS.values()]))
    else:
        work_controls(page, draw)


def open_table(page, name):
    if name in EXAMPLES or name in LESSONS:
        return page.set("example", name)
    return page.upload(awkward_tables().get(name, FAULTS / name))


def value_of(widget):
    """Picked values stand in the order of picking, which means nothing."""
    return sorted(widget.value) if isinstance(widget.value, list) else widget.value


def seen(page):
    """All that is on the page, but for times and for which upload the uploader holds."""
    text = re.sub(r"[\d,]+ ms", "", page.text)
    widgets = [(name_of(w), w.label, value_of(w), getattr(w, "options", 0)) for w in page.widgets()]
    buttons = [(button.label, button.disabled) for button in page.app.button]
    pictures = [each.proto.json for each in page.app.get("bidi_component")]
    charts = [each.proto.spec for each in page.app.get("plotly_chart")]
    formulas = [each.value for each in [*page.app.latex, *page.app.code]]
    return text, page.metrics, sorted(widgets, key=str), sorted(buttons), pictures, charts, formulas


@pytest.mark.parametrize("name", TABLES[:: 1 if SEED else 3])
def test_after_any_moves_the_page_is_that_of_a_new_visit_with_the_same_state(name):
    draw = random.Random(name + SEED)
    page = open_table(Page(), name).unfold(*draw.sample(SECTIONS, 2))
    for _ in range(N_MOVES):
        move(page, draw)
        assert len({name_of(widget) for widget in page.widgets()}) == len(page.widgets())
        if page.store.state.view.is_asking:
            assert "Your guess:" in page.text and not page.metrics
        else:
            assert page.metrics or page.app.error or page.app.warning, page.text
        assert seen(page) == seen(Page(store=copy.copy(page.store), like=page))
        if page.store.source.is_example:
            assert Page(query=page.address).metrics == page.metrics
        elif not page.store.source.from_link:
            assert list(page.address) == ["own"]
