"""The card above the tabs during a lesson.

It shows the current step of a `teach.lesson.Lesson`. A step first asks for a guess (see
`lesson_guess.py`). Then it gives options to try, figures from the model, and an explanation.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.runtime.language import _
from dtengine.teach.lesson import Lesson, Step
from dtengine.teach.lessons import course, in_language
from dtengine.teach.scene import Scene
from dtengine.ui.frame import lesson_guess
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.shell.workspace import Workspace


def ask(store: Store, lesson: Lesson, train: Callable[[], Workspace]) -> None:
    """The whole page, while the step waits for the student's guess."""
    with st.container(border=True, key="lesson"):
        _show_steps(store, lesson, lesson.step_in(store.state.link))
        lesson_guess.ask(store, lesson)
    lesson_guess.show_evidence(store, lesson, train)


def show(store: Store, lesson: Lesson, space: Workspace | None) -> None:
    """`space` is None if no model could be trained. The card then still offers Reset."""
    number = lesson.step_in(store.state.link)
    step = lesson.steps[number]
    with st.container(border=True, key="lesson"):
        _show_steps(store, lesson, number)
        left, right = st.columns(2, gap="medium")
        with left:
            markup.heading(_(step.question))
            lesson_guess.show_verdict(store, lesson)
            markup.say(_(step.task))
            if step.options:
                _show_options(store, lesson, step)
        with right:
            readings = ""
            if space is not None:
                scene = Scene(space.setup, space.study, space.fit, store.state.view)
                readings = " ".join(filter(None, (read(scene) for read in step.readings)))
            fallback = _(
                "This step does not apply to the current settings. Press Reset to go back."
            )
            markup.say(readings or fallback, "dt-reading", is_live=True)
            markup.say(_(step.explanation))


def _show_steps(store: Store, lesson: Lesson, number: int) -> None:
    here, last = visit.current(), len(lesson.steps) - 1

    def go(by: int) -> None:
        now = store.state.link
        store.restore(lesson.at(min(max(lesson.step_in(now) + by, 0), last), now.view.guesses))
        if not by:  # Reset undoes the settings, and does not ask again
            store.show(is_asking=now.view.is_asking)

    # While a guess is wanted, no button should draw the eye away from it.
    onward = "secondary" if store.state.view.is_asking else "primary"
    names = course(here.reads_chinese)
    place = names.index(in_language(store.source.key, here.reads_chinese))
    with st.container(horizontal=True, vertical_alignment="center", key="lesson_steps"):
        markup.note(_("Step {number} of {last}", number=number + 1, last=last + 1))
        controls.button(_("Reset"), partial(go, 0), "lesson_reset", type="tertiary")
        controls.button(_("Previous"), partial(go, -1), "lesson_back", disabled=not number)
        if number < last:
            controls.button(_("Next step"), partial(go, 1), "lesson_next", type=onward)
        elif following := names[place + 1 :]:
            controls.button(_("Next lesson"), partial(here.open_example, following[0]), type=onward)
        else:
            controls.button(_("Finish"), partial(here.open_example, lesson.example), type=onward)


def _show_options(store: Store, lesson: Lesson, step: Step) -> None:
    def take(option: str | None) -> None:
        if option is not None:
            wanted = lesson.take(step, option, store.state.link)
            is_same_tree = wanted.choices == store.state.choices
            store.restore(wanted)
            store.show(focus=wanted.view.focus if is_same_tree else None)

    taken = lesson.taken(step, store.state.link)
    controls.segments(
        _(step.task),
        Field(f"lesson_option_{lesson.steps.index(step)}", taken, take),
        {option: markup.markdown(lesson.label(option)) for option in step.options},
        required=taken is not None,
        wrap=True,
    )
