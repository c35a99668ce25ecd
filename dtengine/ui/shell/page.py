"""The frame of the page: what comes before it, its title and its tabs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, speaking
from dtengine.ui.shell import address, controls, markup, visit
from dtengine.ui.shell.sources import Reading, Source
from dtengine.ui.shell.state import Field, Store

STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"
LOGO = str(Path(__file__).with_name("logo.svg"))

Tabs = Mapping[str, tuple[str, Callable[[], None]]]  # by the name in links: a title, and the tab


@dataclass
class Page:
    store: Store
    target: str | None = None  # once it is known


@contextmanager
def opened() -> Iterator[Page]:
    """Take the visitor's input, let the caller draw the state, and write the address."""
    here = visit.current()
    with speaking(here.language):
        st.set_page_config(
            _("dtengine: decision trees"), "🌳", "wide", initial_sidebar_state="auto"
        )
        st.html(STYLE)
        st.logo(LOGO, size="medium")
        controls.take_input()
        try:
            address.follow(here)
        except DataError as problem:
            st.toast(markup.markdown(str(problem)), icon=":material/link_off:", duration="infinite")
        yield (page := Page(here.store))
        address.update(here, page.store, page.target)
        controls.finish_run()


def read(store: Store) -> Reading:
    here, options = visit.current(), store.state.read_options
    with st.spinner(_("Reading the table…")):
        key = store.source.key, options, here.language
        return here.memo.get("table", key, lambda: Reading.of(store.source, options))


@contextmanager
def telling_problems() -> Iterator[None]:
    """Turn a problem with the visitor's data into a sentence, and carry on after the block."""
    try:
        yield
    except DataError as problem:
        st.error(markup.markdown(str(problem)), icon=":material/error:")


def show_title(source: Source) -> Any:
    """Returns the place for the target, which is known later."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        title = _(source.title) if source.is_example else source.title
        markup.say(title, "dt-title", width="content")
        place = st.empty()
        if source.credit:
            markup.note(_(source.credit))
    with st.container():  # always there, so that what follows keeps its place
        if source.lesson:
            markup.say(_(source.lesson))
    return place


def show_tabs(store: Store, tabs: Tabs, first: Callable[[str], None] = lambda name: None) -> None:
    """Only the open tab computes. `first` draws at its top, where it cannot move the tab bar."""
    field = controls.among(Field("tab", store.state.view.tab, store.open_tab), tabs)
    containers = controls.tabs(field, {name: title for name, (title, show) in tabs.items()})
    with containers[list(tabs).index(field.value)], telling_problems():
        with st.container():
            first(field.value)
        tabs[field.value][1]()
