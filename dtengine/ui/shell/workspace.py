"""The `Workspace` that each tab receives: the table, the settings and the trained model.

`Workspace.of` trains the model, or takes it from the cache. `working` shows a progress bar for this
and any other slow step.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import streamlit as st

from dtengine.runtime.compiled import has_compiled
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress, checkpoint
from dtengine.study.fit import Fit
from dtengine.study.footprint import claim_rows
from dtengine.study.setup import Setup
from dtengine.study.study import Study
from dtengine.tables import Table
from dtengine.ui.shell.sources import Reading
from dtengine.ui.shell.state import Field, Store

QUIET_SECONDS = 0.4
SECONDS_BETWEEN_STEPS = 0.25  # of the bar; the browser lays out the whole page again for each
KEPT_PUBLIC_STUDIES = 8


@dataclass(frozen=True)
class Workspace:
    store: Store
    reading: Reading
    setup: Setup
    study: Study
    memo: Memo  # the visitor's own, for what holds as long as the study does
    fit: Fit

    @property
    def table(self) -> Table:
        assert self.reading.table is not None
        return self.reading.table

    @classmethod
    def of(cls, store: Store, reading: Reading, setup: Setup) -> "Workspace":
        setup.check()
        if not setup.problem.columns:
            raise DataError(
                _(
                    "No feature is switched on. Choose one under “Features and weights” in the "
                    "sidebar."
                )
            )
        key = setup.problem, setup.holdout, setup.id_columns
        claim_rows(len(setup.frame), len(setup.problem.columns))

        def prepare() -> tuple[Study, Memo]:
            keep = KEPT_PUBLIC_STUDIES if reading.memo.is_public else 1
            with st.spinner(_("Preparing the rows…")):
                return reading.memo.get("study", key, setup.study, keep), Memo()

        study, memo = reading.private.get("study", key, prepare)
        with working(_("Growing…")) as progress:
            fit = study.fit(setup.config(), progress)
        with working(_("Scoring…")) as progress:
            study.evaluate(fit, progress=progress)
        return cls(store, reading, setup, study, memo, fit)


def target_field(store: Store, setup: Setup, name: str, shown: Any) -> Field:
    """The field for a choice that is stored separately for each target."""
    target = setup.target

    def change(value: Any) -> None:
        store.choose(lambda choices: choices.but_about(target, **{name: value}))

    return Field(name, shown, change)


@contextmanager
def working(task: str, quiet_seconds: float = QUIET_SECONDS) -> Iterator[Progress]:
    """Show a bar once the work has lasted long enough to need one."""
    place, shown_at = st.empty(), time.monotonic() + quiet_seconds
    if quiet_seconds and not has_compiled():
        place.progress(0.0, _("Compiling the tree engine. This takes a few seconds, once."))

    def progress(done: float) -> None:
        nonlocal shown_at
        checkpoint()
        if time.monotonic() >= shown_at:
            shown_at = time.monotonic() + SECONDS_BETWEEN_STEPS
            place.progress(min(max(done, 0.0), 1.0), task)

    try:
        yield progress
    finally:
        place.empty()
