"""The kinds of exercise, a teacher's own table, and coming back to Practice, on the page."""

from urllib.parse import parse_qsl

import pytest

from dtengine.explain.notation import PLAIN
from dtengine.store.link import unpack
from dtengine.tables.examples import example_path
from dtengine.teach.practice.exercises import exercise_of
from dtengine.teach.practice.sheet import questions_of
from tests.ui.harness import Page


def questions(page):
    return questions_of(exercise_of(page.store.state.view.practice), PLAIN)[0]


def answer(page, question):
    best = question.right[0]
    page.set("practice_column", best).set("practice_typed", f"{question.figures[best]:.3f}")
    return page.press(question.wording.action)


@pytest.mark.parametrize("kind", ["regression", "validation", "complexity"])
def test_a_student_finishes_and_their_name_stays_out_of_the_address(kind):
    page = Page().press("Practice").set("practice_kind", kind)
    assert page.press("Show the solution").app.latex
    for question in questions(page):
        answer(page, question)
    assert "finished" in page.app.success[0].value
    assert "Ada" not in repr(unpack(page.set("student", "Ada").address))
    assert "My working (HTML)" in {button.label for button in page.app.button}


def test_coming_back_keeps_the_exercise_and_the_progress_even_from_another_table():
    page = Page().press("Practice").set("practice_kind", "two_way").set("practice_variant", 7)
    left = answer(page, questions(page)[0]).store.state.view.practice
    assert page.press("Leave practice").press("Practice").store.state.view.practice == left
    assert page.set("example", "fish").press("Practice").store.state.view.practice == left
    assert left.n_done == 1


def test_a_teacher_sends_their_own_table():
    teacher = Page().press("Practice").unfold("teacher")
    cells = example_path("ten_points").read_text(encoding="utf-8").replace(",", "\t")
    teacher.app.text_area("practice_cells").set_value(cells)
    assert "too many for categories" in teacher.press("Use this table").text
    teacher.set("practice_kind", "regression")
    page = Page(query=dict(parse_qsl(teacher.app.code[0].value.partition("?")[2])))
    page.set("practice_column", 5).set("practice_typed", "1.93")  # Li Hang's m(6.5)
    assert "6" in page.app.success[0].value and not page.app.code


def test_a_lesson_follows_a_switch_of_language_that_was_made_in_practice():
    page = Page("entropy_en").press("Practice").set("practice_variant", 7).press("中文")
    assert page.value("practice_variant") == 7
    page.visit.leave_practice()
    assert "纹理" in page.run().text
