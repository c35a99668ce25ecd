"""The student's page: a table, the tree so far, and the next question."""

import base64
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import streamlit as st

from dtengine.explain.notation import Notation
from dtengine.runtime.language import N_, _, ngettext
from dtengine.store.practice import MAX_TYPED, MAX_VARIANTS, Practice
from dtengine.teach.practice import sheet
from dtengine.teach.practice.exercises import PRUNING, Exercise, exercise_of
from dtengine.teach.practice.marking import MIN_DECIMALS, Question, mark
from dtengine.teach.practice.picture import picture
from dtengine.ui.parts.workings import notation_of, offer_documents, show_working
from dtengine.ui.practice import teacher
from dtengine.ui.practice.fields import change, exercise_field
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.page import telling_problems
from dtengine.ui.shell.state import Field, Store

MAX_BUTTONS = 10  # more options than this go in a list
MAX_NAME = 60


def show(store: Store) -> None:
    practice = store.state.view.practice or Practice()
    visit.current().remember_practice()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not practice.is_assigned:
            teacher.choose_kind(store, practice)
        if not practice.table:
            field = exercise_field(store, practice, "variant")
            limits = {"min_value": 1, "max_value": MAX_VARIANTS}
            controls.enter(st.number_input, _("Variant"), field, width=150, **limits)
        if practice.is_assigned:
            leave = partial(store.show, practice=Practice())
            controls.button(_("Choose an exercise of my own"), leave, type="tertiary")
    given = None
    with st.container(), telling_problems():  # the teacher must still be able to mend the table
        given = exercise_of(practice)
        _show_exercise(store, practice, given)
    if not practice.is_assigned:
        show_teacher = partial(teacher.show, store, practice, given)
        controls.section(
            store, _("For teachers: a link and a sheet"), "teacher", show_teacher, "school"
        )


def _show_exercise(store: Store, practice: Practice, given: Exercise) -> None:
    notation = notation_of(store, MIN_DECIMALS)
    questions, final = sheet.questions_of(given, notation)
    question = questions[practice.n_done] if practice.n_done < len(questions) else None
    markup.say(sheet.task(given, notation))
    tree, node = (question.tree, question.node) if question else (final, None)

    def show_tree() -> None:
        here = visit.current()
        draw = partial(picture, given, tree, node, is_finished=not question)
        stage = practice.afresh(), practice.n_done, here.language
        _show_picture(here.memo.get("practice tree", stage, draw))

    left, right = st.columns([0.45, 0.55], gap="medium")
    with left:
        if question:
            markup.heading(question.heading)
        if rows := question.rows if question else given.tree.grown[0].rows:
            with st.container(key="practice_rows"):
                markup.table(*given.table.listed(rows)[:2], n_labels=0)
        else:
            show_tree()
    with right:
        if rows and given.kind in PRUNING:  # the question is about this tree, so it comes first
            show_tree()
        if question:
            _ask(store, practice, question)
        else:
            _finish(store, practice, len(questions), notation)
        if rows and practice.n_done and given.kind not in PRUNING:
            show_tree()
    if question and practice.n_done in practice.shown and practice.gives_answers:
        _show_solution(question, notation)


def _show_picture(svg: str) -> None:
    source = base64.b64encode(svg.encode()).decode()
    st.html(
        f'<img src="data:image/svg+xml;base64,{source}" alt="{escape(_("The tree so far"))}" '
        'style="max-width:100%;border-radius:0.5rem">'
    )


def _ask(store: Store, practice: Practice, question: Question) -> None:
    def here(update: Callable[[Practice, Any], Practice]) -> Callable[..., None]:
        """A click that comes late must not answer the next question."""

        def at_this_question(now: Practice, value: Any) -> Practice:
            is_same = (now.afresh(), now.n_done) == (practice.afresh(), practice.n_done)
            return update(now, value) if is_same else now

        return lambda value=None: change(store, lambda now: at_this_question(now, value))

    def choose(now: Practice, option: int | None) -> Practice:
        keeps_figure = now.column is None or question.has_one_figure
        return now.but(column=option, typed=now.typed if keeps_figure else "")

    def go_on(now: Practice, _value: None) -> Practice:
        """The answer may have been changed since the button was drawn."""
        is_right = now.column in question.options and mark(question, now.column, now.typed).is_right
        return now.answered() if is_right else now

    wording, field = question.wording, Field("practice_column", practice.column, here(choose))
    if len(question.options) > MAX_BUTTONS:
        option = controls.select(
            _(wording.prompt), field, question.options, placeholder=_("Choose one")
        )
    else:
        labels = {key: markup.markdown(label) for key, label in question.options.items()}
        option = controls.segments(
            _(wording.prompt), field, labels, False, label_visibility="visible", wrap=True
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field = Field("practice_typed", practice.typed, here(lambda now, to: now.but(typed=to)))
        options = {"max_chars": MAX_TYPED, "placeholder": "0.000", "autocomplete": "off"}
        controls.enter(st.text_input, _(wording.figure), field, width=200, **options)
        controls.button(_("Check"), lambda: None)  # leaving the box is what sends its text
        if practice.gives_answers:
            reveal = here(lambda now, _value: now.but(shown=now.shown | {now.n_done}))
            controls.button(_("Show the solution"), reveal, type="tertiary")
    if option is None or not practice.typed.strip():
        markup.note(_("Make your choice, and type the figure to three decimals or as a fraction."))
        return
    is_right, sentence = mark(question, option, practice.typed)
    if not is_right:
        st.warning(markup.markdown(sentence), icon=":material/lightbulb:")
        return
    st.success(markup.markdown(sentence), icon=":material/check:")
    controls.button(_(wording.action), here(go_on), type="primary")


def _finish(store: Store, practice: Practice, n_questions: int, notation: Notation) -> None:
    st.success(_("You have finished the exercise."), icon=":material/check:")
    if n_shown := len(practice.shown & set(range(n_questions))):
        markup.note(
            ngettext(
                "You saw the solution to {n} question.",
                "You saw the solutions to {n} questions.",
                n_shown,
            )
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field = store.private_field("student")
        name = controls.enter(st.text_input, _("Your name"), field, max_chars=MAX_NAME, width=200)
        make = partial(sheet.finished_working, practice, name, notation)
        stem = "working" if practice.table else f"working-{practice.seed}-{practice.variant}"
        offer_documents(N_("My working ({form})"), make, stem)
    following = exercise_field(store, practice, "variant").change
    another = partial(following, practice.variant % MAX_VARIANTS + 1)
    controls.button(_("Start again") if practice.table else _("Try the next variant"), another)


def _show_solution(question: Question, notation: Notation) -> None:
    with st.container(border=True):
        if len(question.compared) > 1:
            with st.container(width=420):
                best = {(question.compared.index(key), 1) for key in question.right}
                markup.table(*sheet.summary(question, notation)[:2], best)
        markup.say(question.conclusion)
        for key in question.compared:
            table, formulas = question.worked(key)
            left, right = st.columns([0.4, 0.6], gap="medium")
            with left:
                markup.table(table.header, table.rows)
            with right:
                show_working(formulas)
