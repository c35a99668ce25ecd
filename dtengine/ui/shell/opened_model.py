"""The page for a model file, which comes without its training table."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.estimators import Estimator
from dtengine.estimators.saving import from_json
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, sizes_of, trees_of
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.runtime.language import count
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import begin, memo
from dtengine.ui.sidebar.source import Source
from dtengine.ui.tabs import export as export_tab
from dtengine.ui.tabs import predict as predict_tab
from dtengine.ui.tree import canvas as tree_canvas
from dtengine.ui.tree import family_views, node_panel


def open_tabs(source: Source) -> dict[str, Callable[[], None]]:
    def load() -> Estimator:
        begin("table")
        return from_json(source.content)

    estimator = memo("visit").get("table", source.key, load)
    model = estimator.model_
    with st.container(horizontal=True, key="headline"):
        for name, size in sizes_of(model).items():
            st.metric(name, f"{size:,}", width="content")
    markup.note(
        f"{estimator.preset.title}, predicting {model.target.name}. Scores and the reasons for "
        "splits need its training table."
    )
    return {
        "Tree": partial(_show_tree, model, source),
        "Predict": partial(predict_tab.show, model, source.choices),
        "Export": partial(export_tab.show_forms, estimator, source),
    }


def _show_tree(model: Model, source: Source) -> None:
    if isinstance(model, RuleSet):
        family_views.show_rules(model)
    index = family_views.choose_member(model, source.choices) if isinstance(model, Ensemble) else 0
    tree, focus = trees_of(model)[index], tree_canvas.focus_on("opened", (source.key, index))
    node, view = (
        Node(tree, tree.index_of(focus.selected or 0) or 0),
        focus.view(tree, tree_canvas.WIDE),
    )
    picture, panel = st.columns([0.68, 0.32], gap="medium")
    with picture:
        tree_canvas.show_tree(view, focus, tree_canvas.WIDE, "tree", [node])
        tree_canvas.say_what_is_folded(view, focus, "tree")
    with panel:
        node_panel.introduce(node)
        if isinstance(tree.target, Classes):
            counts = zip(tree.target.names, node.counts, strict=True)
            markup.table(
                ["Class", "Training rows"],
                [[name, count(rows)] for name, rows in counts if rows],
            )
        node_panel.show_folding(node, view, focus)
