"""From the chosen source to a fitted tree, drawing the sidebar's controls on the way."""

from typing import Any

import streamlit as st

from dtengine.ui import page
from dtengine.ui.model_controls import ModelControls
from dtengine.ui.problem_controls import choose_problem
from dtengine.ui.session import Workspace, working
from dtengine.ui.source import Source, choose_sheet, settle_doubts


def fit_and_report(source: Source, sidebar: Any) -> Workspace | None:
    """None while the visitor has a question to answer."""
    table, choices = source.read(), source.choices
    with sidebar:
        choose_sheet(source, table)
    with st.container():
        if not settle_doubts(source, table):
            return None
    with sidebar:
        setting = choose_problem(choices, table.frame)
        controls = ModelControls(choices, setting)
    with st.container(key="progress"):
        study = setting.study()
        with working("Growing the tree…") as progress:
            fit = study.fit(controls.recipe, progress)
            answers = study.answers(fit, progress=progress)
    space = Workspace(
        choices, setting.advice, study, controls.algorithm, fit, (source.key, source.options)
    )
    page.show_headline(space, answers, setting.notes + controls.notes())
    controls.finish(fit)
    return space
