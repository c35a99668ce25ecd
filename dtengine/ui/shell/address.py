"""Keeps the browser's address in step with the page's state, and opens the page from an address.

This is what makes Back, reloading and shared links work. `dtengine.store.link` defines the format.
"""

import secrets
from dataclasses import replace
from urllib.parse import urlencode, urlsplit

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.store.link import MAX_UNPACKED_BYTES, Link, pack, unpack
from dtengine.store.view import View
from dtengine.study.setup import Setup
from dtengine.study.spelling_out import spelled_out, without_the_usual
from dtengine.tables import Table
from dtengine.tables.exact import options_for
from dtengine.tables.examples import EXAMPLES
from dtengine.teach.lessons import LESSONS
from dtengine.ui.shell import markup
from dtengine.ui.shell.sources import FIRST_EXAMPLE, FIRST_FILE, first_file_source, linked_source
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.visit import LANGUAGES, Visit, current

OWN_COMPUTER = "localhost", "127.0.0.1", "::1"
MAX_WRAPPED = 300  # characters; a link that holds a table would fill the page


def is_back_or_forward() -> bool:
    """The address alone cannot tell, since a quick click brings an old one too."""
    return bool(getattr(get_script_run_ctx(), "is_history_navigation", False))


def _address_decides(visit: Visit) -> bool:
    """Whether the address sets the state: on a first visit, and after Back or Forward."""
    return not visit.addressed or is_back_or_forward()


def follow_language(visit: Visit) -> None:
    """Set the language first, so that a problem with the link is reported in it."""
    if _address_decides(visit):
        named = st.query_params.get("lang", "")
        visit.language = named if named in LANGUAGES else visit.browser_language


def follow(visit: Visit) -> None:
    if not _address_decides(visit):
        return
    try:
        link, problem = _open_table(visit, st.query_params.to_dict()), ""
    except DataError as error:
        link, problem = _open_table(visit, {}), str(error)
    _show(visit, link)
    visit.link_problem = problem, visit.addressed


def show_problem() -> None:
    """Say why the address could not be opened, until the visitor moves on from what it shows."""
    here = current()
    problem, shown = here.link_problem
    if problem and shown == (here.store.source.key, link_of(here.store), here.language):
        st.warning(markup.markdown(problem), icon=":material/link_off:")


def _open_table(visit: Visit, query: dict[str, str]) -> Link:
    if (file := first_file_source()) and _names_first_file(query):
        visit.open_own(file)
        return visit.history.get(query.get("own", ""), (FIRST_FILE, Link()))[1]
    if "own" in query:
        key, link = visit.history.get(query["own"], ("", visit.opening))
        if key in visit.own:
            visit.store = visit.own[key]
            return link
        if "s" in query:
            link = unpack(query)
        elif not key or not link.example:
            raise DataError(_("Your own table is no longer here. Upload it again to continue."))
    else:
        link = unpack(query) if {"v", "s"} & set(query) else visit.opening
    if link.table.strip():
        visit.open_own(linked_source(link.title, link.table))
    elif link.example in {*EXAMPLES, *LESSONS}:
        visit.open_example(link.example)
    else:
        raise DataError(
            _(
                "This link names an example that is not here, so the page shows its starting view "
                "instead."
            )
        )
    return link


def _names_first_file(query: dict[str, str]) -> bool:
    """The file of `dtengine app FILE` is at the plain address, and outlasts a reload."""
    if {"v", "s"} & set(query):
        return False
    return "own" not in query or query["own"].startswith(f"{FIRST_FILE}.")


def _show(visit: Visit, link: Link) -> None:
    visit.store.restore(link)
    visit.addressed = visit.store.source.key, link_of(visit.store), visit.language


def link_of(store: Store) -> Link:
    """Nothing of a visitor's own table is named, unless it came in a link."""
    source, link = store.source, store.state.link
    if source.from_link:
        return link.but(title=source.title, table=source.content)
    return link.but(example=source.key) if source.is_example else link


def practice_link(view: View) -> Link:
    """The exercise that is open, and nothing of the table behind it."""
    alone = View(practice=view.practice, log_base=view.log_base, decimals=view.decimals)
    return Link(FIRST_EXAMPLE, view=alone)


def url_of(query: dict[str, str] | None) -> str | None:
    return f"{st.context.url or ''}?{urlencode(query)}" if query else None


def show_link(url: str | None) -> None:
    st.code(url, language=None, wrap_lines=len(url or "") < MAX_WRAPPED)
    if urlsplit(url or "").hostname in OWN_COMPUTER:
        markup.note(
            _(
                "This link opens on this computer only. To share links, run the dashboard on a "
                "server."
            )
        )


def keep_what_differs(store: Store, setup: Setup) -> None:
    """Of the settings that a link spelled out, keep only those that today's rules would not give.

    That takes the table, so it is the last step of following an address. It changes no model.
    """
    choices, here = store.state.choices, current()
    if choices.starts is None and choices.guesses is None:
        return
    needed, before = without_the_usual(setup), link_of(store)
    store.choose(lambda now: now.but(starts=needed.starts, guesses=needed.guesses), regrows=False)
    if here.addressed == (store.source.key, before, here.language):
        here.addressed = store.source.key, link_of(store), here.language


def _pack(link: Link, setup: Setup | None) -> dict[str, str] | None:
    """Every setting in force is spelled out, since a later release may start with others."""
    if setup is None:
        return pack(link)
    return pack(
        link.but(choices=spelled_out(setup, with_every_algorithm=link.view.tab == "compare"))
    )


def update(visit: Visit, store: Store, setup: Setup | None) -> None:
    """Only after a change: rewriting an address that Back led to would bar the way further."""
    key, link = store.source.key, link_of(store)
    if (shown := (key, link, visit.language)) == visit.addressed:
        return
    query = _pack(link, setup) if link.example or link.table else None
    if link == visit.opening and not first_file_source():
        query = {}
    if query is None:  # a random word, which means nothing outside this visit
        prefix = f"{FIRST_FILE}." if key == FIRST_FILE else ""
        query = {"own": prefix + secrets.token_urlsafe(6)}
        visit.history[query["own"]] = key, link
        if link.view.practice is not None:  # it needs no table, so it outlasts a reload
            query |= pack(practice_link(link.view)) or {}
    if visit.language != visit.browser_language:
        query["lang"] = visit.language
    st.query_params.from_dict(query)
    visit.addressed = shown


def link_to(store: Store, table: Table, setup: Setup) -> str | None:
    """None if it would be too long. Of a visitor's file it holds the table as read, and no more."""
    link = link_of(store).but(view=store.state.view.but(tab=store.state.private.tab_before_export))
    if not store.source.is_example:
        if table.frame.size > MAX_UNPACKED_BYTES:
            return None
        reading = options_for(table)
        given = [each for each in link.reading.kinds if each[1] == "number"]  # an id stays a number
        reading = replace(reading, separator=",", kinds=(*reading.kinds, *given))
        content = table.frame.to_csv(index=False)
        link = link.but(title=store.source.title, table=content, reading=reading)
    return url_of(_pack(link, setup))
