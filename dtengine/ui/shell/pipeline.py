"""From the chosen source to a fitted tree, drawing the sidebar's controls on the way."""

from typing import Any

import streamlit as st

from dtengine.ui.shell import page
from dtengine.ui.shell.session import Workspace, working
from dtengine.ui.sidebar import family_controls
from dtengine.ui.sidebar.algorithm import choose_algorithm
from dtengine.ui.sidebar.problem import choose_problem
from dtengine.ui.sidebar.pruning import PruningControls
from dtengine.ui.sidebar.source import Source, choose_sheet, settle_doubts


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
        algorithm, recipe = choose_algorithm(choices, setting)
        controls = None if recipe.family else PruningControls(choices, setting, algorithm, recipe)
        if recipe.family:
            family_controls.show(choices, recipe)
    with st.container(key="progress"):
        study = setting.study()
        with working("Growing…") as progress:
            fit = study.fit(recipe, progress)
        with working("Scoring…") as progress:
            answers = study.answers(fit, progress=progress)
    space = Workspace(
        choices,
        setting.advice,
        study,
        algorithm,
        fit,
        (source.key, source.options),
        setting.id_columns,
    )
    page.show_headline(space, answers, setting.notes + (controls.notes() if controls else []))
    if controls:
        controls.finish(fit)
    return space
