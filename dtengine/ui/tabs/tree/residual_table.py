"""The Tree tab's table of residuals, for the round of gradient boosting whose tree is open."""

from functools import partial

import streamlit as st

from dtengine.explain.residuals import BoostingRound
from dtengine.learn.families.gradient import GradientBoosting
from dtengine.model.ensemble import Ensemble
from dtengine.runtime.language import _, count
from dtengine.ui.parts.workings import choose_notation
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace


def offer(space: Workspace, index: int) -> None:
    """A folded section, if the model is gradient boosting. `index` is that of the open tree."""
    model, family = space.fit.model, space.fit.config.family
    if isinstance(family, GradientBoosting) and isinstance(model, Ensemble):
        show = partial(_show, space, family, model, index)
        controls.section(space.store, _("Residuals in this round"), "residuals", show, "table")


def _show(space: Workspace, family: GradientBoosting, model: Ensemble, index: int) -> None:
    def calculate() -> BoostingRound:
        return BoostingRound.of(model, index, family.rows_learned_from(space.fit.trainer))

    found = space.memo.get("residuals", (model, index), calculate)
    with st.container(horizontal=True, vertical_alignment="center"):
        notation = choose_notation(space.store, "residuals", has_logs=False)
    header, rows = found.rows(notation)
    markup.table(header, rows)
    notes = [found.note(notation), model.target.format.working_note]
    if len(rows) < len(found.data):
        notes.append(
            _(
                "The table shows the first {some} of the {all} training rows.",
                some=count(len(rows)),
                all=count(len(found.data)),
            )
        )
    markup.note(" ".join(filter(None, notes)))
