"""The sidebar's first part: an upload, pasted cells or an example, and its sheet."""

from functools import partial

import streamlit as st

from dtengine.runtime.language import _
from dtengine.tables import Table
from dtengine.tables.examples import EXAMPLES, is_chinese
from dtengine.ui.shell import controls, visit
from dtengine.ui.shell.sources import PASTED, Source
from dtengine.ui.shell.state import Field, Store


def show(store: Store) -> None:
    here, source = visit.current(), store.source

    def paste(cells: str) -> None:
        if cells.strip():
            here.open_own(Source(PASTED, cells))

    def upload(given: Source | None) -> None:
        """A file that was removed, or had another put in its place, is gone."""
        if here.uploaded:
            here.drop_own(here.uploaded)
        here.uploaded = given.key if given else ""
        if given:
            here.open_own(given)

    def open_example(name: str | None) -> None:
        if name:
            here.open_example(name)

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader(_("Data"), anchor=False)
        # A new key closes it over the new table. The cells stay, so that a slip can be mended.
        box = st.popover(_("Paste"), type="tertiary", key=controls.table_key("pasting"))
        with box, st.form("paste", border=False):
            label = _("Cells copied from a spreadsheet, with their header")
            st.text_area(label, key="cells", height=200)
            st.form_submit_button(_("Use these cells"), on_click=controls.on_event("cells", paste))
    controls.uploader(
        _("Upload a table or a saved model"),
        Field("upload", source.key, upload),
        of_table=False,
        help=_(
            "CSV, TSV, text, Excel, OpenDocument, Parquet, ARFF, SPSS or Stata, also zipped, with "
            "one row for each example. The file is kept in memory only during your visit, and "
            "nobody else can see it."
        ),
    )
    # Chinese tables come first for those who read them, and otherwise last.
    names = sorted(EXAMPLES, key=lambda name: is_chinese(name) != here.reads_chinese)
    titles = {name: _(EXAMPLES[name].title) for name in names}
    field = Field("example", None if store.state.view.practice else source.key, open_example)
    controls.select(_("Or try an example"), field, titles, False, placeholder=_("Choose one"))


def show_sheets(store: Store, table: Table) -> None:
    if len(table.sheets) > 1:
        shown = table.understood.sheet
        field = Field("sheet", shown, partial(store.open_sheet, shown))
        controls.select(_("Sheet"), field, table.sheets, of_table=False)
