"""One visitor's session: their tables, their language and their cached results.

Streamlit reruns the script after every click, and the `Visit` is what lasts from one run to the
next. It has a `Store` for each table. No other visitor can reach it.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any

import streamlit as st
from cachetools import LRUCache

from dtengine.runtime import first_table
from dtengine.runtime.budget import Budget
from dtengine.runtime.language import speaking
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import stopped_by
from dtengine.store.link import Link
from dtengine.store.practice import Practice
from dtengine.store.view import View
from dtengine.study.choices import Choices
from dtengine.tables import limits
from dtengine.teach.lessons import LESSONS, in_language
from dtengine.ui.shell.sources import FIRST_EXAMPLE, Source, example_source
from dtengine.ui.shell.state import Store

KEPT_TABLES = 20  # of the visitor's own, for Back; together they take no more than one upload may
KEPT_VIEWS = 200
CHINESE = "zh_CN"
LANGUAGES = {"en": "English", CHINESE: "中文"}  # each in its own words
# What an address without a link opens. Chinese courses begin with this very tree.
OPENINGS = {
    "en": Link(FIRST_EXAMPLE),
    CHINESE: Link("watermelon_2", choices=Choices(algorithm="id3")),
}

BUDGET = Budget()
PUBLIC = Memo(is_public=True)  # what is worked out from the built-in examples, and nothing else
_running: ContextVar["Visit | None"] = ContextVar("visit", default=None)


def _room_taken(store: Store) -> int:
    least = limits.MAX_BYTES // KEPT_TABLES
    return min(max(len(store.source.content), least), limits.MAX_BYTES)


def _opening(language: str) -> Link:
    given = first_table.given
    return Link(given.name) if given and given.content is None else OPENINGS[language]


class Visit:
    def __init__(self, language: str) -> None:
        self.language = self.browser_language = language
        self.memo = Memo()
        self._examples: dict[str, Store] = {}
        self.own: LRUCache[str, Store] = LRUCache(limits.MAX_BYTES, _room_taken)
        self.uploaded = ""  # the key of the file that the uploader last gave
        self.opening = _opening(language)  # it stays, so that Back finds what was there
        self.open_example(self.opening.example)
        self.has_clicked_a_node = False
        self.drawn = ""  # the key of the source that the last finished run showed
        self._practice_view: View | None = None
        # What `controls` keeps.
        self.controls: dict[str, Any] = {}
        self.actions: deque[Callable[[], None]] = deque()
        self.numbers, self.n_runs_finished = count(), 0
        # What `downloads` keeps.
        self.pressed_downloads: set[str] = set()  # until the run comes to their buttons
        self.downloads: list[Any] = []
        # What `address` keeps.
        self.addressed: tuple[str, Link, str] | None = None  # with the language
        self.link_problem: tuple[str, Any] = "", None  # and the `addressed` that it led to
        self.history: LRUCache[str, tuple[str, Link]] = LRUCache(KEPT_VIEWS)

    @property
    def reads_chinese(self) -> bool:
        return self.language == CHINESE

    @property
    def widest_memo(self) -> Memo:
        """The cache for results that depend only on the open table. An example's is shared."""
        return PUBLIC if self.store.source.is_example else self.memo

    def open_example(self, name: str) -> None:
        """Open an example as the visitor left it, or a lesson at its first step."""
        if name not in self._examples:
            self._examples[name] = Store(example_source(name))
        self.store = self.last_example = self._examples[name]
        self.store.show(practice=None)
        if lesson := self.store.source.lesson:
            self.store.restore(lesson.at(0))

    def remember_practice(self) -> None:
        """Keep the open exercise for the whole visit, since another table may be opened next."""
        if self.store.state.view.practice is not None:
            self._practice_view = self.store.state.view

    def open_practice(self) -> None:
        """Go on with the last exercise, in the base of logarithms that it was set in."""
        last = self._practice_view or self.store.state.view.but(practice=Practice())
        self.store.show(practice=last.practice, log_base=last.log_base)

    def leave_practice(self) -> None:
        self.remember_practice()
        self.store.show(practice=None)

    def speak(self, language: str) -> None:
        """Switch the language. A lesson continues on the translation of its table."""
        self.language, source, now = language, self.store.source, self.store.state.link
        if not source.lesson or (twin := in_language(source.key, self.reads_chinese)) == source.key:
            return
        self.open_example(twin)
        self.store.restore(LESSONS[twin].resume(source.lesson, now))
        if now.view.practice is not None:  # the exercise stays open over the lesson
            kept = "practice", "log_base", "decimals", "sections"
            self.store.show(**{name: getattr(now.view, name) for name in kept})

    def open_own(self, source: Source) -> None:
        self.store = self.own[source.key] = self.own.get(source.key) or Store(source)

    def drop_own(self, key: str) -> None:
        dropped = self.own.pop(key, None)
        if dropped is not None:  # what was worked out from it goes too, even if it is not open
            self.memo = Memo()
        if dropped is self.store:
            self.store = self.last_example


def language_of(locale: str | None) -> str:
    """Simplified Chinese is nearer than English for any Chinese locale."""
    return CHINESE if (locale or "").lower().replace("_", "-").split("-")[0] == "zh" else "en"


def current() -> Visit:
    """Every control asks for it, and a look into Streamlit's state is slow."""
    return _running.get() or _of_session()


def _of_session() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit(language_of(st.context.locale))
    return st.session_state["visit"]


@st.cache_resource(scope="session", on_release=BUDGET.release, show_spinner=False)
def _until_disconnected(_visit: Visit) -> Visit:
    """Streamlit keeps a visit for minutes after its visitor has gone. Its results need not stay."""
    return _visit


@contextmanager
def running(visit: Visit) -> Iterator[None]:
    """One run: in the visitor's language, within the budget, and until their next click."""
    start = time.thread_time()
    _until_disconnected(visit)
    before = _running.set(visit)
    try:
        # Streamlit ends a run that is out of date as soon as that looks at its state.
        with BUDGET.running(visit), speaking(visit.language), stopped_by(_of_session):
            yield
    finally:
        _running.reset(before)
    if visit.store.source.is_example:
        BUDGET.settle(PUBLIC, time.thread_time() - start)
