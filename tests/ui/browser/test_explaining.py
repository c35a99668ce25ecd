"""Selecting, editing, undoing and stepping."""


def test_edit_survive_a_slider_and_undo(app):
    app.select("Or try an example", "西瓜数据集 2.0")
    app.press("ID3")
    app.click_node("根蒂")
    assert "根蒂 ties with 脐部, 触感 on information gain (0.4581)" in app.text
    app.select("Look at", "脐部")
    app.click_text("Change this node")
    app.press("Split here")
    assert "✎ 脐部" in app.tree_text
    app.slide("Maximum depth", "Home")
    assert "✎ 脐部" not in app.tree_text
    app.slide("Maximum depth", "End")
    assert "✎ 脐部" in app.tree_text

    app.click_node("脐部")
    app.press("Make it a leaf")
    assert "✎ 是" in app.tree_text
    assert app.metric("Leaves") == "4"
    app.press("Undo")
    assert "✎ 脐部" in app.tree_text
    app.press("Undo")
    assert app.metric("Leaves") == "9"


def test_step_through_growth_and_the_books_pruning(app):
    app.lesson("Pre-pruning and post-pruning")
    app.press("They tie")
    assert [app.text.count(score) for score in ("(3/7)", "(5/7)")] == [1, 2]
    assert app.metric("Leaves") == "7"

    app.tab("Tree")
    app.press("Step through growth")
    assert app.page.locator("g.node[tabindex]").count() == 1
    app.press("Next")
    assert "navel splits 10 rows into 3 branches" in app.text
    assert app.page.locator("g.node[tabindex]").count() == 4

    app.press("Step through pruning")
    assert "1 as a leaf, and 2 with its subtree. So it becomes a leaf" in app.text
    assert app.page.locator("g.node.faded[tabindex]").count() == 3
    app.press("Next")
    assert "So the split stays" in app.text


def test_a_typed_threshold_needs_no_enter_and_a_mistake_leads_to_its_leaf(app):
    app.click_text("Change this node")
    app.page.get_by_role("textbox", name="One threshold").fill("190")
    app.press("Split here")
    assert "> 190" in app.tree_text
    app.press("Undo")

    app.tab("Evaluate")
    rule = app.page.locator(".dt-rule").inner_text().partition(": ")[2]
    app.press("Show its leaf")
    assert app.page.locator("g.node.leaf.selected").count() == 1
    assert app.page.locator(".dt-rule").inner_text() == rule


def test_a_point_on_the_pruning_curve_sets_the_slider(app):
    app.tab("Pruning")
    point = (
        app.page.locator("[class*=st-key-pruning_path] .scatterlayer .trace")
        .last.locator(".point")
        .last
    )
    point.scroll_into_view_if_needed()
    point.click(force=True)
    app.settle()
    assert app.metric("Leaves") == "1"
    assert "Leaves to keep 1 " in " ".join(
        app.page.get_by_test_id("stSidebar").inner_text().split()
    )


def test_sections_stay_open_and_the_back_button_goes_back(app):
    app.click_text("Worked arithmetic")
    app.tab("Data")
    app.tab("Tree")
    assert "of node 0" in app.text
    app.slide("Maximum depth", "Home")
    assert app.metric("Leaves") == "2"
    for move, depth in ((app.page.go_back, "4"), (app.page.go_forward, "1")):
        move()
        app.settle()
        assert app.metric("Depth") == depth
