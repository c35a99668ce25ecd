"""Writes a worksheet from the top down, in one style. It wraps XlsxWriter for `book`."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from dtengine.draw import colours
from dtengine.draw.text import one_line, width
from dtengine.evaluate.results import table as results
from dtengine.export.rows.spreadsheet import write_text
from dtengine.runtime.compiled import Array

WHOLE, SHARE, TIMES = (
    str(s.office_format) for s in (results.COUNT, results.PERCENTAGE, results.TIMES)
)
EMS_PER_UNIT = 0.5  # Excel measures a column in digits
WIDEST_TEXT = 150  # what a small screen shows
CHART_ROWS = 18
TALLEST_ROW = 409  # points
HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": colours.INK, "text_wrap": True}
RULED = {"bottom": 1, "bottom_color": colours.tint(colours.NEUTRAL, 0.5), "valign": "vcenter"}


class SheetField(NamedTuple):
    """A column of a table."""

    name: str
    values: Sequence[Any] | Array
    form: str = ""  # Excel's number format; none for words


class Sheet:
    def __init__(self, book: Any, name: str, widths: Sequence[float]) -> None:
        self.book, self.page, self.widths = book, book.add_worksheet(name), widths
        self.style = cache(lambda **look: book.add_format(look))
        self.row = 0  # the next to be written
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)
        for column, units in enumerate(widths):
            self.page.set_column(column, column, units)

    def say(self, text: str, points: int = 11, **look: Any) -> None:
        """A paragraph across the sheet."""
        style = self.style(font_size=points, text_wrap=True, valign="top", **look)
        edges = [edge for edge in accumulate(self.widths) if edge <= WIDEST_TEXT]
        self._make_room(_n_lines(text, edges[-1] * 11 / points), points)
        self.page.merge_range(self.row, 0, self.row, len(edges) - 1, "", style)
        write_text(self.page, self.row, 0, one_line(text), style)
        self.row += 1

    def title(self, text: str) -> None:
        self.say(text, 16, bold=True, font_color=colours.INK)

    def heading(self, text: str) -> None:
        self.row += 1
        self.say(text, 13, bold=True, font_color=colours.class_colour(0))

    def note(self, text: str) -> None:
        self.say(text, font_color=colours.FAINT_INK)

    def table(self, fields: Sequence[SheetField]) -> int:
        """Writes a table with its header. Returns the row of its first values."""
        aligns = ["right" if field.form else "left" for field in fields]
        headers = [
            self.style(align=align, indent=1, valign="vcenter", **HEADER) for align in aligns
        ]
        styles = [
            self.style(num_format=field.form or "@", align=align, indent=1, text_wrap=True, **RULED)
            for field, align in zip(fields, aligns, strict=True)
        ]
        self._line([field.name for field in fields], headers)
        first = self.row
        for values in zip(*(field.values for field in fields), strict=True):
            self._line(values, styles)
        return first

    def _line(self, values: Sequence[Any], styles: Iterable[Any]) -> None:
        texts = {at: one_line(value) for at, value in enumerate(values) if isinstance(value, str)}
        self._make_room(max([1, *(_n_lines(texts[at], self.widths[at] - 1) for at in texts)]), 11)
        for column, (value, style) in enumerate(zip(values, styles, strict=True)):
            if column in texts:
                write_text(self.page, self.row, column, texts[column], style)
            elif math.isfinite(value):
                self.page.write_number(self.row, column, value, style)
            else:
                self.page.write_blank(self.row, column, None, style)
        self.row += 1

    def _make_room(self, n_lines: int, points: int) -> None:
        """Sets the row's height, which Excel would not fit to merged cells."""
        self.page.set_row(self.row, min(n_lines * points * 1.36 + 5, TALLEST_ROW))

    def series(
        self, fields: Sequence[SheetField], first: int, x: int, y: int, most: int | None = None
    ) -> dict[str, Any]:
        """A chart's series from two columns, with a copy of the values for simple viewers."""
        xs, ys = fields[x].values[:most], fields[y].values[:most]
        last, name = first + len(xs) - 1, self.page.name
        return {
            "name": [name, first - 1, y],
            "name_data": [fields[y].name],
            "categories": [name, first, x, last, x],
            "categories_data": [one_line(each) if isinstance(each, str) else each for each in xs],
            "values": [name, first, y, last, y],
            "values_data": [float(each) if math.isfinite(each) else None for each in ys],
        }

    def chart(self, kind: dict[str, str], title: str, x: dict[str, Any], y: dict[str, Any]) -> Any:
        """A new chart. Its names must be our own words, since XlsxWriter reads formulas in them."""
        chart, font = self.book.add_chart(kind), {"color": colours.FAINT_INK, "size": 10}
        axis = {"num_font": font, "name_font": font | {"bold": False}, "major_tick_mark": "none"}
        axis |= {"line": {"color": colours.NEUTRAL}}
        grid = {"visible": True, "line": {"color": colours.tint(colours.NEUTRAL, 0.3)}}
        chart.set_title({"name": title, "name_font": {"size": 12, "color": colours.INK}})
        chart.set_x_axis(axis | x)
        chart.set_y_axis(axis | {"major_gridlines": grid} | y)
        chart.set_legend({"position": "bottom", "font": font})
        chart.set_chartarea({"border": {"none": True}})
        return chart

    def leave_room(self) -> int:
        """Skips the rows for a chart, and returns the first of them."""
        self.row += CHART_ROWS + 1
        return self.row - CHART_ROWS

    def place(self, chart: Any, description: str, row: int | None = None) -> None:
        chart.set_size({"width": min(7 * sum(self.widths), 860), "height": 20 * CHART_ROWS})
        alt = {"description": one_line(description)}
        self.page.insert_chart(row or self.leave_room(), 0, chart, alt)


def _n_lines(text: str, units: float) -> int:
    return math.ceil(width(text[:5_000]) / (units * EMS_PER_UNIT)) or 1
