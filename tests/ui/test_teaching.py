"""Lessons, the hint and the language, on the page."""

import ast
import gettext
import json
import math

import pytest

from dtengine.learn.edits import Edit
from dtengine.runtime import language
from dtengine.runtime.memo import Memo
from dtengine.store.link import Link, pack, unpack
from dtengine.store.view import View
from dtengine.study.choices import AboutTarget, Choices
from dtengine.ui.shell import visit
from tests.runtime.test_language import SOURCES
from tests.ui.harness import Page, name_of

MARK = "译"


@pytest.fixture
def marked(monkeypatch):
    """A catalogue that marks each sentence, so that one in the wrong language shows."""

    class Marking(gettext.NullTranslations):
        def gettext(self, message):
            return MARK + message

    catalogues = {"en": gettext.NullTranslations(), "zh_CN": Marking()}
    monkeypatch.setattr(language, "catalogue", catalogues.__getitem__)
    monkeypatch.setattr(visit, "PUBLIC", Memo(is_public=True))


def chinese_page(monkeypatch, **options):
    with monkeypatch.context() as patch:
        patch.setattr(visit, "language_of", lambda locale: "zh_CN")
        return Page(**options)


def test_a_lessons_step_and_moves_are_in_its_link():
    page = Page("entropy_en").press("Next step").press("navel").set("lesson_option_1", "脐部")
    assert "gain is 0.289" in page.text
    assert Page(query=page.address).text == page.text
    assert "Step 1 of 4" in page.press("Previous").text
    assert "gain is 0.289" in page.back().text


def test_a_step_shows_nothing_of_the_model_until_the_student_has_guessed():
    page = Page("entropy_en").press("Next step")
    assert not page.app.tabs and not page.metrics and "0.381" not in page.text
    assert "curled" in page.text  # the table to work it out from
    assert Page(query=page.address).text == page.text
    assert "Your guess: touch. Answer: texture." in page.press("touch").text
    assert (
        "Your guess: touch"
        in page.press("Previous").press("Skip the guess").press("Next step").text
    )
    assert "Your guess: touch" in page.press("Reset").text
    assert "触感" in page.press("中文").text and page.app.tabs


def test_each_verdict_of_pruning_waits_for_a_guess():
    page = Page("pruning_exercise_en").press("Next step").press("Next step").press("It falls")
    assert "becomes a leaf" not in page.text
    assert "guessed wrong" in page.press("No").text and "becomes a leaf" in page.text
    assert "split stays" not in page.press("Next").text
    assert "right. " in page.press("No").text and "split stays" in page.text


def test_a_lesson_hides_what_only_analysts_need():
    def offered(page):
        return {each.label for each in (*page.app.tabs, *page.widgets())}

    theirs = {"Segments", "Export", "Row weight", "Balance the classes"}
    lesson = Page("reading_en").open_settings("Features and weights")
    assert theirs <= offered(Page("loan_en")) and not theirs & offered(lesson)


def test_a_lesson_draws_folded_settings_only_once_they_are_opened():
    page = Page("reading_en")
    assert "other_model" not in map(name_of, page.widgets())
    assert page.open_settings("More models and settings").value("other_model") is None


def test_a_student_who_strays_is_shown_the_way_back():
    page = Page("gaps_en").open_settings("Features and weights").set("columns", [])
    assert "Press Reset" in page.text
    assert "ρ = 14/17" in page.press("Reset").text


def test_a_link_to_a_lesson_from_before_it_had_steps_keeps_its_table_and_tree():
    settings = {"validation_rows": "4, 5, 8, 9, 11-13", "id3.method": "reduced_error"}
    about = AboutTarget(tie_class="是", edits={"id3": (Edit(column="脐部"),)})
    choices = Choices("好瓜", algorithm="id3", settings=settings, by_target={"好瓜": about})
    page = Page(query=pack(Link("pruning_exercise", choices=choices, view=View("pruning"))))
    assert page.store.state.choices == choices
    assert (page.metrics["Validation accuracy"], page.metrics["Leaves"]) == ("71.4%", "3")


@pytest.mark.parametrize(
    ("locale", "spoken"),
    [("zh", "zh_CN"), ("zh-TW", "zh_CN"), ("zh-Hans-SG", "zh_CN"), ("zha", "en"), (None, "en")],
)
def test_any_chinese_locale_gets_chinese(locale, spoken):
    assert visit.language_of(locale) == spoken


def test_a_chinese_visitor_opens_on_the_melons_and_a_link_on_what_it_names(monkeypatch):
    page = chinese_page(monkeypatch)
    assert (page.value("target"), page.value("algorithm"), page.address) == ("好瓜", "id3", {})
    address = page.set("example", "penguins").address
    assert chinese_page(monkeypatch, query=address).value("target") == "species"
    assert page.back().value("target") == "好瓜"


def test_the_switch_outlasts_a_reload_and_a_lesson_goes_on_in_the_other_language():
    page = Page("entropy_en").press("Next step").press("navel").set("lesson_option_1", "脐部")
    english = page.text
    page.press("中文")
    assert (page.value("target"), page.value("column")) == ("好瓜", "脐部")
    assert Page(query=page.address).text == page.text
    assert page.back().text == english
    assert Page(query={"lang": "zh_CN"}).value("target") == "species"
    assert Page(query={"lang": "../zh_CN"}).visit.language == "en"


def test_practice_begun_from_ones_own_table_outlasts_a_reload_and_tells_nothing_of_the_table():
    page = Page().upload("secret,y\na,p\nb,q\na,p\n").set("target", "secret")
    page.press("Practice").set("practice_variant", 7)
    assert "secret" not in repr(unpack(page.address))
    assert Page(query=page.address).text == page.text
    assert page.press("Leave practice").value("target") == "secret"
    assert page.back().press("Leave practice").value("target") == "secret"


def test_the_scores_beside_the_tree_follow_the_workings_base_and_decimals():
    page = Page("watermelon_2_en").set("algorithm", "id3").unfold("arithmetic")
    page.set("node_log_base", "e").set("node_decimals", 3)
    nats = 0.3806 * math.log(2)  # Zhou's gain of the texture
    assert f"highest information gain, {nats:.3f};" in page.text
    chart = json.loads(page.app.get("plotly_chart")[0].proto.spec)["data"][0]
    assert (chart["x"][0], chart["text"][0]) == (pytest.approx(nats, abs=1e-4), f"{nats:.3f} ★")


@pytest.mark.parametrize("is_own", [False, True])
def test_no_sentence_outlasts_a_switch_or_reaches_another_visitor(marked, is_own):
    page = Page("watermelon_2_en").set("algorithm", "id3")
    if is_own:
        page.upload("id,x,y\n" + "".join(f"{n},{n % 5},{'ab'[n % 2]}\n" for n in range(1, 20)))
    english, state = page.text, page.store.state
    assert "(it looks like an id)" in english
    assert f"({MARK}it looks like an id)" in page.press("中文").text
    assert MARK not in Page("watermelon_2_en").text
    assert page.press("English").text == english
    assert page.store.state == state


@pytest.mark.parametrize("name", SOURCES)
def test_nothing_is_translated_on_import_in_the_first_visitors_language(name):
    waiting = [SOURCES[name]]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            waiting += node.args.defaults
            continue
        assert getattr(getattr(node, "func", None), "id", "") not in ("_", "ngettext"), node.lineno
        waiting += ast.iter_child_nodes(node)
