"""The parts of a document (headings, paragraphs, tables, formulas), and their HTML and LaTeX.

The report, the worked tree and the exercise sheets are each a list of these blocks, so only this
module has to escape users' text for the two formats.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from dtengine.draw.text import one_line, shorten, width
from dtengine.explain.notation import LATEX, PLAIN, TEX_ESCAPES, Notation, Working
from dtengine.runtime.language import _


class Heading(NamedTuple):
    text: str
    level: int = 2  # to 4; the title has 1
    starts_page: bool = False


class TextTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)  # the columns that hold no numbers


class Maths(NamedTuple):
    lines: Sequence[str]  # in the notation of the document's form


class Outline(NamedTuple):
    text: str  # whose lines and indents matter


# A str is a paragraph. An empty one is left out.
Block = str | Heading | TextTable | Maths | Outline


class Picture(NamedTuple):
    """An SVG that shrinks to fit the page, and scrolls once it would be too small to read."""

    svg: str
    least_width: float  # in pixels
    first_seen: float = 0  # where it scrolls to at first, in pixels from its left edge


class Together(NamedTuple):
    blocks: Sequence[Block]  # that a printer should keep on one page


HtmlBlock = Block | Picture | Together


def blocks_of(working: Working) -> Iterator[Block]:
    for title, lines in working.items():
        yield Heading(title, 4)
        yield Maths(lines)


STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid #d5dae2; margin-top: 2rem; }
h2, h3, h4 { break-after: avoid; }
h4 { margin: 0.8rem 0 0.2rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 0.7rem 0; }
th, td { padding: 0.2rem 0.6rem; border-bottom: 1px solid #d5dae2; text-align: right;
  overflow-wrap: normal; word-break: keep-all; }
.words { text-align: left; }
.long { min-width: 16rem; }
svg { max-width: max(100%, var(--least-width)); height: auto; }
section { break-inside: avoid; }
.spacious { max-width: 88rem; overflow-wrap: normal; }
.spacious :is(h1, h3, p, pre) { overflow-x: auto; }
.spacious td:not(.words) { white-space: nowrap; }
pre { white-space: pre-wrap; margin: 0; font: inherit; }
.wide { overflow-x: auto; }
/* A picture snaps to its start for a moment after loading, which needs no script. */
.picture { animation: snap 0.5s; }
.start { width: 1px; height: 1px; scroll-snap-align: center; }
@keyframes snap { from, to { scroll-snap-type: x mandatory; } }
@media print {
  .page { break-before: page; }
  .wide { overflow: visible; break-inside: avoid; }
  svg { max-width: 100%; }
  .start { display: none; }
  .spacious .wide { break-inside: auto; }
  .spacious table { font-size: 11px; }
}
"""
LONG_EMS = 20  # a column with a text of this width gets room before the others do


def _html_of(blocks: Iterable[HtmlBlock]) -> str:
    return "\n".join(_html(block) for block in blocks if block)


def _html(block: HtmlBlock) -> str:
    match block:
        case Heading(text, level, starts_page):
            style = ' class="page"' if starts_page else ""
            return f"<h{level}{style}>{escape(text)}</h{level}>"
        case TextTable():
            return f'<div class="wide"><table>{_table_rows(block)}</table></div>'
        case Picture(svg, least_width, first_seen):
            start = f'<div class="start" style="margin-left:{first_seen:.0f}px"></div>'
            sizes = f"--least-width:{least_width:.0f}px"
            return f'<div class="wide picture" style="{sizes}">{start}{svg}</div>'
        case Together(blocks):
            return f"<section>{_html_of(blocks)}</section>"
        case Maths(formulas):
            return _html(Outline("\n".join(formulas)))
        case Outline(text):
            return f"<pre>{escape(text)}</pre>"
    return f"<p>{escape(block)}</p>"


