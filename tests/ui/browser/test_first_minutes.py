"""A student's first visit."""

from playwright.sync_api import expect


def test_a_student_on_a_phone_opens_a_box_and_follows_a_lesson(visit):
    app, hint = visit(size=(390, 844), theme="dark"), "Click a node to see"
    assert app.node("flipper_length_mm").bounding_box()["y"] < 844 * 0.6
    assert hint in app.text
    app.click_node("bill_length_mm")
    assert hint not in app.text
    expect(app.page.locator(".dt-heading", has_text="Node 1")).to_be_in_viewport()

    app.page.locator("[class*=st-key-lessons] button").press("Enter")
    app.page.get_by_role("menuitem", name="Li Hang's loan applications").press("Enter")
    expect(app.page.locator("[class*=st-key-lessons] button")).to_be_focused()
    app.press("credit")  # the guess
    app.press("owns_house")
    assert "gain is 0.420" in app.text
    assert app.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 390


def test_folded_settings_stay_open_in_a_lesson_while_they_are_changed(app):
    app.lesson("Li Hang's loan applications")
    app.press("credit")  # the guess
    app.click_text("More models and settings")
    for criterion in "Gini", "Gain ratio":
        app.select("Criterion", criterion)
    assert "gain ratio" in app.text.lower()
    app.click_text("More models and settings")
    expect(app.page.get_by_text("Another model", exact=True)).to_be_hidden()


def test_the_language_follows_the_browser_and_then_the_switch(visit):
    app = visit(locale="zh-TW")
    html = app.page.locator("html")
    assert html.get_attribute("lang") == "zh-CN"
    assert "纹理" in app.tree_text
    app.press("CART")
    tree = [text for text in app.tree_text if text in ("纹理", "触感", "色泽")]

    app.press("English")
    assert html.get_attribute("lang") == "en"
    assert [text for text in app.tree_text if text in tree] == tree
    app.click_text("Worked arithmetic")
    assert app.page.locator(".katex").first.get_attribute("translate") == "no"
