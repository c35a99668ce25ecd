"""Shows the file reader's questions and warnings, with buttons that correct its guesses."""

from collections.abc import Callable, Iterable
from functools import partial

import streamlit as st

from dtengine.runtime.language import _, ngettext
from dtengine.tables import Question, Table
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Store


def ask(questions: Iterable[Question], correct: Callable[..., None], name: str) -> None:
    """Show each question, with a button for each answer."""
    for question in questions:
        st.warning(markup.markdown(question.text), icon=":material/help:")
        with st.container(horizontal=True):
            for label, value in question.choices:
                answer = partial(correct, **{question.option: value})
                controls.button(markup.markdown(label), answer, f"{name}_{question.option}_{value}")


def warn(store: Store, table: Table | None, tab: str) -> None:
    """Show the first warnings above a tab. The Data tab lists all of them itself."""
    notes = table.notes if table and tab != "data" else ()
    if warnings := [note.text for note in notes if note.warning and note.topic != "merged"]:
        if (n_more := len(warnings) - 2) > 0:
            more = ngettext("The Data tab lists {n} more.", "The Data tab lists {n} more.", n_more)
            warnings[2:] = [more]
        st.warning(markup.markdown(" ".join(warnings)), icon=":material/warning:")
    if merged := [note.text for note in notes if note.topic == "merged"]:
        merged[1:] = [_("The Data tab lists other columns.")] if merged[1:] else []
        offer(" ".join(merged), _("Keep them apart"), partial(store.correct, merge_spellings=False))


def offer(text: str, label: str, correct: Callable[[], None], name: str = "") -> None:
    """A guess, and the button that overrules it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.say(text, "dt-note", "content")
        controls.button(label, correct, name)
