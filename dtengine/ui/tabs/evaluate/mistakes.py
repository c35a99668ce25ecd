"""The Evaluate tab's list of wrongly predicted rows, with a button that shows a row's leaf."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dtengine.evaluate.metrics import (
    Evaluation,
)
from dtengine.explain.rules import conditions_of
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.ui.parts.canvas import focus_on
from dtengine.ui.shell import controls, markup, row_tables
from dtengine.ui.shell.workspace import Workspace


def show(space: Workspace, evaluation: Evaluation) -> None:
    residuals = evaluation.actual - evaluation.predicted
    errors = np.abs(residuals)
    wrong = np.flatnonzero(errors > 0)
    if evaluation.classes:
        total = markup.n_rows(len(errors))
        markup.heading(_("Misclassified: {wrong:,} of {rows}", wrong=len(wrong), rows=total))
    else:
        markup.heading(_("The largest errors"))
        wrong = wrong[np.argsort(-errors[wrong], kind="stable")]
    if not len(wrong):
        return
    tree, rows = space.fit.tree, evaluation.rows[wrong]

    def leaves_of(stretch: slice) -> Array:
        return tree.main_leaves(space.study.encode(rows[stretch]))

    def facts(stretch: slice) -> dict[str, Any]:
        listed = {
            _("actual"): evaluation.readable(evaluation.actual[wrong[stretch]]),
            _("predicted"): evaluation.readable(evaluation.predicted[wrong[stretch]]),
        }
        if not evaluation.classes:
            listed[_("residual")] = residuals[wrong[stretch]]
        if space.fit.is_one_tree:  # otherwise no one leaf predicts
            listed[_("leaf")] = tree.ids[leaves_of(stretch)]
        return listed

    form, formats = space.fit.model.target.format, {}
    if not evaluation.classes:
        formats = {_("actual"): form, _("predicted"): form, _("residual"): form.differences}
    show_table = partial(row_tables.show, space.table, rows, "mistakes.csv", facts, formats)
    if not space.fit.is_one_tree:
        show_table()
        return
    key = controls.table_key(f"mistakes_{hash(rows.tobytes())}")
    picked = show_table(key=key, on_select="rerun", selection_mode="single-row-required")
    position = (picked["selection"]["rows"] or [0])[0]
    store, leaf = space.store, Node(tree, int(leaves_of(slice(position, position + 1))[0]))

    def go() -> None:
        store.open_tab("tree")
        store.show(mode="final", show_pruned=False, focus=focus_on(leaf))

    with st.container(horizontal=True, vertical_alignment="center"):
        controls.button(_("Show its leaf"), go, icon=":material/account_tree:")
        rule = wording.all_of(conditions_of(leaf, most=6)) or _("the root")
        markup.say(_("Row {row} ends at: {rule}", row=rows[position] + 1, rule=rule), "dt-rule")
    if evaluation.evaluation_set == "cross-validated":
        markup.note(
            _(
                "These predictions come from the trees of the cross-validation folds. The leaf is "
                "the one that the row reaches in the tree shown."
            )
        )
