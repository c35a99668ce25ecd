"""The first half of a lesson's step, in which the student guesses before anything is revealed.

The page then shows only the question and what is needed to answer it. The headline, the tabs and
the model's settings would all give the answer away.
"""

import csv
from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.draw.view import top_levels
from dtengine.model.nodes import Node
from dtengine.runtime.language import _
from dtengine.tables.examples import example_path
from dtengine.teach.lesson import Lesson
from dtengine.ui.parts import canvas
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.workspace import Workspace

MAX_ROWS_SHOWN = 17  # the longest of the textbooks' tables
TREE_HEIGHT = 420


def ask(store: Store, lesson: Lesson) -> None:
    number = lesson.step_in(store.state.link)
    step = lesson.steps[number]

    def commit(choice: int | None) -> None:
        view = store.state.view
        # A second click, or one that comes late, must not replace a guess or answer another step.
        if view.is_asking and lesson.step_in(store.state.link) == number:
            made = {} if choice is None else {number: choice}
            store.show(is_asking=False, guesses=tuple(sorted((dict(view.guesses) | made).items())))

    markup.heading(_(step.question))
    if step.guess.question:
        markup.say(_(step.guess.question))
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.say(_("Your guess:"), width="content")
        for place, choice in enumerate(step.guess.choices):
            label = markup.markdown(lesson.label(choice))
            controls.button(label, partial(commit, place), f"guess_{number}_{place}")
        controls.button(_("Skip the guess"), partial(commit, None), type="tertiary")


def show_evidence(store: Store, lesson: Lesson, train: Callable[[], Workspace]) -> None:
    """Show the lesson's table, and its tree if the question is about that."""
    if not lesson.steps[lesson.step_in(store.state.link)].guess.shows_tree:
        _show_table(lesson)
        return
    left, right = st.columns([0.55, 0.45], gap="medium")
    with left:
        root = Node(train().fit.model.trees[0])
        canvas.draw(top_levels(root, canvas.WIDE.across, canvas.WIDE.levels), "guess", TREE_HEIGHT)
    with right:
        _show_table(lesson)


def _show_table(lesson: Lesson) -> None:
    text = example_path(lesson.example).read_text(encoding="utf-8-sig")
    header, *rows = csv.reader(text.splitlines())
    with st.container(key="lesson_rows"):
        markup.table(header, rows[:MAX_ROWS_SHOWN], n_labels=len(header))
    if len(rows) > MAX_ROWS_SHOWN:
        markup.note(
            _("These are the first {some} of {all} rows.", some=MAX_ROWS_SHOWN, all=len(rows))
        )


def show_verdict(store: Store, lesson: Lesson) -> None:
    """Compare the student's guess with the answer. A student who did not guess gets the answer."""
    guess = lesson.steps[lesson.step_in(store.state.link)].guess
    guessed, answer = lesson.guessed(store.state.link), lesson.label(guess.answer)
    if guessed is None:
        verdict, style = _("Answer: {answer}.", answer=answer), ""
    elif guessed == guess.answer:
        verdict, style = _("✓ You guessed right: {answer}.", answer=answer), "dt-right"
    else:
        verdict = _(
            "✗ Your guess: {guess}. Answer: {answer}.", guess=lesson.label(guessed), answer=answer
        )
        style = "dt-wrong"
    if guess.question:
        markup.note(_(guess.question))
    markup.say(verdict, f"dt-verdict {style}", is_live=True)
