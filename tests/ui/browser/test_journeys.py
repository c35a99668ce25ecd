"""A student, a teacher and an analyst, each from start to finish."""

import io
import re
import sqlite3

import numpy as np
import pandas as pd
from openpyxl import Workbook

from tests.reference_tables import DATA

PHONE = (390, 844)


def test_a_student_checks_a_gain_does_the_pruning_exercise_and_hands_in(visit):
    app = visit(size=PHONE, theme="dark")
    app.open_sidebar()
    app.paste((DATA / "watermelon_2.csv").read_text(encoding="utf-8").replace(",", "\t"))
    app.press("ID3")
    app.open_sidebar(False)
    app.click_text("Worked arithmetic")
    formulas = " ".join(app.page.locator(".katex annotation").all_text_contents())
    assert "纹理, on 17 rows of node 0" in app.text
    assert re.search(r"= 0\.9975.*\\text\{Gain\}.*= 0\.3806", formulas)

    app.open_sidebar()
    app.click_text("Test and validation sets")
    app.type("Validation row numbers", "4, 5, 8, 9, 11-13")
    app.click_text("Features and weights")
    app.select("A tie in a leaf goes to", "是")
    app.open_sidebar(False)
    app.select("Look at", "脐部")
    app.click_text("Change this node")
    app.press("Split here")
    assert app.metric("Validation accuracy") == "42.9%"
    app.open_sidebar()
    app.select("Post-pruning", "Reduced-error")
    app.click_text("Keep a subtree on a tie")
    app.open_sidebar(False)
    assert (app.metric("Validation accuracy"), app.metric("Leaves")) == ("71.4%", "7")

    picture = app.download("PNG")
    assert picture.startswith(b"\x89PNG")
    assert len(picture) > 20_000
    app.tab("Export")
    report = app.download("Report").decode()
    assert all(part in report for part in ("71.4%", "✎ 脐部", "0.2755"))
    assert (
        app.page.evaluate("document.querySelector('[data-testid=stMain]').scrollWidth") <= PHONE[0]
    )
    assert re.search(r"\?own=[\w-]{8}$", app.page.url)


def test_a_teacher_sends_the_comparison_of_criteria(visit):
    app = visit(theme="dark")
    app.select("Or try an example", "Cleveland heart disease")
    app.press("ID3")
    app.slide("Maximum depth", "Home")
    app.slide("Maximum depth", "ArrowRight")
    app.tab("Compare")
    app.press("Criteria only")

    def view(app):
        headings = app.page.locator(".dt-heading").all_inner_texts()
        return headings, app.tree_text, app.page.locator(".dt-table").inner_text()

    seen = view(app)
    assert seen[0][:3] == ["Information gain", "Gain ratio", "Gini"]
    assert view(visit(app.page.url, size=PHONE)) == seen
    app.tab("Export")
    assert view(visit(app.page.get_by_test_id("stCode").first.inner_text())) == seen


def customers(n_rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Customer ID": rng.permutation(n_rows) + 500_000,
            "Joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 1500, n_rows), "D"),
            "Plan": rng.choice(["basic", "plus", "pro", "=team"], n_rows),
            "Calls": rng.poisson(2, n_rows),
            "Spend": rng.gamma(3, 20, n_rows).round(2),
        }
    )
    risk = (
        0.8 * table.Calls
        + 1.5 * (table.Joined > "2023-01-01")
        + (table.Plan == "basic")
        - table.Spend / 50
    )
    table["Left"] = np.where(risk + rng.logistic(size=n_rows) > 5.3, "yes", "no")
    return table.assign(
        **{name: table[name].mask(rng.random(n_rows) < 0.05) for name in ("Plan", "Spend")}
    )


def test_an_analyst_finds_a_small_tree_and_scores_a_second_file(app, tmp_path):
    table, book = customers(25_000, seed=0), Workbook(write_only=True)
    assert 0.04 < (table.Left == "yes").mean() < 0.06
    sheet = book.create_sheet()
    for row in [
        ["Customer export"],
        [],
        list(table),
        *table.astype(object).where(table.notna(), None).to_numpy().tolist(),
    ]:
        sheet.append(row)
    book.save(tmp_path / "customers.xlsx")
    app.upload(tmp_path / "customers.xlsx")
    assert "Customer ID (it looks like an id)" in app.text
    assert "The classes are balanced" in app.text

    app.slide("Leaves to keep", "Home")
    while int(app.metric("Leaves")) < 9:
        app.slide("Leaves to keep", "ArrowRight")
    assert int(app.metric("Leaves")) <= 12
    # Trees of about this size trade one class's recall for the other's, so their mean is checked.
    assert float(app.metric("Test balanced accuracy")[:-1]) > 70
    assert float(app.metric("Test recall")[:-1]) > 60

    app.tab("Compare")
    app.click_text("How much better is an ensemble than one tree?")
    assert re.search(
        r"tree of \d+ leaves is worse than .+ by 0\.\d{3} in AUC",
        app.text,
    )

    second = customers(500, seed=1).drop(columns="Left")
    second.to_csv(tmp_path / "second.csv", index=False)
    app.tab("Predict")
    app.press("A whole file")
    app.page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(
        tmp_path / "second.csv"
    )
    scored = pd.read_csv(io.BytesIO(app.download("Download with predictions")))
    app.tab("Export")
    app.press("SQL")
    database = sqlite3.connect(":memory:")
    second.to_sql("customers", database, index=False)
    by_sql = pd.read_sql(app.download("Download predict.sql").decode(), database)
    assert list(scored["Customer ID"]) == list(second["Customer ID"])
    assert list(by_sql.prediction) == list(scored.prediction)
    assert set(scored.prediction) == {"yes", "no"}
