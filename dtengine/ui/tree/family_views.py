"""What the Tree tab shows above the tree for a rule set or an ensemble."""

import streamlit as st

from dtengine.draw import score_charts
from dtengine.explain.answers import Basis
from dtengine.explain.rules import merge
from dtengine.model.ensemble import Ensemble
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.runtime.language import count
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import Choices
from dtengine.ui.shell.session import Workspace, memo


def show_rules(model: RuleSet) -> None:
    assert isinstance(model.target, Classes)
    names, multipliers = model.target.names, model.target.multipliers
    rows = [
        [
            " and ".join(merge(model.steps(rule), most=8)),
            names[rule.label],
            count((rule.support - rule.errors) / multipliers[rule.label]),
            f"{rule.confidence:.1%}",
        ]
        for rule in model.rules
    ]
    default = names[model.default_class]
    markup.table(
        ["If", "Then", "Rows right", "Confidence"],
        [*rows, ["no rule applies", default, "", ""]],
        n_labels=2,
    )
    markup.note(
        "The rules that a row meets vote by their confidence. They were drawn from this tree:"
    )


def show_rounds(space: Workspace, model: Ensemble) -> None:
    """Cross-validated folds each have their own ensemble, so they give no one curve."""
    study, fit = space.study, space.fit
    bases: list[Basis] = [basis for basis in study.bases(fit) if basis != "cross-validated"]
    with st.spinner("Scoring every round…"):
        scores = memo().get(
            "rounds",
            model,
            lambda: {basis: study.staged_scores(fit, basis, space.measure) for basis in bases},
        )
    markup.chart(score_charts.rounds_chart(scores, space.measure, model.n_outputs), "rounds_chart")


def choose_member(model: Ensemble, choices: Choices) -> int:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        total = len(model.members)
        index = choices.number(f"Open tree (of {total:,})", "member", 1, 1, total, width=170) - 1
        if model.link == "vote":
            markup.note("Its counts are weights: rows that earlier trees got wrong count more.")
        else:
            markup.note(
                f"A leaf holds the {model.members[index].target.name} that this tree makes."
            )
    return index
