"""Starting settings, held-out rows, and what survives an error or a new file."""

import numpy as np
import pandas as pd
import pytest

from dtengine.tables.examples import EXAMPLES, FOLDER
from tests.reference_tables import DATA
from tests.ui.harness import Page, name_of


def test_every_table_in_data_is_a_credited_example():
    assert {path.stem for path in FOLDER.glob("*.csv")} == set(EXAMPLES)
    assert all(example.credit for example in EXAMPLES.values())


@pytest.mark.parametrize(
    ("example", "headline", "says"),
    [
        ("penguins", "Test accuracy", "chosen by cross-validation"),
        ("watermelon_2", "Training accuracy", "编号 (it looks like an id)"),
        ("iris", "Cross-validated accuracy", "of 150 cross-validated rows"),
        ("auto_mpg", "Test RMSE", "Switched off: name"),
    ],
)
def test_starting_settings_are_stated(example, headline, says):
    page = Page(example)
    assert list(page.metrics) == [headline, "Leaves", "Depth"]
    assert says in page.text


def test_a_rare_class_is_balanced_and_found():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = rng.random(3000) < np.where(x > 1.2, 0.35, 0.01)
    page = Page().upload(pd.DataFrame({"x": x.round(2), "y": np.where(y, "fraud", "fine")}))
    assert float(page.metrics["Test recall"][:-1]) > 65
    assert "of the class fraud, against 20% by chance" in page.text
    assert "The classes are balanced" in page.text
    page.set("balanced", False)
    assert page.metrics["Test recall"] == "0.0%"
    assert "The class fraud is never predicted" in page.text
    assert "The tree is a single leaf" in page.set("risk", "error").text


def test_the_last_79_rows_score_as_j48_does():
    page = Page("breast_cancer_wisconsin").set("algorithm", "c45").set("scoring", "last")
    assert page.set("last_rows", 79).metrics["Test accuracy"] == "100.0%"


def test_a_class_that_only_test_rows_have_counts_as_wrong():
    page = Page("iris").set("scoring", "last").set("last_rows", 50)
    assert page.metrics["Test accuracy"] == "0.0%"
    assert "virginica" in page.tab("Evaluate").text


def test_a_weight_column_counts_rows():
    table = "windy,n,play\nyes,1,yes\nyes,9,no\nno,8,yes\nno,2,no\n"
    page = Page().upload(table).set("weight", "n")
    assert page.metrics["Training accuracy"] == "85.0%"


def test_validation_rows_are_labelled():
    page = Page("play_tennis").set("method", "reduced_error")
    assert "Validation accuracy" in page.metrics
    assert "must be numbers from 1 to 14" in page.set("validation_rows", "2-99").text


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 4, "binary"),
        ("a\n1\n2\n3\n", "only one column"),
        ("a,b\n1,x\n1,x\n", "the same value"),
    ],
)
def test_an_unusable_table_gets_one_sentence_and_settings_survive(content, says):
    page = Page().set("algorithm", "c45").set("max_depth", "2")
    page.upload(content)
    assert len(page.app.error) == 1
    assert says in page.text
    assert not page.metrics
    page.set("example", "penguins")
    assert (page.value("algorithm"), page.metrics["Depth"]) == ("c45", "2")


def test_a_new_file_leaves_nothing_stale():
    page = Page().set("target", "island").set("max_depth", "0")
    page.upload((DATA / "play_tennis.csv").read_bytes()).set("algorithm", "id3")
    assert (page.value("target"), page.metrics["Leaves"]) == ("play", "5")
    assert "The root has 14 rows" in page.text


def test_merged_spellings_are_reported_and_can_be_undone():
    rows = ["Yes,a", "yes,a", "YES ,a", "no,b", "no,b", "Yes,a"]
    page = Page().upload("\n".join(["smoker,class", *rows])).set("algorithm", "id3")
    assert page.metrics["Leaves"] == "2"
    assert page.press("Keep them apart").metrics["Leaves"] == "4"


def test_an_ambiguous_date_is_asked_about_before_any_tree():
    page = Page().upload("day,y\n01/02/2024,a\n03/02/2024,a\n02/03/2024,b\n04/03/2024,b\n")
    assert not page.metrics
    next(button for button in page.app.button if name_of(button) == "answer_day_first_True").click()
    assert page.run().metrics["Leaves"] == "2"


def test_the_data_tab_corrects_the_reading():
    page = (
        Page("play_tennis").tab("Data").set("edited_column", "temperature").set("kind", "ordered")
    )
    assert "hot < mild < cool" in page.text
    assert "mild < hot < cool" in page.set("moved_value", "mild").press("Earlier").text
    page.set("kind", "ignored")
    assert "temperature" not in page.value("columns")
    assert "only one column" in page.set("separator", ";").text
    assert page.press("Undo my corrections").metrics


def rare_positives():
    """One row in five is positive where x is high, and none elsewhere."""
    x = np.repeat([0, 1], [300, 100])
    return pd.DataFrame({"z": np.arange(400) % 3, "x": x, "y": x * (np.arange(400) % 5 == 0)})


def test_costs_start_from_the_balance_and_wait_for_their_target():
    page = Page().upload(rare_positives()).set("scoring", "none").tab("Evaluate").unfold("costs")
    assert (page.value("cost_0_1"), page.value("cost_1_0")) == (1, 380 / 20)
    page.set("cost_1_0", 10.0)
    assert page.value("balanced")
    assert (
        "the mistakes cost 80. Always predicting the cheapest class, 0, would cost 200" in page.text
    )
    assert "The misclassification costs" not in page.set("target", "z").text
    assert "the mistakes cost 80" in page.set("target", "y").text


def test_the_number_of_leaves_holds_when_other_settings_change():
    page = Page("heart_cleveland")
    [slider] = [each for each in page.app.select_slider if each.label == "Leaves to keep"]
    page.set("max_leaves", slider.options[1])
    for seed in (1, 2, 3):
        assert int(page.set("seed", seed).metrics["Leaves"]) <= int(slider.options[1].split()[0])


def test_a_threshold_beyond_the_rows_cannot_be_chosen():
    page = Page("iris").unfold("editor")
    page.set("threshold", "500").press("Split here")
    assert "these rows range from 1 to 6.9" in page.text
    assert "You chose this split" not in page.text
