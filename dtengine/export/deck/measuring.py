"""Works out how much room text takes on a slide, which can neither scroll nor grow.

The program that opens the deck may lack its font. LibreOffice then uses DejaVu Sans, which is much
wider, so the measures here are those of that font. Lengths are in points.
"""

import re
from collections.abc import Sequence

from dtengine.draw.text import one_line, shorten, width
from dtengine.export.documents.blocks import TextTable

LEADING = 1.25
WIDER_FONT, WIDER_BOLD_FONT = 1.12, 1.26  # than `draw.text.width` assumes
MAX_MEASURED = 2_000  # characters, which is more than any box holds
CELL_PADDING = 6, 3  # at each side, and above and below
MIN_TABLE_POINTS = 10
_IDEOGRAPHS = "\u3000-\u9fff\uff00-\uffef"
_CHINESE = re.compile(f"[{_IDEOGRAPHS}]+")
_WIDE_SIGN = re.compile("[<>=≤≥#×+∈]")
_WORD = re.compile(rf"(?:[{_IDEOGRAPHS}]|[^\s{_IDEOGRAPHS}]+)\s*")  # a line can end after each


def ems(text: str, is_bold: bool = False) -> float:
    """The width of a text in ems. LibreOffice adds a space on each side of a run of Chinese."""
    text = text[:MAX_MEASURED]
    chinese = sum(width(run) + 0.7 for run in _CHINESE.findall(text))
    others = width(_CHINESE.sub("", text)) * (WIDER_BOLD_FONT if is_bold else WIDER_FONT)
    return chinese + others + 0.2 * len(_WIDE_SIGN.findall(text))


def _last_lines(words: Sequence[str], room: float, is_bold: bool) -> list[int]:
    """The number of the line on which each word ends. `room` is in ems."""
    numbers, n_lines, line = [], 1, ""
    for word in words:
        if line and ems((line + word).rstrip(), is_bold) > room + 1e-6:
            n_lines, line = n_lines + 1, ""
        line += word
        # A word that is wider than the box is broken anywhere.
        n_lines += int(ems(word.rstrip(), is_bold) / (room + 1e-6))
        numbers.append(n_lines)
    return numbers


def n_lines(text: str, points: float, room: float, is_bold: bool = False) -> int:
    words = _WORD.findall(text[:MAX_MEASURED])
    return max(_last_lines(words, room / points, is_bold), default=1)


def fitted(text: str, points: float, room: float, most_lines: int, is_bold: bool = False) -> str:
    """The text, cut after a whole word if it would take more than `most_lines`."""
    if len(text) <= MAX_MEASURED and n_lines(text, points, room, is_bold) <= most_lines:
        return text
    words, room = _WORD.findall(one_line(text[:MAX_MEASURED])), room / points - 1.5  # for the dots
    n_kept = sum(line <= most_lines for line in _last_lines(words, room, is_bold))
    if not n_kept:
        return shorten(text, most_lines * room / WIDER_BOLD_FONT)
    return "".join(words[:n_kept]).rstrip() + " …"


def column_widths(table: TextTable, room: float, points: float) -> list[float]:
    """The table's first column of words is the main one, and takes what the others leave.

    Headings and other words may wrap at a space. A figure keeps its lines whole.
    """
    main, widths = table.words[0], []
    for place, heading in enumerate(table.header):
        lines = [line for row in table.rows for line in row[place].split("\n")]
        may_wrap = place in table.words and place != main
        needs = [
            _ems_on_two_lines(heading, True),
            *map(_ems_on_two_lines if may_wrap else ems, lines),
        ]
        widths.append(max(needs) * points + 2 * CELL_PADDING[0] + 2)
    if sum(widths) <= room:
        return [each + (room - sum(widths)) / len(widths) for each in widths]
    widths[main] = 0
    squeeze = min(1, 0.8 * room / sum(widths))  # only for names of a user's that are very long
    widths = [each * squeeze for each in widths]
    widths[main] = room - sum(widths)
    return widths


def _ems_on_two_lines(text: str, is_bold: bool = False) -> float:
    words = text[:100].split()
    halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(len(words) + 1)]
    return min(max(ems(half, is_bold) for half in pair) for pair in halves)


def lines_in_rows(table: TextTable, widths: Sequence[float], points: float) -> list[int]:
    """The lines that the header and then each row need."""

    def in_cell(text: str, length: float, is_header: bool) -> int:
        room = length - 2 * CELL_PADDING[0]
        return sum(n_lines(line, points, room, is_header) for line in text.split("\n"))

    return [
        max(in_cell(*cell, not number) for cell in zip(texts, widths, strict=True))
        for number, texts in enumerate([table.header, *table.rows])
    ]


def row_height(n_lines: int, points: float) -> float:
    return n_lines * points * LEADING + 2 * CELL_PADDING[1]


def table_points(table: TextTable, room: float, height: float, most: int) -> int:
    """The largest type, up to `most`, in which the whole table fits. Otherwise the smallest."""
    for points in range(most, MIN_TABLE_POINTS, -1):
        lines = lines_in_rows(table, column_widths(table, room, points), points)
        if sum(row_height(each, points) for each in lines) <= height:
            return points
    return MIN_TABLE_POINTS
