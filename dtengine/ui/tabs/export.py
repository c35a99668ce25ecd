"""The Export tab: files, code and links."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from dtengine.draw.dot import view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.view import overview
from dtengine.estimators import Estimator, from_fit
from dtengine.estimators.saving import to_json
from dtengine.export.code.snippet import rebuilding_code
from dtengine.export.report import to_report
from dtengine.export.sql.dialects import DIALECTS
from dtengine.learn.presets import PRESETS
from dtengine.model.models import trees_of
from dtengine.ui.shell import links, markup
from dtengine.ui.shell.choices import Choices
from dtengine.ui.shell.session import Workspace, memo
from dtengine.ui.sidebar.source import Source
from dtengine.ui.tree import canvas as tree_canvas

MOST_DRAWN = 600  # nodes; Graphviz lays out one picture at a time for all visitors
MOST_PREVIEWED = 12_000  # characters
FORMS = {
    "Text": ("tree.txt", None),
    "Rules": ("rules.txt", None),
    "Python": ("predict.py", "python"),
    "SQL": ("predict.sql", "sql"),
    "DOT": ("tree.dot", "dot"),
    "dtengine code": ("rebuild.py", "python"),
}
NOTES = {
    "Text": "A leaf shows (rows), or (rows/misclassified).",
    "SQL": "The database must hold plain numbers, ISO dates and NULL for gaps, not $1,200, "
    "17/04/2023 or n/a. The Data tab downloads any table in that form.",
}


def show(source: Source, space: Workspace) -> None:
    study, fit = space.study, space.fit
    estimator = from_fit(space.algorithm, fit, study.problem, study.holdout)
    report, model, link = st.columns(3, gap="medium")
    with report:
        markup.heading("Report")
        write = partial(to_report, study, fit, source.title, PRESETS[space.algorithm].title)
        markup.download("Download the report", write, "report.html", type="primary")
        markup.note(
            "One page with the settings, tree, scores and worked arithmetic. It opens offline "
            "and holds no rows."
        )
    with model:
        _offer_model_file(estimator)
    with link:
        _offer_link(source)
    file_name = source.file_name or "table.csv"
    code = partial(rebuilding_code, study, estimator, file_name, source.options, space.id_columns)
    show_forms(estimator, source, code)


def _offer_model_file(estimator: Estimator) -> None:
    markup.heading("Model file")
    markup.download("Download the model", partial(to_json, estimator), "model.json")
    markup.note(
        "Upload it here later, or use load_model in Python. It holds names, categories and "
        "counts, but no rows."
    )


def _offer_link(source: Source) -> None:
    markup.heading("Link")
    if not (
        source.is_example
        or st.button("Make a link that contains the table", icon=":material/link:")
    ):
        markup.note(
            "Your table is not in the address. Anyone who gets such a link can read all of it."
        )
    elif (address := links.link_to(source, source.read())) is None:
        st.info(
            "This is too large for a link, which holds about 6 KB. Send the model file and the "
            "report instead."
        )
    else:
        st.code(address, language=None)
        if source.is_example:
            markup.note(
                "It reopens the tab that you came from, with your settings and edits. The "
                "address bar always holds such a link."
            )
        else:
            markup.say("This link contains the whole table. Anyone who has it can read every row.")


def show_forms(
    estimator: Estimator, source: Source, rebuild: Callable[[], str] | None = None
) -> None:
    choices, model = source.choices, estimator.model_
    picture, text = st.columns(2, gap="medium")
    with picture:
        trees = trees_of(model)
        number = min(max(choices.get("member", 1), 1), len(trees))
        view = memo().get(
            "overview", (model, number), lambda: overview(trees[number - 1], MOST_DRAWN)
        )
        markup.heading("Picture" if len(trees) == 1 else f"Picture of tree {number:,}")
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.download("Download as SVG", lambda: to_svg(view_to_dot(view)), "tree.svg")
            folded = (
                f" {view.n_hidden:,} lower nodes are folded; DOT has them all."
                if view.n_hidden
                else ""
            )
            markup.note(f"PNG is under the picture.{folded}")
        tree_canvas.show_tree(
            view, tree_canvas.Focus(), tree_canvas.NARROW, "export_tree", fits_whole=True
        )
    with text:
        markup.heading("Text and code")
        writers: dict[str, Callable[[], str]] = {
            "Text": estimator.export_text,
            "Rules": estimator.export_rules,
            "Python": estimator.to_python,
            "SQL": lambda: estimator.to_sql(*sql),
            "DOT": partial(estimator.to_dot, number - 1),
            **({"dtengine code": rebuild} if rebuild else {}),
        }
        form = choices.buttons("Form", "form", list(writers), "Text", label_visibility="collapsed")
        sql = (
            _ask_sql(choices, PurePath(source.file_name).stem or "my_table")
            if form == "SQL"
            else ("", "")
        )
        with st.spinner("Writing…"):
            written = memo().get("written", (model, number, form, sql), writers[form])
        file_name, language = FORMS[form]
        if form in NOTES:
            markup.note(NOTES[form])
        st.code(written[:MOST_PREVIEWED], language=language, height=300 if form == "SQL" else 400)
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.download(f"Download {file_name}", lambda: written, file_name)
            if len(written) > MOST_PREVIEWED:
                markup.note("Only the start is shown.")


def _ask_sql(choices: Choices, usual_name: str) -> tuple[str, str]:
    with st.container(horizontal=True):
        name = choices.text("Table name", "sql_table", placeholder=usual_name).strip()
        dialect = choices.pick(
            "Dialect", "dialect", {key: each.title for key, each in DIALECTS.items()}, "sqlite"
        )
    return name or usual_name, dialect
