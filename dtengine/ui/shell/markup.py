"""Paragraphs, headings, small tables and charts, for every part of the page.

Text goes through these functions so that a name from a user's table is never read as HTML or
Markdown.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from html import escape
from typing import Any, Literal, NamedTuple

import streamlit as st

from dtengine.runtime.language import closed_up, ngettext

WORD_JOINER = "\u2060"
# Streamlit turns these into symbols, emoji or links even when they are escaped.
_REWRITTEN = re.compile(r"(?<=\s)[-<>~](?=[-=>]+\s)|:(?=[\w+/-]+[:\[])|:(?=//)|www(?=\.)|@(?=\w)")


def markdown(text: str) -> str:
    """Escape text for the places that only take Markdown, such as alerts and labels."""
    text = _REWRITTEN.sub(lambda found: found[0] + WORD_JOINER, " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def say(
    text: str,
    style: str = "",
    width: Literal["stretch", "content"] = "stretch",
    is_live: bool = False,
) -> None:
    """A paragraph. `style` names a class of page.css. A screen reader follows a live one."""
    role = ' role="status"' if is_live else ""
    st.html(f'<p class="dt-text {style}"{role}>{escape(closed_up(text))}</p>', width=width)


def note(text: str) -> None:
    say(text, "dt-note")


def heading(text: str) -> None:
    st.html(f'<h4 class="dt-heading">{escape(text)}</h4>')


class Bars(NamedTuple):
    """A table cell that shows a small bar chart."""

    heights: Sequence[float]


def _cell(content: str | Bars) -> str:
    if isinstance(content, str):
        return escape(content)
    tallest = max(content.heights, default=0) or 1
    bars = "".join(f'<i style="height:{height / tallest:.0%}"></i>' for height in content.heights)
    return f'<span class="dt-bars">{bars}</span>'


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[str | Bars]],
    marked: Collection[tuple[int, int]] = (),
    n_labels: int = 1,
) -> None:
    """The first `n_labels` columns hold words and the rest numbers. `marked` is (row, column)."""

    def line(tag: str, cells: Sequence[str | Bars], row: int) -> str:
        parts = []
        for column, cell in enumerate(cells):
            styles = ["dt-label"] if column < n_labels else []
            if (row, column) in marked:
                styles.append("dt-best")
            parts.append(f'<{tag} class="{" ".join(styles)}">{_cell(cell)}</{tag}>')
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(line("td", cells, row) for row, cells in enumerate(rows))
    st.html(
        f'<div class="dt-table"><table><thead>{line("th", header, -1)}</thead>{body}</table></div>'
    )


def chart(figure: Any, key: str, **arguments: Any) -> Any:
    return st.plotly_chart(figure, key=key, config={"displayModeBar": False}, **arguments)


def n_rows(number: float) -> str:
    return ngettext("{n} row", "{n} rows", number)


def notices(urgent: str, others: str) -> None:
    """Show notes in an area of fixed size, so that no control moves when they change."""
    first = f"<b>{escape(urgent)}</b> " if urgent else ""
    text = closed_up(first + escape(others))
    st.html(f'<p class="dt-text dt-note dt-notices" tabindex="0">{text}</p>')


def steps(sentences: Iterable[str]) -> None:
    items = "".join(f"<li>{escape(closed_up(sentence))}</li>" for sentence in sentences)
    st.html(f'<ol class="dt-steps">{items}</ol>')
