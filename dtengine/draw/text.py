"""Measure, shorten and escape users' text for pictures."""

import html
import re
import unicodedata
from itertools import accumulate

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_NARROW, _WIDE = set("iIjlft.,:;'!|()[] r"), set("mwMW@%")


def one_line(text: str) -> str:
    """Control characters would make the SVG invalid."""
    return _UNPRINTABLE.sub(" ", text)


def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if ord(character) >= 0x1F000 else 1.0
    if character in _NARROW:
        return 0.31
    return 0.88 if character in _WIDE else 0.7 if character.isupper() else 0.57


def width(text: str) -> float:
    """The width in ems. It asks no font, since the server may lack the browser's."""
    return sum(map(_ems, text))


def shorten(text: str, ems: float) -> str:
    """Long names often differ only at the end, so the middle goes."""
    text = one_line(text)
    if width(text[:200]) <= ems and len(text) <= 200:
        return text
    return f"{_head(text, ems * 0.65)}…{_head(text[::-1], ems * 0.3)[::-1]}"


def _head(text: str, ems: float) -> str:
    too_wide = (index for index, used in enumerate(accumulate(map(_ems, text))) if used > ems)
    return text[: next(too_wide, None)]


def wrap(text: str, ems: float, most_lines: int) -> list[str]:
    """Break after spaces and underscores where that is possible."""
    rest, lines = one_line(text), list[str]()
    while len(lines) < most_lines - 1 and (head := _head(rest, ems)) != rest:
        end = max(head.rfind(" "), head.rfind("_")) + 1 or len(head)
        lines.append(rest[:end].rstrip())
        rest = rest[end:]
    return [*lines, shorten(rest, ems)]


def dot_html(text: str) -> str:
    return html.escape(one_line(text)).replace("\\", "\\\\") if text.strip() else " "


def dot_tooltip(*lines: str) -> str:
    # Graphviz expands backslashes in a tooltip twice.
    return "&#10;".join(html.escape(one_line(line)).replace("\\", "\\" * 4) for line in lines)


def plotly_text(text: str) -> str:
    return html.escape(one_line(text), quote=False)
