"""The Evaluate tab: which mistakes the model makes, and where."""

from functools import partial

import numpy as np
import streamlit as st

from dtengine.draw import gain_charts, node_charts, ranking_charts, score_charts
from dtengine.evaluate.metrics import (
    ACCURACY,
    BALANCED_ACCURACY,
    BASES,
    Answers,
    measures_for,
)
from dtengine.evaluate.results.importance_table import importance_table
from dtengine.model import wording
from dtengine.model.targets import Target
from dtengine.runtime.language import _, count
from dtengine.ui.parts import shap_sections
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace, working
from dtengine.ui.tabs.evaluate import cutoff, decision_regions, mistakes, permutation_importance

MOST_IMPORTANCES = 10


def show(space: Workspace) -> None:
    bases = {basis: _(BASES[basis]) for basis in space.study.bases(space.fit)}
    basis, field = next(iter(bases)), space.store.view_field("basis")
    if len(bases) > 1:
        basis = controls.segments(_("Rows"), field, bases)
    else:
        markup.note(_("These are the training rows, so the scores flatter the model."))
    with working(_("Scoring…")) as progress:
        answers = space.study.answers(space.fit, basis, progress)
    section = partial(controls.section, space.store)
    if answers.classes:
        contact = partial(cutoff.show, space, answers)
        section(
            _("Whom to contact: cut-off, costs and gains"), cutoff.SECTION, contact, "filter_alt"
        )
    left, right = st.columns(2, gap="medium")
    with left:
        if answers.classes:
            _show_confusion(answers)
        else:
            markup.heading(_("Predicted against actual"))
            figure = score_charts.predicted_against_actual(answers, space.fit.model.target.format)
            markup.chart(figure, "predicted_against_actual")
    with right:
        if answers.classes:
            _show_class_scores(space, answers)
        else:
            _show_quantity_scores(answers, space.fit.model.target)
        ranked = _show_importance(space)
    if answers.classes:
        curves = partial(_show_curves, space, answers)
        section(_("ROC, precision and calibration"), "curves", curves, "show_chart")
    shuffle = partial(permutation_importance.show, space)
    section(_("Importance on held-out rows"), "shuffled", shuffle, "shuffle")
    shap_sections.show_for_rows(space, answers)
    regions = partial(decision_regions.show, space, ranked)
    section(_("Decision regions"), "regions", regions, "scatter_plot")
    mistakes.show(space, answers)


def _show_confusion(answers: Answers) -> None:
    markup.heading(_("Confusion matrix"))
    markup.chart(score_charts.confusion_matrix(answers), "confusion")
    if len(answers.classes) > score_charts.MOST_IN_MATRIX:
        markup.note(_("The {most} largest classes.", most=score_charts.MOST_IN_MATRIX))


def _show_class_scores(space: Workspace, answers: Answers) -> None:
    markup.heading(_("By class"))
    columns = answers.classes, answers.confusion.sum(axis=1), answers.precision, answers.recall
    amount = _("Weight") if space.study.problem.weight else _("Rows")
    markup.table(
        [_("Class"), amount, _("Precision"), _("Recall")],
        [
            [name, count(n), ACCURACY.text(p), ACCURACY.text(r)]
            for name, n, p, r in zip(*columns, strict=True)
        ],
    )
    markup.note(
        _(
            "Accuracy {accuracy}; balanced accuracy {balanced}. Precision: how often the model "
            "is right when it says this class. Recall: how many of the class it finds.",
            accuracy=ACCURACY.summary(answers),
            balanced=BALANCED_ACCURACY.summary(answers),
        )
    )


def _show_curves(space: Workspace, answers: Answers) -> None:
    *places, last = st.columns(3, gap="medium")
    if ranking_charts.curve_classes(answers):
        for place, is_roc in zip(places, (True, False), strict=True):
            with place:
                markup.heading(_("ROC") if is_roc else _("Precision and recall"))
                markup.chart(ranking_charts.ranking_curves(answers, is_roc), f"curve_{is_roc}")
    with last:
        markup.heading(_("Calibration of {name}", name=wording.quoted(space.setup.positive or "")))
        if found := cutoff.gains_for(space, answers):
            markup.chart(gain_charts.calibration_chart(*found), "calibration")
            markup.note(_("True probabilities lie on the diagonal. Lines are 95% intervals."))


def _show_quantity_scores(answers: Answers, target: Target) -> None:
    markup.heading(_("Errors"))
    markup.table(
        ["", _("Model"), _("Always the mean")],
        [
            [each.name, each.summary(answers), each.text(each.of(answers.without_model()))]
            for each in measures_for(target)
        ],
    )
    markup.note(
        _(
            "RMSE and MAE are typical errors in the target's units. R² is the share of its "
            "variance explained."
        )
    )


def _show_importance(space: Workspace) -> list[int]:
    """Returns the columns from the most important."""
    table = importance_table(space.fit.model, space.fit.recipe.growth.criterion, with_unused=True)
    if n_used := int(np.count_nonzero(table.column("importance").values)):
        markup.heading(_("Column importance"))
        shown, axis = table.head(min(n_used, MOST_IMPORTANCES)), _("share of the impurity removed")
        markup.chart(node_charts.importance_bars(shown, axis), "importance")
    return list(table.column("place").values)
