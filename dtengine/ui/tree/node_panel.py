"""Beside the tree: what the selected node holds, and how every column scored there."""

import numpy as np
import streamlit as st

from dtengine.draw import node_charts
from dtengine.draw.view import View
from dtengine.explain import reasons
from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.explain.rules import conditions_of
from dtengine.model import wording
from dtengine.model.nodes import Node, ThresholdSplit
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import Workspace
from dtengine.ui.tree.canvas import Focus

MOST_BARS_IN_VIEW = 10


def introduce(node: Node) -> None:
    name = "Root" if not node.index else f"{'Node' if node.split else 'Leaf'} {node.id}"
    markup.heading(
        f"{name}: {wording.plural(node.counts.sum(), 'row')}, answers {wording.node_answer(node)}"
    )
    if conditions := conditions_of(node, most=6):
        markup.say(" and ".join(conditions), "dt-rule")


def show(
    space: Workspace, node: Node, search: NodeSearch, focus: Focus, is_pruned_away: bool
) -> Offer:
    """Returns the split of the column that the visitor is looking at."""
    fit = space.fit
    introduce(node)
    if node.split:
        reason = reasons.why_split(node, search)
    else:
        reason = reasons.why_leaf(node, search, fit.trainer, fit.recipe.pruning)
    markup.say(f"Pruning removed this node. {reason}" if is_pruned_away else reason)
    if fit.recipe.pruning.confidence and not np.allclose(search.level.summary.stats[0], node.stats):
        markup.note(
            "Pruning raised this subtree and sent it more rows. The scores are those it was "
            "grown with."
        )

    if not search.is_pure:
        figure = node_charts.column_scores(search)
        is_long = len(search.offers) > MOST_BARS_IN_VIEW
        with st.container(height=270 if is_long else "content", border=False):
            markup.chart(figure, "column_scores")
    offer = _choose_offer(space, node, search, focus)
    if isinstance(offer.split, ThresholdSplit) and not search.is_pure:
        markup.chart(node_charts.threshold_curve(search, offer), "threshold_curve")
    return offer


def _choose_offer(space: Workspace, node: Node, search: NodeSearch, focus: Focus) -> Offer:
    names, split = [column.name for column in search.data.columns], node.split
    own = split.column.name if split else names[search.winner or 0]
    name = focus.column if focus.column in names else own
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        markup.say("Look at", width="content")
        space.choices.widget(
            st.selectbox,
            "Look at",
            "column",
            name,
            lambda picked: setattr(focus, "column", picked),
            options=names,
            label_visibility="collapsed",
        )
    return search.offer_for(split) if split and name == own else search.offers[names.index(name)]


def show_folding(node: Node, view: View, focus: Focus) -> None:
    if node.split is None or node.index == view.top.index:
        return
    with st.container(horizontal=True):
        if view.is_folded(node):
            st.button("Open", on_click=focus.open, args=(node.id,), icon=":material/unfold_more:")
        else:
            st.button("Fold", on_click=focus.close, args=(node.id,), icon=":material/unfold_less:")
        st.button(
            "Show from here", on_click=focus.start_at, args=(node.id,), icon=":material/zoom_in:"
        )
