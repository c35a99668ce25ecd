"""The Evaluate tab: the model's scores on the training, validation or test set.

It draws the confusion matrix, the scores and feature importance itself, and calls the other modules
of this package for the sections that unfold.
"""

from functools import partial

import numpy as np
import streamlit as st

from dtengine.draw import gain_charts, node_charts, ranking_charts, score_charts
from dtengine.evaluate.metrics import (
    ACCURACY,
    BALANCED_ACCURACY,
    EVALUATION_SETS,
    Evaluation,
    metrics_for,
)
from dtengine.evaluate.results.importance_table import importance_table
from dtengine.model import wording
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Target
from dtengine.runtime.language import _, count
from dtengine.ui.parts import shap_sections
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace, working
from dtengine.ui.tabs.evaluate import cutoff, decision_regions, mistakes, permutation_importance

MAX_IMPORTANCES = 10


def show(space: Workspace) -> None:
    evaluation_sets = {
        evaluation_set: _(EVALUATION_SETS[evaluation_set])
        for evaluation_set in space.study.evaluation_sets(space.fit)
    }
    evaluation_set, field = next(iter(evaluation_sets)), space.store.view_field("basis")
    if len(evaluation_sets) > 1:
        evaluation_set = controls.segments(_("Evaluate on"), field, evaluation_sets)
    else:
        markup.note(_("These scores are measured on the training set, so they are optimistic."))
    with working(_("Scoring…")) as progress:
        evaluation = space.study.evaluate(space.fit, evaluation_set, progress)
    section = partial(controls.section, space.store)
    if evaluation.classes:
        contact = partial(cutoff.show, space, evaluation)
        section(
            _("Whom to contact: cut-off, costs and gains"), cutoff.SECTION, contact, "filter_alt"
        )
    left, right = st.columns(2, gap="medium")
    with left:
        if evaluation.classes:
            _show_confusion(evaluation)
        else:
            markup.heading(_("Predicted against actual"))
            figure = score_charts.predicted_against_actual(
                evaluation, space.fit.model.target.format
            )
            markup.chart(figure, "predicted_against_actual")
    with right:
        if evaluation.classes:
            _show_class_scores(space, evaluation)
        else:
            _show_regression_scores(evaluation, space.fit.model.target)
        ranked = _show_importance(space)
    if evaluation.classes:
        curves = partial(_show_curves, space, evaluation)
        section(_("ROC, precision and calibration"), "curves", curves, "show_chart")
    shuffle = partial(permutation_importance.show, space)
    section(_("Permutation importance"), "shuffled", shuffle, "shuffle")
    shap_sections.show_for_rows(space, evaluation)
    regions = partial(decision_regions.show, space, ranked)
    section(_("Decision regions"), "regions", regions, "scatter_plot")
    mistakes.show(space, evaluation)


def _show_confusion(evaluation: Evaluation) -> None:
    markup.heading(_("Confusion matrix"))
    markup.chart(score_charts.confusion_matrix(evaluation), "confusion")
    if len(evaluation.classes) > score_charts.MAX_IN_MATRIX:
        markup.note(
            _("Only the {most} largest classes are shown.", most=score_charts.MAX_IN_MATRIX)
        )


def _show_class_scores(space: Workspace, evaluation: Evaluation) -> None:
    markup.heading(_("By class"))
    columns = (
        evaluation.classes,
        evaluation.confusion.sum(axis=1),
        evaluation.precision,
        evaluation.recall,
        evaluation.f1,
        evaluation.specificity,
    )
    amount = _("Weight") if space.study.problem.weight else _("Rows")
    rows = [
        [name, count(n), *map(ACCURACY.text, scores)]
        for name, n, *scores in zip(*columns, strict=True)
    ]
    markup.table(
        [_("Class"), amount, _("Precision"), _("Recall"), "F1", _("Specificity")],
        [rows[label] for label in evaluation.largest_classes(len(rows))],
    )
    markup.note(
        _(
            "Accuracy {accuracy}; balanced accuracy {balanced}. Precision is the percentage of "
            "the rows predicted as a class that really have it. Recall is the percentage of a "
            "class's rows that are predicted as that class. The F1 score is the harmonic mean of "
            "the two. Specificity is the percentage of the other classes' rows that are not "
            "predicted as that class.",
            accuracy=ACCURACY.summary(evaluation),
            balanced=BALANCED_ACCURACY.summary(evaluation),
        )
    )


def _show_curves(space: Workspace, evaluation: Evaluation) -> None:
    *places, last = st.columns(3, gap="medium")
    if ranking_charts.curve_classes(evaluation):
        for place, is_roc in zip(places, (True, False), strict=True):
            with place:
                markup.heading(_("ROC") if is_roc else _("Precision and recall"))
                markup.chart(ranking_charts.ranking_curves(evaluation, is_roc), f"curve_{is_roc}")
    with last:
        markup.heading(_("Calibration of {name}", name=wording.quoted(space.setup.positive or "")))
        if found := cutoff.gains_for(space, evaluation):
            markup.chart(gain_charts.calibration_chart(*found), "calibration")
            markup.note(
                _(
                    "Well-calibrated probabilities lie on the diagonal. The lines are 95% "
                    "confidence intervals."
                )
            )


def _show_regression_scores(evaluation: Evaluation, target: Target) -> None:
    markup.heading(_("Errors"))
    markup.table(
        ["", _("Model"), _("Always the mean")],
        [
            [each.name, each.summary(evaluation), each.text(each.of(evaluation.without_model()))]
            for each in metrics_for(target)
        ],
    )
    markup.note(
        _(
            "A residual is the actual value minus the prediction. RMSE (root mean squared error) "
            "and MAE (mean absolute error) measure the residuals in the target's units. R² is the "
            "proportion of the target's variance that the model explains."
        )
    )


def _show_importance(space: Workspace) -> list[int]:
    """Return the indices of the features, the most important first."""
    table = importance_table(space.fit.model, space.fit.config.growth.criterion, with_unused=True)
    if n_used := int(np.count_nonzero(table.column("importance").values)):
        markup.heading(_("Feature importance"))
        shown = table.head(min(n_used, MAX_IMPORTANCES))
        axis = _("proportion of the total impurity decrease")
        if isinstance(space.fit.model, Scorecard):
            axis = _("proportion of the spread of the points")
        elif isinstance(space.fit.model, RuleSet):
            axis = _("proportion of the rules' support")
        markup.chart(node_charts.importance_bars(shown, axis), "importance")
    return list(table.column("place").values)
