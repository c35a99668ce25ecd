"""The Evaluate tab's section for choosing a cut-off, with the gains and lift charts.

The cut-off is the probability from which a row is predicted as the positive class. It is typed in,
or follows from misclassification costs or from a budget of rows.
"""

import math
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dtengine.draw import gain_charts
from dtengine.draw.colours import class_colour
from dtengine.evaluate.gains import Gains, Selection, selection_of
from dtengine.evaluate.metrics import EVALUATION_SETS, Evaluation
from dtengine.explain.card import cutoff_in_points
from dtengine.export.rows.row_list import selected_rows
from dtengine.learn.prune.stages import METHOD
from dtengine.model import wording
from dtengine.model.targets import Classes
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, count, ngettext
from dtengine.study.choices import Choices
from dtengine.study.findings import gains_of
from dtengine.study.selection import leaves_within_budget, select_rows
from dtengine.ui.shell import controls, downloads, markup, row_tables
from dtengine.ui.shell.state import Field
from dtengine.ui.shell.workspace import Workspace, working
from dtengine.ui.tabs.evaluate import costs

SECTION = "costs"  # its name in links
WAYS = {"costs": N_("Costs"), "cutoff": N_("Probability"), "budget": N_("Budget")}
FIRST_BUDGET = 0.1
LARGE_STEP = 0.01  # of the rows

_percent = partial(wording.percent, form=".1f")


def _setter(space: Workspace) -> Any:
    """Return a function that sets the positive class and its cut-off or budget together."""
    store, target, shown = space.store, space.setup.target, space.setup.positive

    def change(positive: str | None = shown, **way: float) -> None:
        changes = {"positive": positive, "cutoff": None, "budget": None} | way
        store.choose(lambda choices: choices.but_about(target, **changes), regrows=False)

    return change


def choose_positive(space: Workspace) -> None:
    store, target, shown = space.store, space.setup.target, space.setup.positive
    set_class = _setter(space)

    def change(positive: str) -> None:
        """The cut-off or budget of the class that is left waits for that class to come back."""
        about = store.state.choices.about(target)
        own = {"cutoff": about.cutoff, "budget": about.budget}
        kept = store.state.private.cutoffs | {(target, about.positive or shown): own}
        store.note(cutoffs=kept)
        set_class(positive, **kept.get((target, positive), {}))

    controls.select(
        _("Class to look for"),
        Field("positive", shown, change),
        space.setup.class_names,
        width=200,
        help=_("This is the positive class. Each class keeps its own cut-off or budget."),
    )


def gains_for(space: Workspace, evaluation: Evaluation) -> tuple[Gains, str] | None:
    """Return the gains and the class's colour. If there are none, show why and return None."""
    positive = space.setup.positive or ""
    find = partial(gains_of, space.study, space.fit, positive, evaluation.evaluation_set)
    try:
        gains = space.memo.get(
            "gains", (space.fit.model, evaluation.evaluation_set, positive), find
        )
    except DataError as problem:
        markup.note(str(problem))
        return None
    if not gains.positives.any():
        markup.note(_("None of these rows has the class {name}.", name=wording.quoted(positive)))
        return None
    return gains, class_colour(evaluation.classes.index(positive))


def show(space: Workspace, evaluation: Evaluation) -> None:
    way = _show_control(space)
    if way == "costs":
        costs.show(space, evaluation)
    elif space.study.problem.costs:
        markup.note(
            _("Your costs are still used in pruning, but the cut-off now decides the predictions.")
        )
    if not (found := gains_for(space, evaluation)):
        return
    label = evaluation.classes.index(space.setup.positive or "")
    selected = selection_of(evaluation, label)
    markup.say(_outcome(space, evaluation, label, selected))
    if label < space.fit.model.target.width:  # else only held-out rows have the class
        _offer_list(space, evaluation.classes[label])
    _offer_more_leaves(space)
    if how := _how_it_decides(space, found[0]):
        markup.note(how)
    left, right = st.columns(2, gap="medium")
    with left:
        markup.heading(_("Gains"))
        markup.chart(gain_charts.gains_chart(*found, selected), "gains")
    with right:
        markup.heading(_("Lift"))
        markup.chart(gain_charts.lift_chart(*found, selected), "lift")


def _offer_list(space: Workspace, positive: str) -> None:
    study, fit = space.study, space.fit
    with working(_("Selecting the rows…")) as progress:
        select = partial(select_rows, study, fit, positive, progress)
        listed = space.memo.get("selected rows", (fit.model, positive), select)
    size = ngettext(
        "In the whole table, {n} row is selected ({share}).",
        "In the whole table, {n} rows are selected ({share}).",
        len(listed.rows),
        share=_percent(len(listed.rows) / len(study.frame)),
    )
    if listed.is_held_out:
        size += " " + _("Each training row is predicted by trees that were not trained on it.")
    with st.container(horizontal=True, vertical_alignment="center"):
        make = partial(selected_rows, space.table, study, fit, listed)
        file = row_tables.file_of_rows("selected.csv", make, space.table, len(listed.rows))
        downloads.offer(
            _("Selected rows (CSV)"), file, help=_("The most probable rows come first.")
        )
        markup.note(size)


