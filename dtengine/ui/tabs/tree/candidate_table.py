"""The table of a feature's candidate splits, in the section "Worked arithmetic".

Clicking a row shows the calculation for that threshold or grouping of categories.
"""

from typing import Any

import pandas as pd
import streamlit as st

from dtengine.explain.notation import Notation
from dtengine.explain.splits.candidates import Candidates
from dtengine.explain.splits.node_search import SplitCandidate
from dtengine.export.rows.spreadsheet import to_csv
from dtengine.runtime.language import _
from dtengine.ui.shell import controls, markup, row_tables
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.state import Store

ROW_HEIGHT = 28
ROWS_IN_VIEW = 8


def show(
    store: Store, found: Candidates, initial: SplitCandidate, notation: Notation, node_id: int
) -> SplitCandidate:
    """Returns the candidate that is open, which at first is `initial`."""
    own, field = found.place_of(initial.split), store.view_field("candidate")
    labels = {place: each.label for place, each in enumerate(found.listed)}
    if (best := found.best) is not None:
        labels[best] = _("{split}, the best", split=labels[best])
    if own is None and initial.split:
        own, labels = len(labels), labels | {len(labels): _("The node's own split")}
    field = controls.among(field, labels, own or 0)

    def open_row(event: Any) -> None:
        for row, _column in event["selection"]["cells"]:
            store.show(candidate=int(row))

    markup.heading(found.title)
    header, rows = found.rows(notation)
    names = [*header[:-1], _("remark")]
    file = File(
        "candidates.csv", lambda: to_csv(pd.DataFrame(found.rows(notation)[1], columns=names))
    )
    if field.value < len(rows):
        rows[field.value][0] = f"▶ {rows[field.value][0]}"
    config = {f"c{at}": st.column_config.Column(name or " ") for at, name in enumerate(header)}
    key = controls.table_key(f"candidates_{node_id}_{found.column}")
    with row_tables.saved_as(file if found.is_whole else None):
        st.dataframe(
            pd.DataFrame(rows).rename(columns="c{}".format),
            hide_index=True,
            column_config=config,
            height=ROW_HEIGHT * min(len(rows), ROWS_IN_VIEW) + 38,
            row_height=ROW_HEIGHT,
            key=key,
            on_select=controls.on_event(key, open_row),
            selection_mode="single-cell",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = controls.select(_("Calculate for"), field, labels, width=300)
        markup.note(f"{_('Click a row to see its calculation.')} {found.note}")
    return initial if place == own else found.listed[place].candidate
