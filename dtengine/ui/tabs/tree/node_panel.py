"""The panel beside the tree: the selected node's rows and prediction, and each feature's score.

The sentences that explain the split come from `dtengine.explain`.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.draw import node_charts
from dtengine.explain.rules import conditions_of
from dtengine.explain.splits import reasons
from dtengine.explain.splits.constraints import why_at_bound
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.explain.working import significance
from dtengine.model import wording
from dtengine.model.nodes import Node, ThresholdSplit
from dtengine.model.targets import Classes
from dtengine.runtime.language import N_, _
from dtengine.store.view import Focus
from dtengine.ui.parts.canvas import Canvas
from dtengine.ui.parts.workings import notation_of
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field
from dtengine.ui.shell.workspace import Workspace

MAX_BARS_IN_VIEW = 10


def introduce(node: Node) -> None:
    title = N_("The root has {rows} and predicts {prediction}")
    if node.index and node.split:
        title = N_("Node {id} has {rows} and predicts {prediction}")
    elif node.index:
        title = N_("Leaf {id} has {rows} and predicts {prediction}")
    prediction = node.value.answer
    if isinstance(node.tree.target, Classes):  # a class such as "no" would read as our own word
        prediction = f"“{prediction}”"
    markup.heading(_(title, id=node.id, rows=node.amount, prediction=prediction))
    if conditions := conditions_of(node, most=6):
        markup.say(wording.all_of(conditions), "dt-rule")
    if at_bound := why_at_bound(node):
        markup.note(at_bound)


def show(
    space: Workspace, node: Node, picture: Canvas, fate: str
) -> tuple[NodeSearch, SplitCandidate]:
    """Returns the search that is shown, and the split on the feature chosen under "Look at"."""
    fit = space.fit
    introduce(node)
    if node.split and node.split.column.name in space.setup.labels:
        markup.note(*space.setup.with_labels([node.split.column.name]).values())
    twin = node.twin_in(fit.trainer.grown())
    if node.split and twin and twin.depth != node.depth and not node.tree.is_edited[node.index]:
        markup.say(reasons.how_raised(node, twin))
        labels = {False: _("Its rows now"), True: _("As grown")}
        field = space.store.view_field("as_grown")
        if controls.segments(_("Scores on"), field, labels):
            node = twin
    search = fit.search(node)
    notation = notation_of(space.store)
    if search.growth.criterion == "squared_error":
        _weight, mean, squares = map(notation.in_a_sentence, search.level.stats[0])
        text = _(
            "The mean of its rows is {mean}, and their sum of squared errors is {squares}.",
            mean=mean,
            squares=squares,
        )
        markup.note(f"{text} {node.tree.target.format.working_note}".strip())
    write = reasons.score_writer(search, notation)
    why = reasons.why_split(node, search, write) if node.split else fit.why(node)
    markup.say(f"{fate} {why}".strip())
    if note := f"{reasons.rows_that_stay(node)} {fit.how_predict_differs(node)}".strip():
        markup.note(note)
    if search.growth.test and not search.is_pure:
        header, rows, columns = significance.rows_of_tests(search)
        with st.container(height=330 if len(rows) > MAX_BARS_IN_VIEW else "content", border=False):
            won = [(row, 3) for row, column in enumerate(columns) if column == search.winner]
            markup.table(header, rows, won)
    elif not search.is_pure and len(search.candidates) > 1:
        is_long = len(search.candidates) > MAX_BARS_IN_VIEW
        with st.container(height=270 if is_long else "content", border=False):
            markup.chart(node_charts.column_scores(search, notation), "column_scores")

    names = [column.name for column in search.data.columns]
    own = node.split.column.name if node.split else names[search.winner or 0]
    name = own if len(names) == 1 else _choose_column(picture, space.setup.with_labels(names), own)
    candidate = search.candidate_on(name, node)
    if node_charts.has_steps(node.tree):
        markup.chart(node_charts.step_function(node.tree, search, candidate), "steps")
    if isinstance(candidate.split, ThresholdSplit) and not (search.is_pure or search.growth.test):
        markup.chart(node_charts.threshold_curve(search, candidate, notation), "threshold_curve")
    return search, candidate


def column_field(picture: Canvas, name: str, shown: str | None) -> Field:
    """The feature that is looked at. The sections under the tree offer the same choice."""
    return Field(name, shown, lambda to: picture.move(Focus.but, column=to))


def _choose_column(picture: Canvas, names: dict[str, str], usual: str) -> str:
    field = column_field(picture, "column", picture.focus.column)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        markup.say(_("Look at"), width="content")
        field = controls.among(field, names, usual)
        return controls.select(_("Look at"), field, names, label_visibility="collapsed")


def show_folding(node: Node, picture: Canvas) -> None:
    def offer(label: str, change: Callable[..., Focus], icon: str) -> None:
        controls.button(label, partial(picture.move, change, node.id), icon=f":material/{icon}:")

    if node.split and node.index != picture.view.top.index:
        with st.container(horizontal=True):
            if picture.view.is_folded(node):
                offer(_("Open"), Focus.open, "unfold_more")
            else:
                offer(_("Fold"), Focus.close, "unfold_less")
            offer(_("Show from here"), Focus.start_at, "zoom_in")
