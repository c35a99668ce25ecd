"""The sections on SHAP values: for many rows in the Evaluate tab, and for one row in Predict.

`dtengine.explain.shap` computes the values, and `dtengine.draw.shap_charts` plots them.
"""

import numpy as np
import streamlit as st

from dtengine.draw import shap_charts
from dtengine.evaluate.metrics import Evaluation
from dtengine.explain.row_path import RowPath
from dtengine.explain.shap.main_reasons import ranked_columns, without_rounding
from dtengine.explain.shap.values import Shap, why_undefined
from dtengine.model.models import Model
from dtengine.model.targets import Classes
from dtengine.runtime.budget import claim
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.memo import Memo
from dtengine.study.footprint import bytes_for_rows
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.workspace import Workspace, working

MAX_ROWS, MIN_ROWS = 500, 50
MAX_STEPS = 200_000_000  # nodes × rows: a few seconds
ICON = "waterfall_chart"
BYTES_PER_NODE = 80


def show_for_rows(space: Workspace, evaluation: Evaluation) -> None:
    label = _("How each feature affects the predictions (SHAP values)")
    controls.section(space.store, label, "shap", lambda: _show_rows(space, evaluation), ICON)


def show_for_row(store: Store, memo: Memo, model: Model, path: RowPath) -> None:
    label = _("How much each feature contributes (SHAP values)")
    controls.section(store, label, "waterfall", lambda: _show_row(memo, model, path), ICON)


def _explainer(memo: Memo, model: Model) -> Shap | None:
    if reason := why_undefined(model):
        markup.note(reason)
        return None
    shap = memo.get("explainer", model, lambda: Shap(model))
    claim("explainer", shap.n_nodes * BYTES_PER_NODE, _("Choose a smaller model."))
    return shap


def _show_row(memo: Memo, model: Model, path: RowPath) -> None:
    if not (shap := _explainer(memo, model)):
        return
    output = int(path.prediction) if isinstance(model.target, Classes) else 0
    with working(_("Calculating SHAP values…")) as progress:
        [values] = shap.values_for(path.X, output, progress)
    markup.chart(shap_charts.waterfall(shap, path.X[0], values, output), "waterfall")
    markup.note(
        _(
            "The expected value is the prediction before any feature is known. A bar is what one "
            "feature adds to it, averaged over all orders in which the features could become "
            "known. This describes the model, not cause and effect."
        )
    )


def _show_rows(space: Workspace, evaluation: Evaluation) -> None:
    model, field = space.fit.model, space.store.view_field
    if not (shap := _explainer(space.memo, model)):
        return
    n_rows = min(len(evaluation.rows), max(MIN_ROWS, min(MAX_ROWS, MAX_STEPS // shap.n_nodes)))
    rows = np.random.default_rng(0).choice(np.sort(evaluation.rows), n_rows, replace=False)
    choices, output = st.container(horizontal=True), 0
    if isinstance(model.target, Classes):
        names = model.target.names
        usual = space.setup.positive if space.setup.positive in names else names[0]
        with choices:
            chosen = controls.among(field("shap_class"), names, usual)
            output = names.index(controls.select(_("Class to explain"), chosen, names, width=260))

    def compute() -> tuple[Array, Array]:
        X = space.study.encode(rows, model.columns)
        return X, without_rounding(shap, shap.values_for(X, output, progress))

    claim("shap", bytes_for_rows(n_rows, len(model.columns)), _("Switch some features off."))
    with working(_("Calculating SHAP values…")) as progress:
        X, values = space.memo.get("shap", (model, rows.tobytes(), output), compute)
    offered = {model.columns[index].name: index for index in ranked_columns(values)}
    if not offered:
        markup.note(_("No feature affects the predictions for these rows."))
        return
    with choices:
        name = controls.select(_("Feature to plot"), field("shap_column"), list(offered), width=260)
    left, right = st.columns([0.55, 0.45], gap="medium")
    with left:
        markup.heading(_("Summary"))
        markup.chart(shap_charts.summary(shap, X, values, output), "shap_summary")
    with right:
        markup.heading(_("Dependence"))
        figure = shap_charts.dependence(shap, X, values, output, offered[name])
        markup.chart(figure, "shap_dependence")
    _describe(n_rows, evaluation, len(offered))


def _describe(n_rows: int, evaluation: Evaluation, n_columns: int) -> None:
    notes = [
        _(
            "Each dot is a row, placed by what a feature adds to its prediction. In the summary, "
            "the number after a name is the mean absolute SHAP value. The colour shows whether "
            "the row's value is low or high. Grey is a category, and × is a missing value."
        )
    ]
    if n_columns > shap_charts.MAX_COLUMNS:
        most = shap_charts.MAX_COLUMNS
        notes.append(
            _("It shows the {most} most important of {all:,} features.", most=most, all=n_columns)
        )
    if n_rows < len(evaluation.rows):
        notes.append(
            ngettext(
                "{n} row was drawn at random from {all:,}.",
                "{n} rows were drawn at random from {all:,}.",
                n_rows,
                all=len(evaluation.rows),
            )
        )
    if evaluation.evaluation_set == "cross-validated":
        notes.append(_("The values are those of the model shown, not of the folds' models."))
    markup.note(" ".join(notes))
