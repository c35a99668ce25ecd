"""Two sections under the tree: the calculation of a split's score, and the rows in a node."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from dtengine.draw import node_charts
from dtengine.explain.notation import Notation
from dtengine.explain.splits import reasons
from dtengine.explain.splits.candidates import candidates_of
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.explain.working import arithmetic
from dtengine.export.documents.worked_tree import worked_tree
from dtengine.model import split_wording
from dtengine.model.nodes import Node
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _
from dtengine.study.footprint import bytes_for_rows
from dtengine.ui.parts import workings
from dtengine.ui.shell import markup, row_tables
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.tabs.tree import candidate_table


def show_arithmetic(
    space: Workspace,
    node: Node,
    search: NodeSearch,
    candidate: SplitCandidate,
    choose_feature: Callable[[], None],
) -> None:
    store, growth = space.store, search.growth
    name, rows = search.data.columns[candidate.column].name, markup.n_rows(search.fractions.sum())
    where = _("{column}, on {rows} of node {id}.", column=name, rows=rows, id=node.id)
    notation = workings.notation_of(store)
    figure = notation.information if growth.uses_entropy else notation.number
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_feature()
        workings.choose_notation(store, "node", growth.uses_entropy)
    markup.say(f"{where} {reasons.why_not(candidate, search, figure)}")
    if found := candidates_of(search, candidate.column):
        candidate = candidate_table.show(store, found, candidate, notation, node.id)
    worked = arithmetic.in_table_order(search, candidate)
    numbers, formulas = st.columns([0.4, 0.6], gap="medium")
    with numbers:
        if candidate.split:
            markup.table(*arithmetic.branch_rows(worked, node.tree, notation))
            if space.study.problem.balanced:
                markup.note(_("These are weights, not counts: the classes are balanced."))
            elif (search.data.weight != 1).any() and not space.fit.config.weights_are_counts:
                markup.note(_("These are weights, not counts."))
        markup.chart(node_charts.distribution(search, candidate), "distribution")
        is_own = node.split and node.split.column.name == name
        if is_own and growth.learns_missing_branch:
            markup.note(_learned_branch(node, search, candidate.column))
        elif is_own and search.data.has_missing and not node.tree.is_fractional:
            markup.note(_branch_of_missing(node))
    if candidate.split:
        with formulas:
            workings.show_working(arithmetic.candidate_working(search, worked, notation))
            written = arithmetic.how_written(notation, growth.uses_entropy)
            markup.note(f"{node.tree.target.format.working_note} {written}".strip())
    with st.container(horizontal=True):
        _offer_whole_tree(space, notation)


def _offer_whole_tree(space: Workspace, notation: Notation) -> None:
    title = space.store.source.shown_title
    make = partial(
        worked_tree, space.fit, title, log_base=notation.log_base, decimals=notation.decimals
    )
    memory = bytes_for_rows(len(space.study.data), len(space.study.data.columns))
    workings.offer_documents(N_("Calculations for every node ({form})"), make, "working", memory)


def _learned_branch(node: Node, search: NodeSearch, column: int) -> str:
    if np.isnan(search.data.X[search.rows, column]).any():
        return _("Rows in which this feature is missing take the branch that scores highest.")
    return _(
        "No training row in node {id} lacks this feature. A new row that does takes the largest "
        "branch.",
        id=node.id,
    )


def _branch_of_missing(node: Node) -> str:
    if node.splits[0].missing_branch_index is not None:
        return _("Rows in which this feature is missing have a branch of their own.")
    found = [
        f"{each.column.name} {split_wording.branch_text(each, 0, 4)}" for each in node.splits[1:]
    ]
    if not found:
        return _(
            "A row in which this feature is missing goes down the largest branch. If the branches "
            "are equally large, it stays at this node."
        )
    return _(
        "A row in which this feature is missing uses the first of these surrogate splits for "
        "which it has a value: {surrogates}. It takes the first branch if that condition is true. "
        "With no such value, it goes down the largest branch, or stays at this node if the "
        "branches are equally large.",
        surrogates="; ".join(found),
    )


def show_rows(space: Workspace, search: NodeSearch) -> None:
    is_divided = not np.allclose(search.fractions, 1)

    def facts(stretch: slice) -> dict[str, Array]:
        return {_("fraction of the row"): search.fractions[stretch].round(4)} if is_divided else {}

    row_tables.show(space.table, search.data.origin[search.rows], "rows_in_node.csv", facts)
