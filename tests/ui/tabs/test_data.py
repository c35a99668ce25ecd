"""Bringing a table in, correcting how it is read, and taking the corrections back."""

import io

import pandas as pd

from tests.ui.harness import Page

LOANS = "id,income,branch,late\n" + "".join(
    f"{n},{n % 7},{'ab'[n % 2]},{'yes' if n % 7 < 3 else 'no'}\n" for n in range(1, 21)
)


def with_type(page, column, kind):
    return page.tab("Data").set("edited_column", column).set("kind", kind)


def test_undo_takes_back_the_switches_of_the_data_tab_and_no_others():
    page = Page().upload(LOANS).set("columns", ["income"])
    with_type(with_type(page, "id", "category"), "income", "ignored")
    assert page.value("columns") == ["id"]
    assert page.press("Undo my corrections").value("columns") == ["income"]


def test_ignoring_a_column_ends_the_error_about_its_type():
    page = with_type(Page().upload(LOANS), "branch", "number")
    assert page.app.error
    assert not page.set("kind", "ignored").app.error
    assert page.value("columns") == ["income"]


def test_the_target_cannot_be_ignored_and_the_page_says_so():
    page = Page().upload(LOANS).tab("Data").set("edited_column", "late")
    assert "ignored" not in page.widget("kind").options
    assert "This column is the target" in page.text


def test_a_correction_waits_quietly_while_another_header_row_hides_its_column():
    page = with_type(Page().upload(LOANS), "income", "category").set("header_row", 0)
    assert "there is none" not in page.text
    assert page.set("header_row", 1).set("edited_column", "income").value("kind") == "category"


def test_the_list_of_sheets_outlasts_an_empty_sheet():
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.read_csv(io.StringIO(LOANS)).to_excel(writer, sheet_name="Loans", index=False)
        pd.DataFrame().to_excel(writer, sheet_name="Sheet2")
    page = Page().upload(book.getvalue(), "loans.xlsx").set("algorithm", "id3")
    assert "is empty" in page.set("sheet", "Sheet2").text
    assert page.set("sheet", "Loans").value("algorithm") == "id3"


def test_a_blank_paste_and_a_json_table_are_told_what_to_do():
    page = Page().press("Use these cells")
    assert "The box is empty" in page.toasts
    assert "save that as CSV" in page.upload('[{"a": 1, "b": "x"}]', "rows.json").text
