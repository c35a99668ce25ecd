"""Overrule the algorithm at the selected node."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.learn.edits import Edit, path_to
from dtengine.model import wording
from dtengine.model.columns import Column
from dtengine.model.nodes import Node, ThresholdSplit
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import Workspace


def show(space: Workspace, node: Node, search: NodeSearch, offer: Offer) -> None:
    name, grown = f"{space.algorithm}.edits", space.fit.trainer.grown()
    edits = space.choices.get(name, ())
    with (fold := markup.fold("Change this node", "editor", icon=":material/edit:")):
        if not fold.open:
            return
        index = grown.index_of(node.id)
        if index is not None:
            _show_changes(space, name, Node(grown, index), search, offer)
        if edits:
            n_paths = len({edit.path for edit in edits})
            idle = n_paths - int(space.fit.tree.is_edited.sum())
            waiting = f" Not in effect under these settings: {idle}." if idle else ""
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(
                    "Undo",
                    on_click=space.choices.set,
                    args=(name, edits[:-1]),
                    icon=":material/undo:",
                )
                st.button("Undo all", on_click=space.choices.forget, args=(name,))
                markup.note(
                    f"{wording.plural(n_paths, 'edit')}, marked ✎. Pruning spares the way to an "
                    f"edit.{waiting}"
                )


def _show_changes(
    space: Workspace, name: str, node: Node, search: NodeSearch, offer: Offer
) -> None:
    def add(column: str | None, threshold: Any = None) -> None:
        space.choices.set(
            name, (*space.choices.get(name, ()), Edit(path_to(node), column, threshold))
        )

    if search.is_pure:
        markup.say("All the rows of this node agree, so there is nothing to split.")
        return
    column = search.data.columns[offer.column].name
    markup.say(
        f"Split node {node.id} on {column} and regrow below it. For another column, choose it "
        "under “Look at”."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        threshold = None
        can_split = offer.split is not None and offer.column < search.n_columns
        doubt = None if can_split else "Choose a column of the table that can split these rows."
        if can_split and isinstance(offer.split, ThresholdSplit):
            values = search.data.cells[search.rows, offer.column]
            low, high = np.nanmin(values), np.nanmax(values)
            threshold = _ask_threshold(search, offer, offer.split, node, low, high)
            doubt = _out_of_range(offer.split.column, threshold, low, high)
        st.button(
            "Split here",
            on_click=add,
            args=(column, threshold),
            type="primary",
            disabled=bool(doubt),
        )
        st.button("Make it a leaf", on_click=add, args=(None,), disabled=node.split is None)
    if doubt:
        markup.note(doubt)


def _out_of_range(column: Column, threshold: Any, low: float, high: float) -> str | None:
    if threshold is None or low <= column.encode(pd.Series([threshold]))[0] < high:
        return None
    ends = " to ".join(wording.value_text(column, end) for end in (low, high))
    return f"These rows run from {ends}, so that would leave a branch empty."


def _ask_threshold(
    search: NodeSearch, offer: Offer, split: ThresholdSplit, node: Node, low: float, high: float
) -> Any:
    """The threshold that was given, or None for the best one."""
    column, shown = split.column, wording.shown_threshold(split)
    options: dict[str, Any] = {"key": f"threshold_{node.id}_{offer.column}_{shown}", "width": 220}
    label = "First branch: up to"
    if column.categories:
        ranks = column.categories[int(low) : int(high)]
        given: Any = st.selectbox(label, ranks, ranks.index(shown), **options)
    elif column.kind == "number":
        given = st.number_input(label, value=float(shown), format="%g", **options)
    else:
        shown = shown if column.kind == "date" else shown.date()
        given = st.date_input(label, shown, date.min, date.max, **options)
    if given is None or (given == shown and split == search.offers[offer.column].split):
        return None
    return given.isoformat() if isinstance(given, date) else given