def _offer_more_leaves(space: Workspace) -> None:
    setup, fit = space.setup, space.fit
    find = partial(leaves_within_budget, setup, space.study, fit)
    if not (n_leaves := space.memo.get("leaves for budget", fit.model, find)):
        return
    algorithm, target, size = setup.algorithm, setup.target, fit.config.settings["max_leaves"]

    def enlarge(choices: Choices) -> Choices:
        choices = choices.choose(METHOD, algorithm, target, "complexity")
        return choices.choose(size, algorithm, target, n_leaves)

    with st.container(horizontal=True, vertical_alignment="center"):
        label = _("Keep {n} leaves", n=n_leaves)
        controls.button(label, partial(space.store.choose, enlarge), "more_leaves")
        markup.note(
            _(
                "A tree of that size splits the leaf with the highest probability, and stays "
                "within the budget."
            )
        )


def _cutoff_for(space: Workspace) -> float | None:
    target, name = space.fit.model.target, space.setup.positive
    assert isinstance(target, Classes)
    return target.cutoff_for(target.names.index(name)) if name in target.names else None


def _show_control(space: Workspace) -> str:
    about, change = space.setup.choices.about(space.setup.target), _setter(space)
    if about.budget is not None:
        way = "budget"
    elif about.cutoff is not None:
        way = "cutoff"
    else:
        way = "costs"
    now = _cutoff_for(space)
    starts = {
        "costs": {},
        "cutoff": {"cutoff": 0.5 if now is None else math.floor(now * 1e4) / 1e4},
        "budget": {"budget": FIRST_BUDGET},
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choose_positive(space)
        field = Field("cutoff_way", way, lambda to: change(**starts[to]))
        ways = {name: _(title) for name, title in WAYS.items()}
        controls.segments(_("Set the cut-off by"), field, ways, label_visibility="visible")
        if way != "costs":
            shown = float(f"{100 * getattr(about, way):.10g}")
            controls.enter(
                st.number_input,
                _("Rows to select (%)") if way == "budget" else _("Minimum probability (%)"),
                Field(way, shown, lambda to: change(**{way: float(f"{to / 100:.10g}")})),
                min_value=0.0,
                max_value=100.0,
                step=5.0,
                format="%g",
                width=200,
            )
    return way


def _outcome(space: Workspace, evaluation: Evaluation, label: int, selected: Selection) -> str:
    rows = _(EVALUATION_SETS[evaluation.evaluation_set])
    if not selected.share:
        return _("{rows}: none selected.", rows=rows)
    return _(
        "{rows}: {selected} of {all} selected ({share}). They include {captured} of the rows "
        "where {target} is {name}. The rate among the selected is {rate}, or {lift} times the "
        "average.",
        rows=rows,
        selected=count(selected.rows),
        all=count(len(evaluation.rows)),
        share=_percent(selected.share),
        captured=_percent(selected.captured),
        target=space.fit.model.target.name,
        name=wording.quoted(evaluation.classes[label]),
        rate=_percent(selected.rate),
        lift=f"{selected.lift:.1f}",
    )


def _next_budget(space: Workspace) -> str:
    """A budget that ends inside a large leaf is far from spent, and a little more may help."""
    fit, target = space.fit, space.fit.model.target
    if not (isinstance(target, Classes) and target.cutoff):
        return ""
    _source, probabilities, weights = fit.budget_rows
    steps = Gains.of(probabilities, np.zeros(len(weights)), weights).share
    further = steps[steps > fit.share_flagged + 1e-9]
    if not len(further) or further[0] - fit.share_flagged < LARGE_STEP:
        return ""
    least = math.ceil(further[0] * 1000 - 1e-6) / 1000
    return _("A budget of {share} would also select the next group.", share=_percent(least))


def _how_it_decides(space: Workspace, gains: Gains) -> str:
    target = space.fit.model.target
    assert isinstance(target, Classes)
    parts = [space.fit.cutoff_note, cutoff_in_points(space.fit.model)]
    if not target.stated_cutoff and (least := _cutoff_for(space)) is not None:
        parts.append(
            _("These costs are equivalent to a cut-off of {least}.", least=wording.percent(least))
        )
    if budget := space.fit.config.decision.budget:
        parts.append(
            _(
                "Rows with equal probability are selected together. Selecting exactly {share} of "
                "these rows, with ties broken at random, would give a recall of {captured}.",
                share=wording.percent(budget),
                captured=_percent(gains.top(budget).captured),
            )
        )
        parts.append(_next_budget(space))
    if target.stated_cutoff:
        parts.append(_("Predict and the exports use this cut-off too."))
    if space.study.problem.weight:
        parts.append(_("Percentages and rates use the row weights."))
    return " ".join(filter(None, parts))
