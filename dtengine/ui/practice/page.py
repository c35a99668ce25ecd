"""The student's page: a table, the tree so far, and the question at the next node."""

import base64
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import streamlit as st

from dtengine.explain.notation import Notation
from dtengine.runtime.language import _, ngettext
from dtengine.store.practice import MAX_TYPED, MAX_VARIANTS, Practice
from dtengine.teach.practice import sheet
from dtengine.teach.practice.exercises import Exercise, ExerciseNode, column_name
from dtengine.teach.practice.marking import MIN_DECIMALS, SCORES, mark
from dtengine.teach.practice.picture import grown_so_far
from dtengine.ui.parts.workings import notation_of, show_working
from dtengine.ui.practice import teacher
from dtengine.ui.practice.fields import change, exercise_field
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store


def show(store: Store) -> None:
    practice = store.state.view.practice or Practice()
    notation, given = notation_of(store, MIN_DECIMALS), sheet.exercise_of(practice)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field = exercise_field(store, practice, "variant")
        limits = {"min_value": 1, "max_value": MAX_VARIANTS}
        controls.enter(st.number_input, _("Variant"), field, width=150, **limits)
        if not practice.is_assigned:
            teacher.choose_kind(store, practice)
    markup.say(sheet.task(practice, notation))

    n_done = min(practice.n_done, len(given.splits))
    node = given.splits[n_done] if n_done < len(given.splits) else None
    left, right = st.columns([0.45, 0.55], gap="medium")
    with left:
        if node:
            markup.heading(sheet.name_of(node))
        header, rows = given.listed(node.rows if node else range(len(given.rows)))
        with st.container(key="practice_rows"):
            markup.table(header, rows, n_labels=0)
    with right:
        if node:
            _ask(store, practice, given, node, notation)
        else:
            _finish(store, practice, given)
        if n_done:
            _show_tree(given, n_done)
    if node and n_done in practice.shown and practice.gives_answers:
        _show_solution(given, node, notation)
    if not practice.is_assigned:
        show_teacher = partial(teacher.show, store, practice)
        controls.section(
            store, _("For teachers: a link and a sheet"), "teacher", show_teacher, "school"
        )


def _show_tree(given: Exercise, n_done: int) -> None:
    source = base64.b64encode(grown_so_far(given, n_done).encode()).decode()
    description = _("Your tree, with {done} of its splits made.", done=n_done)
    st.html(
        f'<img src="data:image/svg+xml;base64,{source}" alt="{escape(description)}" '
        'style="max-width:100%;border-radius:0.5rem">'
    )


def _ask(
    store: Store, practice: Practice, given: Exercise, node: ExerciseNode, notation: Notation
) -> None:
    def here(update: Callable[[Practice, Any], Practice]) -> Callable[..., None]:
        """A click that comes late must not answer the next question."""

        def at_this_node(now: Practice, value: Any) -> Practice:
            is_same = (sheet.exercise_of(now), now.n_done) == (given, practice.n_done)
            return update(now, value) if is_same else now

        return lambda value=None: change(store, lambda now: at_this_node(now, value))

    def choose(now: Practice, column: int | None) -> Practice:
        return now.but(column=column, typed=now.typed if now.column is None else "")

    names = {column: column_name(column) for column in node.candidates}
    field = Field("practice_column", practice.column, here(choose))
    column = controls.segments(
        _("Which feature should this node split on?"),
        field,
        names,
        False,
        label_visibility="visible",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field = Field("practice_typed", practice.typed, here(lambda now, to: now.but(typed=to)))
        options = {"max_chars": MAX_TYPED, "placeholder": "0.000", "autocomplete": "off"}
        controls.enter(st.text_input, _(SCORES[given.criterion]), field, width=170, **options)
        controls.button(_("Check"), lambda: None)  # leaving the box is what sends its text
        if practice.gives_answers:
            reveal = here(lambda now, _value: now.but(shown=now.shown | {now.n_done}))
            controls.button(_("Show the solution"), reveal, type="tertiary")
    if column is None or not practice.typed.strip():
        markup.note(_("Choose the best feature, and type its score to three decimals."))
        return
    is_right, sentence = mark(given, node, column, practice.typed, notation)
    if not is_right:
        st.warning(markup.markdown(sentence), icon=":material/lightbulb:")
        return
    st.success(markup.markdown(sentence), icon=":material/check:")
    split = here(lambda now, _value: now.but(n_done=now.n_done + 1, column=None, typed=""))
    controls.button(_("Make this split"), split, type="primary")


def _finish(store: Store, practice: Practice, given: Exercise) -> None:
    st.success(_("Every leaf has one class, so the tree is finished."), icon=":material/check:")
    if n_shown := len(practice.shown & set(range(len(given.splits)))):
        markup.note(
            ngettext(
                "You saw the solution for {n} split.",
                "You saw the solution for {n} splits.",
                n_shown,
            )
        )
    following = exercise_field(store, practice, "variant").change
    another = partial(following, practice.variant % MAX_VARIANTS + 1)
    controls.button(_("Try the next variant"), another, type="primary")


def _show_solution(given: Exercise, node: ExerciseNode, notation: Notation) -> None:
    assert node.column is not None
    best = node.candidates.index(node.column)
    with st.container(border=True):
        with st.container(width=360):
            scores = sheet.scores_at(given, node, notation)
            markup.table(scores.header, scores.rows, {(best, 1)})
        for column in node.candidates:
            counts, formulas = st.columns([0.35, 0.65], gap="medium")
            with counts:
                branches = sheet.branches_at(given, node, column)
                markup.table(branches.header, branches.rows)
            with formulas:
                show_working(sheet.working_at(given, node, column, notation))
