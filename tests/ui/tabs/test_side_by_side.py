"""What the Compare and Pruning tabs say of the models that they set side by side."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.ui.harness import Page


def late_payers():
    """About one row in five is late, mostly where the debt is high."""
    draw = np.random.RandomState(0)
    debt = draw.randint(0, 50, 300)
    is_late = draw.rand(300) < np.where(debt > 35, 0.55, 0.08)
    return pd.DataFrame({"debt": debt, "late": np.where(is_late, "yes", "no")})


def test_models_are_compared_by_the_score_that_leads_the_headline():
    page = Page().upload(late_payers()).tab("Compare")
    page.store.show(rivals=frozenset(["ctree"]))
    page.unfold("family", "folds")
    assert page.text.count("Test AUC") == 4 and f"Test AUC {page.metrics['AUC']}" in page.text
    assert "AUC ± s.d." in page.text


def test_compare_names_the_models_that_lack_the_constraints_or_need_a_validation_set():
    page = Page().upload(late_payers()).set("algorithm", "id3").set("method", "reduced_error")
    page.store.choose(lambda choices: choices.but_about("late", monotone={"debt": 1}))
    text = page.set("algorithm", "cart").tab("Compare").text
    assert "The pruning of ID3 needs a validation set" in text
    assert "Your monotone constraints are not applied to ID3 and C4.5." in text


def test_scores_side_by_side_are_of_one_kind():
    text = Page("play_tennis").tab("Pruning").text
    assert text.count("Training accuracy") == 3 and "Validation accuracy" not in text


def test_merged_leaves_are_counted_on_the_slider_and_named_under_the_tree():
    page = Page("heart_cleveland").set("merge_same_class", True)
    page.set("max_leaves", next(o for o in page.widget("max_leaves").options if "merged" in o))
    assert page.value("max_leaves").endswith(f"merged to {page.metrics['Leaves']}")
    text = page.set("method", "none").set("min_leaf", "5").tab("Pruning").text
    assert "leaves of one class merged" in text and "limited" not in text


def test_a_step_of_pruning_says_when_its_errors_are_weights():
    page = Page("heart_cleveland").set("mode", "pruning")
    assert "weight of its class" not in page.text
    assert "weight of its class" in page.set("balanced", True).text


def test_a_wide_tree_also_comes_in_a_narrower_drawing():
    shops = [f"the shop in street {name}" for name in "ABCDEF"]
    table = pd.DataFrame({"shop": shops * 3, "open": ["yes", "no"] * 9})
    components = Page().upload(table).tab("Compare").app.get("bidi_component")
    data = next(json.loads(each.proto.json) for each in components if "svg" in each.proto.json)
    upright, sideways = (
        float(re.search(r'viewBox="\S+ \S+ (\S+)', data[name])[1]) for name in ("svg", "sideways")
    )
    assert sideways < 380 < upright


def test_a_large_sum_of_squares_is_written_for_reading():
    page = Page().upload("size,price\n1,100000\n2,200000\n3,200001\n")
    # The mean is 500001 / 3, and the deviations are -66667, 33333 and 33334.
    assert "is 166,667, and their sum of squared errors is 6,666,733,334." in page.text


@pytest.mark.parametrize("name", ["heart_cleveland", "auto_mpg"])
def test_the_rows_on_which_two_trees_disagree_are_listed(name):
    page = Page(name).tab("Compare").unfold("pair")
    n_rows = int(re.search(r"they disagree on (\d+) of", page.text)[1])
    listed = page.app.dataframe[-1].value
    assert len(listed) == n_rows > 0 and (listed.c2 != listed.c3).all()
