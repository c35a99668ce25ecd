"""A visitor's categories, classes and columns may be spelled like any of our own labels."""

import json

import numpy as np
import pandas as pd
import pytest

from dtengine.model import wording
from dtengine.runtime.language import _, speaking
from tests.ui.harness import Page

LANGUAGES = "en", "zh_CN"


def page_in(language):
    return Page(query={"lang": language})


def in_both(sentence):
    with speaking("zh_CN"):
        return [sentence, _(sentence)]


def choose(page, name, label):
    """By its label, as the browser reports it."""
    widget = page.widget(name)
    assert widget.options.count(label) == 1
    widget.select_index(widget.options.index(label))
    return page.run()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_blank_field_is_a_missing_value_whatever_the_categories_are_called(language):
    like_ours = ["unknown", "未知", *in_both("(missing)"), "((missing))"]
    jobs = [*like_ours * 4, *["clerk"] * 40]
    table = pd.DataFrame({"job": jobs, "buys": ["yes" if j == "clerk" else "no" for j in jobs]})
    page = page_in(language).upload(table).set("algorithm", "c45").tab("Predict")
    blank = page.widget("row_category_job").options[0]
    # C4.5 sends a missing value down all branches, and two rows in three are clerks.
    assert "buys: yes" in page.text
    for job in like_ours:
        assert "buys: no" in choose(page, "row_category_job", job).text
    assert "buys: yes" in choose(page, "row_category_job", blank).text


@pytest.mark.parametrize("language", LANGUAGES)
def test_columns_and_classes_named_like_our_choices_can_be_chosen(language):
    with speaking(language):
        weight, column, tie = _("Every row counts once"), _("Any column"), _("The first class")
        headings = [_("row"), _("actual"), _("predicted"), _("leaf")]
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.integers(1, 5, 60) for name in [weight, column, *headings]})
    table["y"] = rng.choice([tie, "other"], 60)
    page = page_in(language).upload(table).set("target", "y").unfold("rows")

    for tab in "Tree", "Evaluate", "Data":
        page.tab(tab)
        for widget in page.app.selectbox:
            assert len(set(widget.options)) == len(widget.options)
        grid = page.app.dataframe[-1].proto.columns
        assert grid.count(f'"label": {json.dumps(headings[0])}') == 1
    assert page.store.state.choices.weight is None
    assert choose(page, "weight", weight).store.state.choices.weight == weight
    assert choose(page, "weight", f"({weight})").store.state.choices.weight is None
    assert choose(page, "tie_class", tie).store.state.choices.about("y").tie_class == tie
    assert choose(page, "missing_column", column).store.state.private.missing_column == column


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_category_that_reads_like_a_missing_value_is_quoted(language):
    with speaking(language):
        for name in _("missing"), _("is missing"), wording.or_missing("red"):
            assert wording.membership([name]) == f'= "{name}"'
        assert wording.membership(["unknown"]) == "= unknown"
