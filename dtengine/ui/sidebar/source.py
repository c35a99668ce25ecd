"""The sidebar's first part: an upload, pasted cells or an example, and its sheet."""

import streamlit as st

from dtengine.runtime.language import _
from dtengine.tables import Table
from dtengine.tables.examples import EXAMPLES, is_chinese
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.sources import PASTED, Source
from dtengine.ui.shell.state import Field, Store


def show(store: Store) -> None:
    here, source = visit.current(), store.source

    def paste(cells: str) -> None:
        if cells.strip():
            before = here.store
            here.open_own(Source(PASTED, cells))
            if _mends(before.source, cells):
                here.store.state = before.state.but(view=before.state.view.but(practice=None))
                here.store.choose(lambda choices: choices)  # the nodes may be other ones
        else:
            text = _("The box is empty. Paste the cells of your table into it first.")
            st.toast(markup.markdown(text), icon=":material/content_paste_off:")

    def remove_upload() -> None:
        if here.uploaded:
            here.drop_own(here.uploaded)
        here.uploaded = ""

    def upload(given: Source | None) -> None:
        if given:
            remove_upload()
            here.uploaded = given.key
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
    # The uploader also reports that it is empty while one file replaces another. So a removal is
    # told by this hidden button, which page.js presses. It must not be pressed for a replacement,
    # because a run that starts just then can lose the address to which the file is to be sent.
    st.button(" ", "removing", on_click=controls.on_event("removing", lambda _on: remove_upload()))
    # Chinese tables come first for those who read them, and otherwise last.
    names = sorted(EXAMPLES, key=lambda name: is_chinese(name) != here.reads_chinese)
    titles = {name: _(EXAMPLES[name].title) for name in names}
    field = Field("example", None if store.state.view.practice else source.key, open_example)
    controls.select(_("Or try an example"), field, titles, False, placeholder=_("Choose one"))


def _mends(source: Source, cells: str) -> bool:
    """Whether these cells are the pasted table again, under the same header, as after a typo."""
    if source.title != PASTED or source.from_link or not isinstance(source.content, str):
        return False
    return source.content.strip().splitlines()[0] == cells.strip().splitlines()[0]


def show_sheets(store: Store, table: Table | None) -> None:
    if table:
        store.remember_sheets(table)
    if len(store.sheets) > 1:
        field = Field("sheet", store.sheet, store.open_sheet)
        controls.select(_("Sheet"), field, store.sheets, of_table=False)
