"""The dtengine dashboard, from top to bottom."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.ui.shell import links, opened_model, page
from dtengine.ui.shell.pipeline import fit_and_report
from dtengine.ui.sidebar.source import choose_source, show_title
from dtengine.ui.tabs import compare as compare_tab
from dtengine.ui.tabs import data as data_tab
from dtengine.ui.tabs import evaluate as evaluate_tab
from dtengine.ui.tabs import export as export_tab
from dtengine.ui.tabs import predict as predict_tab
from dtengine.ui.tabs import pruning as pruning_tab
from dtengine.ui.tabs import tree as tree_tab

page.set_up()
with st.container():
    links.open_from_address()
with st.sidebar:
    source = choose_source()

tabs: dict[str, Callable[[], None]] = {}
with st.container(), page.telling_problems():
    show_title(source)
    if source.is_model:
        tabs = opened_model.open_tabs(source)
    else:
        tabs = {"Data": partial(data_tab.show, source)}  # stays if the table cannot be used
        if space := fit_and_report(source, st.sidebar):
            tabs = {
                "Tree": partial(tree_tab.show, space),
                "Compare": partial(compare_tab.show, space),
                "Pruning": partial(pruning_tab.show, space),
                "Evaluate": partial(evaluate_tab.show, space),
                "Predict": partial(predict_tab.show, space.fit.model, source.choices),
                **tabs,
                "Export": partial(export_tab.show, source, space),
            }

page.show_tabs(tabs)
links.update_address(source)
