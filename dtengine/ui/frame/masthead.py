"""The top row of the page: the table's title, and the lesson, practice and language buttons."""

from functools import partial

import streamlit as st

from dtengine.runtime.language import _
from dtengine.teach.lessons import LESSONS, course
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.state import Store


def show(store: Store) -> None:
    here, source, practice = visit.current(), store.source, store.state.view.practice

    def open_lesson(name: str | None) -> None:
        if name:
            here.open_example(name)

    with st.container(horizontal=True, vertical_alignment="center", key="masthead"):
        if practice is not None and practice.table:
            markup.say(_("Practice"), "dt-title")
        elif practice is not None:
            markup.say(_("Practice: exercise {seed}", seed=practice.seed), "dt-title")
        else:
            style = "dt-title" if source.is_example else "dt-title dt-verbatim"
            markup.say(source.shown_title, style)
        with st.container(horizontal=True, width="content", wrap=False, key="ways_in"):
            titles = {
                name: markup.markdown(f"{number}. {_(LESSONS[name].title)}")
                for number, name in enumerate(course(here.reads_chinese), 1)
            }
            st.menu_button(
                _("Lessons"),
                list(titles),
                key=(key := f"lessons@{here.language}"),
                on_click=controls.on_event(key, open_lesson),
                format_func=titles.__getitem__,
                icon=":material/school:",
                type="secondary" if source.lesson or practice else "primary",
            )
            if practice is None:
                controls.button(_("Practice"), here.open_practice, icon=":material/edit_note:")
            else:
                controls.button(_("Leave practice"), here.leave_practice, icon=":material/close:")
            other = next(name for name in visit.LANGUAGES if name != here.language)
            speak = partial(here.speak, other)
            controls.button(visit.LANGUAGES[other], speak, f"language_{other}", type="tertiary")
