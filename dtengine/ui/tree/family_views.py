"""What the Tree tab shows above the tree, for a family whose model is more than one tree."""

from typing import Any

import streamlit as st

from dtengine.draw import score_charts
from dtengine.explain.answers import Basis
from dtengine.explain.rules import merge
from dtengine.learn.families.family import Family
from dtengine.model.wording import all_of
from dtengine.runtime.language import _, count
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.shell.workspace import Workspace


def show(store: Store, model: Any, family: Family) -> int:
    """Returns the index of the tree to draw."""
    index, total = store.member_of(model), len(model.trees)
    if "rules" in family.views:
        _show_rules(model)
    if family.tree_note:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if "rounds" in family.views:
                field = Field("member", index + 1, lambda to: store.show(member=to, focus=None))
                label = _("Open tree (of {total:,})", total=total)
                controls.enter(
                    st.number_input, label, field, min_value=1, max_value=total, width=170
                )
            markup.note(_(family.tree_note, change=model.trees[index].target.name))
    return index


def _show_rules(model: Any) -> None:
    names, multipliers = model.target.names, model.target.multipliers
    rows = [
        [
            all_of(merge(model.steps(rule), most=8)),
            names[rule.label],
            count((rule.support - rule.errors) / multipliers[rule.label]),
            f"{rule.confidence:.1%}",
        ]
        for rule in model.rules
    ]
    right = _("Weight right") if model.tree.is_weighted else _("Rows right")
    markup.table(
        [_("If"), _("Then"), right, _("Confidence")],
        [*rows, [_("no rule applies"), names[model.default_class], "", ""]],
        n_labels=2,
    )
    markup.note(_("A row that meets no rule, but might if its gaps were filled, follows the tree."))


def show_rounds(space: Workspace) -> None:
    """Cross-validated folds each have their own ensemble, so they give no one curve."""
    study, fit, measure = space.study, space.fit, space.setup.measure
    model: Any = fit.model
    bases: list[Basis] = [basis for basis in study.bases(fit) if basis != "cross-validated"]
    with st.spinner(_("Scoring every round…")):
        scores = space.memo.get(
            "rounds", model, lambda: {b: study.staged_scores(fit, b, measure) for b in bases}
        )
    markup.chart(score_charts.rounds_chart(scores, measure, model.n_outputs), "rounds_chart")
