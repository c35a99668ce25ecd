"""The Export tab: reports, the model file, a link, and the model as a picture, text or code.

`dtengine.export` writes the files. This module offers them, and says what data each reveals.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from dtengine.draw.dot import view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.view import overview
from dtengine.estimators import Estimator, from_fit
from dtengine.estimators.exports import FORMS, TextExport
from dtengine.estimators.saving import file_size, to_bytes
from dtengine.export.code.snippet import rebuilding_code
from dtengine.export.documents.disclosure import Disclosure
from dtengine.export.documents.report import to_report
from dtengine.export.documents.report_data import ReportData
from dtengine.export.size import check_size
from dtengine.export.sql.dialects import DIALECTS
from dtengine.export.workbook.book import bytes_for_workbook, to_workbook
from dtengine.export.workbook.scored_rows import about_rows
from dtengine.model.models import Model, surrogate_only_names
from dtengine.model.scorecard import Scorecard
from dtengine.model.wording import listing
from dtengine.runtime.budget import claim_beside_results
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress
from dtengine.study.footprint import bytes_for_rows
from dtengine.study.intervals import with_intervals
from dtengine.study.monitoring import monitor_of
from dtengine.ui.parts import canvas
from dtengine.ui.shell import address, controls, downloads, markup, visit
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.sources import Source
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.workspace import Workspace, working

MAX_DRAWN = 600  # nodes; Graphviz lays out one picture at a time for all visitors
MAX_PREVIEWED = 12_000  # characters
TEXT_BYTES_PER_NODE, DOT_BYTES_PER_NODE = 2_000, 5_000  # of memory, while writing
SMALLER_MODEL = N_("Grow fewer or smaller trees, or save the model with the command line.")
REBUILD = TextExport(N_("dtengine code"), "rebuild.py", "python")


def show(space: Workspace) -> None:
    store, setup, study, fit = space.store, space.setup, space.study, space.fit
    with working(_("Measuring the errors for prediction intervals…")) as progress:
        exported = with_intervals(setup, fit, progress)
    monitor = monitor_of(study, exported, setup.positive)
    estimator = from_fit(
        setup.algorithm, exported, study.problem, study.holdout, setup.positive, monitor
    )
    report_data = ReportData.of(setup, study, fit, store.source.shown_title, space.table)
    files, model, link = st.columns([5, 3, 3], gap="medium")
    with files:
        _offer_files(report_data, store.source)
    with model:
        markup.heading(_("Model file"))
        downloads.offer(_("Download the model"), _model_file(estimator, space.memo))
        use = _(
            "Open it on this page or with load_model. It contains names, categories and counts."
        )
        markup.note(f"{use} {report_data.disclosure.promise}")
    with link:
        _offer_link(space)
    reading = store.source.file_name or "table.csv", store.state.read_options, setup.id_columns
    rebuild = partial(rebuilding_code, study, estimator, *reading)
    show_forms(store, space.memo, estimator, rebuild, report_data.disclosure)


def _model_file(estimator: Estimator, memo: Memo) -> File:
    file = File("model.json", partial(to_bytes, estimator), remedy=_(SMALLER_MODEL))
    key = estimator.monitor_, visit.current().language
    try:
        size = memo.get("file size", key, partial(file_size, estimator))
    except DataError as fault:
        return replace(file, obstacle=str(fault))
    return replace(file, memory=size.memory, obstacle=size.refusal)


def _offer_files(report_data: ReportData, source: Source) -> None:
    def deck(progress: Progress) -> bytes:
        from dtengine.export.deck.presentation import to_deck

        return to_deck(report_data, progress)

    markup.heading(_("Reports to share"))
    frame = report_data.study.frame
    file = partial(File, remedy=_(downloads.FEWER_ROWS), has_progress=True)
    to_explain = bytes_for_rows(len(frame), len(report_data.study.problem.columns))
    to_list = source.bytes_to_read + bytes_for_workbook(frame)
    slides = _("A few PowerPoint slides: the finding, the tree, the top segments and the gains.")
    with st.container(horizontal=True):
        refusals = [
            downloads.button(
                _("Report"),
                file("report.html", partial(to_report, report_data), to_explain),
                type="primary",
                help=_("One offline page with the scores, segments, tree and worked arithmetic."),
            ),
            downloads.button(
                _("Deck"),
                file("findings.pptx", deck, to_explain),
                help=slides,
            ),
            downloads.button(
                _("Workbook"),
                file("findings.xlsx", partial(to_workbook, report_data), to_list),
                help=_(
                    "An Excel workbook with a summary, the segments, the gains and the scored rows."
                ),
            ),
        ]
    for refusal in filter(None, refusals):
        markup.note(refusal)
    no_rows = _("The report and the deck list no rows.")
    markup.note(f"{no_rows} {report_data.disclosure.about_leaves} {about_rows(frame)}")


def _offer_link(space: Workspace) -> None:
    store, table = space.store, space.table
    markup.heading(_("Link"))
    write = partial(address.link_to, store, table, space.setup)
    is_wanted = store.source.is_example or store.source.from_link or store.state.private.wants_link
    if not is_wanted and space.memo.get("fits a link", space.study, lambda: bool(write())):
        make = partial(store.note, wants_link=True)
        controls.button(_("Make a link that contains the table"), make, icon=":material/link:")
        markup.note(
            _("Your table is not in the address. Anyone who gets such a link can read all of it.")
        )
    elif not is_wanted or (link := write()) is None:
        markup.note(
            _(
                "This is too large for a link, which holds about 6 KB. Send the model file and the "
                "report instead."
            )
        )
    else:
        address.show_link(link)
        if store.source.is_example:
            markup.note(
                _(
                    "It reopens the tab that you came from, with your settings and edits. The "
                    "address bar always holds such a link."
                )
            )
        else:
            markup.say(
                _("This link contains the whole table. Anyone who has it can read every row.")
            )


def show_forms(
    store: Store,
    memo: Memo,
    estimator: Estimator,
    rebuild: Callable[[], str] | None = None,
    disclosure: Disclosure | None = None,
) -> None:
    model, index = estimator.model_, store.member_of(estimator.model_)
    disclosure = disclosure or Disclosure.of(model)
    if isinstance(model, Scorecard):  # it has no picture, and its text needs the whole width
        text = st.container()
    else:
        picture, text = st.columns(2, gap="medium")
        with picture:
            _show_picture(memo, model, index, disclosure)
    with text:
        markup.heading(_("Text and code"))
        forms = FORMS | ({"rebuild": REBUILD} if rebuild else {})
        if isinstance(model, Scorecard):  # its text is the card, and it has no tree to draw
            forms["text"] = forms["text"]._replace(file_name="scorecard.txt", note="")
            del forms["rules"], forms["dot"]
        titles = {name: _(form.title) for name, form in forms.items()}
        field = controls.among(store.private_field("form"), titles, "text")
        name = controls.segments(_("Form"), field, titles)
        form = forms[name]
        given: dict[str, Any] = {}
        if name == "sql":
            given = _ask_sql(store, model)
        elif name == "dot":
            given = {"tree": index}
        method: Any = getattr(estimator, form.method) if form.method else rebuild

        def write() -> str:
            if form is not REBUILD:
                _claim_text(model, index if name == "dot" else None)
            return method(**given)

        try:
            with st.spinner(_("Writing…")):
                written = memo.get("written", (model, name, *given.values()), write)
        except DataError as fault:
            st.info(markup.markdown(str(fault)))
            return
        markup.note(_(form.note))
        is_cut = len(written) > MAX_PREVIEWED
        with st.container(key="start_of_code" if is_cut else "all_of_code"):  # see page.css
            st.code(written[:MAX_PREVIEWED], form.language, height=300 if name == "sql" else 400)
        with st.container(horizontal=True, vertical_alignment="center"):
            label = _("Download {file}", file=form.file_name)
            downloads.offer(label, File(form.file_name, lambda: written, 3 * len(written)))
            cut = _("Only the start is shown.") if is_cut else ""
            contents = (disclosure.of_tree(index) if name == "dot" else disclosure).promise
            if form is REBUILD:
                contents = _("It contains only settings, and needs your table to run.")
            markup.note(f"{contents} {cut}".strip())


def _show_picture(memo: Memo, model: Model, index: int, disclosure: Disclosure) -> None:
    view = memo.get("overview", (model, index), lambda: overview(model.trees[index], MAX_DRAWN))
    is_one = len(model.trees) == 1
    markup.heading(_("Picture") if is_one else _("Picture of tree {number:,}", number=index + 1))
    notes = [
        _("For a PNG, use the button under the picture."),
        disclosure.of_tree(index).warning,
    ]
    if view.n_hidden:
        notes.append(
            ngettext(
                "{n} lower node is folded; DOT has them all.",
                "{n} lower nodes are folded; DOT has them all.",
                view.n_hidden,
            )
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.offer(_("Download as SVG"), File("tree.svg", lambda: to_svg(view_to_dot(view))))
        markup.note(" ".join(filter(None, notes)))
    canvas.draw(view, "export_tree", canvas.NARROW.height)


def _claim_text(model: Model, drawn: int | None) -> None:
    """For the whole model as text or code, or for the DOT of the tree that is `drawn`."""
    if drawn is None:
        check_size(model)
        needed = TEXT_BYTES_PER_NODE * sum(map(len, model.trees))
    else:
        needed = DOT_BYTES_PER_NODE * len(model.trees[drawn])
    claim_beside_results(needed, _("Prune the tree, or use the model file."))


def _ask_sql(store: Store, model: Model) -> dict[str, Any]:
    """The arguments of `to_sql`."""
    usual, field = PurePath(store.source.file_name).stem or "my_table", store.private_field
    with st.container(horizontal=True):
        name = controls.enter(st.text_input, _("Table name"), field("sql_table"), placeholder=usual)
        titles = {key: each.title for key, each in DIALECTS.items()}
        dialect = controls.select(_("Dialect"), field("dialect"), titles)
    given = {"table": name.strip() or usual, "dialect": dialect}
    if extra := surrogate_only_names(model):
        label = markup.markdown(_("The table also has {columns}", columns=listing(extra, 4)))
        meaning = _(
            "Only surrogate splits read these columns, when another value is missing. If your "
            "table lacks them, switch this off, and they count as missing."
        )
        given["surrogates"] = controls.enter(
            st.toggle, label, field("sql_surrogates"), help=meaning
        )
    return given
