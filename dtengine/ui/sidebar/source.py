"""Where the table comes from: an upload, pasted cells or an example."""

import hashlib
from dataclasses import dataclass, fields, replace
from typing import Any

import pyarrow as pa
import streamlit as st

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, Table, parse_table
from dtengine.tables.examples import EXAMPLES, example_path
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import Choices, table_choices, visitor_choices
from dtengine.ui.shell.lessons import LESSONS
from dtengine.ui.shell.session import begin, memo

FIRST_EXAMPLE = "penguins"


@dataclass(frozen=True, eq=False)
class Source:
    key: str  # changes with the content
    title: str
    content: bytes | str
    file_name: str = ""
    credit: str = ""
    lesson: str = ""
    from_link: bool = False

    @property
    def is_example(self) -> bool:
        return bool(self.credit)

    @property
    def is_model(self) -> bool:
        return self.file_name.lower().endswith(".json")

    @property
    def choices(self) -> Choices:
        return table_choices(self.key)

    @property
    def options(self) -> ReadOptions:
        stored = self.choices.values
        names = [field.name for field in fields(ReadOptions) if f"read.{field.name}" in stored]
        return ReadOptions(**{name: stored[f"read.{name}"] for name in names})

    def read(self) -> Table:
        def attempt() -> Table | str:
            begin("table")
            try:
                with st.spinner("Reading the table…"):
                    return parse_table(self.content, self.file_name, options)
            except DataError as problem:
                return str(problem)
            finally:
                pa.default_memory_pool().release_unused()  # the cells' text, for other visitors

        options = self.options
        table = memo("visit").get("table", (self.key, options), attempt)
        if isinstance(table, str):
            raise DataError(table)
        return table


def choose_source() -> Source:
    """The one that was given last."""
    state, choices = st.session_state, visitor_choices()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader("Data", anchor=False)
        with st.popover("Paste", type="tertiary"), st.form("paste", True, border=False):
            label = "Cells copied from a spreadsheet, with their header"
            st.text_area(label, key="cells", height=200)
            st.form_submit_button("Use these cells", on_click=_use_cells)
    # A new key is the only way to empty an uploader.
    upload = st.file_uploader(
        "Upload a table or a saved model",
        key=f"upload_{state.get('uploads_dropped', 0)}",
        on_change=lambda: state.pop("pasted", None),
        help="CSV, TSV, text, Excel, OpenDocument, Parquet or ARFF, with a row for each case. "
        "It stays in this visit's memory and nobody else sees it.",
    )
    pasted = state.get("pasted")
    titles = {name: example.title for name, example in EXAMPLES.items()}
    titles |= {name: f"Lesson: {lesson.title}" for name, lesson in LESSONS.items()}
    example = choices.among("example", list(titles), FIRST_EXAMPLE)
    choices.widget(
        st.selectbox,
        "Or try an example",
        "example",
        None if upload or pasted else example,
        open_example,
        options=list(titles),
        format_func=titles.__getitem__,
        placeholder="Choose one",
    )
    if pasted:
        return pasted
    if upload:
        return memo("visit").get(
            "source", upload.file_id, lambda: _own(upload.name, upload.getvalue(), upload.name)
        )
    return memo("visit").get("source", example, lambda: _example(example))


def _drop_own_table() -> None:
    st.session_state.pop("pasted", None)
    st.session_state["uploads_dropped"] = st.session_state.get("uploads_dropped", 0) + 1


def use_text(text: str, title: str = "Pasted table", from_link: bool = False) -> str | None:
    """Make it the source, unless it is blank. Returns its key."""
    if not text.strip():
        return None
    _drop_own_table()
    st.session_state["pasted"] = source = replace(_own(title, text, ""), from_link=from_link)
    return source.key


def _use_cells() -> None:
    use_text(st.session_state["cells"])


def open_example(name: str | None) -> None:
    if name is None:
        return
    _drop_own_table()
    visitor_choices().set("example", name)
    if lesson := LESSONS.get(name):
        visitor_choices().values.update(algorithm=lesson.algorithm, tab=lesson.tab)
        table_choices(name).values.clear()
        table_choices(name).values.update(lesson.choices)


def _own(title: str, content: bytes | str, file_name: str) -> Source:
    digest = hashlib.sha256(
        content.encode(errors="replace") if isinstance(content, str) else content
    )
    return Source(digest.hexdigest(), title, content, file_name)


def _example(name: str) -> Source:
    lesson = LESSONS.get(name)
    table = lesson.example if lesson else name
    path, example = example_path(table), EXAMPLES[table]
    title, text = (lesson.title, lesson.text) if lesson else (example.title, "")
    return Source(name, title, path.read_bytes(), path.name, example.credit, text)


def show_title(source: Source) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        markup.say(source.title, "dt-title", width="content")
        if source.credit:
            markup.note(source.credit)
    if source.lesson:
        markup.say(source.lesson)


def choose_sheet(source: Source, table: Table) -> None:
    def store(sheet: str) -> None:
        source.choices.values.clear()  # they were about another table
        source.choices.set("read.sheet", sheet)

    if len(table.sheets) > 1:
        shown = table.understood.sheet
        source.choices.widget(
            st.selectbox, "Sheet", "read.sheet", shown, store, options=table.sheets
        )


def settle_doubts(source: Source, table: Table) -> bool:
    """Show the reader's warnings and ask its questions. Returns whether none is left open."""

    def answer(option: str, value: Any) -> None:
        source.choices.set(f"read.{option}", value)

    warnings = [note.text for note in table.notes if note.warning and note.topic != "merged"]
    if warnings:
        more = f" The Data tab lists {len(warnings) - 2} more." if len(warnings) > 2 else ""
        st.warning(markup.markdown(" ".join(warnings[:2]) + more), icon=":material/warning:")
    if merged := [note.text for note in table.notes if note.topic == "merged"]:
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.note(merged[0] + (" The Data tab lists other columns." if merged[1:] else ""))
            st.button("Keep them apart", on_click=answer, args=("merge_spellings", False))
    markup.ask(table.questions, answer, "answer")
    return not table.questions
