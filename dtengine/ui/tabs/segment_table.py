"""The table of segments. It is our own since Streamlit's grid neither wraps a rule to its length
nor heads columns in groups.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from dtengine.explain.answers import BASES
from dtengine.explain.segments import Figures, Segments, at_or_under
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.runtime.language import _, count
from dtengine.store.view import Focus
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.tree.canvas import focus_on

_PARTS: dict[str, Any] = {
    part: Path(__file__).with_suffix(f".{part}").read_text(encoding="utf-8")
    for part in ("css", "js")
}
AT_EACH_END = 100
MOST_CATEGORIES = 8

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
    row: Callable[[int], list[Cell]] = space.memo.get(
        "segment rows", segments, lambda: cache(partial(_cells, segments))
    )

    def click(event: Any) -> None:
        found = np.flatnonzero(segments.ids.astype(str) == str(event["clicked"]))
        if len(found):
            store.show(focus=focus_on_segment(segments, int(found[0])))

    st.components.v2.component("dtengine_segments", html="<div class='frame'></div>", **_PARTS)(
        key=key,
        data={
            "groups": _groups(segments),
            "rows": [row(rank) for rank in ranks[is_listed].tolist()],
            "leaves": segments.ids[is_listed].tolist(),
            "marked": segments.ids[is_marked & is_listed].tolist(),
        },
        on_clicked_change=controls.on_event(key, click),
    )
    if not is_listed.all():
        markup.note(
            _(
                "The {n} highest and the {n} lowest of {all:,} segments. The file below has all.",
                n=AT_EACH_END,
                all=len(segments),
            )
        )


def _groups(segments: Segments) -> list[tuple[str, list[tuple[str, str]]]]:
    """Headings over the columns, each of which has a name and a hint."""
    is_rate = segments.positive is not None
    columns = [
        (_("Rows"), _("Their number, and their share of all the rows.")),
        (_("Rate") if is_rate else _("Mean"), _("With its 95% interval.")),
    ]
    if segments.training.is_additive:
        caught = (
            _("The share of the whole class in this segment and those ranked above it.")
            if is_rate
            else _("The share of the total in this segment and those ranked above it.")
        )
        columns += [(_("Lift"), _("How many times the average it is.")), (_("Cumulative"), caught)]
    groups = [("", [(_("Segment"), ""), (_("Rule"), "")]), (_(BASES["training"]), columns)]
    if segments.test is None:
        return groups
    hint = _(
        "A segment holds up if its test interval lies on the same side of the average as in "
        "training. It is weaker, or fails, if that interval falls short of the training figure."
    )
    return [*groups, (_(BASES["test"]), [*columns, (_("Verdict"), hint)])]


def _cells(segments: Segments, rank: int) -> list[Cell]:
    rule = segments.rule(rank, MOST_CATEGORIES)
    cells: list[Cell] = [(rank + 1, f"#{rank + 1}", segments.place(rank)), (rule, rule, "")]
    for figures in filter(None, (segments.training, segments.test)):
        cells += _figures(segments, figures, rank)
    if verdict := segments.verdicts[rank]:
        cells.append((_(verdict), _(verdict), ""))
    return cells


def _figures(segments: Segments, figures: Figures, rank: int) -> list[Cell]:
    def cell(value: float, text: Callable[[float], str], below: str = "") -> Cell:
        return (None, "–", "") if np.isnan(value) else (float(value), text(value), below)

    percent = partial(wording.percent, form=".0f")
    share = wording.percent(figures.share[rank], ".1f")
    cells = [
        cell(figures.rows[rank], count, share),
        cell(figures.value[rank], segments.text, segments.interval_text(figures, rank)),
    ]
    if segments.training.is_additive:
        cells += [cell(figures.lift[rank], "{:.2f}".format), cell(figures.captured[rank], percent)]
    return cells
