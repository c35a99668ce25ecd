"""The dtengine dashboard, from top to bottom."""

from functools import partial

import streamlit as st

from dtengine.ui import compare_tab, data_tab, evaluate_tab, page, pruning_tab, tree_tab
from dtengine.ui.pipeline import fit_and_report
from dtengine.ui.source import choose_source, show_title

MODEL_TABS = {
    "Tree": tree_tab.show,
    "Compare": compare_tab.show,
    "Pruning": pruning_tab.show,
    "Evaluate": evaluate_tab.show,
}

page.set_up()
with st.sidebar:
    source = choose_source()

space = None
with st.container():
    show_title(source)
    with page.telling_problems():
        space = fit_and_report(source, st.sidebar)

tabs = {title: partial(show, space) for title, show in MODEL_TABS.items()} if space else {}
page.show_tabs({**tabs, "Data": partial(data_tab.show, source)})
