"""The Segments tab's table, a custom component drawn by `segment_table.js`.

Streamlit's own grid cannot wrap a long rule or put one heading over several columns.
"""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from dtengine.evaluate.metrics import EVALUATION_SETS
from dtengine.evaluate.results.segment_table import interval_text, segment_table
from dtengine.evaluate.results.table import ResultColumn, ResultTable
from dtengine.evaluate.segments import Segments, at_or_under
from dtengine.model.nodes import Node
from dtengine.runtime.language import _
from dtengine.store.view import Focus
from dtengine.ui.parts.canvas import focus_on
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace

_PARTS: dict[str, Any] = {
    part: Path(__file__).with_suffix(f".{part}").read_text(encoding="utf-8")
    for part in ("css", "js")
}
AT_EACH_END = 100
MAX_CATEGORIES = 8
SHOWN = "number", "rule", "rows", "rate", "mean", "lift", "captured", "verdict"

Cell = tuple[float | str | None, str, str]  # what it is sorted by, its text, and a second line


def focus_on_segment(segments: Segments, rank: int) -> Focus:
    node = segments.node(rank)
    return focus_on(node).but(stopped_only=node.split is not None)


def show(space: Workspace, segments: Segments, selected: Node, stopped_only: bool) -> None:
    """The segments that hold the selected rows are marked, unless those are all the rows."""
    store, key = space.store, controls.table_key("segments")
    ranks = np.arange(len(segments))
    is_listed = (ranks < AT_EACH_END) | (ranks >= len(ranks) - AT_EACH_END)
    is_listed |= segments.nodes == selected.index
    is_marked = at_or_under(selected, stopped_only)[segments.nodes]
    is_marked &= stopped_only or selected.index > 0
    listed = ranks[is_listed].tolist()
    content = space.memo.get(
        "segment rows", (segments, *listed), lambda: _content(segments, listed)
    )

    def click(event: Any) -> None:
        found = np.flatnonzero(segments.ids.astype(str) == str(event["clicked"]))
        if len(found):
            store.show(focus=focus_on_segment(segments, int(found[0])))

    st.components.v2.component("dtengine_segments", html="<div class='frame'></div>", **_PARTS)(
        key=key,
        data={
            **content,
            "leaves": segments.ids[is_listed].tolist(),
            "marked": segments.ids[is_marked & is_listed].tolist(),
        },
        on_clicked_change=controls.on_event(key, click),
    )
    if not is_listed.all():
        markup.note(
            _(
                "The {n} highest and the {n} lowest of {all:,} segments are shown. The file below "
                "has all of them.",
                n=AT_EACH_END,
                all=len(segments),
            )
        )


def _content(segments: Segments, ranks: list[int]) -> dict[str, Any]:
    table = segment_table(segments, ranks, MAX_CATEGORIES)
    shown = table.only(*SHOWN)
    rows = [
        [_cell(table, column, row, segments.place(rank)) for column in shown]
        for row, rank in enumerate(ranks)
    ]
    return {"groups": _groups(shown), "rows": rows}


def _groups(table: ResultTable) -> list[tuple[str, list[tuple[str, str]]]]:
    """Headings over the columns, each of which has a name and a hint."""
    groups = [("", [(_("Segment"), ""), (_("Rule"), "")])]
    for column in table.columns[2:]:
        if column.key == "rows" and column.row_set:  # the first of each set of rows
            groups.append((_(EVALUATION_SETS[column.row_set]), []))
        groups[-1][1].append((column.heading, column.hint))
    return groups


def _cell(table: ResultTable, column: ResultColumn, row: int, place: str) -> Cell:
    value, text, below = column.values[row], column.text(row), ""
    if column.style is None:
        return text, text, ""
    if column.key == "number":
        text, below = f"#{text}", place
    elif column.key == "rows":
        below = table.column("share", column.row_set).text(row)
    elif column.key in ("rate", "mean"):
        below = interval_text(table, column.row_set, row)
    return None if np.isnan(value) else float(value), text, below
