"""The dashboard's main job, in a real browser."""

import pytest

from tests.reference_tables import DATA

LIMITS = {
    "Maximum depth": ("Home", "End"),
    "Minimum rows to split": ("End", "Home"),
    "Minimum gain": ("End", "Home"),
}


def test_upload_switch_slide_select_and_compare(app):
    assert "Gentoo" in app.tree_text
    for name, algorithms, score in (
        ("auto_mpg", [], "Test RMSE"),
        ("watermelon_3", ["ID3"], "Training accuracy"),
        ("breast_cancer_wisconsin", ["C4.5", "ID3"], "Test accuracy"),
    ):
        app.upload(DATA / f"{name}.csv")
        for algorithm in algorithms:
            app.press(algorithm)
        assert app.metric(score)
        assert app.tree_text

    whole = int(app.metric("Leaves"))
    for slider, (tightest, loosest) in LIMITS.items():
        app.slide(slider, tightest)
        assert int(app.metric("Leaves")) < whole
        app.slide(slider, loosest)
        assert int(app.metric("Leaves")) == whole

    app.page.locator("g.node.split").nth(1).click()
    app.settle()
    assert "Node " in app.text
    assert app.page.locator("g.node.selected").get_attribute("id") != "node-0"
    assert app.page.locator(".st-key-column_scores .bars .point").count() > 5

    app.slide("Minimum rows per leaf", "End")
    assert int(app.metric("Leaves")) < whole
    app.tab("Compare")
    assert app.page.locator(".sheet svg").count() == 3
    assert app.page.locator(".dt-best").count() >= 3


def test_the_strength_of_post_pruning(app):
    app.slide("Leaves to keep", "Home")
    assert app.metric("Leaves") == "1"
    assert "The tree is a single leaf" in app.text
    app.select("Or try an example", "Cleveland heart disease")
    app.press("C4.5")
    usual = int(app.metric("Leaves"))
    app.slide("Confidence factor", "Home")
    assert int(app.metric("Leaves")) < usual


def test_a_large_tree_folds_opens_pans_and_zooms(app):
    app.select("Or try an example", "Auto MPG (regression)")
    app.select("Post-pruning", "None")
    assert "nodes folded" in app.text
    boxes = app.page.locator("g.node[tabindex]")
    before = boxes.count()
    app.page.locator("g.node.folded").nth(2).click()
    app.settle()
    assert boxes.count() == before + 2
    app.press("Show from here")
    assert "Shown from depth" in app.text
    app.press("Back to the top")
    assert boxes.count() == before

    root = app.page.locator("#node-0")
    start = root.bounding_box()
    app.page.get_by_role("button", name="Zoom in").click()
    zoomed = root.bounding_box()
    assert zoomed["width"] == pytest.approx(1.3 * start["width"], rel=0.02)
    stage = app.page.locator(".stage").bounding_box()
    app.page.mouse.move(stage["x"] + 10, stage["y"] + 10)
    app.page.mouse.down()
    app.page.mouse.move(stage["x"] + 70, stage["y"] + 50, steps=3)
    app.page.mouse.up()
    assert root.bounding_box()["x"] == pytest.approx(zoomed["x"] + 60, abs=2)


def test_the_opening_page_fits_the_window_and_opens_one_node_after_another(app):
    is_in_plain_view = """(part) => {
        const { left, top, bottom } = part.getBoundingClientRect();
        return bottom <= innerHeight && part.contains(document.elementFromPoint(left + 5, top + 5));
    }"""
    for part in (
        ".dt-title",
        "[class*=st-key-tree-]",
        ".st-key-column_scores",
        ".st-key-threshold_curve",
    ):
        assert app.page.locator(part).evaluate(is_in_plain_view), part
    assert app.page.get_by_text("More pruning").evaluate(is_in_plain_view)

    for node, heading in (
        (1, "Node 1 has"),
        (2, "Node 2 has"),
        (0, "The root has"),
        (1, "Node 1 has"),
    ):
        app.page.locator(f"#node-{node}").click()
        app.page.locator(".dt-heading", has_text=heading).wait_for()
