"""Reads a table from a web page. Business systems often export these under the name .xls."""

import re
from collections.abc import Iterator
from typing import Any

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.grid import ParsedFile, grid_from_rows

START = re.compile(rb"(?is)\s*<(\?xml|!|html|head|body|table|meta|style|div).*?<t[dh][\s>]")
ROWS = "tr | */tr"  # not those of a table in a cell


def read_web_page(data: bytes) -> ParsedFile:
    """The table with the most rows."""
    import lxml.html  # few files need it

    limits.check_unpacked(len(data), limits.MAX_HTML_BYTES)
    page = lxml.html.document_fromstring(data, parser := lxml.html.HTMLParser(encoding="utf-8"))
    n_open = len(re.findall(rb"(?i)<table", data)) - len(re.findall(rb"(?i)</table", data))
    if n_open > 0 or parser.error_log.filter_from_fatals():  # lxml would give the rows so far
        raise DataError(_("The web page is damaged or cut off. Save or download it again."))
    for line_break in page.iter("br"):
        line_break.text = " "
    rows: list[Any] = max((table.xpath(ROWS) for table in page.iter("table")), key=len, default=[])
    return ParsedFile("html", grid_from_rows(enumerate(_cells(rows), start=1)))


def _cells(rows: list[Any]) -> Iterator[list[str]]:
    """As in a workbook, a merged value belongs to each of its rows, in its first column."""
    merged: dict[int, tuple[int, str]] = {}  # by column: the row below the cell, and its text
    for number, row in enumerate(rows):
        texts = {column: text for column, (end, text) in merged.items() if number < end}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in texts:
                column += 1
            limits.check_shape(0, column + (width := _span(cell, "colspan")))
            for place in range(column, column + width):
                texts[place] = " ".join(cell.text_content().split()) if place == column else ""
                merged[place] = number + _span(cell, "rowspan"), texts[place]
        yield [texts.get(column, "") for column in range(max(texts, default=0) + 1)]


def _span(cell: Any, name: str) -> int:
    return max(1, int(span)) if (span := cell.get(name, "").strip()[:9]).isdecimal() else 1
