"""One run of the page: what happens before and after drawing, reading the table, and the tab bar.

`streamlit_app.py` draws everything inside `with page.opened():`.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from dtengine.runtime.budget import SMALL_BYTES
from dtengine.runtime.compiled import allow_uncompiled, compile_in_background
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, speaking
from dtengine.runtime.memo import Memo
from dtengine.runtime.memory import collect_garbage_seldom, share_freed_memory
from dtengine.runtime.turns import Turns
from dtengine.study.setup import Setup
from dtengine.ui.shell import address, controls, downloads, markup, visit
from dtengine.ui.shell.sources import Reading, room_to_read
from dtengine.ui.shell.state import Field, Store

STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
LOGO = Path(__file__).with_name("logo.svg").read_text(encoding="utf-8")
# An emoji would load Streamlit's list of them.
ICON = Path(__file__).with_name("icon.svg").read_text(encoding="utf-8")
KEPT_EXAMPLES = 40
OUT_OF_MEMORY = N_("The server ran out of memory. Use a sample of the rows, or fewer columns.")

Tabs = Mapping[str, tuple[str, Callable[[], None]]]  # by the name in links: a title, and the tab

_turns = Turns()


@dataclass
class Page:
    store: Store
    setup: Setup | None = None  # once the table is read


@contextmanager
def opened() -> Iterator[Page]:
    """Take the input, let the caller draw the state, write the address, and make any files."""
    allow_uncompiled()
    share_freed_memory()
    collect_garbage_seldom()
    here = visit.current()
    with visit.running(here):
        controls.take_input()
        address.follow_language(here)
        here.has_clicked_a_node |= here.store.was_clicked
        with speaking(here.language):  # which the input may have switched
            address.follow(here)
            hidden = _set_up_page(here.language, here.store)
            with _turns.take():
                yield (page := Page(here.store))
        address.update(here, page.store, page.setup)
        page.setup = None  # the script outlives its run, and would keep the table alive
        here.drawn = page.store.source.key
        controls.finish_run()
        with speaking(here.language):
            downloads.deliver(hidden)
    compile_in_background()


def _set_up_page(language: str, store: Store) -> Any:
    """Add the title, styles and script. Return a hidden container for invisible elements."""
    st.set_page_config(_("dtengine: decision trees"), ICON, "wide", initial_sidebar_state="auto")
    st.html(STYLE)
    st.logo(LOGO, size="medium")
    words = {  # that page.css and page.js put in place of Streamlit's
        "settings": _("Data and settings"),
        "upload": _("Upload"),
        "between": _("Enter a number from {low} to {high}.", low="$1", high="$2"),
        "least": _("Enter a number of at least {low}.", low="$1"),
        "limit": _("Up to {size} MB", size=st.get_option("server.maxUploadSize")),
    }
    subject = "practice" if store.state.view.practice is not None else store.source.key
    arguments = json.dumps([language.replace("_", "-"), words, subject])
    hidden = st.container(key="script")
    hidden.html(f"<script>({SCRIPT})(...{arguments})</script>", unsafe_allow_javascript=True)
    return hidden


def read(store: Store) -> Reading:
    here, source, options = visit.current(), store.source, store.state.read_options

    def parse() -> Reading:
        with room_to_read(source), st.spinner(_("Reading the table…")):
            return Reading.of(source, options)

    if source.is_example:
        key = source.file_name, options, here.language
        public = visit.PUBLIC.get("table", key, parse, KEPT_EXAMPLES)
        return here.memo.get("table", public, lambda: replace(public, private=Memo()))
    try:
        return here.memo.get("table", (source.key, options, here.language), parse)
    except DataError as problem:  # no room, which is not kept, since the next run may have it
        return Reading(None, str(problem))
    except MemoryError:
        return Reading(None, _(OUT_OF_MEMORY))


@contextmanager
def telling_problems() -> Iterator[None]:
    """Turn a problem with the visitor's data into a sentence, and carry on after the block."""
    try:
        yield
    except DataError as problem:
        st.error(markup.markdown(str(problem)), icon=":material/error:")
    except MemoryError:
        st.error(_(OUT_OF_MEMORY), icon=":material/error:")


def keep_place(store: Store, key: str) -> Callable[[], Any]:
    """Keep the next place on the page, and return what gives its container.

    If a large table has just come, what the last table left there goes at once. Its tree would
    otherwise stay under the new title for a second or more, and the browser would draw its charts
    again with every part of the new page that arrives.
    """
    is_new = store.source.key != visit.current().drawn
    if is_new and store.source.bytes_to_read > SMALL_BYTES:
        return partial(st.empty().container, key=key)
    container = st.container(key=key)
    return lambda: container


def show_tabs(store: Store, tabs: Tabs, first: Callable[[str], None] = lambda name: None) -> None:
    """Only the open tab computes. `first` draws at its top, where it cannot move the tab bar."""
    tabs = {name: tab for name, tab in tabs.items() if not store.hides(name)}
    field = controls.among(Field("tab", store.state.view.tab, store.open_tab), tabs)
    containers = controls.tabs(field, {name: title for name, (title, show) in tabs.items()})
    with containers[list(tabs).index(field.value)], telling_problems():
        with st.container():
            first(field.value)
        tabs[field.value][1]()
