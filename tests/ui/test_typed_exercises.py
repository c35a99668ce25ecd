"""An exercise that is typed in as the book prints it gives the book's tree in a click or two."""

from tests.explain.test_residuals import Y
from tests.ui.harness import Page


def test_li_hangs_sideways_table_leads_to_his_tree_and_his_residuals():
    text = f"x {' '.join(map(str, range(1, 11)))}\ny {' '.join(map(str, Y))}\n"
    page = Page().upload(text.encode(), "table.txt").press("Turn the table")
    assert page.metrics["Leaves"] == "3"
    assert "sum of squared errors is 19.1142" in page.text
    assert page.press("Use the textbook's settings").metrics["Leaves"] == "10"
    assert "Textbooks allow" not in page.text
    chosen = {"init": "zero", "learning_rate": 1, "ridge": 0, "rounds": 6, "gradient.max_depth": 1}
    page.store.choose(lambda choices: choices.but(algorithm="gradient", settings=chosen))
    assert "to 1.9300" in page.unfold("residuals").text
    assert "from 1.9300 to 0.80" in page.set("member", 2).text


def test_a_column_of_counts_is_offered_as_the_number_of_rows():
    page = Page().upload(b"age,buys,count\nyoung,no,64\nyoung,yes,32\nold,yes,60\nold,no,4\n")
    page.press("Use it as the number of rows")
    assert (page.value("target"), page.value("weight_kind")) == ("buys", "counts")


def test_one_click_makes_two_columns_the_counts_of_two_classes():
    page = Page().upload(b"X,Y,C1,C2\n0,0,4,30\n0,1,25,2\n1,0,18,6\n1,1,1,14\n")
    page.press("Use them as class counts")
    assert page.value("target") == "class" and page.metrics["Leaves"] == "4"
    assert "87.0%" in page.metrics.values()  # 30 + 25 + 18 + 14 of 100 rows


def paste(page, cells):
    page.app.text_area("cells").set_value(cells)
    return page.press("Use these cells")


def test_a_mended_paste_keeps_its_settings_and_another_table_starts_afresh():
    cells = "天气、风、出门\n晴、大、否\n晴、小、是\n雨、小、否\n雨、大、"
    page = paste(Page(), cells + "是").set("algorithm", "id3")
    assert page.metrics["Leaves"] == "4"
    paste(page, cells + "否")
    assert (page.value("algorithm"), page.metrics["Leaves"]) == ("id3", "3")
    assert paste(page, "a,y\n1,p\n2,q\n2,q").value("algorithm") == "cart"


def test_the_feature_can_be_chosen_beside_its_arithmetic():
    page = Page("play_tennis").unfold("arithmetic", "editor").set("arithmetic_column", "humidity")
    assert page.value("column") == page.value("editor_column") == "humidity"
    assert "humidity, on 14 rows of node 0." in page.text
