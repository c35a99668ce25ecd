"""Making, undoing and losing edits on the page."""

from tests.study.test_edits_keep_their_rows import incomes, staff
from tests.ui.harness import Page

DROPPED = "1 edit is not in effect."


def edits_of(page):
    [about] = page.store.state.choices.by_target.values()
    return [edit.column for edits in about.edits.values() for edit in edits]


def group_roles(page, *groups):
    page.select_node(0).set("column", "role")
    for place, group in enumerate(groups):
        page.set(f"group_{place}", group)
    return page.press("Split here")


def test_regrouping_the_root_moves_no_edit_and_says_which_is_lost():
    page = Page().upload(staff()).set("method", "none").unfold("editor")
    group_roles(page, ["sales"]).select_node(1).set("column", "pay").press("Split here")
    group_roles(page, ["clerk"], ["sales"])
    assert "2 edits, marked" in page.text and DROPPED not in page.text
    assert "role = sales You chose this split" in page.select_node(2).text
    group_roles(page, ["clerk"], ["sales", "nurse"])
    assert f"{DROPPED} Root → role = sales: a split on pay." in page.text
    assert DROPPED not in page.press("Undo").text
    group_roles(page, ["clerk"], ["sales", "nurse"]).press("Discard")
    assert DROPPED not in page.text and "pay" not in edits_of(page)


def test_the_same_split_twice_is_one_edit():
    page = Page("heart_cleveland").unfold("editor").set("column", "thal")
    assert edits_of(page.press("Split here").press("Split here")) == ["thal"]
    assert edits_of(page.press("Undo")) == []


def test_undo_passes_over_an_edit_that_is_not_in_effect():
    page = Page("heart_cleveland").unfold("editor").set("column", "thal").press("Split here")
    page.select_node(1).set("column", "age").press("Split here")
    page.store.choose(lambda choices: choices.switch_columns(["age"], False))
    assert "Its feature is switched off" in page.run().text
    assert edits_of(page.press("Undo")) == ["age"]


def test_after_undo_the_editor_describes_the_split_that_is_there():
    page = Page().unfold("editor")
    before = page.text, page.value("threshold")
    page.set("column", "body_mass_g").set("threshold", "4000").press("Split here").press("Undo")
    assert "body_mass_g and regrow" not in page.text and page.value("threshold") == before[1]


def test_an_edit_during_the_step_through_is_shown_in_the_final_tree():
    page = Page().unfold("editor").set("mode", "growth").press("Next").press("Next")
    page.press("Make it a leaf")
    assert page.value("mode") == "final" and "You made this node a leaf" in page.text


def test_an_edit_below_a_raised_split_is_reported_when_pruning_takes_its_node():
    page = Page("heart_cleveland").set("algorithm", "c45").set("confidence", "0.4")
    page.unfold("editor").select_node(52).set("column", "chest_pain").press("Split here")
    assert "lasts only while pruning raises that split" in page.text
    page.set("confidence", "0.25")
    assert DROPPED in page.text and "Pruning keeps the path" not in page.text
    assert DROPPED not in page.set("confidence", "0.4").text


def test_a_change_of_kind_costs_only_the_edits_that_it_must_and_says_so():
    page = Page().upload(staff()).set("method", "none").unfold("editor")
    group_roles(page, ["sales"]).select_node(1).set("column", "age").set("threshold", "40")
    page.press("Split here").store.correct(kinds=(("age", "category"),))
    assert f"{DROPPED} Root → role = sales: a split on age at 40" in page.run().text
    assert "1 edit, marked" in page.text


def test_missing_values_that_no_branch_would_take_get_their_own_in_every_tab():
    X, y = incomes(0)
    page = Page().upload(X.assign(y=y)).set("missing", "surrogates")
    page.unfold("editor", "arithmetic", "stability")
    page.set("column", "income").set("threshold", "0.33; 0.66").press("Split here")
    assert "Rows in which this feature is missing have a branch of their own." in page.text
    assert edits_of(page.press("Split here")) == ["income"]
    assert "income is missing" in page.select_node(4).text
    assert "No branch applies" not in page.tab("Segments").text
    for tab in ("Compare", "Pruning", "Evaluate", "Predict", "Export"):
        assert not page.tab(tab).app.error
