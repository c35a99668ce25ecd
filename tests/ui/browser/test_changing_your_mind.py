"""Quick clicks, second files and Back: the races that only a browser has."""

import os
import random

import pytest

from tests.reference_tables import DATA
from tests.ui.harness import FAULTS, LINKS


def test_two_uploads_and_a_removal_leave_the_example_as_it_was(app):
    app.slide("Maximum depth", "Home")
    before = app.page.url, app.tree_text
    app.upload(FAULTS / "clinic.csv")
    app.press("C4.5")
    app.tab("Data")
    n_addresses = app.page.evaluate("history.length")
    app.upload(FAULTS / "students.csv")
    assert app.page.evaluate("history.length") == n_addresses + 1  # none for the example between
    assert "The root has" in app.text
    assert "chosen by cross-validation" in app.text
    app.page.get_by_role("button", name="Remove students.csv").click()
    app.settle()
    assert (app.page.url, app.tree_text) == before


def test_a_large_table_takes_the_place_of_the_tabs_that_it_has_cleared(app, tmp_path):
    before, path = app.tree_text, tmp_path / "readings.csv"
    rows = (f"{n % 997 / 7:.20f},{n % 991},{n % 997 > 400}" for n in range(90_000))
    path.write_text("\n".join(["level,batch,alarm", *rows]))
    app.upload(path)
    assert "level" in app.tree_text
    assert "Palmer Station" not in app.text
    app.tab("Evaluate")
    assert app.page.get_by_role("tablist").count() == 1
    app.page.get_by_role("button", name="Remove readings.csv").click()
    app.settle()
    assert app.tree_text == before
    assert app.text.count("Palmer Station") == 1


def test_two_costs_in_quick_succession_both_apply_and_stay_in_place(app):
    app.upload(FAULTS / "fraud.csv")
    app.tab("Evaluate")
    app.click_text("Whom to contact: cut-off, costs and gains")
    boxes = app.page.get_by_test_id("stExpander").filter(has_text="predicted as")
    pluses, inputs = boxes.get_by_test_id("stNumberInputStepUp"), boxes.get_by_role("spinbutton")
    pluses.last.scroll_into_view_if_needed()
    start = [float(each.input_value()) for each in inputs.all()]
    places = [each.bounding_box() for each in pluses.all()]
    for place in places:
        app.page.mouse.click(place["x"] + 10, place["y"] + 10)
    app.settle()
    assert [float(each.input_value()) - 1 for each in inputs.all()] == pytest.approx(start)
    assert [each.bounding_box() for each in pluses.all()] == places


def test_a_scored_file_is_still_there_after_another_tab(app):
    app.tab("Predict")
    app.press("A whole file")
    uploader = app.page.get_by_test_id("stMain").locator("input[type=file]")
    uploader.set_input_files(DATA / "penguins.csv")
    app.page.get_by_text("344 rows scored").wait_for()
    app.tab("Tree")
    app.tab("Predict")
    assert "344 rows scored" in app.text


def test_back_in_a_link_with_a_table_and_to_a_pasted_one(visit, address):
    app = visit(f"{address}/?v=1&s={LINKS['table']['s']}")
    app.tab("Data")
    app.back()
    assert "Confusion matrix" in app.text
    app.paste(cells := "x\ty\n1\ta\n2\ta\n3\tb\n4\tb")
    app.select("Or try an example", "Iris")
    app.back()
    assert "Pasted table" in app.text
    assert app.metric("Leaves") == "2"
    app.press("Paste")
    assert app.page.get_by_role("textbox", name="Cells copied").input_value() == cells


def test_after_quick_clicks_the_page_is_what_its_address_opens(app, visit):
    draw, page = random.Random(os.environ.get("DTENGINE_WALK_SEED", "")), app.page

    def button(name):
        return page.locator("button:visible").filter(has=page.get_by_text(name, exact=True)).first

    moves = [
        lambda: button(draw.choice(["ID3", "C4.5", "CART"])).click(),
        lambda: page.get_by_role("tab", name=draw.choice(["Tree", "Data", "Evaluate"])).click(),
        lambda: app.slider("Maximum depth").press(draw.choice(["Home", "ArrowRight", "End"])),
        lambda: app.slider("Minimum rows per leaf").press(draw.choice(["Home", "ArrowRight"])),
    ]

    def seen(app):
        chosen = app.page.get_by_role("tab", selected=True).inner_text()
        return chosen, app.text, app.page.get_by_test_id("stSidebarUserContent").inner_text()

    for burst in range(int(os.environ.get("DTENGINE_WALK", 3))):
        if burst % 2:
            app.select("Or try an example", draw.choice(["Iris", "Cleveland heart disease"]))
        for move in draw.choices(moves, k=5):
            move()
            page.wait_for_timeout(draw.choice([0, 30, 150]))
        app.settle()
        if burst % 3 == 2:
            app.back()
        assert seen(app) == seen(visit(page.url))
