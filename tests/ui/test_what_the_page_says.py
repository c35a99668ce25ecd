"""Sentences and numbers on the page are true of the tree on screen."""

import gettext
import json
import re

import numpy as np
import pandas as pd
import pytest

from dtengine.runtime import language
from tests.ui.harness import FAULTS, Page


def boxes(page, picture=0):
    """Each drawn node's id, with its texts."""
    components = [json.loads(each.proto.json) for each in page.app.get("bidi_component")]
    svg = [each["svg"] for each in components if "svg" in each][picture]
    found = re.findall(r'<g id="node(?:-|&#45;)(\d+)"(.*?)</a>', svg, re.DOTALL)
    return {int(number): re.findall(r">([^<>]+)</text>", body) for number, body in found}


def test_a_raised_node_shows_both_its_rows_and_takes_its_own_edit():
    page = Page("heart_cleveland").set("algorithm", "id3").set("confidence", "0.2")
    leaves = int(page.select_node(12).metrics["Leaves"])
    feature, rows, _counts = boxes(page)[12]
    assert feature == "st_depression"
    assert re.search(rf"chosen on [\d.]+ rows .* now divides {rows}", page.text)
    assert "another split would win" in page.text
    assert "st_depression has the highest" in page.set("as_grown", True).text
    page.unfold("editor").press("Make it a leaf")
    assert int(page.metrics["Leaves"]) == leaves - 1  # it had two
    assert re.search(rf"Leaf \d+ has {rows}.*You made this node a leaf", page.text)


@pytest.mark.parametrize("step", [17, 18, 19])
def test_a_pruning_step_speaks_of_the_box_that_it_rings(step):
    page = Page("heart_cleveland").set("algorithm", "c45").set("mode", "pruning")
    number, rows = re.search(
        r"Node (\d+) has ([\d.]+ rows)", page.set("pruning_step", step).text
    ).groups()
    assert rows in boxes(page)[int(number)]


def test_a_mixed_leaf_is_not_called_pure():
    page = Page("iris").set("algorithm", "id3").set("confidence", "0.05")
    assert boxes(page)[10][-1] == "0 · 1 · 6"
    assert "the same class" not in page.select_node(10).text


def test_the_header_has_the_score_of_its_point_on_the_curve():
    page = Page("iris").set("risk", "error").tab("Pruning")
    [seven] = (stop for stop in page.widget("max_leaves").options if stop.startswith("7 "))
    score = page.set("max_leaves", seven).metrics["Cross-validated accuracy"].split()[0]
    assert (
        f"7 leaves: Cross-validated accuracy {score}" in page.app.get("plotly_chart")[0].proto.spec
    )


@pytest.mark.parametrize("method", ["complexity", "none"])
@pytest.mark.parametrize("depth", ["2", "no limit"])
def test_the_last_picture_of_pruning_is_the_current_tree(method, depth):
    page = Page("heart_cleveland").set("method", method).set("max_depth", depth).tab("Pruning")
    assert re.findall(r"(\d+) leaves ·", page.text)[-1] == page.metrics["Leaves"]


def test_all_contenders_give_up_the_rows_that_one_needs_for_validation():
    page = Page("heart_cleveland").set("method", "reduced_error").set("algorithm", "c45")
    assert [boxes(page.tab("Compare"), each)[0][1] for each in range(3)] == ["152 rows"] * 3


def test_the_sidebars_criterion_does_not_change_the_comparison_of_criteria():
    page = Page("heart_cleveland").set("algorithm", "c45").set("categories", True).tab("Compare")
    before = [boxes(page.set("compare_mode", "criteria"), each) for each in range(3)]
    page.set("criterion", "gini")
    assert [boxes(page, each) for each in range(3)] == before


def test_rows_of_blanks_that_cart_leaves_out_are_counted():
    page = Page().upload("region,y\n" + "north,a\n" * 6 + "south,b\n" * 6 + ",b\n" * 5)
    assert "Grown on 12 rows. 5 training rows are left out because all their" in page.text


def test_rows_that_early_stopping_holds_out_are_not_counted_as_grown_on():
    rows = "".join(f"{n % 17},{n % 17 + n / 200}\n" for n in range(200))
    page = Page().upload("x,y\n" + rows).set("other_model", "gradient")
    assert "Grown on 200 rows." in page.text and "held out another" not in page.text
    page.set("patience", True)
    assert "Grown on 180 rows. Early stopping held out another 20 rows." in page.text
    assert "The root has 180 rows" in page.text


def test_every_column_that_the_model_reads_can_be_filled_in():
    columns = [f"c{number}" for number in range(70)]
    frame = pd.DataFrame(np.tile(np.eye(71, 70, dtype=int), (2, 1)), columns=columns)
    page = Page().upload(frame.assign(y=["on"] * 70 + ["off"] + ["on"] * 70 + ["off"]))
    page.set("scoring", "none").set("algorithm", "id3").set("method", "none").tab("Predict")
    page.set("more_columns", page.widget("more_columns").options)
    assert {box.label for box in page.app.main.number_input} == set(columns)


def test_a_dearer_miss_is_no_commoner():
    page = Page().upload(FAULTS / "fraud.csv").tab("Evaluate").unfold("costs")
    recalls = [page.metrics["Test recall"]]
    for factor in (1.06, 2, 2):
        recalls.append(page.set("cost_1_0", page.value("cost_1_0") * factor).metrics["Test recall"])
    assert recalls == sorted(recalls, key=lambda text: float(text[:-1]))


class Shouting(gettext.NullTranslations):
    def gettext(self, message):
        return re.sub(r"(\{.*?\}|%\w)|[a-z]", lambda found: found[1] or found[0].upper(), message)

    def ngettext(self, one, many, n):
        return self.gettext(many)


@pytest.mark.parametrize("is_numeric", [False, True])
def test_every_word_on_the_page_comes_from_the_catalogue(is_numeric, monkeypatch):
    """With a catalogue and a table that are all in capitals, no small letters are left."""
    monkeypatch.setattr(language, "catalogue", lambda name: Shouting())
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"ID": range(1, 61), "A": rng.random(60).round(2), "B": [*"PQR"] * 20})
    y = (frame.A + rng.random(60)).round(2)
    page = Page().upload(frame.assign(Y=y if is_numeric else np.where(y > 1, "HI", "LO")), "T.CSV")
    page.unfold(
        "arithmetic", "editor", "calculator", "pair", "costs", "curves", "shuffled", "stability"
    )
    for tab in ("Tree", "Compare", "Pruning", "Evaluate", "Segments", "Predict", "Data", "Export"):
        widgets = [*page.tab(tab).widgets(), *page.app.button, *page.app.metric]
        texts = [
            page.text,
            *(f"{each.label} {each.help} {getattr(each, 'options', '')}" for each in widgets),
        ]
        texts += [text for box in (boxes(page) if tab == "Tree" else {}).values() for text in box]
        text = re.sub(r"DOWNLOAD \w+\.\w+", "", " ".join(texts))  # file names are not translated
        words = set(re.findall(r"\b[a-z]{3,}\b", text))
        assert words <= {"ascii", "utf"}, tab
