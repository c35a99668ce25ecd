"""One visitor's tables, and all else that outlasts a run. No other visitor can reach it."""

import re
from collections import deque
from collections.abc import Callable
from itertools import count
from typing import Any

import streamlit as st
from cachetools import LRUCache

from dtengine.runtime.memo import Memo
from dtengine.store.link import Link
from dtengine.tables import limits
from dtengine.ui.shell.lessons import LESSONS
from dtengine.ui.shell.sources import FIRST_EXAMPLE, Source, example_source
from dtengine.ui.shell.state import State, Store

KEPT_TABLES = 20  # of the visitor's own, for Back; together they take no more than one upload may
KEPT_VIEWS = 200


def _room_taken(store: Store) -> int:
    least = limits.MAX_BYTES // KEPT_TABLES
    return min(max(len(store.source.content), least), limits.MAX_BYTES)


class Visit:
    def __init__(self, language: str) -> None:
        self.language, self.memo = language, Memo()
        self._examples: dict[str, Store] = {}
        self.own: LRUCache[str, Store] = LRUCache(limits.MAX_BYTES, _room_taken)
        self.uploaded = ""  # the key of the file that the uploader last gave
        self.open_example(FIRST_EXAMPLE)
        # What `controls` keeps.
        self.controls: dict[str, Any] = {}
        self.actions: deque[Callable[[], None]] = deque()
        self.numbers, self.n_runs_finished = count(), 0
        # What `address` keeps.
        self.addressed: tuple[str, Link] | None = None
        self.history: LRUCache[str, tuple[str, Link]] = LRUCache(KEPT_VIEWS)

    def open_example(self, name: str) -> None:
        """An example is as it was left, and a lesson as it begins."""
        if name not in self._examples:
            self._examples[name] = Store(example_source(name))
        self.store = self.last_example = self._examples[name]
        if lesson := LESSONS.get(name):
            self.store.state = State(choices=lesson.choices, view=lesson.view)

    def open_own(self, source: Source) -> None:
        self.store = self.own[source.key] = self.own.get(source.key) or Store(source)

    def drop_own(self, key: str) -> None:
        if self.own.pop(key, None) is self.store:
            self.store, self.memo = self.last_example, Memo()


def current() -> Visit:
    if "visit" not in st.session_state:
        found = re.match(r"[a-zA-Z]{2,3}(-[a-zA-Z]{2})?\b", st.context.locale or "")
        st.session_state["visit"] = Visit(found[0].replace("-", "_") if found else "en")
    return st.session_state["visit"]
