"""Each table has one state, and nothing of it reaches another table or is lost on the way."""

import gc
import weakref

import pandas as pd
import pytest

from dtengine.store.link import unpack
from dtengine.tables import parse_table
from tests.reference_tables import DATA, example
from tests.ui.harness import FAULTS, LINKS, Page, name_of


def controls_of(page):
    return [(name_of(widget), widget.value) for widget in page.widgets()]


def test_removing_the_second_of_two_uploads_leaves_the_example_as_it_was():
    page = Page().set("max_depth", "2")
    before, address = controls_of(page), page.address
    page.upload(FAULTS / "clinic.csv").set("columns", ["age"])
    page.upload(FAULTS / "students.csv").remove_upload()
    assert (controls_of(page), page.address) == (before, address)
    assert all(
        set(each) == {"own"} or "age" not in unpack(each).choices.columns
        for each in page.history[1:]
    )


@pytest.mark.parametrize("tab", ["Tree", "Data", "Predict"])
def test_an_upload_over_another_is_what_a_new_visit_gets(tab):
    page = Page().upload(FAULTS / "clinic.csv").set("max_depth", "0").set("algorithm", "c45")
    page.tab("Data").set("header_row", 2).tab(tab).upload(FAULTS / "two_years.xlsx")
    new = Page().upload(FAULTS / "two_years.xlsx")
    assert (page.text, page.metrics, controls_of(page)) == (new.text, new.metrics, controls_of(new))


def test_a_change_that_comes_with_an_upload_stays_with_the_table_that_it_was_made_on():
    page = Page()
    page.widget("max_depth").set_value("1")
    assert page.upload(DATA / "iris.csv").value("max_depth") == "no limit"
    assert page.remove_upload().metrics["Depth"] == "1"


def test_two_costs_raised_at_once_both_apply():
    page = (
        Page().upload(FAULTS / "fraud.csv").set("balanced", False).tab("Evaluate").unfold("costs")
    )
    page.widget("cost_0_1").increment()
    page.widget("cost_1_0").increment()
    page.run()
    assert (page.value("cost_0_1"), page.value("cost_1_0")) == (2, 2)


def test_a_threshold_that_comes_with_the_click_is_used():
    page = Page().unfold("editor")
    page.widget("threshold").set_value("190")
    assert "flipper_length_mm ≤ 190" in page.press("Split here").select_node(1).text


def test_a_scored_file_outlasts_a_change_of_tab():
    page = Page("play_tennis").tab("Predict").set("predict", "file")
    page.upload(example("play_tennis")[0], "days.csv", page.app.main.file_uploader[0])
    assert "14 rows scored" in page.tab("Tree").tab("Predict").text
    assert "days.csv" in page.text
    assert "scored" not in page.press("Remove").text


def test_back_works_in_a_link_that_holds_a_table():
    page = Page(query=LINKS["table"]).tab("Data").tab("Compare")
    assert "How the file was read" in page.back().text
    assert "Confusion matrix" in page.back().text


def test_back_returns_to_an_own_table_as_it_was():
    page = Page().upload(DATA / "play_tennis.csv").set("algorithm", "id3").set("example", "iris")
    assert page.back().metrics["Leaves"] == "5"
    assert page.back().value("algorithm") == "cart"
    assert "Penguins" in page.back().text


def test_another_visit_finds_nothing_at_the_address_of_an_own_table():
    page = Page(query=Page().upload(FAULTS / "clinic.csv").address)
    assert "no longer here" in page.run().text
    assert "Penguins" in page.text
    assert "no longer here" not in page.upload(FAULTS / "clinic.csv").text


def test_a_kind_that_cannot_be_read_can_be_taken_back():
    page = Page().tab("Data").set("edited_column", "island").set("kind", "number")
    assert page.app.error
    assert page.value("kind") == "number"
    assert page.set("kind", "category").metrics
    assert "How the file was read" in page.text


def test_corrections_and_their_undoing_stay_with_their_sheet():
    page = Page().upload(FAULTS / "two_years.xlsx").set("sheet", "2024").tab("Data")
    assert page.set("merge_spellings", False).set("sheet", "2023").value("merge_spellings")
    assert not page.set("sheet", "2024").value("merge_spellings")
    page.press("Undo my corrections")
    assert (page.value("sheet"), page.value("merge_spellings")) == ("2024", True)


@pytest.mark.parametrize("between", ["ignored", "category"])
def test_an_order_outlasts_another_kind(between):
    page = Page("play_tennis").tab("Data").set("edited_column", "outlook").set("kind", "ordered")
    page.set("moved_value", "overcast").press("Earlier")
    assert "overcast < sunny < rain" in page.set("kind", between).set("kind", "ordered").text


def test_nothing_of_a_removed_upload_stays_in_memory():
    page = Page().upload(FAULTS / "fraud.csv").tab("Evaluate").unfold("costs").tab("Predict")
    source = weakref.ref(page.store.source)
    page.remove_upload().run()
    gc.collect()
    assert source() is None


def test_a_marker_belongs_to_its_columns():
    def gaps():
        table = parse_table(page.store.source.content, options=page.store.state.read_options)
        return table.frame.isna().sum().to_dict()

    written = pd.read_csv(FAULTS / "clinic.csv", dtype=str, keep_default_na=False)
    n_age, n_bp = written["age"].isin(["None", "unknown"]).sum(), (written["bp"] == "-999").sum()
    page = Page().upload(FAULTS / "clinic.csv").tab("Data")
    page.set("missing_markers", [*page.value("missing_markers"), "-999"])
    assert gaps() == {"age": n_age, "bp": n_bp, "pain": 0, "insurer": 0, "admit": 0}
    page.set("missing_column", "pain").set("missing_markers", ["None"])
    assert (gaps()["pain"], gaps()["insurer"]) == ((written["pain"] == "None").sum(), 0)


def test_a_gap_becomes_a_category_in_one_click():
    rows = "NA,3,90.5\nAttached,3,200.5\nDetached,3,190.5\n"
    page = Page().upload("garage,rooms,price\n" + rows * 6)
    assert page.value("target") == "price"
    assert "In garage, 6 cells with NA were read as missing values." in page.text
    assert "6 rows stay in this node" in page.text
    page.press("It is a category")
    assert (page.metrics["Training RMSE"], page.metrics["Leaves"]) == ("0", "3")


def test_a_percentage_is_typed_as_its_column_is_written():
    page = Page().upload("rate,y\n" + "1%,a\n2%,a\n4%,b\n6%,b\n" * 3).unfold("editor")
    assert page.value("threshold") == "3%"
    page.set("threshold", "five").press("Split here")
    assert "should hold numbers" in page.text
    page.set("threshold", "5").press("Split here").tab("Predict").set("row_%_rate", "5.5")
    assert "rate is 5.5%, so the row takes the branch rate > 5%" in page.text
