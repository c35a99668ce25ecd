"""The Data tab: the table as it was understood, and the means to correct that."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dtengine.export.spreadsheet import to_csv
from dtengine.model import wording
from dtengine.model.columns import as_text
from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, Table
from dtengine.tables.model import KINDS
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import Choices
from dtengine.ui.shell.markup import MOST_ROWS
from dtengine.ui.shell.session import memo
from dtengine.ui.sidebar.problem import columns_in_use, reasons_to_leave_out, switch_columns
from dtengine.ui.sidebar.source import Source

N_BARS = 16
MOST_ORDERED = 100
ENCODINGS = ("utf-8", "gb18030", "big5", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "cp949")
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}


def show(source: Source) -> None:
    table = None
    with suppress(DataError):  # the page has said why, and the settings below may mend it
        table = source.read()
    if table:
        frame = table.frame
        more = f"; the first {MOST_ROWS:,} rows are shown" if len(frame) > MOST_ROWS else ""
        markup.note(
            f"{wording.plural(len(frame), 'row')} and "
            f"{wording.plural(frame.shape[1], 'column')}{more}."
        )
        preview = frame.head(MOST_ROWS)
        markup.rows(
            preview, {"row": np.arange(len(preview)) + 1}, height=min(285, 38 + 35 * len(preview))
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.download("Download as read", lambda: to_csv(frame), "table.csv")
            markup.note("With plain numbers, ISO dates and empty cells for gaps.")
    markup.heading("How the file was read")
    _show_reading(source.choices, table)
    if table:
        for note in table.notes:
            markup.say(note.text, "dt-rule")
        markup.heading("Columns")
        kinds = dict(table.understood.kinds)
        _show_column_editor(source.choices, table.frame, kinds)
        _show_columns(source.choices, table.frame, kinds)


def _show_reading(choices: Choices, table: Table | None) -> None:
    understood = table.understood if table else ReadOptions()

    def shown(option: str) -> Any:
        return choices.get(f"read.{option}", getattr(understood, option))

    def pick(label: str, option: str, names: Mapping[Any, str]) -> None:
        if (value := shown(option)) is not None or table is None:
            labels = {**({} if value is None else {value: str(value)}), **names}
            choices.widget(
                st.selectbox,
                label,
                f"read.{option}",
                value,
                options=list(labels),
                format_func=labels.__getitem__,
                placeholder="Work it out",
                width=165,
            )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if table is None:  # a refused sheet leaves no list of the others
            choices.widget(
                st.text_input,
                "Sheet",
                "typed_sheet",
                shown("sheet") or "",
                lambda name: choices.set("read.sheet", name or None),
                width=165,
            )
        pick("Encoding", "encoding", {name: name for name in ENCODINGS})
        pick("Separator", "separator", SEPARATORS)
        if shown("header_row") is not None or table is None:
            choices.widget(
                st.number_input,
                "Header row",
                "read.header_row",
                shown("header_row"),
                min_value=0,
                value=None,
                step=1,
                width=140,
                help="The line of the file that names the columns. 0 means that none does.",
            )
        pick("Decimal mark", "decimal", {".": "Point: 1.5", ",": "Comma: 1,5"})
        pick("Dates", "day_first", {True: "Day first", False: "Month first"})
        if table:
            pick("Two-digit years", "year_first", {True: "Year first", False: "Year last"})
    markers = list(shown("missing") or ())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices.widget(
            st.multiselect,
            "Cells that mean a gap",
            "read.missing",
            markers,
            lambda picked: choices.set("read.missing", tuple(picked)),
            options=list(dict.fromkeys([*markers, "?", "-", "NA", "n/a", "None", "-999"])),
            accept_new_options=True,
            placeholder="Only empty cells",
            width=420,
            select_all=False,
        )
        choices.switch("Merge Yes, yes and YES", "read.merge_spellings", True)
        if changed := [name for name in choices.values if name.startswith("read.")]:
            st.button("Undo my corrections", on_click=choices.forget, args=tuple(changed))


def _show_column_editor(choices: Choices, frame: pd.DataFrame, kinds: Mapping[str, str]) -> None:
    def set_for(option: str, value: Any) -> None:
        others = {key: old for key, old in choices.get(option, ()) if key != name}
        choices.set(option, tuple((others if value is None else others | {name: value}).items()))

    def store_kind(kind: str) -> None:
        is_ignored = kind == "ignored"
        switch_columns(choices, set() if is_ignored else {name}, {name} if is_ignored else set())
        if not is_ignored:
            set_for("read.kinds", kind)
            set_for("read.orders", None)
            # An edit's threshold was given in the old kind's terms.
            choices.forget(*[key for key in choices.values if key.endswith(".edits")])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.pick(
            "Change a column", "edited_column", list(frame.columns), frame.columns[0], width=260
        )
        kind = kinds[name] if name in columns_in_use(choices, frame) else "ignored"
        choices.widget(
            st.segmented_control,
            "Its kind",
            "kind",
            kind,
            store_kind,
            options=[*KINDS, "ignored"],
            required=True,
        )
    if (
        kind == "ordered"
        and len(order := list(map(as_text, frame[name].cat.categories))) <= MOST_ORDERED
    ):

        def move(value: str, step: int) -> None:
            place = order.index(value)
            order.insert(min(max(place + step, 0), len(order) - 1), order.pop(place))
            set_for("read.orders", tuple(order))

        markup.say(" < ".join(order), "dt-rule")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            value = choices.pick("Move a value", "moved_value", sorted(order), order[0], width=260)
            st.button("Earlier", on_click=move, args=(value, -1), disabled=value == order[0])
            st.button("Later", on_click=move, args=(value, 1), disabled=value == order[-1])


def _show_columns(choices: Choices, frame: pd.DataFrame, kinds: Mapping[str, str]) -> None:
    with st.spinner("Summarising the columns…"):
        summaries = memo("table").get(
            "summaries", (), lambda: [_summarise(frame[name], kinds[name]) for name in frame]
        )
    used, reasons = set(columns_in_use(choices, frame)), reasons_to_leave_out(frame)
    markup.table(
        ["Column", "Kind", "Values", "Distribution", "Gaps"],
        [
            [
                name,
                kinds[name] if name in used else f"ignored: {reasons.get(name, 'your choice')}",
                *summary,
            ]
            for name, summary in zip(frame.columns, summaries, strict=True)
        ],
        n_labels=4,
    )


def _summarise(values: pd.Series, kind: str) -> tuple[str, markup.Bars, str]:
    known = values.dropna()
    n_gaps = len(values) - len(known)
    gaps = f"{n_gaps:,} ({n_gaps / len(values):.0%})" if n_gaps else "0"
    if known.empty:
        return "", markup.Bars([]), gaps
    if kind in ("number", "date"):
        numbers = known.astype("int64" if kind == "date" else float).to_numpy(float)
        numbers = numbers[np.isfinite(numbers)]
        ends = [
            str(end).removesuffix(" 00:00:00") if kind == "date" else wording.rounded(end, 6)
            for end in (known.min(), known.max())
        ]
        spread = (numbers - numbers.min()) / (np.ptp(numbers) or 1) if len(numbers) else numbers
        return (
            " to ".join(ends),
            markup.Bars(np.histogram(spread, N_BARS, (0, 1))[0].tolist()),
            gaps,
        )
    counts = known.value_counts(sort=kind != "ordered")
    names = [as_text(name)[:40] for name in counts.index[:4]]
    more = f" and {len(counts) - 4:,} more" if len(counts) > 4 else ""
    return (
        (" < " if kind == "ordered" else ", ").join(names) + more,
        markup.Bars(counts.tolist()[:N_BARS]),
        gaps,
    )
