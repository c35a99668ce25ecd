"""The building blocks of the deck: slides with text, panels, tables and charts, in one style.

This wraps python-pptx for `presentation`, `charts` and `tree`. Everything stays editable in
PowerPoint. Lengths are in points.
"""

import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn
from pptx.util import Pt

from dtengine.draw import colours
from dtengine.draw.text import one_line
from dtengine.export.deck import measuring
from dtengine.export.deck.languages import mark_languages
from dtengine.export.deck.measuring import CELL_PADDING, fitted, n_lines, row_height
from dtengine.export.documents.blocks import TextTable

WIDTH, HEIGHT, MARGIN = 960, 540, 44
STRONG, PALE, WHITE = colours.class_colour(0), colours.tint(colours.NEUTRAL, 0.16), "#ffffff"
_COVER, _TITLE_ONLY = 0, 5  # layouts of python-pptx's template
# A line may break after a hyphen, which would leave a negative threshold looking positive.
_SIGN_OF_BOUND = re.compile(r"(?<=[<≤>≥] )-(?=\d)|(?<!\S)-(?=[\d.]+ [<≤] )")
_NO_TABLE_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
MAX_ROW_HEIGHT, MAX_HEADER_SPARE = 68, 10  # where a table has more height than it needs


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Any]:
        return [*map(Pt, self)]


class TextLine(NamedTuple):
    """A paragraph."""

    text: str
    points: float = 14
    colour: str = colours.INK
    is_bold: bool = False
    space: float = 0  # before it
    has_bullet: bool = False


TITLE = Box(MARGIN, 20, WIDTH - 2 * MARGIN, 68)
BODY = Box(MARGIN, 120, WIDTH - 2 * MARGIN, 384)


def rgb(colour: str) -> Any:
    return RGBColor.from_string(colour[1:].upper())


def write(frame: Any, lines: Sequence[TextLine], align: Any = PP_ALIGN.LEFT) -> None:
    frame.word_wrap = True
    for number, line in enumerate(lines):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_before = align, Pt(line.space)
        if line.has_bullet:  # python-pptx has no call for one
            look = paragraph._p.get_or_add_pPr()
            look.attrib.update({"marL": str(Pt(18)), "indent": str(-Pt(18))})
            look.append(look.makeelement(qn("a:buChar"), {"char": "•"}))
        run = paragraph.add_run()
        run.text = _SIGN_OF_BOUND.sub("−", one_line(line.text))
        run.font.size, run.font.bold = Pt(round(line.points, 1)), line.is_bold
        run.font.color.rgb = rgb(line.colour)


def paint(fill: Any, colour: str) -> None:
    fill.solid()
    fill.fore_color.rgb = rgb(colour)


def pad(frame: Any, across: float, down: float) -> None:
    frame.margin_left = frame.margin_right = Pt(across)
    frame.margin_top = frame.margin_bottom = Pt(down)


class Deck:
    def __init__(self, title: str) -> None:
        self._file, self._title = Presentation(), title
        file, facts = self._file, self._file.core_properties
        facts.title, facts.author, facts.last_modified_by = one_line(title)[:255], "", ""
        facts.comments, facts.created = "", datetime.now(UTC)
        facts.modified = facts.created
        self._cover, self._layout = file.slide_layouts[_COVER], file.slide_layouts[_TITLE_ONLY]
        # The template is 4:3. Its layouts are widened too, for the slides that a person adds.
        stretch = Pt(WIDTH) / file.slide_width
        holders = [
            each for page in (file.slide_master, *file.slide_layouts) for each in page.shapes
        ]
        for holder, box in [(h, (h.left, h.top, h.width, h.height)) for h in holders]:
            holder.left, holder.width = round(box[0] * stretch), round(box[2] * stretch)
            holder.top, holder.height = box[1], box[3]
        file.slide_width, file.slide_height = Pt(WIDTH), Pt(HEIGHT)
        file.element.sldSz.attrib.pop("type", None)
        _move(self._layout.placeholders[0], TITLE)
        style = file.slide_master.element.xpath("//p:titleStyle/a:lvl1pPr")[0]
        style.set("algn", "l")
        style.find("{*}defRPr").attrib.update({"sz": "2600", "b": "1"})

    def cover(self, title: str, lines: Sequence[str]) -> None:
        page, room = self._file.slides.add_slide(self._cover), WIDTH - 160
        paint(page.background.fill, colours.INK)
        top, below = page.placeholders
        _move(top, Box(80, 110, room, 170))
        _move(below, Box(80, 310, room, 150))
        top.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
        write(top.text_frame, [TextLine(fitted(title, 40, room, 3, True), 40, WHITE, True)])
        faint = colours.tint(colours.NEUTRAL, 0.6)
        write(
            below.text_frame, [TextLine(fitted(x, 18, room, 2), 18, faint, space=4) for x in lines]
        )
        Slide(page).panel(Box(87, 292, 90, 4), colours.class_colour(1))

    def slide(self, title: str, caption: str = "") -> "Slide":
        page = self._file.slides.add_slide(self._layout)
        slide, frame = Slide(page), page.shapes.title.text_frame
        pad(frame, 0, 0)
        frame.vertical_anchor = MSO_ANCHOR.BOTTOM
        points = 26 if n_lines(title, 26, TITLE.width, True) <= 2 else 20
        write(frame, [TextLine(fitted(title, points, TITLE.width, 2, True), points, is_bold=True)])
        if caption:
            slide.caption(caption)
        footer = TextLine(fitted(self._title, 10, TITLE.width, 1), 10, colours.FAINT_INK)
        slide.text(Box(MARGIN, HEIGHT - 26, TITLE.width, 14), [footer])
        return slide

    def to_bytes(self) -> bytes:
        self._list_notes_master()
        mark_languages(self._file)
        self._file.save(file := io.BytesIO())
        return file.getvalue()

    def _list_notes_master(self) -> None:
        """python-pptx leaves it off the list, and Keynote then refuses a deck with notes."""
        root = self._file.element
        if root.find(qn("p:notesMasterIdLst")) is not None:
            return
        for key, relation in self._file.part.rels.items():
            if relation.reltype == RELATIONSHIP_TYPE.NOTES_MASTER:
                listed = root.makeelement(qn("p:notesMasterIdLst"))
                listed.append(root.makeelement(qn("p:notesMasterId"), {qn("r:id"): key}))
                root.sldMasterIdLst.addnext(listed)