def _table_rows(grid: TextTable) -> str:
    styles = [""] * len(grid.header)
    for place in grid.words:
        is_long = any(width(row[place][:100]) > LONG_EMS for row in grid.rows)
        styles[place] = ' class="words long"' if is_long else ' class="words"'

    def line(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return "".join(f"<{tag}{style}>{escape(cell)}</{tag}>" for style, cell in pairs)

    lines = [line("th", grid.header), *(line("td", row) for row in grid.rows)]
    return "".join(f"<tr>{each}</tr>" for each in lines)


def to_html(title: str, blocks: Iterable[HtmlBlock], is_spacious: bool = False) -> str:
    """One file, which loads nothing. A spacious one has room for a tree and for wide tables."""
    language = escape(_("en"))  # Translators: the tag of your language, such as zh-CN.
    body = '<body class="spacious">' if is_spacious else "<body>"
    return (
        f'<!doctype html>\n<html lang="{language}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>{body}\n"
        f"{_html_of([Heading(title, 1), *blocks])}\n</body></html>\n"
    )


LINE_EMS = 44  # of the page
CELL_EMS = 16  # past which a cell wraps
CELL_LINES = 4
TABLE_LINES = 40
MAX_EMS = 600  # of one text. TeX reads a line into a buffer of fixed size
_SIGNS = {"≤": r"\le", "≥": r"\ge", "−": "-", "∈": r"\in", "∞": r"\infty", "→": r"\to"}
_SIGNS |= {"α": r"\alpha", "ρ": r"\rho", "χ": r"\chi", "Σ": r"\Sigma", "★": r"\star", "ₜ": "_t"}
_SIGNS |= {chr(ord("₀") + digit): f"_{digit}" for digit in range(10)}
_IN_MATHS = {ord(sign): rf"\ensuremath{{{name}}}" for sign, name in _SIGNS.items()}
# Braces keep TeX from reading [ or * as an option, and a kern from joining -- or '' into one sign.
_AS_TEXT = TEX_ESCAPES | {ord(sign): f"{{{sign}}}" for sign in "[]*"}
_LIGATURE = re.compile(r"(?<=([-'`,<>]))(?=\1)|(?<=[!?])(?=`)")
_CHINESE = re.compile(r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_OTHER_ALPHABET = re.compile(r"[\u0370-\u058f]")


def _tex(text: str, ems: float = MAX_EMS) -> str:
    text = one_line(text) if width(text) <= ems else shorten(text, ems)
    return _LIGATURE.sub(r"\\kern0pt{}", " ".join(text.split()).translate(_AS_TEXT))


def _latex(block: Block) -> str:
    match block:
        case Heading(text, level, starts_page):
            command = rf"\{'sub' * (level - 2)}section*{{{_tex(text)}}}"
            return "\\clearpage\n" + command if starts_page else command
        case TextTable():
            return "\n\n".join(rf"\medskip{_tabular(piece)}" for piece in _page_sized(block))
        case Maths(formulas):  # inline, so that a long one breaks at a sign
            return "\n\n".join(f"${line}$" for line in formulas)
        case Outline(text):
            lines = (rf"\mbox{{}}{_indented(line)}\par" for line in text.splitlines())
            return "\\medskip{\\parskip=0pt\n" + "\n".join(lines) + "}"
    return _tex(block)


def _indented(line: str) -> str:
    rest = re.sub(r"^(\|   )+", "", line)
    return r"\textbar\quad{}" * min((len(line) - len(rest)) // 4, 30) + _tex(rest)


def _widths(grid: TextTable) -> list[float]:
    return [max(map(width, column)) for column in zip(grid.header, *grid.rows, strict=True)]


def _page_sized(grid: TextTable) -> Iterator[TextTable]:
    """A large table in pieces. longtable would need a second run to line up its columns."""
    widths = [min(each, CELL_EMS) + 1.2 for each in _widths(grid)]
    height = TABLE_LINES if max(_widths(grid)) <= CELL_EMS else TABLE_LINES // CELL_LINES
    groups = [[0]]
    for column in range(1, len(widths)):
        if sum(widths[each] for each in [*groups[-1], column]) > LINE_EMS:
            groups.append([0])
        groups[-1].append(column)
    for group in groups:
        header, *rows = ([row[each] for each in group] for row in (grid.header, *grid.rows))
        for first in range(0, len(rows), height):
            yield TextTable(header, rows[first : first + height])


def _tabular(grid: TextTable) -> str:
    columns = ""
    for place, ems in enumerate(_widths(grid)):
        alignment = "r" if place else "l"
        columns += f"p{{{CELL_EMS}em}}" if ems > CELL_EMS else alignment
    header, *rows = (
        " & ".join(_tex(cell, CELL_LINES * CELL_EMS) for cell in row) + r" \\"
        for row in (grid.header, *grid.rows)
    )
    lines = [rf"\begin{{tabular}}{{{columns}}}", rf"\hline {header} \hline", *rows]
    return "\n".join([*lines, r"\hline \end{tabular}"])


def to_latex(title: str, blocks: Iterable[Block]) -> str:
    """The source for XeLaTeX, which can typeset names in any script."""
    parts = [rf"{{\LARGE {_tex(title)}\par}}", *(_latex(block) for block in blocks if block)]
    body = unicodedata.normalize("NFC", "\n\n".join(parts)).translate(_IN_MATHS)
    preamble = [
        "% !TEX program = xelatex",
        r"\documentclass[a4paper]{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,fontspec}",
    ]
    if _CHINESE.search(body):
        preamble.append(r"\usepackage[scheme=plain]{ctex}")
    if _OTHER_ALPHABET.search(body):
        preamble.append(r"\IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}}{}")
    preamble.append(r"\setlength{\parindent}{0pt}\setlength{\parskip}{5pt}\raggedright")
    return "\n".join([*preamble, r"\begin{document}", body, "\\end{document}\n"])


class DocumentFormat(NamedTuple):
    title: str
    suffix: str
    notation: Notation
    write: Callable[[str, Iterable[Block]], str]


HTML = DocumentFormat("HTML", "html", PLAIN, to_html)
TEX = DocumentFormat("LaTeX", "tex", LATEX, to_latex)
