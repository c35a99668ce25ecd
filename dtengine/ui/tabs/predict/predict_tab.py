"""The Predict tab: the prediction for one typed row with its reasons, or for an uploaded file.

It needs only a model, so it is also shown for an opened model file.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import streamlit as st

from dtengine.draw import colours, node_charts
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.evaluate.importance import column_importance
from dtengine.explain.card import about_missing_values, caution_about_missing_values, total_sentence
from dtengine.explain.decision import why_this_class
from dtengine.explain.row_path import explain_row, interval_text
from dtengine.explain.shap.values import why_undefined
from dtengine.export.rows.spreadsheet import bytes_for_csv, to_csv
from dtengine.export.scored import Upload, read_for_model, scored_table
from dtengine.learn.families.family import Family
from dtengine.learn.intervals import COVERAGE
from dtengine.model.models import Model, columns_read
from dtengine.model.nodes import Node
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes
from dtengine.model.wording import percent
from dtengine.runtime.budget import claim
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _
from dtengine.runtime.memo import Memo
from dtengine.study.fit import Fit
from dtengine.study.footprint import bytes_for_rows
from dtengine.study.intervals import coverage_of, coverage_on_test_set, with_intervals
from dtengine.study.monitoring import monitor_of
from dtengine.tables import ReadOptions
from dtengine.ui.parts import canvas, card, shap_sections
from dtengine.ui.shell import controls, doubts, downloads, markup, row_tables
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.sources import Source, room_to_read
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.shell.workspace import Workspace, working
from dtengine.ui.tabs.predict import file_check, row_form

MAX_CLASSES = 8
PREVIEW_ROWS = 200
COVERAGES = 0.8, 0.9, 0.95
BYTES_FOR_PROBABILITIES, BYTES_FOR_REASONS = 160, 400  # of each scored row
IN_PARTS = N_("Score the file in parts, or with the command line.")


def show(space: Workspace) -> None:
    with working(_("Measuring the errors for prediction intervals…")) as progress:
        fit = with_intervals(space.setup, space.fit, progress)
    show_for(
        space.store,
        space.memo,
        monitor_of(space.study, fit, space.setup.positive),
        fit.config.family,
        partial(column_importance, fit.model, fit.config.growth.criterion),
        space.setup.labels,
        partial(_choose_coverage, space, fit),
    )


def _choose_coverage(space: Workspace, fit: Fit) -> None:
    store, setup = space.store, space.setup
    if setup.task != "regression":
        return
    target, chosen = setup.target, coverage_of(setup) or 0.0

    def change(coverage: float) -> None:
        store.choose(lambda choices: choices.but_about(target, coverage=coverage), regrows=False)

    options = {0.0: _("No prediction interval")}
    for each in sorted({*COVERAGES, chosen} - {0.0}):
        options[each] = _("{coverage} prediction interval", coverage=percent(each))
    field = Field("coverage", chosen, change)
    controls.select(_(COVERAGE.label), field, options, label_visibility="collapsed", width=230)
    if chosen and fit.model.target.intervals is None:
        markup.note(_("There are too few training rows to measure such an interval."))
    elif tested := space.memo.get(
        "coverage", fit.model, partial(coverage_on_test_set, space.study, fit)
    ):
        markup.note(tested)


def show_for(
    store: Store,
    memo: Memo,
    monitor: DriftMonitor,
    family: Family,
    find_importance: Callable[[], Array],
    labels: dict[str, str] | None = None,
    beside_modes: Callable[[], None] = lambda: None,
) -> None:
    modes, field = {"row": _("One row"), "file": _("A whole file")}, store.private_field("predict")
    with st.container(horizontal=True, vertical_alignment="center"):
        mode = controls.segments(_("Predict"), field, modes)
        beside_modes()
    if mode == "file":
        if file := _ask_file(store):
            _score_file(store, memo, monitor, file)
        return
    form, result = st.columns([0.3, 0.7], gap="medium")
    with form:
        importance = memo.get("order of fields", monitor.model, find_importance)
        row = row_form.ask_row(store, monitor.model, importance, labels or {})
    with result:
        _show_prediction(store, memo, monitor, family, row)


def _show_prediction(
    store: Store, memo: Memo, monitor: DriftMonitor, family: Family, row: dict[str, Any]
) -> None:
    model = monitor.model
    path, target, tree = explain_row(model, row), model.target, model.trees[0]
    words, chart = st.columns([0.58, 0.42], gap="medium")
    with words:
        markup.say(f"{target.name}: {path.answer}", "dt-title")
        is_blank = bool(row) and all(value is None for value in row.values())
        if not is_blank and (sentence := interval_text(model, path)):
            markup.say(sentence)
        if is_blank:
            markup.say(
                _("This is the prediction when every value is missing. Fill in what you know.")
            )
        elif isinstance(model, Scorecard):  # the table below lists its lines
            why = why_this_class(target, model.estimate(path.X)[0])
            markup.say(" ".join([total_sentence(model, path.X, path.prediction), *why]))
            if caution := caution_about_missing_values(model, path.X):
                st.warning(markup.markdown(caution), icon=":material/warning:")
        else:
            markup.steps(path.reasons)
        if isinstance(model, Scorecard) and (assumed := about_missing_values(model, path.X)):
            markup.note(assumed)
        for warning in monitor.warnings(path.X):
            st.warning(markup.markdown(warning), icon=":material/warning:")
    if isinstance(target, Classes):
        rates = path.probabilities
        most_probable = np.argsort(-rates, kind="stable")[:MAX_CLASSES].tolist()
        names, shares = (
            [target.names[label] for label in most_probable],
            rates[most_probable].tolist(),
        )
        texts, fills = (
            [f"{share:.1%}" for share in shares],
            [*map(colours.class_colour, most_probable)],
        )
        with chart:
            figure = node_charts.bars(names, shares, texts, fills, _("probability"))
            markup.chart(figure, "probabilities")
    if isinstance(model, Scorecard):
        card.show_for_row(model, path.X)
    shap_sections.show_for_row(store, memo, model, path)
    if isinstance(model, Scorecard):
        return
    if tree is not model:
        path = explain_row(tree, row)
        markup.note(
            _("Its path through the tree that the rules came from:")
            if "rules" in family.views
            else _("Its path through the first tree:")
        )
    ends = [Node(tree, tree.index_of(node_id) or 0) for node_id in list(path.ends)[:50]]
    room = canvas.WIDE._replace(height=470)
    canvas.Canvas(store, "predict", tree, room, canvas.focus_on(ends[0])).show(ends)


def _ask_file(store: Store) -> Source | None:
    def change(given: Source | None) -> None:
        store.note(to_score=given, score_reading=ReadOptions())

    file = store.state.private.to_score
    is_shown = controls.uploader(
        _("A table with the columns that the model uses, in any order"),
        Field("to_score", file and file.key, change),
        help=_(
            "You get the whole table back, with the prediction, the probabilities and the rule "
            "added."
        ),
    )
    if file and not is_shown:
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.say(file.file_name, width="content")
            controls.button(
                _("Remove"), partial(change, None), type="tertiary", icon=":material/close:"
            )
    return file


def _ask_for_reasons(store: Store, model: Model) -> bool:
    if why_not := why_undefined(model):
        about = why_not
    elif isinstance(model, Scorecard):
        about = _("The lines that give the row the most points toward its prediction.")
    elif isinstance(model.target, Classes):
        about = _("The features whose SHAP values most support a class.")
    else:
        about = _("The features whose SHAP values move the prediction most, up or down.")
    field = store.private_field("with_reasons")
    field = field._replace(value=field.value and not why_not)
    label, help = _("Add each row's three main reasons"), markup.markdown(about)
    return controls.enter(st.toggle, label, field, help=help, disabled=bool(why_not))


def _ask_for_class(store: Store, model: Model) -> str | None:
    if not isinstance(model.target, Classes):
        return None
    classes = {None: _("Each row's predicted class")} | {name: name for name in model.target.names}
    field = controls.among(store.private_field("reasons_for"), classes, None)
    return controls.select(_("Reasons in favour of"), field, classes, width=260)


def _score_file(store: Store, memo: Memo, monitor: DriftMonitor, file: Source) -> None:
    def correct(**changes: Any) -> None:
        store.note(score_reading=replace(store.state.private.score_reading, **changes))

    model, options = monitor.model, store.state.private.score_reading
    needs = tuple(columns_read(model)), tuple(columns_read(model, surrogates=False))
    key = file.key, options, model.columns, needs

    def read() -> Upload:
        with room_to_read(file), st.spinner(_("Reading the table…")):
            return read_for_model(model, file.content, file.file_name, options)

    upload = memo.get("to score", key, read)
    table = upload.table
    if len(table.sheets) > 1:
        field = Field("score_sheet", table.understood.sheet, lambda name: correct(sheet=name))
        controls.select(_("Sheet to score"), field, table.sheets, width=300)
    for note in table.notes:
        if note.warning:
            st.warning(markup.markdown(note.text), icon=":material/warning:")
    doubts.ask(table.questions, correct, "score")
    if table.questions:
        return
    verdict_slot = st.container()  # filled once there is memory for the rows
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reasons = _ask_for_reasons(store, model)
        reasons_for = _ask_for_class(store, model) if reasons else None
    added = BYTES_FOR_PROBABILITIES + (BYTES_FOR_REASONS if reasons else 0)
    needed = bytes_for_rows(len(upload.written), len(model.columns)) + added * len(upload.written)
    claim("scoring", needed, _(IN_PARTS))
    with working(_("Scoring the rows…")) as progress:
        score = partial(scored_table, model, upload, progress, reasons, reasons_for)
        scored = memo.get("scored", (key, model, reasons, reasons_for), score)
    with verdict_slot:
        file_check.show(store, memo, monitor, upload, file.file_name)
    name = f"{PurePath(file.file_name).stem}_predicted.csv"
    memory = bytes_for_csv(scored.size, len(file.content) + added * len(scored))
    write = partial(to_csv, scored, like=table.understood)
    whole = File(name, write, memory, _(IN_PARTS))
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.offer(_("Download with predictions"), whole, type="primary")
        markup.note(
            _(
                "{rows} scored. The file has the new columns last; here they come first.",
                rows=markup.n_rows(len(scored)),
            )
        )
    n_own, head = upload.written.shape[1], scored.head(PREVIEW_ROWS)
    # The prediction is followed by its probability, or by itself in the target's unit.
    has_pair = isinstance(model.target, Classes) or bool(model.target.format.unit)
    end, last = n_own + (2 if has_pair else 1), head.shape[1] - 1
    shown = head.iloc[:, [*range(n_own, end), *range(end, last), *range(n_own), last]]
    # A table that stayed in its place would give the reasons the widths of the columns before.
    plain_slot, reasons_slot = st.empty(), st.empty()
    with (reasons_slot if reasons else plain_slot).container():
        row_tables.grid(shown, end - n_own, len(scored), whole)