def _move(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = box.lengths


class Slide:
    def __init__(self, page: Any) -> None:
        self.page, self.shapes = page, page.shapes

    def text(self, box: Box, lines: Sequence[TextLine]) -> None:
        frame = self.shapes.add_textbox(*box.lengths).text_frame
        pad(frame, 0, 0)
        write(frame, lines)

    def caption(self, text: str) -> None:
        points = 14 if n_lines(text, 14, TITLE.width) == 1 else 11
        line = TextLine(fitted(text, 11, TITLE.width, 2), points, colours.FAINT_INK)
        self.text(Box(MARGIN, 90, TITLE.width, 28), [line])

    def panel(self, box: Box, colour: str, lines: Sequence[TextLine] = ()) -> Any:
        shape = self.shapes.add_shape(MSO_SHAPE.RECTANGLE, *box.lengths)
        paint(shape.fill, colour)
        shape.line.fill.background()
        flatten(shape)
        pad(shape.text_frame, 14, 8)
        write(shape.text_frame, lines)
        return shape

    def speaker_notes(self, texts: Sequence[str]) -> None:
        self.page.notes_slide.notes_text_frame.text = "\n".join(map(one_line, texts))

    def table(self, box: Box, table: TextTable, points: int = 13) -> None:
        """Adds a table, in smaller type than `points` if its text would otherwise be cut."""
        points = measuring.table_points(table, box.width, box.height, points)
        widths = measuring.column_widths(table, box.width, points)
        lines = measuring.lines_in_rows(table, widths, points)
        # If even the smallest type is too large, the longest rows lose their last lines.
        while sum(row_height(each, points) for each in lines) > box.height and max(lines) > 2:
            lines[lines.index(max(lines))] -= 1
        heights = [row_height(each, points) for each in lines]
        spare = max(box.height - sum(heights), 0) / len(heights)
        frame = self.shapes.add_table(len(lines), len(widths), *box.lengths)
        grid = frame.table
        frame.element.xpath(".//a:tableStyleId")[0].text = _NO_TABLE_STYLE
        for column, length in zip(grid.columns, widths, strict=True):
            column.width = Pt(length)
        for number, texts in enumerate([table.header, *table.rows]):
            height, is_header = heights[number], number == 0
            most = height + MAX_HEADER_SPARE if is_header else max(height, MAX_ROW_HEIGHT)
            grid.rows[number].height = Pt(min(height + spare, most))
            stripe = WHITE if number % 2 else PALE
            fill, ink = (colours.INK, WHITE) if is_header else (stripe, colours.INK)
            for at, text in enumerate(texts):
                cell, room = grid.cell(number, at), widths[at] - 2 * CELL_PADDING[0]
                pad(cell, *CELL_PADDING)
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                paint(cell.fill, fill)
                is_words = at in table.words
                parts = [text] if is_words else text.split("\n")
                cut = (fitted(each, points, room, lines[number], is_header) for each in parts)
                written = [TextLine(each or " ", points, ink, is_header) for each in cut]
                write(cell.text_frame, written, PP_ALIGN.LEFT if is_words else PP_ALIGN.RIGHT)

    def chart(self, box: Box, kind: Any, data: Any, description: str) -> Any:
        """Adds a chart. No name in `data` may begin with a user's text, as it could be run."""
        frame = self.shapes.add_chart(kind, *box.lengths, data)
        frame.element.xpath(".//p:cNvPr")[0].set("descr", one_line(description))
        chart = frame.chart
        chart.font.size, chart.font.color.rgb = Pt(13), rgb(colours.FAINT_INK)
        chart.has_title = chart.has_legend = False
        for axis in (chart.category_axis, chart.value_axis):
            axis.format.line.color.rgb, axis.has_major_gridlines = rgb(colours.NEUTRAL), False
        return chart


def flatten(shape: Any) -> None:
    """Removes the shadow that the template gives to every shape."""
    shape.element.xpath("./p:style/a:effectRef")[0].set("idx", "0")
