"""The Data tab: the table as it was read, and controls to correct how it was read.

The corrections are `ReadOptions` for `dtengine.tables`. This is the only tab that is shown when no
model can be trained.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dtengine.export.rows import as_read
from dtengine.runtime.budget import SMALL_BYTES
from dtengine.runtime.language import _, ngettext
from dtengine.study.setup import Setup
from dtengine.tables import ReadOptions, Table
from dtengine.tables.formats.workbook import SIGNATURES
from dtengine.ui.shell import controls, downloads, markup, row_tables
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.sources import Reading
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.tabs.data import data_columns, missing_markers

WRITING_COPIES = 4  # of the table: as Arrow's, the file, and the file as it grows
ENCODINGS = (
    "utf-8",
    "gb18030",
    "big5",
    "utf-16",
    "cp932",
    "cp949",
    *(f"cp125{n}" for n in range(5)),
)


def show(store: Store, reading: Reading, setup: Setup | None) -> None:
    """The controls come first, so that what they bring about cannot move them."""
    table = reading.table
    markup.heading(_("How the file was read"))
    _show_reading(store, table)
    if not (table and setup):
        return
    data_columns.show_editor(store, table, setup)
    missing_markers.offer_as_categories(store, table, table.frame.columns, most=50)
    for note in table.notes:
        if note.warning:
            st.warning(markup.markdown(note.text), icon=":material/warning:")
        else:
            markup.say(note.text, "dt-rule")
    frame = table.frame
    columns = ngettext("{n} column", "{n} columns", frame.shape[1])
    markup.note(_("{rows} and {columns}.", rows=markup.n_rows(len(frame)), columns=columns))
    height = min(285, 38 + 35 * len(frame))
    row_tables.show(table, np.arange(len(frame)), "table.csv", height=height)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_small = reading.memo.get("is small", (), lambda: as_read.fits_a_workbook(table))
        write, name = (as_read.to_workbook, "xlsx") if is_small else (as_read.to_parquet, "parquet")
        memory = SMALL_BYTES + WRITING_COPIES * frame.memory_usage(deep=True).sum()
        file = File(f"table.{name}", partial(write, table), memory, _(downloads.FEWER_ROWS))
        downloads.offer(_("Download as read"), file)
        markup.note(
            _("This file has plain numbers and dates, which the exported code reads correctly.")
        )
    data_columns.show_summaries(table, setup, reading.memo)


def _show_reading(store: Store, table: Table | None) -> None:
    given, understood = store.state.reading, table.understood if table else ReadOptions()

    def field(option: str) -> Field:
        value = getattr(given, option)
        value = getattr(understood, option) if value is None else value
        return Field(option, value, lambda to: store.correct("data", **{option: to}))

    def pick(label: str, option: str, names: Mapping[Any, str]) -> None:
        value = field(option).value
        if value is not None or table is None:
            labels = {**({} if value is None else {value: str(value)}), **names}
            controls.select(label, field(option), labels, placeholder=_("Automatic"), width=165)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        content = store.source.content
        may_be_workbook = isinstance(content, bytes) and content.startswith(SIGNATURES)
        if table is None and may_be_workbook and not store.sheets:  # no sheet has been read yet
            sheet = Field("typed_sheet", given.sheet or "", lambda to: store.open_sheet(to or None))
            controls.enter(st.text_input, _("Sheet"), sheet, width=165)
        marks = {
            ",": _("Comma"),
            ";": _("Semicolon"),
            "\t": _("Tab"),
            "|": _("Bar"),
            " ": _("Spaces"),
        }
        if not store.sheets:
            pick(_("Encoding"), "encoding", {name: name for name in ENCODINGS})
            pick(_("Separator"), "separator", marks)
        if field("header_row").value is not None or table is None:
            controls.enter_or_blank(
                st.number_input,
                _("Header row"),
                field("header_row"),
                min_value=0,
                step=1,
                width=140,
                help=_(
                    "The line of the file that names the columns. Use 0 if the file has no header."
                ),
            )
        pick(_("Decimal mark"), "decimal", {".": _("Point: 1.5"), ",": _("Comma: 1,5")})
        pick(_("Dates"), "day_first", {True: _("Day first"), False: _("Month first")})
        if table:
            pick(_("Two-digit years"), "year_first", {True: _("Year first"), False: _("Year last")})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if table:
            missing_markers.show_markers(store, table)
        controls.enter(st.toggle, _("Merge Yes, yes and YES"), field("merge_spellings"))
        if table is None or table.understood.header_row is not None:
            sideways = field("sideways")._replace(value=bool(given.sideways))
            controls.enter(st.toggle, _("The table runs sideways"), sideways)
        is_as_read = given == ReadOptions(sheet=given.sheet) and not _switched_here(store)
        controls.button(_("Undo my corrections"), partial(_undo, store), disabled=is_as_read)


def _switched_here(store: Store) -> set[str]:
    """The columns that were switched on or off by choosing their type, and not in the sidebar."""
    state = store.state
    return state.choices.columns.keys() & (state.private.retyped | dict(state.reading.kinds).keys())


def _undo(store: Store) -> None:
    undone = _switched_here(store)
    kept = {name: on for name, on in store.state.choices.columns.items() if name not in undone}
    store.choose(lambda choices: choices.but(columns=kept))
    store.note(retyped=frozenset())
    store.correct("data", **vars(ReadOptions(sheet=store.state.reading.sheet)))
