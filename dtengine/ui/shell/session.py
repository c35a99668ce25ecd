"""One visitor's results in hand, and the progress of those still coming."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st

from dtengine.explain.answers import Measure, headline_measure
from dtengine.runtime.compiled import has_compiled
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress
from dtengine.study.advice import Advice
from dtengine.study.study import Fit, Study
from dtengine.ui.shell.choices import Choices

QUIET_SECONDS = 0.4


SCOPES = ("visit", "table", "study")


def memo(scope: str = "study") -> Memo:
    """Results that hold as long as their scope does. No other visitor can reach them."""
    return st.session_state.setdefault(f"{scope}_memo", Memo())


def begin(scope: str) -> None:
    """Drop what was worked out for the last table or study."""
    for ended in SCOPES[SCOPES.index(scope) :]:
        st.session_state.pop(f"{ended}_memo", None)


@dataclass(frozen=True)
class Workspace:
    """What the tabs work on."""

    choices: Choices
    advice: Advice
    study: Study
    algorithm: str
    fit: Fit
    table_key: object
    id_columns: tuple[str, ...]  # numbers that are read as categories

    def grown_key(self, fit: Fit | None = None) -> object:
        """Names the tree that node ids refer to. An edit keeps the ids down to its own node."""
        fit = fit or self.fit
        return (
            self.table_key,
            self.study.problem,
            self.study.holdout,
            fit.recipe.growth,
            len(fit.training_rows),
        )

    @property
    def measure(self) -> Measure:
        problem = self.study.problem
        return headline_measure(
            problem.task, problem.balanced or self.advice.rare_class is not None
        )


@contextmanager
def working(task: str) -> Iterator[Progress]:
    """Show a bar once the work has lasted long enough to need one."""
    place, shown_at = st.empty(), time.monotonic() + QUIET_SECONDS
    if not has_compiled():
        place.progress(0.0, "Compiling the tree engine. This takes a few seconds, once.")

    def progress(done: float) -> None:
        nonlocal shown_at
        if time.monotonic() > shown_at:
            shown_at = time.monotonic() + 0.1
            place.progress(min(max(done, 0.0), 1.0), task)

    try:
        yield progress
    finally:
        place.empty()
