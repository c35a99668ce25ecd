"""Under the tree, on demand: the arithmetic of a split, and a node's rows."""

import numpy as np
import streamlit as st

from dtengine.draw import node_charts
from dtengine.explain import arithmetic, reasons
from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes
from dtengine.ui.shell import markup
from dtengine.ui.shell.markup import MOST_ROWS
from dtengine.ui.shell.session import Workspace


def show(space: Workspace, node: Node, search: NodeSearch, offer: Offer) -> None:
    with (fold := markup.fold("Worked arithmetic", "arithmetic", icon=":material/function:")):
        if fold.open:
            _show_arithmetic(space, node, search, offer)
    with (fold := markup.fold("Rows in this node", "rows", icon=":material/table_rows:")):
        if fold.open:
            _show_rows(space, node)


def show_working(working: arithmetic.Working) -> None:
    for title, formulas in working.items():
        markup.heading(title)
        st.latex(r"\textstyle " + r"\\[4pt]".join(formulas), width="content")


def _show_arithmetic(space: Workspace, node: Node, search: NodeSearch, offer: Offer) -> None:
    name = search.data.columns[offer.column].name
    markup.say(f"{name}, at node {node.id}. {reasons.why_not(offer, search)}")
    numbers, formulas = st.columns([0.4, 0.6], gap="medium")
    with numbers:
        if offer.split:
            markup.table(*arithmetic.branch_rows(offer, search.data.target))
            if isinstance(search.data.target, Classes) and space.study.problem.balanced:
                markup.note("These are weights, not counts: the classes are balanced.")
        markup.chart(node_charts.distribution(search, offer), "distribution")
        if node.split and node.split.column.name == name and not node.tree.blends:
            _show_surrogates(node)
    if offer.split:
        with formulas:
            show_working(arithmetic.offer_working(search, offer, arithmetic.LATEX))


def _show_surrogates(node: Node) -> None:
    stand_ins = [
        f"{split.column.name} {wording.branch_text(split, 0, 4)}" for split in node.splits[1:]
    ]
    tried = (
        "takes the first branch by the first of these that it can answer: "
        f"{'; '.join(stand_ins)}. Failing that, it "
    )
    markup.note(
        f"A row with a gap here {tried if stand_ins else ''}follows the majority, "
        "or stays at this node if the branches are equal."
    )


def _show_rows(space: Workspace, node: Node) -> None:
    data = space.fit.trainer.data
    rows, fractions = node.tree.rows_at(node.index, data.cells)
    positions = data.origin[rows[:MOST_ROWS]]
    frame = space.study.frame.iloc[positions]
    index = {"row": positions + 1}
    if not np.allclose(fractions, 1):
        index["part of the row"] = fractions[:MOST_ROWS].round(4)
    markup.rows(frame, index)
    if len(rows) > MOST_ROWS:
        markup.note(f"The first {MOST_ROWS:,} of {len(rows):,} training rows.")
