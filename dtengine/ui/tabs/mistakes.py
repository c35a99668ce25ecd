"""In the Evaluate tab: the rows that the model gets wrong, each with a way to its leaf."""

import numpy as np
import streamlit as st

from dtengine.explain.answers import (
    Answers,
)
from dtengine.explain.rules import conditions_of
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.runtime.language import _
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.markup import MOST_ROWS
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.tree.canvas import focus_on


def show(space: Workspace, answers: Answers) -> None:
    errors = np.abs(answers.actual - answers.predicted)
    wrong = np.flatnonzero(errors > 0)
    if answers.classes:
        rows = markup.n_rows(len(errors))
        markup.heading(_("Misclassified: {wrong:,} of {rows}", wrong=len(wrong), rows=rows))
    else:
        markup.heading(_("The largest errors"))
        wrong = wrong[np.argsort(-errors[wrong], kind="stable")]
    if not len(wrong):
        return
    shown, tree = answers.take(wrong[:MOST_ROWS]), space.fit.tree
    frame = space.study.parts(shown.rows)[0]
    lead = {
        _("row"): shown.rows + 1,
        _("actual"): shown.readable(shown.actual),
        _("predicted"): shown.readable(shown.predicted),
    }
    formats = dict.fromkeys([_("actual"), _("predicted")], space.fit.model.target.format)
    if not space.fit.is_one_tree:  # no one leaf answers
        markup.rows(frame, lead, formats)
        return
    leaves = tree.main_leaves(space.study.cells(shown.rows))
    lead[_("leaf")] = tree.ids[leaves]
    key = controls.table_key(f"mistakes_{hash(shown.rows.tobytes())}")
    picked = markup.rows(
        frame, lead, formats, key=key, on_select="rerun", selection_mode="single-row-required"
    )
    position = (picked["selection"]["rows"] or [0])[0]
    store, leaf = space.store, Node(tree, int(leaves[position]))

    def go() -> None:
        store.open_tab("tree")
        store.show(mode="final", show_pruned=False, focus=focus_on(leaf))

    with st.container(horizontal=True, vertical_alignment="center"):
        controls.button(_("Show its leaf"), go, icon=":material/account_tree:")
        rule = wording.all_of(conditions_of(leaf, most=6)) or _("the root")
        markup.say(
            _("Row {row} ends at: {rule}", row=shown.rows[position] + 1, rule=rule), "dt-rule"
        )
    if answers.basis == "cross-validated":
        markup.note(
            _(
                "These answers come from the folds' trees. The leaf is the row's place in the tree "
                "shown."
            )
        )
