"""The Predict tab: one row with its reasons, or a whole file."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import PurePath
from typing import Any

import numpy as np
import streamlit as st

from dtengine.draw import colours, node_charts
from dtengine.explain.row_path import explain_row
from dtengine.export.scored import read_for_model, scored_table
from dtengine.export.spreadsheet import to_csv
from dtengine.model.columns import Column
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, columns_read, trees_of
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes
from dtengine.model.wording import plural
from dtengine.tables import ReadOptions
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import Choices
from dtengine.ui.shell.session import memo, working
from dtengine.ui.tree import canvas as tree_canvas

MOST_FIELDS = 60
MOST_CLASSES = 8
PREVIEW_ROWS = 200


def show(model: Model, choices: Choices) -> None:
    modes = {"row": "One row", "file": "A whole file"}
    if choices.buttons("Predict", "predict", modes, "row", label_visibility="collapsed") == "file":
        _score_file(model, choices)
        return
    form, answer = st.columns([0.3, 0.7], gap="medium")
    with form:
        columns = [model.columns[index] for index in columns_read(model)[:MOST_FIELDS]]
        markup.note(
            "Leave blank what you do not know. Columns that the model never reads are not asked "
            "for."
        )
        with st.container(height=620 if len(columns) > 8 else "content", border=False):
            row = {column.name: _ask(column, choices) for column in columns}
    with answer:
        _show_answer(model, row)


def _ask(column: Column, choices: Choices) -> Any:
    name, label = f"row.{column.kind}.{column.name}", markup.markdown(column.name)
    if column.categories:
        shown = choices.among(name, column.categories, None)
        return choices.widget(
            st.selectbox,
            label,
            name,
            shown,
            options=column.categories,
            index=None,
            placeholder="unknown",
        )
    shown = choices.get(name)
    if column.kind == "number":
        return choices.widget(
            st.number_input,
            label,
            name,
            shown,
            value=None,
            step=1.0,
            format="%g",
            placeholder="unknown",
        )
    widget, kind = (st.date_input, date) if column.kind == "date" else (st.datetime_input, datetime)
    return choices.widget(
        widget,
        label,
        name,
        shown,
        value=None,
        min_value=kind(1000, 1, 1),
        max_value=kind(9999, 1, 1),
    )


def _show_answer(model: Model, row: dict[str, Any]) -> None:
    path, target = explain_row(model, row), model.target
    words, chances = st.columns([0.58, 0.42], gap="medium")
    with words:
        markup.say(f"{target.name}: {path.answer}", "dt-title")
        if row and all(value is None for value in row.values()):
            markup.say("That is the answer for a row of blanks. Fill in what you know.")
        else:
            markup.steps(path.reasons)
    if isinstance(target, Classes):
        rates = target.unweighted(path.estimate)
        likeliest = np.argsort(-rates, kind="stable")[:MOST_CLASSES].tolist()
        shares = rates[likeliest].tolist()
        names, fills = (
            [target.names[label] for label in likeliest],
            [*map(colours.class_colour, likeliest)],
        )
        with chances:
            markup.chart(
                node_charts.bars(
                    names, shares, [f"{share:.1%}" for share in shares], fills, "probability"
                ),
                "probabilities",
            )

    tree = trees_of(model)[0]
    if tree is not model:
        path = explain_row(tree, row)
        markup.note(
            "Its way through the first tree:"
            if isinstance(model, Ensemble)
            else "Its way through the tree that the rules came from:"
        )
    ends = [Node(tree, tree.index_of(node_id) or 0) for node_id in list(path.ends)[:50]]
    focus = tree_canvas.focus_on("predict", (id(tree), repr(row)), start_at=ends[0])
    view = focus.view(tree, tree_canvas.WIDE)
    tree_canvas.show_tree(view, focus, replace(tree_canvas.WIDE, height=470), "predict_tree", ends)
    tree_canvas.say_what_is_folded(view, focus, "predict")


def _score_file(model: Model, choices: Choices) -> None:
    file = st.file_uploader(
        "A table with the same columns, in any order",
        key="file_to_score",
        help="It comes back whole, with the prediction, its probability and the rule added.",
    )
    if file is None:
        return
    answered = choices.get("score_options", (None, {}))
    given = answered[1] if answered[0] == file.file_id else {}

    def answer(option: str, value: Any) -> None:
        choices.set("score_options", (file.file_id, given | {option: value}))

    options = ReadOptions(**given)
    with st.spinner("Reading the table…"):
        key = file.file_id, options, model.columns
        upload = memo().get(
            "to_score", key, lambda: read_for_model(model, file.getvalue(), file.name, options)
        )
    table = upload.table
    if len(table.sheets) > 1:
        choices.widget(
            st.selectbox,
            "Sheet to score",
            "score_sheet",
            table.understood.sheet,
            lambda sheet: answer("sheet", sheet),
            options=table.sheets,
            width=300,
        )
    for note in table.notes:
        if note.warning:
            st.warning(markup.markdown(note.text), icon=":material/warning:")
    markup.ask(table.questions, answer, "score")
    if table.questions:
        return
    with working("Scoring the rows…") as progress:
        scored = memo().get("scored", (key, model), lambda: scored_table(model, upload, progress))
    name = f"{PurePath(file.name).stem}_predicted.csv"
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.download("Download with predictions", lambda: to_csv(scored), name, type="primary")
        markup.note(
            f"{plural(len(scored), 'row')} scored. The file has the new columns last; here they "
            "come first."
        )
    n_own, head = upload.written.shape[1], scored.head(PREVIEW_ROWS)
    markup.rows(head.iloc[:, :n_own].join(head.iloc[:, -1:]), dict(head.iloc[:, n_own:-1].items()))
