"""The dashboard's script. Start it with `streamlit run streamlit_app.py`.

Streamlit runs this file from top to bottom after every click. It reads the table, draws the
sidebar, trains the model, and then draws the open tab and the headline. The parts are in
`dtengine/ui`.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import streamlit as st

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.study.setup import Setup
from dtengine.ui.frame import headline, lesson_card, masthead, tabs
from dtengine.ui.shell import address, doubts, markup, page
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.sidebar import algorithm, problem, pruning, source
from dtengine.ui.tabs.data import missing_markers


def show_table(shown: page.Page) -> None:
    store = shown.store
    reading = page.read(store)
    table, setup, space = reading.table, None, None
    with st.sidebar:
        source.show_sheets(store, table)
    if table:
        typed, labels = dict(store.state.reading.kinds), table.understood.labels
        setup = Setup(
            table.frame, store.state.choices, reading.memo, typed, store.source.is_example, labels
        )
        shown.setup = setup
        address.keep_what_differs(store, setup)
        if store.source.lesson and store.state.view.is_asking:
            with card, page.telling_problems():
                train = partial(Workspace.of, store, reading, setup)
                lesson_card.ask(store, store.source.lesson, train)
            return
        with st.sidebar:
            problem.show(store, setup)
            algorithm.show(store, setup)
    with (status := open_status()), page.telling_problems():
        if reading.problem or not (table and setup):
            raise DataError(reading.problem)
        doubts.ask(table.questions, store.correct, "answer")
        if not table.questions:
            space = Workspace.of(store, reading, setup)

    # Drawn once: after the picture of a single tree, and before any other tab, which may be slow.
    surround = cache(partial(show_around_tabs, store, setup, space, status))

    def begin_tab(tab: str) -> None:
        if tab != "tree":
            surround()
        doubts.warn(store, table, tab)
        if table and setup and tab != "data":
            missing_markers.offer_as_categories(store, table, setup.problem.columns, most=1)

    with open_tabs():
        page.show_tabs(store, tabs.of_table(store, reading, setup, space, surround), begin_tab)
    if finish_headline := surround():
        with suppress(DataError, MemoryError):  # the page is whole without its last line
            finish_headline()


def show_around_tabs(
    store: Store, setup: Setup | None, space: Workspace | None, status: Any
) -> Callable[[], None] | None:
    """The headline, the lesson's card and the pruning controls. Returns what is left to draw."""
    finish_headline = None
    if space:
        with status, page.telling_problems():
            finish_headline = headline.show(space)
    if store.source.lesson:
        with card, page.telling_problems():
            lesson_card.show(store, store.source.lesson, space)
    if setup:
        with st.sidebar:
            pruning.show(store, setup, space.fit if space else None)
    return finish_headline


with page.opened() as shown:
    with st.sidebar:
        source.show(shown.store)
    masthead.show(shown.store)
    card = st.container()
    with card:
        address.show_problem()
    status_key = "status_in_lesson" if shown.store.source.lesson else "status"
    open_status = page.keep_place(shown.store, status_key)
    if shown.store.state.view.practice is not None:
        with page.telling_problems():
            tabs.show_practice(shown.store)
    elif shown.store.source.is_model:
        with page.telling_problems():
            tabs.show_opened_model(shown.store, open_status())
    else:
        open_tabs = page.keep_place(shown.store, "tabs")
        open_credit = page.keep_place(shown.store, "credit")
        show_table(shown)
        with open_credit():
            markup.say(_(shown.store.source.credit), "dt-note dt-credit")
